"""Which layers of a model to record: the user's or the default ones, if their responses can be trusted."""

import math
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from numerosity.errors import InputError, suggestion
from numerosity.observers.networks.layer_survey import Call


class LayerChoice:
    """`defaults` are the calls that the model's structure suggests, and `aliases` the papers' names for layers."""

    def __init__(
        self, model_name: str, calls: Sequence[Call], defaults: Sequence[Call], aliases: Mapping[str, str]
    ) -> None:
        self._model_name = model_name
        self._calls = {call.name: call for call in calls}
        self._aliases = {alias: name for alias, name in aliases.items() if name in self._calls}
        self._alias_of = {name: alias for alias, name in self._aliases.items()}
        if not any(call.sees_image for call in calls if call.event.weights or call in defaults):
            raise InputError(
                f"No layer of {model_name} responds differently to two different images. "
                "Check its weights, and that its forward method uses its input."
            )
        # If every one of them is constant, they stay: that the units are silent is then the result.
        responsive = [call for call in defaults if call.sees_image] or defaults
        self._constant_defaults = [self._label(call) for call in defaults if call not in responsive]
        self.defaults = [self._label(call) for call in responsive]

    def _label(self, call: Call) -> str:
        return self._alias_of.get(call.name, call.name)

    def call_of(self, name: str) -> Call:
        return self._calls[self._aliases.get(name, name)]

    def choose(self, requested: Sequence[str]) -> tuple[list[str], list[str]]:
        """The layers to record, by depth, and what the report must say about them."""
        names = list(dict.fromkeys(map(self._resolve, requested))) or self.defaults
        order = list(self._calls)
        names = sorted(names, key=lambda name: (self.call_of(name).depth, order.index(self.call_of(name).name)))
        calls = {name: self.call_of(name) for name in names}
        unrepeatable = [name for name, call in calls.items() if not call.is_repeatable]
        if unrepeatable:
            raise InputError(
                f"{unrepeatable[0]} of {self._model_name} responds differently to the same images with the same seed. "
                "Make the model forget its state between calls, and draw any noise from torch's generator."
            )
        notes = []
        if self._constant_defaults and not requested:
            notes.append(f"Left out, for responding alike to different images: {', '.join(self._constant_defaults)}.")
        constant = [name for name, call in calls.items() if not call.sees_image]
        if constant:
            notes.append(f"Recorded, though responding alike to different images: {', '.join(constant)}.")
        if any(call.is_noisy for call in calls.values()):
            notes.append("The model is noisy even in evaluation mode. The noise followed the seed.")
        if any(call.mixes_images for call in calls.values()):
            notes.append("The model mixes the images of a batch, so each image was shown alone.")
        return names, notes

    def _resolve(self, name: str) -> str:
        if name in self._calls or name in self._aliases:
            return name
        for alias in self._aliases:
            if alias.lower() == name.lower():
                return alias
        steps = [known for known in self._calls if re.fullmatch(re.escape(name) + r"#\d+", known)]
        if steps:  # a recurrent area
            return steps[-1]
        raise InputError(
            f"{self._model_name} has no layer {name!r}.{suggestion(name, [*self._aliases, *self._calls])} "
            f"Its main layers are {', '.join(self.defaults)}; `numerosity layers {self._model_name}` lists them all."
        )

    def table(self) -> pd.DataFrame:
        """Every layer that can be recorded, in the order of the forward pass."""
        return pd.DataFrame(
            {
                "layer": call.name,
                "alias": self._alias_of.get(call.name, ""),
                "kind": call.event.kind,
                "shape": "×".join(map(str, call.shape)),
                "units": math.prod(call.shape),
                "default": self._label(call) in self.defaults,
            }
            for call in self._calls.values()
        )
