"""Figures of the connectedness task."""

import numpy as np
from matplotlib.figure import Figure

from numerosity.report.probe.tuning_figures import draw_curves, preference_colours
from numerosity.report.style import BLUE, GREEN, GREY, RED, SKY, legend_above, panels, short, some_of
from numerosity.results.tables import Tables, where

_SETS = {"zero-connected": (BLUE, "o"), "pins": (SKY, "^"), "two-connected": (RED, "s")}
_CONTRASTS = {
    "against zero-connected": ("Joined − plain", BLUE, "o"),
    "against pins": ("Joined − pins", SKY, "^"),
    "reverse": ("Reverse test: plain − joined", GREEN, "D"),
}
_MODEL = {"network": "model", "chosen_on": "zero-connected"}
_TICKS = [5, 9, 14, 18]


def estimates(tables: Tables) -> Figure:
    checks = where(tables["connectedness_checks"], **_MODEL).set_index("layer")
    layers = some_of(checks.index)
    figure, grid = panels(3, len(layers), height=1.6, sharey="row")
    colours = preference_colours(5, 18)
    for layer, (curves, counts, estimated) in zip(layers, grid.T, strict=True):
        rows = where(tables["connectedness_preferences"], layer=layer, **_MODEL)
        draw_curves(
            curves,
            where(tables["connectedness_curves"], layer=layer, set="zero-connected", **_MODEL),
            "scaled",
            colours,
        )
        curves.set(title=short(layer), xlabel="Numerosity", xticks=_TICKS)
        plain = where(rows, set="zero-connected")
        shares = 100 * plain["units"] / plain["units"].sum()
        counts.bar(
            plain["preferred_numerosity"],
            shares,
            color=colours.to_rgba(plain["preferred_numerosity"].to_numpy()),
        )
        counts.set(xlabel="Discovered", xticks=_TICKS)
        estimated.plot([5, 18], [5, 18], color=GREY, linewidth=0.8)
        for name, (colour, marker) in _SETS.items():
            points = where(rows, set=name)
            estimated.plot(
                points["preferred_numerosity"],
                points["estimated"],
                color=colour,
                marker=marker,
                markersize=2.5,
                linewidth=1,
                label=name,
            )
        estimated.set(
            title="holds" if checks.loc[layer, "passes"] else "does not hold",
            xlabel="Discovered",
            xticks=_TICKS,
            yticks=_TICKS,
        )
    for axes, label in zip(grid[:, 0], ("Response", "Units (%)", "Estimated"), strict=True):
        axes.set_ylabel(label)
    legend_above(figure)
    return figure


def shifts(tables: Tables) -> Figure:
    networks = tables["connectedness"].groupby("network", sort=False)
    layers = tables["connectedness"]["layer"].unique()
    figure, grid = panels(len(networks), 1, height=2.5, sharex=True, sharey=True)
    figure.set_figwidth(min(10, 5.5 + 0.7 * len(layers)))
    for axes, (network, table) in zip(grid.flat, networks, strict=True):
        axes.axhline(0, color=GREY, linewidth=0.8)
        for index, (contrast, (label, colour, marker)) in enumerate(_CONTRASTS.items()):
            rows = where(table, contrast=contrast)
            x = np.arange(len(rows)) + (index - 1) * 0.18
            axes.vlines(x, rows["low"], rows["high"], color=colour)
            axes.plot(x, rows["shift"], marker, color=colour, markersize=6, markerfacecolor="white")
            axes.plot(x, rows["shift"].where(rows["passes"]), marker, color=colour, markersize=6, label=label)
        axes.set(
            ylabel="Shift (dots)",
            title="Model" if network == "model" else "Untrained twin",
            xlim=(-0.6, len(layers) - 0.4),
        )
        axes.set_xticks(range(len(layers)), [short(layer) for layer in layers], rotation=90 if len(layers) > 7 else 0)
    legend_above(figure)
    return figure


def shifted_curves(tables: Tables, layer: str) -> Figure:
    groups = where(tables["connectedness_curves"], layer=layer, **_MODEL)
    figure, grid = panels(2, 7, height=1.4, sharex=True, sharey=True)
    for axes, preferred in zip(grid.flat, range(5, 19), strict=True):
        rows = where(groups, preferred_numerosity=preferred)
        for name, (colour, _) in _SETS.items():
            axes.plot(*where(rows, set=name)[["numerosity", "scaled"]].to_numpy().T, color=colour, label=name)
        axes.set(title=f"{preferred} (n = {rows['units'].max() if len(rows) else 0:,})", xticks=_TICKS, yticks=[0, 1])
    figure.supxlabel("Dots in the display", fontsize="medium")
    figure.supylabel("Response", fontsize="medium")
    legend_above(figure)
    return figure
