"""Comparison, bisection, naming and decoding, for any observer, each on a family that it was not taught."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from numerosity.analysis.choices.scorecard import scorecard_tables
from numerosity.observers.frozen import FrozenLearner
from numerosity.observers.ideal import joint_features
from numerosity.observers.protocol import OBSERVER_KINDS, Askable, ObserverKind, Recordable, Trainable
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.runs.progress import advance
from numerosity.runs.work import Conclusion
from numerosity.tasks.protocol import Example, Examples, Task, TaskRequest
from numerosity.tasks.scorecard import choices, prompts, stimuli
from numerosity.tasks.scorecard.decoding import decode
from numerosity.tasks.scorecard.features import FeatureRecorder, Features
from numerosity.tasks.scorecard.stimuli import FAMILIES, NUMEROSITIES, FamilyImages

_PARTS = {
    "recordable": ("comparison", "bisection", "naming", "decoding"),
    "trainable": ("comparison", "bisection"),
    "askable": ("comparison", "naming"),
}
_PER_NUMEROSITY = {"smoke": 15, "cpu": 120, "paper": 400}
_PAIRS = {"smoke": 48, "cpu": 400, "paper": 1600}


@dataclass(frozen=True)
class Scorecard(Task):
    parts: tuple[str, ...]
    kind: ObserverKind
    per_numerosity: int  # single images
    pairs: int

    name = "scorecard"
    supports = OBSERVER_KINDS
    has_baseline = True

    @classmethod
    def parts_for(cls, kind: ObserverKind) -> tuple[str, ...]:
        return _PARTS[kind]

    @classmethod
    def sized_for(cls, request: TaskRequest) -> Self:
        return cls(request.parts, request.kind, _PER_NUMEROSITY[request.scale], _PAIRS[request.scale])

    @property
    def images(self) -> int:
        """An observer that is asked in words sees a pair as one image."""
        pairs = self.pairs if "comparison" in self.parts else 0
        if self.kind == "askable":
            named = self._named_images if "naming" in self.parts else 0
            return pairs + named
        return len(NUMEROSITIES) * self.per_numerosity + 2 * pairs

    def run(self, observer: Any, seed: int, earlier: Tables) -> Tables:
        if self.kind == "askable":
            return self._ask_in_words(observer, seed)
        if self.kind == "trainable":
            return self._teach(observer, seed)
        return self._record(observer, seed, earlier)

    def run_on_cues(self, seed: int, earlier: Tables) -> Tables:
        """The same readouts, fitted on the joint cues."""
        pairs = self._pairs(seed)
        of_singles = _cues_as_layer(self._singles(seed))
        return self._read_out(of_singles, _cues_as_layer(pairs) if pairs else of_singles, seed)

    def conclude(self, tables: Tables, seed: int) -> Conclusion:
        scores = scorecard_tables(tables, (choices.FEW, choices.MANY), seed)
        return Conclusion(scores, {}, summary_tables=["scorecard"])

    def examples(self, seed: int, side: int) -> Examples:
        """Every other numerosity of each family."""
        singles = self._singles(seed)
        examples = []
        for row, family in enumerate(("plain", *FAMILIES)):
            members = np.flatnonzero(singles.family == family)
            _, first_of_each_count = np.unique(singles.counts[members], return_index=True)
            chosen = members[first_of_each_count[::2]]
            for count, image in zip(singles.counts[chosen], singles.render(chosen, min(side, 224)), strict=True):
                examples.append(Example(self.name, row, family, str(count), f"family-{family}-{count}", image))
        return Examples(examples)

    @property
    def _named_images(self) -> int:
        return len(NUMEROSITIES) * max(5, self.per_numerosity // 8)

    def _singles(self, seed: int) -> FamilyImages:
        return stimuli.singles(self.per_numerosity, seed)

    def _pairs(self, seed: int) -> FamilyImages | None:
        return stimuli.pairs(self.pairs, seed) if "comparison" in self.parts else None

    def _ask_in_words(self, observer: Askable, seed: int) -> Tables:
        tables, pairs = {}, self._pairs(seed)
        if pairs:
            tables["trials"] = choices.trials_table(pairs, **prompts.compare(observer, pairs))
        if "naming" in self.parts:
            tables["naming"] = prompts.name(observer, self._singles(seed), self._named_images)
        return tables

    def _teach(self, observer: Any, seed: int) -> Tables:
        singles, pairs = self._singles(seed), self._pairs(seed)
        single_images = singles.render(np.arange(len(singles)), observer.size)
        pair_images = pairs.render(np.arange(len(pairs)), observer.size) if pairs else single_images
        tables = self._choices(observer, seed, single_images, pair_images)
        advance("Choosing", self.images)
        return tables

    def _record(self, observer: Recordable, seed: int, earlier: Tables) -> Tables:
        """The selective units that the tuning task found, if it ran, are ablated."""
        selective = {}
        if "decoding" in self.parts and "units" in earlier:
            selective = {str(layer): units.to_numpy() for layer, units in earlier["units"].groupby("layer")["unit"]}
        pairs = self._pairs(seed)
        of_singles = FeatureRecorder(observer, selective, seed).record(self._singles(seed), "Fitting readouts")
        of_pairs = FeatureRecorder(observer, {}, seed).record(pairs, "Comparing pairs") if pairs else of_singles
        return self._read_out(of_singles, of_pairs, seed)

    def _read_out(self, of_singles: Mapping[str, Features], of_pairs: Mapping[str, Features], seed: int) -> Tables:
        """From each layer's features. The layer that decodes best answers, and the pairs do not help to choose it."""
        singles = self._singles(seed)
        tables = stacked(labelled(decode(features, singles), layer=layer) for layer, features in of_singles.items())
        best = tables["decoding"].groupby("layer", sort=False)["rho"].mean().idxmax()
        naming = tables.pop("naming")
        tables["decoding"]["answers"] = tables["decoding"]["layer"] == best
        if "naming" in self.parts:
            tables["naming"] = naming[naming["layer"] == best].drop(columns="layer")
        return tables | self._choices(FrozenLearner(np.asarray), seed, of_singles[best].whole, of_pairs[best].whole)

    def _choices(self, learner: Trainable, seed: int, single_inputs: np.ndarray, pair_inputs: np.ndarray) -> Tables:
        """The inputs are what the learner sees of the single images and of the pairs."""
        singles, pairs = self._singles(seed), self._pairs(seed)
        tables = {}
        if pairs:
            tables["trials"] = choices.compare(learner, singles, pairs, single_inputs, pair_inputs, seed)
        if "bisection" in self.parts:
            tables["bisection"] = choices.bisect(learner, singles, single_inputs)
        return tables


def _cues_as_layer(images: FamilyImages) -> dict[str, Features]:
    return {"joint cues": Features(joint_features(images.cues), np.empty(0))}
