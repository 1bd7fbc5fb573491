"""A lab's rows on their way to an analysis: which column is which, and which rows are dropped and why."""

import copy
import hashlib
from collections.abc import Callable
from shlex import quote

import numpy as np
import pandas as pd

from numerosity.errors import InputError, suggestion
from numerosity.readers import cells
from numerosity.readers.columns import bare_key, column_key, role_ranks
from numerosity.readers.trials.options import TableOptions
from numerosity.readers.trials.sources import Source, formula_keys
from numerosity.wording import some

Suits = Callable[[str], bool]
"""Whether the column of this name could have a role, to judge by its cells."""


def _any_column(name: str) -> bool:
    return True


class Rows:
    """`table` shrinks as rows are dropped. Its index is each row's position when it was read."""

    def __init__(self, source: Source, options: TableOptions) -> None:
        self.options = options
        self.name, self.folder, self.rows_read = source.name, source.folder, source.rows_read
        self.dropped, self.notes = source.dropped, source.notes
        self.used: dict[str, str] = {}  # the column that was taken for each role
        self.set_aside: list[tuple[str, int, str, str, str]] = []  # file, row, column, value and reason
        self.blanked: dict[str, list[int]] = {}  # for each column, the positions of the cells that count as empty
        self.formula_keys = formula_keys(options)
        self.filtered: set[str] = set()  # the columns of which --where names the values to keep
        self._sheets = source.sheets
        tables = [sheet.table for sheet in source.sheets]
        self._row_numbers = np.concatenate([table.index for table in tables])
        self._sheet_of_row = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        whole = tables[0]
        if len(tables) > 1:
            whole = pd.concat([table.astype(object) for table in tables if len(table)] or tables)
        self.table = whole.reset_index(drop=True).infer_objects()

    def copy(self) -> "Rows":
        """For an attempt that may be given up."""
        other = copy.copy(self)
        other.dropped, other.used, other.blanked = self.dropped.copy(), self.used.copy(), self.blanked.copy()
        other.notes, other.set_aside = self.notes.copy(), self.set_aside.copy()
        return other

    @property
    def file_stems(self) -> pd.Series | None:
        """Each row's file, if there are several."""
        if len(self._sheets) == 1:
            return None
        stems = pd.Series([sheet.stem for sheet in self._sheets], dtype="category")
        return stems.iloc[self._sheet_of_row[self.table.index]].set_axis(self.table.index)

    @property
    def columns_sentence(self) -> str:
        return f"Its columns are {some(self.table.columns, 40)}."

    def fingerprint(self) -> str:
        row_hashes = pd.util.hash_pandas_object(self.table, index=False).to_numpy()
        names = repr([*self.table.columns, *(sheet.stem for sheet in self._sheets), self.rows_read, self.notes])
        content = row_hashes.tobytes() + self._sheet_of_row.tobytes() + names.encode(errors="replace")
        return hashlib.sha256(content).hexdigest()[:16]

    # Finding columns

    def named(self, name: str, option: str) -> str:
        """The column that the user means."""
        if name in self.table:
            return name
        alike = [column for column in self.table if column_key(name) in (column_key(column), bare_key(column))]
        if len(alike) != 1:
            raise InputError(
                f"{option} names {name!r}, but {self.name} has {'several such columns' if alike else 'no such column'}."
                f"{suggestion(name, self.table.columns)} {self.columns_sentence}"
            )
        return alike[0]

    def unused_columns(self) -> list[str]:
        """Those that have no role so far, and that the user has not given one."""
        given = {column_key(name) for name in self.options.column.values()}
        return [name for name in self.table if name not in self.used.values() and column_key(name) not in given]

    def candidates(self, role: str, suits: Suits = _any_column) -> list[str]:
        """The columns with the surest names for a role. Empty columns, taken ones and repeats do not count."""
        if role in self.options.column:
            given = self.options.column[role]
            return [self.named(given, f"--column {role}")] if given else []
        if self.used.get(role) in self.table:
            return [self.used[role]]
        ranks = {name: role_ranks(name)[role] for name in self.unused_columns() if role in role_ranks(name)}
        ranks = {name: rank for name, rank in ranks.items() if self.is_filled(name).any() and suits(name)}
        surest = [name for name, rank in ranks.items() if rank == min(ranks.values())]
        if len(surest) < 2:
            return surest
        different: dict[str, pd.Series] = {}
        for name in surest:
            texts = self.labels(name).astype(object)
            if not any(texts.equals(earlier) for earlier in different.values()):
                different[name] = texts
        # E-Prime repeats the key that ended the instructions on every row.
        varying = [name for name, texts in different.items() if texts[texts != ""].nunique() > 1]
        return varying if varying and role != "subject" else list(different)

    def find(self, role: str, suits: Suits = _any_column) -> str | None:
        """The one column for a role, if there is any. It is then taken."""
        names = self.candidates(role, suits)
        if len(names) > 1:
            options = " or ".join(f"--column {quote(f'{role}={name}')}" for name in names[:4])
            raise InputError(f"{self.name} has several columns that could be {role}. Give {options}.")
        if not names:
            return None
        self.used[role] = names[0]
        return names[0]

    def need(self, role: str, suits: Suits = _any_column) -> str:
        name = self.find(role, suits)
        if name is None:
            raise InputError(
                f"{self.name} has no column for {role}. {self.columns_sentence} Give --column {role}=NAME."
            )
        return name

    # Reading cells

    def is_numeric(self, name: str) -> bool:
        return cells.is_numeric(self.table[name])

    def is_filled(self, name: str) -> np.ndarray:
        return cells.is_filled(self.table[name])

    def has_few_values(self, name: str, most: int) -> bool:
        """Quick for a column of measurements, since its first rows already show that."""
        column = self.table[name]
        try:
            return bool(column.iloc[:1000].nunique() <= most and column.nunique() <= most)
        except TypeError:  # the cells of a DataFrame may be lists
            return False

    def labels(self, name: str, ignore_case: bool = True) -> pd.Series:
        return cells.labels(self.table[name], ignore_case)

    def numbers(self, name: str) -> pd.Series:
        try:
            return pd.Series(cells.numbers(self.table[name], self.options.decimal), index=self.table.index)
        except cells.BadCell as error:
            raise InputError(f"{self.place(self.table.index[error.position])}: {name} {error}.") from None

    def require_amounts(self, values: pd.Series, name: str, whole: bool = False) -> pd.Series:
        """The column's values, if they are numbers from zero upwards."""
        if whole:
            self.refuse((values < 0) | (values % 1 > 0), name, "a whole number from 0 upwards")
        else:
            self.refuse(values < 0, name, "a number from 0 upwards")
        return values

    def refuse(self, is_bad: pd.Series, name: str, wanted: str) -> None:
        if is_bad.any():
            position = is_bad.idxmax()
            cell = cells.tidy(self.table.loc[position, name])
            raise InputError(f"{self.place(position)}: {name} holds {cell!r:.60}, but needs {wanted}. Correct it.")

    def place(self, position: int) -> str:
        return f"{self._sheets[self._sheet_of_row[position]].name}, row {self._row_numbers[position]}"

    # Leaving rows out

    def drop(self, is_dropped: pd.Series | np.ndarray, reason: str) -> None:
        if isinstance(is_dropped, pd.Series):
            is_dropped = is_dropped.loc[self.table.index]
        is_dropped = np.asarray(is_dropped, dtype=bool)
        if is_dropped.any():
            self.dropped[reason] += int(is_dropped.sum())
            self.table = self.table[~is_dropped]
        if self.table.empty:
            reasons = "; ".join(f"{count:,} for {reason}" for reason, count in self.dropped.items() if count)
            raise InputError(f"No row of {self.name} is left. Dropped: {reasons}. Check the options and the columns.")

    def list_cells(self, is_listed: pd.Series, name: str, reason: str) -> str:
        """Add these cells of a column to `set_aside`, and say which values in which rows they are."""
        positions = is_listed.index[is_listed]
        values = [cells.tidy(cell) for cell in self.table.loc[positions, name]]
        for position, value in zip(positions, values, strict=True):
            file = self._sheets[self._sheet_of_row[position]].name
            self.set_aside.append((file, int(self._row_numbers[position]), name, value[:200], reason))
        if len(self._sheets) > 1:
            places = some(map(self.place, positions), 3)
        else:
            places = f"{'row' if len(positions) == 1 else 'rows'} {some(self._row_numbers[positions], 5)}"
        return f"{name} holds {reason}: {some(dict.fromkeys(values), 3)} in {places}"
