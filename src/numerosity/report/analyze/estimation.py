"""How many? Bias, the power law, variability and the subitizing range."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numerosity.report.analyze.figures import draw_subjects, pooled_curves, wide_figure
from numerosity.report.analyze.terms import Terms, estimates_table
from numerosity.report.page import Chart, Finding, Section
from numerosity.report.style import legend_above
from numerosity.results.run import Run

GLOSSARY = {
    "bias": ("Bias (%)", "The mean of estimate/number − 1"),
    "exponent": ("Exponent", "Estimate = scale·number^exponent, beyond the subitizing range"),
    "scale": ("Scale", "Of that power law"),
    "coefficient_of_variation": (
        "Coefficient of variation",
        "SD over mean at each number, beyond the subitizing range",
    ),
    "subitizing_range": ("Subitizing range", "Each number up to it is named exactly on 90% of trials"),
}
KEY_TERMS = {term: name for term, (name, _) in GLOSSARY.items() if term != "scale"}
_SENTENCES = {
    "bias": ("Estimates differ from the true number by {}.", "%", "The mean relative error."),
    "exponent": ("They grow with number to the power {}.", "", "By least squares on the logs."),
    "coefficient_of_variation": ("Their coefficient of variation is {}.", "", "SD over mean, at each number."),
    "subitizing_range": ("The subitizing range is {}.", "", "Numbers up to it are named exactly 90% of the time."),
}


def findings(terms: Terms, run: Run) -> Iterator[Finding]:
    for term, (headline, unit, definition) in _SENTENCES.items():
        if terms.has(term):
            yield headline.format(terms.stated(term, unit)), f"{definition} {terms.whose(term, unit)}"


def sections(run: Run) -> Iterator[Section]:
    caption = "Estimates against the true number, their variability, and how often they were exact."
    chart = Chart("estimates", caption, partial(_estimates_figure, run.tables["by_count"]))
    yield Section("Estimation", [chart, *estimates_table(run.tables, GLOSSARY, KEY_TERMS)])


def _estimates_figure(by_count: pd.DataFrame) -> Figure:
    figure, row = wide_figure(3)
    measures = {
        "Mean estimate": by_count["mean"],
        "SD / mean": by_count["sd"] / by_count["mean"],
        "Exact (%)": 100 * by_count["exact"],
    }
    for axes, (label, values) in zip(row, measures.items(), strict=True):
        draw_subjects(axes, by_count, "count", values)
        for rows, style in pooled_curves(by_count):
            axes.plot(rows["count"], values[rows.index], **style)
        axes.set(xlabel="Number", ylabel=label, ylim=(0, None))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    row[0].axline((0, 0), slope=1, color="black", linewidth=0.6, linestyle=":")
    legend_above(figure, 3)
    return figure
