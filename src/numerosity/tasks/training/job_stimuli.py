"""The images of one training job, drawn again from its settings wherever they are needed."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from numerosity.designs.load import design_from
from numerosity.designs.schema import Design
from numerosity.observers.protocol import Lesson
from numerosity.runs.work import Attachments
from numerosity.tasks.training.trials import TaskSettings, TrialImages, draw_trials, lesson_from, require_images_fit

CHECKED_TRIALS = 400  # on which the training and validation errors are measured


@dataclass(frozen=True)
class JobStimuli:
    """Every job of a run sees the same test images. Each seed has training images of its own."""

    settings: Mapping[str, Any]
    attachments: Attachments

    @property
    def task(self) -> TaskSettings:
        return TaskSettings(**self.settings["teaching"])

    @property
    def size(self) -> int:
        return self.settings["network"]["size"]

    @property
    def checked_images(self) -> int:
        """The images of each numerosity in each training set that make about `CHECKED_TRIALS` trials."""
        cells = len(self.settings["on"]) * len(self.task.taught)
        return min(self.task.images, math.ceil(CHECKED_TRIALS / cells))

    def lesson(self, sample: str, images: int) -> Lesson:
        """Samples of different names share no image."""
        return lesson_from(self.training_sets(sample, images), self.task.many)

    def training_sets(self, sample: str, images: int) -> list[TrialImages]:
        task, seed, instance = self.task, self.settings["seed"], self.settings["instance"]
        return [
            draw_trials(design, task.task, task.taught, images, seed, f"{sample}-{instance}/{name}", self.size)
            for name, design in self._designs("on").items()
        ]

    def test_set(self, name: str) -> TrialImages:
        return self._test_set(name).draw()

    def test_cues(self, name: str) -> pd.DataFrame:
        """The counts and cues of each trial of a test set. The table is shared, so it must not be changed."""
        return measured_cues(self._test_set(name))

    def test_trials(self, responses: pd.DataFrame) -> pd.DataFrame:
        """Every test trial with its cues, given the `response` and `tested_on` of each.

        It gains `seen`, whether its set was trained on; `level`, its place on a psychometric curve; and `side`, which
        is 1 where many or b is right, -1 where few or a is, and 0 where neither is.
        """
        task = self.task
        trials = pd.concat([self.test_cues(name) for name in self.settings["test"]], ignore_index=True)
        if task.task == "bisection":
            level = trials["count"].astype(float)
            side = trials["count"].isin(task.many).astype(int) - trials["count"].isin(task.few)
        else:
            # A blank counts as half an item. A level is the middle of a band of half a doubling, of five on each side.
            log_ratio = np.log2(trials["count_b"].clip(lower=0.5) / trials["count_a"].clip(lower=0.5))
            side = np.sign(log_ratio).astype(int)
            band = np.ceil(2 * log_ratio.abs()).clip(upper=5)
            level = side * (band / 2 - 0.25)
        trained_styles = [_style(keys) for keys in self.settings["on"].values()]
        seen_sets = [name for name, keys in self.settings["test"].items() if _style(keys) in trained_styles]
        return trials.assign(**responses, seen=responses["tested_on"].isin(seen_sets), level=level, side=side)

    def require_fit(self) -> None:
        """Refuse a job whose training images, or any of whose test sets, are past the limit on memory."""
        settings = self.settings
        require_images_fit(self._designs("on").values(), len(self.task.taught), self.task.images, self.size)
        for design in self._designs("test").values():
            require_images_fit([design], len(settings["numerosities"]), settings["test_images"], self.size)

    def _designs(self, role: str) -> dict[str, Design]:
        return {name: design_from(self._with_picture_file(keys)) for name, keys in self.settings[role].items()}

    def _with_picture_file(self, keys: Mapping[str, Any]) -> dict[str, Any]:
        """A job's settings name a design's picture by its digest."""
        if "picture" in keys:
            return {**keys, "picture": str(self.attachments[keys["picture"]])}
        return dict(keys)

    def _test_set(self, name: str) -> "_TestSet":
        settings, keys = self.settings, self.settings["test"][name]
        return _TestSet(
            name=name,
            design=json.dumps(self._with_picture_file(keys)),
            picture_digest=keys.get("picture"),
            task=self.task.task,
            numerosities=tuple(settings["numerosities"]),
            images=settings["test_images"],
            seed=settings["seed"],
            size=self.size,
        )


@dataclass(frozen=True)
class _TestSet:
    """All that decides a test set's images, in a form that can be the key of a cache."""

    name: str
    design: str  # JSON
    picture_digest: str | None
    task: str
    numerosities: tuple[int, ...]
    images: int
    seed: int
    size: int

    def draw(self) -> TrialImages:
        design = design_from(json.loads(self.design))
        return draw_trials(design, self.task, self.numerosities, self.images, self.seed, f"test/{self.name}", self.size)


@lru_cache(maxsize=256)
def measured_cues(test_set: _TestSet) -> pd.DataFrame:
    """Measured once for all the jobs in a process, and rounded to five digits, which is more than the pixels hold."""
    cues = test_set.draw().table()
    rounded = {name: [float(f"{value:.5g}") for value in cues[name]] for name in cues.select_dtypes(float)}
    return cues.assign(**rounded)


def _style(design: Mapping[str, Any]) -> dict[str, Any]:
    """Other numbers or another seed do not make a set new."""
    return {key: value for key, value in design.items() if key not in ("numerosities", "per_numerosity", "seed")}
