"""Figures of trained networks: psychometric curves, the transfer matrix, losses and embeddings."""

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
_AXES = {"bisection": ("Numerosity", "Share of many"), "comparison": ("log₂ of b over a", "Share of b")}


def wrapped(name: str, width: int = 16) -> str:
    return textwrap.fill(name, width, max_lines=4, placeholder="…")


def curves(table: pd.DataFrame, rows: str | None, columns: str, lines: str, task: str) -> Figure:
    """A panel for each value of `rows` and of `columns`, and in it a curve for each value of `lines`."""
    across, down = some_of(table[columns]), some_of(table[rows]) if rows else [""]
    figure, grid = panels(len(down), len(across), height=1.25 + 1.1 / len(down), sharex=True, sharey=True)
    looks = dict(zip(some_of(table[lines]), zip(SERIES, cycle(MARKERS), strict=False), strict=False))
    for (row, column), axes in np.ndenumerate(grid):
        own = table[(table[columns] == across[column]) & (table[rows] == down[row] if rows else True)]
        for name, (colour, marker) in looks.items():
            if len(curve := own[own[lines] == name]):
                style = "--" if rows and curve["seen"].all() else "-"
                axes.plot(curve["level"], curve["share"], style, color=colour, marker=marker, label=name)
                axes.fill_between(curve["level"], curve["low"], curve["high"], color=colour, alpha=0.2, linewidth=0)
        axes.set(ylim=(-0.04, 1.04), title="" if row else wrapped(across[column], 20))
        axes.set_ylabel("" if column else wrapped(down[row]))
        if task == "bisection" and table["level"].nunique() <= 8:
            axes.set_xticks(table["level"].unique())
    figure.supxlabel(_AXES[task][0], fontsize="medium")
    figure.supylabel(_AXES[task][1], fontsize="medium")
    legend_above(figure, columns=3 if len(across) > 2 else 2)
    return figure


def matrix(transfer: pd.DataFrame) -> Figure:
    """The anchor error of each training set on each test set, with the curve's shape as a letter."""
    networks, tested = some_of(transfer["network"]), list(transfer["tested_on"].unique())[:12]
    trained = list(transfer["trained_on"].unique())[:24]
    columns = min(3, len(networks))
    figure, grid = panels(-(-len(networks) // columns), columns, height=0.9 + 0.24 * len(trained), sharey=True)
    figure.set_size_inches(min(10, 3.4 + columns * max(1.6, 0.4 * len(tested))), figure.get_figheight() + 0.7)
    for axes, network in zip(grid.flat, networks, strict=False):
        own = transfer[transfer["network"] == network].set_index(["trained_on", "tested_on"])
        errors, shapes = (own[name].unstack().reindex(index=trained, columns=tested) for name in ("error", "shape"))
        axes.imshow(errors.to_numpy(dtype=float), cmap="viridis_r", vmin=0, vmax=100, aspect="auto")
        for (row, column), error in np.ndenumerate(errors.to_numpy(dtype=float)):
            if np.isfinite(error):
                text = f"{error:.0f} {LETTERS[shapes.iloc[row, column]]}"
                axes.text(column, row, text, ha="center", va="center", size=7, color="white" if error > 45 else "black")
        axes.set(title=wrapped(network, 30), yticks=range(len(trained)), yticklabels=trained)
        axes.set_xticks(range(len(tested)), tested, rotation=35, ha="right", rotation_mode="anchor", size=7)
        axes.tick_params(labelbottom=axes in grid.flat[max(0, len(networks) - columns) :], length=0)
        axes.tick_params(axis="y", labelsize=7)
    _hide(grid, len(networks))
    figure.colorbar(ScalarMappable(Normalize(0, 100), "viridis_r"), ax=grid, label="Error (%)", shrink=0.7)
    figure.supxlabel("Tested on", fontsize="medium")
    figure.supylabel("Trained on", fontsize="medium")
    return figure


def losses(history: pd.DataFrame) -> Figure:
    networks = some_of(history["network"])
    figure, grid = panels(1, len(networks), sharey=True)
    for axes, network in zip(grid.flat, networks, strict=True):
        for _, own in history[history["network"] == network].groupby("subject"):
            axes.plot(own["step"], own["loss"].clip(lower=1e-4), ".-", color=BLUE, alpha=0.4, lw=0.8, ms=2)
        axes.axhline(np.log(2), color=GREY, linestyle=":")
        axes.set(title=wrapped(network, 20), xlabel="Step", yscale="log")
    grid[0, 0].set_ylabel("Training loss")
    return figure


def embeddings(points: pd.DataFrame, transfer: pd.DataFrame) -> Figure:
    networks, trained = some_of(points["network"]), some_of(points["trained_on"])
    figure, grid = panels(len(networks), len(trained), height=1.5)
    scale = Normalize(points["count"].min(), points["count"].max())
    orders = transfer[transfer["tested_on"] == points["tested_on"].iloc[0]].set_index(["network", "trained_on"])[
        "order"
    ]
    for (row, column), axes in np.ndenumerate(grid):
        own = points[(points["network"] == networks[row]) & (points["trained_on"] == trained[column])]
        axes.scatter(own["x"], own["y"], c=own["count"], s=5, norm=scale, linewidths=0, rasterized=True)
        order = orders.get((networks[row], trained[column]), np.nan)
        title = "" if row else f"{wrapped(trained[column], 20)}\n"
        axes.set(xticks=[], yticks=[], title=title + (f"order {order:.2f}" if np.isfinite(order) else "no map"))
        axes.set_ylabel("" if column else wrapped(networks[row]))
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


def _hide(grid: np.ndarray, used: int) -> None:
    for axes in grid.flat[used:]:
        axes.set_axis_off()
