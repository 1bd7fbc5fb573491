"""How accuracy in a comparison depends on ratio, distance, size and congruency, in percentage points."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from numerosity.analysis.choices.dewind import independent_columns
from numerosity.analysis.estimates import Estimate, Z, from_error, percent_correct


def accuracy_effects(
    small: np.ndarray, large: np.ndarray, correct: np.ndarray, totals: np.ndarray
) -> Iterator[Estimate]:
    """Accuracy, and its points for each 0.1 of small/large, and for each item of distance and of the smaller count."""
    yield percent_correct(correct.sum(), totals.sum())
    regressions = ({"ratio_effect": 10 * small / large}, {"distance_effect": large - small, "size_effect": small})
    for regression in regressions:
        terms, columns = list(regression), np.column_stack(list(regression.values()))
        kept = [place - 1 for place in independent_columns(np.column_stack([np.ones(len(small)), columns]))[1:]]
        if not kept:
            continue
        if correct.sum() in (0, totals.sum()):  # no effect, and no variation from which to judge its error
            yield from (Estimate(terms[place], 0.0) for place in kept)
            continue
        slopes, errors = accuracy_slopes(columns[:, kept], correct, totals)
        for place, slope, error in zip(kept, slopes, errors, strict=True):
            yield from_error(terms[place], slope, error)


def distance_and_size(trials: pd.DataFrame) -> dict[str, tuple[float, tuple[float, float]]]:
    """Points of accuracy for each item of `distance` and of `size` (the smaller count), with 95% intervals."""
    counts = trials.loc[trials["count_a"] != trials["count_b"], ["count_a", "count_b"]]
    if len(counts) < 4:
        return dict.fromkeys(("distance", "size"), (np.nan, (np.nan, np.nan)))
    size = counts.min(axis=1)
    correct = trials.loc[counts.index, "correct"].to_numpy(dtype=float)
    slopes, errors = accuracy_slopes(np.column_stack([counts.max(axis=1) - size, size]), correct, np.ones(len(size)))
    return {
        name: (slope, (slope - Z * error, slope + Z * error))
        for name, slope, error in zip(("distance", "size"), slopes, errors, strict=True)
    }


def accuracy_slopes(predictors: np.ndarray, correct: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points of accuracy for each unit of each predictor, by least squares, and White's (HC0) standard errors.

    A row stands for `totals` trials.
    """
    design = np.column_stack([predictors, np.ones(len(totals))])
    inverse = np.linalg.pinv(design.T @ (design * totals[:, None]), hermitian=True) @ design.T
    slopes = inverse @ correct
    fitted = design @ slopes
    squared_residuals = correct * (1 - fitted) ** 2 + (totals - correct) * fitted**2
    return 100 * slopes[:-1], 100 * np.sqrt(inverse**2 @ squared_residuals)[:-1]


def congruency_effects(
    cues: Sequence[str], congruency: np.ndarray, ratio_level: np.ndarray, correct: np.ndarray, totals: np.ndarray
) -> Iterator[Estimate]:
    """Points of accuracy where the larger number has more of the cue, over where it has less.

    `congruency` is (rows, cues): 1, −1, or 0 where the cue is equal. Easy ratios are more often congruent, so the
    difference is taken within each ratio. This is Mantel and Haenszel's risk difference, with Sato's (1989) variance.
    """
    cells = 3 * (ratio_level.max() + 1)
    for cue, signs in zip(cues, congruency.T, strict=True):
        cell = 3 * ratio_level + signs + 1
        right, shown = (np.bincount(cell, counts, cells).reshape(-1, 3) for counts in (correct, totals))
        has_both = (shown[:, 0] > 0) & (shown[:, 2] > 0)
        if not has_both.any():
            continue
        # As in Sato: x correct of n trials, with 0 for incongruent and 1 for congruent.
        (x0, _, x1), (n0, _, n1) = right[has_both].T, shown[has_both].T
        n = n0 + n1
        weight = (n0 * n1 / n).sum()
        gain = ((x1 * n0 - x0 * n1) / n).sum() / weight
        p = (n1**2 * x0 - n0**2 * x1 + n1 * n0 * (n0 - n1) / 2) / n**2
        q = (x1 * (n0 - x0) + x0 * (n1 - x1)) / (2 * n)
        variance = (gain * p + q).sum() / weight**2
        error = math.sqrt(variance) if variance > 1e-15 else math.nan
        yield from_error(f"congruency_{cue}", 100 * gain, 100 * error)
