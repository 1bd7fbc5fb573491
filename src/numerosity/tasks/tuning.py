"""The tuning task: find number-selective units on the three Nasr sets, and test them on fresh images."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from numerosity.analysis.units.anova import anova
from numerosity.analysis.units.moments import CellMoments
from numerosity.analysis.units.tuning import describe_tuning, select
from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.observers.protocol import Recordable
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.tasks.protocol import Examples, Task, TaskRequest
from numerosity.tasks.recording import examples_of, show

NULL_UNITS = 20_000
"""The shuffled null follows at most this many random units of a layer: its share is then good to 0.1 points."""
_SAMPLE_SIZES = (2, 4, 7, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)
_PER_CELL = {"smoke": 3, "cpu": 20, "paper": 50}


@dataclass(frozen=True)
class Tuning(Task):
    per_cell: int  # images of each numerosity in each set, in each of the two samples
    alpha: float = 0.01
    shuffled: bool = True  # whether to repeat the analysis with shuffled labels

    name = "tuning"
    supports = ("recordable",)
    subject_column = "network"

    @classmethod
    def sized_for(cls, request: TaskRequest) -> Self:
        return cls(request.per_cell or _PER_CELL[request.scale])

    def stimuli(self, seed: int, sample: str, side: int | None = None) -> StimulusSet:
        return StimulusSet(read_design("nasr2019", per_numerosity=self.per_cell), seed, sample, side)

    @property
    def images(self) -> int:
        return 2 * len(self.stimuli(0, ""))

    def examples(self, seed: int, side: int) -> Examples:
        return examples_of(self.name, self.stimuli(seed, "selection", side))

    def run(self, observer: Recordable, seed: int, earlier: Tables) -> Tables:
        """Tables with a row for each layer and for `labels` of "true" and "shuffled"."""
        first = _Sample(self, observer, seed, "selection")
        sizes = [size for size in _SAMPLE_SIZES if size < self.per_cell]
        shares = []
        for start, stop in pairwise([0, *sizes, self.per_cell]):
            first.record("Choosing units", range(start, stop))
            shares += [
                (layer, labels, stop, anova(moments).selective(self.alpha).mean())
                for (layer, labels), moments in first.moments.items()
            ]
        selections = {key: select(moments, self.alpha) for key, moments in first.drain()}

        second = _Sample(self, observer, seed, "held-out")
        second.record("Testing them on fresh images", range(self.per_cell))
        numerosities = np.unique(second.stimuli.counts)
        layers = {layer.name: layer for layer in observer.layers}
        parts = []
        for (name, labels), moments in second.drain():
            tables = describe_tuning(selections[name, labels], moments, numerosities, self.alpha)
            tables["tuning"].insert(0, "units", layers[name].units)
            tables["tuning"].insert(1, "units_tested", len(moments.within))
            units = tables.pop("units")
            if labels == "true":
                tables["units"] = units.assign(unit=layers[name].recorded[units["unit"]]).sort_values("unit")
            parts.append(labelled(tables, layer=name, labels=labels))
        columns = ["layer", "labels", "images_per_cell", "selective_share"]
        return stacked(parts) | {"sample_size": pd.DataFrame(shares, columns=columns)}


class _Sample:
    """Running sums of one sample of images, under their true labels and under shuffled ones."""

    def __init__(self, task: Tuning, observer: Recordable, seed: int, name: str) -> None:
        self.observer = observer
        self.stimuli = task.stimuli(seed, name, observer.size)
        self.cells = (len(np.unique(self.stimuli.counts)), len(self.stimuli.set_names))
        self.moments = {
            (layer.name, "true"): CellMoments(*self.cells, len(layer.recorded)) for layer in observer.layers
        }
        self.null_columns = {}
        if task.shuffled:
            for layer in observer.layers:
                sample = np.random.default_rng(seed).permutation(len(layer.recorded))[:NULL_UNITS]
                self.null_columns[layer.name] = np.sort(np.argsort(layer.recorded)[sample])
                self.moments[layer.name, "shuffled"] = CellMoments(*self.cells, len(sample))
        # Each repeat has one image for each cell. Shuffling within it keeps the cells equal at every sample size.
        in_order = np.tile(np.arange(np.prod(self.cells)), (task.per_cell, 1))
        self.shuffled = np.random.default_rng([seed, *name.encode()]).permuted(in_order, axis=1).ravel()

    def record(self, step: str, repeats: range) -> None:
        for batch in show(self.observer, self.stimuli, step, repeats):
            for name, responses in batch.responses.items():
                self.moments[name, "true"].add(responses, batch.numerosity, batch.in_set)
            false_cells = np.unravel_index(self.shuffled[batch.indices], self.cells)
            for name, columns in self.null_columns.items():
                self.moments[name, "shuffled"].add(batch.responses[name].take(columns, axis=1), *false_cells)

    def drain(self) -> Iterator[tuple[tuple[str, str], CellMoments]]:
        """Hand the sums over one by one, so that each is freed once it has been used."""
        for key in list(self.moments):
            yield key, self.moments.pop(key)
