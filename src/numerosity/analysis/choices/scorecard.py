"""One row for each subject of a scorecard: the model, its untrained twin, and the readout of the joint cues."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from numerosity.analysis.choices.comparison import comparison_tables
from numerosity.analysis.choices.estimation import estimation_tables
from numerosity.analysis.choices.transfer import S_SHAPED, transfer_tables
from numerosity.analysis.estimates import accuracy
from numerosity.analysis.verdict import ALPHA, NUMBER, UNKNOWN, Verdict, log_ratios, verdict
from numerosity.results.tables import Tables, stacked, where

BASELINE = "cues"
LEAST_PARSED = 0.5


def scorecard_tables(tables: Tables, anchors: tuple[tuple[int, ...], tuple[int, ...]], seed: int) -> Tables:
    """From whichever of `trials`, `bisection`, `naming` and `decoding` there are, each with a `subject`."""
    found: list[Tables] = []
    columns = []
    if "trials" in tables:
        trials = tables["trials"]
        columns.append(pd.DataFrame(_verdicts(trials)).set_index("subject"))
        for subject, own in trials[trials["choice"] != ""].groupby("subject", sort=False):
            fits = comparison_tables(own, lapse=0)
            found.append({name: where(fits[name], subject=subject) for name in ("coefficients", "by_ratio")})
    if "naming" in tables:
        naming = tables["naming"]
        for subject, own in naming.dropna(subset="estimate").groupby("subject", sort=False):
            fits = estimation_tables(own)
            found.append({name: where(fits[name], subject=subject) for name in ("coefficients", "by_count")})
        is_unread = naming["estimate"].isna()
        is_exact = (naming["estimate"] == naming["count"]).astype(float).mask(is_unread)
        scores = {"naming_exact": is_exact, "naming_unparsed": is_unread}
        columns.append(100 * pd.DataFrame(scores).groupby(naming["subject"], sort=False).mean())
    if "bisection" in tables:
        trials = tables["bisection"]
        side = trials["count"].isin(anchors[1]).astype(int) - trials["count"].isin(anchors[0])
        trials = trials.assign(side=side, level=trials["count"], response=trials["choice"] == "many")
        curves = transfer_tables(trials, ["subject", "family"], seed)
        found.append({f"bisection_{name}": table for name, table in curves.items()})
        shapes = curves["transfer"].assign(is_s=curves["transfer"]["shape"] == S_SHAPED).groupby("subject", sort=False)
        columns.append(shapes.agg(bisection_error=("error", "mean"), s_shaped_families=("is_s", "sum")))
    if "decoding" in tables:
        best = where(tables["decoding"], answers=True).groupby("subject", sort=False)
        columns.append(best.agg(layer=("layer", "first"), decoding=("rho", "mean")))
    made = stacked(found)
    if "coefficients" in made:
        terms = {"weber_log": "weber_fraction"} | {name: f"dewind_{name}" for name in ("number", "size", "spacing")}
        wide = made["coefficients"][made["coefficients"]["term"].isin(terms)]
        columns.append(wide.pivot(index="subject", columns="term", values="estimate").rename(columns=terms))
    return {"scorecard": pd.concat(columns, axis=1).rename_axis("subject").reset_index()} | made


def require_transfer(found: Verdict, correct: np.ndarray, baseline: np.ndarray) -> tuple[Verdict, float]:
    """`number` stands only if the observer beats a readout of the joint cues, on trials that were new to both.

    Also returns the p of that: McNemar's test, exact and one-sided.
    """
    wins, losses = int((correct & ~baseline).sum()), int((baseline & ~correct).sum())
    p = float(special.bdtr(losses, wins + losses, 0.5)) if wins + losses else 1.0
    if found.verdict == NUMBER and p >= ALPHA:
        reason = "it follows number, but does not beat a readout of the joint cues on new families"
        return replace(found, verdict=UNKNOWN, reason=reason), p
    return found, p


def _verdicts(trials: pd.DataFrame) -> Iterator[dict[str, Any]]:
    baseline = where(trials, subject=BASELINE)["correct"].to_numpy()
    for subject, own in trials.groupby("subject", sort=False):
        is_parsed = (own["choice"] != "").to_numpy()
        answer, reason, best, p = UNKNOWN, "most of its answers could not be read", "", np.nan
        if is_parsed.mean() >= LEAST_PARSED:
            found = verdict(own["choice"][is_parsed] == "b", log_ratios(own[is_parsed]))
            found, p = require_transfer(found, own["correct"].to_numpy()[is_parsed], baseline[is_parsed])
            answer, reason, best = found.verdict, found.reason, found.best
        percent, (low, high) = accuracy(own["correct"][is_parsed])
        yield {
            "subject": subject,
            "verdict": answer,
            "reason": reason,
            "best": best,
            "accuracy": percent,
            "accuracy_low": low,
            "accuracy_high": high,
            "p_beats_cues": np.nan if subject == BASELINE else p,
            "unparsed": 100 * (1 - is_parsed.mean()),
        }
