"""Run a sweep of trainings, from its jobs to the saved report, or say how long that would take."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import pandas as pd

from numerosity.api.result import Result, load
from numerosity.results.run import Run
from numerosity.results.tables import Tables
from numerosity.runs.folder import run_folder
from numerosity.runs.format import plain
from numerosity.runs.jobs import run_jobs
from numerosity.runs.out import Out, file_name
from numerosity.runs.work import Failure, Job
from numerosity.tasks.training.job import Lessons, time_training
from numerosity.tasks.training.sweep import Sweep
from numerosity.tasks.training.tables import choose, training_tables


@dataclass(frozen=True, repr=False)
class Estimate:
    """What a dry run found. `table` has a row for each model and start."""

    table: pd.DataFrame

    @property
    def jobs(self) -> int:
        return int(self.table["jobs"].sum())

    @property
    def seconds(self) -> float:
        """On one worker, if no training stops early."""
        return float(self.table["seconds"].sum())

    def __repr__(self) -> str:
        shown = self.table.assign(seconds=self.table["seconds"].round()).to_string(
            index=False, float_format="{:.5g}".format
        )
        total = timedelta(seconds=round(self.seconds))
        return f"{shown}\n\n{self.jobs:,} jobs. On one worker, and if none stops early, they take about {total}."


def run_sweep(
    command: str,
    settings: dict[str, Any],
    sweep: Sweep,
    out: Out | None,
    scheduler: str | None,
    progress: bool,
    conclude: Callable[[Tables], Tables] = lambda tables: {},
) -> Result:
    """`conclude` adds tables, given those of the sweep."""
    seed, settings = settings["seed"], plain(settings | sweep.settings())
    labels, jobs = zip(*sweep.jobs(seed), strict=True)
    _require_fit(jobs)
    _check_designs(sweep, jobs[0])
    with run_folder(out, command, settings) if out is not None else nullcontext() as folder:
        if folder and folder.is_finished:
            return load(folder.path)
        outcomes = list(zip(labels, jobs, run_jobs(jobs, folder, scheduler, progress), strict=True))
        done = [entry for entry in outcomes if isinstance(entry[2], Run)]
        failed = failures(jobs, [own for _, _, own in outcomes])
        chosen, grid = choose(done)  # type: ignore[arg-type]
        tables, pictures = training_tables(chosen, seed)
        tables |= {"grid": grid} if grid["tried"].any() else {}
        tables = conclude(tables) | tables
        files = {
            f"weights/{file_name(own['subject'])}.safetensors": content
            for own, _, run in chosen
            for content in run.files.values()
        }
        facts = {"scale": settings["scale"], "seed": seed, "jobs": len(jobs), "failures": failed}
        run = Result.concluded(Run(command, settings, tables, pictures, files=files), facts, ("claims",))
        # Times differ from run to run, so they are kept out of the tables.
        times = {job.name: own.environment for _, job, own in outcomes if isinstance(own, Run)}
        result = Result(replace(run, environment=run.environment | {"jobs": times}))
        if folder:
            result.save_in(folder)
    return result


def estimate(sweep: Sweep, seed: int, scheduler: str | None, progress: bool) -> Estimate:
    """Time a few real steps of each kind of job, on the workers if there are any."""
    kinds: dict[tuple[str, str, int | None], list[Job]] = {}
    for labels, job in sweep.jobs(seed):
        batch_size = (job.settings["training"] or {}).get("batch_size")
        kinds.setdefault((labels["model"], labels["start"], batch_size), []).append(job)
    _require_fit(job for jobs in kinds.values() for job in jobs)
    trials = [replace(jobs[0], function=time_training, work=1) for jobs in kinds.values()]
    rows = []
    for (kind, jobs), timed in zip(kinds.items(), run_jobs(trials, None, scheduler, progress), strict=True):
        row = {"model": kind[0], "start": kind[1], "jobs": len(jobs)}
        if isinstance(timed, Failure):
            rows.append(row | {"seconds": float("nan"), "device": f"failed: {timed.reason}"})
            continue
        own, sizes = timed.environment, [Lessons(job.settings, job.attachments).amount() for job in jobs]
        seconds = sum(own["build"] + steps * own["step"] + images * own["image"] for steps, images in sizes)
        rows.append(row | {"seconds": seconds, "device": own["device"]})
    return Estimate(pd.DataFrame(rows))


def _require_fit(jobs: Iterable[Job]) -> None:
    """Refuse too many images before any job starts. Jobs with the same sets and sizes need only one look."""
    by_images = {
        repr((list(job.settings["on"]), job.settings["teaching"], job.settings["network"]["size"])): job for job in jobs
    }
    for job in by_images.values():
        Lessons(job.settings, job.attachments).require_fit()


def _check_designs(sweep: Sweep, job: Job) -> None:
    """A design that cannot be drawn is bad input, which should not have to fail each job in turn."""
    shared = sweep.settings()
    for role in ("on", "test"):
        lessons = Lessons(job.settings | {"test": shared[role], "test_images": 2}, job.attachments)
        for name in shared[role]:
            lessons.test(name)
