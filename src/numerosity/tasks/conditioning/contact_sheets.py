"""Join the sample images of several sets of cards into one contact sheet."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from numerosity.results.spacing import spaced

_IN_A_ROW = 6


class CardSheet(NamedTuple):
    table: pd.DataFrame  # row, set, title and picture
    pictures: dict[str, np.ndarray]


def as_one_row(sheet: CardSheet) -> CardSheet:
    """A spread of the images. The two sides of a pair stay together."""
    rows = np.arange(len(sheet.table))
    is_paired = sheet.table["title"].iloc[0].startswith("a: ")
    kept = rows[:_IN_A_ROW] if is_paired else spaced(rows, _IN_A_ROW)
    return CardSheet(sheet.table.iloc[kept].assign(row=0), sheet.pictures)


def joined_sheets(sheets: Mapping[str, CardSheet]) -> CardSheet:
    """A sheet with a single row has its name beside it."""
    tables = []
    all_pictures: dict[str, np.ndarray] = {}
    for place, (name, (table, pictures)) in enumerate(sheets.items()):
        if table["row"].nunique() == 1:
            table = table.assign(set=name.replace("/", "/ "))  # the space lets a long name wrap
        prefix = f"{place}-"
        all_pictures |= {prefix + picture: pictures[picture] for picture in table["picture"]}
        tables.append(table.assign(row=prefix + table["row"].astype(str), picture=prefix + table["picture"]))
    return CardSheet(pd.concat(tables, ignore_index=True), all_pictures)
