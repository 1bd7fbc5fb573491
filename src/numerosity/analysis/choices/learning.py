"""How long subjects took to learn: trials to criterion, and learning curves.

Both take one row a choice, in the order in which each subject made them, with `subject` and `correct` (0 or 1).
Rows where `correct` is empty, such as pairs of equal number, are not counted.
"""

import math
import re

import numpy as np
import pandas as pd
from pydantic import Field

from numerosity.analysis.choices.group import GroupEstimate, group_table
from numerosity.analysis.estimates import Estimate, estimates_table, mean_interval
from numerosity.analysis.trials import POOLED, is_correct
from numerosity.errors import InputError
from numerosity.results.tables import Tables
from numerosity.settings import Settings


class Criterion(Settings):
    """The defaults are those of MaBouDi et al. (2021): 8 of any 10 consecutive choices, after at least 20."""

    share: float = Field(0.8, gt=0, le=1)
    window: int = Field(10, ge=1)
    least: int = Field(20, ge=0)

    def first_met(self, correct: np.ndarray) -> np.ndarray:
        """The number of choices after which the criterion is first met, or NaN. Choices lie along the last axis."""
        totals = np.cumsum(np.insert(correct.astype(int), 0, 0, axis=-1), axis=-1)
        made = np.arange(self.window, totals.shape[-1])
        met = totals[..., self.window :] - totals[..., : len(made)] >= self.share * self.window - 1e-9
        first = np.where(met & (made >= self.least), made, np.inf).min(axis=-1, initial=np.inf)
        return np.where(np.isinf(first), np.nan, first)


def trials_to_criterion(choices: pd.DataFrame, criterion: Criterion | None = None) -> pd.DataFrame:
    """A row a subject: `trials` made, whether it `reached` the criterion, and `trials_to_criterion` (NaN if not)."""
    criterion = criterion or Criterion.given({})
    by_subject = choices.dropna(subset="correct").groupby("subject", sort=False, observed=True)["correct"]
    rows = [(subject, len(scores), float(criterion.first_met(scores.to_numpy()))) for subject, scores in by_subject]
    table = pd.DataFrame(rows, columns=["subject", "trials", "trials_to_criterion"])
    return table.assign(reached=table["trials_to_criterion"].notna())


def criterion_summary(subjects: pd.DataFrame, criterion: Criterion | None = None) -> pd.DataFrame:
    """`term, estimate, se` for a table from `trials_to_criterion`.

    The mean is of those who reached the criterion. `share_reached_by_guessing` is how many would have done so by
    tossing a coin as often as each subject chose: with enough trials, anyone meets a running criterion.
    """
    criterion = criterion or Criterion.given({})
    trials, reached = subjects["trials_to_criterion"].astype(float), subjects["reached"].astype(float)
    longest = min(int(max(subjects["trials"], default=0)), 2000)
    guessers = criterion.first_met(np.random.default_rng(0).random((2000, longest)) < 0.5)
    chance_by_guessing = np.searchsorted(np.sort(guessers), subjects["trials"], side="right") / len(guessers)
    rows = [
        ("trials_to_criterion", trials.mean(), trials.sem()),
        ("share_reached", reached.mean(), reached.sem()),
        ("share_reached_by_guessing", pd.Series(chance_by_guessing).mean(), np.nan),
    ]
    return pd.DataFrame(rows, columns=["term", "estimate", "se"])


def learning_curve(choices: pd.DataFrame, block: int = 10) -> pd.DataFrame:
    """A row a block: its last `trial`, the mean share `correct` over `subjects`, and that mean's `se`."""
    choices = choices.dropna(subset="correct")
    last = (choices.groupby("subject", observed=True).cumcount() // block + 1) * block
    shares = choices["correct"].astype(float).groupby([last.rename("trial"), choices["subject"]], observed=True).mean()
    return shares.groupby("trial").agg(correct="mean", se="sem", subjects="size").reset_index()


def learning_tables(trials: pd.DataFrame, criterion_text: str, least_trials: int) -> Tables:
    """The tables of `analyze --criterion`, for a criterion written as 8/10."""
    match = re.fullmatch(r"(\d{1,6}) *(?:/|of) *(\d{1,6})", criterion_text)
    if not match or not 0 < int(match[1]) <= int(match[2]):
        raise InputError(f"--criterion {criterion_text!r} is not understood. Write 8 correct of 10 as 8/10.")
    scores = is_correct(trials) if "wants_less" in trials else trials.get("correct")
    if "trials" in trials or scores is None:
        raise InputError(
            "--criterion needs one row for each choice, with a score. Give --task scores, or leave it out."
        )
    criterion = Criterion(share=int(match[1]) / int(match[2]), window=int(match[2]), least=least_trials)
    choices = pd.DataFrame({"subject": trials.get("subject", POOLED), "correct": scores})
    subjects = trials_to_criterion(choices, criterion)
    estimates = [
        (
            row.subject,
            Estimate("trials_to_criterion", row.trials_to_criterion, note="" if row.reached else "not reached"),
        )
        for row in subjects[subjects["subject"] != POOLED].itertuples()
    ]
    estimates += [(POOLED, Estimate(*row)) for row in criterion_summary(subjects, criterion).itertuples(index=False)]
    coefficients = estimates_table((subject, "learning", estimate) for subject, estimate in estimates)
    return {
        "criterion": subjects,
        "learning_curve": learning_curve(choices, criterion.window),
        "coefficients": coefficients,
        "group": group_table(coefficients, _with_slow_learners(subjects)),
    }


def _with_slow_learners(subjects: pd.DataFrame) -> list[GroupEstimate]:
    """Those who never reached the criterion count with the trials that they made, so the mean is a lower limit."""
    if len(subjects) < 2 or subjects["reached"].all():
        return []
    at_least = subjects["trials_to_criterion"].fillna(subjects["trials"])
    mean, (low, _) = mean_interval(at_least)
    method = "at least: some subjects never reached it"
    return [GroupEstimate("trials_to_criterion", mean, at_least.std(), len(subjects), low, math.inf, method)]
