"""Measure every cue of ink maps: images that hold each pixel's coverage, from 0 (background) to 255.

To add a cue, give it a row in `results.cues`, and put its value under that name in `measure_ink`. One that follows from
other cues goes in `cue_row`.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from numerosity.cues import items, spectrum
from numerosity.cues.contours import trace
from numerosity.kernels import kernel
from numerosity.results.cues import MEASURED_COLUMNS
from numerosity.threads import over_ranges


class Edges(NamedTuple):
    points: np.ndarray  # as `trace` gives them
    starts: np.ndarray
    is_stepped: bool  # drawn without antialiasing


def measure(maps: np.ndarray, band: tuple[float, float] = spectrum.DEFAULT_BAND) -> pd.DataFrame:
    """A row of cues, in pixels, for each (height, width) uint8 map. `band` limits `spatial_frequency`."""
    rows = np.empty((len(maps), len(MEASURED_COLUMNS)))

    def work(start: int, stop: int) -> None:
        for index in range(start, stop):
            rows[index], _ = measure_one(maps[index], band)

    over_ranges(work, len(maps), grain=4)
    return cue_table(rows)


def measure_one(levels: np.ndarray, band: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """One map's row for `cue_table`, and its radial power spectrum."""
    measures, radial, _ = measure_ink(levels, band)
    return cue_row(measures), radial


def measure_ink(levels: np.ndarray, band: tuple[float, float]) -> tuple[dict[str, float], np.ndarray, Edges]:
    """What is read from one map's pixels, by name, with its radial power spectrum and its edges."""
    ink = np.empty(levels.shape, dtype=np.float32)  # coverage from 0 to 1
    area, variation, soft_pixels = _to_coverage(np.ascontiguousarray(levels), ink)
    spectral_cues, radial = spectrum.from_spectrum(ink, band)
    points, starts = trace(ink)
    is_stepped = soft_pixels < 0.1 * variation  # antialiasing leaves about one for each pixel of edge
    measures = {
        "area": area,
        "total_variation": variation,
        **items.from_edges(points, starts, len(ink), is_stepped),
        **spectral_cues,
    }
    return measures, radial, Edges(points, starts, is_stepped)


def cue_row(measures: Mapping[str, float]) -> np.ndarray:
    """The values of `MEASURED_COLUMNS`: those that `measure_ink` gives, and the cues that follow from them."""
    area, hull, count = measures["area"], measures["convex_hull"], measures["count"]
    cues = {
        **measures,
        "density": _ratio(area, hull),
        "item_area": _ratio(area, count),
        "enclosed_area": area + measures["hole_area"],
        # DeWind et al. (2015), in px⁴, with the hull standing in for the field area.
        "dewind_size": _ratio(area * area, count),
        "dewind_spacing": _ratio(hull * hull, count),
    }
    return np.array([cues[name] for name in MEASURED_COLUMNS])


def cue_table(rows: np.ndarray) -> pd.DataFrame:
    """From (images, `MEASURED_COLUMNS`) values."""
    columns = dict(zip(MEASURED_COLUMNS, rows.T, strict=True))
    return pd.DataFrame(columns | {"count": columns["count"].astype(np.int64)})


def _ratio(numerator: float, denominator: float) -> float:
    """0 for a blank, which has no items and no hull."""
    return numerator / denominator if denominator > 0 else 0.0


@kernel(fastmath=True)
def _to_coverage(levels: np.ndarray, ink: np.ndarray) -> tuple[float, float, float]:
    """Fill `ink` with coverage from 0 to 1. Returns its sum, its total variation, and its partly covered pixels."""
    height, width = levels.shape
    area = variation = soft = np.int64(0)
    for row in range(height):
        here, below = levels[row], levels[min(row + 1, height - 1)]
        inked = steps = partly = np.int32(0)
        for column in range(width):
            ink[row, column] = here[column] * np.float32(1 / 255)
            inked += here[column]
            partly += (here[column] > 24) & (here[column] < 231)
            steps += abs(np.int32(here[column]) - np.int32(below[column]))
        for column in range(width - 1):
            steps += abs(np.int32(here[column]) - np.int32(here[column + 1]))
        area += inked
        soft += partly
        variation += steps
    return float(area / 255), float(variation / 255), float(soft)
