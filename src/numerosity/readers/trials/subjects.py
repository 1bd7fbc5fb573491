"""Whose trial each row is."""

from shlex import quote

import numpy as np
import pandas as pd

from numerosity.analysis.trials import POOLED, find_reused_ids
from numerosity.errors import InputError
from numerosity.readers.columns import bare_key
from numerosity.readers.trials.rows import Rows
from numerosity.wording import some

_PASSING = ("session", "block", "phase", "test", "day", "date", "run", "trial", "stage")
"""One individual goes through many values of these."""


def read_subjects(rows: Rows, by: list[str]) -> pd.Series | None:
    """None if all rows are one subject's. `by` has the columns whose values are analysed apart."""
    given = rows.options.column.get("subject")
    if given == "":
        return None
    stems = rows.file_stems
    if not given and not rows.find("subject"):
        assumption = "all rows are taken as one subject's" if stems is None else "each file is one subject"
        rows.notes.append(f"No column names the subject, so {assumption}. If one does, give --column subject=NAME.")
        return stems
    subjects = read_ids(rows, "subject")
    if stems is not None:  # PsychoPy's dialog may have been left blank
        is_unnamed = (subjects == "").groupby(stems, observed=True).transform("all")
        subjects = subjects.astype(object).where(~is_unnamed, stems.astype(object)).astype("category")
    if (subjects == "").mean() > 0.5:
        raise InputError(
            f"Most rows have no {rows.used['subject']}, from {rows.place((subjects == '').idxmax())}. Fill it in on "
            "every row, or give --column subject= with no name to take all rows as one subject's."
        )
    rows.drop(subjects == "", "no subject")
    subjects = subjects.loc[rows.table.index].cat.remove_unused_categories()
    if not given:
        _refuse_reused_ids(rows, subjects, by)
    return subjects.cat.rename_categories({POOLED: f"{POOLED} (a subject)"})


def read_ids(rows: Rows, role: str) -> pd.Series:
    """`--column subject=group+id` names an individual by several columns."""
    given = rows.options.column.get(role, "")
    if "+" not in given or given in rows.table:
        return rows.labels(rows.need(role), ignore_case=False)
    rows.used[role] = given
    names = [rows.named(name.strip(), f"--column {role}") for name in given.split("+")]
    return joined_labels([rows.labels(name, ignore_case=False) for name in names])


def joined_labels(parts: list[pd.Series]) -> pd.Series:
    """Labels such as `wolves/3`."""
    codes, combinations = pd.MultiIndex.from_arrays(parts).factorize()
    names = pd.Series(["/".join(combination) for combination in combinations], dtype="category")
    return names.iloc[codes].set_axis(parts[0].index)


def _refuse_reused_ids(rows: Rows, subjects: pd.Series, by: list[str]) -> None:
    name, ids = rows.used["subject"], subjects.cat.categories
    as_they_are = f"--column {quote(f'subject={name}')}"
    spelt_alike = ids[ids.str.casefold().duplicated(keep=False)]
    if spelt_alike.size:
        raise InputError(f"{name} holds {some(spelt_alike)}. Spell them alike or, if they differ, give {as_they_are}.")

    def option(column: str) -> str:
        return f"--column {quote(f'subject={column}+{name}')}"

    individuals = joined_labels([subjects, *map(rows.labels, by)]) if by else subjects
    others = [column for column in rows.table if column not in rows.used.values() and bare_key(column) not in _PASSING]
    reuse = find_reused_ids(np.asarray(individuals.cat.codes), rows.table[others])
    if reuse.certain:
        raise InputError(
            f"The same {name} occurs under more than one {reuse.certain[0]}. If IDs were reused for different "
            f"individuals, give {option(reuse.certain[0])}. If they are the same individuals, give {as_they_are}."
        )
    for column in reuse.possible:
        rows.notes.append(
            f"Each {name} is taken to be one individual under every {column}. If not, give {option(column)}."
        )
