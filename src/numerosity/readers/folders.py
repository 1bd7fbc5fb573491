"""Every table in a folder, in the order that a person would put the files in."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from numerosity.errors import InputError
from numerosity.readers.headers import HeaderSearch
from numerosity.readers.natural_order import natural_key
from numerosity.readers.tables import TABLE_ENDINGS, Sheet, read_tables
from numerosity.runs.format import RECORD

MAX_FILES = 20_000
_ENDINGS = (*TABLE_ENDINGS, ".json")
_RUN_TABLES = ("trials.csv", "pairs.csv")


def read_file_or_folder(source: Path, search: HeaderSearch) -> Iterator[Sheet]:
    """Every table in a file, or in a folder and its subfolders. Of a run's folder, only its trials or pairs."""
    if not source.is_dir():
        yield from read_tables(source, search)
        return
    run_tables = [source / name for name in _RUN_TABLES if (source / name).is_file()]
    if run_tables and (source / RECORD).is_file():
        yield from read_tables(run_tables[0], search)
        return
    for path in _table_files(source):
        name = path.relative_to(source).as_posix()
        try:
            yield from read_tables(path, search, name)
        except InputError:
            if path.suffix.lower() not in (".txt", ".json"):
                raise
            yield Sheet(name, name, pd.DataFrame())  # notes and settings are no tables, and are listed as such


def _table_files(folder: Path) -> list[Path]:
    files = list(islice(_walk(folder), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{folder} holds more than {MAX_FILES:,} tables, the limit. Name a part of it.")
    if not files:
        raise InputError(f"{folder} holds no CSV, TSV, xlsx or JSON files. Name the table, or the folder that does.")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=lambda path: (natural_key(path.stem), path.name)):
        if path.name.startswith((".", "~", "__MACOSX")):
            continue
        if path.is_dir():
            is_run = (path / RECORD).exists() or (path / ".unfinished").exists()
            if not is_run and not path.is_symlink():
                yield from _walk(path)
        elif path.suffix.lower() in _ENDINGS:
            yield path
