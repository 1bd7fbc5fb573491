"""A wide space of looks, in all of which a person would agree on the count.

A look is a row of numbers in [0, 1], one for each of `FEATURES`. It decides everything about a display but the count.
Sizes are worked out for `MOST_ITEMS`, so they are the same for every count. Where those items would not fit in a small
image, the look is made plainer until they do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from numerosity.designs.recipe import Recipe, recipe_for
from numerosity.designs.schema import Design
from numerosity.errors import InputError
from numerosity.stimuli.displays import ITEM, Displays, starts_of
from numerosity.stimuli.patterns import place_in_pattern
from numerosity.stimuli.raster import draw
from numerosity.stimuli.shapes import named_shapes
from numerosity.stimuli.sizes import size_items

T = TypeVar("T")

MOST_ITEMS = 24
LEAST_SIZE, GREATEST_SIZE = 48, 1024  # of the image, in pixels


@dataclass(frozen=True)
class Feature:
    """One scale of appearance. `low` and `high` describe its ends."""

    name: str
    low: str
    high: str
    levels: int | None = None  # [0, 1] is cut into this many equal bins; None if the scale is continuous


# The plainest level comes twice, so that random looks are often ordinary.
_GROUPS = (1, 1, 2, 3, 4)
_SHAPE_LEVELS = (0, 0, 1, 2, 3)
_KINDS_OF_SHAPE = (1, 1, 2, 4)
_SHAPES = ("circle", "square", "triangle", "star")

FEATURES: tuple[Feature, ...] = (
    Feature("item_size", "small items", "large items"),
    Feature("unevenness", "equal sizes", "uneven sizes"),
    Feature("giant", "no giant item", "one giant item"),
    Feature("field", "a small field", "a large field"),
    Feature("clumping", "no clumping", "clumping"),
    Feature("groups", "no grouping", "separate groups", len(_GROUPS)),
    Feature("regularity", "random places", "regular places"),
    Feature("shape", "round shapes", "pointed shapes", len(_SHAPE_LEVELS)),
    Feature("mixed_shapes", "one shape", "mixed shapes", len(_KINDS_OF_SHAPE)),
    Feature("elongation", "compact items", "long items"),
    Feature("outline", "filled items", "outlines"),
    Feature("polarity", "light items on dark", "dark items on light", 2),
    Feature("contrast", "low contrast", "high contrast"),
)

_GREATEST_SPREAD = 3.0  # the largest radius over the smallest, apart from the giant
_GREATEST_GIANT = 5.0  # its radius, over what it would have been
_GREATEST_ELONGATION = 4.0
_GREATEST_POINTED_ELONGATION = 2.2  # a sharper tip is so faint that its pixels break away from the item
_LEAST_CONTRAST = 64  # grey levels
_RADII = 5  # how many different ones an uneven display draws from
_PACKING = 0.58  # the greatest share of the field that bounding circles, with their gaps, may cover
_MOST_TRIES = 1000


@dataclass(frozen=True)
class _Items:
    """What a look's items are like, apart from their size."""

    shapes: tuple[str, ...]
    elongation: float
    radii: list[float]  # as multiples of the smallest
    giant: float
    bounding_radius: float  # of the shape that reaches furthest, at radius 1
    widest_stroke: float  # of the thinnest shape, at radius 1

    def room_needed(self, gap: float) -> tuple[float, float, float]:
        """(a, b, c): when the smallest radius is r, a full display needs a field of a·r² + b·r + c px²."""
        reaches = [self.bounding_radius * radius for radius in self.radii]
        giant_reach, others = reaches[-1] * self.giant, (MOST_ITEMS - 1) / len(reaches)
        total = giant_reach + others * sum(reaches)
        squares = giant_reach**2 + others * sum(reach**2 for reach in reaches)
        # The sum of π·(reach·r + gap/2)² over the items, multiplied out.
        factor = math.pi / _PACKING
        return factor * squares, factor * gap * total, factor * MOST_ITEMS * gap**2 / 4


def design_of(look: np.ndarray, size: int) -> dict[str, Any]:
    """The keys of a design that draws this look on images of `size` pixels. Replace `numerosities` as needed."""
    _check(np.asarray(look)[None], size)
    return _design_keys(look, size)


def draw_looks(looks: np.ndarray, counts: np.ndarray, size: int, seed: int | Sequence[int]) -> np.ndarray:
    """uint8 grey images, (n, size, size). Image i has `counts[i]` items of the look `looks[i]`."""
    looks, counts = np.asarray(looks), np.asarray(counts)
    _check(looks, size)
    if counts.shape != (len(looks),) or not np.isin(counts, np.arange(MOST_ITEMS + 1)).all():
        raise InputError(f"Give each look one count, a whole number from 0 to {MOST_ITEMS}.")
    state = np.random.SeedSequence(seed).generate_state(len(looks), np.uint64)
    images = np.zeros((len(looks), size, size), dtype=np.uint8)
    distinct_looks, look_of_image = np.unique(looks, axis=0, return_inverse=True)
    for index, look in enumerate(distinct_looks):
        recipe = recipe_for(Design.model_validate(_design_keys(look, size)))
        places = np.flatnonzero(look_of_image.ravel() == index)
        draw(_displays(recipe, counts[places].astype(np.int64), state[places]), images, places)
    return images


def _check(looks: np.ndarray, size: int) -> None:
    if looks.ndim != 2 or looks.shape[1] != len(FEATURES) or not ((looks >= 0) & (looks <= 1)).all():
        raise InputError(f"A look must be {len(FEATURES)} numbers from 0 to 1, one for each feature.")
    if not LEAST_SIZE <= size <= GREATEST_SIZE:
        raise InputError(f"Looks cannot be drawn at {size} px. Use a size from {LEAST_SIZE} to {GREATEST_SIZE}.")


def _displays(recipe: Recipe, counts: np.ndarray, state: np.ndarray) -> Displays:
    """What `placing.place` gives, without its work on bounds, which would take longer than drawing one image."""
    starts = starts_of(counts)
    items = np.zeros(starts[-1], dtype=ITEM)
    unbounded = np.full((len(counts), 2), (0.0, np.inf))
    todo = np.arange(len(counts))
    for _ in range(_MOST_TRIES):
        size_items(items, starts, todo, state, unbounded, unbounded, recipe.shapes, recipe.sizes)
        todo = todo[~place_in_pattern(items, starts, todo, state, recipe.shapes, recipe.field, recipe.pattern)]
        if not len(todo):
            return recipe.displays(items, starts, lines=np.empty((len(counts), 0, 4)))
    raise RuntimeError(f"{counts[todo].max()} items found no room in the look {recipe.design!r}")


def _design_keys(look: np.ndarray, size: int) -> dict[str, Any]:
    values = {feature.name: float(value) for feature, value in zip(FEATURES, look, strict=True)}
    # Lengths, in pixels, grow with the image, from the least that pixels can show.
    gap, least_margin, thinnest_stroke = max(3.0, size / 75), max(1.0, size / 56), max(1.1, size / 180)
    least_half_width = max(1.3, size / 100)  # of an item, at its narrowest
    is_hollow = values["outline"] > 0.5
    if is_hollow:
        least_half_width = thinnest_stroke + max(1.0, size / 150)
    widest_field = size - 2 * least_margin

    for richness in np.linspace(1, 0, 11).tolist():
        items = _items(values, richness)
        a, b, c = items.room_needed(gap)
        least_radius = least_half_width / items.widest_stroke
        greatest_radius = (math.sqrt(b**2 - 4 * a * (c - (widest_field + gap) ** 2)) - b) / (2 * a)
        if least_radius <= greatest_radius:
            break
    # The largest items leave some room, so that their layout can still vary.
    radius = _between(least_radius, max(least_radius, 0.85 * greatest_radius), values["item_size"])
    narrowest_field = max(math.sqrt(a * radius**2 + b * radius + c) - gap, 0.4 * size)
    field = narrowest_field + (widest_field - narrowest_field) * math.sqrt(values["field"])

    stroke = 0.0
    if is_hollow:
        half_width = radius * items.widest_stroke
        thickest_stroke = max(thinnest_stroke, min(0.6 * half_width, half_width - least_half_width + thinnest_stroke))
        stroke = _between(thickest_stroke, thinnest_stroke, 2 * values["outline"] - 1)

    contrast = _LEAST_CONTRAST + (255 - _LEAST_CONTRAST) * math.sqrt(values["contrast"])
    dark = round((255 - contrast) / 2)
    background, foreground = _level(values["polarity"], ((dark, 255 - dark), (255 - dark, dark)))
    return {
        "numerosities": [4, 6, 8, 12, 16, MOST_ITEMS],
        "size": int(size),
        "background": "#" + f"{background:02x}" * 3,
        "foreground": "#" + f"{foreground:02x}" * 3,
        "shape": list(items.shapes),
        "elongation": items.elongation,
        "rotation": "random",
        "outline": round(stroke, 2),
        "radius": [math.ceil(radius * multiple * 100 + 1) / 100 for multiple in items.radii],
        "min_radius": 1,
        "giant": round(items.giant, 2),
        "margin": round((size - field) / 2, 2),
        "gap": round(gap, 2),
        "clumping": round(values["clumping"] ** 2, 3),
        "groups": _level(values["groups"], _GROUPS),
        "regularity": round(values["regularity"], 3),
    }


def _items(values: dict[str, float], richness: float) -> _Items:
    """`richness` below 1 narrows the scales that take up room. At 0, the items are equal circles."""
    pointedness = _level(values["shape"], _SHAPE_LEVELS)
    kinds = _level(values["mixed_shapes"], _KINDS_OF_SHAPE)
    # Shapes are given up last, since they change a display more than a little less unevenness does.
    allowed = _SHAPES[: 1 + min(round(richness * 10), 3)]
    nearest_first = sorted(allowed, key=lambda shape: abs(_SHAPES.index(shape) - pointedness))
    shapes = tuple(nearest_first[:kinds])

    # Powers keep most of each scale near its plain end.
    spread = _GREATEST_SPREAD ** (richness * values["unevenness"] ** 2)
    giant = _GREATEST_GIANT ** (richness * values["giant"] ** 4)
    longest = _GREATEST_POINTED_ELONGATION if {"triangle", "star"} & set(shapes) else _GREATEST_ELONGATION
    # In tenths, so that few different shapes have to be worked out.
    elongation = round(longest ** (richness * values["elongation"] ** 4), 1)
    packed = named_shapes(shapes, elongation)
    return _Items(
        shapes=shapes,
        elongation=elongation,
        radii=[spread ** (step / (_RADII - 1)) for step in range(_RADII)] if spread > 1 else [1.0],
        giant=giant,
        bounding_radius=max(packed.bounding_radius.tolist()),
        widest_stroke=min(packed.widest_stroke.tolist()),
    )


def _between(start: float, end: float, share: float) -> float:
    """On a log scale."""
    return start * (end / start) ** share


def _level(value: float, levels: Sequence[T]) -> T:
    return levels[min(int(value * len(levels)), len(levels) - 1)]
