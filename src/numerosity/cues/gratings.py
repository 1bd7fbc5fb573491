"""Find patches of grating, such as Gabors, whose light and dark stripes together are one item."""

import numpy as np
from scipy import fft, ndimage

from numerosity.cues.blobs import ROW, START, STOP
from numerosity.cues.patches import widened
from numerosity.kernels import kernel

_LEAST_CONTRAST = 0.08  # of a patch, as a share of the strongest


@kernel
def has_stripes(
    pixels: np.ndarray, levels: np.ndarray, runs: np.ndarray, threshold: int, background: np.ndarray
) -> bool:
    """A quick look at whether pixels often differ from the background in the opposite way to ones nearby."""
    height, width, channels = pixels.shape
    total = opposed = 0
    for run in runs:
        row = run[ROW]
        for column in range(run[START], run[STOP]):
            total += 1
            for down, across in ((0, 2), (2, 0), (0, 4), (4, 0)):
                y, x = row + down, column + across
                if y < height and x < width and levels[y, x] > threshold:
                    product = 0.0
                    for channel in range(channels):
                        middle = np.float64(background[channel])
                        product += (pixels[row, column, channel] - middle) * (pixels[y, x, channel] - middle)
                    opposed += product < 0
    return opposed > 0.04 * total


def find_gratings(pixels: np.ndarray, levels: np.ndarray, background: np.ndarray) -> tuple[np.ndarray | None, int]:
    """If the items are gratings, their ink: where each one's envelope is over half of its peak.

    Otherwise None, and the number of gratings that lie among other items.
    """
    direction = pixels[np.unravel_index(levels.argmax(), levels.shape)].astype(np.float32) - background
    direction /= direction @ direction
    signal = pixels @ direction - background @ direction  # 1 at the strongest pixel, and below 0 in opposite stripes
    if signal.min() > -0.25:
        return None, 0
    envelope = ndimage.gaussian_filter(_envelope(signal), 1)
    strongest, _ = ndimage.label(envelope > 0.5 * envelope.max())
    diameter = 2 * np.sqrt(np.median(np.bincount(strongest.ravel())[1:]) / np.pi)
    local_peak = ndimage.maximum_filter(envelope, int(1.2 * diameter) | 1)
    is_patch = (envelope > 0.5 * local_peak) & (envelope > _LEAST_CONTRAST * envelope.max())
    labels, _ = ndimage.label(is_patch)
    patches = gratings = 0
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        box = widened(box, 2)
        body = labels[box] == label
        # Between and beside patches the envelope has ripples, which are small or hold no peak.
        if body.sum() < 0.1 * diameter**2 or envelope[box][body].max() < 0.9 * local_peak[box][body].min():
            is_patch[box] &= ~body
            continue
        patches += 1
        gratings += _is_grating(signal[box], ndimage.maximum_filter(body, 3))
    if gratings <= 0.6 * patches:
        return None, gratings
    return np.rint(255 * ndimage.gaussian_filter(is_patch.astype(np.float32), 0.7)).astype(np.uint8), 0


def _envelope(signal: np.ndarray) -> np.ndarray:
    """The local amplitude, whatever the phase and orientation: that of the signal with its Riesz transform."""
    padded = np.pad(signal, 16)  # or patches at opposite borders would meet
    down, across = fft.fftfreq(padded.shape[0])[:, None], fft.fftfreq(padded.shape[1])
    direction = ((across + 1j * down) / np.maximum(np.hypot(across, down), 1e-9)).astype(np.complex64)
    riesz = fft.ifft2(fft.fft2(padded) * direction)[16:-16, 16:-16]
    return np.hypot(signal, np.abs(riesz))


def _is_grating(signal: np.ndarray, body: np.ndarray) -> bool:
    """Stripes of both signs, with one orientation. The coherence of the structure tensor is 0 for a disc."""
    values = signal[body]
    if min(values.max(), -values.min()) < 0.2 * np.abs(values).max():
        return False
    down, across = ndimage.sobel(signal, 0)[body], ndimage.sobel(signal, 1)[body]
    coherence = np.hypot(across @ across - down @ down, 2 * across @ down) / (across @ across + down @ down)
    return bool(coherence > 0.55)
