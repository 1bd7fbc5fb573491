"""The first screen of a training report, and its methods paragraph."""

from collections.abc import Iterator

import pandas as pd

from numerosity.report.notices import notices
from numerosity.report.page import Finding, cue_words, listing
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where


def findings(run: Run, tables: Tables) -> Iterator[Finding]:
    """`tables` have the column `network`: the model with its start."""
    yield from notices(run)
    for network, transfer in tables["transfer"].groupby("network", sort=False):
        yield _about(
            str(network),
            transfer,
            where(tables["verdicts"], network=network),
            where(tables["networks"], network=network),
        )
    yield from _pretraining(tables["transfer"])


def _about(name: str, transfer: pd.DataFrame, verdicts: pd.DataFrame, networks: pd.DataFrame) -> Finding:
    seen, new = where(transfer, seen=True), where(transfer, seen=False)
    shaped = int((new["shape"] == "S-shaped").sum())
    if not networks["converged"].any():
        headline = "did not converge"
    elif new.empty:
        headline = "was tested on no new set, so it may have learnt any cue"
    else:
        headline = f"transfers in {shaped} of {len(new)} tests on new sets"
    parts = (("the sets it was trained on", seen), ("new sets", new))
    errors = listing([f"{own['error'].mean():.1f}% on {words}" for words, own in parts if len(own)])
    tally = listing(
        [f"{cue_words([verdict])} ({count})" for verdict, count in verdicts["verdict"].value_counts().items()]
    )
    converged = f"{networks['converged'].sum()} of {len(networks)} trainings converged"
    return f"{name} {headline}.", f"Its error is {errors}. {converged}. Verdicts: {tally}."


def _pretraining(transfer: pd.DataFrame) -> Iterator[Finding]:
    for model, own in where(transfer, seen=False).groupby("model", sort=False):
        errors = own.pivot(index=["trained_on", "tested_on"], columns="start", values="error").dropna().mean()
        if "scratch" in errors and len(errors) > 1 and errors.notna().all():
            gain = errors["scratch"] - errors.drop("scratch").min()
            effect = "helps" if gain > 5 else "hinders" if gain < -5 else "does little for"
            figures = listing(
                [f"{error:.1f}% {start.replace('scratch', 'from scratch')}" for start, error in errors.items()]
            )
            yield f"Pretraining {effect} the transfer of {model}.", f"On the same new sets, its error is {figures}."


def methods(run: Run) -> list[str]:
    settings, teaching = run.settings, run.settings["teaching"]
    few, many = (listing([str(number) for number in teaching[name]]) for name in ("few", "many"))
    task = f"Networks learnt to answer few for {few} items and many for {many}"
    if teaching["task"] == "comparison":
        task = "Networks learnt to pick the more numerous of two images, each of which they scored alone"
    jobs = pd.DataFrame(run.environment.get("jobs", {}).values())
    where_run = ""
    if len(jobs):
        kinds = listing(list((jobs["device"] + " in " + jobs["precision"]).unique()))
        where_run = f" They ran on {kinds}, and the longest took {jobs['seconds'].max():.0f} s."
    return [
        f"{task}, from {teaching['images']:,} images of each numerosity in each training set, and were tested on "
        f"{settings['test_images']:,} new ones in each test set. A new head of two units replaced the classifier, and "
        "the loss was the cross-entropy. Frozen networks answered through a logistic regression on their last layer. "
        f"There were {run.summary['jobs']:,} trainings.{where_run}",
        "A network converged if it erred on at most 2% of its training images. With early stopping, training ended "
        "once that held and either the validation error was at most 1% or the validation loss had twice failed to "
        "fall. Intervals are 95% bootstrap intervals over networks and then images.",
        "A curve is all-or-none if one answer is given at least 90% of the time at every level. It is S-shaped if it "
        "rises by 50 points from the low anchors to the high ones and never dips by more than 20, inverted if it falls "
        "by 50 points, and otherwise flat. A network's verdict comes from the sets that it was not trained on.",
    ]
