"""Place items in clumps, in groups or on a grid, with none touching."""

import math
from typing import NamedTuple

import numpy as np

from numerosity.kernels import kernel
from numerosity.stimuli.layout import (
    BOTTOM,
    CLEARANCE,
    LEFT,
    RIGHT,
    TOP,
    Field,
    X,
    Y,
    copy_to_items,
    keep_in_field,
    largest_first,
    prepare,
    push_apart,
)
from numerosity.stimuli.shapes import Shapes
from numerosity.stimuli.streams import pick, uniform

_TRIES_FOR_AN_ITEM = 40
_MOST_STEPS = 400  # of pushing apart the items that found no room


class Pattern(NamedTuple):
    """How a layout departs from an even scatter."""

    clumping: float  # the chance that an item is put right beside an earlier one of its group
    groups: int  # the items are dealt out in turn to this many separate parts of the field
    regularity: float  # 1 puts each group on a grid; below that, items stray from their places on it


SCATTERED = Pattern(clumping=0.0, groups=1, regularity=0.0)


@kernel
def place_in_pattern(
    items: np.ndarray,
    starts: np.ndarray,
    todo: np.ndarray,
    state: np.ndarray,
    shapes: Shapes,
    field: Field,
    pattern: Pattern,
) -> np.ndarray:
    """Place the items of the displays in `todo`. Returns in which of them all found room."""
    placed = np.zeros(len(todo), dtype=np.bool_)
    for job, display in enumerate(todo):
        display_items = items[starts[display] : starts[display + 1]]
        positions, fits = prepare(display_items, shapes, field)
        if not fits:
            continue
        _drop_in_pattern(positions, state[display:], field, pattern)
        for _ in range(_MOST_STEPS):
            keep_in_field(positions, field)
            if push_apart(positions) == 0:
                placed[job] = True
                break
        copy_to_items(positions, display_items, field)
    return placed


@kernel
def _drop_in_pattern(positions: np.ndarray, stream: np.ndarray, field: Field, pattern: Pattern) -> None:
    """Drop the items, the largest first. One that finds no room stays where it was last tried."""
    order = largest_first(positions, 0)
    groups = min(pattern.groups, len(order))
    first_angle = uniform(stream, 0.0, 2 * math.pi)
    # A group's part of the field, as a share of the field's width. The parts lie in a ring, well apart.
    share = 1.0 if groups == 1 else 0.5 / math.sqrt(groups)
    # Squared, since a grid already looks irregular when items stray by a small share of the field.
    stray = 2 * (1 - pattern.regularity) ** 2
    for group in range(groups):
        members = order[group::groups]
        angle = first_angle + 2 * math.pi * group / groups
        middle_x, middle_y = (1 - share) * math.cos(angle), (1 - share) * math.sin(angle)
        sites = _grid(len(members), stream, field.is_round)
        for rank, i in enumerate(members):
            joins_a_clump = rank > 0 and uniform(stream, 0.0, 1.0) < pattern.clumping
            for _ in range(_TRIES_FOR_AN_ITEM):
                if joins_a_clump:
                    _put_beside(positions, i, members[pick(stream, rank)], stream)
                else:
                    x = _reflected(sites[rank, X] + uniform(stream, -stray, stray))
                    y = _reflected(sites[rank, Y] + uniform(stream, -stray, stray))
                    _put_at(positions, i, middle_x + share * x, middle_y + share * y)
                if _is_in_field(positions, i, field) and _is_clear(positions, i, order, group, groups, rank):
                    break


@kernel
def _grid(count: int, stream: np.ndarray, is_round: bool) -> np.ndarray:
    """`count` places, in random order, on a grid within ±1. A short last row is centred."""
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    half_side = math.sqrt(0.5) if is_round else 1.0
    step = 2 * half_side / max(columns - 0.7, 1.0)  # leaves the outer items a little room to stray
    sites = np.zeros((count, 2))
    for index in range(count):
        row, column = divmod(index, columns)
        in_row = min(columns, count - row * columns)
        swapped = pick(stream, index + 1)  # the inside-out Fisher–Yates shuffle
        sites[index, X], sites[index, Y] = sites[swapped, X], sites[swapped, Y]
        sites[swapped, X], sites[swapped, Y] = (column - (in_row - 1) / 2) * step, (row - (rows - 1) / 2) * step
    return sites


@kernel
def _reflected(value: float) -> float:
    """A value within ±3, folded into ±1. Folding makes the widest straying an even scatter."""
    if abs(value) > 1:
        return math.copysign(2.0, value) - value
    return value


@kernel
def _put_at(positions: np.ndarray, i: int, x: float, y: float) -> None:
    """`x` and `y` run from -1 to 1 between the limits of the item's centre."""
    positions[X, i] = positions[LEFT, i] + (x + 1) / 2 * (positions[RIGHT, i] - positions[LEFT, i])
    positions[Y, i] = positions[TOP, i] + (y + 1) / 2 * (positions[BOTTOM, i] - positions[TOP, i])


@kernel
def _put_beside(positions: np.ndarray, i: int, neighbour: int, stream: np.ndarray) -> None:
    distance = (positions[CLEARANCE, i] + positions[CLEARANCE, neighbour]) * uniform(stream, 1.0, 1.1)
    angle = uniform(stream, 0.0, 2 * math.pi)
    positions[X, i] = positions[X, neighbour] + distance * math.cos(angle)
    positions[Y, i] = positions[Y, neighbour] + distance * math.sin(angle)


@kernel
def _is_in_field(positions: np.ndarray, i: int, field: Field) -> bool:
    x, y = positions[X, i], positions[Y, i]
    if field.is_round:
        return math.hypot(x, y) <= positions[RIGHT, i]
    return positions[LEFT, i] <= x <= positions[RIGHT, i] and positions[TOP, i] <= y <= positions[BOTTOM, i]


@kernel
def _is_clear(positions: np.ndarray, i: int, order: np.ndarray, group: int, groups: int, rank: int) -> bool:
    """Whether item i, of this rank in this group, keeps its distance from all that were dropped before it."""
    for index, j in enumerate(order):
        other_rank, other_group = divmod(index, groups)
        if other_group < group or (other_group == group and other_rank < rank):
            squared = (positions[X, i] - positions[X, j]) ** 2 + (positions[Y, i] - positions[Y, j]) ** 2
            if squared < (positions[CLEARANCE, i] + positions[CLEARANCE, j]) ** 2:
                return False
    return True
