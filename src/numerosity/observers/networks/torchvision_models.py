"""Models from torchvision, and the preprocessing that they were trained with."""

import inspect
from collections import Counter
from dataclasses import replace
from typing import Any

import torch
from PIL import Image
from torch import nn

from numerosity.errors import InputError, suggestion
from numerosity.observers.networks.fetching import fetching
from numerosity.observers.networks.preprocessing import IMAGENET, Preprocessing, measure

_VIDEO = "torchvision.models.video."


def load(name: str, pretrained: bool) -> tuple[nn.Module, Preprocessing]:
    from torchvision import models

    architecture, _, tag = name.partition(".")
    known = _architectures()
    if architecture not in known:
        raise InputError(
            f"torchvision has no image or video model {architecture!r}.{suggestion(architecture, known)} "
            "See torchvision.models.list_models()."
        )
    versions = models.get_model_weights(architecture).__members__
    tag = tag.upper() or "DEFAULT"
    if tag not in versions:
        raise InputError(f"{architecture} has no weights {tag}. Choose from: {', '.join(versions)}.")
    preprocessing = _measure(versions[tag], architecture)
    with fetching(f"torchvision:{name}"):
        if pretrained:
            # torchvision unpickles this file freely, so first prove that it holds only tensors.
            versions[tag].get_state_dict(check_hash=True, weights_only=True)
            return models.get_model(architecture, weights=versions[tag]), preprocessing
        return _without_weights(architecture, preprocessing.size), preprocessing


def _architectures() -> list[str]:
    from torchvision import models

    kinds = (models, models.detection, models.segmentation, models.video)
    return [name for kind in kinds for name in models.list_models(kind)]


def _without_weights(architecture: str, size: int) -> nn.Module:
    """Built as for its published weights, which torchvision does only when it loads them itself."""
    from torchvision import models

    builder = models.get_model_builder(architecture)
    options: dict[str, Any] = {}
    if "weights_backbone" in inspect.signature(builder).parameters:
        options["weights_backbone"] = None
    if architecture in ("googlenet", "inception_v3"):
        options |= {"transform_input": True, "init_weights": True}
    if architecture.startswith("vit_"):
        options["image_size"] = size
    return builder(weights=None, **options)


def _measure(weights: Any, name: str) -> Preprocessing:
    from torchvision.transforms.functional import pil_to_tensor

    transform = weights.transforms()

    def as_clip(image: Image.Image) -> torch.Tensor:
        return transform(pil_to_tensor(image)[None])[:, 0]

    return measure(as_clip if type(weights).__module__.startswith(_VIDEO) else transform, name)


def is_from_torchvision(module: nn.Module) -> bool:
    """Also true of a user's subclass."""
    return _defined_in(module) is not None


def _defined_in(module: nn.Module) -> str | None:
    files = (kind.__module__ for kind in type(module).__mro__)
    return next((file for file in files if file.startswith("torchvision.models.")), None)


def preprocessing_of(part: nn.Module, model: nn.Module) -> Preprocessing:
    """For a torchvision `part` of a user's `model`, which does not say what it was built as."""
    from torchvision import models

    file = _defined_in(part)
    family = [name for name in _architectures() if models.get_model_builder(name).__module__ == file]
    if not family:
        return Preprocessing(normalisation=IMAGENET)
    by_name = {name: _measure(models.get_model_weights(name)["DEFAULT"], name) for name in family}
    if hasattr(part, "image_size"):
        return replace(by_name[family[0]], size=part.image_size)  # type: ignore[arg-type]
    if len(set(by_name.values())) == 1:
        return by_name[family[0]]

    # Members of one family, such as EfficientNet B0 to B7, are told apart by the shapes of their weights.
    shapes = _weight_shapes(model)

    def overlap(name: str) -> float:
        try:
            with torch.device("meta"):
                candidate = _weight_shapes(_without_weights(name, by_name[name].size))
        except NotImplementedError:  # a RegNet cannot be built without memory, so its size must do
            published = models.get_model_weights(name)["DEFAULT"].meta["num_params"]
            counts = (published, sum(parameter.numel() for parameter in model.parameters()))
            return min(counts) / max(counts)
        return (shapes & candidate).total() / (shapes | candidate).total()

    return by_name[max(family, key=overlap)]


def _weight_shapes(module: nn.Module) -> Counter[torch.Size]:
    return Counter(parameter.shape for parameter in module.parameters() if parameter.ndim > 1)
