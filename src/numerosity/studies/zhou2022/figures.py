"""Figures of the preference task. Each takes the tables of one kind of stimuli, and shows means over the runs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numerosity.report.probe.tuning_figures import draw_curves, preference_colours
from numerosity.report.style import BLUE, GREY, MARKERS, RED, SERIES, legend_above, panels
from numerosity.results.spacing import spaced
from numerosity.results.tables import Tables, where
from numerosity.studies.zhou2022.conditions import AFTER_STDP, FIXED, MAIN, SHUFFLED

_SCALES = {"linear": "n", "power 1/2": "√n", "power 1/3": "∛n", "log2": "log₂n"}
_SWEEP = {
    "rate": ("Mean rate (Hz)", 1),
    "commonest_share": ("Share the commonest\npreference (%)", 100),
    "kept": ("Keep their preference\n(points above chance)", 100),
    "held_out_peaks": ("Curves that peak at their\npreference, fresh images (%)", 100),
}


def _numbers(tables: Tables) -> np.ndarray:
    return np.unique(tables["preferences"]["number"])


def _colours(figure: Figure, numbers: np.ndarray, beside: Sequence[Axes]) -> ScalarMappable:
    colours = preference_colours(numbers[0], numbers[-1])
    figure.colorbar(colours, ax=beside, label="Preferred number", ticks=spaced(numbers, 10), pad=0.02)
    return colours


def curves(tables: Tables) -> Figure:
    figure, (row,) = panels(1, 2, height=2.5, sharey=True)
    figure.set_figwidth(8.5)
    numbers = _numbers(tables)
    colours = _colours(figure, numbers, row)
    shift = 1 if numbers[0] == 0 else 0  # since 0 has no logarithm
    main = where(tables["tuning_curves"], condition=MAIN)
    draw_curves(row[0], main, "selection_scaled", colours)
    draw_curves(row[1], main.assign(numerosity=np.log2(main["numerosity"] + shift)), "selection_scaled", colours)
    ticks = spaced(numbers, 10)
    row[0].set(xlabel="Number", ylabel="Response, from 0 to 1", xticks=ticks)
    row[1].set_xticks(np.log2(ticks + shift), ticks)
    row[1].set_xlabel(f"Number, on a scale of {'log₂(n + 1)' if shift else 'log₂n'}")
    return figure


def control_curves(tables: Tables) -> Figure:
    conditions, numbers = tables["reliability"]["condition"].unique(), _numbers(tables)
    figure, grid = panels(2, len(conditions), height=1.7, sharex=True, sharey=True)
    colours = _colours(figure, numbers, figure.axes)
    for column, condition in zip(grid.T, conditions, strict=True):
        for axes, name in zip(column, ("selection_scaled", "kept"), strict=True):
            draw_curves(axes, where(tables["tuning_curves"], condition=condition), name, colours)
        column[0].set_title(condition)
        column[1].set(xlabel="Number", xticks=numbers if len(numbers) <= 10 else spaced(numbers, 5))
    grid[0, 0].set_ylabel("Same images")
    grid[1, 0].set_ylabel("Fresh images")
    return figure


def preferences(tables: Tables, paper: Sequence[Sequence[float]]) -> Figure:
    figure, ((by_number, by_ink),) = panels(1, 2, height=2.4, sharey=True)
    figure.set_figwidth(8.5)
    shares, numbers = where(tables["preferences"], images="same"), _numbers(tables)
    main = where(shares, condition=MAIN).groupby("number")
    share, spread, ink = 100 * main["share"].mean(), 100 * main["share"].std(), main["ink"].mean()
    by_number.bar(numbers, share, yerr=spread, color=BLUE, label="Ours")
    shuffled = where(shares, condition=SHUFFLED).groupby("number")["share"].mean()
    by_number.plot(100 * shuffled, ":", color="black", label="Shuffled labels")
    for number, value in paper:
        if number in numbers:
            by_number.plot(number, value, "D", color=RED, markersize=5, label="Paper")
    by_number.set(xlabel="Preferred number", ylabel="Neurons (%)", xticks=spaced(numbers, 10))
    by_ink.plot(ink, share, "o", color=BLUE)
    for number in spaced(numbers, 20):
        by_ink.annotate(number, (ink[number], share[number]), (0, 4), textcoords="offset points", ha="center")
    by_ink.set_xlabel("Mean ink of that number's images (px²)")
    legend_above(figure)
    return figure


def fits(tables: Tables) -> Figure:
    figure, ((quality, widths),) = panels(1, 2, height=2.4)
    figure.set_figwidth(8.5)
    main = where(tables["tuning_fits"], condition=MAIN, images="same")
    for place, (scale, name) in enumerate(_SCALES.items()):
        scaled = where(main, scale=scale)
        runs = scaled.groupby("run")["r_squared"].mean()
        bars = quality.bar(place, runs.mean(), color=SERIES[place])
        quality.bar_label(bars, fmt="%.3f", label_type="center", color="white")
        quality.plot(np.full(len(runs), place), runs, ".", color="black", markersize=2)
        sigma = scaled.groupby("preferred_numerosity")["sigma"].mean()
        widths.plot(sigma, marker=MARKERS[place], color=SERIES[place], label=name)
    quality.set_xticks(range(len(_SCALES)), _SCALES.values())
    quality.set(xlabel="Scale", ylabel="Mean R²")
    widths.set(
        xlabel="Preferred number", ylabel="σ, on that scale", xticks=spaced(_numbers(tables), 10), ylim=(0, None)
    )
    legend_above(figure)
    return figure


def distance_and_size(tables: Tables) -> Figure:
    figure, ((by_distance, by_size),) = panels(1, 2, height=2.2, sharey=True)
    figure.set_figwidth(8.5)
    numbers = _numbers(tables)
    for name, condition, column, colour, marker in (
        ("Same images", MAIN, "selection_scaled", BLUE, "o"),
        ("Fresh images", MAIN, "kept", RED, "s"),
        ("Same images, shuffled labels", SHUFFLED, "selection_scaled", GREY, "^"),
    ):
        points = where(tables["tuning_curves"], condition=condition)
        shown, preferred = points["numerosity"], points["preferred_numerosity"]
        beside = points[np.abs(numbers.searchsorted(shown) - numbers.searchsorted(preferred)) == 1]
        by_distance.plot(
            points.groupby((shown - preferred).abs())[column].mean(), color=colour, marker=marker, label=name
        )
        by_size.plot(beside.groupby("preferred_numerosity")[column].mean(), color=colour, marker=marker)
    by_distance.set(xlabel="Distance from the preferred number", ylabel="Response")
    by_distance.xaxis.set_major_locator(MaxNLocator(integer=True))
    by_size.set(xlabel="Preferred number (response to its neighbours)", xticks=spaced(numbers, 10))
    legend_above(figure)
    return figure


def rasters(tables: Tables, neurons: int, duration: int) -> Figure:
    shown = spaced(_numbers(tables), 3)
    figure, grid = panels(2, len(shown), height=1.7, sharex=True, sharey=True)
    figure.set_figwidth(10)
    for column, number in zip(grid.T, shown, strict=True):
        for axes, layer in zip(column, ("input", "output"), strict=True):
            spikes = where(tables["rasters"], number=number, layer=layer)
            axes.plot(
                spikes["ms"], spikes["neuron"], ".", color="black", markersize=3, markeredgewidth=0, rasterized=True
            )
            axes.set(xlim=(0, duration), ylim=(neurons, -1), title=f"{number}: {len(spikes):,} {layer} spikes")
        column[1].set_xlabel("Time (ms)")
    for axes in grid[:, 0]:
        axes.set_ylabel("Neuron, row by row")
    return figure


def maps(tables: Tables, size: int) -> Figure:
    figure, (row,) = panels(1, 3, height=2.2)
    figure.set_figwidth(9)
    units = where(tables["units"], condition=MAIN).set_index("unit").reindex(range(size**2))
    colours = _colours(figure, _numbers(tables), row[1:])
    rate = row[0].imshow(units["rate"].fillna(0).to_numpy().reshape(size, size), cmap="magma")
    figure.colorbar(rate, ax=row[0], label="Hz")
    for axes, column in zip(row[1:], ("preferred_numerosity", "held_out_preferred_numerosity"), strict=True):
        axes.imshow(units[column].to_numpy().reshape(size, size), cmap=colours.cmap, norm=colours.norm)
    for axes, title in zip(row, ("Mean rate", "Preference", "Preference on fresh images"), strict=True):
        axes.set(title=title, xticks=[], yticks=[])
    return figure


def sweep(tables: Tables) -> Figure:
    runs = tables["sweep"].assign(kept=lambda table: table["same_preference"] - table["chance_preference"])
    means = runs.groupby(["inhibition", "range_factor"])[list(_SWEEP)].mean()
    figure, (row,) = panels(1, len(_SWEEP), height=2.1, sharey=True)
    for axes, (column, (title, factor)) in zip(row, _SWEEP.items(), strict=True):
        grid = factor * means[column].unstack()
        is_percent = factor == 100
        top = 100 if is_percent else None
        axes.imshow(grid.clip(lower=0), cmap="Blues", vmin=0, vmax=top, alpha=0.6, origin="lower", aspect="auto")
        for (y, x), value in np.ndenumerate(grid.to_numpy()):
            axes.text(x, y, _cell_text(value, is_percent), ha="center", va="center", fontsize=8)
        axes.set_xticks(range(grid.shape[1]), [f"{value:g}×" for value in grid.columns])
        axes.set_yticks(range(len(grid)), [f"{value:g}" for value in grid.index])
        axes.set(title=title, xlabel="Range")
    row[0].set_ylabel("Strength")
    return figure


def _cell_text(value: float, is_percent: bool) -> str:
    if np.isnan(value):
        return "–"
    return f"{round(value)}" if is_percent or value >= 10 else f"{value:.2g}"


def learning(tables: Tables) -> Figure:
    figure, (row,) = panels(1, 3, height=2.1)
    figure.set_figwidth(10)
    numbers = _numbers(tables)
    colours = _colours(figure, numbers, row[:2])
    for axes, title, condition, colour in ((row[0], "Before", FIXED, GREY), (row[1], "After", AFTER_STDP, RED)):
        draw_curves(axes, where(tables["tuning_curves"], condition=condition), "scaled", colours)
        axes.set(title=title, xlabel="Number", ylim=(-0.05, 1.05), xticks=spaced(numbers, 10))
        shares = where(tables["preferences"], condition=condition, images="same").groupby("number")["share"].mean()
        row[2].plot(100 * shares, color=colour, marker="o", label=title)
    row[0].set_ylabel("Response, from 0 to 1")
    row[2].set(xlabel="Preferred number", ylabel="Neurons that fire (%)", xticks=spaced(numbers, 10), ylim=(0, None))
    row[2].legend()
    return figure
