import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from numerosity import generate
from numerosity.analysis.ranks import against_chance, between_conditions
from numerosity.observers.bee import Bees, BeeSettings
from numerosity.observers.ideal import cues_in
from numerosity.tasks.conditioning import Conditioning, Experiment, condition
from numerosity.tasks.conditioning.tables import trial_table

LEVELS = st.floats(0, 6)


def bees(number=1, seed=0, **settings):
    return Bees(number, 6, BeeSettings(**settings), np.random.default_rng(seed))


def decision(weights, s):
    """The paper's first two equations, with its constants."""
    g = 50 + 200 * np.exp(-((s - np.arange(7)) ** 2) / (2 * 2.5**2))
    return 100 / (1 + np.exp(-0.05 * (weights @ g - 50)))


@given(LEVELS, LEVELS, st.integers(0, 1000))
def test_the_update_is_the_numerical_gradient_of_the_papers_objective(rewarded, punished, seed):
    bee = bees(seed=seed, noise=0, learning_rate=1e-3, first_weight_sd=0.03)
    before = bee.weights[0].copy()
    assert bee.respond([rewarded]).item() == pytest.approx(decision(before, rewarded))

    def objective(weights):
        return decision(weights, rewarded) - decision(weights, punished)

    gradient = [(objective(before + step) - objective(before - step)) / 2e-7 for step in 1e-7 * np.eye(7)]
    bee.learn([rewarded], [punished])
    assert (bee.weights[0] - before) / 1e-3 == pytest.approx(gradient, rel=1e-5, abs=1e-5)


def test_sensory_noise_has_the_size_that_was_set_and_tests_teach_nothing():
    bee = bees(noise=7)
    rates, before = bee.sense(np.full(4000, 2.0))[0], bee.weights.copy()
    assert rates.std(axis=0) == pytest.approx(7, rel=0.05)
    assert rates[:, 2].mean() == pytest.approx(250, abs=0.5)
    bee.choose([1, 2], [3, np.nan])
    assert np.array_equal(bee.weights, before)


def test_stopping_early_gives_the_weights_of_a_shorter_training():
    high, low = np.random.default_rng(0).uniform([[3], [0]], [[6], [3]], (2, 30))
    stopped, short = bees(2, noise=0), bees(2, noise=0)
    stopped.learn(high, low, stop=lambda correct: np.array([10, 30]))
    short.learn(high[:10], low[:10])
    assert np.array_equal(stopped.weights[0], short.weights[0])
    assert not np.allclose(stopped.weights[1], short.weights[1])


def test_a_saturated_bee_guesses_without_overflow():
    bee = bees(first_weight=-1000)
    bee.learn([6] * 5, [0] * 5)
    assert bee.preference([6], [0]).item() == 0.5


def test_a_bee_sees_the_cue_whatever_the_colours():
    design = {"numerosities": [0, 3], "per_numerosity": 1, "hold": {"area": 900}}
    for looks in ({}, {"foreground": "blue", "background": "white"}):
        assert cues_in(generate(design | looks).render())["area"].tolist() == pytest.approx([0, 900], rel=0.01)


@pytest.mark.parametrize("rule", ["more", "less"])
@pytest.mark.parametrize("area", [[1, 2, 3, 4, 1.5], [4, 3, 2, 1, 3.5]])
def test_bees_learn_either_rule_by_the_cue_and_follow_it_against_number(rule, area):
    cards = pd.DataFrame({"count": [1, 2, 3, 4, 5], "area": area})
    training = np.transpose(np.triu_indices(4, 1))
    experiment = Experiment(training, {"learning": training, "opposite": np.array([[3, 4]])})
    random = np.random.default_rng(0)
    outcome = condition([experiment], cards, rule, Conditioning(cue="area"), random)
    assert outcome.tests["learning"].followed.mean() > 0.75 > 0.25 > outcome.tests["opposite"].followed.mean()
    for correct, trials in zip(outcome.correct, outcome.trials_to_criterion.astype(int), strict=True):
        assert trials >= 20 and correct[trials - 10 : trials].sum() >= 8 and np.isnan(correct[trials:]).all()
    table = trial_table(outcome, rule, cards, random)
    chose_more = (table["choice"] == "b") == (table["count_b"] > table["count_a"])
    assert (table["correct"] == (chose_more == (rule == "more"))).all()


@given(st.lists(st.integers(0, 20), min_size=12, max_size=50).filter(lambda scores: set(scores) != {10}))
def test_the_rank_tests_agree_with_scipy(scores):
    theirs = stats.wilcoxon([score - 10 for score in scores if score != 10] * 2, method="approx")
    ours = against_chance(np.array(scores * 2) / 20)
    assert (abs(ours["z"]), ours["p"]) == pytest.approx((abs(theirs.zstatistic), theirs.pvalue))
    assert against_chance(1 - np.array(scores * 2) / 20)["z"] == pytest.approx(-ours["z"])
    groups = [np.array(group) / 20 for group in (scores[:5], scores[5:], [1, 7, 7])]
    between = between_conditions(groups)
    assert (between["chi2"], between["p"]) == pytest.approx(tuple(stats.kruskal(*groups)))


def test_rank_tests_give_the_values_worked_out_by_hand():
    # The signed ranks are -1, 2 and 3, and the subject at chance is left out.
    assert against_chance(np.array([0.4, 0.5, 0.7, 0.8]))["z"] == pytest.approx(4 / np.sqrt(14))
    assert between_conditions([np.array([0.1, 0.2]), np.array([0.3, 0.4])])["chi2"] == pytest.approx(3 * 4 / 5)
    at_chance = np.full(4, 0.5)
    assert against_chance(at_chance)["p"] == between_conditions([at_chance, at_chance])["p"] == 1
