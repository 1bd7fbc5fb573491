"""What the analyses of choices share: subjects and their pool, scores, repeated trials, and cue columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

ONE_PER_INDIVIDUAL = ("group", "species", "sex", "strain", "colony", "hive", "country", "cohort", "site", "lab")
"""An ID under two values of such a column names two animals or people."""
POOLED = "all"
_RIGHT_WORDS = {"1", "true", "t", "yes", "y", "correct", "corr", "right", "hit", "success", "pass", "ok", "c"}
_WRONG_WORDS = {
    "0",
    "false",
    "f",
    "no",
    "n",
    "incorrect",
    "incorr",
    "wrong",
    "error",
    "err",
    "fail",
    "failure",
    "i",
    "e",
}
_LETTER_PAIRS = ({"t", "f"}, {"y", "n"}, {"c", "i"}, {"c", "e"})
_MOST_GROUPS = 12


def score_code(times_used: Mapping[str, int]) -> dict[str, int] | None:
    """1 for each word for right and 0 for each word for wrong, if those make up most of a column.

    `times_used` has the column's words in lower case. Every fit reads its scores by this one vocabulary.
    """
    words = set(times_used)
    letters = {word for word in words if len(word) == 1 and word.isalpha()}
    if not any(letters <= pair for pair in _LETTER_PAIRS):  # then they are keys
        words -= letters
    code = dict.fromkeys(words & _RIGHT_WORDS, 1) | dict.fromkeys(words & _WRONG_WORDS, 0)
    if "miss" in words and 0 not in code.values():  # beside `error`, a miss is a trial without a response
        code["miss"] = 0
    decoded = sum(times_used[word] for word in code)
    has_both = len(set(code.values())) == 2
    if decoded == sum(times_used.values()) or (has_both and decoded > sum(times_used.values()) / 2):
        return code or None
    return None


def subject_rows(trials: pd.DataFrame) -> list[tuple[str, np.ndarray]]:
    """Each subject's name and row positions, in the order they appear. Empty if no column names the subject."""
    if "subject" not in trials or trials.empty:
        return []
    codes, names = pd.factorize(trials["subject"], use_na_sentinel=False)
    order = np.argsort(codes, kind="stable")
    return list(zip(map(str, names), np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True))


def subjects_and_pool(trials: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    yield from subject_rows(trials)
    yield POOLED, np.arange(len(trials))


def repeats(trials: pd.DataFrame) -> np.ndarray:
    """How many trials each row stands for: its `trials` column, or one."""
    return trials["trials"].to_numpy(dtype=float) if "trials" in trials else np.ones(len(trials))


def is_correct(comparisons: pd.DataFrame) -> pd.Series:
    """1 or 0 by each row's rule, and NaN for equal numbers."""
    count_a, count_b = comparisons["count_a"], comparisons["count_b"]
    picked_more = (comparisons["choice"] == "b") == (count_b > count_a)
    return (picked_more != comparisons["wants_less"]).astype(float).where(count_a != count_b)


def paired_cues(trials: pd.DataFrame) -> list[str]:
    """The numeric columns that come as `_a` and `_b`, other than the counts."""
    numeric = trials.select_dtypes("number").columns
    return [name[:-2] for name in numeric if name.endswith("_a") and f"{name[:-2]}_b" in numeric and name != "count_a"]


def log_ratios(pairs: pd.DataFrame, cues: Sequence[str] | None = None) -> pd.DataFrame:
    """The natural log of b/a, for `count` and each cue. By default every `_a`, `_b` pair of columns is a cue."""
    ratios = {}
    for cue in ("count", *(paired_cues(pairs) if cues is None else cues)):
        a, b = (pairs[f"{cue}_{side}"].to_numpy(dtype=float) for side in "ab")
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios[cue] = np.where(a == b, 0, np.log(b / a))
    return pd.DataFrame(ratios)


def has_sides(trials: pd.DataFrame) -> bool:
    """False where one side never has fewer, as in a table of `small` and `large`. A side bias then cannot be fitted."""
    difference = trials["count_b"] - trials["count_a"]
    return bool((difference > 0).any() == (difference < 0).any())


class Tally:
    """Sums the trials that have the same predictors, so that a fit costs no more than the design has rows."""

    def __init__(self, predictors: np.ndarray, successes: np.ndarray, totals: np.ndarray) -> None:
        self._predictors, self._successes, self._totals = predictors, successes, totals
        self._hashes = pd.util.hash_pandas_object(pd.DataFrame(predictors, copy=False), index=False).to_numpy()

    def places(self, rows: np.ndarray) -> np.ndarray:
        """For each of these rows, its place among the distinct ones that `of` gives."""
        return pd.factorize(self._hashes[rows])[0]

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct predictors among these rows, with their successes and totals."""
        codes, distinct = pd.factorize(self._hashes[rows])
        examples = np.empty(len(distinct), dtype=int)
        examples[codes] = rows
        successes = np.bincount(codes, self._successes[rows]).astype(float)
        return self._predictors[examples], successes, np.bincount(codes, self._totals[rows]).astype(float)


@dataclass(frozen=True)
class ReusedIds:
    certain: list[str]  # columns such as `species`, under two values of which one ID occurs
    possible: list[str]  # columns that change only where an ID comes back after other IDs, or in long blocks


def find_reused_ids(ids: np.ndarray, others: pd.DataFrame) -> ReusedIds:
    """Labs number the animals of each group from 1, and several animals would then be fitted as one.

    `ids` are whole numbers from 0, one for each row of `others`.
    """
    individuals = len(np.unique(ids))
    is_new_id = np.diff(ids) != 0
    # An ID whose rows lie together is one individual, and so is one whose rows are scattered all over the table.
    comes_back = individuals < 1 + is_new_id.sum() <= max(len(ids) / 5, individuals * _MOST_GROUPS)
    certain, possible = [], []
    for column, values in others.items():
        is_lasting = str(column).strip().casefold() in ONE_PER_INDIVIDUAL
        if not is_lasting and not comes_back:
            continue
        codes, labels = pd.factorize(values.astype(str).where(values.notna(), "") if values.dtype == object else values)
        if not 1 < len(labels) <= 2 * _MOST_GROUPS:
            continue
        # Letter case makes no other group, and an empty cell makes none at all.
        groups = pd.factorize(np.array([str(label).strip().casefold() or None for label in labels], dtype=object))[0]
        codes = np.append(groups, -1)[codes]
        ids_in_groups = np.unique((ids.astype(np.int64) * len(labels) + codes)[codes >= 0])
        if len(ids_in_groups) == len(np.unique(ids[codes >= 0])):
            continue
        if is_lasting:
            certain.append(str(column))
        elif not np.diff(codes)[~is_new_id].any():
            possible.append(str(column))
    return ReusedIds(certain, possible)
