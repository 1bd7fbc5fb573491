"""Estimates for a population, and biases that are not precision, on simulated subjects."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import ndtr

from numerosity import analyze
from numerosity.analysis.choices.bisection import bisection_tables
from numerosity.analysis.choices.comparison import comparison_tables
from numerosity.analysis.choices.weber import weber_fractions

PAIRS = np.array([(8, 16), (8, 12), (12, 16), (16, 20), (16, 18)])


def group(random, fractions, trials, bias=0.0, lapse=0.0, pairs=PAIRS):
    """A subject for each Weber fraction. `bias` and `lapse` may have a value for each."""
    subject = np.repeat(np.arange(len(fractions)), trials)
    a, b = random.permuted(pairs[random.integers(len(pairs), size=len(subject))], axis=1).T
    w, bias, lapse = (np.broadcast_to(values, len(fractions))[subject] for values in (fractions, bias, lapse))
    p_b = (1 - lapse) * ndtr(np.log(b / a) / (np.sqrt(2) * w) + bias) + lapse / 2
    choice = np.where(random.random(len(subject)) < p_b, "b", "a")
    return pd.DataFrame({"subject": subject, "count_a": a, "count_b": b, "choice": choice})


def test_the_groups_weber_fraction_is_recovered_and_covered():
    random, errors, covered = np.random.default_rng(0), [], []
    for _ in range(60):
        weber, trials, subjects = random.uniform(0.1, 0.8), random.choice([20, 60, 400]), random.choice([8, 20, 50])
        fractions = weber * random.lognormal(-0.045, 0.3, subjects)
        lapses = np.where(random.random(subjects) < 0.08, 1, random.uniform(0, 0.08, subjects))
        table = group(random, fractions, trials, random.normal(0, 0.4, subjects), lapses)
        estimate = weber_fractions(table, table[[]], lapse=None, fits_bias=True)[1].group[0]
        errors.append(estimate.mean / weber - 1)
        covered.append(estimate.low <= weber <= estimate.high)
    assert abs(np.nanmean(errors)) < 0.1 and np.mean(covered) >= 0.9


def test_weak_subjects_count_and_a_perfect_one_ruins_nothing():
    random = np.random.default_rng(0)
    weak = comparison_tables(group(random, np.linspace(0.3, 0.9, 60), 60))
    assert weak["coefficients"].query("term == 'weber_log'")["estimate"].isna().sum() > 10
    weber = weak["group"].set_index("term").loc["weber_log"]
    assert weber["subjects"] == 60 and weber["low"] < 0.6 < weber["high"]
    sharp = comparison_tables(group(random, [0.15] * 11 + [0.02], 60))["group"].set_index("term").loc["number"]
    true_weights = np.log(2) / (np.sqrt(2) * np.array([0.15] * 11 + [0.02]))
    assert sharp["subjects"] == 12 and 0.9 * true_weights[0] < sharp["mean"] < true_weights.mean()


def test_a_group_at_chance_gets_no_upper_limit():
    table = group(np.random.default_rng(0), [0.3] * 20, 60, lapse=1)
    weber = comparison_tables(table)["group"].set_index("term").loc["weber_log"]
    assert weber["low"] > 0.8 and weber["high"] == np.inf


def test_opposite_side_biases_are_not_worse_precision():
    tables = comparison_tables(group(np.random.default_rng(0), [0.2] * 10, 400, bias=[-1.2, 1.2] * 5))
    weber = tables["coefficients"].query("term == 'weber_log'")["estimate"]
    assert [weber.iloc[:-1].mean(), weber.iloc[-1]] == pytest.approx([0.2, 0.2], rel=0.1)
    assert tables["group"].set_index("term").loc["weber_log", "mean"] == pytest.approx(0.2, rel=0.1)


def test_the_fits_equal_a_probit_regression_by_statsmodels():
    table = group(np.random.default_rng(0), [0.25], 5000, bias=0.4)
    chose_b, ratio = (table["choice"] == "b").astype(float), np.log2(table["count_b"] / table["count_a"])
    peer = sm.GLM(chose_b, sm.add_constant(ratio), sm.families.Binomial(sm.families.links.Probit())).fit()
    (bias, slope), ours = peer.params, comparison_tables(table, lapse=0)["coefficients"].query("subject == 'all'")
    ours = ours.set_index("term")
    assert ours.loc[["bias", "number"], ["estimate", "se"]].to_numpy() == pytest.approx(
        np.c_[peer.params, peer.bse], abs=1e-4
    )
    assert ours.loc["weber_log", "estimate"] == pytest.approx(np.log(2) / (np.sqrt(2) * slope), rel=1e-3)
    assert ours.loc["pse", "estimate"] == pytest.approx(2 ** (-bias / slope), rel=1e-3)
    without_bias = sm.Probit(chose_b, ratio).fit(disp=False).params.item()
    ours = analyze(table, lapse=0, side_bias=False).coefficients.set_index("term")["estimate"]
    assert ours["weber_log"].iloc[0] == pytest.approx(np.log(2) / (np.sqrt(2) * without_bias), rel=1e-4)


@pytest.mark.parametrize("marked_by", ["condition", "pair", "words", "side"])
def test_an_illusion_is_a_shift_and_not_worse_precision(marked_by):
    random, tests = np.random.default_rng(0), [12, 16, 18, 20, 22, 25, 28, 32, 36]
    table = pd.DataFrame({"subject": np.repeat(range(5), 400), "count_a": 20, "count_b": random.choice(tests, 2000)})
    on_b = np.ones(2000, bool) if marked_by == "condition" else random.random(2000) < 0.5
    perceived = np.log(table["count_b"] / 20) + np.log(0.75) * np.where(on_b, 1, -1)
    table["choice"] = np.where(random.random(2000) < ndtr(perceived / (np.sqrt(2) * 0.12)), "b", "a")
    marks = {
        "condition": {},
        "pair": {"lines_a": 4 * ~on_b, "lines_b": 4 * on_b},
        "words": {"left_type": np.where(on_b, "free", "connected"), "right_type": np.where(on_b, "connected", "free")},
        "side": {"connected_side": np.where(on_b, "right", "left")},
    }
    result = analyze(table.assign(**marks[marked_by]))
    means = result.group.set_index("term")["mean"]
    assert means["weber_log"] == pytest.approx(0.12, rel=0.15)
    shift = 100 / means["pse"] - 100 if marked_by == "condition" else means.filter(like="shift_").item()
    assert shift == pytest.approx(-25, abs=2)
    assert "% fewer items" in " ".join(result.summary["answer"])


def test_a_weak_bisector_stays_in_the_group():
    random, counts = np.random.default_rng(0), np.tile([2, 3, 4, 5, 6, 8], 40 * 6)
    table = pd.DataFrame({"subject": np.repeat(range(40), 36), "count": counts})
    slopes = np.repeat(np.linspace(0.1, 1.9, 40), 36)
    table["choice"] = np.where(random.random(len(table)) < ndtr(slopes * np.log2(counts / 4)), "many", "few")
    means = bisection_tables(table, lapse=0)["group"].set_index("term")
    assert means["subjects"].tolist() == [40] * 3
    assert means.loc["sigma", "low"] < 1 < means.loc["sigma", "high"]
    assert means.loc["bisection_point", "low"] < 4 < means.loc["bisection_point", "high"]


def test_the_headline_and_the_figures_are_about_every_subject():
    result = analyze(group(np.random.default_rng(0), [0.3] * 100, 30))
    assert "the mean of 100 subjects" in result.summary["answer"][1]
    assert len(result.plot("accuracy").axes[0].collections[0].get_segments()) == 100
