"""`generate`: stimuli from a design. Nothing is drawn, measured or imported until it is asked for."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from numerosity.api.parameters import Names, OnCommandLine, OutFolder
from numerosity.api.result import Result
from numerosity.errors import InputError

if TYPE_CHECKING:
    from numpy import ndarray
    from pandas import DataFrame

    from numerosity.designs.torch_dataset import StimulusDataset
    from numerosity.results.run import Run
    from numerosity.runs.work import Conclusion
    from numerosity.tasks.generate import Generation


class Stimuli(Result):
    """A stimulus set. `render` draws it. The first use of a table measures it, once."""

    stimuli: "DataFrame"
    controls: "DataFrame"
    trends: "DataFrame"
    samples: "DataFrame"
    # Only a design of pairs has these.
    pairs: "DataFrame"
    cue_scores: "DataFrame"
    plan: "DataFrame"
    power: "DataFrame"
    power_curve: "DataFrame"

    def __init__(self, generation: "Generation") -> None:
        self.folder = None
        self._generation = generation
        self._images = generation.images

    def __len__(self) -> int:
        return len(self._images)

    @property
    def counts(self) -> "ndarray":
        """The number of items in each image."""
        return self._images.counts.copy()

    @property
    def design(self) -> str:
        """The design with its seed, as TOML."""
        from numerosity.designs.load import to_toml

        return to_toml(self._images.design)

    def render(self, indices: "int | Sequence[int] | ndarray | slice" = slice(None), scale: float = 1.0) -> "ndarray":
        """Draw some of the images.

        Args:
            indices: Which images. By default, all of them.
            scale: How many times larger than the design's size they are drawn.

        Returns:
            A uint8 array: (images, height, width) if every colour is a grey, and otherwise (images, height, width, 3).
        """
        import numpy as np

        return self._images.render(indices if isinstance(indices, slice) else np.atleast_1d(indices), scale)

    def dataset(self) -> "StimulusDataset":
        """A torch `Dataset` of images and counts, drawn on demand."""
        if find_spec("torch") is None:
            raise InputError('A dataset needs torch. In your copy of numerosity, run: pip install ".[models]"')
        from numerosity.designs.torch_dataset import StimulusDataset

        return StimulusDataset(self._images)

    @cached_property
    def run(self) -> "Run":  # type: ignore[override]
        return self._concluded(self._generation.measure())

    @property
    def _identity(self) -> tuple[str, dict[str, Any]]:
        return "generate", self._generation.settings()

    def _write_stimuli(self, folder: Path) -> None:
        """The images are measured while they are written, so that each is placed only once."""
        self.run = self._concluded(self._generation.write(folder))

    def _concluded(self, conclusion: "Conclusion") -> "Run":
        from numerosity.api.execute import concluded

        return concluded("generate", "generate", self._generation.settings(), conclusion)

    def __repr__(self) -> str:
        return f"<Stimuli: {len(self):,} images of {self._images.width}×{self._images.height} px>"


def generate(
    design: str | Path | Mapping[str, Any],
    seed: int | None = None,
    *,
    out: OutFolder = None,
    formats: Annotated[Names | None, OnCommandLine("png,svg,pdf")] = None,
    paper: Literal["a4", "a3", "letter"] | None = None,
    per_numerosity: Annotated[int | None, OnCommandLine("N")] = None,
    progress: bool = True,
) -> Stimuli:
    """Make stimuli whose controls hold in the pixels.

    A design that cannot be drawn raises `InputError`, which says what would work.

    Args:
        design: A name from `numerosity presets`, a TOML file, or in Python a dict with the same keys.
        seed: In place of the design's seed, which is 0 unless it says otherwise.
        out: A new or empty folder for the images, the tables and the report.
        formats: What is written beside the PNG images. By default, a design in centimetres gets its PDF of cards.
        paper: The sheet that the cards are printed on. By default, A4.
        per_numerosity: In place of the design's number of images for each numerosity.
        progress: Show a progress bar while a large set is written.

    Returns:
        The stimulus set. `render` gives its images, and the table `stimuli` has the cues of each.

    Example:
        >>> import numerosity
        >>> dots = numerosity.generate({"numerosities": [2, 8], "per_numerosity": 1, "hold": {"area": 600}})
        >>> dots.render().shape
        (2, 224, 224)
        >>> dots.stimuli["area"].round(-1).tolist()
        [600.0, 600.0]
    """
    from numerosity.tasks.generate import prepare_generation

    stimuli = Stimuli(prepare_generation(design, seed, formats, paper, per_numerosity, progress))
    if out is not None:
        stimuli.save(out)
    return stimuli
