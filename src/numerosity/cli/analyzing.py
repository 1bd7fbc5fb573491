"""The command that analyses a table of trials."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import numerosity
from numerosity.cli.common import OutFolder, Progress, Seed, announce, with_folder

Many = list[str] | None


def analyze(
    table: Annotated[Path, Argument(help="A CSV, TSV, xlsx or jsPsych JSON file, or a folder of them.")],
    out: OutFolder = None,
    task: Annotated[
        str | None,
        Option(
            metavar="NAME", help="comparison, bisection, estimation, neurons, scores or plan. Default: by the columns."
        ),
    ] = None,
    column: Annotated[Many, Option(metavar="ROLE=NAME", help="The table's own name, as in count_a=LeftN.")] = None,
    responses: Annotated[Many, Option(metavar="f=a,j=b", help="What each key or word means.")] = None,
    where: Annotated[Many, Option(metavar="CONDITION", help="Keep some rows, as in phase=test or 'rt>=0.2'.")] = None,
    by: Annotated[Many, Option(metavar="COLUMNS", help="Analyse each value of these apart.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark, where 1.234 is unclear.")] = None,
    rule: Annotated[str | None, Option(metavar="more|less", help="Which number the subjects were to pick.")] = None,
    cues: Annotated[Many, Option(metavar="NAMES", help="The cues that the verdict weighs. Default: all.")] = None,
    images: Annotated[Path | None, Option(metavar="DIR", help="Measure the cues from the images named.")] = None,
    panels: Annotated[int, Option(metavar="1|2", help="How many arrays each image holds.")] = 1,
    keep_outliers: Annotated[bool, Option("--keep-outliers", help="Take codes such as 999 as real values.")] = False,
    side_bias: Annotated[bool, Option(help="Fit Weber fractions beside a bias toward a side.")] = True,
    lapse: Annotated[float | None, Option(metavar="SHARE", help="Fix the lapse rate. Default: estimated.")] = None,
    anchors: Annotated[str | None, Option(metavar="2,8", help="The numbers taught as few and many.")] = None,
    alpha: Annotated[float, Option(help="Of the criterion for number-selective neurons.")] = 0.01,
    formula: Annotated[Many, Option(help="A mixed model, as in 'correct ~ ratio + (1|subject)'. Repeat it.")] = None,
    link: Annotated[str, Option(metavar="logit|probit|cloglog", help="Of the mixed models.")] = "logit",
    quadrature: Annotated[int, Option(help="Their quadrature points, lme4's nAGQ.")] = 1,
    criterion: Annotated[str | None, Option(metavar="8/10", help="Count the trials to this running score.")] = None,
    least_trials: Annotated[int, Option(help="Trials to be made before the criterion counts.")] = 20,
    subjects: Annotated[int | None, Option(help="Plan an experiment with these pairs, for this many subjects.")] = None,
    trials: Annotated[int | None, Option(help="The same, for this many trials each.")] = None,
    weber: Annotated[float, Option(help="The Weber fraction of a plan's number user.")] = 0.25,
    simulations: Annotated[int, Option(help="Number users simulated for each figure of a plan.")] = 200,
    seed: Seed = 0,
    progress: Progress = True,
) -> None:
    """Fit a table of choices, estimates or spike counts, and say whether number or a cue drove them."""
    arguments = {name: None if value == [] else value for name, value in locals().items()}
    announce(numerosity.analyze(**with_folder(arguments, "analyze", table.resolve().stem)))
