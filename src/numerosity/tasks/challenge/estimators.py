"""From any kind of observer to one number for each image, which should grow with the log of the count.

Only differences matter, over their slope on the count, so the number may have any origin and unit.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import special

from numerosity.analysis.log_count_readout import LogCountReadout, fit_readout
from numerosity.observers.protocol import Askable, Lesson, Recordable, Trainable
from numerosity.runs.progress import advance
from numerosity.tasks.challenge.samples import Sample
from numerosity.tasks.scorecard import prompts
from numerosity.tasks.scorecard.features import FeatureRecorder

STEP = "Searching for counterexamples"
_REFERENCES = 24
_TAUGHT_PAIRS = 2000
_TAUGHT_SHARE = 0.6


class Estimator(ABC):
    """Its methods return estimates for each of its layers. An observer without layers has one, called ''."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.answering_layer = ""
        self.unread_share = 0.0  # of all its answers so far

    def start(self, sample: Sample) -> dict[str, np.ndarray]:
        """Learn from the first sample, if there is anything to learn. No estimate may come from its own lesson."""
        return self.estimate(sample)

    @abstractmethod
    def estimate(self, sample: Sample) -> dict[str, np.ndarray]:
        """NaN where there is no estimate."""


class Readouts(Estimator):
    """A readout of each layer. The one with the least error on images that it was not fitted on answers."""

    def __init__(self, observer: Recordable) -> None:
        super().__init__(observer.size)
        self._recorder = FeatureRecorder(observer, {}, seed=0)
        self._readouts: dict[str, LogCountReadout] = {}

    def start(self, sample: Sample) -> dict[str, np.ndarray]:
        for layer, features in self._recorder.record(sample, "Teaching readouts").items():
            self._readouts[layer] = fit_readout(features.whole, sample.counts)
        self.answering_layer = min(self._readouts, key=lambda layer: self._readouts[layer].validation_error)
        return {layer: readout.validation_estimates for layer, readout in self._readouts.items()}

    def estimate(self, sample: Sample) -> dict[str, np.ndarray]:
        recorded = self._recorder.record(sample, STEP)
        return {layer: self._readouts[layer].estimate(features.whole) for layer, features in recorded.items()}


class CountOutput(Estimator):
    """A counting network's own answer: one unit that gives the count, or a logit for each count from 0 or from 1."""

    def __init__(self, observer: Recordable, layer: str) -> None:
        super().__init__(observer.size)
        self._recorder = FeatureRecorder(observer, {}, seed=0)
        self.answering_layer = layer
        self._first_count: int | None = None  # that the first logit stands for

    def estimate(self, sample: Sample) -> dict[str, np.ndarray]:
        outputs = self._recorder.record(sample, STEP)[self.answering_layer].whole.astype(float)
        counts = outputs[:, 0]
        if outputs.shape[1] > 1:
            counts = special.softmax(outputs, axis=1) @ np.arange(outputs.shape[1])
            if self._first_count is None:
                self._first_count = int(np.median(sample.counts - counts) > 0.5)
            counts = counts + self._first_count
        return {self.answering_layer: np.log(counts.clip(0.5))}


class Naming(Estimator):
    """It is asked in words how many items there are."""

    def __init__(self, observer: Askable) -> None:
        super().__init__(observer.size)
        self._observer = observer
        self._is_unread: list[bool] = []

    def estimate(self, sample: Sample) -> dict[str, np.ndarray]:
        images = (sample.render(np.array([index]), self.size)[0] for index in range(len(sample)))
        numbers = prompts.named_numbers(self._observer, images, STEP)
        self._is_unread += np.isnan(numbers).tolist()
        self.unread_share = float(np.mean(self._is_unread))
        return {"": np.log(numbers.clip(0.5))}


class FewOrMany(Estimator):
    """It has learnt to call single images few or many. Its estimate is 0 or 1."""

    def __init__(self, learner: Trainable, size: int) -> None:
        super().__init__(size)
        self._learner = learner

    def estimate(self, sample: Sample) -> dict[str, np.ndarray]:
        shown = np.arange(len(sample))[:, None]
        return {"": _answers(self._learner, sample.render_all(self.size), shown).astype(float)}


class Comparisons(Estimator):
    """It has learnt which of two images has more. An estimate is the logit of the share of references beaten."""

    def __init__(self, learner: Trainable, size: int) -> None:
        super().__init__(size)
        self._learner = learner
        self._references = np.empty((0, size, size), np.uint8)

    def start(self, sample: Sample) -> dict[str, np.ndarray]:
        self._references = sample.render(np.arange(min(_REFERENCES, len(sample))), self.size)
        return self.estimate(sample)

    def estimate(self, sample: Sample) -> dict[str, np.ndarray]:
        references = len(self._references)
        image, reference = np.divmod(np.arange(len(sample) * references), references)
        pairs = np.column_stack([reference, references + image])
        is_second = reference % 2 == 0  # so that a liking for one side cancels
        images = np.concatenate([self._references, sample.render_all(self.size)])
        chose_second = _answers(self._learner, images, np.where(is_second[:, None], pairs, pairs[:, ::-1]))
        wins = np.bincount(image, chose_second == is_second)
        return {"": special.logit((wins + 0.5) / (references + 1))}


class TaughtComparisons(Comparisons):
    """The same, for an observer that is first taught on pairs of random looks."""

    def __init__(self, learner: Any) -> None:
        super().__init__(learner, learner.size)

    def start(self, sample: Sample) -> dict[str, np.ndarray]:
        random, taught = np.random.default_rng(0), int(_TAUGHT_SHARE * len(sample))
        pairs = random.integers(taught, size=(_TAUGHT_PAIRS, 2))
        pairs = pairs[sample.counts[pairs[:, 0]] != sample.counts[pairs[:, 1]]]
        lesson = Lesson(sample.render(np.arange(taught), self.size), pairs, np.diff(sample.counts[pairs])[:, 0] > 0)
        self._learner.learn(lesson, lesson)
        estimates = super().start(sample)
        estimates[""][:taught] = np.nan
        return estimates

    def estimate(self, sample: Sample) -> dict[str, np.ndarray]:
        estimates = super().estimate(sample)
        advance(STEP, len(sample))
        return estimates


def _answers(learner: Trainable, images: np.ndarray, shown: np.ndarray) -> np.ndarray:
    return np.asarray(learner.answer(Lesson(images, shown, np.zeros(len(shown), dtype=bool)))[0], dtype=bool)
