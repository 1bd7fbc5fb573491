"""`replicate maboudi2021` from start to end."""

import numpy as np
import pandas as pd
import pytest

from numerosity import InputError, load, replicate
from numerosity.studies.maboudi2021 import experiment


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return load(replicate("maboudi2021", scale="smoke", out=tmp_path_factory.mktemp("bees"), progress=False).folder)


def test_the_command_runs_without_torch(command):
    done = command("replicate", "maboudi2021", "--scale", "smoke", "--out", "run", without=["torch"])
    assert done.returncode == 0, done.stderr[-2000:]


def test_the_tables_agree_with_each_other_and_label_their_bees(result):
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


def test_a_run_that_was_stopped_keeps_its_finished_steps(result, tmp_path, monkeypatch):
    monkeypatch.setattr("numerosity.report.page.to_html", lambda page, figures: "")
    with monkeypatch.context() as stopped:
        stopped.delattr(experiment, "card_tables")
        with pytest.raises(NameError):
            replicate("maboudi2021", scale="smoke", out=tmp_path, progress=False)
    monkeypatch.delattr(experiment, "advance")  # which only the steps call
    resumed = replicate("maboudi2021", scale="smoke", out=tmp_path, progress=False)
    pd.testing.assert_frame_equal(resumed.sensitivity, result.sensitivity, check_dtype=False)


def test_the_report_opens(result, browser_page):
    browser_page.goto((result.folder / "report.html").as_uri())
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
