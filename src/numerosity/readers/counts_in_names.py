"""Find which of the numbers in images' paths is their count."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

_LEAST_AGREEMENT = 0.3
_MOST_NUMBERS = 8  # that are read from one name
_COUNT_PREFIXES = ("count", "n", "number", "numerosity", "num")
_NUMBER = re.compile(r"(?:(?P<word_before>[a-z]+)[-_ =]?)?(?P<digits>\d+)[-_ ]?(?=(?P<word_after>dots|items)?)")
_PARTS_OF_PATH = {"auto": ("file", "folder"), "names": ("file",), "folders": ("folder",)}


def counts_in_names(files: Sequence[str], measured: np.ndarray, where: str) -> dict[str, np.ndarray]:
    """For each panel, a place in the paths (in words) and every file's number there. Empty if that is unclear.

    A name may hold many numbers. The count is the one that is called so, or else that the pixels agree with.
    """
    numbers, times_called_count = _numbers_by_place(files, where)
    is_called_count = {place: times_called_count[place] > len(files) / 2 for place in numbers}
    # Each number has two places, one from either end. If the user asks for names with no spare number, use them.
    has_no_choice = where != "auto" and len(numbers) <= 2 * measured.shape[1]
    chosen: dict[str, np.ndarray] = {}
    for panel_counts in measured.T:
        agreement = {place: np.mean(numbers[place] == panel_counts) for place in numbers if place not in chosen}
        candidates = [
            place
            for place, share in agreement.items()
            if has_no_choice or is_called_count[place] or share >= _convincing_share(numbers[place], panel_counts)
        ]
        if not candidates:
            return {}
        best = max(candidates, key=lambda place: (is_called_count[place], agreement[place]))
        chosen[best] = numbers[best]
    return chosen


def _numbers_by_place(files: Sequence[str], where: str) -> tuple[dict[str, np.ndarray], Counter[str]]:
    """Each file's number at each place in its path, and in how many paths that number is called a count."""
    numbers: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(files), np.nan))
    times_called_count: Counter[str] = Counter()
    for row, file in enumerate(files):
        folders, _, name = file.rpartition(".")[0].rpartition("/")
        for part in _PARTS_OF_PATH.get(where, ()):
            text = name if part == "file" else folders
            matches = list(_NUMBER.finditer(text.lower()))[:_MOST_NUMBERS]
            for position, match in enumerate(matches):
                for place in (
                    f"number {position + 1} in the {part} names",
                    f"number {len(matches) - position} from the end of the {part} names",
                ):
                    numbers[place][row] = float(match["digits"][:9])
                    if match["word_before"] in _COUNT_PREFIXES or match["word_after"]:
                        times_called_count[place] += 1
    return numbers, times_called_count


def _convincing_share(numbers: np.ndarray, counts: np.ndarray) -> float:
    """Agreement means little unless it is perfect, or beats what those numbers would score in any order.

    In a random order they agree in Σ p(v)·q(v) of the files, where p and q are the shares of each value v.
    """
    by_chance = (pd.Series(numbers).value_counts() * pd.Series(counts).value_counts()).sum() / len(numbers) ** 2
    return min(1.0, max(_LEAST_AGREEMENT, 3 / len(numbers), 1.5 * float(by_chance)))
