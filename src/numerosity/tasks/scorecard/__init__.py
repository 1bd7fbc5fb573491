"""Comparison, bisection, naming and decoding, for any observer, each on a family that it was not taught."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.confounds import sides_by_side
from numerosity.analysis.decoding import decoder, rank_agreement
from numerosity.observers.frozen import FrozenLearner
from numerosity.observers.ideal import joint_features
from numerosity.observers.protocol import Askable, Lesson, Trainable, kind_of
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.runs.progress import advance
from numerosity.tasks.scorecard import prompts as asking
from numerosity.tasks.scorecard import stimuli as families
from numerosity.tasks.scorecard.features import Features, record_features
from numerosity.tasks.scorecard.stimuli import FAMILIES, Shown

PARTS = {
    "recordable": ("comparison", "bisection", "naming", "decoding"),
    "trainable": ("comparison", "bisection"),
    "askable": ("comparison", "naming"),
}
FEW, MANY = (1, 2), (6, 7)
_TAUGHT_PAIRS = 1000
_MOST_NAMED = 1000


@dataclass(frozen=True)
class Scorecard:
    parts: tuple[str, ...]
    kind: str  # of observer
    per_numerosity: int  # single images
    pairs: int

    @property
    def images(self) -> int:
        """How many the observer is shown. One that is asked in words sees a pair as one image."""
        pairs = self.pairs if "comparison" in self.parts else 0
        if self.kind == "askable":
            named = self._named if "naming" in self.parts else 0
            return pairs + named
        return len(families.NUMEROSITIES) * self.per_numerosity + 2 * pairs

    @property
    def _named(self) -> int:
        return len(families.NUMEROSITIES) * max(5, self.per_numerosity // 8)

    def singles(self, seed: int) -> Shown:
        return families.singles(self.per_numerosity, seed)

    def run(self, observer: Any, seed: int, earlier: Tables) -> Tables:
        """`earlier` has the tables of this observer's other tasks. Its selective units are ablated."""
        singles = self.singles(seed)
        pairs = families.pairs(self.pairs, seed) if "comparison" in self.parts else None
        if kind_of(observer) == "askable":
            return self._ask_in_words(observer, singles, pairs)
        if kind_of(observer) == "trainable":
            return self._teach(observer, singles, pairs, seed)
        selective = {}
        if "decoding" in self.parts and "units" in earlier:
            selective = {str(layer): units.to_numpy() for layer, units in earlier["units"].groupby("layer")["unit"]}
        layers = record_features(observer, singles, "Fitting readouts", selective, seed)
        asked = record_features(observer, pairs, "Comparing pairs", {}, seed) if pairs else layers
        return self._read_out(layers, asked, seed)

    def run_on_cues(self, seed: int) -> Tables:
        """The baseline: the same readouts, fitted on the joint cues."""
        layers = _cues_as_layer(self.singles(seed))
        asked = _cues_as_layer(families.pairs(self.pairs, seed)) if "comparison" in self.parts else layers
        return self._read_out(layers, asked, seed)

    def _ask_in_words(self, observer: Askable, singles: Shown, pairs: Shown | None) -> Tables:
        tables = {}
        if pairs:
            tables["trials"] = _trials(pairs, **asking.compare(observer, pairs))
        if "naming" in self.parts:
            tables["naming"] = asking.name(observer, singles, self._named)
        return tables

    def _teach(self, observer: Any, singles: Shown, pairs: Shown | None, seed: int) -> Tables:
        taught = singles.render(np.arange(len(singles)), observer.size)
        asked = pairs.render(np.arange(len(pairs)), observer.size) if pairs else taught
        tables = self._choices(observer, seed, taught, asked)
        advance("Choosing", self.images)
        return tables

    def _read_out(self, layers: Mapping[str, Features], asked: Mapping[str, Features], seed: int) -> Tables:
        """The layer that decodes best answers. The pairs have no part in choosing it."""
        singles = self.singles(seed)
        tables = stacked(
            labelled(decoded, layer=layer) for layer in layers for decoded in _decode(layers[layer], singles)
        )
        best = tables["decoding"].groupby("layer", sort=False)["rho"].mean().idxmax()
        naming = tables.pop("naming")
        tables["decoding"]["answers"] = tables["decoding"]["layer"] == best
        if "naming" in self.parts:
            tables["naming"] = naming[naming["layer"] == best].drop(columns="layer")
        return tables | self._choices(FrozenLearner(np.asarray), seed, layers[best].whole, asked[best].whole)

    def _choices(self, learner: Trainable, seed: int, taught: np.ndarray, asked: np.ndarray) -> Tables:
        """`taught` and `asked` are what the learner sees of the single images and of the pairs."""
        singles, tables = self.singles(seed), {}
        if "comparison" in self.parts:
            tables["trials"] = _compare(learner, singles, families.pairs(self.pairs, seed), taught, asked, seed)
        if "bisection" in self.parts:
            tables["bisection"] = pd.concat(_bisect(learner, singles, taught), ignore_index=True)
        return tables


def _cues_as_layer(shown: Shown) -> dict[str, Features]:
    return {"joint cues": Features(joint_features(shown.cues), np.empty(0))}


def _decode(features: Features, singles: Shown) -> Iterator[Tables]:
    for family in FAMILIES:
        taught, asked = singles.strangers_to(family), singles.family == family
        estimate, counts = decoder(features.whole[taught], singles.counts[taught]), singles.counts[asked]
        logs = estimate(features.whole[asked])
        row = {
            "family": family,
            "rho": rank_agreement(logs, counts),
            "without_selective": np.nan,
            "without_random": np.nan,
        }
        if len(features.parts):
            # An ablated unit is held at its mean, and the readout is not fitted again.
            ablated = (features.whole[asked] - part[asked] + part[taught].mean(axis=0) for part in features.parts)
            without, *random = (rank_agreement(estimate(remaining), counts) for remaining in ablated)
            row |= {"without_selective": without, "without_random": np.mean(random)}
        said = np.exp(logs.clip(max=np.log(_MOST_NAMED))).round()
        yield {
            "decoding": pd.DataFrame([row]),
            "naming": pd.DataFrame({"family": family, "count": counts, "estimate": said}),
        }


def _respond(learner: Trainable, lesson: Lesson, test: Lesson) -> np.ndarray:
    learner.learn(lesson, lesson)
    return np.asarray(learner.answer(test)[0], dtype=bool)


def _compare(
    learner: Trainable, singles: Shown, pairs: Shown, taught: np.ndarray, asked: np.ndarray, seed: int
) -> pd.DataFrame:
    random, chose_b = np.random.default_rng(seed), np.zeros(len(pairs) // 2, dtype=bool)
    for family in FAMILIES:
        shown = _taught_pairs(singles, family, random)
        lesson = Lesson(taught, shown, np.diff(singles.counts[shown])[:, 0] > 0).sample(len(shown), random)
        in_family = pairs.family == family
        test_pairs = np.arange(in_family.sum()).reshape(-1, 2)
        test = Lesson(asked[in_family], test_pairs, np.zeros(len(test_pairs), dtype=bool))
        chose_b[in_family[::2]] = _respond(learner, lesson, test)
    return _trials(pairs, choice=np.where(chose_b, "b", "a"))


def _taught_pairs(singles: Shown, family: str, random: np.random.Generator) -> np.ndarray:
    """Like the test's pairs: of one look, within a doubling, and with spacing as often for number as against it."""
    usable = np.flatnonzero(singles.strangers_to(family) & (singles.counts >= families.SPREAD_FROM))
    looks = np.where(singles.family == "shape", "plain", singles.family)[usable]
    groups = [usable[looks == look] for look in np.unique(looks)]
    shown = np.concatenate([group[np.transpose(np.triu_indices(len(group), 1))] for group in groups])
    shown = shown[random.permutation(len(shown))]
    log_ratio = np.diff(np.log(singles.counts[shown]))[:, 0]
    log_spacing_ratio = np.diff(np.log(singles.cues["spacing"].to_numpy()[shown]))[:, 0]
    within_doubling = np.abs(log_ratio) < np.log(2)
    congruence = np.sign(log_ratio * log_spacing_ratio)
    halves = [shown[within_doubling & (congruence == sign)][: _TAUGHT_PAIRS // 2] for sign in (-1, 1)]
    return random.permuted(random.permutation(np.concatenate(halves)), axis=1)


def _bisect(learner: Trainable, singles: Shown, images: np.ndarray) -> Iterator[pd.DataFrame]:
    def lesson(used: np.ndarray, many: tuple[int, ...]) -> Lesson:
        return Lesson(images[used], np.arange(used.sum())[:, None], np.isin(singles.counts[used], many))

    for family in FAMILIES:
        asked = (singles.family == family) & (singles.counts <= max(MANY))
        taught = lesson(singles.strangers_to(family) & np.isin(singles.counts, FEW + MANY), MANY)
        said = np.where(_respond(learner, taught, lesson(asked, ())), "many", "few")
        yield pd.DataFrame({"family": family, "count": singles.counts[asked], "choice": said})


def _trials(pairs: Shown, **answers: Any) -> pd.DataFrame:
    cues = sides_by_side(pairs.cues.iloc[::2], pairs.cues.iloc[1::2])
    table = pd.DataFrame({"family": pairs.family[::2], **answers})
    table["correct"] = table["choice"] == np.where(cues["count_b"] > cues["count_a"], "b", "a")
    return pd.concat([table, cues], axis=1)
