"""One simulated bee as a trainable observer."""

from typing import Any

import numpy as np

from numerosity.observers.bee import Bees, BeeSettings
from numerosity.observers.ideal import cues_in
from numerosity.observers.protocol import Lesson


class BeeLearner:
    """Each lesson is taught to a new bee. For few and many, it is rewarded at a many image and punished at a few."""

    size = 224

    def __init__(self, settings: BeeSettings, seed: int) -> None:
        self._settings, self._random = settings, np.random.default_rng(seed)
        self.history: list[dict[str, Any]] = []

    def learn(self, lesson: Lesson, validation: Lesson) -> None:
        cue = np.nan_to_num(cues_in(lesson.images)[self._settings.cue].to_numpy()[lesson.shown])
        self._bee = Bees(1, float(cue.max()), self._settings, self._random)
        if cue.shape[1] == 2:
            # Where the answer is the second image, the two change places.
            rewarded, punished = np.where(lesson.answers[:, None], cue[:, ::-1], cue).T
        else:
            rewarded = self._random.choice(cue[lesson.answers, 0], len(cue))
            punished = self._random.choice(cue[~lesson.answers, 0], len(cue))
        self._bee.learn(rewarded, punished)
        self._criterion = self._bee.respond(np.concatenate([rewarded, punished])).mean()

    def answer(self, lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
        cue_of_image = cues_in(lesson.images)[self._settings.cue].to_numpy()
        cue = cue_of_image[lesson.shown].T
        if len(cue) == 2:
            chose_second = self._bee.choose(cue[1], cue[0])[0]
            return chose_second, cue_of_image[:, None]
        said_many = self._bee.respond(cue[0])[0] > self._criterion
        return said_many, cue_of_image[:, None]

    def weights(self) -> None:
        return None
