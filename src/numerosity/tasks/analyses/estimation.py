"""How many items does an array have?"""

from numerosity.analysis.choices.estimation import estimation_tables, estimation_verdicts
from numerosity.analysis.choices.options import FitOptions
from numerosity.readers.trials.tasks import read_estimations, suits_estimation
from numerosity.results.tables import Tables
from numerosity.results.trial_table import TrialTable
from numerosity.tasks.analyses.protocol import Analysis


def fit(trials: TrialTable, options: FitOptions) -> Tables:
    return estimation_tables(trials.table) | estimation_verdicts(trials.table, trials.cues)


ANALYSIS = Analysis(suits_estimation, read_estimations, fit)
