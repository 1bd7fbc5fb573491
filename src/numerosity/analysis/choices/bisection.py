"""Few or many? The psychometric function of a bisection task, on a log scale of number."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from numerosity.analysis.binomial import Probit, fit_probit, profile_interval
from numerosity.analysis.choices.group import GroupEstimate, are_stable, group_table, population_weights
from numerosity.analysis.estimates import Z, estimates_table, from_interval
from numerosity.analysis.trials import POOLED, Tally, repeats, subjects_and_pool
from numerosity.analysis.tukey import tukey_hsd
from numerosity.results.tables import Tables

_QUARTILE = float(special.ndtri(0.75))
_TERMS = ("bisection_point", "weber_ratio", "sigma")


@dataclass(frozen=True)
class Psychometric:
    """P(many) = (1 − lapse)·Φ((log₂n − log₂bisection_point) / sigma) + lapse/2, with 95% profile intervals."""

    trials: int
    bisection_point: float = math.nan
    bisection_point_low: float = math.nan
    bisection_point_high: float = math.nan
    weber_ratio: float = math.nan  # half the distance between the curve's quartiles, over the bisection point
    weber_ratio_low: float = math.nan
    weber_ratio_high: float = math.nan
    sigma: float = math.nan  # in doublings. Negative for a curve that falls, and 0 for a step
    sigma_low: float = math.nan
    sigma_high: float = math.nan
    lapse: float = math.nan
    note: str = ""


def fit_psychometric(
    counts: np.ndarray, many: np.ndarray, totals: np.ndarray | None = None, lapse: float | None = None
) -> Psychometric:
    """`many` is how often that answer was given in each row, of `totals` (by default, of one).

    A `lapse` of None is estimated. Zero has no logarithm, so blanks are left out.
    """
    totals = np.ones(len(counts)) if totals is None else totals
    return _fit(*_by_number(counts, many, totals), lapse)[0]


def bisection_tables(
    trials: pd.DataFrame, lapse: float | None = None, anchors: tuple[float, float] | None = None
) -> Tables:
    """From `subject, count, choice`: `bisection` (the fits), `coefficients`, `group`, `shares` (of many) and `tukey`.

    `anchors` are the numbers taught as few and many. By default they are the smallest and largest shown.
    """
    counts, weights = trials["count"].to_numpy(dtype=float), repeats(trials)
    tally = Tally(counts[:, None], (trials["choice"] == "many").to_numpy(dtype=float) * weights, weights)
    few, many = anchors or (counts[counts > 0].min(initial=counts.max()), counts.max())
    means = {"geometric": math.sqrt(few * many), "arithmetic": (few + many) / 2}
    fit_rows: list[dict[str, Any]] = []
    share_rows, subject_curves, subject_fits = [], [], []
    for subject, rows in subjects_and_pool(trials):
        shown, said_many, totals = tally.of(rows)
        curve = _by_number(shown[:, 0], said_many, totals)
        summary, fit = _fit(*curve, lapse)
        fit_rows.append(
            {"subject": subject, **asdict(summary)}
            | {f"{name}_mean": mean for name, mean in means.items()}
            | {"agrees_with": agreement(summary.bisection_point_low, summary.bisection_point_high, means)}
        )
        for place in np.argsort(shown[:, 0]):
            share_rows.append((subject, shown[place, 0], int(totals[place]), said_many[place] / totals[place]))
        if subject != POOLED and len(curve[0]) > 1:
            subject_curves.append(curve)
            subject_fits.append(fit if math.isfinite(summary.bisection_point) else None)
    coefficients = estimates_table(
        (
            row["subject"],
            "psychometric",
            from_interval(term, row[term], row[f"{term}_low"], row[f"{term}_high"], row["note"]),
        )
        for row in fit_rows
        for term in _TERMS
    )
    shares = pd.DataFrame(share_rows, columns=["subject", "count", "trials", "share"])
    return {
        "coefficients": coefficients,
        "group": group_table(coefficients, _group_estimates(subject_curves, subject_fits, lapse)),
        "bisection": pd.DataFrame(fit_rows),
        "shares": shares,
        "tukey": tukey_hsd(shares[shares["subject"] != POOLED]),
    }


def agreement(low: float, high: float, means: dict[str, float]) -> str:
    """Which of the two means lie in a bisection point's interval."""
    if math.isnan(low):
        return ""
    inside = [name for name, mean in means.items() if low <= mean <= high]
    if len(inside) == 1:
        return inside[0]
    return "both" if inside else "neither"


def _by_number(counts: np.ndarray, many: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log₂ of each number that was shown, with its answers of many and its trials."""
    counts, many, totals = (np.asarray(values, dtype=float) for values in (counts, many, totals))
    is_used = (counts > 0) & (totals > 0)
    log_counts, level = np.unique(np.log2(counts[is_used]), return_inverse=True)
    return log_counts, np.bincount(level, many[is_used]), np.bincount(level, totals[is_used])


def _fit(
    log_counts: np.ndarray, many: np.ndarray, totals: np.ndarray, lapse: float | None
) -> tuple[Psychometric, Probit | None]:
    trials = round(totals.sum())
    if len(log_counts) < 2:
        return Psychometric(trials, note="needs two numerosities"), None
    if many.sum() in (0, totals.sum()):
        return Psychometric(trials, note="always the same answer"), None
    if lapse is None and len(log_counts) <= 3:
        lapse = 0  # two or three points cannot tell lapses from a shallow curve
    fit = fit_probit(np.column_stack([log_counts - log_counts.mean(), np.ones(len(log_counts))]), many, totals, lapse)
    slope, (least, most) = fit.weights[0], fit.interval(0)
    if least <= 0 <= most:
        return Psychometric(trials, lapse=fit.lapse, note="the answers do not reliably change with number"), fit
    flattest = min(least, most, key=abs)
    notes = ["the curve falls with number"] if slope < 0 else []
    if fit.is_separated:
        sigmas = np.array([0, *sorted([0, 1 / flattest])])
        notes.append("a step fits best")
    else:
        sigmas = 1 / np.array([slope, most, least])
    ratios = _weber_ratio(sigmas) if slope > 0 else np.full(3, np.nan)
    values = np.concatenate([_bisection_point(fit, log_counts, flattest), ratios, sigmas]).tolist()
    return Psychometric(trials, *values, lapse=fit.lapse, note="; ".join(notes)), fit  # type: ignore[misc]


def _bisection_point(fit: Probit, log_counts: np.ndarray, flattest_slope: float) -> np.ndarray:
    """With the ends of its profile-likelihood interval."""
    slope, intercept = fit.weights
    log_point = log_counts.mean() - intercept / slope
    if fit.is_separated:
        step, start = np.ptp(log_counts) / 10, flattest_slope
    else:
        gradient = np.array([intercept / slope, -1]) / slope
        step, start = min(Z * math.sqrt(gradient @ fit.covariance[:2, :2] @ gradient), 1), slope

    def root_lr(log_value: float) -> float:
        return fit.root_lr((log_counts - log_value)[:, None], 0, np.array([start]))

    with np.errstate(over="ignore"):
        return np.exp2([log_point, *profile_interval(root_lr, log_point, step, 20)])


def _weber_ratio(sigma: np.ndarray) -> np.ndarray:
    """The quartiles lie at the bisection point times 2^(±0.674·sigma), so half their distance is a sinh."""
    return np.sinh(np.minimum(_QUARTILE * math.log(2) * sigma, 700))


def _group_estimates(
    curves: list[tuple[np.ndarray, np.ndarray, np.ndarray]], fits: list[Probit | None], lapse: float | None
) -> Iterator[GroupEstimate]:
    """Nothing where the subjects' plain mean will do. Otherwise the curve of the population's mean weights."""
    clear_fits = [fit for fit in fits if fit]
    if len(fits) < 2 or (len(clear_fits) == len(fits) and are_stable(clear_fits)):
        return
    middle = np.mean([log_counts.mean() for log_counts, _, _ in curves])
    tallies = [(np.column_stack([x - middle, np.ones(len(x))]), many, totals) for x, many, totals in curves]
    mean_lapse = float(np.mean([fit.lapse for fit in clear_fits] or [lapse or 0]))
    weights = population_weights(tallies, mean_lapse)
    slope = weights.weight("slope", 0)
    point, high, low = np.exp2(np.clip(middle - weights.ratio(1, 0), -1000, 1000))
    yield weights.estimate(from_interval("bisection_point", point, low, high))
    is_clear = slope.low > 0 or slope.high < 0
    sigmas = 1 / np.array([slope.mean, slope.high, slope.low]) if is_clear else np.full(3, np.nan)
    ratios = _weber_ratio(sigmas) if slope.mean > 0 else np.full(3, np.nan)
    yield weights.estimate(from_interval("sigma", *sigmas))
    yield weights.estimate(from_interval("weber_ratio", *ratios))
