"""The command that teaches an observer."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import numerosity
from numerosity.cli.common import (
    Device,
    DryRun,
    Grid,
    Normalize,
    OutFolder,
    Precision,
    Progress,
    Scale,
    Scheduler,
    Seed,
    Set,
    Untrained,
    Weights,
    announce,
    given,
    single,
    with_expanded_weights,
    with_folder,
)
from numerosity.errors import InputError


def train(
    model: Annotated[
        list[str] | None, Argument(help="mlp, bee, timm:NAME, torchvision:NAME, hf:NAME or FILE.py:FUNCTION.")
    ] = None,
    preset: Annotated[str | None, Option(metavar="transfer", help="A small network, trained to transfer.")] = None,
    on: Annotated[
        list[str] | None, Option(metavar="DESIGN[:SET]", help="What to train on. Repeat it. Default: kajic2023.")
    ] = None,
    test: Annotated[
        list[str] | None, Option(metavar="DESIGN[:SET]", help="What to test on. Default: new images of --on.")
    ] = None,
    task: Annotated[str | None, Option(metavar="bisection|comparison", help="Few or many, or which has more.")] = None,
    start: Annotated[
        str | None,
        Option(metavar="scratch,fine-tuned,frozen", help="One or more. Default: fine-tuned, if it has weights."),
    ] = None,
    split: Annotated[
        str | None, Option(metavar="each,leave-one-out,together", help="How the training sets are used. Default: each.")
    ] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Networks for each training set.")] = None,
    steps: Annotated[int | None, Option(metavar="N", help="The most steps of one training.")] = None,
    weights: Weights = None,
    untrained: Untrained = False,
    keep_weights: Annotated[bool, Option("--keep-weights", help="Save each trained network.")] = False,
    scale: Scale = "cpu",
    seed: Seed = 0,
    out: OutFolder = None,
    size: Annotated[int | None, Option(metavar="PIXELS", help="Image size. Default: the scale's.")] = None,
    normalize: Normalize = None,
    precision: Precision = "auto",
    device: Device = "auto",
    settings: Set = None,
    grid: Grid = None,
    scheduler: Scheduler = None,
    dry_run: DryRun = False,
    progress: Progress = True,
) -> None:
    """Teach an observer few and many, or which has more, and test what transfers."""
    arguments = single(with_expanded_weights(given(train, locals())), "model", "weights")
    if isinstance(arguments.get("weights"), list):
        raise InputError(f"--weights names {len(arguments['weights'])} checkpoints, but `train` takes one. Name one.")
    announce(numerosity.train(**with_folder(arguments, "train", Path(model[0]).name if model else str(preset))))
