"""Run a plan on an observer, from the first step to the saved report."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from numerosity.analysis.choices.scorecard import scorecard_tables
from numerosity.analysis.units.layers import layer_table
from numerosity.api.result import Result, load
from numerosity.api.steps import tables_of
from numerosity.observers.language.cache import Answers
from numerosity.observers.registry import Opened
from numerosity.results.run import Run
from numerosity.results.tables import Tables
from numerosity.runs.folder import RunFolder, run_folder
from numerosity.runs.format import plain
from numerosity.runs.out import Out
from numerosity.tasks.plan import Plan
from numerosity.tasks.scorecard import FEW, MANY

MAY_HAVE_CHANGED = (
    "holds a run of a model that may have changed since, as one behind an address can. "
    "If it is still the same, add --set resume=true"
)


def run_plan(
    command: str,
    settings: dict[str, Any],
    opened: Opened,
    plan: Plan,
    out: Out | None,
    show_progress: bool,
    conclude: Callable[[Tables, dict[str, Any]], Tables] = lambda tables, model: {},
    resume: bool = False,
) -> Result:
    """`conclude` adds tables, given those of the tasks and the facts about the model.

    With `resume`, the caller vouches that a model which cannot show a change is the one that `out` has seen.
    """
    seed, observer = settings["seed"], opened.observer
    if not opened.twin or opened.about["weights"] == "untrained":
        plan = replace(plan, twin=())
    settings = plain(settings | {"model": opened.about} | plan.settings())
    saved: dict[str, Tables] = {}
    steps = list(plan.steps(observer, opened.twin, seed, saved))
    images = sum(step.images for step in steps)

    def objection(_: RunFolder) -> str | None:
        return None if opened.shows_changes or resume else MAY_HAVE_CHANGED

    with run_folder(out, command, settings, objection) if out is not None else nullcontext() as folder:
        if folder and folder.is_finished:
            return load(folder.path)
        if folder and isinstance(observer, Answers) and not observer.cache:
            observer.cache = folder.checkpoints / "answers.sqlite"
        with tables_of(steps, folder, show_progress, saved) as tables:
            scores = scorecard_tables(tables, (FEW, MANY), seed) if "scorecard" in settings["tasks"] else {}
            units = {layer.name: layer.units for layer in getattr(observer, "layers", ())}
            tables = scores | {"layers": layer_table(tables, units)} | tables
            examples, pictures = plan.examples(seed, observer.size)
            tables = conclude(tables, settings["model"]) | tables | examples
            facts = {"model": settings["model"]["name"], "scale": settings["scale"], "seed": seed, "images": images}
            facts |= (
                {"verdict": scores["scorecard"]["verdict"].iloc[0]} if "verdict" in scores.get("scorecard", ()) else {}
            )
            run = Run(command, settings, tables, pictures)
            result = Result(Result.concluded(run, facts, ("claims", "scorecard", "layers")))
            if folder:
                result.save_in(folder)
    return result
