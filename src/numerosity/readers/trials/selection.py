"""Keep the rows that `--where` and the table's own flags ask for."""

import operator
import re

import pandas as pd

from numerosity.errors import InputError
from numerosity.readers import cells
from numerosity.readers.columns import bare_key
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.words import flag_values
from numerosity.wording import some

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DROPPING_VALUE = {"include": 0, "included": 0, "exclude": 1, "excluded": 1}


def keep_wanted_rows(rows: Rows) -> None:
    mentioned = set()
    for condition in rows.options.where:
        match = re.fullmatch(r"(.+?)\s*(!=|<=|>=|==?|<|>)\s*(.*)", condition.strip())
        if not match:
            raise InputError(f"--where {condition!r} is not understood. Write it as in phase=test or 'rt>=0.2'.")
        name, sign, value = rows.named(match[1], "--where"), match[2], match[3].strip("'\"")
        mentioned.add(name)
        if sign != "!=":
            rows.filtered.add(name)
        rows.drop(~_meets(rows, name, sign, value), f"outside --where {condition}")
    for name in rows.table.columns:
        if name not in mentioned and bare_key(name) in _DROPPING_VALUE:
            rows.drop(flag_values(rows, name) == _DROPPING_VALUE[bare_key(name)], f"left out by the column {name}")


def _meets(rows: Rows, name: str, sign: str, value: str) -> pd.Series:
    if sign in _COMPARISONS:
        if not re.fullmatch(r"-?\d*\.?\d+", value):
            raise InputError(f"--where {name}{sign} needs a number, not {value!r}.")
        return _COMPARISONS[sign](rows.numbers(name), float(value))
    labels = rows.labels(name)
    present = {text.casefold(): text for text in labels.cat.categories}
    wanted = [value] if value.casefold() in present else value.split(",")
    wanted = list(cells.labels(pd.Series(wanted, dtype=object)).str.casefold())
    absent = [word for word in wanted if word and word not in present]
    if absent:
        raise InputError(f"--where: no row has {absent[0]!r} in {name}. It holds {some(present.values())}.")
    is_listed = labels.isin([present.get(word) for word in wanted])
    return ~is_listed if sign == "!=" else is_listed
