import inspect
import json
from collections import OrderedDict

import pandas as pd
import pytest
import torch
from torch import nn

import numerosity
from numerosity.api.probe import ObserverSettings, ProbeResult
from numerosity.observers.bee import BeeSettings
from numerosity.observers.ideal import IdealSettings
from numerosity.observers.registry import VlmSettings
from numerosity.observers.spiking import SpikingSettings
from numerosity.results.claims import claims_table
from numerosity.studies import zhou2021
from numerosity.tasks.connectedness import Connectedness

MARKUP = "=<img src=x onerror=alert(1)>$\\frac$"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    torch.manual_seed(0)
    layers = {
        "conv": nn.Conv2d(3, 8, 16, 8),
        MARKUP: nn.ReLU(),
        "wide": nn.Conv2d(8, 8, 21),
        "top": nn.ReLU(),
    }
    out = tmp_path_factory.mktemp("probe") / "run"
    return numerosity.probe(nn.Sequential(OrderedDict(layers)), per_cell=8, out=out, progress=False)


def test_the_run_folder_has_the_public_files(result):
    assert list(pd.read_csv(result.folder / "layers.csv").columns[:3]) == [
        "layer",
        "units",
        "selective_share",
    ]
    record = json.loads((result.folder / "run.json").read_text())
    assert (record["format_version"], record["seed"]) == (1, 0)
    assert {"settings", "versions", "hardware"} <= record.keys()
    assert json.loads((result.folder / "summary.json").read_text())["layers"][0]["units"] == 8 * 27 * 27
    expected = {f"{name}.{kind}" for name in result.figures for kind in ("png", "svg")}
    assert {path.name for path in (result.folder / "figures").iterdir()} == expected


def test_the_result_declares_its_tables(result):
    assert result.tables.keys() == ProbeResult.__annotations__.keys() - {"comparison"}


def test_the_typed_settings_are_those_of_the_built_in_observers():
    classes = (IdealSettings, VlmSettings, SpikingSettings, BeeSettings)
    settings = {name for settings_class in classes for name in settings_class.model_fields}
    assert ObserverSettings.__annotations__.keys() == settings - inspect.signature(numerosity.probe).parameters.keys()


def test_a_saved_run_opens_whole_and_saves_again(result, tmp_path):
    again = numerosity.load(result.folder)
    assert again.tables.keys() == result.tables.keys()
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table)
    assert again.summary == result.summary
    assert (again.save(tmp_path) / "report.html").read_bytes() == (result.folder / "report.html").read_bytes()
    assert again.plot().axes[0].lines
    assert "Number sense in Sequential" in repr(again)


def test_the_report_works_offline_and_names_stay_text(result, browser_page):
    browser_page.goto((result.folder / "report.html").as_uri())
    assert browser_page.locator("figure").first.bounding_box()["y"] < 200
    assert browser_page.locator("#answer").bounding_box()["y"] < 500
    widths = browser_page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(result.figures)
    assert min(widths) > 300
    text = browser_page.inner_text("body")
    assert MARKUP in text
    assert "two-way ANOVA on 8 images" in text
    assert browser_page.problems == []


def test_a_layers_name_is_no_formula_in_a_spreadsheet(result):
    assert pd.read_csv(result.folder / "layers.csv")["layer"][0] == "'" + MARKUP


def test_a_stopped_run_resumes_to_the_same_tables(tiny_model, tmp_path, monkeypatch):
    options = {"scale": "smoke", "progress": False}
    whole = numerosity.probe(tiny_model, **options)

    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Connectedness, "run", stop)
        with pytest.raises(KeyboardInterrupt):
            numerosity.probe(tiny_model, out=tmp_path, **options)
    assert [path.name for path in (tmp_path / ".unfinished" / "steps").iterdir()] == ["tuning-model-0"]
    with pytest.raises(numerosity.InputError, match="other settings"):
        numerosity.probe(tiny_model, out=tmp_path, normalize="imagenet", **options)
    resumed = numerosity.probe(tiny_model, out=tmp_path, **options)
    for name, table in whole.tables.items():
        pd.testing.assert_frame_equal(resumed.tables[name], table)


def test_a_model_that_never_responds_still_gets_a_report(tmp_path):
    dead = nn.Sequential(nn.Conv2d(3, 2, 32, 32), nn.ReLU())
    nn.init.constant_(dead[0].bias, -1e4)
    result = numerosity.probe(dead, per_cell=2, out=tmp_path, progress=False)
    assert list(result.layers[["selective_share", "silent_share"]].iloc[0]) == [0, 1]
    assert result.summary["verdict"] == "chance"
    assert any(finding.startswith("No layer holds") for finding in result.summary["answer"])
    claims = numerosity.replicate("nasr2019", model=dead, scale="smoke", progress=False).claims
    assert list(claims["status"].unique()) == ["differs", "not run"]


@pytest.mark.parametrize("study", ["zhou2021", "nasr2019", "kim2021"])
def test_each_study_writes_its_claims(study, tmp_path):
    layers = "Conv2,Conv5" if study == "zhou2021" else None
    result = numerosity.replicate(
        study, untrained=True, layers=layers, scale="smoke", size=96, out=tmp_path, progress=False
    )
    claims = pd.read_csv(tmp_path / "claims.csv")
    assert list(claims.columns[:5]) == ["claim", "paper", "ours", "interval", "status"]
    assert claims["status"].isin(["holds", "differs"]).sum() >= 4
    assert (claims.loc[claims["claim"].str.startswith("FC"), "status"] == "not run").all()
    assert set(claims["model"]) == {"torchvision:alexnet (untrained)"}
    assert ("trials" in result.tables) == (study != "zhou2021")


@pytest.mark.parametrize(
    ("shift", "p", "passes", "status"),
    [
        (0.7, 0.001, True, "holds"),
        (-0.7, 0.001, True, "differs"),
        (0.7, 0.2, True, "differs"),
        (0.7, 0.001, False, "not run"),
    ],
)
def test_a_claims_status_follows_its_rule(result, shift, p, passes, status):
    tables = {name: table.replace({"layer": {"top": "Conv5"}}) for name, table in result.tables.items()}
    tables["connectedness"] = tables["connectedness"].assign(shift=shift, p=p, passes=passes)
    claims = claims_table(zhou2021.claims(tables)).set_index("claim")
    assert claims.loc["Conv5: joined dots count as fewer than plain dots (dots)", "status"] == status
