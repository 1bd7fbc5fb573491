"""What the maker of a set of images says about them: intended counts, and which images form pairs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from numerosity.errors import InputError, suggestion
from numerosity.readers import cells
from numerosity.readers.colour_labels import COLOUR_ROLES, colour_in
from numerosity.readers.columns import COUNT_WORDS, column_key
from numerosity.readers.counts_in_names import counts_in_names
from numerosity.readers.file_index import FileIndex
from numerosity.readers.image_table import read_image_table
from numerosity.readers.tables import TABLE_ENDINGS

_SIDES = (("a", "left", "l", "1", "top"), ("b", "right", "r", "2", "bottom"))
_MOST_ITEMS = 1_000_000


class _BadLabels(InputError):
    """A table that plainly gives counts, but cannot be used as it is."""


@dataclass(frozen=True)
class Labels:
    counts: np.ndarray  # (files, panels), NaN where none is given
    source: str  # in words
    by_colour: dict[str, np.ndarray] = field(default_factory=dict)  # for each colour, (files,) counts


@dataclass(frozen=True)
class OptionNames:
    """How a command spells the options that a message tells the user to give."""

    counts: str  # the value follows it
    column: str  # with `{role}` filled in
    file_columns: str = ""  # both of them, if the command reads pairs


AUDIT_OPTIONS = OptionNames("--counts ", "--column {role}=NAME", "--column file_a=NAME --column file_b=NAME")


def tables_in(folder: Path) -> list[Path]:
    """Without hidden files, and those that a spreadsheet program keeps while a workbook is open."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in TABLE_ENDINGS and not path.name.startswith((".", "~"))
    )


def stated_labels(
    folder: Path,
    index: FileIndex,
    counts: str,
    panels: int,
    columns: Mapping[str, str],
    options: OptionNames = AUDIT_OPTIONS,
) -> Labels | None:
    """Labels that can be had before any image is read, so that a bad table is refused at once."""
    if counts.lower().endswith(TABLE_ENDINGS):
        return _from_table(Path(counts), index, panels, columns, options)
    if counts == "auto":
        return _from_any_table(folder, index, panels, columns, options)
    if counts in ("names", "folders", "none"):
        return None
    return _from_pattern(counts, index.files, panels, options)


def _from_any_table(
    folder: Path, index: FileIndex, panels: int, columns: Mapping[str, str], options: OptionNames
) -> Labels | None:
    is_generated = (folder / "design.toml").exists()
    paths = [folder / "stimuli.csv"] if is_generated else tables_in(folder)
    candidates, problem = [], None
    for path in paths:
        try:
            candidates.append(_from_table(path, index, panels, columns, options))
        except _BadLabels:
            raise
        except InputError as error:  # a folder may hold any other table
            problem = error
    if not candidates:
        if problem and columns:
            raise problem
        return None
    first = candidates[0]
    differing = [other for other in candidates if not _are_same(first, other)]
    if differing:
        raise InputError(
            f"Both {first.source} and {differing[0].source} give counts. Choose one with {options.counts}TABLE."
        )
    return first


def _are_same(first: Labels, second: Labels) -> bool:
    if first.by_colour.keys() != second.by_colour.keys():
        return False
    pairs = [
        (first.counts, second.counts),
        *((first.by_colour[name], second.by_colour[name]) for name in first.by_colour),
    ]
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def _from_pattern(pattern: str, files: Sequence[str], panels: int, options: OptionNames) -> Labels:
    counts = np.full((len(files), panels), np.nan)
    try:
        for row, match in enumerate(map(re.compile(pattern).search, files)):
            if match:
                counts[row] = np.array(match.groups(), dtype=float).reshape(panels)
    except (re.error, ValueError):
        counts[:] = np.nan
    if np.isnan(counts).all():
        raise InputError(
            f"{options.counts}{pattern!r} finds no counts. Give a table, names, folders, none, or a regular expression "
            r"with one group for each panel, such as 'n(\d+)'."
        )
    return Labels(counts, f"the pattern {pattern}")


def _from_table(path: Path, index: FileIndex, panels: int, columns: Mapping[str, str], options: OptionNames) -> Labels:
    table, named_files = read_image_table(path, index)
    files = named_files.iloc[:, 0].to_numpy()
    table, files = table[files >= 0], files[files >= 0]
    counts = np.full((len(index.files), panels), np.nan)
    by_colour, used = {}, []
    colours = _colour_of_each_row(table, files) if panels == 1 else None
    if colours is not None:
        column = table.iloc[:, _count_column(path, table, "count", columns, ("",), options)]
        for colour in np.unique(colours).tolist():
            by_colour[colour] = counts_by_file(path, column[colours == colour], files[colours == colour], index)
        return Labels(counts, f"{column.name} for each colour in {path.name}", by_colour)
    if panels == 1:
        for colour, place in _colour_columns(path, table, columns, options).items():
            by_colour[colour] = counts_by_file(path, table.iloc[:, place], files, index)
            used.append(table.columns[place])
    roles = {"count": ("",)} if panels == 1 else {"count_a": _SIDES[0], "count_b": _SIDES[1]}
    for panel, (role, sides) in enumerate(roles.items()):
        if by_colour and role not in columns and not _possible_columns(table, role, columns, sides):
            continue  # the colours' counts need no total
        place = _count_column(path, table, role, columns, sides, options)
        counts[:, panel] = counts_by_file(path, table.iloc[:, place], files, index)
        used.append(table.columns[place])
    return Labels(counts, f"{' and '.join(used)} in {path.name}", by_colour)


def counts_by_file(path: Path, column: pd.Series, files: np.ndarray, index: FileIndex) -> np.ndarray:
    """A count for each image of the folder, or NaN. `files` says which image each cell is about."""

    def not_whole(position: int) -> _BadLabels:
        return _BadLabels(
            f"{path}, row {column.index[position]}: the count {column.iloc[position]!r} is not a whole number. "
            "Correct it."
        )

    try:
        values = cells.numbers(column)
    except cells.BadCell as error:
        raise not_whole(error.position) from None
    counts = np.full(len(index.files), np.nan)
    for position in np.flatnonzero(~np.isnan(values)).tolist():
        file, value = files[position], values[position]
        if not (value.is_integer() and 0 <= value <= _MOST_ITEMS):
            raise not_whole(position)
        if not np.isnan(counts[file]) and counts[file] != value:
            row = column.index[position]
            raise _BadLabels(f"{path}, row {row}: {index.files[file]} already has another count. Keep one.")
        counts[file] = value
    return counts


def _colour_of_each_row(table: pd.DataFrame, files: np.ndarray) -> np.ndarray | None:
    """For a table that has a row for each colour of an image."""
    for place, name in enumerate(table.columns):
        if column_key(name) in ("colour", "color", "dotcolour", "dotcolor"):
            colours = table.iloc[:, place].map(colour_in)
            if colours.notna().all() and colours.groupby(files).nunique().max() > 1:
                return colours.to_numpy(dtype=str)
    return None


def _colour_columns(
    path: Path, table: pd.DataFrame, columns: Mapping[str, str], options: OptionNames
) -> dict[str, int]:
    """The place of each colour's column of counts: those that the user names, or else two or more so called."""
    named = [role for role in columns if role in COLOUR_ROLES]
    if named:
        return {
            role.removeprefix("count_"): _count_column(path, table, role, columns, ("",), options) for role in named
        }
    places = {colour: place for place, colour in enumerate(map(colour_in, table.columns)) if colour}
    # Columns called just red, green and blue are the parts of one colour.
    is_rgb = {"red", "green", "blue"} <= {column_key(name) for name in table.columns}
    return places if len(places) > 1 and not is_rgb else {}


def _possible_columns(table: pd.DataFrame, role: str, columns: Mapping[str, str], sides: Sequence[str]) -> list[int]:
    keys = [column_key(name) for name in table.columns]
    if role in columns:
        wanted = {column_key(columns[role])}
    elif keys.count(column_key(role)) == 1:
        wanted = {column_key(role)}
    elif role == "count" and keys == ["column1", "column2"]:  # no header
        return [place for place in (0, 1) if table.iloc[:, place].str.isdigit().all()]
    else:
        wanted = {name for word in COUNT_WORDS for side in sides for name in (word + side, side + word)}
    return [place for place, key in enumerate(keys) if key in wanted]


def _count_column(
    path: Path, table: pd.DataFrame, role: str, columns: Mapping[str, str], sides: Sequence[str], options: OptionNames
) -> int:
    places = _possible_columns(table, role, columns, sides)
    if len(places) == 1:
        return places[0]
    name = columns.get(role, role)
    hint = suggestion(name, table.columns) if role in columns else ""
    remedy = f"Its columns are {', '.join(table.columns[:30])}. Give {options.column.format(role=role)}."
    if places:
        raise _BadLabels(f"{path} has several columns that could be {name}.{hint} {remedy}")
    raise InputError(f"{path} has no column for {name}.{hint} {remedy}")


def labels_in_names(
    files: Sequence[str], measured: np.ndarray, counts: str, options: OptionNames = AUDIT_OPTIONS
) -> Labels | None:
    """`measured` has the (files, panels) counts in the pixels, and `counts` is `auto`, `names` or `folders`."""
    by_place = counts_in_names(files, measured, counts)
    if by_place:
        return Labels(np.column_stack(list(by_place.values())), " and ".join(by_place))
    if counts == "auto":
        return None
    raise InputError(
        rf"Cannot tell which number in the {counts} is the count. Give a pattern, as in {options.counts}'n(\d+)'."
    )


def named_labels(
    files: Sequence[str], images: pd.DataFrame, counts: str, options: OptionNames = AUDIT_OPTIONS
) -> Labels | None:
    """Labels from the names of the files that are among a survey's `images`, with NaN for the other files."""
    measured_counts = images["count"].groupby(level=0).agg(list)  # for each file, those of its panels
    measured_files = [files[place] for place in measured_counts.index]
    labels = labels_in_names(measured_files, np.array(measured_counts.tolist()), counts, options)
    if labels is None:
        return None
    for_every_file = pd.DataFrame(labels.counts, measured_counts.index).reindex(range(len(files)))
    return Labels(for_every_file.to_numpy(), labels.source)


def stated_pairs(
    folder: Path,
    index: FileIndex,
    pairs: str | Path | None,
    columns: Mapping[str, str],
    options: OptionNames = AUDIT_OPTIONS,
) -> np.ndarray | None:
    """(pairs, 2) files, with -1 for one that the folder lacks. A `pairs.csv` in the folder is used unasked."""
    path = Path(pairs) if pairs else folder / "pairs.csv"
    try:
        table, named_files = read_image_table(path, index)
    except InputError:
        if pairs:
            raise
        return None
    keys = [column_key(name) for name in table.columns]
    named = [column_key(columns.get(role, role)) for role in ("file_a", "file_b")]
    places = [keys.index(key) for key in named if key in keys]
    if len(places) < 2 and not columns.keys() & {"file_a", "file_b"}:
        is_side_b = [bool(re.search("right|second|2$|b$", key)) for key in keys]
        places = sorted(named_files.columns, key=lambda place: (is_side_b[place], place))
    if len(places) != 2 or not set(places) <= set(named_files.columns):
        if not pairs:
            return None
        raise InputError(f"{path} needs two columns of image names. Give {options.file_columns}.")
    files = named_files[places].to_numpy()
    return files[(files >= 0).any(axis=1)]
