"""Check what `generate` was asked for, and later measure or write the stimuli.

Those who only render wait for neither pandas nor Matplotlib, so whatever needs them is imported where it is used.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numerosity.designs.building import build
from numerosity.designs.card_layout import DEFAULT_PAPER, PAPERS, lay_out
from numerosity.designs.load import DesignLike, read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.errors import InputError, names_in, require_choice, require_seed

if TYPE_CHECKING:
    from numerosity.results.tables import Tables
    from numerosity.runs.work import Conclusion

FORMATS = ("png", "svg", "pdf")
_PIXELS_FOR_A_PROGRESS_BAR = 2**28


@dataclass(frozen=True)
class Generation:
    """A stimulus set that is known to be feasible, and how it is to be written."""

    images: StimulusSet
    formats: Sequence[str]
    paper: str
    show_progress: bool

    def settings(self) -> dict[str, Any]:
        """All that decides the result."""
        design, recipe = self.images.design, self.images.recipes[0]
        keys = design.model_dump(mode="json")
        if design.picture:  # by content, since the path says nothing about it and may name the user
            keys["picture"] = hashlib.sha256(Path(design.picture).read_bytes()).hexdigest()
        return {
            "seed": design.seed,
            "design": keys,
            "pixels": [recipe.width, recipe.height],
            "pixels_per_unit": recipe.scale,
            "formats": sorted(self.formats),
            "paper": self.paper,
        }

    def measure(self) -> "Conclusion":
        from numerosity.designs.measured import measured_tables

        return self._conclusion(measured_tables(self.images))

    def write(self, folder: Path) -> "Conclusion":
        """Write the images and their exports, and measure them in the same pass."""
        from numerosity.designs.export import write_stimuli
        from numerosity.runs.progress import progress

        images = self.images
        is_large = len(images) * images.width * images.height > _PIXELS_FOR_A_PROGRESS_BAR
        with progress(len(images), self.show_progress and is_large):
            return self._conclusion(write_stimuli(folder, images, self.formats, self.paper))

    def _conclusion(self, measured: "Tables") -> "Conclusion":
        from numerosity.analysis.choices.power import quick_plan
        from numerosity.designs.samples import sample_pictures
        from numerosity.runs.work import Conclusion

        seed = self.images.design.seed
        tables = dict(measured)
        if "pairs" in tables:
            tables |= quick_plan(tables["pairs"], seed)
        tables["samples"], pictures = sample_pictures(self.images)
        facts = {"images": len(self.images), "seed": seed}
        return Conclusion(tables, facts, summary_tables=("controls", "cue_scores"), pictures=pictures)


def prepare_generation(
    source: DesignLike,
    seed: int | None,
    formats: str | Sequence[str] | None,
    paper: str | None,
    per_numerosity: int | None,
    show_progress: bool,
) -> Generation:
    """Raises InputError for anything that could not be drawn or printed. The arguments are those of `generate`."""
    changes = {} if per_numerosity is None else {"per_numerosity": per_numerosity}
    design = read_design(source, **changes)
    # Set even where it is the default, so that the design is written out with its seed.
    design = design.model_copy(update={"seed": design.seed if seed is None else require_seed(seed)})
    wanted = {"png", *(name.lower() for name in names_in(formats or ()))}
    for name in sorted(wanted):
        require_choice("format", name, FORMATS)
    paper = DEFAULT_PAPER if paper is None else paper.lower()
    require_choice("paper", paper, PAPERS)
    cards_by_default = formats is None and design.units == "cm"
    if paper != DEFAULT_PAPER:
        if "pdf" not in wanted and not cards_by_default:
            raise InputError(f"The paper {paper} has no effect, since no cards are made. Add pdf to the formats.")
        wanted.add("pdf")  # to name a paper is to ask for the cards

    images = build(design, design.seed)
    if "pdf" in wanted:
        lay_out(images, paper)  # refuses cards that do not fit
    elif cards_by_default and _cards_fit(images, paper):
        wanted.add("pdf")
    return Generation(images, sorted(wanted), paper, show_progress)


def _cards_fit(images: StimulusSet, paper: str) -> bool:
    try:
        lay_out(images, paper)
    except InputError:
        return False
    return True
