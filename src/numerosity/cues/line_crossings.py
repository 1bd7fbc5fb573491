"""Save the items that touch or cross a line which is to be set aside."""

import numpy as np
from scipy import ndimage

_EIGHT_NEIGHBOURS = np.ones((3, 3))


def items_on_line(mask: np.ndarray, stroke: int) -> np.ndarray:
    """The pixels of a line's blob that belong to items. `stroke` is the line's usual width, in pixels."""
    if mask.all():
        return ~mask
    thick = _thick_items(mask, stroke)
    return thick | _thin_items(mask, stroke, thick)


def _thick_items(mask: np.ndarray, stroke: int) -> np.ndarray:
    """The parts that are too thick to be line, kept apart where only the line joins them."""
    items = np.zeros_like(mask)
    thick = ndimage.minimum_filter(mask, stroke + 1, mode="constant")
    if not thick.any():
        return items
    # Where two lines cross, a disc of 0.71 strokes' radius fits. A larger one fits only in an item.
    radius = 0.71 * stroke + 1
    neighbourhoods, _ = ndimage.label(ndimage.maximum_filter(thick, 4 * stroke + 5))
    for box in ndimage.find_objects(neighbourhoods):
        depth = ndimage.distance_transform_edt(np.pad(mask[box], 1))[1:-1, 1:-1]
        cores, core_count = ndimage.label(depth > radius, _EIGHT_NEIGHBOURS)
        if not core_count:
            continue
        distance, nearest = ndimage.distance_transform_edt(cores == 0, return_indices=True)
        owner = cores[tuple(nearest)]
        is_seam = ndimage.maximum_filter(owner, 3) != ndimage.minimum_filter(owner, 3)
        kept = mask[box] & (distance <= radius + 0.8) & ~is_seam
        # That leaves a stub wherever the line enters an item. There, only what a larger disc covers is kept.
        is_near_line = ndimage.maximum_filter(mask[box] & (distance > radius + 2), 2 * stroke + 5)
        inner_radius = np.maximum(0.7 * np.array(ndimage.maximum(depth, owner, range(core_count + 1)))[owner], radius)
        is_body = ndimage.distance_transform_edt(depth <= inner_radius) <= inner_radius + 0.3
        items[box] |= kept & (is_body | ~is_near_line)
    return items


def _thin_items(mask: np.ndarray, stroke: int, thick: np.ndarray) -> np.ndarray:
    """Outlines and small dots, which show only as what sticks out from a straight line."""
    items = np.zeros_like(mask)
    height, width = mask.shape
    points = np.column_stack(np.divmod(np.flatnonzero(mask), width))
    normals = np.array([[1, 0], [0, 1], [width, height], [width, -height]], dtype=float)
    normals /= np.hypot(*normals.T)[:, None]
    lengths = (width, height, np.hypot(width, height), np.hypot(width, height))
    on_line = [
        _on_straight_line(points @ normal, length, stroke) for normal, length in zip(normals, lengths, strict=True)
    ]
    rest = points[~np.any(on_line, axis=0)]
    if not 3 <= len(rest) < 0.8 * len(points):  # nothing sticks out, or the line is curved
        return items
    items[tuple(rest.T)] = True
    pieces, _ = ndimage.label(items, _EIGHT_NEIGHBOURS)
    is_kept = np.bincount(pieces.ravel()) >= 3
    is_kept[[0, *np.unique(pieces[thick])]] = False
    sides = is_kept[pieces]
    # The line's own pixels belong to an item wherever that item lies on both sides of them.
    items = sides.copy()
    for normal, is_on in zip(normals, on_line, strict=True):
        steps = np.arange(1, stroke + 2)[:, None, None] * normal
        is_between = np.ones(is_on.sum(), dtype=bool)
        for sign in (1, -1):
            beside = np.rint(points[is_on] + sign * steps).astype(int).clip(0, [height - 1, width - 1])
            is_between &= sides[beside[..., 0], beside[..., 1]].any(axis=0)
        items[tuple(points[is_on][is_between].T)] = True
    return items


def _on_straight_line(offsets: np.ndarray, length: float, stroke: int) -> np.ndarray:
    """Which pixels lie on a line of about this length, given each one's offset across the line in pixels."""
    bins = np.rint(4 * (offsets - offsets.min())).astype(int)  # of a quarter of a pixel
    within_a_pixel = ndimage.uniform_filter1d(np.bincount(bins).astype(float), 5, mode="constant") * 5
    if length < 8 * stroke or within_a_pixel.max() < 0.7 * length:
        return np.zeros(len(offsets), dtype=bool)
    return ndimage.maximum_filter1d(within_a_pixel > 0.4 * length, 3)[bins]
