"""What the stimuli look like, and how their cues change with number."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numerosity.report.style import BLUE, GREY, MARKERS, SERIES, legend_above, log_axis, panels
from numerosity.results.spacing import spaced

MOST_SETS = 12
CUE_LABELS = {
    "area": "Area ({0}²)",
    "edge_length": "Edge length ({0})",
    "convex_hull": "Convex hull ({0}²)",
    "density": "Density",
    "item_area": "Item area ({0}²)",
    "spacing": "Spacing ({0})",
    "spatial_frequency": "Spatial frequency",
}


def contact_sheet(samples: pd.DataFrame, pictures: Mapping[str, np.ndarray]) -> Figure:
    """`samples` has each picture's `row`, the `set` that labels the row, a `title`, and the `picture`'s name."""
    rows = samples.groupby("row", sort=False)
    columns = int(rows.size().max())
    height, width = pictures[samples["picture"].iloc[0]].shape[:2]
    titles = 0.2 * (1 + samples["title"].str.count("\n").max())
    figure, grid = panels(len(rows), columns, height=min(min(9 / columns, 2.3) * height / width, 3) + titles)
    for axes in grid.flat:
        axes.set_axis_off()
    for row, (_, row_samples) in zip(grid, rows, strict=True):
        for axes, title, picture in zip(row, row_samples["title"], row_samples["picture"], strict=False):
            axes.imshow(pictures[picture], cmap="gray", vmin=0, vmax=255)
            axes.set(title=title, xticks=[], yticks=[])
            axes.set_axis_on()
            axes.spines[:].set(visible=True, color=GREY)
        row[0].set_ylabel(textwrap.fill(row_samples["set"].iloc[0], 16))
    return figure


def cues_against_number(table: pd.DataFrame, cues: Sequence[str], unit: str = "px") -> Figure:
    """A line for each set's means, in a band from the least to the greatest value."""
    figure, grid = panels(math.ceil(len(cues) / 4), 4)
    sets = table.groupby("set" if "set" in table else lambda _: "", sort=False)
    for axes, cue in zip_longest(grid.flat, cues):
        if cue is None:
            axes.set_axis_off()
            continue
        for index, (name, images) in enumerate(islice(sets, MOST_SETS)):
            values, colour = images.groupby("count")[cue].agg(["min", "mean", "max"]), SERIES[index % len(SERIES)]
            axes.fill_between(values.index, values["min"], values["max"], color=colour, alpha=0.15, linewidth=0)
            axes.plot(values["mean"], color=colour, marker=MARKERS[index % len(MARKERS)], label=name)
        axes.set(
            title=CUE_LABELS[cue].format(unit),
            xlabel="Numerosity",
            ylim=(0, 1.08 * np.nan_to_num(table[cue].max()) or 1),
        )
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    if len(sets) > MOST_SETS:
        figure.supxlabel(f"The first {MOST_SETS} of {len(sets)} sets", fontsize="medium")
    legend_above(figure, 3)
    return figure


def spectra(power: pd.DataFrame, bands: pd.DataFrame) -> Figure:
    figure, ((curves, limits),) = panels(1, 2, height=2.8)
    figure.set_figwidth(9)
    power = power[(power["count"] > 0) & (power["frequency"] > 0)]
    colours = ScalarMappable(Normalize(power["count"].min(), power["count"].max()), "viridis")
    for count in spaced(power["count"].unique(), 16):
        spectrum = power[power["count"] == count]
        curves.plot(
            spectrum["frequency"],
            np.log10(spectrum["power"].clip(lower=1e-12)),
            color=colours.to_rgba(count),
            linewidth=1,
        )
    log_axis(curves, [tick for tick in (1, 3, 10, 30, 100, 300, 1000) if tick <= power["frequency"].max()])
    curves.set(xlabel="Cycles per image", ylabel="Mean power (log₁₀)")
    figure.colorbar(colours, ax=curves, label="Numerosity", ticks=MaxNLocator(6, integer=True))
    places = np.arange(len(bands))
    limits.axhline(0, color=GREY, linewidth=0.8)
    limits.vlines(places, bands["rho_low"], bands["rho_high"], color=BLUE)
    limits.plot(places, bands["rho"], "o-", color=BLUE)
    limits.set_xticks(places, bands["lower_limit"].astype(str))
    limits.set(xlabel="Lowest frequency included (cycles per image)", ylabel="Rho with number", ylim=(-1.05, 1.05))
    return figure
