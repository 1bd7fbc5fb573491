"""Open a network for recording, after checking on a few dot images that the answers would be right."""

import copy
import hashlib
import math
from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from numerosity.errors import InputError, first_line
from numerosity.observers.networks import hardware
from numerosity.observers.networks.default_layers import default_layers
from numerosity.observers.networks.inputs import choose_inputs, fit_layout, trial_images
from numerosity.observers.networks.layer_choice import LayerChoice
from numerosity.observers.networks.layer_survey import Call, survey
from numerosity.observers.networks.precision import fastest
from numerosity.observers.networks.random_weights import find_roles, randomise, weight_counts
from numerosity.observers.networks.recorder import Network
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.sources import build

_NO_WEIGHTS = "The recorded layers rest on no weights that could be drawn at random"


class Model:
    """A loaded model and the layers to record. `network()` and `twin()` give observers of it."""

    def __init__(self, settings: NetworkSettings, seed: int = 0) -> None:
        self.settings, self._seed = settings, seed
        self._device = hardware.choose_device(settings.device)
        source = self._source = build(settings, seed)
        layout = fit_layout(source, settings, self._device)
        loaded = source.load(settings.weights) if settings.weights else None
        self._weights_choice = loaded.choice if loaded else None
        self.size = layout.size
        self.inputs = choose_inputs(source, layout, settings, self._device)
        self._images = trial_images(self.size)
        self._roles = find_roles(source, self.inputs(self._images[:2]))
        if settings.untrained:
            randomise(source.module, seed, self._roles)

        counts = weight_counts(source.module, self._roles)
        self._calls = survey(source, self.inputs, self._images, counts, settings.name)
        suggested = default_layers(source.module, self._calls, counts, source.ends_in_embedding)
        self._choice = LayerChoice(settings.name, self._calls, suggested, source.aliases)
        self.defaults = self._choice.defaults
        self.layer_names, self._layer_notes = self._choice.choose(settings.layer_names)
        self.left_out: list[str] = []
        if loaded:
            self._check_cover(loaded.missing, loaded.clashes)
        else:
            self._check_cover(source.uncovered, {})

    def table(self) -> pd.DataFrame:
        """Every layer that can be recorded, in the order of the forward pass."""
        return self._choice.table()

    def network(self) -> Network:
        """The fastest way to run the model that still agrees with plain float32."""
        if self.settings.untrained and not self.has_twin:
            raise InputError(f"{self.settings.name} has no untrained form. {_NO_WEIGHTS}. Leave out --untrained.")
        return self._fastest(None)

    @cached_property
    def has_twin(self) -> bool:
        """A copy with random weights that responds just as the model does is no twin."""
        if any(isinstance(part.weight, nn.Parameter) for part in self._weighted):
            return True  # which saves drawing every weight of a large model
        as_it_is, redrawn = (self._open(seed).sample(self._images) for seed in (None, self._seed + 1))
        return not all(map(np.array_equal, as_it_is, redrawn))

    def twin(self, seed: int) -> Network:
        """The same architecture with random weights."""
        if not self.has_twin:
            raise InputError(f"{self.settings.name} has no untrained twin. {_NO_WEIGHTS}. Give --no-twin.")
        return self._fastest(seed)

    def about(self, network: Network) -> dict[str, Any]:
        """What a report and a run record say about the network."""
        settings = self.settings
        digest = hashlib.sha256()
        for responses in network.sample(self._images):
            digest.update(responses.tobytes())
        notes = self._source.notes + self._layer_notes
        if not self.has_twin:
            notes.append(f"{_NO_WEIGHTS}, so there is no untrained twin.")
        facts = {
            "name": settings.name,
            "weights": settings.weights_kind,
            "weights_file": Path(settings.weights).name if settings.weights else None,
            "layers": self.layer_names,
            "layers_without_weights": self.left_out,
            "size": self.size,
            "mean": [round(value, 6) for value in self.inputs.mean],
            "std": [round(value, 6) for value in self.inputs.std],
            "notes": list(dict.fromkeys(notes)),
            "precision": "bf16" if network.bf16 else "fp32",
            "rounding": network.rounding,
            "device": hardware.describe(self._device),
            # Changes with the weights and with the code of a user's model, so a stale run is never resumed.
            "fingerprint": digest.hexdigest()[:16],
        }
        if self._weights_choice is not None:
            facts["weights_choice"] = self._weights_choice
        return facts

    @property
    def _recorded(self) -> dict[str, Call]:
        return {name: self._choice.call_of(name) for name in self.layer_names}

    @property
    def _weighted(self) -> list[nn.Module]:
        """The convolutions and linear maps that run before the last recorded layer is done."""
        last = max(map(self._calls.index, self._recorded.values()))
        modules = dict(self._source.module.named_modules())
        used = dict.fromkeys(modules.get(call.site.path) for call in self._calls[: last + 1])
        return [part for part in used if isinstance(part, nn.Conv2d | nn.Linear)]

    def _check_cover(self, missing: Collection[str], clashes: dict[str, str]) -> None:
        """Keep only layers whose responses come wholly from the weights that were loaded."""
        file = self.settings.weights or "The download"
        contradicted = self._depending_on(clashes)
        if contradicted:
            raise InputError(
                f"{file} does not fit {contradicted[0]} of this model: {next(iter(clashes.values()))}. "
                "Name the model that it was saved from."
            )
        self.left_out = self._depending_on(missing)
        covered = [name for name in self.layer_names if name not in self.left_out]
        if self.left_out and (self.settings.layer_names or not covered):
            lacking = [key for key in self._source.module.state_dict() if key in missing]
            example = next((key for key in lacking if "." in key), lacking[0])
            raise InputError(
                f"{file} has no weights for {', '.join(self.left_out)} (it lacks {example}). "
                "Choose earlier --layers, or give weights saved from this model."
            )
        self.layer_names = covered

    def _depending_on(self, tensors: Collection[str]) -> list[str]:
        """The layers that change when these tensors are filled with NaN."""
        if not tensors:
            return []
        network = self._open(None)
        before = network.sample(self._images)
        for key, tensor in network.module.state_dict(keep_vars=True).items():
            if key in tensors and tensor.is_floating_point():
                tensor.data = torch.full_like(tensor, torch.nan)
        after = network.sample(self._images)
        return [
            name
            for name, clean, with_nan in zip(self.layer_names, before, after, strict=True)
            if not np.allclose(clean, with_nan, rtol=1e-3, atol=1e-5, equal_nan=True)
        ]

    def _open(self, random_seed: int | None, bf16_from: int | None = None, **shortcuts: bool) -> Network:
        # The copy shares the weights' memory, so it may replace their data but never change it in place.
        original = self._source.module
        copies: dict[int, Any] = {id(weight): nn.Parameter(weight.data, False) for weight in original.parameters()}
        module = copy.deepcopy(original, copies)
        if random_seed is not None:
            randomise(module, random_seed, self._roles)
        in_bf16 = [] if bf16_from is None else self._weighted[bf16_from:]
        try:
            return Network(
                module,
                self._recorded,
                forward=self._source.forward,
                inputs=self.inputs,
                batch_size=self._batch_size,
                seed=self._seed,
                bf16=[copies[id(part)] for part in in_bf16],
                **shortcuts,
            )
        except ValueError as error:
            if self._batch_size > 1:
                raise
            raise InputError(
                f"{self.settings.name} cannot be shown one image at a time ({first_line(error)}). "
                "Let its batch normalisation use running statistics."
            ) from error

    @property
    def _batch_size(self) -> int:
        if any(call.mixes_images for call in self._recorded.values()):
            return 1
        widest = max(math.prod(call.shape) for call in self._calls)
        return self.settings.batch_size or hardware.batch_size_for(self._device, widest)

    def _fastest(self, random_seed: int | None) -> Network:
        precision = self.settings.precision
        if precision == "auto" and not hardware.has_fast_bf16(self._device):
            precision = "fp32"
        return fastest(partial(self._open, random_seed), self._images, precision, len(self._weighted))
