"""Comparison and estimation fits against R, psignifit, and simulated observers."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy.special import ndtr

from numerosity.analysis.binomial import fit_probit
from numerosity.analysis.choices.comparison import comparison_tables
from numerosity.analysis.choices.estimation import estimation_tables


def coverage(table, truths):
    own = table[table["subject"] != "all"].set_index("term")
    return {
        term: ((own.loc[term, "low"] <= truth) & (truth <= own.loc[term, "high"])).mean()
        for term, truth in truths.items()
    }


def comparisons(random, subjects, trials):
    small = random.choice([8, 12, 16], subjects * trials)
    large, flip = (small * random.choice([1.125, 1.25, 1.5, 2], len(small))).round(), random.random(len(small)) < 0.5
    table = {"subject": np.repeat(np.arange(subjects), trials)}
    for side, count in (("a", np.where(flip, small, large)), ("b", np.where(flip, large, small))):
        cues = {cue: np.sqrt(count) * random.lognormal(0, 0.3, len(small)) for cue in ("area", "convex_hull")}
        table |= {f"{name}_{side}": values for name, values in ({"count": count} | cues).items()}
    return pd.DataFrame(table)


def answered(table, drive, lapse, random):
    return table.assign(choice=np.where(random.random(len(table)) < (1 - lapse) * ndtr(drive) + lapse / 2, "b", "a"))


@pytest.mark.parametrize(("lapse", "fixed"), [(0, 0), (0.05, None)])
def test_intervals_cover_a_number_users_values(lapse, fixed):
    random = np.random.default_rng(0)
    table = comparisons(random, 1000, 400)
    table = answered(table, np.log(table["count_b"] / table["count_a"]) / (np.sqrt(2) * 0.2), lapse, random)
    ratio = table[["count_a", "count_b"]].min(axis=1) / table[["count_a", "count_b"]].max(axis=1)
    correct = 100 * ((1 - lapse) * ndtr(-np.log(ratio) / (np.sqrt(2) * 0.2)) + lapse / 2)
    truths = {"weber_log": 0.2, "weber_dewind": 0.2 / np.log(2), "bias": 0, "size": 0, "spacing": 0}
    truths |= {"accuracy": correct.mean(), "ratio_effect": np.polyfit(10 * ratio, correct, 1)[0], "congruency_area": 0}
    for term, share in coverage(comparison_tables(table, fixed)["coefficients"], truths).items():
        assert 0.93 <= share <= 0.97, term


def test_recovers_dewinds_weights_and_a_congruency_effect():
    random = np.random.default_rng(0)
    table = comparisons(random, 12, 2000)
    number, area, hull = (np.log2(table[f"{cue}_b"] / table[f"{cue}_a"]) for cue in ("count", "area", "convex_hull"))
    table = answered(table, 0.1 + 3 * number + 0.4 * (2 * area - number) - 0.3 * (2 * hull - number), 0.04, random)
    tables = comparison_tables(table)
    coefficients = tables["coefficients"]
    pooled = coefficients[coefficients["subject"] == "all"].set_index("term")
    truths = {"bias": 0.1, "number": 3, "size": 0.4, "spacing": -0.3, "lapse": 0.04}
    assert (abs(pooled["estimate"] - pd.Series(truths)) / pooled["se"])[list(truths)].lt(3).all()
    assert pooled.loc["congruency_area", "low"] > 0 > pooled.loc["congruency_convex_hull", "high"]
    assert tables["group"].set_index("term").loc["size", "mean"] == pytest.approx(0.4, abs=0.04)


def pooled_estimates(small, large, correct, totals):
    pairs = pd.DataFrame({"count_a": small, "count_b": large})
    table = pd.concat([pairs.assign(choice="b", trials=correct), pairs.assign(choice="a", trials=totals - correct)])
    return comparison_tables(table)["coefficients"].set_index("term")["estimate"]


def test_the_linear_weber_fraction():
    small, large = np.array([0.0, 4, 6, 8, 9]), np.array([3.0, 8, 9, 10, 10])
    correct = 1e6 * (0.94 * ndtr((large - small) / (0.3 * np.hypot(small, large))) + 0.03)
    found = pooled_estimates(small, large, correct, np.full(5, 1e6))
    assert (found["weber_linear"], found["lapse_linear"]) == pytest.approx((0.3, 0.06), abs=1e-3)


def test_the_threshold_agrees_with_psignifit(outside_data):
    peer = json.loads((outside_data / "reference" / "psignifit.json").read_text())["fits"][0]
    x, correct, totals = np.transpose(peer["data_x_k_n"])
    found = pooled_estimates(np.ones(len(x)), 2**x, correct, totals)
    for name, ours in (("threshold", np.log2(1 + found["weber_threshold"])), ("lambda", found["lapse_log"] / 2)):
        assert peer["ci95"][name][0] < ours < peer["ci95"][name][1]


def test_a_perfect_score_gives_a_bound_and_no_made_up_weight():
    table = comparisons(np.random.default_rng(0), 1, 200)
    table["choice"] = np.where(table["count_b"] > table["count_a"], "b", "a")
    found = comparison_tables(table)["coefficients"].query("subject == 'all'").set_index("term")
    assert found.loc["weber_linear", "estimate"] == 0 < found.loc["weber_linear", "high"] < 0.06
    assert np.isnan(found.loc["number", ["estimate", "se"]].to_numpy(dtype=float)).all()
    assert found.loc["number", "low"] > 5 and found.loc["number", "high"] == np.inf
    assert "perfect score" in found.loc["number", "note"]


def test_a_size_that_only_follows_number_gets_no_weight():
    random = np.random.default_rng(0)
    table = comparisons(random, 1, 400).eval("area_a = 30 * count_a\narea_b = 30 * count_b")
    found = comparison_tables(answered(table, np.log2(table["count_b"] / table["count_a"]), 0, random), 0)
    estimates = found["coefficients"].query("subject == 'all'").set_index("term")["estimate"]
    assert np.isnan(estimates["size"]) and estimates["number"] == pytest.approx(1, abs=0.3)


@given(st.integers(0, 10_000), st.sampled_from([0, 0.1]))
def test_the_fit_is_the_peak_that_scipy_finds(seed, lapse):
    random = np.random.default_rng(seed)
    x, totals = random.normal(size=(30, 3)), random.integers(5, 30, 30)
    successes = random.binomial(totals, ndtr(x @ random.normal(0, 0.5, 3)))

    def cost(weights):
        chance = np.clip((1 - lapse) * ndtr(x @ weights) + lapse / 2, 1e-15, 1 - 1e-15)
        return -(successes * np.log(chance) + (totals - successes) * np.log1p(-chance)).sum()

    fit = fit_probit(x, successes, totals, lapse)
    assert fit.weights == pytest.approx(optimize.minimize(cost, 0.8 * fit.weights).x, abs=1e-3)
    assert fit.log_likelihood == pytest.approx(-cost(fit.weights))


def test_estimation_intervals_cover():
    random, spread = np.random.default_rng(0), 0.2
    table = pd.DataFrame({"subject": np.repeat(np.arange(1500), 200), "count": np.tile([8, 12, 20, 32, 50], 60_000)})
    table["estimate"] = 1.5 * table["count"] ** 0.8 * random.lognormal(0, spread, len(table))
    bias = 100 * ((1.5 * table["count"] ** -0.2).mean() * np.exp(spread**2 / 2) - 1)
    truths = {"exponent": 0.8, "scale": 1.5, "coefficient_of_variation": np.sqrt(np.expm1(spread**2)), "bias": bias}
    for term, share in coverage(estimation_tables(table)["coefficients"], truths).items():
        assert 0.93 <= share <= 0.97, term


def test_the_subitizing_range_stays_out_of_the_power_law():
    random, counts = np.random.default_rng(0), np.tile(np.arange(1, 31), 100)
    said = np.where(counts <= 4, counts, (2 * counts**0.7 * random.lognormal(0, 0.15, len(counts))).round())
    found = estimation_tables(pd.DataFrame({"count": counts, "estimate": said}))["coefficients"].set_index("term")
    assert found.loc["subitizing_range", ["estimate", "low", "high"]].tolist() == [4, 4, 4]
    assert found.loc["exponent", "estimate"] == pytest.approx(0.7, abs=0.02)
