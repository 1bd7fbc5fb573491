"""The verdict, on simulated observers whose rule is known."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import numerosity
from numerosity.analysis.judge import Judge
from numerosity.analysis.trials import log_ratios
from numerosity.analysis.verdict import bisection_verdicts, comparison_verdicts, verdict
from numerosity.results.cues import JOINT_CUES, MAIN_CUES


@pytest.fixture(scope="module")
def pairs():
    return numerosity.generate("balanced-pairs").pairs


@pytest.fixture(scope="module")
def calls(pairs):
    """The share of each verdict among observers who choose b with these chances, once on each pair."""
    ratios, once, random = log_ratios(pairs), np.ones(len(pairs)), np.random.default_rng(0)
    judge = Judge(ratios.to_numpy(), list(ratios), once, bias=True)

    def shares(chances, observers):
        answers = (random.random((observers, len(pairs))) < np.asarray(chances)).astype(float)
        found = Counter(judge.decide(own).verdict for own in answers)
        return Counter({name: count / observers for name, count in found.items()})

    return shares


@pytest.mark.parametrize("weber_fraction", [0.15, 0.25, 0.4])
def test_number_users_are_called_number(pairs, calls, weber_fraction):
    assert calls(ndtr(log_ratios(pairs)["count"] / weber_fraction / np.sqrt(2)), 100)["number"] >= 0.9


@pytest.mark.parametrize("cue", MAIN_CUES)
def test_cue_users_get_their_cues_name(pairs, calls, cue):
    found = calls(ndtr(log_ratios(pairs)[cue] / 0.2 / np.sqrt(2)), 200)
    assert found[cue] >= 0.9
    assert found["number"] == 0


def test_mixtures_and_guessers_are_not_called_number(pairs, calls):
    ratios = log_ratios(pairs)
    ratios /= ratios.std()
    for first, second in combinations(JOINT_CUES, 2):
        two = ratios[[first, second]]
        blend = two @ (np.linalg.pinv(two) @ ratios["count"])  # as like number as these two can be
        assert calls(ndtr(2 * blend / blend.std()), 20)["number"] <= 0.05, (first, second)
    guessers = calls(0.5, 500)
    assert guessers["number"] <= 0.05
    assert guessers["chance"] >= 0.92


def test_observers_without_noise(pairs):
    ratios = log_ratios(pairs)
    for cue in ("count", "area", "convex_hull"):
        found = verdict(ratios[cue] < 0, ratios)
        assert (found.verdict, found.direction) == (cue.replace("count", "number"), "less")
    assert verdict(np.ones(len(ratios)), ratios).verdict == "chance"


def comparisons(random, trials=600, **cues):
    """Each cue is a function of the counts and of noise."""
    table = {"subject": "s"}
    for side in "ab":
        count = table[f"count_{side}"] = random.integers(1, 9, trials)
        table |= {f"{cue}_{side}": make(count, random.lognormal(0, 0.4, trials)) for cue, make in cues.items()}
    table = pd.DataFrame(table)
    return table.assign(choice=np.where(random.random(trials) < ndtr(3 * log_ratios(table)["count"]), "b", "a"))


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        ({"area": lambda n, noise: 50 * n}, "not identifiable"),
        ({"area": lambda n, noise: 50 + 0 * n, "item_area": lambda n, noise: 50 / n * noise**0.01}, "not identifiable"),
        ({}, "not identifiable"),
        ({"area": lambda n, noise: 50 + 0 * n}, "number"),
        ({"area": lambda n, noise: n * noise, "spacing": lambda n, noise: np.where(n > 1, noise, np.nan)}, "number"),
    ],
)
def test_designs_that_can_and_cannot_show_number(cues, expected):
    for seed in range(5):
        verdicts = comparison_verdicts(comparisons(np.random.default_rng(seed), **cues))["verdicts"]
        assert verdicts["verdict"].tolist() == [expected] * 2


def test_blanks_give_number_no_variance_of_its_own():
    table = comparisons(np.random.default_rng(0), area=lambda n, noise: 50 * n)
    table.loc[:99, ["count_a", "area_a", "choice"]] = 0, 0, "b"
    assert set(comparison_verdicts(table)["verdicts"]["verdict"]) == {"not identifiable"}


def test_unrecorded_cues_do_not_favour_number():
    table = comparisons(np.random.default_rng(0), 2000, area=lambda n, noise: n * noise**0.5).query(
        "count_a > 1 < count_b"
    )
    table = table.assign(choice=np.where(table["area_b"] > table["area_a"], "b", "a"))
    table["area_a"] = table["area_a"].where(np.arange(len(table)) % 4 == 0)
    assert set(comparison_verdicts(table)["verdicts"]["verdict"]) == {"area"}


def test_users_of_different_cues_do_not_pool_into_number(pairs):
    ratios, random = log_ratios(pairs), np.random.default_rng(0)
    rules = {"one": ratios["area"], "two": -ratios["item_area"]}
    trials = pd.concat(
        pairs.assign(subject=name, choice=np.where(random.random(400) < ndtr(drive), "b", "a"))
        for name, drive in rules.items()
    )
    verdicts = comparison_verdicts(trials, ["area", "item_area", "spacing"])["verdicts"]
    assert verdicts["verdict"].tolist() == ["area", "item_area", "not identifiable"]


def test_few_or_many():
    random = np.random.default_rng(0)
    images = pd.DataFrame({"count": random.integers(1, 8, 400)})
    images["area"] = images["count"] * random.lognormal(0, 0.6, 400)
    trials = pd.concat(
        images.assign(subject=cue, choice=np.where(images[cue] > 3.5, "many", "few")) for cue in ("count", "area")
    )
    assert bisection_verdicts(trials, ["area"])["verdicts"]["verdict"].tolist()[:2] == ["number", "area"]
