"""Least-squares Gaussian fits to tuning curves."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numerosity.kernels import kernel
from numerosity.threads import over_ranges

SCALES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": np.asarray,
    "power 1/2": np.sqrt,
    "power 1/3": np.cbrt,
    "log2": np.log2,
}


@dataclass(frozen=True)
class GaussianFit:
    """One value for each curve, in the units of x. NaN where a curve is flat or missing."""

    centre: np.ndarray
    sigma: np.ndarray
    r_squared: np.ndarray


def unit_range(curves: np.ndarray, like: np.ndarray | None = None) -> np.ndarray:
    """Curves along the last axis, scaled so that they (or the curves in `like`) run from 0 to 1."""
    like = curves if like is None else like
    span = np.ptp(like, axis=-1, keepdims=True)
    return (curves - like.min(axis=-1, keepdims=True)) / np.where(span > 0, span, np.nan)


def fit_gaussians(x: np.ndarray, curves: np.ndarray) -> GaussianFit:
    """Fit height · exp(−(x − centre)² / 2σ²) along the last axis. The centre stays within the range of x."""
    low, span = float(x.min()), float(np.ptp(x))
    position = (x - low) / span
    curve_rows = np.ascontiguousarray(curves, dtype=np.float64).reshape(-1, len(x))
    # From far narrower than the steps of x, to so wide that the curve is level.
    log_sigma_range = np.log([np.diff(np.sort(position)).min() / 4, 4.0])
    centres, log_sigmas = np.meshgrid(np.linspace(0, 1, 41), np.linspace(log_sigma_range[0], log_sigma_range[1], 16))
    starts = np.column_stack([centres.ravel(), log_sigmas.ravel()])
    start_curves = np.exp(-0.5 * ((position[:, None] - starts[:, 0]) / np.exp(starts[:, 1])) ** 2)
    start_curves /= np.linalg.norm(start_curves, axis=0) + 1e-30
    fits = np.full((len(curve_rows), 3), np.nan)

    def fit_range(start: int, stop: int) -> None:
        _fit(position, curve_rows[start:stop], starts, start_curves, log_sigma_range, fits[start:stop])

    over_ranges(fit_range, len(curve_rows), grain=256)
    centre, sigma, r_squared = (column.reshape(curves.shape[:-1]) for column in fits.T)
    return GaussianFit(low + span * centre, span * sigma, r_squared)


@kernel
def _fit(
    x: np.ndarray,
    curves: np.ndarray,
    starts: np.ndarray,
    start_curves: np.ndarray,
    log_sigma_range: np.ndarray,
    fits: np.ndarray,
) -> None:
    """Write each curve's centre, σ and R² into `fits`.

    The search starts from the best (centre, log σ) of a grid. It tries a step in each of eight directions, and
    shrinks the step when none helps (pattern search: Hooke and Jeeves 1961).
    """
    for index in range(len(curves)):
        y = curves[index]
        total_squares = ((y - y.sum() / len(y)) ** 2).sum()
        if not total_squares > 0:
            continue
        projection = np.zeros(len(starts))
        for point in range(len(y)):
            for start in range(len(starts)):
                projection[start] += y[point] * start_curves[point, start]
        centre, log_sigma = starts[projection.argmax(), 0], starts[projection.argmax(), 1]
        best, step = _explained(x, y, centre, log_sigma), 0.02
        for _ in range(500):
            previous_best = best
            for centre_steps, sigma_steps in ((1, 0), (-1, 0), (0, 4), (0, -4), (1, 2), (-1, -2), (1, -2), (-1, 2)):
                next_centre = min(max(centre + centre_steps * step, 0.0), 1.0)
                next_log_sigma = min(max(log_sigma + sigma_steps * step, log_sigma_range[0]), log_sigma_range[1])
                score = _explained(x, y, next_centre, next_log_sigma)
                if score > best:
                    best, centre, log_sigma = score, next_centre, next_log_sigma
            if best == previous_best:
                step /= 3
                if step < 2e-5:
                    break
        fits[index, 0], fits[index, 1] = centre, math.exp(log_sigma)
        fits[index, 2] = 1 - ((y * y).sum() - best) / total_squares


@kernel
def _explained(x: np.ndarray, y: np.ndarray, centre: float, log_sigma: float) -> float:
    """The sum of squares that a Gaussian g explains at its best height: (g·y)² / (g·g).

    It is given the sign of that height, so that a dip never passes for a peak.
    """
    factor, cross_product, gaussian_squares = -0.5 * math.exp(-2 * log_sigma), 0.0, 1e-60
    for point in range(len(x)):
        gaussian = math.exp(factor * (x[point] - centre) ** 2)
        cross_product += gaussian * y[point]
        gaussian_squares += gaussian * gaussian
    return cross_product * abs(cross_product) / gaussian_squares
