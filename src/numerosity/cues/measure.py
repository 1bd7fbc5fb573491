"""Measure every cue of ink maps: images that hold each pixel's coverage, from 0 (background) to 255."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from numerosity.cues import items, spectrum
from numerosity.cues.contours import trace
from numerosity.kernels import kernel
from numerosity.results.cues import MEASURED_COLUMNS
from numerosity.threads import over_ranges

RAW = ("area", "total_variation", *items.NAMES, *spectrum.NAMES)


class Edges(NamedTuple):
    points: np.ndarray  # as `trace` gives them
    starts: np.ndarray
    is_stepped: bool  # drawn without antialiasing


def measure(maps: np.ndarray, band: tuple[float, float] = spectrum.DEFAULT_BAND) -> pd.DataFrame:
    """A row of cues, in pixels, for each (height, width) uint8 map. `band` limits `spatial_frequency`."""
    raw = np.empty((len(maps), len(RAW)))

    def work(start: int, stop: int) -> None:
        for index in range(start, stop):
            raw[index] = measure_one(maps[index], band)[0]

    over_ranges(work, len(maps), grain=4)
    return cue_table(raw)


def measure_one(levels: np.ndarray, band: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The values of `RAW` for one map, and its radial power spectrum."""
    raw, radial, _ = measure_with_edges(levels, band)
    return raw, radial


def measure_with_edges(levels: np.ndarray, band: tuple[float, float]) -> tuple[np.ndarray, np.ndarray, Edges]:
    ink = np.empty(levels.shape, dtype=np.float32)
    area, variation, soft = _to_coverage(np.ascontiguousarray(levels), ink)
    spectral, radial = spectrum.from_spectrum(ink, band)
    points, starts = trace(ink)
    is_stepped = soft < 0.1 * variation
    from_edges = items.from_edges(points, starts, len(ink), is_stepped)
    return np.concatenate([(area, variation), from_edges, spectral]), radial, Edges(points, starts, is_stepped)


def cue_table(raw: np.ndarray) -> pd.DataFrame:
    """`MEASURED_COLUMNS`, from rows of `RAW`."""
    cues = dict(zip(RAW, raw.T, strict=True))
    area, hull, count = cues["area"], cues["convex_hull"], np.where(cues["count"] > 0, cues["count"], np.inf)
    cues |= {
        "count": cues["count"].astype(np.int64),
        "density": area / np.where(hull > 0, hull, np.inf),
        "item_area": area / count,
        "enclosed_area": area + cues["holes"],
        # DeWind et al. (2015), with the hull standing in for the field area.
        "dewind_size": area**2 / count,
        "dewind_spacing": hull**2 / count,
    }
    return pd.DataFrame({name: cues[name] for name in MEASURED_COLUMNS})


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
