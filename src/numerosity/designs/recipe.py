"""One set of a design, worked out in pixels for the kernels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ImageColor

from numerosity.designs.picture import read_picture
from numerosity.designs.schema import MAX_SIDE, Design
from numerosity.errors import InputError
from numerosity.results.cues import LENGTH_POWER
from numerosity.stimuli.displays import CLEAR_GAP, Displays
from numerosity.stimuli.layout import Field
from numerosity.stimuli.lines import LineRules
from numerosity.stimuli.patterns import Pattern
from numerosity.stimuli.shapes import Shapes, named_shapes, pack
from numerosity.stimuli.sizes import SizeRules


@dataclass(frozen=True)
class Control:
    """Bounds on one cue, in pixels, for displays of at least `first` items."""

    low: float
    high: float
    varied: bool  # each display gets one value from between the bounds, whatever its numerosity
    first: int


@dataclass(frozen=True)
class Recipe:
    """Everything that is needed to place and draw the displays of one set."""

    design: Design
    scale: float  # pixels for each unit of the design
    width: int
    height: int
    palette: np.ndarray
    background: np.ndarray
    shapes: Shapes
    texture: np.ndarray | None
    sizes: SizeRules
    field: Field
    pattern: Pattern
    lines: LineRules | None
    controls: Mapping[str, Control]

    def displays(self, items: np.ndarray, starts: np.ndarray, lines: np.ndarray) -> Displays:
        """Placed items and lines, in this recipe's shapes and colours."""
        return Displays(
            width=self.width,
            height=self.height,
            items=items,
            starts=starts,
            shapes=self.shapes,
            palette=self.palette,
            background=self.background,
            stroke=self.design.outline * self.scale,
            lines=lines,
            line_width=self.lines.width if self.lines else 0.0,
            texture=self.texture,
        )


def pixels_per_unit(design: Design) -> float:
    """A degree is the one at the centre of gaze, and lengths in degrees are multiples of it."""
    if design.units == "px":
        return 1.0
    assert design.dpi
    centimetres = 1.0
    if design.units == "deg":
        assert design.viewing_distance_cm
        centimetres = 2 * design.viewing_distance_cm * math.tan(math.radians(0.5))
    return centimetres * design.dpi / 2.54


def recipe_for(design: Design, side: int | None = None) -> Recipe:
    """`side` zooms the whole design to that width in pixels. Gaps never shrink to where items could touch."""
    zoom = side / (design.size[0] * pixels_per_unit(design)) if side else 1.0
    scale = zoom * pixels_per_unit(design)
    width, height = round(design.size[0] * scale), round(design.size[-1] * scale)
    if not 4 <= min(width, height) <= max(width, height) <= MAX_SIDE:
        raise InputError(f"The images would be {width}×{height} px. Each side must be 4 to {MAX_SIDE} px.")

    def pixels(length: float | None, default_pixels: float) -> float:
        return float(default_pixels * zoom if length is None else length * scale)

    if 0 < design.outline * pixels_per_unit(design) < 1:
        raise InputError(f"An outline of {design.outline:g} is under a pixel wide. Use {zoom / scale:.3g} or more.")
    gap = pixels(design.gap, 3)
    if gap < CLEAR_GAP * zoom:
        raise InputError(
            f"A gap of {design.gap:g} would let items touch in the pixels. Use {3 * zoom / scale:.3g} or more."
        )
    gap = max(gap, CLEAR_GAP)
    margin = pixels(design.margin, 3)
    half_width, half_height = width / 2 - margin, height / 2 - margin
    if design.field == "round":
        half_width = half_height = min(half_width, half_height)

    texture = None
    if design.picture:
        silhouette, texture = read_picture(Path(design.picture))
        shapes = pack([silhouette])
    else:
        shapes = named_shapes(tuple(design.shape), design.elongation)

    min_radius = pixels(design.min_radius, 2)
    stroke = float(design.outline * scale)
    if design.size_as_filled:
        # Sizing then knows of no stroke, so the least radius has to leave room for the outline's hole.
        min_radius = max(min_radius, (stroke + 1) / shapes.widest_stroke.min())
        stroke = 0.0
    return Recipe(
        design=design,
        scale=scale,
        width=width,
        height=height,
        palette=np.array([ImageColor.getrgb(name) for name in design.foreground], dtype=np.uint8),
        background=np.array(ImageColor.getrgb(design.background), dtype=np.uint8),
        shapes=shapes,
        texture=texture,
        sizes=SizeRules(
            radii=np.array(design.radius) * scale if design.radius else np.array([min(width, height) / 32]),
            variation=float(design.size_variation),
            unevenness=float(design.unevenness),
            giant=float(design.giant),
            min_radius=min_radius,
            stroke=stroke,
            shape_per_item=design.mix_shapes == "items",
            rotation=math.nan if design.rotation == "random" else math.radians(design.rotation),
            colours=len(design.foreground),
        ),
        field=Field(
            x=width / 2,
            y=height / 2,
            half_width=half_width,
            half_height=half_height,
            is_round=design.field == "round",
            gap=gap,
            corners=design.hull_corners or 0,
        ),
        pattern=Pattern(float(design.clumping), design.groups, float(design.regularity)),
        lines=_line_rules(design, scale),
        controls=_controls(design, scale),
    )


def _line_rules(design: Design, scale: float) -> LineRules | None:
    if not design.lines:
        return None
    shortest, longest = design.lines.length
    width = design.lines.width * scale
    return LineRules(shortest * scale, longest * scale, width, clearance=max(2 * width, CLEAR_GAP))


def _controls(design: Design, scale: float) -> dict[str, Control]:
    bounds = {cue: (value, value) for cue, value in design.hold.items()} | design.range | design.vary
    controls: dict[str, Control] = {}
    for cue, (low, high) in bounds.items():
        to_pixels = scale ** LENGTH_POWER[cue]
        controls[cue] = Control(low * to_pixels, high * to_pixels, cue in design.vary, design.first_controlled(cue))
    return controls
