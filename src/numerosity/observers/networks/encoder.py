"""Any vision model as a map from an image to one vector, with its own classifier taken off."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from numerosity.errors import InputError
from numerosity.observers.networks import hardware
from numerosity.observers.networks.inputs import Inputs, choose_inputs, fit_layout, trial_images
from numerosity.observers.networks.layer_survey import Call, survey
from numerosity.observers.networks.precision import LARGEST_ERROR, NO_BF16, rounding_error
from numerosity.observers.networks.random_weights import find_roles, randomise
from numerosity.observers.networks.recorder import in_memory_format, set_memory_format
from numerosity.observers.networks.seeding import seed_for, seeded
from numerosity.observers.networks.settings import MLP, NetworkSettings
from numerosity.observers.networks.sources import Source, build
from numerosity.observers.networks.tracing import OUTPUT, Site, first_tensor, trace

_AUXILIARY_HEADS = ("aux1.", "aux2.", "AuxLogits.")


class _PatchEmbedding(nn.Conv2d):
    """Stays in float32. Patches of dots differ little from each other, and in bfloat16 ViT-B learns them later."""

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        with torch.autocast(images.device.type, enabled=False):
            return super().forward(images.float())


class Encoder(nn.Module):
    """An untrained model from a hub starts as its library starts it, and a user's own from He-normal weights."""

    def __init__(self, settings: NetworkSettings, seed: int) -> None:
        super().__init__()
        self.device = hardware.choose_device(settings.device)
        source = build(settings, seed)
        layout = fit_layout(source, settings, self.device)
        self.body = source.module
        self.size, self.notes = layout.size, source.notes
        self._run, self._seed = source.forward, seed
        images = trial_images(self.size)

        # The model's own normalisation is not known yet, and the order of its modules does not depend on it.
        batch = Inputs(layout, source.preprocessing.normalisation, self.device)(images[:2])
        classifier = _remove_classifier(source, batch)
        if settings.weights:
            self._load(source, Path(settings.weights), classifier)
        self.inputs = choose_inputs(source, layout, settings, self.device)
        roles = find_roles(source, batch)
        for name, parameter in self.body.named_parameters():
            if name not in roles.constants:
                parameter.requires_grad_()
        if settings.untrained and settings.is_users_own:
            randomise(self.body, seed, roles)
        self._output = _output_of(source, self.inputs, images, settings.name)

        self.bf16 = self._channels_last = False
        exact = self.embed(images)
        self.width = exact.shape[1]
        if any(isinstance(part, nn.Conv2d) for part in self.modules()):
            self._try_channels_last(images[:2])
        # The MLP's step is all memory traffic, to which converting its weights would only add.
        is_worth_it = hardware.has_fast_bf16(self.device) and settings.model != MLP
        if settings.precision == "bf16" or (settings.precision == "auto" and is_worth_it):
            self._try_bf16(images, exact, is_required=settings.precision == "bf16")

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        """Maps and tokens are averaged over their places."""
        with self._precision():
            output = first_tensor(self._run(self.body, in_memory_format(batch, self._channels_last)))
        assert output is not None
        output = output.float()
        if output.ndim == len(self._output.shape) + 1:  # unless the axis of a lone image was squeezed away
            output = output.movedim(self._output.batch_axis, 0)
        output = output.reshape(len(batch), *self._output.shape)
        if self._output.channel_axis is None:
            return output.flatten(1)
        return output.mean(dim=[axis for axis in range(1, output.ndim) if axis != 1 + self._output.channel_axis])

    def _precision(self) -> AbstractContextManager[Any]:
        """Before torch 2.5, autocast rejects MPS even when it is disabled."""
        if self.bf16:
            return torch.autocast(self.device.type, torch.bfloat16, cache_enabled=False)
        return nullcontext()

    @torch.no_grad()
    def embed(self, images: np.ndarray) -> np.ndarray:
        self.eval()
        pixels_in_a_batch = 2**19 if self.device.type == "cpu" else 2**23
        batch_size = max(8, pixels_in_a_batch // self.size**2)
        with seeded(seed_for(images, self._seed), self.device, self.body):
            starts = range(0, len(images), batch_size)
            embeddings = [self(self.inputs(images[start : start + batch_size])) for start in starts]
        return torch.cat(embeddings).cpu().numpy()

    def _load(self, source: Source, path: Path, classifier: str | None) -> None:
        loaded = source.load(path, without=classifier)
        if loaded.choice is not None:
            self.notes.append(loaded.choice)
        # The auxiliary classifiers of GoogLeNet and Inception add nothing to the output that is trained here.
        lacking = [
            key
            for key in sorted(loaded.missing)
            if not key.endswith("num_batches_tracked") and not key.startswith(_AUXILIARY_HEADS)
        ]
        reasons = [*loaded.clashes.values(), *(f"it lacks {key}" for key in lacking)]
        if reasons:
            raise InputError(
                f"{path.name} does not fit this model: {reasons[0]}. Name the model that it was saved from."
            )

    def _try_channels_last(self, images: np.ndarray) -> None:
        self._channels_last = True
        set_memory_format(self, channels_last=True)
        try:
            self.embed(images)
        except RuntimeError:  # such as `view` on a channels-last tensor
            self._channels_last = False
            set_memory_format(self, channels_last=False)

    def _try_bf16(self, images: np.ndarray, exact: np.ndarray, is_required: bool) -> None:
        """Keep bfloat16 if it was asked for, or if its embeddings of `images` agree with the `exact` ones."""
        first = next((part for part in self.body.modules() if isinstance(part, nn.Conv2d)), None)
        patch_embedding = first if type(first) is nn.Conv2d and min(first.stride) >= 8 else None
        if patch_embedding:
            patch_embedding.__class__ = _PatchEmbedding
        self.bf16 = True
        try:
            error = rounding_error(exact, self.embed(images))
        except RuntimeError as failure:  # an operation, or a device, without bfloat16
            if is_required:
                raise InputError(NO_BF16) from failure
            error = np.inf
        self.bf16 = is_required or error < LARGEST_ERROR
        if patch_embedding and not self.bf16:
            patch_embedding.__class__ = nn.Conv2d


def _outputs(source: Source, batch: torch.Tensor) -> dict[str, tuple[int, tuple[int, ...]]]:
    """For each module, in the order in which they finish: how often it ran, and the shape of its output."""
    with seeded(0, batch.device):
        events = trace(source.module, lambda: source.run(batch), (), lambda *_: None)
    return {site.path: (site.use, event.shape) for site, event in events.items() if not site.operation}


def _remove_classifier(source: Source, batch: torch.Tensor) -> str | None:
    """The last weighted module is the classifier if it is a linear map that gives the model's output."""
    if source.ends_in_embedding:
        return None
    outputs = _outputs(source, batch)
    modules = dict(source.module.named_modules())
    leaves = [path for path in outputs if path != OUTPUT and not list(modules[path].children())]
    weighted = [path for path in leaves if list(modules[path].parameters())]
    if not weighted or OUTPUT not in outputs:
        return None
    path = weighted[-1]
    uses, shape = outputs[path]
    if not isinstance(modules[path], nn.Linear) or uses > 1 or len(shape) != 2 or shape != outputs[OUTPUT][1]:
        return None
    parent, _, name = path.rpartition(".")
    setattr(source.module.get_submodule(parent), name, nn.Identity())
    return path


def _output_of(source: Source, inputs: Inputs, images: np.ndarray, name: str) -> Call:
    output = survey(source, inputs, images, (), name)[-1]
    if output.site != Site(OUTPUT):
        raise InputError(
            f"{name} returns no tensor with a row for each image, so it cannot be trained. "
            "Give a model that returns features, such as a detector's backbone."
        )
    return output
