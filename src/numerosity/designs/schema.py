"""The keys of a design, their defaults and their limits."""

import math
from collections.abc import Callable, Iterator
from numbers import Real
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self, TypeVar

from PIL import ImageColor
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_serializer, model_validator

MAX_ITEMS = 500
MAX_IMAGES = 2_000_000
MAX_SIDE = 8192
SIZE_CUES = ("area", "edge_length", "item_area", "dewind_size")  # the other cues are of layout
PATTERN_KEYS = ("clumping", "groups", "regularity")
CONTROL_TABLES = ("hold", "range", "vary")

T = TypeVar("T")


def listed(value: Any) -> Any:
    """A single value stands for a list of one."""
    return [value] if isinstance(value, str | Real) else value


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, PurePath) else value


def _as_bounds(value: Any) -> Any:
    """A single number is both the lower and the upper bound."""
    return (value, value) if isinstance(value, int | float) else value


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("give the lower bound first")
    return bounds


def _colour(name: str) -> str:
    if len(ImageColor.getrgb(name)) > 3:
        raise ValueError("colours must be opaque")
    return name


OneOrMore = Annotated[list[T], BeforeValidator(listed), Field(min_length=1)]
Positive = Annotated[float, Field(gt=0)]
Length = Annotated[float, Field(ge=0)]
Bounds = Annotated[tuple[Positive, Positive], AfterValidator(_ordered)]
Count = Annotated[int, Field(ge=0, le=MAX_ITEMS)]
Colour = Annotated[str, AfterValidator(_colour)]
PairCue = Literal["area", "edge_length", "item_area", "convex_hull", "density", "spacing"]
Cue = Literal[PairCue, "mean_distance", "dewind_size", "dewind_spacing"]
Relation = Literal["congruent", "incongruent", "equal"]
Shape = Literal["circle", "square", "diamond", "triangle", "ellipse", "star"]
Key = Annotated[str, Field(pattern=r"^[a-z0-9]$|^arrow(left|right)$")]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Lines(Section):
    """Lines between pairs of dots. All three kinds give the same dots, so sets can share their positions."""

    kind: Literal["joined", "pins", "hidden"] = "joined"
    count: int = Field(2, ge=1, le=MAX_ITEMS // 2)
    width: Positive
    length: Bounds


class Pairs(Section):
    """Pairs to compare. The design's `numerosities` are then the smaller ones."""

    ratios: OneOrMore[Annotated[float, Field(ge=1, le=MAX_ITEMS)]] | None = None
    larger: OneOrMore[Count] | None = None  # in place of ratios, of which a blank has none
    cues: dict[PairCue, OneOrMore[Relation]] = Field(default_factory=dict)
    cue_ratio: Annotated[Bounds, BeforeValidator(_as_bounds)] = (1.1, 2.0)
    balanced: bool | Literal["jointly"] = False
    intermixed: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.ratios is None) == (self.larger is None):
            raise ValueError("give either ratios, or larger: the numerosities of the other side")
        if self.larger and len(set(self.larger)) < len(self.larger):
            raise ValueError("larger lists a number twice; raise per_numerosity instead")
        if self.cue_ratio[0] <= 1:
            raise ValueError("cue_ratio is the larger value over the smaller, so it must be above 1")
        if self.balanced and (self.cues or 1 in (self.ratios or ())):
            raise ValueError("balanced pairs take no cues and no ratio of 1")
        if self.balanced is True and self.intermixed:
            raise ValueError('these balanced pairs cannot be intermixed; use balanced = "jointly"')
        return self

    @model_serializer(mode="wrap")
    def _without_the_unused_alternative(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """A run is recognised by its design, so a design without `larger` must read as it did before that key."""
        return {key: value for key, value in dump(self).items() if value is not None}


class Experiment(Section):
    """The browser experiment."""

    keys: tuple[Key, Key] = ("f", "j")
    fixation_ms: int = Field(500, ge=0, le=60_000)
    display_ms: int = Field(750, ge=0, le=600_000)  # 0 shows the pair until the answer

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.keys[0] == self.keys[1]:
            raise ValueError("the two keys must differ")
        return self


class Design(Section):
    """What to draw. Lengths are in `units`, and areas in their square."""

    description: str = ""
    numerosities: OneOrMore[Count]
    per_numerosity: OneOrMore[Annotated[int, Field(ge=1, le=MAX_IMAGES)]] = Field(default_factory=lambda: [10])
    seed: int = Field(0, ge=0)

    units: Literal["px", "cm", "deg"] = "px"
    dpi: Positive | None = None
    viewing_distance_cm: Positive | None = None
    size: Annotated[OneOrMore[Positive], Field(max_length=2)] = Field(default_factory=lambda: [224.0])
    background: Colour = "black"
    foreground: OneOrMore[Colour] = Field(default_factory=lambda: ["white"])

    shape: OneOrMore[Shape] = Field(default_factory=lambda: ["circle"])  # type: ignore[arg-type]
    picture: Annotated[str, BeforeValidator(_as_text)] | None = None
    mix_shapes: Literal["items", "images"] = "items"
    elongation: float = Field(1, ge=1, le=10)
    outline: Length = 0
    size_as_filled: bool = False
    rotation: float | Literal["random"] = 0.0
    radius: OneOrMore[Positive] | None = None
    size_variation: float = Field(0, ge=0, le=0.3)
    unevenness: float = Field(0, ge=0, le=5)
    giant: float = Field(1, ge=1, le=20)
    min_radius: Positive | None = None

    field: Literal["square", "round"] = "square"
    margin: Length | None = None
    gap: Positive | None = None
    clumping: float = Field(0, ge=0, le=1)
    groups: int = Field(1, ge=1, le=12)
    regularity: float = Field(0, ge=0, le=1)
    hull_corners: Annotated[int, Field(ge=3, le=12)] | None = None
    lines: Lines | None = None

    hold: dict[Cue, Positive] = Field(default_factory=dict)
    range: dict[Cue, Bounds] = Field(default_factory=dict)
    vary: dict[Cue, Bounds] = Field(default_factory=dict)
    grid: dict[Cue, OneOrMore[Positive]] = Field(default_factory=dict)
    control_from: dict[Cue, Count] = Field(default_factory=dict)

    pairs: Pairs | None = None
    experiment: Experiment = Field(default_factory=lambda: Experiment.model_validate({}))
    positions: str | None = None
    sets: dict[Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")], dict[str, Any]] = Field(
        default_factory=dict
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        problems = [*self._basic_problems(), *self._look_problems(), *self._pattern_problems(), *self._pair_problems()]
        if problems:
            raise ValueError(problems[0])
        return self

    @model_serializer(mode="wrap")
    def _without_rare_defaults(self, dump: Callable[[Self], dict[str, Any]]) -> dict[str, Any]:
        """A run is recognised by its design, and stored designs lack these keys unless they use them."""
        keys = dump(self)
        for key in ("elongation", "giant", *PATTERN_KEYS):
            if getattr(self, key) == Design.model_fields[key].default:
                keys.pop(key, None)
        return keys

    @property
    def controlled(self) -> list[str]:
        return [*self.hold, *self.range, *self.vary, *self.grid]

    @property
    def repeats(self) -> list[int]:
        """How many images (or pairs) each numerosity gets."""
        if len(self.per_numerosity) == 1:
            return self.per_numerosity * len(self.numerosities)
        return list(self.per_numerosity)

    @property
    def most_items(self) -> int:
        """The most items that any image has."""
        most = max(self.numerosities)
        if not self.pairs:
            return most
        if self.pairs.ratios:
            larger_side = math.floor(most * max(self.pairs.ratios) + 0.5)
        else:
            larger_side = max(self.pairs.larger or ())
        return most + larger_side if self.pairs.intermixed else larger_side

    @property
    def in_colour(self) -> bool:
        """Whether the images need three channels. Sets can replace the colours, so ask each set."""
        colours = map(ImageColor.getrgb, [*self.foreground, self.background])
        return bool(self.picture) or any(len(set(channels)) > 1 for channels in colours)

    def first_controlled(self, cue: str) -> int:
        """The fewest items for which this cue's control applies."""
        # Distances need two items. One item is its own hull, which its size already decides.
        defined_from = 1 if cue in SIZE_CUES else 2
        return max(defined_from, self.control_from.get(cue, 0))  # type: ignore[call-overload]

    def _basic_problems(self) -> Iterator[str]:
        for cue in self.controlled:
            if self.controlled.count(cue) > 1:
                yield f"{cue} is in more than one of [hold], [range], [vary] and [grid]; keep one"
        if len(set(self.numerosities)) < len(self.numerosities):
            yield "numerosities lists a number twice; raise per_numerosity instead"
        if len(self.repeats) != len(self.numerosities):
            yield "per_numerosity must be one number, or one for each numerosity"
        if self.units != "px" and not (self.dpi and "size" in self.model_fields_set):
            yield f"lengths in {self.units} need size, and the dpi of the screen or printer"
        if self.units == "deg" and not self.viewing_distance_cm:
            yield "lengths in degrees need viewing_distance_cm"

    def _look_problems(self) -> Iterator[str]:
        if not self.picture and ImageColor.getrgb(self.background) in map(ImageColor.getrgb, self.foreground):
            yield "foreground and background are the same colour, so items would be invisible"
        if self.picture and (self.outline or self.lines or {"shape", "foreground"} & self.model_fields_set):
            yield "a picture has its own shape and colours; remove shape, foreground, outline and [lines]"
        if self.picture and self.elongation > 1:
            yield "a picture keeps its proportions; remove elongation, and stretch the picture itself"
        if self.hull_corners and not {"convex_hull", "density", "dewind_spacing"} & {*self.controlled}:
            yield "hull_corners needs a convex_hull to hold, range or vary"
        if not self.lines:
            return
        if self.shape != ["circle"] or self.outline or self.elongation > 1:
            yield "[lines] join filled circles only; remove shape, elongation and outline"
        if min(self.numerosities) < 2 * self.lines.count:
            yield f"{self.lines.count} lines need {2 * self.lines.count} dots or more in every image"
        changed_by_lines = {"area", "edge_length", "density", "dewind_size"}
        if self.lines.kind == "pins":  # they can stick out of the dots' hull
            changed_by_lines |= {"convex_hull", "dewind_spacing"}
        controlled = set(self.controlled)
        if self.pairs:
            controlled |= set(self.pairs.cues)
        for cue in sorted(changed_by_lines & controlled):
            yield f"lines would change the {cue} that you control; control item_area or spacing instead"

    def _pattern_problems(self) -> Iterator[str]:
        used = [key for key in PATTERN_KEYS if getattr(self, key) != Design.model_fields[key].default]
        if not used:
            return
        controlled = set(self.controlled)
        if self.pairs:
            controlled |= set(self.pairs.cues)
        for cue in sorted(controlled - set(SIZE_CUES)):
            yield f"controlling {cue} moves the items, which would undo {used[0]}; keep one, or set the field by margin"
        if self.pairs and self.pairs.balanced and not self.pairs.intermixed:
            yield f"balanced pairs choose their own layouts; remove {used[0]}"

    def _pair_problems(self) -> Iterator[str]:
        if not self.pairs:
            return
        if 0 in self.numerosities and not self.pairs.larger:
            yield "a blank has no ratio; in [pairs], replace ratios by the other side's counts, as in larger = [1, 2]"
        if 0 in self.numerosities and (self.pairs.cues or self.pairs.balanced):
            yield "a blank has less of every cue, so pairs with 0 take no [pairs.cues] and cannot be balanced"
        if self.pairs.larger and max(self.pairs.larger) <= max(self.numerosities):
            yield f"no number in pairs.larger is above {max(self.numerosities)}; numerosities are the smaller sides"
        if self.pairs.larger and min(self.pairs.larger) <= min(self.numerosities):
            yield f"no numerosity is below {min(self.pairs.larger)} in pairs.larger; for equal numbers use ratios = 1"
        if self.sets or self.grid:
            yield "[pairs] cannot be combined with [sets] or [grid]; make a design for each"
        for cue in self.pairs.cues.keys() & self.hold.keys():
            yield f"{cue} is held, so it cannot differ within a pair; remove it from [hold] or [pairs.cues]"
        if self.pairs.intermixed and (len(self.foreground) != 2 or self.lines):
            yield "intermixed pairs need two foreground colours, and no [lines]"
        if self.pairs.intermixed and {"convex_hull", "density", "spacing"} & self.pairs.cues.keys():
            yield "the colours of an intermixed pair share one layout, so only their sizes can be in [pairs.cues]"
