"""What the figures of `analyze` share. Every subject is thin and grey, and each condition has a colour."""

from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from numerosity.report.analyze.terms import best_estimates, pooled
from numerosity.report.style import BLUE, GREY, MARKERS, SERIES, legend_above, panels, short
from numerosity.results.tables import Tables

_MOST_NAMED = 16
_MOST_VECTOR_SUBJECTS = 300  # more are drawn as pixels, to keep the file small

Style = dict[str, Any]


def wide_figure(columns: int, **shared: Any) -> tuple[Figure, np.ndarray]:
    figure, (row,) = panels(1, columns, height=2.9, **shared)
    figure.set_figwidth(6.5 if columns == 1 else 9)
    return figure, row


def pooled_curves(table: pd.DataFrame, label: str = "All trials") -> Iterator[tuple[pd.DataFrame, Style]]:
    """The pool's rows in each condition, with how to draw them."""
    if "condition" not in table:
        yield pooled(table), {"color": BLUE, "marker": "o", "label": label}
        return
    conditions = pooled(table).groupby("condition", sort=False)
    colours: Any = SERIES
    if len(conditions) > len(SERIES):
        colours = mpl.colormaps["viridis"](np.linspace(0, 0.95, len(conditions)))
    for place, (name, rows) in enumerate(conditions):
        # Of too many conditions to list, the first and the last show which way the colours run.
        is_named = len(conditions) <= _MOST_NAMED or place in (0, len(conditions) - 1)
        name = f" {short(name, 36)}" if is_named else ""  # a label that starts with _ would be hidden
        yield rows, {"color": colours[place], "marker": MARKERS[place % len(MARKERS)], "label": name}


def subject_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Empty where a single subject is the pool."""
    rows = table[table["subject"] != "all"]
    return rows if rows["subject"].nunique() > 1 else rows[:0]


def draw_subjects(axes: Axes, table: pd.DataFrame, x: str, y: pd.Series) -> None:
    """A line for each subject in each condition. `y` is indexed like the table."""
    rows = subject_rows(table)
    if rows.empty:
        return
    points = np.column_stack([rows[x], y[rows.index]])
    keys = [name for name in ("condition", "subject") if name in rows]
    lines = [points[places] for places in rows.groupby(keys, sort=False).indices.values()]
    collection = LineCollection(lines, colors=GREY, linewidths=0.7, alpha=_faintness(len(lines)), label="Subjects")
    collection.set_rasterized(len(lines) > _MOST_VECTOR_SUBJECTS)
    axes.add_collection(collection)
    single_points = np.reshape([line[0] for line in lines if len(line) == 1], (-1, 2))
    if len(single_points):
        axes.plot(*single_points.T, ".", color=GREY, alpha=0.4)


def _faintness(subjects: int) -> float:
    return float(np.clip(2 / np.sqrt(subjects), 0.04, 0.3))


def dotted_line(axes: Axes, y: float) -> None:
    axes.axhline(y, color="black", linewidth=0.6, linestyle=":")


def term_figure(
    tables: Tables, terms: Sequence[str], labels: Sequence[str], axis_label: str, zero: float = 0
) -> Figure:
    """A row for each term: the estimate and its interval, over every subject's own."""
    coefficients = tables["coefficients"][tables["coefficients"]["term"].isin(terms)]
    estimates = best_estimates(tables | {"coefficients": coefficients}) if "group" in tables else coefficients
    subjects = subject_rows(coefficients)
    curves = list(pooled_curves(estimates, "Mean of subjects" if len(subjects) else ""))
    figure, (axes,) = wide_figure(1)
    figure.set_size_inches(6.5, 1.3 + len(terms) * (0.5 if "condition" in coefficients else 0.28))
    row_of_term = {term: row for row, term in enumerate(terms)}
    for place, (rows, style) in enumerate(curves):
        shift = 0.6 * ((place + 0.5) / len(curves) - 0.5)
        y = rows["term"].map(row_of_term).to_numpy(dtype=float) + shift
        axes.plot(rows["estimate"], y, **style, linestyle="", zorder=3)
        ends = rows[["low", "high"]].replace([np.inf, -np.inf], np.nan)
        axes.hlines(y, ends["low"], ends["high"], color=style["color"], zorder=3)
        members = subjects
        if "condition" in rows:
            members = subjects[subjects["condition"] == rows["condition"].iloc[0]]
        spread = 0.6 / len(curves) * (pd.factorize(members["subject"])[0] / max(members["subject"].nunique(), 1) - 0.5)
        _draw_estimates(axes, members, members["term"].map(row_of_term).to_numpy(dtype=float) + shift + spread)
    axes.axvline(zero, color="black", linewidth=0.6, linestyle=":")
    axes.set_yticks(range(len(terms)), [short(text, 32) for text in labels])
    axes.set(xlabel=axis_label, ylim=(len(terms) - 0.4, -0.6))
    legend_above(figure, 2)
    return figure


def _draw_estimates(axes: Axes, subjects: pd.DataFrame, y: np.ndarray) -> None:
    """A subject with a perfect score has only a limit, which is drawn as an arrowhead."""
    style: Style = {"color": GREY, "linestyle": "", "alpha": 0.4, "rasterized": len(y) > 4 * _MOST_VECTOR_SUBJECTS}
    has_estimate = np.isfinite(subjects["estimate"]).to_numpy()
    if has_estimate.any():
        axes.plot(subjects["estimate"][has_estimate], y[has_estimate], marker=".", label="Subjects", **style)
    for end, marker in (("low", ">"), ("high", "<")):
        is_limit = ~has_estimate & np.isfinite(subjects[end]).to_numpy()
        if is_limit.any():
            axes.plot(subjects[end][is_limit], y[is_limit], marker=marker, label="Subjects with only a limit", **style)
