"""Draw displays with exact pixel coverage: a pixel's ink is the share of its square that the mark covers."""

import math

import numpy as np

from numerosity.kernels import kernel
from numerosity.stimuli.displays import Displays
from numerosity.stimuli.shapes import Shapes
from numerosity.threads import over_ranges


def draw(displays: Displays, images: np.ndarray, places: np.ndarray, scale: float = 1.0) -> None:
    """Draw display i, at `scale` times its size, on `images[places[i]]`, which must hold zeros.

    `images` is uint8: (n, height, width) for greys, or (n, height, width, 3).
    """
    pixels = images if images.ndim == 4 else images[..., None]
    _, height, width, channels = pixels.shape
    if displays.texture is not None:
        draw(displays.as_ink(), images, places, scale)
        bounding_radius = displays.shapes.bounding_radius[0]
        _apply_texture(
            pixels,
            places,
            displays.items,
            displays.starts,
            displays.texture,
            displays.background,
            bounding_radius,
            float(scale),
        )
        return
    palette = displays.palette[:, :channels].astype(np.float64)
    background = np.tile(displays.background[:channels], (height, width, 1))
    is_black = not displays.background.any()

    def work(start: int, stop: int) -> None:
        # A few images at a time, so that the background is still in the cache when the marks are drawn.
        for first in range(start, stop, 16):
            last = min(first + 16, stop)
            if not is_black:
                pixels[places[first:last]] = background
            if displays.lines.size:
                lines = displays.lines[first:last] * scale
                _draw_lines(pixels, places[first:last], lines, displays.line_width * scale, palette[0])
            _draw_items(
                pixels, places[first:last], displays.items, displays.starts[first : last + 1],
                displays.shapes, palette, displays.stroke * scale, float(scale),
            )  # fmt: skip

    over_ranges(work, len(displays), grain=max(1, 2_000_000 // (height * width)))


@kernel
def _draw_items(
    images: np.ndarray,
    places: np.ndarray,
    items: np.ndarray,
    starts: np.ndarray,
    shapes: Shapes,
    palette: np.ndarray,
    stroke: float,
    scale: float,
) -> None:
    side = 0  # of a square of pixels that holds the largest item
    for item in items[starts[0] : starts[-1]]:
        side = max(side, int(2 * item.radius * scale * shapes.bounding_radius[item.shape]) + 5)
    coverage, scratch = np.empty((side, side)), np.empty((4, side))
    points = np.empty_like(shapes.vertices)
    for index, place in enumerate(places):
        image = images[place]
        for item in items[starts[index] : starts[index + 1]]:
            radius = item.radius * scale
            bounding_radius = radius * shapes.bounding_radius[item.shape] + 1e-9
            left, top = math.floor(item.x * scale - bounding_radius), math.floor(item.y * scale - bounding_radius)
            x, y = item.x * scale - left, item.y * scale - top
            width, height = int(x + bounding_radius) + 1, int(y + bounding_radius) + 1
            for row in range(height):
                for column in range(width + 1):
                    coverage[row, column] = 0.0
            first, last = shapes.starts[item.shape], shapes.starts[item.shape + 1]
            is_circle = first == last
            # An outline is the filled shape less the same shape with its edges moved inward.
            for inset, sign in ((0.0, 1.0), (stroke, -1.0)):
                if sign < 0 and stroke == 0:
                    break
                if is_circle:
                    _add_disc(coverage, width, height, x, y, radius - inset, sign, scratch)
                    continue
                cos, sin = math.cos(item.angle), math.sin(item.angle)
                for vertex in range(first, last):
                    dx = shapes.vertices[vertex, 0] * radius + shapes.mitres[vertex, 0] * inset
                    dy = shapes.vertices[vertex, 1] * radius + shapes.mitres[vertex, 1] * inset
                    points[vertex, 0], points[vertex, 1] = x + dx * cos - dy * sin, y + dx * sin + dy * cos
                for start in range(first, last):
                    end = shapes.following[start]
                    _add_edge(coverage, points[start, 0], points[start, 1], points[end, 0], points[end, 1], sign)
            if not is_circle:
                _sum_rows(coverage, width, height)
            _paint(image, coverage, left, top, width, height, palette[item.colour])


@kernel
def _draw_lines(images: np.ndarray, places: np.ndarray, lines: np.ndarray, width: float, colour: np.ndarray) -> None:
    for index, place in enumerate(places):
        for line in lines[index]:
            x0, y0, x1, y1 = line[0], line[1], line[2], line[3]
            half = width / 2 / math.hypot(x1 - x0, y1 - y0)
            dx, dy = (y1 - y0) * half, (x0 - x1) * half
            xs, ys = (x0 + dx, x1 + dx, x1 - dx, x0 - dx), (y0 + dy, y1 + dy, y1 - dy, y0 - dy)
            left, top = math.floor(min(xs)), math.floor(min(ys))
            columns, rows = int(max(xs) - left) + 1, int(max(ys) - top) + 1
            coverage = np.zeros((rows, columns + 1))
            for start in range(4):
                end = (start + 1) % 4
                _add_edge(coverage, xs[start] - left, ys[start] - top, xs[end] - left, ys[end] - top, 1.0)
            _sum_rows(coverage, columns, rows)
            _paint(images[place], coverage, left, top, columns, rows, colour)


@kernel(fastmath=True)
def _add_disc(
    coverage: np.ndarray,
    width: int,
    height: int,
    x: float,
    y: float,
    radius: float,
    sign: float,
    scratch: np.ndarray,
) -> None:
    """Add a disc's coverage, as differences of the disc's area between its centre and each pixel corner.

    That area is the rectangle a·b if the corner (a, b) lies inside. Otherwise it is the two strips out to
    a and to b, less the quarter disc. The rows of `scratch` hold each column's a, its strip, and the corner areas
    of this row and the one last_row, in turn.
    """
    squared = radius * radius
    for column in range(width + 1):
        scratch[0, column], scratch[1, column] = _strip(column - x, radius)
    for row in range(height + 1):
        b, strip = _strip(row - y, radius)
        strip -= math.pi * squared / 4
        room = squared - b * b
        this_row, last_row = 2 + row % 2, 3 - row % 2
        for column in range(width + 1):
            a = scratch[0, column]
            outside = math.copysign(scratch[1, column] + strip, a * b)
            scratch[this_row, column] = a * b if a * a <= room else outside
        if row > 0:
            for column in range(width):
                coverage[row - 1, column] += sign * (
                    scratch[this_row, column + 1] - scratch[this_row, column]
                    - scratch[last_row, column + 1] + scratch[last_row, column]
                )  # fmt: skip


@kernel
def _strip(offset: float, radius: float) -> tuple[float, float]:
    """The offset clipped to the disc, and the area of a quarter disc between its centre and that offset."""
    if abs(offset) >= radius:
        return math.copysign(radius, offset), math.pi * radius * radius / 4
    t = abs(offset) / radius
    return offset, radius * radius / 2 * (t * math.sqrt(1 - t * t) + math.asin(t))


@kernel
def _add_edge(coverage: np.ndarray, x0: float, y0: float, x1: float, y1: float, sign: float) -> None:
    """Add what one polygon edge changes from each pixel to the next along a row (Green's theorem)."""
    if y0 == y1:
        return
    if y0 > y1:
        x0, y0, x1, y1, sign = x1, y1, x0, y0, -sign
    slope = (x1 - x0) / (y1 - y0)
    leftmost, rightmost = min(x0, x1), max(x0, x1)
    for row in range(int(y0), math.ceil(y1)):
        top, bottom = max(y0, row), min(y1, row + 1)
        x_top, x_bottom = x0 + slope * (top - y0), x0 + slope * (bottom - y0)
        # Clipped, since rounding could put them just outside the edge's own columns.
        left = min(max(min(x_top, x_bottom), leftmost), rightmost)
        right = min(max(x_top, x_bottom, leftmost), rightmost)
        for column in range(int(left), int(right) + 1):
            start, stop = max(left, column), min(right, column + 1)
            share_in_column = (stop - start) / (right - left) if right > left else 1.0
            change = sign * (top - bottom) * share_in_column
            share_left_of_edge = (start + stop) / 2 - column
            coverage[row, column] += change * (1 - share_left_of_edge)
            coverage[row, column + 1] += change * share_left_of_edge


@kernel
def _sum_rows(coverage: np.ndarray, width: int, height: int) -> None:
    """Turn the changes from pixel to pixel into coverage."""
    for row in range(height):
        total = 0.0
        for column in range(width):
            total += coverage[row, column]
            coverage[row, column] = total


@kernel(fastmath=True)
def _paint(
    image: np.ndarray, coverage: np.ndarray, left: int, top: int, width: int, height: int, colour: np.ndarray
) -> None:
    """Blend a colour into the image by `coverage`, whose top left pixel lies index (`left`, `top`)."""
    channels = image.shape[2]
    pixels = image.reshape(-1)
    first, last = max(0, -left), min(width, image.shape[1] - left)
    for channel in range(channels):
        ink = colour[channel]
        for row in range(max(0, -top), min(height, image.shape[0] - top)):
            origin = ((top + row) * image.shape[1] + left) * channels + channel
            for column in range(first, last):
                # Unsigned indices spare the compiler the check for negative ones.
                index = np.uint64(origin + column * channels)
                old_value = pixels[index]
                pixels[index] = np.int32(old_value + coverage[row, np.uint64(column)] * (ink - old_value) + 0.5)


@kernel
def _apply_texture(
    images: np.ndarray,
    places: np.ndarray,
    items: np.ndarray,
    starts: np.ndarray,
    texture: np.ndarray,
    background: np.ndarray,
    bounding_radius: float,
    scale: float,
) -> None:
    """Turn coverage into colour: each inked pixel shows the mean of 4 × 4 samples of its item's picture."""
    side, colour = len(texture), np.empty(3)
    for index, place in enumerate(places):
        image, coverage = images[place], images[place, :, :, 0] / 255
        for channel in range(3):
            image[:, :, channel] = background[channel]
        for item in items[starts[index] : starts[index + 1]]:
            x, y, half = item.x * scale, item.y * scale, item.radius * scale * bounding_radius
            cos, sin = math.cos(item.angle) * side / (2 * half), math.sin(item.angle) * side / (2 * half)
            for row in range(max(int(y - half), 0), min(int(y + half) + 1, image.shape[0])):
                for column in range(max(int(x - half), 0), min(int(x + half) + 1, image.shape[1])):
                    if coverage[row, column] == 0 or math.hypot(column + 0.5 - x, row + 0.5 - y) > half + 1:
                        continue
                    colour[:] = 0
                    for sample in range(16):
                        dx, dy = column + (sample % 4 + 0.5) / 4 - x, row + (sample // 4 + 0.5) / 4 - y
                        texture_x = min(max(int(side / 2 + dx * cos + dy * sin), 0), side - 1)
                        texture_y = min(max(int(side / 2 - dx * sin + dy * cos), 0), side - 1)
                        for channel in range(3):
                            colour[channel] += texture[texture_y, texture_x, channel] / 16
                    for channel in range(3):
                        behind = background[channel]
                        image[row, column, channel] = int(
                            behind + coverage[row, column] * (colour[channel] - behind) + 0.5
                        )
