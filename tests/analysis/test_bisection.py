"""Psychometric fits against psignifit and known curves, and Tukey's test against SciPy."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import ndtr

from numerosity.analysis.choices.bisection import bisection_tables, fit_psychometric
from numerosity.analysis.tukey import tukey_hsd

COUNTS = np.arange(1, 8)
WIDTH = 3.2897  # psignifit's width, in standard deviations


def test_agrees_with_psignifit(outside_data):
    reference = json.loads((outside_data / "reference" / "psignifit.json").read_text())
    for peer, lapse in zip(reference["fits"][1:], (None, 0), strict=True):
        x, many, totals = np.transpose(peer["data_x_k_n"])
        fit = fit_psychometric(20 * 2**x, many, totals, lapse)
        for name, ours in (("threshold", np.log2(fit.bisection_point / 20)), ("width", WIDTH * fit.sigma)):
            assert peer["ci95"][name][0] < ours < peer["ci95"][name][1]
            assert ours == pytest.approx(peer["MAP"][name], abs=2e-3 if lapse == 0 else 0.03)


@pytest.mark.parametrize(("lapse", "fixed", "trials"), [(0, 0, 40), (0, None, 40), (0.05, None, 40), (0.04, None, 200)])
def test_intervals_cover(lapse, fixed, trials):
    random, chances = np.random.default_rng(0), (1 - lapse) * ndtr(np.log2(COUNTS / 3) / 0.5) + lapse / 2
    fits = pd.DataFrame(
        fit_psychometric(COUNTS, random.binomial(trials, chances), np.full(7, trials), fixed) for _ in range(2000)
    )
    for name, truth in (("bisection_point", 3), ("weber_ratio", np.sinh(0.6745 * 0.5 * np.log(2)))):
        assert 0.93 <= ((fits[f"{name}_low"] < truth) & (truth < fits[f"{name}_high"])).mean() <= 0.97


def test_steps_flat_and_falling_curves():
    step, flat, same, falling = (
        fit_psychometric(COUNTS, many, np.full(7, 9))
        for many in ([0, 0, 0, 0, 9, 9, 9], [4, 5, 4, 5, 4, 5, 4], [9] * 7, [9, 9, 8, 4, 1, 0, 0])
    )
    assert (step.bisection_point_low, step.bisection_point_high) == pytest.approx((4, 5), abs=0.01)
    assert step.weber_ratio == step.weber_ratio_low == 0 < step.weber_ratio_high < 0.1
    assert np.isnan([flat.bisection_point, same.bisection_point, falling.weber_ratio]).all()
    assert falling.sigma_high < 0 and "falls" in falling.note


def test_bisection_at_the_geometric_mean():
    random = np.random.default_rng(0)
    trials = pd.DataFrame({"subject": np.repeat(list("wxyz"), 700), "count": np.tile(np.arange(2, 9), 400)})
    trials["choice"] = np.where(random.random(2800) < ndtr(np.log2(trials["count"] / 4) / 0.4), "many", "few")
    tables = bisection_tables(trials)
    assert tables["bisection"].set_index("subject").loc["all", "agrees_with"] == "geometric"
    assert tables["tukey"].set_index(["first", "second"]).loc[[(3, 4), (7, 8)], "differs"].tolist() == [True, False]


@pytest.mark.parametrize("sizes", [(2, 1), (3, 5, 4), (30, 30, 30, 28)])
def test_tukey_matches_scipy(sizes):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"count": np.repeat(np.arange(len(sizes)), sizes)})
    table["share"] = random.normal(0.4 * table["count"])
    ours, freedom = tukey_hsd(table), sum(sizes) - len(sizes)
    error = np.sqrt(((table["share"] - table.groupby("count")["share"].transform("mean")) ** 2).sum() / freedom / 2)
    error *= np.sqrt(1 / np.take(sizes, ours["first"]) + 1 / np.take(sizes, ours["second"]))
    peer = stats.studentized_range(len(sizes), freedom)
    assert ours["p"].to_numpy() == pytest.approx(peer.sf(ours["difference"].abs() / error), abs=2e-5)
    assert peer.sf(((ours["high"] - ours["difference"]) / error)[0]) == pytest.approx(0.05, abs=2e-5)


def test_tukey_where_all_subjects_agree():
    table = pd.DataFrame({"count": [1, 1, 2, 2, 3, 3], "share": [0, 0, 0, 0, 1, 1.0]})
    assert tukey_hsd(table)["differs"].tolist() == [False, True, True]
    assert tukey_hsd(table[::2]).empty
