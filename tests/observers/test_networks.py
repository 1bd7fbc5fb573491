import copy
import json
import os

import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from safetensors.torch import save_file
from torch import nn

from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.errors import InputError
from numerosity.observers.networks import recorder as network_module
from numerosity.observers.networks.load import Model
from numerosity.observers.networks.settings import NetworkSettings

IMAGENET = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


def opened(model, **options):
    return Model(NetworkSettings(model, **{"precision": "fp32", "device": "cpu"} | options))


def images(size=224):
    return StimulusSet(read_design({"numerosities": [3, 9, 20], "per_numerosity": 1}), side=size).render()


def responses(network):
    """By layer, in the order of `output.flatten(1)`."""
    recorded = network.record(images(network.size))
    return {layer.name: recorded[layer.name][:, np.argsort(layer.recorded)] for layer in network.layers}


def tensor(mean=(0,), std=(1,), size=224):
    batch = torch.from_numpy(images(size))[:, None].expand(-1, 3, -1, -1) / 255
    return torchvision.transforms.Normalize(mean, std)(batch)


def assert_same(ours, expected):
    expected = expected.detach().flatten(1).numpy()
    np.testing.assert_allclose(ours, expected, atol=1e-4 * np.abs(expected).max())


def small():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(3, 4, 8, 8), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.Dropout(0.5),
        nn.Conv2d(4, 4, 7, 7), nn.ReLU(inplace=True), nn.Flatten(), nn.Linear(64, 3),
    )  # fmt: skip


def test_responses_survive_in_place_relu_and_use_evaluation_mode():
    module = small()
    ours = responses(opened(module, layers="1,4").network())
    assert ours["1"].min() < 0
    assert_same(ours["1"], module.eval()[:2](tensor()))
    assert_same(ours["4"], module[:5](tensor()))


def test_the_users_module_and_random_state_are_left_alone():
    module = small().double()
    before, state = copy.deepcopy(module.state_dict()), torch.get_rng_state()
    model = opened(module, precision="bf16")
    responses(model.network()), responses(model.twin(0))
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0, check_stride=True)
    assert all(part.training and not part._forward_hooks for part in module.modules())
    assert torch.equal(torch.get_rng_state(), state)


def test_a_grey_model_with_a_shared_relu_and_view():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.relu, self.fc, self.out = (
                nn.Conv2d(1, 4, 16, 16),
                nn.ReLU(),
                nn.Linear(64, 9),
                nn.Linear(9, 2),
            )

        def hidden(self, x):
            return self.relu(self.fc(self.relu(self.conv(x)).view(len(x), -1)))

        def forward(self, x):
            return self.out(self.hidden(x))

    net = Net()
    model = opened(net, size=64, normalize="0.5,0.25")
    assert model.layer_names == ["relu", "relu#2"]
    assert_same(responses(model.network())["relu#2"], net.hidden(tensor([0.5], [0.25], 64)[:, :1]))
    with pytest.raises(InputError, match="--size"):
        opened(net)


def test_timm_models_use_their_own_size_and_normalisation():
    module = timm.create_model("vit_tiny_patch16_224.augreg_in21k", img_size=96, depth=4).eval()
    model = opened(module)
    assert model.layer_names[:4] == ["blocks.0", "blocks.1", "blocks.2", "blocks.3"]
    expected = module.get_intermediate_layers(tensor([0.5], [0.5], 96), n=[1], return_prefix_tokens=True)[0]
    assert_same(responses(model.network())["blocks.1"], torch.cat(expected[::-1], dim=1))


def test_a_hugging_face_folder(tmp_path):
    config = transformers.ViTConfig(
        hidden_size=16, num_hidden_layers=3, num_attention_heads=2, intermediate_size=16, image_size=64
    )
    module = transformers.ViTForImageClassification(config).eval()
    module.save_pretrained(tmp_path)
    processor = {"image_processor_type": "ViTImageProcessor", "size": {"height": 64, "width": 64}}
    (tmp_path / "preprocessor_config.json").write_text(
        json.dumps(processor | {"image_mean": [0.2] * 3, "image_std": [0.4] * 3})
    )
    model = opened(f"hf:{tmp_path}")
    assert len(model.layer_names) == 3
    assert "pooler" in model.left_out[0]  # a classifier's checkpoint has none
    expected = module(tensor([0.2], [0.4], 64), output_hidden_states=True).hidden_states[2]
    assert_same(responses(model.network())[model.layer_names[1]], expected)


def test_pretrained_resnet_matches_timm_and_bf16_stays_close():
    name = "resnet18.a1_in1k"
    try:
        module = timm.create_model(name, pretrained=True).eval()
    except OSError:
        if os.environ.get("CI"):
            raise
        pytest.skip("the pretrained weights cannot be downloaded")
    exact = responses(opened(f"timm:{name}").network())
    assert list(exact) == ["layer1", "layer2", "layer3", "layer4", "global_pool"]
    assert_same(exact["layer4"], module.forward_features(tensor(*IMAGENET)))
    quick = responses(opened(f"timm:{name}", precision="bf16").network())
    assert 0 < (quick["layer4"] - exact["layer4"]).var(axis=0).sum() < 0.01 * exact["layer4"].var(axis=0).sum()


def test_auto_keeps_float32_where_bf16_would_drown_the_signal():
    module = nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.ReLU())
    nn.init.constant_(module[0].bias, 300)
    assert not opened(module, precision="auto").network().bf16


def test_the_twin_keeps_nothing_of_the_trained_weights():
    trained = timm.create_model("resnet10t")
    other = copy.deepcopy(trained)
    for value in other.state_dict().values():
        value.add_(1)
    twins = [
        responses(opened(module, size=64).twin(seed))["layer4"]
        for module, seed in ((trained, 1), (other, 1), (other, 2))
    ]
    assert np.array_equal(twins[0], twins[1])
    assert not np.allclose(twins[1], twins[2])


def test_large_layers_are_sampled_and_keep_their_indices(monkeypatch):
    monkeypatch.setattr(network_module, "MAX_UNITS", 1000)
    module = small().eval()
    network = opened(module).network()
    assert [(layer.units, len(layer.recorded)) for layer in network.layers] == [(3136, 936), (64, 64)]
    assert_same(network.record(images())["2"], module[:3](tensor()).flatten(1)[:, network.layers[0].recorded])


def test_layers_beyond_the_weights_are_left_out_or_refused(outside_data):
    weights = outside_data / "weights" / "alexnet-features.safetensors"
    model = opened("torchvision:alexnet", weights=weights)
    assert (model.layer_names, model.left_out) == ([f"Conv{n}" for n in range(1, 6)], ["FC1", "FC2"])
    with pytest.raises(InputError, match="no weights for FC1"):
        opened("torchvision:alexnet", weights=weights, layers=["conv5", "FC1"])


def test_a_checkpoint_with_a_prefix_and_another_head(tmp_path):
    saved = small().eval()
    saved[7] = nn.Linear(64, 10)
    saved[4].weight.data += 1
    torch.save(
        {"epoch": 3, "state_dict": {f"module.{k}": v for k, v in saved.state_dict().items()}},
        tmp_path / "a.pt",
    )
    assert_same(responses(opened(small(), weights=tmp_path / "a.pt").network())["5"], saved[:6](tensor()))
    with pytest.raises(InputError, match=r"\(10, 64\) in the file"):
        opened(small(), weights=tmp_path / "a.pt", layers="7")


def test_weights_of_a_deeper_model_are_refused(tmp_path):
    save_file(torchvision.models.resnet34().state_dict(), tmp_path / "deeper.safetensors")
    with pytest.raises(InputError, match="does not fit layer1"):
        opened("torchvision:resnet18", weights=tmp_path / "deeper.safetensors", size=64)


def test_pickled_objects_are_never_loaded(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"0.weight": Marker()}, tmp_path / "a.pt")
    with pytest.raises(InputError, match="plain tensors"):
        opened(small(), weights=tmp_path / "a.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("resnet18", {}, "Write timm:NAME"),
        ("timm:resnet18.a1_in1", {}, "resnet18.a1_in1k"),
        ("torchvision:alexnte", {}, "Did you mean 'alexnet'"),
        ("missing.py:make", {}, "no file missing.py"),
        ("timm:resnet10t", {"untrained": True, "layers": "layer9"}, "no layer 'layer9'"),
        ("timm:resnet10t", {"weights": "missing.pt"}, "no weights file"),
        ("timm:resnet10t", {"weights": "a.pt", "untrained": True}, "contradict"),
        ("timm:resnet10t", {"untrained": True, "normalize": "1,2,3"}, "--normalize"),
        ("timm:resnet10t", {"size": 32}, "from 48 to 1024"),
        ("timm:resnet10t", {"device": "abacus"}, "not usable"),
    ],
)
def test_bad_requests_name_the_cause(model, options, message):
    with pytest.raises(InputError, match=message):
        opened(model, **options)


def test_nan_responses_are_refused():
    module = small()
    module[4].bias.data[0] = torch.nan
    with pytest.raises(InputError, match="layer 5 gives NaN"):
        opened(module).network()


def test_a_convolution_that_also_bypasses_its_normalisation_is_not_folded():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.norm, self.out = nn.Conv2d(3, 4, 16, 16), nn.BatchNorm2d(4), nn.ReLU()
            self.norm.running_var.fill_(9)

        def forward(self, x):
            x = self.conv(x)
            return self.out(self.norm(x) + x)

    net = Net().eval()
    assert_same(responses(opened(net).network())["out"], net(tensor()))
