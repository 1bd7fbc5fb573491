"""See to it that a model's weights get the whole stimulus, as it was drawn: not masked, resized or cropped."""

import inspect
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from numerosity.errors import InputError
from numerosity.observers.networks.input_format import Layout
from numerosity.observers.networks.seeding import seeded
from numerosity.observers.networks.sources import Source

_WEIGHTED_FUNCTIONS = ("conv1d", "conv2d", "conv3d", "linear")
_RESIZING_MODULES = ("GeneralizedRCNNTransform", "Resize", "CenterCrop")


def turn_off_masking(source: Source) -> None:
    """A masked autoencoder hides most patches and shuffles the rest, even in evaluation mode."""
    for part in source.module.modules():
        masking = getattr(part, "random_masking", None)
        # Hiera's method of this name takes pixels, and runs only in its pretraining model.
        if callable(masking) and "pixel_values" not in inspect.signature(masking).parameters:
            part.random_masking = _keep_all_patches  # type: ignore[assignment]
            source.notes.append("The model's random masking was turned off, so it saw all patches, in order.")


def _keep_all_patches(patches: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The patches, a mask that hides none, and their order, as MAE's `random_masking` returns them."""
    images, count = patches.shape[:2]
    order = torch.arange(count, device=patches.device).expand(images, count)
    return patches, patches.new_zeros(images, count), order


def turn_off_resizing(source: Source, size: int | None, device: torch.device) -> None:
    """Disable torchvision's modules that resize or crop the image. The size that they gave becomes the model's own."""
    for transform in _resizing_modules(source, device):
        kind = type(transform).__name__
        if kind == "GeneralizedRCNNTransform":
            trained_size = (transform.fixed_size or transform.min_size)[-1]
            side = size or trained_size
            transform.min_size, transform.max_size, transform.fixed_size = (side,), side, None
            source.notes.append("The detector normalises its input itself. Its resizing was turned off.")
        else:
            trained_size = transform.size if isinstance(transform.size, int) else transform.size[-1]
            transform.forward = _unchanged
            source.notes.append(f"The model's own {kind} was turned off.")
        source.preprocessing = replace(source.preprocessing, size=trained_size)


def _resizing_modules(source: Source, device: torch.device) -> list[Any]:
    """Those that run before the first weights, in their order. Later ones resize responses, and not the image."""
    candidates = [
        part
        for part in source.module.modules()
        if type(part).__module__.startswith("torchvision.") and type(part).__name__ in _RESIZING_MODULES
    ]
    reached: list[Any] = []
    if candidates:
        with ExitStack() as hooks, suppress(Exception):  # a model that takes no such batch is dealt with later
            for part in candidates:
                hooks.enter_context(part.register_forward_pre_hook(lambda module, _: reached.append(module)))
            _entry(source, Layout(source.preprocessing.size), torch.zeros(1, device=device))
    return list(dict.fromkeys(reached))


def _unchanged(images: torch.Tensor) -> torch.Tensor:
    return images


def without_resizing(source: Source, layout: Layout, may_change_size: bool, device: torch.device, name: str) -> Layout:
    """The layout at which the model's own code, which cannot be turned off, leaves the stimulus as it is."""
    blank = torch.zeros(layout.size, layout.size, device=device)
    entry = _entry(source, layout, blank)
    if entry.resized_to and may_change_size:
        return without_resizing(source, replace(layout, size=entry.resized_to), False, device, name)
    if entry.resized_to:
        raise InputError(
            f"{name} resizes {layout.size} px images to {entry.resized_to} px, which blurs the items. "
            "Leave out --size if it has one size of its own, or take the resizing out of the model."
        )
    framed = torch.ones_like(blank)
    margin = max(layout.size // 32, 2)
    framed[margin:-margin, margin:-margin] = 0

    def looks_blank(image: torch.Tensor) -> bool:
        received = _entry(source, layout, image).received
        return received is not None and entry.received is not None and torch.equal(received, entry.received)

    if entry.received is not None and looks_blank(framed) and not looks_blank(torch.ones_like(blank)):
        raise InputError(f"{name} crops its input, which would cut off items. Take the crop out of the model.")
    return layout


class _ReachedWeights(BaseException):
    """Ends a forward pass early. No model's `except Exception` catches it."""


class _Entry(TorchFunctionMode):
    """Watches what happens to an image on its way to the first weights."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self._size = size
        self.resized_to: int | None = None
        self.received: torch.Tensor | None = None

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if name in _WEIGHTED_FUNCTIONS and args:
            self.received = args[0]
            raise _ReachedWeights
        result = func(*args, **(kwargs or {}))
        if name == "interpolate" and args:
            whole = (self._size, self._size)
            if args[0].shape[-2:] == whole and result.shape[-2:] != whole:
                self.resized_to = result.shape[-1]
        return result


def _entry(source: Source, layout: Layout, image: torch.Tensor) -> _Entry:
    batch = layout.filled_with(image, 2)
    entry = _Entry(layout.size)
    with torch.no_grad(), seeded(0, image.device, source.module), suppress(_ReachedWeights), entry:
        source.run(batch)
    return entry
