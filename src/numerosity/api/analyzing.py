"""`analyze`: fit anyone's choices, estimates or spike counts, and say what drove them."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from numerosity.analysis.choices.options import FitOptions, Link
from numerosity.api.result import Result, load
from numerosity.errors import require_choice, require_seed
from numerosity.readers.trials.options import TableOptions
from numerosity.results.run import Run
from numerosity.runs.files import plain
from numerosity.runs.folder import Out, run_folder
from numerosity.tasks.analyses import ANALYSES, AnalysisName
from numerosity.tasks.table_analysis import TableAnalysis

Names = str | Sequence[str]


def analyze(
    table: str | Path | pd.DataFrame,
    *,
    out: Out | None = None,
    task: AnalysisName | None = None,
    column: Mapping[str, str] | Names | None = None,
    responses: Mapping[Any, str] | Names | None = None,
    where: Names | None = None,
    by: Names | None = None,
    decimal: Literal[".", ","] | None = None,
    rule: Literal["more", "less"] | None = None,
    cues: Names | None = None,
    images: str | Path | None = None,
    panels: int = 1,
    keep_outliers: bool = False,
    lapse: float | None = None,
    side_bias: bool = True,
    anchors: str | Sequence[float] | None = None,
    alpha: float = 0.01,
    formula: Names | None = None,
    link: Link = "logit",
    quadrature: int = 1,
    criterion: str | None = None,
    least_trials: int = 20,
    subjects: int | None = None,
    trials: int | None = None,
    weber: float = 0.25,
    simulations: int = 200,
    seed: int = 0,
    progress: bool = True,
) -> Result:
    """Say how sharp a discrimination is, and whether number or a cue drove it, for each subject and the group.

    Args:
        table: A CSV, TSV, xlsx or jsPsych JSON file, a folder of them, or a DataFrame.
        out: A new or empty folder for the tables and the report. Without it, nothing is written.
        task: `comparison`, `bisection`, `estimation`, `neurons`, `scores` or `plan`. By default, the columns decide.
        column: The table's own name for each role, as in `count_a=LeftN`.
        responses: What each key or word means, as in `f=a,j=b`, `s=few,l=many` or `1=correct,2=incorrect`.
        where: Conditions that a row must meet, as in `phase=test` or `rt>=0.2`.
        by: Columns whose values are analysed apart.
        decimal: `.` or `,`, for a column in which `1.234` could mean either.
        rule: `less`, if the subjects were to pick the smaller number.
        cues: The cues that the verdict weighs. By default, the known ones in the table.
        images: The folder of the images that the table names. The cues are then measured from them.
        panels: 2 if each image holds both arrays.
        keep_outliers: Take codes such as 999, and likely slips of typing, as real values.
        lapse: The share of trials that are guesses. By default it is estimated.
        side_bias: Fit each Weber fraction beside a bias toward a side or a style of display.
        anchors: The numbers taught as few and many. By default, the smallest and largest shown.
        alpha: Of the criterion for number-selective neurons.
        formula: Binomial mixed models to fit and compare, as in `correct ~ ratio + (1 | subject)`.
        link: Of those models: `logit`, `probit` or `cloglog`.
        quadrature: Their number of quadrature points, lme4's nAGQ.
        criterion: Count the trials to this many correct in a running window, as in `8/10`.
        least_trials: The trials that must be made before the criterion counts.
        subjects: Plan an experiment with the table's pairs, for this many subjects.
        trials: The same, for this many trials each.
        weber: The Weber fraction of the number user in a plan.
        simulations: The number users simulated for each figure of a plan.
        seed: Decides a plan's simulations, and how a neuron's trials are halved and shuffled.
        progress: Show a progress bar while many images or conditions are worked on.
    """
    options = locals() | {"images": images and str(images), "seed": require_seed(seed)}
    if task is not None:
        require_choice("task", task, ANALYSES)
    elif subjects or trials:
        task = "plan"
    analysis = TableAnalysis(
        table if isinstance(table, pd.DataFrame) else Path(table).expanduser(),
        task,
        TableOptions.given({name: options[name] for name in TableOptions.model_fields}),
        FitOptions.given({name: options[name] for name in FitOptions.model_fields}),
        progress,
    )
    record = plain(analysis.settings())
    with run_folder(out, "analyze", record) if out is not None else nullcontext() as claimed:
        if claimed and claimed.is_finished:
            return load(claimed.path)
        tables = analysis.tables()
        result = Result(Result.concluded(Run("analyze", record, tables), analysis.facts(tables), ("dropped",)))
        if claimed:
            result.save_in(claimed)
    return result
