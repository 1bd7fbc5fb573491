import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import ndimage
from torch import nn

import numerosity
from numerosity import InputError

TWO_SETS = ["kajic2023:constant-size", "kajic2023:constant-circumference"]
QUICK = {"scale": "smoke", "progress": False}


class InkMeter(nn.Module):
    """Its one feature is the log of the white area."""

    def __init__(self):
        super().__init__()
        self.flatten = nn.Flatten()

    def forward(self, images):
        return self.flatten(images).sum(dim=1, keepdim=True).log()


@pytest.fixture(scope="module")
def ink_run():
    return numerosity.train(InkMeter(), start="frozen", images=20, test_images=20, size=96, **QUICK)


def test_an_area_reader_inverts_where_geometry_says_and_is_named(ink_run):
    shapes = ink_run.transfer.set_index(["trained_on", "tested_on"])["shape"]
    assert shapes["constant-circumference", "constant-circumference"] == "S-shaped"
    assert shapes["constant-circumference", "constant-size"] == "inverted"
    assert shapes["constant-circumference", "constant-area-contour"] == "all-or-none"
    inversion = ink_run.inversions.set_index(["trained_on", "tested_on"]).loc["constant-circumference", "constant-size"]
    assert (inversion["best"], inversion["direction"]) == ("area", "less")
    assert "area" in inversion["reversed_cues"].split(", ")
    verdicts = ink_run.verdicts.set_index("trained_on")["verdict"]
    assert verdicts["constant-size"] == "area" and "number" not in set(verdicts)


class BlobCounter(InkMeter):
    def __init__(self, needs_black_ground):
        super().__init__()
        self.needs_black_ground = needs_black_ground

    def forward(self, images):
        inks = [image[0] != (0 if self.needs_black_ground else image[0, 0, 0]) for image in images.numpy()]
        counts = [ndimage.label(ink, np.ones((3, 3)))[1] for ink in inks]
        return self.flatten(torch.tensor(counts)[:, None].float())


@pytest.mark.parametrize(("needs_black_ground", "expected"), [(False, "number"), (True, "not identifiable")])
def test_a_counter_is_called_number_only_if_it_counts_in_every_look(needs_black_ground, expected):
    options = {"on": TWO_SETS[0], "test": TWO_SETS[1], "images": 40, "test_images": 50, "size": 64}
    result = numerosity.train(BlobCounter(needs_black_ground), start="frozen", **options, **QUICK)
    assert result.transfer["error"].max() == 0 and result.verdicts["verdict"].item() == expected


def test_a_network_that_cannot_learn_its_set_is_marked(ink_run):
    converged = ink_run.networks.set_index("trained_on")["converged"]
    assert converged["constant-size"] and not converged["constant-area"]
    assert "These did not converge" in ink_run._repr_html_()


@pytest.fixture(scope="module")
def replication(tmp_path_factory):
    return numerosity.replicate("kajic2023", out=tmp_path_factory.mktemp("kajic2023"), **QUICK)


def test_the_replications_claims_and_errors_follow_from_its_trials(replication):
    result = replication
    status = result.claims.set_index("claim")["status"]
    assert status["Swin-T's anchor error over the six types (per cent)"] == "not run"
    assert status["MLP's anchor error over the six types (per cent)"] in ("holds", "differs")
    assert len(result.tukey) == 6 * 19 and len(result.transfer) == 12 * 6
    assert not result.transfer.query("trained_on == 'all but vary-size' and tested_on == 'vary-size'")["seen"].item()
    trials = pd.read_csv(result.folder / "trials.csv").query("trained_on == tested_on and answer == answer")
    errors = 100 * (trials["choice"] != trials["answer"]).groupby(trials["trained_on"], sort=False).mean()
    assert errors.tolist() == pytest.approx(result.table_1["error"].tolist())
    assert numerosity.load(result.folder).plot().axes


def test_the_replications_report_shows_every_figure(replication, browser_page):
    browser_page.goto((replication.folder / "report.html").as_uri())
    assert browser_page.locator("figure").count() == len(replication.figures) >= 7 and not browser_page.problems


def test_each_model_is_a_quarter_of_the_papers_480_jobs_and_a_dry_run_writes_nothing(tmp_path):
    dry_run = numerosity.replicate(
        "kajic2023", scale="paper", model="mlp", size=48, dry_run=True, out=tmp_path / "no", progress=False
    )
    assert dry_run.jobs == 480 // 4 and dry_run.seconds > 0 and "120 jobs" in repr(dry_run)
    assert not (tmp_path / "no").exists()


def test_the_preset_trains_on_none_of_the_sets_that_it_is_tested_on():
    result = numerosity.train("mlp", preset="transfer", **QUICK)
    assert len(result.transfer) == 6 and not result.transfer["seen"].any()
    assert all(len(design["shape"]) > 1 for design in result.run.settings["on"].values())


def test_a_grid_is_decided_on_validation_images_and_anchors_stand_side_by_side():
    grid = {"learning_rate": [1e-9, 1e-3], "few": [[1], [1, 2]]}
    result = numerosity.train("mlp", on=TWO_SETS[0], grid=grid, steps=60, images=40, **QUICK)
    assert result.grid.query("chosen")["tried"].tolist() == ["learning_rate=0.001"] * 2
    answers = result.trials.query("count == 2").groupby("trained_on")["answer"].first()
    assert answers.to_dict() == {"constant-size, few [1]": "", "constant-size, few [1, 2]": "few"}


def test_comparison_on_pairs_and_on_plain_sets():
    pairs = {"numerosities": [3, 5], "pairs": {"ratios": [2]}}
    result = numerosity.train(InkMeter(), start="frozen", on=pairs, test=TWO_SETS, **QUICK)
    assert (result.trials["count_a"] != result.trials["count_b"]).all()
    assert ((result.trials["choice"] == "b") == (result.trials["area_b"] > result.trials["area_a"])).all()
    assert result.transfer["error"].tolist() == [0, 100]


def test_kept_weights_can_be_probed_and_a_users_module_is_unchanged(tmp_path, tiny_model):
    result = numerosity.train(tiny_model, on=TWO_SETS[0], keep_weights=True, size=96, out=tmp_path / "run", **QUICK)
    (weights,) = numerosity.load(result.folder).save(tmp_path / "copy").glob("weights/*")
    probed = numerosity.probe(tiny_model, weights=weights, tasks="tuning", size=96, **QUICK)
    assert probed.run.settings["model"]["weights"] == "file"
    assert str(tmp_path.parent) not in json.dumps(result.run.settings)
    module = nn.Sequential(nn.Flatten(), nn.Linear(3 * 48 * 48, 4), nn.Linear(4, 3))
    before = module[1].weight.clone()
    numerosity.train(module, on=TWO_SETS[0], **QUICK)
    assert torch.equal(before, module[1].weight) and isinstance(module[2], nn.Linear)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        ("mlp", {"on": "kajic2023:vary"}, "Unknown set 'vary'"),
        ("mlp", {"step": 5}, "Did you mean 'steps'"),
        ("mlp", {"few": [6, 7]}, "below every one in many"),
        ("mlp", {"grid": {"learning_rate": [-1]}}, "learning_rate cannot be -1"),
        ("mlp", {"start": "frozen"}, "no pretrained weights"),
        ("mlp", {"on": TWO_SETS[0], "split": "leave-one-out"}, "two training sets"),
        ("mlp", {"seeds": 10**9}, "the limit is"),
        ("mlp", {"grid": {"images": [8, 100_000]}, "size": 224}, r"^[\d,]+ images .* the limit is 8 GB"),
        ("mlp", {"images": 100_000, "size": 224, "dry_run": True}, r"^[\d,]+ images .* the limit is 8 GB"),
        ("mlp", {"many": [60]}, "Cannot draw 60"),
        ("mlp", {"on": "balanced-pairs", "task": "bisection"}, "no few and many"),
        ("timm:resnet19", {}, "timm has no model"),
    ],
)
def test_bad_settings_are_named(model, options, words):
    with pytest.raises(InputError, match=words):
        numerosity.train(model, **options, **QUICK)
