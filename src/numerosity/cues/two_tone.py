"""Take apart the blobs in which items of two colours overlap."""

import numpy as np
from scipy import ndimage

from numerosity.cues.blobs import AREA, BLOB, FLAT, ROW, START, STOP, apart, dominant
from numerosity.cues.patches import Patch, box_of, mask_in
from numerosity.kernels import kernel


def split_by_colour(
    pixels: np.ndarray, background: np.ndarray, runs: np.ndarray, blobs: np.ndarray, colours: np.ndarray
) -> dict[int, list[Patch]]:
    """For each blob that has two colours side by side, a patch of each. A rim around a dot is not side by side."""
    patches = {}
    for blob in np.flatnonzero(_is_uneven(pixels, runs, blobs, colours)).tolist():
        box = box_of(blobs[blob], 2)
        mask = mask_in(box, pixels[box].shape, runs, blob)
        parts = _two_parts(pixels[box], mask, background)
        if parts:
            patches[blob] = [Patch(box, ink, colour) for ink, colour in parts]
    return patches


@kernel
def _is_uneven(pixels: np.ndarray, runs: np.ndarray, blobs: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """A quick look at the middle of each long run, for blobs that are solid but often far from their mean colour."""
    looked, differing = np.zeros(len(blobs)), np.zeros(len(blobs))
    for run in runs:
        if run[STOP] - run[START] >= 7:
            looked[run[BLOB]] += 1
            differing[run[BLOB]] += apart(pixels[run[ROW], (run[START] + run[STOP]) // 2], colours[run[BLOB]]) > 24
    return (differing >= 4) & (differing >= 0.3 * looked) & (blobs[:, FLAT] >= 0.2 * blobs[:, AREA])


def _two_parts(pixels: np.ndarray, mask: np.ndarray, background: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The ink and the colour of each part, or nothing if the blob is not of two such parts."""
    # Where the colours meet, their blend can pass for the background.
    interior = ndimage.binary_erosion(ndimage.binary_closing(mask, np.ones((3, 3))), np.ones((3, 3)))
    unassigned = interior & mask
    colours, bodies = [], []
    for _ in range(2):
        if unassigned.sum() < 8:
            return []
        colour = dominant(pixels[unassigned])[0].astype(float)
        colours.append(colour)
        bodies.append(unassigned & (np.abs(pixels - colour).max(axis=2) <= 40))
        unassigned &= ~bodies[-1]
    if np.abs(colours[0] - colours[1]).max() < 60 or unassigned.sum() > 0.4 * interior.sum():
        return []
    offset = np.subtract(ndimage.center_of_mass(bodies[0]), ndimage.center_of_mass(bodies[1]))
    if np.hypot(*offset) < 0.5 * np.sqrt(mask.sum() / np.pi) or bodies[1].sum() < 0.1 * interior.sum():
        return []
    is_first = ndimage.distance_transform_edt(~bodies[0]) <= ndimage.distance_transform_edt(~bodies[1])
    parts = []
    for colour, is_part in zip(colours, (is_first, ~is_first), strict=True):
        step = colour - background
        coverage = np.clip((pixels - background.astype(float)) @ step / max(step @ step, 1), 0, 1)
        coverage[interior] = 1
        coverage[~is_part | ~ndimage.maximum_filter(mask, 3)] = 0
        parts.append((np.rint(255 * coverage).astype(np.uint8), colour))
    return parts
