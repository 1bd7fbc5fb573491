import json

import numpy as np
import pandas as pd
import pytest

from numerosity import InputError, generate, load, replicate
from numerosity.tasks.conditioning.users_cards import train_bee

DOTS = {"numerosities": [2, 4, 8], "per_numerosity": 3, "size": 96, "radius": 5}
OPPOSED = {
    "numerosities": 4,
    "per_numerosity": 6,
    "size": 96,
    "radius": 5,
    "pairs": {"ratios": [1, 1.5], "cues": {"area": "incongruent"}, "cue_ratio": 2},
}


def train(on, test=(), out=None, **options):
    return train_bee(on, list(test), "smoke", 0, out, False, **options)


@pytest.fixture(scope="module")
def dots(tmp_path_factory):
    return generate(DOTS, out=tmp_path_factory.mktemp("sets") / "dots").folder


def test_the_replication_runs_without_torch_and_labels_its_bees(command, tmp_path, browser_page):
    done = command("replicate", "maboudi2021", "--scale", "smoke", "--out", "run", PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0, done.stderr[-2000:]
    assert " numba\n" in done.stderr and " torch\n" not in done.stderr
    result = load(tmp_path / "run")
    assert {claim[:2] for claim in result.claims["claim"]} >= {"1f", "1g", "1h", "1j", "2b", "3b", "3c", "3d", "3e"}
    assert set(result.claims["status"]) <= {"holds", "differs"}
    for table in (result.trials, result.training, result.scores):
        assert table["subject"].str.startswith("simulated").all()
    # In both controls the card with more of the cues never has more elements, and to choose it breaks the rule `more`.
    controls = result.trials.query("test != 'learning' and rule == 'more'")
    for cue in ("edge_length", "convex_hull", "spatial_frequency"):
        b_has_more = controls[f"{cue}_b"] > controls[f"{cue}_a"]
        assert (np.where(b_has_more, controls["count_b"], controls["count_a"]) == 2).all()
        scored = result.scores.query("figure == '2b' and test != 'learning' and rule == 'more'")["followed"].sum()
        assert ((controls["choice"] == "b") != b_has_more).sum() == scored
    as_run = result.sensitivity.query("variation == 'as run'")
    assert list(as_run["mean"]) == list(result.tests["mean"])
    assert result.plot("figure_3").axes
    browser_page.goto((tmp_path / "run" / "report.html").as_uri())
    assert "simulated bees" in browser_page.inner_text("h1") and not browser_page.problems


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"band": "9-3"}, "at least a cycle wide"),
        ({"cue": "aera"}, "Did you mean 'area'"),
        ({"bees": 10_000}, "at most"),
    ],
)
def test_bad_settings_are_refused_before_any_work(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        replicate("maboudi2021", out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("rule", ["more", "less"])
def test_a_bee_passes_confounded_pairs_and_fails_those_that_oppose_its_cue(rule):
    result = train([DOTS], [OPPOSED], cue="area", rule=rule)
    assert list(result.tests["outcome"]) == ["passes", "below chance", "has a preference"]
    assert list(result.tests["ideal"][:2]) == [1, 0]
    assert "area" not in result.summary["bee_passes_with"] and result.summary["verdict"] != "number"
    assert result.trials["correct"].isna().equals(result.trials["count_a"] == result.trials["count_b"])


def test_a_folder_a_design_file_and_a_dict_give_one_result(dots, tmp_path):
    saved = train([dots], out=tmp_path / "run")
    assert saved.summary["answer"][1].startswith("Yes") and "area" in saved.summary["bee_passes_with"]
    assert json.loads((tmp_path / "run" / "summary.json").read_text())["verdict"] == "not identifiable"
    assert {"subject", "choice", "count_a", "count_b", "area_a"} <= set(pd.read_csv(tmp_path / "run" / "trials.csv"))
    assert train([dots], out=tmp_path / "run").plot().axes
    for source in (dots / "design.toml", DOTS):
        assert list(train([source]).trials["area_a"]) == pytest.approx(list(saved.trials["area_a"]), rel=0.01)
    with pytest.raises(InputError, match="another run"):
        train([dots], out=tmp_path / "run", rule="less")


def test_tables_choose_the_images_and_their_counts_decide_the_reward(dots):
    files = generate(DOTS).stimuli["file"]  # 2, 4 and 8 items in turn
    (dots / "mine.csv").write_text(
        f"My pairs\n\nLeft;Right;N left;N right\n{files[0]};{files[1]};9;4\n{files[3]};{files[4]};9;4\n"
    )
    (dots / "few.tsv").write_text(f"file\tcount\n{files[1]}\t4\n{files[2]}\t8\n")
    result = train([dots / "mine.csv"], [dots / "few.tsv"], cue="area", column="count_a=N left,count_b=N right")
    assert list(result.sources["images"]) == [4, 2] and list(result.sources["pairs"]) == [2, 1]
    assert "stated count" in result.sources["problems"][0]
    assert list(result.tests["ideal"]) == [1, 0]  # less area was rewarded
    (dots / "mine.csv").write_text(f"file_a,file_b,count_a,count_b\n{files[0]},{files[1]},two,4\n")
    with pytest.raises(InputError, match="row 2: the count 'two'"):
        train([dots / "mine.csv"])


def test_without_sources_the_bee_gets_the_papers_cards():
    assert list(train([]).sources["source"]) == ["maboudi2021", "maboudi2021-equal", "maboudi2021-opposite"]


def test_the_same_images_at_twice_the_size_look_the_same_to_the_bee():
    twice = DOTS | {"size": 192, "radius": 10, "gap": 6, "margin": 6}
    trials = train([DOTS], [twice]).trials.query("count_a == 8").groupby("test").mean(numeric_only=True)
    for cue in ("area", "edge_length", "spatial_frequency", "spectral_amplitude"):
        assert trials[f"{cue}_a"].max() / trials[f"{cue}_a"].min() < 1.15


@pytest.mark.parametrize(
    ("on", "message"),
    [
        (["maboudi"], "Did you mean 'maboudi2021'"),
        ([DOTS | {"numerosities": 3}], "no two images with different counts"),
        ([DOTS | {"pairs": {"ratios": 1}}], "nothing to reward"),
    ],
)
def test_what_cannot_be_learnt_from_is_refused(on, message):
    with pytest.raises(InputError, match=message):
        train(on)
