"""One row for each subject of a scorecard: the model, its untrained twin, and the readout of the joint cues."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from numerosity.analysis.choices.comparison import comparison_tables
from numerosity.analysis.choices.estimation import estimation_tables
from numerosity.analysis.choices.transfer import S_SHAPED, transfer_tables
from numerosity.analysis.estimates import accuracy
from numerosity.results.tables import Tables, stacked, where

BASELINE = "cues"
Anchors = tuple[tuple[int, ...], tuple[int, ...]]
"""The numbers that bisection teaches as few, and as many."""
_TERM_COLUMNS = {
    "weber_log": "weber_fraction",
    "number": "dewind_number",
    "size": "dewind_size",
    "spacing": "dewind_spacing",
}


def scorecard_tables(tables: Tables, anchors: Anchors, seed: int) -> Tables:
    """From whichever of `trials`, `bisection`, `naming` and `decoding` there are, each with a `subject`."""
    fits: list[Tables] = []
    scores = []  # each has some of the scorecard's columns, by subject
    if "trials" in tables:
        scores.append(pd.DataFrame(_comparison_scores(tables["trials"])).set_index("subject"))
        fits += _comparison_fits(tables["trials"])
    if "naming" in tables:
        scores.append(_naming_scores(tables["naming"]))
        fits += _naming_fits(tables["naming"])
    if "bisection" in tables:
        bisection = _bisection_fits(tables["bisection"], anchors, seed)
        scores.append(_bisection_scores(bisection["bisection_transfer"]))
        fits.append(bisection)
    if "decoding" in tables:
        answering_layers = where(tables["decoding"], answers=True).groupby("subject", sort=False)
        scores.append(answering_layers.agg(layer=("layer", "first"), decoding=("rho", "mean")))
    fitted = stacked(fits)
    if "coefficients" in fitted:
        coefficients = fitted["coefficients"]
        shown = coefficients[coefficients["term"].isin(_TERM_COLUMNS)]
        scores.append(shown.pivot(index="subject", columns="term", values="estimate").rename(columns=_TERM_COLUMNS))
    return {"scorecard": pd.concat(scores, axis=1).rename_axis("subject").reset_index()} | fitted


def _comparison_fits(trials: pd.DataFrame) -> Iterator[Tables]:
    for subject, answered in trials[trials["choice"] != ""].groupby("subject", sort=False):
        fits = comparison_tables(answered, lapse=0)
        yield {name: where(fits[name], subject=subject) for name in ("coefficients", "by_ratio")}


def _naming_fits(naming: pd.DataFrame) -> Iterator[Tables]:
    for subject, answered in naming.dropna(subset="estimate").groupby("subject", sort=False):
        fits = estimation_tables(answered)
        yield {name: where(fits[name], subject=subject) for name in ("coefficients", "by_count")}


def _naming_scores(naming: pd.DataFrame) -> pd.DataFrame:
    """In per cent. An answer that could not be read is neither exact nor wrong."""
    is_unread = naming["estimate"].isna()
    is_exact = (naming["estimate"] == naming["count"]).astype(float).mask(is_unread)
    by_trial = pd.DataFrame({"naming_exact": is_exact, "naming_unparsed": is_unread})
    return 100 * by_trial.groupby(naming["subject"], sort=False).mean()


def _bisection_fits(trials: pd.DataFrame, anchors: Anchors, seed: int) -> Tables:
    few, many = anchors
    side = trials["count"].isin(many).astype(int) - trials["count"].isin(few)  # 0 between the anchors
    trials = trials.assign(side=side, level=trials["count"], response=trials["choice"] == "many")
    return {f"bisection_{name}": table for name, table in transfer_tables(trials, ["subject", "family"], seed).items()}


def _bisection_scores(transfer: pd.DataFrame) -> pd.DataFrame:
    families = transfer.assign(is_s_shaped=transfer["shape"] == S_SHAPED).groupby("subject", sort=False)
    return families.agg(bisection_error=("error", "mean"), s_shaped_families=("is_s_shaped", "sum"))


def _comparison_scores(trials: pd.DataFrame) -> Iterator[dict[str, Any]]:
    for subject, subject_trials in trials.groupby("subject", sort=False):
        is_parsed = subject_trials["choice"] != ""
        percent, (low, high) = accuracy(subject_trials.loc[is_parsed, "correct"])
        yield {
            "subject": subject,
            "accuracy": percent,
            "accuracy_low": low,
            "accuracy_high": high,
            "unparsed": 100 * (1 - is_parsed.mean()),
        }
