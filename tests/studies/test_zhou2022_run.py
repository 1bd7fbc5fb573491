import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import numerosity
from numerosity.errors import InputError
from numerosity.results.tables import where
from numerosity.studies.zhou2022.preference import Preference, TwoSamples

QUICK = {"scale": "smoke", "duration": 300, "sweep_strengths": [1], "sweep_ranges": [1], "progress": False}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("zhou2022") / "run"
    return numerosity.replicate("zhou2022", scale="smoke", stdp=True, out=out, progress=False).folder


def test_the_command_runs_without_torch_or_bindsnet(command):
    settings = ["--set", "duration=100", "--set", "digits=none", "--set", "sweep_runs=0"]
    done = command(
        "replicate", "zhou2022", "--scale", "smoke", *settings, "--out", "run", without=["torch", "bindsnet"]
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr


def test_the_tables_describe_the_images_that_were_shown(folder):
    claims = pd.read_csv(folder / "claims.csv")
    assert list(claims)[:5] == ["claim", "paper", "ours", "interval", "status"]
    assert set(claims["status"]) <= {"holds", "differs"}
    assert set(claims["claim"].str.partition(":")[0]) == {"Dots", "Digits"}

    result = numerosity.load(folder)
    assert result.preferences.groupby(["stimuli", "run", "condition", "images"])[
        "share"
    ].sum().to_numpy() == pytest.approx(1)
    dots = where(result.preferences, stimuli="dots")
    assert where(dots, condition="equal ink")["ink"].to_numpy() == pytest.approx(75, rel=0.02)
    main = where(dots, condition="main")
    assert (main["ink"] / main["number"]).to_numpy() == pytest.approx(25, rel=0.03)
    # The sweep's cell at the paper's inhibition sees what the main condition saw.
    cell = where(result.sweep, inhibition=1, range_factor=1)["rate"]
    assert cell.tolist() == where(result.reliability, condition="main", run=0)["rate"].tolist()
    assert result.plot("rasters_digits").axes


def test_the_report_opens(folder, browser_page):
    result = numerosity.load(folder)
    browser_page.goto((folder / "report.html").as_uri())
    assert browser_page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == len(result.figures) == 20
    assert "smoke test" in browser_page.inner_text("#answer")
    assert not browser_page.problems


def test_a_run_that_was_stopped_resumes_on_more_threads_to_the_same_tables(tmp_path, monkeypatch):
    monkeypatch.setattr("numerosity.report.page.to_html", lambda page, figures: "")
    options = QUICK | {"digits": "none", "stdp": True}
    monkeypatch.setenv("NUMEROSITY_THREADS", "1")
    whole = numerosity.replicate("zhou2022", **options)
    monkeypatch.setenv("NUMEROSITY_THREADS", "3")
    with monkeypatch.context() as stopped:
        stopped.delattr(Preference, "sweep")
        with pytest.raises(AttributeError):
            numerosity.replicate("zhou2022", out=tmp_path, **options)
    monkeypatch.delattr(Preference, "controls")
    resumed = numerosity.replicate("zhou2022", out=tmp_path, **options)
    for name, table in whole.tables.items():
        pd.testing.assert_frame_equal(resumed.tables[name], table, check_dtype=False, check_exact=True)
    with pytest.raises(InputError, match="holds another run"):
        numerosity.replicate("zhou2022", out=tmp_path, **options | {"inhibition": 2})


def test_a_folder_of_other_numerals_on_another_grid(tmp_path):
    for value in (1, 2, 3):
        (tmp_path / str(value)).mkdir()
        for variant in range(5):
            image = np.full((60, 60), 255, np.uint8)
            for stroke in range(value):
                image[10 + variant : 50, 12 + 14 * stroke : 18 + 14 * stroke] = 0
            Image.fromarray(image).save(tmp_path / str(value) / f"{variant}.png")
    result = numerosity.replicate("zhou2022", digits=tmp_path, size=32, **QUICK)
    assert result.run.settings["digits"]["per_number"] == 2
    assert str(tmp_path.parent) not in json.dumps(result.run.settings)
    assert where(result.preferences, stimuli="digits")["number"].unique().tolist() == [1, 2, 3]
    assert result.claims.set_index("claim").loc["Digits: share of neurons that prefer 0 (%)", "status"] == "not run"
    assert "This is not the paper's network. It has size = 32 and duration = 300." in result.summary["answer"]


def test_a_network_that_never_fires_says_so_and_still_draws():
    result = numerosity.replicate("zhou2022", digits="none", weight_mean=-1, stdp=True, **QUICK)
    assert any("No output neuron fired" in finding for finding in result.summary["answer"])
    assert "holds" not in set(result.claims["status"])
    assert all(result.plot(name).axes for name in result.figures)


def test_the_two_samples_share_no_image_and_keep_their_labels():
    labels = np.repeat([2, 5, 9], [6, 7, 30])
    samples = TwoSamples.drawn(np.arange(len(labels)).reshape(-1, 1, 1), labels, 3, seed=1)
    assert len(np.unique(samples.images)) == 18
    assert labels[samples.images.ravel()].tolist() == [2, 5, 9] * 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": 1}, "runs cannot be 1"),
        ({"stdp": True, "size": 100}, "STDP needs a size of at most 64"),
        ({"size": 200, "per_numerosity": 5000, "digits": "none"}, "Lower per_numerosity"),
        ({"size": 8, "digits": "none"}, "Raise size"),
        ({"digits": "absent"}, "is not a folder"),
        ({"model": "timm:resnet18"}, "Unknown setting 'model'"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        numerosity.replicate("zhou2022", out=tmp_path / "run", **QUICK | options)
    assert not (tmp_path / "run").exists()
