import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

from numerosity.analysis.choices.effects import distance_and_size
from numerosity.analysis.units.gaussian import fit_gaussians

X = np.log2([1, *range(2, 31, 2)])


def bell(x, height, centre, sigma):
    return height * np.exp(-0.5 * ((x - centre) / sigma) ** 2)


@given(st.floats(1.5, 4.2), st.floats(0.5, 2), st.integers(0, 99))
def test_gaussian_fit_matches_scipy(centre, sigma, seed):
    y = bell(X, 1, centre, sigma) + np.random.default_rng(seed).normal(0, 0.03, len(X))
    expected, _ = curve_fit(bell, X, y, (1, centre, sigma))
    fit = fit_gaussians(X, y[None])
    assert [fit.centre[0], fit.sigma[0]] == pytest.approx(expected[1:], abs=0.005)
    assert fit.r_squared[0] == pytest.approx(1 - ((y - bell(X, *expected)) ** 2).mean() / y.var(), abs=1e-5)


def test_rising_curves_end_at_the_edge_and_flat_ones_have_no_fit():
    fit = fit_gaussians(X, np.stack([2**X / 30, np.ones(16), np.full(16, np.nan)]))
    assert fit.centre[0] == X[-1]
    assert np.isnan(fit.centre[1:]).all()


def test_distance_and_size_match_statsmodels():
    random = np.random.default_rng(0)
    size, distance = random.integers(1, 15, (2, 2000))
    correct = random.random(2000) < 0.7 + 0.02 * distance - 0.01 * size
    effects = distance_and_size(pd.DataFrame({"count_a": size + distance, "count_b": size, "correct": correct}))
    expected = sm.OLS(100.0 * correct, np.c_[distance, size, np.ones(2000)]).fit(cov_type="HC0")
    for row, (slope, interval) in enumerate(effects.values()):
        assert [slope, *interval] == pytest.approx([expected.params[row], *expected.conf_int()[row]])
