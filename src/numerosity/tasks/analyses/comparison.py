"""Which of two arrays has more?"""

from numerosity.analysis.choices.comparison import comparison_tables, verdicts_by_rule
from numerosity.analysis.choices.options import FitOptions
from numerosity.readers.trials.tasks import read_comparisons, suits_comparison
from numerosity.results.tables import Tables
from numerosity.results.trial_table import TrialTable
from numerosity.tasks.analyses.protocol import Analysis


def fit(trials: TrialTable, options: FitOptions) -> Tables:
    fits = comparison_tables(trials.table, options.lapse, trials.cues, options.side_bias)
    return fits | verdicts_by_rule(trials.table, trials.cues)


ANALYSIS = Analysis(suits_comparison, read_comparisons, fit)
