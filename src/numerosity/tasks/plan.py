"""The one table of `probe`'s tasks, and the plan of who takes which."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from numerosity.analysis.choices.scorecard import BASELINE
from numerosity.choices import Scale
from numerosity.observers.loaded import LoadedObserver
from numerosity.observers.protocol import OBSERVER_KINDS, ObserverKind
from numerosity.runs.work import Step
from numerosity.tasks.challenge import Challenge
from numerosity.tasks.connectedness import Connectedness
from numerosity.tasks.protocol import Subject, Task, TaskRequest
from numerosity.tasks.scorecard import Scorecard
from numerosity.tasks.tuning import Tuning

TASKS: tuple[type[Task], ...] = (
    Tuning,
    Connectedness,
    Scorecard,
    Challenge,
)
"""In the order in which they run and conclude. A task may use the tables of those above it."""


def task_names(kinds: Sequence[ObserverKind] = OBSERVER_KINDS) -> list[str]:
    """What `--tasks` accepts for any of these kinds of observer."""
    names = [name for task in TASKS for kind in kinds for name in task.parts_for(kind)]
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class TaskPlan:
    tasks: tuple[Task, ...]
    twin: tuple[Task, ...] = ()  # the tasks of an untrained copy
    instances: int = 1  # how many draws of the weights, if the model itself is untrained

    def settings(self) -> dict[str, Any]:
        return {
            "tasks": {task.name: asdict(task) for task in self.tasks},  # type: ignore[call-overload]
            "twin_tasks": {task.name: asdict(task) for task in self.twin},  # type: ignore[call-overload]
            "instances": self.instances,
        }

    def steps(self, model: LoadedObserver, seed: int) -> list[Step]:
        """The model comes first, then its twin, then the baseline. All see the same images."""
        steps = []
        for instance in range(self.instances):
            open_model = model.with_checkpoints if instance == 0 else partial(_untrained_copy, model, instance)
            steps += [task.step(Subject("model", instance, open_model), seed) for task in self.tasks]
        twin = Subject("untrained", 0, partial(_untrained_copy, model, 0))
        steps += [task.step(twin, seed) for task in self.twin]
        steps += [task.step(Subject(BASELINE, 0), seed) for task in self.tasks if task.has_baseline]
        return steps


def plan_for(
    kind: ObserverKind, names: Sequence[str], scale: Scale, per_cell: int | None, twin: bool, count_layer: str | None
) -> TaskPlan:
    """The tasks that `names` asks for, at their sizes for this scale."""
    tasks = []
    for task_class in TASKS:
        parts = task_class.requested_parts(kind, names)
        if parts:
            tasks.append(task_class.sized_for(TaskRequest(kind, scale, parts, per_cell, count_layer)))
    twin_tasks = [task for task in tasks if twin and task.twin_takes_it(scale)]
    return TaskPlan(tuple(tasks), tuple(twin_tasks))


def _untrained_copy(model: LoadedObserver, instance: int, checkpoints: object) -> Any:
    """Each step makes a new copy, so that no copy stays in memory."""
    return model.untrained_copy(instance) if model.untrained_copy else model.observer
