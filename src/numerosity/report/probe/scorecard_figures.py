"""Figures of the scorecard. Each takes tables with a `subject`, and draws a line for each."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import special

from numerosity.report.style import GREY, MARKERS, SERIES, legend_above, log_axis, panels, short
from numerosity.results.published import ADULT_WEBER

_NAMES = {"model": "Model", "untrained": "Untrained twin", "cues": "Readout of the joint cues"}
_LINE_STYLES = [
    {"color": colour, "marker": MARKERS[(row + column) % len(MARKERS)], "linestyle": dashes}
    for (row, dashes), (column, colour) in product(enumerate(("-", "--", ":")), enumerate(SERIES[:-1]))
]
_BASELINE_STYLE = {"color": GREY, "marker": "x", "linestyle": "--"}
_MOST_WITH_ERROR_BARS = 3


def _lines(table: pd.DataFrame, subjects: list[str] | None = None) -> Iterator[tuple[pd.DataFrame, dict]]:
    """The rows and the style of up to 18 subjects. `subjects` keeps their styles the same from figure to figure."""
    for subject, subject_style in zip(subjects or list(table["subject"].unique()), _LINE_STYLES, strict=False):
        rows = table[table["subject"] == subject]
        if len(rows):
            style = _BASELINE_STYLE if subject == "cues" else subject_style
            yield rows, style | {"label": _NAMES.get(subject, short(subject, 44))}


def _wide(columns: int, subjects: int, **shared: bool) -> tuple[Figure, np.ndarray]:
    figure, grid = panels(1, columns, height=2.3 + 0.1 * subjects, **shared)
    figure.set_figwidth(9)
    return figure, grid[0]


def _legend(figure: Figure) -> None:
    labels = {label for axes in figure.axes for label in axes.get_legend_handles_labels()[1]}
    legend_above(figure, 4 if max(map(len, labels), default=0) < 32 else 2)


def comparison(by_ratio: pd.DataFrame, subjects: list[str] | None = None) -> Figure:
    subject_count = by_ratio["subject"].nunique()
    figure, (axes,) = _wide(1, subject_count)
    ratios = np.linspace(1, 1 / by_ratio["ratio"].min(), 50)
    # With Weber fraction w and ratio r of large to small, P(correct) = Φ((r − 1) / (w·√(1 + r²))).
    edges = [100 * special.ndtr((ratios - 1) / (w * np.hypot(1, ratios))) for w in ADULT_WEBER]
    axes.fill_between(ratios, *edges, color=GREY, alpha=0.12, linewidth=0, label="Young adults, on other stimuli")
    for rows, style in _lines(by_ratio, subjects):
        errors = None
        if subject_count <= _MOST_WITH_ERROR_BARS:
            errors = 100 * abs(rows[["low", "high"]].to_numpy().T - rows["share"].to_numpy())
        axes.errorbar(1 / rows["ratio"], 100 * rows["share"], errors, elinewidth=0.6, **style)
    axes.axhline(50, color=GREY, linewidth=0.6)
    axes.set(xlabel="Larger number over smaller", ylabel="Correct (%)")
    _legend(figure)
    return figure


def bisection(curves: pd.DataFrame, subjects: list[str] | None = None) -> Figure:
    families = list(curves["family"].unique())
    figure, row = _wide(len(families), curves["subject"].nunique(), sharey=True)
    for axes, family in zip(row, families, strict=True):
        for rows, style in _lines(curves[curves["family"] == family], subjects):
            axes.plot(rows["level"], rows["share"], **style)
        axes.set(title=f"New {family}", xlabel="Numerosity", ylim=(-0.04, 1.04), xticks=curves["level"].unique())
    row[0].set_ylabel("Share of many")
    _legend(figure)
    return figure


def naming(by_count: pd.DataFrame, subjects: list[str] | None = None) -> Figure:
    figure, (said, exact) = _wide(2, by_count["subject"].nunique())
    counts = sorted(by_count["count"].astype(int).unique())
    said.plot(counts, counts, color=GREY, linewidth=0.6)
    for rows, style in _lines(by_count, subjects):
        said.plot(rows["count"], rows["mean"], **style)
        exact.plot(rows["count"], 100 * rows["exact"], **style)
    said.set(ylabel="Mean answer", ylim=(0, 1.6 * counts[-1]))
    exact.set(ylabel="Exactly right (%)", ylim=(-4, 104))
    for axes in (said, exact):
        log_axis(axes, counts)
        axes.set_xlabel("Numerosity")
    _legend(figure)
    return figure


def decoding(table: pd.DataFrame) -> Figure:
    families, layers = list(table["family"].unique()), list(table.loc[table["subject"] == "model", "layer"].unique())
    figure, row = _wide(len(families), 6, sharey=True)
    for axes, family in zip(row, families, strict=True):
        for rows, style in _lines(table[table["family"] == family]):
            if rows["subject"].iloc[0] == "cues":
                axes.axhline(rows["rho"].item(), **style | {"marker": ""})
            else:
                axes.plot(rows["layer"].map(layers.index), rows["rho"], **style)
        axes.set(title=f"New {family}")
        axes.set_xticks(range(len(layers)), map(short, layers), rotation=45, ha="right", rotation_mode="anchor")
    row[0].set_ylabel("Rho with number")
    _legend(figure)
    return figure


def shares(table: pd.DataFrame, subjects: list[str]) -> Figure:
    figure, (axes,) = _wide(1, table["subject"].nunique())
    for rows, style in _lines(table, subjects):
        depth = np.linspace(1, 0, len(rows))[::-1]  # a single layer counts as the last
        axes.plot(depth, 100 * rows["selective_share"], **style)
    axes.set(xlabel="Depth", ylabel="Selective units (%)")
    _legend(figure)
    return figure
