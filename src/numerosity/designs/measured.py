"""Measure a stimulus set, and say how well its design came out in the pixels."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from numerosity.analysis.confounds import cue_scores, cue_trends, sides_by_side
from numerosity.cues.measure import cue_table, measure
from numerosity.cues.spectrum import DEFAULT_BAND
from numerosity.designs.pairs import RELATIONS, IntermixedSet, PairSet
from numerosity.designs.schema import SIZE_CUES
from numerosity.designs.stimulus_set import Placed, StimulusSet
from numerosity.results.cues import LENGTH_POWER, MAIN_CUES, MEASURED_COLUMNS
from numerosity.results.tables import Tables
from numerosity.runs.progress import advance
from numerosity.stimuli.displays import Displays
from numerosity.stimuli.raster import draw

Receiver = Callable[[np.ndarray, list[Placed]], None]
"""Is handed each run of image indices with its geometry, so that files can be written in the same pass."""


def file_names(stimuli: StimulusSet, indices: np.ndarray) -> list[str]:
    """Without the folder or the ending."""
    digits = max(4, len(str(len(stimuli) - 1)))
    if isinstance(stimuli, IntermixedSet):
        return [f"pair{index:0{digits}}" for index in indices]
    if isinstance(stimuli, PairSet):
        return [f"pair{index // 2:0{digits}}_{'ab'[index % 2]}" for index in indices]
    sets = [f"_{name}" if name else "" for name in stimuli.set_names]
    return [f"{index:0{digits}}{sets[stimuli.sets[index]]}_n{stimuli.counts[index]}" for index in indices]


def measured_tables(
    stimuli: StimulusSet, receive: Receiver | None = None, band: tuple[float, float] = DEFAULT_BAND
) -> Tables:
    """`stimuli`, `controls` and `trends`, and for a set of pairs also `pairs` and `cue_scores`."""
    cues, by_colour, tries = _measure_all(stimuli, receive, band)
    table = cue_table(cues).rename(columns={"count": "measured_count"})
    table.insert(0, "file", [f"images/{name}.png" for name in file_names(stimuli, np.arange(len(stimuli)))])
    table.insert(1, "count", stimuli.counts)
    table = table.assign(
        measured_count=table.pop("measured_count"),
        set=np.array(stimuli.set_names, dtype=object)[stimuli.sets],
        tries=tries,
    )
    trends = [cue_trends(images, MAIN_CUES).assign(set=name) for name, images in table.groupby("set", sort=False)]
    tables = {
        "stimuli": table,
        "controls": _controls(stimuli, table, by_colour),
        "trends": pd.concat(trends, ignore_index=True),
    }
    if isinstance(stimuli, PairSet):
        if by_colour:
            sides = [cue_table(side).assign(file=table["file"]) for side in by_colour]
        else:
            sides = [table[0::2], table[1::2]]
        tables["pairs"] = _pairs(stimuli, sides)
        tables["cue_scores"] = _scores_by_ratio(tables["pairs"])
    return tables


def _measure_all(
    stimuli: StimulusSet, receive: Receiver | None, band: tuple[float, float]
) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """Each image's cues, those of each colour if its two sides are intermixed, and the tries that it took to place."""
    cues = np.empty((len(stimuli), len(MEASURED_COLUMNS)))
    by_colour = [np.empty_like(cues), np.empty_like(cues)] if isinstance(stimuli, IntermixedSet) else []
    tries = np.empty(len(stimuli), dtype=np.int64)
    for chunk in stimuli.chunks(np.arange(len(stimuli))):
        groups = list(stimuli.displays(chunk))
        cues[chunk] = _measure(stimuli, groups, band)
        for colour, side in enumerate(by_colour):
            side[chunk] = _measure(stimuli, groups, band, colour)
        for places, _, group_tries in groups:
            tries[chunk[places]] = group_tries
        if receive:
            receive(chunk, groups)
        advance("Drawing and measuring", len(chunk))
    return cues, by_colour, tries


def _scores_by_ratio(pairs: pd.DataFrame) -> pd.DataFrame:
    groups = [(f"{ratio:g}", at_ratio) for ratio, at_ratio in pairs.groupby("ratio_band")]
    groups.append(("all", pairs))
    return pd.DataFrame(
        [{"ratio": name, "pairs": len(group), **cue_scores(group, MAIN_CUES)} for name, group in groups]
    )


def _measure(
    stimuli: StimulusSet, groups: list[Placed], band: tuple[float, float], colour: int | None = None
) -> pd.DataFrame:
    maps = stimuli.blank(sum(len(places) for places, _, _ in groups), colour=False)
    for places, displays, _ in groups:
        draw(_only(displays.as_ink(), colour), maps, places)
    return measure(maps, band)


def _only(ink: Displays, colour: int | None) -> Displays:
    """The ink of one colour's items, or all of it."""
    if colour is None:
        return ink
    palette = np.zeros_like(ink.palette)
    palette[colour] = ink.palette[colour]
    return replace(ink, palette=palette)


def _pairs(stimuli: PairSet, sides: list[pd.DataFrame]) -> pd.DataFrame:
    pairs = stimuli.pairs
    a, b = (
        side.reset_index(drop=True).assign(count=counts) for side, counts in zip(sides, pairs.counts.T, strict=True)
    )
    return sides_by_side(a[["file", *MEASURED_COLUMNS]], b).assign(
        answer=np.where(pairs.small == pairs.large, "", np.where(pairs.b_is_large, "b", "a")),
        ratio=pd.Series(pairs.large) / pairs.small,  # infinite against a blank
        ratio_band=pairs.ratio,
        **{f"{cue}_relation": np.array(RELATIONS)[signs + 1] for cue, signs in pairs.signs.items()},
    )


def _controls(stimuli: StimulusSet, table: pd.DataFrame, by_colour: list[np.ndarray]) -> pd.DataFrame:
    """What each control asked for, beside the range that the pixels have, both in the design's units."""

    def rows() -> Iterator[tuple[object, ...]]:
        for index, (name, recipe) in enumerate(zip(stimuli.set_names, stimuli.recipes, strict=True)):
            for cue, control in recipe.controls.items():
                measured = table[stimuli.sets == index]
                if by_colour and cue in SIZE_CUES:
                    measured = cue_table(np.vstack(by_colour))
                measured = measured[measured["count"] >= control.first]
                if recipe.design.size_as_filled:
                    measured = _as_filled(measured)
                values, outside = measured[cue], 0.0
                if len(values):
                    outside = max(1 - values.min() / control.low, values.max() / control.high - 1, 0.0)
                limits = np.array([control.low, control.high, values.min(), values.max()])
                yield name, cue, control.first, *limits / recipe.scale ** LENGTH_POWER[cue], outside

    return pd.DataFrame(rows(), columns=["set", "cue", "from_count", "asked_low", "asked_high", "low", "high", "error"])


def _as_filled(table: pd.DataFrame) -> pd.DataFrame:
    """The cues that these outlines would have if they were filled."""
    area, count = table["enclosed_area"], table["count"]
    # The inner edge is a copy of the outer one, smaller by the root of the ratio of their areas.
    edge = table["edge_length"] / (1 + np.sqrt(1 - table["area"] / area))
    return table.assign(
        area=area,
        edge_length=edge,
        item_area=area / count,
        dewind_size=area**2 / count,
        density=area / table["convex_hull"],
    )
