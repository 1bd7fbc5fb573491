"""The tables that only a bisection has: its bisection points, the numbers told apart, and why curves invert."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.choices.bisection import fit_psychometric
from numerosity.analysis.choices.transfer import GROUP, INVERTED
from numerosity.analysis.confounds import cue_trends
from numerosity.analysis.tukey import tukey_hsd
from numerosity.results.cues import MAIN_CUES
from numerosity.results.tables import Tables, labelled, stacked, where
from numerosity.tasks.training.job_stimuli import JobStimuli
from numerosity.tasks.training.verdicts import verdict_on

_CURVE = [*GROUP, "tested_on"]  # the columns that name one psychometric curve
_STRONG_RHO = 0.5  # Spearman's rho from which a cue counts as going with number


def bisection_tables(trials: pd.DataFrame, transfer: pd.DataFrame, stimuli: JobStimuli) -> Tables:
    """With `transfer` itself, which gains each curve's bisection point."""
    trends_of_sets = [
        cue_trends(stimuli.test_cues(name), MAIN_CUES).assign(set=name) for name in stimuli.settings["test"]
    ]
    trends = pd.concat(trends_of_sets, ignore_index=True)[["set", "cue", "low", "high", "rho"]]
    tables = {"transfer": transfer.merge(pd.DataFrame(_bisection_points(trials))), "cue_trends": trends}
    tables |= stacked(_tukey_tests(where(trials, seen=True, split="each")))
    return tables | stacked(_inversions(trials, transfer, trends))


def _bisection_points(trials: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """A falling curve has none."""
    for labels, curve in trials.groupby(_CURVE, sort=False):
        fit = fit_psychometric(curve["count"], curve["response"], lapse=0)
        point = fit.bisection_point if fit.sigma >= 0 else np.nan
        yield dict(zip(_CURVE, labels, strict=True)) | {"bisection_point": point, "weber_ratio": fit.weber_ratio}


def _tukey_tests(trials: pd.DataFrame) -> Iterator[Tables]:
    """Seeds are the replicates. Two anchors with the same answer are meant to be alike, so they are left out."""
    for labels, curve in trials.groupby(_CURVE, sort=False):
        shares = curve.groupby(["subject", "count"], as_index=False).agg(share=("response", "mean"))
        pairs = tukey_hsd(shares)
        if pairs.empty:
            continue
        sides = curve.groupby("count")["side"].first()
        have_same_answer = pairs["first"].map(sides) * pairs["second"].map(sides) > 0
        yield labelled({"tukey": pairs[~have_same_answer]}, **dict(zip(_CURVE, labels, strict=True)))


def _inversions(trials: pd.DataFrame, transfer: pd.DataFrame, trends: pd.DataFrame) -> Iterator[Tables]:
    """For each inverted curve: the cues whose trend is reversed from training, and the best predictor of both sets."""
    rho = trends.pivot(index="cue", columns="set", values="rho").reindex(MAIN_CUES)
    signs = np.sign(rho).where(rho.abs() >= _STRONG_RHO, 0)
    for curve in where(transfer, shape=INVERTED, split="each").to_dict("records"):
        trained_on, tested_on = curve["trained_on"], curve["tested_on"]
        if trained_on not in signs:  # it was not among the test sets, so its trends were not measured
            continue
        group_trials = where(trials, **{name: curve[name] for name in GROUP})
        judgement = verdict_on(group_trials[group_trials["tested_on"].isin([trained_on, tested_on])])
        reversed_cues = signs.index[signs[trained_on] * signs[tested_on] < 0]
        row = {name: curve[name] for name in _CURVE} | {
            "reversed_cues": ", ".join(reversed_cues),
            "best": judgement.best,
            "direction": judgement.direction,
            "rivals": judgement.rivals,
        }
        yield {"inversions": pd.DataFrame([row])}
