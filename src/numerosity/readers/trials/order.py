"""The order in which each subject made the trials, which a criterion of learning depends on."""

import re

import numpy as np
import pandas as pd

from numerosity.errors import InputError
from numerosity.readers.natural_order import natural_key
from numerosity.readers.trials.rows import Rows

_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})")
# The fewest columns that leave no two trials of a subject alike give the order.
_ORDERINGS = (
    ("trial",),
    ("session", "trial"),
    ("date", "trial"),
    ("date", "session", "trial"),
    ("block", "trial"),
    ("session", "block", "trial"),
    ("date", "block", "trial"),
    ("date", "session", "block", "trial"),
)


def trial_order(rows: Rows, subjects: pd.Series | None) -> pd.Index:
    """The index of the rows, sorted by date, session, block and trial where the table has them."""
    index = rows.table.index
    ranks = pd.DataFrame({"subject": 0 if subjects is None else subjects.loc[index].cat.codes}, index)
    for role in ("date", "session", "block", "trial"):
        for name in rows.candidates(role)[:1]:
            column_ranks = _ranks(rows, name)
            if column_ranks is not None:
                ranks[role] = column_ranks
    roles = _ordering(ranks)
    if "block" in roles and _lie_together(ranks[["subject", *roles[:-1]]]):
        # A block's number may be its kind, in an order of each subject's own.
        ranks["block"] = ranks.groupby(["subject", *roles[:-1]], sort=False).ngroup()
    return ranks.sort_values(list(roles), kind="stable").index if roles else index


def _ordering(ranks: pd.DataFrame) -> tuple[str, ...]:
    for roles in _ORDERINGS:
        if set(roles) <= set(ranks) and not ranks.duplicated(["subject", *roles]).any():
            return roles
    return tuple(role for role in ("date", "session") if role in ranks)


def _lie_together(keys: pd.DataFrame) -> bool:
    """Whether the rows of each key follow one another."""
    stretches = (keys != keys.shift()).any(axis=1).sum()
    return bool(stretches == len(keys.drop_duplicates()))


def _ranks(rows: Rows, name: str) -> np.ndarray | None:
    """Each row's place among the column's values. None for labels that have no order, such as `morning`."""
    labels = rows.labels(name)
    texts = list(labels.cat.categories)
    if "" in texts:
        return None
    dates = [match for match in map(_DAY_AND_MONTH.fullmatch, texts) if match]
    if len(dates) == len(texts):
        order = _order_of_dates(rows, name, np.array([match.groups() for match in dates], dtype=int))
    else:
        keys = [natural_key(text) for text in texts]
        if len({key[::2] for key in keys}) > 1:
            return None
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
    return np.argsort(order)[labels.cat.codes]


def _order_of_dates(rows: Rows, name: str, parts: np.ndarray) -> np.ndarray:
    """`parts` has the three numbers of each date, in the order in which the dates first appear."""
    first, second, year = parts.T
    orders = [np.lexsort((day, month, year)) for day, month in ((first, second), (second, first)) if month.max() <= 12]
    as_they_appear = np.arange(len(parts))
    if not orders or any(np.array_equal(order, as_they_appear) for order in orders):
        return as_they_appear
    if not np.array_equal(orders[0], orders[-1]):
        raise InputError(
            f"The dates in {name} of {rows.name} may have the day or the month first, and the order of the sessions "
            "depends on it. Write them as 2024-03-01, or give --column date= with no name to keep the rows' order."
        )
    return orders[0]
