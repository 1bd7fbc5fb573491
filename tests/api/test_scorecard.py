import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import numerosity
from numerosity import InputError
from numerosity.tasks.scorecard import stimuli

QUICK = {"scale": "smoke", "progress": False}


def count(image):
    pixels = np.asarray(image)
    return ndimage.label(pixels != np.median(pixels), np.ones((3, 3)))[1]


def careful_reader(image, prompt):
    pixels = np.asarray(image.convert("L"))
    if "left" not in prompt:
        return f"I see {count(pixels)} of them."
    side = 2 * int(0.24 * len(pixels))
    panels = pixels[(len(pixels) - side) // 2 :][:side]
    return "The left one." if count(panels[:, :side]) > count(panels[:, -side:]) else "RIGHT"


@pytest.mark.parametrize("size", [64, 224])
def test_every_family_shows_its_stated_count_at_any_size(size):
    for shown in (stimuli.singles(15, 0), stimuli.pairs(48, 0)):
        assert [count(image) for image in shown.render(np.arange(len(shown)), size)] == shown.counts.tolist()
        assert all(not shown.training_mask(name)[shown.family == name].any() for name in stimuli.FAMILIES[1:])
    assert stimuli.pairs(48, 0).is_pointed.reshape(-1, 2).any(axis=1)[stimuli.pairs(48, 0).family[::2] == "shape"].all()


@pytest.fixture(scope="module")
def known():
    models, tasks = ["counter", "cue:area", "cue:joint"], "comparison,naming,bisection"
    return {model: numerosity.probe(model, tasks=tasks, size=112, progress=False) for model in models}


def test_observers_with_a_known_rule_get_its_name(known):
    assert known["counter"].summary["verdict"] == "number"
    assert known["cue:area"].summary["verdict"] == "area"
    assert known["cue:joint"].summary["verdict"] == "mixture"
    weber = known["counter"].coefficients.query("subject == 'model' and term == 'weber_log'").iloc[0]
    assert weber["estimate"] == pytest.approx(0.15, abs=0.04)
    assert known["counter"].scorecard["s_shaped_families"].iloc[0] == 4


def test_a_comparison_sorts_in_the_browser(known, tmp_path, browser_page):
    numerosity.compare(*known.values(), out=tmp_path / "all")
    browser_page.goto((tmp_path / "all" / "report.html").as_uri())
    for first_is_best in (True, False):
        browser_page.get_by_role("button", name="Pairs right").click()
        scores = [float(cell) for cell in browser_page.locator("tbody tr td:nth-child(5)").all_inner_texts()]
        assert scores == sorted(scores, reverse=first_is_best) and len(set(scores)) > 2
    assert not browser_page.problems


def test_compare_has_a_row_for_each_observer_and_refuses_other_stimuli(known):
    result = numerosity.compare(*known.values(), progress=False)
    assert sorted(result.comparison["subject"]) == ["counter", "cue:area", "cue:joint", "cues"]
    assert result.comparison["subject"].iloc[0] == "counter"
    with pytest.raises(InputError, match=r"differ in their scale \(cpu and smoke\)"):
        numerosity.compare(known["counter"], numerosity.probe("bee", **QUICK))
    with pytest.raises(InputError, match="no scores"):
        numerosity.compare(known["counter"], numerosity.generate({"numerosities": [1, 2]}))


def test_a_function_is_asked_in_words_and_its_answers_are_cached(tmp_path):
    calls = []

    def reader(image, prompt):
        calls.append(prompt)
        return "<b>Hard to say</b>" if prompt.startswith("Count") else careful_reader(image, prompt)

    result = numerosity.probe(reader, cache=tmp_path / "answers", out=tmp_path / "run", **QUICK)
    scores = result.scorecard.iloc[0]
    assert (scores["accuracy"], scores["unparsed"]) == (100, 25)
    assert scores["naming_unparsed"] > 30
    assert "<b>" not in (tmp_path / "run" / "report.html").read_text() and len(set(calls)) == 7
    asked = len(calls)
    assert numerosity.probe(reader, cache=tmp_path / "answers", **QUICK).trials.equals(result.trials)
    assert len(calls) == asked
    with pytest.raises(InputError, match="holds another run"):
        numerosity.probe(reader, out=tmp_path / "run", **QUICK)
    with pytest.raises(InputError, match="cannot take tuning"):
        numerosity.probe(reader, tasks="tuning", **QUICK)


def reasoning_reader(image, prompt):
    """Always right, after thousands of letters that name the wrong side and other numbers."""
    answer = careful_reader(image, prompt)
    reasoning = "I start with the left, where I see 3 rows of 3. The right has more, or perhaps not. " * 40
    if prompt.startswith("Count"):
        return f"{reasoning}\n\nSo the answer is: {answer.removesuffix(' of them.').removeprefix('I see ')}"
    return f"<think>{reasoning}</think>{answer}"


def test_a_perfect_observer_that_reasons_aloud_is_scored_as_perfect(tmp_path):
    numerosity.probe(reasoning_reader, out=tmp_path / "run", **QUICK)
    result = numerosity.load(tmp_path / "run")
    scores = result.scorecard.iloc[0]
    assert scores[["accuracy", "unparsed", "naming_exact", "naming_unparsed"]].tolist() == [100, 0, 100, 0]
    assert result.trials.query("subject == 'model'")["said"].str.len().min() > 3000
    assert "Unread answers" not in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def with_outages(tmp_path_factory):
    """The folder of a perfect observer whose server refuses every prompt that starts with "Count"."""

    def reader(image, prompt):
        return "ERROR: HTTP Error 429, 0 left" if prompt.startswith("Count") else careful_reader(image, prompt)

    folder = tmp_path_factory.mktemp("outages") / "run"
    numerosity.probe(reader, out=folder, **QUICK)
    return folder


def test_unread_answers_are_counted_and_shown(with_outages):
    result = numerosity.load(with_outages)
    naming = result.naming.query("subject == 'model'")
    refused = naming["said"].str.startswith("ERROR")
    assert naming["estimate"].isna().tolist() == refused.tolist()
    scores = result.scorecard.iloc[0]
    assert scores[["accuracy", "unparsed", "naming_unparsed"]].tolist() == pytest.approx(
        [100, 25, 100 * refused.mean()]
    )
    page = (with_outages / "report.html").read_text(encoding="utf-8")
    assert f"of {12 + refused.sum()} in all" in page and "HTTP Error 429" in page


def test_an_unread_name_is_not_scored(with_outages):
    assert numerosity.load(with_outages).scorecard["naming_exact"].iloc[0] == 100


def test_a_mute_model_gets_no_verdict(tmp_path):
    result = numerosity.probe(lambda image, prompt: None, out=tmp_path / "run", **QUICK)
    assert result.summary["verdict"] == "not identifiable" and result.scorecard["unparsed"].iloc[0] == 100


def test_ablating_the_units_that_carry_number_costs_more_than_random_ones():
    class Planted:
        def record(self, images):
            counts = np.array([[count(image)] for image in images])
            noise = np.array([np.random.default_rng([*image.sum(axis=0)]).normal(size=60) for image in images])
            return {"units": noise + np.log1p(counts) * 4 * (np.arange(60) < 6)}

    layer = numerosity.probe(Planted(), tasks="tuning,decoding", per_cell=4, **QUICK).layers.iloc[0]
    assert layer["decoding"] > 0.9 and layer["decoding_without_random"] > 0.85
    assert layer["decoding_without_selective"] < 0.7


def test_the_documented_observer_works_from_the_command_line(command, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "observers.md").read_text(encoding="utf-8")
    (tmp_path / "retina.py").write_text(re.search(r"```python\n(# retina.py.*?)```", manual, re.S)[1])
    done = command("probe", "retina.py:Retina", "--scale", "smoke", "--out", "run", without=["torch"])
    assert done.returncode == 0, done.stderr
    summary = json.loads((tmp_path / "run" / "summary.json").read_text())
    assert [layer["layer"] for layer in summary["layers"]] == ["fine", "coarse"] and summary["verdict"]


def test_several_models_get_a_folder_each_and_a_failure_stops_none(tmp_path):
    result = numerosity.probe(["counter", "cue:colour", "bee"], tasks="comparison", out=tmp_path / "run", **QUICK)
    assert "Unknown cue 'colour'" in result.summary["failures"][0]["reason"]
    assert result.comparison["subject"].tolist() == ["counter", "cues", "bee"]
    alone = numerosity.probe("bee", tasks="comparison", **QUICK)
    assert numerosity.load(tmp_path / "run" / "3-bee").trials["choice"].tolist() == alone.trials["choice"].tolist()
