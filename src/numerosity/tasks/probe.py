"""The work of `probe` on one observer, and of any study that follows a plan of its tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from numerosity.analysis.units.layers import layer_table
from numerosity.choices import SCALES, Scale
from numerosity.errors import InputError, names_in, require_choice, require_seed
from numerosity.observers.loaded import LoadedObserver
from numerosity.observers.networks.weight_files import checkpoints_in
from numerosity.observers.protocol import kind_of
from numerosity.observers.registry import open_observer
from numerosity.results.tables import Tables, stacked
from numerosity.runs.work import Conclusion, EarlierWork, Outcomes, Work
from numerosity.tasks.plan import TaskPlan, plan_for, task_names
from numerosity.tasks.protocol import Task
from numerosity.wording import some

MAX_PER_CELL = 10_000
MAY_HAVE_CHANGED = (
    "holds a run of a model that may have changed since, as one behind an address can. "
    "If it is still the same, add --resume"
)
_SAMPLE_COLUMNS = ["task", "row", "set", "title", "picture"]


@dataclass(frozen=True)
class ProbeSettings:
    """The arguments of `probe` that choose the test. Its other arguments describe the observer."""

    scale: Scale
    seed: int
    tasks: list[str] | None  # None for all that the observer supports
    per_cell: int | None
    twin: bool
    count_layer: str | None

    @classmethod
    def checked(
        cls,
        scale: Scale,
        seed: int,
        tasks: str | Sequence[str] | None,
        per_cell: int | None,
        twin: bool,
        count_layer: str | None,
    ) -> "ProbeSettings":
        require_choice("scale", scale, SCALES)
        if per_cell is not None and not 2 <= per_cell <= MAX_PER_CELL:
            raise InputError(f"--per-cell must be from 2 to {MAX_PER_CELL:,}, not {per_cell}.")
        names = None
        if tasks is not None:
            names = names_in(tasks) or [""]  # an empty list is refused like an unknown name
            for name in names:
                require_choice("task", name, task_names())
        return cls(scale, require_seed(seed), names, per_cell, twin, count_layer)


def expanded_weights(weights: Any) -> Any:
    """One checkpoint, or a list of them if a list was given or a pattern matches several."""
    if not weights:
        return weights
    checkpoints = checkpoints_in(weights)
    if len(checkpoints) == 1 and not isinstance(weights, list | tuple):
        return checkpoints[0]
    return checkpoints


def probe_work(model: Any, options: Mapping[str, Any], settings: ProbeSettings, resume: bool) -> Work:
    """`options` are the observer's."""
    loaded = open_observer(model, options, settings.seed)
    kind = kind_of(loaded.observer)
    assert kind
    supported = task_names([kind])
    names = settings.tasks or supported
    unsupported = [name for name in names if name not in supported]
    if unsupported:
        raise InputError(f"{loaded.about['name']} cannot take {unsupported[0]}. Its tasks are {', '.join(supported)}.")
    plan = plan_for(kind, names, settings.scale, settings.per_cell, settings.twin, settings.count_layer)
    if settings.count_layer:
        _require_count_layer(loaded, plan, settings.count_layer)
    return plan_work(loaded, plan, settings.scale, settings.seed, resume)


def _require_count_layer(loaded: LoadedObserver, plan: TaskPlan, layer: str) -> None:
    if not any(task.name == "challenge" for task in plan.tasks):
        raise InputError("--count-layer has no effect without the task challenge. Add that to --tasks.")
    recorded = loaded.about["layers"]
    if layer not in recorded:
        raise InputError(
            f"--count-layer {layer} is not among the recorded layers ({some(recorded)}). Add it to --layers."
        )


def plan_work(loaded: LoadedObserver, plan: TaskPlan, scale: Scale, seed: int, resume: bool = False) -> Work:
    """With `resume`, the caller vouches that a model which cannot show a change is the one of the earlier work."""
    if not loaded.untrained_copy or loaded.about["weights"] == "untrained":
        plan = replace(plan, twin=())
    steps = plan.steps(loaded, seed)
    facts = {"model": loaded.about["name"], "scale": scale, "seed": seed, "images": sum(step.size for step in steps)}

    def conclude(outcomes: Outcomes) -> Conclusion:
        conclusion = _conclude_tasks(plan.tasks, outcomes.tables(), seed)
        units = {layer.name: layer.units for layer in getattr(loaded.observer, "layers", ())}
        examples = _examples(plan.tasks, seed, loaded.observer.size)
        return replace(
            conclusion,
            tables=conclusion.tables | {"layers": layer_table(conclusion.tables, units)} | examples.tables,
            facts=facts | conclusion.facts,
            summary_tables=[*conclusion.summary_tables, "layers"],
            pictures=conclusion.pictures | examples.pictures,
        )

    def objection(earlier: EarlierWork) -> str | None:
        return None if loaded.shows_changes or resume else MAY_HAVE_CHANGED

    settings = {"scale": scale, "seed": seed, "model": loaded.about} | plan.settings()
    return Work("probe", "probe", settings, conclude, steps, objection=objection)


def _conclude_tasks(tasks: Sequence[Task], tables: Tables, seed: int) -> Conclusion:
    """The steps' tables, with all that the tasks conclude from them."""
    whole = Conclusion(tables, {})
    for task in tasks:
        part = task.conclude(whole.tables, seed)
        whole = Conclusion(
            tables=part.tables | whole.tables | part.tables,  # the concluded tables are listed first
            facts=whole.facts | part.facts,
            summary_tables=[*whole.summary_tables, *part.summary_tables],
            pictures=whole.pictures | part.pictures,
            files=whole.files | part.files,
        )
    return whole


def _examples(tasks: Sequence[Task], seed: int, side: int) -> Conclusion:
    """The pictures of the contact sheets, and the table `samples` that lays them out."""
    of_each_task = [task.examples(seed, side) for task in tasks]
    images = [example for examples in of_each_task for example in examples.images]
    rows = [(example.task, example.row, example.set, example.title, example.picture) for example in images]
    tables = {"samples": pd.DataFrame(rows, columns=_SAMPLE_COLUMNS)}
    tables |= stacked(examples.tables for examples in of_each_task)
    return Conclusion(tables, {}, pictures={example.picture: example.image for example in images})
