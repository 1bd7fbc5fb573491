"""Find the field that the items lie on, such as a grey disc or a card on a desk, and hide what is around it."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage, spatial

from numerosity.cues.background import Background, is_shaded, sample
from numerosity.cues.blobs import (
    AREA,
    BLOB,
    BOTTOM,
    LEFT,
    RIGHT,
    ROW,
    START,
    STOP,
    TOP,
    apart,
    contrast,
    dominant,
    find_runs,
)
from numerosity.cues.non_items import is_placed_by_design
from numerosity.cues.patches import Box, cut_out
from numerosity.kernels import kernel

LEAST_FIELD = 0.04  # of the image


class _Field(NamedTuple):
    colour: np.ndarray
    noise: int
    box: Box
    inside: np.ndarray  # within the box, with the items
    marks: np.ndarray  # the areas of the things on it, in px²
    is_convex: bool
    is_card: bool  # has four corners


def without_surround(
    pixels: np.ndarray, background: Background, runs: np.ndarray, blobs: np.ndarray, colours: np.ndarray
) -> tuple[np.ndarray, Background] | None:
    """If the items lie on a field of their own: the image with the field's colour all around, and that colour."""
    fields = []
    if background.is_plain:
        fields = _fields_among_blobs(pixels, runs, blobs, colours)
    if not fields and (not background.is_plain or background.border_share < 0.6):
        fields = _field_by_colour(pixels, background)
    if not fields:
        return None
    result = np.empty_like(pixels)
    result[:] = fields[0].colour
    for field in fields:
        within = _inset(field.inside, 1)
        result[field.box][within] = pixels[field.box][within]
    first = fields[0]
    samples = pixels[first.box][::3, ::3][first.inside[::3, ::3]]
    return result, Background(first.colour, first.noise, first.noise <= 20 and not is_shaded(samples, first.colour))


def _inset(inside: np.ndarray, margins: int) -> np.ndarray:
    """Clear of a field's soft edge. The margin for that is 3 px, or more in a large photograph."""
    margin = max(3, max(inside.shape) // 150)
    return ndimage.minimum_filter(inside, 2 * margins * margin + 1, mode="constant")


def _fields_among_blobs(pixels: np.ndarray, runs: np.ndarray, blobs: np.ndarray, colours: np.ndarray) -> list[_Field]:
    """Fields on a plain surround, where each is one large blob."""
    height, width = pixels.shape[:2]
    is_large = blobs[:, AREA] > LEAST_FIELD * height * width
    if not 1 <= np.count_nonzero(is_large) <= 2:
        return []
    is_by_design = is_placed_by_design(blobs[is_large], height, width)
    fields = []
    for blob in np.flatnonzero(is_large).tolist():
        box, mask = cut_out(runs, blobs, blob)
        spans_image = mask.shape[0] == height or mask.shape[1] == width
        is_letterbox = is_by_design and spans_image and mask.mean() > 0.7 and mask.sum() > 0.3 * height * width
        if mask.mean() < 0.3 or not (is_letterbox or _has_inner_marks(pixels, runs, blob, colours[blob])):
            continue
        colour, _, noise = dominant(pixels[box][::3, ::3][mask[::3, ::3]])
        field = _field_in(pixels, box, colour, noise)
        if field is None:
            continue
        if is_letterbox or (len(field.marks) and is_by_design and not _is_ring(field)):
            fields.append(field)
        elif len(field.marks) and field.is_convex and not _is_ring(field):
            # Anywhere else, a large item with a pattern of its own would look the same. But it would have others
            # beside it, whereas only small things, such as a caption or a pen, lie beside a card.
            is_outside = ~is_large & (blobs[:, AREA] > 0.002 * blobs[blob, AREA])
            is_outside &= ~_within(blobs, box)
            largest_other = blobs[is_outside, AREA].max(initial=0)
            if largest_other == 0 or (field.is_card and largest_other < 0.2 * blobs[blob, AREA]):
                fields.append(field)
    return fields


def _within(blobs: np.ndarray, box: Box) -> np.ndarray:
    rows, columns = box
    starts_inside = (blobs[:, TOP] >= rows.start - 8) & (blobs[:, LEFT] >= columns.start - 8)
    return starts_inside & (blobs[:, BOTTOM] <= rows.stop + 8) & (blobs[:, RIGHT] <= columns.stop + 8)


def _is_ring(field: _Field) -> bool:
    """A thick outline, whose one mark is its own hole."""
    return len(field.marks) == 1 and field.marks[0] > 0.15 * field.inside.sum()


def _field_by_colour(pixels: np.ndarray, background: Background) -> list[_Field]:
    """A field on a textured surround, or one that fills most of the image. It has one of the commonest colours."""
    samples = sample(pixels)
    total = len(samples)
    whole_image = np.s_[0 : pixels.shape[0], 0 : pixels.shape[1]]
    for _ in range(1 if background.is_plain else 4):
        if len(samples) < LEAST_FIELD * total:
            break
        colour, _, noise = dominant(samples)
        samples = samples[contrast(samples[None], colour)[0] > 24]
        field = _field_in(pixels, whole_image, colour, noise)
        if field is None or not field.is_convex or not len(field.marks):
            continue
        outside = ~ndimage.maximum_filter(field.inside, 5)
        is_centred = np.abs(np.divide(ndimage.center_of_mass(field.inside), outside.shape) - 0.5).max() < 0.004
        is_thin_frame = is_centred and outside.mean() < 0.1 and background.border_share < 0.05
        if field.inside.mean() < LEAST_FIELD or outside.mean() < 0.005 or is_thin_frame:
            continue
        # Shading also leaves a convex region of one colour, but that region has no sharp edge.
        rim = outside & ndimage.maximum_filter(field.inside, 11)
        if np.median(contrast(pixels, colour)[rim]) > 40 + 2 * noise:
            return [field]
    return []


def _field_in(pixels: np.ndarray, box: Box, colour: np.ndarray, noise: int) -> _Field | None:
    """The largest region of this colour in the box, if that colour is most of what the region encloses."""
    levels = contrast(np.ascontiguousarray(pixels[box]), colour)
    is_field_colour = levels <= 24 + 2 * noise
    regions, region_count = ndimage.label(is_field_colour)
    if not region_count:
        return None
    sizes = np.bincount(regions.ravel())[1:]
    # Lines across a field cut it into several regions.
    region = np.append(False, sizes >= 0.2 * sizes.max())[regions]
    runs = find_runs(region.view(np.uint8), 0)
    ends = np.vstack([runs[:, [START, ROW]], runs[:, [STOP, ROW]] - [1, 0]])
    if np.linalg.matrix_rank(ends - ends[0]) < 2:
        return None
    corners = ends[spatial.ConvexHull(ends).vertices]
    drawing = Image.new("1", region.shape[::-1])
    ImageDraw.Draw(drawing).polygon(corners.ravel().tolist(), fill=1)
    hull = np.asarray(drawing)
    others, _ = ndimage.label(np.pad(~is_field_colour, 1, constant_values=True))
    enclosed = (others != 1)[1:-1, 1:-1]
    is_convex = bool((enclosed & hull).sum() > 0.9 * hull.sum())
    # The hull keeps the items that touch the field's edge.
    inside = hull if is_convex else enclosed
    if is_field_colour[inside].mean() <= 0.5:
        return None
    # Near the field's edge only a strong mark counts, since JPEG leaves faint ringing there.
    is_mark = (levels > 8 + 3 * noise) & _inset(inside, 3)
    is_mark |= (levels > 48 + 2 * noise) & _inset(inside, 1)
    marks = np.bincount(ndimage.label(is_mark)[0].ravel())[1:]
    return _Field(colour, noise, box, inside, marks[marks >= 6], is_convex, _has_four_corners(corners))


def _has_four_corners(hull: np.ndarray) -> bool:
    """Whether the largest quadrilateral on the hull's longest diagonal covers it. In a circle that covers 64%."""
    lengths = spatial.distance.squareform(spatial.distance.pdist(hull))
    first, second = np.unravel_index(lengths.argmax(), lengths.shape)
    diagonal, offsets = hull[second] - hull[first], hull - hull[first]
    twice_triangles = diagonal[0] * offsets[:, 1] - diagonal[1] * offsets[:, 0]
    return bool(np.ptp(twice_triangles) / 2 > 0.88 * spatial.ConvexHull(hull).volume)


@kernel
def _has_inner_marks(pixels: np.ndarray, runs: np.ndarray, blob: int, colour: np.ndarray) -> bool:
    """A quick look for holes, or pixels of another colour, well inside a blob. A large plain item has neither."""
    height = pixels.shape[0]
    lefts, rights = np.full(height, pixels.shape[1]), np.zeros(height, dtype=np.int64)
    for run in runs:
        if run[BLOB] == blob:
            lefts[run[ROW]] = min(lefts[run[ROW]], run[START])
            rights[run[ROW]] = max(rights[run[ROW]], run[STOP])
    marked = 0
    for row in range(3, height - 3, 2):
        for column in range(max(lefts[row - 3], lefts[row + 3]) + 3, min(rights[row - 3], rights[row + 3]) - 3, 2):
            marked += apart(pixels[row, column], colour) > 8
    return marked >= 2
