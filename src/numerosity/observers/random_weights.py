"""Give a model random weights, as its untrained twin has."""

import math

import torch
from torch import nn


@torch.no_grad()
def randomise(module: nn.Module, seed: int) -> None:
    """Forget all training: He-normal weights and zero biases (Kim et al. 2021), and neutral normalisation.

    One rule serves every library, because their own defaults differ: some start whole branches at zero.
    """
    generator = torch.Generator().manual_seed(seed)
    for part in module.modules():
        tensors: dict[str, torch.Tensor] = dict(part.named_parameters(recurse=False))
        if hasattr(part, "running_var"):
            tensors |= part.named_buffers(recurse=False)
        for name, tensor in tensors.items():
            if not tensor.is_floating_point():
                continue
            if isinstance(part, nn.PReLU):
                fresh = torch.full(tensor.shape, 0.25)
            elif tensor.ndim <= 1:
                fresh = torch.full(tensor.shape, 0.0 if name.endswith(("bias", "mean")) else 1.0)
            else:
                is_embedding = isinstance(part, nn.Embedding) or not name.endswith("weight")
                spread = 0.02 if is_embedding else math.sqrt(2 / tensor[0].numel())
                fresh = torch.empty(tensor.shape).normal_(0, spread, generator=generator)
            tensor.data = fresh.to(tensor.device)
