"""Find the marks that lie at one place in every image of a set, such as a fixation dot in the items' colour."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from numerosity.cues.blobs import AREA, BOTTOM, LEFT, RIGHT, TOP
from numerosity.cues.non_items import central_blobs
from numerosity.cues.patches import box_of
from numerosity.cues.text import is_branched

_SIDES = [TOP, BOTTOM, LEFT, RIGHT]


class ConstantMark(NamedTuple):
    kind: str
    blob: np.ndarray  # a row of the table of blobs
    shape: tuple[int, ...]  # the height and width of the images that have it


def find_constant_marks(images: Iterable[tuple[np.ndarray, tuple[int, ...]]]) -> tuple[ConstantMark, ...]:
    """`images` gives the table of blobs and the shape of a sample of images. It is read only as far as is needed."""
    tables: list[np.ndarray] = []
    candidates = np.empty((0, 0))
    shape: tuple[int, ...] = ()
    for blobs, image_shape in images:
        if not len(blobs) or any(np.array_equal(blobs, table) for table in tables):
            continue  # blanks and copies are no evidence
        if tables and image_shape != shape:
            return ()
        tables.append(blobs)
        shape = image_shape
        if len(tables) == 3:  # an item may hide the mark in one of them
            first, second, third = tables
            in_first = _same(first, second).any(axis=1) | _same(first, third).any(axis=1)
            only_later = _same(second, third).any(axis=1) & ~_same(second, first).any(axis=1)
            candidates = np.vstack([first[in_first], second[only_later]])
            if not len(candidates):
                return ()
    if len(tables) < 3:
        return ()
    matches = [_same(candidates, table) for table in tables]
    shares = np.mean([match.any(axis=1) for match in matches], axis=0)
    is_constant = shares >= 0.75
    rest = [table[~match[is_constant].any(axis=0)] for table, match in zip(tables, matches, strict=True)]
    rest = [table for table in rest if len(table)]
    if len(rest) < len(tables) / 2:  # then these are the items
        return ()
    is_central = central_blobs(candidates, shape[0], shape[1])
    # Dice patterns and grids also have an item in the middle, but their other places recur too.
    is_only_fixed_place = len(tables) >= 5 and np.count_nonzero(shares > 0.4) == 1
    marks = []
    for index in np.flatnonzero(is_constant):
        blob = candidates[index]
        is_odd = np.mean([_is_unlike(blob, table) for table in rest]) >= 0.75
        if is_odd or (is_central[index] and shares[index] == 1 and is_only_fixed_place):
            marks.append(ConstantMark("fixation mark" if is_central[index] else "constant mark", blob, shape))
    return tuple(marks)


def match_constant_mark(mark: ConstantMark, blobs: np.ndarray, is_inked: np.ndarray) -> tuple[int | None, bool]:
    """Which blob of an image is the mark. If none is, whether other ink lies at its place."""
    if is_inked.shape != mark.shape:
        return None, False
    same = np.flatnonzero(_same(mark.blob[None], blobs)[0])
    if len(same):
        return int(same[0]), False
    return None, bool(is_inked[box_of(mark.blob)].sum() > 0.8 * mark.blob[AREA])


def _same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each pair of blobs, whether they have one place and size. Compression can move an edge by a pixel."""
    is_same = np.ones((len(first), len(second)), dtype=bool)
    for side in _SIDES:
        is_same &= np.abs(first[:, side, None] - second[:, side]) <= 1
    return is_same


def _is_unlike(blob: np.ndarray, others: np.ndarray) -> bool:
    """Much smaller than any item, or made of strokes where the items are solid."""
    if blob[AREA] < 0.7 * others[:, AREA].min():
        return True
    return is_branched(blob) and not any(is_branched(other) for other in others)
