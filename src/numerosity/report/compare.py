"""The report of `compare`, and of `probe` on several models."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.notices import notices
from numerosity.report.numbers import overturn_text
from numerosity.report.page import Chart, Finding, Page, Section, listing, titled
from numerosity.report.probe import scorecard as scorecard_page
from numerosity.report.probe import scorecard_figures
from numerosity.report.train import figures as training_figures
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where

_MOST_CURVES, _MOST_RANKED = 18, 5


def page(run: Run) -> Page:
    table, settings = run.tables["comparison"], run.settings
    is_training = "error_new" in table
    shown = titled(table.drop(columns="run").round(2)) if is_training else _scores(table)
    sections = [Section("Table", ["Click a heading to sort by it.", shown])]
    curves: list[str | Chart] = list(_charts(run.tables, list(table["subject"])))
    if curves:
        if len(table) > _MOST_CURVES:
            curves.insert(0, f"The figures show the first {_MOST_CURVES} rows.")
        sections.append(Section("Curves", curves))
    return Page(
        title=f"{table['run'].nunique()} runs side by side",
        subtitle=f"{settings['scale']} scale · seed {settings['seed']} · the same stimuli in each",
        answer=[*notices(run), *_findings(table)],
        sections=sections,
        sortable=True,
    )


def _scores(table: pd.DataFrame) -> pd.DataFrame:
    others = {"subject": "Observer", "size": "Pixels", "selective_share": "Selective units, last layer (%)"}
    return scorecard_page.headed(table.assign(selective_share=100 * table["selective_share"]), others)


def _findings(table: pd.DataFrame) -> Iterator[Finding]:
    table = table[table["subject"] != "cues"]
    if "overturn" in table and table["overturn"].notna().any():
        yield _ranking(table.dropna(subset="overturn"))
    if "verdict" in table:
        counters = where(table, verdict="number")["subject"]
        headline = f"{len(counters)} of {len(table)} observers get the verdict number"
        if len(counters):
            headline += f": {listing(counters)}"
        yield (
            f"{headline}.",
            "It needs an overturn ratio whose upper limit is under 1.2." if "overturn" in table else "",
        )
    elif "error_new" in table and table["error_new"].notna().any():
        best = table.loc[table["error_new"].idxmin()]
        yield f"{best['subject']} transfers best.", f"Its error on new sets is {best['error_new']:.1f}%."
    else:
        yield "These runs have no score to rank them by.", "The table has what they measured."


def _ranking(table: pd.DataFrame) -> Finding:
    """The table comes sorted by the ratio."""
    ranked = [f"{row['subject']} {overturn_text(row, interval=False)}" for _, row in table[:_MOST_RANKED].iterrows()]
    return (
        f"{table['subject'].iloc[0]} is the hardest to mislead.",
        f"Overturn ratios, where 1 is a true counter: {'; '.join(ranked)}.",
    )


def _charts(tables: Tables, subjects: list[str]) -> Iterator[Chart]:
    subjects = sorted(subjects, key=lambda subject: subject != "cues")
    if "by_ratio" in tables:
        draw = partial(scorecard_figures.comparison, tables["by_ratio"], subjects)
        yield Chart("comparison", "Comparison of balanced pairs.", draw)
    yield from scorecard_page.charts(tables, subjects)
    if "curves" in tables:
        task = "bisection" if tables["curves"]["level"].min() >= 0 else "comparison"
        draw = partial(training_figures.curves, tables["curves"], None, "tested_on", "subject", task)
        yield Chart("curves", "Each test set, averaged over the networks that were not trained on it, if any.", draw)
    if "shares" in tables:
        caption = "The share of number-selective units, from the first recorded layer to the last."
        yield Chart("shares", caption, partial(scorecard_figures.shares, tables["shares"], subjects))
