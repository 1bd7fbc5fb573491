"""What the stimuli look like, and how their cues change with number."""

import math
import textwrap
from collections.abc import Container, Mapping, Sequence
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numerosity.report.page import cue_words, sentence
from numerosity.report.style import BLUE, GREY, MARKERS, SERIES, legend_above, log_axis, panels
from numerosity.results.cues import LENGTH_POWER, MAIN_CUES
from numerosity.results.spacing import spaced

MOST_SETS = 12
_SUPERSCRIPTS = {1: "", 2: "²", 3: "³", 4: "⁴"}


def main_cues_in(names: Container[str]) -> list[str]:
    """A run that was saved before a cue was added does not have it."""
    return [cue for cue in MAIN_CUES if cue in names]


def cue_label(cue: str, unit: str) -> str:
    """Such as `Convex hull (cm²)`, where `unit` is that of lengths."""
    label, power = sentence(cue_words([cue])), LENGTH_POWER.get(cue)
    if not power:
        return label
    return f"{label} ({unit}{_SUPERSCRIPTS.get(power, f'^{power}')})"


def contact_sheet(samples: pd.DataFrame, pictures: Mapping[str, np.ndarray]) -> Figure:
    """`samples` has each picture's `row`, the `set` that labels the row, a `title`, and the `picture`'s name."""
    rows = samples.groupby("row", sort=False)
    columns = int(rows.size().max())
    height, width = pictures[samples["picture"].iloc[0]].shape[:2]
    # In inches.
    picture_width = min(9 / columns, 2.3)
    picture_height = min(picture_width * height / width, 3)
    title_height = 0.2 * (1 + samples["title"].str.count("\n").max())
    figure, grid = panels(len(rows), columns, height=picture_height + title_height)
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
    if "set" not in table:
        table = table.assign(set="")
    sets = table.groupby("set", sort=False)
    for axes, cue in zip_longest(grid.flat, cues):
        if cue is None:
            axes.set_axis_off()
            continue
        for index, (name, images) in enumerate(islice(sets, MOST_SETS)):
            values = images.groupby("count")[cue].agg(["min", "mean", "max"])
            colour = SERIES[index % len(SERIES)]
            axes.fill_between(values.index, values["min"], values["max"], color=colour, alpha=0.15, linewidth=0)
            axes.plot(values["mean"], color=colour, marker=MARKERS[index % len(MARKERS)], label=name)
        greatest = table[cue].max()  # NaN if the cue is nowhere defined
        top = 1.08 * greatest if greatest > 0 else 1
        axes.set(title=cue_label(cue, unit), xlabel="Numerosity", ylim=(0, top))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    if len(sets) > MOST_SETS:
        figure.supxlabel(f"The first {MOST_SETS} of {len(sets)} sets", fontsize="medium")
    legend_above(figure, 3)
    return figure


def spectra(power: pd.DataFrame, bands: pd.DataFrame) -> Figure:
    """The power spectrum at each count, and beside it the rho with number of each band."""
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
