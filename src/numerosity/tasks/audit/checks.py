"""What is wrong with an audit's images, and which counts are too doubtful to analyse."""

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
    places = " in panel " + images["panel"] if survey.panels > 1 else ""
    compared = images[["label", "count"]].assign(place=places).dropna()
    is_fully_labelled = images["label"].notna().groupby(level=0).all()
    if labels and labels.by_colour:
        by_colour = compare_colours(survey, images, labels.by_colour)
        by_colour = by_colour.assign(place=" in " + by_colour.pop("colour"))
        compared = pd.concat([compared, by_colour]) if len(compared) else by_colour
        is_fully_labelled |= is_fully_labelled.index.isin(by_colour.index)
    wrong = compared[compared["label"] != compared["count"]]
    is_confirmed = is_fully_labelled & ~is_fully_labelled.index.isin(wrong.index)
    doubtful = {index for index in survey.doubts if not is_confirmed[index]}
    images["doubtful"] = images.index.isin(doubtful)

    problems = [(index, "left out", reason) for index, reason in sorted(survey.left_out.items())]
    for index in sorted(doubtful):
        problems += [(index, problem, detail) for problem, detail in survey.doubts[index].items()]
    for index, label, count, place in wrong[["label", "count", "place"]].itertuples():
        if index not in doubtful:
            problems.append((index, "wrong label", f"labelled {label:.0f}, shows {count}{place}"))
    clipped = images[["clipped", "count"]].assign(place=places)
    for index, cut, count, place in clipped[clipped["clipped"] > 0].itertuples():
        problems.append((index, "clipped", f"the border cuts {cut} of the {count} items{place}"))
    originals = images.loc[(images["panel"] == "a") & (images["duplicate_of"] != ""), "duplicate_of"]
    problems += [(index, "duplicate", f"same pixels as {original}") for index, original in originals.items()]
    rows = [(survey.files[index], problem, detail) for index, problem, detail in problems]
    return Checked(images, pd.DataFrame(rows, columns=["file", "problem", "detail"]), len({*compared.index} - doubtful))
