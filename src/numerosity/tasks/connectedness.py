"""The connectedness task: choose units on one sample of dots, then show them matched displays with lines."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from numerosity.analysis.units.connectedness import JOINED, PLAIN, SETS, GroupSums, describe_connectedness
from numerosity.analysis.units.moments import CellMoments
from numerosity.analysis.units.tuning import select
from numerosity.choices import Scale
from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.observers.protocol import Recordable
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.tasks.protocol import Examples, Task, TaskRequest
from numerosity.tasks.recording import examples_of, show

_DISCOVERY_IMAGES = {"smoke": 4, "cpu": 100, "paper": 1000}
_TEST_IMAGES = {"smoke": 2, "cpu": 80, "paper": 1000}


@dataclass(frozen=True)
class Connectedness(Task):
    discovery: int  # images of each numerosity that choose the units
    test: int  # images of each numerosity in each of the three test sets
    alpha: float = 0.01

    name = "connectedness"
    supports = ("recordable",)
    subject_column = "network"

    @classmethod
    def sized_for(cls, request: TaskRequest) -> Self:
        return cls(
            discovery=request.per_cell or _DISCOVERY_IMAGES[request.scale],
            test=request.per_cell or _TEST_IMAGES[request.scale],
        )

    def twin_takes_it(self, scale: Scale) -> bool:
        return scale == "paper"

    def stimuli(self, seed: int, side: int | None = None) -> dict[str, StimulusSet]:
        """The test sets, and for each of PLAIN and JOINED the discovery set drawn in that way."""
        sets = read_design("zhou2021").sets
        wanted = {
            PLAIN: ({"discovery": sets["discovery"]}, self.discovery),
            JOINED: ({"discovery": sets["discovery"] | {"lines": sets[JOINED]["lines"]}}, self.discovery),
            "test": ({name: sets[name] for name in SETS}, self.test),
        }
        return {
            name: StimulusSet(read_design("zhou2021", sets=chosen_sets, per_numerosity=count), seed, side=side)
            for name, (chosen_sets, count) in wanted.items()
        }

    @property
    def images(self) -> int:
        return sum(map(len, self.stimuli(0).values()))

    def examples(self, seed: int, side: int) -> Examples:
        return examples_of(self.name, self.stimuli(seed, side)["test"])

    def run(self, observer: Recordable, seed: int, earlier: Tables) -> Tables:
        stimuli = self.stimuli(seed, observer.size)
        numerosities = np.unique(stimuli["test"].counts)
        sums: dict[str, dict[str, GroupSums]] = {layer.name: {} for layer in observer.layers}
        for chosen_on in (PLAIN, JOINED):
            moments = {layer.name: CellMoments(len(numerosities), 1, len(layer.recorded)) for layer in observer.layers}
            for batch in show(observer, stimuli[chosen_on], f"Choosing units on {chosen_on} dots"):
                for name, responses in batch.responses.items():
                    moments[name].add(responses, batch.numerosity)
            for name in sums:
                sums[name][chosen_on] = GroupSums(select(moments.pop(name), self.alpha), self.test)
        for batch in show(observer, stimuli["test"], "Connecting dots"):
            for name, responses in batch.responses.items():
                for group_sums in sums[name].values():
                    group_sums.add(responses, batch.numerosity, batch.in_set, batch.repeat)
        return stacked(
            labelled(describe_connectedness(layer_sums, numerosities, seed), layer=name)
            for name, layer_sums in sums.items()
        )
