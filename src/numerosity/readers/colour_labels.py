"""Intended counts for each colour of an image: which columns give them, and whether the pixels agree."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy import optimize, spatial

from numerosity.cues.measure_folder import COLOURS, Survey
from numerosity.readers.columns import COUNT_WORDS, column_key

_RGB = COLOURS | {
    "dark": (64, 64, 64), "light": (192, 192, 192), "magenta": (255, 0, 255), "pink": (255, 150, 200),
    "brown": (130, 80, 30), "violet": (150, 80, 230),
}  # fmt: skip
COLOUR_ROLES = tuple(f"count_{colour}" for colour in _RGB)


def colour_in(text: str) -> str | None:
    """The colour that a cell or a column's name stands for, as in `Blue`, `n_blue` or `number of blue dots`."""
    key = column_key(text).replace("gray", "grey")
    for colour in _RGB:
        before, _, after = key.partition(colour)
        if colour in key and all(word.removesuffix("of") in ("", *COUNT_WORDS) for word in (before, after)):
            return colour
    return None


def compare_colours(survey: Survey, images: pd.DataFrame, stated: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """`colour`, `label` and `count` for each stated count of a measured image, indexed like `images`.

    Only the total can be checked in an image of three or more colours.
    """
    colours = survey.colours()
    seen_by_file = {
        index: dict(zip(rows["colour"], rows["count"], strict=True)) for index, rows in colours.groupby(level=0)
    }
    rows = []
    for index, total in images["count"].items():
        labels = {colour: counts[index] for colour, counts in stated.items()}
        seen = seen_by_file.get(index, {})
        if index in survey.sole_colours:
            seen = {survey.sole_colours[index]: total}
        if total and not seen:
            rows.append((index, "all colours", sum(labels.values()), total))
            continue
        counts = {stated_name: seen[name] for stated_name, name in _match(labels, seen)}
        rows += [(index, colour, label, counts.get(colour, 0)) for colour, label in labels.items()]
    return pd.DataFrame(rows, columns=["index", "colour", "label", "count"]).set_index("index").dropna()


def labels_of_colours(colours: pd.DataFrame, stated: Mapping[str, np.ndarray]) -> np.ndarray:
    """The stated count for each row of `Survey.colours`, or NaN."""
    labels: list[float] = []
    for file, rows in colours.groupby(level=0, sort=False):
        by_seen_name = {name: stated[stated_name][file] for stated_name, name in _match(stated, rows["colour"])}
        labels += [by_seen_name.get(name, np.nan) for name in rows["colour"]]
    return np.array(labels, dtype=float)


def _match(stated: Iterable[str], seen: Iterable[str]) -> list[tuple[str, str]]:
    """Pair the names by nearness of colour, since one person's blue is another's cyan."""
    stated, seen = list(stated), list(seen)
    if not stated or not seen:
        return []
    seen_rgb = [np.mean([_RGB[word] for word in name.split()], axis=0) for name in seen]  # as in "dark grey"
    distances = spatial.distance.cdist([_RGB[name] for name in stated], seen_rgb)
    return [(stated[row], seen[column]) for row, column in zip(*optimize.linear_sum_assignment(distances), strict=True)]
