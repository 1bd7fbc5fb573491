"""Find lines of text, such as the instructions in a screenshot."""

import numpy as np

from numerosity.cues.blobs import AREA, BOTTOM, LEFT, RIGHT, RUNS, TOP
from numerosity.kernels import kernel

_LEAST_LETTERS = 4
_LEAST_HEIGHT = 5  # px


def find_text(blobs: np.ndarray) -> np.ndarray:
    """Which blobs are letters or punctuation.

    Text is a row of closely set strokes that stand on one baseline and differ in shape. Letters that lie
    scattered are items, and so is a row of equal shapes.
    """
    is_text = np.zeros(len(blobs), dtype=np.bool_)
    row_numbers, row_count = _number_rows(blobs, blobs[:, LEFT].argsort())
    for number in range(row_count):
        row = blobs[row_numbers == number]
        row = row[row[:, LEFT].argsort()]
        if _is_line_of_text(row):
            is_text |= (row_numbers == number) | _small_marks_beside(row, blobs)
    return is_text


@kernel
def _number_rows(blobs: np.ndarray, left_to_right: np.ndarray) -> tuple[np.ndarray, int]:
    """Chain possible letters into rows. Returns each blob's row, or -1 if that is too short, and how many there are."""
    is_free = np.array([_may_be_letter(blob) for blob in blobs])
    row_numbers, row_count = np.full(len(blobs), -1), 0
    row = np.empty(len(blobs), dtype=np.int64)
    for place, first in enumerate(left_to_right):
        if not is_free[first]:
            continue
        row[0], size, letters = first, 1, _letters_in(blobs[first])
        for index in left_to_right[place + 1 :]:
            last = blobs[row[size - 1]]
            if blobs[index, LEFT] - last[RIGHT] > 3 * _height(last):
                break
            if is_free[index] and _follows(last, blobs[index]):
                is_free[index] = False
                row[size] = index
                size += 1
                letters += _letters_in(blobs[index])
        has_branched = False
        for index in row[:size]:
            has_branched |= is_branched(blobs[index])
        if letters >= _LEAST_LETTERS and has_branched:
            for index in row[:size]:
                row_numbers[index] = row_count
            row_count += 1
    return row_numbers, row_count


@kernel
def _height(blob: np.ndarray) -> int:
    return blob[BOTTOM] - blob[TOP]


@kernel
def is_branched(blob: np.ndarray) -> bool:
    """Whether many pixel rows cross the blob more than once. None does so in a filled convex shape."""
    return blob[RUNS] >= 1.15 * _height(blob)


@kernel
def _may_be_letter(blob: np.ndarray) -> bool:
    height, width = _height(blob), blob[RIGHT] - blob[LEFT]
    is_solid = not is_branched(blob) and width > 0.75 * height and blob[AREA] > 0.65 * height * width and height > 11
    return height >= _LEAST_HEIGHT and not is_solid


@kernel
def _follows(last: np.ndarray, blob: np.ndarray) -> bool:
    lower, taller = min(_height(last), _height(blob)), max(_height(last), _height(blob))
    shared_rows = min(last[BOTTOM], blob[BOTTOM]) - max(last[TOP], blob[TOP])
    return taller <= 2.2 * lower and shared_rows >= 0.65 * lower and blob[LEFT] - last[RIGHT] <= 1.3 * taller


@kernel
def _letters_in(blob: np.ndarray) -> int:
    """Small letters run together, so that a blob can be a whole word."""
    by_width = (blob[RIGHT] - blob[LEFT]) / (0.6 * _height(blob))
    by_strokes = blob[RUNS] / _height(blob)
    return max(1, int(min(by_width, by_strokes))) if by_strokes > 2.2 else 1


def _is_line_of_text(row: np.ndarray) -> bool:
    heights, widths = row[:, BOTTOM] - row[:, TOP], row[:, RIGHT] - row[:, LEFT]
    height = np.median(heights)
    letters = stroked = 0
    for blob in row:
        letters += _letters_in(blob)
        stroked += is_branched(blob) or blob[AREA] < 0.35 * _height(blob) * blob[RUNS]  # its runs are short
    if stroked < 0.6 * len(row):
        return False
    if letters >= 2 * len(row):  # whole words, whose descenders hide the baseline
        return True
    on_baseline = 0
    for blob in row:
        on_baseline = max(on_baseline, np.sum(np.abs(row[:, BOTTOM] - blob[BOTTOM]) <= max(1, 0.05 * height)))
    if len(row) >= 7:  # a photograph may slant the line
        on_baseline = max(on_baseline, np.sum(np.abs(row[1:, BOTTOM] - row[:-1, BOTTOM]) <= 1))
    gaps = np.sort(row[1:, LEFT] - row[:-1, RIGHT])
    is_closely_set = gaps[(len(gaps) - 1) // 2] <= 0.35 * height
    # Outlines of items are about as wide as they are high, or else all of one shape.
    aspects = widths / heights
    is_varied = aspects.max() > 1.2 * aspects.min() or row[:, AREA].max() > 1.3 * row[:, AREA].min()
    is_lettering = np.median(aspects) < 0.92 or len(row) >= 7 or letters > len(row)
    is_level = on_baseline >= max(0.6 * len(row), min(len(row), 4))
    return bool(is_level and is_closely_set and is_varied and is_lettering)


def _small_marks_beside(row: np.ndarray, blobs: np.ndarray) -> np.ndarray:
    """Dots, accents and punctuation, and any letter within the line that was taken for a solid shape."""
    height = np.median(row[:, BOTTOM] - row[:, TOP])
    top, bottom, left, right = row[:, TOP].min(), row[:, BOTTOM].max(), row[:, LEFT].min(), row[:, RIGHT].max()
    is_within = (blobs[:, TOP] >= top - 1) & (blobs[:, BOTTOM] <= bottom + 1)
    is_within &= (blobs[:, LEFT] >= left) & (blobs[:, RIGHT] <= right)
    is_near = (blobs[:, TOP] >= top - 0.6 * height) & (blobs[:, BOTTOM] <= bottom + 0.6 * height)
    is_near &= (blobs[:, LEFT] >= left - 1.5 * height) & (blobs[:, RIGHT] <= right + 1.5 * height)
    return is_within | (is_near & (blobs[:, AREA] < 0.6 * np.median(row[:, AREA])))
