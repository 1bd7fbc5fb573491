"""One job of a sweep: teach one observer, and test it on every test set."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis import embedding
from numerosity.designs.load import design_from
from numerosity.designs.schema import Design
from numerosity.observers.frozen import FrozenLearner
from numerosity.observers.networks.training_settings import CONVERGED, Training
from numerosity.observers.protocol import Lesson, Trainable
from numerosity.observers.serialize import unpack
from numerosity.observers.weight_seed import weight_seed
from numerosity.results.run import Run
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.runs.work import Attachments
from numerosity.tasks.training.trials import Teaching, Trials, draw_trials, lesson_from, require_images_fit

_CHECKED = 400  # trials on which the training and validation errors are measured
_EMBEDDED = 210  # images whose embeddings are compared, in each test set


@dataclass(frozen=True)
class Lessons:
    """The images of a job. Every job of a run sees the same test images, and each instance its own others."""

    settings: Mapping[str, Any]
    attachments: Attachments

    @property
    def teaching(self) -> Teaching:
        return Teaching(**self.settings["teaching"])

    def training(self, sample: str, images: int) -> Lesson:
        return lesson_from(self.training_trials(sample, images), self.teaching.many)

    def training_trials(self, sample: str, images: int) -> list[Trials]:
        sample = f"{sample}-{self.settings['instance']}"
        return [self._draw("on", name, self.teaching.taught, images, sample) for name in self.settings["on"]]

    def few_images(self) -> int:
        return min(self.teaching.images, math.ceil(_CHECKED / len(self.settings["on"]) / len(self.teaching.taught)))

    def amount(self) -> tuple[int, int]:
        """The most steps that the job takes, and about how many images it looks at outside them."""
        settings, training = self.settings, self.settings["training"]
        tested = len(settings["test"]) * len(settings["numerosities"]) * settings["test_images"]
        if not training:
            return 0, tested + 2 * _CHECKED + len(settings["on"]) * len(self.teaching.taught) * self.teaching.images
        return training["steps"], tested + _CHECKED * (3 + training["steps"] // 500)

    def test(self, name: str) -> Trials:
        return self._draw("test", name, self.settings["numerosities"], self.settings["test_images"], "test")

    def require_fit(self) -> None:
        """Refuse a job whose training images, or any of whose test sets, are past the limit on memory."""
        settings, size = self.settings, self.settings["network"]["size"]
        training_sets = [self._design("on", name) for name in settings["on"]]
        require_images_fit(training_sets, len(self.teaching.taught), self.teaching.images, size)
        for name in settings["test"]:
            test_set = self._design("test", name)
            require_images_fit([test_set], len(settings["numerosities"]), settings["test_images"], size)

    def _design(self, role: str, name: str) -> Design:
        keys = dict(self.settings[role][name])
        if "picture" in keys:
            keys["picture"] = self.attachments[keys["picture"]]
        return design_from(keys)

    def _draw(self, role: str, name: str, numerosities: list[int], images: int, sample: str) -> Trials:
        design = self._design(role, name)
        seed, size = self.settings["seed"], self.settings["network"]["size"]
        return draw_trials(design, self.teaching.task, numerosities, images, seed, f"{sample}/{name}", size)


def train_and_test(settings: dict[str, Any], attachments: Attachments, checkpoint: Path | None) -> Run:
    started, cpu_started = time.perf_counter(), time.process_time()
    lessons = Lessons(settings, attachments)
    lessons.require_fit()
    learner, where = _learner(settings, attachments, checkpoint)
    lesson = lessons.training("train", lessons.teaching.images)
    validation = lessons.training("validation", lessons.few_images())
    learner.learn(lesson, validation)
    checked = lesson.sample(_CHECKED, np.random.default_rng(0))
    last = learner.history[-1] if learner.history else {}

    def error_on(trials: Lesson) -> float:
        return float((learner.answer(trials)[0] != trials.answers).mean())

    training_error = error_on(checked)
    validation_error = last["validation_error"] if last else error_on(validation)
    network = {
        "steps": last.get("step", 0),
        "training_error": training_error,
        "validation_error": validation_error,
        "validation_loss": last.get("validation_loss", math.nan),
        "converged": training_error <= CONVERGED,
    }
    tables = {"networks": pd.DataFrame([network])}
    if learner.history:
        tables["history"] = pd.DataFrame(learner.history)
    tables |= stacked(labelled(_test(learner, lessons, name), tested_on=name) for name in settings["test"])
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    where["seconds"] = round(time.perf_counter() - started, 1)
    where["cpu_seconds"] = round(time.process_time() - cpu_started, 1)
    weights = learner.weights() if settings["keep_weights"] else None
    return Run("job", settings, tables, environment=where, files={"weights": weights} if weights else {})


def time_training(settings: dict[str, Any], attachments: Attachments, checkpoint: Path | None) -> Run:
    """Seconds to build this job's observer, to take a step, and to look at an image, from a few of each."""
    from numerosity.observers.networks.trainer import NetworkLearner

    lessons, clock = Lessons(settings, attachments), time.perf_counter
    lessons.require_fit()
    # An even number, since a few pairs cannot be balanced otherwise.
    lesson = lessons.training("train", 2 * math.ceil(lessons.few_images() / 12))
    started = clock()
    learner, where = _learner(settings, attachments, None)
    seconds = {"build": clock() - started, "step": 0.0}
    if isinstance(learner, NetworkLearner):
        seconds["step"] = learner.seconds_for_a_step(lesson)
    else:
        learner.learn(lesson, lesson)
    learner.answer(lesson)
    started = clock()
    learner.answer(lesson)
    return Run("job", settings, {}, environment=where | seconds | {"image": (clock() - started) / len(lesson.images)})


def _learner(
    settings: dict[str, Any], attachments: Attachments, state: Path | None
) -> tuple[Trainable, dict[str, Any]]:
    """The observer, and where it computes."""
    import torch

    from numerosity.observers.networks import hardware
    from numerosity.observers.networks.encoder import Encoder
    from numerosity.observers.networks.trainer import NetworkLearner

    seed = weight_seed(settings["seed"], settings["instance"])
    encoder = Encoder(unpack(settings["network"], attachments), seed)
    where = {
        "device": hardware.describe(encoder.device),
        "threads": torch.get_num_threads(),
        "precision": "bf16" if encoder.bf16 else "fp32",
    }
    if settings["start"] == "frozen":
        return FrozenLearner(encoder.embed), where
    return NetworkLearner(encoder, Training(**settings["training"]), seed, state), where


def _test(learner: Trainable, lessons: Lessons, name: str) -> Tables:
    trials = lessons.test(name)
    responses, features = learner.answer(lesson_from([trials], lessons.teaching.many))
    points, counts = embedding.principal_components(features[:_EMBEDDED]), trials.stimuli.counts[:_EMBEDDED]
    order = embedding.order(points, counts)
    tables = {"responses": pd.DataFrame({"response": responses}), "order": pd.DataFrame({"order": [order]})}
    if name == lessons.settings["map_of"] and np.isfinite(order):
        x, y = embedding.flatten(points, seed=0).T.astype(float)
        tables["embeddings"] = pd.DataFrame({"count": counts, "x": x, "y": y})
    return tables
