"""The columns whose values are analysed apart."""

import pandas as pd

from numerosity.errors import InputError
from numerosity.readers.columns import bare_key
from numerosity.readers.trials.phases import phase_column
from numerosity.readers.trials.rows import Rows
from numerosity.wording import some

MOST_CONDITIONS = 1000
_MODEL_LABELS = ("model", "network", "trainedon", "testedon")


def condition_columns(rows: Rows) -> list[str]:
    """Those of `--by`. By default, a model's trials are split by what it was trained and tested on."""
    if rows.options.by is not None:
        names = [rows.named(name, "--by") for name in rows.options.by]
    else:
        keys = {*_MODEL_LABELS, "start"} if "trained_on" in rows.table else set(_MODEL_LABELS)
        names = [name for name in rows.unused_columns() if bare_key(name) in keys - rows.formula_keys]
        names = [name for name in names if rows.labels(name).nunique() > 1]
    conditions = len(condition_labels(rows, names).drop_duplicates()) if names else 1
    if conditions > MOST_CONDITIONS:
        raise InputError(
            f"{some(names)} make {conditions:,} conditions, and the limit is {MOST_CONDITIONS:,}. Give another --by."
        )
    return names


def with_phases(rows: Rows, names: list[str], subjects: pd.Series | None) -> list[str]:
    """The condition columns, and the phase if the trials that are left have several."""
    phase = phase_column(rows, subjects)
    if phase is None or phase in names:
        return names
    rows.notes.append(f"The phases in {phase} were analysed apart. To pool them, give --by none or --column phase=.")
    return [*names, phase]


def condition_labels(rows: Rows, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame({name: rows.labels(name) for name in names}, index=rows.table.index)
