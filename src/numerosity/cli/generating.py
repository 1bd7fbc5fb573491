"""The commands that make stimuli."""

import tomllib
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import numerosity
from numerosity.cli.common import OutFolder, Progress, announce, with_folder


def generate(
    design: Annotated[str, Argument(help="A TOML file, or a name from `numerosity presets`.")],
    seed: Annotated[int | None, Option(help="In place of the design's own, which is 0 by default.")] = None,
    out: OutFolder = None,
    formats: Annotated[
        str | None, Option(metavar="png,svg,pdf", help="Default: png, and pdf for a design in cm.")
    ] = None,
    paper: Annotated[str, Option(metavar="a4|a3|letter", help="For the PDF of cards.")] = "a4",
    per_numerosity: Annotated[int | None, Option(metavar="N", help="In place of the design's own.")] = None,
    progress: Progress = True,
) -> None:
    """Make stimuli whose controls hold in the pixels."""
    announce(numerosity.generate(**with_folder(locals(), "generate", Path(design).stem)))


def presets(name: Annotated[str | None, Argument(help="Print this preset as a TOML file to edit.")] = None) -> None:
    """List the ready-made designs, or print one."""
    from numerosity.designs.reading import preset_names, preset_text

    if name:
        print(preset_text(name), end="")
        return
    for preset in preset_names():
        print(f"{preset:22}{tomllib.loads(preset_text(preset))['description']}")
