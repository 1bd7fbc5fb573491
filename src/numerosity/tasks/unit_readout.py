"""Comparison and matching, answered by a linear readout of some of a layer's units."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from numerosity.analysis.confounds import sides_by_side
from numerosity.analysis.readout import read_out
from numerosity.analysis.units.anova import anova
from numerosity.analysis.units.moments import CellMoments
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.observers.protocol import Recordable
from numerosity.results.cues import MAIN_CUES
from numerosity.results.tables import Tables, stacked, where
from numerosity.tasks.protocol import Examples, Task
from numerosity.tasks.recording import show
from numerosity.tasks.tuning import Tuning

SELECTIVE, NON_SELECTIVE = "selective units", "non-selective units"
_CANDIDATES = 8192  # units searched for non-selective ones


@dataclass(frozen=True)
class UnitReadout(Task):
    """The tuning task, and then choices read out from the last layer's selective units and from a control."""

    tuning: Tuning
    kind: Literal["comparison", "matching"]
    per_cell: int  # images of each numerosity in each set, for training and again for testing
    pairs: int  # likewise
    units: int  # in each readout, or all selective units if there are fewer

    name = "choices"
    supports = ("recordable",)
    subject_column = "network"  # its trials' `subject` says which units were read out

    @property
    def images(self) -> int:
        return self.tuning.images + replace(self.tuning, per_cell=self.per_cell).images

    def examples(self, seed: int, side: int) -> Examples:
        return self.tuning.examples(seed, side)

    def run(self, observer: Recordable, seed: int, earlier: Tables) -> Tables:
        tables = self.tuning.run(observer, seed, earlier)
        layer, random = observer.layers[-1], np.random.default_rng(seed)
        is_selective = np.isin(layer.recorded, where(tables["units"], layer=layer.name)["unit"])
        order = np.argsort(layer.recorded)[random.permutation(len(layer.recorded))]
        selective = order[is_selective[order]][: self.units]
        candidates = order[~is_selective[order]][:_CANDIDATES]
        columns = np.concatenate([selective, candidates])

        sets = replace(self.tuning, per_cell=self.per_cell)
        train, test = (sets.stimuli(seed, name, observer.size) for name in ("train", "test"))
        train_responses = self._record(observer, train, layer.name, columns)
        test_responses = self._record(observer, test, layer.name, columns)
        train_pairs, test_pairs = self._draw_pairs(train, random), self._draw_pairs(test, random)
        # The responses have the selective units in their first columns, and the candidates after them.
        non_selective = self._non_selective(train_responses[:, len(selective) :], train)
        readouts = {
            SELECTIVE: np.arange(len(selective)),
            NON_SELECTIVE: len(selective) + non_selective[: len(selective)],
        }

        trials = self._trials(test, test_pairs)
        no_trials = trials.assign(subject="", layer="", choice="", correct=False).iloc[:0]
        parts = [{"trials": no_trials}]  # the table has its columns even if no unit is selective
        for subject, units in readouts.items():
            if len(units):
                choice = read_out(
                    self._features(train_responses[:, units], *train_pairs),
                    self._answers(*train.counts[train_pairs]),
                    self._features(test_responses[:, units], *test_pairs),
                )
                correct = choice == trials["answer"]
                parts.append(
                    {"trials": trials.assign(subject=subject, layer=layer.name, choice=choice, correct=correct)}
                )
        return tables | stacked(parts)

    def _non_selective(self, responses: np.ndarray, stimuli: StimulusSet) -> np.ndarray:
        """The control of Kim et al.: units that tell the sets apart, but not the numerosities."""
        numerosities, numerosity = np.unique(stimuli.counts, return_inverse=True)
        moments = CellMoments(len(numerosities), len(stimuli.set_names), responses.shape[1])
        moments.add(responses, numerosity, stimuli.sets)
        result = anova(moments)
        assert result.set and result.interaction
        number, by_set, both = (
            effect.significant(self.tuning.alpha) for effect in (result.number, result.set, result.interaction)
        )
        return np.flatnonzero(by_set & ~number & ~both)

    def _answers(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.where(b > a, "b", "a") if self.kind == "comparison" else np.where(a == b, "same", "different")

    def _record(self, observer: Recordable, stimuli: StimulusSet, layer: str, columns: np.ndarray) -> np.ndarray:
        responses = np.empty((len(stimuli), len(columns)), dtype=np.float32)
        for batch in show(observer, stimuli, f"The {self.kind} task"):
            responses[batch.indices] = batch.responses[layer][:, columns]
        return responses

    def _draw_pairs(self, stimuli: StimulusSet, random: np.random.Generator) -> np.ndarray:
        """Two different images for each pair, from any sets. In matching, every other pair has equal counts."""
        by_count = np.argsort(stimuli.counts, kind="stable").reshape(len(np.unique(stimuli.counts)), -1)
        numerosities, images = by_count.shape
        count, image = np.arange(self.pairs) // 2 % numerosities, random.integers(images, size=self.pairs)
        step = random.integers(1, numerosities, self.pairs)
        if self.kind == "matching":
            step[::2] = 0
        partner = by_count[(count + step) % numerosities, (image + random.integers(1, images, self.pairs)) % images]
        return np.stack([by_count[count, image], partner])

    def _features(self, responses: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        difference = responses[b] - responses[a]
        return difference if self.kind == "comparison" else np.abs(difference)

    def _trials(self, stimuli: StimulusSet, pair: np.ndarray) -> pd.DataFrame:
        cues = stimuli.cues()[["count", *MAIN_CUES]].assign(count=stimuli.counts)
        return sides_by_side(*(cues.iloc[images] for images in pair)).assign(
            answer=self._answers(*stimuli.counts[pair])
        )
