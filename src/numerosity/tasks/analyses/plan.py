"""Could an experiment with these pairs tell a number user from a cue user? It runs only when asked for."""

from numerosity.analysis.choices.options import FitOptions
from numerosity.analysis.choices.power import plan_experiment
from numerosity.readers.trials.tasks import read_pairs
from numerosity.results.tables import Tables
from numerosity.results.trial_table import TrialTable
from numerosity.tasks.analyses.protocol import Analysis


def fit(trials: TrialTable, options: FitOptions) -> Tables:
    return plan_experiment(trials.table, options)


ANALYSIS = Analysis(lambda rows: False, read_pairs, fit)
