"""Small parts of an image: a blob's box, its pixels within that, and ink to be laid there."""

from typing import NamedTuple

import numpy as np

from numerosity.cues.blobs import BLOB, BOTTOM, LEFT, RIGHT, ROW, START, STOP, TOP
from numerosity.kernels import kernel

Box = tuple[slice, slice]


class Patch(NamedTuple):
    """An item with its own piece of the ink map."""

    box: Box
    ink: np.ndarray  # uint8 coverage
    colour: np.ndarray


def add_patches(ink: np.ndarray, patches: list[Patch]) -> None:
    for patch in patches:
        np.maximum(ink[patch.box], patch.ink, out=ink[patch.box])


def box_of(blob: np.ndarray, margin: int = 0) -> Box:
    """The bounding box of a row of the table of blobs."""
    return widened(np.s_[blob[TOP] : blob[BOTTOM], blob[LEFT] : blob[RIGHT]], margin)


def widened(box: Box, margin: int) -> Box:
    rows, columns = box
    return np.s_[
        max(rows.start - margin, 0) : rows.stop + margin, max(columns.start - margin, 0) : columns.stop + margin
    ]


def cut_out(runs: np.ndarray, blobs: np.ndarray, blob: int) -> tuple[Box, np.ndarray]:
    """A blob's bounding box, and its pixels within that."""
    shape = (blobs[blob, BOTTOM] - blobs[blob, TOP], blobs[blob, RIGHT] - blobs[blob, LEFT])
    box = box_of(blobs[blob])
    return box, mask_in(box, shape, runs, blob)


def mask_in(box: Box, shape: tuple[int, ...], runs: np.ndarray, blob: int) -> np.ndarray:
    """A blob's pixels within a box around it. `shape` is that of the part of the image which the box covers."""
    mask = np.zeros(shape[:2], dtype=np.bool_)
    _fill_runs(mask, runs, blob, box[0].start, box[1].start)
    return mask


@kernel
def _fill_runs(mask: np.ndarray, runs: np.ndarray, blob: int, top: int, left: int) -> None:
    for run in range(len(runs)):
        if runs[run, BLOB] == blob:
            mask[runs[run, ROW] - top, runs[run, START] - left : runs[run, STOP] - left] = True
