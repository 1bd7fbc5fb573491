"""The cues that come from the items' edges: count, edge length, hull and distances."""

import math

import numpy as np

from numerosity.cues.contours import length, sharpen, smooth
from numerosity.kernels import kernel

NAMES = ("count", "edge_length", "convex_hull", "spacing", "mean_distance", "holes", "bounding_box")
_STRIPS = 8  # for each pixel row


@kernel
def from_edges(points: np.ndarray, starts: np.ndarray, height: int, is_stepped: bool) -> np.ndarray:
    """The values of `NAMES`, from what `trace` gives. An item is an outer edge; `holes` is the area of inner ones."""
    centres = np.empty((len(starts), 2))
    # Only the leftmost and rightmost point in each thin strip can matter to the hull, and strips come sorted.
    sides = np.full((2, _STRIPS * (height + 4), 2), np.nan)
    count, edge, holes = 0, 0.0, 0.0
    for index in range(len(starts) - 1):
        traced = points[starts[index] : starts[index + 1]]
        contour = sharpen(smooth(traced) if is_stepped else traced)
        edge += length(contour)
        area, x, y = moments(contour)
        if area < 0:
            holes -= area
        elif area > 0:
            centres[count, 0], centres[count, 1] = x, y
            count += 1
            for point in contour:
                strip = min(max(int((point[1] + 2) * _STRIPS), 0), sides.shape[1] - 1)
                if not point[0] <= sides[0, strip, 0]:
                    sides[0, strip, 0], sides[0, strip, 1] = point[0], point[1]
                if not point[0] >= sides[1, strip, 0]:
                    sides[1, strip, 0], sides[1, strip, 1] = point[0], point[1]
    if count == 0:
        return np.array([0.0, 0.0, 0.0, np.nan, np.nan, 0.0, 0.0])
    hull = _convex(sides)
    spacing, mean_distance = distances(centres[:count])
    box = (hull[:, 0].max() - hull[:, 0].min()) * (hull[:, 1].max() - hull[:, 1].min())
    return np.array([count, edge, moments(hull)[0], spacing, mean_distance, holes, box])


@kernel
def moments(polygon: np.ndarray) -> tuple[float, float, float]:
    """Signed area and centroid."""
    area = x = y = 0.0
    for i in range(len(polygon)):
        cross = polygon[i - 1, 0] * polygon[i, 1] - polygon[i, 0] * polygon[i - 1, 1]
        area += cross
        x += cross * (polygon[i - 1, 0] + polygon[i, 0])
        y += cross * (polygon[i - 1, 1] + polygon[i, 1])
    return area / 2, x / (3 * area), y / (3 * area)


@kernel
def distances(centres: np.ndarray) -> tuple[float, float]:
    """The mean distance from a centre to the nearest other, and between any two."""
    count = len(centres)
    if count < 2:
        return np.nan, np.nan
    nearest = total = 0.0
    for i in range(count):
        least = np.inf
        for j in range(count):
            distance = math.sqrt((centres[i, 0] - centres[j, 0]) ** 2 + (centres[i, 1] - centres[j, 1]) ** 2)
            total += distance
            if i != j:
                least = min(least, distance)
        nearest += least
    return nearest / count, total / (count * (count - 1))


@kernel
def _convex(sides: np.ndarray) -> np.ndarray:
    """Andrew's monotone chain: down the right side, then up the left."""
    strips = sides.shape[1]
    hull, size = np.empty((2 * strips, 2)), 0
    for side in range(2):
        floor = size
        for step in range(strips):
            strip = strips - 1 - step if side else step
            x, y = sides[side, strip, 0], sides[side, strip, 1]
            if math.isnan(x):
                continue
            while size >= floor + 2:
                ax, ay = hull[size - 2, 0], hull[size - 2, 1]
                if (hull[size - 1, 0] - ax) * (y - ay) > (hull[size - 1, 1] - ay) * (x - ax):
                    break
                size -= 1
            hull[size, 0], hull[size, 1] = x, y
            size += 1
    return hull[:size]
