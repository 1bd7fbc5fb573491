"""What a folder or a table says about a user's cards: which images, their pairs, and their intended counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from numerosity.cues.image_files import find_images
from numerosity.errors import names_in, require_choice
from numerosity.readers.colour_labels import COLOUR_ROLES
from numerosity.readers.columns import column_key
from numerosity.readers.file_index import NO_FILE, FileIndex
from numerosity.readers.image_labels import (
    Labels,
    OptionNames,
    counts_by_file,
    named_labels,
    stated_labels,
    stated_pairs,
    tables_in,
)
from numerosity.readers.image_table import read_image_table
from numerosity.settings import Settings

_OPTIONS = OptionNames("--set counts=", "--set column={role}=NAME", "--set column=file_a=NAME,file_b=NAME")
_SIDE_COUNTS = ("count_a", "count_b")
_FILE_ROLES = ("file_a", "file_b")


class CardOptions(Settings):
    """How to read folders. `counts`, `panels` and `column` are as for `audit`."""

    counts: str | Path = "auto"
    panels: Literal[1, 2] = 1
    column: str | list[str] | dict[str, str] = ""
    equally_wide: bool = True  # images of different sizes are shown at one width, not pixel for pixel

    def columns_by_role(self) -> dict[str, str]:
        if isinstance(self.column, dict):
            columns = self.column
        else:
            texts = names_in(self.column) if isinstance(self.column, str) else self.column
            columns = {role: name for role, _, name in (text.partition("=") for text in texts)}
        for role in columns:
            require_choice("column role", role, ("count", *_SIDE_COUNTS, *_FILE_ROLES, *COLOUR_ROLES))
        return columns


@dataclass(frozen=True)
class ListedPairs:
    table_name: str
    files: np.ndarray  # (pairs, 2) places among the folder's files, or NO_FILE
    counts: dict[str, float] = field(default_factory=dict)  # by file, from the columns count_a and count_b
    has_other_columns: bool = False  # beside the two of file names

    @property
    def are_within_images(self) -> bool:
        """An image that is paired with itself holds both sides, in two colours."""
        return bool((self.files[:, 0] == self.files[:, 1]).all())


@dataclass(frozen=True)
class CardFiles:
    """All that is known before any image is read, so that a bad table is refused at once."""

    folder: Path
    files: list[str]
    counts: str  # where the intended counts are, as `audit` takes it
    stated_labels: Labels | None
    listed_pairs: ListedPairs | None
    only_labelled: bool  # a table of counts has chosen the images

    def labels(self, images: pd.DataFrame) -> Labels | None:
        """The stated labels, or else those in the files' names, which are judged against the measured `images`."""
        if self.stated_labels or self.counts == "none":
            return self.stated_labels
        return named_labels(self.files, images, self.counts, _OPTIONS)


def read_card_files(path: Path, options: CardOptions) -> CardFiles:
    """`path` is a folder, or a table that stands for the images that it names, which lie in its folder or below."""
    columns = options.columns_by_role()
    folder = path if path.is_dir() else path.parent
    files = find_images(folder)
    index = FileIndex(files)
    if path.is_dir():
        is_table_of_counts = False
        pairs_table = next((table for table in tables_in(folder) if table.stem.lower() == "pairs"), None)
    else:
        is_table_of_counts = options.panels == 2 or _columns_of_files(path, index) == 1
        pairs_table = None if is_table_of_counts else path
    listed_pairs = None
    if pairs_table and options.panels == 1:
        listed_pairs = _listed_pairs(pairs_table, index, columns)

    counts = str(path if is_table_of_counts else options.counts)
    roles_of_pairs = _FILE_ROLES if options.panels == 2 else (*_FILE_ROLES, *_SIDE_COUNTS)
    label_columns = {role: name for role, name in columns.items() if role not in roles_of_pairs}
    labels = stated_labels(folder, index, counts, options.panels, label_columns, _OPTIONS)
    return CardFiles(folder, files, counts, labels, listed_pairs, only_labelled=is_table_of_counts)


def _columns_of_files(path: Path, index: FileIndex) -> int:
    _, named_files = read_image_table(path, index)
    return named_files.shape[1]


def _listed_pairs(path: Path, index: FileIndex, columns: Mapping[str, str]) -> ListedPairs | None:
    files = stated_pairs(path.parent, index, path, columns, _OPTIONS)
    if files is None:
        return None
    listed = ListedPairs(path.name, files)
    if listed.are_within_images:
        return listed
    table, named_files = read_image_table(path, index)
    named_files = named_files.loc[:, [_column_with(side, named_files) for side in files.T]]
    counts = _counts_of_sides(path, table, named_files.to_numpy(), index, columns)
    return ListedPairs(path.name, files, counts, has_other_columns=table.shape[1] > 2)


def _column_with(files: np.ndarray, named_files: pd.DataFrame) -> int:
    """The column of the table that names these files, in this order."""
    wanted = files[files != NO_FILE]
    return next(place for place, named in named_files.items() if np.array_equal(named[named != NO_FILE], wanted))


def _counts_of_sides(
    path: Path, table: pd.DataFrame, files: np.ndarray, index: FileIndex, columns: Mapping[str, str]
) -> dict[str, float]:
    """Each file's intended count, if the table has `count_a` or `count_b`. `files` are those of its rows."""
    keys = [column_key(name) for name in table.columns]
    count_cells, counted_files = [], []
    for role, side in zip(_SIDE_COUNTS, files.T, strict=True):
        key = column_key(columns.get(role, role))
        if key in keys:
            count_cells.append(table.iloc[side != NO_FILE, keys.index(key)])
            counted_files.append(side[side != NO_FILE])
        elif role in columns:
            require_choice("column", columns[role], table.columns)
    if not count_cells:
        return {}
    counts = counts_by_file(path, pd.concat(count_cells), np.concatenate(counted_files), index)
    return pd.Series(counts, index.files).dropna().to_dict()
