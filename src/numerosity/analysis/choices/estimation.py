"""How many? Bias, the power law, scalar variability and the subitizing range."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from numerosity.analysis.choices.group import group_table
from numerosity.analysis.estimates import Estimate, estimates_table, from_error, from_interval, t_quantile
from numerosity.analysis.trials import subjects_and_pool
from numerosity.analysis.verdict import bisection_verdicts
from numerosity.results.tables import Tables

EXACT = 0.9
"""A number is subitized if it, and each smaller one that was shown, is named exactly this often."""


def estimation_tables(trials: pd.DataFrame) -> Tables:
    """From `subject, count, estimate`: `coefficients`, `group`, and `by_count` to plot."""
    all_counts, all_answers = (trials[name].to_numpy(dtype=float) for name in ("count", "estimate"))
    estimates: list[tuple[str, str, Estimate]] = []
    points: list[tuple] = []
    for subject, rows in subjects_and_pool(trials):
        counts, answers = all_counts[rows], all_answers[rows]
        if counts.any():
            fitted = _estimates(counts[counts > 0], answers[counts > 0])
            estimates += [(subject, "estimation", estimate) for estimate in fitted]
        shown, level, sizes = np.unique(counts, return_inverse=True, return_counts=True)
        means = np.bincount(level, answers) / sizes
        sds = np.sqrt(np.bincount(level, (answers - means[level]) ** 2) / np.where(sizes > 1, sizes - 1, np.nan))
        share_exact = np.bincount(level, answers == counts) / sizes
        points += zip([subject] * len(shown), shown, sizes, means, sds, share_exact, strict=True)
    coefficients = estimates_table(estimates)
    by_count = pd.DataFrame(points, columns=["subject", "count", "trials", "mean", "sd", "exact"])
    return {"coefficients": coefficients, "group": group_table(coefficients), "by_count": by_count}


def estimation_verdicts(trials: pd.DataFrame, cues: Sequence[str]) -> Tables:
    """Each estimate counts as high or low, by its subject's median."""
    estimates = trials["estimate"]
    by_subject = estimates.groupby(trials.get("subject", np.zeros(len(trials))), observed=True)
    is_high = (estimates >= by_subject.transform("median")) & (estimates > by_subject.transform("min"))
    return bisection_verdicts(trials.assign(choice=np.where(is_high, "many", "few")), cues)


def _estimates(counts: np.ndarray, answers: np.ndarray) -> Iterator[Estimate]:
    if len(counts) < 4:
        yield Estimate("bias", note="needs four trials")
        return
    yield _bias(counts, answers)
    subitizing = _subitizing_range(counts, answers)
    yield subitizing
    # Subitized numbers have no error, and would hide the law that the larger ones follow.
    is_beyond = ~(counts <= subitizing.estimate)
    if len(np.unique(counts[is_beyond])) >= 3:
        counts, answers = counts[is_beyond], answers[is_beyond]
    yield from _power_law(np.log(counts[answers > 0]), np.log(answers[answers > 0]))
    yield _coefficient_of_variation(counts, answers)


def _bias(counts: np.ndarray, answers: np.ndarray) -> Estimate:
    """The mean of estimate/count − 1, in per cent.

    The numbers shown are fixed by the design, so its error comes from the variance within each number.
    """
    errors = 100 * (answers / counts - 1)
    _, level, sizes = np.unique(counts, return_inverse=True, return_counts=True)
    if sizes.min() < 2:
        level, sizes = np.zeros_like(level), np.array([len(level)])
    squares = np.bincount(level, (errors - (np.bincount(level, errors) / sizes)[level]) ** 2)
    standard_error = math.sqrt(squares @ (sizes / (sizes - 1))) / len(errors)
    return from_error("bias", errors.mean(), standard_error, t_quantile(len(errors) - len(sizes)))


def _subitizing_range(counts: np.ndarray, answers: np.ndarray) -> Estimate:
    shown, level, sizes = np.unique(counts, return_inverse=True, return_counts=True)
    if shown[0] > 3:
        return Estimate("subitizing_range", note="needs numbers below 4")
    exact, ranges = np.bincount(level, answers == counts), np.append(0, shown)
    best = int(np.cumprod(exact >= EXACT * sizes).sum())
    # The chance that the range reaches each number, under Jeffreys' prior for each share.
    reaches = np.cumprod(1 - special.betainc(exact + 0.5, sizes - exact + 0.5, EXACT))
    low, high = min(int((reaches > 0.975).sum()), best), max(int((reaches > 0.025).sum()), best)
    note = "every number shown was named exactly" if best == len(shown) else ""
    return from_interval("subitizing_range", ranges[best], ranges[low], ranges[high], note)


def _power_law(log_counts: np.ndarray, log_answers: np.ndarray) -> Iterator[Estimate]:
    """estimate = scale·count^exponent, by least squares on the logs, with MacKinnon and White's HC2 errors."""
    if len(log_counts) < 4 or np.ptp(log_counts) == 0:
        yield Estimate("exponent", note="needs two numerosities")
        return
    design = np.column_stack([log_counts, np.ones(len(log_counts))])
    inverse = np.linalg.inv(design.T @ design) @ design.T
    weights, leverage = inverse @ log_answers, (design * inverse.T).sum(axis=1)
    errors = np.sqrt(inverse**2 @ ((log_answers - design @ weights) ** 2 / np.maximum(1 - leverage, 1e-9)))
    quantile = t_quantile(len(log_counts) - 2)
    yield from_error("exponent", weights[0], errors[0], quantile)
    yield from_interval("scale", *np.exp(weights[1] + np.array([0, -1, 1]) * quantile * errors[1]))


def _coefficient_of_variation(counts: np.ndarray, answers: np.ndarray) -> Estimate:
    """The root mean square of each number's SD over its mean. The interval is on the log, and needs no normality."""
    _, level, sizes = np.unique(counts, return_inverse=True, return_counts=True)
    means, level_size = (np.bincount(level, answers) / sizes)[level], sizes[level]
    is_usable = (level_size > 1) & (means > 0)
    if is_usable.sum() < 4:
        return Estimate("coefficient_of_variation", note="needs repeats of a number")
    deviations = answers[is_usable] / means[is_usable] - 1
    correction = level_size[is_usable] / (level_size[is_usable] - 1)  # deviations from one mean are not independent
    squares = deviations**2 * correction
    if not squares.any():
        return Estimate("coefficient_of_variation", 0.0)
    # An error moves the mean as well as the spread.
    influence = (squares / squares.mean() / 2 - deviations) * np.sqrt(correction)
    margin = t_quantile(len(squares) - 1) * influence.std(ddof=1) / math.sqrt(len(squares))
    return from_interval("coefficient_of_variation", *math.sqrt(squares.mean()) * np.exp([0, -margin, margin]))
