"""The shape of each piece of ink, from its traced outline."""

import math

import numpy as np

from numerosity.cues.contours import length
from numerosity.cues.items import moments
from numerosity.kernels import kernel

X, Y, AREA, REACH, LENGTH, ASPECT = range(6)
"""Columns of the table of pieces, in pixels. A hole has a negative area.

REACH is the distance from the centre to the farthest point. ASPECT is about length over width, and is 1 for
circles, regular polygons and stars.
"""


@kernel
def describe_pieces(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    pieces = np.zeros((len(starts) - 1, 6))
    for piece in range(len(pieces)):
        outline = points[starts[piece] : starts[piece + 1]]
        area, x, y = moments(outline)
        farthest = xx = xy = yy = 0.0
        for index in range(len(outline)):
            dx, dy = outline[index, 0] - x, outline[index, 1] - y
            farthest = max(farthest, dx * dx + dy * dy)
            xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
        difference = math.hypot(xx - yy, 2 * xy)  # between the two principal moments
        pieces[piece, ASPECT] = math.sqrt((xx + yy + difference) / max(xx + yy - difference, 1e-9))
        pieces[piece, X], pieces[piece, Y] = x, y
        pieces[piece, AREA], pieces[piece, REACH] = area, math.sqrt(farthest)
        pieces[piece, LENGTH] = length(outline)
    return pieces


@kernel
def is_broken_outline(piece: np.ndarray) -> bool:
    """A bent hairline, which is left where an outline is too thin to be whole at half coverage."""
    return piece[AREA] < 0.9 * piece[LENGTH] and piece[LENGTH] > 4.6 * piece[REACH] and piece[REACH] > 4


@kernel
def on_border(outline: np.ndarray, width: int, height: int) -> np.ndarray:
    result = np.empty(len(outline), dtype=np.bool_)
    for index in range(len(outline)):
        x, y = outline[index, 0], outline[index, 1]
        result[index] = min(x, y, width - x, height - y) < 0.05
    return result


@kernel
def dent_depths(outline: np.ndarray) -> np.ndarray:
    """How far the outline falls inside each side of its convex hull, in pixels and deepest first."""
    count = len(outline)
    first = np.argmin(outline[:, 1])  # the topmost point is on the hull
    hull, size = np.empty(count + 1, dtype=np.int64), 0
    for step in range(first - count, first + 1):  # negative indices wrap round
        while size >= 2 and _turn(outline, hull[size - 2], hull[size - 1], step) <= 0:
            size -= 1
        hull[size] = step
        size += 1
    depths, dent_count = np.empty(size), 0
    for side in range(size - 1):
        start, stop = hull[side], hull[side + 1]
        if stop - start > 2:
            deepest = 0.0
            for between in range(start + 1, stop):
                deepest = max(deepest, -_turn(outline, start, between, stop))
            chord = math.hypot(outline[stop, 0] - outline[start, 0], outline[stop, 1] - outline[start, 1])
            depths[dent_count] = deepest / max(chord, 1e-9)
            dent_count += 1
    return np.sort(depths[:dent_count])[::-1]


@kernel(inline="always")
def _turn(outline: np.ndarray, a: int, b: int, c: int) -> float:
    """Twice the area of the triangle, which is positive where an outer edge bulges at `b`."""
    ab_x, ab_y = outline[b, 0] - outline[a, 0], outline[b, 1] - outline[a, 1]
    return ab_x * (outline[c, 1] - outline[a, 1]) - ab_y * (outline[c, 0] - outline[a, 0])


@kernel
def is_star(piece: np.ndarray, dents: np.ndarray) -> bool:
    """Whether the dents are as even as a star's or a cross's, and the shape is as wide in every direction."""
    if piece[ASPECT] > 1.3:
        return False
    if len(dents) >= 5 and dents[4] > 0.75 * dents[0] - 0.5 and dents[4] > 0.3 * dents[0]:
        return True
    return len(dents) >= 4 and dents[3] > 0.85 * dents[0]


@kernel
def roundness(piece: np.ndarray) -> float:
    """The share of the circle around it that a piece fills: 0.64 for a square, and 0.36 for a star."""
    return piece[AREA] / (math.pi * piece[REACH] ** 2)
