"""Turn uint8 images into what a torch model expects, with each pixel normalised once."""

from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.errors import InputError
from numerosity.observers.networks import whole_image
from numerosity.observers.networks.input_format import Layout, find_layout
from numerosity.observers.networks.preprocessing import BYTE_RANGE, UNIT_RANGE, Normalisation, parse_normalisation
from numerosity.observers.networks.seeding import seeded
from numerosity.observers.networks.settings import SIZES, NetworkSettings
from numerosity.observers.networks.sources import Source
from numerosity.observers.networks.tracing import first_tensor

_LIBRARY_CODE = ("torch.", "timm.", "torchvision.models.", "torchvision.ops.", "transformers.")


class Inputs:
    """Call it on grey or colour images to get the model's input."""

    def __init__(self, layout: Layout, normalisation: Normalisation, device: torch.device) -> None:
        self.layout, self.device = layout, device
        self.mean, self.std = normalisation.mean, normalisation.std
        mean = torch.tensor(self.mean[: layout.channels], device=device).reshape(1, -1, 1, 1)
        std = torch.tensor(self.std[: layout.channels], device=device).reshape(1, -1, 1, 1)
        self._offset, self._gain = -mean / std, 1 / (255 * std)
        self._order = None
        if normalisation.order != UNIT_RANGE.order:
            self._order = torch.tensor(normalisation.order, device=device)

    def __call__(self, images: np.ndarray | torch.Tensor) -> torch.Tensor:
        batch = torch.as_tensor(images).to(self.device).float()
        batch = batch[:, None] if batch.ndim == 3 else batch.permute(0, 3, 1, 2)
        if batch.shape[1] > self.layout.channels:
            batch = batch.mean(dim=1, keepdim=True)
        if batch.shape[1] == 3 and self._order is not None:
            batch = batch.index_select(1, self._order)
        batch = batch.expand(-1, self.layout.channels, -1, -1)
        return self.layout.arrange(torch.addcmul(self._offset, batch, self._gain))


def trial_images(size: int) -> np.ndarray:
    """Eight dot displays, on which a model is checked before it is used."""
    return StimulusSet(read_design({"numerosities": [2, 4, 8, 12], "per_numerosity": 2}), side=size).render()


def fit_layout(source: Source, settings: NetworkSettings, device: torch.device) -> Layout:
    """Make the model ready to run on `device`, and find the layout in which it sees whole stimuli."""
    source.module.float().eval().to(device)
    whole_image.turn_off_masking(source)
    whole_image.turn_off_resizing(source, settings.size, device)
    layout = find_layout(source, settings.size, device, settings.name)
    layout = whole_image.without_resizing(source, layout, settings.size is None, device, settings.name)
    if layout.size < SIZES[0]:
        raise InputError(
            f"{settings.name} takes {layout.size} px images, where 30 items would touch. "
            f"Give --size {SIZES[0]} or more, if the model can take that."
        )
    if layout.is_clip:
        source.notes.append(f"The model takes video, so each stimulus was a still clip of {layout.frames} frames.")
    return layout


def choose_inputs(source: Source, layout: Layout, settings: NetworkSettings, device: torch.device) -> Inputs:
    """Call this once the weights are loaded, since they may hold the model's own mean and SD."""
    normalisation = source.preprocessing.normalisation
    if settings.normalize is not None:
        return Inputs(layout, replace(parse_normalisation(settings.normalize), order=normalisation.order), device)
    wrapper_gain = _gain_of_wrapper(source, layout, device)
    if wrapper_gain is not None:
        # Normalising values from 0 to 1 stretches them, so a wrapper that shrinks them this much expects bytes.
        takes_bytes = 0.5 / 255 < wrapper_gain < 10 / 255
        normalisation = BYTE_RANGE if takes_bytes else UNIT_RANGE
        source.notes.append(
            f"The model changes pixel values itself, so it was given values from 0 to {255 if takes_bytes else 1}."
        )
    return Inputs(layout, normalisation, device)


class _ReachedBackbone(BaseException):
    """Ends a forward pass early. No model's `except Exception` catches it."""


def _gain_of_wrapper(source: Source, layout: Layout, device: torch.device) -> float | None:
    """By how much a user's code scales pixels before the library's model gets them, or None if it leaves them alone."""
    if source.backbone is None:
        return None
    levels = np.array([0.25, 0.75])
    received: list[float] = []

    def note(_: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        arguments = [*args, *kwargs.values()]
        tensor = first_tensor(arguments)
        if tensor is None and arguments:
            tensor = first_tensor(arguments[0])  # a detector takes a list
        if tensor is not None:
            received.append(float(tensor.float().median()))  # which padding does not move
            raise _ReachedBackbone

    with ExitStack() as hooks, torch.no_grad():
        # A wrapper may call parts of the backbone, and never the backbone itself.
        for part in _entrances(source):
            hooks.enter_context(part.register_forward_pre_hook(note, with_kwargs=True))
        for part in source.module.modules():
            # GoogLeNet and Inception convert from ImageNet's normalisation, which they therefore still need.
            if getattr(part, "transform_input", None) is True:
                part.transform_input = False  # type: ignore[assignment]
                hooks.callback(setattr, part, "transform_input", True)
        for level in levels:
            with suppress(_ReachedBackbone), seeded(0, device, source.module):
                source.run(layout.filled_with(torch.tensor(float(level), device=device), 2))
    if len(received) != len(levels) or np.allclose(received, levels, atol=0.01):
        return None
    return float(np.diff(received)[0] / np.diff(levels)[0])


def _entrances(source: Source) -> list[torch.nn.Module]:
    """The modules at which the image leaves the user's code."""
    backbone = source.backbone
    assert backbone is not None
    convolutions = [
        part for part in source.module.modules() if isinstance(part, torch.nn.Conv2d) and part.out_channels > 3
    ]
    # A user may also normalise in a subclass, or in a module that was put inside the backbone.
    if not all(getattr(part.forward, "__module__", "").startswith(_LIBRARY_CODE) for part in backbone.modules()):
        return [*convolutions]
    return [*backbone.modules(), *convolutions]
