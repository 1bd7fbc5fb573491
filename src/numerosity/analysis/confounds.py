"""How far each cue gives number away."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from numerosity.analysis.estimates import Z
from numerosity.analysis.readout import read_out

MOST_PAIRS = 40_000
INSEPARABLE = 0.9
_FOLDS, _LEAST_PAIRS = 5, 16
SAME = 0.005
"""Values this close, as a share, count as equal: nobody sees the difference, and pixels do not hold it."""


def cue_trends(table: pd.DataFrame, cues: Sequence[str]) -> pd.DataFrame:
    """Each cue's range, and Spearman's rho with `count` with its 95% interval.

    Blanks are left out. Rho is NaN where the cue or the count does not vary.
    """
    rows = []
    for cue in cues:
        images = table.loc[(table["count"] > 0) & table[cue].notna(), ["count", cue]]
        low, high = images[cue].min(), images[cue].max()
        both_vary = high - low > 2 * SAME * high and images["count"].nunique() > 1
        rho = images.rank().corr().iloc[0, 1] if both_vary else np.nan
        rho_low, rho_high = _spearman_interval(rho, len(images))
        rows.append({"cue": cue, "low": low, "high": high, "rho": rho, "rho_low": rho_low, "rho_high": rho_high})
    return pd.DataFrame(rows)


def _spearman_interval(rho: float, sample_size: int) -> np.ndarray:
    """The 95% interval tanh(atanh(rho) ± 1.96·√((1 + rho²/2) / (n − 3))) of Bonett and Wright (2000)."""
    if sample_size <= 3:
        return np.full(2, np.nan)
    margin = Z * np.sqrt((1 + rho**2 / 2) / (sample_size - 3))
    fisher_z = np.arctanh(np.clip(rho, -0.999999, 0.999999))
    return np.tanh(fisher_z + np.array([-margin, margin]))


def cue_scores(pairs: pd.DataFrame, cues: Sequence[str]) -> pd.Series:
    """The share of pairs with unequal counts that "pick the side with more of this cue" gets right.

    Where the cue is equal or undefined, that rule has to guess, which counts as a half.
    """
    pairs = pairs[pairs["count_a"] != pairs["count_b"]]
    scores = {}
    for cue in cues:
        a, b = pairs[f"{cue}_a"], pairs[f"{cue}_b"]
        cue_sign = np.sign(b - a).where((b - a).abs() > SAME * np.maximum(a, b), 0)
        agreement = cue_sign * np.sign(pairs["count_b"] - pairs["count_a"])  # 1 if right, −1 if wrong, 0 for a guess
        scores[cue] = ((1 + agreement) / 2).mean()
    return pd.Series(scores, dtype=float)


def sides_by_side(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """Two equally long tables as one table of pairs, with `_a` and `_b` columns."""
    columns = {}
    for name in a:
        columns[f"{name}_a"] = a[name].to_numpy()
        columns[f"{name}_b"] = b[name].to_numpy()
    return pd.DataFrame(columns)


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
    # A thousandth of the mean is added, so that a cue of zero has a logarithm.
    log_cues = np.log(values + 1e-3 * values.mean().clip(lower=1e-12)).to_numpy()
    folds = _folds_of_images(counts, random) if pairs is None else _folds_of_pairs(pairs, counts, random)
    scores = []
    for train, test in folds:
        if len(train) < _LEAST_PAIRS or not len(test):
            continue
        train = random.permutation(train)[: MOST_PAIRS // 8]
        train = np.vstack([train, train[:, ::-1]])  # both ways round, so that no side is favoured
        train_ratios, test_ratios = _log_ratios(log_cues, train), _log_ratios(log_cues, test)
        chose_second = read_out(train_ratios, counts[train[:, 1]] > counts[train[:, 0]], test_ratios, total_c=1000)
        is_correct = chose_second == (counts[test[:, 1]] > counts[test[:, 0]])
        scores.append(np.where(test_ratios.any(axis=1), is_correct, 0.5))  # with all cues equal, it must guess
    return float(np.concatenate(scores).mean()) if scores else np.nan


def _folds_of_images(counts: np.ndarray, random: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fold's training and test pairs, which share no image. The folds are stratified by count."""
    fold_of_image = np.empty(len(counts), dtype=int)
    fold_of_image[np.lexsort((random.random(len(counts)), counts))] = np.arange(len(counts)) % _FOLDS
    folds = []
    for fold in range(_FOLDS):
        train_images = np.flatnonzero(fold_of_image != fold)
        test_images = np.flatnonzero(fold_of_image == fold)
        train = train_images[any_pairs(counts[train_images], random)]
        test = test_images[any_pairs(counts[test_images], random)]
        folds.append((train, test))
    return folds


def _folds_of_pairs(
    pairs: np.ndarray, counts: np.ndarray, random: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each fold's training and test pairs. A pair that is listed twice, or with sides swapped, stays in one fold."""
    pairs = pairs[counts[pairs[:, 0]] != counts[pairs[:, 1]]]
    pair_ids = np.unique(np.sort(pairs, axis=1), axis=0, return_inverse=True)[1].ravel()
    fold_of_pair = random.permutation(len(pairs))[pair_ids] % _FOLDS
    return [(pairs[fold_of_pair != fold], pairs[fold_of_pair == fold]) for fold in range(_FOLDS)]


def _log_ratios(log_cues: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(pairs, cues): log(second / first). It is 0 where the cue is equal or undefined."""
    ratios = np.nan_to_num(log_cues[pairs[:, 1]] - log_cues[pairs[:, 0]])
    ratios[np.abs(ratios) < SAME] = 0
    return ratios


def inseparable(table: pd.DataFrame, cues: Sequence[str]) -> pd.DataFrame:
    """The pairs among count and the cues whose rank correlation is so strong that choices cannot tell them apart."""
    images = table.loc[table["count"] > 0, ["count", *cues]]
    varies = images.max() - images.min() > 2 * SAME * images.max()
    rho = images.loc[:, varies].corr("spearman")
    rows = [(a, b, rho.loc[a, b]) for a, b in combinations(rho.columns, 2) if abs(rho.loc[a, b]) >= INSEPARABLE]
    return pd.DataFrame(rows, columns=["first", "second", "rho"]).astype({"rho": float})
