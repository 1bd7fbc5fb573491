"""The cues that come from the power spectrum. Frequencies are in cycles per image width."""

import math
import re
from functools import lru_cache

import numpy as np
from scipy import fft

from numerosity.errors import InputError
from numerosity.kernels import kernel

DEFAULT_BAND = (2.0, math.inf)
FINE, COARSE = 1 / 112, 1 / 28  # standard deviations of the two blurs, in image widths


def parse_band(band: str | None, width: float | None, unit: str) -> tuple[float, float]:
    """A band such as `2-30` or `0.5-8cpd`, in cycles per image. `width` is the images' true width, in `unit`."""
    if band is None:
        return DEFAULT_BAND
    problem = f"--band {band!r} is not a band at least a cycle wide. Give LOW-HIGH, as in 2-30, 2- or 0.5-8cpd."
    number = r"\d+(?:\.\d+)?"
    match = re.fullmatch(rf"(?P<low>{number})-(?P<high>{number})?(?P<per_degree>cpd)?", band)
    if not match:
        raise InputError(problem)
    low, high = float(match["low"]), float(match["high"] or "inf")
    if match["per_degree"]:
        if unit != "deg" or not width:
            raise InputError("A band in cycles per degree needs the images' width in degrees, as in --width 12deg.")
        low, high = low * width, high * width
    if math.ceil(low) + 1 > high:
        raise InputError(problem)
    return low, high


def from_spectrum(ink: np.ndarray, band: tuple[float, float]) -> tuple[dict[str, float], np.ndarray]:
    """The spectral cues, and the mean power |FFT|² / pixels on each ring from 0 to Nyquist."""
    rings, ring_sizes, rows, columns = _layout(*ink.shape)
    sums, blurred, amplitude = _gather(fft.rfft2(ink), rings, len(ring_sizes), rows, columns)
    nyquist = ink.shape[1] // 2
    radial = sums[: nyquist + 1] / ring_sizes[: nyquist + 1] / ink.size
    # The variance under the fine blur, the covariance of the two blurred images, and the coarse variance.
    fine, both, coarse = blurred / ink.size**2
    cues = {
        "spatial_frequency": in_band(radial, band),
        "spatial_frequency_full": area_under(radial),
        "contrast_fine": math.sqrt(fine),
        "contrast_coarse": math.sqrt(coarse),
        "difference_of_gaussians": math.sqrt(max(fine - 2 * both + coarse, 0.0)),
        "spectral_amplitude": amplitude / ink.size**1.5,  # the mean of |FFT| / √pixels
    }
    return cues, radial


def in_band(radial: np.ndarray, band: tuple[float, float]) -> float:
    """`spatial_frequency`: the area under a radial power spectrum between two frequencies."""
    return area_under(radial[math.ceil(band[0]) : int(min(band[1], len(radial))) + 1])


def area_under(curve: np.ndarray) -> float:
    """By the trapezoid rule, with points a cycle apart."""
    return float(curve.sum() - (curve[0] + curve[-1]) / 2) if len(curve) else 0.0


@kernel
def areas_from(curve: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """`area_under` the curve from each of several lower limits, at once."""
    areas = np.zeros(len(limits))
    for index, limit in enumerate(limits):
        if limit < len(curve):
            areas[index] = curve[limit:].sum() - (curve[limit] + curve[-1]) / 2
    return areas


@lru_cache(maxsize=4)
def _layout(height: int, width: int) -> tuple[np.ndarray, ...]:
    """Each frequency's ring, the rings' sizes, and separable weights: 1, then three products of two blurs."""
    down, across = fft.fftfreq(height) * width, np.arange(width // 2 + 1.0)
    rings = np.rint(np.hypot(down[:, None], across)).astype(np.uint16)
    # The real transform leaves out the mirror image of all columns but the first and the Nyquist one.
    copies = np.where((across == 0) | (across == width / 2), 1.0, 2.0)
    variances = np.array([0, 2 * FINE**2, FINE**2 + COARSE**2, 2 * COARSE**2])[:, None]
    # A Gaussian blur of variance σ² multiplies the amplitude at frequency f by exp(−2π²σ²f²).
    rows, columns = (np.exp(-2 * np.pi**2 * variances * axis**2) for axis in (down, across))
    columns[columns < 1e-20] = 0  # subnormal numbers are slow
    sizes = np.bincount(rings.ravel(), np.tile(copies, height))
    return rings, sizes, rows, (columns * copies).astype(np.float32)


@kernel(fastmath=True)
def _gather(
    transform: np.ndarray, rings: np.ndarray, ring_count: int, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Power summed by ring; then, without the mean, power under each blur (Parseval) and summed amplitude."""
    sums, blurred, amplitude = np.zeros(ring_count), np.zeros(3), np.float64(0)
    power = np.empty(transform.shape[1], dtype=np.float32)
    for row in range(len(transform)):
        for column in range(len(power)):
            power[column] = transform[row, column].real ** 2 + transform[row, column].imag ** 2
        for column in range(len(power)):
            sums[rings[row, column]] += power[column] * columns[0, column]
        if row == 0:
            power[0] = 0
        fine = both = coarse = root = np.float32(0)
        for column in range(len(power)):
            root += np.sqrt(power[column]) * columns[0, column]
            fine += power[column] * columns[1, column]
            both += power[column] * columns[2, column]
            coarse += power[column] * columns[3, column]
        amplitude += root
        blurred[0] += fine * rows[1, row]
        blurred[1] += both * rows[2, row]
        blurred[2] += coarse * rows[3, row]
    return sums, blurred, amplitude
