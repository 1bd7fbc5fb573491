"""The one table of cues. docs/cues.md defines each, and the package `cues` measures them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Cue:
    """`kind` is `main` for the cues that papers control, `filter` for those of the whole image, or `other`."""

    name: str
    kind: Literal["main", "filter", "other"]
    length_power: int | None = None  # 2 for an area and 1 for a length. None stays in pixels, as a spectrum does
    zoom_power: float = 0  # of a cue that stays in pixels: it grows by zoom ** this when the image is enlarged
    needs_count: bool = False  # computed from the count, so that with area or hull it would give the count back
    is_scored: bool = False  # whether an audit scores it alone, as it does every main cue and filter
    words: str = ""  # in a sentence, if not its name with spaces
    aliases: tuple[str, ...] = ()  # labs' names for it, in lower case and without spaces or punctuation


CUES = (
    Cue(
        "area",
        "main",
        length_power=2,
        aliases=(
            "totalarea", "surface", "surfacearea", "totalsurface", "totalsurfacearea", "cumulativearea", "cumarea",
            "cumulativesurfacearea", "summedarea", "aggregatesurface", "totaldotarea", "inkarea", "tsa",
        ),
    ),
    Cue(
        "edge_length",
        "main",
        length_power=1,
        aliases=(
            "perimeter", "totalperimeter", "contour", "totalcontour", "contourlength", "edge", "totaledgelength",
            "circumference", "totalcircumference",
        ),
    ),
    Cue("convex_hull", "main", length_power=2, aliases=("hull", "hullarea", "convexhullarea")),
    Cue("density", "main", length_power=0),
    Cue(
        "item_area",
        "main",
        length_power=2,
        needs_count=True,
        aliases=(
            "dotarea", "meandotarea", "averagedotarea", "meanitemarea", "meanarea", "averagearea", "elementarea",
            "individualarea", "itemsurfacearea", "isa",
        ),
    ),
    Cue("spacing", "main", length_power=1),
    Cue("spatial_frequency", "main", zoom_power=2),
    Cue("mean_distance", "other", length_power=1, aliases=("interdotdistance", "interitemdistance")),
    Cue("enclosed_area", "other", length_power=2),
    Cue("dewind_size", "other", length_power=4, needs_count=True, words="DeWind's size"),
    Cue("dewind_spacing", "other", length_power=4, needs_count=True, words="DeWind's spacing"),
    Cue("spatial_frequency_full", "other", zoom_power=2, is_scored=True),
    Cue("contrast_fine", "filter"),
    Cue("contrast_coarse", "filter"),
    Cue("difference_of_gaussians", "filter", words="difference of Gaussians"),
    # The amplitude of sharp edges falls as f^-1.5, and so its mean as 1/√width.
    Cue("spectral_amplitude", "filter", zoom_power=-0.5),
    Cue("bounding_box", "filter", length_power=2),
    Cue("total_variation", "filter", length_power=1),
)  # fmt: skip

CUE_NAMES = tuple(cue.name for cue in CUES)
MEASURED_COLUMNS = ("count", *CUE_NAMES)
"""What is measured from an image, in the order of a table's columns."""
MAIN_CUES = tuple(cue.name for cue in CUES if cue.kind == "main")
FILTER_CUES = tuple(cue.name for cue in CUES if cue.kind == "filter")
SCORED_CUES = tuple(cue.name for cue in CUES if cue.kind != "other" or cue.is_scored)
"""The cues that an observer blind to number is tried with, one at a time."""
CUES_FROM_COUNT = tuple(cue.name for cue in CUES if cue.needs_count)
JOINT_CUES = tuple(cue.name for cue in CUES if not cue.needs_count)
"""The cues that can be had without counting. With item area among them, they would be the count itself."""
LENGTH_POWER = {cue.name: cue.length_power for cue in CUES if cue.length_power is not None}
ZOOM_POWER = LENGTH_POWER | {cue.name: cue.zoom_power for cue in CUES if cue.zoom_power}
"""Measured in pixels, a cue grows by zoom ** this when the image is enlarged. Those not listed stay the same."""
CUE_WORDS = {cue.name: cue.words or cue.name.replace("_", " ") for cue in CUES}
