"""Pairs in which neither a single cue nor a weighted sum of log cues tells which side has more.

The best logistic mix has no weights at all when every cue's mean log difference is zero. Cues rise together, so
that has to hold in every direction of their joint space, and not just nearly for each cue: the means are whitened.
"""

import math
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy import ndimage

from numerosity.cues.measure import measure
from numerosity.designs.annealing import choose_sides
from numerosity.designs.balancing import (
    ALSO_BALANCED,
    HELD_TO_CHANCE,
    BalancedSet,
    Pool,
    UnbalancedError,
    bands_of,
    require_chance,
    unbalanced,
)
from numerosity.designs.pairs import IntermixedSet, PairList, PairSet
from numerosity.designs.schema import Design
from numerosity.errors import InputError
from numerosity.results.cues import CUES_FROM_COUNT
from numerosity.stimuli.displays import Displays, starts_of
from numerosity.stimuli.raster import draw
from numerosity.stimuli.streams import streams

MAX_PAIRS = 2000
TOLERANCE = 0.05  # of each cue's score around a half, at each ratio
_GREATEST_DISTANCE = 0.125  # of the mean difference from zero, in SDs. A normal variable is then positive in 55%
_EFFORTS = (1, 3)  # multiples of the usual number of candidates; the second is for an unlucky seed
_WEIGHT_OF_MEANS = 4  # in the cost that annealing lowers, beside the signs

# Occupancy is the area within some reach of the ink. It is taken on a coarse copy, such as a network would see. How
# the copy is shrunk changes what a mix of occupancies can learn, so there is a sharp copy and a soft one.
_COARSE_WIDTH = 112  # px
_REACHES = (0.5, 1.5, 3, 5, 8, 12)  # px of that copy
_SHARP = tuple(f"occupancy within {reach / _COARSE_WIDTH:.1%} of the width" for reach in _REACHES)
_SOFT = tuple(f"blurred {name}" for name in _SHARP)

# Written out, so that a new cue does not change the images of a stored design.
_CUES = (*HELD_TO_CHANCE, "mean_distance", "enclosed_area", "dewind_size", "dewind_spacing", *ALSO_BALANCED)
_JOINT_CUES = tuple(cue for cue in _CUES if cue not in CUES_FROM_COUNT)
_NAMES = (*_CUES, *_SHARP, *_SOFT)
_MIXES = {"a mix of the cues": _JOINT_CUES, "a mix of occupancies": _SHARP, "a mix of blurred occupancies": _SOFT}


def jointly_balanced_set(design: Design, seed: int, sample: str, side: int | None) -> PairSet:
    assert design.pairs
    kind = JointlyBalancedColours if design.pairs.intermixed else JointlyBalancedSet
    for effort in _EFFORTS:
        try:
            return kind(design, seed, sample, side, effort)
        except UnbalancedError as error:
            problem = str(error)
    raise InputError(
        f"{problem} Use smaller ratios, or an even number of 60 or more pairs a ratio, and let shape, unevenness and "
        "area vary as widely as challenge-pairs does."
    )


class JointlyBalancedSet(BalancedSet):
    """Each side is an image, chosen from the candidates for its count."""

    most_pairs, tolerance = MAX_PAIRS, TOLERANCE
    cue_names = _NAMES

    def __init__(self, design: Design, seed: int, sample: str, side: int | None, effort: int) -> None:
        self.candidates_per_image = 16 * effort
        super().__init__(design, seed, sample, side)

    def _log_cues(self, displays: Displays) -> np.ndarray:
        return _log_cues(displays)

    def _choose(self, band: np.ndarray, pool: Pool) -> np.ndarray:
        wanted = np.column_stack([self.pairs.small[band], self.pairs.large[band]])
        means = np.array([pool.log_cues[pool.counts == count].mean(axis=0) for count in wanted.ravel()])
        usual_difference = (means[1::2] - means[0::2]).mean(axis=0)
        # A difference between two images has twice the variance of one.
        covariance = 2 * _covariance_within(pool.counts, pool.log_cues)
        return _choose(self.pairs, band, wanted, pool.counts, pool.log_cues, usual_difference, covariance)


class JointlyBalancedColours(IntermixedSet):
    """The two colours must fit around each other, so the candidates are whole pairs, each with its random stream."""

    def __init__(self, design: Design, seed: int, sample: str, side: int | None, effort: int) -> None:
        self.candidates_per_pair = 40 * effort
        super().__init__(design, seed, sample, side)

    def _list_images(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        images = super()._list_images()
        chosen_streams = self.pairs.stream.copy()
        for band in bands_of(self.pairs, MAX_PAIRS, TOLERANCE):
            chosen_streams[band] = self._choose_streams(band)
        self.pairs = replace(self.pairs, stream=chosen_streams)
        return images

    def _choose_streams(self, band: np.ndarray) -> np.ndarray:
        # A stream gives the same image only with the same counts in the same colours. That is a pair's kind.
        kinds = np.unique(self.pairs.counts[band], axis=0, return_inverse=True)[1].ravel()
        by_kind = np.repeat(np.argsort(kinds, kind="stable"), self.candidates_per_pair)
        candidates = self.pairs.take(band[by_kind])
        candidates = replace(candidates, stream=streams("candidate", candidates.stream, np.arange(len(candidates))))
        chunks = self.chunks(np.arange(len(candidates)))
        differences = np.vstack([self._differences(candidates.take(chunk)) for chunk in chunks])
        if not np.isfinite(differences).all():
            raise InputError("Some cues are undefined for these pairs. Use at least 2 items of each colour.")

        # Each pair's differences stand in for its large side, against a small side of zeros, which is of kind -1.
        wanted = np.column_stack([np.full(len(band), -1), kinds])
        pool_kinds = np.concatenate([wanted[:, 0], kinds[by_kind]])
        pool = np.vstack([np.zeros((len(band), len(_NAMES))), differences])
        covariance = _covariance_within(kinds[by_kind], differences)
        chosen = _choose(self.pairs, band, wanted, pool_kinds, pool, differences.mean(axis=0), covariance)
        return candidates.stream[chosen[:, 1] - len(band)]

    def _differences(self, pairs: PairList) -> np.ndarray:
        """The log cues of the colour with more items, less those of the other."""
        displays, _ = self.intermixed(pairs)
        a, b = (_log_cues(_of_colour(displays, colour, pairs.counts[:, colour])) for colour in (0, 1))
        return np.where(pairs.b_is_large[:, None], b - a, a - b)


def _of_colour(displays: Displays, colour: int, counts: np.ndarray) -> Displays:
    return replace(displays, items=displays.items[displays.items["colour"] == colour], starts=starts_of(counts))


def _log_cues(displays: Displays) -> np.ndarray:
    """A row of `_NAMES` for each display. It is not finite where a cue is zero or undefined."""
    ink = np.zeros((len(displays), displays.height, displays.width), dtype=np.uint8)
    draw(displays.as_ink(), ink, np.arange(len(displays)))
    cues = measure(ink)[list(_CUES)].to_numpy()
    values = np.hstack([cues, _occupancies(ink, Image.Resampling.BOX), _occupancies(ink, Image.Resampling.BILINEAR)])
    # Rounded, so that the last digits of another machine's arithmetic rarely change the choice.
    return np.round(np.log(np.where(values > 0, values, np.nan)), 4)


def _occupancies(ink: np.ndarray, resampling: Image.Resampling) -> np.ndarray:
    """(images, reaches), in px² of the coarse copy. A pixel at the edge of a reach counts in part."""
    _, height, width = ink.shape
    coarse_size = (_COARSE_WIDTH, math.ceil(height * _COARSE_WIDTH / width))
    outer_edges = np.array(_REACHES) + 0.5
    areas = np.empty((len(ink), len(_REACHES)))
    for index, image in enumerate(ink):
        coarse = np.asarray(Image.fromarray(image).resize(coarse_size, resampling))
        distances = ndimage.distance_transform_edt(coarse < 0.3 * 255)
        near = distances[distances < outer_edges[-1]]
        areas[index] = np.clip(outer_edges[:, None] - near, 0, 1).sum(axis=1)
    return areas


def _covariance_within(kinds: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The covariance of the columns among rows of the same kind."""
    residuals = values.copy()
    for kind in np.unique(kinds):
        residuals[kinds == kind] -= values[kinds == kind].mean(axis=0)
    # Some cues are exact products of others. The small addition keeps their rounding errors from counting.
    return np.cov(residuals.T) + 1e-5 * np.eye(values.shape[1])


def _choose(
    pairs: PairList,
    band: np.ndarray,
    wanted: np.ndarray,
    kinds: np.ndarray,
    log_cues: np.ndarray,
    usual_difference: np.ndarray,
    covariance: np.ndarray,
) -> np.ndarray:
    """`choose_sides` for one ratio. The last two arguments describe the differences in pairs taken at random."""
    best_mixes, whitened = [], {}
    for mix, names in _MIXES.items():
        columns = [_NAMES.index(name) for name in names]
        whitening = np.linalg.inv(np.linalg.cholesky(covariance[np.ix_(columns, columns)]))
        whitened[mix] = log_cues[:, columns] @ whitening.T
        # A mean of zero does not make a mix right in just half of the pairs. So the mix that does best on pairs taken
        # at random (Fisher's discriminant) is also balanced as if it were a cue.
        best_mixes.append(whitened[mix] @ whitening @ usual_difference[columns])
    cues = np.round(np.column_stack([log_cues, *best_mixes]), 4)
    terms = np.round(_WEIGHT_OF_MEANS * np.hstack(list(whitened.values())), 3)

    small, large = choose_sides(wanted, kinds, cues, terms, cues.shape[1], pairs.stream[band[:1]]).T
    require_chance(pairs, band, cues[large] - cues[small], [*_NAMES, *_MIXES], TOLERANCE)
    for mix, values in whitened.items():
        if np.linalg.norm((values[large] - values[small]).mean(axis=0)) > _GREATEST_DISTANCE:
            raise unbalanced(pairs, band, f"{mix} still tells which side has more")
    return np.column_stack([small, large])
