"""The rows of a table that a model is fitted to, and the checks that they suit it."""

import re

import pandas as pd

from numerosity.analysis.mixed.formula import STAND_IN, Formula
from numerosity.analysis.mixed.variables import Variable
from numerosity.analysis.trials import find_reused_ids, score_code
from numerosity.errors import InputError

MOST_LEVELS = 200


def complete_rows(model: Formula, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows that lack no value, and notes for the report.

    The columns are the stand-in variables, with the count of successes in `yes` and of failures in `no`.
    """
    successes, failures, notes = _response_counts(model)
    columns = {name: variable.values for name, variable in model.variables.items()}
    rows = pd.DataFrame(columns | {"yes": successes, "no": failures}).dropna()
    rows = rows[rows["yes"] + rows["no"] > 0]
    if rows.empty:
        raise InputError(f"No row has a value in every column of the formula {model.text!r}.")
    if len(rows) < len(table):
        notes.append(
            f"{len(table) - len(rows):,} of {len(table):,} rows lack a choice or a predictor, and are left out."
        )
    _check_predictors(model, rows)
    return rows, notes


def _response_counts(model: Formula) -> tuple[pd.Series, pd.Series, list[str]]:
    """Each row's successes and failures, and a note on which word is the success."""
    response = model.successes
    if model.failures is None:
        successes = _outcome(response)
        notes = []
        if response.values.dtype != float and successes.any():
            success_word = response.values[successes == 1].iloc[0]
            notes.append(f"The model is of the chance that {response.label} is {success_word!r}.")
        return successes, 1 - successes, notes
    successes, failures = response.values, model.failures.values
    is_invalid = (successes < 0) | (failures < 0) | (successes % 1 > 0) | (failures % 1 > 0)
    if is_invalid.any():
        raise InputError(
            f"{response.label} needs whole counts of successes and failures, from 0 upwards, "
            f"but gives {successes[is_invalid].iloc[0]:g} and {failures[is_invalid].iloc[0]:g}."
        )
    return successes, failures, []


def _check_predictors(model: Formula, rows: pd.DataFrame) -> None:
    for name in re.findall(STAND_IN, model.fixed):
        levels = rows[name].nunique()
        if levels == 1 and f"offset({name})" not in model.fixed:
            raise InputError(f"{model.spelled(name)} is the same in every row. Take it out of the formula.")
        if rows[name].dtype != float and levels > MOST_LEVELS:
            raise InputError(
                f"A fixed factor may have {MOST_LEVELS} different labels, and {model.spelled(name)} has {levels:,}. "
                "Take it out of the formula, or check that the column holds what you expect."
            )


def _outcome(variable: Variable) -> pd.Series:
    """1 for a success and 0 for a failure. Any other word among scores, such as `timeout`, is NaN."""
    values = variable.values
    if isinstance(values.dtype, pd.CategoricalDtype):
        times_used = {str(word).casefold(): count for word, count in values.value_counts().items() if count}
        code = score_code(times_used)
        if code:
            return values.astype(object).map(lambda word: code.get(str(word).casefold())).astype(float)
        if len(values.cat.categories) == 2:  # as in R, the second level is the success
            return values.cat.codes.where(values.notna()).astype(float)
    elif values.dropna().isin((0, 1)).all():
        return values
    seen = ", ".join(str(value) for value in values.dropna().unique()[:6])
    raise InputError(
        f"The response {variable.label} must be 0 or 1, or one of two words, but holds {seen}. "
        "For counts write cbind(correct, total - correct) ~ ..."
    )


def check_reused_ids(model: Formula, table: pd.DataFrame) -> list[str]:
    """Labs number the animals of each group from 1. A formula then takes several animals for one."""
    groupings = {grouping for _, grouping in model.random}
    if len(groupings) != 1:
        return []
    grouping = groupings.pop()
    if grouping not in model.variables or model.variables[grouping].label.startswith("same("):
        return []
    variable = model.variables[grouping]
    responses = set(model.successes.columns)
    if model.failures:
        responses.update(model.failures.columns)
    reuse = find_reused_ids(variable.values[table.index].cat.codes.to_numpy(), table.drop(columns=list(responses)))
    if reuse.certain:
        raise InputError(
            f"The same {variable.label} occurs under more than one {reuse.certain[0]}. If these are different "
            f"individuals whose IDs were reused, write (1 | {reuse.certain[0]}:{variable.label}). If they are the "
            f"same, write (1 | same({variable.label}))."
        )
    if not reuse.possible:
        return []
    nested = " or ".join(f"(1 | {column}:{variable.label})" for column in reuse.possible)
    return [
        f"Each {variable.label} is taken to be one individual under all values of {', '.join(reuse.possible)}. "
        f"If IDs were reused for different individuals, write {nested}."
    ]
