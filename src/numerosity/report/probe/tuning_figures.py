"""Figures of the tuning task. With several draws of an untrained network, they show the mean."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from numerosity.report.style import BLUE, GREY, ORANGE, legend_above, log_axis, panels, short, some_of
from numerosity.results import published
from numerosity.results.tables import Tables, where

SOURCES = {
    "Model": ({"network": "model", "labels": "true"}, BLUE, "o"),
    "Untrained twin": ({"network": "untrained", "labels": "true"}, ORANGE, "s"),
    "Shuffled labels": ({"network": "model", "labels": "shuffled"}, GREY, "^"),
}
_MONKEYS = f"Monkey prefrontal cortex ({published.MONKEY_CREDIT})"


def _by_source(table: pd.DataFrame, most: int = 3) -> list[tuple[str, pd.DataFrame, str, str]]:
    """The name, rows, colour and marker of those among the first `most` SOURCES that have rows."""
    sources = [(name, where(table, **labels), colour, marker) for name, (labels, colour, marker) in SOURCES.items()]
    return [source for source in sources[:most] if len(source[1])]


def _columns(tables: Tables, rows: int, **shared: object) -> tuple[Figure, dict[str, np.ndarray]]:
    layers = some_of(tables["tuning"]["layer"])
    figure, grid = panels(rows, len(layers), height=1.8, **shared)
    for axes, layer in zip(grid[0], layers, strict=True):
        axes.set_title(short(layer))
    return figure, dict(zip(layers, grid.T, strict=True))


def shares(tables: Tables) -> Figure:
    figure, ((axes,),) = panels(1, 1, height=2.6)
    layers = tables["tuning"]["layer"].unique()
    figure.set_figwidth(min(10, 4.5 + 0.9 * len(layers)))
    sources = _by_source(tables["tuning"])
    for index, (name, rows, colour, _) in enumerate(sources):
        means = 100 * rows.groupby("layer")[["selective_share", "confirmed_share"]].mean().reindex(layers)
        x = np.arange(len(layers)) + (index - (len(sources) - 1) / 2) * 0.27
        axes.bar(x, means["selective_share"], 0.25, color=colour, alpha=0.35)
        axes.bar(x, means["confirmed_share"], 0.25, color=colour, label=name)
    axes.set_xticks(range(len(layers)), [short(layer) for layer in layers], rotation=90 if len(layers) > 7 else 0)
    axes.set(ylabel="Selective units (%)", xlim=(-0.8, len(layers) - 0.2))
    legend_above(figure)
    return figure


def sample_size(tables: Tables) -> Figure:
    figure, columns = _columns(tables, 1, sharey=True)
    sizes = tables["sample_size"]["images_per_cell"].unique()
    for layer, (axes,) in columns.items():
        for name, rows, colour, marker in _by_source(where(tables["sample_size"], layer=layer)):
            axes.plot(
                100 * rows.groupby("images_per_cell")["selective_share"].mean(),
                color=colour,
                marker=marker,
                label=name,
            )
        log_axis(axes, sizes[::-2][::-1])  # every other size, with the largest
        axes.set_xlabel("Images a cell")
    figure.axes[0].set(ylabel="Selective units (%)", ylim=(0, None))
    legend_above(figure)
    return figure


def draw_curves(axes: Axes, curves: pd.DataFrame, column: str, colours: ScalarMappable) -> None:
    means = curves.groupby(["numerosity", "preferred_numerosity"])[column].mean().unstack()
    for preferred in means:
        axes.plot(means[preferred], color=colours.to_rgba(preferred), linewidth=1)


def preference_colours(low: int, high: int) -> ScalarMappable:
    return ScalarMappable(Normalize(low, high), colormaps["viridis"])


def curves(tables: Tables) -> Figure:
    sources = _by_source(tables["tuning"])
    figure, columns = _columns(tables, len(sources), sharex=True, sharey=True)
    colours = preference_colours(1, 30)
    for layer, column in columns.items():
        for axes, (name, *_) in zip(column, sources, strict=True):
            rows = where(tables["tuning_curves"], layer=layer, **SOURCES[name][0])
            draw_curves(axes, rows, "kept", colours)
            if rows.empty:
                axes.text(0.5, 0.5, "no units", ha="center", color=GREY, transform=axes.transAxes)
            if axes.get_subplotspec().is_first_col():
                axes.set_ylabel(f"{name}\nresponse")
        column[-1].set(xlabel="Numerosity", xlim=(0.9, 33), ylim=(-0.15, 1.15), yticks=[0, 0.5, 1])
        log_axis(column[-1], [1, 2, 4, 8, 16, 30])
    figure.colorbar(colours, ax=figure.axes, label="Preferred numerosity", ticks=[1, 10, 20, 30], aspect=35, pad=0.02)
    return figure


def preferences(tables: Tables) -> Figure:
    figure, columns = _columns(tables, 1, sharey=True)
    for layer, (axes,) in columns.items():
        axes.bar(
            published.MONKEY_PREFERRED, 100 * np.array(published.MONKEY_SHARE), 1.0, color="#C8C8C8", label=_MONKEYS
        )
        for name, rows, colour, marker in _by_source(where(tables["tuning_curves"], layer=layer), 2):
            units = (
                rows.groupby("preferred_numerosity")["units"].sum().reindex(published.MONKEY_PREFERRED, fill_value=0)
            )
            axes.plot(100 * units / units.sum(), color=colour, marker=marker, markersize=2.5, label=name)
        axes.set(xlabel="Preferred numerosity", xticks=[1, 10, 20, 30])
    figure.axes[0].set_ylabel("Selective units (%)")
    legend_above(figure, min(3, len(columns)))
    return figure


def widths(tables: Tables) -> Figure:
    figure, columns = _columns(tables, 3, sharey="row")
    for layer, (linear, log, quality) in columns.items():
        linear.plot(published.MONKEY_PREFERRED, published.MONKEY_SIGMA_LINEAR, "x", color="black", label=_MONKEYS)
        for name, rows, colour, marker in _by_source(where(tables["tuning_fits"], layer=layer), 2):
            style = {"color": colour, "marker": marker, "markersize": 2.5}
            for axes, scale in ((linear, "linear"), (log, "log2")):
                axes.plot(
                    where(rows, scale=scale).groupby("preferred_numerosity")["sigma"].median(),
                    **style,
                    label=name,
                )
            quality.plot(rows.groupby("scale", sort=False)["r_squared"].mean().to_numpy(), **style)
        linear.set(xlabel="Preferred numerosity", xticks=[1, 10, 20, 30], xlim=(0, 31), ylim=(0, 30))
        log.set(xlabel="Preferred numerosity", xticks=[1, 10, 20, 30], xlim=(0, 31), ylim=(0, 4))
        quality.set_xticks(range(4), ["n", "√n", "∛n", "log₂n"])
        quality.set(xlabel="Scale", xlim=(-0.4, 3.4))
    for axes, label in zip(next(iter(columns.values())), ("σ on n", "σ on log₂n", "Mean R²"), strict=True):
        axes.set_ylabel(label)
    legend_above(figure, min(3, len(columns)))
    return figure


def choices(trials: pd.DataFrame) -> Figure:
    figure, ((by_distance, by_ratio),) = panels(1, 2, height=2.4, sharey=True)
    figure.set_figwidth(8)
    counts = trials[["count_a", "count_b"]]
    trials = trials.assign(
        distance=2 * np.ceil((counts.max(axis=1) - counts.min(axis=1)) / 2),
        ratio=(counts.min(axis=1) / counts.max(axis=1)).round(1),
    )
    for (network, subject), rows in trials.groupby(["network", "subject"], sort=False):
        name = "Model" if network == "model" else "Untrained twin"
        _, colour, marker = SOURCES[name]
        style = {
            "color": colour,
            "marker": marker,
            "linestyle": "-" if subject.startswith("selective") else ":",
        }
        by_distance.plot(100 * rows.groupby("distance")["correct"].mean(), **style, label=f"{name}, {subject}")
        by_ratio.plot(100 * rows.groupby("ratio")["correct"].mean(), **style)
    for axes, label in ((by_distance, "Difference in number"), (by_ratio, "Smaller / larger number")):
        axes.axhline(50, color=GREY, linewidth=0.8)
        axes.set(xlabel=label, ylim=(0, 103))
    by_distance.set_ylabel("Correct (%)")
    legend_above(figure, 2)
    return figure
