"""Rerun zhou2022: the spiking network on dots and on digits, with its controls."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from numerosity.api.result import Result, load
from numerosity.api.steps import tables_of
from numerosity.designs.load import read_design
from numerosity.errors import InputError
from numerosity.observers.spiking import SpikingSettings
from numerosity.observers.weight_seed import weight_seed
from numerosity.readers.numerals import read_numerals
from numerosity.results.run import Run
from numerosity.results.spacing import spaced
from numerosity.results.tables import Tables, labelled
from numerosity.runs.folder import run_folder
from numerosity.runs.format import plain
from numerosity.runs.out import Out
from numerosity.studies.zhou2022 import paper as zhou2022
from numerosity.studies.zhou2022.paper import StudySettings
from numerosity.studies.zhou2022.preference import Preference, Samples
from numerosity.tasks.plan import Step

MAX_RESPONSES = 2**26  # images of one sample × neurons


@dataclass(frozen=True)
class _Stimuli:
    name: str
    numbers: int
    per_number: int
    draw: Callable[[int], Samples]  # from a run's seed
    at_equal_area: Callable[[int], Samples] | None = None


def rerun(study: str, scale: str, seed: int, out: Out | None, progress: bool, **options: Any) -> Result:
    own = StudySettings.given(zhou2022.SCALES[scale] | options)
    digits, about_digits = _digits(own, seed)
    kinds = [_dots(own), *digits]
    for kind in kinds:
        if kind.numbers * kind.per_number * own.size**2 > MAX_RESPONSES:
            raise InputError(
                f"At size {own.size}, a sample can hold {MAX_RESPONSES // own.size**2 // kind.numbers:,} images of "
                f"each number, and the {kind.name} have {kind.per_number:,}. Lower per_numerosity, per_digit or size."
            )
    try:
        examples, pictures = _examples(kinds, weight_seed(seed, 0))
    except InputError as error:  # its remedy would be a change of design, which is the paper's
        raise InputError(f"Five separate dots do not fit a grid of size {own.size}. Raise size.") from error
    network, paper = own.model_dump(include=set(SpikingSettings.model_fields)), SpikingSettings.given({}).model_dump()
    described = {"name": study, "reference": zhou2022.REFERENCE, "choices": zhou2022.CHOICES}
    settings = plain(
        {"study": described | {"shares": zhou2022.PAPER_SHARES}, "scale": scale, "seed": seed, "network": network}
        | {"changed": [name for name in network if network[name] != paper[name]], "digits": about_digits}
        | own.model_dump(exclude={*network, "digits", "labels", "label_column"})
    )
    steps = [step for kind in kinds for step in _steps(kind, own, seed)]

    with run_folder(out, "replicate", settings) if out is not None else nullcontext() as folder:
        if folder and folder.is_finished:
            return load(folder.path)
        with tables_of(steps, folder, progress) as tables:
            tables = zhou2022.conclude(tables) | tables | {"samples": examples}
            facts = {"model": "spiking", "scale": scale, "seed": seed, "images": sum(step.images for step in steps)}
            result = Result(Result.concluded(Run("replicate", settings, tables, pictures), facts, ("claims",)))
            if folder:
                result.save_in(folder)
    return result


def _dots(own: StudySettings) -> _Stimuli:
    design = read_design("zhou2022", per_numerosity=own.per_numerosity)
    equal = read_design(design, hold={"area": zhou2022.EQUAL_AREA})
    draws = (partial(Samples.rendered, each, own.size) for each in (design, equal))
    return _Stimuli("dots", len(design.numerosities), own.per_numerosity, *draws)


def _digits(own: StudySettings, seed: int) -> tuple[list[_Stimuli], dict[str, Any] | None]:
    if own.digits == "none":
        return [], None
    numerals = read_numerals(
        own.digits, own.size, 2 * own.per_digit * own.runs, seed, str(own.labels), own.label_column
    )
    per_number = min(own.per_digit, numerals.fewest // 2)
    draw = partial(Samples.drawn, numerals.images, numerals.labels, per_number)
    about = {"source": numerals.source, "images": len(numerals.images), "per_number": per_number}
    stimuli = _Stimuli("digits", len(np.unique(numerals.labels)), per_number, draw)
    return [stimuli], about | {"fingerprint": numerals.fingerprint}


def _steps(kind: _Stimuli, own: StudySettings, seed: int) -> Iterator[Step]:
    lessons, in_sweep = own.stdp * own.stdp_images, min(kind.per_number, zhou2022.SWEEP_PER_NUMBER)

    def controls(run: int) -> Tables:
        task = Preference(own, drawn := weight_seed(seed, run), kind.draw(drawn))
        tables = task.controls(kind.at_equal_area(drawn) if kind.at_equal_area else None, lessons)
        if run:
            del tables["units"]
        else:
            tables |= task.rasters(spaced(np.arange(kind.numbers), 3))
        return labelled(tables, stimuli=kind.name, run=run)

    def sweep(run: int) -> Tables:
        task = Preference(own, drawn := weight_seed(seed, run), kind.draw(drawn).first(in_sweep))
        return labelled(task.sweep(own.sweep_strengths, own.sweep_ranges), stimuli=kind.name, run=run)

    networks, cells = 3 + bool(kind.at_equal_area) + own.stdp, len(own.sweep_strengths) * len(own.sweep_ranges)
    for run in range(own.runs):
        yield Step(
            f"{kind.name}-{run}", 2 * networks * kind.numbers * kind.per_number + lessons, partial(controls, run)
        )
    for run in range(own.sweep_runs):
        yield Step(f"{kind.name}-sweep-{run}", 2 * cells * kind.numbers * in_sweep, partial(sweep, run))


def _examples(kinds: list[_Stimuli], seed: int) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The first run's first image of each number."""
    rows, pictures = [], {}
    for kind in kinds:
        for name, draw in ((kind.name, kind.draw), ("equal-area", kind.at_equal_area)):
            if draw:
                samples = draw(seed)
                for place in spaced(np.arange(kind.numbers), 10):
                    picture = f"{name}-{samples.numbers[place]}"
                    pictures[picture] = samples.images[0, place].copy()
                    rows.append((kind.name, name, name, str(samples.numbers[place]), picture))
    return pd.DataFrame(rows, columns=["stimuli", "row", "set", "title", "picture"]), pictures
