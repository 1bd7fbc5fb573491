"""How far each cue gives number away."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from numerosity.analysis.readout import read_out

MOST_PAIRS = 40_000
INSEPARABLE = 0.9
_FOLDS, _LEAST_PAIRS = 5, 16
SAME = 0.005
"""Values this close, as a share, count as equal: nobody sees the difference, and pixels do not hold it."""


def cue_trends(table: pd.DataFrame, cues: Sequence[str]) -> pd.DataFrame:
    """Each cue's range, and Spearman's rho with `count`, which is NaN where either does not vary.

    Blanks are left out. The 95% interval is Fisher's, with the standard error of Bonett and Wright (2000).
    """
    rows = []
    for cue in cues:
        own = table.loc[(table["count"] > 0) & table[cue].notna(), ["count", cue]]
        low, high = own[cue].min(), own[cue].max()
        varies = high - low > 2 * SAME * high and own["count"].nunique() > 1
        rho = own.rank().corr().iloc[0, 1] if varies else np.nan
        margin = 1.96 * np.sqrt((1 + rho**2 / 2) / (len(own) - 3)) if len(own) > 3 else np.nan
        ends = np.tanh(np.arctanh(np.clip(rho, -0.999999, 0.999999)) + np.array([-margin, margin]))
        rows.append({"cue": cue, "low": low, "high": high, "rho": rho, "rho_low": ends[0], "rho_high": ends[1]})
    return pd.DataFrame(rows)


def cue_scores(pairs: pd.DataFrame, cues: Sequence[str]) -> pd.Series:
    """The share of pairs with unequal counts that "pick the side with more of this cue" gets right.

    Where the cue is equal or undefined, that rule has to guess, which counts as a half.
    """
    pairs = pairs[pairs["count_a"] != pairs["count_b"]]
    scores = {}
    for cue in cues:
        a, b = pairs[f"{cue}_a"], pairs[f"{cue}_b"]
        more = np.sign(b - a).where((b - a).abs() > SAME * np.maximum(a, b), 0)
        scores[cue] = ((1 + more * np.sign(pairs["count_b"] - pairs["count_a"])) / 2).mean()
    return pd.Series(scores, dtype=float)


def sides_by_side(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """Two equally long tables as one table of pairs, with `_a` and `_b` columns."""
    return pd.DataFrame({f"{name}_{side}": own[name].to_numpy() for name in a for side, own in (("a", a), ("b", b))})


def any_pairs(counts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(pairs, 2) rows with unequal counts: all of them, or a sample where there are very many."""
    if len(counts) ** 2 <= 2 * MOST_PAIRS:
        pairs = np.transpose(np.triu_indices(len(counts), 1))
    else:
        pairs = random.integers(len(counts), size=(MOST_PAIRS, 2))
    return pairs[counts[pairs[:, 0]] != counts[pairs[:, 1]]]


def mix_score(table: pd.DataFrame, cues: Sequence[str], pairs: np.ndarray | None, seed: int) -> float:
    """What a logistic mix of log cues scores on pairs that it was not fitted to, in five folds.

    Without `pairs` (rows of `table`), any two images form a pair, and the folds divide the images.
    """
    random, counts = np.random.default_rng(seed), table["count"].to_numpy()
    values = table[list(cues)]
    logs = np.log(values + 1e-3 * values.mean().clip(lower=1e-12)).to_numpy()
    if pairs is None:
        folds = np.empty(len(table), dtype=int)
        folds[np.lexsort((random.random(len(table)), counts))] = np.arange(len(table)) % _FOLDS
        groups = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(_FOLDS)]
        splits = [[rows[any_pairs(counts[rows], random)] for rows in group] for group in groups]
    else:
        pairs = pairs[counts[pairs[:, 0]] != counts[pairs[:, 1]]]
        # A pair that is listed twice, or with its sides swapped, stays in one fold.
        kinds = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)[1].ravel()
        folds = random.permutation(len(pairs))[kinds] % _FOLDS
        splits = [[pairs[folds != fold], pairs[folds == fold]] for fold in range(_FOLDS)]
    correct = []
    for train, test in splits:
        if len(train) >= _LEAST_PAIRS and len(test):
            train = random.permutation(train)[: MOST_PAIRS // 8]
            train = np.vstack([train, train[:, ::-1]])  # both ways round, so that no side is favoured
            taught, asked = (np.nan_to_num(logs[own[:, 1]] - logs[own[:, 0]]) for own in (train, test))
            taught[np.abs(taught) < SAME], asked[np.abs(asked) < SAME] = 0, 0
            said = read_out(taught, counts[train[:, 1]] > counts[train[:, 0]], asked, total_c=1000)
            correct.append(np.where(asked.any(axis=1), said == (counts[test[:, 1]] > counts[test[:, 0]]), 0.5))
    return float(np.concatenate(correct).mean()) if correct else np.nan


def inseparable(table: pd.DataFrame, cues: Sequence[str]) -> pd.DataFrame:
    """The pairs among count and the cues whose rank correlation is so strong that choices cannot tell them apart."""
    shown = table.loc[table["count"] > 0, ["count", *cues]]
    varies = shown.max() - shown.min() > 2 * SAME * shown.max()
    rho = shown.loc[:, varies].corr("spearman")
    rows = [(a, b, rho.loc[a, b]) for a, b in combinations(rho.columns, 2) if abs(rho.loc[a, b]) >= INSEPARABLE]
    return pd.DataFrame(rows, columns=["first", "second", "rho"]).astype({"rho": float})
