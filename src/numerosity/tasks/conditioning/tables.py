"""What a group of conditioned bees did, as the tables that real animals would give."""

import numpy as np
import pandas as pd

from numerosity.analysis.choices.learning import criterion_summary, trials_to_criterion
from numerosity.analysis.confounds import sides_by_side
from numerosity.tasks.conditioning import Conditioned, Conditioning


def _subjects(bees: Conditioned, rule: str) -> np.ndarray:
    """Wherever a table travels, its subjects say that they are not real."""
    number = len(bees.correct)
    digits = len(str(number))
    return np.array([f"simulated-{rule}-{bee:0{digits}}" for bee in range(1, number + 1)], dtype=object)


def training_table(bees: Conditioned, rule: str) -> pd.DataFrame:
    """A row for each choice in training."""
    bee, trial = np.nonzero(~np.isnan(bees.correct))
    return pd.DataFrame(
        {
            "subject": _subjects(bees, rule)[bee],
            "rule": rule,
            "trial": trial + 1,
            "correct": bees.correct[bee, trial].astype(int),
        }
    )


def criterion_table(training: pd.DataFrame, settings: Conditioning) -> pd.DataFrame:
    """How soon the bees met the criterion, and how many guessers would have in all the trials allowed."""
    subjects = trials_to_criterion(training, settings.stopping_rule)
    return criterion_summary(subjects.assign(trials=settings.most_trials), settings.stopping_rule)


def score_table(bees: Conditioned, rule: str) -> pd.DataFrame:
    """A row for each bee and test: how often it `followed` the rule, and its mean chance of doing so."""
    subjects = _subjects(bees, rule)
    parts = []
    for name, test in bees.tests.items():
        columns = {
            "subject": subjects,
            "rule": rule,
            "test": name,
            "trials_to_criterion": bees.trials_to_criterion,
            "followed": test.followed.sum(axis=1),
            "choices": test.followed.shape[1],
            "chance": test.mean_chance,
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def trial_table(bees: Conditioned, rule: str, cards: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """The tests as a comparison table. `correct` is by the rule, and is empty where the counts are equal."""
    parts = []
    for name, test in bees.tests.items():
        asked_for, other, followed = test.asked_for.ravel(), test.other.ravel(), test.followed.ravel()
        asks_for_b = random.random(len(followed)) < 0.5
        card_a = np.where(asks_for_b, other, asked_for)
        card_b = np.where(asks_for_b, asked_for, other)
        sides = sides_by_side(cards.iloc[card_a], cards.iloc[card_b])
        choices = {
            "subject": np.repeat(_subjects(bees, rule), test.followed.shape[1]),
            "rule": rule,
            "test": name,
            "choice": np.where(followed == asks_for_b, "b", "a"),
            "correct": np.where(sides["count_a"] == sides["count_b"], np.nan, followed),
        }
        parts.append(pd.DataFrame(choices).join(sides))
    return pd.concat(parts, ignore_index=True)
