"""A user's picture as an item: its silhouette is the shape, and its pixels are the colours."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from numerosity.cues.contours import trace
from numerosity.cues.image_files import read_pixels, to_image
from numerosity.errors import InputError, first_line
from numerosity.stimuli.shapes import Rings, signed_area

_SIDE = 256  # the picture is traced, and its colours kept, at this size
_SPECK = 0.002  # pieces and holes below this share of the area are noise


def read_picture(path: Path) -> tuple[Rings, np.ndarray]:
    """The silhouette about its middle, and the colours over the square around its bounding circle."""
    if not path.is_file():
        raise InputError(f"There is no picture {path}. Give its path from the design file's folder.")
    return _traced(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _traced(path: Path, _modified: int) -> tuple[Rings, np.ndarray]:
    """`_modified` only makes the cache miss when the file has changed."""
    pixels = _pixels(path)
    colours, alpha = pixels[..., :3], pixels[..., 3] / np.float32(255)
    if alpha.min() > 0.5:  # no transparency, so the corner shows the background
        difference = np.abs(colours - colours[0, 0].astype(np.float32)).max(axis=2)
        alpha = np.minimum(difference / 64, 1)
    rings = _silhouette(alpha)
    pieces = sum(signed_area(ring) > 0 for ring in rings)
    if pieces != 1:
        raise InputError(
            f"{path} shows {pieces} separate pieces, so it would not count as one item. "
            "Use one connected shape on a transparent or plain background."
        )
    outline = np.concatenate(rings)
    middle = (outline.min(axis=0) + outline.max(axis=0)) / 2
    bounding_radius = np.hypot(*(outline - middle).T).max()
    return [ring - middle for ring in rings], _texture(colours, alpha, middle, bounding_radius)


def _silhouette(alpha: np.ndarray) -> Rings:
    """The outlines of the opaque part and of its holes, without specks."""
    points, starts = trace(np.ascontiguousarray(alpha, dtype=np.float32))
    rings = []
    for contour in np.split(points, starts[1:-1]):
        if len(contour) >= 8:
            ring = contour[::2]
            edge_lengths = np.hypot(*(ring - np.roll(ring, 1, axis=0)).T)
            rings.append(ring[edge_lengths > 1e-3])
    largest = max(map(signed_area, rings), default=0)
    return [ring for ring in rings if abs(signed_area(ring)) > _SPECK * largest]


def _texture(colours: np.ndarray, alpha: np.ndarray, middle: np.ndarray, bounding_radius: float) -> np.ndarray:
    """The colours over the square around the bounding circle."""
    from scipy import ndimage  # slow to import, and only pictures need it

    # Colours are carried outward from the solid part, so that edges take no tint from the old background.
    solid = ndimage.binary_erosion(alpha > 0.5, iterations=2)
    outside = ~solid if solid.any() else alpha < 0.5
    _, nearest_inside = ndimage.distance_transform_edt(outside, return_indices=True)
    offsets = ((np.arange(_SIDE) + 0.5) / _SIDE * 2 - 1) * bounding_radius
    rows = np.clip(middle[1] + offsets, 0, alpha.shape[0] - 1).astype(int)
    columns = np.clip(middle[0] + offsets, 0, alpha.shape[1] - 1).astype(int)
    return colours[tuple(nearest_inside)][np.ix_(rows, columns)]


def _pixels(path: Path) -> np.ndarray:
    try:
        pixels = read_pixels(path)[0]
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use {path} as a picture ({first_line(error)}). Save it as a small PNG.") from error
    return np.asarray(ImageOps.contain(to_image(pixels), (_SIDE, _SIDE), Image.Resampling.BILINEAR).convert("RGBA"))
