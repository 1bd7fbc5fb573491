"""Open each model that `train` is given once, to find any fault in it early, and describe it for the jobs."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from numerosity.choices import Scale
from numerosity.errors import InputError
from numerosity.observers.imported_files import code_digest
from numerosity.observers.networks.settings import MLP, NetworkSettings
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.observers.networks.weight_files import one_checkpoint
from numerosity.observers.protocol import kind_of
from numerosity.observers.registry import open_observer
from numerosity.observers.serialize import module_digest, pack, pack_model
from numerosity.observers.user_code import file_of, is_file, is_module, made_by, name_of
from numerosity.tasks.training.learners import OBSERVER_OPTIONS, copy_if_trainable
from numerosity.tasks.training.settings import IMAGE_SIZES, SweepSettings
from numerosity.tasks.training.sweep import Arm

if TYPE_CHECKING:
    from numerosity.observers.networks.encoder import Encoder

_HUBS = ("timm:", "torchvision:", "hf:")


class TrainSettings(SweepSettings):
    weights: str | Path | None = None
    untrained: bool = False

    def seeds_by_split(self, scale: Scale) -> dict[str, int]:
        usual_seeds = 10 if scale == "paper" else 1
        return dict.fromkeys(self.split or ["each"], self.seeds or usual_seeds)


def is_network(model: Any) -> bool:
    """Whether it is a torch network, whose layers can be trained."""
    if is_file(model):
        return is_module(made_by(model))
    if isinstance(model, str):
        return model == MLP or model.startswith(_HUBS)
    return is_module(model)


def observer_arm(model: Any, options: Mapping[str, Any], seeds: Mapping[str, int]) -> Arm:
    """For any model but a torch network. It is opened as `probe` opens it, with the `options` that are its own."""
    name = name_of(model)
    only_asked = InputError(
        f"{name} is only asked in words, so it cannot be trained and has no units to read out. Use `probe` for it."
    )
    if name.startswith("vlm:"):  # opening it would first fetch and load its weights
        raise only_asked
    loaded = open_observer(copy_if_trainable(model), options, 0)
    kind = kind_of(loaded.observer)
    if kind not in ("recordable", "trainable"):
        raise only_asked
    packed, attachments = pack_model(model, None)
    identity = {key: loaded.about[key] for key in ("size", "settings", "fingerprint") if key in loaded.about}
    packed |= identity | {OBSERVER_OPTIONS: dict(options)}
    start = "frozen" if kind == "recordable" else "scratch"
    return Arm(name, packed, attachments, start, None, seeds, shows_changes=loaded.shows_changes)


def network_arms(model: Any, settings: TrainSettings, scale: Scale) -> Iterator[Arm]:
    """One for each start."""
    has_no_weights = isinstance(model, str) and model == MLP and not settings.weights
    usual_start = "scratch" if settings.untrained or has_no_weights else "fine-tuned"
    starts = settings.start or [usual_start]
    if has_no_weights and starts != ["scratch"]:
        raise InputError("The mlp has no pretrained weights. Give --weights, or leave out --start.")
    weights = one_checkpoint(settings.weights) if settings.weights else None
    optimizer = OptimizerSettings(**settings.values_for(OptimizerSettings))
    for start in starts:
        network = settings.network(model, start, IMAGE_SIZES[scale], weights)
        encoder = _trial_encoder(network, settings)
        packed, attachments = pack(replace(network, size=encoder.size))
        fingerprint = _fingerprint(network, encoder)
        if fingerprint:
            packed["fingerprint"] = fingerprint
        seeds = settings.seeds_by_split(scale)
        yield Arm(name_of(model), packed, attachments, start, optimizer, seeds, tuple(encoder.notes))


def _trial_encoder(network: NetworkSettings, settings: TrainSettings) -> "Encoder":
    from numerosity.observers.networks.encoder import Encoder  # needs torch, which `network` has found to be installed

    if settings.scheduler:  # a cluster's device need not be on this machine
        network = replace(network, device="cpu")
    try:
        return Encoder(network, 0)
    except InputError:
        if settings.size or not network.size:
            raise
        return Encoder(
            replace(network, size=None), 0
        )  # the size was only the scale's, and it may take none but its own


def _fingerprint(network: NetworkSettings, encoder: "Encoder") -> str:
    """Whatever can change behind a model's name. It is part of each job's name, so that no stale job is reused."""
    has_outside_settings = network.is_users_own or network.name.startswith("hf:")
    if not has_outside_settings:
        return module_digest(encoder.body) if network.weights_kind == "pretrained" else ""
    # Settings that the code reads from a file or from the environment show only in its responses.
    noise = np.random.default_rng(0).integers(256, size=(2, encoder.size, encoder.size), dtype=np.uint8)
    digest = hashlib.sha256(encoder.embed(noise).tobytes())
    digest.update(module_digest(encoder.body).encode())
    if is_file(network.model):
        digest.update(code_digest(file_of(network.model)).encode())
    return digest.hexdigest()[:24]
