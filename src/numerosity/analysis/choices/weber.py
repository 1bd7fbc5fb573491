"""Weber fractions, fitted beside any bias toward a side or a style of display, which is no lack of precision.

P(b) = (1 − lapse)·Φ(difference / w + bias) + lapse/2, where the difference is
  (b − a) / √(a² + b²) for `weber_linear`, and
  ln(b/a) / √2 for `weber_log`, which leaves out pairs with a blank.
`weber_threshold` is larger/smaller − 1 where the log curve, without lapses or bias, reaches 75%.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import special

from numerosity.analysis.binomial import Probit, fit_probit
from numerosity.analysis.choices.group import GroupEstimate, PopulationWeights, population_weights
from numerosity.analysis.choices.weber_group import weber_population
from numerosity.analysis.estimates import Estimate, fieller, from_interval
from numerosity.analysis.trials import POOLED, Tally, repeats, subject_rows
from numerosity.results.trial_table import STYLE_PREFIX

STEP_NOTE = "a step fits best, as with a perfect score, so only the interval's near end is known"
_FEWEST_FOR_CHANCE = 5  # subjects. With fewer, hardly any mean slope is reliable
_LEAST_BIAS_SD = 0.1  # probits. Few trials often show no spread at all


@dataclass
class Fitted:
    """What one model of a comparison found: estimates for each subject and the pool, and for the population."""

    estimates: dict[str, list[Estimate]] = field(default_factory=dict)
    group: list[GroupEstimate] = field(default_factory=list)


def weber_fractions(trials: pd.DataFrame, styles: pd.DataFrame, lapse: float | None, fits_bias: bool) -> list[Fitted]:
    """The linear and the log model, from `subject, count_a, count_b, choice`, and the styles that bias the choices."""
    a, b = (trials[f"count_{side}"].to_numpy(dtype=float) for side in "ab")
    with np.errstate(divide="ignore", invalid="ignore"):
        differences = {"linear": (b - a) / np.hypot(a, b), "log": np.log(b / a) / math.sqrt(2)}
    return [
        _WeberModel(scale, trials, difference, styles, fits_bias, lapse).fit_all()
        for scale, difference in differences.items()
    ]


def reciprocal(term: str, fit: Probit, slope_interval: tuple[float, float], factor: float = 1.0) -> Estimate:
    """A Weber fraction of 1 / (factor·slope), where the slope is the fit's first weight."""
    least, most = slope_interval
    if most <= 0:
        return Estimate(term, note="the smaller number was preferred")
    low = 1 / (factor * most)
    if least <= 0:
        return from_interval(term, math.nan, low, math.inf, "not reliably above chance")
    high = 1 / (factor * least)
    if fit.is_separated:
        return from_interval(term, 0.0, 0.0, high, STEP_NOTE)
    return from_interval(term, 1 / (factor * fit.weights[0]), low, high)


def lapse_estimates(term: str, fit: Probit) -> list[Estimate]:
    """Empty where the lapse rate was fixed."""
    return [] if fit.fixed_lapse is not None else [from_interval(term, fit.lapse, *fit.lapse_interval())]


def group_weber_fraction(
    term: str,
    subjects: Sequence[tuple[np.ndarray, ...]],
    weights: PopulationWeights,
    bias: int | None,
    lapse: float | None,
) -> tuple[GroupEstimate, GroupEstimate]:
    """The population's mean w, and its share of guessers, from each subject's (predictors, chose_b, totals).

    The first predictor is the difference in units of w, and `bias` is the place of the side bias. Any other predictor
    is taken to shift the difference that is perceived, by as much as it does on average.
    """
    predictors, chose_b, totals = (np.concatenate(parts) for parts in zip(*subjects, strict=True))
    slope = weights.weight(term, 0)
    if slope.high < 0:  # the smaller number was preferred
        nothing = GroupEstimate(term, math.nan, math.nan, len(subjects), math.nan, math.nan)
        return nothing, replace(nothing, term="share_guessing")
    shifts = weights.mean / slope.mean if slope.low > 0 else np.eye(len(weights.mean))[0]
    bias_distribution = (0.0, 0.0)
    if bias is not None:
        shifts[bias] = 0
        bias_distribution = (weights.mean[bias], max(weights.sd[bias], _LEAST_BIAS_SD))
    subject = np.repeat(np.arange(len(subjects)), [len(rows[-1]) for rows in subjects])
    population = weber_population(subject, predictors @ shifts, chose_b, totals, bias_distribution, lapse)
    mean, low, high = population.mean
    if slope.low <= 0 and len(subjects) >= _FEWEST_FOR_CHANCE:  # not reliably above chance, so w has no upper limit
        high = math.inf
    if high == math.inf and mean > 1.5:
        mean = math.nan
    share, least, most = population.share_guessing
    return (
        GroupEstimate(term, mean, population.sd, len(subjects), low, high),
        GroupEstimate("share_guessing", share, math.nan, len(subjects), least, most),
    )


class _WeberModel:
    """One definition of w. Its predictors are the difference and then, if they are fitted, the bias and the styles."""

    def __init__(
        self,
        scale: str,
        trials: pd.DataFrame,
        difference: np.ndarray,
        styles: pd.DataFrame,
        fits_bias: bool,
        lapse: float | None,
    ) -> None:
        self._scale, self._lapse, self._styles = scale, lapse, list(styles)
        self._fits_bias = fits_bias and _has_both_signs(difference)
        self._is_used = np.isfinite(difference) & ((difference != 0) | self._fits_bias)
        self._subjects = subject_rows(trials)
        biases = [np.ones(len(trials)), *styles.to_numpy().T] if self._fits_bias else []
        totals = repeats(trials)
        chose_b = (trials["choice"] == "b").to_numpy() * totals
        self._tally = Tally(np.column_stack([difference, *biases]), chose_b, totals)

    def fit_all(self) -> Fitted:
        fitted, tallies, lapses = Fitted(), [], []
        for name, rows in self._subjects:
            tally = self._tally.of(rows[self._is_used[rows]])
            if tally[0][:, 0].any():
                fit = self._fit(*tally)
                fitted.estimates[name] = list(self._estimates(fit))
                tallies.append(tally)
                lapses.append(fit.lapse)
        pool, offset = self._tally.of(np.flatnonzero(self._is_used)), None
        if not pool[0][:, 0].any():
            return fitted
        if len(tallies) > 1:
            weights = population_weights(tallies, float(np.mean(lapses)))
            fitted.group = list(self._group_estimates(tallies, weights))
            if self._fits_bias:
                pool, offset = _with_own_biases(tallies, weights.subject_weights[:, 1] - weights.mean[1])
        fitted.estimates[POOLED] = list(self._estimates(self._fit(*pool, offset)))
        return fitted

    def _fit(
        self, predictors: np.ndarray, chose_b: np.ndarray, totals: np.ndarray, offset: np.ndarray | None = None
    ) -> Probit:
        lapse = self._lapse
        if lapse is None and _ratios_in(predictors[:, 0]) <= 2:
            lapse = 0  # one or two ratios cannot tell lapses from a shallow curve
        if not self._fits_bias or not _has_both_signs(predictors[:, 0]):
            return fit_probit(predictors[:, :1], chose_b, totals, lapse, offset)
        # Each bias gets two made-up trials, one each way. That keeps it finite where one side has no errors.
        made_up = np.eye(predictors.shape[1])[1:]
        ones = np.ones(len(made_up))
        if offset is not None:
            offset = np.append(offset, 0 * ones)
        return fit_probit(
            np.vstack([predictors, made_up]), np.append(chose_b, ones), np.append(totals, 2 * ones), lapse, offset
        )

    def _estimates(self, fit: Probit) -> Iterator[Estimate]:
        weber = reciprocal(f"weber_{self._scale}", fit, fit.interval(0))
        yield weber
        if self._scale == "log":
            yield _threshold(weber.estimate, weber.low, weber.high)._replace(note=weber.note)
        yield from lapse_estimates(f"lapse_{self._scale}", fit)
        if self._scale == "log":
            for place in range(1, len(fit.weights)):
                places = [place, 0]
                yield self._shift(place, fieller(fit.weights[places], fit.covariance[np.ix_(places, places)]))

    def _group_estimates(
        self, tallies: Sequence[tuple[np.ndarray, ...]], weights: PopulationWeights
    ) -> Iterator[GroupEstimate]:
        lapse = self._lapse
        if lapse is None and _ratios_in(np.concatenate([tally[0][:, 0] for tally in tallies])) <= 2:
            lapse = 0
        bias = 1 if self._fits_bias else None
        weber, guessing = group_weber_fraction(f"weber_{self._scale}", tallies, weights, bias, lapse)
        yield weber
        if self._scale == "log":
            yield weights.estimate(_threshold(weber.mean, weber.low, weber.high))
            yield guessing
            for place in range(1, len(weights.mean)):
                yield weights.estimate(self._shift(place, weights.ratio(place, 0)))

    def _shift(self, place: int, weight_over_slope: np.ndarray) -> Estimate:
        """A bias as a ratio of numbers: `pse` for the side, and for a style how many per cent more it seems to hold."""
        log_ratio = np.clip(math.sqrt(2) * weight_over_slope, -50, 50)
        if place == 1:
            term, values = "pse", np.exp(-log_ratio)
        else:
            term, values = f"shift_{self._styles[place - 2].removeprefix(STYLE_PREFIX)}", 100 * np.expm1(log_ratio)
        return from_interval(term, values[0], values[1:].min(), values[1:].max())


def _has_both_signs(difference: np.ndarray) -> bool:
    finite = difference[np.isfinite(difference)]
    return bool((finite > 0).any() and (finite < 0).any())


def _ratios_in(difference: np.ndarray) -> int:
    return len(np.unique(np.abs(difference[difference != 0]).round(9)))


def _threshold(weber: float, low: float, high: float) -> Estimate:
    with np.errstate(over="ignore"):
        ratios = np.expm1(special.ndtri(0.75) * math.sqrt(2) * np.array([weber, low, high]))
    return from_interval("weber_threshold", ratios[0], ratios[1], ratios[2])


def _with_own_biases(
    tallies: Sequence[tuple[np.ndarray, ...]], biases: np.ndarray
) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], np.ndarray]:
    """The pool's tally with each subject's bias as an offset. Opposite biases would otherwise flatten its curve."""
    predictors, chose_b, totals = (np.concatenate(parts) for parts in zip(*tallies, strict=True))
    offset = np.repeat(biases, [len(tally[-1]) for tally in tallies]).round(2)
    both, chose_b, totals = Tally(np.column_stack([predictors, offset]), chose_b, totals).of(np.arange(len(totals)))
    return (both[:, :-1], chose_b, totals), both[:, -1]
