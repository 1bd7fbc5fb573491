"""The cues that come from the items' edges: count, edge length, hull and distances."""

import math

import numpy as np

from numerosity.cues.contours import length, sharpen, smooth
from numerosity.kernels import kernel

_STRIPS = 8  # for each pixel row


def from_edges(points: np.ndarray, starts: np.ndarray, height: int, is_stepped: bool) -> dict[str, float]:
    """From what `trace` gives, in px and px². An item is an outer edge, and a hole is an inner one."""
    centres, edge_length, hole_area, hull_area, box_area = _follow_edges(points, starts, height, is_stepped)
    return {
        "edge_length": edge_length,
        "hole_area": hole_area,
        "convex_hull": hull_area,
        "bounding_box": box_area,
        **from_centres(centres),
    }


def from_centres(centres: np.ndarray) -> dict[str, float]:
    """From the items' (x, y) centres. An audit calls it again where it takes one piece of ink for several items."""
    to_nearest, to_any = _mean_distances(centres)
    return {"count": len(centres), "spacing": to_nearest, "mean_distance": to_any}


@kernel
def _follow_edges(
    points: np.ndarray, starts: np.ndarray, height: int, is_stepped: bool
) -> tuple[np.ndarray, float, float, float, float]:
    """The items' centres, the length of all edges, and the areas of the holes, the hull and the bounding box."""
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
                # Negated, so that a strip that is still NaN takes the point.
                if not point[0] <= sides[0, strip, 0]:
                    sides[0, strip, 0], sides[0, strip, 1] = point[0], point[1]
                if not point[0] >= sides[1, strip, 0]:
                    sides[1, strip, 0], sides[1, strip, 1] = point[0], point[1]
    if count == 0:
        return centres[:0], 0.0, 0.0, 0.0, 0.0
    hull = _convex(sides)
    box_area = (hull[:, 0].max() - hull[:, 0].min()) * (hull[:, 1].max() - hull[:, 1].min())
    return centres[:count], edge, holes, moments(hull)[0], box_area


@kernel
def moments(polygon: np.ndarray) -> tuple[float, float, float]:
    """Signed area and centroid, by the shoelace formula."""
    area = x = y = 0.0
    for i in range(len(polygon)):
        cross = polygon[i - 1, 0] * polygon[i, 1] - polygon[i, 0] * polygon[i - 1, 1]
        area += cross
        x += cross * (polygon[i - 1, 0] + polygon[i, 0])
        y += cross * (polygon[i - 1, 1] + polygon[i, 1])
    return area / 2, x / (3 * area), y / (3 * area)


@kernel
def _mean_distances(centres: np.ndarray) -> tuple[float, float]:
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
