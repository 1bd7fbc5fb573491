"""Does `probe` read each family of architectures as its own library does?

python benchmarks/conformance.py RESULTS.jsonl [LIBRARY:FAMILY ...]

Each family is built small and untrained, with nothing downloaded. It passes if the input tensor equals the library's
own, the recorded values equal those of a plain forward hook, and no default layer is constant. A family that is already
in the results file is not run again.
"""

import json
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import torchvision
import transformers
from PIL import Image
from torch import nn

from numerosity import InputError
from numerosity.observers.networks.inputs import trial_images
from numerosity.observers.networks.load import Model
from numerosity.observers.networks.settings import NetworkSettings

IMAGES = 5
TOLERANCE = 1e-3  # of a layer's largest response

TIMM = [
    "beit_base_patch16_224", "cait_xxs24_224", "coat_lite_tiny", "coatnet_nano_rw_224", "convit_tiny",
    "convmixer_768_32", "convnext_atto", "crossvit_tiny_240", "cspresnet50", "davit_tiny", "dla34", "dpn68",
    "deit_tiny_distilled_patch16_224", "edgenext_xx_small", "efficientformer_l1",
    "efficientvit_b0", "ese_vovnet19b_dw",
    "eva02_tiny_patch14_224", "fastvit_t8", "focalnet_tiny_srf", "gcvit_xxtiny", "ghostnet_050", "hgnetv2_b0",
    "hiera_tiny_224", "hrnet_w18_small", "levit_128s", "mambaout_femto", "mixer_s32_224", "mobilenetv4_conv_small",
    "mobilevit_xxs", "mvitv2_tiny", "nest_tiny", "nf_regnet_b0", "pit_ti_224", "poolformer_s12", "pvt_v2_b0",
    "repvgg_a0", "res2net50_48w_2s", "resnest14d", "resnet18", "resnetv2_50", "rexnet_100", "sequencer2d_s",
    "swin_tiny_patch4_window7_224", "tf_efficientnetv2_b0", "tiny_vit_5m_224", "twins_svt_small", "visformer_tiny",
    "vit_tiny_patch16_224", "legacy_xception", "xcit_nano_12_p16_224",
]  # fmt: skip
TORCHVISION = [
    "alexnet", "convnext_tiny", "densenet121", "efficientnet_b3", "googlenet", "inception_v3", "maxvit_t", "mnasnet0_5",
    "mobilenet_v2", "mobilenet_v3_small", "regnet_y_400mf", "resnet18", "shufflenet_v2_x0_5", "squeezenet1_1",
    "swin_v2_t", "vgg11", "vit_b_32", "fasterrcnn_mobilenet_v3_large_320_fpn", "ssdlite320_mobilenet_v3_large",
    "lraspp_mobilenet_v3_large", "r3d_18",
]  # fmt: skip

_SMALL = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 48}
_TOWERS = {"vision_config": _SMALL, "text_config": _SMALL}
_STAGES = {"depths": [1, 1, 1, 1]}
TRANSFORMERS: dict[str, dict[str, Any]] = {
    "beit": _SMALL,
    "bit": _STAGES,
    "blip": _TOWERS | {"vision_config": _SMALL | {"initializer_range": 0.02}},
    "clip": _TOWERS,
    "convnext": _STAGES,
    "convnextv2": _STAGES,
    "cvt": {"depth": [1, 2, 3]},
    "deit": _SMALL,
    "dinov2": _SMALL,
    "dpt": _SMALL,
    "efficientnet": {"width_coefficient": 1.0, "depth_coefficient": 1.0, "hidden_dim": 1280, "initializer_range": 0.2},
    "focalnet": _STAGES,
    "hiera": {"depths": [1, 1, 2, 1]},
    "ijepa": _SMALL,
    "levit": {"depths": [1, 1, 1]},
    "mobilenet_v1": {"initializer_range": 0.2},
    "mobilenet_v2": {"initializer_range": 0.2},
    "mobilevit": {"initializer_range": 0.1},
    "poolformer": _STAGES,
    "pvt": _STAGES,
    "regnet": _STAGES,
    "resnet": _STAGES,
    "segformer": _STAGES,
    "siglip": _TOWERS,
    "swin": _STAGES,
    "swinv2": _STAGES,
    "timesformer": _SMALL,
    "videomae": _SMALL | {"num_frames": 4},
    "vit": _SMALL,
    "vit_mae": _SMALL,
    "vit_msn": _SMALL,
    "yolos": _SMALL,
    "imagegpt": {"n_embd": 32, "n_layer": 2, "n_head": 2},
    "siglip2": _TOWERS,
    "vilt": _SMALL,
    "bert": _SMALL,
}
# The families that cannot be shown a plain image, and the words of the true cause.
REFUSED = {
    "transformers:imagegpt": "does not take images as pixels",
    "transformers:siglip2": "no grey or colour image",
    "transformers:vilt": "needs more than an image",
    "transformers:bert": "does not take images as pixels",
}
FAMILIES = [
    *(f"timm:{name}" for name in TIMM),
    *(f"torchvision:{name}" for name in TORCHVISION),
    *(f"transformers:{name}" for name in TRANSFORMERS),
]


@dataclass
class Case:
    """A model as a user gives it, and how its library would use it."""

    given: Any
    module: nn.Module
    size: int
    prepare: Callable[[Image.Image], torch.Tensor]
    run: Callable[[torch.Tensor], Any]


def timm_case(name: str, _: Path) -> Case:
    module = timm.create_model(name).eval()
    config = timm.data.resolve_model_data_config(module) | {"crop_pct": 1.0}
    return Case(module, module, config["input_size"][-1], timm.data.create_transform(**config), module)


def torchvision_case(name: str, _: Path) -> Case:
    builder = torchvision.models.get_model_builder(name)
    weights = torchvision.models.get_model_weights(name)["DEFAULT"]
    kind = builder.__module__.split(".")[2]
    module = builder(**({"weights_backbone": None} if kind in ("detection", "segmentation") else {})).eval()
    transform = weights.transforms()
    if kind == "detection":
        return Case(module, module, module.transform.min_size[-1], transform, module)
    if kind == "segmentation":
        return Case(module, module, transform.resize_size[0], transform, module)
    transform.resize_size = transform.crop_size

    def as_clip(image: Image.Image) -> torch.Tensor:
        return transform(torch.stack([torchvision.transforms.functional.pil_to_tensor(image)] * 16))

    return Case(module, module, transform.crop_size[0], as_clip if kind == "video" else transform, module)


def transformers_case(model_type: str, folder: Path) -> Case:
    config = transformers.AutoConfig.for_model(model_type, **TRANSFORMERS[model_type])
    module = transformers.AutoModel.from_config(config).eval()
    module.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text("{}")  # so the family's own processor, with its defaults
    if f"transformers:{model_type}" in REFUSED:
        return Case(f"hf:{folder}", module, 0, torch.as_tensor, module)
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    frames = getattr(config, "num_frames", None)
    size = processor([Image.new("RGB", (300, 300))], return_tensors="pt")["pixel_values"].shape[-1]

    def prepare(image: Image.Image) -> torch.Tensor:
        prepared = processor([image] * (frames or 1), do_resize=False, do_center_crop=False, return_tensors="pt")
        return prepared["pixel_values"][0]

    def run(batch: torch.Tensor) -> Any:
        if model_type == "vit_mae":  # the documented way to keep every patch in its place
            config.mask_ratio = 0.0
            return module(batch, noise=torch.arange(196.0).expand(len(batch), -1))
        return module.get_image_features(batch) if hasattr(module, "get_image_features") else module(batch)

    return Case(f"hf:{folder}", module, size, prepare, run)


def hooked(case: Case, batch: torch.Tensor, layers: dict[str, str]) -> dict[str, torch.Tensor]:
    """What plain forward hooks see. `layers` gives each layer's module, as in `relu#2` or `norm+relu`."""
    modules = {path.removeprefix("vision_model."): part for path, part in case.module.named_modules()}
    outputs = defaultdict(list)

    def keep(module: nn.Module, _: Any, output: Any) -> None:
        while not isinstance(output, torch.Tensor):
            output = next(iter(output.values() if isinstance(output, dict) else output))
        outputs[module].append(output.clone())

    places = {}
    for layer, name in layers.items():
        call, _, function = name.partition("+")
        path, _, use = call.partition("#")
        places[layer] = (modules[path], int(use or 1), function)
    for module in {module for module, _, _ in places.values()}:
        module.register_forward_hook(keep)
    with torch.no_grad():
        case.run(batch)
    responses = {}
    for layer, (module, use, function) in places.items():
        response = outputs[module][use - 1]
        if function:
            response = getattr(nn.functional, function)(response)
        responses[layer] = response.movedim(response.shape.index(len(batch)), 0).reshape(len(batch), -1)
    return responses


def faults_of(case: Case, model: Model) -> list[str]:
    if model.size != case.size:
        return [f"the size is {model.size} px, and the library's is {case.size}"]
    faults = []
    grey = trial_images(model.size)[:IMAGES]
    images = (grey[..., None] * np.array([1, 0.7, 0.3])).astype(np.uint8)  # in colour, to show the channels' order
    batch = torch.stack([case.prepare(Image.fromarray(image)) for image in images])
    ours = model.inputs(images)
    if ours.shape != batch.shape or not torch.allclose(ours, batch, atol=1e-4, rtol=1e-4):
        faults.append("the input differs")
    table = model.table().query("default")
    names = {alias or name: name for name, alias in zip(table["layer"], table["alias"], strict=True)}
    expected = hooked(case, batch, names)
    network = model.network()
    recorded = network.record(images)
    for layer in network.layers:
        theirs = expected[layer.name].numpy()[:, layer.recorded]
        if not np.abs(recorded[layer.name] - theirs).max() <= TOLERANCE * np.abs(theirs).max():
            faults.append(f"{layer.name} differs")
        if not np.ptp(theirs, axis=0).any():
            faults.append(f"{layer.name} is constant")
    return faults


def check(family: str) -> dict[str, Any]:
    """The outcome is `passes`, `refused` (with its true cause) or `fails`."""
    library, _, name = family.partition(":")
    make_case = {"timm": timm_case, "torchvision": torchvision_case, "transformers": transformers_case}[library]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(), torch.random.fork_rng(devices=[]):
        warnings.simplefilter("ignore")
        torch.manual_seed(0)
        case = make_case(name, Path(folder))
        try:
            model = Model(NetworkSettings(case.given, precision="fp32", device="cpu", batch_size=IMAGES))
        except InputError as error:
            is_true_cause = family in REFUSED and REFUSED[family] in str(error)
            return {"family": family, "outcome": "refused" if is_true_cause else "fails", "detail": str(error)}
        faults = faults_of(case, model)
    detail = "; ".join(faults) or ", ".join(model.layer_names)
    return {"family": family, "outcome": "fails" if faults else "passes", "detail": detail}


def main(results: Path, families: list[str]) -> int:
    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    results.touch()
    rows = {row["family"]: row for row in map(json.loads, results.read_text().splitlines())}
    for family in families:
        if family not in rows:
            try:
                rows[family] = check(family)
            except Exception as error:  # one family's crash must not hide the others
                rows[family] = {"family": family, "outcome": "fails", "detail": repr(error)}
            with results.open("a") as file:
                print(json.dumps(rows[family]), file=file)
        print(*rows[family].values(), sep="\t", flush=True)
    tally = Counter((family.partition(":")[0], rows[family]["outcome"]) for family in families)
    for (library, outcome), count in sorted(tally.items()):
        print(f"{library}: {count} {outcome}")
    return int(any(outcome == "fails" for _, outcome in tally))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:] or FAMILIES))
