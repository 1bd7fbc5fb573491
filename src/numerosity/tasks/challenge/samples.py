"""The challenge's images, each sample of which can be drawn again from a few numbers."""

from collections.abc import Sequence

import numpy as np

from numerosity.designs.looks import FEATURES, draw_looks

_CHUNK = 64  # images that are drawn together


class Sample:
    def __init__(self, looks: np.ndarray, counts: np.ndarray, seed: Sequence[int]) -> None:
        self.looks, self.counts, self._seed = looks, counts, seed
        self._last_chunk: tuple[tuple[int, int], np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.counts)

    def render(self, indices: np.ndarray, size: int) -> np.ndarray:
        """An image is the same whichever others are asked for with it."""
        return np.array([self._chunk(index // _CHUNK, size)[index % _CHUNK] for index in indices])

    def render_all(self, size: int) -> np.ndarray:
        return self.render(np.arange(len(self)), size)

    def _chunk(self, number: int, size: int) -> np.ndarray:
        if self._last_chunk is None or self._last_chunk[0] != (number, size):
            part = slice(number * _CHUNK, (number + 1) * _CHUNK)
            images = draw_looks(self.looks[part], self.counts[part], size, [*self._seed, number])
            self._last_chunk = (number, size), images
        return self._last_chunk[1]


def standard_sample(images: int, counts: Sequence[int]) -> Sample:
    """Random looks, which are the same for every observer and seed, so that all readouts get the same lessons.

    The ends of each scale come more often than its middle, since that is where the search will go.
    """
    looks = np.random.default_rng(0).beta(0.6, 0.6, (images, len(FEATURES)))
    return Sample(looks, np.resize(counts, images), [0, 0])


def fresh_sample(high: np.ndarray, low: np.ndarray, images: int, counts: Sequence[int], seed: int) -> Sample:
    """The two looks take turns, and each two images have one count."""
    return Sample(np.tile([high, low], (images // 2, 1)), np.resize(counts, images // 2).repeat(2), [seed, 2])
