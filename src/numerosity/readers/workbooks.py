"""Read a workbook's sheets as a person sees them in a spreadsheet program."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from numerosity.errors import InputError, first_line
from numerosity.readers.columns import SIDES, column_key
from numerosity.readers.headers import HEAD_ROWS, HeaderSearch, column_names

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_CELLS = 50_000_000
_SIDE_WORDS = {word for pair in SIDES for word in pair}


def read_workbook(path: Path, search: HeaderSearch) -> Iterator[tuple[str, pd.DataFrame, bool]]:
    """The title and table of each sheet that is not empty, and whether the sheet is hidden."""
    for title, grid, merged_across, is_hidden in _sheets(path):
        head = grid[:HEAD_ROWS].to_numpy().tolist()
        header_row = search.find(head).row
        header = head[header_row] if header_row >= 0 else [""] * grid.shape[1]
        # "Count", merged over "left" and "right", names the columns "Count left" and "Count right".
        for place, name in enumerate(header):
            if (header_row - 1, place) in merged_across and column_key(name) in _SIDE_WORDS:
                header[place] = f"{head[header_row - 1][place]} {name}"
        table = grid[header_row + 1 :].set_axis(column_names(header), axis=1)
        yield title, table.rename(index=lambda row: row + 1), is_hidden


def _sheets(path: Path) -> list[tuple[str, pd.DataFrame, set[tuple[int, int]], bool]]:
    import openpyxl  # slow to import, and most tables are text

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to more than 2 GB, the limit for a workbook. Save it as CSV.")
        with path.open("rb") as file:
            book = openpyxl.load_workbook(file, data_only=True, keep_links=False)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can fail in the zip, zlib or XML reader, each in its own way
        raise InputError(f"Cannot read {path} as a workbook ({first_line(error)}). Save it again as xlsx.") from error
    sheets = []
    for sheet in book.worksheets:
        grid = _cells_as_text(path, sheet)
        if len(grid):
            sheets.append((sheet.title, grid, _fill_merged_cells(grid, sheet), sheet.sheet_state != "visible"))
    return sheets


def _cells_as_text(path: Path, sheet: Any) -> pd.DataFrame:
    if sheet.max_row * sheet.max_column > MAX_CELLS:
        raise InputError(
            f"The sheet {sheet.title} of {path} reaches to {sheet.dimensions.partition(':')[2]}, and the limit is "
            f"{MAX_CELLS:,} cells. Delete the stray rows and columns, or save it as CSV."
        )
    return pd.DataFrame([[_as_text(value) for value in row] for row in sheet.values], dtype=object)


def _as_text(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, float):
        return str(value)
    if value.is_integer():
        return str(int(value))
    # As text, 1.234 could be taken to have thousands in it. 1.2340 cannot.
    text = str(value)
    return f"{text}0" if len(text.partition(".")[2]) == 3 else text


def _fill_merged_cells(grid: pd.DataFrame, sheet: Any) -> set[tuple[int, int]]:
    """A merged cell's value belongs to every cell that it covers. Returns the top cells of those that span columns."""
    merged_across = set()
    for area in sheet.merged_cells.ranges:
        top, left = area.min_row - 1, area.min_col - 1
        is_remark = area.max_col - left > 3  # a title or a note across the table, which is no value of its columns
        if not is_remark:
            grid.iloc[top : area.max_row, left : area.max_col] = grid.iloc[top, left]
        if area.max_col - left > 1:
            merged_across |= {(top, column) for column in range(left, area.max_col)}
    return merged_across
