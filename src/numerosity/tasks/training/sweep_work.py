"""A sweep as work for the executor: its jobs, the checks before them, and the conclusion after."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from numerosity.results.run import Run
from numerosity.results.tables import Tables
from numerosity.runs.out import file_name
from numerosity.runs.work import Conclusion, EarlierWork, Outcomes, Work
from numerosity.tasks.training.job_stimuli import measured_cues
from numerosity.tasks.training.sweep import Sweep, TrainingJob
from numerosity.tasks.training.tables import FinishedJob, choose_grid_points, sample_images, training_tables


def sweep_work(
    command: str,
    kind: str,
    settings: dict[str, Any],
    sweep: Sweep,
    scheduler: str | None,
    further_tables: Callable[[Tables], Tables] | None = None,
) -> Work:
    """`settings` has `scale` and `seed`. A study makes its `further_tables` from those of the sweep."""
    jobs = sweep.jobs(settings["seed"])
    _require_images_fit(jobs)
    _require_drawable(sweep, jobs[0])

    def conclude(outcomes: Outcomes) -> Conclusion:
        finished = [
            FinishedJob(job, run) for job, run in zip(jobs, outcomes.results, strict=True) if isinstance(run, Run)
        ]
        chosen, grid = choose_grid_points(finished)
        tables = training_tables(chosen, settings["seed"])
        measured_cues.cache_clear()
        tables["samples"], pictures = sample_images(chosen[0].job.stimuli)
        if grid["tried"].any():
            tables["grid"] = grid
        if further_tables:
            tables = further_tables(tables) | tables
        weights = {
            f"weights/{file_name(job.labels['subject'])}.safetensors": run.files["weights"]
            for job, run in chosen
            if "weights" in run.files
        }
        facts = {"scale": settings["scale"], "seed": settings["seed"], "jobs": len(jobs), "failures": outcomes.failures}
        environment = {"jobs": {job.name: run.environment for job, run in finished}}
        return Conclusion(tables, facts, ["claims"], pictures, weights, environment)

    def objection(earlier: EarlierWork) -> str | None:
        for arm in sweep.arms:
            if not arm.shows_changes:
                return f"holds a run of {arm.label}, and nothing shows whether what that reads has changed since"
        return None

    return Work(command, kind, settings | sweep.settings(), conclude, jobs, scheduler, objection)


def _require_images_fit(jobs: Sequence[TrainingJob]) -> None:
    """Refuse too many images before any job starts. Jobs with the same sets and sizes are checked only once."""
    by_images = {repr((list(job.settings["on"]), job.settings["teaching"], job.stimuli.size)): job for job in jobs}
    for job in by_images.values():
        job.stimuli.require_fit()


def _require_drawable(sweep: Sweep, job: TrainingJob) -> None:
    """A design that cannot be drawn is bad input, which should not have to fail each job in turn."""
    settings = sweep.settings()
    for designs in (settings["on"], settings["test"]):
        stimuli = replace(job.stimuli, settings=job.settings | {"test": designs, "test_images": 2})
        for name in designs:
            stimuli.test_set(name)
