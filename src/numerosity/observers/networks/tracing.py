"""Watch a forward pass: every module's output, and every nonlinearity that is written as a function."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

INPUT, OUTPUT = "(input)", "(output)"

_NONLINEAR = {
    "relu", "relu6", "leaky_relu", "prelu", "rrelu", "elu", "selu", "celu", "gelu", "silu", "mish", "tanh", "sigmoid",
    "logsigmoid", "log_sigmoid", "softplus", "softsign", "hardtanh", "hardswish", "hardsigmoid", "threshold", "clamp",
    "clamp_min", "clip", "maximum", "max", "where", "gt", "ge", "lt", "le", "erf",
}  # fmt: skip
_ARITHMETIC = {
    "add", "radd", "iadd", "sub", "rsub", "isub", "mul", "rmul", "imul", "div", "truediv", "itruediv", "neg", "pow",
    "exp", "square",
}  # fmt: skip
_ACTIVATION_CLASSES = ("ReLU", "GELU", "SiLU", "ELU", "Tanh", "Sigmoid", "wish", "Mish", "Softplus")


@dataclass(frozen=True)
class Site:
    """Where in a forward pass a response is read. It holds for any copy of the model."""

    path: str  # a module's name in the model, or INPUT or OUTPUT
    use: int = 1  # which call of that module
    operation: int = 0  # 0 for the module's output, or n for the n-th elementwise operation after it


@dataclass(frozen=True)
class Event:
    """A response that one pass produced."""

    kind: str  # the module's class, or the function's name
    owner: str  # the module itself, or the one whose `forward` calls the function
    is_activation: bool
    has_activation: bool  # somewhere inside it
    weights: frozenset[Site]  # the calls of weighted modules inside it or, if there are none, just before it
    shape: tuple[int, ...]
    summary: Any


def first_tensor(output: Any) -> torch.Tensor | None:
    if isinstance(output, torch.Tensor):
        return output
    if isinstance(output, Mapping):
        output = list(output.values())
    if isinstance(output, tuple | list):
        return next((part for part in output if isinstance(part, torch.Tensor)), None)
    return None


class _Elementwise(TorchFunctionMode):
    """Reports each elementwise operation with its name, its arguments and its result."""

    def __init__(self, report: Callable[[str, list[Any], torch.Tensor], None]) -> None:
        super().__init__()
        self._report = report

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        name = getattr(func, "__name__", "").strip("_")
        if (name in _NONLINEAR or name in _ARITHMETIC) and isinstance(result, torch.Tensor):
            self._report(name, [*args, *kwargs.values()], result)
        return result


class _AllRead(BaseException):
    """Ends a forward pass whose remaining layers nobody reads. No model's `except Exception` catches it."""


def read(
    model: nn.Module, run: Callable[[], Any], sites: Mapping[str, Site], receive: Callable[[str, Any], None]
) -> None:
    """Run the model until `receive` has had the response at each of the named sites."""
    waiting = dict(sites)
    uses: Counter[str] = Counter()
    latest = Site(INPUT)

    def reach(site: Site, output: Any) -> None:
        nonlocal latest
        latest = site
        for name in [name for name, wanted in waiting.items() if wanted == site]:
            del waiting[name]
            receive(name, first_tensor(output))
        if not waiting:
            raise _AllRead

    def after_module(path: str, _: nn.Module, __: Any, output: Any) -> None:
        uses[path] += 1
        reach(Site(path, uses[path]), output)

    def after_operation(_: str, __: list[Any], result: torch.Tensor) -> None:
        reach(Site(latest.path, latest.use, latest.operation + 1), result)

    with ExitStack() as stack, suppress(_AllRead):
        for path in {site.path for site in sites.values()} - {INPUT, OUTPUT}:
            stack.enter_context(model.get_submodule(path).register_forward_hook(partial(after_module, path)))
        if any(site.operation for site in sites.values()):
            stack.enter_context(_Elementwise(after_operation))
        reach(Site(OUTPUT), run())
    if waiting:
        raise RuntimeError(f"the layer {next(iter(waiting))} is not used for every batch")


def trace(
    model: nn.Module, run: Callable[[], Any], weighted: Collection[str], summarise: Callable[[Site, torch.Tensor], Any]
) -> dict[Site, Event]:
    """Every response of one pass, in the order in which they are finished.

    `weighted` names the modules that hold weights. `summarise` must use no elementwise torch operation.
    """
    tracer = _Tracer(weighted, summarise)
    with ExitStack() as stack, torch.no_grad():
        for path, module in list(model.named_modules())[1:]:
            stack.enter_context(module.register_forward_pre_hook(partial(tracer.enter, path)))
            stack.enter_context(module.register_forward_hook(partial(tracer.leave, path)))
        stack.enter_context(_Elementwise(tracer.operate))
        tracer.leave(OUTPUT, model, (), run())
    return tracer.events


@dataclass
class _Frame:
    """A module whose `forward` is running."""

    path: str
    is_bare: bool  # it has neither parts nor weights
    weights: set[Site]
    has_activation: bool = False


class _Tracer:
    def __init__(self, weighted: Collection[str], summarise: Callable[[Site, torch.Tensor], Any]) -> None:
        self.events: dict[Site, Event] = {}
        self._weighted, self._summarise = weighted, summarise
        self._frames = [_Frame("", False, set())]
        self._uses: Counter[str] = Counter()
        self._latest = Site(INPUT)
        # The weighted calls on the way to the next nonlinearity. The model's own weights may be used from the start.
        self._feeding = {Site("")} if "" in weighted else set()
        self._is_fed = False  # whether that nonlinearity has come
        # A formula such as x * sigmoid(x) is one nonlinearity, which ends with its last operation.
        self._formula: list[torch.Tensor] = []
        self._formula_name: str | None = None
        self._formula_end: Site | None = None

    def enter(self, path: str, module: nn.Module, _: Any) -> None:
        is_weighted = path in self._weighted
        is_bare = not is_weighted and next(module.children(), None) is None
        weights = {Site(path, self._uses[path] + 1)} if is_weighted else set()
        self._frames.append(_Frame(path, is_bare, weights))
        self._start_formula([])

    def leave(self, path: str, module: nn.Module, _: Any, output: Any) -> None:
        frame = self._frames.pop()
        kind = type(module).__name__
        is_activation = frame.is_bare and (frame.has_activation or any(word in kind for word in _ACTIVATION_CLASSES))
        frame.has_activation |= is_activation
        if self._frames:
            self._frames[-1].weights |= frame.weights
            self._frames[-1].has_activation |= frame.has_activation
        self._uses[path] += 1
        self._latest = Site(path, self._uses[path])
        if path in self._weighted:
            self._feeding = {self._latest} if self._is_fed else self._feeding | {self._latest}
            self._is_fed = False
        self._is_fed |= is_activation
        self._start_formula([])
        self._note(first_tensor(output), kind, path, is_activation, frame.has_activation, frame.weights)

    def operate(self, name: str, arguments: list[Any], result: torch.Tensor) -> None:
        self._latest = Site(self._latest.path, self._latest.use, self._latest.operation + 1)
        operands = [value for value in arguments if isinstance(value, torch.Tensor) and value.shape == result.shape]
        if not operands or result.ndim < 2 or not self._frames:
            return
        is_known = [any(operand is member for member in self._formula) for operand in operands]
        # A mask such as (x > 0).float() is a new tensor, yet continues the formula that it came from.
        awaits_mask = self._formula_name is not None and self._formula_end is None
        if not (all(is_known) or (any(is_known) and awaits_mask)):
            self._start_formula(operands[:1])
        self._formula.append(result)
        if name in _NONLINEAR:
            self._formula_name = self._formula_name or name
        if self._formula_name is None or not result.is_floating_point():
            return
        frame = self._frames[-1]
        frame.has_activation = self._is_fed = True
        if self._formula_end is not None:
            self.events.pop(self._formula_end, None)
        self._formula_end = self._latest
        if not frame.is_bare:  # or the module's output says the same
            self._note(result, self._formula_name, frame.path, True, True, set())

    def _start_formula(self, tensors: list[torch.Tensor]) -> None:
        self._formula, self._formula_name, self._formula_end = tensors, None, None

    def _note(
        self, tensor: Any, kind: str, owner: str, is_activation: bool, has_activation: bool, weights: set[Site]
    ) -> None:
        if tensor is None or tensor.is_nested or not tensor.is_floating_point() or not tensor.numel():
            return
        summary = self._summarise(self._latest, tensor)
        behind = frozenset(weights or self._feeding)
        event = Event(kind, owner, is_activation, has_activation, behind, tuple(tensor.shape), summary)
        self.events[self._latest] = event
