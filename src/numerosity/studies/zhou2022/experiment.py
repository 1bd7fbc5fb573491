"""Rerun zhou2022: the spiking network on dots and on digits, with its controls."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from numerosity.choices import Scale
from numerosity.designs.load import read_design
from numerosity.errors import InputError
from numerosity.observers.spiking import SpikingSettings
from numerosity.observers.weight_seed import weight_seed
from numerosity.readers.numerals import read_numerals
from numerosity.results.spacing import spaced
from numerosity.results.tables import Tables, labelled
from numerosity.runs.work import Conclusion, Outcomes, Step, StepContext, Work
from numerosity.studies.zhou2022 import paper
from numerosity.studies.zhou2022.claims import claim_tables
from numerosity.studies.zhou2022.paper import StudySettings
from numerosity.studies.zhou2022.preference import Preference, TwoSamples

MAX_RESPONSES = 2**26  # images of one sample × neurons


@dataclass(frozen=True)
class _StimulusKind:
    name: str
    numbers: int  # how many different ones
    per_number: int  # images in each of the two samples
    draw: Callable[[int], TwoSamples]  # from a run's seed
    draw_at_equal_area: Callable[[int], TwoSamples] | None = None


def work(scale: Scale, seed: int, settings: Mapping[str, Any], show_progress: bool) -> Work:
    """A step for each run of the network on each kind of stimuli, and for each run of the sweep of inhibition."""
    study = StudySettings.given({**paper.SCALES[scale], **settings})
    kinds = [_dots(study)]
    about_digits = None
    if study.digits != "none":
        digits, about_digits = _digits(study, seed)
        kinds.append(digits)
    for kind in kinds:
        _require_within_limit(kind, study.size)
    try:
        examples, pictures = _examples(kinds, weight_seed(seed, 0))
    except InputError as error:  # its remedy would be a change of design, which is the paper's
        raise InputError(f"Five separate dots do not fit a grid of size {study.size}. Raise size.") from error
    steps = [step for kind in kinds for step in _steps(kind, study, seed)]

    def conclude(outcomes: Outcomes) -> Conclusion:
        tables = outcomes.tables()
        facts = {"model": "spiking", "scale": scale, "seed": seed, "images": sum(step.size for step in steps)}
        return Conclusion(
            claim_tables(tables) | tables | {"samples": examples}, facts, summary_tables=["claims"], pictures=pictures
        )

    return Work("replicate", "zhou2022", _run_settings(study, scale, seed, about_digits), conclude, steps)


def _run_settings(study: StudySettings, scale: Scale, seed: int, about_digits: dict[str, Any] | None) -> dict[str, Any]:
    """All that decides the result, without the user's paths."""
    network = study.model_dump(include=set(SpikingSettings.model_fields))
    papers_network = SpikingSettings.given({}).model_dump()
    return {
        "study": {
            "name": "zhou2022",
            "reference": paper.REFERENCE,
            "choices": paper.CHOICES,
            "shares": paper.PAPER_SHARES,
        },
        "scale": scale,
        "seed": seed,
        "network": network,
        "changed": [name for name in network if network[name] != papers_network[name]],
        "digits": about_digits,
        **study.model_dump(exclude={*network, "digits", "labels", "label_column"}),
    }


def _dots(study: StudySettings) -> _StimulusKind:
    design = read_design("zhou2022", per_numerosity=study.per_numerosity)
    equal_area = read_design(design, hold={"area": paper.EQUAL_AREA})
    return _StimulusKind(
        "dots",
        len(design.numerosities),
        study.per_numerosity,
        draw=partial(TwoSamples.rendered, design, study.size),
        draw_at_equal_area=partial(TwoSamples.rendered, equal_area, study.size),
    )


def _digits(study: StudySettings, seed: int) -> tuple[_StimulusKind, dict[str, Any]]:
    """The digits, and what the run's settings say of them."""
    most_needed = 2 * study.per_digit * study.runs
    numerals = read_numerals(study.digits, study.size, most_needed, seed, str(study.labels), study.label_column)
    per_number = min(study.per_digit, numerals.fewest // 2)
    draw = partial(TwoSamples.drawn, numerals.images, numerals.labels, per_number)
    about = {
        "source": numerals.source,
        "images": len(numerals.images),
        "per_number": per_number,
        "fingerprint": numerals.fingerprint,
    }
    return _StimulusKind("digits", len(np.unique(numerals.labels)), per_number, draw), about


def _require_within_limit(kind: _StimulusKind, size: int) -> None:
    most_per_number = MAX_RESPONSES // size**2 // kind.numbers
    if kind.per_number > most_per_number:
        raise InputError(
            f"At size {size}, a sample can hold {most_per_number:,} images of each number, and the {kind.name} have "
            f"{kind.per_number:,}. Lower per_numerosity, per_digit or size."
        )


def _steps(kind: _StimulusKind, study: StudySettings, seed: int) -> Iterator[Step]:
    """A step's size is the number of images that it shows."""
    stdp_images = study.stdp_images if study.stdp else 0
    per_number_in_sweep = min(kind.per_number, paper.SWEEP_PER_NUMBER)

    def controls(run: int, context: StepContext) -> Tables:
        run_seed = weight_seed(seed, run)
        task = Preference(study, run_seed, kind.draw(run_seed))
        equal_area = kind.draw_at_equal_area(run_seed) if kind.draw_at_equal_area else None
        tables = task.controls(equal_area, stdp_images)
        # Single neurons and spikes are kept for the first run only.
        if run == 0:
            tables |= task.rasters(spaced(np.arange(kind.numbers), 3))
        else:
            del tables["units"]
        return labelled(tables, stimuli=kind.name, run=run)

    def sweep(run: int, context: StepContext) -> Tables:
        run_seed = weight_seed(seed, run)
        task = Preference(study, run_seed, kind.draw(run_seed).first(per_number_in_sweep))
        return labelled(task.sweep(study.sweep_strengths, study.sweep_ranges), stimuli=kind.name, run=run)

    conditions_shown = 3  # main, no inhibition and fixed weights. Shuffling shows nothing new
    if kind.draw_at_equal_area:
        conditions_shown += 1
    if study.stdp:
        conditions_shown += 1
    images_in_controls = 2 * conditions_shown * kind.numbers * kind.per_number + stdp_images
    for run in range(study.runs):
        yield Step(f"{kind.name}-{run}", partial(controls, run), images_in_controls)
    sweep_cells = len(study.sweep_strengths) * len(study.sweep_ranges)
    images_in_sweep = 2 * sweep_cells * kind.numbers * per_number_in_sweep
    for run in range(study.sweep_runs):
        yield Step(f"{kind.name}-sweep-{run}", partial(sweep, run), images_in_sweep)


def _examples(kinds: Sequence[_StimulusKind], seed: int) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The first run's first image of each number."""
    rows, pictures = [], {}
    for kind in kinds:
        samples_by_row = {kind.name: kind.draw(seed)}
        if kind.draw_at_equal_area:
            samples_by_row["equal-area"] = kind.draw_at_equal_area(seed)
        for row, samples in samples_by_row.items():
            for place in spaced(np.arange(kind.numbers), 10):
                picture = f"{row}-{samples.numbers[place]}"
                pictures[picture] = samples.images[0, place].copy()
                rows.append((kind.name, row, row, str(samples.numbers[place]), picture))
    return pd.DataFrame(rows, columns=["stimuli", "row", "set", "title", "picture"]), pictures
