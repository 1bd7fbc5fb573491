"""`analyze`: fit anyone's choices, estimates or spike counts, and say what drove them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from numerosity.api.parameters import Names, OnCommandLine, OutFolder
from numerosity.api.result import Result
from numerosity.choices import Link
from numerosity.tasks.analyses import AnalysisName

if TYPE_CHECKING:
    from pandas import DataFrame


class AnalysisResult(Result):
    """The tables of `analyze`. docs/analyze.md says which task has which."""

    coefficients: "DataFrame"
    group: "DataFrame"
    verdicts: "DataFrame"
    evidence: "DataFrame"
    by_ratio: "DataFrame"
    by_distance: "DataFrame"
    bisection: "DataFrame"
    shares: "DataFrame"
    tukey: "DataFrame"
    by_count: "DataFrame"
    neurons: "DataFrame"
    tuning_curves: "DataFrame"
    tuning_fits: "DataFrame"
    tuning_widths: "DataFrame"
    models: "DataFrame"
    random_effects: "DataFrame"
    criterion: "DataFrame"
    learning_curve: "DataFrame"
    plan: "DataFrame"
    power: "DataFrame"
    power_curve: "DataFrame"
    dropped: "DataFrame"
    set_aside: "DataFrame"
    columns: "DataFrame"


def analyze(
    table: "str | Path | DataFrame",
    *,
    out: OutFolder = None,
    task: AnalysisName | None = None,
    column: Annotated[Mapping[str, str] | Names | None, OnCommandLine("ROLE=NAME", repeats=True)] = None,
    responses: Annotated[Mapping[Any, str] | Names | None, OnCommandLine("f=a,j=b", repeats=True)] = None,
    where: Annotated[Names | None, OnCommandLine("CONDITION", repeats=True)] = None,
    by: Annotated[Names | None, OnCommandLine("COLUMNS", repeats=True)] = None,
    decimal: Literal[".", ","] | None = None,
    rule: Literal["more", "less"] | None = None,
    cues: Annotated[Names | None, OnCommandLine("NAMES", repeats=True)] = None,
    images: Annotated[str | Path | None, OnCommandLine("DIR")] = None,
    panels: Literal[1, 2] = 1,
    keep_outliers: bool = False,
    lapse: float | None = None,
    side_bias: bool = True,
    anchors: Annotated[str | Sequence[float] | None, OnCommandLine("2,8")] = None,
    alpha: float = 0.01,
    formula: Annotated[Names | None, OnCommandLine("FORMULA", repeats=True)] = None,
    link: Link = "logit",
    quadrature: int = 1,
    criterion: Annotated[str | None, OnCommandLine("8/10")] = None,
    least_trials: int = 20,
    subjects: int | None = None,
    trials: int | None = None,
    weber: float = 0.25,
    simulations: int = 200,
    seed: int = 0,
    progress: bool = True,
) -> AnalysisResult:
    """Fit a table of choices, estimates or spike counts, and say whether number or a cue drove them.

    Args:
        table: A CSV, TSV, xlsx or jsPsych JSON file, a folder of them, or in Python a DataFrame.
        out: A new or empty folder for the tables and the report.
        task: The kind of table. By default, its columns decide.
        column: The table's own name for a role, as in `count_a=LeftN`.
        responses: What each key or word means, as in `f=a,j=b`, `s=few,l=many` or `1=correct,2=incorrect`.
        where: A condition that a row must meet, as in `phase=test` or `rt>=0.2`.
        by: Columns whose values are analysed apart.
        decimal: The decimal mark, for a column in which `1.234` could mean either.
        rule: Which number the subjects were to pick.
        cues: The cues that the verdict weighs. By default, the known ones in the table.
        images: The folder of the images that the table names. The cues are then measured from them.
        panels: How many arrays each image holds.
        keep_outliers: Take codes such as 999, and likely slips of typing, as real values.
        lapse: The share of trials that are guesses. By default it is estimated.
        side_bias: Fit each Weber fraction beside a bias toward a side or a style of display.
        anchors: The numbers taught as few and many. By default, the smallest and largest shown.
        alpha: The significance level of the criterion for number-selective neurons.
        formula: A binomial mixed model, as in `correct ~ ratio + (1 | subject)`. Several are compared.
        link: The link function of those models.
        quadrature: Their number of quadrature points, lme4's nAGQ.
        criterion: Count the trials to this many correct in a running window.
        least_trials: The trials that must be made before the criterion counts.
        subjects: Plan an experiment with the table's pairs, for this many subjects.
        trials: Plan it for this many trials each.
        weber: The Weber fraction of the number user in a plan.
        simulations: The number users simulated for each figure of a plan.
        seed: Decides a plan's simulations, and how a neuron's trials are halved and shuffled.
        progress: Show a progress bar while many images or conditions are worked on.

    Returns:
        The fits of each subject and their pool in `coefficients`, the population's in `group`, and the `verdicts`.

    Example:
        >>> import numerosity, pandas
        >>> trials = pandas.DataFrame({"count_a": [8, 16] * 20, "count_b": [16, 8] * 20, "correct": [1, 1, 1, 0] * 10})
        >>> estimates = numerosity.analyze(trials).coefficients.set_index("term")["estimate"]
        >>> print(estimates["accuracy"])
        75.0
    """
    options = dict(locals())
    from numerosity.api.execute import execute
    from numerosity.tasks.analyses.work import analysis_work

    return execute(analysis_work(table, task, options, progress), AnalysisResult, out, progress)
