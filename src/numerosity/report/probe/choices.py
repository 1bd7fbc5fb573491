"""The part of a study's report on the task `choices`: tuning, and then a readout of the selective units."""

from collections.abc import Iterator
from functools import partial

from numerosity.report.page import Chart, Finding, Section, percent
from numerosity.report.probe import tuning, tuning_figures
from numerosity.results.run import Run
from numerosity.results.tables import where

ORDER = tuning.ORDER
stimulus_charts = tuning.stimulus_charts


def findings(run: Run) -> Iterator[Finding]:
    yield from tuning.findings(run)
    trials = where(run.tables["trials"], network="model")
    if trials.empty:
        return
    scores = trials.groupby("subject", sort=False)["correct"].mean()
    controls = [f"A readout of {name} gets {percent(score)}." for name, score in scores.iloc[1:].items()]
    yield (
        f"A linear readout of the selective units gets {percent(scores.iloc[0])} of "
        f"{run.settings['tasks']['choices']['kind']} trials right.",
        " ".join(["Chance is 50%.", *controls]),
    )


def sections(run: Run) -> Iterator[Section]:
    yield from tuning.sections(run)
    trials = run.tables["trials"]
    if len(trials):
        caption = (
            "Accuracy on new images. The grey line is chance. In matching, the pairs at difference 0 are the matches."
        )
        yield Section("Choices", [Chart("choices", caption, partial(tuning_figures.choices, trials))])


def methods(run: Run) -> list[str]:
    task = run.settings["tasks"]["choices"]
    return [
        *tuning.tuning_methods(task["tuning"], run.tables["layers"]),
        f"For the {task['kind']} task, a logistic readout of up to {task['units']:,} selective units of the "
        f"last layer was trained on {task['pairs']:,} pairs and tested on as many pairs of new images.",
    ]
