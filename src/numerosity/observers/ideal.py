"""Observers whose rule is known. They see only pixels, like any other, and so they test the tests."""

import hashlib
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from pydantic import Field

from numerosity.cues.measure import measure
from numerosity.cues.segment import segment
from numerosity.errors import require_choice
from numerosity.observers.protocol import Layer
from numerosity.results.cues import JOINT_CUES, MEASURED_COLUMNS
from numerosity.settings import Settings

_NUMBER_LINE = np.log(np.geomspace(1, 32, 41))
_TUNING_WIDTH = 0.3  # on the log scale


class IdealSettings(Settings):
    size: int = Field(224, ge=48, le=1024)
    noise: float = Field(0.15, ge=0, le=100)  # the SD of the log of the cue: its Weber fraction


def cues_in(images: np.ndarray) -> pd.DataFrame:
    """Every cue of each uint8 image, grey or in colour."""
    return measure(np.array([segment(np.atleast_3d(image)).ink for image in images]))


def joint_features(cues: pd.DataFrame) -> np.ndarray:
    return _log_cues(cues[list(JOINT_CUES)])


def _log_cues(cues: pd.DataFrame) -> np.ndarray:
    """A cue that is zero or undefined, such as the spacing of one item, counts as 1."""
    return np.log(cues.where(cues > 0, 1).to_numpy(dtype=np.float32))


class FunctionObserver:
    """A recordable observer from a function of the images, which gives (images, units) for each layer."""

    batch_size = 128

    def __init__(
        self, size: int, shapes: Mapping[str, tuple[int, ...]], record: Callable[[np.ndarray], Mapping[str, np.ndarray]]
    ) -> None:
        self.size, self.record = size, record
        self.layers = [
            Layer(name, shape, np.arange(np.prod(shape)), _channel_axis(shape)) for name, shape in shapes.items()
        ]


def _channel_axis(shape: tuple[int, ...]) -> int | None:
    """For maps and for tokens with channels first or last. Images are square, so two equal axes are places."""
    if len(shape) == 2 and shape[0] != shape[1]:
        return 1
    if len(shape) == 3 and shape[1] == shape[2]:
        return 0
    if len(shape) == 3 and shape[0] == shape[1]:
        return 2
    return None


def pixels(settings: IdealSettings) -> FunctionObserver:
    size = settings.size
    return FunctionObserver(
        size, {"pixels": (size, size)}, lambda images: {"pixels": images.reshape(len(images), -1) / np.float32(255)}
    )


def cue_observer(cue: str, settings: IdealSettings, seed: int) -> FunctionObserver:
    """It sees the log of one cue, with noise. `joint` sees all of the joint cues, without.

    For `count`, that is the noisy ideal counter, and units tuned along a number line stand before its estimate.
    """
    require_choice("cue", cue, [*MEASURED_COLUMNS, "joint"])
    if cue == "joint":
        return FunctionObserver(
            settings.size, {"cues": (len(JOINT_CUES),)}, lambda images: {"cues": joint_features(cues_in(images))}
        )

    def record(images: np.ndarray) -> dict[str, np.ndarray]:
        noise = np.array([[_image_noise(image, seed)] for image in images], dtype=np.float32)
        estimate = _log_cues(cues_in(images)[[cue]]) + settings.noise * noise
        if cue != "count":
            return {cue: estimate}
        number_line = np.exp(-(((estimate - _NUMBER_LINE) / _TUNING_WIDTH) ** 2) / 2, dtype=np.float32)
        return {"number line": number_line, cue: estimate}

    if cue == "count":
        return FunctionObserver(settings.size, {"number line": _NUMBER_LINE.shape, cue: (1,)}, record)
    return FunctionObserver(settings.size, {cue: (1,)}, record)


def _image_noise(image: np.ndarray, seed: int) -> float:
    """A standard normal value. It is seeded by the pixels, so that it depends on neither the batches nor the order."""
    digest = hashlib.blake2b(image.tobytes(), digest_size=8).digest()
    return np.random.default_rng([seed, *digest]).normal()
