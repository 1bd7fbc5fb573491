"""An observer that stays as it is, and answers through the shared linear readout."""

from collections.abc import Callable
from typing import Any

import numpy as np

from numerosity.analysis.readout import read_out
from numerosity.observers.protocol import Lesson


class FrozenLearner:
    """A trainable observer, made from any function that gives a row of features for each image."""

    def __init__(self, embed: Callable[[np.ndarray], np.ndarray]) -> None:
        self._embed = embed
        self.history: list[dict[str, Any]] = []

    def learn(self, lesson: Lesson, validation: Lesson) -> None:
        self._training_data = lesson.both_ways(lesson.by_trial(self._embed(lesson.images)))

    def answer(self, lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
        features = self._embed(lesson.images)
        return read_out(*self._training_data, lesson.by_trial(features)), features

    def weights(self) -> None:
        return None
