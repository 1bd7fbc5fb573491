"""The true colour of each item, and which items share one."""

import numpy as np

from numerosity.kernels import kernel

_SAME_COLOUR = 56  # levels, in the channel that differs most
_MOST_LENDERS = 200


def full_strength(colours: np.ndarray, background: np.ndarray, has_body: np.ndarray, is_item: np.ndarray) -> np.ndarray:
    """Tiny items and thin strokes may cover no pixel wholly, so they borrow the strongest colour of their hue."""
    thin = np.flatnonzero(is_item & ~has_body)
    if not len(thin):
        return colours
    steps = colours - background
    lengths = np.linalg.norm(steps, axis=1) + 1e-9
    # Items with a body lend first, since their colour is sure.
    lenders = np.flatnonzero(is_item)
    lenders = lenders[np.lexsort((lengths[lenders], has_body[lenders]))[::-1][:_MOST_LENDERS]]
    return _borrow(colours, steps, lengths, thin, lenders)


@kernel
def _borrow(
    colours: np.ndarray, steps: np.ndarray, lengths: np.ndarray, thin: np.ndarray, lenders: np.ndarray
) -> np.ndarray:
    result = colours.copy()
    for blob in thin:
        for lender in lenders:
            product = 0.0
            for channel in range(colours.shape[1]):
                product += steps[blob, channel] * steps[lender, channel]
            if product > 0.97 * lengths[blob] * lengths[lender] and lengths[lender] > 0.85 * lengths[blob]:
                for channel in range(colours.shape[1]):
                    result[blob, channel] = colours[lender, channel]
                break
    return result


def colour_groups(colours: np.ndarray) -> list[np.ndarray]:
    """Which items have each colour, for the first three colours, and the commonest first."""
    numbers, count = _number_colours(colours)
    return sorted((numbers == number for number in range(count)), key=np.count_nonzero, reverse=True)


@kernel
def _number_colours(colours: np.ndarray) -> tuple[np.ndarray, int]:
    numbers, count = np.full(len(colours), -1), 0
    for first in range(len(colours)):
        if numbers[first] >= 0 or count == 3:
            continue
        for other in range(first, len(colours)):
            difference = 0.0
            for channel in range(colours.shape[1]):
                difference = max(difference, abs(colours[other, channel] - colours[first, channel]))
            if numbers[other] < 0 and difference < _SAME_COLOUR:
                numbers[other] = count
        count += 1
    return numbers, count
