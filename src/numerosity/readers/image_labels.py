"""What the maker of a set of images says about them: intended counts, and which images form pairs."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from numerosity.errors import InputError, suggestion
from numerosity.readers import cells
from numerosity.readers.colour_labels import COLOUR_ROLES, colour_in
from numerosity.readers.columns import COUNT_WORDS, column_key
from numerosity.readers.file_index import FileIndex
from numerosity.readers.image_table import read_image_table
from numerosity.readers.tables import TABLE_ENDINGS

_SIDES = (("a", "left", "l", "1", "top"), ("b", "right", "r", "2", "bottom"))
_MOST_ITEMS = 1_000_000
_LEAST_AGREEMENT = 0.3
_COUNT_PREFIXES = ("count", "n", "number", "numerosity", "num")


class _BadLabels(InputError):
    """A table that plainly gives counts, but cannot be used as it is."""


@dataclass(frozen=True)
class Labels:
    counts: np.ndarray  # (files, panels), NaN where none is given
    source: str  # in words
    by_colour: dict[str, np.ndarray] = field(default_factory=dict)  # for each colour, (files,) counts


def _tables_in(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in TABLE_ENDINGS and not path.name.startswith((".", "~"))
    )


def stated_labels(
    folder: Path, index: FileIndex, counts: str, panels: int, columns: Mapping[str, str]
) -> Labels | None:
    """Labels that can be had before any image is read, so that a bad table is refused at once."""
    if counts.lower().endswith(TABLE_ENDINGS):
        return _from_table(Path(counts), index, panels, columns)
    if counts == "auto":
        return _from_any_table(folder, index, panels, columns)
    if counts in ("names", "folders", "none"):
        return None
    return _from_pattern(counts, index.files, panels)


def _from_any_table(folder: Path, index: FileIndex, panels: int, columns: Mapping[str, str]) -> Labels | None:
    is_generated = (folder / "design.toml").exists()
    found, problem = [], None
    for path in [folder / "stimuli.csv"] if is_generated else _tables_in(folder):
        try:
            found.append(_from_table(path, index, panels, columns))
        except _BadLabels:
            raise
        except InputError as error:  # a folder may hold any other table
            problem = error
    if not found:
        if problem and columns:
            raise problem
        return None
    first = found[0]
    differing = [other for other in found if not _are_same(first, other)]
    if differing:
        raise InputError(f"Both {first.source} and {differing[0].source} give counts. Choose one with --counts.")
    return first


def _are_same(first: Labels, second: Labels) -> bool:
    if first.by_colour.keys() != second.by_colour.keys():
        return False
    pairs = [
        (first.counts, second.counts),
        *((first.by_colour[name], second.by_colour[name]) for name in first.by_colour),
    ]
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def _from_pattern(pattern: str, files: Sequence[str], panels: int) -> Labels:
    counts = np.full((len(files), panels), np.nan)
    try:
        for row, match in enumerate(map(re.compile(pattern).search, files)):
            if match:
                counts[row] = np.array(match.groups(), dtype=float).reshape(panels)
    except (re.error, ValueError):
        counts[:] = np.nan
    if np.isnan(counts).all():
        raise InputError(
            f"--counts {pattern!r} finds no counts. Give a table, names, folders, none, or a regular expression "
            r"with one group for each panel, such as 'n(\d+)'."
        )
    return Labels(counts, f"the pattern {pattern}")


def _from_table(path: Path, index: FileIndex, panels: int, columns: Mapping[str, str]) -> Labels:
    table, found = read_image_table(path, index)
    files = found.iloc[:, 0].to_numpy()
    table, files = table[files >= 0], files[files >= 0]
    counts = np.full((len(index.files), panels), np.nan)
    by_colour, used = {}, []
    if panels == 1 and (colours := _colour_of_each_row(table, files)) is not None:
        column = table.iloc[:, _count_column(path, table, "count", columns, ("",))]
        for colour in np.unique(colours).tolist():
            by_colour[colour] = _counts_by_file(path, column[colours == colour], files[colours == colour], index)
        return Labels(counts, f"{column.name} for each colour in {path.name}", by_colour)
    if panels == 1:
        for colour, place in _colour_columns(path, table, columns).items():
            by_colour[colour] = _counts_by_file(path, table.iloc[:, place], files, index)
            used.append(table.columns[place])
    roles = {"count": ("",)} if panels == 1 else {"count_a": _SIDES[0], "count_b": _SIDES[1]}
    for panel, (role, sides) in enumerate(roles.items()):
        if by_colour and role not in columns and not _possible_columns(table, role, columns, sides):
            continue  # the colours' counts need no total
        place = _count_column(path, table, role, columns, sides)
        counts[:, panel] = _counts_by_file(path, table.iloc[:, place], files, index)
        used.append(table.columns[place])
    return Labels(counts, f"{' and '.join(used)} in {path.name}", by_colour)


def _counts_by_file(path: Path, column: pd.Series, files: np.ndarray, index: FileIndex) -> np.ndarray:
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


def _colour_columns(path: Path, table: pd.DataFrame, columns: Mapping[str, str]) -> dict[str, int]:
    """The place of each colour's column of counts: those that the user names, or else two or more so called."""
    named = [role for role in columns if role in COLOUR_ROLES]
    if named:
        return {role.removeprefix("count_"): _count_column(path, table, role, columns, ("",)) for role in named}
    places = {colour: place for place, name in enumerate(table.columns) if (colour := colour_in(name))}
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


def _count_column(path: Path, table: pd.DataFrame, role: str, columns: Mapping[str, str], sides: Sequence[str]) -> int:
    places = _possible_columns(table, role, columns, sides)
    if len(places) == 1:
        return places[0]
    name = columns.get(role, role)
    hint = suggestion(name, table.columns) if role in columns else ""
    remedy = f"Its columns are {', '.join(table.columns[:30])}. Give --column {role}=NAME."
    if places:
        raise _BadLabels(f"{path} has several columns that could be {name}.{hint} {remedy}")
    raise InputError(f"{path} has no column for {name}.{hint} {remedy}")


def labels_in_names(files: Sequence[str], measured: np.ndarray, counts: str) -> Labels | None:
    """A name may hold many numbers. The count is the one that is called so, or else that the pixels agree with."""
    fields, called = _numbers_in_names(files, counts)
    chosen: list[str] = []
    for seen in measured.T:
        agreement = {key: np.mean(values == seen) for key, values in fields.items() if key not in chosen}
        is_forced = counts != "auto" and len(fields) <= 2 * measured.shape[1]
        # Agreement means little unless it beats what those numbers would score in any order.
        usable = [
            key
            for key, share in agreement.items()
            if is_forced
            or called[key] > len(files) / 2
            or share == 1
            or share >= max(_LEAST_AGREEMENT, 3 / len(files), 1.5 * _by_luck(fields[key], seen))
        ]
        if not usable:
            if counts == "auto":
                return None
            raise InputError(
                rf"Cannot tell which number in the {counts} is the count. Give a pattern, as in --counts 'n(\d+)'."
            )
        chosen.append(max(usable, key=lambda key: (called[key] > len(files) / 2, agreement[key])))
    return Labels(np.column_stack([fields[key] for key in chosen]), " and ".join(chosen))


def _numbers_in_names(files: Sequence[str], counts: str) -> tuple[dict[str, np.ndarray], Counter[str]]:
    """Each file's number at each place in its path, and in how many paths that number is called a count."""
    fields: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(files), np.nan))
    called: Counter[str] = Counter()
    kinds = {"auto": ("file", "folder"), "names": ("file",), "folders": ("folder",)}.get(counts, ())
    for row, file in enumerate(files):
        folders, _, name = file.rpartition(".")[0].rpartition("/")
        for kind in kinds:
            text = name if kind == "file" else folders
            numbers = list(re.finditer(r"(?:([a-z]+)[-_ =]?)?(\d+)[-_ ]?(?=(dots|items)?)", text.lower()))[:8]
            for place, match in enumerate(numbers):
                word_before, digits, word_after = match.groups()
                for key in (
                    f"number {place + 1} in the {kind} names",
                    f"number {len(numbers) - place} from the end of the {kind} names",
                ):
                    fields[key][row] = float(digits[:9])
                    if word_before in _COUNT_PREFIXES or word_after:
                        called[key] += 1
    return fields, called


def _by_luck(a: np.ndarray, b: np.ndarray) -> float:
    return float((pd.Series(a).value_counts() * pd.Series(b).value_counts()).sum() / len(a) ** 2)


def stated_pairs(
    folder: Path, index: FileIndex, pairs: str | Path | None, columns: Mapping[str, str]
) -> np.ndarray | None:
    """(pairs, 2) files, with -1 for one that the folder lacks. A `pairs.csv` in the folder is used unasked."""
    path = Path(pairs) if pairs else folder / "pairs.csv"
    try:
        table, found = read_image_table(path, index)
    except InputError:
        if pairs:
            raise
        return None
    keys = [column_key(name) for name in table.columns]
    named = [column_key(columns.get(role, role)) for role in ("file_a", "file_b")]
    places = [keys.index(key) for key in named if key in keys]
    if len(places) < 2 and not columns.keys() & {"file_a", "file_b"}:
        places = sorted(found.columns, key=lambda place: (bool(re.search("right|second|2$|b$", keys[place])), place))
    if len(places) != 2 or not set(places) <= set(found.columns):
        if not pairs:
            return None
        raise InputError(f"{path} needs two columns of image names. Give --column file_a=NAME --column file_b=NAME.")
    files = found[places].to_numpy()
    return files[(files >= 0).any(axis=1)]
