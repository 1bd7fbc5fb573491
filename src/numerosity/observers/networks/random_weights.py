"""Give a model random weights, as its untrained twin has."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from numerosity.observers.networks.seeding import seeded
from numerosity.observers.networks.sources import Source

_EMBEDDING_SD = 0.02
_LAYER_FUNCTIONS = ("conv1d", "conv2d", "conv3d", "linear")  # of an input, a weight and a bias
_PRODUCTS = ("matmul", "rmatmul", "mm", "bmm", "einsum")
_SUMS = ("add", "radd", "iadd")


@dataclass
class TensorRoles:
    """The tensors that are not what they are registered as, each by its full name."""

    weights: dict[str, float] = field(
        default_factory=dict
    )  # buffers used as weights, with the SD to draw; 0 for a bias
    constants: set[str] = field(default_factory=set)  # parameters that hold the input's mean or SD


@torch.no_grad()
def randomise(module: nn.Module, seed: int, roles: TensorRoles) -> None:
    """Forget all training: He-normal weights and zero biases (Kim et al. 2021), and neutral normalisation.

    One rule serves every library, because their own defaults differ: some start whole branches at zero.
    """
    generator = torch.Generator().manual_seed(seed)
    for name, part, tensor in _tensors(module):
        is_trained = isinstance(tensor, nn.Parameter) or hasattr(part, "running_var")
        if name in roles.weights:
            fresh = torch.empty(tensor.shape).normal_(0, roles.weights[name], generator=generator)
        elif not is_trained or name in roles.constants:
            continue
        elif isinstance(part, nn.PReLU):
            fresh = torch.full(tensor.shape, 0.25)
        elif tensor.ndim <= 1:
            fresh = torch.full(tensor.shape, 0.0 if name.endswith(("bias", "mean")) else 1.0)
        else:
            is_embedding = isinstance(part, nn.Embedding) or not name.endswith("weight")
            spread = _EMBEDDING_SD if is_embedding else _he_sd(tensor[0].numel())
            fresh = torch.empty(tensor.shape).normal_(0, spread, generator=generator)
        tensor.data = fresh.to(tensor.device)


def _he_sd(inputs_per_unit: int) -> float:
    """He et al. (2015)."""
    return math.sqrt(2 / inputs_per_unit)


def weight_counts(module: nn.Module, roles: TensorRoles) -> Counter[str]:
    """How many weight matrices and kernels each module holds itself."""
    counts: Counter[str] = Counter()
    for name, _, tensor in _tensors(module):
        is_parameter = isinstance(tensor, nn.Parameter) and name not in roles.constants
        if tensor.ndim > 1 and (is_parameter or roles.weights.get(name)):
            counts[name.rpartition(".")[0]] += 1
    return counts


def _tensors(module: nn.Module) -> Iterator[tuple[str, nn.Module, torch.Tensor]]:
    """Parameters, buffers and plain attributes. A buffer that is never saved cannot hold what was learnt."""
    for path, part in module.named_modules():
        attributes = {name: value for name, value in vars(part).items() if isinstance(value, torch.Tensor)}
        buffers = {
            name: buffer
            for name, buffer in part.named_buffers(recurse=False)
            if name not in part._non_persistent_buffers_set
        }
        for name, tensor in (dict(part.named_parameters(recurse=False)) | buffers | attributes).items():
            if tensor.is_floating_point():
                yield f"{path}.{name}".removeprefix("."), part, tensor


def find_roles(source: Source, batch: torch.Tensor) -> TensorRoles:
    """Watch how one pass uses the model's tensors."""
    tensors = {name: tensor for name, part, tensor in _tensors(source.module) if not hasattr(part, "running_var")}
    if all(isinstance(tensor, nn.Parameter) and tensor.numel() > 3 for tensor in tensors.values()):
        return TensorRoles()
    uses = _Uses(tensors)
    with torch.no_grad(), seeded(0, batch.device), uses:
        source.run(batch)
    holders = {name.rpartition(".")[0] for name in uses.weights}
    biases = {name: 0.0 for name in uses.added if name.rpartition(".")[0] in holders}
    return TensorRoles(biases | uses.weights, uses.constants)


class _Uses(TorchFunctionMode):
    """Follows the model's tensors, through reshaping and the like, to where they meet the image."""

    def __init__(self, tensors: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.weights: dict[str, float] = {}
        self.added: set[str] = set()
        self.constants: set[str] = set()
        self._tensors = tensors
        # Each entry keeps its tensor alive, so that no other tensor gets its id.
        self._origins = {id(tensor): (tensor, {name}) for name, tensor in tensors.items()}
        self._has_met_weights = False

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        operands = [value for value in (*args, *(kwargs or {}).values()) if isinstance(value, torch.Tensor)]
        held = [operand for operand in operands if id(operand) in self._origins]
        if not held or not isinstance(result, torch.Tensor):
            return result
        function = getattr(func, "__name__", "").strip("_")
        if function in ("to", "type_as"):  # whose second tensor only lends its type
            operands = operands[:1]
            held = [operand for operand in operands if id(operand) in self._origins]
        if len(held) == len(operands):
            names = set().union(*(self._origins[id(operand)][1] for operand in held))
            self._origins[id(result)] = (result, names)
        else:
            for operand in held:
                self._note(function, operand)
        return result

    def _note(self, function: str, operand: torch.Tensor) -> None:
        names = self._origins[id(operand)][1]
        is_product = function in _LAYER_FUNCTIONS or function in _PRODUCTS
        self._has_met_weights |= is_product
        if not self._has_met_weights:
            self.constants |= {name for name in names if self._tensors[name].numel() <= 3}
        elif any(isinstance(self._tensors[name], nn.Parameter) for name in names):
            return  # a buffer that only masks or scales a parameter is part of the architecture
        elif is_product and operand.ndim > 1:
            inputs_per_unit = operand[0].numel() if function in _LAYER_FUNCTIONS else operand.shape[-2]
            self.weights |= dict.fromkeys(names, _he_sd(inputs_per_unit))
        elif is_product or function in _SUMS:
            self.added |= names
