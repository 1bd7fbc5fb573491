"""`generate`: stimuli from a design. Nothing is drawn, measured or imported until it is asked for."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from numerosity.api.result import Result
from numerosity.designs.building import build
from numerosity.designs.card_layout import DEFAULT_PAPER, PAPERS, lay_out
from numerosity.designs.load import DesignLike, read_design, to_toml
from numerosity.designs.stimulus_set import Indices, StimulusSet
from numerosity.errors import InputError, names_in, require_choice, require_seed

if TYPE_CHECKING:
    from numerosity.designs.torch_dataset import StimulusDataset
    from numerosity.results.run import Run
    from numerosity.results.tables import Tables
    from numerosity.runs.out import Out

FORMATS = ("png", "svg", "pdf")
_PIXELS_FOR_A_PROGRESS_BAR = 2**28


class Stimuli(Result):
    """A stimulus set. `render` draws it; `stimuli`, `pairs` and the other tables measure it, once."""

    def __init__(self, images: StimulusSet, formats: Sequence[str], paper: str, progress: bool) -> None:
        self.folder = None
        self._images, self._formats, self._paper, self._progress = images, formats, paper, progress

    def __len__(self) -> int:
        return len(self._images)

    @property
    def counts(self) -> np.ndarray:
        """The number of items in each image."""
        return self._images.counts.copy()

    @property
    def design(self) -> str:
        """The design with its seed, as TOML."""
        return to_toml(self._images.design)

    def render(self, indices: Indices | int = slice(None), scale: float = 1.0) -> np.ndarray:
        """uint8 images: (n, height, width) for greys, else (n, height, width, 3). `scale` enlarges them."""
        return self._images.render(indices if isinstance(indices, slice) else np.atleast_1d(indices), scale)

    def dataset(self) -> "StimulusDataset":
        """A torch `Dataset` of images and counts, drawn on demand."""
        if find_spec("torch") is None:
            raise InputError('A dataset needs torch. In your copy of numerosity, run: pip install ".[models]"')
        from numerosity.designs.torch_dataset import StimulusDataset

        return StimulusDataset(self._images)

    @cached_property
    def run(self) -> "Run":  # type: ignore[override]
        from numerosity.designs.measured import measured_tables

        return self._as_run(measured_tables(self._images))

    @property
    def _identity(self) -> tuple[str, dict[str, Any]]:
        design, recipe = self._images.design, self._images.recipes[0]
        keys = design.model_dump(mode="json")
        if design.picture:  # by content, since the path says nothing about it and may name the user
            keys["picture"] = hashlib.sha256(Path(design.picture).read_bytes()).hexdigest()
        return "generate", {
            "seed": design.seed,
            "design": keys,
            "pixels": [recipe.width, recipe.height],
            "pixels_per_unit": recipe.scale,
            "formats": sorted(self._formats),
            "paper": self._paper,
        }

    def _write_own_files(self, folder: Path) -> None:
        from numerosity.designs.export import write_stimuli
        from numerosity.runs.progress import progress

        is_large = len(self) * self._images.width * self._images.height > _PIXELS_FOR_A_PROGRESS_BAR
        with progress(len(self), self._progress and is_large):
            self.run = self._as_run(write_stimuli(folder, self._images, self._formats, self._paper))

    def _as_run(self, tables: "Tables") -> "Run":
        from numerosity.analysis.choices.power import quick_plan
        from numerosity.designs.samples import sample_pictures
        from numerosity.results.run import Run

        samples, pictures = sample_pictures(self._images)
        plan = quick_plan(tables["pairs"], self._images.design.seed) if "pairs" in tables else {}
        run = Run(*self._identity, tables | plan | {"samples": samples}, pictures)
        return self.concluded(run, {"images": len(self), "seed": self._images.design.seed}, ("controls", "cue_scores"))

    def __repr__(self) -> str:
        return f"<Stimuli: {len(self):,} images of {self._images.width}×{self._images.height} px>"


def generate(
    design: DesignLike,
    seed: int | None = None,
    *,
    out: "Out | None" = None,
    formats: str | Sequence[str] | None = None,
    paper: str = DEFAULT_PAPER,
    per_numerosity: int | None = None,
    progress: bool = True,
) -> Stimuli:
    """Make stimuli whose controls hold in the pixels, or raise InputError with what would work.

    Args:
        design: A preset's name, a TOML file, or a dict with the same keys.
        seed: In place of the design's own, which is 0 unless it says otherwise.
        out: A new or empty folder for the images, tables and report. Without it, nothing is written.
        formats: `svg` and `pdf`, beside the PNGs. By default, a design in centimetres gets its PDF of cards.
        paper: `a4`, `a3` or `letter`, for the cards.
        per_numerosity: In place of the design's own.
        progress: Show a progress bar while a large set is written.
    """
    changes = {"per_numerosity": per_numerosity} if per_numerosity is not None else {}
    checked = read_design(design, **changes)
    checked = checked.model_copy(update={"seed": checked.seed if seed is None else require_seed(seed)})
    paper = paper.lower()
    wanted = {name.lower() for name in names_in(formats or ())}
    for name in sorted(wanted):
        require_choice("format", name, FORMATS)
    require_choice("paper", paper, PAPERS)
    cards_by_default = formats is None and checked.units == "cm"
    if paper != DEFAULT_PAPER and "pdf" not in wanted and not cards_by_default:
        raise InputError(f"The paper {paper} has no effect, since no cards are made. Add pdf to the formats.")

    images = build(checked, checked.seed)
    if "pdf" in wanted or cards_by_default:
        try:
            lay_out(images, paper)
            wanted.add("pdf")
        except InputError:
            # Cards that nobody asked for are left out if they do not fit. To name a paper is to ask for them.
            if "pdf" in wanted or paper != DEFAULT_PAPER:
                raise
    stimuli = Stimuli(images, sorted({"png", *wanted}), paper, progress)
    if out is not None:
        stimuli.save(out)
    return stimuli
