"""Build a torch model from its name, with the image size and normalisation that it was trained with."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from numerosity.errors import InputError, first_line
from numerosity.observers import user_code as own_code
from numerosity.observers.networks import hugging_face, timm_models, torchvision_models
from numerosity.observers.networks.fetching import fetching
from numerosity.observers.networks.preprocessing import USUAL_SIZE, Preprocessing
from numerosity.observers.networks.settings import MLP, NetworkSettings
from numerosity.observers.networks.weights import LoadedWeights, load_weights
from numerosity.threads import PROCESS_STATE

__all__ = ["Forward", "Source", "build", "fetching"]

Forward = Callable[[Any, torch.Tensor], Any]  # runs a model, or a copy of it, on a batch

_TOWER = "vision_model."
_ALEXNET = {
    "Conv1": "features.1", "Conv2": "features.4", "Conv3": "features.7", "Conv4": "features.9",
    "Conv5": "features.11", "FC1": "classifier.2", "FC2": "classifier.5",
}  # fmt: skip
# The papers' names for layers, by the model's class. Each is read after its ReLU.
_ALIASES = {
    "torchvision.models.alexnet.AlexNet": _ALEXNET,
    "torchvision.models.vgg.VGG": {"FC1": "classifier.1", "FC2": "classifier.4"},
    "timm.models.vgg.VGG": {"FC1": "pre_logits.act1", "FC2": "pre_logits.act2"},
}


def _call(module: nn.Module, batch: torch.Tensor) -> Any:
    return module(batch)


@dataclass
class Source:
    """A model that is ours to change."""

    module: nn.Module
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    forward: Forward = _call
    backbone: nn.Module | None = None  # the library's model inside a user's, from which the preprocessing comes
    other_size: int | None = None  # what its configuration says, which its processor may contradict
    frames: int | None = None  # of a clip, if the model says that it takes clips
    ends_in_embedding: bool = False  # its last linear map is a projection, and gives no class scores
    name_prefix: str = ""  # left out of the names of layers
    uncovered: set[str] = field(default_factory=set)  # tensors that the weights did not supply
    notes: list[str] = field(default_factory=list)  # sentences for the report, on what was changed or assumed

    @property
    def aliases(self) -> Mapping[str, str]:
        return _ALIASES.get(f"{type(self.module).__module__}.{type(self.module).__name__}", {})

    def run(self, batch: torch.Tensor) -> Any:
        return self.forward(self.module, batch)

    def load(self, path: str | Path, without: str | None = None) -> LoadedWeights:
        """A dual model also takes the weights of its image tower alone."""
        try:
            return load_weights(self.module, Path(path), without)
        except InputError:
            tower = getattr(self.module, "vision_model", None)
            if tower is None or not self.name_prefix:
                raise
        loaded = load_weights(tower, Path(path))
        supplied = {_TOWER + key for key in tower.state_dict().keys() - loaded.missing}
        clashes = {_TOWER + key: reason for key, reason in loaded.clashes.items()}
        return LoadedWeights(self.module.state_dict().keys() - supplied, clashes, loaded.choice)


def build(settings: NetworkSettings, seed: int) -> Source:
    """A hub's weights are fetched unless the settings replace them. A user's own model comes as it is."""
    model = settings.model
    if not isinstance(model, str | nn.Module):
        raise InputError(f"A model is a name or a torch.nn.Module, not a {type(model).__name__}.")
    with PROCESS_STATE, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if isinstance(model, nn.Module):
            return _describe(_copy_of(model), settings)
        if own_code.is_file(model):
            return _describe(_copy_of(_made_by_file(model)), settings)
        if model == MLP:
            return _perceptron(settings.size or USUAL_SIZE)
        return _from_hub(settings)


def _from_hub(settings: NetworkSettings) -> Source:
    hub, _, name = settings.model.partition(":")
    pretrained = not (settings.weights or settings.untrained)
    if hub == "timm" and name:
        return _describe(timm_models.load(name, pretrained, settings.size), settings)
    if hub == "torchvision" and name:
        return Source(*torchvision_models.load(name, pretrained))
    if hub == "hf" and name:
        module, missing = hugging_face.load(name, pretrained)
        source = _describe(module, settings)
        source.uncovered = missing
        return source
    raise InputError(
        f"Unknown model {settings.model!r}. Write timm:NAME, torchvision:NAME, hf:NAME, FILE.py:FUNCTION or mlp, "
        "as in timm:resnet18.a1_in1k. `probe` also takes vlm:NAME, cue:NAME, counter, pixels, spiking and bee."
    )


def _perceptron(size: int) -> Source:
    """The baseline of Kajic and Nematzadeh (2023): two hidden layers of 256 units."""
    hidden = (nn.Linear(3 * size**2, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU())
    return Source(nn.Sequential(nn.Flatten(), *hidden, nn.Linear(256, 2)), Preprocessing(size))


def _made_by_file(model: str) -> nn.Module:
    module = own_code.made_by(model)
    if not isinstance(module, nn.Module):
        raise InputError(f"{model} returned a {type(module).__name__}. Return an nn.Module.")
    return module


def _copy_of(module: nn.Module) -> nn.Module:
    module = getattr(module, "_orig_mod", module)  # torch.compile's wrapper
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        module = module.module
    if isinstance(module, torch.jit.ScriptModule):
        raise InputError("The layers of a TorchScript model cannot be recorded. Give the plain nn.Module.")
    try:
        return copy.deepcopy(module)
    except Exception as error:
        raise InputError(
            f"The model is probed on a copy, but copy.deepcopy failed ({first_line(error)}). "
            "Remove what cannot be copied, such as stored outputs."
        ) from error


def _describe(module: nn.Module, settings: NetworkSettings) -> Source:
    """Find the preprocessing of the model or, for a user's wrapper, of the library's model inside it."""
    source = Source(module)
    if hugging_face.is_from_transformers(module):
        _choose_image_path(source, settings.name)
    for part in module.modules():
        if timm_models.is_from_timm(part):
            source.preprocessing = timm_models.preprocessing_of(part)
        elif hugging_face.is_from_transformers(part) and hugging_face.image_argument(part):
            _read_processor(source, part, settings)
        elif torchvision_models.is_from_torchvision(part):
            source.preprocessing = torchvision_models.preprocessing_of(part, module)
        else:
            continue
        source.backbone = part
        break
    return source


def _choose_image_path(source: Source, name: str) -> None:
    """How to run a model from transformers on images alone."""
    model: Any = source.module
    source.name_prefix = _TOWER  # so that a tower's layers have the same names alone and in a dual model
    if hugging_face.has_two_towers(model):
        source.forward = hugging_face.run_image_tower
        source.ends_in_embedding = True
        if hasattr(model, "text_model"):
            model.text_model = None  # it never runs, and would be copied and randomised for nothing
    elif model.config.model_type == "vision-encoder-decoder":
        source.forward = hugging_face.run_encoder
        model.decoder = None
    elif argument := hugging_face.image_argument(model):
        source.forward = partial(hugging_face.run_on_pixels, argument)
        source.ends_in_embedding = hasattr(model, "visual_projection")
    elif type(model).__module__.startswith("transformers."):
        raise InputError(
            f"{name} does not take images as pixels: it takes {model.main_input_name}. Name a vision model."
        )


def _read_processor(source: Source, model: Any, settings: NetworkSettings) -> None:
    source.other_size = hugging_face.configured_size(model)
    source.frames = hugging_face.configured_frames(model)
    preprocessing = None
    try:
        if model.name_or_path:
            preprocessing = hugging_face.preprocessing_of(model)
        else:
            preprocessing = hugging_face.default_preprocessing_of(model)
    except InputError:
        if settings.normalize is None:
            raise
    source.preprocessing = preprocessing or Preprocessing(source.other_size or USUAL_SIZE)
    if not model.name_or_path and settings.normalize is None:
        given = "the default preprocessing of its family" if preprocessing else "values from 0 to 1"
        source.notes.append(f"The model has no saved image processor, so it was given {given}.")
