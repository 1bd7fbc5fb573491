"""The types that the public functions' parameters share. The command line is made from those signatures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from numerosity.runs.out import Out


@dataclass(frozen=True)
class OnCommandLine:
    """How a parameter is typed in a terminal, where its annotation does not say."""

    placeholder: str  # stands for its value in the help
    repeats: bool = False  # whether it may be given several times


OutFolder = Annotated[Out | None, OnCommandLine("DIR")]
Names = str | Sequence[str]
"""A list, or text with commas."""
Model = Any
"""A name such as `timm:resnet18`, a `torch.nn.Module`, a function from image and prompt to text, or an observer."""
Layers = Annotated[Names | None, OnCommandLine("A,B", repeats=True)]
Pixels = Annotated[int | None, OnCommandLine("PIXELS")]
Normalize = Annotated[str | None, OnCommandLine("imagenet|none|MEAN,STD")]
Device = Annotated[str | None, OnCommandLine("auto|cpu|cuda|mps")]
Scheduler = Annotated[str | None, OnCommandLine("ADDRESS")]


def without_none(**options: Any) -> dict[str, Any]:
    """The options that were given. What is left out keeps the default of the model, the scale or the study."""
    return {name: value for name, value in options.items() if value is not None}
