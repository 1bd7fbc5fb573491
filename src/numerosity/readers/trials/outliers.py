"""Codes for a missing value, such as 999, and slips of typing, such as 2626 for 26. docs/analyze.md has the rules."""

import math
import re

import numpy as np
import pandas as pd

from numerosity.errors import InputError
from numerosity.readers import cells
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.words import words_of

CODE, SLIP = "a code for a missing value", "a likely slip of typing"
_CODE_DIGITS = re.compile(r"9{2,}(\.9+)?|9{2,}[78]|8{3,}|7{3,}")
_MOST_CODED = 0.2  # of the rows. A value that fills more may be part of the design
_COUNT_GAP, _CUE_GAP = 3, 10
_SLIP_FACTOR, _SLIP_SDS = 3, 5


def read_counts(rows: Rows, name: str) -> pd.Series:
    """Whole numbers, with NaN for an empty cell. The rows with a code or a slip are dropped."""
    counts = rows.numbers(name)
    if not rows.options.keep_outliers:
        counts = _drop(rows, counts, _is_code(rows, name, counts), name, CODE)
        counts = _drop(rows, counts, _is_far_above(counts, _COUNT_GAP), name, SLIP)
    return rows.require_amounts(counts, name, whole=True)


def read_cue(rows: Rows, name: str, counts: pd.Series) -> pd.Series:
    """A code or a slip is treated as an empty cell, so that the trial still counts where no cue is needed."""
    values = rows.numbers(name)
    if not rows.options.keep_outliers:
        # Under three items, a hull or a spacing can be zero.
        is_stray_zero = (values == 0) & (counts >= 3)
        is_stray_zero &= is_stray_zero.mean() <= _MOST_CODED and values.nunique() > 10
        values = _blank(rows, values, _is_code(rows, name, values) | is_stray_zero, name, CODE)
        values = _blank(rows, values, _is_far_above(values.where(counts >= 3), _CUE_GAP), name, SLIP)
    return rows.require_amounts(values, name)


def read_estimates(rows: Rows, name: str, counts: pd.Series, observers: pd.Series) -> pd.Series:
    """The estimates of the rows that are left. `observers` tells apart the subjects and their conditions."""
    is_number = pd.Series(cells.holds_numbers(rows.table[name]), rows.table.index)
    rows.drop(words_of(rows, name).isna() & ~is_number, "no response")
    is_text = ~is_number.loc[rows.table.index]
    if is_text.any():
        rows.drop(is_text, rows.list_cells(is_text, name, "no number"))
    estimates = rows.numbers(name)
    if not rows.options.keep_outliers:
        estimates = _drop(rows, estimates, _is_code(rows, name, estimates), name, CODE)
        rows.require_amounts(estimates, name)
        is_slip = _is_far_from_usual(estimates, counts.loc[estimates.index], observers.loc[estimates.index])
        estimates = _drop(rows, estimates, is_slip, name, SLIP)
    return rows.require_amounts(estimates, name)


def _drop(rows: Rows, values: pd.Series, is_outlier: pd.Series, name: str, reason: str) -> pd.Series:
    if is_outlier.any():
        rows.drop(is_outlier, rows.list_cells(is_outlier, name, reason))
    return values[~is_outlier]


def _blank(rows: Rows, values: pd.Series, is_outlier: pd.Series, name: str, reason: str) -> pd.Series:
    if is_outlier.any():
        rows.notes.append(f"{rows.list_cells(is_outlier, name, reason)}. Those cells count as empty.")
        rows.blanked[name] = [*rows.blanked.get(name, []), *values.index[is_outlier]]
    return values.mask(is_outlier)


def _is_code(rows: Rows, name: str, values: pd.Series) -> pd.Series:
    """A negative value, or one like 99 that lies apart from all others or is far commoner than any."""
    times_seen = values.value_counts()
    seen = times_seen.index.to_numpy()
    negatives = seen[seen < 0]
    codes = list(negatives) if len(negatives) <= 2 else []  # many different ones are no codes, and are refused
    repeated_or_whole = seen[(seen >= 99) & ((seen % 1 == 0) | (times_seen.to_numpy() > 1))]
    suspects = [value for value in repeated_or_whole if _CODE_DIGITS.fullmatch(f"{value:.12g}")]
    others = times_seen[(seen > 0) & ~np.isin(seen, suspects)]
    if len(others):
        for value in suspects:
            is_apart = value > 2 * others.index.max() or value < others.index.min() / 2
            is_too_common = len(others) >= 20 and times_seen[value] > 3 * others.max()
            if is_apart or is_too_common:
                codes.append(value)
    is_code = values.isin(codes)
    if is_code.mean() > _MOST_CODED and is_code.sum() > 2 and max(codes) > 0:
        raise InputError(
            f"{name} holds {max(codes):g} in {is_code.mean():.0%} of the rows, from {rows.place(is_code.idxmax())}. If "
            "that is a code for a missing value, empty those cells. If it is a real value, give --keep-outliers."
        )
    return is_code


def _is_far_above(values: pd.Series, gap: float) -> pd.Series:
    """The largest few values, if each is rare and `gap` times as large as all the rest."""
    positive = values[values > 0]
    most_slips = max(1, len(positive) // 50) if len(positive) >= 20 else 0
    largest = positive.nlargest(most_slips + 1).to_numpy()
    above_gap = np.flatnonzero(largest[:-1] > gap * largest[1:])
    slips = pd.Series(largest[: above_gap[-1] + 1] if len(above_gap) else [], dtype=float).value_counts()
    return values.isin(slips.index[slips <= 2])


def _is_far_from_usual(estimates: pd.Series, counts: pd.Series, observers: pd.Series) -> pd.Series:
    """Estimates that are off by a large factor, and by many robust SDs, from what is usual for the number and subject.

    Both numbers are raised by 1 before taking logs, so that zero has one.
    """
    log_counts = np.log1p(counts)
    errors = np.log1p(estimates) - log_counts
    if len(errors) < 10:
        return pd.Series(False, errors.index)
    bands = np.ceil(counts.rank(pct=True) * min(len(errors) // 10, 10))
    errors -= np.interp(log_counts, log_counts.groupby(bands).median(), errors.groupby(bands).median())
    by_observer = errors.groupby(observers)
    distances = (errors - by_observer.transform("median").where(by_observer.transform("size") >= 5, 0)).abs()
    # Larger numbers and weaker subjects are noisier, so the wider of the two spreads counts.
    median_distance = np.maximum(*(distances.groupby(group).transform("median") for group in (bands, observers)))
    robust_sd = 1.4826 * median_distance
    return distances > np.maximum(math.log(_SLIP_FACTOR), _SLIP_SDS * robust_sd)
