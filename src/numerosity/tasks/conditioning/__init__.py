"""Train simulated bees with reward and punishment until a criterion, and then test them without either."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from numerosity.analysis.choices.learning import Criterion
from numerosity.observers.bee import Bees, BeeSettings

RULES = ("more", "less")
MOST_CHOICES = 1_000_000
# The presets that draw the cards of MaBouDi et al. (2021), and those of each of its control tests.
PAPER_CARDS = "maboudi2021"
CONTROLS = {"equal/incongruent": "maboudi2021-equal", "incongruent/opposite": "maboudi2021-opposite"}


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
    def stopping_rule(self) -> Criterion:
        return Criterion(share=self.criterion, window=self.window, least=self.least_trials)


@dataclass(frozen=True)
class Experiment:
    """Pairs are (pairs, 2) rows of a table of cards. The rule `more` asks for the second card, and `less` the first."""

    training: np.ndarray
    tests: Mapping[str, np.ndarray]


@dataclass(frozen=True)
class TestChoices:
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
    tests: dict[str, TestChoices]


def condition(
    versions: Sequence[Experiment], cards: pd.DataFrame, rule: str, settings: Conditioning, random: np.random.Generator
) -> Conditioned:
    """The bees take turns at the versions of an experiment, which have the same tests on other cards."""
    cue = np.nan_to_num(cards[settings.cue].to_numpy(dtype=float))
    bees = Bees(settings.bees, settings.cue_max or cue.max(), settings, random)

    def draw_cards(pairs_by_version: Sequence[np.ndarray], trials: int, evenly: bool) -> tuple[np.ndarray, np.ndarray]:
        """For each bee and trial, the card that the rule asks for, and the other."""
        drawn = np.empty((settings.bees, trials, 2), dtype=int)
        for version, pairs in enumerate(pairs_by_version):
            its_bees = slice(version, None, len(pairs_by_version))
            shape = drawn[its_bees].shape[:2]
            if evenly:
                rows = np.resize(random.permutation(len(pairs)), shape)
            else:
                rows = random.integers(len(pairs), size=shape)
            drawn[its_bees] = pairs[rows]
        first, second = drawn[..., 0], drawn[..., 1]
        return (second, first) if rule == "more" else (first, second)

    def training_cues(trials: int) -> tuple[np.ndarray, np.ndarray]:
        rewarded, punished = draw_cards([version.training for version in versions], trials, evenly=False)
        return cue[rewarded], cue[punished]

    def last_trials(correct: np.ndarray) -> np.ndarray:
        return np.nan_to_num(settings.stopping_rule.first_met(correct), nan=settings.most_trials).astype(int)

    correct = bees.learn(*training_cues(settings.most_trials), last_trials)
    tests: dict[str, TestChoices] = {}
    for name in versions[0].tests:
        if tests:  # refreshers come between tests, and not before the first
            bees.learn(*training_cues(settings.refreshers))
        test_pairs = [version.tests[name] for version in versions]
        asked_for, other = draw_cards(test_pairs, settings.test_choices, evenly=True)
        chance = bees.preference(cue[asked_for], cue[other])
        tests[name] = TestChoices(asked_for, other, chance, followed=random.random(chance.shape) < chance)
    met_at = settings.stopping_rule.first_met(correct)
    has_ended = np.arange(settings.most_trials) >= met_at[:, None]
    return Conditioned(np.where(has_ended, np.nan, correct), met_at, tests)
