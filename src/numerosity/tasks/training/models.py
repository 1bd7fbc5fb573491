"""`train` for networks: turn the caller's models, designs and settings into a sweep."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from numerosity.api.result import Result
from numerosity.designs.load import DesignLike
from numerosity.designs.schema import Design
from numerosity.errors import InputError
from numerosity.observers.imported_files import code_digest
from numerosity.observers.networks.settings import MLP, NetworkSettings
from numerosity.observers.networks.training_settings import Training
from numerosity.observers.networks.weight_files import one_checkpoint
from numerosity.observers.serialize import module_digest
from numerosity.observers.user_code import file_of, is_file, name_of
from numerosity.runs.out import Out
from numerosity.tasks.training.settings import SIZES, SweepSettings, named_sets
from numerosity.tasks.training.sweep import Arm, Sweep
from numerosity.tasks.training.trials import Teaching
from numerosity.tasks.training.work import Estimate, estimate, run_sweep

if TYPE_CHECKING:
    from numerosity.observers.networks.encoder import Encoder


class _Settings(SweepSettings):
    weights: str | Path | None = None
    untrained: bool = False


def train_networks(
    models: Sequence[Any],
    on: Sequence[DesignLike],
    test: Sequence[DesignLike],
    scale: str,
    seed: int,
    out: Out | None,
    progress: bool,
    options: Mapping[str, Any],
) -> Result | Estimate:
    taught = named_sets(on or ["kajic2023"])
    settings = _Settings.at(scale, _anchors(taught, options) | dict(options))
    if settings.untrained and (settings.weights or settings.start not in (None, ["scratch"])):
        raise InputError("--untrained means --start scratch, which takes no --weights. Give one of them.")
    if settings.weights and (len(models) > 1 or settings.start == ["scratch"]):
        raise InputError("--weights is for one model, which is then fine-tuned or frozen.")
    arms = [arm for model in models for arm in _arms(model, settings, scale)]
    if not arms or len({(arm.label, arm.start) for arm in arms}) < len(arms):
        raise InputError("Give one or more models, with different names.")
    tested = named_sets(test) or taught
    sweep = Sweep(
        arms,
        taught,
        {name if taught.get(name, own) == own else f"{name} (test)": own for name, own in tested.items()},
        Teaching(**settings.part(Teaching)),
        settings.test_images,
        settings.grid,
        keep_weights=settings.keep_weights,
    )
    if settings.dry_run:
        return estimate(sweep, seed, settings.scheduler, progress)
    return run_sweep("train", {"scale": scale, "seed": seed}, sweep, out, settings.scheduler, progress)


def _anchors(sets: Mapping[str, Design], options: Mapping[str, Any]) -> dict[str, Any]:
    """The ends of the designs' numerosities are the anchors, two at each end if there are six or more."""
    numbers = sorted({number for design in sets.values() for number in design.numerosities})
    defaults: dict[str, Any] = {"task": "comparison"} if any(design.pairs for design in sets.values()) else {}
    if len(numbers) < 2:
        return defaults
    ends = 2 if len(numbers) >= 6 else 1
    anchors = Teaching.given({"few": numbers[:ends], "many": numbers[-ends:]} | {
        name: options[name] for name in ("few", "many") if options.get(name) is not None
    })  # fmt: skip
    probes = [number for number in numbers if max(anchors.few) < number < min(anchors.many)]
    return defaults | {"few": anchors.few, "many": anchors.many, "probes": probes}


def _arms(model: Any, settings: _Settings, scale: str) -> Iterator[Arm]:
    is_bare = isinstance(model, str) and model == MLP and not settings.weights
    starts = settings.start or ["scratch" if settings.untrained or is_bare else "fine-tuned"]
    if is_bare and starts != ["scratch"]:
        raise InputError("The mlp has no pretrained weights. Give --weights, or leave out --start.")
    seeds = dict.fromkeys(settings.split or ["each"], settings.seeds or (10 if scale == "paper" else 1))
    weights = one_checkpoint(settings.weights) if settings.weights else None
    for start in starts:
        network = settings.network(model, start, SIZES[scale], weights)
        from numerosity.observers.networks.encoder import (
            Encoder,  # needs torch, which `network` has found to be installed
        )

        # Opening it now finds a wrong name or file at once. A cluster's device need not be on this machine.
        here = replace(network, device="cpu") if settings.scheduler else network
        try:
            encoder = Encoder(here, 0)
        except InputError:
            if settings.size or not here.size:
                raise
            encoder = Encoder(replace(here, size=None), 0)  # it takes no size but its own
        training, fingerprint = Training(**settings.part(Training)), _fingerprint(network, encoder)
        sized = replace(network, size=encoder.size)
        yield Arm(name_of(model), sized, start, training, seeds, fingerprint, tuple(encoder.notes))


def _fingerprint(network: NetworkSettings, encoder: "Encoder") -> str:
    """Whatever can change behind a model's name. It is part of each job's name, so that no stale job is reused."""
    is_open_ended = network.is_users_own or network.name.startswith("hf:")
    if not is_open_ended:
        return module_digest(encoder.body) if network.weights_kind == "pretrained" else ""
    # Settings that the code reads from a file or from the environment show only in its responses.
    noise = np.random.default_rng(0).integers(256, size=(2, encoder.size, encoder.size), dtype=np.uint8)
    digest = hashlib.sha256(encoder.embed(noise).tobytes())
    digest.update(module_digest(encoder.body).encode())
    if is_file(network.model):
        digest.update(code_digest(file_of(network.model)).encode())
    return digest.hexdigest()[:24]
