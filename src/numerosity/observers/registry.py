"""From whatever a user calls a model to an observer, with the facts that a run records about it."""

import hashlib
import uuid
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pandas as pd
from platformdirs import user_cache_path
from pydantic import Field

from numerosity.errors import InputError, require_choice
from numerosity.observers import ideal, user_code
from numerosity.observers.imported_files import code_digest
from numerosity.observers.language.cache import CachedAsker
from numerosity.observers.loaded import LoadedObserver, Options, known_by_settings, observer_facts
from numerosity.observers.networks.settings import NetworkSettings, require_packages
from numerosity.observers.networks.weight_files import one_checkpoint
from numerosity.observers.protocol import kind_of
from numerosity.observers.user_observer import checked_observer, response_digest
from numerosity.observers.weight_seed import weight_seed
from numerosity.settings import Settings

# The paper's 28 px cannot hold the images, and no readout could follow weights that are redrawn for each.
_SPIKING_DEFAULTS = {"size": 64, "connections": "fixed"}


class AskingSettings(Settings):
    size: int = Field(512, ge=128, le=2048)
    cache: Path | None = None


class VlmSettings(AskingSettings):
    device: str = "auto"
    precision: str = "auto"


def _open_pixels(model: str, options: Options, seed: int) -> LoadedObserver:
    settings = ideal.IdealSettings.given(options)
    return known_by_settings(ideal.pixels(settings), model, settings)


def _open_counter(model: str, options: Options, seed: int) -> LoadedObserver:
    settings = ideal.IdealSettings.given(options)
    return known_by_settings(ideal.cue_observer("count", settings, seed), model, settings)


def _open_cue(model: str, options: Options, seed: int) -> LoadedObserver:
    settings = ideal.IdealSettings.given(options)
    return known_by_settings(ideal.cue_observer(model.partition(":")[2], settings, seed), model, settings)


def _open_spiking(model: str, options: Options, seed: int) -> LoadedObserver:
    from numerosity.observers.spiking import SpikingNetwork, SpikingSettings

    settings = SpikingSettings.given(_SPIKING_DEFAULTS | dict(options))
    if settings.size < 48:
        raise InputError(f"At {settings.size} px the items would touch. Give 48 or more, or use `replicate zhou2022`.")
    return known_by_settings(SpikingNetwork(settings, seed), model, settings)


def _open_bee(model: str, options: Options, seed: int) -> LoadedObserver:
    from numerosity.observers.bee import BeeSettings
    from numerosity.observers.bee_learner import BeeLearner

    settings = BeeSettings.given(options)
    return known_by_settings(BeeLearner(settings, seed), model, settings)


def _open_vlm(model: str, options: Options, seed: int) -> LoadedObserver:
    settings = VlmSettings.given(options)
    require_choice("precision", settings.precision, ("auto", "fp32", "bf16"))
    require_packages("torch", "safetensors", "transformers")
    from numerosity.observers.language.transformers_model import VisionLanguageModel

    vlm = VisionLanguageModel(model.partition(":")[2], settings.device, settings.precision)
    cache = settings.cache or user_cache_path("numerosity", appauthor=False) / "answers.sqlite"
    asker = CachedAsker(vlm.ask, settings.size, vlm.identity, cache)
    return LoadedObserver(asker, observer_facts(asker, model) | vlm.facts | _fingerprint(vlm.identity))


OBSERVERS: dict[str, Callable[[str, Options, int], LoadedObserver]] = {
    "pixels": _open_pixels,
    "counter": _open_counter,
    "cue:NAME": _open_cue,
    "spiking": _open_spiking,
    "bee": _open_bee,
    "vlm:NAME": _open_vlm,
}
"""The built-in observers. Each opens from its whole name, the user's options and the seed."""


def open_observer(model: Any, options: Options, seed: int) -> LoadedObserver:
    """`options` are those that the user gave. Each kind of observer refuses the ones that it does not have."""
    if isinstance(model, str):
        family = model.partition(":")[0]
        open_built_in = OBSERVERS.get(model) or OBSERVERS.get(f"{family}:NAME")
        if open_built_in:
            return open_built_in(model, options, seed)
    made = user_code.made_by(model) if user_code.is_file(model) else model
    if kind_of(made) or user_code.takes_a_question(made):
        return _open_users_observer(model, made, options)
    return open_network(model, options, seed)


def open_network(model: Any, options: Options, seed: int) -> LoadedObserver:
    for name in options:
        require_choice("setting", name, (field.name for field in fields(NetworkSettings)))
    settings = NetworkSettings(model, **options)
    if settings.weights:
        settings = replace(settings, weights=one_checkpoint(settings.weights))
    from numerosity.observers.networks.load import Model  # needs torch, which `settings` has found to be installed

    loaded = Model(settings, weight_seed(seed, 0))
    network = loaded.network()
    about = loaded.about(network)
    if user_code.is_file(model):
        # An edit may leave the responses to a few trial images as they were, and change those to others.
        about["code"] = code_digest(user_code.file_of(model))
    if not loaded.has_twin:
        return LoadedObserver(network, about)
    return LoadedObserver(network, about, lambda instance: loaded.twin(weight_seed(seed, instance)))


def network_layers(model: Any, size: int | None) -> pd.DataFrame:
    """Every layer that can be recorded. No weights are fetched."""
    settings = NetworkSettings(model, untrained=True, size=size, device="cpu")
    from numerosity.observers.networks.load import Model  # needs torch, which `settings` has found to be installed

    return Model(settings).table()


def _open_users_observer(model: Any, made: Any, options: Options) -> LoadedObserver:
    """`made` is what the file `model` made, or is `model` itself."""
    name = user_code.name_of(model)
    if user_code.is_file(model):
        identity = name_in_cache = f"{code_digest(user_code.file_of(model))}/{name}"
    else:
        # Nothing shows whether an object is the one that an earlier run saw, so it never passes for it.
        identity, name_in_cache = uuid.uuid4().hex, name
    kind = kind_of(made) or "askable"  # a bare function of an image and a prompt has no kind
    if kind == "askable":
        sized = {"size": made.size} if hasattr(made, "size") else {}
        settings = AskingSettings.given(sized | dict(options))
        observer = CachedAsker(getattr(made, "ask", made), settings.size, name_in_cache, settings.cache)
    elif options:
        option = next(iter(options))
        raise InputError(f"{name} is an observer of your own, which takes no option {option}. Set that in its code.")
    else:
        observer = checked_observer(made, name)
    shows_changes = kind == "recordable"
    if shows_changes:
        identity += response_digest(observer)
    return LoadedObserver(
        observer, observer_facts(observer, name) | _fingerprint(identity), shows_changes=shows_changes
    )


def _fingerprint(identity: str) -> dict[str, str]:
    return {"fingerprint": hashlib.sha256(identity.encode()).hexdigest()[:16]}
