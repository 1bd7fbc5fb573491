"""Figures of trained networks: psychometric curves, the transfer matrix, losses and embeddings."""

import math
import textwrap
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from numerosity.report.style import BLUE, GREY, MARKERS, SERIES, legend_above, panels, some_of

LETTERS = {"S-shaped": "S", "flat": "F", "all-or-none": "A", "inverted": "I"}
_AXIS_LABELS = {"bisection": ("Numerosity", "Share of many"), "comparison": ("log₂ of b over a", "Share of b")}


def wrapped(name: str, width: int = 16) -> str:
    return textwrap.fill(name, width, max_lines=4, placeholder="…")


def curves(table: pd.DataFrame, rows: str | None, columns: str, lines: str, task: str) -> Figure:
    """A panel for each value of `rows` and of `columns`, and in it a curve for each value of `lines`."""
    across = some_of(table[columns])
    down = some_of(table[rows]) if rows else [""]
    figure, grid = panels(len(down), len(across), height=1.25 + 1.1 / len(down), sharex=True, sharey=True)
    line_styles = list(zip(some_of(table[lines]), SERIES, cycle(MARKERS), strict=False))
    for (row, column), axes in np.ndenumerate(grid):
        panel = table[table[columns] == across[column]]
        if rows:
            panel = panel[panel[rows] == down[row]]
        for name, colour, marker in line_styles:
            curve = panel[panel[lines] == name]
            if curve.empty:
                continue
            dashes = "--" if rows and curve["seen"].all() else "-"
            axes.plot(curve["level"], curve["share"], dashes, color=colour, marker=marker, label=name)
            axes.fill_between(curve["level"], curve["low"], curve["high"], color=colour, alpha=0.2, linewidth=0)
        axes.set_ylim(-0.04, 1.04)
        if row == 0:
            axes.set_title(wrapped(across[column], 20))
        if column == 0:
            axes.set_ylabel(wrapped(down[row]))
        if task == "bisection" and table["level"].nunique() <= 8:
            axes.set_xticks(table["level"].unique())
    x_label, y_label = _AXIS_LABELS[task]
    figure.supxlabel(x_label, fontsize="medium")
    figure.supylabel(y_label, fontsize="medium")
    legend_above(figure, columns=3 if len(across) > 2 else 2)
    return figure


def matrix(transfer: pd.DataFrame) -> Figure:
    """The anchor error of each training set on each test set, with the curve's shape as a letter."""
    networks = some_of(transfer["network"])
    tested = list(transfer["tested_on"].unique())[:12]
    trained = list(transfer["trained_on"].unique())[:24]
    columns = min(3, len(networks))
    figure, grid = panels(math.ceil(len(networks) / columns), columns, height=0.9 + 0.24 * len(trained), sharey=True)
    figure.set_size_inches(min(10, 3.4 + columns * max(1.6, 0.4 * len(tested))), figure.get_figheight() + 0.7)
    for axes, network in zip(grid.flat, networks, strict=False):
        cells = transfer[transfer["network"] == network].set_index(["trained_on", "tested_on"])
        errors, shapes = (cells[name].unstack().reindex(index=trained, columns=tested) for name in ("error", "shape"))
        axes.imshow(errors.to_numpy(dtype=float), cmap="viridis_r", vmin=0, vmax=100, aspect="auto")
        for (row, column), error in np.ndenumerate(errors.to_numpy(dtype=float)):
            if np.isfinite(error):
                text = f"{error:.0f} {LETTERS[shapes.iloc[row, column]]}"
                axes.text(column, row, text, ha="center", va="center", size=7, color="white" if error > 45 else "black")
        axes.set(title=wrapped(network, 30), yticks=range(len(trained)), yticklabels=trained)
        axes.set_xticks(range(len(tested)), tested, rotation=35, ha="right", rotation_mode="anchor", size=7)
        axes.tick_params(labelbottom=axes in grid.flat[max(0, len(networks) - columns) :], length=0)
        axes.tick_params(axis="y", labelsize=7)
    for axes in grid.flat[len(networks) :]:
        axes.set_axis_off()
    figure.colorbar(ScalarMappable(Normalize(0, 100), "viridis_r"), ax=grid, label="Error (%)", shrink=0.7)
    figure.supxlabel("Tested on", fontsize="medium")
    figure.supylabel("Trained on", fontsize="medium")
    return figure


def losses(history: pd.DataFrame) -> Figure:
    networks = some_of(history["network"])
    figure, grid = panels(1, len(networks), sharey=True)
    for axes, network in zip(grid.flat, networks, strict=True):
        for _, training in history[history["network"] == network].groupby("subject"):
            axes.plot(training["step"], training["loss"].clip(lower=1e-4), ".-", color=BLUE, alpha=0.4, lw=0.8, ms=2)
        axes.axhline(np.log(2), color=GREY, linestyle=":")  # the cross-entropy of guessing, in nats
        axes.set(title=wrapped(network, 20), xlabel="Step", yscale="log")
    grid[0, 0].set_ylabel("Training loss")
    return figure


def embeddings(points: pd.DataFrame, transfer: pd.DataFrame) -> Figure:
    networks, trained = some_of(points["network"]), some_of(points["trained_on"])
    figure, grid = panels(len(networks), len(trained), height=1.5)
    scale = Normalize(points["count"].min(), points["count"].max())
    on_mapped_set = transfer[transfer["tested_on"] == points["tested_on"].iloc[0]]
    orders = on_mapped_set.set_index(["network", "trained_on"])["order"]
    for (row, column), axes in np.ndenumerate(grid):
        panel = points[(points["network"] == networks[row]) & (points["trained_on"] == trained[column])]
        axes.scatter(panel["x"], panel["y"], c=panel["count"], s=5, norm=scale, linewidths=0, rasterized=True)
        order = orders.get((networks[row], trained[column]), np.nan)
        title = f"order {order:.2f}" if np.isfinite(order) else "no map"
        if row == 0:
            title = f"{wrapped(trained[column], 20)}\n{title}"
        axes.set(xticks=[], yticks=[], title=title)
        if column == 0:
            axes.set_ylabel(wrapped(networks[row]))
    figure.colorbar(ScalarMappable(scale), ax=grid, label="Numerosity", shrink=0.8)
    return figure


def alike_pairs(tukey: pd.DataFrame) -> Figure:
    alike = (~tukey["differs"]).groupby([tukey["network"], tukey["first"], tukey["second"]]).mean().unstack("network")
    figure, grid = panels(1, 1)
    figure.set_figwidth(9)
    axes: Axes = grid[0, 0]
    networks, places = some_of(alike.columns), np.arange(len(alike))
    for place, (network, colour) in enumerate(zip(networks, SERIES, strict=False)):
        width = 0.8 / len(networks)
        axes.bar(places - 0.4 + (place + 0.5) * width, 100 * alike[network], width, color=colour, label=network)
    axes.set_xticks(places, [f"{first:g}, {second:g}" for first, second in alike.index])
    axes.set(xlabel="Pair of numerosities", ylabel="Not told apart (% of sets)")
    legend_above(figure)
    return figure
