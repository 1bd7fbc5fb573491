"""Find out early whether a design can be drawn and, if not, what conflicts and what would work."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from numerosity.designs.placing import cue_bounds, place
from numerosity.designs.recipe import Control, Recipe
from numerosity.designs.schema import CONTROL_TABLES, SIZE_CUES
from numerosity.errors import InputError
from numerosity.results.cues import LENGTH_POWER
from numerosity.results.spacing import spaced
from numerosity.stimuli.streams import streams

EFFORT = 0.05
"""A trial gets this share of the usual tries, so that a design which passes all but never fails later."""
_MOST_COUNTS = 8


def failing_counts(recipe: Recipe, counts: np.ndarray) -> np.ndarray:
    """Which counts cannot be drawn, with each varied cue at either end. It does not depend on the seed."""
    varied = [cue for cue, control in recipe.controls.items() if control.varied]
    # A row for each trial of a count, saying which varied cues are at their upper bound. With none, try twice.
    at_upper_bound = np.array(list(product((False, True), repeat=len(varied))) if varied else [(), ()])
    trial_counts = np.repeat(counts, len(at_upper_bound))
    trial_rows = np.tile(np.arange(len(at_upper_bound)), len(counts))
    state = streams("trial", trial_counts, trial_rows)
    bounds = cue_bounds(recipe, trial_counts, state)
    for column, cue in enumerate(varied):
        control = recipe.controls[cue]
        applies = trial_counts >= control.first
        values = np.where(at_upper_bound[trial_rows, column], control.high, control.low)
        bounds[cue][applies] = values[applies, None]
    _, tries = place(recipe, trial_counts, state, bounds, EFFORT)
    return np.unique(trial_counts[tries == 0])


def check(recipe: Recipe, name: str) -> None:
    """Refuse the set of this name if it cannot be drawn."""
    failed = failing_counts(recipe, _counts_to_try(recipe))
    if len(failed):
        raise refusal(recipe, name, int(failed[-1]))


def _counts_to_try(recipe: Recipe) -> np.ndarray:
    """A spread of the numerosities, with the first one to which each control applies."""
    counts = np.sort(recipe.design.numerosities)
    spread = spaced(np.arange(len(counts)), _MOST_COUNTS)
    firsts = np.searchsorted(counts, [control.first for control in recipe.controls.values()])
    return counts[np.unique(np.concatenate([spread, firsts]).clip(max=len(counts) - 1))]


def refusal(recipe: Recipe, name: str, count: int) -> InputError:
    """Name the fewest controls that still fail with `count` items, and search each for values that work."""
    counts, design = _counts_to_try(recipe), recipe.design
    conflict = dict(recipe.controls)
    for cue in recipe.controls:
        if _fails_without(recipe, conflict, cue, count):
            del conflict[cue]

    # If no control of this conflict is the only obstacle, there is a second conflict. The remedies then leave it out.
    is_one_of_several = bool(conflict) and all(_fails_without(recipe, recipe.controls, cue, count) for cue in conflict)
    searched = _with_controls(recipe, conflict) if is_one_of_several else recipe

    causes: list[str] = []
    remedies: list[str] = []
    for cue, control in conflict.items():
        table = next(table for table in CONTROL_TABLES if cue in getattr(design, table))
        causes.append(f"{table}.{cue} = {_written(getattr(design, table)[cue])}")
        asked = math.sqrt(control.low * control.high) / recipe.scale ** LENGTH_POWER[cue]
        power = LENGTH_POWER[cue] or 2  # density has no unit, but changes as an area does
        remedies += _values_that_work(cue, partial(_holding, searched, cue), asked, power, count, counts)
    if not recipe.controls.keys() & set(SIZE_CUES):
        causes.append(f"radius = {_written([*recipe.sizes.radii / recipe.scale])}")
        asked = recipe.sizes.radii.mean() / recipe.scale
        remedies += _values_that_work("radius", partial(_of_radius, recipe), asked, 1, count, counts)
    if design.lines:
        causes.append(f"lines.length = {_written(design.lines.length)}")
    possible = np.setdiff1d(counts, failing_counts(recipe, counts))
    if len(possible):
        remedies.append(f"numerosities such as {', '.join(map(str, possible))}")
    if len(conflict) > 1:
        remedies.append("leaving one of these cues free")

    items = f"{count} items in the set {name}" if name else f"{count} items"
    message = (
        f"Cannot draw {items} with {' and '.join(causes or ['these sizes'])}, given {recipe.width}×{recipe.height} px, "
        f"gaps of {recipe.field.gap:.3g} px and a least radius of {recipe.sizes.min_radius:.3g} px. "
        f"What would work: {'; or '.join(remedies or ['a larger size, or fewer items'])}."
    )
    if is_one_of_several:
        message += " The other controls conflict too."
    return InputError(message)


def _fails_without(recipe: Recipe, controls: Mapping[str, Control], cue: str, count: int) -> bool:
    fewer = {other: control for other, control in controls.items() if other != cue}
    return len(failing_counts(_with_controls(recipe, fewer), np.array([count]))) > 0


def _values_that_work(
    key: str, recipe_with: Callable[[float], Recipe], asked: float, power: int, count: int, counts: np.ndarray
) -> list[str]:
    """A remedy that gives a range for `key`, or none. Its values are lengths to this `power`."""

    def works(value: float, for_counts: np.ndarray) -> bool:
        return len(failing_counts(recipe_with(value), for_counts)) == 0

    # Values for the failing count come first, since values for all counts can only lie among them.
    step = 1.12**power
    for_one = _working_range(lambda value: works(value, np.array([count])), _outward(asked, step), step)
    if not for_one:
        return []
    low, high = for_one
    middle_first = map(float, np.geomspace(low, high, 9)[[4, 2, 6, 0, 8, 1, 3, 5, 7]])
    other_counts = counts[counts != count]
    for_all = _working_range(lambda value: low <= value <= high and works(value, other_counts), middle_first, step)
    if for_all:
        return [f"{key} from {_written(for_all[0])} to {_written(for_all[1])}"]
    return [f"{key} from {_written(low)} to {_written(high)} for {count} items alone"]


def _holding(recipe: Recipe, cue: str, value: float) -> Recipe:
    pixels = value * recipe.scale ** LENGTH_POWER[cue]
    held = Control(pixels, pixels, varied=False, first=recipe.controls[cue].first)
    return _with_controls(recipe, {**recipe.controls, cue: held})


def _of_radius(recipe: Recipe, radius: float) -> Recipe:
    return replace(recipe, sizes=recipe.sizes._replace(radii=np.array([radius * recipe.scale])))


def _with_controls(recipe: Recipe, controls: Mapping[str, Control]) -> Recipe:
    """Without any control of size, items are made small, so that the default radius gets no blame."""
    sizes = recipe.sizes
    if recipe.controls.keys() & set(SIZE_CUES) and not controls.keys() & set(SIZE_CUES):
        least = sizes.min_radius
        if sizes.stroke:
            least = max(least, (sizes.stroke + 1) / recipe.shapes.widest_stroke.min())
        sizes = sizes._replace(radii=np.array([least]), variation=0.0, unevenness=0.0, giant=1.0)
    return replace(recipe, controls=controls, sizes=sizes)


def _working_range(works: Callable[[float], bool], starts: Iterator[float], step: float) -> tuple[float, float] | None:
    """The run of working values around the first of `starts` that works. Both ends were tried as written."""
    inside = next((value for value in map(_rounded, starts) if works(value)), None)
    if inside is None:
        return None
    ends = []
    for factor in (step**-3, step**3):
        good = inside
        for _ in range(12):
            further = _rounded(good * factor)
            if not works(further):
                break
            good = further
        for _ in range(3):  # bisect, on a log scale
            factor = math.sqrt(factor)
            further = _rounded(good * factor)
            if works(further):
                good = further
        # Success is partly luck at the very edge, so step back from it.
        safer = _rounded(good / factor)
        is_on_the_same_side = (safer - inside) * (good - inside) > 0
        ends.append(safer if is_on_the_same_side and works(safer) else good)
    return ends[0], ends[1]


def _outward(start: float, step: float) -> Iterator[float]:
    """Values ever further from `start`, below and above it in turn."""
    for distance in (*range(16), *range(16, 64, 3)):
        yield start / step**distance
        yield start * step ** (distance + 1)


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _written(value: float | list[float] | tuple[float, ...]) -> str:
    if isinstance(value, list | tuple):
        return _written(value[0]) if len(value) == 1 else f"[{', '.join(map(_written, value))}]"
    return f"{value:.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"
