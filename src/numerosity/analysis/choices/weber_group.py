"""The mean Weber fraction of a population, from a hierarchical model that keeps its weakest subjects.

A subject chooses b with P = (1 − lapse)·Φ(difference / w + bias) + lapse/2. Between subjects, w has a gamma
distribution, the bias a bell-shaped one, and the lapse rate an exponential one. Some share of the subjects only guess,
and have no w. Each subject's parameters are summed out on a grid, and so is the posterior of the population's four.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

_LOG_W = np.arange(math.log(0.005), math.log(20), 0.07)
_LAPSES = np.array([0, 0.01, 0.025, 0.05, 0.08, 0.12, 0.18, 0.28, 0.45])
_BIAS_STEPS = np.array([-5, -3.6, -2.6, -1.9, -1.3, -0.8, -0.4, 0, 0.4, 0.8, 1.3, 1.9, 2.6, 3.6, 5])  # in SDs
_MOST_LEVELS = 48

# The population's parameters: the log of the mean w, its coefficient of variation, the mean lapse rate, and the
# share who guess.
_RANGES = np.array([[math.log(0.01), math.log(5)], [0.05, 0.95], [0, 0.3], [0, 0.6]])
_GRID_POINTS = (24, 10, 8, 8)
# Their priors. The first is flat in log w for a sharp group, and flat in the slope 1/w for a weak one, whose data
# cannot rule out any large w. It tapers off beyond any w that is ever reported. The second is half-normal, and the last
# two are exponential.
_SHARP_W, _RARE_W = 0.15, 1.5
_TYPICAL_VARIATION, _TYPICAL_LAPSE, _TYPICAL_GUESSING = 0.4, 0.04, 0.05


@dataclass(frozen=True)
class WeberPopulation:
    """Each array has the posterior's median and the ends of its 95% interval."""

    mean: np.ndarray
    share_guessing: np.ndarray
    sd: float  # of w between subjects


def weber_population(
    subject: np.ndarray,
    difference: np.ndarray,
    chose_b: np.ndarray,
    totals: np.ndarray,
    bias: tuple[float, float],
    lapse: float | None,
) -> WeberPopulation:
    """Rows have a subject's number from 0, the signed difference in units of w, and how often b was chosen.

    `bias` has the mean and SD of the subjects' biases, in probits. A `lapse` of None is estimated.
    """
    lapses = _LAPSES if lapse is None else np.array([lapse])
    discriminating, guessing = _subject_likelihoods(subject, difference, chose_b, totals, bias, lapses)
    ranges = _RANGES
    for _ in range(5):
        points = (*_GRID_POINTS[:2], _GRID_POINTS[2] if lapse is None else 1, _GRID_POINTS[3])
        edges = [np.linspace(low, high, count + 1) for (low, high), count in zip(ranges, points, strict=True)]
        posterior = _posterior([(edge[1:] + edge[:-1]) / 2 for edge in edges], discriminating, guessing, lapses)
        marginals = [posterior.sum(axis=tuple(set(range(4)) - {axis})) for axis in range(4)]
        narrowed = np.array([_likely_range(*axis) for axis in zip(edges, marginals, strict=True)])
        if (np.diff(narrowed) > 0.6 * np.diff(ranges)).all():
            break
        ranges = narrowed
    log_mean, variation, _, share_guessing = (_quantiles(*axis) for axis in zip(edges, marginals, strict=True))
    mean = np.exp(log_mean)
    sd = mean[0] * variation[0]
    # An end that nears the grid's own was set by the grid, and not by the data.
    if log_mean[1] < _RANGES[0, 0] + 0.3:
        mean[1] = 0
    if log_mean[2] > _RANGES[0, 1] - 0.7:
        mean[2] = math.inf
    return WeberPopulation(mean, share_guessing, sd)


def _subject_likelihoods(
    subject: np.ndarray,
    difference: np.ndarray,
    chose_b: np.ndarray,
    totals: np.ndarray,
    bias: tuple[float, float],
    lapses: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each subject's likelihood at every lapse rate and w, and as a guesser, on a scale of the subject's own."""
    levels, level = _levels(difference, totals)
    subjects = subject.max() + 1
    cell = subject * len(levels) + level
    yes, shown = (np.bincount(cell, count, subjects * len(levels)).reshape(subjects, -1) for count in (chose_b, totals))
    bias_mean, bias_sd = bias
    steps = _BIAS_STEPS if bias_sd > 0 else np.zeros(1)
    biases = bias_mean + bias_sd * steps
    # A few subjects are biased far beyond the rest, so the tails are those of Student's t with 5 degrees of freedom.
    bias_prior = (1 + steps**2 / 5) ** -3 * (np.gradient(steps) if bias_sd > 0 else 1)
    bias_prior /= bias_prior.sum()

    linear = levels[:, None, None] * np.exp(-_LOG_W) + biases[:, None]  # level, bias, w
    curves = np.concatenate([special.ndtr(linear), special.ndtr(-linear)])[:, :, None, :]
    log_p = np.log((curves * (1 - lapses[:, None]) + lapses[:, None] / 2).clip(1e-12)).reshape(2 * len(levels), -1)
    # A guesser has either a bias like anyone's, or any liking for a side at all.
    b_choices, a_choices = yes.sum(axis=1), (shown - yes).sum(axis=1)
    usual = np.outer(b_choices, special.log_ndtr(biases)) + np.outer(a_choices, special.log_ndtr(-biases))
    any_liking = special.betaln(b_choices + 1, a_choices + 1)
    log_guessing = np.logaddexp(special.logsumexp(usual, axis=1, b=bias_prior), any_liking) - math.log(2)
    if bias_sd == 0 and bias_mean == 0:  # the table has no sides, so a liking for b would be a liking for more
        log_guessing = usual[:, 0]

    discriminating, guessing = np.empty((subjects, len(lapses), len(_LOG_W))), np.empty(subjects)
    counts = np.hstack([yes, shown - yes])
    for start in range(0, subjects, 64):
        batch = slice(start, start + 64)
        log_likelihood = counts[batch] @ log_p
        scale = np.maximum(log_likelihood.max(axis=1), log_guessing[batch])
        likelihood = np.exp((log_likelihood - scale[:, None]).clip(-60).astype(np.float32))
        summed_over_bias = bias_prior.astype(np.float32) @ likelihood.reshape(len(scale), len(biases), -1)
        discriminating[batch] = summed_over_bias.reshape(len(scale), len(lapses), -1)
        guessing[batch] = np.exp(log_guessing[batch] - scale)
    return discriminating, guessing


def _levels(difference: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct differences, or the means of narrow bins of them, and each row's place among those."""
    levels, level = np.unique(difference.round(9), return_inverse=True)
    if len(levels) <= _MOST_LEVELS:
        return levels, level
    # Bins are narrowest near zero, where the curve of a precise subject is steep.
    root = np.sign(levels) * np.sqrt(np.abs(levels))
    bins = np.round(root / np.abs(root).max() * _MOST_LEVELS / 2)
    level = np.unique(bins, return_inverse=True)[1][level]
    return np.bincount(level, difference * totals) / np.bincount(level, totals), level


def _posterior(
    axes: list[np.ndarray], discriminating: np.ndarray, guessing: np.ndarray, lapses: np.ndarray
) -> np.ndarray:
    log_mean, variation, mean_lapse, share_guessing = axes
    log_over_mean = _LOG_W - log_mean[:, None, None]
    w_prior = special.softmax((log_over_mean - np.exp(log_over_mean)) / variation[:, None] ** 2, axis=-1)
    lapse_edges = np.concatenate([[0], (lapses[1:] + lapses[:-1]) / 2, [np.inf]])
    lapse_prior = -np.diff(np.exp(-lapse_edges / mean_lapse[:, None]))
    log_posterior = np.zeros([len(axis) for axis in axes])
    for start in range(0, len(guessing), 64):
        batch = slice(start, start + 64)
        likelihood = (lapse_prior @ discriminating[batch]).reshape(-1, len(_LOG_W)) @ w_prior.reshape(-1, len(_LOG_W)).T
        likelihood = likelihood.reshape(-1, len(mean_lapse), len(log_mean), len(variation))
        for place, share in enumerate(share_guessing):
            mixed = (1 - share) * likelihood + share * guessing[batch, None, None, None]
            log_posterior[..., place] += np.log(mixed).sum(axis=0).transpose(1, 2, 0)
    log_posterior -= (np.log1p(np.exp(log_mean) / _SHARP_W) + np.exp(log_mean) / _RARE_W)[:, None, None, None]
    log_posterior -= 0.5 * (variation[:, None, None] / _TYPICAL_VARIATION) ** 2
    log_posterior -= mean_lapse[:, None] / _TYPICAL_LAPSE + share_guessing / _TYPICAL_GUESSING
    return np.exp(log_posterior - log_posterior.max())


def _likely_range(edges: np.ndarray, mass: np.ndarray) -> tuple[float, float]:
    """The cells that hold any real part of the posterior, and half a cell more on each side."""
    likely = np.flatnonzero(mass > 2e-3 * mass.max())
    margin = (edges[1] - edges[0]) / 2
    return max(edges[likely[0]] - margin, edges[0]), min(edges[likely[-1] + 1] + margin, edges[-1])


def _quantiles(edges: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """The median and the ends of the 95% interval."""
    return np.interp([0.5, 0.025, 0.975], np.cumsum([0, *mass]) / mass.sum(), edges)
