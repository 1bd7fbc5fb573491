"""Kernels that find what differs from the background, and turn its colours into coverage."""

import numpy as np

from numerosity.kernels import kernel

ROW, START, STOP, BLOB = range(4)
"""Columns of the table of runs: stretches of one pixel row that differ from the background."""
AREA, TOP, BOTTOM, LEFT, RIGHT, PEAK, FLAT, RUNS = range(8)
"""Columns of the table of blobs. BOTTOM and RIGHT lie just outside; FLAT counts the pixels of an even colour."""
LUMA = np.array([0.299, 0.587, 0.114])
"""The weights of red, green and blue in the lightness that JPEG stores (ITU-R BT.601)."""


@kernel
def dominant(samples: np.ndarray) -> tuple[np.ndarray, float, int]:
    """The commonest colour among (n, channels) samples, the share that lies near it, and the noise on those."""
    count, channels = samples.shape
    votes, best, winner = np.zeros(8**channels, dtype=np.int32), 0, 0
    for i in range(count):
        key = 0
        for channel in range(channels):
            key = key * 8 + samples[i, channel] // 32
        votes[key] += 1
        if votes[key] > best:
            best, winner = votes[key], key
    # A majority vote within the winning bin finds the exact colour of a clean image, and one near it otherwise.
    leader = lead = 0
    for i in range(count):
        key = 0
        same = True
        for channel in range(channels):
            key = key * 8 + samples[i, channel] // 32
            same &= samples[i, channel] == samples[leader, channel]
        if key != winner:
            continue
        if lead == 0:
            leader, lead = i, 1
        else:
            lead += 1 if same else -1
    levels, near = np.zeros((channels, 256), dtype=np.int32), 0
    for i in range(count):
        if apart(samples[i], samples[leader]) <= 24:
            near += 1
            for channel in range(channels):
                levels[channel, samples[i, channel]] += 1
    colour, noise = np.empty(channels, dtype=np.uint8), 0
    for channel in range(channels):
        below = np.cumsum(levels[channel])
        colour[channel] = np.searchsorted(below, near / 2)
        noise = max(noise, int(np.searchsorted(below, 0.84 * near) - np.searchsorted(below, 0.16 * near)))
    return colour, near / count, noise


@kernel(inline="always")
def apart(a: np.ndarray, b: np.ndarray) -> int:
    """How far two colours differ, in the channel that differs most."""
    most = np.int64(0)  # Numba's int() leaves a uint8 unsigned, so that a difference would wrap round
    for channel in range(len(a)):
        most = max(most, abs(np.int64(a[channel]) - np.int64(b[channel])))
    return int(most)


@kernel
def contrast(pixels: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """How far each pixel is from a colour, in the channel that differs most."""
    height, width, channels = pixels.shape
    result, flat = np.empty(height * width, dtype=np.uint8), pixels.reshape(-1)
    a, b, c, d = colour[0], colour[1 % channels], colour[2 % channels], colour[3 % channels]
    # Written out for each number of channels, so that the compiler can vectorise it.
    if channels == 1:
        for i in range(len(result)):
            result[i] = _gap(flat[i], a)
    elif channels == 3:
        for i in range(len(result)):
            result[i] = max(_gap(flat[3 * i], a), _gap(flat[3 * i + 1], b), _gap(flat[3 * i + 2], c))
    else:
        for i in range(len(result)):
            first = max(_gap(flat[4 * i], a), _gap(flat[4 * i + 1], b))
            result[i] = max(first, _gap(flat[4 * i + 2], c), _gap(flat[4 * i + 3], d))
    return result.reshape(height, width)


@kernel(inline="always")
def _gap(a: np.uint8, b: np.uint8) -> np.uint8:
    return np.uint8(max(a, b) - min(a, b))


@kernel
def find_runs(levels: np.ndarray, threshold: int) -> np.ndarray:
    """The runs above the threshold. Those that touch, even at a corner, get the same blob, counted from 0."""
    height, width = levels.shape
    per_row = np.zeros(height, dtype=np.int64)
    for row in range(height):
        line, limit = levels[row], np.uint8(min(threshold, 255))
        later, begun = line[1:], np.int32(line[0] > limit)
        for column in range(width - 1):
            begun += (later[column] > limit) & (line[column] <= limit)
        per_row[row] = begun
    runs, used, above = np.empty((per_row.sum(), 4), dtype=np.int64), 0, 0
    for row in range(height):
        line, first, column = levels[row], used, 0
        for _ in range(per_row[row]):
            while line[np.uint64(column)] <= threshold:
                column += 1
            start = column
            while column < width and line[np.uint64(column)] > threshold:
                column += 1
            runs[used, ROW], runs[used, START], runs[used, STOP], runs[used, BLOB] = row, start, column, used
            while above < first and runs[above, STOP] < start:
                above += 1
            other = above
            while other < first and runs[other, START] <= column:
                a, b = _root(runs, other), _root(runs, used)
                runs[max(a, b), BLOB] = min(a, b)
                other += 1
            used += 1
        above = first
    blobs = 0
    for run in range(used):  # a run's parent comes before it, and has its number by now
        is_root = runs[run, BLOB] == run
        runs[run, BLOB] = blobs if is_root else runs[runs[run, BLOB], BLOB]
        blobs += is_root
    return runs


@kernel
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run, BLOB] != run:
        runs[run, BLOB] = runs[runs[run, BLOB], BLOB]
        run = runs[run, BLOB]
    return run


@kernel(inline="always")
def _is_flat(levels: np.ndarray, row: int, column: int, unevenness: float) -> bool:
    if not (0 < row < levels.shape[0] - 1 and 0 < column < levels.shape[1] - 1):
        return False
    a, b, c, d = levels[row - 1, column], levels[row + 1, column], levels[row, column - 1], levels[row, column + 1]
    here = levels[row, column]
    return max(a, b, c, d, here) - min(a, b, c, d, here) <= unevenness * here


@kernel
def describe(
    pixels: np.ndarray, levels: np.ndarray, runs: np.ndarray, unevenness: float
) -> tuple[np.ndarray, np.ndarray]:
    """The table of blobs, and each one's colour: that of its even part, or else of its strongest pixel."""
    count = runs[:, BLOB].max() + 1 if len(runs) else 0
    channels = pixels.shape[2]
    blobs = np.zeros((count, 8), dtype=np.int64)
    sums, colours = np.zeros((count, channels)), np.zeros((count, channels))
    for run in range(len(runs)):
        row, start, stop, blob = runs[run, ROW], runs[run, START], runs[run, STOP], runs[run, BLOB]
        if blobs[blob, AREA] == 0:
            blobs[blob, TOP], blobs[blob, LEFT] = row, start
        blobs[blob, AREA] += stop - start
        blobs[blob, RUNS] += 1
        blobs[blob, BOTTOM] = row + 1
        blobs[blob, LEFT], blobs[blob, RIGHT] = min(blobs[blob, LEFT], start), max(blobs[blob, RIGHT], stop)
        for column in range(start, stop):
            if levels[row, column] > blobs[blob, PEAK]:
                blobs[blob, PEAK] = levels[row, column]
                for channel in range(channels):
                    colours[blob, channel] = pixels[row, column, channel]
            if _is_flat(levels, row, column, unevenness):
                blobs[blob, FLAT] += 1
                for channel in range(channels):
                    sums[blob, channel] += pixels[row, column, channel]
    for blob in range(count):
        if blobs[blob, FLAT]:
            for channel in range(channels):
                colours[blob, channel] = sums[blob, channel] / blobs[blob, FLAT]
    return blobs, colours


@kernel
def paint(
    pixels: np.ndarray,
    levels: np.ndarray,
    runs: np.ndarray,
    threshold: int,
    background: np.ndarray,
    colours: np.ndarray,
    metric: np.ndarray,
    is_noisy: bool,
) -> np.ndarray:
    """The ink of these runs, and of the faint pixels beside them.

    Coverage is how far a pixel lies along the way from the background to its blob's colour, with `metric`
    weighing the channels. A pixel of a strong other colour counts by its contrast alone.
    """
    snap = 0.06 if is_noisy else 0.0  # coverage this near to 0 or 1 is noise
    height, width, channels = pixels.shape
    ink, along = np.zeros((height, width), dtype=np.uint8), np.zeros_like(colours)
    strengths = np.ones(len(colours))
    for blob in range(len(colours)):
        for a in range(channels):
            strengths[blob] = max(strengths[blob], abs(colours[blob, a] - background[a]))
            for b in range(channels):
                along[blob, a] += metric[a, b] * (colours[blob, b] - background[b])
        along[blob] /= (along[blob] * (colours[blob] - background)).sum() + 1e-9
    for run in range(len(runs)):
        run_row, start, stop, blob = runs[run, ROW], runs[run, START], runs[run, STOP], runs[run, BLOB]
        for row in range(max(run_row - 1, 0), min(run_row + 2, height)):
            for column in range(max(start - 1, 0), min(stop + 1, width)):
                level = levels[row, column]
                if level == 0 or (level > threshold and row != run_row):
                    continue
                cover = 0.0
                for channel in range(channels):
                    cover += along[blob, channel] * (float(pixels[row, column, channel]) - float(background[channel]))
                by_contrast = level / strengths[blob]
                is_other_colour = by_contrast > max(cover, 0.0) + 0.45
                if is_noisy and cover > -0.25 and by_contrast < 0.85:  # only the blob's own hue, smeared
                    is_other_colour = False
                if by_contrast >= 1 or is_other_colour:
                    cover = by_contrast
                if cover < snap:
                    cover = 0.0
                elif cover > 1 - snap:
                    cover = 1.0
                ink[row, column] = int(255 * cover + 0.5)
    return ink
