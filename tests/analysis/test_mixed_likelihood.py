"""A mixed model against an independent fit, and the examples in the docstrings."""

import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from statsmodels.tools.numdiff import approx_hess

from numerosity.analysis.mixed import compare_models, fit_mixed

SUBJECTS, TRIALS = 15, 12
LEVELS = np.array([-1.0, 0.0, 1.0, 2.0])


@pytest.mark.parametrize(("link", "inverse_link"), [("logit", special.expit), ("probit", special.ndtr)])
def test_random_intercepts_match_numerical_integration(link, inverse_link):
    random = np.random.default_rng(1)
    correct = random.binomial(TRIALS, inverse_link(0.2 + 0.5 * LEVELS + random.normal(0, 0.7, (SUBJECTS, 1))))
    grid, step = np.linspace(-7, 7, 281, retstep=True)  # of the standardised random intercept

    def negative_log_likelihood(parameters):
        intercept, slope, sd = parameters
        chance = inverse_link(intercept + slope * LEVELS + sd * grid[:, None, None])
        given_intercept = stats.binom.pmf(correct, TRIALS, chance).prod(axis=2)
        return -np.log(step * stats.norm.pdf(grid) @ given_intercept).sum()

    expected = optimize.minimize(negative_log_likelihood, [0.2, 0.5, 0.7], method="Nelder-Mead", tol=1e-6)
    errors = np.sqrt(np.diag(np.linalg.inv(approx_hess(expected.x, negative_log_likelihood))))
    table = pd.DataFrame(
        {"subject": np.repeat(range(SUBJECTS), len(LEVELS)), "x": np.tile(LEVELS, SUBJECTS), "correct": correct.ravel()}
    )
    fit = fit_mixed(table, f"cbind(correct, {TRIALS} - correct) ~ x + (1 | subject)", link, quadrature=25)
    assert list(fit.coefficients["estimate"]) == pytest.approx(expected.x[:2], abs=1e-3)
    assert list(fit.coefficients["se"]) == pytest.approx(errors[:2], abs=1e-3)
    assert fit.random_effects["sd"].item() == pytest.approx(expected.x[2], abs=1e-3)
    assert fit.log_likelihood == pytest.approx(-expected.fun, abs=1e-3)


@pytest.mark.parametrize("function", [fit_mixed, compare_models])
def test_the_example_in_the_docstring_runs(function):
    (example,) = doctest.DocTestFinder().find(function)
    results = doctest.DocTestRunner().run(example)
    assert results.attempted > 0
    assert results.failed == 0


def test_a_model_with_a_parameter_for_each_cell_is_fitted():
    table = pd.DataFrame({"correct": [0, 1, 1] * 20 + [0, 1] * 10, "group": ["a"] * 60 + ["b"] * 20})
    assert fit_mixed(table[:60], "correct ~ 1").coefficients["estimate"].tolist() == pytest.approx(
        [np.log(2)], abs=1e-4
    )
    by_group = fit_mixed(table, "correct ~ group").coefficients["estimate"]
    assert by_group.tolist() == pytest.approx([np.log(2), -np.log(2)], abs=1e-4)
