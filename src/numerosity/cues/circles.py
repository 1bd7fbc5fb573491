"""Take an outline apart into the overlapping circles that make it. A circle is (x, y, radius), in pixels."""

import math

import numpy as np

from numerosity.kernels import kernel

_LEAST_ARC = 1.4  # radians of a circle that must show
_MOST_CIRCLES = 40
_MOST_POINTS = 8000


@kernel
def find_circles(outline: np.ndarray, is_cut: np.ndarray, tolerance: float) -> np.ndarray:
    """The circles whose arcs make up the whole outline to within `tolerance` px, or none if it is no such shape.

    Thin lines may join the circles or stick out from them. `is_cut` marks the points at which the image's border
    cuts the shape.
    """
    circles, count = np.empty((_MOST_CIRCLES, 3)), 0
    if len(outline) > _MOST_POINTS:
        return circles[:0]
    is_open = ~is_cut  # not yet on any circle
    while count < _MOST_CIRCLES and is_open.sum() >= 5:
        x, y, radius = _best_circle(outline, is_open, is_cut, tolerance)
        if radius == 0:
            break
        circles[count, 0], circles[count, 1], circles[count, 2] = x, y, radius
        count += 1
        is_open &= np.abs(np.hypot(outline[:, 0] - x, outline[:, 1] - y) - radius) > 1.5 * tolerance
    if count == 0 or not _cross_at_notches(circles[:count]):
        return circles[:0]
    smallest = circles[:count, 2].min()
    # Small circles that are many, or lie on a larger one, are more likely the corners of a polygon.
    if smallest < 9 * tolerance and (count > 3 or smallest < 0.55 * circles[:count, 2].max()):
        return circles[:0]
    if smallest >= 3.5:
        is_open &= ~_on_thin_line(outline, is_open, 0.6 * smallest)
    if is_open.mean() > 0.25:
        return circles[:0]
    # Pixels fill the notch where two circles meet. A longer stretch is a straight side, or a circle mostly hidden.
    longest = stretch = 0
    for index in range(-len(outline), len(outline)):
        stretch = stretch + 1 if is_open[index] else 0
        longest = max(longest, stretch)
    if longest > 5 + 0.3 * min(smallest, 20):
        return circles[:0]
    return circles[:count]


@kernel
def _cross_at_notches(circles: np.ndarray) -> bool:
    """Whether circles that meet do so at 30° or more. Arcs that merge smoothly are one shape, such as an ellipse."""
    for first in range(len(circles)):
        for second in range(first):
            a, b = circles[first], circles[second]
            distance = math.hypot(a[0] - b[0], a[1] - b[1])
            if (a[2] ** 2 + b[2] ** 2 - distance**2) / (2 * a[2] * b[2]) > math.cos(math.radians(30)):
                return False
    return True


@kernel
def _on_thin_line(outline: np.ndarray, is_open: np.ndarray, widest: float) -> np.ndarray:
    """Which open points face another across at most `widest` px, as on a line that joins two dots."""
    count = len(outline)
    result = np.zeros(count, dtype=np.bool_)
    points = np.flatnonzero(is_open)
    for first in points:
        for second in points:
            steps = abs(first - second)
            gap = math.hypot(outline[first, 0] - outline[second, 0], outline[first, 1] - outline[second, 1])
            if gap <= widest and min(steps, count - steps) > 2 + 2.5 * gap:
                for near in range(first - 3, first + 4):  # with the line's tip and root
                    result[near % count] = True
                break
    return result


@kernel
def _best_circle(
    outline: np.ndarray, is_open: np.ndarray, is_cut: np.ndarray, tolerance: float
) -> tuple[float, float, float]:
    """Of the circles fitted to stretches of the outline, the one inside the shape that meets most open points."""
    points = outline[is_open]
    count = len(points)
    least_radius = 1.6 + 3 * tolerance  # any corner passes for a smaller circle
    best, most = (0.0, 0.0, 0.0), 0
    span = count
    while span >= 5:
        for first in range(0, count, max(span // 3, 1)):
            stretch = points[np.arange(first, first + span) % count]
            x, y, radius = _fit(stretch)
            if not least_radius <= radius < len(outline) / 4:
                continue
            if np.abs(np.hypot(stretch[:, 0] - x, stretch[:, 1] - y) - radius).mean() > 0.6 * tolerance:
                continue
            near = points[:0]
            for _ in range(2):
                near = points[np.abs(np.hypot(points[:, 0] - x, points[:, 1] - y) - radius) <= tolerance]
                if len(near) >= 5:
                    x, y, radius = _fit(near)
            # Traced points are about 0.8 px apart.
            if len(near) <= most or radius < least_radius or 0.8 * len(near) < _LEAST_ARC * radius + 6 * tolerance:
                continue
            depth = radius - np.hypot(outline[:, 0] - x, outline[:, 1] - y)
            if depth[~is_cut].max() <= 2 * tolerance and encloses(outline, x, y):
                best, most = (x, y, radius), len(near)
        if most > 0.8 * span:  # shorter stretches could only find smaller arcs
            break
        span = int(0.65 * span)
    return best


@kernel
def _fit(points: np.ndarray) -> tuple[float, float, float]:
    """The circle of least algebraic error (Kåsa's fit)."""
    mean_x, mean_y = points[:, 0].mean(), points[:, 1].mean()
    xx = xy = yy = xr = yr = 0.0
    for point in points:
        x, y = point[0] - mean_x, point[1] - mean_y
        xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        xr, yr = xr + x * (x * x + y * y), yr + y * (x * x + y * y)
    determinant = 2 * (xx * yy - xy * xy)
    if determinant < 1e-9:
        return 0.0, 0.0, 0.0
    x, y = (xr * yy - yr * xy) / determinant, (yr * xx - xr * xy) / determinant
    return mean_x + x, mean_y + y, math.sqrt(x * x + y * y + (xx + yy) / len(points))


@kernel
def encloses(outline: np.ndarray, x: float, y: float) -> bool:
    """Whether a point is inside, by the number of edges that a ray from it crosses."""
    inside = False
    for index in range(len(outline)):
        ax, ay, bx, by = outline[index - 1, 0], outline[index - 1, 1], outline[index, 0], outline[index, 1]
        if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
            inside = not inside
    return inside
