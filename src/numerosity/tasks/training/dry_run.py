"""Say how long a sweep would take, by timing a few real steps of each kind of job."""

import math
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from numerosity.results.dry_run import DryRun
from numerosity.results.run import Run
from numerosity.runs.jobs import run_jobs
from numerosity.runs.work import Attachments, Failure, Work
from numerosity.tasks.training.job_stimuli import CHECKED_TRIALS, JobStimuli
from numerosity.tasks.training.learners import open_learner
from numerosity.tasks.training.sweep import TrainingJob


def time_jobs(work: Work, show_progress: bool) -> DryRun:
    """The timing is done on the workers, if there are any."""
    jobs_by_kind: dict[tuple[str, str, int | None], list[TrainingJob]] = {}
    for job in work.parts:
        assert isinstance(job, TrainingJob)
        batch_size = job.settings["training"]["batch_size"] if job.settings["training"] else None
        jobs_by_kind.setdefault((job.labels["model"], job.labels["start"], batch_size), []).append(job)
    timing_jobs = [replace(jobs[0], function=time_training, size=1) for jobs in jobs_by_kind.values()]
    timings = run_jobs(timing_jobs, work.scheduler, show_progress).results
    rows = []
    for ((model, start, _), jobs), timing in zip(jobs_by_kind.items(), timings, strict=True):
        if isinstance(timing, Failure):
            seconds, device = math.nan, f"failed: {timing.reason}"
        else:
            seconds = sum(_seconds_for(job, timing.environment) for job in jobs)
            device = timing.environment.get("device", "")
        rows.append({"model": model, "start": start, "jobs": len(jobs), "seconds": seconds, "device": device})
    return DryRun(pd.DataFrame(rows))


def time_training(settings: dict[str, Any], attachments: Attachments, checkpoint: Path | None) -> Run:
    """Its environment has the seconds to `build` this job's observer, to take a `step`, and to look at an `image`."""
    stimuli = JobStimuli(settings, attachments)
    # A sixth of the validation images, and an even number, since a few pairs cannot be balanced otherwise.
    lesson = stimuli.lesson("train", 2 * math.ceil(stimuli.checked_images / 12))
    started = time.perf_counter()
    learner, environment = open_learner(settings, attachments, None)
    seconds = {"build": time.perf_counter() - started, "step": 0.0}
    if hasattr(learner, "seconds_for_a_step"):
        seconds["step"] = learner.seconds_for_a_step(lesson)
    else:
        learner.learn(lesson, lesson)
    learner.answer(lesson)  # the first look is slower than the rest
    started = time.perf_counter()
    learner.answer(lesson)
    seconds["image"] = (time.perf_counter() - started) / len(lesson.images)
    return Run("job", settings, {}, environment=environment | seconds)


def _seconds_for(job: TrainingJob, seconds: dict[str, Any]) -> float:
    settings, task = job.settings, job.stimuli.task
    images = len(settings["test"]) * len(settings["numerosities"]) * settings["test_images"]
    if settings["training"]:
        steps = settings["training"]["steps"]
        images += CHECKED_TRIALS * (3 + steps // 500)  # it is validated every 500 steps, and checked at the end
    else:
        steps = 0
        images += 2 * CHECKED_TRIALS + len(settings["on"]) * len(task.taught) * task.images
    return seconds["build"] + steps * seconds["step"] + images * seconds["image"]
