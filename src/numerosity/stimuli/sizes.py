"""Give each item a shape and a size, so that total area and edge length fall within their bounds."""

import math
from typing import NamedTuple

import numpy as np

from numerosity.kernels import kernel
from numerosity.stimuli.shapes import Shapes
from numerosity.stimuli.streams import normal, pick, uniform


class SizeRules(NamedTuple):
    radii: np.ndarray  # each item starts from one of these
    variation: float  # standard deviation of the radius, as a share of it
    unevenness: float  # each display draws how far a few of its items outgrow the rest, up to this
    giant: float  # the radius of the first item is multiplied by this
    min_radius: float
    stroke: float
    shape_per_item: bool  # otherwise one shape is drawn for the whole display
    rotation: float  # radians; NaN draws one for each item
    colours: int


@kernel
def size_items(
    items: np.ndarray,
    starts: np.ndarray,
    todo: np.ndarray,
    state: np.ndarray,
    area: np.ndarray,
    edge: np.ndarray,
    shapes: Shapes,
    rules: SizeRules,
) -> np.ndarray:
    """Fill in all but the positions for the displays in `todo`. Returns which of them met their bounds.

    `area` and `edge` hold a (low, high) row for each display.
    """
    met = np.ones(len(todo), dtype=np.bool_)
    shape_count = len(shapes.bounding_radius)
    for job, display in enumerate(todo):
        display_items, stream = items[starts[display] : starts[display + 1]], state[display:]
        shape, first_colour = pick(stream, shape_count), pick(stream, rules.colours)
        unevenness = uniform(stream, 0.0, rules.unevenness) if rules.unevenness > 0 else 0.0
        for index, item in enumerate(display_items):
            item.shape = pick(stream, shape_count) if rules.shape_per_item else shape
            item.colour = (first_colour + index) % rules.colours
            item.angle = uniform(stream, 0.0, 2 * math.pi) if math.isnan(rules.rotation) else rules.rotation
            item.radius = rules.radii[pick(stream, len(rules.radii))]
            if index == 0:
                item.radius *= rules.giant
            if rules.variation > 0:
                item.radius *= 1 + rules.variation * normal(stream)
            if unevenness > 0:  # the square of an exponential number has a long tail, so a few items grow a lot
                item.radius *= 1 + unevenness * math.log(1 - uniform(stream, 0.0, 0.99)) ** 2 / 2
        is_bounded = area[display, 1] < np.inf or edge[display, 1] < np.inf
        if len(display_items) > 0 and is_bounded:
            met[job] = _meet_bounds(display_items, stream, area[display], edge[display], shapes, rules)
        for item in display_items:
            met[job] &= item.radius >= _least_radius(item.shape, shapes, rules) * (1 - 1e-9)
    return met


@kernel
def _least_radius(shape: int, shapes: Shapes, rules: SizeRules) -> float:
    """An outline must leave a hole at least a pixel from its centre."""
    if rules.stroke > 0:
        return max(rules.min_radius, (rules.stroke + 1) / shapes.widest_stroke[shape])
    return rules.min_radius


@kernel
def totals(items: np.ndarray, shapes: Shapes, stroke: float) -> tuple[float, float]:
    """Ink area and edge length of one display, in px² and px. An outline has an outer and an inner edge."""
    area = edge = 0.0
    for item in items:
        perimeter = shapes.perimeter[item.shape] * item.radius
        if stroke > 0:
            centre_line = perimeter - shapes.turning[item.shape] * stroke
            area += centre_line * stroke
            edge += 2 * centre_line
        else:
            area += math.pi * item.radius**2
            edge += perimeter
    return area, edge


@kernel
def _meet_bounds(
    items: np.ndarray,
    stream: np.ndarray,
    area: np.ndarray,
    edge: np.ndarray,
    shapes: Shapes,
    rules: SizeRules,
) -> bool:
    """Scale all items alike if that can meet both bounds. Otherwise make their sizes unequal."""
    if area[0] > area[1] * (1 + 1e-9):
        return False
    current_area, current_edge = totals(items, shapes, rules.stroke)
    if rules.stroke > 0:
        # An outline's area is its edge length times half the stroke, so one scale serves both or neither.
        lost = 0.0  # the edge length that the corners cut off, which does not grow with the scale
        for item in items:
            lost += 2 * shapes.turning[item.shape] * rules.stroke
        low = (max(edge[0], 2 * area[0] / rules.stroke) + lost) / (current_edge + lost)
        high = (min(edge[1], 2 * area[1] / rules.stroke) + lost) / (current_edge + lost)
    else:
        low = max(math.sqrt(area[0] / current_area), edge[0] / current_edge)
        high = min(math.sqrt(area[1] / current_area), edge[1] / current_edge)
    if low <= high * (1 + 1e-6):
        scale = 1.0 if low <= 1 <= high else uniform(stream, low, high)
        for item in items:
            item.radius *= scale
        return True
    return rules.stroke == 0 and _make_unequal(items, stream, area, edge, shapes, rules.min_radius)


@kernel
def _make_unequal(
    items: np.ndarray, stream: np.ndarray, area: np.ndarray, edge: np.ndarray, shapes: Shapes, min_radius: float
) -> bool:
    """At a given area, equal items have the longest edge, and one large item among tiny ones the shortest.

    Bisect between the two, with radius = min_radius + scale · exp(unevenness · z).
    """
    count = len(items)
    z, weights = np.empty(count), np.empty(count)
    for index in range(count):
        z[index] = normal(stream)
    largest = z.max()
    equal_edge = 0.0  # at radius 1
    for item in items:
        equal_edge += shapes.perimeter[item.shape]
    # The area that needs the least unevenness.
    target_area = min(max(math.pi * count * (edge[1] / equal_edge) ** 2, area[0]), area[1])
    target_edge = min(max(equal_edge * math.sqrt(target_area / math.pi / count), edge[0]), edge[1])
    spare = target_area / math.pi - count * min_radius**2
    if spare < 0:
        return False
    low, high = 0.0, 64.0
    for _ in range(40):
        unevenness = (low + high) / 2
        linear_term = square_term = 0.0
        for index in range(count):
            weights[index] = math.exp(unevenness * (z[index] - largest))
            linear_term += min_radius * weights[index]
            square_term += weights[index] ** 2
        # The root of the quadratic in scale that makes the sum of π·radius² the target area.
        scale = (math.sqrt(linear_term**2 + square_term * spare) - linear_term) / square_term
        for index, item in enumerate(items):
            item.radius = min_radius + scale * weights[index]
        excess = totals(items, shapes, 0.0)[1] / target_edge - 1
        if abs(excess) < 1e-4:
            return True
        if excess > 0:
            low = unevenness
        else:
            high = unevenness
    return False
