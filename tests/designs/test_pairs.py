import re

import numpy as np
import pytest
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from numerosity import InputError, generate, load
from numerosity.designs.load import read_design
from numerosity.results.cues import MAIN_CUES

RELATIONS = ["congruent", "equal", "incongruent"]


def towards_more(pairs, cue):
    """Log ratio of a cue, from the less numerous side to the more numerous."""
    return np.log(pairs[f"{cue}_b"] / pairs[f"{cue}_a"]) * np.sign(pairs["count_b"] - pairs["count_a"])


@pytest.mark.parametrize(
    "cues", [("area", "convex_hull"), ("area", "edge_length"), ("item_area", "spacing"), ("density",)]
)
def test_each_cue_has_its_own_relation_and_sides_are_counterbalanced(cues):
    design = {"numerosities": [8, 12], "per_numerosity": 2, "size": 400, "radius": 10}
    pairs = generate(design | {"pairs": {"ratios": [1.5, 2], "cues": dict.fromkeys(cues, RELATIONS)}}).pairs
    assert len(pairs) == 2 * 2 * 2 * 3 ** len(cues)
    assert set(np.exp(towards_more(pairs, "count")).round(6)) == {1.5, 2}
    for cue in cues:
        ratio, relation = np.exp(towards_more(pairs, cue)), pairs[f"{cue}_relation"]
        assert ratio[relation == "equal"].to_numpy() == pytest.approx(1, abs=0.01)
        assert ratio[relation == "congruent"].between(1.09, 2.02).all()
        assert (1 / ratio[relation == "incongruent"]).between(1.09, 2.02).all()
    cells = pairs.groupby(["ratio", *(f"{cue}_relation" for cue in cues)])
    assert (cells["answer"].apply(lambda answers: (answers == "a").mean()) == 0.5).all()


def test_equal_numbers_with_differing_cues():
    pairs = generate({"numerosities": 6, "pairs": {"ratios": 1, "cues": {"area": "congruent"}, "cue_ratio": 1.5}}).pairs
    assert set(pairs["answer"]) == {""}
    assert sorted((pairs["area_b"] / pairs["area_a"]).round(2)) == [0.67] * 5 + [1.5] * 5


@pytest.mark.parametrize("name", ["maboudi2021-opposite", "two-colours"])
def test_a_side_does_not_depend_on_what_else_is_drawn(name):
    stimuli = generate(name)
    assert np.array_equal(stimuli.render()[[7, 2, -1]], stimuli.render([7, 2, -1]))


def test_intermixed_colours_are_counted_and_measured_apart():
    stimuli = generate("two-colours", per_numerosity=1)
    for image, pair in zip(stimuli.render().astype(int), stimuli.pairs.itertuples(), strict=True):
        blue, yellow = np.maximum(128 - image[..., 0], 0) / 128, np.maximum(image[..., 0] - 128, 0) / 112
        assert [ndimage.label(ink > 0, np.ones((3, 3)))[1] for ink in (blue, yellow)] == [pair.count_a, pair.count_b]
        assert [blue.sum(), yellow.sum()] == pytest.approx([pair.area_a, pair.area_b], rel=0.005)


def test_balanced_pairs_leave_every_cue_at_chance_in_every_band():
    stimuli = generate("balanced-pairs", seed=4)
    pairs = stimuli.pairs
    assert len(pairs) == 400
    assert stimuli.stimuli["area"].round(3).nunique() > 790
    assert (stimuli.stimuli["measured_count"] == stimuli.counts).all()
    for _, band in pairs.groupby("ratio"):
        assert (band["answer"] == "a").mean() == 0.5
        for cue in MAIN_CUES:
            assert 0.47 <= (towards_more(band, cue) > 0).mean() <= 0.53
    cues = [
        np.log(pairs[f"{cue}_b"] / pairs[f"{cue}_a"])
        for cue in ("area", "edge_length", "convex_hull", "spatial_frequency")
    ]
    assert cross_val_score(LogisticRegression(), np.transpose(cues), pairs["answer"]).mean() < 0.6


@pytest.mark.parametrize("per_numerosity", [1, 3])
def test_too_few_pairs_to_balance_are_refused_with_a_size_that_does(per_numerosity):
    design = read_design("scorecard-pairs", numerosities=8, pairs={"ratios": 1.5, "balanced": True})
    with pytest.raises(InputError, match="too small to balance") as refusal:
        generate(design, per_numerosity=per_numerosity)
    offered = int(re.search(r"per_numerosity = (\d+)", str(refusal.value))[1])
    scores = generate(design, per_numerosity=offered).cue_scores[list(MAIN_CUES)]
    assert scores.to_numpy() == pytest.approx(0.5, abs=0.0301)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"ratios": 1.02}, "rounds to the same number"),
        (
            {"ratios": 2, "cues": {"area": "incongruent", "item_area": "congruent", "convex_hull": "equal"}},
            "with area incongruent and item_area congruent,",
        ),
        ({"ratios": 2, "balanced": True}, "area still scores 100%.*Even 100 pairs a ratio are not enough"),
        ({"ratios": 2, "intermixed": True}, "two foreground colours"),
    ],
)
def test_impossible_pairs_are_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        generate({"numerosities": 8, "pairs": pairs})


@pytest.mark.parametrize("looks", [{}, {"foreground": ["blue", "yellow"]}])
def test_a_side_may_be_blank(looks, tmp_path):
    design = {"numerosities": [0, 2], "per_numerosity": 2, "hold": {"area": 900}} | looks
    stimuli = generate(design | {"pairs": {"larger": [1, 2, 3], "intermixed": bool(looks)}}, out=tmp_path / "run")
    pairs = stimuli.pairs
    assert sorted(map(sorted, zip(pairs["count_a"], pairs["count_b"], strict=True)))[::2] == [
        [0, 1],
        [0, 2],
        [0, 3],
        [2, 3],
    ]
    assert (pairs["answer"] == np.where(pairs["count_a"] > pairs["count_b"], "a", "b")).all()
    assert (pairs["answer"] == "a").mean() == 0.5
    for side in "ab":
        assert pairs[f"area_{side}"].to_numpy() == pytest.approx(900 * (pairs[f"count_{side}"] > 0), rel=0.01)
    assert np.isinf(load(tmp_path / "run").pairs["ratio"]).sum() == 6
    assert np.array_equal(generate(tmp_path / "run" / "design.toml").render(), stimuli.render())


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"ratios": 2}, "a blank has no ratio"),
        ({"larger": 4, "cues": {"area": "equal"}}, "a blank has less of every cue"),
        ({"larger": 2}, "no number in pairs.larger is above 2"),
        ({"larger": [0, 3]}, "no numerosity is below 0"),
        ({"larger": 3, "ratios": 2}, "either ratios, or larger"),
        ({}, "either ratios, or larger"),
    ],
)
def test_impossible_pairs_with_a_blank_are_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        generate({"numerosities": [0, 2], "pairs": pairs})
