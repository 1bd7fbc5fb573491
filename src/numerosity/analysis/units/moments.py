"""Running sums for a numerosity × set design. Their size does not depend on the number of observations."""

import numpy as np

from numerosity.kernels import kernel
from numerosity.threads import over_ranges

_TILE = 2048  # units updated together, so that their sums stay in the cache


class CellMoments:
    """Each unit's mean in each cell, and its squared deviations from those means (Welford's method)."""

    def __init__(self, numerosities: int, sets: int, units: int) -> None:
        self.counts = np.zeros((numerosities, sets), dtype=np.int64)
        self.means = np.zeros((numerosities, sets, units))
        self.within = np.zeros(units)
        self.resolution = 0.0  # relative rounding error of the responses

    def add(self, responses: np.ndarray, numerosity: np.ndarray, in_set: np.ndarray | int = 0) -> None:
        """Add (observations, units) responses. The other two give each observation's cell, by index."""
        responses = np.ascontiguousarray(responses, dtype=np.result_type(responses, np.float32))
        cells = np.ravel_multi_index((numerosity, in_set), self.counts.shape)
        if responses.shape != (len(cells), len(self.within)):
            raise ValueError(f"Expected responses of shape {(len(cells), len(self.within))}, got {responses.shape}")
        self.resolution = max(self.resolution, float(np.finfo(responses.dtype).eps))
        means, counts = self.means.reshape(self.counts.size, -1), self.counts.reshape(-1)
        over_ranges(
            lambda start, stop: _update(means, self.within, counts, responses, cells, start, stop),
            len(self.within),
            grain=1 + 2_000_000 // max(len(cells), 1),
        )
        counts += np.bincount(cells, minlength=len(counts))

    def curves(self, units: np.ndarray) -> np.ndarray:
        """(numerosities, units): the mean over all observations of each numerosity."""
        shares = self.counts / self.counts.sum(axis=1, keepdims=True)
        return np.stack([weights @ means[:, units] for weights, means in zip(shares, self.means, strict=True)])


@kernel
def _update(
    means: np.ndarray,
    within: np.ndarray,
    counts: np.ndarray,
    responses: np.ndarray,
    cells: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Welford (1962): the nth value x, with d = x − mean, adds d/n to the mean and d²·(1 − 1/n) to the squares."""
    for first in range(start, stop, _TILE):
        last = min(first + _TILE, stop)
        cell_sizes, squares = counts.copy(), within[first:last]
        for row, cell in enumerate(cells):
            cell_sizes[cell] += 1
            weight, mean, values = 1.0 / cell_sizes[cell], means[cell, first:last], responses[row, first:last]
            for unit in range(last - first):
                deviation = values[unit] - mean[unit]
                mean[unit] += deviation * weight
                squares[unit] += deviation * deviation * (1.0 - weight)
