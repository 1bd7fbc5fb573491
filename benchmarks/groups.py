"""How well the mean Weber fraction of a group is recovered: python benchmarks/groups.py [RUNS_A_CELL]"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr

from numerosity.analysis.choices.weber import weber_fractions

PAIRS = np.array([(8, 16), (10, 20), (12, 24), (8, 12), (12, 18), (12, 16), (15, 20), (16, 20), (14, 16), (18, 20)])


def simulated_group(random, weber, trials, subjects):
    """Log-normal w with this mean, side biases, lapses of 0 to 10%, and one guesser in ten."""
    spread = 0.3
    fractions = weber * random.lognormal(-(spread**2) / 2, spread, (subjects, 1))
    biases = random.normal(0.1, 0.3, (subjects, 1))
    lapses = np.where(random.random((subjects, 1)) < 0.1, 1, random.uniform(0, 0.1, (subjects, 1)))
    a, b = random.permuted(PAIRS[random.integers(len(PAIRS), size=(subjects, trials))], axis=2).transpose(2, 0, 1)
    p_b = (1 - lapses) * ndtr(np.log(b / a) / (np.sqrt(2) * fractions) + biases) + lapses / 2
    choice = np.where(random.random(p_b.shape) < p_b, "b", "a")
    subject = np.repeat(np.arange(subjects), trials)
    return pd.DataFrame({"subject": subject, "count_a": a.ravel(), "count_b": b.ravel(), "choice": choice.ravel()})


def recovery(random, weber, trials, subjects, runs):
    estimates = []
    for _ in range(runs):
        table = simulated_group(random, weber, trials, subjects)
        _, log_model = weber_fractions(table, styles=table[[]], lapse=None, fits_bias=True)
        estimates.append(log_model.group[0])
    means = np.array([estimate.mean for estimate in estimates])
    return {
        "w": weber,
        "trials": trials,
        "subjects": subjects,
        "error_percent": 100 * (np.nanmean(means) / weber - 1),
        "median_error_percent": 100 * (np.nanmedian(means) / weber - 1),
        "no_estimate_percent": 100 * np.isnan(means).mean(),
        "coverage_percent": 100 * np.mean([estimate.low <= weber <= estimate.high for estimate in estimates]),
    }


if __name__ == "__main__":
    runs, random = int(sys.argv[1]) if sys.argv[1:] else 200, np.random.default_rng(2027)
    cells = product((0.1, 0.3, 0.8), (20, 100, 400), (8, 30, 100))
    table = pd.DataFrame([recovery(random, *cell, runs) for cell in cells])
    print(table.round(1).to_string(index=False))
    print(table.iloc[:, 3:].mean().round(1).to_string())
