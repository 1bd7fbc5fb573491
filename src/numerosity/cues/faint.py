"""Find the items that are too faint to pass a threshold set by the strongest ones."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from numerosity.cues.background import Background
from numerosity.cues.blobs import AREA, LUMA, describe, find_runs
from numerosity.cues.patches import Box, Patch, add_patches, box_of, mask_in
from numerosity.kernels import kernel

_CLEARANCE = 2  # px around what is known, in which its soft edge lies
_MOST_CANDIDATES = 2000


class Known(NamedTuple):
    """What has been found in the image so far."""

    ink: np.ndarray  # 128 or more at items and at things set aside
    strongest: int  # contrast, in levels
    item_area: float  # of a typical item in px², or 0 if there is none
    has_outlines: bool


def find_faint(
    pixels: np.ndarray, levels: np.ndarray, background: Background, known: Known, is_noisy: bool
) -> tuple[list[Patch], int]:
    """The faint items, and how many more spots look like items but are too near the noise to be sure of."""
    floor, colour_floor, least_area = 2, 2, 6.0
    if is_noisy:
        # JPEG's ringing grows with the contrast of the edge. It is much stronger in hue than in lightness.
        floor = int(max(4, 1.5 * background.noise, 0.02 * known.strongest))
        colour_floor = int(max(10, 2 * background.noise, 0.17 * known.strongest))
        least_area = float(np.clip(0.25 * known.item_area, 16, 60))
        least_area = max(least_area, 0.1 * known.item_area)  # in a large photograph, grain is large too
    patches: list[Patch] = []
    known_ink, unsure = known.ink, 0
    for _ in range(3):  # an item may in turn hide a still fainter one beside it
        strength, count = _unexplained(pixels, levels, known_ink, background.colour, floor, colour_floor, is_noisy)
        if count < least_area:
            break
        runs = find_runs(strength, floor)
        blobs, _ = describe(pixels, strength, runs, 0.0)
        new_patches, unsure = [], 0
        for blob in np.flatnonzero(blobs[:, AREA] >= least_area)[:_MOST_CANDIDATES]:
            box = box_of(blobs[blob], _CLEARANCE + 3)
            region = mask_in(box, strength[box].shape, runs, blob)
            for body in _bodies(strength[box], region, least_area, is_noisy):
                if not _looks_like_item(body, pixels[box], known_ink[box], background, known, is_noisy):
                    continue
                is_near_noise = is_noisy and np.median(strength[box][body]) < 1.5 * floor
                if not is_near_noise:
                    new_patches.append(_patch(box, body, pixels[box], strength[box], is_noisy))
                elif known.item_area > 0 and body.sum() > 0.5 * known.item_area:
                    unsure += 1
        if not new_patches:
            break
        patches += new_patches
        known_ink = known_ink.copy()
        add_patches(known_ink, new_patches)
    return patches, unsure


@kernel
def _unexplained(
    pixels: np.ndarray,
    levels: np.ndarray,
    ink: np.ndarray,
    background: np.ndarray,
    floor: int,
    colour_floor: int,
    is_noisy: bool,
) -> tuple[np.ndarray, int]:
    """The contrast of the pixels that are clear of the ink, and how many have any. Noise is averaged over 3×3 px."""
    height, width, channels = pixels.shape
    strength, count = np.zeros((height, width), dtype=np.uint8), 0
    is_candidate = np.zeros(width, dtype=np.uint8)
    least = np.uint8(min(floor // 2 if is_noisy else floor, 255))
    for row in range(1, height - 1):
        # Written so that the compiler can vectorise it. Most rows end here.
        row_levels, above, below = levels[row, 1:], ink[row - 1, 1:], ink[row + 1, 1:]
        before, here, after, any_candidate = ink[row], ink[row, 1:], ink[row, 2:], np.uint8(0)
        for index in range(width - 2):
            beside = above[index] | below[index] | before[index] | here[index] | after[index]
            is_candidate[index] = (row_levels[index] > least) & (beside < 128)
            any_candidate |= is_candidate[index]
        if not any_candidate:
            continue
        for column in range(1, width - 1):
            if not is_candidate[column - 1] or _is_near_ink(ink, row, column):
                continue
            level = float(levels[row, column])
            if is_noisy:
                lightness = level = 0.0
                for channel in range(channels):
                    total = 0
                    for y in range(row - 1, row + 2):
                        for x in range(column - 1, column + 2):
                            total += pixels[y, x, channel]
                    difference = total / 9 - background[channel]
                    level = max(level, abs(difference))
                    lightness += difference * (LUMA[channel] if channels == 3 else 1 / channels)
                if level <= colour_floor:
                    level = abs(lightness)
            if level > floor:
                strength[row, column] = int(level + 0.5)
                count += 1
    return strength, count


@kernel(inline="always")
def _is_near_ink(ink: np.ndarray, row: int, column: int) -> bool:
    height, width = ink.shape
    strongest = 0
    for y in range(max(row - _CLEARANCE, 0), min(row + _CLEARANCE + 1, height)):
        for x in range(max(column - _CLEARANCE, 0), min(column + _CLEARANCE + 1, width)):
            strongest = max(strongest, ink[y, x])
    return strongest >= 128


def _bodies(strength: np.ndarray, region: np.ndarray, least_area: float, is_noisy: bool) -> list[np.ndarray]:
    """The pieces of a region that have over half of its usual contrast."""
    strong = region & (strength > 0.5 * np.percentile(strength[region], 80))
    if is_noisy:
        strong = ndimage.gaussian_filter(strong.astype(np.float32), 1.2) > 0.5
    labels, _ = ndimage.label(strong, np.ones((3, 3)))
    areas = np.bincount(labels.ravel())
    return [labels == label for label in np.flatnonzero(areas >= least_area) if label]


def _looks_like_item(
    body: np.ndarray, pixels: np.ndarray, ink: np.ndarray, background: Background, known: Known, is_noisy: bool
) -> bool:
    """An item has an edge of its own, unlike shading, and does not follow another's, unlike a halo or a shadow."""
    is_known = ndimage.maximum_filter(ink >= 128, 2 * _CLEARANCE + 1)
    near = ndimage.maximum_filter(body, 3)
    if is_known[near & ~body].mean() > 0.35:
        return False
    if is_known.any() and body.sum() < 0.3 * known.item_area:  # a scrap of the halo that resizing leaves
        return False
    around = ndimage.maximum_filter(body, 9) & ~near & ~is_known
    if not around.any():
        return False
    step = pixels[body].mean(axis=0) - background.colour
    step_around = np.median(pixels[around], axis=0) - background.colour
    if step_around @ step > 0.35 * (step @ step):
        return False
    # JPEG leaves spots of hue alone beside coloured items, up to a block of 8×8 px in size.
    is_hue_alone = len(step) == 3 and abs(step @ LUMA) < 0.3 * np.abs(step).max()
    if is_noisy and is_hue_alone and body.sum() < 80:
        return False
    # The largest disc in a triangle covers 60% of it, and in a star 40%. In a letter or a streak it is far less.
    inner_radius = ndimage.distance_transform_edt(np.pad(body, 1)).max()
    is_compact = inner_radius >= 1.4 and np.pi * inner_radius**2 > 0.3 * body.sum()
    is_outline = known.has_outlines and ndimage.binary_fill_holes(body).sum() > 1.2 * body.sum()
    return bool(is_compact or is_outline)


def _patch(box: Box, body: np.ndarray, pixels: np.ndarray, strength: np.ndarray, is_noisy: bool) -> Patch:
    if is_noisy:  # single pixels say little, so the edge is that of the body
        coverage = ndimage.gaussian_filter(body.astype(np.float32), 0.6)
    else:
        coverage = np.minimum(strength / np.percentile(strength[body], 80), 1) * ndimage.maximum_filter(body, 3)
    return Patch(box, np.rint(255 * coverage).astype(np.uint8), np.median(pixels[body], axis=0))
