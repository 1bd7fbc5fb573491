"""A smooth model of how an observer's estimate depends on the look, which tells the search where to try next."""

from itertools import combinations

import numpy as np

from numerosity.designs.looks import FEATURES

_LEVELS = np.array([feature.levels or 0 for feature in FEATURES])
_PAIRS, _TRIPLES = (np.array(list(combinations(range(len(FEATURES)), order))).T for order in (2, 3))
# The prior SD of each kind of term: linear, square, cube, and the products of two and of three features.
_PRIOR_SDS = (1.0, 0.5, 0.3, 0.35, 0.1)


class Surface:
    """Bayesian linear regression on a polynomial of the features. Add images as they are measured."""

    def __init__(self) -> None:
        terms = _terms(np.zeros((1, len(FEATURES)))).shape[1]
        self._products, self._shared = np.zeros((terms, terms)), np.zeros(terms)
        self._squares, self._images = 0.0, 0
        self._weights, self._spread = np.zeros(terms), np.eye(terms)

    def add(self, looks: np.ndarray, residuals: np.ndarray) -> None:
        """`residuals` are the estimates less what the count accounts for. NaN is an answer that could not be read."""
        is_read = np.isfinite(residuals)
        terms, residuals = _terms(looks[is_read]), residuals[is_read]
        self._products += terms.T @ terms
        self._shared += terms.T @ residuals
        self._squares += residuals @ residuals
        self._images += len(residuals)
        if self._squares > 0:
            self._refit()

    def predict(self, looks: np.ndarray) -> np.ndarray:
        return _terms(looks) @ self._weights

    def sample(self, looks: np.ndarray, draws: int, random: np.random.Generator) -> np.ndarray:
        """(looks, draws): the predictions of surfaces that are drawn from the posterior."""
        weights = self._weights[:, None] + self._spread @ random.normal(size=(len(self._weights), draws))
        return _terms(looks) @ weights

    def _refit(self) -> None:
        """The ratio of noise to signal is the one with the greatest marginal likelihood."""
        variances, axes = np.linalg.eigh(self._products)
        variances, projections = variances.clip(0), axes.T @ self._shared
        penalties = 10.0 ** np.arange(-1, 4.1, 0.25)[:, None]
        noise = ((self._squares - (projections**2 / (variances + penalties)).sum(axis=1)) / self._images).clip(1e-30)
        best = np.argmin(self._images * np.log(noise) + np.log1p(variances / penalties).sum(axis=1))
        self._weights = axes @ (projections / (variances + penalties[best]))
        self._spread = axes * np.sqrt(noise[best] / (variances + penalties[best]))


def _terms(looks: np.ndarray) -> np.ndarray:
    """Each feature runs from −1 to 1, and one with levels takes only their values."""
    level = np.minimum(np.floor(looks * _LEVELS), _LEVELS - 1) / np.maximum(_LEVELS - 1, 1)
    x = 2 * np.where(_LEVELS > 0, level, looks) - 1
    kinds = (x, x**2 - 0.5, x**3 - 0.7 * x, x[:, _PAIRS].prod(axis=1), x[:, _TRIPLES].prod(axis=1))
    return np.column_stack([np.full(len(x), 3.0), *(sd * kind for sd, kind in zip(_PRIOR_SDS, kinds, strict=True))])
