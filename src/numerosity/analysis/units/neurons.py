"""Recorded neurons, under the criterion and with the tuning fits that network units get."""

from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.judge import CHANCE, UNKNOWN
from numerosity.analysis.predictors import NUMBER
from numerosity.analysis.units.anova import anova
from numerosity.analysis.units.moments import CellMoments
from numerosity.analysis.units.tuning import Selection, describe_tuning
from numerosity.results.tables import Tables

_COLUMNS = [
    "neuron", "trials", "f_number", "p_number", "p_set", "p_interaction", "eta_squared", "preferred_numerosity",
    "selective", "selective_when_shuffled", "first_half_preferred", "second_half_preferred", "note",
]  # fmt: skip


def neuron_tables(trials: pd.DataFrame, alpha: float, seed: int) -> Tables:
    """From `subject` (the neuron), `count`, `spikes` and `set`, with any number of trials in each cell.

    The criterion uses all of a neuron's trials. The tuning curves take each preference from a random half of them,
    and the curve from the other half.
    """
    random, rows, half_curves = np.random.default_rng(seed), [], []
    numerosities = np.unique(trials["count"])
    for name, neuron_trials in trials.groupby("subject", sort=False, observed=True):
        row, curves = _neuron(neuron_trials, alpha, random)
        rows.append({"neuron": name, "trials": len(neuron_trials)} | row)
        if row["selective"] and curves.shape[1] == len(numerosities):
            half_curves.append(curves)
    neurons = pd.DataFrame(rows, columns=_COLUMNS)
    tables = {"neurons": neurons, "verdicts": pd.DataFrame([_verdict(row, alpha) for row in rows])}
    if half_curves:
        tables |= _tuning(np.stack(half_curves, axis=2), numerosities, alpha)
    return tables


def _neuron(trials: pd.DataFrame, alpha: float, random: np.random.Generator) -> tuple[dict[str, Any], np.ndarray]:
    """One neuron's row of the table, and its (2, numerosities) split-half curves."""
    numerosities, level = np.unique(trials["count"], return_inverse=True)
    in_set, sets = pd.factorize(trials["set"])
    spikes = trials["spikes"].to_numpy(dtype=float)
    # The second unit is the same neuron with its trials shuffled, which shows what chance gives.
    moments = CellMoments(len(numerosities), len(sets), units=2)
    moments.add(np.column_stack([spikes, random.permutation(spikes)]), level, in_set)
    if len(numerosities) < 2 or moments.counts.min() == 0 or moments.counts.sum(axis=1).min() <= len(sets):
        note = "not tested: it needs two numerosities, each in every set, and repeats of each"
        return {"selective": False, "selective_when_shuffled": False, "note": note}, np.zeros((2, 0))
    result = anova(moments)
    curves = _split_half_curves(spikes, level, in_set, random)
    row = {
        "f_number": result.number.f[0],
        "p_number": result.number.p[0],
        "p_set": result.set.p[0] if result.set else np.nan,
        "p_interaction": result.interaction.p[0] if result.interaction else np.nan,
        "eta_squared": result.number.partial_eta_squared[0],
        "preferred_numerosity": numerosities[moments.curves(np.array([0])).argmax()],
        "note": "",
    }
    row["selective"], row["selective_when_shuffled"] = result.selective(alpha)
    row["first_half_preferred"], row["second_half_preferred"] = numerosities[curves.argmax(axis=1)]
    return row, curves


def _split_half_curves(
    spikes: np.ndarray, level: np.ndarray, in_set: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """The mean spike count at each numerosity, in two random halves that divide each cell's trials evenly."""
    half_of_trial = np.empty(len(spikes), dtype=int)
    half_of_trial[np.lexsort((random.random(len(spikes)), in_set, level))] = np.arange(len(spikes)) % 2
    curves = []
    for half in (0, 1):
        in_half = half_of_trial == half
        curves.append(np.bincount(level, spikes * in_half) / np.bincount(level, in_half))
    return np.stack(curves)


def _verdict(neuron: dict[str, Any], alpha: float) -> dict[str, str]:
    if neuron["note"]:
        verdict, reason = UNKNOWN, neuron["note"]
    elif not neuron["p_number"] < alpha:
        verdict, reason = CHANCE, "no effect of number"
    elif np.isnan(neuron["p_set"]):
        verdict, reason = UNKNOWN, "an effect of number, but no control set"
    elif neuron["selective"]:
        verdict, reason = NUMBER, "an effect of number, and none of the stimulus set"
    else:
        verdict, reason = UNKNOWN, "an effect of number, but also of the stimulus set"
    return {"subject": neuron["neuron"], "verdict": verdict, "reason": reason}


def _tuning(halves: np.ndarray, numerosities: np.ndarray, alpha: float) -> Tables:
    """`halves` are (2, numerosities, neurons) mean responses."""
    first_half, second_half = halves
    neurons = first_half.shape[1]
    selection = Selection(
        tested=neurons,
        silent=0,
        number_effect=neurons,
        units=np.arange(neurons),
        preferred=first_half.argmax(axis=0),
        curves=first_half,
        effect_size=np.full(neurons, np.nan),
    )
    # Neurons share no trials, so their mean curves stand in for observations. Only the tables of curves are kept.
    held_out = CellMoments(len(numerosities), 1, neurons)
    held_out.add(np.vstack([second_half, second_half]), np.tile(np.arange(len(numerosities)), 2))
    shift = 1 if numerosities[0] == 0 else 0  # zero has no logarithm
    described = describe_tuning(selection, held_out, numerosities + shift, alpha)
    tables = {name: described[name] for name in ("tuning_curves", "tuning_fits", "tuning_widths")}
    for table in tables.values():
        table[table.columns.intersection(["preferred_numerosity", "numerosity"])] -= shift
    return tables
