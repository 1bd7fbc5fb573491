"""Find the fastest way to run a network that still agrees with plain float32."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from numerosity.errors import InputError
from numerosity.observers.networks.recorder import Network
from numerosity.observers.protocol import require_finite

# Limits on `rounding_error`.
_EXACT = 1e-5
SMALL_ERROR = 0.0005
LARGEST_ERROR = 0.01

HEAD_STARTS = (0, 1, 5, 11)
"""How many of the first convolutions or linear maps may stay in float32.

Dots change few pixels, so early responses ride on a large constant, and bfloat16 loses most there.
"""

NO_BF16 = "This model does not run in bf16 here. Use --precision fp32."


def rounding_error(exact: np.ndarray, rounded: np.ndarray) -> float:
    """The variance that rounding adds between images, as a share of the variance that was there.

    Both have a row for each image. A unit's constant offset does not count, since no analysis sees it.
    """
    return _variance(rounded - exact) / max(_variance(exact), 1e-300)


def fastest(open_network: Callable[..., Network], images: np.ndarray, precision: str, depth: int) -> Network:
    """`open_network` takes `channels_last`, `fold` and `bf16_from`, an index into the `depth` weighted modules."""
    plain = open_network()
    reference = plain.sample(images)
    for layer, responses in zip(plain.layers, reference, strict=True):
        require_finite(layer.name, responses)
    units = [len(layer.recorded) for layer in plain.layers]
    del plain

    def errors(network: Network) -> np.ndarray:
        return np.array(list(map(rounding_error, reference, network.sample(images))))

    shortcuts: dict[str, bool] = {}
    for options in (("channels_last", "fold"), ("channels_last",), ("fold",)):
        with suppress(RuntimeError):  # such as `view` on a channels-last tensor
            if errors(open_network(**dict.fromkeys(options, True))).max() < _EXACT:
                shortcuts = dict.fromkeys(options, True)
                break
    if precision == "fp32":
        return open_network(**shortcuts)

    best, least_error = None, np.inf
    for head_start in HEAD_STARTS:
        if 3 * head_start >= depth or least_error < SMALL_ERROR:
            break
        with suppress(RuntimeError):  # an operation, or a device, without bfloat16
            network = open_network(bf16_from=head_start, **shortcuts)
            by_layer = errors(network)
            network.rounding = float(np.average(by_layer, weights=units))
            is_close_enough = precision == "bf16" or by_layer.max() < LARGEST_ERROR
            # A longer head start is slower, so it has to be clearly better.
            if is_close_enough and network.rounding < least_error / 1.5:
                best, least_error = network, network.rounding
    if precision == "bf16" and not best:
        raise InputError(NO_BF16)
    return best or open_network(**shortcuts)


def _variance(responses: np.ndarray) -> float:
    return float(responses.var(axis=0, dtype=np.float64).sum())
