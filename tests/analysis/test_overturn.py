"""The overturn ratio and the readout behind it, against simulations and scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from numerosity.analysis.log_count_readout import fit_readout
from numerosity.analysis.overturn import count_slope, overturn_ratio, overturn_verdict

COUNTS = np.resize(np.arange(4, 25), 1200)


def measured(random, bias, noise, slope=0.7):
    """The line and the ratio of an observer that sees `bias` times as many items in one look."""

    def estimates(counts):
        return 3 + slope * (np.log(counts) + random.normal(0, noise, len(counts)))

    line = count_slope(estimates(COUNTS), COUNTS)
    return line, overturn_ratio(estimates(bias * COUNTS[:200]), estimates(COUNTS[:200]), line)


@pytest.mark.parametrize("bias", [1, 1.3, 2])
def test_the_interval_covers_the_true_ratio(bias):
    random = np.random.default_rng(0)
    ratios = np.array([measured(random, bias, noise=0.3)[1] for _ in range(500)])
    assert np.median(ratios[:, 0]) == pytest.approx(bias, rel=0.01)
    assert np.mean((ratios[:, 1] <= bias) & (bias <= ratios[:, 2])) == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize(
    ("bias", "noise", "slope", "cue", "expected"),
    [
        (1, 0.3, 1, None, "number"),
        (1.5, 0.1, 1, None, "mixture"),
        (1.5, 0.1, 1, "area", "area"),
        (1, 2, 1, None, "not identifiable"),
        (1, 0.1, 0, None, "chance"),
        (1, 0.1, -1, None, "chance"),
    ],
)
def test_each_verdict(bias, noise, slope, cue, expected):
    assert overturn_verdict(*measured(np.random.default_rng(0), bias, noise, slope), cue)[0] == expected


@pytest.mark.parametrize("units", [5, 80])
def test_the_readout_and_its_left_out_estimates_match_scikit_learn(units):
    random, counts = np.random.default_rng(0), COUNTS[:50]
    features = np.log(counts)[:, None] * random.normal(size=units) + random.normal(size=(50, units))
    readout = fit_readout(features, counts)
    standardised = (features - features.mean(axis=0)) / features.std(axis=0)
    ridge = Ridge(alpha=units * readout.penalty)
    left_out = cross_val_predict(ridge, standardised, np.log(counts), cv=LeaveOneOut())
    assert readout.validation_estimates == pytest.approx(left_out, abs=1e-5)
    fitted = ridge.fit(standardised, np.log(counts)).predict(standardised)
    assert readout.estimate(features) == pytest.approx(fitted, abs=1e-5)
