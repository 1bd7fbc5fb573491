"""Does an array have few items, or many?"""

from numerosity.analysis.choices.bisection import bisection_tables
from numerosity.analysis.choices.options import FitOptions
from numerosity.analysis.verdict import bisection_verdicts
from numerosity.readers.trials.tasks import read_bisections, suits_bisection
from numerosity.results.tables import Tables
from numerosity.results.trial_table import TrialTable
from numerosity.tasks.analyses.protocol import Analysis


def fit(trials: TrialTable, options: FitOptions) -> Tables:
    fits = bisection_tables(trials.table, options.lapse, options.anchors)
    return fits | bisection_verdicts(trials.table, trials.cues)


ANALYSIS = Analysis(suits_bisection, read_bisections, fit)
