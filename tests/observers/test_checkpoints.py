"""Checkpoints as training scripts write them. The right answer is always the model that was saved."""

import argparse
import collections
import copy
import enum
import functools
import os
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file
from torch import nn

import numerosity
from numerosity import InputError
from numerosity.observers.networks.torch_files import read_torch_file
from numerosity.observers.networks.weight_files import checkpoints_in
from numerosity.observers.networks.weights import load_weights

MODEL_FILE = """
from torch import nn

def make():
    return nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(144, 2))
"""
QUICK = {"scale": "smoke", "size": 48, "progress": False}


def network(seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(144, 2))


def state(seed, prefix=""):
    return {prefix + name: tensor for name, tensor in network(seed).state_dict().items()}


def assert_holds(model, expected):
    torch.testing.assert_close(dict(model.state_dict()), dict(expected), rtol=0, atol=0)


def load_and_compare(path, seed):
    model = network()
    loaded = load_weights(model, path)
    assert not loaded.missing and not loaded.clashes
    assert_holds(model, state(seed))
    return loaded.choice


class Config(dict):
    pass


class Stages(list):
    pass


class Mode(enum.Enum):
    TRAIN = 1


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("options", [{}, {"pickle_protocol": 5}, {"_use_new_zipfile_serialization": False}])
def test_objects_beside_the_weights_are_passed_over_and_never_run(tmp_path, options):
    optimizer = torch.optim.Adam(network().parameters())
    others = {
        "args": argparse.Namespace(lr=0.1, out=Path("runs")),
        "best": [np.float64(0.7), np.arange(3), np.random.default_rng(0), torch.device("cpu"), {1, 2}, b"bytes"],
        "config": Config(stages=Stages([1, 2]), modes={Mode.TRAIN: collections.deque([1])}),
        "seen": collections.defaultdict(list, a=[1]),
        "make": functools.partial(torch.optim.SGD, lr=1),
        "scheduler": torch.optim.lr_scheduler.StepLR(optimizer, 1),
        "hook": MakesFolder(tmp_path / "ran"),
    }
    others["itself"] = others
    torch.save({"model": state(1, "_orig_mod.module."), **others}, tmp_path / "a.pth", **options)
    assert load_and_compare(tmp_path / "a.pth", 1) is None
    assert not (tmp_path / "ran").exists()


@given(
    dtype=st.sampled_from([torch.float64, torch.float32, torch.float16, torch.bfloat16, torch.int64, torch.bool]),
    shape=st.lists(st.integers(0, 4), min_size=2, max_size=4),
    is_archive=st.booleans(),
)
def test_tensors_are_read_as_torch_reads_them(tmp_path, dtype, shape, is_archive):
    whole = (9 * torch.randn(shape, generator=torch.Generator().manual_seed(0))).to(dtype)
    tagged = whole.clone()
    tagged.note = "an attribute"
    views = {"whole": whole, "turned": whole.transpose(0, 1), "part": whole[1:, ::2], "one": whole.sum()}
    views |= {"parameter": nn.Parameter(whole, requires_grad=False), "tagged": tagged}
    torch.save(views, tmp_path / "a.pt", _use_new_zipfile_serialization=is_archive)
    torch.testing.assert_close(read_torch_file(tmp_path / "a.pt"), views, rtol=0, atol=0)


def test_timms_checkpoint_gives_what_timm_loads(tmp_path):
    import timm.models
    import timm.utils

    model = network(1)
    optimizer = torch.optim.SGD(model.parameters(), 0.1)
    average, args = timm.utils.ModelEmaV3(network(2)), argparse.Namespace(model="tiny")
    timm.utils.CheckpointSaver(model, optimizer, args, average, checkpoint_dir=tmp_path).save_checkpoint(
        0, np.float32(1)
    )
    assert "state_dict_ema was used" in load_and_compare(tmp_path / "last.pth.tar", 2)
    assert_holds(network(2), timm.models.load_state_dict(str(tmp_path / "last.pth.tar"), weights_only=False))
    assert "state_dict in last.pth.tar" in load_and_compare(tmp_path / "last.pth.tar:state_dict", 1)


LAYOUTS = {
    "torchvision": lambda: {
        "model": state(1),
        "model_ema": torch.optim.swa_utils.AveragedModel(network(2)).state_dict(),
    },
    "dino": lambda: {"student": state(1, "module.backbone."), "teacher": state(2, "backbone.")},
    "lightning": lambda: {"current_model_state": state(1, "net."), "state_dict": state(2, "net.")},
    "distilled": lambda: {"student": state(1), "teacher": state(2)},
    "moco": lambda: {"state_dict": state(1, "module.encoder_q.") | state(2, "module.encoder_k.")},
    "flat": lambda: state(1) | state(2, "ema."),
}


@pytest.mark.parametrize(
    ("layout", "taken", "other"),
    [
        ("torchvision", "model_ema", "model"),
        ("dino", "teacher", "student"),
        ("lightning", "state_dict", "current_model_state"),
    ],
)
def test_a_librarys_convention_is_followed_and_stated(tmp_path, layout, taken, other):
    torch.save(LAYOUTS[layout](), tmp_path / "a.pt")
    choice = load_and_compare(tmp_path / "a.pt", 2)
    assert taken in choice and f"a.pt:{other}" in choice and str(tmp_path) not in choice
    assert other in load_and_compare(tmp_path / f"a.pt:{other}", 1)


@pytest.mark.parametrize(
    ("layout", "keys"),
    [("distilled", ["student", "teacher"]), ("moco", ["encoder_q", "encoder_k"]), ("flat", ["top-level", "ema"])],
)
def test_without_a_convention_the_user_chooses(tmp_path, layout, keys):
    torch.save(LAYOUTS[layout](), tmp_path / "a.pt")
    for name in ("a.pt", "a.pt:best"):
        with pytest.raises(InputError, match=f"{keys[0]}, .*{keys[1]}"):
            load_weights(network(), tmp_path / name)
    for seed, key in enumerate(keys, 1):
        load_and_compare(tmp_path / f"a.pt:{key}", seed)


def test_a_copy_without_the_head_still_needs_a_choice_but_an_equal_one_does_not(tmp_path):
    headless = {name: tensor for name, tensor in state(2).items() if not name.startswith("4.")}
    torch.save({"online": state(1), "target": headless}, tmp_path / "a.pt")
    with pytest.raises(InputError, match="online, target"):
        load_weights(network(), tmp_path / "a.pt")
    torch.save({"best": state(1), "last": state(1)}, tmp_path / "a.pt")
    assert load_and_compare(tmp_path / "a.pt", 1) is None


def test_inside_a_wrapper_an_extra_head_does_no_harm_but_an_extra_bias_does(tmp_path):
    torch.save(state(1, "backbone."), tmp_path / "a.pt")
    headless = nn.ModuleDict({"backbone": network()[:4]})
    assert not load_weights(headless, tmp_path / "a.pt").clashes
    headless["backbone"][0].bias = None
    assert list(load_weights(headless, tmp_path / "a.pt").clashes) == ["backbone.0.weight"]


def test_files_that_hold_no_usable_weights_are_refused_with_the_cause(tmp_path):
    torch.save(network(), tmp_path / "whole.pt")
    torch.save({"model": nn.Sequential(nn.Conv2d(3, 5, 8)).state_dict()}, tmp_path / "wider.pt")
    torch.save(state(1), tmp_path / "cut.pt", _use_new_zipfile_serialization=False)
    (tmp_path / "cut.pt").write_bytes((tmp_path / "cut.pt").read_bytes()[:-3])
    causes = {"whole.pt": "whole model", "wider.pt": r"\(5, 3, 8, 8\) in the file", "cut.pt": "cut short"}
    for name, cause in (causes | {".": "has no model.safetensors"}).items():
        with pytest.raises(InputError, match=cause):
            load_weights(network(), tmp_path / name)


def tiny_dinov2(kind="Dinov2Model", **changes):
    import transformers

    sizes = {"hidden_size": 12, "num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 56}
    return getattr(transformers, kind)(transformers.Dinov2Config(use_swiglu_ffn=True, **sizes | changes))


@pytest.mark.parametrize("shard_size", ["1GB", "10KB"])
def test_save_pretrained_loads_by_folder_or_by_any_of_its_files(tmp_path, shard_size):
    classifier = tiny_dinov2("Dinov2ForImageClassification")
    classifier.save_pretrained(tmp_path, max_shard_size=shard_size)
    for path in (tmp_path, *tmp_path.glob("model*")):
        model = tiny_dinov2()
        loaded = load_weights(model, path)
        assert not loaded.missing and not loaded.clashes
        assert_holds(model, classifier.dinov2.state_dict())
    assert len(checkpoints_in(tmp_path / "*.safetensors")) == 1
    wrapper = nn.ModuleDict({"backbone": tiny_dinov2()})
    assert not load_weights(wrapper, tmp_path).missing
    assert_holds(wrapper["backbone"], classifier.dinov2.state_dict())


def test_renamed_weights_of_another_depth_or_width_are_not_passed_as_fitting(tmp_path):
    tiny_dinov2().save_pretrained(tmp_path)
    assert any(".0." in name for name in load_weights(tiny_dinov2(num_hidden_layers=1), tmp_path).clashes)
    assert any(".2." in name for name in load_weights(tiny_dinov2(num_hidden_layers=3), tmp_path).missing)
    assert any("mlp" in name for name in load_weights(tiny_dinov2(mlp_ratio=8), tmp_path).clashes)


def test_a_text_tower_of_the_same_width_is_no_second_set(tmp_path):
    import transformers

    tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 3, "num_attention_heads": 2}
    saved = transformers.CLIPModel(transformers.CLIPConfig(text_config=tower, vision_config=tower))
    saved.save_pretrained(tmp_path)
    vision = transformers.CLIPModel(copy.deepcopy(saved.config)).vision_model
    assert load_weights(vision, tmp_path).choice is None
    assert_holds(vision, saved.vision_model.state_dict())


def test_a_missing_shard_is_named(tmp_path):
    save_file(state(1), tmp_path / "model-00001-of-00002.safetensors")
    index = '{"weight_map": {"a": "model-00001-of-00002.safetensors", "b": "model-00002-of-00002.safetensors"}}'
    (tmp_path / "model.safetensors.index.json").write_text(index)
    with pytest.raises(InputError, match="shard model-00002"):
        load_weights(network(), tmp_path)


@pytest.fixture
def epochs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.py").write_text(MODEL_FILE)
    Path("ck").mkdir()
    for epoch in (2, 10):
        torch.save({"student": state(epoch), "teacher": state(0)}, f"ck/both{epoch}.pth")
        torch.save(state(epoch), f"ck/epoch{epoch}.pt")


@pytest.mark.parametrize(
    ("weights", "files"),
    [
        (["ck/epoch10.pt", "ck/epoch2.pt"], ["epoch2.pt", "epoch10.pt"]),
        (["ck/*.pth:student"], ["both2.pth:student", "both10.pth:student"]),
    ],
    ids=["expanded by a shell", "quoted"],
)
def test_a_pattern_gives_a_run_for_each_checkpoint_in_natural_order(epochs, weights, files):
    from typer.testing import CliRunner

    from numerosity.cli.main import app

    options = ["--scale", "smoke", "--size", "48", "--tasks", "tuning", "--no-twin", "--out", "all"]
    CliRunner().invoke(app, ["probe", "net.py:make", "--weights", *weights, *options], catch_exceptions=False)
    runs = [numerosity.load(Path("all", name)).run for name in numerosity.load("all").summary["runs"]]
    assert [run.settings["model"]["weights_file"] for run in runs] == files
    assert runs[0].settings["model"]["fingerprint"] != runs[1].settings["model"]["fingerprint"]


def test_train_takes_one_set_of_one_checkpoint(epochs):
    options = {"on": "kajic2023:constant-size", "start": "frozen", **QUICK}
    chosen = numerosity.train("net.py:make", weights="ck/both2*:student", **options)
    assert chosen.embeddings.equals(numerosity.train("net.py:make", weights="ck/epoch2.pt", **options).embeddings)
    assert "set student in both2.pth" in chosen.run.settings["arms"][0]["notes"][0]
    with pytest.raises(InputError, match="matches 2 checkpoints"):
        numerosity.train("net.py:make", weights="ck/*.pt", **options)
