"""Recorded neurons: how many are selective for number, and their tuning."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from numerosity.report.analyze.figures import wide_figure
from numerosity.report.analyze.terms import Part, first_rows, interval_cells, key_columns
from numerosity.report.page import Chart, Finding, Section, titled
from numerosity.report.probe.tuning_figures import draw_curves, preference_colours
from numerosity.results.run import Run
from numerosity.results.spacing import spaced


def overall_findings(run: Run) -> Iterator[Finding]:
    neurons = run.tables["neurons"]
    tested, selective = neurons[neurons["note"] == ""], neurons[neurons["selective"]]
    has_controls = tested["p_set"].notna().any()
    controls = "and none of the stimulus set" if has_controls else "with no control set to rule out a cue"
    detail = (
        f"They have an effect of number at p < {run.settings['alpha']:g}, {controls}. With shuffled labels, "
        f"{tested['selective_when_shuffled'].sum():,} pass."
    )
    if len(tested) < len(neurons):
        detail += f" {len(neurons) - len(tested):,} more have too few trials to be tested."
    yield f"{len(selective):,} of {len(tested):,} neurons are number-selective.", detail
    if len(selective):
        same = (selective["first_half_preferred"] == selective["second_half_preferred"]).mean()
        yield (
            f"{same:.0%} of them prefer the same number in two halves of their trials.",
            "The halves are drawn at random, and the tuning curves use them too.",
        )


def sections(run: Run) -> Iterator[Section]:
    tables, neurons = run.tables, run.tables["neurons"]
    caption = (
        "Left: mean curves, with each neuron's preference taken from one half of its trials and its curve from the "
        "other. Right: preferences, from all trials."
    )
    parts: list[Part] = [Chart("tuning_curves", caption, partial(_tuning_figure, neurons, tables.get("tuning_curves")))]
    if "tuning_widths" in tables:
        widths = tables["tuning_widths"].rename(columns={"slope_low": "low", "slope_high": "high"})
        table = widths[key_columns(widths, "scale", "curves", "mean_r_squared")]
        parts.append("Gaussians fitted on four scales. The slope is of their width against the preferred number.")
        parts.append(titled(table.assign(slope=interval_cells(widths, "slope"))))
    yield Section("Tuning", parts)
    columns = ("neuron", "trials", "preferred_numerosity", "selective", "p_number", "p_set", "p_interaction", "note")
    method = "A two-way ANOVA of number and set, with type III sums of squares."
    yield Section("Neurons", [method, *first_rows(neurons[key_columns(neurons, *columns)], "neurons")])


def _tuning_figure(neurons: pd.DataFrame, curves: pd.DataFrame | None) -> Figure:
    figure, (tuning, preferences) = wide_figure(2)
    preferring = neurons.loc[neurons["selective"], "preferred_numerosity"].value_counts().sort_index()
    preferences.set(xlabel="Preferred numerosity", ylabel="Selective neurons")
    tuning.set(xlabel="Numerosity", ylabel="Response, scaled to 0–1")
    if len(preferring):
        colours = preference_colours(preferring.index.min(), preferring.index.max())
        preferences.bar(preferring.index, preferring, color=colours.to_rgba(preferring.index.to_numpy()))
        if curves is not None:
            draw_curves(tuning, curves, "scaled", colours)
            tuning.set_xticks(spaced(np.unique(curves["numerosity"]), 8))
    for axis in (preferences.xaxis, preferences.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True))
    return figure
