"""The colour behind the items, and the dithering that can hide it."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from numerosity.cues.blobs import AREA, apart, dominant
from numerosity.kernels import kernel

_TILE = 8  # px
_DITHER_BLUR = 1.2  # px, the standard deviation


class Background(NamedTuple):
    colour: np.ndarray
    noise: int  # levels, from the 16th to the 84th percentile
    is_plain: bool  # neither shaded nor textured
    border_share: float = 1.0  # how much of the image's border has this colour


def sample(pixels: np.ndarray) -> np.ndarray:
    """About 1,600 pixels on a grid, as (n, channels)."""
    height, width, channels = pixels.shape
    down, across = 1 + height // 40, 1 + width // 40
    return np.ascontiguousarray(pixels[down // 2 :: down, across // 2 :: across]).reshape(-1, channels)


def find_background(pixels: np.ndarray) -> Background:
    """The colour of the border, unless that is only a frame. Then the commonest colour."""
    samples = sample(pixels)
    down, across = 1 + pixels.shape[0] // 40, 1 + pixels.shape[1] // 40
    border = np.concatenate([pixels[0, ::across], pixels[-1, ::across], pixels[::down, 0], pixels[::down, -1]])
    colour, share, noise = dominant(samples)
    if share < 0.8:
        border_colour, _, border_noise = dominant(border)
        share_in_image = _share_near(samples, border_colour)
        if share_in_image >= 0.2:
            colour, share, noise = border_colour, share_in_image, border_noise
    is_plain = share >= 0.2 and noise <= 20 and not is_shaded(samples, colour)
    return Background(colour, noise, is_plain, _share_near(border, colour))


@kernel
def _share_near(samples: np.ndarray, colour: np.ndarray) -> float:
    near = 0
    for index in range(len(samples)):
        near += apart(samples[index], colour) <= 24
    return near / len(samples)


@kernel
def is_shaded(samples: np.ndarray, colour: np.ndarray) -> bool:
    """Shading spreads much of the image over many levels near the background's."""
    histogram = np.zeros(32, dtype=np.int64)  # of the contrast, in steps of 8 levels
    for index in range(len(samples)):
        histogram[apart(samples[index], colour) // 8] += 1
    return histogram[1:6].min() > 0.03 * len(samples)


def is_speckled(blobs: np.ndarray) -> bool:
    """Whether lone pixels are strewn among larger things, as sparse dithering leaves them."""
    if len(blobs) < 30:
        return False
    specks = np.count_nonzero(blobs[:, AREA] <= 2)
    return bool(specks >= 30 and specks > 0.6 * len(blobs) and blobs[:, AREA].max() >= 25)


@kernel
def is_dithered(pixels: np.ndarray) -> bool:
    """Whether, in many tiles, a few colours alternate from pixel to pixel both across and down.

    Noise has many colours, and an edge or a thin line turns back at most once in a row.
    """
    height, width, channels = pixels.shape
    stride = _TILE * (1 + height * width // 500_000)
    seen = np.empty(_TILE * _TILE, dtype=np.int64)
    uneven = dithered = 0
    for top in range(0, height - _TILE, stride):
        for left in range(0, width - _TILE, stride):
            tile = pixels[top : top + _TILE, left : left + _TILE]
            in_two_rows = 0  # a quick look first, since most tiles are blank
            for channel in range(channels):
                in_two_rows = max(in_two_rows, _reversals(tile[2::3, :, channel]))
            uneven += in_two_rows > 0
            if in_two_rows >= 3 and _alternates(tile):
                dithered += _count_colours(tile, seen) <= 10
    return dithered >= 2 and dithered >= 0.15 * uneven


@kernel
def _alternates(tile: np.ndarray) -> bool:
    for channel in range(tile.shape[2]):
        if _reversals(tile[:, :, channel]) >= 14 and _reversals(tile[:, :, channel].T) >= 14:
            return True
    return False


@kernel(inline="always")
def _reversals(values: np.ndarray) -> int:
    """How often, along the rows, a step up follows a step down or the other way round."""
    count = 0
    for row in range(values.shape[0]):
        last = 0
        for column in range(1, values.shape[1]):
            step = int(np.int64(values[row, column]) - np.int64(values[row, column - 1]))
            if abs(step) >= 12:
                count += step * last < 0
                last = step
    return count


@kernel
def _count_colours(tile: np.ndarray, seen: np.ndarray) -> int:
    count = 0
    for row in range(tile.shape[0]):
        for column in range(tile.shape[1]):
            key = 0
            for channel in range(tile.shape[2]):
                key = 256 * key + int(tile[row, column, channel])
            if key not in seen[:count]:
                seen[count] = key
                count += 1
    return count


def without_dither(pixels: np.ndarray) -> np.ndarray:
    """Blurred just enough to give back the colours that the dithering stands for."""
    blurred = ndimage.gaussian_filter(pixels, (_DITHER_BLUR, _DITHER_BLUR, 0), output=np.float32)
    return np.rint(blurred).astype(np.uint8)
