"""Measure a folder of images one by one, keeping a few numbers of each."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from numerosity.cues.constant_marks import ConstantMark, find_constant_marks
from numerosity.cues.counting import TALLIES, count_items
from numerosity.cues.fields import LEAST_FIELD
from numerosity.cues.image_files import read_pixels
from numerosity.cues.items import from_centres
from numerosity.cues.measure import cue_row, cue_table, measure_ink
from numerosity.cues.segment import LINES, Segmented, segment
from numerosity.cues.spectrum import areas_from
from numerosity.results.cues import LENGTH_POWER, MEASURED_COLUMNS
from numerosity.runs.progress import advance
from numerosity.threads import over_ranges

LOWER_LIMITS = (0, 1, 2, 4, 8, 16, 32)
"""Of the frequency bands that are compared, in cycles per image."""
BAND_COLUMNS = tuple(f"from_{limit}" for limit in LOWER_LIMITS)
"""The area under the power spectrum from each of those limits."""
_FACTS = (*MEASURED_COLUMNS, *BAND_COLUMNS, "width", "height", *TALLIES, "touching")
_COUNT = _FACTS.index("count")
_BATCH = 64  # images
_SAMPLE = 24  # images in which to look for constant marks
COLOURS = {
    "black": (0, 0, 0), "grey": (128, 128, 128), "white": (255, 255, 255), "red": (220, 30, 30),
    "orange": (230, 140, 0), "yellow": (240, 230, 30), "green": (20, 170, 50), "cyan": (30, 220, 220),
    "blue": (10, 70, 220), "purple": (170, 40, 200),
}  # fmt: skip


@dataclass
class Survey:
    """Measures `files`. Lengths are in the unit of `width`, the images' true width, if that is given.

    Two attributes are keyed by a file's place in `files`. `left_out` says why a file could not be measured, and
    `doubts` holds each problem, with its detail, that puts a measured file's count in doubt.
    """

    folder: Path
    files: Sequence[str]
    panels: int
    band: tuple[float, float]  # cycles per panel
    width: float | None
    band_is_absolute: bool  # the band is per whole image after all, as one in cycles per degree is
    left_out: dict[int, str] = field(default_factory=dict)
    doubts: dict[int, dict[str, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._facts = np.full((len(self.files), self.panels, len(_FACTS)), np.nan)
        self._digests = np.zeros(len(self.files), dtype="S12")
        self._set_aside = np.full(len(self.files), "", dtype=object)
        self._by_colour: dict[int, tuple[list[str], np.ndarray]] = {}
        self._spectra: dict[int, np.ndarray] = {}
        self.looks: dict[int, tuple[np.ndarray, list[np.ndarray]]] = {}  # background and item colours, of a few files
        self.sole_colours: dict[int, str] = {}  # the name of the items' colour, in files that have only one
        self._sampled: dict[int, tuple[np.ndarray, Segmented]] = {}  # kept so that they are not read twice
        self.constant_marks = find_constant_marks(self._sampled_blobs())
        if self.constant_marks:
            self._sampled.clear()
        # In batches, so that Ctrl-C is heard and the bar moves.
        for first in range(0, len(self.files), _BATCH):
            self._measure_batch(range(first, min(first + _BATCH, len(self.files))))
        self._doubt_counts()

    @property
    def doubtful(self) -> dict[int, str]:
        """Like `left_out`: for each file whose count is in doubt, the reason in words."""
        return {index: "; ".join(doubts.values()) for index, doubts in sorted(self.doubts.items())}

    def _sampled_blobs(self) -> Iterator[tuple[np.ndarray, tuple[int, ...]]]:
        # Files that are neighbours by name often share a layout, so the sample is shuffled.
        for index in np.random.default_rng(0).permutation(len(self.files))[:_SAMPLE].tolist():
            try:
                pixels, segmented = self._read(index, ())
            except (OSError, ValueError):
                continue  # named when its turn comes to be measured
            if len(self._sampled) < 3:
                self._sampled[index] = pixels, segmented
            yield segmented.blobs, segmented.ink.shape

    def _read(self, index: int, constant_marks: tuple[ConstantMark, ...]) -> tuple[np.ndarray, Segmented]:
        pixels, is_lossy = read_pixels(self.folder / self.files[index])
        if min(pixels.shape[:2]) < 4 * self.panels:
            raise ValueError("it is only a few pixels across")
        return pixels, segment(pixels, is_lossy, constant_marks)

    def _measure_batch(self, indices: range) -> None:
        def work(start: int, stop: int) -> list[tuple[int, np.ndarray]]:
            return [spectrum for index in indices[start:stop] for spectrum in self._measure(index)]

        for spectra in over_ranges(work, len(indices), grain=1):
            for count, radial in spectra:
                self._add_spectrum(count, radial)
        advance("Measuring images", len(indices))

    def _measure(self, index: int) -> list[tuple[int, np.ndarray]]:
        """Store a file's facts. Returns each panel's count and radial power spectrum."""
        try:
            if index in self._sampled:
                pixels, segmented = self._sampled.pop(index)
            else:
                pixels, segmented = self._read(index, self.constant_marks)
        except (OSError, ValueError) as error:
            self.left_out[index] = getattr(error, "strerror", None) or str(error)
            return []
        self._digests[index] = hashlib.sha1(pixels.data, usedforsecurity=False).digest()[:12]
        self._set_aside[index] = ", ".join(segmented.set_aside)
        if segmented.doubts:
            self.doubts[index] = dict(segmented.doubts)
        if segmented.colours and index % (1 + len(self.files) // 16) == 0:
            self.looks[index] = segmented.background, segmented.colours
        spectra = []
        for panel, ink in enumerate(split(segmented.ink, self.panels)):
            self._facts[index, panel], radial = self._facts_of(ink, segmented)
            spectra.append((int(self._facts[index, panel, _COUNT]), radial))
        if len(segmented.colours) == 1:
            self.sole_colours[index] = colour_name(to_rgb(segmented.colours[0]))
        if segmented.ink_by_colour and self.panels == 1:
            facts = np.array([self._facts_of(ink, segmented)[0] for ink in segmented.ink_by_colour])
            self._by_colour[index] = _colour_names(segmented.colours), facts
        return spectra

    def _facts_of(self, ink: np.ndarray, segmented: Segmented) -> tuple[np.ndarray, np.ndarray]:
        """The values of `_FACTS` for a panel or a colour of an image, and its radial power spectrum."""
        full_height, full_width = segmented.ink.shape
        share = ink.shape[1] / full_width if self.band_is_absolute else 1.0
        measures, radial, edges = measure_ink(ink, (self.band[0] * share, self.band[1] * share))
        has_lines = any(kind in LINES for kind in segmented.set_aside)
        centres, tallies = count_items(
            edges.points, edges.starts, *ink.shape, edges.is_stepped, segmented.has_rough_edges, has_lines
        )
        if len(centres) != measures["count"]:
            measures |= from_centres(centres)
        bands = areas_from(radial, np.array(LOWER_LIMITS))
        touching = [0]  # decided once the whole set is measured
        return np.concatenate([cue_row(measures), bands, (full_width, full_height), tallies, touching]), radial

    def _doubt_counts(self) -> None:
        """Add the doubts that come from the pieces' shapes. What is odd in one set is usual in another."""
        facts = dict(zip(_FACTS, np.moveaxis(self._facts, 2, 0), strict=True))
        total = np.nansum(facts["count"])
        # Where many pieces have necks or dents, or are long, that is the items' shape. A rare one is two items.
        if total < 8 or np.nansum(facts["necked"] + facts["dented"]) <= total / 2:
            facts["touching"] += facts["necked"]
        if np.nansum(facts["necked"] + facts["dented"]) <= total / 4:
            facts["touching"] += facts["dented"]
        if np.nansum(facts["elongated"]) <= total / 6:
            facts["touching"] += facts["oversized"]
        # If next to no circle stands alone, each item may be made of circles, as a snowman is.
        if total >= 8 and np.nansum(facts["overlapping"]) > 0.9 * total:
            facts["parts"] += facts["overlapping"]
        on_field = np.array(["field" in kinds for kinds in self._set_aside], dtype=bool)
        may_be_blank = (facts["count"] == 1) & (facts["area"] > LEAST_FIELD * facts["width"] * facts["height"])
        may_be_blank &= ~on_field[:, None] & (on_field.sum() > len(on_field) / 2)
        for problem, tally, words in (
            ("touching", facts["touching"], "may be several items"),
            ("several parts", facts["parts"], "may be parts of larger items"),
            ("lines", facts["strokes"], "are thin lines among dots, and may be no items"),
            ("blank card", may_be_blank, "may be an empty card, since the other images have cards"),
        ):
            for index in np.flatnonzero(tally.sum(axis=1) > 0).tolist():
                detail = f"{tally[index].sum():.0f} of the {facts['count'][index].sum():.0f} objects {words}"
                self.doubts.setdefault(index, {}).setdefault(problem, detail)

    def _add_spectrum(self, count: int, radial: np.ndarray) -> None:
        """Row 0 sums the power on each ring, and row 1 counts the images large enough to have that ring."""
        sums = self._spectra.get(count, np.zeros((2, 0)))
        if len(radial) > sums.shape[1]:
            sums = self._spectra[count] = np.pad(sums, ((0, 0), (0, len(radial) - sums.shape[1])))
        sums[0, : len(radial)] += radial
        sums[1, : len(radial)] += 1

    def _table(self, indices: np.ndarray, facts: np.ndarray) -> pd.DataFrame:
        """Indexed by file. Lengths are scaled to the unit of `width`."""
        table = cue_table(facts[:, : len(MEASURED_COLUMNS)]).set_axis(indices)
        extra = pd.DataFrame(facts, columns=_FACTS, index=indices)
        if self.width:
            for cue, power in LENGTH_POWER.items():
                table[cue] *= (self.width / extra["width"]) ** power
        table.insert(0, "file", np.array(self.files, dtype=object)[indices])
        whole = ["width", "height", "touching", "clipped", "overlapping"]
        return table.assign(**extra[whole].astype(np.int64), **extra[list(BAND_COLUMNS)])

    def images(self) -> pd.DataFrame:
        """A row for each panel of each image that could be read."""
        kept = np.setdiff1d(np.arange(len(self.files)), list(self.left_out))
        rows = np.repeat(kept, self.panels)
        table = self._table(rows, self._facts[kept].reshape(len(rows), len(_FACTS)))
        # Blanks are alike by nature.
        with_items = table.loc[table.groupby(level=0)["count"].transform("sum") > 0, "file"]
        original = with_items.groupby(self._digests[with_items.index]).transform("first")
        copies = original[original != with_items].groupby(level=0).first()
        return table.assign(
            panel=np.tile(["a", "b"][: self.panels], len(kept)),
            doubtful=np.isin(rows, list(self.doubts)),
            set_aside=self._set_aside[rows],
            duplicate_of=copies.reindex(rows, fill_value="").to_numpy(dtype=object),
        )

    def colours(self) -> pd.DataFrame:
        """A row for each colour of each image that has two, in the order of their names."""
        indices = sorted(self._by_colour)
        facts = np.reshape([self._by_colour[index][1] for index in indices], (-1, len(_FACTS)))
        table = self._table(np.repeat(np.array(indices, dtype=int), 2), facts)
        table.insert(
            1, "colour", np.array([name for index in indices for name in self._by_colour[index][0]], dtype=object)
        )
        return table.sort_values(["file", "colour"], kind="stable")

    def spectra(self, without: Iterable[int] = ()) -> pd.DataFrame:
        """The mean radial power spectrum at each count, without some files."""
        sums = {count: values.copy() for count, values in self._spectra.items()}
        for index in without:  # measured again, since keeping every spectrum would take too much memory
            _, segmented = self._read(index, self.constant_marks)
            for ink in split(segmented.ink, self.panels):
                facts, radial = self._facts_of(ink, segmented)
                sums[int(facts[_COUNT])][:, : len(radial)] -= [radial, np.ones(len(radial))]
        parts = []
        for count, (power, images) in sorted(sums.items()):
            rings = np.flatnonzero(images)
            parts.append(pd.DataFrame({"count": count, "frequency": rings, "power": power[rings] / images[rings]}))
        return pd.concat(parts, ignore_index=True)


def split(ink: np.ndarray, panels: int) -> list[np.ndarray]:
    """Left and right, or top and bottom if the image is taller than it is wide."""
    if panels == 1:
        return [ink]
    height, width = ink.shape
    if height > width:
        return [ink[: height // 2], ink[height // 2 :]]
    return [ink[:, : width // 2], ink[:, width // 2 :]]


def to_rgb(colour: np.ndarray) -> tuple[int, ...]:
    values = [round(value) for value in colour[:3].tolist()]
    if len(values) == 1:  # a grey
        values *= 3
    return tuple(values)


@lru_cache(maxsize=256)
def colour_name(rgb: tuple[int, ...]) -> str:
    """The nearest everyday name, so that names agree between images however each was compressed."""
    return min(COLOURS, key=lambda name: math.dist(COLOURS[name], rgb))


def _colour_names(colours: Sequence[np.ndarray]) -> list[str]:
    names = [colour_name(to_rgb(colour)) for colour in colours]
    if names[0] != names[1]:
        return names
    shades = ("light", "dark") if colours[0].sum() > colours[1].sum() else ("dark", "light")
    return [f"{shade} {names[0]}" for shade in shades]
