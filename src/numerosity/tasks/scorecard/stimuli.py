"""The scorecard's images. Each belongs to a family, and is asked about by a readout that never saw that family.

Their geometry does not depend on the size at which they are shown, so every observer takes the same test.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count

import numpy as np
import pandas as pd

from numerosity.cues.measure import measure
from numerosity.designs.building import build
from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.errors import InputError
from numerosity.stimuli.displays import Displays
from numerosity.stimuli.raster import draw

FAMILIES = ("shape", "outline", "polarity", "size")
NUMEROSITIES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 15, 18)
SPREAD_FROM = 5  # the least number whose hull is varied apart from it
_PRESET = "scorecard-pairs"
_POINTED = ("triangle", "star")
_STROKE = 2.0  # of an outline, in pixels
_SHRINK = 0.7  # the radius of an item of the family `size`, against its usual one
_TRIES = 5


@dataclass(frozen=True)
class FamilyImages:
    displays: Displays
    counts: np.ndarray
    family: np.ndarray  # one of FAMILIES, or plain
    is_pointed: np.ndarray

    def __len__(self) -> int:
        return len(self.counts)

    def training_mask(self, family: str) -> np.ndarray:
        """The images that have nothing of this family. Any family can have pointed shapes."""
        return ~self.is_pointed if family == "shape" else self.family != family

    def render(self, indices: np.ndarray, size: int, as_ink: bool = False) -> np.ndarray:
        """With `as_ink`, items are light on dark in every family, as the cues are measured."""
        images = np.zeros((len(indices), size, size), dtype=np.uint8)
        for family in np.unique(self.family[indices]):
            places = np.flatnonzero(self.family[indices] == family)
            displays = self.displays.take(indices[places])
            if family == "size":
                displays.items["radius"] *= _SHRINK
            stroke = _STROKE if family == "outline" else 0.0
            draw(replace(displays, stroke=stroke), images, places, size / displays.width)
            if family == "polarity" and not as_ink:
                images[places] = ~images[places]
        return images

    @cached_property
    def cues(self) -> pd.DataFrame:
        parts = np.array_split(np.arange(len(self)), 1 + len(self) // 256)
        table = pd.concat([measure(self.render(part, self.displays.width, as_ink=True)) for part in parts])
        return table.assign(count=self.counts).reset_index(drop=True)


@lru_cache(maxsize=2)
def singles(per_numerosity: int, seed: int) -> FamilyImages:
    """What readouts are fitted on, and what bisection, naming and decoding are tested on."""
    design = read_design(
        _PRESET,
        pairs=None,
        numerosities=NUMEROSITIES,
        per_numerosity=per_numerosity,
        vary={"area": [900, 3600], "convex_hull": [13000, 24000]},
        control_from={"convex_hull": SPREAD_FROM},
    )
    stimuli = StimulusSet(design, seed, "singles")
    displays, is_pointed = _geometry(stimuli)
    family = np.array(["plain", "plain", *FAMILIES[1:]], dtype=object)[stimuli.repeats % 5]
    family[(family == "plain") & is_pointed] = "shape"
    return FamilyImages(displays, stimuli.counts, family, is_pointed)


@lru_cache(maxsize=2)
def pairs(number: int, seed: int) -> FamilyImages:
    """Images 2p and 2p + 1 are the sides of pair p. They are balanced as a whole, before the families' styles."""
    design = read_design(_PRESET, per_numerosity=max(25, number // 16))
    for attempt in count(1):
        try:
            stimuli = build(design, seed, f"pairs-{attempt}")
            break
        except InputError:  # an unlucky draw of candidates
            if attempt == _TRIES:
                raise
    displays, is_pointed = _geometry(stimuli)
    order = np.random.default_rng(seed).permutation(len(stimuli) // 2)[:number]
    family = np.resize(np.array(FAMILIES[1:], dtype=object), number)
    has_pointed_side = (is_pointed[::2] | is_pointed[1::2])[order]
    family[np.flatnonzero(has_pointed_side)[: number // 4]] = "shape"
    images = (2 * order[:, None] + np.arange(2)).ravel()
    return FamilyImages(displays.take(images), stimuli.counts[images], family.repeat(2), is_pointed[images])


def _geometry(stimuli: StimulusSet) -> tuple[Displays, np.ndarray]:
    """The displays, and whether each has pointed shapes. All the items of a display have one shape."""
    ((_, displays, _),) = stimuli.displays()
    first_items = displays.starts[:-1]
    shapes = np.array(stimuli.design.shape)[displays.items["shape"][first_items]]
    return displays, np.isin(shapes, _POINTED)
