"""One- and two-way ANOVA of many units at once, with type III sums of squares."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import linalg, special

from numerosity.analysis.units.moments import CellMoments
from numerosity.errors import InputError
from numerosity.kernels import kernel
from numerosity.threads import over_ranges

_TILE = 512  # units worked on together, so that their means stay in the cache


@dataclass(frozen=True)
class Effect:
    """The F test of one effect in each unit. `f` is NaN for a unit that never varies."""

    f: np.ndarray
    df: int
    error_df: int

    @property
    def p(self) -> np.ndarray:
        return special.fdtrc(self.df, self.error_df, self.f)

    def significant(self, alpha: float) -> np.ndarray:
        """The same as `p < alpha`, without computing each p."""
        if alpha >= 1:  # where SciPy 1.11 gives NaN
            return self.f > 0
        return self.f > special.fdtri(self.df, self.error_df, 1 - alpha)

    @property
    def partial_eta_squared(self) -> np.ndarray:
        """SS_effect / (SS_effect + SS_error), which is F·df / (F·df + error_df) (Cohen 1973)."""
        return 1 - self.error_df / (self.f * self.df + self.error_df)


@dataclass(frozen=True)
class Anova:
    """With one set there is only the effect of number."""

    number: Effect
    set: Effect | None = None
    interaction: Effect | None = None

    def selective(self, alpha: float) -> np.ndarray:
        """An effect of number and no other effect (Nasr et al. 2019)."""
        chosen = self.number.significant(alpha)
        for effect in (self.set, self.interaction):
            if effect:
                chosen &= ~effect.significant(alpha)
        return chosen


def anova(moments: CellMoments) -> Anova:
    """F = (SS_effect / df) / (SS_within / error_df) for each unit, with error_df = observations − cells."""
    counts = moments.counts
    error_df = int(counts.sum() - counts.size)
    if counts.min() == 0 or error_df == 0 or len(counts) < 2:
        raise InputError("An ANOVA needs two numerosities, an observation in every cell, and two in some cell.")
    contrasts, dfs = _contrasts(tuple(map(tuple, counts.tolist())))
    means = moments.means.reshape(counts.size, -1)
    # What differs only in its last digits is rounding, not a response.
    rounding = counts.sum() * (8 * moments.resolution) ** 2
    squares = np.zeros((len(dfs), means.shape[1]))
    effect_of_contrast = np.repeat(np.arange(len(dfs)), dfs)
    over_ranges(
        lambda start, stop: _sum_squares(squares, means, contrasts, effect_of_contrast, rounding, start, stop),
        means.shape[1],
        grain=20_000,
    )
    effects = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for effect_squares, df in zip(squares, dfs, strict=True):
            effects.append(Effect(effect_squares * (error_df / df) / moments.within, df, error_df))
    return Anova(*effects)


@lru_cache(maxsize=16)
def _contrasts(cell_sizes: tuple[tuple[int, ...], ...]) -> tuple[np.ndarray, list[int]]:
    """Contrasts of the cell means, and how many each effect has. Their squares add up to its sum of squares.

    The type III sum of squares of the hypothesis Lμ = 0 is (Lm)ᵀ(L·diag(1/n)·Lᵀ)⁻¹(Lm), for cell means m and cell
    sizes n (Searle 1987). Dividing L by the Cholesky factor of the middle matrix makes that a plain sum of squares.
    """
    counts = np.array(cell_sizes)
    by_number, by_set = (linalg.helmert(levels) for levels in counts.shape)
    hypotheses = [np.kron(by_number, np.ones((1, counts.shape[1])))]
    if len(by_set):
        hypotheses += [np.kron(np.ones((1, len(counts))), by_set), np.kron(by_number, by_set)]
    whitened = []
    for hypothesis in hypotheses:
        covariance = (hypothesis / counts.ravel()) @ hypothesis.T
        whitened.append(np.linalg.solve(np.linalg.cholesky(covariance), hypothesis))
    return np.vstack(whitened), [len(hypothesis) for hypothesis in hypotheses]


@kernel(fastmath={"contract"})
def _sum_squares(
    squares: np.ndarray,
    means: np.ndarray,
    contrasts: np.ndarray,
    effect_of_contrast: np.ndarray,
    rounding: float,
    start: int,
    stop: int,
) -> None:
    """Fill the (effects, units) `squares` for the units from `start` to `stop`. Mere rounding error becomes 0."""
    contrast_value, largest_square = np.empty(_TILE), np.empty(_TILE)
    for first in range(start, stop, _TILE):
        last = min(first + _TILE, stop)
        size = last - first
        for row in range(len(contrasts)):
            contrast_value[:] = 0
            for cell in range(len(means)):
                weight, values = contrasts[row, cell], means[cell, first:last]
                if weight == 0:
                    continue
                for unit in range(size):
                    contrast_value[unit] += weight * values[unit]
            tile_squares = squares[effect_of_contrast[row], first:last]
            for unit in range(size):
                tile_squares[unit] += contrast_value[unit] ** 2
        largest_square[:] = 0
        for cell in range(len(means)):
            values = means[cell, first:last]
            for unit in range(size):
                largest_square[unit] = max(largest_square[unit], values[unit] ** 2)
        for row in range(len(squares)):
            tile_squares = squares[row, first:last]
            for unit in range(size):
                tile_squares[unit] = 0 if tile_squares[unit] <= rounding * largest_square[unit] else tile_squares[unit]
