"""What an audit writes into its summary, with a design for controlled stimuli that look like the audited ones."""

from typing import Any

import numpy as np
import pandas as pd

from numerosity.cues.measure_folder import Survey, split, to_rgb
from numerosity.designs.controls import control_design
from numerosity.readers.image_labels import Labels
from numerosity.results.cues import LENGTH_POWER
from numerosity.results.spacing import spaced
from numerosity.stimuli.vector import hex_colour
from numerosity.tasks.audit.checks import Checked

_MOST_NUMEROSITIES = 10  # in the design of controls


def audit_facts(
    survey: Survey, checked: Checked, scores: pd.DataFrame, labels: Labels | None, listed_pairs: np.ndarray | None
) -> dict[str, Any]:
    images = checked.images
    sure = images[~images["doubtful"]]
    facts: dict[str, Any] = {
        "images": len(survey.files) - len(survey.left_out),
        "left_out": len(survey.left_out),
        "doubtful": images.index[images["doubtful"]].nunique(),
        "labels_from": labels.source if labels else None,
        "labelled": checked.labelled,
        "pairs_without_images": 0,
    }
    if listed_pairs is not None:
        has_both_images = np.isin(listed_pairs, sure.index).all(axis=1)
        facts["pairs_without_images"] = int((~has_both_images).sum())
    for name in ("best_cue", "best_score", "mix_score"):  # of the first comparison, which is the study's
        facts[name] = scores[name].iloc[0] if len(scores) else None
    facts["control_design"] = _control_design(survey, sure[sure["count"] > 0])
    return facts


def _control_design(survey: Survey, images: pd.DataFrame) -> str:
    """A design, as TOML, for dots that look like these images. Empty if no image shows anything."""
    if not survey.looks or images.empty:
        return ""
    height, width = images["height"].iloc[0], images["width"].iloc[0]
    pixels_per_unit = width / (survey.width or width)
    medians = {cue: images[cue].median() * pixels_per_unit**power for cue, power in LENGTH_POWER.items()}
    panel_height, panel_width = split(np.empty((height, width), dtype=bool), survey.panels)[0].shape
    numerosities = spaced(np.unique(images["count"]), _MOST_NUMEROSITIES).tolist()
    colours = _colour_keys(*survey.looks[min(survey.looks)])
    return control_design(numerosities, (panel_width, panel_height), colours, medians)


def _colour_keys(background: np.ndarray, item_colours: list[np.ndarray]) -> dict[str, Any]:
    """A transparent background becomes white or black, whichever shows the items."""
    is_transparent = len(background) == 4 and background[3] == 0
    if not is_transparent:
        background_key = _hex(background)
    elif item_colours[0][:3].mean() < 128:
        background_key = "#ffffff"
    else:
        background_key = "#000000"
    return {"background": background_key, "foreground": [_hex(colour) for colour in item_colours[:2]]}


def _hex(colour: np.ndarray) -> str:
    return hex_colour(np.array(to_rgb(colour), dtype=np.uint8))
