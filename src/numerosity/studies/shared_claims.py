"""Claims that both Nasr et al. (2019) and Kim et al. (2021) make. `paper` gives their words, not their figures."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from numerosity.analysis.choices.effects import distance_and_size
from numerosity.analysis.estimates import accuracy, mean_interval
from numerosity.results import published
from numerosity.results.claims import Claim
from numerosity.results.tables import Tables, where


def last_layer(tables: Tables, name: str) -> pd.DataFrame:
    return where(tables[name], network="model", labels="true", layer=tables["tuning"]["layer"].iloc[-1])


def tuning_claims(tables: Tables) -> Iterator[Claim]:
    """With several networks, figures are means with intervals over the networks."""
    tuning, widths = last_layer(tables, "tuning"), last_layer(tables, "tuning_widths")
    share, interval = mean_interval(100 * tuning["selective_share"])
    rule = "in most networks they pass again on fresh images, at 10 times the chance rate"
    yield Claim(
        "Number-selective units emerge (per cent)",
        "present",
        rule,
        share,
        tuning["has_selective_units"].mean() > 0.5,
        interval,
    )

    groups = last_layer(tables, "tuning_curves").groupby(["instance", "preferred_numerosity"])["units"].first()
    counts = groups.groupby("preferred_numerosity").sum().reindex(published.MONKEY_PREFERRED, fill_value=0)
    r = np.corrcoef(counts, published.MONKEY_SHARE)[0, 1] if counts.nunique() > 1 else np.nan
    yield Claim(
        "Preferences are spread as in monkeys (r)",
        "alike",
        "r > 0.5, which is p < .05 for 16 numerosities",
        r,
        r > 0.5,
    )

    fit = widths.pivot(index="instance", columns="scale", values="mean_r_squared")
    gain, interval = mean_interval(fit["log2"] - fit["linear"])
    yield Claim("Gaussians fit better on a log scale (gain in R2)", "better", "positive", gain, gain > 0, interval)

    linear, logarithmic = where(widths, scale="linear"), where(widths, scale="log2")
    yield _width_claim(linear, "grows with preference on a linear", "positive with p < .05", linear["slope_low"] > 0)
    yield _width_claim(logarithmic, "is constant on a log2", "p > .05", logarithmic["p"] > 0.05)


def _width_claim(fits: pd.DataFrame, words: str, rule: str, holds_in_network: pd.Series) -> Claim:
    """`fits` has each network's regression of tuning width on preferred numerosity."""
    slope, interval = mean_interval(fits["slope"])
    if len(fits) == 1:
        interval = (fits["slope_low"].iloc[0], fits["slope_high"].iloc[0])
    return Claim(
        f"Tuning width {words} scale (slope)",
        "Weber-Fechner law",
        f"in most networks, {rule}",
        slope,
        holds_in_network.mean() > 0.5,
        interval,
    )


def percent_correct(trials: pd.DataFrame) -> tuple[float, tuple[float, float]]:
    """Over networks if there are several, and otherwise over trials."""
    if trials["instance"].nunique() > 1:
        return mean_interval(100 * trials.groupby("instance")["correct"].mean())
    return accuracy(trials["correct"])


def task_claims(trials: pd.DataFrame, task: str) -> Iterator[Claim]:
    ours, interval = percent_correct(trials)
    yield Claim(
        f"These units support {task} (per cent correct)",
        "above chance",
        "interval above 50",
        ours,
        interval[0] > 50,
        interval,
    )
    slope, (low, high) = _effect(trials, "distance")
    claim = "The task is easier with distance (points for each item)"
    yield Claim(claim, "Weber-Fechner law", "interval above 0", slope, low > 0, (low, high))
    slope, (low, high) = _effect(trials, "size")
    claim = "The task is harder with size (points for each item)"
    yield Claim(claim, "Weber-Fechner law", "interval below 0", slope, high < 0, (low, high))


def _effect(trials: pd.DataFrame, name: str) -> tuple[float, tuple[float, float]]:
    """The slope of accuracy on `distance` or `size`. Its interval is over networks if there are several."""
    if trials["instance"].nunique() <= 1:
        return distance_and_size(trials)[name]
    slopes = [distance_and_size(network_trials)[name][0] for _, network_trials in trials.groupby("instance")]
    return mean_interval(pd.Series(slopes))
