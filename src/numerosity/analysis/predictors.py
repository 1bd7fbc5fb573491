"""Number and its rivals, as the verdict weighs them: the same whichever equivalent columns a table has."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from numerosity.analysis.confounds import SAME
from numerosity.results.cues import CUES_FROM_COUNT, MAIN_CUES

NUMBER = "number"
LEAST_UNIQUE_VARIANCE = 0.03
"""Cues that leave less than this share of number's variance are the count itself, as far as any data can tell."""
_RIVAL_SET_VARIANCE = 0.1  # what a set that is built up cue by cue must leave, so that the test has some power
_FIELD_CUES = ("convex_hull", "field_area")


class Predictors:
    """`values` are (rows, names): natural logs of the ratio b/a, or of a single image's value."""

    def __init__(self, values: np.ndarray, names: Sequence[str], totals: np.ndarray, has_bias: bool) -> None:
        logs = {NUMBER if name == "count" else name: column for name, column in zip(names, values.T, strict=True)}
        logs = _with_implied_cues(logs)
        self.totals, self.has_cues = totals, len(names) > 1
        self.recorded = list(logs)
        self.bias = np.ones((len(values), int(has_bias)))
        self.columns: dict[str, np.ndarray] = {}
        """The predictors that vary, in standard deviations."""
        self.sd: dict[str, float] = {}
        self._means: dict[str, float] = {}
        for name, column in logs.items():
            column = _finite(column, has_bias)
            self._means[name] = column @ totals / totals.sum() if has_bias else 0.0
            column = column - self._means[name]
            sd = math.sqrt(column**2 @ totals / totals.sum())
            if sd > SAME:
                self.columns[name], self.sd[name] = column / sd, sd
        self.cues = [name for name in self.columns if name != NUMBER]
        self.joint = [name for name in self.cues if name not in _cues_from_count(logs)]
        is_measured = np.isfinite([logs[name] for name in (NUMBER, *self.joint)]).all(axis=0)
        # Stand-ins for undefined cues would give number a variance of its own, so their rows are left out.
        self._measured_rows = is_measured if is_measured.sum() > 2 * len(self.joint) + 2 else slice(None)

    def design(self, names: Sequence[str]) -> np.ndarray:
        return np.column_stack([*(self.columns[name] for name in names), self.bias])

    def from_tie(self, name: str) -> np.ndarray:
        """The column with its zero where two sides are equal. Single images have no such point, and keep their mean."""
        mean = self._means[name] / self.sd[name]
        return self.columns[name] + (mean if abs(mean) < 1 else 0)

    def spanning_design(self, names: Sequence[str]) -> np.ndarray:
        """Uncorrelated mixtures that span these cues and the bias, since cues often repeat each other."""
        design = self.design(names)
        variances, axes = np.linalg.eigh(design.T @ design / len(design))
        return design @ (axes[:, variances > 1e-7] / np.sqrt(variances[variances > 1e-7]))

    def unique_variance(self, names: Sequence[str]) -> float:
        """The share of number's variance that a regression on these cues leaves."""
        if NUMBER not in self.columns:
            return 0.0
        products, rows = self._products
        places = [*(1 + self.cues.index(name) for name in names), *range(1 + len(self.cues), len(products))]
        shared = products[places, 0]
        weights, _, rank, _ = np.linalg.lstsq(products[np.ix_(places, places)], shared, rcond=1e-9)
        return float(np.clip((products[0, 0] - shared @ weights) / max(rows - rank, 1), 0, 1))

    @cached_property
    def joint_variance(self) -> float:
        return self.unique_variance(self.joint)

    @cached_property
    def twins_of_number(self) -> list[str]:
        """The cues that cannot be told from number even alone, as area cannot where all items are alike."""
        return [name for name in self.cues if self.unique_variance([name]) < LEAST_UNIQUE_VARIANCE / 3]

    @cached_property
    def rival_sets(self) -> list[list[str]]:
        """The sets of cues that number must add to. No set is the count itself.

        The joint cues are one set, if they can be. For equal circles they cannot, since edge² / area is the count,
        and each two main cues then lie in some smaller set. Item area always heads one, with the cues of the field.
        """
        sets = [self.joint]
        if self.joint_variance < LEAST_UNIQUE_VARIANCE:
            sets = []
            main = [name for name in self.joint if name in (*MAIN_CUES, "field_area")]
            pairs = [list(two) for two in combinations(main, 2) if self.unique_variance(two) >= _RIVAL_SET_VARIANCE]
            for first in [*pairs, *([name] for name in self.joint)]:
                if not any(set(first) <= set(rivals) for rivals in sets):
                    sets.append(self._grown_from(first, self.joint))
        field_cues = [name for name in _FIELD_CUES if name in self.columns]
        sets += [self._grown_from([name], field_cues) for name in self.cues if name not in self.joint]
        return sets

    def _grown_from(self, first: list[str], candidates: Sequence[str]) -> list[str]:
        rivals = list(first)
        for name in candidates:
            if name not in rivals and self.unique_variance([*rivals, name]) >= _RIVAL_SET_VARIANCE:
                rivals.append(name)
        return rivals

    @cached_property
    def _products(self) -> tuple[np.ndarray, int]:
        design = self.design([NUMBER, *self.cues])[self._measured_rows]
        return design.T @ design, len(design)


def _with_implied_cues(logs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Add what follows from the count, the area and the field. Edge length is that of equal items of one shape."""
    logs, number = dict(logs), logs[NUMBER]
    with np.errstate(invalid="ignore"):
        if "area" not in logs and "item_area" in logs:
            logs["area"] = logs["item_area"] + number
        elif "area" not in logs and "edge_length" in logs:
            logs["area"] = np.where(np.isinf(number), number, 2 * logs["edge_length"] - number)
        if "area" not in logs:
            return logs
        logs.setdefault("item_area", logs["area"] - number)
        logs.setdefault("edge_length", (logs["area"] + number) / 2)
        field = next((logs[name] for name in _FIELD_CUES if name in logs), None)
        if field is not None:
            logs.setdefault("density", logs["area"] - field)
    return logs


def _cues_from_count(logs: dict[str, np.ndarray]) -> list[str]:
    """Some labs define density as count over hull, which makes it one of these too."""
    if "density" in logs and "convex_hull" in logs:
        rows = np.isfinite([logs["density"], logs["convex_hull"], logs[NUMBER]]).all(axis=0)
        if rows.any() and np.std(logs["density"][rows] + logs["convex_hull"][rows] - logs[NUMBER][rows]) < SAME:
            return [*CUES_FROM_COUNT, "density"]
    return list(CUES_FROM_COUNT)


def _finite(column: np.ndarray, is_centred: bool) -> np.ndarray:
    """An undefined value favours neither answer, and a zero lies one doubling beyond every other value."""
    is_finite = np.isfinite(column)
    if is_finite.all():
        return column
    finite = column[is_finite] if is_finite.any() else np.zeros(1)
    middle = float(np.mean(finite)) if is_centred else 0.0
    low, high = min(finite.min(), middle) - math.log(2), max(finite.max(), middle) + math.log(2)
    return np.nan_to_num(column, nan=middle, neginf=low, posinf=high)
