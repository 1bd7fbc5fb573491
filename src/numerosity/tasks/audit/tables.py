"""What an audit makes of its measurements."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numerosity.analysis import confounds
from numerosity.analysis.choices.power import quick_plan
from numerosity.cues.measure_folder import BAND_COLUMNS, LOWER_LIMITS, Survey
from numerosity.results.cues import JOINT_CUES, MAIN_CUES, MEASURED_COLUMNS, SCORED_CUES
from numerosity.results.tables import Tables
from numerosity.tasks.audit.checks import Checked

_ABOUT_AN_IMAGE = (
    "label", "width", "height", "touching", "clipped", "set_aside", "duplicate_of", "overlapping", "doubtful",
)  # fmt: skip
_SCORE_COLUMNS = ("comparison", "pairs", "best_cue", "best_score", "mix_score", *SCORED_CUES)


class _Comparison(NamedTuple):
    """A way to pair what was measured."""

    name: str
    arrays: pd.DataFrame  # a row for each image, panel or colour
    rows: np.ndarray | None  # (pairs, 2) rows of `arrays`, or None for any two


def audit_tables(survey: Survey, checked: Checked, listed_pairs: np.ndarray | None, seed: int) -> Tables:
    """`cues` and `colours` have every image. All the other tables leave out those whose count is doubtful."""
    images, colours = checked.images, survey.colours()
    panel = ["panel"] if survey.panels > 1 else []
    sure = images[~images["doubtful"]]
    bands = confounds.cue_trends(sure, BAND_COLUMNS)
    tables = {
        "cues": images[["file", *MEASURED_COLUMNS, *panel, *_ABOUT_AN_IMAGE]].reset_index(drop=True),
        "trends": confounds.cue_trends(sure, SCORED_CUES),
        "bands": bands[["rho", "rho_low", "rho_high"]].assign(lower_limit=LOWER_LIMITS),
        "inseparable": confounds.inseparable(sure, MAIN_CUES),
        "spectra": survey.spectra(without=images.index[images["doubtful"]].unique()),
        "problems": checked.problems,
    }
    if len(colours):
        tables["colours"] = colours[["file", "colour", *MEASURED_COLUMNS]].reset_index(drop=True)

    scores = []
    for comparison in _comparisons(sure, colours[colours.index.isin(sure.index)], listed_pairs, survey.panels):
        pairs = _pairs_table(comparison, seed)
        if comparison.rows is not None and "pairs" not in tables:
            tables["pairs"] = pairs
            tables |= quick_plan(pairs, seed)
        if (pairs["count_a"] != pairs["count_b"]).any():
            scores.append(_scores(comparison, pairs, seed))
    tables["scores"] = pd.DataFrame(scores, columns=_SCORE_COLUMNS)
    return tables


def _comparisons(
    images: pd.DataFrame, colours: pd.DataFrame, listed_pairs: np.ndarray | None, panels: int
) -> list[_Comparison]:
    """The one that the study itself makes comes first."""
    if images.empty:
        return []
    comparisons = []
    if listed_pairs is not None:
        rows = images.index.get_indexer(listed_pairs.ravel()).reshape(-1, 2)  # −1 for an image that is not there
        rows = rows[(rows >= 0).all(axis=1) & (rows[:, 0] != rows[:, 1])]
        if len(rows):
            comparisons.append(_Comparison("the listed pairs", images, rows))
    if panels == 2:
        comparisons.append(_Comparison("the two panels", images, np.arange(len(images)).reshape(-1, 2)))
    if len(colours) > len(images):  # so more than half of the images have two colours
        comparisons.append(_Comparison("the two colours", colours, np.arange(len(colours)).reshape(-1, 2)))
    comparisons.append(_Comparison("any two images", images, None))
    return comparisons


def _pairs_table(comparison: _Comparison, seed: int) -> pd.DataFrame:
    arrays, rows = comparison.arrays[["file", *MEASURED_COLUMNS]], comparison.rows
    if rows is None:
        rows = confounds.any_pairs(arrays["count"].to_numpy(), np.random.default_rng(seed))
    return confounds.sides_by_side(arrays.iloc[rows[:, 0]], arrays.iloc[rows[:, 1]])


def _scores(comparison: _Comparison, pairs: pd.DataFrame, seed: int) -> dict[str, Any]:
    """The share of pairs that each cue gets right alone, and that a mix of the joint cues does."""
    by_cue = confounds.cue_scores(pairs, SCORED_CUES)
    # To pick the side with less of a cue is as good a rule as to pick the side with more.
    lead_over_chance = (by_cue - 0.5).abs()
    best_cue = lead_over_chance.round(9).idxmax()  # rounded, so that a tie goes to the first cue
    return {
        "comparison": comparison.name,
        "pairs": int((pairs["count_a"] != pairs["count_b"]).sum()),
        "best_cue": best_cue,
        "best_score": 0.5 + lead_over_chance[best_cue],
        "mix_score": confounds.mix_score(comparison.arrays, JOINT_CUES, comparison.rows, seed),
        **by_cue.to_dict(),
    }
