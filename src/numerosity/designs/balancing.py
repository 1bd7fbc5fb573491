"""Pairs in which no single cue tells which side has more: draw many, measure them, and choose by swaps."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from numerosity.analysis.confounds import SAME
from numerosity.cues.measure import measure
from numerosity.designs.annealing import choose_sides
from numerosity.designs.pairs import PairList, PairSet
from numerosity.designs.placing import cue_bounds, place
from numerosity.designs.schema import Design
from numerosity.designs.stimulus_set import Indices, Placed
from numerosity.errors import InputError
from numerosity.stimuli.displays import Displays
from numerosity.stimuli.raster import draw
from numerosity.stimuli.streams import streams, uniforms
from numerosity.threads import over_ranges

# Written out, so that a new cue does not change the images of a stored design.
HELD_TO_CHANCE = ("area", "edge_length", "convex_hull", "density", "item_area", "spacing", "spatial_frequency")
ALSO_BALANCED = (
    "spatial_frequency_full",
    "contrast_fine",
    "contrast_coarse",
    "difference_of_gaussians",
    "spectral_amplitude",
    "bounding_box",
    "total_variation",
)
BALANCED = (*HELD_TO_CHANCE, *ALSO_BALANCED)
_MIXED = ("area", "edge_length", "convex_hull", "spatial_frequency")
MAX_PAIRS = 20_000
TOLERANCE = 0.03  # of each main cue's score around a half, at each ratio
_LEAST_CANDIDATES = 60  # for each count at each ratio
_REGULARITY = (0.45, 1.0)  # spacing over √(hull / count): from clumped to even
_SIZES_TO_OFFER = (2, 20, 50, 100)  # pairs a ratio. Past the last, it is the design that leaves too little room


class UnbalancedError(InputError):
    """Some cue still tells which side has more. More pairs might cure that."""

    def __init__(self, message: str, pairs_per_repeat: int = 1) -> None:
        super().__init__(message)
        self.pairs_per_repeat = pairs_per_repeat  # at the ratio that has the fewest


class Pool(NamedTuple):
    """The measured candidates for one ratio, sorted by count."""

    counts: np.ndarray
    repeats: np.ndarray
    log_cues: np.ndarray  # (candidates, cues)


def balanced_set(design: Design, seed: int, sample: str, side: int | None) -> "BalancedSet":
    """If the design has too few pairs to be balanced, the refusal names a size that was tried and works."""
    try:
        return BalancedSet(design, seed, sample, side)
    except UnbalancedError as error:
        problem, pairs_per_repeat = str(error), error.pairs_per_repeat

    sizes = {_even_size(pairs, pairs_per_repeat) for pairs in _SIZES_TO_OFFER}
    for per_numerosity in sorted(size for size in sizes if size > min(design.repeats)):
        try:
            BalancedSet(design.model_copy(update={"per_numerosity": [per_numerosity]}), seed, sample, side)
        except InputError:
            continue
        raise InputError(f"{problem} The design is too small to balance: per_numerosity = {per_numerosity} would do.")
    raise InputError(
        f"{problem} Even {_SIZES_TO_OFFER[-1]} pairs a ratio are not enough for this design. Give area and convex_hull "
        'wider ranges in [vary], and list several shapes with mix_shapes = "images", as balanced-pairs does.'
    )


def _even_size(pairs: int, pairs_per_repeat: int) -> int:
    """The least per_numerosity that gives this many pairs, and an even number, of which a cue can get half right."""
    per_numerosity = math.ceil(pairs / pairs_per_repeat)
    return per_numerosity + (per_numerosity * pairs_per_repeat) % 2


class BalancedSet(PairSet):
    """Each image is one of the candidates for its count. Candidates that do not fit the field are dropped.

    A band is all the pairs of one ratio.
    """

    most_pairs, tolerance = MAX_PAIRS, TOLERANCE
    candidates_per_image = 6
    cue_names: tuple[str, ...] = BALANCED

    def _list_images(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sets, counts, _ = super()._list_images()
        bands = bands_of(self.pairs, self.most_pairs, self.tolerance)
        pools = [self._measured_pool(band, index, len(bands)) for index, band in enumerate(bands)]
        repeats = np.empty((len(self.pairs), 2), dtype=np.int64)

        def work(start: int, stop: int) -> None:
            for band, pool in zip(bands[start:stop], pools[start:stop], strict=True):
                chosen = pool.repeats[self._choose(band, pool)]
                repeats[band] = np.where(self.pairs.b_is_large[band, None], chosen, chosen[:, ::-1])

        over_ranges(work, len(bands), grain=1)
        return sets, counts, repeats.ravel()

    def check(self) -> None:
        """Choosing the pairs has already shown that they can be drawn."""

    def displays(self, indices: Indices = slice(None)) -> Iterator[Placed]:
        displays, tries = self._candidates(self.counts[indices], self.repeats[indices])
        yield np.arange(len(tries)), displays, tries

    def _candidates(self, counts: np.ndarray, repeats: np.ndarray) -> tuple[Displays, np.ndarray]:
        recipe, state = self.recipes[0], streams(self._stream_labels[0], counts, repeats)
        bounds = cue_bounds(recipe, counts, state)
        hull = bounds["convex_hull"]
        if "spacing" not in recipe.controls:
            # Left alone, spacing follows from hull and number, and could not be balanced together with hull.
            applies = hull[:, 0] == hull[:, 1]
            regularity = _REGULARITY[0] + np.ptp(_REGULARITY) * uniforms(streams("regularity", state))
            bounds["spacing"][applies] = (regularity * np.sqrt(hull[:, 0] / counts))[applies, None]
        return place(recipe, counts, state, bounds, effort=0)

    def _measured_pool(self, band: np.ndarray, band_index: int, band_count: int) -> Pool:
        """Candidates that no other band gets."""
        numerosities, needed = np.unique(self.pairs.counts[band], return_counts=True)
        sizes = np.maximum(needed * self.candidates_per_image, _LEAST_CANDIDATES)
        counts = np.repeat(numerosities, sizes)
        repeats = np.concatenate([np.arange(size) * band_count + band_index for size in sizes])
        log_cues = np.full((len(counts), len(self.cue_names)), np.nan)
        for chunk in self.chunks(np.arange(len(counts))):
            displays, tries = self._candidates(counts[chunk], repeats[chunk])
            fitting = np.flatnonzero(tries)
            log_cues[chunk[fitting]] = self._log_cues(displays.take(fitting))
        usable = np.isfinite(log_cues).all(axis=1)
        for count, least in zip(numerosities, needed, strict=True):
            if (usable & (counts == count)).sum() < least:
                raise InputError(
                    f"Too few displays of {count} items fit the design for pairs to be balanced. "
                    "Use at least 2 items, less area, more hull, or a larger size."
                )
        return Pool(counts[usable], repeats[usable], log_cues[usable])

    def _log_cues(self, displays: Displays) -> np.ndarray:
        """A row for each display. It is not finite where a cue is zero or undefined."""
        ink = self.blank(len(displays), colour=False)
        draw(displays.as_ink(), ink, np.arange(len(displays)))
        cues = measure(ink)[list(BALANCED)].to_numpy()
        # Rounded, so that the last digits of another machine's arithmetic rarely change the choice.
        return np.round(np.log(np.where(cues > 0, cues, np.nan)), 3)

    def _choose(self, band: np.ndarray, pool: Pool) -> np.ndarray:
        """(pairs, 2) rows of the pool, for the small and the large side."""
        wanted = np.column_stack([self.pairs.small[band], self.pairs.large[band]])
        terms, state = _mean_terms(pool.log_cues), self.pairs.stream[band[:1]]
        chosen = choose_sides(wanted, pool.counts, pool.log_cues, terms, len(HELD_TO_CHANCE), state)
        differences = pool.log_cues[chosen[:, 1]] - pool.log_cues[chosen[:, 0]]
        require_chance(self.pairs, band, differences[:, : len(HELD_TO_CHANCE)], HELD_TO_CHANCE, TOLERANCE)
        return chosen


def bands_of(pairs: PairList, most_pairs: int, tolerance: float) -> list[np.ndarray]:
    """The pairs of each ratio."""
    if len(pairs) > most_pairs:
        raise InputError(f"At most {most_pairs:,} pairs can be balanced at once. Lower per_numerosity.")
    bands = [np.flatnonzero(pairs.ratio == ratio) for ratio in np.unique(pairs.ratio)]
    for band in bands:
        if len(band) % 2 == 1 and 0.5 / len(band) > tolerance:
            raise unbalanced(pairs, band, f"no cue can be right in half of an odd number of pairs ({len(band)})")
    return bands


def require_chance(
    pairs: PairList, band: np.ndarray, differences: np.ndarray, names: Sequence[str], tolerance: float
) -> None:
    """Refuse the band unless each column of log differences is positive about as often as it is negative."""
    # Reports count a difference too small to see as a guess, and a network may not. Both must be at chance.
    for unseen in (0.0, SAME):
        scores = (1 + np.where(np.abs(differences) > unseen, np.sign(differences), 0).mean(axis=0)) / 2
        worst = np.abs(scores - 0.5).argmax()
        if abs(scores[worst] - 0.5) > tolerance + 1e-9:
            raise unbalanced(pairs, band, f"{names[worst]} still scores {scores[worst]:.0%} after balancing")


def unbalanced(pairs: PairList, band: np.ndarray, problem: str) -> UnbalancedError:
    _, pairs_per_repeat = np.unique(pairs.ratio[pairs.repeat == 0], return_counts=True)
    return UnbalancedError(f"At ratio {pairs.ratio[band[0]]:g}, {problem}.", int(pairs_per_repeat.min()))


def _mean_terms(cues: np.ndarray) -> np.ndarray:
    """The quantities whose mean difference should be zero, scaled by how much each matters.

    Cues rise together, so small means can hide a large one in some mixture of them. The cues that analyses
    most often mix are therefore also whitened. Mean item area is mean area less the ratio, and is left out.
    """
    singly = np.delete(cues, BALANCED.index("item_area"), axis=1)
    mixed = cues[:, [BALANCED.index(cue) for cue in _MIXED]]
    covariance = np.cov(mixed.T) + 1e-4 * np.eye(len(_MIXED))
    whitened = np.linalg.solve(np.linalg.cholesky(covariance), mixed.T).T
    return np.round(np.hstack([singly / np.maximum(singly.std(axis=0), 0.01), 2 * whitened]), 3)
