"""The connectedness task's part of a probe's report."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.page import Chart, Finding, Section, listing
from numerosity.report.probe import connectedness_figures
from numerosity.report.probe.stimuli import examples_chart
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where

ORDER = 50
_HEADINGS = {
    "layer": "Layer",
    "contrast": "Contrast",
    "shift": "Shift (dots)",
    "low": "95% from",
    "high": "to",
    "cohens_d": "Cohen's d",
    "p": "p",
}
_UNITS_WORTH_AVERAGING = 10


def findings(run: Run) -> Iterator[Finding]:
    layers = run.tables["layers"].set_index("layer")
    readable = layers[layers["preferences_hold"]]
    if readable.empty:
        yield (
            "Whether joined dots count as fewer cannot be told.",
            "In no layer do the preferred numerosities hold on new images, and a shift can only show where they do.",
        )
        return
    fewer = readable[(readable["shift_low"] > 0) & (readable["shift_against_pins_low"] > 0)]
    if len(fewer):
        headline = f"Joining dots makes the model see fewer in {listing(fewer.index)}."
    else:
        headline = "Joining dots does not make the model see fewer than both controls in any layer."
    shifts = [
        f"{layer} {row['shift']:+.2f} (95% interval {row['shift_low']:.2f} to {row['shift_high']:.2f}; "
        f"{row['shift_against_pins']:+.2f} against lines that join nothing)"
        for layer, row in readable.iterrows()
    ]
    evidence = f"With two pairs joined, units peak at this many more dots: {'; '.join(shifts)}."
    evidence += " Counting objects would give up to +2."
    unreadable = layers.index.difference(readable.index, sort=False)
    if len(unreadable):
        evidence += f" In {listing(unreadable)}, preferences do not hold on new images, so no shift is read."
    twin = where(run.tables["connectedness"], network="untrained")
    if len(twin):
        shifted = twin[twin["passes"] & (twin["low"] > 0) & (twin["contrast"] != "reverse")]["layer"]
        against_both_controls = shifted[shifted.duplicated()]
        evidence += f" An untrained copy sees fewer in {listing(against_both_controls) or 'no layer'}."
    yield headline, evidence


def stimulus_charts(run: Run) -> Iterator[Chart]:
    caption = "The three test sets of the connectedness task. They share dots and line lengths."
    yield examples_chart(run, "connectedness", caption)


def sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    parts: list[str | Chart | pd.DataFrame] = [
        Chart(
            "estimated_preferences",
            "Top: tuning to new plain dots, from preference 5 (purple) to 18 (yellow). Middle: the preferences found "
            "on the discovery set. Bottom: those estimated again on each test set. A shift is read only where the "
            "dark blue line follows the diagonal.",
            partial(connectedness_figures.estimates, tables),
        ),
        Chart(
            "shifts",
            "Shift in preferred numerosity, with 95% intervals over displays. If joined dots count as fewer, the "
            "first two are positive and the reverse test is negative. Hollow marks are layers whose preferences do "
            "not hold: do not read them.",
            partial(connectedness_figures.shifts, tables),
        ),
    ]
    shifts = where(tables["connectedness"], network="model", passes=True)
    if len(shifts):
        rounded = {column: shifts[column].map("{:.2f}".format) for column in ("shift", "low", "high", "cohens_d")}
        layer = _layer_to_draw(tables, shifts["layer"])
        parts += [
            shifts.assign(**rounded)[list(_HEADINGS)].rename(columns=_HEADINGS),
            "Cohen's d and p come from a paired t test over the groups of units with each preference.",
            Chart(
                "shifted_curves",
                f"Each group of {layer} by its discovered preference, with its number of units. A red curve that lies "
                "to the right needs more dots for the same response.",
                partial(connectedness_figures.shifted_curves, tables, layer),
            ),
        ]
    yield Section("Connectedness", parts)


def _layer_to_draw(tables: Tables, layers: pd.Series) -> str:
    """The one with the most groups of a size worth averaging, and of those the deepest."""
    groups = where(tables["connectedness_preferences"], network="model", chosen_on="zero-connected", set="pins")
    large_groups = groups[groups["units"] >= _UNITS_WORTH_AVERAGING]
    return str(max(layers[::-1], key=lambda layer: len(where(large_groups, layer=layer))))


def methods(run: Run) -> list[str]:
    task = run.settings["tasks"]["connectedness"]
    return [
        "Following Zhou et al. (2021), black 12 px dots on white showed 5 to 18.",
        f"Units were chosen by a one-way ANOVA (p < {task['alpha']}) on {task['discovery']:,} displays for each "
        f"numerosity, and tested on {task['test']:,} new ones, each shown plain, with two pairs of dots joined by "
        "lines, and with lines of the same lengths that hung from one dot.",
        "The preference of each group of units was estimated as the centre of a Gaussian on log₂n.",
        "Shifts are mean differences between these estimates, with 95% bootstrap intervals over displays, and were "
        "read only in layers whose estimates matched the discovered preferences (r ≥ 0.8, mean error ≤ 2 dots).",
        "A reverse test chose the units on joined displays.",
    ]
