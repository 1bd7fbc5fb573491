"""One random stream for each image, so that no image depends on which others are made with it.

The generator is SplitMix64 (Steele, Lea and Flood 2014). A stream is one uint64, held in an array.
"""

import hashlib
import math

import numpy as np

from numerosity.kernels import kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)


def _scramble(z: np.ndarray) -> np.ndarray:
    """SplitMix64's mixing function."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


_compiled_scramble = kernel(_scramble)


def streams(label: str, *numbers: np.ndarray) -> np.ndarray:
    """A stream for each position of the equally long integer arrays `numbers`."""
    root = int.from_bytes(hashlib.blake2b(label.encode(), digest_size=8).digest(), "little")
    state = np.full(len(numbers[0]), root, dtype=np.uint64)
    for values in numbers:
        state = _scramble(state + _STEP * (values.astype(np.uint64) + np.uint64(1)))
    return state


def uniforms(state: np.ndarray) -> np.ndarray:
    """Advance every stream of `state`, and return a number in [0, 1) from each."""
    state += _STEP
    return (_scramble(state) >> np.uint64(11)) * 2.0**-53


@kernel
def uniform(state: np.ndarray, low: float, high: float) -> float:
    """Advance the stream `state[0]`, and return a number in [low, high)."""
    state[0] += _STEP
    return low + (high - low) * (_compiled_scramble(state[0]) >> np.uint64(11)) * 2.0**-53


@kernel
def pick(state: np.ndarray, choices: int) -> int:
    """A whole number from 0 up to, but without, `choices`."""
    return int(uniform(state, 0.0, float(choices)))


@kernel
def normal(state: np.ndarray) -> float:
    """A standard normal number by the Box–Muller transform, redrawn beyond three standard deviations."""
    while True:
        length = math.sqrt(-2.0 * math.log(1.0 - uniform(state, 0.0, 1.0)))
        value = length * math.cos(uniform(state, 0.0, 2.0 * math.pi))
        if abs(value) <= 3.0:
            return value
