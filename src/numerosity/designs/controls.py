"""A design for control stimuli that look like someone's own, but hold the cues that theirs let vary."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from numerosity.designs.feasibility import failing_counts
from numerosity.designs.load import design_from, to_toml
from numerosity.designs.recipe import recipe_for
from numerosity.designs.schema import MAX_ITEMS, MAX_SIDE
from numerosity.errors import InputError

_SETS = {"equal-area": "area", "equal-edge": "edge_length"}
_FACTORS = (1, 0.7, 1.4, 0.5, 2, 0.25, 4)  # of the typical value, the nearest first
_HULL_FROM = 3  # fewer items cannot span a large hull


def control_design(
    counts: Sequence[int], size: Sequence[int], colours: Mapping[str, Any], typical: Mapping[str, float]
) -> str:
    """TOML for two sets of dots with an equal hull: one of equal area, and one of equal edge length.

    Values start from the `typical` ones, in pixels, and move until they can be drawn. Empty if none can.
    """
    counts = [count for count in counts if 0 < count <= MAX_ITEMS]
    if not counts or max(size) > MAX_SIDE:
        return ""
    keys = {"description": "Control stimuli", "numerosities": counts, "size": list(size), **colours}
    keys["size_variation"] = 0.1
    hull = float(np.clip(typical["convex_hull"], 0.15 * np.prod(size), 0.45 * np.prod(size)))
    hull_controls = [{"convex_hull": hull}, {}] if max(counts) >= _HULL_FROM else [{}]
    with_hull_from = keys | {"control_from": {"convex_hull": _HULL_FROM}}

    sets = {}
    for name, cue in _SETS.items():
        for hull_control, factor in product(hull_controls, _FACTORS):
            wanted = {cue: typical[cue] * factor} | hull_control
            hold = {held_cue: float(f"{value:.3g}") for held_cue, value in wanted.items()}
            try:
                recipe = recipe_for(design_from(with_hull_from | {"hold": hold}))
            except InputError:
                return ""
            if not len(failing_counts(recipe, np.array(counts))):
                sets[name] = {"hold": hold}
                break
    if not sets:
        return ""
    holds_hull = any("convex_hull" in set_keys["hold"] for set_keys in sets.values())
    return to_toml(design_from((with_hull_from if holds_hull else keys) | {"sets": sets}))
