"""A ridge regression from responses to the log of the count, whose penalty is chosen on images that it did not see."""

from dataclasses import dataclass

import numpy as np

_PENALTIES = 10.0 ** np.arange(-5, 3.1, 0.5)  # for each feature, which is standardised
_FLOOR = 0.01  # of a feature's mean. It is added before a log is taken, if the feature is ever zero


@dataclass(frozen=True)
class LogCountReadout:
    floor: np.ndarray | None  # if the responses are taken as logs: what is added to each feature first
    limits: np.ndarray  # each feature's least and greatest value in training. Beyond them the readout knows nothing
    mean: np.ndarray
    weights: np.ndarray
    intercept: float
    penalty: float
    validation_estimates: np.ndarray  # for each training image, from the readout that was fitted without it
    validation_error: float  # their root mean square error, in natural logs of the count

    def estimate(self, features: np.ndarray) -> np.ndarray:
        return (_scaled(features.clip(*self.limits), self.floor) - self.mean) @ self.weights + self.intercept


def fit_readout(features: np.ndarray, counts: np.ndarray) -> LogCountReadout:
    """The best by leave-one-out validation, over the penalties and over plain and log responses.

    Responses that add up over items grow with the count, and only their logs are linear in its log.
    """
    readouts = [_ridge(features, None, np.log(counts))]
    if features.min() >= 0:
        floor = np.where(features.min(axis=0) > 0, 0, _FLOOR * features.mean(axis=0) + 1e-12)
        readouts.append(_ridge(features, floor, np.log(counts)))
    return min(readouts, key=lambda readout: readout.validation_error)


def _scaled(features: np.ndarray, floor: np.ndarray | None) -> np.ndarray:
    features = features.astype(float)
    return features if floor is None else np.log(np.maximum(features + floor, 1e-12))


def _ridge(features: np.ndarray, floor: np.ndarray | None, targets: np.ndarray) -> LogCountReadout:
    """An image's left-out residual is its residual over 1 − its leverage, so one decomposition serves every penalty."""
    values = _scaled(features, floor)
    mean, sd = values.mean(axis=0), values.std(axis=0)
    sd[sd <= 1e-7 * np.abs(mean) + 1e-30] = np.inf
    values = (values - mean) / sd
    images, width = values.shape
    if width < images:
        variances, axes = np.linalg.eigh(values.T @ values)
        components = values @ axes / np.sqrt(variances.clip(1e-9))
    else:
        variances, components = np.linalg.eigh(values @ values.T)
    is_kept = variances > 1e-8 * images
    variances, components = variances[is_kept], components[:, is_kept]
    centred = targets - targets.mean()
    projections = components.T @ centred
    shrinkage = variances[:, None] / (variances[:, None] + width * _PENALTIES)
    leverages = components**2 @ shrinkage + 1 / images
    residuals = (centred[:, None] - components @ (shrinkage * projections[:, None])) / (1 - leverages).clip(1e-9)
    errors = np.sqrt((residuals**2).mean(axis=0))
    best = int(errors.argmin())
    weights = values.T @ (components @ (projections * shrinkage[:, best] / variances)) / sd
    limits = np.array([features.min(axis=0), features.max(axis=0)])
    return LogCountReadout(
        floor,
        limits,
        mean,
        weights,
        targets.mean(),
        _PENALTIES[best],
        targets - residuals[:, best],
        float(errors[best]),
    )
