"""The trials of a bisection (few or many?) or of a comparison (which has more?), drawn from a design."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from numerosity.analysis.confounds import sides_by_side
from numerosity.designs.building import build
from numerosity.designs.load import read_design
from numerosity.designs.pairs import IntermixedSet, PairSet, count_pairs
from numerosity.designs.schema import Count, Design, listed
from numerosity.designs.stimulus_set import MAX_BYTES_AT_ONCE, StimulusSet
from numerosity.errors import InputError, names_in
from numerosity.observers.protocol import Lesson
from numerosity.results.cues import FILTER_CUES, JOINT_CUES, MAIN_CUES
from numerosity.settings import Settings
from numerosity.tasks.training import TrainingTask

WORDS = {"bisection": ("few", "many"), "comparison": ("a", "b")}
REPORTED_CUES = (*MAIN_CUES, *FILTER_CUES)
BASELINE_ONLY_CUES = tuple(cue for cue in JOINT_CUES if cue not in REPORTED_CUES)
_CUE_SIDE = 224  # pixels


def _numerosity_list(value: Any) -> Any:
    """From one number, a list, or text with commas."""
    return names_in(value) if isinstance(value, str) else listed(value)


_Numerosities = Annotated[list[Count], BeforeValidator(_numerosity_list)]


class TaskSettings(Settings):
    """What is taught. In a comparison, any two of the three lists' numerosities are compared."""

    task: TrainingTask = "bisection"
    few: _Numerosities = Field(default_factory=lambda: [1, 2], min_length=1)
    many: _Numerosities = Field(default_factory=lambda: [6, 7], min_length=1)
    probes: _Numerosities = Field(default_factory=lambda: [3, 4, 5])
    images: int = Field(100, ge=2, le=100_000)  # of each numerosity in each training set

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if max(self.few) >= min(self.many):
            raise ValueError("Every numerosity in few must be below every one in many")
        return self

    @property
    def numerosities(self) -> list[int]:
        return sorted({*self.few, *self.probes, *self.many})

    @property
    def taught(self) -> list[int]:
        return sorted({*self.few, *self.many}) if self.task == "bisection" else self.numerosities


@dataclass(frozen=True)
class TrialImages:
    """A stimulus set, and the one or two of its images that each trial shows."""

    stimuli: StimulusSet
    shown: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return self.stimuli.counts[self.shown]

    def table(self) -> pd.DataFrame:
        """Each trial's counts and cues. Small images are measured larger, where thin outlines are still whole."""
        cues = self.stimuli.cues(scale=max(1, _CUE_SIDE / self.stimuli.width))
        cues = cues[["count", *REPORTED_CUES, *BASELINE_ONLY_CUES]].assign(count=self.stimuli.counts)
        sides = [cues.iloc[images].reset_index(drop=True) for images in self.shown.T]
        return sides[0] if len(sides) == 1 else sides_by_side(*sides)


def require_images_fit(designs: Iterable[Design], numerosities: int, images: int, side: int) -> None:
    """Refuse sets that are too large to be held in memory as one lesson, without drawing or listing any image.

    Args:
        designs: The sets that one network is trained on together, or one test set.
        numerosities: How many are shown. A design of pairs keeps its own.
        images: For each numerosity in each set.
        side: Of the images as the network sees them, in pixels.
    """
    total, channels = 0, 1
    for design in designs:
        if design.pairs:
            total += 2 * count_pairs(design.model_copy(update={"per_numerosity": [images]}))
        else:
            total += numerosities * images
        if design.in_colour:
            channels = 3
    size = total * side**2 * channels
    if size > MAX_BYTES_AT_ONCE:
        raise InputError(
            f"{total:,} images of {side} px would fill {size / 2**30:,.1f} GB; the limit is 8 GB. "
            "Lower images, test_images or --size, or train on fewer sets together."
        )


def draw_trials(
    design: Design, task: str, numerosities: Sequence[int], images: int, seed: int, sample: str, side: int
) -> TrialImages:
    """A design of pairs keeps its own numerosities. In any other, each image is compared with a random partner."""
    if design.pairs and task == "bisection":
        raise InputError("A design with [pairs] has no few and many. Give --task comparison, or another design.")
    changes = {} if design.pairs else {"numerosities": list(numerosities)}
    stimuli = build(read_design(design, per_numerosity=images, **changes), seed, sample, side)
    if stimuli.width != stimuli.height or isinstance(stimuli, IntermixedSet):
        raise InputError("Training takes square images with one array in each. Change size or intermixed.")
    indices = np.arange(len(stimuli))
    if task == "bisection":
        return TrialImages(stimuli, indices.reshape(-1, 1))
    if isinstance(stimuli, PairSet):
        return TrialImages(stimuli, indices.reshape(-1, 2))
    # Images run through the numerosities in turn, so a step that is no multiple of their number leads to another one.
    random = np.random.default_rng([seed, *sample.encode()])
    period = len(numerosities)
    partner_numerosity = (indices + random.integers(1, period, len(indices))) % period
    partner_repeat = random.integers(images, size=len(indices))
    return TrialImages(stimuli, np.column_stack([indices, partner_repeat * period + partner_numerosity]))


def lesson_from(parts: Sequence[TrialImages], many: Sequence[int]) -> Lesson:
    """Several sets' trials as one lesson, in colour if any of them is."""
    starts = np.cumsum([0, *(len(part.stimuli) for part in parts)])
    in_colour = any(part.stimuli.in_colour for part in parts)
    images = parts[0].stimuli.blank(starts[-1], in_colour)
    for start, part in zip(starts, parts, strict=False):
        # In chunks, since a second copy of all the images could double the memory needed.
        for chunk in part.stimuli.chunks(np.arange(len(part.stimuli))):
            rendered = part.stimuli.render(chunk)
            if in_colour and not part.stimuli.in_colour:
                rendered = rendered[..., None]
            images[start + chunk] = rendered
    shown = np.concatenate([start + part.shown for start, part in zip(starts, parts, strict=False)])
    counts = np.concatenate([part.counts for part in parts])
    if shown.shape[1] == 1:
        return Lesson(images, shown, np.isin(counts[:, 0], many))
    return Lesson(images, shown, counts[:, 1] > counts[:, 0])
