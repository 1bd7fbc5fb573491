"""Comparison and bisection by a learner, which is taught anew for each family on the images of the others."""

from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.confounds import sides_by_side
from numerosity.observers.protocol import Lesson, Trainable
from numerosity.tasks.scorecard.stimuli import FAMILIES, SPREAD_FROM, FamilyImages

FEW, MANY = (1, 2), (6, 7)
_TRAINING_PAIRS = 1000


def compare(
    learner: Trainable,
    singles: FamilyImages,
    pairs: FamilyImages,
    single_inputs: np.ndarray,
    pair_inputs: np.ndarray,
    seed: int,
) -> pd.DataFrame:
    """The trials. The inputs are what the learner sees of each image: its pixels, or a layer's features."""
    random = np.random.default_rng(seed)
    chose_b = np.zeros(len(pairs) // 2, dtype=bool)
    for family in FAMILIES:
        lesson = comparison_lesson(singles, single_inputs, family, random)
        in_family = pairs.family == family
        test_pairs = np.arange(in_family.sum()).reshape(-1, 2)
        test = Lesson(pair_inputs[in_family], test_pairs, np.zeros(len(test_pairs), dtype=bool))
        chose_b[in_family[::2]] = _learn_and_answer(learner, lesson, test)
    return trials_table(pairs, choice=np.where(chose_b, "b", "a"))


def comparison_lesson(singles: FamilyImages, inputs: np.ndarray, family: str, random: np.random.Generator) -> Lesson:
    """Which has more, taught on pairs that have nothing of `family`."""
    training_pairs = _training_pairs(singles, family, random)
    second_has_more = np.diff(singles.counts[training_pairs])[:, 0] > 0
    return Lesson(inputs, training_pairs, second_has_more).sample(len(training_pairs), random)


def bisect(learner: Trainable, singles: FamilyImages, inputs: np.ndarray) -> pd.DataFrame:
    """Taught FEW and MANY, the learner is asked about them and the numbers between."""

    def lesson(is_used: np.ndarray, many: tuple[int, ...]) -> Lesson:
        return Lesson(inputs[is_used], np.arange(is_used.sum())[:, None], np.isin(singles.counts[is_used], many))

    tables = []
    for family in FAMILIES:
        is_training = singles.training_mask(family) & np.isin(singles.counts, FEW + MANY)
        is_test = (singles.family == family) & (singles.counts <= max(MANY))
        said_many = _learn_and_answer(learner, lesson(is_training, MANY), lesson(is_test, ()))
        choices = np.where(said_many, "many", "few")
        tables.append(pd.DataFrame({"family": family, "count": singles.counts[is_test], "choice": choices}))
    return pd.concat(tables, ignore_index=True)


def trials_table(pairs: FamilyImages, **answers: Any) -> pd.DataFrame:
    """A row for each pair, with the columns `answers`, of which one is `choice`, and the cues of both sides."""
    cues = sides_by_side(pairs.cues.iloc[::2], pairs.cues.iloc[1::2])
    table = pd.DataFrame({"family": pairs.family[::2], **answers})
    table["correct"] = table["choice"] == np.where(cues["count_b"] > cues["count_a"], "b", "a")
    return pd.concat([table, cues], axis=1)


def _learn_and_answer(learner: Trainable, lesson: Lesson, test: Lesson) -> np.ndarray:
    learner.learn(lesson, lesson)
    responses, _ = learner.answer(test)
    return np.asarray(responses, dtype=bool)


def _training_pairs(singles: FamilyImages, family: str, random: np.random.Generator) -> np.ndarray:
    """Like the test's pairs: of one style, within a doubling, and with spacing as often for number as against it."""
    usable = np.flatnonzero(singles.training_mask(family) & (singles.counts >= SPREAD_FROM))
    styles = np.where(singles.family == "shape", "plain", singles.family)[usable]
    groups = [usable[styles == style] for style in np.unique(styles)]
    candidates = np.concatenate([group[np.transpose(np.triu_indices(len(group), 1))] for group in groups])
    candidates = candidates[random.permutation(len(candidates))]
    log_ratio = np.diff(np.log(singles.counts[candidates]))[:, 0]
    log_spacing_ratio = np.diff(np.log(singles.cues["spacing"].to_numpy()[candidates]))[:, 0]
    within_doubling = np.abs(log_ratio) < np.log(2)
    congruence = np.sign(log_ratio * log_spacing_ratio)
    halves = [candidates[within_doubling & (congruence == sign)][: _TRAINING_PAIRS // 2] for sign in (-1, 1)]
    in_random_order = random.permutation(np.concatenate(halves))
    return random.permuted(in_random_order, axis=1)  # with either image first
