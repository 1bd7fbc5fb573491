"""Place items so that none touch, and so that hull, spacing and mean distance fall within their bounds.

Items are dropped at random one by one. If that leaves a bound unmet, the display is corrected in small
steps: stretch it about its middle, move neighbours, push overlapping items apart, keep all in the field.
"""

import math
from typing import NamedTuple

import numpy as np

from numerosity.kernels import kernel
from numerosity.stimuli.shapes import Shapes
from numerosity.stimuli.streams import uniform

HULL, SPACING, MEAN_DISTANCE = range(3)
TOLERANCE = 1e-3  # of a cue that is held, as a share
_MOST_STEPS = 600  # of correction, in one try at a display
_STEPS_BETWEEN_CHECKS = 25  # of whether the corrections still help
_DIRECTIONS = 128  # in which the hull's furthest points are found
_COS = np.cos(np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS)
_SIN = np.sin(np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS)

# Rows of `positions`, which has a column for each item. X and Y count from the middle of the field. CLEARANCE is the
# bounding radius plus half the gap. LEFT to BOTTOM limit the item's centre in a square field; RIGHT alone does in a
# round one.
X, Y, CLEARANCE, LEFT, RIGHT, TOP, BOTTOM = range(7)


class Field(NamedTuple):
    """Where ink may go, in pixels."""

    x: float  # of its middle
    y: float
    half_width: float
    half_height: float
    is_round: bool
    gap: float  # least distance between the bounding circles of two items
    corners: int  # if above 0, a bounded hull is a regular polygon with an item on each corner


@kernel
def scatter(
    items: np.ndarray, starts: np.ndarray, todo: np.ndarray, state: np.ndarray, shapes: Shapes, field: Field
) -> np.ndarray:
    """Drop the items of the displays in `todo` at random. Returns in which of them all found room."""
    placed = np.zeros(len(todo), dtype=np.bool_)
    for job, display in enumerate(todo):
        display_items = items[starts[display] : starts[display + 1]]
        positions, fits = prepare(display_items, shapes, field)
        placed[job] = fits and _drop(positions, state[display:], field, 1.0, 0) == 0
        copy_to_items(positions, display_items, field)
    return placed


@kernel
def arrange(
    items: np.ndarray,
    starts: np.ndarray,
    todo: np.ndarray,
    state: np.ndarray,
    shapes: Shapes,
    field: Field,
    bounds: np.ndarray,
) -> np.ndarray:
    """Like `scatter`, with corrections. `bounds[display, cue]` is (low, high), with high infinite if free."""
    placed = np.zeros(len(todo), dtype=np.bool_)
    for job, display in enumerate(todo):
        display_items = items[starts[display] : starts[display + 1]]
        positions, fits = prepare(display_items, shapes, field)
        placed[job] = fits and _drop_and_correct(
            positions, display_items, state[display:], shapes, field, bounds[display]
        )
        copy_to_items(positions, display_items, field)
    return placed


@kernel
def spread_of(items: np.ndarray, shapes: Shapes) -> tuple[float, float]:
    """The hull and the spacing of one placed display, as `arrange` reckons them."""
    positions = np.empty((2, len(items)))
    for i, item in enumerate(items):
        positions[X, i], positions[Y, i] = item.x, item.y
    return _hull(positions, _tips(items, shapes)), _distances(positions, np.zeros(len(items), dtype=np.int64))[0]


@kernel
def _tips(items: np.ndarray, shapes: Shapes) -> np.ndarray:
    """(X or Y, item, direction): each item's furthest point in each direction, from its centre."""
    tips = np.empty((2, len(items), _DIRECTIONS))
    for i in range(len(items)):
        for d in range(_DIRECTIONS):
            tips[X, i, d], tips[Y, i, d] = _furthest(items[i], shapes, _COS[d], _SIN[d])
    return tips


@kernel
def copy_to_items(positions: np.ndarray, items: np.ndarray, field: Field) -> None:
    for i, item in enumerate(items):
        item.x, item.y = field.x + positions[X, i], field.y + positions[Y, i]


@kernel
def _furthest(item: np.void, shapes: Shapes, cos: float, sin: float) -> tuple[float, float]:
    """The point of an item that lies furthest along a direction, from the item's centre."""
    first, last = shapes.starts[item["shape"]], shapes.starts[item["shape"] + 1]
    radius = item["radius"]
    if first == last:
        return radius * cos, radius * sin
    item_cos, item_sin = math.cos(item["angle"]), math.sin(item["angle"])
    # The direction as the unrotated shape sees it.
    direction_x, direction_y = cos * item_cos + sin * item_sin, sin * item_cos - cos * item_sin
    furthest, x, y = -np.inf, 0.0, 0.0
    for vertex in range(first, last):
        along = shapes.vertices[vertex, 0] * direction_x + shapes.vertices[vertex, 1] * direction_y
        if along > furthest:
            furthest, x, y = along, shapes.vertices[vertex, 0], shapes.vertices[vertex, 1]
    return radius * (x * item_cos - y * item_sin), radius * (x * item_sin + y * item_cos)


@kernel
def prepare(items: np.ndarray, shapes: Shapes, field: Field) -> tuple[np.ndarray, bool]:
    """The `positions` array with its limits filled in, and whether the items could fit at all."""
    positions = np.zeros((7, len(items)))
    fits, area_needed = True, 0.0
    for i, item in enumerate(items):
        bounding_radius = item.radius * shapes.bounding_radius[item.shape]
        positions[CLEARANCE, i] = bounding_radius + field.gap / 2
        area_needed += math.pi * positions[CLEARANCE, i] ** 2
        is_circle = shapes.starts[item.shape] == shapes.starts[item.shape + 1]
        if field.is_round or is_circle:
            left = right = top = bottom = bounding_radius
        else:
            left, right = -_furthest(item, shapes, -1.0, 0.0)[0], _furthest(item, shapes, 1.0, 0.0)[0]
            top, bottom = -_furthest(item, shapes, 0.0, -1.0)[1], _furthest(item, shapes, 0.0, 1.0)[1]
        positions[LEFT, i], positions[RIGHT, i] = left - field.half_width, field.half_width - right
        positions[TOP, i], positions[BOTTOM, i] = top - field.half_height, field.half_height - bottom
        fits &= positions[LEFT, i] <= positions[RIGHT, i] and positions[TOP, i] <= positions[BOTTOM, i]
    room = (2 * field.half_width + field.gap) * (2 * field.half_height + field.gap)
    return positions, fits and (len(items) < 3 or area_needed < 0.9 * room)


@kernel
def _drop(positions: np.ndarray, stream: np.ndarray, field: Field, shrink: float, corners: int) -> int:
    """Drop items, the largest first, into the field shrunk about its middle. Returns how many still overlap."""
    count = positions.shape[1]
    order = largest_first(positions, corners)
    dropped = np.empty((3, count))  # X, Y and CLEARANCE in the order of dropping, which keeps the search contiguous
    first_corner_angle = uniform(stream, 0.0, 2 * math.pi)
    corner_radius = shrink * min(field.half_width, field.half_height)
    overlapping = 0
    for rank in range(count):
        i = order[rank]
        # Once many have found no room, the display needs correcting anyway, and a long search is wasted.
        for _ in range(200 if overlapping < 8 else 8):
            if corners:
                x, y = _point_in_polygon(stream, rank, corners, corner_radius, first_corner_angle)
            elif field.is_round:
                distance = shrink * positions[RIGHT, i] * math.sqrt(uniform(stream, 0.0, 1.0))
                angle = uniform(stream, 0.0, 2 * math.pi)
                x, y = distance * math.cos(angle), distance * math.sin(angle)
            else:
                x = shrink * uniform(stream, positions[LEFT, i], positions[RIGHT, i])
                y = shrink * uniform(stream, positions[TOP, i], positions[BOTTOM, i])
            hits = 0  # counted without a branch, so that the loop is vectorised
            for j in range(rank):
                least = positions[CLEARANCE, i] + dropped[CLEARANCE, j]
                hits += (x - dropped[X, j]) ** 2 + (y - dropped[Y, j]) ** 2 < least**2
            if hits == 0:
                break
        if hits > 0:
            overlapping += 1
        positions[X, i], positions[Y, i] = x, y
        dropped[X, rank], dropped[Y, rank], dropped[CLEARANCE, rank] = x, y, positions[CLEARANCE, i]
    return overlapping


@kernel
def largest_first(positions: np.ndarray, corners: int) -> np.ndarray:
    """The items in order of size, by insertion. The first `corners` keep their places, so any size can be a corner."""
    order = np.empty(positions.shape[1], dtype=np.int64)
    for i in range(len(order)):
        rank = i
        while rank > corners and positions[CLEARANCE, order[rank - 1]] < positions[CLEARANCE, i]:
            order[rank] = order[rank - 1]
            rank -= 1
        order[rank] = i
    return order


@kernel
def _point_in_polygon(
    stream: np.ndarray, rank: int, corners: int, radius: float, first_angle: float
) -> tuple[float, float]:
    """A corner of the regular polygon for the first items, and a random point inside it for the rest."""
    if rank < corners:
        side, distance, along = rank, radius, 0.0
    else:  # evenly in the triangle between the middle and one side
        side = int(uniform(stream, 0.0, float(corners)))
        distance = radius * math.sqrt(uniform(stream, 0.0, 1.0))
        along = uniform(stream, 0.0, 1.0)
    sector = 2 * math.pi / corners
    start, end = first_angle + side * sector, first_angle + (side + 1) * sector
    x = distance * ((1 - along) * math.cos(start) + along * math.cos(end))
    y = distance * ((1 - along) * math.sin(start) + along * math.sin(end))
    return x, y


@kernel
def _drop_and_correct(
    positions: np.ndarray, items: np.ndarray, stream: np.ndarray, shapes: Shapes, field: Field, bounds: np.ndarray
) -> bool:
    """Drop the items, and correct their positions until the bounds are met. Returns whether they were."""
    count = len(items)
    bounded = (bounds[HULL, 1] < np.inf, bounds[SPACING, 1] < np.inf, bounds[MEAN_DISTANCE, 1] < np.inf)
    tips = _tips(items[: count if bounded[HULL] else 0], shapes)
    corners = field.corners if bounded[HULL] and count >= field.corners else 0
    current, target, nearest = np.ones(3), np.ones(3), np.zeros(count, dtype=np.int64)
    for cue in range(3):
        if bounded[cue]:
            if bounds[cue, 0] > bounds[cue, 1] * (1 + 1e-9):
                return False
            target[cue] = uniform(stream, bounds[cue, 0], bounds[cue, 1])
    # The cue that sets the display's overall size. Spacing does so only when nothing else does.
    if bounded[HULL]:
        sizing_cue, power = HULL, 0.5  # an area grows with the square of a stretch
    elif bounded[MEAN_DISTANCE]:
        sizing_cue, power = MEAN_DISTANCE, 1.0
    else:
        sizing_cue, power = SPACING, 1.0

    _drop(positions, stream, field, 1.0, corners)
    error, earlier_error = 0.0, np.inf
    for step in range(_MOST_STEPS):
        was_inside = keep_in_field(positions, field)
        if bounded[HULL]:
            current[HULL] = _hull(positions, tips)
        if bounded[SPACING] or bounded[MEAN_DISTANCE]:
            current[SPACING], current[MEAN_DISTANCE] = _distances(positions, nearest)
        outside = (
            _is_outside(current[HULL], bounds[HULL]),
            _is_outside(current[SPACING], bounds[SPACING]),
            _is_outside(current[MEAN_DISTANCE], bounds[MEAN_DISTANCE]),
        )
        stretch = (target[sizing_cue] / current[sizing_cue]) ** power if outside[sizing_cue] else 1.0
        if step == 0 and stretch < 1:
            # Squeezing would leave many items side by side, so drop them afresh at the right size.
            _drop(positions, stream, field, stretch, corners)
            continue
        if outside[sizing_cue]:
            _stretch(positions, min(stretch, 1.5))
        if outside[SPACING] and (sizing_cue != SPACING or not was_inside):
            _move_neighbours(positions, nearest, target[SPACING] - current[SPACING])
        overlap = push_apart(positions)
        if overlap == 0 and not (outside[HULL] or outside[SPACING] or outside[MEAN_DISTANCE]):
            return True
        # Give up on a display that has stopped getting better, so that the impossible is refused quickly.
        error += overlap / count
        for cue in range(3):
            if outside[cue]:
                error += abs(current[cue] / target[cue] - 1)
        if (step + 1) % _STEPS_BETWEEN_CHECKS == 0:
            if not error < 0.9 * earlier_error:
                break
            error, earlier_error = 0.0, error
    return False


@kernel
def _is_outside(value: float, bounds: np.ndarray) -> bool:
    low, high = bounds[0], bounds[1]
    if high == np.inf:
        return False
    is_held = high - low < 2 * TOLERANCE * high
    slack = TOLERANCE if is_held else 0.0
    return not low * (1 - slack) <= value <= high * (1 + slack)


@kernel(fastmath=True)
def _hull(positions: np.ndarray, tips: np.ndarray) -> float:
    """Area of the polygon through the display's furthest point in each direction, by the shoelace formula."""
    best, x, y = np.full(_DIRECTIONS, -1e30), np.zeros(_DIRECTIONS), np.zeros(_DIRECTIONS)
    for i in range(positions.shape[1]):
        centre_x, centre_y = positions[X, i], positions[Y, i]
        for d in range(_DIRECTIONS):
            tip_x, tip_y = centre_x + tips[X, i, d], centre_y + tips[Y, i, d]
            along = tip_x * _COS[d] + tip_y * _SIN[d]
            further = along > best[d]
            # Selects, where an `if` would keep the loop from being vectorised.
            x[d] = tip_x if further else x[d]
            y[d] = tip_y if further else y[d]
            best[d] = along if further else best[d]
    area = 0.0
    for d in range(_DIRECTIONS):
        area += x[d - 1] * y[d] - x[d] * y[d - 1]
    return area / 2


@kernel
def _distances(positions: np.ndarray, nearest: np.ndarray) -> tuple[float, float]:
    """Mean distance between centres: to the nearest neighbour (noted in `nearest`), and over all pairs."""
    count = positions.shape[1]
    least, total = np.full(count, np.inf), 0.0
    for i in range(count):
        for j in range(i):
            distance = math.sqrt((positions[X, i] - positions[X, j]) ** 2 + (positions[Y, i] - positions[Y, j]) ** 2)
            total += distance
            if distance < least[i]:
                least[i], nearest[i] = distance, j
            if distance < least[j]:
                least[j], nearest[j] = distance, i
    return least.sum() / count, 2 * total / (count * (count - 1))


@kernel
def _stretch(positions: np.ndarray, factor: float) -> None:
    for axis in (X, Y):
        middle = positions[axis].sum() / positions.shape[1]
        for i in range(positions.shape[1]):
            positions[axis, i] = middle + (positions[axis, i] - middle) * factor


@kernel
def _separate(positions: np.ndarray, i: int, j: int, by: float) -> None:
    """Move two items apart, each by half. The tiny offset gives a direction to items at the same point."""
    dx, dy = positions[X, i] - positions[X, j] + 1e-9, positions[Y, i] - positions[Y, j] + 1e-9
    share = by / 2 / math.sqrt(dx * dx + dy * dy)
    positions[X, i] += dx * share
    positions[Y, i] += dy * share
    positions[X, j] -= dx * share
    positions[Y, j] -= dy * share


@kernel
def _move_neighbours(positions: np.ndarray, nearest: np.ndarray, shortfall: float) -> None:
    """Move each item from its nearest neighbour by most of what spacing lacks, or towards it if that is negative."""
    for i, j in enumerate(nearest):
        distance = math.hypot(positions[X, i] - positions[X, j], positions[Y, i] - positions[Y, j])
        slack = max(distance - positions[CLEARANCE, i] - positions[CLEARANCE, j] - 0.01, 0.0)
        _separate(positions, i, j, max(0.7 * shortfall, -slack))


@kernel
def push_apart(positions: np.ndarray) -> float:
    """Separate each pair that is too close. Returns their summed overlap, as shares of the least distance."""
    overlap = 0.0
    for i in range(positions.shape[1]):
        hits = 0  # a quick, vectorised pass, since most items overlap nothing
        for j in range(i):
            squared = (positions[X, i] - positions[X, j]) ** 2 + (positions[Y, i] - positions[Y, j]) ** 2
            hits += squared < (positions[CLEARANCE, i] + positions[CLEARANCE, j]) ** 2
        if hits == 0:
            continue
        for j in range(i):
            squared = (positions[X, i] - positions[X, j]) ** 2 + (positions[Y, i] - positions[Y, j]) ** 2
            least = positions[CLEARANCE, i] + positions[CLEARANCE, j]
            if squared < least**2:
                # Overshooting lets a crowd settle in a finite number of steps.
                _separate(positions, i, j, 1.3 * (least - math.sqrt(squared)) + 0.002 * least)
                overlap += 1 - math.sqrt(squared) / least + 1e-12
    return overlap


@kernel
def keep_in_field(positions: np.ndarray, field: Field) -> bool:
    """Slide the display towards the field, then move each stray item in. Returns whether there was none."""
    was_inside = True
    if field.is_round:
        for i in range(positions.shape[1]):
            distance = math.hypot(positions[X, i], positions[Y, i])
            if distance > positions[RIGHT, i]:
                positions[X, i] *= positions[RIGHT, i] / distance
                positions[Y, i] *= positions[RIGHT, i] / distance
                was_inside = False
        return was_inside
    for axis, low, high in ((X, LEFT, RIGHT), (Y, TOP, BOTTOM)):
        below = above = 0.0
        for i in range(positions.shape[1]):
            below, above = (
                max(below, positions[low, i] - positions[axis, i]),
                max(above, positions[axis, i] - positions[high, i]),
            )
        was_inside &= below == 0 and above == 0
        for i in range(positions.shape[1]):
            positions[axis, i] = min(
                max(positions[axis, i] + (below - above) / 2, positions[low, i]), positions[high, i]
            )
    return was_inside
