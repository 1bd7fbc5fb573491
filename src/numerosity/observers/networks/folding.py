"""Merge each batch normalisation into the convolution before it, which saves a pass over every feature map."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import ExitStack
from typing import Any

import torch
from torch import nn


def fold_batch_norm(model: nn.Module, run: Callable[[], object], recorded: Collection[nn.Module]) -> None:
    """`run` makes one forward pass, which shows the pairs. Whether the result still agrees is the caller's to check."""
    uses: Counter[nn.Module] = Counter()
    pairs: dict[nn.Conv2d, nn.BatchNorm2d] = {}
    last_convolution: Any = None
    last_output = None

    def note(part: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        nonlocal last_convolution, last_output
        uses[part] += 1
        if isinstance(part, nn.Conv2d):
            last_convolution, last_output = part, output
        elif isinstance(part, nn.BatchNorm2d) and inputs and inputs[0] is last_output and part.track_running_stats:
            pairs[last_convolution] = part

    with ExitStack() as hooks:
        for part in model.modules():
            if type(part) in (nn.Conv2d, nn.BatchNorm2d):  # a subclass may do more
                hooks.enter_context(part.register_forward_hook(note))
        run()
    for conv, norm in pairs.items():
        if uses[conv] == uses[norm] == 1 and conv not in recorded:
            assert norm.running_mean is not None and norm.running_var is not None
            conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(
                conv.weight, conv.bias, norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
            )
            norm.forward = _unchanged  # type: ignore[method-assign]


def _unchanged(input: torch.Tensor) -> torch.Tensor:
    return input
