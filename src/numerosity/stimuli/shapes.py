"""Item shapes. Each has the area of a unit circle, so an item of radius r covers πr² whatever its shape."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

Rings = Sequence[np.ndarray]
"""Closed polygons as (vertices, 2) arrays. Holes wind the other way. No ring at all is the exact circle."""


def _ring(corners: int, first_angle: float, radii: Sequence[float] = (1.0,)) -> np.ndarray:
    angles = np.radians(first_angle) + np.arange(corners) * 2 * np.pi / corners
    return np.column_stack([np.cos(angles), np.sin(angles)]) * np.resize(radii, corners)[:, None]


RINGS: dict[str, Rings] = {
    "circle": [],
    "square": [_ring(4, 45)],
    "diamond": [_ring(4, 0)],
    "triangle": [_ring(3, -90)],
    "ellipse": [_ring(96, 0) * (1.0, 0.5)],
    "star": [_ring(10, -90, (1.0, 0.5))],
}


class Shapes(NamedTuple):
    """Shapes as flat arrays for the kernels. Shape s owns rows `starts[s]:starts[s + 1]` of the first three."""

    vertices: np.ndarray
    following: np.ndarray  # the row of the next vertex on the same ring
    mitres: np.ndarray  # how far a vertex moves when every edge moves inward by 1
    starts: np.ndarray
    perimeter: np.ndarray  # at radius 1
    bounding_radius: np.ndarray  # at radius 1
    turning: np.ndarray  # moving every edge inward by t shortens the perimeter by 2·t·turning
    widest_stroke: np.ndarray  # the widest such move that keeps every edge, at radius 1


@lru_cache(maxsize=1024)
def named_shapes(names: tuple[str, ...], elongation: float = 1.0) -> Shapes:
    """The shapes of these names in `RINGS`, each made `elongation` times as long for its width."""
    return pack([_elongated(name, elongation) for name in names])


def _elongated(name: str, elongation: float) -> Rings:
    if elongation == 1:
        return RINGS[name]
    if name == "circle":
        # A bar with round ends. The ends of a long ellipse would be too sharp to take an outline.
        angles = np.linspace(0, np.pi, 17)
        end = np.column_stack([np.cos(angles), np.sin(angles) + elongation - 1])
        return [np.concatenate([end, -end])]
    stretch = (elongation, 1.0) if name == "ellipse" else (1.0, elongation)  # only the ellipse lies on its side
    return [ring * stretch for ring in RINGS[name]]


def signed_area(ring: np.ndarray) -> float:
    """The shoelace formula. A hole's area is negative."""
    return float(_cross(ring, np.roll(ring, -1, axis=0)).sum() / 2)


def pack(shapes: Sequence[Rings]) -> Shapes:
    """Scale each shape to area π and gather what placement and drawing need to know about it."""
    vertices, following, mitres = [np.empty((0, 2))], [np.empty(0, dtype=np.int64)], [np.empty((0, 2))]
    starts = [0]
    measures = []  # for each shape: perimeter, bounding radius, turning and widest stroke
    for rings in shapes:
        if not rings:
            starts.append(starts[-1])
            measures.append((2 * np.pi, 1.0, np.pi, 1.0))
            continue
        scale = np.sqrt(np.pi / sum(map(signed_area, rings)))
        points = np.concatenate(rings) * scale
        ends = np.cumsum([len(ring) for ring in rings])
        after = np.arange(1, len(points) + 1)
        after[ends - 1] = [0, *ends[:-1]]
        lengths = np.hypot(*(points[after] - points).T)
        outgoing = (points[after] - points) / lengths[:, None]
        incoming = outgoing[np.argsort(after)]
        straightness = 1 + (incoming * outgoing).sum(axis=1)  # 1 + the cosine of the turn at each vertex
        half_turn = _cross(incoming, outgoing) / straightness  # tangent of half the turn at each vertex
        shrinking = half_turn + half_turn[after]  # what each edge loses when all move inward by 1
        vertices.append(points)
        following.append(after + starts[-1])
        mitres.append((incoming + outgoing)[:, ::-1] * (-1, 1) / straightness[:, None])
        starts.append(starts[-1] + len(points))
        widest_stroke = 1 / (shrinking / lengths).max()
        measures.append((lengths.sum(), np.hypot(*points.T).max(), half_turn.sum(), widest_stroke))
    return Shapes(
        np.concatenate(vertices),
        np.concatenate(following),
        np.concatenate(mitres),
        np.array(starts, dtype=np.int64),
        *np.array(measures).T.copy(),
    )


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]
