"""The rows as a formula needs them: numbers as numbers, and every way to write "missing" as an empty cell."""

import re

import pandas as pd

from numerosity.analysis.trials import is_correct
from numerosity.readers.columns import column_key, role_ranks
from numerosity.readers.trials import scores
from numerosity.readers.trials.rows import Rows
from numerosity.results.trial_table import TrialTable


def formula_table(rows: Rows, trials: TrialTable | None) -> pd.DataFrame:
    """A formula may also use a column's role, and for a comparison `correct`, `chose_b`, `ratio` and `distance`."""
    table = rows.table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = rows.labels(name)  # the check for reused IDs reads every column
    sources = {name: name for name in table if column_key(name) in rows.formula_keys}
    unknown_keys = rows.formula_keys - set(map(column_key, table))
    for role, name in (rows.options.column | rows.used).items():
        if column_key(role) in unknown_keys and name in rows.table:
            sources[role] = name
    derived = _derived_columns(trials)
    for name, source in sources.items():
        is_called_score = "correct" in role_ranks(source)
        if _is_grouping(rows, name):
            table[name] = rows.labels(source, ignore_case=False).astype(object)  # so that 07 and 7 stay two animals
        elif (
            (source == rows.used.get("correct") or is_called_score)
            and "correct" in derived
            and _is_rescored(rows, source)
        ):
            table[name] = derived["correct"]
        elif is_called_score and scores.holds_side_words(rows, source):
            raise scores.side_is_no_score(rows, source)
        elif rows.is_numeric(source):
            table[name] = rows.numbers(source).drop(index=rows.blanked.get(source, []), errors="ignore")
        else:
            table[name] = rows.labels(source).astype(object).where(rows.is_filled(source), "")
    return table.join(derived[[name for name in derived if column_key(name) in unknown_keys and name not in table]])


def _is_rescored(rows: Rows, name: str) -> bool:
    """Whether the column's own cells are not the scores: it holds the correct side, or the codes of `--responses`."""
    has_own_codes = name == rows.used.get("correct") and bool(rows.options.responses)
    return has_own_codes or name == rows.used.get("correct_response")


def _is_grouping(rows: Rows, name: str) -> bool:
    groupings = re.findall(r"\|(.*?)(?:\)\s*\+|$)", "+".join(rows.options.formula))
    return any(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", grouping) for grouping in groupings)


def _derived_columns(trials: TrialTable | None) -> pd.DataFrame:
    if trials is None or "trials" in trials.table:
        return pd.DataFrame()
    table = trials.table
    if "wants_less" not in table:
        return table
    small, large = table[["count_a", "count_b"]].min(axis=1), table[["count_a", "count_b"]].max(axis=1)
    chose_b = (table["choice"] == "b").astype(float)
    return table.assign(correct=is_correct(table), chose_b=chose_b, ratio=small / large, distance=large - small)
