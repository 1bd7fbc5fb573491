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
        found = Counter(judge.decide(choices).verdict for choices in answers)
        return Counter({name: count / observers for name, count in found.items()})

    return shares


@pytest.mark.parametrize("weber_fraction", [0.15, 0.25, 0.4])
def test_number_users_are_called_number(pairs, calls, weber_fraction):
    assert calls(ndtr(log_ratios(pairs)["count"] / weber_fraction / np.sqrt(2)), 100)["number"] >= 0.9


@pytest.mark.parametrize("cue", MAIN_CUES)
def test_cue_users_get_their_cues_name(pairs, calls, cue):
    found = calls(ndtr(log_ratios(pairs)[cue] / 0.2 / np.sqrt(2)), 200)
    assert found[cue] >= 0.85  # near copies of a cue take some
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
        ({"area": lambda n, noise: 50 + 0 * n}, "not identifiable"),  # then item area is 1 / number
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
    assert verdicts["verdict"].tolist() == ["area", "item_area", "mixture"]


def equal_circles(random, trials):
    """Ordinary dots, with every column that a lab might save."""
    small = random.integers(8, 17, trials)
    counts = random.permuted([small, (small * random.choice([1.15, 1.25, 1.5, 2], trials)).round()], axis=0)
    table = {"subject": "s"}
    for side, count in zip("ab", counts, strict=True):
        radius, hull = random.lognormal(0, 0.2, trials) * count**-0.25, random.lognormal(0, 0.3, trials)
        cues = {"item_area": np.pi * radius**2, "area": count * np.pi * radius**2, "convex_hull": hull}
        cues |= {"count": count, "edge_length": count * 2 * np.pi * radius, "density": cues["area"] / hull}
        table |= {f"{cue}_{side}": values for cue, values in cues.items()}
    return pd.DataFrame(table)


def with_choices(table, signal, random, weber_fraction=0.2):
    chose_b = random.random(len(table)) < ndtr(signal / weber_fraction / np.sqrt(2))
    return table.assign(choice=np.where(chose_b, "b", "a"))


@pytest.mark.parametrize(("followed", "expected"), [("count", "number"), ("edge_length",) * 2, ("area",) * 2])
def test_equivalent_columns_give_one_verdict(followed, expected):
    random = np.random.default_rng(0)
    table = equal_circles(random, 1000)
    table = with_choices(table, log_ratios(table)[followed], random)
    for saved in (["area"], ["item_area"], ["area", "edge_length"], ["area", "item_area", "edge_length", "density"]):
        found = comparison_verdicts(table, [*saved, "convex_hull"])["verdicts"].iloc[0]
        assert found["verdict"] == expected, saved
        assert "edge length squared over area" in found["not_ruled_out"]


def test_switching_between_area_and_small_items_is_not_number():
    for seed in range(5):
        random = np.random.default_rng(seed)
        table = equal_circles(random, 2000)
        ratios = log_ratios(table)
        signal = np.where(random.random(len(table)) < 0.5, ratios["area"], -ratios["item_area"])
        found = comparison_verdicts(with_choices(table, signal, random))["verdicts"]["verdict"].iloc[0]
        assert found in ("mixture", "not identifiable")


def test_the_overturn_ratio_is_the_cues_weight_over_the_designs_range():
    random = np.random.default_rng(0)
    table = equal_circles(random, 20_000)
    # The hulls differ twofold, whichever side has more, so a weight of 0.3 is worth a ratio of 2 ** 0.3.
    table = table.assign(convex_hull_a=1.0, convex_hull_b=random.choice([0.5, 2], len(table)))
    ratios = log_ratios(table)
    table = with_choices(table, ratios["count"] + 0.3 * ratios["convex_hull"], random)
    found = comparison_verdicts(table, ["area", "convex_hull"])["verdicts"].iloc[0]
    assert (found["verdict"], found["cue"]) == ("number", "convex_hull")
    assert found["overturn"] == pytest.approx(2**0.3, rel=0.02)
    assert found["overturn_low"] < found["overturn"] < found["overturn_high"]


def test_few_or_many():
    random = np.random.default_rng(0)
    images = pd.DataFrame({"count": random.integers(1, 8, 400)})
    images["area"] = images["count"] * random.lognormal(0, 0.6, 400)
    trials = pd.concat(
        images.assign(subject=cue, choice=np.where(images[cue] > 3.5, "many", "few")) for cue in ("count", "area")
    )
    assert bisection_verdicts(trials, ["area"])["verdicts"]["verdict"].tolist()[:2] == ["number", "area"]
