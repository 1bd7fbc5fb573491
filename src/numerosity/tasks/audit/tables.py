"""What an audit makes of its measurements."""

from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis import confounds
from numerosity.analysis.choices.power import quick_plan
from numerosity.cues.measure_folder import LOWER_LIMITS, Survey, split, to_rgb
from numerosity.designs.controls import control_design
from numerosity.readers.image_labels import Labels
from numerosity.results.cues import FILTER_CUES, JOINT_CUES, LENGTH_POWER, MAIN_CUES, MEASURED_COLUMNS
from numerosity.results.spacing import spaced
from numerosity.results.tables import Tables
from numerosity.stimuli.vector import hex_colour
from numerosity.tasks.audit.checks import Checked

_SINGLE = (*MAIN_CUES, "spatial_frequency_full", *FILTER_CUES)


def audit_tables(survey: Survey, checked: Checked, listed_pairs: np.ndarray | None, seed: int) -> Tables:
    """`cues` and `colours` have every image. All the other tables leave out those whose count is doubtful."""
    images, colours = checked.images, survey.colours()
    panel = ["panel"] if survey.panels > 1 else []
    flags = ["label", "width", "height", "touching", "clipped", "set_aside", "duplicate_of", "overlapping", "doubtful"]
    sure = images[~images["doubtful"]]
    bands = confounds.cue_trends(sure, [f"from_{limit}" for limit in LOWER_LIMITS])
    tables = {
        "cues": images[["file", *MEASURED_COLUMNS, *panel, *flags]].reset_index(drop=True),
        "trends": confounds.cue_trends(sure, _SINGLE),
        "bands": bands[["rho", "rho_low", "rho_high"]].assign(lower_limit=LOWER_LIMITS),
        "inseparable": confounds.inseparable(sure, MAIN_CUES),
        "spectra": survey.spectra(without=images.index[images["doubtful"]].unique()),
        "problems": checked.problems,
    }
    if len(colours):
        tables["colours"] = colours[["file", "colour", *MEASURED_COLUMNS]].reset_index(drop=True)

    scores = []
    comparisons = _comparisons(sure, colours[colours.index.isin(sure.index)], listed_pairs, survey.panels)
    for name, (table, stated_rows) in comparisons.items():
        rows = stated_rows
        if rows is None:
            rows = confounds.any_pairs(table["count"].to_numpy(), np.random.default_rng(seed))
        measures = table[["file", *MEASURED_COLUMNS]].reset_index(drop=True)
        pairs = confounds.sides_by_side(measures.iloc[rows[:, 0]], measures.iloc[rows[:, 1]])
        if stated_rows is not None:
            tables.setdefault("pairs", pairs)
        unequal = int((pairs["count_a"] != pairs["count_b"]).sum())
        if unequal:
            single = confounds.cue_scores(pairs, _SINGLE)
            best = (single - 0.5).abs().round(9).idxmax()
            mix = confounds.mix_score(measures, JOINT_CUES, stated_rows, seed)
            scores.append([name, unequal, best, 0.5 + abs(single[best] - 0.5), mix, *single[list(_SINGLE)]])
    if "pairs" in tables:
        tables |= quick_plan(tables["pairs"], seed)
    columns = ["comparison", "pairs", "best_cue", "best_score", "mix_score", *_SINGLE]
    return tables | {"scores": pd.DataFrame(scores, columns=columns)}


def _comparisons(
    images: pd.DataFrame, colours: pd.DataFrame, listed_pairs: np.ndarray | None, panels: int
) -> dict[str, tuple[pd.DataFrame, np.ndarray | None]]:
    """For each comparison, a table and its (pairs, 2) rows, or None for any two. The study's own comes first."""
    comparisons: dict[str, tuple[pd.DataFrame, np.ndarray | None]] = {}
    if images.empty:
        return comparisons
    if listed_pairs is not None:
        rows = images.index.get_indexer(listed_pairs.ravel()).reshape(-1, 2)
        rows = rows[(rows >= 0).all(axis=1) & (rows[:, 0] != rows[:, 1])]
        if len(rows):
            comparisons["the listed pairs"] = images, rows
    if panels == 2:
        comparisons["the two panels"] = images, np.arange(len(images)).reshape(-1, 2)
    if len(colours) > len(images):
        comparisons["the two colours"] = colours, np.arange(len(colours)).reshape(-1, 2)
    comparisons["any two images"] = images, None
    return comparisons


def audit_facts(
    survey: Survey, checked: Checked, tables: Tables, labels: Labels | None, listed_pairs: np.ndarray | None
) -> dict[str, Any]:
    images, scores = checked.images, tables["scores"]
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
        facts["pairs_without_images"] = int((~np.isin(listed_pairs, sure.index)).any(axis=1).sum())
    for name in ("best_cue", "best_score", "mix_score"):
        facts[name] = scores[name].iloc[0] if len(scores) else None
    return facts | {"control_design": _control_design(survey, sure[sure["count"] > 0])}


def _control_design(survey: Survey, shown: pd.DataFrame) -> str:
    """A design, as TOML, for dots that look like these images. Empty if no image shows anything."""
    if not survey.looks or shown.empty:
        return ""
    background, inks = survey.looks[min(survey.looks)]
    first = shown.iloc[0]
    to_pixels = first["width"] / (survey.width or first["width"])
    typical = {
        cue: shown[cue].median() * to_pixels ** LENGTH_POWER[cue] for cue in ("area", "edge_length", "convex_hull")
    }
    size = split(np.empty((first["height"], first["width"]), dtype=bool), survey.panels)[0].shape[::-1]
    paints = [hex_colour(np.array(to_rgb(colour), dtype=np.uint8)) for colour in (background, *inks[:2])]
    if len(background) == 4 and not background[3]:  # transparent
        paints[0] = "#ffffff" if inks[0][:3].mean() < 128 else "#000000"
    numerosities = spaced(np.unique(shown["count"]), 10).tolist()
    return control_design(numerosities, size, {"background": paints[0], "foreground": paints[1:]}, typical)
