"""Open a network for recording, after checking on a few dot images that the answers would be right."""

import copy
import hashlib
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from numerosity.designs.reading import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.errors import InputError, first_line, suggestion
from numerosity.observers import hardware
from numerosity.observers.inputs import Inputs
from numerosity.observers.network import Network
from numerosity.observers.precision import fastest
from numerosity.observers.settings import SIZES, NetworkSettings
from numerosity.observers.sources import build
from numerosity.observers.tracing import Call, default_layers, trace
from numerosity.observers.random_weights import randomise
from numerosity.observers.weights import load_weights


class Model:
    """A loaded model and the layers to record. `network()` and `twin()` give observers of it."""

    def __init__(self, settings: NetworkSettings, seed: int = 0) -> None:
        self.settings = settings
        self._device = hardware.choose_device(settings.device)
        source = build(settings.model, not (settings.weights or settings.untrained), settings.size, seed)
        self._module = source.module.float().eval().to(self._device)
        self.size = settings.size or source.size
        if self.size < SIZES[0]:
            raise InputError(
                f"{settings.name} takes {self.size} px images, where 30 items would touch. "
                f"Give --size {SIZES[0]} or more, if the model can take that."
            )
        self._inputs = Inputs(source, settings.normalize, self._device)
        self._images = _trial_images(self.size)
        self._calls = self._trace()
        self._aliases = {alias: name for alias, name in source.aliases.items() if name in self._calls}
        self._alias_of = {name: alias for alias, name in self._aliases.items()}
        self.defaults = [
            self._alias_of.get(name, name) for name in default_layers(self._module, [*self._calls.values()])
        ]
        self.layer_names = self._in_order(settings.layer_names or self.defaults)
        self.left_out: list[str] = []
        if settings.untrained:
            randomise(self._module, seed)
        elif settings.weights:
            loaded = load_weights(self._module, Path(settings.weights))
            self._check_cover(loaded.missing, loaded.clashes)
        else:
            self._check_cover(source.uncovered, {})

    def table(self) -> pd.DataFrame:
        """Every layer that can be recorded, in the order of the forward pass."""
        rows = [
            (name, self._alias_of.get(name, ""), type(call.module).__name__, "×".join(map(str, call.shape)),
             math.prod(call.shape), self._alias_of.get(name, name) in self.defaults)
            for name, call in self._calls.items()
        ]  # fmt: skip
        return pd.DataFrame(rows, columns=["layer", "alias", "kind", "shape", "units", "default"])

    def network(self) -> Network:
        """The fastest way to run the model that still agrees with plain float32."""
        return self._fastest(None)

    def twin(self, seed: int) -> Network:
        """The same architecture with random weights."""
        return self._fastest(seed)

    def about(self, network: Network) -> dict[str, Any]:
        """What a report and a run record say about the network."""
        settings = self.settings
        digest = hashlib.sha256()
        for responses in network.sample(self._images):
            digest.update(responses.tobytes())
        return {
            "name": settings.name,
            "weights": settings.weights_kind,
            "weights_file": Path(settings.weights).name if settings.weights else None,
            "layers": self.layer_names,
            "layers_without_weights": self.left_out,
            "size": self.size,
            "mean": [round(value, 6) for value in self._inputs.mean],
            "std": [round(value, 6) for value in self._inputs.std],
            "precision": "bf16" if network.bf16 else "fp32",
            "rounding": network.rounding,
            "device": hardware.describe(self._device),
            # Changes with the weights and with the code of a user's model, so a stale run is never resumed.
            "fingerprint": digest.hexdigest()[:16],
        }

    @property
    def _weighted(self) -> list[nn.Module]:
        """The convolutions and linear maps that run before the last recorded layer is done."""
        last = self._position(self.layer_names[-1])
        used = dict.fromkeys(call.module for call in [*self._calls.values()][: last + 1])
        return [part for part in used if isinstance(part, nn.Conv2d | nn.Linear)]

    def _position(self, layer: str) -> int:
        return [*self._calls].index(self._aliases.get(layer, layer))

    def _trace(self) -> dict[str, Call]:
        try:
            calls = trace(self._module, self._inputs(self._images[:3]))
        except Exception as error:
            raise InputError(
                f"The model failed on a batch of shape (3, {self._inputs.channels}, {self.size}, {self.size}) "
                f"({first_line(error)}). If it expects another image size, give --size."
            ) from error
        if not calls:
            raise InputError("No layer of the model returns a tensor with one row for each image. Make one do so.")
        return {call.name: call for call in calls}

    def _in_order(self, names: Sequence[str]) -> list[str]:
        known = [*self._aliases, *self._calls]
        by_case = {name.lower(): name for name in self._aliases} | {name: name for name in known}
        for name in names:
            if name not in by_case and name.lower() not in by_case:
                raise InputError(
                    f"{self.settings.name} has no layer {name!r}.{suggestion(name, known)} Its main layers are "
                    f"{', '.join(self.defaults)}; `numerosity layers {self.settings.name}` lists them all."
                )
        found = {by_case[name if name in by_case else name.lower()]: None for name in names}
        return sorted(found, key=self._position)

    def _check_cover(self, missing: Collection[str], clashes: dict[str, str]) -> None:
        """Keep only layers whose responses come wholly from the weights that were loaded."""
        file = self.settings.weights or "The download"
        if spoilt := self._depending_on(clashes):
            raise InputError(
                f"{file} does not fit {spoilt[0]} of this model: {next(iter(clashes.values()))}. "
                "Name the model that it was saved from."
            )
        self.left_out = self._depending_on(missing)
        covered = [name for name in self.layer_names if name not in self.left_out]
        if self.left_out and (self.settings.layer_names or not covered):
            example = next(key for key in self._module.state_dict() if key in missing)
            raise InputError(
                f"{file} has no weights for {', '.join(self.left_out)} (it lacks {example}). "
                "Choose earlier --layers, or give weights saved from this model."
            )
        self.layer_names = covered

    def _depending_on(self, tensors: Collection[str]) -> list[str]:
        """The layers that change when these tensors are spoilt with NaN."""
        if not tensors:
            return []
        spoilt = self._open(None)
        clean = spoilt.sample(self._images)
        for key, tensor in spoilt.module.state_dict(keep_vars=True).items():
            if key in tensors and tensor.is_floating_point():
                tensor.data = torch.full_like(tensor, torch.nan)
        pairs = zip(self.layer_names, clean, spoilt.sample(self._images), strict=True)
        return [name for name, a, b in pairs if not np.allclose(a, b, rtol=1e-3, atol=1e-5, equal_nan=True)]

    def _open(self, random_seed: int | None, bf16_from: int | None = None, **shortcuts: bool) -> Network:
        # The copy shares the weights' memory, so it may replace their data but never change it in place.
        copies: dict[int, Any] = {id(own): nn.Parameter(own.data, False) for own in self._module.parameters()}
        module = copy.deepcopy(self._module, copies)
        if random_seed is not None:
            randomise(module, random_seed)
        calls = {name: self._calls[self._aliases.get(name, name)] for name in self.layer_names}
        widest = max(math.prod(call.shape) for call in self._calls.values())
        return Network(
            module,
            {name: replace(call, module=copies[id(call.module)]) for name, call in calls.items()},
            size=self.size,
            inputs=self._inputs,
            batch_size=self.settings.batch_size or hardware.batch_size_for(self._device, widest),
            bf16=[] if bf16_from is None else [copies[id(part)] for part in self._weighted[bf16_from:]],
            **shortcuts,
        )

    def _fastest(self, random_seed: int | None) -> Network:
        precision = self.settings.precision
        if precision == "auto" and not hardware.has_fast_bf16(self._device):
            precision = "fp32"
        return fastest(partial(self._open, random_seed), self._images, precision, len(self._weighted))


def _trial_images(size: int) -> np.ndarray:
    return StimulusSet(read_design({"numerosities": [2, 4, 8, 12], "per_numerosity": 2}), side=size).render()
