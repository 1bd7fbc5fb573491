"""Right or wrong, with nothing known of what was shown."""

from numerosity.analysis.choices.options import FitOptions
from numerosity.analysis.choices.scores import score_tables
from numerosity.readers.trials.tasks import read_scored_trials, suits_scores
from numerosity.results.tables import Tables
from numerosity.results.trial_table import TrialTable
from numerosity.tasks.analyses.protocol import Analysis


def fit(trials: TrialTable, options: FitOptions) -> Tables:
    return score_tables(trials.table)


ANALYSIS = Analysis(suits_scores, read_scored_trials, fit, uses_cues=False)
