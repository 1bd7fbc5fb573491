"""The files of a run folder, format 1. docs/run-folder.md describes them."""

import json
import math
import re
from collections.abc import Callable, Container, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from numerosity.errors import InputError, first_line
from numerosity.results.run import Run
from numerosity.results.tables import Tables
from numerosity.wording import some

FORMAT = 1
RECORD = "run.json"
REPORT = "report.html"
# Text that a spreadsheet would run as a formula is written behind an apostrophe, and so is an apostrophe.
_FORMULA = re.compile(r"^(?![+-]?\d+\.?\d*$)(?=[=+\-@\t\r'])")
_NOT_ENVIRONMENT = ("format_version", "command", "kind", "seed", "settings", "tables", "rows", "samples", "files")
_KINDS = {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}
_PARSERS: dict[str, Callable[[pd.Series], Any]] = {
    "bool": lambda text: text == "True",
    "int64": lambda text: text.astype("int64"),
    "float64": lambda text: text.replace("", "nan").to_numpy(dtype=object).astype("float64"),
    "str": lambda text: text.str.removeprefix("'"),
}

Columns = dict[str, dict[str, str]]
"""The type of each column of each table, which CSV does not keep."""


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(plain(content), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def plain(value: Any) -> Any:
    """The value in JSON's own types. NaN, which JSON lacks, becomes null."""
    if isinstance(value, Mapping):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame]) -> Columns:
    columns: Columns = {}
    for name, table in tables.items():
        columns[name] = {column: _KINDS.get(dtype.kind, "str") for column, dtype in table.dtypes.items()}
        text_columns = [column for column, kind in columns[name].items() if kind == "str"]
        safe = table.copy(deep=False)
        for column in text_columns:
            safe[column] = table[column].astype(object).replace(_FORMULA, "'", regex=True)
        header = [_as_text(column) for column in table.columns]
        # The csv module quotes a carriage return only if lines end in one. Unquoted, it would start a new row.
        texts = chain(header, *(safe[column].tolist() for column in text_columns))
        line_end = "\r\n" if any(isinstance(text, str) and "\r" in text for text in texts) else "\n"
        safe.to_csv(folder / f"{name}.csv", header=header, index=False, lineterminator=line_end)
    return columns


def read_tables(folder: Path, columns: Columns) -> Tables:
    tables = {}
    for name, kinds in columns.items():
        # Read as text first, since pandas' own float parser can be off in the last digit. pandas would also
        # rename an empty header, and skip a row that holds only spaces.
        cells = pd.read_csv(
            _inside(folder, f"{name}.csv"), header=None, dtype=str, keep_default_na=False, skip_blank_lines=False
        )
        header = list(cells.iloc[0])
        written = [_as_text(column) for column in kinds]
        # A header is looked up, since release 0.2.0 wrote it without the apostrophe.
        names = dict(zip(written, kinds, strict=True)) if set(written) <= set(header) else {}
        table = cells.iloc[1:].reset_index(drop=True).set_axis([names.get(text, text) for text in header], axis=1)
        for column, kind in kinds.items():
            table[column] = _PARSERS[kind](table[column])
        tables[name] = table
    return tables


def write_run(folder: Path, run: Run) -> None:
    """The record lists every file that the folder then holds, so this comes last."""
    columns = write_tables(folder, run.tables)
    for name, picture in run.pictures.items():
        (folder / "samples").mkdir(exist_ok=True)
        Image.fromarray(picture).save(folder / "samples" / f"{name}.png")
    write_json(folder / "summary.json", run.summary)
    record = {
        "format_version": FORMAT,
        "command": run.command,
        "kind": run.kind,
        "seed": run.settings.get("seed"),
        "settings": run.settings,
    }
    contents = {
        "tables": columns,
        "rows": {name: len(table) for name, table in run.tables.items()},
        "samples": list(run.pictures),
        "files": sorted(_files_in(folder) - {RECORD}),
    }
    write_json(folder / RECORD, record | run.environment | contents)


def read_run(folder: Path, only: Container[str] | None = None) -> Run:
    """With `only`, just those tables are read, and no pictures. A run that has lost any of its data is refused."""
    if not (folder / RECORD).is_file():
        raise InputError(f"{folder} has no {RECORD}, so it holds no finished run. Name a run's --out folder.")
    try:
        record = read_json(folder / RECORD)
        version = record["format_version"]
        if version > FORMAT:
            raise InputError(
                f"{folder} has format {version}, and this release reads up to {FORMAT}. Upgrade numerosity."
            )
        lost = [name for name in missing_files(folder, record) if not _is_drawn_from_tables(name)]
        if lost:
            raise InputError(f"The run in {folder} is damaged: it lacks {some(lost, 3)}. Restore it or run it again.")
        columns = {name: kinds for name, kinds in record["tables"].items() if only is None or name in only}
        tables = read_tables(folder, columns)
        for name, rows in record.get("rows", {}).items():
            if name in tables and len(tables[name]) != rows:
                raise ValueError(f"{name}.csv has {len(tables[name]):,} rows, and was saved with {rows:,}")
        samples = record["samples"] if only is None else []
        return Run(
            command=record["command"],
            settings=record["settings"],
            tables=tables,
            pictures={name: _read_picture(_inside(folder / "samples", f"{name}.png")) for name in samples},
            summary=read_json(folder / "summary.json"),
            environment={key: value for key, value in record.items() if key not in _NOT_ENVIRONMENT},
            kind=record["kind"] if "kind" in record else _kind_of_older_run(record["command"], record["settings"]),
        )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"The run in {folder} is damaged ({first_line(error)}). Restore it or run it again."
        ) from error


def missing_files(folder: Path, record: Mapping[str, Any]) -> list[str]:
    """The files that a run was saved with, and that are now gone."""
    expected = record["files"] if "files" in record else _implied_files(folder, record)
    return [name for name in expected if not (folder / name).is_file()]


def _kind_of_older_run(command: str, settings: Mapping[str, Any]) -> str:
    """Releases before 0.3.0 did not record the kind, which then follows from the settings."""
    if "study" in settings:
        return str(settings["study"]["name"])
    return "train-bee" if command == "train" and "bee" in settings else command


def _implied_files(folder: Path, record: Mapping[str, Any]) -> list[str]:
    """For a record from release 0.2.0 or earlier, which has no list of files."""
    names = [REPORT, "summary.json"]
    names += [f"{name}.csv" for name in record["tables"]]
    names += [f"samples/{name}.png" for name in record["samples"]]
    if record["command"] == "generate" and (folder / "stimuli.csv").is_file():
        names += ["design.toml", "geometry.csv", *pd.read_csv(folder / "stimuli.csv", usecols=["file"])["file"]]
    return names


def _files_in(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def _is_drawn_from_tables(name: str) -> bool:
    parts = name.split("/")
    return parts[-1] == REPORT or "figures" in parts[:-1]


def _as_text(header: Any) -> str:
    return _FORMULA.sub("'", str(header))


def _read_picture(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image)


def _inside(folder: Path, name: str) -> Path:
    """A record from someone else must not point at files outside its folder."""
    if Path(name).name != name:
        raise ValueError(f"{name!r} is not a plain file name")
    return folder / name
