"""Lines that join pairs of dots, and for each a pin: a line of the same length that hangs from one dot."""

import math
from typing import NamedTuple

import numpy as np

from numerosity.kernels import kernel
from numerosity.stimuli.layout import Field
from numerosity.stimuli.streams import pick, uniform

JOINED, PINS = range(2)


class LineRules(NamedTuple):
    """In pixels."""

    shortest: float  # visible length, from the edge of a dot
    longest: float
    width: float
    clearance: float  # least distance from a line to any other line or dot


@kernel
def connect(
    lines: np.ndarray,
    items: np.ndarray,
    starts: np.ndarray,
    todo: np.ndarray,
    state: np.ndarray,
    field: Field,
    rules: LineRules,
) -> np.ndarray:
    """Fill `lines[display, JOINED or PINS, line]` with x0, y0, x1, y1. Returns which displays had room.

    A line starts at the centre of its dot and is drawn under it. No dot has two lines.
    """
    done = np.zeros(len(todo), dtype=np.bool_)
    for job, display in enumerate(todo):
        dots = items[starts[display] : starts[display + 1]]
        used = np.zeros(len(dots), dtype=np.bool_)
        made = 0
        for _ in range(30 * len(dots) * lines.shape[2]):
            i, j = pick(state[display:], len(dots)), pick(state[display:], len(dots))
            if i == j or used[i] or used[j]:
                continue
            if _try_pair(lines[display], made, dots, i, j, state[display:], field, rules):
                used[i] = used[j] = True
                made += 1
                if made == lines.shape[2]:
                    done[job] = True
                    break
    return done


@kernel
def _try_pair(
    lines: np.ndarray,
    made: int,
    dots: np.ndarray,
    i: int,
    j: int,
    stream: np.ndarray,
    field: Field,
    rules: LineRules,
) -> bool:
    """Make line number `made` from dot i to dot j, and its pin. Returns whether both found room."""
    x, y = dots[i].x, dots[i].y
    pin_length = math.hypot(dots[j].x - x, dots[j].y - y) - dots[j].radius  # from the centre of dot i
    if not rules.shortest <= pin_length - dots[i].radius <= rules.longest:
        return False
    joined, pin = lines[JOINED, made], lines[PINS, made]
    joined[0], joined[1], joined[2], joined[3] = x, y, dots[j].x, dots[j].y
    if not _is_clear(lines[JOINED], made, dots, i, j, rules):
        return False
    for _ in range(30):
        angle = uniform(stream, 0.0, 2 * math.pi)
        pin[0], pin[1], pin[2], pin[3] = x, y, x + pin_length * math.cos(angle), y + pin_length * math.sin(angle)
        dx, dy = abs(pin[2] - field.x) + rules.width / 2, abs(pin[3] - field.y) + rules.width / 2
        if field.is_round:
            is_inside = math.hypot(dx, dy) <= field.half_width
        else:
            is_inside = dx <= field.half_width and dy <= field.half_height
        if is_inside and _is_clear(lines[PINS], made, dots, i, i, rules):
            return True
    return False


@kernel
def _is_clear(lines: np.ndarray, last: int, dots: np.ndarray, i: int, j: int, rules: LineRules) -> bool:
    """Whether line `last` keeps away from the lines before it, and from all dots but i and j."""
    line = lines[last]
    for k, dot in enumerate(dots):
        if k != i and k != j and _distance(line, dot.x, dot.y) < dot.radius + rules.width / 2 + rules.clearance:
            return False
    for other in lines[:last]:
        if _straddles(line, other) and _straddles(other, line):
            return False
        for end in (0, 2):
            apart = min(_distance(line, other[end], other[end + 1]), _distance(other, line[end], line[end + 1]))
            if apart < rules.width + rules.clearance:
                return False
    return True


@kernel
def _distance(line: np.ndarray, x: float, y: float) -> float:
    """From a point to the nearest point of a line segment."""
    dx, dy = line[2] - line[0], line[3] - line[1]
    along = min(max(((x - line[0]) * dx + (y - line[1]) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
    return math.hypot(line[0] + along * dx - x, line[1] + along * dy - y)


@kernel
def _straddles(line: np.ndarray, other: np.ndarray) -> bool:
    """Whether the ends of `other` lie on opposite sides of `line`."""
    dx, dy = line[2] - line[0], line[3] - line[1]
    first = dx * (other[1] - line[1]) - dy * (other[0] - line[0])
    second = dx * (other[3] - line[1]) - dy * (other[2] - line[0])
    return first * second < 0
