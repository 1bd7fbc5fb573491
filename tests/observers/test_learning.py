import copy

import numpy as np
import pytest
import torch
from torch import nn

from numerosity import InputError
from numerosity.designs.load import read_design
from numerosity.observers.networks import hardware
from numerosity.observers.networks import trainer as learning
from numerosity.observers.networks.encoder import Encoder
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.trainer import NetworkLearner
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.tasks.training.trials import draw_trials, lesson_from

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]


def small_network(dropout=0.0):
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(3, 4, 6, stride=6), nn.BatchNorm2d(4), nn.ReLU(), nn.Conv2d(4, 6, 3), nn.Tanh(), nn.Flatten(),
        nn.Dropout(dropout), nn.Linear(216, 10),
    )  # fmt: skip


def lesson(task="bisection", sample="train"):
    design = read_design({"numerosities": [1], "radius": 20})
    return lesson_from([draw_trials(design, task, [1, 2, 6, 7], 10, 0, sample, 48)], [6, 7])


def learner_of(model, device="cpu", state=None, **training):
    encoder = Encoder(NetworkSettings(model, size=48, precision="fp32", device=device), 0)
    return NetworkLearner(encoder, OptimizerSettings(compile=False, **training), 0, state)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("schedule", ["constant", "cosine"])
@pytest.mark.parametrize(("optimizer", "plain"), [("adam", torch.optim.Adam), ("sgd", torch.optim.SGD)])
def test_training_equals_the_plain_loop(device, schedule, optimizer, plain):
    ours = learner_of(small_network(), device, optimizer=optimizer, learning_rate=3e-3, steps=12, schedule=schedule)
    model = nn.Sequential(copy.deepcopy(ours.encoder.body), copy.deepcopy(ours.head)).train()
    taught, stepper = lesson(), plain(model.parameters(), 3e-3, weight_decay=1e-4)
    images, labels = ours.encoder.inputs(taught.images), torch.tensor(taught.answers).long().to(device)
    before = model(images).detach()
    for step, trials in enumerate(ours._batches(40, range(12))):
        stepper.param_groups[0]["lr"] = ours._training.rate_at(step)
        stepper.zero_grad()
        nn.functional.cross_entropy(model(images[trials]), labels[trials]).backward()
        stepper.step()
    ours.learn(taught, taught)
    found = nn.Sequential(ours.encoder.body, ours.head).train()(images)
    assert (found - model(images)).abs().max() < 0.02 * (found - before).abs().max()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("training", [{"optimizer": "adam"}, {"optimizer": "sgd", "momentum": 0.9}])
def test_a_resumed_training_equals_an_unbroken_one(device, training, tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "SAVE_EVERY", 0)
    taught = lesson()
    whole = learner_of(small_network(0.3), device, steps=120, **training)
    whole.learn(taught, taught)

    def interrupt(step, amount):
        if len(broken.history) == 2:
            raise KeyboardInterrupt

    broken = learner_of(small_network(0.3), device, tmp_path / "state", steps=120, **training)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(learning, "advance", interrupt)
        broken.learn(taught, taught)
    resumed, done = learner_of(small_network(0.3), device, tmp_path / "state", steps=120, **training), []
    monkeypatch.setattr(learning, "advance", lambda step, amount: done.append(amount))
    resumed.learn(taught, taught)
    assert done == [50, 50, 20]
    assert resumed.history[0]["step"] == 50 and len(resumed.history) == 3
    np.testing.assert_allclose(resumed.answer(taught)[1], whole.answer(taught)[1], atol=0 if device == "cpu" else 1e-2)


@pytest.mark.parametrize("device", DEVICES)
def test_a_model_that_branches_on_its_data_still_learns(device):
    class Branching(nn.Sequential):
        def forward(self, images):
            return super().forward(images if images.sum() > 0 else -images)

    ours = learner_of(Branching(*small_network()), device, steps=100, learning_rate=3e-3)
    ours.learn(lesson("comparison"), lesson("comparison", "validation"))
    assert ours.history[-1]["error"] < 0.1


def test_each_pass_shows_every_trial_once():
    ours = learner_of("mlp", batch_size=16)
    order = torch.cat([ours._batches(40, steps) for steps in (range(3), range(3, 10))]).reshape(4, 40)
    assert (order.sort().values == torch.arange(40)).all()
    assert not torch.equal(order[0], order[1])


def test_training_stops_early_once_converged_and_leaves_the_callers_random_numbers():
    ours = learner_of(small_network(0.1), steps=2000, learning_rate=3e-3, stop_early=True)
    state = torch.get_rng_state()
    ours.learn(lesson(), lesson(sample="validation"))
    assert ours.history[-1]["step"] < 500 and ours.history[-1]["error"] <= 0.02
    assert torch.equal(state, torch.get_rng_state())


def test_a_diverging_loss_is_named():
    with pytest.raises(InputError, match="Lower the learning rate"):
        learner_of("mlp", optimizer="sgd", learning_rate=1e20, steps=5).learn(lesson(), lesson())


@pytest.mark.parametrize(
    ("model", "width"), [("timm:vit_tiny_patch16_224", 192), ("torchvision:resnet18", 512), ("mlp", 256)]
)
def test_the_classifier_comes_off(model, width):
    assert Encoder(NetworkSettings(model, untrained=True, size=48), 0).width == width


def test_a_patch_embedding_stays_in_float32():
    encoder = Encoder(NetworkSettings("timm:vit_tiny_patch16_224", untrained=True, size=48, precision="bf16"), 0)
    kinds = []
    for part in (encoder.body.patch_embed.proj, encoder.body.blocks[0].mlp.fc1):
        part.register_forward_hook(lambda _, __, output: kinds.append(output.dtype))
    encoder.embed(lesson().images[:2])
    assert kinds == [torch.float32, torch.bfloat16]


@pytest.mark.parametrize(("offset", "keeps_bf16"), [(0, True), (300, False)])
def test_auto_trains_in_bf16_only_where_it_agrees_with_float32(offset, keeps_bf16, monkeypatch):
    monkeypatch.setattr(hardware, "has_fast_bf16", lambda device: True)
    torch.manual_seed(0)
    module = nn.Sequential(nn.Conv2d(3, 4, 4, 4), nn.ReLU())
    nn.init.constant_(module[0].bias, offset)  # at 300, bfloat16 moves in steps of 2
    assert Encoder(NetworkSettings(module, size=48, device="cpu"), 0).bf16 == keeps_bf16


def test_float32_never_enters_autocast(monkeypatch):
    def rejects_the_device(*args, **options):  # as torch 2.3 does for MPS
        raise RuntimeError("User specified an unsupported autocast device_type")

    monkeypatch.setattr(torch, "autocast", rejects_the_device)
    monkeypatch.setattr(hardware, "has_fast_bf16", lambda device: False)
    assert Encoder(NetworkSettings(small_network(), size=48, device="cpu"), 0).width == 216
    with pytest.raises(InputError, match="--precision fp32"):
        Encoder(NetworkSettings(small_network(), size=48, device="cpu", precision="bf16"), 0)


def test_the_mlp_has_the_papers_layers():
    body = Encoder(NetworkSettings("mlp", size=64), 0).body
    assert sum(weights.numel() for weights in body.parameters()) == (3 * 64 * 64 + 1) * 256 + 257 * 256
