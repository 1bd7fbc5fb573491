"""The commands that put a network to the test."""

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

_DEFAULT = "timm:resnet18.a1_in1k"
_MODELS = "timm:NAME, torchvision:NAME, hf:NAME or FILE.py:FUNCTION."
Model = Annotated[str, Argument(help=_MODELS)]
Layers = Annotated[list[str] | None, Option(metavar="A,B", help="Layers to record; see `numerosity layers`.")]
Size = Annotated[int | None, Option(metavar="PIXELS", help="Image size. Default: the model's own, or 224.")]
BatchSize = Annotated[int | None, Option(metavar="N", help="Images in each forward pass.")]


def probe(
    model: Annotated[
        list[str] | None,
        Argument(
            help=f"{_MODELS} Also vlm:NAME, cue:NAME, counter, pixels, mlp, spiking or bee. Several are compared."
        ),
    ] = None,
    weights: Annotated[
        list[Path] | None,
        Option(metavar="FILE[:KEY]", help="A checkpoint or folder; KEY picks a set. Repeat it, or give ck/*.pt."),
    ] = None,
    untrained: Untrained = False,
    layers: Layers = None,
    scale: Scale = "cpu",
    seed: Seed = 0,
    out: OutFolder = None,
    tasks: Annotated[
        str | None, Option(metavar="A,B", help="Of tuning, connectedness, comparison, bisection, naming and decoding.")
    ] = None,
    per_cell: Annotated[
        int | None, Option(metavar="N", help="Images a numerosity and set, in place of the scale's.")
    ] = None,
    twin: Annotated[bool, Option(help="Also test an untrained copy.")] = True,
    size: Size = None,
    normalize: Normalize = None,
    precision: Precision = "auto",
    device: Device = "auto",
    batch_size: BatchSize = None,
    settings: Set = None,
    scheduler: Scheduler = None,
    progress: Progress = True,
) -> None:
    """Give an observer every task that it can sit, and say whether it uses number."""
    arguments = with_expanded_weights(given(probe, locals()))
    name = Path(arguments.get("model", [_DEFAULT])[0]).name
    announce(numerosity.probe(**with_folder(single(arguments, "model", "weights"), "probe", name)))


def compare(
    runs: Annotated[list[Path], Argument(metavar="DIR...", help="Folders of runs of probe, or of train.")],
    out: OutFolder = None,
    seed: Annotated[int, Option(help="Has no effect: nothing here is random.")] = 0,
    progress: Annotated[bool, Option(hidden=True)] = True,
) -> None:
    """Set runs side by side, if they saw the same stimuli."""
    announce(numerosity.compare(*runs, **with_folder({"out": out}, "compare")))


def replicate(
    study: Annotated[str, Argument(help="kajic2023, zhou2021, zhou2022, maboudi2021, nasr2019 or kim2021.")],
    model: Annotated[str | None, Option(help=f"In place of the paper's network: {_MODELS}")] = None,
    weights: Weights = None,
    untrained: Untrained = False,
    layers: Layers = None,
    scale: Scale = "cpu",
    seed: Seed = 0,
    out: OutFolder = None,
    size: Size = None,
    normalize: Normalize = None,
    precision: Precision = "auto",
    device: Device = "auto",
    batch_size: BatchSize = None,
    settings: Set = None,
    grid: Grid = None,
    scheduler: Scheduler = None,
    dry_run: DryRun = False,
    progress: Progress = True,
) -> None:
    """Rerun a paper, and set each of its claims beside our figure."""
    announce(numerosity.replicate(**with_folder(given(replicate, locals()), "replicate", study)))


def layers(model: Model = _DEFAULT, size: Size = None) -> None:
    """List the layers of a model that can be recorded."""
    table = numerosity.layers(model, size=size)
    print(table.assign(default=table["default"].map({True: "*", False: ""})).to_string(index=False))
