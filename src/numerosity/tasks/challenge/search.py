"""Hunt for the looks that raise and lower an observer's estimate most, and measure those again on fresh images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from numerosity.analysis.overturn import CountSlope
from numerosity.designs.looks import FEATURES
from numerosity.tasks.challenge.samples import Sample
from numerosity.tasks.challenge.surface import Surface

_ELITE, _VARIANTS = 15, 40  # the best looks so far, and the changed copies of each that are considered in a round


@dataclass(frozen=True)
class Budget:
    """In images."""

    random: int  # of random looks: they teach the readout, and give the slope on the count and a first map
    rounds: int
    per_round: int
    fresh: int  # half of them for each of the two looks that were found

    @property
    def images(self) -> int:
        return self.random + self.rounds * self.per_round + self.fresh


def find_extreme_looks(
    estimate: Callable[[Sample], np.ndarray],
    first: Sample,
    first_estimates: np.ndarray,
    line: CountSlope,
    counts: Sequence[int],
    budget: Budget,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, Surface]:
    """The looks with the highest and the lowest estimates at equal counts, and the model that found them.

    Each round is Thompson sampling: every image goes to the best candidate under a surface that is drawn from the
    posterior, so looks are tried as often as they are likely to be the extreme.
    """
    random, surface = np.random.default_rng([seed, 1]), Surface()
    surface.add(first.looks, line.residuals(first_estimates, first.counts))
    tried = first.looks
    for round_number in range(budget.rounds):
        highest, lowest = (_proposals(surface, tried, sign, budget.per_round // 2, random) for sign in (1, -1))
        round_counts = np.resize(random.permutation(counts), len(highest))
        sample = Sample(np.vstack([highest, lowest]), np.tile(round_counts, 2), [seed, 1, round_number])
        surface.add(sample.looks, line.residuals(estimate(sample), sample.counts))
        tried = np.vstack([tried, sample.looks])
    predicted = surface.predict(tried)
    return tried[predicted.argmax()], tried[predicted.argmin()], surface


def _proposals(surface: Surface, tried: np.ndarray, sign: int, count: int, random: np.random.Generator) -> np.ndarray:
    """`sign` is 1 for high estimates, and −1 for low ones."""
    best_so_far = tried[np.argsort(-sign * surface.predict(tried))[: 3 * _ELITE : 3]]
    # Climbing also starts afresh from random corners, in case a higher peak lies elsewhere.
    corners = random.integers(0, 2, (_ELITE, len(FEATURES))).astype(float)
    for _ in range(4):
        variants = _variants(corners, random)
        heights = (sign * surface.predict(variants)).reshape(_ELITE, _VARIANTS)
        corners = variants.reshape(_ELITE, _VARIANTS, -1)[np.arange(_ELITE), heights.argmax(axis=1)]
    elite = np.vstack([best_so_far, corners])
    for _ in range(2):
        candidates = np.vstack([elite, _variants(elite, random)])
        elite = candidates[np.unique((sign * surface.sample(candidates, _ELITE, random)).argmax(axis=0))]
    return candidates[(sign * surface.sample(candidates, count, random)).argmax(axis=0)]


def _variants(looks: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Copies in which a few features have moved a little, or to any value, or to an end of their scale."""
    copies = looks.repeat(_VARIANTS, axis=0)
    nudged = (copies + random.normal(0, 0.15, copies.shape)).clip(0, 1)
    redrawn = random.beta(0.2, 0.2, copies.shape).round(3)
    change = random.random(copies.shape)
    return np.select([change < 0.12, change < 0.27], [redrawn, nudged], copies)


def decisive_changes(surface: Surface, high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Each feature's share of the difference between the two looks: its Shapley value on the surface.

    That is the mean of what changing it adds, over random orders of changing them all.
    """
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(FEATURES)), (60, 1)), axis=1)
    is_changed = orders[:, None, :] < np.arange(len(FEATURES) + 1)[:, None]
    paths = surface.predict(np.where(is_changed, high, low).reshape(-1, len(FEATURES))).reshape(len(orders), -1)
    gains = np.take_along_axis(np.diff(paths), orders, axis=1).mean(axis=0)
    return gains / gains.sum() if gains.sum() > 0 else np.zeros(len(FEATURES))
