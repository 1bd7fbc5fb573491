"""The worst case within a design: do the choices still follow number on the trials where cues point the other way?"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from numerosity.analysis.predictors import NUMBER, Predictors
from numerosity.results.cues import MAIN_CUES

_TIE = 0.05  # in SDs. A cue that differs by less favours neither side
_LARGE_CELL = 0.2  # of what the design tells about number
_SMALLEST_CELL = 0.01
_SHORTFALL_SDS = 2.5


@dataclass(frozen=True)
class Failure:
    cell: str  # in words
    is_clear: bool  # False if the trials may just have been too few


class Cells:
    """The trials on which more of a cue, or less of it, does not go with number, and those on which two do not."""

    def __init__(self, predictors: Predictors) -> None:
        self._number, self._totals = predictors.columns[NUMBER], predictors.totals
        side = np.sign(self._number)
        opposed = {}
        for cue in predictors.cues:
            agreement = side * predictors.columns[cue]
            opposed[cue, "no more"], opposed[cue, "no less"] = agreement < _TIE, agreement > -_TIE
        cells: dict[tuple[tuple[str, str], ...], np.ndarray] = {(each,): rows for each, rows in opposed.items()}
        main = [condition for condition in opposed if condition[0] in (*MAIN_CUES, "field_area")]
        for first, second in combinations(main, 2):
            if first[0] != second[0]:
                cells[first, second] = opposed[first] & opposed[second]
        members = np.array(list(cells.values()), dtype=np.float32).reshape(len(cells), len(side))
        information = self._totals * self._number**2
        shares = members @ information / information.sum()
        is_kept = shares >= _SMALLEST_CELL
        self._members, self._shares = members[is_kept], shares[is_kept]
        self._conditions = [conditions for conditions, kept in zip(cells, is_kept, strict=True) if kept]

    def worst(
        self,
        excess: np.ndarray,
        expected_excess: np.ndarray,
        variance: np.ndarray,
        critical_z: float,
        subjects: tuple[np.ndarray, np.ndarray, np.ndarray] | None,
    ) -> Failure | None:
        """The cell in which number fails most, if it fails in any.

        `excess` is each row's successes beyond those of a guesser, `expected_excess` that of a pure number user, and
        `variance` a guesser's. A cell's score is Σ number·excess, over its standard error. In a large cell it must be
        significant. In a small one it must not be clearly under half of a number user's.
        `subjects` has a row's place, a subject's number and an excess, for each subject's part in each row.
        """
        if not len(self._members):
            return None
        scores, expected = (self._members @ (self._number * values) for values in (excess, expected_excess))
        variances = self._members @ (self._number**2 * variance)
        if subjects is not None:
            variances = np.maximum(variances, self._variance_between(*subjects))
        direction = np.sign(self._number @ expected_excess)
        z, expected_z = direction * scores / np.sqrt(variances), direction * expected / np.sqrt(variances)
        clearly_short = np.minimum(expected_z / 2 - _SHORTFALL_SDS, critical_z)
        fails = z < np.where(self._shares >= _LARGE_CELL, critical_z, clearly_short)
        if not fails.any():
            return None
        worst = int(np.argmax(np.where(fails, expected_z - z, -np.inf)))
        words = " and ".join(f"{amount} {cue}" for cue, amount in self._conditions[worst])
        return Failure(words.replace("_", " "), is_clear=bool(expected_z[worst] - z[worst] > _SHORTFALL_SDS))

    def _variance_between(self, row: np.ndarray, subject: np.ndarray, excess: np.ndarray) -> np.ndarray:
        """The variance of each cell's score, to judge by how much the subjects' parts of it differ."""
        contributions = self._number[row] * excess
        parts = np.array([np.bincount(subject, contributions * members[row]) for members in self._members])
        return parts.shape[1] * parts.var(axis=1, ddof=1)
