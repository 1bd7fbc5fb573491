"""A design and a seed: an ordered set of images, any of which can be made on demand."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from numerosity.designs import feasibility
from numerosity.designs.load import sets_of
from numerosity.designs.placing import cue_bounds, place
from numerosity.designs.recipe import recipe_for
from numerosity.designs.schema import MAX_IMAGES, MAX_SIDE, Design
from numerosity.errors import InputError
from numerosity.stimuli.displays import CLEAR_GAP, Displays
from numerosity.stimuli.raster import draw
from numerosity.stimuli.streams import streams

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES_AT_ONCE = 8 * 2**30
_PIXELS_IN_A_CHUNK = 2**24

Indices = Sequence[int] | np.ndarray | slice
Placed = tuple[np.ndarray, Displays, np.ndarray]
"""Some displays, with their places among the images asked for, and how many tries each took."""


def repeated(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cell and repeat of each entry, when cell i has `sizes[i]` entries and each repeat runs through all cells."""
    total = int(sizes.sum())
    if total > MAX_IMAGES:
        raise InputError(f"The design asks for {total:,} displays; the limit is {MAX_IMAGES:,}. Lower per_numerosity.")
    cells = np.repeat(np.arange(len(sizes)), sizes)
    repeats = np.arange(total) - (np.cumsum(sizes) - sizes)[cells]
    order = np.argsort(repeats, kind="stable")
    return cells[order], repeats[order]


class StimulusSet:
    """Images run through every set and numerosity once, then again for each repeat.

    An image is decided by the seed, the sample, its set, its numerosity and its repeat. So asking for more
    images keeps the earlier ones. `sample` names an independent draw, and `side` zooms to a width in pixels.
    """

    def __init__(self, design: Design, seed: int = 0, sample: str = "", side: int | None = None) -> None:
        sets = sets_of(design)
        self.design, self.set_names = design, list(sets)
        self.recipes = [recipe_for(set_design, side) for set_design in sets.values()]
        self.width, self.height = self.recipes[0].width, self.recipes[0].height
        self._stream_labels = [f"{seed}/{sample}/{set_design.positions or name}" for name, set_design in sets.items()]
        self.in_colour = any(set_design.in_colour for set_design in sets.values())
        self.sets, self.counts, self.repeats = self._list_images()

    def _list_images(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each image's set, count and repeat."""
        cells = np.array(
            [
                (index, count, size)
                for index, recipe in enumerate(self.recipes)
                for count, size in zip(recipe.design.numerosities, recipe.design.repeats, strict=True)
            ]
        )
        cell, repeats = repeated(cells[:, 2])
        return cells[cell, 0], cells[cell, 1], repeats

    def __len__(self) -> int:
        return len(self.counts)

    def check(self) -> None:
        """Refuse a design that cannot be drawn, without waiting for the first image that fails."""
        for recipe, name in zip(self.recipes, self.set_names, strict=True):
            feasibility.check(recipe, name)

    def displays(self, indices: Indices = slice(None)) -> Iterator[Placed]:
        """The geometry of some images, in groups."""
        sets, counts, repeats = self.sets[indices], self.counts[indices], self.repeats[indices]
        for index in np.unique(sets):
            places = np.flatnonzero(sets == index)
            recipe, set_counts = self.recipes[index], counts[places]
            state = streams(self._stream_labels[index], set_counts, repeats[places])
            displays, tries = place(recipe, set_counts, state, cue_bounds(recipe, set_counts, state))
            if not tries.all():
                raise feasibility.refusal(recipe, self.set_names[index], set_counts[tries == 0].max())
            yield places, displays, tries

    def render(self, indices: Indices = slice(None), scale: float = 1.0) -> np.ndarray:
        """uint8 images: (n, height, width), or (n, height, width, 3) if any colour is not a grey."""
        least = CLEAR_GAP / min(recipe.field.gap for recipe in self.recipes)
        if not least <= scale <= MAX_SIDE / max(self.width, self.height):
            raise InputError(
                f"The scale must be at least {least:.2f}, or items could touch, and give at most {MAX_SIDE} px. "
                "For smaller images, change size or gap in the design."
            )
        images = self.blank(len(self.counts[indices]), self.in_colour, scale)
        for places, displays, _ in self.displays(indices):
            draw(displays, images, places, scale)
        return images

    def ink(self, indices: Indices = slice(None), scale: float = 1.0) -> np.ndarray:
        """The same images in white on black, which is how cues are measured."""
        images = self.blank(len(self.counts[indices]), colour=False, scale=scale)
        for places, displays, _ in self.displays(indices):
            draw(displays.as_ink(), images, places, scale)
        return images

    def chunks(self, indices: np.ndarray, multiple: int = 2) -> Iterator[np.ndarray]:
        """The indices in runs that are small enough to render at once, each a multiple of `multiple` long."""
        step = multiple * min(max(1, _PIXELS_IN_A_CHUNK // (multiple * self.width * self.height)), 1024)
        for start in range(0, len(indices), step):
            yield indices[start : start + step]

    def cues(self, indices: Indices = slice(None), scale: float = 1.0) -> "pd.DataFrame":
        """Every cue, measured from the pixels."""
        # Imported here, so that those who only render wait for neither pandas nor SciPy.
        import pandas as pd

        from numerosity.cues.measure import measure

        chunks = self.chunks(np.arange(len(self))[indices])
        return pd.concat([measure(self.ink(chunk, scale)) for chunk in chunks], ignore_index=True)

    def blank(self, count: int, colour: bool, scale: float = 1.0) -> np.ndarray:
        """Black images to draw on."""
        shape = [count, round(self.height * scale), round(self.width * scale)]
        if colour:
            shape.append(3)
        size = np.prod(shape, dtype=float)
        if size > MAX_BYTES_AT_ONCE:
            raise InputError(
                f"These images would fill {size / 2**30:.0f} GB; the limit is 8. Render a slice at a time."
            )
        return np.zeros(shape, dtype=np.uint8)
