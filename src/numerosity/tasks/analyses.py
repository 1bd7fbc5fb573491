"""The one table of what `analyze` can do. A row's report is the module of its name in `report/analyze`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from numerosity.analysis.choices.bisection import bisection_tables
from numerosity.analysis.choices.comparison import comparison_tables, verdicts_by_rule
from numerosity.analysis.choices.estimation import estimation_tables, estimation_verdicts
from numerosity.analysis.choices.options import FitOptions
from numerosity.analysis.choices.power import plan_experiment
from numerosity.analysis.choices.scores import score_tables
from numerosity.analysis.verdict import bisection_verdicts
from numerosity.readers.trials import tasks as readers
from numerosity.readers.trials.rows import Rows
from numerosity.results.tables import Tables
from numerosity.results.trial_table import TrialTable

AnalysisName = Literal["neurons", "comparison", "estimation", "bisection", "scores", "plan"]


@dataclass(frozen=True)
class Analysis:
    suits: Callable[[Rows], bool]  # whether a table's columns call for it
    read: Callable[[readers.Reading], TrialTable]
    fit: Callable[[TrialTable, FitOptions], Tables]
    uses_cues: bool = True


def _fit_neurons(trials: TrialTable, options: FitOptions) -> Tables:
    from numerosity.analysis.neurons import neuron_tables  # brings in scipy.stats, which is slow to import

    return neuron_tables(trials.table, options.alpha, options.seed)


def _fit_comparison(trials: TrialTable, options: FitOptions) -> Tables:
    fits = comparison_tables(trials.table, options.lapse, trials.cues, options.side_bias)
    return fits | verdicts_by_rule(trials.table, trials.cues)


def _fit_estimation(trials: TrialTable, options: FitOptions) -> Tables:
    return estimation_tables(trials.table) | estimation_verdicts(trials.table, trials.cues)


def _fit_bisection(trials: TrialTable, options: FitOptions) -> Tables:
    fits = bisection_tables(trials.table, options.lapse, options.anchors)
    return fits | bisection_verdicts(trials.table, trials.cues)


def _fit_scores(trials: TrialTable, options: FitOptions) -> Tables:
    return score_tables(trials.table)


def _fit_plan(pairs: TrialTable, options: FitOptions) -> Tables:
    return plan_experiment(pairs.table, options)


# Unless the user names one, the first that suits the table is taken.
ANALYSES: dict[AnalysisName, Analysis] = {
    "neurons": Analysis(readers.suits_neurons, readers.read_spike_counts, _fit_neurons, uses_cues=False),
    "comparison": Analysis(readers.suits_comparison, readers.read_comparisons, _fit_comparison),
    "estimation": Analysis(readers.suits_estimation, readers.read_estimations, _fit_estimation),
    "bisection": Analysis(readers.suits_bisection, readers.read_bisections, _fit_bisection),
    "scores": Analysis(readers.suits_scores, readers.read_scored_trials, _fit_scores, uses_cues=False),
    "plan": Analysis(lambda rows: False, readers.read_pairs, _fit_plan),
}
