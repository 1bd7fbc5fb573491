"""Which tasks to run on which networks, as steps that can be saved and resumed one by one."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.choices.scorecard import BASELINE
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.tasks.connectedness import Connectedness
from numerosity.tasks.scorecard import Scorecard
from numerosity.tasks.scorecard.stimuli import FAMILIES
from numerosity.tasks.tuning import Tuning
from numerosity.tasks.unit_readout import Choices

Task = Tuning | Connectedness | Choices | Scorecard


@dataclass(frozen=True)
class Step:
    name: str
    images: int
    run: Callable[[], Tables]


@dataclass(frozen=True)
class Plan:
    tasks: tuple[Task, ...]
    twin: tuple[Task, ...] = ()  # tasks for an untrained copy
    instances: int = 1  # how many draws of the weights, if the model itself is untrained

    def settings(self) -> dict[str, Any]:
        tasks, twin = ({_name(task): asdict(task) for task in own} for own in (self.tasks, self.twin))
        return {"tasks": tasks, "twin_tasks": twin, "instances": self.instances}

    def steps(
        self, model: Any, untrained: Callable[[int], Any] | None, seed: int, earlier: Mapping[str, Tables]
    ) -> Iterator[Step]:
        """`untrained(i)` gives the architecture with the i-th draw of random weights. All see the same images.

        When a step runs, `earlier` must hold the results of those before it.
        """

        def run(task: Task, network: str, instance: int) -> Tables:
            is_model = (network, instance) == ("model", 0) or network == BASELINE
            observer = model if is_model or not untrained else untrained(instance)
            if not isinstance(task, Scorecard):
                return labelled(task.run(observer, seed), network=network, instance=instance)
            tuning = earlier.get(f"tuning-{network}-{instance}", {})
            tables = task.run_on_cues(seed) if network == BASELINE else task.run(observer, seed, tuning)
            return labelled(tables, subject=network, instance=instance)

        jobs = [(task, "model", instance) for instance in range(self.instances) for task in self.tasks]
        jobs += [(task, "untrained", 0) for task in self.twin]
        for task, network, instance in jobs + [
            (task, BASELINE, 0) for task in self.tasks if isinstance(task, Scorecard)
        ]:
            images = 0 if network == BASELINE else task.images
            yield Step(f"{_name(task)}-{network}-{instance}", images, partial(run, task, network, instance))

    def examples(self, seed: int, side: int) -> tuple[Tables, dict[str, np.ndarray]]:
        """Some of the very images that were shown, and the cues of the first ten of each set and numerosity."""
        pictures, rows, cues = {}, [], []
        for task in self.tasks:
            if isinstance(task, Scorecard):
                singles = task.singles(seed)
                for row, family in enumerate(("plain", *FAMILIES)):
                    among = np.flatnonzero(singles.family == family)
                    shown = among[np.unique(singles.counts[among], return_index=True)[1][::2]]
                    for count, image in zip(singles.counts[shown], singles.render(shown, min(side, 224)), strict=True):
                        pictures[f"family-{family}-{count}"] = image
                        rows.append((_name(task), row, family, str(count), f"family-{family}-{count}"))
                continue
            own = task.tuning if isinstance(task, Choices) else task
            stimuli: StimulusSet = (
                own.stimuli(seed, "selection", side) if isinstance(own, Tuning) else own.stimuli(seed, side)["test"]
            )
            names = np.array(stimuli.set_names)[stimuli.sets]
            shown = np.flatnonzero(
                (stimuli.repeats == 0) & np.isin(stimuli.counts, np.unique(stimuli.counts)[[0, 2, 4, 6, 9, -1]])
            )
            for index, image in zip(shown, stimuli.render(shown), strict=True):
                picture = f"{names[index]}-{stimuli.counts[index]}"
                pictures[picture] = image
                rows.append((_name(own), stimuli.sets[index], names[index], str(stimuli.counts[index]), picture))
            first = np.flatnonzero(stimuli.repeats < 10)
            cues.append(stimuli.cues(first).assign(task=_name(own), set=names[first]))
        samples = pd.DataFrame(rows, columns=["task", "row", "set", "title", "picture"])
        return {"samples": samples} | stacked({"stimulus_cues": own} for own in cues), pictures


def _name(task: Task) -> str:
    return type(task).__name__.lower()
