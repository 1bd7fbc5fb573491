"""`train bee`: would a number-blind bee pass this experiment?"""

import hashlib
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from numerosity.analysis.confounds import cue_scores, sides_by_side
from numerosity.analysis.ranks import against_chance
from numerosity.analysis.trials import POOLED
from numerosity.analysis.verdict import comparison_verdicts
from numerosity.api.result import Result, load
from numerosity.designs.load import DesignLike
from numerosity.errors import InputError
from numerosity.results.cues import FILTER_CUES, MAIN_CUES, MEASURED_COLUMNS
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where
from numerosity.runs.folder import run_folder
from numerosity.runs.format import plain
from numerosity.runs.out import Out
from numerosity.studies.maboudi2021.paper import CONTROLS
from numerosity.tasks.conditioning import (
    Conditioning,
    Experiment,
    condition,
    criterion_table,
    score_table,
    training_table,
    trial_table,
)
from numerosity.tasks.conditioning.cards import CardSet, Reading, at_one_width, joined_samples, read_card_sets

_SIZES = {
    "smoke": {"bees": 8, "test_choices": 40},
    "cpu": {"bees": 20, "test_choices": 400},
    "paper": {"bees": 50, "test_choices": 400},
}
_SINGLE = (*MAIN_CUES, "spatial_frequency_full", *FILTER_CUES)
_TRAINED, _ALPHA = "training pairs", 0.05


class _Training(Conditioning, Reading):
    rule: Literal["more", "less"] = "more"
    pass_mark: float = Field(0.6, gt=0.5, le=1)


def train_bee(
    on: Sequence[DesignLike],
    test: Sequence[DesignLike],
    scale: str,
    seed: int,
    out: Out | None,
    progress: bool,
    **options: Any,
) -> Result:
    """Train simulated bees on the pairs of `on`, and test them on those and on each source in `test`.

    A source is a folder of images, a table that names images, a design file or a preset. docs/bee.md lists the options.
    Without `on`, the bees get the cards and control tests of MaBouDi et al. (2021).
    """
    bee = _Training.given(_SIZES[scale] | options)
    if not on:
        on, test = ["maboudi2021"], test or list(CONTROLS.values())
    sets = read_card_sets([*on, *test], bee, bee, seed, progress)
    starts = np.cumsum([0, *(len(own.cards) for own in sets)])
    cards = pd.concat([own.cards.assign(source=own.name) for own in sets], ignore_index=True)
    is_rescaled = bee.equally_wide and cards["width"].nunique() > 1
    cards = at_one_width(cards) if is_rescaled else cards
    pairs = [own.pairs + start for own, start in zip(sets, starts, strict=False)]
    experiment, equal = _experiment(
        cards,
        np.vstack(pairs[: len(on)]),
        {own.name: rows for own, rows in zip(sets[len(on) :], pairs[len(on) :], strict=True)},
        bee.cue,
    )

    names = [own.name for own in sets]
    fingerprint = hashlib.sha256(cards.to_csv().encode() + np.vstack(pairs).tobytes()).hexdigest()[:16]
    settings = plain(
        {"scale": scale, "seed": seed, "on": names[: len(on)], "test": names[len(on) :]}
        | {"bee": bee.model_dump(exclude={"counts", "column"}), "fingerprint": fingerprint}
    )
    with run_folder(out, "train", settings) if out is not None else nullcontext() as folder:
        if folder and folder.is_finished:
            return load(folder.path)
        tables = _tables(experiment, equal, cards, bee, seed) | {"sources": _sources(sets, len(on))}
        tables["samples"], pictures = joined_samples({own.name: own.samples for own in sets}, one_row_each=True)
        facts = {"model": "simulated bees", "cue": bee.cue, "scale": scale, "seed": seed, "rescaled": is_rescaled}
        facts |= _passing(tables["cues_tried"]) | {
            "verdict": where(tables["verdicts"], subject=POOLED)["verdict"].item()
        }
        result = Result(Result.concluded(Run("train", settings, tables, pictures), facts, ("tests",)))
        if folder:
            result.save_in(folder)
    return result


def _experiment(
    cards: pd.DataFrame, training: np.ndarray, tests: dict[str, np.ndarray], cue: str
) -> tuple[Experiment, list[str]]:
    """The experiment, and the names of its tests with equal counts. In those, the bee's cue says which is `more`."""
    counts, seen = cards["count"].to_numpy(), np.nan_to_num(cards[cue].to_numpy(dtype=float))
    ordered, equal = {}, []
    for name, pairs in (
        (_TRAINED, training),
        *((f"{name} (test)" if name == _TRAINED else name, own) for name, own in tests.items()),
    ):
        differs = counts[pairs[:, 0]] != counts[pairs[:, 1]]
        if differs.any():
            ordered[name] = np.take_along_axis(pairs, np.argsort(counts[pairs]), axis=1)[differs]
        elif name == _TRAINED:
            raise InputError("Every training pair has equal counts, so there is nothing to reward. Give it as --test.")
        if not differs.all() and name != _TRAINED:
            equal.append(f"{name}, equal counts")
            ordered[equal[-1]] = np.take_along_axis(pairs, np.argsort(seen[pairs], kind="stable"), axis=1)[~differs]
    return Experiment(ordered[_TRAINED], ordered), equal


def _tables(experiment: Experiment, equal: list[str], cards: pd.DataFrame, bee: _Training, seed: int) -> Tables:
    cues = list(dict.fromkeys((bee.cue, *_SINGLE)))
    ideal = {
        name: cue_scores(sides_by_side(*(cards.iloc[side][list(MEASURED_COLUMNS)].fillna(0) for side in pairs.T)), cues)
        for name, pairs in experiment.tests.items()
    }
    rows, tables = [], {}
    for cue in cues:
        own = bee if cue == bee.cue else bee.model_copy(update={"cue": cue, "cue_max": None})
        random = np.random.default_rng(seed)
        found = condition([experiment], cards, bee.rule, own, random)
        for name, answers in found.tests.items():
            # Always the side with more of the cue, or with less if that is what training rewards.
            sharp = ideal[name][cue] if ideal[_TRAINED][cue] >= 0.5 else 1 - ideal[name][cue]
            rows.append(
                {"cue": cue, "test": name, "pairs": len(experiment.tests[name]), "equal_counts": name in equal}
                | against_chance(answers.followed.mean(axis=1))
                | {"ideal": sharp}
            )
        if cue == bee.cue:
            tables = {
                "trials": trial_table(found, bee.rule, cards[["file", *MEASURED_COLUMNS]], random),
                "training": training_table(found, bee.rule),
                "scores": score_table(found, bee.rule),
            }
    tried = pd.DataFrame(rows)
    is_clear, lead = tried["p"] < _ALPHA, tried["mean"] - 0.5
    tried["outcome"] = np.select(
        [~is_clear, tried["equal_counts"], tried["mean"] >= bee.pass_mark, lead > 0],
        ["at chance", "has a preference", "passes", "a little above chance"],
        "below chance",
    )
    tried["ideal_passes"] = tried["ideal"] >= bee.pass_mark
    return tables | comparison_verdicts(tables["trials"]) | {
        "tests": where(tried, cue=bee.cue),
        "cues_tried": tried[~tried["equal_counts"]].drop(columns="equal_counts").reset_index(drop=True),
        "criterion": criterion_table(tables["training"], bee),
    }  # fmt: skip


def _passing(tried: pd.DataFrame) -> dict[str, list[str]]:
    """The cues that pass every test, whether learnt by the bee or used without error. The count is no such cue."""
    by_cue = (
        tried[tried["cue"] != "count"].assign(passes=lambda own: own["outcome"] == "passes").groupby("cue", sort=False)
    )
    passes = by_cue[["passes", "ideal_passes"]].all()
    return {
        "bee_passes_with": list(passes.index[passes["passes"]]),
        "ideal_passes_with": list(passes.index[passes["ideal_passes"]]),
    }


def _sources(sets: list[CardSet], training: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "source": own.name,
            "used_for": "training" if place < training else "test",
            "images": own.cards["file"].nunique(),
            "pairs": len(own.pairs),
            "pairing": own.pairing,
            "problems": " ".join(own.problems),
        }
        for place, own in enumerate(sets)
    )
