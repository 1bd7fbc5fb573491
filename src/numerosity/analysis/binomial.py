"""Probit regression with lapses, P = (1 − lapse)·Φ(offset + predictors @ weights) + lapse/2, and its intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from numerosity.analysis.estimates import Z
from numerosity.analysis.likelihood import ESTIMATE_LAPSE, LAPSE_PRIOR, MOST_LAPSE, maximize_likelihood

_UNBOUNDED = 100.0  # a standard error, in probits on a typical trial, that only separation gives


@dataclass(frozen=True)
class Probit:
    """A fitted model. `fixed_lapse` is None where the lapse rate was estimated."""

    predictors: np.ndarray
    offset: np.ndarray
    successes: np.ndarray
    totals: np.ndarray
    fixed_lapse: float | None
    weights: np.ndarray
    lapse: float
    log_likelihood: float  # without binomial coefficients, plus the log prior of an estimated lapse rate

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the weights and, last, the lapse rate: the inverse of the expected information, as in R's `glm`."""
        linear = self.offset + self.predictors @ self.weights
        p_yes, p_no, p_by_linear = probit_curve(linear, self.lapse)
        lapse_is_free = self.fixed_lapse is None and self.lapse > 0
        p_by_lapse = 0.5 - special.ndtr(linear) if lapse_is_free else np.zeros(len(linear))
        gradients = np.column_stack([self.predictors * p_by_linear[:, None], p_by_lapse])
        information = gradients.T @ (gradients * (self.totals / (p_yes * p_no))[:, None])
        information[-1, -1] += LAPSE_PRIOR / (2 - self.lapse) ** 2
        covariance = np.linalg.inv(information + np.diag(1e-11 * (1 + information.diagonal())))
        if not lapse_is_free:
            covariance[-1, -1] = 0
        return covariance

    @cached_property
    def errors(self) -> np.ndarray:
        return np.sqrt(np.abs(self.covariance.diagonal()[:-1]))

    @cached_property
    def is_separated(self) -> bool:
        """Whether a step fits best, so that the weights have no finite estimate."""
        return bool((self.errors * np.sqrt((self.predictors**2).mean(axis=0))).max() > _UNBOUNDED)

    def root_lr(self, predictors: np.ndarray, offset: np.ndarray | float, start: np.ndarray) -> float:
        """The root of the likelihood-ratio statistic, against the best fit of a narrower model."""
        lapse = ESTIMATE_LAPSE if self.fixed_lapse is None else self.fixed_lapse
        parameters = np.append(start, max(self.lapse, 0.02))
        narrower = maximize_likelihood(
            np.ascontiguousarray(predictors), self.offset + offset, self.successes, self.totals, parameters, lapse, True
        )
        return math.sqrt(2 * max(self.log_likelihood - narrower, 0.0))

    def interval(self, term: int) -> tuple[float, float]:
        """The 95% profile-likelihood interval of one weight. An end that the data do not bound is infinite."""
        is_other = np.arange(len(self.weights)) != term
        column, other_columns = self.predictors[:, term].copy(), np.ascontiguousarray(self.predictors[:, is_other])
        best, other_weights = self.weights[term], self.weights[is_other]
        unit = 1 / math.sqrt((column**2).mean())  # the weight that moves a typical trial by one probit
        if self.is_separated:
            # From a step, the way back is by shrinking all the weights together.
            def root_lr_at(value: float) -> float:
                scales = (0, abs(value / (best or 1)))
                return min(self.root_lr(other_columns, column * value, other_weights * scale) for scale in scales)

            return profile_interval(root_lr_at, best, max(abs(best) / 2, unit), 1e3 * unit)
        others_per_unit = self.covariance[term, :-1][is_other] / self.covariance[term, term]
        return profile_interval(
            lambda value: self.root_lr(other_columns, column * value, other_weights + others_per_unit * (value - best)),
            best,
            Z * min(self.errors[term], abs(best) + unit),
            1e3 * unit,
        )

    def lapse_interval(self) -> tuple[float, float]:
        if self.fixed_lapse is not None:
            return math.nan, math.nan
        start = np.zeros_like(self.weights) if self.is_separated else self.weights

        def root_lr_at(lapse: float) -> float:
            lapse = min(max(lapse, 0.0), MOST_LAPSE)
            narrower = maximize_likelihood(
                self.predictors, self.offset, self.successes, self.totals, np.append(start, lapse), lapse, True
            )
            return math.sqrt(2 * max(self.log_likelihood - narrower - LAPSE_PRIOR * math.log(1 - lapse / 2), 0.0))

        step = min(Z * math.sqrt(abs(self.covariance[-1, -1])), 0.1) or 0.05
        low, high = profile_interval(root_lr_at, self.lapse, step, MOST_LAPSE)
        return max(low, 0.0), min(high, MOST_LAPSE)


def probit_curve(linear: np.ndarray, lapse: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The probabilities of a success and of a failure, and the derivative of the first."""
    linear = np.clip(linear, -30, 30)
    p_yes, p_no = ((1 - lapse) * special.ndtr(signed) + lapse / 2 for signed in (linear, -linear))
    return p_yes, p_no, (1 - lapse) * np.exp(-(linear**2) / 2) / math.sqrt(2 * math.pi)


def fit_probit(
    predictors: np.ndarray,
    successes: np.ndarray,
    totals: np.ndarray,
    lapse: float | None,
    offset: np.ndarray | None = None,
) -> Probit:
    """The predictors are (rows, terms), with a column of ones if a bias is wanted. None estimates the lapse rate."""
    if offset is None:
        offset = np.zeros(len(totals))
    predictors, offset, successes, totals = (
        np.array(values, dtype=float, order="C") for values in (predictors, offset, successes, totals)
    )
    parameters = np.zeros(predictors.shape[1] + 1)
    best = maximize_likelihood(predictors, offset, successes, totals, parameters, float(lapse or 0), True)
    if lapse is None:
        # The likelihood can have two peaks: a shallow curve without lapses, and a steep one with them.
        steep = np.append(1.5 * parameters[:-1], 0.05)
        with_lapses = maximize_likelihood(predictors, offset, successes, totals, steep, ESTIMATE_LAPSE, True)
        if with_lapses > best + 1e-7:
            parameters, best = steep, with_lapses
    return Probit(predictors, offset, successes, totals, lapse, parameters[:-1], float(parameters[-1]), best)


def profile_interval(root_lr: Callable[[float], float], best: float, step: float, reach: float) -> tuple[float, float]:
    """Where `root_lr` rises to 1.96 on each side of `best`. An end farther than `reach` is infinite."""
    below = _distance_to_limit(lambda distance: root_lr(best - distance), step, reach)
    above = _distance_to_limit(lambda distance: root_lr(best + distance), step, reach)
    return best - below, best + above


def _distance_to_limit(root_lr: Callable[[float], float], distance: float, reach: float) -> float:
    """The root of the likelihood ratio is nearly a straight line, so secants find the limit fast."""
    inside, inside_value = 0.0, 0.0
    outside, outside_value = math.inf, math.inf
    for attempt in range(60):
        value = root_lr(distance)
        if abs(value - Z) < 2e-3:
            break
        if value > Z:
            outside, outside_value = distance, value
        else:
            inside, inside_value = distance, value
        if outside < math.inf:
            is_secant_step = attempt < 4 or attempt % 2 == 1  # bisection in between makes sure of convergence
            share = (Z - inside_value) / (outside_value - inside_value) if is_secant_step else 0.5
            distance = inside + share * (outside - inside)
            if outside - inside < 1e-4 * distance:
                break
        elif distance >= reach:
            return math.inf
        else:
            distance *= min(Z / max(value, 1e-9), 4) if attempt < 2 else 2
    return distance
