"""Pairs of displays in which each chosen cue agrees with number, opposes it, or is equal."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from numerosity.designs import feasibility
from numerosity.designs.placing import cue_bounds, most_tries, overlap, place
from numerosity.designs.recipe import Recipe
from numerosity.designs.schema import MAX_ITEMS, SIZE_CUES, Design, Pairs
from numerosity.designs.stimulus_set import Indices, Placed, StimulusSet, repeated
from numerosity.errors import InputError
from numerosity.stimuli.displays import Displays
from numerosity.stimuli.layout import spread_of
from numerosity.stimuli.sizes import totals
from numerosity.stimuli.streams import streams, uniforms

RELATIONS = ("incongruent", "equal", "congruent")  # a relation's sign is its index less 1


@dataclass(frozen=True)
class PairList:
    """One entry for each pair. With equal counts, the `large` side is the one that has more of congruent cues."""

    ratio: np.ndarray  # as asked for; the counts are rounded. Infinite against a blank
    small: np.ndarray
    large: np.ndarray
    b_is_large: np.ndarray
    signs: Mapping[str, np.ndarray]  # for each related cue: 1 if congruent, 0 if equal, -1 if incongruent
    repeat: np.ndarray
    stream: np.ndarray  # its random stream

    def __len__(self) -> int:
        return len(self.small)

    def take(self, pairs: np.ndarray) -> "PairList":
        arrays = {name: values[pairs] for name, values in vars(self).items() if name != "signs"}
        return PairList(**arrays, signs={cue: signs[pairs] for cue, signs in self.signs.items()})

    @property
    def counts(self) -> np.ndarray:
        """(pairs, 2): sides a and b."""
        counts = np.column_stack([self.small, self.large])
        return np.where(self.b_is_large[:, None], counts, counts[:, ::-1])


class Sides(NamedTuple):
    """One finished side of each of some pairs."""

    pairs: np.ndarray  # rows of the pair list
    is_large: np.ndarray
    displays: Displays
    tries: int


def _pairs_in_each_cell(design: Design, rules: Pairs) -> np.ndarray:
    """(ratios or larger counts, combinations of relations, numerosities)."""
    others = np.array(rules.ratios or rules.larger)
    combinations = math.prod(map(len, rules.cues.values()))
    sizes = np.tile(design.repeats, (len(others), combinations, 1))
    if rules.larger:
        return np.where(others[:, None, None] > np.array(design.numerosities), sizes, 0)
    return sizes


def count_pairs(design: Design) -> int:
    """How many pairs a design has, without listing them."""
    assert design.pairs
    return int(_pairs_in_each_cell(design, design.pairs).sum())


def list_pairs(design: Design, rules: Pairs, stream_label: str) -> PairList:
    """Every ratio or larger count × every combination of relations × every numerosity. The sides take turns."""
    signs_of_cues = [[RELATIONS.index(name) - 1 for name in relations] for relations in rules.cues.values()]
    combinations = np.array(list(product(*signs_of_cues)), dtype=int)
    cell_sizes = _pairs_in_each_cell(design, rules)
    cell, repeat = repeated(cell_sizes.ravel())
    ratio_index, combination, count_index = np.unravel_index(cell, cell_sizes.shape)
    small = np.array(design.numerosities)[count_index]
    if rules.larger:
        large = np.array(rules.larger)[ratio_index]
        ratio = np.divide(large, small, out=np.full(len(small), np.inf), where=small > 0)
    else:
        ratio = np.array(rules.ratios)[ratio_index]
        large = np.floor(small * ratio + 0.5).astype(int)

    relates_layout = any(cue not in SIZE_CUES for cue in rules.cues)
    least = 2 if relates_layout else 0
    items_in_image = large + small if rules.intermixed else large
    for wrong, problem in (
        (small < least, f"is too few: this design needs at least {least} on each side"),
        ((large == small) & (ratio > 1), "rounds to the same number. Use larger numerosities or ratios"),
        (items_in_image > MAX_ITEMS, f"needs more than {MAX_ITEMS} items, the limit"),
    ):
        if wrong.any():
            raise InputError(f"In [pairs], {small[wrong][0]} items at ratio {ratio[wrong][0]:g} {problem}.")
    return PairList(
        ratio,
        small,
        large,
        b_is_large=(repeat + count_index + combination + ratio_index) % 2 == 0,
        signs=dict(zip(rules.cues, combinations[combination].T, strict=True)),
        repeat=repeat,
        stream=streams(stream_label, ratio_index, combination, small, repeat),
    )


class PairSet(StimulusSet):
    """Images 2p and 2p + 1 are sides a and b of pair p."""

    def _list_images(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        assert self.design.pairs
        self.rules = self.design.pairs
        self.pairs = list_pairs(self.design, self.rules, self._stream_labels[0])
        counts = self.pairs.counts.ravel()
        return np.zeros_like(counts), counts, np.repeat(self.pairs.repeat, 2)

    def check(self) -> None:
        if not self.pairs.signs:
            feasibility.check(self._recipe_with_both_sides(), "")
        is_extreme = np.isin(self.pairs.small, [self.pairs.small.min(), self.pairs.small.max()])
        trials = self.pairs.take(np.flatnonzero(is_extreme & (self.pairs.repeat == 0)))
        trials = replace(trials, stream=streams("trial", np.arange(len(trials))))
        failed = self._failing(trials, self.rules.cue_ratio)
        if len(failed):
            raise self._refusal(trials.take(failed[:1]))

    def displays(self, indices: Indices = slice(None)) -> Iterator[Placed]:
        images = np.arange(len(self))[indices] if isinstance(indices, slice) else np.asarray(indices) % len(self)
        wanted, pair_of_image = np.unique(images // 2, return_inverse=True)
        pairs = self.pairs.take(wanted)
        for sides in self._draw(pairs):
            # The row of `sides.displays` that holds side a and side b of each pair, or -1 where none does.
            row_of_side = np.full((len(wanted), 2), -1)
            is_b = sides.is_large == pairs.b_is_large[sides.pairs]
            row_of_side[sides.pairs, is_b.astype(int)] = np.arange(len(sides.pairs))
            rows = row_of_side[pair_of_image, images % 2]
            places = np.flatnonzero(rows >= 0)
            if len(places):
                yield places, sides.displays.take(rows[places]), np.full(len(places), sides.tries)

    def _side_recipe(self) -> Recipe:
        return self.recipes[0]

    def _recipe_with_both_sides(self) -> Recipe:
        """The recipe of a side, with the larger counts among its numerosities."""
        recipe, counts = self._side_recipe(), np.unique(self.pairs.counts).tolist()
        return replace(recipe, design=recipe.design.model_copy(update={"numerosities": counts}))

    def _draw(self, pairs: PairList) -> Iterator[Sides]:
        is_missing = np.ones(len(pairs), dtype=bool)
        for sides in _draw_sides(self._side_recipe(), pairs, self.rules.cue_ratio, effort=0.5):
            is_missing[sides.pairs] = False
            yield sides
        if is_missing.any():
            raise self._refusal(pairs.take(np.flatnonzero(is_missing)[:1]))

    def _failing(self, pairs: PairList, cue_ratio: tuple[float, float]) -> np.ndarray:
        """The pairs that a few tries cannot draw."""
        is_missing = np.ones(len(pairs), dtype=bool)
        for sides in _draw_sides(self._side_recipe(), pairs, cue_ratio, effort=0.03):
            is_missing[sides.pairs] = False
        return np.flatnonzero(is_missing)

    def _refusal(self, pair: PairList) -> InputError:
        """Name the fewest relations with which this one pair still fails, and what would work."""
        cue_ratio = self.rules.cue_ratio
        for cue in list(pair.signs):
            fewer = replace(pair, signs={other: sign for other, sign in pair.signs.items() if other != cue})
            if len(self._failing(fewer, cue_ratio)):
                pair = fewer
        if not pair.signs:  # no relation is to blame, so one side cannot be drawn even alone
            failed = feasibility.failing_counts(self._side_recipe(), pair.counts[0])
            count = failed[-1] if len(failed) else pair.large[0]
            return feasibility.refusal(self._recipe_with_both_sides(), "", count)
        causes = [f"{cue} {RELATIONS[sign[0] + 1]}" for cue, sign in pair.signs.items()]
        remedies = ["larger ratios", "leaving one of these cues out of [pairs.cues]", "smaller items"]
        for least in (1.5, 1.2, 1.1, 1.05, 1.02):
            if (least, 4.0) != cue_ratio and not len(self._failing(pair, (least, 4.0))):
                remedies.insert(0, f"cue_ratio = [{least}, 4]")
                break
        return InputError(
            f"Cannot draw {pair.small[0]} against {pair.large[0]} with {' and '.join(causes)}, where cues that differ "
            f"do so by {cue_ratio[0]:g} to {cue_ratio[1]:g} times. Try {'; or '.join(remedies)}."
        )


class IntermixedSet(PairSet):
    """Image p holds both sides of pair p: a in the first colour, b in the second."""

    def _list_images(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sets, _, repeats = super()._list_images()
        return sets[::2], self.pairs.counts.sum(axis=1), repeats[::2]

    def _side_recipe(self) -> Recipe:
        """Sizes are controlled for each colour."""
        recipe = self.recipes[0]
        return replace(recipe, controls={cue: recipe.controls[cue] for cue in recipe.controls if cue in SIZE_CUES})

    def _layout_recipe(self) -> Recipe:
        """Layout is controlled for the whole image."""
        recipe = self.recipes[0]
        return replace(recipe, controls={cue: recipe.controls[cue] for cue in recipe.controls if cue not in SIZE_CUES})

    def displays(self, indices: Indices = slice(None)) -> Iterator[Placed]:
        displays, tries = self.intermixed(self.pairs.take(np.arange(len(self))[indices]))
        yield np.arange(len(tries)), displays, tries

    def intermixed(self, pairs: PairList) -> tuple[Displays, np.ndarray]:
        """A display for each pair, and how many tries each took."""
        counts = pairs.small + pairs.large
        items_of_side: dict[tuple[int, int], np.ndarray] = {}
        for sides in self._draw(pairs):
            colours = (sides.is_large == pairs.b_is_large[sides.pairs]).astype(int)
            for row, (pair, colour) in enumerate(zip(sides.pairs, colours, strict=True)):
                items_of_side[pair, colour] = sides.displays.items_of(row)
                items_of_side[pair, colour]["colour"] = colour
        items = np.concatenate([items_of_side[side] for side in sorted(items_of_side)])
        recipe, state = self._layout_recipe(), streams("intermixed", pairs.stream)
        displays, tries = place(recipe, counts, state, cue_bounds(recipe, counts, state), sized=items)
        if not tries.all():
            raise InputError(
                f"The {counts[tries == 0][0]} items of both colours do not fit into one image together. "
                "Use smaller items, a larger size, or fewer controls of the layout."
            )
        return displays, tries


def _draw_sides(recipe: Recipe, pairs: PairList, cue_ratio: tuple[float, float], effort: float) -> Iterator[Sides]:
    """Draw either side at random, and then the other to suit it. A pair that fails starts again."""
    # A related cue follows the first side, so for the second the design only limits it, and does not vary it again.
    second_controls = dict(recipe.controls)
    for cue in recipe.controls.keys() & pairs.signs.keys():
        second_controls[cue] = replace(recipe.controls[cue], varied=False)
    second_recipe = replace(recipe, controls=second_controls)

    try_limits = np.maximum(most_tries(pairs.large) * effort, 4)
    todo, try_number = np.arange(len(pairs)), 0
    while len(todo):
        try_number += 1
        tried = pairs.take(todo)
        state = streams(str(try_number), tried.stream)
        large_is_first = uniforms(state) < 0.5
        first_counts = np.where(large_is_first, tried.large, tried.small)
        second_counts = np.where(large_is_first, tried.small, tried.large)
        first, first_tries = place(recipe, first_counts, state, cue_bounds(recipe, first_counts, state), effort=0)

        bounds = cue_bounds(second_recipe, second_counts, state)
        for cue, values in _exact_cues(first, recipe.sizes.stroke, tried.signs).items():
            direction = tried.signs[cue] * np.where(large_is_first, -1, 1)
            factors = np.sort(np.array(cue_ratio) ** direction[:, None], axis=1)
            # Where the first side failed, its cues mean nothing, and any finite bounds will do.
            bounds[cue] = overlap(bounds[cue], np.where(first_tries[:, None] > 0, values[:, None] * factors, 1.0))
        second, second_tries = place(recipe, second_counts, state, bounds, effort=0)

        is_done = (first_tries > 0) & (second_tries > 0)
        rows = np.flatnonzero(is_done)
        if len(rows):
            yield Sides(todo[rows], large_is_first[rows], first.take(rows), try_number)
            yield Sides(todo[rows], ~large_is_first[rows], second.take(rows), try_number)
        todo = todo[~is_done & (try_number < try_limits[todo])]


def _exact_cues(displays: Displays, stroke: float, cues: Collection[str]) -> dict[str, np.ndarray]:
    """The values from the geometry that the other side is set against. What is reported is measured from the pixels."""
    if not cues:
        return {}
    items_of_display = [displays.items_of(index) for index in range(len(displays))]
    area, edge = np.array([totals(items, displays.shapes, stroke) for items in items_of_display]).T
    values = {"area": area, "edge_length": edge, "item_area": area / np.diff(displays.starts)}
    if any(cue not in values for cue in cues):
        hull, spacing = np.array([spread_of(items, displays.shapes) for items in items_of_display]).T
        values |= {"convex_hull": hull, "spacing": spacing, "density": area / np.maximum(hull, 1e-9)}
    return {cue: values[cue] for cue in cues}
