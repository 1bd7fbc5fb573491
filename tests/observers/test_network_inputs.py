"""Each model gets the tensor that it was trained on: whole, and normalised once."""

import json

import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from safetensors.torch import save_file
from torch import nn
from torchvision import transforms

from numerosity import InputError
from numerosity.observers.networks.encoder import Encoder
from numerosity.observers.networks.input_format import Layout
from numerosity.observers.networks.inputs import Inputs, trial_images
from numerosity.observers.networks.load import Model
from numerosity.observers.networks.preprocessing import measure
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.sources import build

IMAGENET = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
TINY = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
TINY_VISION = TINY | {"image_size": 64, "patch_size": 16}


def asked(model, **options):
    return NetworkSettings(model, **{"precision": "fp32", "device": "cpu"} | options)


def pixels(size, channels=3):
    return torch.from_numpy(trial_images(size)[::3])[:, None].expand(-1, channels, -1, -1) / 255


def assert_records(model, layer, expected):
    network = model.network()
    order = next(np.argsort(found.recorded) for found in network.layers if found.name == layer)
    ours = network.record(trial_images(model.size)[::3])[layer][:, order]
    expected = expected.detach().flatten(1).numpy()
    np.testing.assert_allclose(ours, expected, atol=1e-4 * np.abs(expected).max())


def backbone():
    torch.manual_seed(0)
    return timm.create_model("resnet10t", zero_init_last=False).eval()


class Wrapper(nn.Module):
    def __init__(self, before):
        super().__init__()
        self.backbone, self.before = backbone(), before

    def forward(self, images):
        return self.backbone.forward_features(self.before(images))


@pytest.mark.parametrize(
    ("before", "expects"),
    [
        (IMAGENET, lambda batch: batch),
        (lambda batch: batch * 2 - 1, lambda batch: batch),
        (lambda batch: IMAGENET(batch / 255), lambda batch: batch * 255),
        (nn.Identity(), IMAGENET),
    ],
    ids=["module", "arithmetic", "bytes", "none"],
)
def test_each_pixel_is_normalised_once_in_probe_and_train(before, expects):
    module = Wrapper(before).eval()
    expected = module(expects(pixels(64)))
    assert_records(Model(asked(module, size=64, layers="backbone.layer4")), "backbone.layer4", expected)
    embedded = Encoder(asked(module, size=64), 0).embed(trial_images(64)[::3])
    np.testing.assert_allclose(embedded, expected.mean(dim=(2, 3)).detach(), atol=1e-4)


def test_a_subclass_that_normalises_is_not_normalised_again():
    class Net(torchvision.models.SqueezeNet):
        def forward(self, images):
            return super().forward(IMAGENET(images))

    assert Model(asked(Net("1_1"), size=64)).inputs.std == (1,)


def test_normalisation_inside_a_librarys_model_is_found():
    module = backbone()
    module.conv1.insert(0, IMAGENET)
    assert Model(asked(module, size=64)).inputs.std == (1,)


@pytest.mark.parametrize("fixed_size", [None, (96, 96)], ids=["faster-rcnn", "ssd"])
@pytest.mark.parametrize("size", [None, 64])
def test_a_detector_normalises_for_itself_and_resizes_nothing(fixed_size, size):
    detection = torchvision.models.detection
    body = nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.ReLU())
    body.out_channels = 4
    detector = detection.FasterRCNN(
        body, 2, min_size=96, fixed_size=fixed_size, rpn_post_nms_top_n_test=4,
        rpn_anchor_generator=detection.rpn.AnchorGenerator(((16,),), ((1.0,),)),
        box_roi_pool=torchvision.ops.MultiScaleRoIAlign(["0"], 2, 1),
    )  # fmt: skip
    model = Model(asked(detector, size=size))
    assert model.size == (size or 96)
    assert_records(model, "backbone.1", body(IMAGENET(pixels(model.size))))


def test_a_models_own_resizing_is_turned_off_or_sets_the_size():
    net = nn.Sequential(transforms.Resize(80), transforms.CenterCrop(64), nn.Conv2d(3, 4, 8, 8), nn.ReLU())
    assert_records(Model(asked(net)), "3", net[2:](pixels(64)))
    resizes_responses = nn.Sequential(*net[2:], transforms.Resize(4))
    assert_records(Model(asked(resizes_responses, layers="2")), "2", resizes_responses(pixels(224)))
    upsampling = nn.Sequential(nn.Upsample((96, 96), mode="bilinear"), *net[2:])
    assert_records(Model(asked(upsampling)), "2", net[2:](pixels(96)))
    with pytest.raises(InputError, match="resizes 64 px images to 96"):
        Model(asked(upsampling, size=64))
    with pytest.raises(InputError, match="crops its input"):
        Model(asked(Wrapper(lambda batch: batch[..., 8:-8, 8:-8]), size=64))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    mean=st.tuples(*[st.floats(0, 1)] * 3),
    std=st.tuples(*[st.floats(0.004, 2)] * 3),
    order=st.permutations([0, 1, 2]),
    size=st.integers(48, 96),
)
def test_any_scaling_and_channel_order_is_measured(mean, std, order, size):
    steps = [
        transforms.Resize(size),
        transforms.ToTensor(),
        lambda image: image[order],
        transforms.Normalize(mean, std),
    ]
    transform = transforms.Compose(steps)
    found = measure(transform, "model")
    image = np.random.default_rng(0).integers(256, size=(size, size, 3), dtype=np.uint8)
    ours = Inputs(Layout(found.size), found.normalisation, torch.device("cpu"))(image[None])[0]
    torch.testing.assert_close(ours, transform(Image.fromarray(image)), atol=1e-4 / min(std), rtol=1e-4)


def test_preprocessing_that_is_not_linear_is_refused():
    with pytest.raises(InputError, match="more to a pixel than scale and shift"):
        measure(lambda image: transforms.ToTensor()(image).sqrt(), "model")


def test_hugging_face_efficientnet_gets_its_processors_tensor(tmp_path):
    config = transformers.EfficientNetConfig(width_coefficient=0.1, depth_coefficient=0.1, hidden_dim=128)
    transformers.EfficientNetModel(config).save_pretrained(tmp_path)
    processor = transformers.EfficientNetImageProcessor(
        size={"height": 64, "width": 64}, rescale_factor=1 / 127.5, rescale_offset=True, include_top=True
    )
    processor.save_pretrained(tmp_path)
    images = trial_images(64)
    expected = processor([Image.fromarray(image).convert("RGB") for image in images], return_tensors="pt")
    for opened in (Model(asked(f"hf:{tmp_path}", untrained=True)), Encoder(asked(f"hf:{tmp_path}"), 0)):
        torch.testing.assert_close(opened.inputs(images), expected["pixel_values"], atol=1e-4, rtol=1e-4)


def test_googlenet_transforms_its_input_with_a_file_of_weights(tmp_path):
    trained = torchvision.models.googlenet(transform_input=True, aux_logits=False, init_weights=False).eval()
    save_file(trained.state_dict(), tmp_path / "weights.safetensors")
    request = asked("torchvision:googlenet", weights=tmp_path / "weights.safetensors", size=64, layers="conv1")
    assert_records(Model(request), "conv1", trained.conv1(trained._transform_input(IMAGENET(pixels(64)))))


@pytest.mark.parametrize(
    ("name", "options", "size"), [("inception_v3", {"init_weights": False}, 299), ("efficientnet_b3", {}, 300)]
)
def test_a_users_torchvision_model_has_the_size_of_its_weights(name, options, size):
    with torch.device("meta"):
        module = torchvision.models.get_model(name, num_classes=7, **options)
    assert build(asked(module), 0).preprocessing.size == size


def test_a_masked_autoencoder_sees_all_patches_in_order():
    module = transformers.ViTMAEModel(transformers.ViTMAEConfig(**TINY_VISION)).eval()
    model = Model(asked(module, layers="layernorm", normalize="imagenet"))
    assert module.config.mask_ratio == 0.75
    module.config.mask_ratio = 0.0
    expected = module(IMAGENET(pixels(64)), noise=torch.arange(16.0).expand(3, -1)).last_hidden_state
    assert_records(model, "layernorm", expected)
    assert any("masking" in note for note in model.about(model.network())["notes"])


@pytest.mark.skipif(not hasattr(transformers, "TimmWrapperModel"), reason="needs transformers 4.48")
def test_a_timm_model_through_transformers(tmp_path):
    module = backbone()
    save_file(module.state_dict(), tmp_path / "model.safetensors")
    config = {"architecture": "resnet10t", "num_classes": 1000, "pretrained_cfg": module.pretrained_cfg}
    (tmp_path / "config.json").write_text(json.dumps(config))
    model = Model(asked(f"hf:{tmp_path}"))
    assert model.size == 176
    assert_records(model, "timm_model.layer4", module.forward_features(IMAGENET(pixels(176))))


def test_clip_from_a_configuration_ends_in_its_projected_embedding(tmp_path):
    config = transformers.CLIPConfig(vision_config=TINY_VISION, text_config=TINY, projection_dim=8)
    module = transformers.CLIPModel(config).eval()
    images = [Image.fromarray(image).convert("RGB") for image in trial_images(64)[::3]]
    batch = transformers.CLIPImageProcessor(size=64, crop_size=64)(images, return_tensors="pt")["pixel_values"]
    expected = module.visual_projection(module.vision_model(batch).pooler_output)
    model = Model(asked(module))
    assert (model.layer_names[0], model.layer_names[-1]) == ("encoder.layers.0", "visual_projection")
    assert_records(model, "visual_projection", expected)
    np.testing.assert_allclose(Encoder(asked(module), 0).embed(trial_images(64)[::3]), expected.detach(), atol=1e-4)
    save_file(module.vision_model.state_dict(), tmp_path / "tower.safetensors")
    assert Model(asked(module, weights=tmp_path / "tower.safetensors")).left_out == ["visual_projection"]


class Reshaping(nn.Sequential):
    def forward(self, images):
        return super().forward(images.view(-1, 64 * 64))


@pytest.mark.parametrize("kind", [nn.Sequential, Reshaping])
def test_a_flat_grey_model_gets_its_own_size(kind):
    net = kind(nn.Linear(64 * 64, 9), nn.ReLU(), nn.Linear(9, 2))
    assert_records(Model(asked(net)), "1", net[1](net[0](pixels(64, 1).flatten(1))))
    assert Encoder(asked(net), 0).width == 9
    with pytest.raises(InputError, match="takes 64 px images, not 128"):
        Model(asked(net, size=128))


def test_a_video_model_sees_a_still_clip():
    net = nn.Sequential(nn.Conv3d(3, 4, (4, 8, 8), (4, 8, 8)), nn.ReLU())
    clip = pixels(64)[:, :, None].expand(-1, -1, 16, -1, -1)
    assert_records(Model(asked(net, size=64)), "1", net(clip))
    assert Encoder(asked(net, size=64), 0).width == 4


class NeedsText(nn.Sequential):
    def forward(self, images, text):
        return super().forward(images) + text


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (nn.Sequential(nn.Flatten(), nn.Linear(784, 9), nn.ReLU()), "takes 28 px images, where 30 items would touch"),
        (nn.Sequential(nn.Conv2d(5, 4, 8, 8), nn.ReLU()), "takes 5 channels"),
        (NeedsText(nn.Conv2d(3, 4, 8, 8)), "needs more than an image"),
    ],
)
def test_a_model_that_cannot_see_the_stimuli_is_refused_with_the_cause(module, cause):
    with pytest.raises(InputError, match=cause):
        Model(asked(module))
