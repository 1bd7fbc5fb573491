"""`probe` and `layers`: the functions that put an observer to the test."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from numerosity.api.result import Result
from numerosity.choices import SCALES
from numerosity.errors import InputError, names_in, require_choice, require_seed
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.weight_files import checkpoints_in
from numerosity.observers.protocol import kind_of
from numerosity.observers.registry import open_observer
from numerosity.runs.out import Out
from numerosity.tasks.connectedness import Connectedness
from numerosity.tasks.plan import Plan, Task
from numerosity.tasks.probe import run_plan
from numerosity.tasks.scorecard import PARTS, Scorecard
from numerosity.tasks.tuning import Tuning

DEFAULT_MODEL = "timm:resnet18.a1_in1k"
MAX_PER_CELL = 10_000
# Images a cell: tuning, connectedness discovery, connectedness test.
_SIZES = {"smoke": (3, 4, 2), "cpu": (20, 100, 80), "paper": (50, 1000, 1000)}
_SCORECARD = {"smoke": (15, 48), "cpu": (120, 400), "paper": (400, 1600)}  # single images a numerosity, and pairs
_RECORDED = ("tuning", "connectedness")


def probe(
    model: Any = DEFAULT_MODEL,
    *,
    weights: str | Path | Sequence[str | Path] | None = None,
    untrained: bool = False,
    layers: str | Sequence[str] | None = None,
    scale: str = "cpu",
    seed: int = 0,
    out: Out | None = None,
    tasks: str | Sequence[str] | None = None,
    per_cell: int | None = None,
    twin: bool = True,
    scheduler: str | None = None,
    resume: bool = False,
    progress: bool = True,
    **options: Any,
) -> Result:
    """Give an observer every task that it can sit, and say whether it uses number or a cue.

    Args:
        model: `timm:NAME`, `torchvision:NAME`, `hf:NAME`, `vlm:NAME`, `FILE.py:FUNCTION`, a built-in observer, a
            `torch.nn.Module` (which is copied and never changed), a function from image and prompt to text, or an
            observer of your own. A list gives a run for each, and their comparison.
        weights: A checkpoint to load in place of the pretrained weights: a file, `FILE:KEY` for one of its sets of
            weights, or a folder from `save_pretrained`. A list or a pattern gives a run for each.
        untrained: Use random weights.
        layers: Names from `layers(model)`. By default, the ends of the model's stages.
        scale: `smoke` (seconds, no real answer), `cpu` (minutes) or `paper` (the published sample sizes).
        seed: Decides the stimuli, the random weights and the resampling.
        out: A new or empty folder for the tables and the report. Without it, nothing is written.
            The same call resumes a run that was stopped.
        tasks: Some of `tuning`, `connectedness`, `comparison`, `bisection`, `naming` and `decoding`.
        per_cell: Images of each numerosity in each set of tuning and connectedness, in place of the scale's.
        twin: Also test an untrained copy of a network. It sits connectedness only at `paper` scale.
        scheduler: The address of a Dask scheduler, whose workers then probe a model each.
        resume: Reuse the work in `out` for a function or a learner in a file, which cannot show that it is still the
            same model. Otherwise such a folder is refused.
        progress: Show a progress bar.
        **options: `size`, `normalize`, `precision`, `device`, `batch_size`, and a built-in observer's settings.
    """
    require_choice("scale", scale, SCALES)
    if per_cell is not None and not 2 <= per_cell <= MAX_PER_CELL:
        raise InputError(f"--per-cell must be from 2 to {MAX_PER_CELL:,}, not {per_cell}.")
    names = [] if tasks is None else names_in(tasks) or [""]
    for name in names:
        require_choice("task", name, (*_RECORDED, *PARTS["recordable"]))
    if not isinstance(resume, bool):
        raise InputError(f"resume must be true or false, not {resume!r}.")
    if weights:
        checkpoints = checkpoints_in(weights)
        is_one = len(checkpoints) == 1 and not isinstance(weights, list | tuple)
        weights = checkpoints[0] if is_one else checkpoints
    options |= {"weights": weights, "untrained": untrained or None, "layers": layers}
    options = {name: value for name, value in options.items() if value is not None}
    seed = require_seed(seed)
    if scheduler or isinstance(model, list | tuple) or isinstance(weights, list | tuple):
        from numerosity.tasks.probe_many import probe_many

        options |= {"scale": scale, "seed": seed, "tasks": names or None, "per_cell": per_cell, "twin": twin}
        return probe_many(model, options, out, scheduler, progress, resume)
    opened = open_observer(model, options, seed)
    kind = str(kind_of(opened.observer))
    possible = [*(_RECORDED if kind == "recordable" else ()), *PARTS[kind]]
    impossible = [name for name in names if name not in possible]
    if impossible:
        raise InputError(f"{opened.about['name']} cannot sit {impossible[0]}. Its tasks are {', '.join(possible)}.")
    tuning, discovery, test = (per_cell,) * 3 if per_cell else _SIZES[scale]
    known: dict[str, Task] = {"tuning": Tuning(tuning), "connectedness": Connectedness(discovery, test)}
    chosen = [task for name, task in known.items() if name in (names or possible)]
    if parts := tuple(name for name in PARTS[kind] if name in (names or possible)):
        chosen.append(Scorecard(parts, kind, *_SCORECARD[scale]))
    for_twin = tuple(task for task in chosen if twin and (not isinstance(task, Connectedness) or scale == "paper"))
    plan = Plan(tuple(chosen), for_twin)
    return run_plan("probe", {"scale": scale, "seed": seed}, opened, plan, out, progress, resume=resume)


def layers(model: Any = DEFAULT_MODEL, *, size: int | None = None) -> pd.DataFrame:
    """Every layer of a model that `probe` can record, with its shape and whether it is a default one.

    Args:
        model: A network.
        size: The images' width.
    """
    settings = NetworkSettings(model, untrained=True, size=size, device="cpu")
    from numerosity.observers.networks.load import Model  # needs torch, which `settings` has found to be installed

    return Model(settings).table()
