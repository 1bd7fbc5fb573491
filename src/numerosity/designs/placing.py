"""Draw the geometry of displays from a recipe, trying again until each meets its bounds."""

from collections.abc import Mapping
from typing import get_args

import numpy as np

from numerosity.designs.recipe import Recipe
from numerosity.designs.schema import Cue
from numerosity.stimuli import layout, lines, patterns, sizes
from numerosity.stimuli.displays import ITEM, Displays, starts_of
from numerosity.stimuli.streams import streams, uniforms
from numerosity.threads import over_ranges

CueBounds = Mapping[str, np.ndarray]
"""For each cue, a (low, high) row for each display. A free cue has (0, inf)."""


def cue_bounds(recipe: Recipe, counts: np.ndarray, state: np.ndarray) -> dict[str, np.ndarray]:
    """The recipe's controls for each display. Varied cues are drawn here, evenly on a log scale."""
    bounds = {cue: np.tile([0.0, np.inf], (len(counts), 1)) for cue in get_args(Cue)}
    for cue, control in recipe.controls.items():
        applies = counts >= control.first
        if control.varied:
            share = uniforms(streams(cue, state))
            bounds[cue][applies] = (control.low * (control.high / control.low) ** share)[applies, None]
        else:
            bounds[cue][applies] = control.low, control.high
    return bounds


def most_tries(counts: np.ndarray) -> np.ndarray:
    """How often to try a display. A try at a crowded one takes longer, and is less a matter of luck."""
    return np.clip(4_000_000 // np.maximum(counts, 1) ** 2, 20, 2000)


def place(
    recipe: Recipe,
    counts: np.ndarray,
    state: np.ndarray,
    bounds: CueBounds,
    effort: float = 1.0,
    sized: np.ndarray | None = None,
) -> tuple[Displays, np.ndarray]:
    """The displays, and how many tries each took (0 where none succeeded). Advances the streams in `state`.

    `effort` is the share of `most_tries` to use; every display gets at least two tries.
    `sized` gives items whose shapes and sizes are settled, so that only their positions are drawn.
    """
    starts = starts_of(counts)
    items = np.zeros(starts[-1], dtype=ITEM) if sized is None else sized
    line_keys = recipe.design.lines
    line_ends = np.zeros((len(counts), 2, line_keys.count if line_keys else 0, 4))
    area, hull = _area_and_hull(bounds, counts)
    spread = np.stack([hull, bounds["spacing"], bounds["mean_distance"]], axis=1)
    has_density = np.isfinite(bounds["density"][:, 1])
    is_free = np.isinf(spread[:, :, 1]).all(axis=1) & ~has_density
    try_limits = np.maximum(most_tries(counts) * effort, 2)
    tries = np.zeros(len(counts), dtype=np.int64)

    def attempt(todo: np.ndarray) -> np.ndarray:
        """Try each display once, and return those that succeeded."""
        if sized is None:
            edge = bounds["edge_length"]
            todo = todo[sizes.size_items(items, starts, todo, state, area, edge, recipe.shapes, recipe.sizes)]
        if recipe.pattern == patterns.SCATTERED:
            todo = todo[scatter_within_bounds(todo)]
        else:
            todo = todo[
                patterns.place_in_pattern(items, starts, todo, state, recipe.shapes, recipe.field, recipe.pattern)
            ]
        if recipe.lines:
            todo = todo[lines.connect(line_ends, items, starts, todo, state, recipe.field, recipe.lines)]
        return todo

    def scatter_within_bounds(todo: np.ndarray) -> np.ndarray:
        """Place each display's items once, and return whether that worked."""
        # Density is area over hull, so now that the area is known, it bounds the hull.
        for display in todo[has_density[todo]]:
            ink, _ = sizes.totals(items[starts[display] : starts[display + 1]], recipe.shapes, recipe.sizes.stroke)
            spread[display, layout.HULL] = overlap(hull[display], ink / bounds["density"][display, ::-1])
        placed = np.zeros(len(todo), dtype=bool)
        free = is_free[todo]
        if free.any():
            placed[free] = layout.scatter(items, starts, todo[free], state, recipe.shapes, recipe.field)
        # A free display that found no room by chance is corrected like the others.
        rest = ~placed
        if rest.any():
            placed[rest] = layout.arrange(items, starts, todo[rest], state, recipe.shapes, recipe.field, spread)
        return placed

    def work(start: int, stop: int) -> None:
        todo, try_number = np.arange(start, stop), 0
        while len(todo):
            try_number += 1
            tries[attempt(todo)] = try_number
            todo = todo[(tries[todo] == 0) & (try_number < try_limits[todo])]

    over_ranges(work, len(counts), grain=256 if is_free.all() else 16)
    kind = line_keys.kind if line_keys else "hidden"
    shown_lines = line_ends[:, lines.PINS if kind == "pins" else lines.JOINED]
    if kind == "hidden":
        shown_lines = shown_lines[:, :0]
    return recipe.displays(items, starts, shown_lines), tries


def _area_and_hull(bounds: CueBounds, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The other cues restated: area is count × item area, √(count × DeWind's size), and density × hull."""
    count = np.maximum(counts, 1)[:, None]
    hull = overlap(bounds["convex_hull"], np.sqrt(bounds["dewind_spacing"] * count))
    area = bounds["area"]
    for implied in (bounds["item_area"] * count, np.sqrt(bounds["dewind_size"] * count), bounds["density"] * hull):
        area = overlap(area, implied)
    return area, hull


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Bounds that satisfy both. Where none can, low ends up above high."""
    return np.stack([np.maximum(a[..., 0], b[..., 0]), np.minimum(a[..., 1], b[..., 1])], axis=-1)
