"""Record chosen layers of a torch model."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from torch import nn

from numerosity.observers.networks import tracing
from numerosity.observers.networks.folding import fold_batch_norm
from numerosity.observers.networks.inputs import Inputs
from numerosity.observers.networks.layer_survey import Call
from numerosity.observers.networks.seeding import seed_for, seeded
from numerosity.observers.networks.sources import Forward
from numerosity.observers.protocol import Layer

MAX_UNITS = 2_000_000
"""Over all layers. Beyond it, the largest layers are recorded through a random sample of their units."""

_COMPARED_UNITS = 100_000


class Network:
    """A recordable observer. It changes `module`, which must be in evaluation mode and on the inputs' device.

    The pass runs in float32 until it reaches the first module in `bf16`, and in bfloat16 from there on.
    Any noise in the model follows `seed` and the images.
    """

    def __init__(
        self,
        module: nn.Module,
        calls: Mapping[str, Call],
        *,
        forward: Forward,
        inputs: Inputs,
        batch_size: int,
        seed: int,
        bf16: Sequence[nn.Module] = (),
        channels_last: bool = False,
        fold: bool = False,
    ) -> None:
        self.module, self.size, self.batch_size, self.bf16 = module, inputs.layout.size, batch_size, bf16
        self.rounding = 0.0  # what bfloat16 adds to the variance between images, as a share of it
        self._calls, self._run, self._to_input, self._device = calls, forward, inputs, inputs.device
        self._seed, self._channels_last = seed, channels_last
        self._sites = {name: call.site for name, call in calls.items()}
        self._noisy_module = module if any(call.is_noisy for call in calls.values()) else None
        blank = np.zeros((min(batch_size, 2), self.size, self.size), dtype=np.uint8)
        if fold:
            paths = {site.path for site in self._sites.values()}
            recorded = {part for path, part in module.named_modules() if path in paths}
            fold_batch_norm(module, lambda: self._forward(blank, lambda *_: None), recorded)
        set_memory_format(module, channels_last)
        for part in bf16:
            part.bfloat16()  # or autocast would convert the weights again for every batch
        self._axes: dict[str, list[int]] = {}
        self._samples: dict[str, torch.Tensor] = {}
        self._buffers: dict[str, torch.Tensor] = {}
        self._forward(blank, self._note_axes)
        self.layers = self._lay_out()

    def _note_axes(self, name: str, response: torch.Tensor) -> None:
        """Record units in the order in which they lie in memory, since reordering costs as much as a layer."""
        self._axes[name] = [0, *sorted(range(1, response.ndim), key=response.stride, reverse=True)]

    def _lay_out(self) -> list[Layer]:
        most = _fair_share([math.prod(call.shape) for call in self._calls.values()])
        layers = []
        for name, call in self._calls.items():
            units = np.arange(math.prod(call.shape))
            order = units.reshape(1, *call.shape).transpose(self._axes[name]).ravel()
            if len(units) > most:
                columns = np.flatnonzero(np.random.default_rng(0).permutation(len(units))[order] < most)
                self._samples[name] = torch.from_numpy(columns).to(self._device)
                order = order[columns]
            self._buffers[name] = torch.empty(self.batch_size, len(order), dtype=torch.float32)
            shape = (len(units),) if call.is_vector else call.shape
            layers.append(Layer(name, shape, order, call.channel_axis))
        return layers

    def record(self, images: np.ndarray) -> dict[str, np.ndarray]:
        # Kernels round differently at another batch size, which an ANOVA would find in otherwise constant units.
        self._forward(np.resize(images, (self.batch_size, *images.shape[1:])), self._copy)
        return {name: buffer[: len(images)].numpy() for name, buffer in self._buffers.items()}

    def sample(self, images: np.ndarray) -> list[np.ndarray]:
        """Each layer's responses, for up to 100,000 units that do not depend on the memory layout."""
        columns = {}
        for layer in self.layers:
            stride = 1 + 2 * (len(layer.recorded) // _COMPARED_UNITS)
            columns[layer.name] = np.argsort(layer.recorded)[::stride]
        batches = []
        for start in range(0, len(images), self.batch_size):
            recorded = self.record(images[start : start + self.batch_size])
            batches.append([responses[:, columns[name]] for name, responses in recorded.items()])
        return [np.concatenate(parts) for parts in zip(*batches, strict=True)]

    def _copy(self, name: str, response: torch.Tensor) -> None:
        """Copy at once, before an in-place operation further on can overwrite the response."""
        flat = response.permute(self._axes[name]).reshape(len(response), -1)
        if name in self._samples:
            flat = flat.index_select(1, self._samples[name])
        self._buffers[name].copy_(flat)

    def _forward(self, images: np.ndarray, receive: Callable[[str, torch.Tensor], None]) -> None:
        """`receive` gets each layer's response, with a row for each image."""

        def with_images_first(name: str, response: torch.Tensor) -> None:
            call = self._calls[name]
            if response.numel() != len(images) * math.prod(call.shape):
                raise RuntimeError(f"the layer {name} changes its shape from one batch to another")
            if response.ndim == len(call.shape) + 1:
                receive(name, response.movedim(call.batch_axis, 0))
            else:  # one number for each image, or a lone image whose axis was squeezed away
                receive(name, response.reshape(len(images), *call.shape))

        def switch_to_bf16(*_: Any) -> None:
            stack.enter_context(torch.autocast(self._device.type, torch.bfloat16))

        batch = in_memory_format(self._to_input(images), self._channels_last)
        with ExitStack() as stack:
            stack.enter_context(torch.no_grad())
            stack.enter_context(seeded(seed_for(images, self._seed), self._device, self._noisy_module))
            if self.bf16:
                stack.enter_context(self.bf16[0].register_forward_pre_hook(switch_to_bf16))
            tracing.read(self.module, lambda: self._run(self.module, batch), self._sites, with_images_first)


def set_memory_format(module: nn.Module, channels_last: bool) -> None:
    memory_format = torch.channels_last if channels_last else torch.contiguous_format
    for part in module.modules():
        if isinstance(part, nn.Conv2d):
            part.to(memory_format=memory_format)  # type: ignore[call-overload]


def in_memory_format(batch: torch.Tensor, channels_last: bool) -> torch.Tensor:
    if channels_last and batch.ndim == 4:
        return batch.contiguous(memory_format=torch.channels_last)
    return batch


def _fair_share(sizes: list[int]) -> int:
    """The most units that any one layer may have, for all to stay within MAX_UNITS."""
    left = MAX_UNITS
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > left:
            return left // (len(sizes) - done)
        left -= size
    return MAX_UNITS
