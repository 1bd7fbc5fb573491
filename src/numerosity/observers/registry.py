"""From whatever a user calls a model to an observer, with the facts that a run records about it."""

import hashlib
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path
from pydantic import Field

from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.errors import InputError, first_line, require_choice
from numerosity.observers import ideal as simple
from numerosity.observers import user_code as own_code
from numerosity.observers.imported_files import code_digest
from numerosity.observers.language.cache import Answers
from numerosity.observers.networks.settings import NetworkSettings, require_packages
from numerosity.observers.networks.weight_files import one_checkpoint
from numerosity.observers.protocol import kind_of
from numerosity.observers.weight_seed import weight_seed
from numerosity.settings import Settings

# The paper's 28 px cannot hold the images, and no readout could follow weights that are redrawn for each.
_SPIKING = {"size": 64, "connections": "fixed"}


@dataclass(frozen=True)
class Opened:
    observer: Any
    about: dict[str, Any]
    twin: Callable[[int], Any] | None = None  # the same network with the i-th draw of random weights
    # Whether `about` would differ if the model did. Nothing tells what a function calls, or what a learner reads.
    shows_changes: bool = True


class AskingSettings(Settings):
    size: int = Field(512, ge=128, le=2048)
    cache: Path | None = None


class _VlmSettings(AskingSettings):
    device: str = "auto"
    precision: str = "auto"


def open_observer(model: Any, options: Mapping[str, Any], seed: int) -> Opened:
    """`options` are those that the user gave. Each kind of observer refuses the ones that it does not have."""
    if isinstance(model, str):
        built_in = _built_in(model, options, seed)
        if built_in:
            return built_in
    thing = own_code.made_by(model) if own_code.is_file(model) else model
    if kind_of(thing) or own_code.takes_a_question(thing):
        return _users_observer(model, thing, options)
    return open_network(model, options, seed)


def open_network(model: Any, options: Mapping[str, Any], seed: int) -> Opened:
    for name in options:
        require_choice("setting", name, (field.name for field in fields(NetworkSettings)))
    settings = NetworkSettings(model, **options)
    if settings.weights:
        settings = replace(settings, weights=one_checkpoint(settings.weights))
    from numerosity.observers.networks.load import Model  # needs torch, which `settings` has found to be installed

    loaded = Model(settings, weight_seed(seed, 0))
    network = loaded.network()
    about = loaded.about(network)
    if own_code.is_file(model):
        # An edit may leave the responses to a few trial images as they were, and change those to others.
        about["code"] = code_digest(own_code.file_of(model))
    if not loaded.has_twin:
        return Opened(network, about)
    return Opened(network, about, lambda instance: loaded.twin(weight_seed(seed, instance)))


def _users_observer(model: Any, thing: Any, options: Mapping[str, Any]) -> Opened:
    """`thing` is what the file `model` made, or is `model` itself."""
    name = own_code.name_of(model)
    if own_code.is_file(model):
        identity = name_in_cache = f"{code_digest(own_code.file_of(model))}/{name}"
    else:
        # Nothing shows whether an object is the one that an earlier run saw, so it never passes for it.
        identity, name_in_cache = uuid.uuid4().hex, name
    if kind_of(thing) in (None, "askable"):
        asking = AskingSettings.given({"size": getattr(thing, "size", 512)} | dict(options))
        answers = Answers(getattr(thing, "ask", thing), asking.size, name_in_cache, asking.cache)
        return replace(_opened(answers, name, identity), shows_changes=False)
    if options:
        option = next(iter(options))
        raise InputError(f"{name} is an observer of your own, which takes no option {option}. Set that in its code.")
    observer = _checked(thing, name)
    if kind_of(observer) == "trainable":
        return replace(_opened(observer, name, identity), shows_changes=False)
    return _opened(observer, name, identity + _response_digest(observer))


def _response_digest(observer: Any) -> str:
    """The observer may load weights or settings from anywhere, and those show only in its responses."""
    design = read_design({"numerosities": [2, 4, 8, 12], "per_numerosity": 2})
    digest = hashlib.sha256()
    for responses in observer.record(StimulusSet(design, side=observer.size).render()).values():
        digest.update(responses.tobytes())
    return digest.hexdigest()


def _built_in(model: str, options: Mapping[str, Any], seed: int) -> Opened | None:
    family, _, name = model.partition(":")
    settings: Settings
    if model == "pixels":
        settings = simple.SimpleSettings.given(options)
        return _opened(simple.pixels(settings), model, settings)
    if model == "counter" or family == "cue":
        settings = simple.SimpleSettings.given(options)
        cue = "count" if model == "counter" else name
        return _opened(simple.cue_observer(cue, settings, seed), model, settings)
    if model == "spiking":
        from numerosity.observers.spiking import SpikingNetwork, SpikingSettings

        settings = SpikingSettings.given(_SPIKING | dict(options))
        if settings.size < 48:
            raise InputError(
                f"At {settings.size} px the items would touch. Give 48 or more, or use `replicate zhou2022`."
            )
        return _opened(SpikingNetwork(settings, seed), model, settings)
    if model == "bee":
        from numerosity.observers.bee import BeeSettings
        from numerosity.observers.bee_learner import BeeLearner

        settings = BeeSettings.given(options)
        return _opened(BeeLearner(settings, seed), model, settings)
    if family == "vlm":
        return _vision_language_model(name, _VlmSettings.given(options))
    return None


def _vision_language_model(name: str, settings: _VlmSettings) -> Opened:
    require_choice("precision", settings.precision, ("auto", "fp32", "bf16"))
    require_packages("torch", "safetensors", "transformers")
    from numerosity.observers.language.transformers_model import VisionLanguageModel

    vlm = VisionLanguageModel(name, settings.device, settings.precision)
    cache = settings.cache or user_cache_path("numerosity", appauthor=False) / "answers.sqlite"
    return _opened(Answers(vlm.ask, settings.size, vlm.identity, cache), f"vlm:{name}", vlm.identity, **vlm.facts)


def _opened(observer: Any, name: str, identity: str | Settings, **facts: str) -> Opened:
    about = {
        "name": name,
        "weights": "none",
        "weights_file": None,
        "layers": [layer.name for layer in getattr(observer, "layers", ())],
        "layers_without_weights": [],
        "size": observer.size,
    }
    if isinstance(identity, Settings):
        return Opened(observer, about | {"settings": identity.model_dump(mode="json")})
    return Opened(observer, about | facts | {"fingerprint": hashlib.sha256(identity.encode()).hexdigest()[:16]})


def _checked(observer: Any, name: str) -> Any:
    """A user's own observer gets the usual size if it has none, and its layers from a first look."""
    size = getattr(observer, "size", 224)
    if not isinstance(size, int) or not 48 <= size <= 1024:
        raise InputError(f"The size of {name} must be from 48 to 1024 pixels, not {size!r}.")
    if kind_of(observer) == "trainable":
        observer.size = size
        return observer

    def record(images: np.ndarray) -> dict[str, np.ndarray]:
        try:
            layers = {str(layer): np.asarray(rows, dtype=np.float32) for layer, rows in observer.record(images).items()}
        except Exception as error:
            raise InputError(f"{name}.record failed ({first_line(error)}). It must return a dict of arrays.") from error
        if not layers or any(rows.shape[:1] != images.shape[:1] or not rows.size for rows in layers.values()):
            raise InputError(f"{name}.record must return, for each layer, an array with a row for each image.")
        return layers

    def record_flat(images: np.ndarray) -> dict[str, np.ndarray]:
        return {layer: rows.reshape(len(rows), -1) for layer, rows in record(images).items()}

    first_look = record(np.zeros((2, size, size), np.uint8))
    return simple.Simple(size, {layer: rows.shape[1:] or (1,) for layer, rows in first_look.items()}, record_flat)
