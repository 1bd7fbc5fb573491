"""The files that present a stimulus set: conditions for PsychoPy, and a jsPsych experiment."""

import json
from collections.abc import Sequence

import pandas as pd
from PIL import ImageColor

from numerosity.report.page import template
from numerosity.results.tables import Tables


def psychopy_conditions(tables: Tables) -> pd.DataFrame:
    """PsychoPy makes a variable of each column, so no name may hide one of Python's or its own."""
    if "pairs" not in tables:
        table = tables["stimuli"].drop(columns=["tries", "measured_count"])
        return table.rename(columns={"file": "image_file", "count": "numerosity", "set": "stimulus_set"})
    return tables["pairs"].assign(correct_key=tables["pairs"]["answer"].map({"a": "left", "b": "right", "": ""}))


def browser_experiment(
    pairs: pd.DataFrame,
    size: tuple[int, int],
    background: str,
    colours: Sequence[str] | None,
    *,
    keys: Sequence[str],
    fixation_ms: int,
    display_ms: int,
) -> str:
    """`colours` are those of sides a and b where both are in one image."""
    settings = {"size": size, "colours": colours, "keys": keys, "fixation_ms": fixation_ms, "display_ms": display_ms}
    is_light = ImageColor.getcolor(background, "L") > 150  # type: ignore[operator]
    return template("experiment.html").render(
        settings=settings,
        table=json.loads(pairs.to_json(orient="split", index=False, double_precision=6)),
        background=background,
        text="black" if is_light else "white",
    )
