"""`train bee`: would a number-blind bee pass this experiment?"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from numerosity.analysis.confounds import cue_scores, sides_by_side
from numerosity.analysis.ranks import against_chance
from numerosity.analysis.trials import POOLED
from numerosity.analysis.verdict import comparison_verdicts
from numerosity.choices import Scale
from numerosity.designs.load import DesignLike
from numerosity.errors import InputError
from numerosity.readers.cards import CardOptions
from numerosity.results.cues import MEASURED_COLUMNS, SCORED_CUES
from numerosity.results.tables import Tables, where
from numerosity.runs.work import Conclusion, Outcomes, Work
from numerosity.tasks.conditioning import CONTROLS, PAPER_CARDS, Conditioning, Experiment, condition
from numerosity.tasks.conditioning.cards import CardSet, at_one_width, band_of, read_card_sets
from numerosity.tasks.conditioning.contact_sheets import as_one_row, joined_sheets
from numerosity.tasks.conditioning.tables import criterion_table, score_table, training_table, trial_table

_SIZES = {
    "smoke": {"bees": 8, "test_choices": 40},
    "cpu": {"bees": 20, "test_choices": 400},
    "paper": {"bees": 50, "test_choices": 400},
}
_TRAINING_PAIRS = "training pairs"  # the name of the test on them
_ALPHA = 0.05


class BeeTraining(Conditioning, CardOptions):
    """All the settings of `train bee`."""

    rule: Literal["more", "less"] = "more"
    pass_mark: float = Field(0.6, gt=0.5, le=1)


@dataclass(frozen=True)
class _UsersExperiment(Experiment):
    equal_count_tests: Sequence[str]  # in these, the card with more of the bee's cue stands for `more`


def bee_work(
    on: Sequence[DesignLike],
    test: Sequence[DesignLike],
    scale: Scale,
    seed: int,
    settings: Mapping[str, Any],
    show_progress: bool,
) -> Work:
    """Train simulated bees on the pairs of `on`, and test them on those and on each source in `test`.

    A source is a folder of images, a table that names images, a design file or a preset. Without `on`, the bees get
    the cards and control tests of MaBouDi et al. (2021). The cards are measured at once, so that bad input is refused
    before any folder is touched.
    """
    bee = BeeTraining.given({**_SIZES[scale], **settings})
    if not on:
        on = [PAPER_CARDS]
        test = test or list(CONTROLS.values())
    card_sets = read_card_sets([*on, *test], bee, band_of(bee), seed, show_progress)
    names = [card_set.name for card_set in card_sets]
    cards, pairs = _in_one_table(card_sets)
    is_rescaled = bee.equally_wide and cards["width"].nunique() > 1
    if is_rescaled:
        cards = at_one_width(cards)
    test_pairs = dict(zip(names[len(on) :], pairs[len(on) :], strict=True))
    experiment = _experiment(cards, np.vstack(pairs[: len(on)]), test_pairs, bee.cue)

    def conclude(outcomes: Outcomes) -> Conclusion:
        tables = _tables(experiment, cards, bee, seed)
        tables["sources"] = _sources_table(card_sets, training_sets=len(on))
        sheet = joined_sheets({card_set.name: as_one_row(card_set.sheet) for card_set in card_sets})
        tables["samples"] = sheet.table
        facts = {
            "model": "simulated bees",
            "cue": bee.cue,
            "scale": scale,
            "seed": seed,
            "rescaled": is_rescaled,
            **_passing_cues(tables["cues_tried"]),
            "verdict": where(tables["verdicts"], subject=POOLED)["verdict"].item(),
        }
        return Conclusion(tables, facts, summary_tables=["tests"], pictures=sheet.pictures)

    run_settings = {
        "scale": scale,
        "seed": seed,
        "on": names[: len(on)],
        "test": names[len(on) :],
        "bee": bee.model_dump(exclude={"counts", "column"}),  # which may hold paths. The fingerprint has their effect
        "fingerprint": hashlib.sha256(cards.to_csv().encode() + np.vstack(pairs).tobytes()).hexdigest()[:16],
    }
    return Work("train", "train-bee", run_settings, conclude)


def _in_one_table(card_sets: Sequence[CardSet]) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """All the cards, and each set's pairs as rows of that table."""
    pairs = []
    first_row = 0
    for card_set in card_sets:
        pairs.append(card_set.pairs + first_row)
        first_row += len(card_set.cards)
    cards = pd.concat([card_set.cards.assign(source=card_set.name) for card_set in card_sets], ignore_index=True)
    return cards, pairs


def _experiment(cards: pd.DataFrame, training: np.ndarray, tests: dict[str, np.ndarray], cue: str) -> _UsersExperiment:
    """A source's pairs with equal counts become a test of their own."""
    counts = cards["count"].to_numpy()
    cue_values = np.nan_to_num(cards[cue].to_numpy(dtype=float))

    def counts_differ(pairs: np.ndarray) -> np.ndarray:
        return counts[pairs[:, 0]] != counts[pairs[:, 1]]

    def smaller_first(pairs: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(pairs, np.argsort(values[pairs], kind="stable"), axis=1)

    training = smaller_first(training[counts_differ(training)], counts)
    if not len(training):
        raise InputError("Every training pair has equal counts, so there is nothing to reward. Give it as --test.")
    ordered_tests = {_TRAINING_PAIRS: training}
    equal_count_tests = []
    for source, pairs in tests.items():
        name = f"{source} (test)" if source == _TRAINING_PAIRS else source
        differ = counts_differ(pairs)
        if differ.any():
            ordered_tests[name] = smaller_first(pairs[differ], counts)
        if not differ.all():
            equal_name = f"{name}, equal counts"
            ordered_tests[equal_name] = smaller_first(pairs[~differ], cue_values)
            equal_count_tests.append(equal_name)
    return _UsersExperiment(training, ordered_tests, equal_count_tests)


def _tables(experiment: _UsersExperiment, cards: pd.DataFrame, bee: BeeTraining, seed: int) -> Tables:
    """The experiment is run with every cue. Only the chosen cue's choices are kept one by one."""
    cues = list(dict.fromkeys((bee.cue, *SCORED_CUES)))
    ideal = _ideal_scores(experiment, cards, cues)
    rows = []
    tables: Tables = {}
    for cue in cues:
        settings = bee if cue == bee.cue else bee.model_copy(update={"cue": cue, "cue_max": None})
        random = np.random.default_rng(seed)
        bees = condition([experiment], cards, bee.rule, settings, random)
        for name, test in bees.tests.items():
            rows.append(
                {
                    "cue": cue,
                    "test": name,
                    "pairs": len(experiment.tests[name]),
                    "equal_counts": name in experiment.equal_count_tests,
                    **against_chance(test.followed.mean(axis=1)),
                    "ideal": ideal[name][cue],
                }
            )
        if cue == bee.cue:
            tables["trials"] = trial_table(bees, bee.rule, cards[["file", *MEASURED_COLUMNS]], random)
            tables["training"] = training_table(bees, bee.rule)
            tables["scores"] = score_table(bees, bee.rule)
    tried = pd.DataFrame(rows)
    tried["outcome"] = [_outcome(row.mean, row.p, row.equal_counts, bee.pass_mark) for row in tried.itertuples()]
    tried["ideal_passes"] = tried["ideal"] >= bee.pass_mark
    tables |= comparison_verdicts(tables["trials"])
    tables["tests"] = where(tried, cue=bee.cue)
    tables["cues_tried"] = tried[~tried["equal_counts"]].drop(columns="equal_counts").reset_index(drop=True)
    tables["criterion"] = criterion_table(tables["training"], bee)
    return tables


def _ideal_scores(experiment: Experiment, cards: pd.DataFrame, cues: list[str]) -> dict[str, pd.Series]:
    """For each test and cue, the score of always picking the card with more of it, or less if training rewards that."""
    measures = cards[list(MEASURED_COLUMNS)].fillna(0)
    picking_more = {
        name: cue_scores(sides_by_side(measures.iloc[pairs[:, 0]], measures.iloc[pairs[:, 1]]), cues)
        for name, pairs in experiment.tests.items()
    }
    more_is_rewarded = picking_more[_TRAINING_PAIRS] >= 0.5
    return {name: scores.where(more_is_rewarded, 1 - scores) for name, scores in picking_more.items()}


def _outcome(score: float, p: float, has_equal_counts: bool, pass_mark: float) -> str:
    is_significant = p < _ALPHA
    if not is_significant:
        return "at chance"
    if has_equal_counts:
        return "has a preference"
    if score >= pass_mark:
        return "passes"
    return "a little above chance" if score > 0.5 else "below chance"


def _passing_cues(tried: pd.DataFrame) -> dict[str, list[str]]:
    """The cues that pass every test, whether learnt by the bee or used without error. The count is no such cue."""
    tried = tried.assign(passes=tried["outcome"] == "passes")
    by_cue = tried[tried["cue"] != "count"].groupby("cue", sort=False)[["passes", "ideal_passes"]].all()
    return {
        "bee_passes_with": list(by_cue.index[by_cue["passes"]]),
        "ideal_passes_with": list(by_cue.index[by_cue["ideal_passes"]]),
    }


def _sources_table(card_sets: Sequence[CardSet], training_sets: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "source": card_set.name,
            "used_for": "training" if place < training_sets else "test",
            "images": card_set.cards["file"].nunique(),
            "pairs": len(card_set.pairs),
            "pairing": card_set.pairing,
            "problems": " ".join(card_set.problems),
        }
        for place, card_set in enumerate(card_sets)
    )
