"""Few or many? The bisection point, the Weber ratio, and which numbers were told apart."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from numerosity.report.analyze.figures import draw_subjects, pooled_curves, wide_figure
from numerosity.report.analyze.terms import (
    Part,
    Terms,
    estimates_table,
    first_rows,
    interval_cells,
    key_columns,
    pooled,
)
from numerosity.report.page import Chart, Finding, Section, sentence
from numerosity.report.style import legend_above, log_axis
from numerosity.results.run import Run
from numerosity.results.tables import Tables

GLOSSARY = {
    "bisection_point": ("Bisection point", "Where the curve crosses 50%"),
    "weber_ratio": ("Weber ratio", "Half the distance from 25% to 75%, over the bisection point"),
    "sigma": ("σ", "The curve's spread, in doublings"),
}
KEY_TERMS = {term: GLOSSARY[term][0] for term in ("bisection_point", "weber_ratio")}
_MOST_TICKS = 7


def findings(terms: Terms, run: Run) -> Iterator[Finding]:
    fit = pooled(run.tables["bisection"]).iloc[0]
    note = f" {sentence(fit['note'])}." if fit["note"] else ""
    if not terms.has("bisection_point"):
        yield (
            "There is no bisection point.",
            note.strip() or "The subjects' answers do not reliably change with number.",
        )
        return
    geometric, arithmetic = (f"{name} mean ({fit[f'{name}_mean']:.3g})" for name in ("geometric", "arithmetic"))
    is_outside = tuple(terms.excludes("bisection_point", fit[f"{name}_mean"]) for name in ("geometric", "arithmetic"))
    inside = {
        (False, True): f"the {geometric} and not the {arithmetic}",
        (True, False): f"not the {geometric} but the {arithmetic}",
        (False, False): f"both the {geometric} and the {arithmetic}",
        (True, True): f"neither the {geometric} nor the {arithmetic}",
    }[is_outside[0], is_outside[1]]
    yield (
        f"The bisection point is {terms.stated('bisection_point')}.",
        f"The interval holds {inside} of the anchors. {terms.whose('bisection_point')}{note}",
    )
    if terms.has("weber_ratio"):
        definition = "Half the distance from 25% to 75% many, over the bisection point."
        yield f"The Weber ratio is {terms.stated('weber_ratio')}.", f"{definition} {terms.whose('weber_ratio')}"


def sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    parts: list[Part] = []
    if tables["shares"]["count"].any():
        caption = "The share of many, with the curve fitted to all trials, and the two means of the anchors."
        parts.append(Chart("psychometric", caption, partial(_psychometric_figure, tables)))
    yield Section("Bisection", [*parts, *estimates_table(tables, GLOSSARY, KEY_TERMS)])
    if len(tables["tukey"]):
        yield _tukey_section(tables["tukey"])


def _tukey_section(tests: pd.DataFrame) -> Section:
    introduction = (
        f"By Tukey's HSD on the subjects' shares of many, {tests['differs'].sum():,} of {len(tests):,} pairs of "
        "numbers differ, at a family-wise 5%."
    )
    alike = tests[~tests["differs"]]
    if alike.empty:
        return Section("Numbers told apart", [introduction])
    table = alike[key_columns(alike, "first", "second")].assign(
        difference=interval_cells(alike, "difference"), p=alike["p"]
    )
    return Section("Numbers told apart", [f"{introduction} These do not:", *first_rows(table, "tukey")])


def _psychometric_figure(tables: Tables) -> Figure:
    figure, (axes,) = wide_figure(1)
    shares, fits = tables["shares"][tables["shares"]["count"] > 0], pooled(tables["bisection"])
    draw_subjects(axes, shares, "count", 100 * shares["share"])
    for rows, style in pooled_curves(shares):
        fit = (fits[fits["condition"] == rows["condition"].iloc[0]] if "condition" in fits else fits).iloc[0]
        has_curve = pd.notna(fit["sigma"])
        axes.plot(rows["count"], 100 * rows["share"], **style, linestyle="" if has_curve else "-")
        if has_curve:
            counts = np.geomspace(rows["count"].min(), rows["count"].max(), 200)
            axes.plot(counts, 100 * _share_of_many(fit, counts), color=style["color"])
    for name, dashes in (("geometric", "--"), ("arithmetic", ":")):
        mean = fits[f"{name}_mean"].iloc[0]
        axes.axvline(mean, color="black", linewidth=0.7, linestyle=dashes, label=f"{name.title()} mean")
    _number_ticks(axes, shares["count"])
    axes.set(xlabel="Number", ylabel="Many (%)", ylim=(-3, 103))
    legend_above(figure, 2)
    return figure


def _share_of_many(fit: pd.Series, counts: np.ndarray) -> np.ndarray:
    sigma = fit["sigma"]
    if sigma == 0:  # a step
        sigma = -1e-9 if "falls" in fit["note"] else 1e-9
    return (1 - fit["lapse"]) * special.ndtr(np.log2(counts / fit["bisection_point"]) / sigma) + fit["lapse"] / 2


def _number_ticks(axes: Axes, counts: pd.Series) -> None:
    ticks = np.unique(counts.astype(int))
    if len(ticks) > _MOST_TICKS:
        even_steps = np.geomspace(ticks[0], ticks[-1], _MOST_TICKS)
        ticks = np.unique([ticks[np.abs(ticks - step).argmin()] for step in even_steps])
    log_axis(axes, ticks.tolist())
