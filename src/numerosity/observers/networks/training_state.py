"""A training's state in one safetensors file, written whole or not at all."""

import json
import os
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import nn


def plain_copies(tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """safetensors takes neither channels-last tensors nor ones that share memory."""
    return {
        name: tensor.to("cpu", copy=True, memory_format=torch.contiguous_format) for name, tensor in tensors.items()
    }


def save(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer, history: list[dict[str, Any]]) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for place, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{place}/{name}": tensor for name, tensor in state.items() if tensor is not None}
    partial = path.with_suffix(f".{os.getpid()}")
    try:
        save_file(plain_copies(tensors), partial, {"history": json.dumps(history)})
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def restore(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> list[dict[str, Any]]:
    """Put back what `save` wrote, and return its history."""
    parameters = optimizer.param_groups[0]["params"]
    weights = {}
    with safe_open(path, "pt") as file:
        for key in file.keys():  # noqa: SIM118
            owner, _, name = key.partition("/")
            tensor = file.get_tensor(key)
            if owner == "model":
                weights[name] = tensor
                continue
            parameter = parameters[int(owner)]
            # A fused optimiser walks through memory, so its state must be laid out as the parameter is.
            if name == "step":
                optimizer.state[parameter][name] = tensor.to(parameter.device, copy=True)
            else:
                optimizer.state[parameter][name] = torch.empty_like(parameter).copy_(tensor)
        history = json.loads(file.metadata()["history"])
    model.load_state_dict(weights)
    return history
