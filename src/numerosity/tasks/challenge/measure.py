"""One observer's challenge, from the first random look to the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numerosity.analysis.judge import UNKNOWN
from numerosity.analysis.overturn import CountSlope, count_slope, explaining_cue, overturn_ratio, overturn_verdict
from numerosity.designs.looks import FEATURES
from numerosity.observers.ideal import cues_in
from numerosity.results.tables import Tables
from numerosity.tasks.challenge.estimators import Estimator
from numerosity.tasks.challenge.samples import Sample, fresh_sample, standard_sample
from numerosity.tasks.challenge.search import Budget, decisive_changes, find_extreme_looks

RATIO_COLUMNS = ["overturn", "overturn_low", "overturn_high"]
_MOST_UNREAD = 0.5
_MEASURED_IMAGES = 256  # whose cues are measured, to name the one that explains the estimates


@dataclass(frozen=True)
class Counts:
    taught: Sequence[int]  # of the random looks
    searched: Sequence[int]  # at which looks are compared


def challenge_tables(estimator: Estimator, counts: Counts, budget: Budget, seed: int) -> Tables:
    """`challenge` (one row), `challenge_layers`, `challenge_looks` and `challenge_estimates`."""
    first = standard_sample(budget.random, counts.taught)
    first_estimates = estimator.start(first)
    lines = {layer: count_slope(estimates, first.counts) for layer, estimates in first_estimates.items()}
    layer = estimator.answering_layer

    def estimate(sample: Sample) -> np.ndarray:
        return estimator.estimate(sample)[layer]

    high, low, surface = find_extreme_looks(
        estimate, first, first_estimates[layer], lines[layer], counts.searched, budget, seed
    )
    fresh = fresh_sample(high, low, budget.fresh, counts.searched, seed)
    fresh_estimates = estimator.estimate(fresh)
    estimates = fresh_estimates[layer]
    ratio = overturn_ratio(estimates[::2], estimates[1::2], lines[layer])
    verdict, reason = overturn_verdict(lines[layer], ratio, None)
    if estimator.unread_share > _MOST_UNREAD:
        verdict, reason = UNKNOWN, "most of its answers could not be read"
    elif verdict != "number":
        cue = _explaining_cue(first, first_estimates[layer], estimator.size)
        verdict, reason = overturn_verdict(lines[layer], ratio, cue)
    summary = {"verdict": verdict, "reason": reason, **dict(zip(RATIO_COLUMNS, ratio, strict=True))}
    summary |= {"layer": layer, "images": budget.images, "size": estimator.size}
    looks = pd.DataFrame([vars(feature) for feature in FEATURES]).rename(columns={"name": "feature"})
    return {
        "challenge": pd.DataFrame([summary | {"unread": 100 * estimator.unread_share}]),
        "challenge_layers": _by_layer(lines, first, first_estimates, fresh_estimates, layer),
        "challenge_looks": looks[["feature"]].assign(
            high_look=high,
            low_look=low,
            share=decisive_changes(surface, high, low),
            seems_more=np.where(high > low, looks["high"], looks["low"]),
            seems_fewer=np.where(high > low, looks["low"], looks["high"]),
        ),
        "challenge_estimates": pd.DataFrame(
            {"look": np.resize(["high", "low"], len(fresh)), "count": fresh.counts, "estimate": estimates}
        ),
    }


def _explaining_cue(sample: Sample, estimates: np.ndarray, size: int) -> str | None:
    measured = np.flatnonzero(np.isfinite(estimates))[:_MEASURED_IMAGES]
    if not len(measured):
        return None
    cues = pd.concat(cues_in(sample.render(part, size)) for part in np.array_split(measured, 1 + len(measured) // 64))
    return explaining_cue(estimates[measured], cues.assign(count=sample.counts[measured]).reset_index(drop=True))


def _by_layer(
    lines: dict[str, CountSlope],
    first: Sample,
    first_estimates: dict[str, np.ndarray],
    fresh_estimates: dict[str, np.ndarray],
    answering_layer: str,
) -> pd.DataFrame:
    """The other layers are measured on the answering layer's two looks, in whichever order they rank them."""
    rows = []
    for layer, estimates in fresh_estimates.items():
        line, high, low = lines[layer], estimates[::2], estimates[1::2]
        if layer != answering_layer and high.mean() < low.mean():
            high, low = low, high
        noise = np.nan
        if line.follows_count:
            noise = np.nanstd(line.residuals(first_estimates[layer], first.counts)) / line.slope
        rows.append((layer, layer == answering_layer, noise, *overturn_ratio(high, low, line)))
    return pd.DataFrame(rows, columns=["layer", "answers", "log_error", *RATIO_COLUMNS])
