"""The connectedness task: choose units on one sample of dots, then show them matched displays with lines."""

from dataclasses import dataclass

import numpy as np

from numerosity.analysis.units.connectedness import JOINED, PLAIN, SETS, GroupSums, describe_connectedness
from numerosity.analysis.units.moments import CellMoments
from numerosity.analysis.units.tuning import select
from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.observers.protocol import Recordable
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.tasks.recording import show


@dataclass(frozen=True)
class Connectedness:
    discovery: int  # images of each numerosity that choose the units
    test: int  # images of each numerosity in each of the three test sets
    alpha: float = 0.01

    def stimuli(self, seed: int, side: int | None = None) -> dict[str, StimulusSet]:
        """The test sets, and for each of PLAIN and JOINED the discovery set drawn in that way."""
        sets = read_design("zhou2021").sets
        wanted = {
            PLAIN: ({"discovery": sets["discovery"]}, self.discovery),
            JOINED: ({"discovery": sets["discovery"] | {"lines": sets[JOINED]["lines"]}}, self.discovery),
            "test": ({name: sets[name] for name in SETS}, self.test),
        }
        return {
            name: StimulusSet(read_design("zhou2021", sets=own, per_numerosity=count), seed, side=side)
            for name, (own, count) in wanted.items()
        }

    @property
    def images(self) -> int:
        return sum(map(len, self.stimuli(0).values()))

    def run(self, observer: Recordable, seed: int) -> Tables:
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
                for own in sums[name].values():
                    own.add(responses, batch.numerosity, batch.in_set, batch.repeat)
        return stacked(
            labelled(describe_connectedness(own, numerosities, seed), layer=name) for name, own in sums.items()
        )
