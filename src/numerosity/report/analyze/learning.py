"""Trials to criterion, and the learning curve."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from numerosity.report.analyze.figures import dotted_line, pooled_curves, wide_figure
from numerosity.report.analyze.terms import Terms
from numerosity.report.page import Chart, Finding, Section
from numerosity.report.style import legend_above
from numerosity.results.run import Run
from numerosity.results.tables import where


def learning_finding(terms: Terms, run: Run, **condition: str) -> Finding:
    subjects, trials = where(run.tables["criterion"], **condition), terms.pool.loc["trials_to_criterion"]
    headline = (
        f"{subjects['reached'].sum():,} of {len(subjects):,} subjects reached {run.settings['criterion']} correct"
    )
    if subjects["reached"].any():
        error = f" ± {trials['se']:.1f} (SE)" if pd.notna(trials["se"]) else ""
        headline += f", after {trials['estimate']:.1f}{error} trials"
    details = [f"Counted from trial {run.settings['least_trials']}."]
    if terms.has("trials_to_criterion") and terms.row("trials_to_criterion")["high"] == float("inf"):
        details.append(f"With the others, the mean is at least {terms.row('trials_to_criterion')['estimate']:.1f}.")
    by_guessing = terms.pool.loc["share_reached_by_guessing", "estimate"]
    details.append(f"Guessers would reach it in {by_guessing:.0%} of cases, given as many trials.")
    return f"{headline}.", " ".join(details)


def learning_section(run: Run) -> Section:
    caption = "Mean accuracy in blocks of trials, with its standard error over subjects."
    return Section("Learning", [Chart("learning", caption, partial(_learning_figure, run.tables["learning_curve"]))])


def _learning_figure(curve: pd.DataFrame) -> Figure:
    figure, (axes,) = wide_figure(1)
    for rows, style in pooled_curves(curve.assign(subject="all"), label=""):
        axes.errorbar(rows["trial"], 100 * rows["correct"], 100 * rows["se"].fillna(0), **style)
    dotted_line(axes, 50)
    axes.set(xlabel="Trial", ylabel="Correct (%)", ylim=(0, 103))
    legend_above(figure, 2)
    return figure
