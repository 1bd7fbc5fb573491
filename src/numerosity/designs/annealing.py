"""Choose the sides of pairs from pools of candidates, so that the cues' differences cancel."""

import math

import numpy as np

from numerosity.kernels import kernel
from numerosity.stimuli.streams import pick, uniform

_CLEAR = 0.03  # a smaller log difference could change its sign under another measure
_MOVES = 8000  # for each pair

# Rows of the sums that annealing brings to zero. Each has a column for each cue.
_SIGNS, _DIFFERENCES, _UNCLEAR = range(3)


def choose_sides(
    wanted: np.ndarray, kinds: np.ndarray, cues: np.ndarray, terms: np.ndarray, main_cues: int, state: np.ndarray
) -> np.ndarray:
    """(pairs, 2) candidates for the small and the large side, with none used twice.

    `kinds` is sorted and gives each candidate's kind, such as its count. `wanted` gives the kind that each side needs.
    `cues` and `terms` have a row for each candidate.
    """
    first = np.searchsorted(kinds, wanted)
    last = np.searchsorted(kinds, wanted, side="right")
    chosen = first.copy()
    for kind in np.unique(wanted):  # to start with, each side takes the next free candidate of its kind
        chosen[wanted == kind] += np.arange((wanted == kind).sum())
    terms = np.pad(terms, ((0, 0), (0, max(cues.shape[1] - terms.shape[1], 0))))  # the sums have a column a term
    _anneal(chosen, first, last, cues, terms, main_cues, state, _MOVES * max(len(wanted), 100))
    return chosen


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
