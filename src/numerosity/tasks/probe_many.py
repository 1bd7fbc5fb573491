"""`probe` on several models or checkpoints: each is a job, with a run folder of its own inside the comparison's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from numerosity.errors import InputError
from numerosity.observers.registry import open_observer
from numerosity.observers.serialize import MODEL_KEYS, pack_model, unpack_model
from numerosity.results.run import Run
from numerosity.runs.format import plain, read_run
from numerosity.runs.jobs import run_jobs
from numerosity.runs.out import file_name
from numerosity.runs.work import Attachments, Conclusion, EarlierWork, Failure, Job, Outcomes, Work
from numerosity.tasks.compare import MAX_RUNS, side_by_side
from numerosity.tasks.probe import MAY_HAVE_CHANGED, ProbeSettings

JobFunction = Callable[[dict[str, Any], Attachments, Path | None], Run]


def probe_many_work(
    models: Any,
    options: Mapping[str, Any],
    settings: ProbeSettings,
    probe_job: JobFunction,
    scheduler: str | None,
    show_progress: bool,
    resume: bool,
) -> Work:
    """`options` are the observers'. `probe_job` gives the whole run of one model, from its `job_arguments`."""
    jobs = _jobs(models, options, settings, probe_job)

    def conclude(outcomes: Outcomes) -> Conclusion:
        comparison = side_by_side(outcomes.runs)
        facts = comparison.facts | {"jobs": len(jobs), "failures": outcomes.failures}
        return replace(comparison, facts=facts, children=outcomes.runs)

    recorded = {"scale": settings.scale, "seed": settings.seed, "runs": {job.name: job.settings for job in jobs}}
    objection = partial(_changed_model, jobs, scheduler, show_progress, resume)
    return Work("compare", "compare", recorded, conclude, jobs, scheduler, objection)


def job_arguments(settings: dict[str, Any], attachments: Attachments) -> dict[str, Any]:
    """The arguments of `probe` for one job, on the machine where it runs."""
    arguments = {name: value for name, value in settings.items() if name not in MODEL_KEYS}
    return arguments | unpack_model(settings, attachments)


def describe_job(settings: dict[str, Any], attachments: Attachments, checkpoint: Path | None) -> Run:
    """Open the model as its job would, and return only what a run records about it."""
    options = job_arguments(settings, attachments)
    for field in fields(ProbeSettings):
        del options[field.name]
    if not options["weights"]:
        del options["weights"]
    model = options.pop("model")
    loaded = open_observer(model, options, settings["seed"])
    return Run("job", plain({"model": loaded.about, "shows_changes": loaded.shows_changes}), {})


def _jobs(models: Any, options: Mapping[str, Any], settings: ProbeSettings, probe_job: JobFunction) -> list[Job]:
    shared = dict(options) | asdict(settings)
    models, checkpoints = _as_list(models), _as_list(shared.pop("weights", None))
    has_several_of_both = len(models) > 1 and len(checkpoints) > 1
    if has_several_of_both or not 1 <= len(models) * len(checkpoints) <= MAX_RUNS:
        raise InputError(f"Give up to {MAX_RUNS} models, or one model with up to {MAX_RUNS} weights files.")
    if "cache" in shared:
        shared["cache"] = str(shared["cache"])
    jobs = []
    for place, (model, weights) in enumerate(product(models, checkpoints), 1):
        packed, attachments = pack_model(model, weights)
        name = f"{place}-{packed['model']}"
        if weights:
            name += f"-{Path(weights).stem}"
        jobs.append(Job(file_name(name), probe_job, plain(shared | packed), attachments))
    return jobs


def _as_list(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _changed_model(
    jobs: Sequence[Job], scheduler: str | None, show_progress: bool, resume: bool, earlier: EarlierWork
) -> str | None:
    """A job's settings only name its model. Each model that has a result is opened again, where its job would run."""
    models_before, checks = [], []
    for job in jobs:
        saved = read_run(earlier.finished_folder / job.name, only=()) if earlier.finished_folder else earlier.saved(job)
        if saved:
            models_before.append(saved.settings["model"])
            checks.append(replace(job, function=describe_job))
    if not checks:
        return None
    descriptions = run_jobs(checks, scheduler, show_progress).results
    for job, before, now in zip(checks, models_before, descriptions, strict=True):
        if isinstance(now, Failure):
            raise InputError(f"{job.name}: {now.reason}")
        if now.settings["model"] != before:
            return f"holds a run of {job.settings['model']} from before it changed"
        if not (now.settings["shows_changes"] or resume):
            return MAY_HAVE_CHANGED
    return None
