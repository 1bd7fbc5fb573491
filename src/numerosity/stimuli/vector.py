"""A display as filled paths, and as SVG."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from numerosity.stimuli.displays import Displays


@dataclass(frozen=True)
class Mark:
    """Discs as (x, y, radius), or closed polygons. A second disc or polygon is a hole in the first."""

    colour: str
    discs: tuple[tuple[float, float, float], ...] = ()
    polygons: tuple[np.ndarray, ...] = ()


def hex_colour(rgb: np.ndarray) -> str:
    return f"#{bytes(rgb).hex()}"


def marks(displays: Displays, index: int) -> Iterator[Mark]:
    """In the order in which they are painted."""
    for start, end in displays.lines[index].reshape(-1, 2, 2):
        to_edge = (end - start)[::-1] * (1, -1) * displays.line_width / 2 / math.dist(start, end)
        rectangle = np.array([start + to_edge, end + to_edge, end - to_edge, start - to_edge])
        yield Mark(hex_colour(displays.palette[0]), polygons=(rectangle,))
    shapes = displays.shapes
    insets = (0.0, displays.stroke) if displays.stroke else (0.0,)
    for x, y, radius, angle, shape, colour_index in displays.items_of(index).tolist():
        colour = hex_colour(displays.palette[colour_index])
        first, last = shapes.starts[shape], shapes.starts[shape + 1]
        if first == last:  # a circle has no vertices
            yield Mark(colour, discs=tuple((x, y, radius - inset) for inset in insets))
        else:
            rotation = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
            rings = [shapes.vertices[first:last] * radius + shapes.mitres[first:last] * inset for inset in insets]
            yield Mark(colour, polygons=tuple(ring @ rotation + (x, y) for ring in rings))


def to_svg(displays: Displays, index: int, dpi: float | None = None, png: str | None = None) -> str:
    """With `dpi` the file has its true size. `png`, in base64, stands in for items that are pictures."""
    width, height = displays.width, displays.height
    size = [f"{side / dpi * 2.54:.4f}cm" if dpi else side for side in (width, height)]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" viewBox="0 0 {width} {height}">',
        f'<rect width="{width}" height="{height}" fill="{hex_colour(displays.background)}"/>',
    ]
    if png:
        parts.append(f'<image width="{width}" height="{height}" href="data:image/png;base64,{png}"/>')
    else:
        parts += map(_svg_element, marks(displays, index))
    return "\n".join([*parts, "</svg>\n"])


def _svg_element(mark: Mark) -> str:
    if len(mark.discs) == 1:
        ((x, y, radius),) = mark.discs
        return f'<circle cx="{x:.3f}" cy="{y:.3f}" r="{radius:.3f}" fill="{mark.colour}"/>'
    if len(mark.discs) == 2:
        (x, y, outer), (_, _, inner) = mark.discs
        paint = f'fill="none" stroke="{mark.colour}" stroke-width="{outer - inner:.3f}"'
        return f'<circle cx="{x:.3f}" cy="{y:.3f}" r="{(outer + inner) / 2:.3f}" {paint}/>'
    path = "".join("M" + "L".join(f"{x:.3f} {y:.3f}" for x, y in ring) + "Z" for ring in mark.polygons)
    return f'<path d="{path}" fill-rule="evenodd" fill="{mark.colour}"/>'
