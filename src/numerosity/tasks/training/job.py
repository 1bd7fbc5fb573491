"""One job of a sweep: teach one observer, test it on every test set, and judge it."""

import math
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis import embedding
from numerosity.observers.networks.training_settings import CONVERGED
from numerosity.observers.protocol import Lesson, Trainable
from numerosity.results.run import Run
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.runs.work import Attachments
from numerosity.tasks.training.job_stimuli import CHECKED_TRIALS, JobStimuli
from numerosity.tasks.training.learners import open_learner
from numerosity.tasks.training.trials import lesson_from
from numerosity.tasks.training.verdicts import judge_trained_observer

_EMBEDDED_IMAGES = 210  # whose embeddings are compared, in each test set


def train_and_judge(settings: dict[str, Any], attachments: Attachments, checkpoint: Path | None) -> Run:
    started, cpu_started = time.perf_counter(), time.process_time()
    stimuli = JobStimuli(settings, attachments)
    stimuli.require_fit()
    learner, environment = open_learner(settings, attachments, checkpoint)
    tables = _train(learner, stimuli)
    tables |= stacked(labelled(_test(learner, stimuli, name), tested_on=name) for name in settings["test"])
    tables |= judge_trained_observer(learner, stimuli, stimuli.test_trials(tables["responses"]))
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    environment["seconds"] = round(time.perf_counter() - started, 1)
    environment["cpu_seconds"] = round(time.process_time() - cpu_started, 1)
    weights = learner.weights() if settings["keep_weights"] else None
    return Run("job", settings, tables, environment=environment, files={"weights": weights} if weights else {})


def _train(learner: Trainable, stimuli: JobStimuli) -> Tables:
    lesson = stimuli.lesson("train", stimuli.task.images)
    validation = stimuli.lesson("validation", stimuli.checked_images)
    learner.learn(lesson, validation)
    training_error = _error(learner, lesson.sample(CHECKED_TRIALS, np.random.default_rng(0)))
    if learner.history:
        last = learner.history[-1]
    else:
        last = {"step": 0, "validation_error": _error(learner, validation), "validation_loss": math.nan}
    row = {
        "steps": last["step"],
        "training_error": training_error,
        "validation_error": last["validation_error"],
        "validation_loss": last["validation_loss"],
        "converged": training_error <= CONVERGED,
    }
    tables = {"networks": pd.DataFrame([row])}
    if learner.history:
        tables["history"] = pd.DataFrame(learner.history)
    return tables


def _error(learner: Trainable, lesson: Lesson) -> float:
    responses, _ = learner.answer(lesson)
    return float((responses != lesson.answers).mean())


def _test(learner: Trainable, stimuli: JobStimuli, name: str) -> Tables:
    test_set = stimuli.test_set(name)
    responses, features = learner.answer(lesson_from([test_set], stimuli.task.many))
    points = embedding.principal_components(features[:_EMBEDDED_IMAGES])
    counts = test_set.stimuli.counts[:_EMBEDDED_IMAGES]
    order = embedding.order(points, counts)
    tables = {"responses": pd.DataFrame({"response": responses}), "order": pd.DataFrame({"order": [order]})}
    if name == stimuli.settings["map_of"] and np.isfinite(order):
        x, y = embedding.flatten(points, seed=0).T.astype(float)
        tables["embeddings"] = pd.DataFrame({"count": counts, "x": x, "y": y})
    return tables
