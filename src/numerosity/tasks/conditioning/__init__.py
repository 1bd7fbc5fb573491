"""Train simulated bees with reward and punishment until a criterion, and then test them without either."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from numerosity.analysis.choices.learning import Criterion, criterion_summary, trials_to_criterion
from numerosity.analysis.confounds import sides_by_side
from numerosity.observers.bee import Bees, BeeSettings

RULES = ("more", "less")
MOST_CHOICES = 1_000_000


class Conditioning(BeeSettings):
    """The criterion and the refreshers are those of MaBouDi et al. (2021)."""

    band: str = "2-"  # of spatial_frequency: LOW-HIGH in cycles per image
    bees: int = Field(50, ge=2, le=10_000)  # for each rule
    criterion: float = Field(0.8, gt=0, le=1)
    window: int = Field(10, ge=1)
    least_trials: int = Field(20, ge=0)
    most_trials: int = Field(200, ge=1)  # a bee that has not met the criterion by then is tested all the same
    refreshers: int = Field(2, ge=0, le=100)  # rewarded trials between two tests
    test_choices: int = Field(20, ge=1)  # by each bee in each test
    cue_max: float | None = Field(None, gt=0)  # the top of the bee's scale; by default the largest value of any card

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.least_trials > self.most_trials:
            raise ValueError(f"least_trials is above most_trials ({self.most_trials}). Raise most_trials too")
        if self.bees * max(self.most_trials, self.test_choices) > MOST_CHOICES:
            raise ValueError(f"bees × most_trials and bees × test_choices may be at most {MOST_CHOICES:,}. Lower one")
        return self

    @property
    def until(self) -> Criterion:
        return Criterion(share=self.criterion, window=self.window, least=self.least_trials)


@dataclass(frozen=True)
class Experiment:
    """Pairs are (pairs, 2) rows of a table of cards. The rule `more` asks for the second card, and `less` the first."""

    training: np.ndarray
    tests: Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Answers:
    """One test, as (bees, choices)."""

    asked_for: np.ndarray  # the card that the rule asks for
    other: np.ndarray
    chance: np.ndarray  # of following the rule
    followed: np.ndarray

    @property
    def mean_chance(self) -> np.ndarray:
        """Rounded, or a rank test would count a saturated bee's 50.0001% as a preference."""
        return self.chance.mean(axis=1).round(3)


@dataclass(frozen=True)
class Conditioned:
    correct: np.ndarray  # (bees, trials) in training, and NaN once a bee's training has ended
    trials_to_criterion: np.ndarray  # NaN where it was never met
    tests: dict[str, Answers]


def condition(
    versions: Sequence[Experiment], cards: pd.DataFrame, rule: str, settings: Conditioning, random: np.random.Generator
) -> Conditioned:
    """The bees take turns at the versions of an experiment, which have the same tests on other cards."""
    cue = np.nan_to_num(cards[settings.cue].to_numpy(dtype=float))
    bees = Bees(settings.bees, settings.cue_max or cue.max(), settings, random)

    def shown(lists: Sequence[np.ndarray], trials: int, evenly: bool) -> tuple[np.ndarray, np.ndarray]:
        pairs = np.empty((settings.bees, trials, 2), dtype=int)
        for version, own in enumerate(lists):
            theirs = pairs[version :: len(lists)]
            size = theirs.shape[:2]
            theirs[:] = own[
                np.resize(random.permutation(len(own)), size) if evenly else random.integers(len(own), size=size)
            ]
        return (pairs[..., 1], pairs[..., 0]) if rule == "more" else (pairs[..., 0], pairs[..., 1])

    def lessons(trials: int) -> tuple[np.ndarray, np.ndarray]:
        rewarded, punished = shown([version.training for version in versions], trials, evenly=False)
        return cue[rewarded], cue[punished]

    def ends(correct: np.ndarray) -> np.ndarray:
        return np.nan_to_num(settings.until.first_met(correct), nan=settings.most_trials).astype(int)

    correct = bees.learn(*lessons(settings.most_trials), ends)
    tests: dict[str, Answers] = {}
    for name in versions[0].tests:
        if tests:
            bees.learn(*lessons(settings.refreshers))
        asked_for, other = shown([version.tests[name] for version in versions], settings.test_choices, evenly=True)
        chance = bees.preference(cue[asked_for], cue[other])
        tests[name] = Answers(asked_for, other, chance, random.random(chance.shape) < chance)
    met = settings.until.first_met(correct)
    return Conditioned(np.where(np.arange(settings.most_trials) >= met[:, None], np.nan, correct), met, tests)


def bee_names(rule: str, number: int) -> np.ndarray:
    """Wherever a table travels, its subjects say that they are not real."""
    return np.array([f"simulated-{rule}-{bee:0{len(str(number))}}" for bee in range(1, number + 1)], dtype=object)


def training_table(found: Conditioned, rule: str) -> pd.DataFrame:
    """A row for each choice in training."""
    bee, trial = np.nonzero(~np.isnan(found.correct))
    subjects = bee_names(rule, len(found.correct))[bee]
    return pd.DataFrame(
        {"subject": subjects, "rule": rule, "trial": trial + 1, "correct": found.correct[bee, trial].astype(int)}
    )


def criterion_table(training: pd.DataFrame, settings: Conditioning) -> pd.DataFrame:
    """How soon the bees met the criterion, and how many guessers would have in all the trials allowed."""
    subjects = trials_to_criterion(training, settings.until)
    return criterion_summary(subjects.assign(trials=settings.most_trials), settings.until)


def score_table(found: Conditioned, rule: str) -> pd.DataFrame:
    """A row for each bee and test: how often it `followed` the rule, and its mean chance of doing so."""
    subjects = bee_names(rule, len(found.correct))
    parts = [
        pd.DataFrame(
            {"subject": subjects, "rule": rule, "test": name, "trials_to_criterion": found.trials_to_criterion}
            | {
                "followed": own.followed.sum(axis=1),
                "choices": own.followed.shape[1],
                "chance": own.mean_chance,
            }
        )
        for name, own in found.tests.items()
    ]
    return pd.concat(parts, ignore_index=True)


def trial_table(found: Conditioned, rule: str, cards: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """The tests as a comparison table. `correct` is by the rule, and is empty where the counts are equal."""
    parts = []
    for name, own in found.tests.items():
        asked_for, other, followed = own.asked_for.ravel(), own.other.ravel(), own.followed.ravel()
        on_b = random.random(len(followed)) < 0.5
        sides = sides_by_side(
            cards.iloc[np.where(on_b, other, asked_for)], cards.iloc[np.where(on_b, asked_for, other)]
        )
        choices = {
            "subject": np.repeat(bee_names(rule, len(own.followed)), own.followed.shape[1]),
            "rule": rule,
            "test": name,
            "choice": np.where(followed == on_b, "b", "a"),
            "correct": np.where(sides["count_a"] == sides["count_b"], np.nan, followed),
        }
        parts.append(pd.DataFrame(choices).join(sides))
    return pd.concat(parts, ignore_index=True)
