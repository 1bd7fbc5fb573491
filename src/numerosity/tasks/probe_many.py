"""`probe` on several models or checkpoints: each is a job, with a run folder of its own inside the comparison's."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from numerosity.api.compare import MAX_RUNS, side_by_side
from numerosity.api.probe import probe
from numerosity.api.result import Result, load
from numerosity.errors import InputError
from numerosity.observers.registry import open_observer
from numerosity.observers.serialize import MODEL_KEYS, pack_model, unpack_model
from numerosity.results.run import Run
from numerosity.runs.folder import RunFolder, run_folder
from numerosity.runs.format import RECORD, plain, read_json
from numerosity.runs.jobs import run_jobs
from numerosity.runs.out import Out, file_name
from numerosity.runs.work import Attachments, Failure, Job
from numerosity.tasks.probe import MAY_HAVE_CHANGED

_TASK_OPTIONS = ("scale", "seed", "tasks", "per_cell", "twin")  # the other options are the observer's


class _Several(Result):
    def __init__(self, run: Run, runs: Mapping[str, Run]) -> None:
        super().__init__(run)
        self._runs = runs

    def _write_own_files(self, folder: Path) -> None:
        for name, run in self._runs.items():
            Result(run).save(folder / name)


def probe_many(
    models: Any, options: dict[str, Any], out: Out | None, scheduler: str | None, progress: bool, resume: bool
) -> Result:
    listed = [given if isinstance(given, list | tuple) else [given] for given in (models, options.pop("weights", None))]
    if not 1 <= len(listed[0]) * len(listed[1]) <= MAX_RUNS or min(map(len, listed)) > 1:
        raise InputError(f"Give up to {MAX_RUNS} models, or one model with up to {MAX_RUNS} weights files.")
    if "cache" in options:
        options["cache"] = str(options["cache"])
    jobs = []
    for place, (model, weights) in enumerate(product(*listed), 1):
        packed, attachments = pack_model(model, weights)
        name = file_name(f"{place}-{packed['model']}" + (f"-{Path(weights).stem}" if weights else ""))
        jobs.append(Job(name, probe_job, plain(options | packed), attachments))
    settings = {"scale": options["scale"], "seed": options["seed"], "runs": {job.name: job.settings for job in jobs}}
    objection = partial(_changed_model, jobs, scheduler, progress, resume)
    with run_folder(out, "compare", settings, objection) if out is not None else nullcontext() as folder:
        if folder and folder.is_finished:
            return load(folder.path)
        outcomes = run_jobs(jobs, folder, scheduler, progress)
        runs = {job.name: run for job, run in zip(jobs, outcomes, strict=True) if isinstance(run, Run)}
        compared = side_by_side(runs, settings, jobs=len(jobs), failures=failures(jobs, outcomes))
        result = _Several(compared.run, runs)
        if folder:
            result.save_in(folder)
    return result


def probe_job(settings: dict[str, Any], attachments: Attachments, checkpoint: Path | None) -> Run:
    options = {name: value for name, value in settings.items() if name not in MODEL_KEYS}
    return probe(**options | unpack_model(settings, attachments), progress=False).run


def describe_job(settings: dict[str, Any], attachments: Attachments, checkpoint: Path | None) -> Run:
    """Open the model as `probe_job` would, and return only what a run records about it."""
    options = {name: value for name, value in settings.items() if name not in (*MODEL_KEYS, *_TASK_OPTIONS)}
    unpacked = unpack_model(settings, attachments)
    if unpacked["weights"]:
        options["weights"] = unpacked["weights"]
    opened = open_observer(unpacked["model"], options, settings["seed"])
    return Run("job", plain({"model": opened.about, "shows_changes": opened.shows_changes}), {})


def _changed_model(
    jobs: Sequence[Job], scheduler: str | None, progress: bool, resume: bool, folder: RunFolder
) -> str | None:
    """A job's settings only name its model. Each model that has a result is opened again, where its job would run."""
    recorded, checks = [], []
    for job in jobs:
        if folder.is_finished:
            recorded.append(read_json(folder.path / job.name / RECORD)["settings"]["model"])
        else:
            saved = folder.saved_job(job.key)
            if not saved:
                continue
            recorded.append(saved.settings["model"])
        checks.append(replace(job, function=describe_job))
    if not checks:
        return None
    for job, before, now in zip(checks, recorded, run_jobs(checks, None, scheduler, progress), strict=True):
        if isinstance(now, Failure):
            raise InputError(f"{job.name}: {now.reason}")
        if now.settings["model"] != before:
            return f"holds a run of {job.settings['model']} from before it changed"
        if not (now.settings["shows_changes"] or resume):
            return MAY_HAVE_CHANGED
    return None
