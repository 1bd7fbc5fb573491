"""Recorded neurons' spike counts."""

from numerosity.analysis.choices.options import FitOptions
from numerosity.readers.trials.tasks import read_spike_counts, suits_neurons
from numerosity.results.tables import Tables
from numerosity.results.trial_table import TrialTable
from numerosity.tasks.analyses.protocol import Analysis


def fit(trials: TrialTable, options: FitOptions) -> Tables:
    from numerosity.analysis.units.neurons import neuron_tables  # brings in scipy.stats, which is slow to import

    return neuron_tables(trials.table, options.alpha, options.seed)


ANALYSIS = Analysis(suits_neurons, read_spike_counts, fit, uses_cues=False)
