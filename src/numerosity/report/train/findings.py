"""The first screen of a training report, and its methods paragraphs."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from numerosity.report.notices import notices
from numerosity.report.numbers import overturn_text
from numerosity.report.page import Finding, cue_words, listing
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where

_LEAST_EFFECT = 5  # points of error by which pretraining counts as helping or hindering


def findings(run: Run, tables: Tables) -> Iterator[Finding]:
    """`tables` have the column `network`: the model with its start."""
    yield from notices(run)
    for network in tables["transfer"]["network"].unique():
        transfer, verdicts, networks = (
            where(tables[name], network=network) for name in ("transfer", "verdicts", "networks")
        )
        yield _about_network(network, transfer, verdicts, networks)
    yield from _pretraining(tables["transfer"])


def _about_network(name: str, transfer: pd.DataFrame, verdicts: pd.DataFrame, networks: pd.DataFrame) -> Finding:
    seen, held_out = where(transfer, seen=True), where(transfer, seen=False)
    if not networks["converged"].any():
        headline = "did not converge"
    elif held_out.empty:
        headline = "was tested on no new set, so it may have learnt any cue"
    else:
        s_shaped = (held_out["shape"] == "S-shaped").sum()
        headline = f"transfers in {s_shaped} of {len(held_out)} tests on new sets"
    errors = []
    if len(seen):
        errors.append(f"{seen['error'].mean():.1f}% on the sets it was trained on")
    if len(held_out):
        errors.append(f"{held_out['error'].mean():.1f}% on new sets")
    counts = verdicts["verdict"].value_counts()
    tally = listing([f"{cue_words([verdict])} ({count})" for verdict, count in counts.items()])
    converged = f"{networks['converged'].sum()} of {len(networks)} trainings converged"
    evidence = f"Its error is {listing(errors)}. {converged}. Verdicts: {tally}."
    if "overturn" in verdicts and verdicts["overturn"].notna().any():
        headline += f", and its overturn ratio is {overturn_text(verdicts[['overturn']].median(), interval=False)}"
    return f"{name} {headline}.", evidence


def _pretraining(transfer: pd.DataFrame) -> Iterator[Finding]:
    """For each model that was trained both from scratch and from pretrained weights."""
    for model, held_out in where(transfer, seen=False).groupby("model", sort=False):
        errors = held_out.pivot(index=["trained_on", "tested_on"], columns="start", values="error").dropna().mean()
        if "scratch" not in errors or len(errors) < 2 or errors.isna().any():
            continue
        gain = errors["scratch"] - errors.drop("scratch").min()
        if gain > _LEAST_EFFECT:
            effect = "helps"
        elif gain < -_LEAST_EFFECT:
            effect = "hinders"
        else:
            effect = "does little for"
        by_start = listing(
            [f"{error:.1f}% {start.replace('scratch', 'from scratch')}" for start, error in errors.items()]
        )
        yield f"Pretraining {effect} the transfer of {model}.", f"On the same new sets, its error is {by_start}."


def methods(run: Run) -> list[str]:
    settings, task = run.settings, run.settings["teaching"]
    convergence = "An observer converged if it erred on at most 2% of its training images."
    if any(arm.get("stop_early") and arm["start"] != "frozen" for arm in settings["arms"]):
        convergence += (
            " With early stopping, training ended once that held and either the validation error was at most 1% or "
            "the validation loss had twice failed to fall."
        )
    procedure = [
        f"{_task_in_words(task)}, from {task['images']:,} images of each numerosity in each training set, and were "
        f"tested on {settings['test_images']:,} new ones in each test set.",
        *dict.fromkeys(_how_it_learnt(arm) for arm in settings["arms"]),
        f"There were {run.summary['jobs']:,} trainings.",
        *_where_they_ran(run),
    ]
    return [
        " ".join(procedure),
        f"{convergence} Intervals are 95% bootstrap intervals over observers and then images.",
        "A curve is all-or-none if one answer is given at least 90% of the time at every level. It is S-shaped if it "
        "rises by 50 points from the low anchors to the high ones and never dips by more than 20, inverted if it falls "
        "by 50 points, and otherwise flat. An observer's verdict comes from a search through its answers.",
    ]


def _task_in_words(task: Mapping[str, Any]) -> str:
    if task["task"] == "comparison":
        return "Observers learnt to pick the more numerous of two images"
    few, many = (listing([str(number) for number in task[name]]) for name in ("few", "many"))
    return f"Observers learnt to answer few for {few} items and many for {many}"


def _how_it_learnt(arm: Mapping[str, Any]) -> str:
    if arm["start"] == "frozen":
        return "A frozen observer answered through a logistic regression on its last layer."
    if "optimizer" in arm:
        return (
            "A network scored each image alone. A new head of two units replaced its classifier, and the loss was the "
            "cross-entropy."
        )
    return f"{arm['model']} learnt by its own rule."


def _where_they_ran(run: Run) -> Iterator[str]:
    """Only a network's job records a device."""
    jobs = list(run.environment.get("jobs", {}).values())
    devices = dict.fromkeys(f"{job['device']} in {job['precision']}" for job in jobs if "device" in job)
    if devices:
        yield f"The networks ran on {listing(list(devices))}."
    if jobs:
        yield f"The longest training took {max(job['seconds'] for job in jobs):.0f} s."
