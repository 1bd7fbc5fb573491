"""The one resume loop: run the jobs or steps that a folder does not hold yet, and keep each result at once."""

import gc
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from numerosity.errors import InputError, first_line
from numerosity.results.run import Run
from numerosity.runs.folder import RunFolder
from numerosity.runs.format import plain
from numerosity.runs.progress import advance, part, progress
from numerosity.runs.work import Attachments, Failure, Job, Outcomes, Step, StepContext


def run_jobs(jobs: Sequence[Job], scheduler: str | None, show_progress: bool) -> Outcomes:
    """For jobs whose results are not kept."""
    with completing(jobs, None, scheduler, show_progress) as outcomes:
        return outcomes


@contextmanager
def completing(
    parts: Sequence[Job] | Sequence[Step], folder: RunFolder | None, scheduler: str | None, show_progress: bool
) -> Iterator[Outcomes]:
    """The outcome of every part. The progress bar stays open while the caller uses them."""
    results: dict[str, Run | Failure] = {}
    to_run: dict[str, Job | Step] = {}
    for job_or_step in parts:
        saved = folder.saved_part(job_or_step.key) if folder else None
        if saved:
            results[job_or_step.key] = saved
        else:
            to_run[job_or_step.key] = job_or_step
    with progress(1 + sum(job_or_step.size for job_or_step in to_run.values()), show_progress and bool(parts)):
        jobs = [job for job in to_run.values() if isinstance(job, Job)]
        finishing = (
            _on_cluster(jobs, scheduler) if scheduler and jobs else _here(list(to_run.values()), folder, results)
        )
        for key, result in finishing:
            results[key] = folder.save_part(key, result) if folder and isinstance(result, Run) else result
        outcomes = Outcomes(parts, [results[job_or_step.key] for job_or_step in parts])
        if outcomes.failures and not outcomes.runs:
            reason = "{job}: {reason}".format_map(outcomes.failures[0])
            raise InputError(f"Every job failed. {reason}" if len(parts) > 1 else reason)
        advance("Writing the report", 0)
        yield outcomes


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


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def _here(
    parts: Sequence[Job | Step], folder: RunFolder | None, results: Mapping[str, Run | Failure]
) -> Iterator[tuple[str, Run | Failure]]:
    """The caller adds each result to `results` before the next part starts."""
    for job_or_step in parts:
        checkpoints = folder.checkpoints if folder else None
        if isinstance(job_or_step, Job):
            with part(job_or_step.name, job_or_step.size):
                result = attempt(job_or_step, job_or_step.attachments, checkpoints)
        else:
            earlier = {key: run.tables for key, run in results.items() if isinstance(run, Run)}
            result = Run("step", {}, job_or_step.run(StepContext(earlier, checkpoints)))
            gc.collect(1)
        yield job_or_step.key, result


def _on_cluster(jobs: Sequence[Job], scheduler: str) -> Iterator[tuple[str, Run | Failure]]:
    try:
        from numerosity.runs.cluster import outcomes
    except ImportError as error:
        raise InputError('--scheduler needs Dask. In your copy of numerosity, run: pip install ".[cluster]"') from error

    advance("Waiting for the workers", 0)
    for job, result in outcomes(jobs, scheduler):
        advance(job.name, job.size)
        yield job.key, result
