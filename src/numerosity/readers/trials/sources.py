"""Gather the tables that hold responses, from a file, a folder or a DataFrame, each of them once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from numerosity.errors import InputError
from numerosity.readers import cells
from numerosity.readers.columns import RESPONSE_ROLES, column_key, role_ranks, words_in
from numerosity.readers.folders import read_file_or_folder
from numerosity.readers.headers import HeaderSearch, column_names, is_empty_row, is_not_data
from numerosity.readers.natural_order import natural_key
from numerosity.readers.tables import Sheet
from numerosity.readers.trials.options import TableOptions
from numerosity.wording import some

_CLOCK_WORDS = {"time", "timestamp", "started", "elapsed"}
_COPY_NAME = re.compile(r"copy|kopie|copie|partial|backup|autosave|duplicate|incomplete|\(\d+\)$", re.IGNORECASE)


@dataclass
class Source:
    name: str
    folder: Path | None  # where to look for the images that it names
    sheets: list[Sheet] = field(default_factory=list)
    rows_read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def formula_keys(options: TableOptions) -> set[str]:
    """The keys of the names that the formulas mention."""
    names = re.findall(r"`([^`]+)`|([^`~+\-*/:|()^,]+)", " , ".join(options.formula))
    return {column_key("".join(name)) for name in names} - {"", "0", "1"}


def read_source(table: Path | pd.DataFrame, options: TableOptions, needs_responses: bool) -> Source:
    if isinstance(table, pd.DataFrame):
        source = Source("the table", None)
        table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
        sheets = [Sheet(source.name, "", table.set_axis(column_names(table.columns), axis=1))]
    else:
        path = table.resolve()
        source = Source(path.name, path if path.is_dir() else path.parent)
        named = {column_key(name) for name in options.column.values()} | formula_keys(options)
        search = HeaderSearch(lambda cell: column_key(cell) in named or bool(role_ranks(cell)))
        sheets = list(read_file_or_folder(table, search))
    sheets = _sheets_with_data(source, sheets, options, needs_responses)
    source.rows_read = sum(len(sheet.table) for sheet in sheets)
    first_spelling: dict[str, str] = {}
    has_subjects = False
    for sheet in sheets:
        is_litter = is_not_data(sheet.table)
        source.dropped["not data: a remark, units, a header or a total"] += int(is_litter.sum())
        ids = {name: _on_every_row(sheet.table[name]) for name in sheet.table if _is_subject(name, options)}
        has_subjects |= bool(ids)
        names = [first_spelling.setdefault(column_key(name), name) for name in sheet.table]
        source.sheets.append(replace(sheet, table=sheet.table.assign(**ids)[~is_litter].set_axis(names, axis=1)))
    _drop_copies(source, has_subjects)
    return source


def _sheets_with_data(source: Source, sheets: list[Sheet], options: TableOptions, needs_responses: bool) -> list[Sheet]:
    """Beside the data, a folder or a workbook holds conditions, notes and summaries."""
    roles = set(RESPONSE_ROLES) if needs_responses else {"count_a", "file_a"}
    named = {column_key(options.column[role]) for role in RESPONSE_ROLES if options.column.get(role)}
    for formula in options.formula:
        named |= {column_key(word) for word in re.findall(r"\w+", formula.split("~")[0])}

    hidden = [sheet.name for sheet in sheets if sheet.is_hidden]
    if hidden:
        source.notes.append(f"Passed over, for being hidden: {some(hidden)}.")
    sheets = [replace(sheet, table=sheet.table[~is_empty_row(sheet.table)]) for sheet in sheets if not sheet.is_hidden]
    filled = [sheet for sheet in sheets if len(sheet.table)]
    if not filled:
        raise InputError(f"{source.name} holds no rows of data under a header. Is it the right file?")
    kept = [
        sheet
        for sheet in filled
        if any(column_key(name) in named or roles & role_ranks(name).keys() for name in sheet.table)
    ]
    if not kept:
        kept = [max(filled, key=lambda sheet: sheet.table.size)]
    passed_over = sorted({sheet.name for sheet in sheets} - {sheet.name for sheet in kept})
    if passed_over:
        source.notes.append(f"Passed over, for holding no responses: {some(passed_over)}.")
    return kept


def _is_subject(name: str, options: TableOptions) -> bool:
    given = options.column.get("subject")
    return column_key(name) == column_key(given) if given else "subject" in role_ranks(name)


def _on_every_row(subjects: pd.Series) -> pd.Series:
    """jsPsych may note a file's one subject on one row only."""
    names = set(cells.distinct(subjects)[1]) - {""}
    if len(names) == 1:
        return pd.Series(names.pop(), index=subjects.index, dtype="category")
    return subjects


def _drop_copies(source: Source, has_subjects: bool) -> None:
    """A save made halfway repeats the start of another file. So may a real session with a fixed order of trials."""
    for shorter, longer in _repeated_starts(source.sheets):
        copy, original = source.sheets[shorter], source.sheets[longer]
        if _has_clock_readings(copy.table) or _is_named_as_copy(copy, original):
            source.dropped[f"in {copy.name}, and again in {original.name}"] = len(copy.table)
            source.sheets[shorter] = replace(copy, table=copy.table[:0])
        elif not has_subjects or _differ_only_in_numbers(copy.stem, original.stem):
            source.notes.append(f"{copy.name} has the same rows as {original.name}. Both count, as separate sessions.")
        else:
            raise InputError(
                f"{copy.name} has the same rows as {original.name}, and nothing shows whether it is a copy or another "
                "session. Remove it if it is a copy. If not, number the sessions in the files' names or in a column."
            )


def _repeated_starts(sheets: list[Sheet]) -> Iterator[tuple[int, int]]:
    """The places of each sheet whose rows are the first rows of another, and of that other."""
    if len(sheets) < 2:
        return
    hashes = [pd.util.hash_pandas_object(sheet.table, index=False).to_numpy() for sheet in sheets]
    originals_by_start: dict[bytes, list[int]] = defaultdict(list)
    longest_first = sorted(range(len(sheets)), key=lambda place: (-len(hashes[place]), len(sheets[place].stem)))
    for place in longest_first:
        rows = hashes[place]
        originals = originals_by_start[rows[:3].tobytes()]
        matching = [other for other in originals if np.array_equal(hashes[other][: len(rows)], rows)]
        if matching and len(rows):
            yield place, matching[0]
        else:
            originals.append(place)


def _has_clock_readings(table: pd.DataFrame) -> bool:
    """Two sessions can have the same choices, but not the same reaction times."""
    clocks = [name for name in table if "rt" in role_ranks(name) or _CLOCK_WORDS & set(words_in(name))]
    return any(table[name].nunique() > max(2, len(table) / 4) for name in clocks)


def _is_named_as_copy(copy: Sheet, original: Sheet) -> bool:
    is_marked = bool(_COPY_NAME.search(copy.stem)) != bool(_COPY_NAME.search(original.stem))
    return is_marked or copy.stem == original.stem


def _differ_only_in_numbers(first: str, second: str) -> bool:
    return natural_key(first)[::2] == natural_key(second)[::2]
