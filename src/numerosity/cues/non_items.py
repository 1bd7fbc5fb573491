"""Lines and marks that are in an image but are no items: frames, dividers and fixation marks."""

from typing import NamedTuple

import numpy as np

from numerosity.cues.blobs import AREA, BOTTOM, LEFT, RIGHT, TOP
from numerosity.cues.line_crossings import items_on_line
from numerosity.cues.patches import Box, cut_out
from numerosity.kernels import kernel


class Mark(NamedTuple):
    """Something to set aside."""

    kind: str
    box: Box
    mask: np.ndarray  # its pixels within the box


@kernel
def is_placed_by_design(large: np.ndarray, height: int, width: int) -> bool:
    """Whether these blobs are one in the middle, or two that mirror each other. Items lie anywhere."""
    if not 1 <= len(large) <= 2:
        return False
    down = (large[:, TOP] + large[:, BOTTOM]) / (2 * height) - 0.5
    across = (large[:, LEFT] + large[:, RIGHT]) / (2 * width) - 0.5
    offsets = (abs(down.mean()), abs(across.mean()))
    is_level = min(np.ptp(down), np.ptp(across)) < 0.02
    return is_level and min(offsets) < 0.02 and max(offsets) < 0.1


@kernel
def _may_be_lines(blobs: np.ndarray, height: int, width: int) -> np.ndarray:
    """Which blobs are long enough to be a frame or a line."""
    down, across = (blobs[:, BOTTOM] - blobs[:, TOP]) / height, (blobs[:, RIGHT] - blobs[:, LEFT]) / width
    is_long = np.maximum(down, across) >= 0.5
    is_large = np.minimum(down, across) >= 0.25
    if is_placed_by_design(blobs[is_large], height, width):
        return is_long | is_large
    return is_long


@kernel
def central_blobs(blobs: np.ndarray, height: int, width: int) -> np.ndarray:
    """Which blobs lie in the very middle of the image."""
    is_central = np.zeros(len(blobs), dtype=np.bool_)
    for index, blob in enumerate(blobs):
        down = abs(blob[TOP] + blob[BOTTOM] - height) / 2
        across = abs(blob[LEFT] + blob[RIGHT] - width) / 2
        is_central[index] = down <= 1.5 + 0.005 * height and across <= 1.5 + 0.005 * width
    return is_central


def find_lines(runs: np.ndarray, blobs: np.ndarray, colours: np.ndarray, shape: tuple[int, ...]) -> list[Mark]:
    """Frames, dividers, fixation lines and fixation marks, without the items that they touch."""
    is_central, is_long = central_blobs(blobs, *shape[:2]), _may_be_lines(blobs, *shape[:2])
    if not (is_central | is_long).any():
        return []
    size = np.array(shape[:2])
    starts, stops = blobs[:, [TOP, LEFT]], blobs[:, [BOTTOM, RIGHT]]
    spans = (stops - starts) / size
    marks = []
    for blob in np.flatnonzero(is_long | is_central).tolist():
        box, mask = cut_out(runs, blobs, blob)
        others = np.arange(len(blobs)) != blob
        if is_long[blob]:
            centres = (starts[others] + stops[others]) // 2 - starts[blob]
            stroke = _stroke(mask)
            kind = _long_kind(mask, spans[blob], stroke / size.min(), centres)
            if kind:
                marks.append(Mark(kind, box, mask & ~items_on_line(mask, stroke)))
                continue
        is_odd_dot = (
            others.any()
            and blobs[blob, AREA] < blobs[others, AREA].min()
            and (np.abs(colours[others] - colours[blob]).max(axis=1) > 60).all()
        )
        if is_central[blob] and (_is_cross(mask) or is_odd_dot):
            marks.append(Mark("fixation mark", box, mask))
    return marks


def _long_kind(mask: np.ndarray, spans: np.ndarray, stroke: float, centres: np.ndarray) -> str:
    """`spans` and `stroke` are shares of the image. A large outline with nothing in it is an item."""
    if stroke > 0.1 or (stroke > 0.04 and mask.mean() > 0.5):
        return ""
    edges = (mask[:3].any(axis=0), mask[-3:].any(axis=0), mask[:, :3].any(axis=1), mask[:, -3:].any(axis=1))
    is_box = min(edge.mean() for edge in edges) > 0.7
    within = centres[((centres > 0) & (centres < mask.shape)).all(axis=1)]
    surrounds = any(
        not mask[y, x] and mask[:y, x].any() and mask[y:, x].any() and mask[y, :x].any() and mask[y, x:].any()
        for y, x in within[:50]
    )
    is_crossed = mask[mask.shape[0] // 2, mask.shape[1] // 2] and not is_box
    if spans.min() >= 0.25 and not is_crossed and (surrounds or (is_box and spans.min() >= 0.85)):
        return "frame"
    if spans.min() < 0.05:
        return "divider"
    if spans.max() >= 0.95 or (is_box and surrounds):
        return "divider" if spans.min() < 0.5 or is_box else "fixation lines"
    return ""


def _stroke(mask: np.ndarray) -> int:
    """The usual width of a blob, across rows or across columns."""
    return int(min(_median_run(mask), _median_run(mask.T)))


@kernel
def _median_run(mask: np.ndarray) -> float:
    lengths = []
    for row in range(0, len(mask), 1 + len(mask) // 128):
        length = 0
        for is_inked in mask[row]:
            if is_inked:
                length += 1
            elif length:
                lengths.append(length)
                length = 0
        if length:
            lengths.append(length)
    return np.median(np.array(lengths))


def _is_cross(mask: np.ndarray) -> bool:
    height, width = mask.shape
    if min(height, width) < 5 or abs(height - width) > 2 + 0.1 * height or mask.mean() > 0.65:
        return False
    along = np.linspace(0.1, 0.9, 9)
    rows, columns = (along * height).astype(int), (along * width).astype(int)
    # A diamond also fills the middle row and column, but it covers these four points between the arms too.
    between_arms = np.ix_((np.array([0.28, 0.72]) * height).astype(int), (np.array([0.28, 0.72]) * width).astype(int))
    is_plus = mask[height // 2, columns].all() and mask[rows, width // 2].all() and not mask[between_arms].any()
    is_x = mask[rows, columns].all() and mask[rows, columns[::-1]].all() and mask.mean() < 0.5
    return bool(is_plus or is_x)
