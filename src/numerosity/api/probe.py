"""`probe` and `layers`: the functions that put an observer to the test."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from numerosity.api.parameters import (
    Device,
    Layers,
    Model,
    Names,
    Normalize,
    OnCommandLine,
    OutFolder,
    Pixels,
    Scheduler,
    without_none,
)
from numerosity.api.result import Result
from numerosity.api.setting_keywords import SpikingKeywords
from numerosity.choices import Precision, Scale
from numerosity.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

    from numerosity.results.run import Run

DEFAULT_MODEL = "timm:resnet18.a1_in1k"


class ObserverSettings(SpikingKeywords, total=False):
    """The settings of particular observers. docs/observers.md describes them."""

    cache: str | Path | None  # of a model that is asked in words
    noise: float  # of `counter`, `cue:NAME` and `bee`
    # Of `bee`:
    cue: str
    learning_rate: float
    first_weight: float
    first_weight_sd: float
    temperature: float


class ProbeResult(Result):
    """The tables of `probe`. docs/probe.md and docs/scorecard.md say which task has which."""

    layers: "DataFrame"
    scorecard: "DataFrame"
    challenge: "DataFrame"
    challenge_layers: "DataFrame"
    challenge_looks: "DataFrame"
    challenge_estimates: "DataFrame"
    counterexamples: "DataFrame"
    trials: "DataFrame"
    coefficients: "DataFrame"
    by_ratio: "DataFrame"
    bisection: "DataFrame"
    bisection_curves: "DataFrame"
    bisection_transfer: "DataFrame"
    naming: "DataFrame"
    by_count: "DataFrame"
    decoding: "DataFrame"
    tuning: "DataFrame"
    units: "DataFrame"
    tuning_curves: "DataFrame"
    tuning_fits: "DataFrame"
    tuning_widths: "DataFrame"
    sample_size: "DataFrame"
    connectedness: "DataFrame"
    connectedness_checks: "DataFrame"
    connectedness_curves: "DataFrame"
    connectedness_preferences: "DataFrame"
    samples: "DataFrame"
    stimulus_cues: "DataFrame"
    comparison: "DataFrame"  # of several models, in place of most of the others


def probe(
    model: Annotated[Model, OnCommandLine("MODEL...", repeats=True)] = DEFAULT_MODEL,
    *,
    weights: Annotated[str | Path | Sequence[str | Path] | None, OnCommandLine("FILE", repeats=True)] = None,
    untrained: bool = False,
    layers: Layers = None,
    scale: Scale = "cpu",
    seed: int = 0,
    out: OutFolder = None,
    tasks: Annotated[Names | None, OnCommandLine("A,B", repeats=True)] = None,
    per_cell: Annotated[int | None, OnCommandLine("N")] = None,
    twin: bool = True,
    count_layer: Annotated[str | None, OnCommandLine("LAYER")] = None,
    size: Pixels = None,
    normalize: Normalize = None,
    precision: Precision = "auto",
    device: Device = "auto",
    batch_size: Annotated[int | None, OnCommandLine("N")] = None,
    scheduler: Scheduler = None,
    resume: bool = False,
    progress: bool = True,
    **settings: Unpack[ObserverSettings],
) -> ProbeResult:
    """Give an observer every task that it supports, and say whether it uses number or a cue.

    Args:
        model: `timm:NAME`, `torchvision:NAME`, `hf:NAME`, `vlm:NAME`, `FILE.py:FUNCTION`, or a built-in observer such
            as `counter`, `cue:NAME`, `pixels`, `mlp`, `spiking` or `bee`. In Python, also a `torch.nn.Module` (which
            is copied and never changed), a function from image and prompt to text, or an observer that you wrote.
            Several give a run for each, and their comparison.
        weights: A checkpoint to load in place of the pretrained weights: a file, `FILE:KEY` for one of its sets of
            weights, or a folder from `save_pretrained`. Several, or a pattern, give a run for each.
        untrained: Use random weights.
        layers: The layers to record, as `numerosity layers` names them. By default, the ends of the model's stages.
        scale: `smoke` (seconds, no real answer), `cpu` (minutes) or `paper` (the published sample sizes).
        seed: Decides the stimuli, the random weights and the resampling.
        out: A new or empty folder for the tables and the report. The same call resumes a run that was stopped.
        tasks: Only these tasks, of `challenge`, `comparison`, `bisection`, `naming`, `decoding`, `tuning` and
            `connectedness`.
        per_cell: Images of each numerosity in each set of tuning and connectedness, in place of the scale's.
        twin: Also test an untrained copy of a network. It takes connectedness only at `paper` scale.
        count_layer: A counting network's output, which the challenge then takes in place of a readout: one unit that
            gives the count, or a logit for each count. It must be among `layers`.
        size: The images' width. By default the model's usual one, or 224.
        normalize: How a network's input is scaled. By default as in its training, or not at all if that is unknown.
        precision: `auto` uses bf16 where it is fast and agrees with fp32.
        device: Where a network computes.
        batch_size: Images in each forward pass.
        scheduler: The address of a Dask scheduler, whose workers then probe a model each.
        resume: Reuse the work in `out` for a function or a learner in a file, which cannot show that it is still the
            same model. Otherwise such a folder is refused.
        progress: Show a progress bar.
        **settings: A setting of a particular observer, such as `noise=0.2` or `cache=FILE`.

    Returns:
        The `scorecard`, with the overturn ratio and the verdict, a row of `layers` for each layer, and each task's
        tables. For several models, their `comparison`.

    Example:
        >>> import numerosity
        >>> result = numerosity.probe("counter", tasks="comparison", scale="smoke", size=64, progress=False)
        >>> result.scorecard["subject"].tolist()
        ['model', 'cues']
    """
    from numerosity.api.execute import execute
    from numerosity.tasks.probe import ProbeSettings, expanded_weights, probe_work
    from numerosity.tasks.probe_many import probe_many_work

    test = ProbeSettings.checked(scale, seed, tasks, per_cell, twin, count_layer)
    if not isinstance(resume, bool):
        raise InputError(f"resume must be true or false, not {resume!r}.")
    weights = expanded_weights(weights)
    # An observer refuses the options that it lacks, so it gets only those that are not at their defaults.
    options = without_none(
        **settings,
        weights=weights,
        untrained=untrained or None,
        layers=layers,
        size=size,
        normalize=normalize,
        precision=None if precision == "auto" else precision,
        device=None if device == "auto" else device,
        batch_size=batch_size,
    )
    if scheduler or isinstance(model, list | tuple) or isinstance(weights, list | tuple):
        work = probe_many_work(model, options, test, probe_job, scheduler, progress, resume)
    else:
        work = probe_work(model, options, test, resume)
    return execute(work, ProbeResult, out, progress)


def probe_job(settings: dict[str, Any], attachments: Mapping[str, Any], checkpoint: Path | None) -> "Run":
    """One of several models. Its result is a whole run, which only the executor can make."""
    from numerosity.tasks.probe_many import job_arguments

    return probe(**job_arguments(settings, attachments), progress=False).run


def layers(model: Annotated[Model, OnCommandLine("MODEL")] = DEFAULT_MODEL, *, size: Pixels = None) -> "DataFrame":
    """List the layers of a network that `probe` can record.

    Args:
        model: `timm:NAME`, `torchvision:NAME`, `hf:NAME`, `FILE.py:FUNCTION`, or in Python a `torch.nn.Module`.
        size: The images' width. By default the model's usual one, or 224.

    Returns:
        A row for each layer, with its shape and whether it is recorded by default.

    Example:
        >>> import numerosity
        >>> table = numerosity.layers("torchvision:resnet18", size=64)
        >>> "layer4" in table["layer"].tolist()
        True
    """
    from numerosity.observers.registry import network_layers

    return network_layers(model, size)
