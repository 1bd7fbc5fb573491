"""Learn how a library prepares images, from what its processor or transform does to test images."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from numerosity.errors import InputError, first_line

USUAL_SIZE = 224
_RGB = (0, 1, 2)


@dataclass(frozen=True)
class Normalisation:
    """The model's channel i is (pixel[order[i]] / 255 - mean[i]) / std[i]. One mean and SD serve every channel."""

    mean: tuple[float, ...]
    std: tuple[float, ...]
    order: tuple[int, ...] = _RGB


IMAGENET = Normalisation((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
UNIT_RANGE = Normalisation((0.0,), (1.0,))
BYTE_RANGE = Normalisation((0.0,), (1 / 255,))


@dataclass(frozen=True)
class Preprocessing:
    size: int = USUAL_SIZE
    normalisation: Normalisation = UNIT_RANGE


def measure(transform: Callable[[Image.Image], Any], name: str, size: int = USUAL_SIZE) -> Preprocessing:
    """`transform` turns an image into an array that ends in (channels, height, width).

    The test images are of one colour each, so resizing and cropping leave their values alone.
    `size` is the answer for a transform that does not resize.
    """

    def transformed(colour: tuple[int, int, int]) -> np.ndarray:
        try:
            array = np.asarray(transform(Image.new("RGB", (size, size), colour)))
        except Exception as error:
            raise InputError(
                f"The preprocessing of {name} needs more than an image ({first_line(error)}). "
                "Wrap the model in a module that takes a batch of images."
            ) from error
        if array.ndim < 3 or array.shape[-3] not in (1, 3) or min(array.shape[-2:]) < 8:
            raise InputError(
                f"The preprocessing of {name} turns an image into an array of shape {array.shape}, which is no grey "
                "or colour image. Wrap the model in a module that takes a batch of images."
            )
        return array.reshape(-1, *array.shape[-3:])[0]

    def value_of(colour: tuple[int, int, int]) -> np.ndarray:
        image = transformed(colour)
        # Padding lies around the image, or to its right and below it.
        return image[:, image.shape[1] * 2 // 5, image.shape[2] * 2 // 5].astype(np.float64)

    black = value_of((0, 0, 0))
    contrast = value_of((255, 255, 255)) - black
    colour = np.array([40, 120, 220])
    with np.errstate(all="ignore"):
        grey_levels = 255 * (value_of((60, 60, 60)) - black) / contrast
        colour_levels = 255 * (value_of((40, 120, 220)) - black) / contrast
    if not np.allclose(grey_levels, 60, atol=0.1):
        raise InputError(
            f"The preprocessing of {name} does more to a pixel than scale and shift it. "
            "Wrap the model in a module that does this, and give --normalize none."
        )
    order: tuple[int, ...] = _RGB
    if len(black) == 3:
        order = tuple(int(np.abs(colour - level).argmin()) for level in colour_levels)
    normalisation = Normalisation(_rounded(-black / contrast), _rounded(1 / contrast), order)
    return Preprocessing(transformed((0, 0, 0)).shape[-1], normalisation)


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    """To the six digits that survive float32 arithmetic, and without a negative zero."""
    return tuple(float(f"{value:.6g}") + 0.0 for value in values)


def parse_normalisation(text: str) -> Normalisation:
    """The value of --normalize."""
    named = {"imagenet": IMAGENET, "none": UNIT_RANGE}
    if text.lower() in named:
        return named[text.lower()]
    try:
        numbers = tuple(float(part) for part in text.split(","))
    except ValueError:
        numbers = ()
    half = len(numbers) // 2
    mean, std = numbers[:half], numbers[half:]
    if len(numbers) not in (2, 6) or not all(map(math.isfinite, numbers)) or min(std) <= 0:
        raise InputError(
            f"--normalize {text!r} is not understood. Give imagenet, none, MEAN,STD, or three means and three STDs."
        )
    return Normalisation(mean, std)
