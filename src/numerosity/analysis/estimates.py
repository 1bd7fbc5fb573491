"""An estimate with its 95% interval, the usual intervals, and the long table that every analysis adds to."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

Z = float(special.ndtri(0.975))


class Estimate(NamedTuple):
    term: str
    estimate: float = math.nan
    se: float = math.nan
    low: float = math.nan  # of the 95% interval
    high: float = math.nan
    note: str = ""


def from_interval(term: str, estimate: float, low: float, high: float, note: str = "") -> Estimate:
    """The standard error is that of a normal interval of the same width."""
    is_bounded = math.isfinite(low) and math.isfinite(high)
    return Estimate(term, estimate, (high - low) / (2 * Z) if is_bounded else math.nan, low, high, note)


def from_error(term: str, estimate: float, se: float, quantile: float = Z) -> Estimate:
    return Estimate(term, estimate, se, estimate - quantile * se, estimate + quantile * se)


def t_quantile(df: float) -> float:
    """What takes the place of 1.96 in Student's 95% interval."""
    return float(special.stdtrit(df, 0.975))


def wilson(successes: Any, totals: Any) -> tuple[Any, Any]:
    """Wilson's (1927) 95% interval of a share, for numbers or arrays.

    With p the share and k = z²/totals, the ends are (p + k/2 ± √(k·p·(1 − p) + k²/4)) / (1 + k).
    """
    share, k = successes / totals, Z**2 / totals
    margin = np.sqrt(k * share * (1 - share) + k**2 / 4)
    return (share + k / 2 - margin) / (1 + k), (share + k / 2 + margin) / (1 + k)


def percent_correct(correct: float, total: float) -> Estimate:
    low, high = wilson(correct, total)
    return from_interval("accuracy", 100 * correct / total, 100 * low, 100 * high)


def accuracy(correct: pd.Series) -> tuple[float, tuple[float, float]]:
    """Per cent correct, with Wilson's 95% interval."""
    if correct.empty:
        return np.nan, (np.nan, np.nan)
    low, high = wilson(correct.sum(), len(correct))
    return 100 * correct.mean(), (100 * low, 100 * high)


def mean_interval(values: pd.Series) -> tuple[float, tuple[float, float]]:
    """The mean, with Student's 95% interval."""
    values = values.dropna()
    margin = t_quantile(len(values) - 1) * values.sem() if len(values) > 1 else np.nan
    return values.mean(), (values.mean() - margin, values.mean() + margin)


def fieller(weights: np.ndarray, covariance: np.ndarray, quantile: float = Z) -> np.ndarray:
    """weights[0] / weights[1], and the ends of Fieller's (1954) interval. NaN if the divisor may be zero.

    The interval holds each r for which (top − r·bottom)² ≤ quantile²·Var(top − r·bottom).
    """
    (top, bottom), scaled = weights, quantile**2 * covariance
    a, half_b, c = bottom**2 - scaled[1, 1], top * bottom - scaled[0, 1], top**2 - scaled[0, 0]
    if not a > 0:
        return np.full(3, np.nan)
    margin = math.sqrt(max(half_b**2 - a * c, 0))
    return np.array([top / bottom, (half_b - margin) / a, (half_b + margin) / a])


def estimates_table(rows: Iterable[tuple[str, str, Estimate]]) -> pd.DataFrame:
    """From (subject, name of the fit, estimate)."""
    table = pd.DataFrame(
        [(subject, *estimate, fit) for subject, fit, estimate in rows], columns=["subject", *Estimate._fields, "fit"]
    )
    return table.astype(dict.fromkeys(("estimate", "se", "low", "high"), float))
