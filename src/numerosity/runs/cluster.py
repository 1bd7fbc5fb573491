"""Run jobs on a Dask cluster. Everything travels through the scheduler, so no disk has to be shared."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, KilledWorker, as_completed, get_worker

from numerosity.errors import InputError, first_line
from numerosity.results.run import Run
from numerosity.runs.jobs import attempt
from numerosity.runs.work import Failure, Files, Job
from numerosity.threads import ignoring_warnings
from numerosity.version import __version__

# torch's random numbers belong to the whole process, so two jobs at once would change each other's results.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _File:
    name: str
    content: bytes


@dataclass(frozen=True)
class _Files:
    name: str  # of the file or folder that stands for them
    is_folder: bool
    members: tuple[_File, ...]


def outcomes(jobs: Sequence[Job], address: str) -> Iterator[tuple[Job, Run | Failure]]:
    """Each job with its outcome, as they finish. Dask gives the job of a worker that dies to another."""
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({first_line(error)}). Start one, or leave out --scheduler."
        ) from error
    with client:
        with ignoring_warnings(message="Sending large graph"):
            # As tasks, attachments stay with the scheduler. Scattered data would be lost with its worker.
            attachments = {digest: value for job in jobs for digest, value in job.attachments.items()}
            sent = {
                digest: client.submit(partial(_identity, _packed(value)), key=f"attachment-{digest}")
                for digest, value in attachments.items()
            }
        running = {
            client.submit(
                partial(_run_on_worker, replace(job, attachments=dict.fromkeys(job.attachments)), __version__),
                *(sent[digest] for digest in job.attachments),
                key=f"job-{job.key}",
                priority=-place,
            ): job
            for place, job in enumerate(jobs)
        }
        for future in as_completed(running, loop=client.loop):
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = Failure("It ended each worker that tried it. Give the workers more memory.")
            except Exception as error:
                outcome = Failure(f"The cluster could not run it ({first_line(error)}).")
            yield running[future], outcome
            future.release()


def _packed(value: Any) -> Any:
    if isinstance(value, Path):
        return _File(value.name, value.read_bytes())
    if isinstance(value, Files):
        return _Files(value.path.name, value.path.is_dir(), tuple(_packed(member) for member in value.members))
    return value


def _unpacked(value: Any, folder: Path) -> Any:
    if isinstance(value, _File):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / value.name).write_bytes(value.content)
        return folder / value.name
    if isinstance(value, _Files):
        path = folder / value.name
        return Files(path, tuple(_unpacked(member, path if value.is_folder else folder) for member in value.members))
    return value


def _identity(value: Any) -> Any:
    return value


def _run_on_worker(job: Job, version: str, *values: Any) -> Run | Failure:
    if version != __version__:
        return Failure(f"A worker has numerosity {__version__}, not {version}. Install the same release everywhere.")
    # Dask deletes a worker's own folder with it, so checkpoints go beside that.
    checkpoints = Path(get_worker().local_directory).parent / f"numerosity-{version}-checkpoints"
    checkpoints.mkdir(exist_ok=True)
    with _ONE_AT_A_TIME, TemporaryDirectory(dir=get_worker().local_directory) as folder:
        sent = zip(job.attachments, values, strict=True)
        attachments = {digest: _unpacked(value, Path(folder, digest)) for digest, value in sent}
        return attempt(job, attachments, checkpoints)
