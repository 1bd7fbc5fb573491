"""Could the choices come from following one cue on some trials and another on the rest, or from a pool of cue users?

Such an observer's chance of a success is a weighted mean of psychometric curves, one for each cue. That is not a
curve of any weighted sum of the cues, so a logistic regression misses it: more area on half of the trials and smaller
items on the other half looks like a weak use of number.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from numerosity.analysis.predictors import NUMBER, Predictors
from numerosity.results.cues import MAIN_CUES

_SLOPES = np.array([0.6, 1.2, 2.4, 5.0, 50.0])  # logits for each SD


class Switching:
    def __init__(self, predictors: Predictors) -> None:
        self.cues = [cue for cue in predictors.cues if cue in (*MAIN_CUES, "field_area")] or predictors.cues
        names = [name for name in (NUMBER, *self.cues) if name in predictors.columns]
        self._name_of_curve = np.array([*np.repeat(names, len(_SLOPES)), ""])
        columns = np.column_stack([predictors.from_tie(name) for name in names]).astype(np.float32)
        # Each curve less ½. Following less of a cue is the same curve with the opposite sign.
        curves = special.expit(columns[:, :, None] * _SLOPES.astype(np.float32)).reshape(len(columns), -1) - 0.5
        self._curves = np.column_stack([curves, np.full(len(columns), 0.5)])  # the last always gives one answer
        self._totals = predictors.totals
        self._products = self._curves.T @ (self._curves * self._totals[:, None])

    def z(
        self, successes: np.ndarray, narrower: Sequence[str], wider: Sequence[str], fitted: np.ndarray | None = None
    ) -> float:
        """How much better switching among the wider set of predictors fits than among the narrower.

        It is the root of the fall in the residual sum of squares, over the residual variance. `fitted` are the
        chances of a success under one curve whose slope and middle were fitted. The wider set must beat that too.
        """
        shared = self._curves.T @ (successes - self._totals / 2)
        narrow_sum, wide_sum = (self._residual_sum(shared, names) for names in (narrower, wider))
        if fitted is not None:
            narrow_sum = min(narrow_sum, float(successes @ (1 - fitted) ** 2 + (self._totals - successes) @ fitted**2))
        variance = max(wide_sum / self._totals.sum(), 0.05)  # a few perfect trials would make it look like nothing
        return math.sqrt(max(narrow_sum - wide_sum, 0) / variance)

    def _residual_sum(self, shared: np.ndarray, names: Sequence[str]) -> float:
        """Least squares over shares that are not negative and sum to one, with guessing as a curve of zeros."""
        is_used = np.isin(self._name_of_curve, [*names, ""])
        products, shared = self._products[np.ix_(is_used, is_used)], shared[is_used]
        variances, axes = np.linalg.eigh(products)
        is_kept = variances > 1e-9 * variances.max()
        root, target = (axes[:, is_kept] * np.sqrt(variances[is_kept])).T, shared @ axes[:, is_kept]
        target = target / np.sqrt(variances[is_kept])
        design = np.column_stack([root, -root, np.zeros(len(root))])
        heavy = 30 * math.sqrt(self._totals.sum())  # the weight of the row that makes the shares sum to one
        with_sum = np.vstack([design, np.full(design.shape[1], heavy)])
        _, distance = optimize.nnls(with_sum, np.append(target, heavy), maxiter=100 * design.shape[1])
        return float(self._totals.sum() / 4 - target @ target + distance**2)
