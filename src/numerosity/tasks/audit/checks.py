"""What is wrong with an audit's images, and which counts are too doubtful to analyse."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from numerosity.cues.measure_folder import Survey
from numerosity.readers.colour_labels import compare_colours
from numerosity.readers.image_labels import Labels


class Checked(NamedTuple):
    images: pd.DataFrame  # as `Survey.images` gives them, with `label`
    problems: pd.DataFrame  # file, problem and detail
    labelled: int  # how many images had their counts checked against a label


def check_counts(survey: Survey, images: pd.DataFrame, labels: Labels | None) -> Checked:
    """A doubtful count stays so unless its labels agree with it. A label is called wrong only if the count is sure."""
    images = images.assign(label=np.nan)
    if labels:
        images["label"] = labels.counts[images.index, (images["panel"] == "b").astype(int)]
    compared, is_fully_labelled = _labels_beside_counts(survey, images, labels)
    disagreeing = compared[compared["label"] != compared["count"]]
    is_confirmed = is_fully_labelled & ~is_fully_labelled.index.isin(disagreeing.index)
    doubtful = {index for index in survey.doubts if not is_confirmed[index]}
    images["doubtful"] = images.index.isin(doubtful)

    rows = [
        (survey.files[index], problem, detail)
        for index, problem, detail in _problems(survey, images, disagreeing, doubtful)
    ]
    problems = pd.DataFrame(rows, columns=["file", "problem", "detail"])
    return Checked(images, problems, labelled=len(set(compared.index) - doubtful))


def _labels_beside_counts(
    survey: Survey, images: pd.DataFrame, labels: Labels | None
) -> tuple[pd.DataFrame, pd.Series]:
    """A row for each label, with the `count` and the `place` that it is about, and which files lack no label."""
    compared = images[["label", "count"]].assign(place=_panel_words(survey, images)).dropna()
    is_fully_labelled = images["label"].notna().groupby(level=0).all()
    if labels and labels.by_colour:
        by_colour = compare_colours(survey, images, labels.by_colour)
        by_colour = by_colour.assign(place=" in " + by_colour.pop("colour"))
        compared = pd.concat([compared, by_colour]) if len(compared) else by_colour
        is_fully_labelled |= is_fully_labelled.index.isin(by_colour.index)
    return compared, is_fully_labelled


def _problems(
    survey: Survey, images: pd.DataFrame, disagreeing: pd.DataFrame, doubtful: set[int]
) -> Iterator[tuple[int, str, str]]:
    """The file's index, the kind of problem and its detail, with the gravest kinds first."""
    for index, reason in sorted(survey.left_out.items()):
        yield index, "left out", reason
    for index in sorted(doubtful):
        for problem, detail in survey.doubts[index].items():
            yield index, problem, detail
    for index, label, count, place in disagreeing[["label", "count", "place"]].itertuples():
        if index not in doubtful:
            yield index, "wrong label", f"labelled {label:.0f}, shows {count}{place}"
    clipped = images[["clipped", "count"]].assign(place=_panel_words(survey, images))
    for index, cut, count, place in clipped[clipped["clipped"] > 0].itertuples():
        yield index, "clipped", f"the border cuts {cut} of the {count} items{place}"
    originals = images.loc[(images["panel"] == "a") & (images["duplicate_of"] != ""), "duplicate_of"]
    for index, original in originals.items():
        yield index, "duplicate", f"same pixels as {original}"


def _panel_words(survey: Survey, images: pd.DataFrame) -> pd.Series | str:
    if survey.panels == 1:
        return ""
    return " in panel " + images["panel"]
