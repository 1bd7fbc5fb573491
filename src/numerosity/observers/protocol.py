"""What a task needs from an observer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, get_args

import numpy as np
from PIL import Image

from numerosity.errors import InputError

ObserverKind = Literal["recordable", "trainable", "askable"]
OBSERVER_KINDS: tuple[ObserverKind, ...] = get_args(ObserverKind)
_METHODS: dict[ObserverKind, tuple[str, ...]] = {
    "recordable": ("record",),
    "trainable": ("learn", "answer"),
    "askable": ("ask",),
}


@dataclass(frozen=True)
class Layer:
    name: str
    shape: tuple[int, ...]  # of its response to one image
    recorded: np.ndarray  # for each recorded column, the unit's index in the flattened response
    channel_axis: int | None = None  # in `shape`, whose other axes are places. None if every unit is a channel

    @property
    def units(self) -> int:
        return math.prod(self.shape)


class Recordable(Protocol):
    """An observer whose units can be read while it looks at images."""

    size: int  # the width of image that it expects, in pixels
    batch_size: int

    @property
    def layers(self) -> Sequence[Layer]: ...

    def record(self, images: np.ndarray) -> Mapping[str, np.ndarray]:
        """(images, recorded units) for each layer. The arrays may be reused by the next call."""


@dataclass(frozen=True)
class Lesson:
    """Trials that each show one image (few or many?) or two (which has more?)."""

    images: np.ndarray
    shown: np.ndarray  # (trials, 1 or 2): places in `images`
    answers: np.ndarray  # whether `many`, or the second image, is right

    def sample(self, most: int, random: np.random.Generator) -> "Lesson":
        trials = np.sort(random.permutation(len(self.shown))[:most])
        used, shown = np.unique(self.shown[trials], return_inverse=True)
        return Lesson(self.images[used], shown.reshape(len(trials), -1), self.answers[trials])

    def by_trial(self, features: np.ndarray) -> np.ndarray:
        """From a row for each image to one for each trial: for a pair, the second's less the first's."""
        last = features[self.shown[:, -1]]
        return last if self.shown.shape[1] == 1 else last - features[self.shown[:, 0]]

    def both_ways(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows of `by_trial` with their answers. Pairs also come swapped, so that no side is favoured."""
        if self.shown.shape[1] == 1:
            return rows, self.answers
        return np.vstack([rows, -rows]), np.concatenate([self.answers, ~self.answers])


class Trainable(Protocol):
    """An observer that can be taught, and then asked."""

    history: list[dict[str, Any]]  # the loss and error along the way, if it learns in steps

    def learn(self, lesson: Lesson, validation: Lesson) -> None: ...

    def answer(self, lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
        """Its response in each trial, and its embedding of each image."""

    def weights(self) -> bytes | None:
        """What it has learnt, as a safetensors file, if its layers have changed."""


class Askable(Protocol):
    """An observer that answers a question about an image in words."""

    size: int

    def ask(self, image: Image.Image, prompt: str) -> str: ...


def kind_of(observer: Any) -> ObserverKind | None:
    """Which of the three protocols it follows. A torch module is none: it has to be opened first."""
    if isinstance(observer, type) or hasattr(observer, "named_modules"):
        return None
    for kind, methods in _METHODS.items():
        if all(hasattr(observer, method) for method in methods):
            return kind
    return None


def require_finite(layer: str, responses: np.ndarray) -> None:
    # A sum is the quickest check, but finite numbers can overflow it.
    if not np.isfinite(np.einsum("ij->", responses)) and not np.isfinite(responses).all():
        raise InputError(
            f"The layer {layer} gives NaN or infinite responses. Check the weights and --normalize, "
            "or choose earlier --layers."
        )
