"""Run independent jobs, here or on a cluster, and keep each result as soon as it is there."""

import gc
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from numerosity.errors import InputError, first_line
from numerosity.results.run import Run
from numerosity.runs.files import plain
from numerosity.runs.folder import RunFolder
from numerosity.runs.progress import advance, part, progress

Attachments = Mapping[str, Any]
"""Paths, `Files` and objects that a job needs beside its settings. The settings name each by its digest."""


@dataclass(frozen=True)
class Files:
    """Files that must stay in one folder, such as the shards of a checkpoint."""

    path: Path  # one of them, or their folder
    members: tuple[Path, ...]


@dataclass(frozen=True)
class Job:
    """`function(settings, attachments, checkpoint)` must be importable. It may keep its state in that last file."""

    name: str
    function: Callable[[dict[str, Any], Attachments, Path | None], Run]
    settings: dict[str, Any]  # all that decides the result
    attachments: Attachments = field(default_factory=dict)
    work: int = 1  # in the units that the function reports to the progress bar

    @cached_property
    def key(self) -> str:
        text = json.dumps([self.function.__name__, plain(self.settings)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Failure:
    reason: str


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def attempt(job: Job, attachments: Attachments, checkpoints: Path | None) -> Run | Failure:
    checkpoint = checkpoints / job.key if checkpoints else None
    try:
        return job.function(plain(job.settings), attachments, checkpoint)
    except InputError as error:
        return Failure(str(error))
    except Exception as error:
        return Failure(f"{first_line(error)}.")
    finally:
        gc.collect()  # a network is few objects but much memory, which the collector does not see


def run_jobs(
    jobs: Sequence[Job], folder: RunFolder | None, scheduler: str | None, show_progress: bool
) -> list[Run | Failure]:
    """One outcome for each job, in their order. Jobs whose results `folder` holds are not run again."""
    outcomes: dict[str, Run | Failure] = {}
    for job in jobs:
        saved = folder.saved_job(job.key) if folder else None
        if saved:
            outcomes[job.key] = saved
    todo = list({job.key: job for job in jobs if job.key not in outcomes}.values())
    with progress(max(1, sum(job.work for job in todo)), show_progress):
        finishing = _on_cluster(todo, scheduler) if scheduler and todo else _here(todo, folder)
        for job, outcome in finishing:
            if folder and isinstance(outcome, Run):
                outcome = folder.save_job(job.key, outcome)
            outcomes[job.key] = outcome
    in_order = [outcomes[job.key] for job in jobs]
    if isinstance(in_order[0], Failure) and all(isinstance(outcome, Failure) for outcome in in_order):
        reason = f"{jobs[0].name}: {in_order[0].reason}"
        raise InputError(f"Every job failed. {reason}" if len(jobs) > 1 else reason)
    return in_order


def failures(jobs: Sequence[Job], outcomes: Sequence[Run | Failure]) -> list[dict[str, str]]:
    pairs = zip(jobs, outcomes, strict=True)
    return [{"job": job.name, "reason": outcome.reason} for job, outcome in pairs if isinstance(outcome, Failure)]


def _here(jobs: Sequence[Job], folder: RunFolder | None) -> Iterator[tuple[Job, Run | Failure]]:
    for job in jobs:
        with part(job.name, job.work):
            outcome = attempt(job, job.attachments, folder.checkpoints if folder else None)
        yield job, outcome


def _on_cluster(jobs: Sequence[Job], scheduler: str) -> Iterator[tuple[Job, Run | Failure]]:
    try:
        from numerosity.runs.cluster import outcomes
    except ImportError as error:
        raise InputError('--scheduler needs Dask. In your copy of numerosity, run: pip install ".[cluster]"') from error

    advance("Waiting for the workers", 0)
    for job, outcome in outcomes(jobs, scheduler):
        advance(job.name, job.work)
        yield job, outcome
