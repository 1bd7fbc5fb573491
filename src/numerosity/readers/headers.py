"""Find a table's header under its titles, and the rows below it that hold no data."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numerosity.readers import cells
from numerosity.readers.columns import column_key

HEAD_ROWS = 200
"""The header is looked for in this many rows."""
_WIDEST_HEADER = 5000
_LONGEST_NAME = 200
_NUMBER_ROWS = 25  # this many rows with numbers in a run are surely data
_TOTALS = ("total", "totals", "grandtotal", "sum", "mean", "average")

Grid = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    row: int  # from 0. −1 if the table has none
    wanted_names: int
    words: int


@dataclass(frozen=True)
class HeaderSearch:
    """What the caller knows about the table that it expects."""

    is_wanted_name: Callable[[str], bool]
    is_data: Callable[[str], bool] = lambda cell: False  # the header lies above the first such cell

    def find(self, grid: Grid) -> Header:
        """The first row with the most different words, where a wanted name counts double."""
        grid = [[cell for cell in row[:_WIDEST_HEADER] if len(cell) <= _LONGEST_NAME] for row in grid]
        candidates = [self._as_header(number, row) for number, row in enumerate(grid[: self._end_of_titles(grid)])]
        # Above several columns, a row with one word is a title.
        fewest_words = 2 if any(sum(map(bool, row)) > 1 for row in grid) else 1
        candidates = [header for header in candidates if header.words >= fewest_words or header.wanted_names]
        return max(candidates, key=lambda header: header.words + header.wanted_names, default=Header(-1, 0, 0))

    def data_cells(self, grid: Grid) -> int:
        return sum(self.is_data(cell.strip()) for row in grid for cell in row[:_WIDEST_HEADER])

    def _as_header(self, number: int, row: Sequence[str]) -> Header:
        words = [word for word in {cells.tidy(cell) for cell in row} if word and not cells.is_number(word)]
        return Header(number, sum(map(self.is_wanted_name, words)), len(words))

    def _end_of_titles(self, grid: Grid) -> int:
        rows_with_numbers = 0
        for number, row in enumerate(grid):
            if self.data_cells([row]):
                return number
            has_number = any(cells.is_number(cell.strip()) for cell in row)
            rows_with_numbers = rows_with_numbers + 1 if has_number else 0
            if rows_with_numbers == _NUMBER_ROWS:
                return number - _NUMBER_ROWS + 2  # the first of them may be a header such as "subject, 1, 2"
        return len(grid)


def column_names(header: Sequence[object]) -> list[str]:
    """A column without a name is called by its place. A name that comes again gets a number, as in `choice (2)`."""
    names, times_seen = [], Counter[str]()
    for place, cell in enumerate(header, 1):
        name = cells.tidy(cell) or f"column {place}"
        key = column_key(name)
        times_seen[key] += 1
        names.append(name if times_seen[key] == 1 else f"{name} ({times_seen[key]})")
    return names


def is_empty_row(table: pd.DataFrame) -> np.ndarray:
    is_empty = np.ones(len(table), dtype=bool)
    for _, column in table.items():
        if not is_empty.any():
            break
        codes, texts = cells.distinct(column[is_empty])
        is_empty[is_empty] = np.array([not text for text in texts], dtype=bool)[codes]
    return is_empty


def is_not_data(table: pd.DataFrame) -> np.ndarray:
    """Rows of units, remarks, rules, the header again, and totals at the end."""
    has_number = np.zeros(len(table), dtype=bool)
    for _, column in table.items():
        if has_number.all():
            break
        has_number[~has_number] = cells.holds_numbers(column[~has_number])
    is_total = np.zeros(len(table), dtype=bool)
    for from_end, row in enumerate(table[-1:-4:-1].to_numpy(), 1):
        for place, cell in enumerate(row):
            if column_key(str(cell)) in _TOTALS and (table.iloc[:, place] == cell).sum() == 1:
                is_total[-from_end] = True
    if has_number.mean() > 0.75:
        return is_total | ~has_number
    return is_total
