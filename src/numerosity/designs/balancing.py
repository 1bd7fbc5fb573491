"""Pairs in which no single cue tells which side has more: draw many, measure them, and choose by swaps."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numerosity.analysis.confounds import SAME
from numerosity.cues.measure import measure
from numerosity.designs.pairs import PairSet
from numerosity.designs.placing import cue_bounds, place
from numerosity.designs.schema import Design
from numerosity.designs.stimulus_set import Indices, Placed
from numerosity.errors import InputError
from numerosity.kernels import kernel
from numerosity.results.cues import FILTER_CUES, MAIN_CUES
from numerosity.stimuli.displays import Displays
from numerosity.stimuli.raster import draw
from numerosity.stimuli.streams import pick, streams, uniform, uniforms
from numerosity.threads import over_ranges

BALANCED = (*MAIN_CUES, "spatial_frequency_full", *FILTER_CUES)
_MIXED = ("area", "edge_length", "convex_hull", "spatial_frequency")
MAX_PAIRS = 20_000
TOLERANCE = 0.03  # of each main cue's score around a half, at each ratio
_CANDIDATES = 6  # drawn for each image that is needed
_LEAST_CANDIDATES = 60  # for each count at each ratio
_REGULARITY = (0.45, 1.0)  # spacing over √(hull / count): from clumped to even
_CLEAR = 0.03  # a smaller log difference could change its sign under another measure
_MOVES = 8000  # for each pair
_SIZES_TO_OFFER = (2, 20, 50, 100)  # pairs a ratio. Past the last, it is the design that leaves too little room

# Rows of the sums that annealing brings to zero. Each has a column for each cue.
_SIGNS, _DIFFERENCES, _UNCLEAR = range(3)


class _UnbalancedError(InputError):
    """Some cue still tells which side has more. More pairs might cure that."""

    def __init__(self, message: str, pairs_per_repeat: int = 1) -> None:
        super().__init__(message)
        self.pairs_per_repeat = pairs_per_repeat  # at the ratio that has the fewest


class _Pool(NamedTuple):
    """The measured candidates for one ratio, sorted by count."""

    counts: np.ndarray
    repeats: np.ndarray
    log_cues: np.ndarray  # (candidates, BALANCED)


def balanced_set(design: Design, seed: int, sample: str, side: int | None) -> "BalancedSet":
    """If the design has too few pairs to be balanced, the refusal names a size that was tried and works."""
    try:
        return BalancedSet(design, seed, sample, side)
    except _UnbalancedError as error:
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

    def _list_images(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sets, counts, _ = super()._list_images()
        if len(self.pairs) > MAX_PAIRS:
            raise InputError(f"At most {MAX_PAIRS:,} pairs can be balanced at once. Lower per_numerosity.")
        bands = [np.flatnonzero(self.pairs.ratio == ratio) for ratio in np.unique(self.pairs.ratio)]
        for band in bands:
            if len(band) % 2 == 1 and 0.5 / len(band) > TOLERANCE:
                raise self._unbalanced(band, f"no cue can be right in half of an odd number of pairs ({len(band)})")
        pools = [self._measured_pool(band, index, len(bands)) for index, band in enumerate(bands)]
        repeats = np.empty((len(self.pairs), 2), dtype=np.int64)

        def work(start: int, stop: int) -> None:
            for band, pool in zip(bands[start:stop], pools[start:stop], strict=True):
                chosen = self._choose(band, pool)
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

    def _measured_pool(self, band: np.ndarray, band_index: int, band_count: int) -> _Pool:
        """Candidates that no other band gets."""
        numerosities, needed = np.unique(self.pairs.counts[band], return_counts=True)
        sizes = np.maximum(needed * _CANDIDATES, _LEAST_CANDIDATES)
        counts = np.repeat(numerosities, sizes)
        repeats = np.concatenate([np.arange(size) * band_count + band_index for size in sizes])
        cues = np.full((len(counts), len(BALANCED)), np.nan)
        for chunk in self.chunks(np.arange(len(counts))):
            displays, tries = self._candidates(counts[chunk], repeats[chunk])
            fitting = np.flatnonzero(tries)
            ink = self.blank(len(fitting), colour=False)
            draw(displays.take(fitting).as_ink(), ink, np.arange(len(fitting)))
            cues[chunk[fitting]] = measure(ink)[list(BALANCED)]
        usable = (cues > 0).all(axis=1)
        for count, least in zip(numerosities, needed, strict=True):
            if (usable & (counts == count)).sum() < least:
                raise InputError(
                    f"Too few displays of {count} items fit the design for pairs to be balanced. "
                    "Use at least 2 items, less area, more hull, or a larger size."
                )
        # Rounded, so that the last digits of another machine's arithmetic rarely change the choice.
        return _Pool(counts[usable], repeats[usable], np.round(np.log(cues[usable]), 3))

    def _choose(self, band: np.ndarray, pool: _Pool) -> np.ndarray:
        """(pairs, 2) repeats of the small and the large side."""
        wanted = np.column_stack([self.pairs.small[band], self.pairs.large[band]])
        first = np.searchsorted(pool.counts, wanted)
        last = np.searchsorted(pool.counts, wanted, side="right")
        chosen = first.copy()
        for count in np.unique(wanted):  # to start with, each image takes the next free candidate of its count
            chosen[wanted == count] += np.arange((wanted == count).sum())
        state, moves = self.pairs.stream[band[:1]], _MOVES * max(len(band), 100)
        _anneal(chosen, first, last, pool.log_cues, _mean_terms(pool.log_cues), len(MAIN_CUES), state, moves)

        differences = (pool.log_cues[chosen[:, 1]] - pool.log_cues[chosen[:, 0]])[:, : len(MAIN_CUES)]
        # Reports count a difference too small to see as a guess, and a network may not. Both must be at chance.
        for unseen in (0.0, SAME):
            scores = (1 + np.where(np.abs(differences) > unseen, np.sign(differences), 0).mean(axis=0)) / 2
            worst = np.abs(scores - 0.5).argmax()
            if abs(scores[worst] - 0.5) > TOLERANCE + 1e-9:
                raise self._unbalanced(band, f"{MAIN_CUES[worst]} still scores {scores[worst]:.0%} after balancing")
        return pool.repeats[chosen]

    def _unbalanced(self, band: np.ndarray, problem: str) -> _UnbalancedError:
        _, pairs_per_repeat = np.unique(self.pairs.ratio[self.pairs.repeat == 0], return_counts=True)
        return _UnbalancedError(f"At ratio {self.pairs.ratio[band[0]]:g}, {problem}.", int(pairs_per_repeat.min()))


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


@kernel
def _anneal(
    chosen: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
    cues: np.ndarray,
    terms: np.ndarray,
    main_cues: int,
    state: np.ndarray,
    moves: int,
) -> None:
    """Bring each cue's sum of signs, and each term's sum of differences, to zero by simulated annealing.

    A move gives one side of a pair another candidate from `first:last`. If that one is in use, the two swap.
    The first `main_cues` cues weigh more, and are also kept from differing by too little to be sure of the sign.
    """
    # Slot 2p is the small side of pair p, and slot 2p + 1 its large side.
    candidate_in_slot = chosen.reshape(-1)
    slot_of_candidate = np.full(len(cues), -1)
    sums, sums_before = np.zeros((3, terms.shape[1])), np.zeros((3, terms.shape[1]))
    for pair in range(len(chosen)):
        slot_of_candidate[chosen[pair, 0]], slot_of_candidate[chosen[pair, 1]] = 2 * pair, 2 * pair + 1
        _tally(sums, cues, terms, chosen, pair, 1.0)
    cost = np.inf
    for move in range(moves):
        slot = pick(state, len(candidate_in_slot))
        pair, side = divmod(slot, 2)
        old = candidate_in_slot[slot]
        new = first[pair, side] + pick(state, last[pair, side] - first[pair, side])
        other_slot = slot_of_candidate[new]
        if other_slot // 2 == pair:
            continue
        sums_before[:] = sums
        for changed_slot, candidate in ((slot, new), (other_slot, old)):
            if changed_slot >= 0:
                _tally(sums, cues, terms, chosen, changed_slot // 2, -1.0)
                candidate_in_slot[changed_slot] = candidate
                _tally(sums, cues, terms, chosen, changed_slot // 2, 1.0)
        new_cost = 0.0
        for cue in range(terms.shape[1]):
            sign_weight = 16 if cue < main_cues else 1
            new_cost += sign_weight * sums[_SIGNS, cue] ** 2 + sums[_DIFFERENCES, cue] ** 2
            if cue < main_cues:
                new_cost += 40 * sums[_UNCLEAR, cue]
        # Metropolis's rule: a rise in cost is accepted with probability exp(-rise / temperature).
        temperature = 300 * 0.003 ** (move / moves)
        if new_cost < cost - temperature * math.log(1 - uniform(state, 0.0, 1.0)):
            cost = new_cost
            slot_of_candidate[new], slot_of_candidate[old] = slot, other_slot
        else:
            sums[:] = sums_before
            candidate_in_slot[slot] = old
            if other_slot >= 0:
                candidate_in_slot[other_slot] = new


@kernel(inline="always")
def _tally(sums: np.ndarray, cues: np.ndarray, terms: np.ndarray, chosen: np.ndarray, pair: int, sign: float) -> None:
    """Add (`sign` 1) or remove (-1) a pair's signs, its differences, and its differences too small to trust."""
    for cue in range(cues.shape[1]):
        difference = cues[chosen[pair, 1], cue] - cues[chosen[pair, 0], cue]
        sums[_SIGNS, cue] += sign * np.sign(difference)
        sums[_UNCLEAR, cue] += sign if 0 < abs(difference) < _CLEAR else 0.0
    for term in range(terms.shape[1]):
        sums[_DIFFERENCES, term] += sign * (terms[chosen[pair, 1], term] - terms[chosen[pair, 0], term])
