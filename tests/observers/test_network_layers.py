"""Layers are found by trial, and a model is checked before it is used."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional as F

import numerosity
from numerosity import InputError
from numerosity.observers.networks.encoder import Encoder
from numerosity.observers.networks.inputs import trial_images
from numerosity.observers.networks.load import Model
from numerosity.observers.networks.settings import NetworkSettings

IMAGES = trial_images(64)[::3]
PIXELS = torch.from_numpy(IMAGES)[:, None].expand(-1, 3, -1, -1) / 255


@pytest.fixture(autouse=True)
def same_weights():
    torch.manual_seed(0)


def asked(model, **options):
    return NetworkSettings(model, **{"precision": "fp32", "device": "cpu", "size": 64, "batch_size": 4} | options)


def responses(network):
    """Each layer's, in the order of `output.flatten(1)`."""
    recorded = network.record(IMAGES)
    return [recorded[layer.name][:, np.argsort(layer.recorded)] for layer in network.layers]


def assert_same(ours, expected):
    assert len(ours) == len(expected)
    for found, tensor in zip(ours, expected, strict=True):
        np.testing.assert_allclose(found, tensor.detach().flatten(1), atol=1e-5)


class Functional(nn.Module):
    def __init__(self, nonlinearity):
        super().__init__()
        self.conv1, self.norm, self.conv2 = nn.Conv2d(3, 4, 4, 4), nn.BatchNorm2d(4), nn.Conv2d(4, 6, 2, 2)
        self.hidden, self.scores, self.nonlinearity = nn.Linear(96, 9), nn.Linear(9, 2), nonlinearity
        self.norm.running_mean.fill_(0.1)

    def stages(self, images):
        first = self.nonlinearity(self.norm(self.conv1(images)))
        second = self.nonlinearity(self.conv2(F.max_pool2d(first, 2)))
        return first, second, self.nonlinearity(self.hidden(second.flatten(1)))

    def forward(self, images):
        return self.scores(self.stages(images)[-1])


class Rectifier(nn.Module):
    def forward(self, x):
        return x.clamp(min=0)


NONLINEARITIES = {
    "module": nn.ReLU(),
    "own module": Rectifier(),
    "torch": torch.relu,
    "in place": lambda x: F.relu(x, inplace=True),
    "method": lambda x: x.relu_(),
    "clamp": lambda x: x.clamp(min=0),
    "maximum": lambda x: torch.maximum(x, torch.zeros_like(x)),
    "where": lambda x: torch.where(x > 0, x, 0.1 * x),
    "mask": lambda x: x * (x > 0).float(),
    "swish": lambda x: x * torch.sigmoid(x),
    "mish": lambda x: x * torch.tanh(F.softplus(x)),
    "gelu": lambda x: 0.5 * x * (1 + torch.erf(x / 2**0.5)),
}


@pytest.mark.parametrize("spelling", NONLINEARITIES)
def test_default_layers_are_read_after_their_nonlinearity(spelling):
    net = Functional(NONLINEARITIES[spelling]).eval()
    assert_same(responses(Model(asked(net)).network()), net.stages(PIXELS))


def test_a_function_is_named_after_the_module_before_it():
    net = Functional(torch.relu).eval()
    assert Model(asked(net)).layer_names == ["norm+relu", "conv2+relu", "hidden+relu"]
    ours = responses(Model(asked(net, layers="conv2+relu,conv1")).network())
    assert_same(ours, [net.conv1(PIXELS), net.stages(PIXELS)[1]])


class TokensFirst(nn.Module):
    def __init__(self, width, patch, channels_first=False):
        super().__init__()
        self.patches, self.channels_first = nn.Conv2d(3, width, patch, patch), channels_first
        self.blocks = nn.ModuleList(nn.TransformerEncoderLayer(width, 1, 8) for _ in range(3))

    def stages(self, images):
        tokens = [self.patches(images).flatten(2).permute(2, 0, 1)]
        for block in self.blocks:
            tokens.append(block(tokens[-1]))
        return tokens[1:]

    def forward(self, images):
        tokens = self.stages(images)[-1]
        return tokens.permute(1, 2, 0) if self.channels_first else tokens


@pytest.mark.parametrize(("width", "patch"), [(8, 16), (16, 16), (8, 32)])
def test_blocks_with_tokens_first_are_recorded(width, patch):
    net = TokensFirst(width, patch).eval()
    network = Model(asked(net)).network()
    assert [(layer.name, layer.channel_axis) for layer in network.layers] == [(f"blocks.{n}", 1) for n in range(3)]
    assert_same(responses(network), [tokens.transpose(0, 1) for tokens in net.stages(PIXELS)])


@pytest.mark.parametrize("channels_first", [False, True])
def test_training_averages_over_places_wherever_they_lie(channels_first):
    net = TokensFirst(16, 16, channels_first).eval()
    assert_same([Encoder(asked(net), 0).embed(IMAGES)], [net.stages(PIXELS)[-1].mean(dim=0)])


def test_swins_pooler_has_a_feature_for_each_channel():
    config = transformers.SwinConfig(image_size=64, embed_dim=8, depths=[1] * 3, num_heads=[1] * 3, window_size=4)
    pooler = Model(asked(transformers.SwinModel(config))).network().layers[-1]
    assert (pooler.name, pooler.shape, pooler.channel_axis) == ("pooler", (32,), None)


class Area(nn.Module):
    def __init__(self, inputs, stride):
        super().__init__()
        self.feed, self.lateral = nn.Conv2d(inputs, 4, stride, stride), nn.Conv2d(4, 4, 1)

    def forward(self, below, state):
        return torch.tanh(self.feed(below) + self.lateral(state))


class Recurrent(nn.Module):
    """Each area hears the one below it a step late."""

    def __init__(self, steps, order, is_inline=False):
        super().__init__()
        self.areas = nn.ModuleList([Area(3, 8), Area(4, 1), Area(4, 1)])
        self.steps, self.order, self.is_inline = steps, order, is_inline

    def states(self, images):
        states = [images.new_zeros(len(images), 4, 8, 8)] * 3
        for _ in range(self.steps):
            heard = [images, *states]
            for index in self.order:
                area = self.areas[index]
                if self.is_inline:
                    states[index] = torch.tanh(area.feed(heard[index]) + area.lateral(states[index]))
                else:
                    states[index] = area(heard[index], states[index])
        return states

    def forward(self, images):
        return self.states(images)[-1]


@pytest.mark.parametrize("is_inline", [False, True])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_recurrent_areas_are_read_at_their_last_step_by_depth(order, is_inline):
    net = Recurrent(4, order, is_inline)
    assert_same(responses(Model(asked(net)).network()), net.states(PIXELS))


def test_a_nonlinearity_that_is_used_twice_is_no_recurrent_area():
    relu = nn.ReLU()
    net = nn.Sequential(Rectifier(), nn.Conv2d(3, 4, 8, 8), relu, nn.BatchNorm2d(4), relu)
    assert Model(asked(net)).layer_names == ["2", "2#2"]


def test_an_areas_name_means_its_last_step():
    model = Model(asked(Recurrent(4, (0, 1, 2)), layers="areas.2,areas.0#1"))
    assert model.layer_names == ["areas.0#1", "areas.2#4"]


def test_an_area_that_the_image_never_reaches_is_left_out_with_a_word():
    model = Model(asked(Recurrent(2, (0, 1, 2))))
    assert model.layer_names == ["areas.0#2", "areas.1#2"]
    assert "areas.2#2" in model.about(model.network())["notes"][0]


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def with_step(step):
    return nn.Sequential(nn.Conv2d(3, 4, 8, 8), step, nn.ReLU(), nn.Flatten(), nn.Linear(256, 2))


@pytest.mark.parametrize(
    "noise",
    [
        lambda x: x + torch.randn_like(x),
        lambda x: F.dropout(x, 0.5),
        lambda x: x + torch.from_numpy(np.random.normal(size=x.shape)).float(),  # noqa: NPY002
    ],
)
def test_noise_follows_the_seed_and_is_no_missing_weight(noise, tmp_path):
    net = with_step(Apply(noise))
    save_file(net[:1].state_dict(), tmp_path / "a.safetensors")
    models = [Model(asked(net, weights=tmp_path / "a.safetensors"), seed) for seed in (0, 0, 1)]
    assert (models[0].layer_names, models[0].left_out) == (["2"], [])
    first, same_seed, other_seed = (responses(model.network())[0] for model in models)
    assert np.array_equal(first, same_seed) and not np.array_equal(first, other_seed)
    assert np.array_equal(*(Encoder(asked(net), 0).embed(IMAGES) for _ in range(2)))


def test_an_image_is_shown_alone_if_its_neighbours_would_change_the_response():
    net = with_step(nn.BatchNorm2d(4, track_running_stats=False))
    network = Model(asked(net)).network()
    assert_same(network.sample(IMAGES), [torch.cat([net[:3](image[None]) for image in PIXELS])])


def test_a_model_that_ignores_the_image_or_keeps_state_is_refused():
    blind = nn.Sequential(Apply(torch.zeros_like), *with_step(nn.Identity()))
    with pytest.raises(InputError, match="responds differently to two different images"):
        Model(asked(blind))
    clock = iter(range(1000))
    with pytest.raises(InputError, match="forget its state"):
        Model(asked(with_step(Apply(lambda x: x + next(clock)))))


class InBuffers(nn.Module):
    def __init__(self):
        super().__init__()
        self.mean = nn.Parameter(torch.full((1, 3, 1, 1), 0.5), requires_grad=False)
        self.register_buffer("kernel", torch.randn(4, 3, 8, 8))
        self.register_buffer("offset", torch.randn(4))
        self.register_buffer("matrix", torch.randn(9, 256))

    def forward(self, images):
        maps = F.relu(F.conv2d(images - self.mean, self.kernel, self.offset, stride=8))
        return F.relu(maps.flatten(1) @ self.matrix.t())


def test_the_twin_forgets_weights_in_buffers_and_keeps_the_normalisation():
    twins = [Model(asked(InBuffers())).twin(1) for _ in range(2)]  # of two models with different weights
    assert len(twins[0].layers) == 2
    assert all(map(np.array_equal, *map(responses, twins)))
    assert (twins[0].module.mean == 0.5).all()
    assert float(twins[0].module.kernel.std()) == pytest.approx((2 / 192) ** 0.5, rel=0.1)


def test_a_twin_that_equals_the_model_is_no_twin():
    model = Model(asked(nn.Sequential(nn.AvgPool2d(8), nn.ReLU())))
    assert not model.has_twin
    assert "no untrained twin" in model.about(model.network())["notes"][0]
    with pytest.raises(InputError, match="no untrained twin"):
        model.twin(1)


def test_the_report_says_what_was_done_to_the_model(tmp_path):
    net = with_step(Apply(lambda x: F.dropout(x, 0.5)))
    average = {name: 0.9 * tensor for name, tensor in net.state_dict().items()}
    torch.save({"state_dict": net.state_dict(), "state_dict_ema": average}, tmp_path / "a.pt")
    options = {"size": 64, "tasks": "tuning", "per_cell": 2, "twin": False, "progress": False}
    result = numerosity.probe(net, weights=tmp_path / "a.pt", out=tmp_path / "run", **options)
    report = (result.folder / "report.html").read_text(encoding="utf-8")
    assert "The noise followed the seed." in report
    assert "state_dict_ema" in report


@pytest.mark.parametrize(
    "family",
    [
        "timm:efficientvit_b0",
        "torchvision:shufflenet_v2_x0_5",
        "transformers:siglip",
        "transformers:bert",
    ],
)
def test_a_few_families_conform(family):
    conformance = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "conformance.py"))
    row = conformance["check"](family)
    assert row["outcome"] != "fails", row["detail"]
