"""The settings of particular observers and studies that `train` and `replicate` take, typed for an editor.

Their defaults and ranges are in the pydantic classes that check them. On the command line they are given by `--set`.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from numerosity.observers.networks.training_choices import Optimizer, Schedule, Start
from numerosity.tasks.training import Split, TrainingTask

_OF_EVERY_RUN = ("scale", "seed", "out", "progress")


class SpikingKeywords(TypedDict, total=False):
    """docs/spiking.md explains each."""

    duration: int
    impulse_probability: float
    threshold: float
    rest: float
    reset: float
    lower_bound: float | None
    refractory: int
    voltage_tau: float
    current_tau: float
    connections: Literal["redrawn", "fixed"]
    weight_mean: float
    weight_variance: float
    inhibition: float
    input_range: float
    output_range: float
    depression: float
    potentiation: float
    trace_tau: float
    trace_scale: float
    traces_additive: bool
    weight_bounds: tuple[float, float]


class ConditioningKeywords(TypedDict, total=False):
    """docs/bee.md explains each."""

    cue: str
    noise: float
    first_weight: float
    first_weight_sd: float
    temperature: float
    band: str
    bees: int
    criterion: float
    window: int
    least_trials: int
    most_trials: int
    refreshers: int
    test_choices: int
    cue_max: float | None


class TrainKeywords(SpikingKeywords, ConditioningKeywords, total=False):
    """Those of the spiking network, of the bee and of its cards. The counter and the cue observers have `noise`."""

    rule: Literal["more", "less"]
    pass_mark: float
    counts: str | Path
    panels: Literal[1, 2]
    column: str | list[str] | dict[str, str]
    equally_wide: bool


class Kajic2023Keywords(TypedDict, total=False):
    """They are the options of `train`."""

    task: TrainingTask
    few: int | Sequence[int]
    many: int | Sequence[int]
    probes: int | Sequence[int]
    start: Start | Sequence[Start]
    split: Split | Sequence[Split]
    seeds: int
    images: int
    test_images: int
    steps: int
    stop_early: bool
    optimizer: Optimizer
    learning_rate: float
    momentum: float
    l2: float
    schedule: Schedule
    compile: bool
    keep_weights: bool


class Zhou2022Keywords(SpikingKeywords, total=False):
    runs: int
    per_numerosity: int
    per_digit: int
    digits: str | Path
    labels: str | Path
    label_column: str | None
    stdp: bool
    stdp_images: int
    sweep_runs: int
    sweep_strengths: Sequence[float]
    sweep_ranges: Sequence[float]


class ReplicateKeywords(Kajic2023Keywords, Zhou2022Keywords, ConditioningKeywords, total=False):
    """Each study refuses those of the others."""


def given_options(function: Callable[..., Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options that differ from their defaults, with the `**settings`, less those that every run has.

    What is left out keeps the default of the model, the scale or the study, and is not refused by one that lacks it.
    """
    given = {}
    for name, parameter in inspect.signature(function).parameters.items():
        value = arguments[name]
        if parameter.kind is parameter.VAR_KEYWORD:
            given.update(value)
        elif parameter.default is not parameter.empty and name not in _OF_EVERY_RUN:
            is_default = value is parameter.default or (isinstance(value, str) and value == parameter.default)
            if value is not None and not is_default:
                given[name] = value
    return given
