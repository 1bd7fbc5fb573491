"""Choose the layers that are worth recording when the user names none."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
from torch import nn

from numerosity.observers.networks.layer_survey import Call
from numerosity.observers.networks.tracing import OUTPUT

MOST_DEFAULT_LAYERS = 6
_MOST_OF_THE_MODEL = 0.6  # of its weight tensors


def default_layers(
    model: nn.Module, calls: Sequence[Call], weight_counts: Mapping[str, int], ends_in_embedding: bool
) -> list[Call]:
    """The ends of the model's stages, or of evenly spaced blocks, and the vectors that feed its classifier.

    `weight_counts` says how many weight tensors each module holds itself.
    """
    structure = _Structure(model, calls, weight_counts)
    steps = sorted((step for step in structure.steps() if step.is_last_step), key=lambda step: step.depth)
    if len(steps) > 1 and structure.gives_class_scores(steps[-1]):
        steps.pop()

    blocks = [step for step in steps if structure.weights_of(step) > 1 and not step.is_vector]
    if len(blocks) >= 3:
        has_stem = len(blocks) > 3 and blocks[0].event.kind != blocks[1].event.kind
        chosen = blocks[1:] if has_stem else blocks
        vectors_after = [step for step in steps[steps.index(blocks[-1]) :] if step.is_vector]
        chosen = chosen + vectors_after[:1]
    else:
        activations = [step for step in steps if step.event.has_activation]
        # One that comes before any weights only clips the pixels.
        chosen = [step for step in steps if step in blocks or (step in activations and step.event.weights)]
        chosen = chosen or [step for step in steps if structure.weights_of(step)] or activations or list(calls[-1:])
    chosen = _thinned(list(dict.fromkeys(_after_nonlinearity(step, steps) for step in chosen)))
    vectors = [call for call in calls if call.is_vector and call.site.path != OUTPUT]
    if ends_in_embedding and vectors and vectors[-1] not in chosen:
        chosen.append(vectors[-1])
    return sorted(chosen, key=lambda step: step.depth)


def _after_nonlinearity(step: Call, steps: list[Call]) -> Call:
    """The nonlinearity that follows a step directly, if there is one."""
    if step.event.is_activation or step not in steps[:-1]:
        return step
    following = steps[steps.index(step) + 1]
    if following.event.is_activation and following.shape == step.shape:
        return following
    return step


def _thinned(steps: list[Call]) -> list[Call]:
    vectors = [step for step in steps if step.is_vector]
    maps = [step for step in steps if not step.is_vector]
    if len(maps) > MOST_DEFAULT_LAYERS:
        stage_ends = [list(stage)[-1] for _, stage in groupby(maps, key=lambda step: step.shape)]
        maps = stage_ends if len(stage_ends) >= 4 else _spaced(maps, 4)
    return _spaced(maps, MOST_DEFAULT_LAYERS) + _spaced(vectors, 2 if maps else MOST_DEFAULT_LAYERS)


def _spaced(calls: list[Call], most: int) -> list[Call]:
    if len(calls) <= most:
        return calls
    return [calls[index - 1] for index in np.rint(np.arange(1, most + 1) * len(calls) / most).astype(int)]


class _Structure:
    """The tree of a model's modules."""

    def __init__(self, model: nn.Module, calls: Sequence[Call], weight_counts: Mapping[str, int]) -> None:
        self._calls = [call for call in calls if call.site.path != OUTPUT]
        self._modules = dict(model.named_modules())
        self._children: dict[str, list[str]] = {path: [] for path in self._modules}
        for path in list(self._modules)[1:]:
            self._children[path.rpartition(".")[0]].append(path)
        outputs = [call for call in self._calls if not call.site.operation]
        self._called = {call.site.path for call in outputs}
        self._gives_vector = {call.site.path for call in outputs if call.is_vector}
        self._weights: dict[str, int] = {}
        for path in reversed(self._modules):
            self._weights[path] = weight_counts.get(path, 0) + sum(map(self._weights.__getitem__, self._children[path]))
        self._total = weight_counts.get("", 0) + self._weights_in_use("")

    def _weights_in_use(self, path: str) -> int:
        """Parts that never ran, such as a text tower, do not count."""
        if path in self._called:
            return self._weights[path]
        return sum(map(self._weights_in_use, self._children[path]))

    def weights_of(self, call: Call) -> int:
        return 0 if call.site.operation else self._weights[call.site.path]

    def gives_class_scores(self, call: Call) -> bool:
        if call.site.operation or len(call.shape) != 1:
            return False
        return isinstance(list(self._modules[call.site.path].modules())[-1], nn.Linear)

    def steps(self) -> list[Call]:
        """The model as a chain of modules, and of the functions that are applied between them."""
        links: set[str] = set()
        opened = [""]
        for parent in opened:  # which grows meanwhile
            for child in self._children[parent]:
                if self._is_container(child):
                    opened.append(child)
                else:
                    links.add(child)

        def is_step(call: Call) -> bool:
            if call.site.operation:  # of which a single number is a guard, such as a clamped norm
                return call.event.owner in opened and math.prod(call.shape) > 1
            return call.event.owner in links

        return [call for call in self._calls if is_step(call)]

    def _is_container(self, path: str) -> bool:
        """Containers of plain layers are opened, and so are heads and any part that is most of the model."""
        if path not in self._called:
            return True
        children = self._children[path]
        if not children:
            return False
        is_head = self._weights[path] > 0 and path in self._gives_vector
        is_plain = type(self._modules[path]) is nn.Sequential and not any(self._children[child] for child in children)
        return is_head or is_plain or self._weights[path] > _MOST_OF_THE_MODEL * self._total
