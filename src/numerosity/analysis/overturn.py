"""The overturn ratio: the largest ratio of counts that a change of appearance can reverse.

At 1.5, some kind of display with 8 items looks as numerous as another kind with 12. A counter scores 1, however noisy
it is. docs/scorecard.md states the rule that turns the ratio into a verdict.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numerosity.analysis.estimates import Z, fieller, t_quantile
from numerosity.analysis.judge import CHANCE, MIXTURE, UNKNOWN
from numerosity.analysis.predictors import NUMBER
from numerosity.results.cues import CUE_NAMES, MAIN_CUES

NUMBER_LIMIT = 1.2
"""About the smallest ratio that adults tell apart reliably. `number` needs an upper limit under it."""
_FOLLOWS_COUNT_Z = 3.5
_FEWEST_ESTIMATES = 10
_EXPLAINED_SHARE = 0.6  # of what the count leaves of the estimates' variance
_CLEAR_OVERTURN = 1.05  # a lower limit that noise alone all but never reaches


@dataclass(frozen=True)
class CountSlope:
    """The least-squares line of an observer's estimates on the log of the count."""

    slope: float
    intercept: float
    error: float  # of the slope

    @property
    def follows_count(self) -> bool:
        return self.slope > _FOLLOWS_COUNT_Z * self.error + 1e-12

    def residuals(self, estimates: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return estimates - self.intercept - self.slope * np.log(counts)


def count_slope(estimates: np.ndarray, counts: np.ndarray) -> CountSlope:
    """With White's (HC0) standard error. An estimate of NaN is an answer that could not be read."""
    is_read = np.isfinite(estimates)
    if is_read.sum() < _FEWEST_ESTIMATES or np.ptp(counts[is_read]) == 0:
        return CountSlope(0.0, 0.0, math.inf)
    estimates, log_counts = estimates[is_read], np.log(counts[is_read])
    centred = log_counts - log_counts.mean()
    slope = centred @ (estimates - estimates.mean()) / (centred @ centred)
    intercept = estimates.mean() - slope * log_counts.mean()
    residuals = estimates - intercept - slope * log_counts
    return CountSlope(float(slope), float(intercept), math.sqrt(centred**2 @ residuals**2) / (centred @ centred))


def overturn_ratio(high: np.ndarray, low: np.ndarray, line: CountSlope) -> tuple[float, float, float]:
    """exp(mean(high − low) / slope), with Fieller's 95% interval.

    `high` and `low` are the estimates of fresh images of two looks, with equal counts at each place. The ratio is
    infinite where looks move the estimates and the count does not, and NaN where neither does.
    """
    differences = (high - low)[np.isfinite(high - low)]
    if len(differences) < _FEWEST_ESTIMATES:
        return math.nan, math.nan, math.nan
    mean, error = differences.mean(), differences.std(ddof=1) / math.sqrt(len(differences))
    if not line.follows_count:
        if mean <= Z * error:
            return math.nan, math.nan, math.nan
        log_ratios = np.array([np.inf, (mean - Z * error) / (max(line.slope, 0) + Z * line.error + 1e-12), np.inf])
    else:
        covariance = np.diag([error**2, line.error**2])
        log_ratios = fieller(np.array([mean, line.slope]), covariance, t_quantile(len(differences) - 1))
    with np.errstate(over="ignore"):
        ratio, low_end, high_end = np.exp(log_ratios.round(9)).tolist()
    return ratio, low_end, high_end


def explaining_cue(estimates: np.ndarray, cues: pd.DataFrame) -> str | None:
    """The cue that explains most of how the estimates vary at equal counts, if one does. `cues` has `count` too.

    Beside the count, area and item area explain the same. The cue that does best on its own is then named.
    """
    is_read = np.isfinite(estimates)
    if is_read.sum() < 3 * _FEWEST_ESTIMATES:
        return None
    logs = np.log(cues[is_read].where(lambda table: table > 0))
    logs = logs.fillna(logs.min()).dropna(axis=1).assign(estimate=estimates[is_read])
    logs = logs.loc[:, logs.std() > 1e-9]
    if "estimate" not in logs or "count" not in logs:
        return None
    correlations = logs.corr()
    alone, with_count = correlations["estimate"], correlations["count"]
    left_by_count = (1 - with_count**2) * (1 - alone["count"] ** 2)
    partial = ((alone - with_count * alone["count"]) ** 2 / left_by_count.where(left_by_count > 1e-9)).reindex(
        CUE_NAMES
    )
    if not partial.max() >= _EXPLAINED_SHARE:
        return None
    # Several filter cues are near copies of a main cue, so one is named only if it does better.
    merit = alone[partial.index[partial > partial.max() - 0.03]] ** 2
    return str((merit + 0.003 * merit.index.isin(MAIN_CUES)).idxmax())


def overturn_verdict(line: CountSlope, ratio: tuple[float, float, float], cue: str | None) -> tuple[str, str]:
    """The verdict and its reason."""
    _, low, high = ratio
    if not math.isfinite(line.error):
        return UNKNOWN, "too few of its answers could be read"
    if line.follows_count and high < NUMBER_LIMIT:
        return NUMBER, f"its estimates follow the count, and the search found no way to reverse {NUMBER_LIMIT} to 1"
    if cue and low > _CLEAR_OVERTURN:
        return cue, "this cue explains how its estimates change at equal counts"
    if not line.follows_count:
        return CHANCE, "its estimates do not follow the count"
    if low > _CLEAR_OVERTURN:
        return MIXTURE, "appearance reverses its estimates, and no single cue explains that"
    return UNKNOWN, "its estimates are too noisy for this many images"
