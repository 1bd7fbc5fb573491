"""What an analysis provides."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from numerosity.analysis.choices.options import FitOptions
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.tasks import Reading
from numerosity.results.tables import Tables
from numerosity.results.trial_table import TrialTable
from numerosity.tasks.analyses import AnalysisName


@dataclass(frozen=True)
class Analysis:
    suits: Callable[[Rows], bool]  # whether a table's columns call for it
    read: Callable[[Reading], TrialTable]
    fit: Callable[[TrialTable, FitOptions], Tables]  # for one condition
    uses_cues: bool = True


def analysis_named(name: AnalysisName) -> Analysis:
    return import_module(f"numerosity.tasks.analyses.{name}").ANALYSIS
