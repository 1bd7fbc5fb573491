"""Errors and psychometric curves of trained networks on each test set, and the shape of each curve."""

import numpy as np
import pandas as pd

from numerosity.results.tables import Tables

S_SHAPED, FLAT, ALL_OR_NONE, INVERTED = SHAPES = ("S-shaped", "flat", "all-or-none", "inverted")
GROUP = ["model", "start", "split", "trained_on"]
LEAST_RISE, MOST_DIP, UNANIMOUS = 0.5, 0.2, 0.9
_RESAMPLES = 1000


def shape_of(shares: np.ndarray, low_end: float, high_end: float) -> str:
    """From the share of `many` at each level, in rising order, and at the two anchors."""
    if (shares >= UNANIMOUS).all() or (shares <= 1 - UNANIMOUS + 1e-9).all():
        return ALL_OR_NONE
    largest_dip = (np.maximum.accumulate(shares) - shares).max()
    if high_end - low_end >= LEAST_RISE and largest_dip <= MOST_DIP + 1e-9:
        return S_SHAPED
    if low_end - high_end >= LEAST_RISE:
        return INVERTED
    return FLAT


def transfer_tables(trials: pd.DataFrame, keys: list[str], seed: int) -> Tables:
    """`curves` and `transfer`, for each value of `keys`, from trials with `instance`, `level`, `response` and `side`.

    `response` is true for `many` or `b`. `side` is −1 or 1 where `few` or `many` is right, and 0 for a probe.
    """
    random, curves, rows = np.random.default_rng(seed), [], []
    cells = trials.groupby([*keys, "instance", "side", "level"], sort=False)["response"].agg(["sum", "size"])
    for key_values, group in cells.groupby(keys, sort=False):
        labels = dict(zip(keys, key_values, strict=True))
        by_level = group.groupby(["instance", "level"]).sum().unstack("level")
        shares = (by_level["sum"] / by_level["size"]).to_numpy()
        low, high = _bootstrap_interval(shares, by_level["size"].to_numpy(), random)
        curve = {"level": by_level["sum"].columns, "share": shares.mean(axis=0), "low": low, "high": high}
        curves.append(pd.DataFrame(labels | curve))
        by_side = group.groupby(["instance", "side"]).sum()
        anchor_shares = (by_side["sum"] / by_side["size"]).unstack("side").reindex(columns=[-1, 1]).to_numpy()
        rows.append(labels | _errors_and_shape(shares, anchor_shares))
    return {"transfer": pd.DataFrame(rows), "curves": pd.concat(curves, ignore_index=True)}


def _bootstrap_interval(shares: np.ndarray, sizes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The 95% percentile interval of the mean curve, from (networks, levels) shares and their numbers of images.

    Networks are resampled, and then each one's images (the two-stage bootstrap: Davison and Hinkley 1997).
    """
    networks = random.integers(len(shares), size=(_RESAMPLES, len(shares)))
    resampled = random.binomial(sizes[networks], shares[networks]) / sizes[networks]
    return np.quantile(resampled.mean(axis=1), [0.025, 0.975], axis=0)


def _errors_and_shape(shares: np.ndarray, anchor_shares: np.ndarray) -> dict[str, float | str]:
    """From each network's share of `many` at each level, and at the two anchors. Errors are in per cent."""
    at_few, at_many = anchor_shares.mean(axis=0)
    shapes = [shape_of(curve, *anchors) for curve, anchors in zip(shares, anchor_shares, strict=True)]
    return {
        "networks": len(shares),
        "error_few": 100 * at_few,
        "error_many": 100 * (1 - at_many),
        "error": 50 * (at_few + 1 - at_many),
        "shape": shape_of(shares.mean(axis=0), at_few, at_many),
        "s_shaped_networks": shapes.count(S_SHAPED),
    }
