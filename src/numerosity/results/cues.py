"""The one table of cues. docs/cues.md defines each, and the package `cues` measures them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Cue:
    """`kind` is `main` for the cues that papers control, `filter` for those of the whole image, or `other`."""

    name: str
    kind: Literal["main", "filter", "other"]
    length_power: int | None = None  # 2 for an area and 1 for a length. None stays in pixels, as a spectrum does
    needs_count: bool = False  # computed from the count, so that with area or hull it would give the count back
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
    Cue("spatial_frequency", "main"),
    Cue("mean_distance", "other", length_power=1, aliases=("interdotdistance", "interitemdistance")),
    Cue("enclosed_area", "other", length_power=2),
    Cue("dewind_size", "other", length_power=4, needs_count=True),
    Cue("dewind_spacing", "other", length_power=4, needs_count=True),
    Cue("spatial_frequency_full", "other"),
    Cue("contrast_fine", "filter"),
    Cue("contrast_coarse", "filter"),
    Cue("difference_of_gaussians", "filter"),
    Cue("spectral_amplitude", "filter"),
    Cue("bounding_box", "filter", length_power=2),
    Cue("total_variation", "filter", length_power=1),
)  # fmt: skip

CUE_NAMES = tuple(cue.name for cue in CUES)
MEASURED_COLUMNS = ("count", *CUE_NAMES)
"""What is measured from an image, in the order of a table's columns."""
MAIN_CUES = tuple(cue.name for cue in CUES if cue.kind == "main")
FILTER_CUES = tuple(cue.name for cue in CUES if cue.kind == "filter")
CUES_FROM_COUNT = tuple(cue.name for cue in CUES if cue.needs_count)
JOINT_CUES = tuple(cue.name for cue in CUES if not cue.needs_count)
"""The cues that can be had without counting. With item area among them, they would be the count itself."""
LENGTH_POWER = {cue.name: cue.length_power for cue in CUES if cue.length_power is not None}
