"""Read the tables in a file as people and programs save them: text with any usual separator, a workbook, or JSON."""

import csv
import io
import json
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from numerosity.errors import InputError, first_line
from numerosity.readers import cells
from numerosity.readers.headers import HEAD_ROWS, Grid, HeaderSearch, column_names
from numerosity.readers.workbooks import read_workbook
from numerosity.threads import ignoring_warnings

MAX_BYTES = 500_000_000
TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx")
_UNREAD_ENDINGS = (".xls", ".ods", ".sav", ".mat", ".psydat", ".rds", ".numbers", ".edat", ".edat2", ".edat3")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Sheet:
    """One file, or one sheet of a workbook."""

    name: str  # for messages
    stem: str  # names the subject, where no column does
    table: pd.DataFrame  # indexed by row number
    is_hidden: bool = False


def read_tables(path: Path, search: HeaderSearch, name: str | None = None) -> list[Sheet]:
    """Each table in the file. Cells stay text, so that 07 is not 7, except in columns of long decimals."""
    name = name or path.name
    ending, stem = path.suffix.lower(), name.rpartition(".")[0] or name
    if ending in _UNREAD_ENDINGS:
        raise InputError(f"{path} is in a format that is not read. Save it as CSV or xlsx.")
    if not path.is_file():
        raise InputError(f"There is no table {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than 500 MB, the limit for a table. Keep only the columns that are needed.")
    if ending == ".xlsx":
        return [
            Sheet(f"{name}, sheet {title}", f"{stem} {title}", table, is_hidden)
            for title, table, is_hidden in read_workbook(path, search)
        ]
    text = _decode(path)
    try:
        table = _json_table(path, text) if ending == ".json" else _separated_table(path, text, search)
    except InputError:
        raise
    except (csv.Error, ValueError, KeyError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as a table ({first_line(error)}). Save it as CSV or xlsx.") from error
    return [Sheet(name, stem, table)]


def _decode(path: Path) -> str:
    # A table is no prose, so no amount of punctuation may disqualify an encoding.
    match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=np.inf).best()
    if match is None:
        raise InputError(f'{path} is not UTF-8, UTF-16 or Windows-1252 text. Save it as "CSV UTF-8" or as xlsx.')
    return str(match)


def _json_table(path: Path, text: str) -> pd.DataFrame:
    records = json.loads(text)
    if isinstance(records, dict):
        records = records.get("trials")
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} is not a list of trials, as jsPsych saves them. Save the table as CSV or xlsx.")
    table = pd.DataFrame(records, index=range(1, len(records) + 1), dtype=object).map(str, na_action="ignore")
    return table.set_axis(column_names(table.columns), axis=1)


def _separated_table(path: Path, text: str, search: HeaderSearch) -> pd.DataFrame:
    content = text.encode()  # pandas reads bytes fastest
    head = "".join(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), HEAD_ROWS))
    separator, grid = _split(head, search)
    if not any(any(row) for row in grid):
        return pd.DataFrame()
    header_row = search.find(grid).row
    body = grid[header_row + 1 :]
    header = list(grid[header_row]) if header_row >= 0 else [""] * max(map(len, body))
    if any(body) and all(len(row) == len(header) + 1 and row[-1] for row in body if any(row)):
        header = ["", *header]  # R's write.table gives the row names no heading
    width = max(len(row) for row in [header, *body])
    # Long decimals are measurements, which the parser reads fastest itself.
    measured = {place for row in body for place, cell in enumerate(row) if re.fullmatch(r"-?\d+\.\d{4,}", cell)}
    with ignoring_warnings(pd.errors.DtypeWarning):  # a stray word in such a column is dealt with later
        table = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            names=range(width),
            skiprows=header_row + 1,
            skip_blank_lines=False,
            skipinitialspace=True,
            dtype={place: object for place in range(width) if place not in measured},
            keep_default_na=False,
            na_values={place: ["", "NA", "NaN", "null", "None"] for place in measured},
        )
    table = table.set_axis(np.arange(len(table)) + header_row + 2)
    for place in range(len(header), width):
        is_filled = cells.labels(table[place]) != ""
        if is_filled.any():
            raise InputError(
                f"{path}, row {is_filled.idxmax()}, has more cells than the header. "
                f"Put text with {separator!r} in quotes."
            )
    return table.iloc[:, : len(header)].set_axis(column_names(header), axis=1)


def _split(head: str, search: HeaderSearch) -> tuple[str, Grid]:
    """The separator that sets the most expected cells free, and the rows that it gives."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))  # one cell may hold a whole mouse track
    separators = [mark for mark in _SEPARATORS if mark in head] or [" "]
    grids = {
        mark: list(csv.reader(io.StringIO(head, newline=""), delimiter=mark, skipinitialspace=True))
        for mark in separators
    }

    def merit(mark: str) -> tuple[int, int, int]:
        header = search.find(grids[mark])
        return header.wanted_names, search.data_cells(grids[mark]), header.words

    best = max(grids, key=merit)
    return best, grids[best]
