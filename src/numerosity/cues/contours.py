"""Trace the edges of the ink to a fraction of a pixel."""

import math

import numpy as np

from numerosity.kernels import kernel

LEVEL = 0.5
_TRACED = 2  # marks an inked pixel whose left side is on a contour already
_STEP = 0.5  # px between the points at which corners are sought
_NEAR, _FLANK, _FAR = 2, 4, 5  # in steps: the reach of a corner's rounding, and the middle and end of a flank
_SHARP = 0.4  # least sine of the turn at a corner
_STRAIGHT = 0.3  # the most that its flanks may turn, as a share of that


@kernel
def trace(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Closed contours at half coverage (marching squares), with ink that touches at a corner joined.

    Returns (x, y) points and the row at which each contour starts. Ink lies to the right of the way on the
    screen, so an outer edge has a positive area and a hole a negative one.
    """
    height, width = ink.shape
    # A margin of empty pixels spares every look-up its check of the border.
    state, entries, crossings = np.zeros((height + 2, width + 2), dtype=np.uint8), np.zeros(height, dtype=np.int64), 0
    for row in range(height):
        values, here, above = ink[row], state[row + 1, 1:], state[row, 1:]
        for column in range(width):
            here[column] = values[column] >= LEVEL
        before, across, down = state[row + 1], np.int32(0), np.int32(0)
        for column in range(width):
            across += here[column] > before[column]
            down += here[column] > above[column]
        entries[row] = across
        crossings += 2 * (int(across) + int(down))
    points, starts, contours = np.empty((crossings, 2)), np.zeros(crossings // 4 + 1, dtype=np.int64), 0
    for row in range(height):
        line, column = state[row + 1], 0
        for _ in range(entries[row]):
            while line[np.uint64(column)]:
                column += 1
            while not line[np.uint64(column)]:
                column += 1
            if line[column] != _TRACED:
                starts[contours + 1] = _follow(ink, state, column - 1, row, points, starts[contours])
                contours += 1
    return points, starts[: contours + 1]


@kernel
def _follow(ink: np.ndarray, state: np.ndarray, column: int, row: int, points: np.ndarray, used: int) -> int:
    """Go once round the contour that passes the left side of a pixel. Returns how many points are then in use."""
    # Stand on the inked pixel (x, y), facing the empty one at (x + dx, y + dy).
    x, y, dx, dy = column, row, -1, 0
    while True:
        if dx == -1:
            state[y + 1, x + 1] = _TRACED
        along = _crossing(ink, x, y, dx, dy)
        points[used, 0], points[used, 1] = x + 0.5 + along * dx, y + 0.5 + along * dy
        used += 1
        if state[y + dy + dx + 1, x + dx - dy + 1]:
            x, y, dx, dy = x + dx - dy, y + dy + dx, dy, -dx
        elif state[y + dx + 1, x - dy + 1]:
            x, y = x - dy, y + dx
        else:
            dx, dy = -dy, dx
        if x == column and y == row and dx == -1:
            return used


@kernel
def _at(ink: np.ndarray, x: int, y: int) -> float:
    return ink[y, x] if 0 <= x < ink.shape[1] and 0 <= y < ink.shape[0] else 0.0


@kernel
def _crossing(ink: np.ndarray, x: int, y: int, dx: int, dy: int) -> float:
    """How far from an inked pixel's centre, towards its empty neighbour, the edge lies.

    Coverage falls linearly across an edge only over about a pixel, so plain interpolation is off by up to
    a tenth of one. Where the edge is met square on, the sum of the two coverages gives it exactly.
    """
    inside, outside = _at(ink, x, y), _at(ink, x + dx, y + dy)
    across = abs(
        _at(ink, x - dy, y + dx) + _at(ink, x + dx - dy, y + dy + dx)
        - _at(ink, x + dy, y - dx) - _at(ink, x + dx + dy, y + dy - dx)
    )  # fmt: skip
    linear = (inside - LEVEL) / (inside - outside)
    square_on = max(0.0, 1.0 - across / (inside - outside) / 1.5)
    return min(max(linear + square_on * (inside + outside - LEVEL - linear), 0.0), 1.0)


@kernel
def sharpen(contour: np.ndarray) -> np.ndarray:
    """The contour with its corners put back, since pixels round each one off by about a pixel of length.

    A corner is a sharp turn between two straighter stretches, and goes where those stretches would meet.
    """
    even = _resample(contour)
    count = len(even)
    near, far = _NEAR, _FAR
    if count < 4 * far:
        return contour
    turn = np.empty(count)  # the sine of the turn at each point, continued up to 2 beyond a right angle
    for i in range(count):
        before, after = i - near, i + near - count
        ax, ay = even[i, 0] - even[before, 0], even[i, 1] - even[before, 1]
        bx, by = even[after, 0] - even[i, 0], even[after, 1] - even[i, 1]
        turn[i] = (ax * by - ay * bx) / math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by) + 1e-12)
        if ax * bx + ay * by < 0:
            turn[i] = math.copysign(2.0, turn[i]) - turn[i]
    result, keep = even.copy(), np.ones(count, dtype=np.bool_)
    has_corner = False
    for i in range(count):
        size = abs(turn[i])
        if size < _SHARP or not keep[i]:
            continue
        peak = True
        for k in range(1, near + 1):
            peak &= size > abs(turn[i - k]) and size >= abs(turn[(i + k) % count])
        flanks = (turn[i - _FLANK] + turn[(i + _FLANK) % count]) / 2
        if not peak or flanks / turn[i] > _STRAIGHT:
            continue
        a, b = even[i - near], even[(i + near) % count]
        ax, ay = a[0] - even[i - far, 0], a[1] - even[i - far, 1]
        bx, by = even[(i + far) % count, 0] - b[0], even[(i + far) % count, 1] - b[1]
        ahead = ((b[0] - a[0]) * by - (b[1] - a[1]) * bx) / (ax * by - ay * bx)
        x, y = a[0] + ahead * ax, a[1] + ahead * ay
        if ahead > 0 and math.hypot(x - even[i, 0], y - even[i, 1]) < 1.3:
            for k in range(1, near):
                keep[i - k] = keep[(i + k) % count] = False
            result[i, 0], result[i, 1] = x, y
            has_corner = True
    return result[keep] if has_corner else contour


@kernel
def smooth(contour: np.ndarray) -> np.ndarray:
    """For ink without soft edges, whose steps would add 5% to a length.

    Adding back what a second blur takes away keeps the shape from shrinking.
    """
    if len(contour) < 12:
        return contour
    once = _blurred(contour)
    return 2 * once - _blurred(once)


@kernel
def _blurred(contour: np.ndarray) -> np.ndarray:
    result = np.zeros_like(contour)
    for i in range(len(contour)):
        for k in range(-3, 4):
            for axis in range(2):
                result[i, axis] += (4 - abs(k)) / 16 * contour[(i + k) % len(contour), axis]
    return result


@kernel
def has_neck(contour: np.ndarray) -> bool:
    """Whether a cut between two inward bends frees a lobe much longer than the cut, as where two items touch.

    The ratio is about 3.2 for the arm of a five-pointed star, and larger for discs that overlap by a quarter.
    """
    count = len(contour)
    reach = max(2, count // 24)
    if count <= 4 * reach:
        return False
    notches, notch_count = np.empty(count, dtype=np.int64), 0
    for i in range(count):
        after = i + reach - count
        ax, ay = contour[i, 0] - contour[i - reach, 0], contour[i, 1] - contour[i - reach, 1]
        bx, by = contour[after, 0] - contour[i, 0], contour[after, 1] - contour[i, 1]
        bend = ax * by - ay * bx
        if bend < 0 and bend**2 > 0.2 * (ax * ax + ay * ay) * (bx * bx + by * by):
            notches[notch_count] = i
            notch_count += 1
    if not notch_count:
        return False
    step = length(contour) / count
    notches = notches[: notch_count : 1 + notch_count // 128]
    for first in range(len(notches)):
        for second in range(first):
            a, b = notches[first], notches[second]
            lobe = step * min(a - b, count - a + b)
            cut_squared = (contour[a, 0] - contour[b, 0]) ** 2 + (contour[a, 1] - contour[b, 1]) ** 2
            if lobe > 8 and lobe**2 > 3.7**2 * cut_squared:
                return True
    return False


@kernel
def length(contour: np.ndarray) -> float:
    total = 0.0
    for i in range(len(contour)):
        total += math.sqrt((contour[i, 0] - contour[i - 1, 0]) ** 2 + (contour[i, 1] - contour[i - 1, 1]) ** 2)
    return total


@kernel
def _resample(contour: np.ndarray) -> np.ndarray:
    total = length(contour)
    even = np.empty((int(total / _STEP + 0.5), 2))
    done, walked = 0, 0.0
    for i in range(len(contour)):
        dx, dy = contour[i, 0] - contour[i - 1, 0], contour[i, 1] - contour[i - 1, 1]
        stretch = math.sqrt(dx * dx + dy * dy)
        while done < len(even) and done * total / len(even) < walked + stretch:
            share = (done * total / len(even) - walked) / stretch
            even[done, 0], even[done, 1] = contour[i - 1, 0] + share * dx, contour[i - 1, 1] + share * dy
            done += 1
        walked += stretch
    return even
