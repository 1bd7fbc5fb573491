"""A table that says something about each image in a folder: its count, or the pair that it belongs to."""

from pathlib import Path

import pandas as pd

from numerosity.errors import InputError
from numerosity.readers.columns import role_ranks
from numerosity.readers.file_index import NO_FILE, FileIndex
from numerosity.readers.headers import HeaderSearch
from numerosity.readers.tables import read_tables


def read_image_table(path: Path, index: FileIndex) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that name an image, as text, and the places in `index` of the files that they name.

    The second table has a column for each column of file names, called by its place, and the fullest comes first.
    """
    search = HeaderSearch(lambda cell: bool(role_ranks(cell)), is_data=lambda cell: index.find(cell) != NO_FILE)
    tables = [sheet.table.map(_as_text) for sheet in read_tables(path, search) if not sheet.is_hidden]
    files_of_tables = [table.map(index.find).set_axis(range(table.shape[1]), axis=1) for table in tables]
    table, files = max(
        zip(tables, files_of_tables, strict=True),
        key=lambda pair: (pair[1] != NO_FILE).to_numpy().sum(),
        default=(pd.DataFrame(), pd.DataFrame()),
    )
    names_a_file = (files != NO_FILE).any(axis=1)
    if not names_a_file.any():
        raise InputError(f"{path} names none of the images. It needs a column of their file names.")
    table, files = table[names_a_file], files[names_a_file]
    # Where images are named 1.png, 2.png and so on, a column of counts would pass for names.
    has_full_names = (~table.map(str.isdigit).to_numpy(dtype=bool) & (files != NO_FILE).to_numpy()).any(axis=0)
    different_files = files.where(files != NO_FILE).nunique()
    different_files = different_files[(different_files > 0) & (has_full_names == has_full_names.any())]
    return table, files[different_files.sort_values(ascending=False, kind="stable").index]


def _as_text(cell: object) -> str:
    """A file's name is matched as it was written, so only the spaces around it go."""
    return "" if pd.isna(cell) else str(cell).strip()
