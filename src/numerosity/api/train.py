"""`train`: teach observers few and many, or which has more, and test what transfers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from numerosity.api.parameters import Device, Model, Normalize, OnCommandLine, OutFolder, Pixels, Scheduler
from numerosity.api.result import Result
from numerosity.api.setting_keywords import TrainKeywords, given_options
from numerosity.choices import SCALES, Precision, Scale
from numerosity.errors import require_choice, require_seed
from numerosity.observers.networks.training_choices import Optimizer, Schedule, Start
from numerosity.results.dry_run import DryRun
from numerosity.tasks.training import Split, TrainingPreset, TrainingTask

if TYPE_CHECKING:
    from pandas import DataFrame

_Design = str | Path | Mapping[str, Any]
Designs = Annotated[_Design | Sequence[_Design] | None, OnCommandLine("DESIGN[:SET]", repeats=True)]
Numerosities = Annotated[int | Sequence[int] | None, OnCommandLine("N,N")]


class TrainingResult(Result):
    """The tables of `train`, which docs/train.md explains. Those of the bee are in docs/bee.md."""

    transfer: "DataFrame"
    curves: "DataFrame"
    verdicts: "DataFrame"
    networks: "DataFrame"
    trials: "DataFrame"
    history: "DataFrame"
    inversions: "DataFrame"
    tukey: "DataFrame"
    cue_trends: "DataFrame"
    embeddings: "DataFrame"
    grid: "DataFrame"


def train(
    model: Annotated[Model, OnCommandLine("MODEL", repeats=True)] = None,
    *,
    preset: TrainingPreset | None = None,
    on: Designs = None,
    test: Designs = None,
    task: TrainingTask | None = None,
    few: Numerosities = None,
    many: Numerosities = None,
    probes: Numerosities = None,
    start: Start | Sequence[Start] | None = None,
    split: Split | Sequence[Split] | None = None,
    seeds: int | None = None,
    images: int | None = None,
    test_images: int | None = None,
    steps: int | None = None,
    stop_early: bool | None = None,
    optimizer: Optimizer | None = None,
    learning_rate: float | None = None,
    momentum: float | None = None,
    l2: float | None = None,
    batch_size: int | None = None,
    schedule: Schedule | None = None,
    grid: Annotated[Mapping[str, Sequence[Any]] | None, OnCommandLine("NAME=A,B", repeats=True)] = None,
    weights: Annotated[str | Path | None, OnCommandLine("FILE[:KEY]")] = None,
    untrained: bool = False,
    keep_weights: bool | None = None,
    scale: Scale = "cpu",
    seed: int = 0,
    out: OutFolder = None,
    size: Pixels = None,
    normalize: Normalize = None,
    precision: Precision = "auto",
    device: Device = "auto",
    compile: bool | None = None,
    scheduler: Scheduler = None,
    dry_run: bool = False,
    progress: bool = True,
    **settings: Unpack[TrainKeywords],
) -> TrainingResult | DryRun:
    """Teach an observer few and many, or which has more, and test what transfers.

    Args:
        model: `mlp`, `timm:NAME`, `counter`, `bee`, or any other model that `probe` takes and that is not only asked
            in words. Several may be given. A module or a trainable object is copied, never changed.
        preset: A model, designs and settings that were chosen together. Any other option overrides it.
        on: The designs to train on: presets, files or dicts. Each of their sets is a training set, and `DESIGN:SET`
            picks one. By default, the six types of `kajic2023`.
        test: The designs to test on. By default, new images of the training sets.
        task: Few or many, or which of two images has more. By default, `comparison` only for a design of pairs.
        few: The numerosities that are taught as few. By default, the design's smallest.
        many: Those that are taught as many. By default, its largest.
        probes: Those that are tested too. By default, the design's numerosities between few and many.
        start: One or more. `frozen` fits only a readout. By default, a network that has weights is `fine-tuned`.
        split: One or more ways to use the training sets. By default, there is an observer for `each`.
        seeds: The observers for each training set. By default, the scale decides.
        images: The training images of each numerosity in each set. By default, the scale decides.
        test_images: The test images of each numerosity in each set. By default, the scale decides.
        steps: The most steps of one training. By default, the scale decides.
        stop_early: End a training once it has converged. By default, the scale decides.
        optimizer: How a network's weights are updated. docs/train.md has the defaults of this and the next five.
        learning_rate: That of the optimizer, or of the bee.
        momentum: That of SGD.
        l2: The weight of the L2 penalty, or AdamW's weight decay.
        batch_size: The trials in one step.
        schedule: How the learning rate changes over the steps.
        grid: Values to try for a setting. The best is chosen on validation images.
        weights: A checkpoint that replaces the pretrained weights.
        untrained: Start from random weights, as `start="scratch"` does.
        keep_weights: Save each trained network.
        scale: `smoke` takes seconds, `cpu` trains at 64 px until convergence, and `paper` has the published sizes.
        seed: Decides the images, the first weights and the order of the trials.
        out: A new or empty folder. The same call resumes a run that was stopped, and retries failed jobs.
        size: The width of the images. By default, the scale's for a network, and any other observer's own.
        normalize: How pixels are scaled for a network. By default, as the model itself asks.
        precision: `auto` uses bfloat16 where it is fast and agrees with float32.
        device: Where to compute.
        compile: Use `torch.compile`. By default, only for long trainings on a GPU.
        scheduler: A Dask scheduler whose workers run the jobs.
        dry_run: Count the jobs and time a few steps, and train nothing.
        progress: Show a progress bar.
        **settings: A setting of the counter, a cue observer, the spiking network or the bee, such as `noise=0.3`.

    Returns:
        The error and the curve's shape for each training set and test set in `transfer`, and each observer's verdict
        in `verdicts`. A dry run returns the number of jobs and their time.

    Example:
        >>> import numerosity
        >>> sets = {"on": "kajic2023:constant-size", "test": "kajic2023:constant-circumference"}
        >>> result = numerosity.train("cue:area", **sets, noise=0, scale="smoke", progress=False)
        >>> result.transfer["shape"].item()
        'inverted'
    """
    given = given_options(train, locals())
    require_choice("scale", scale, SCALES)
    from numerosity.api.execute import execute
    from numerosity.tasks.training.dry_run import time_jobs
    from numerosity.tasks.training.work import training_work

    work = training_work(scale, require_seed(seed), given, progress)
    if dry_run:
        return time_jobs(work, progress)
    return execute(work, TrainingResult, out, progress)
