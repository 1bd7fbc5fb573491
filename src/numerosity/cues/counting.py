"""Count the items in someone's image, where one piece of ink need not be one item."""

import math

import numpy as np

from numerosity.cues.circles import encloses, find_circles
from numerosity.cues.contours import has_neck, smooth
from numerosity.cues.pieces import (
    AREA,
    ASPECT,
    REACH,
    X,
    Y,
    dent_depths,
    describe_pieces,
    is_broken_outline,
    is_star,
    on_border,
    roundness,
)  # fmt: skip
from numerosity.kernels import kernel

TALLIES = (
    "clipped",  # items that the border cuts
    "overlapping",  # circles that were told apart by their arcs
    "necked",  # pieces that have a neck, and are no set of circles
    "dented",  # other pieces with uneven dents
    "elongated",  # pieces that are longer than they are wide
    "oversized",  # the other such pieces that are also larger than the rest, as two items would be
    "parts",  # pieces that may be parts of one item
    "strokes",  # thin straight lines among round dots
)
_CLIPPED, _OVERLAPPING, _NECKED, _DENTED, _ELONGATED, _OVERSIZED, _PARTS, _STROKES = range(len(TALLIES))


@kernel
def count_items(
    points: np.ndarray, starts: np.ndarray, height: int, width: int, is_stepped: bool, is_noisy: bool, has_lines: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The items' centres and the values of `TALLIES`, from what `trace` gives.

    `has_lines` says that lines were set aside, which may have cut items in two.
    """
    tallies = np.zeros(len(TALLIES))
    centres, count = np.empty((len(points) // 4 + len(starts), 2)), 0
    pieces = describe_pieces(points, starts)
    is_item = pieces[:, AREA] > 0
    if not is_item.any():
        return centres[:0], tallies
    if is_noisy or has_lines:  # specks that compression or a line leaves at an item's edge
        is_item &= pieces[:, AREA] > min(8.0, 0.1 * pieces[:, AREA].max())
    tallies[_PARTS] = _merge_concentric(points, starts, pieces, is_item, has_lines)
    areas = np.sort(pieces[:, AREA][is_item])
    usual_area = areas[(len(areas) - 1) // 2]
    is_hollow = pieces[:, AREA].sum() < 0.6 * np.abs(pieces[:, AREA]).sum()
    # In pixels: how far an edge strays from the true one, and so how deep a dent must be to mean something.
    tolerance = 0.55 if is_stepped or is_noisy or has_lines or is_hollow else 0.2
    dots = 0
    for index in np.flatnonzero(is_item):
        piece, traced = pieces[index], points[starts[index] : starts[index + 1]]
        is_cut = on_border(traced, width, height)
        # An item that only grazes the border runs along it for much less than its radius.
        tallies[_CLIPPED] += is_cut.sum() > 2 + 0.6 * math.sqrt(piece[AREA] / math.pi)
        dots += roundness(piece) > 0.75
        is_oversized = 1.15 < piece[ASPECT] < 1.6 and piece[AREA] > 1.2 * usual_area and not is_cut.any()
        outline = smooth(traced) if is_stepped or is_noisy else traced
        circles = np.empty((0, 3))
        is_dot_with_stub = has_lines and roundness(piece) > 0.6 and not is_oversized
        if not is_broken_outline(piece) and not is_dot_with_stub:
            circles = _examine(piece, outline, is_cut, tolerance, is_oversized, is_hollow, tallies)
        if len(circles) > 1:
            for circle in circles:
                centres[count, 0], centres[count, 1] = circle[0], circle[1]
                count += 1
        else:
            centres[count, 0], centres[count, 1] = piece[X], piece[Y]
            count += 1
    if dots <= tallies[_STROKES]:  # then the strokes are items
        tallies[_STROKES] = 0
    return centres[:count], tallies


@kernel
def _examine(
    piece: np.ndarray,
    outline: np.ndarray,
    is_cut: np.ndarray,
    tolerance: float,
    is_oversized: bool,
    is_hollow: bool,
    tallies: np.ndarray,
) -> np.ndarray:
    """The circles that a piece is made of, if any. What is odd about it is added to `tallies`."""
    circles = np.empty((0, 3))
    radius = math.sqrt(piece[AREA] / math.pi)
    dents = dent_depths(outline)
    deepest = dents[0] if len(dents) else 0.0
    is_even = is_star(piece, dents)
    is_dented = deepest > (0.4 * tolerance if is_oversized else tolerance)
    may_be_ring_of_dots = roundness(piece) > 0.5 and radius > 7
    if is_dented and (may_be_ring_of_dots or not is_even):
        circles = find_circles(outline, is_cut, tolerance)
    if is_hollow and len(circles) and circles[:, 2].min() < 6:  # the bowls of a letter, such as B
        circles = circles[:0]
    if len(circles) > 1:
        tallies[_OVERLAPPING] += len(circles)
        return circles
    is_unexplained = is_dented and not is_even and len(circles) == 0
    is_chain = len(dents) >= 3 and dents[2] > tolerance and piece[ASPECT] > 1.5 and roundness(piece) > 0.25
    tallies[_ELONGATED] += piece[ASPECT] > 1.15
    if is_unexplained and has_neck(outline):
        tallies[_NECKED] += 1
    elif is_unexplained and (is_chain or deepest > max(2 * tolerance, 0.1 * radius, 0.8)):
        tallies[_DENTED] += 1
    elif roundness(piece) < 0.18 and deepest < 1.5 and piece[REACH] > 5:
        tallies[_STROKES] += 1
    elif is_oversized and (len(circles) == 0 or deepest < 2 * tolerance):
        tallies[_OVERSIZED] += 1
    return circles


@kernel
def _merge_concentric(
    points: np.ndarray, starts: np.ndarray, pieces: np.ndarray, is_item: np.ndarray, has_lines: bool
) -> int:
    """Clear `is_item` for the inner rings of bullseyes. Returns how many other pieces may be parts of one item."""
    candidates = np.flatnonzero(is_item)
    is_part = np.zeros(len(pieces), dtype=np.bool_)
    is_interlocked = np.zeros(len(pieces), dtype=np.bool_)
    closeness = 0.75 if has_lines else 0.6  # two discs that touch have 1
    for first in range(len(candidates)):
        for second in range(first):
            outer, inner = candidates[first], candidates[second]
            limit = pieces[outer, REACH] + pieces[inner, REACH]
            dx, dy = pieces[outer, X] - pieces[inner, X], pieces[outer, Y] - pieces[inner, Y]
            if dx * dx + dy * dy > limit * limit:
                continue
            if pieces[outer, AREA] < pieces[inner, AREA]:
                outer, inner = inner, outer
            distance = math.hypot(dx, dy)
            point = points[starts[inner]]
            if encloses(points[starts[outer] : starts[outer + 1]], point[0], point[1]):
                if distance <= 0.5 + 0.1 * pieces[outer, REACH]:
                    is_item[inner] = False
                else:
                    is_part[inner] = True
            elif distance < 0.95 * limit and (is_broken_outline(pieces[outer]) or is_broken_outline(pieces[inner])):
                is_part[inner] = True
            elif distance < closeness * limit and max(roundness(pieces[outer]), roundness(pieces[inner])) < 0.75:
                is_interlocked[outer] = is_interlocked[inner] = True
    # A few long items lie side by side by chance. If most do, they are stripes or strokes of larger items.
    if not has_lines and (is_interlocked & is_item).sum() <= 0.5 * is_item.sum():
        is_interlocked[:] = False
    return ((is_part | is_interlocked) & is_item).sum()
