"""Read a lab's table, and run the analysis that suits it in each of its conditions."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from numerosity.analysis.choices.learning import learning_tables
from numerosity.analysis.choices.options import FitOptions
from numerosity.analysis.estimates import estimates_table
from numerosity.analysis.trials import POOLED, repeats
from numerosity.analysis.verdict import no_verdicts
from numerosity.errors import InputError, require_choice, require_seed
from numerosity.readers.columns import ROLES
from numerosity.readers.trials.conditions import condition_columns, condition_labels, with_phases
from numerosity.readers.trials.formulas import formula_table
from numerosity.readers.trials.options import TableOptions
from numerosity.readers.trials.phases import drop_practice
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.selection import keep_wanted_rows
from numerosity.readers.trials.sources import read_source
from numerosity.readers.trials.tasks import Reading
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.results.trial_table import TrialTable
from numerosity.runs.progress import advance, progress
from numerosity.runs.work import Conclusion, Work
from numerosity.tasks.analyses import ANALYSES, AnalysisName
from numerosity.tasks.analyses.protocol import analysis_named


def analysis_work(
    table: str | Path | pd.DataFrame, task: AnalysisName | None, options: Mapping[str, Any], show_progress: bool
) -> Work:
    """`options` are the arguments of `analyze`."""
    options = {**options, "seed": require_seed(options["seed"])}
    if options["images"] is not None:
        options["images"] = str(options["images"])
    if task is not None:
        require_choice("task", task, ANALYSES)
    elif options["subjects"] or options["trials"]:
        task = "plan"
    analysis = _TableAnalysis(
        table if isinstance(table, pd.DataFrame) else Path(table).expanduser(),
        task,
        TableOptions.given({name: options[name] for name in TableOptions.model_fields}),
        FitOptions.given({name: options[name] for name in FitOptions.model_fields}),
        show_progress,
    )
    return Work("analyze", "analyze", analysis.settings(), lambda outcomes: analysis.conclusion())


class _TableAnalysis:
    """Making one reads the table, so that bad input is refused before any folder is touched."""

    def __init__(
        self,
        table: Path | pd.DataFrame,
        task: AnalysisName | None,
        table_options: TableOptions,
        fit_options: FitOptions,
        show_progress: bool,
    ) -> None:
        self._table_options, self._fit_options, self._show_progress = table_options, fit_options, show_progress
        is_plan = task == "plan"
        rows = Rows(read_source(table, table_options, needs_responses=not is_plan), table_options)
        self._fingerprint = rows.fingerprint()
        keep_wanted_rows(rows)
        drop_practice(rows)
        by = [] if is_plan else condition_columns(rows)
        self._task, self._trials, self._rows = self._read(Reading(rows, by, show_progress), task)
        if not is_plan:
            by = with_phases(self._rows, by, self._trials.table.get("subject") if self._trials else None)
        self._labels = condition_labels(self._rows, by)
        self._for_formulas = formula_table(self._rows, self._trials) if table_options.formula else None

    def settings(self) -> dict[str, Any]:
        """All that decides the result, without the user's paths."""
        fingerprint, images = self._fingerprint, self._table_options.images
        if self._trials:  # with the cues, which may have come from images
            numbers = self._trials.table.select_dtypes("number").to_numpy()
            fingerprint += hashlib.sha256(numbers.tobytes()).hexdigest()[:8]
        source = {"table": self._rows.name, "images": images and Path(images).resolve().name}
        options = self._table_options.model_dump() | self._fit_options.model_dump()
        return {"task": self._task} | options | source | {"fingerprint": fingerprint}

    def conclusion(self) -> Conclusion:
        rows = self._rows
        dropped = [(reason, count) for reason, count in rows.dropped.items() if count]
        tables = self._by_condition() | {
            "dropped": pd.DataFrame(dropped, columns=["reason", "rows"]).astype({"rows": int}),
            "columns": pd.DataFrame(rows.used.items(), columns=["role", "column"]),
        }
        if rows.set_aside:
            tables["set_aside"] = pd.DataFrame(rows.set_aside, columns=["file", "row", "column", "value", "reason"])
        return Conclusion(tables, self._facts(tables), summary_tables=["dropped"])

    def _facts(self, tables: Tables) -> dict[str, Any]:
        trials = self._trials or TrialTable(pd.DataFrame())
        table = trials.table
        verdicts = tables["verdicts"]
        pooled = verdicts.loc[verdicts["subject"] == POOLED, "verdict"]
        return {
            "task": self._task,
            "verdict": pooled.iloc[0] if len(pooled) == 1 else None,
            "rows": self._rows.rows_read,
            "trials": round(repeats(table).sum()),
            "subjects": table["subject"].nunique() if "subject" in table else 1,
            "cues": trials.cues,
            "by": list(self._labels),
            "rule_is_less": float(table["wants_less"].mean()) if "wants_less" in table else 0.0,
            "notes": self._rows.notes,
        }

    def _read(self, reading: Reading, task: AnalysisName | None) -> tuple[AnalysisName | None, TrialTable | None, Rows]:
        """A formula needs only its own columns. A table that suits no task is then no error, unless one was meant."""
        rows, options = reading.rows, self._table_options
        task_options = (
            options.column.keys() - {"subject", "phase"},
            options.responses,
            options.criterion,
            options.images,
        )
        needs_task = bool(task or not options.formula or any(task_options))
        untouched = rows.copy()
        try:
            task = task or next((name for name in ANALYSES if analysis_named(name).suits(rows)), None)
            if task is None or not analysis_named(task).uses_cues:
                for role in options.column:
                    require_choice("--column role", role, ROLES)
            if task:
                return task, analysis_named(task).read(reading), rows
            if needs_task:
                raise InputError(
                    f"No column of {rows.name} is known as a count or a score. {rows.columns_sentence} Name them, as "
                    "in --column count_a=NAME --column count_b=NAME, --column count=NAME or --column correct=NAME, or "
                    "give a --formula."
                )
        except InputError as error:
            if needs_task:
                raise
            untouched.notes.append(f"Only the formulas were fitted. {error}")
        return None, None, untouched

    def _by_condition(self) -> Tables:
        names = list(self._labels)
        codes, conditions = pd.MultiIndex.from_frame(self._labels).factorize() if names else (0, [()])
        condition_of_row = pd.Series(codes, index=self._labels.index)

        def split(table: pd.DataFrame | None) -> dict[int, pd.DataFrame]:
            return {} if table is None else dict(iter(table.groupby(condition_of_row.loc[table.index].to_numpy())))

        trials, for_formulas = split(self._trials and self._trials.table), split(self._for_formulas)
        is_slow = len(conditions) > 1 and len(self._labels) > 100_000
        parts = []
        with progress(len(conditions), self._show_progress and is_slow):
            for code, values in enumerate(conditions):
                tables = self._fit(trials.get(code), for_formulas.get(code))
                if names:
                    tables = _with_condition(tables, dict(zip(names, values, strict=True)))
                parts.append(tables)
                advance("Fitting", 1)
        return stacked(parts)

    def _fit(self, trials: pd.DataFrame | None, for_formulas: pd.DataFrame | None) -> Tables:
        table_options, fit_options = self._table_options, self._fit_options
        empty = estimates_table([])
        parts = [{"coefficients": empty}, no_verdicts([] if self._task else [POOLED])]
        if self._task and self._trials and trials is not None:
            parts.append(analysis_named(self._task).fit(TrialTable(trials, self._trials.cues), fit_options))
            if table_options.criterion:
                parts.append(learning_tables(trials, table_options.criterion, fit_options.least_trials))
        if for_formulas is not None:
            from numerosity.analysis.mixed import formula_tables  # most analyses fit no formula

            parts.append(formula_tables(for_formulas, table_options.formula, fit_options.link, fit_options.quadrature))
        tables = stacked(parts)
        usual_columns_first = empty.columns.union(tables["coefficients"].columns, sort=False)
        return tables | {"coefficients": tables["coefficients"][usual_columns_first]}


def _with_condition(tables: Tables, values: dict[str, str]) -> Tables:
    """Each table gains `condition`, and the columns that it was split by unless it has its own of that name."""
    result: Tables = {}
    for name, table in tables.items():
        columns = {column: value for column, value in values.items() if column not in table}
        result |= labelled({name: table}, **columns | {"condition": " / ".join(values.values())})
    return result
