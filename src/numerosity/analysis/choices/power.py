"""Could these pairs tell a number user from a cue user? Simulate both, and give each the verdict."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from numerosity.analysis.choices.options import FitOptions
from numerosity.analysis.estimates import wilson
from numerosity.analysis.judge import Judge
from numerosity.analysis.predictors import NUMBER, Predictors
from numerosity.analysis.trials import log_ratios
from numerosity.errors import InputError
from numerosity.results.cues import MAIN_CUES
from numerosity.results.tables import Tables

WANTED_POWER = 0.8
TRIAL_STEPS = (25, 35, 50, 70, 100, 140, 200, 280, 400, 560, 800, 1100, 1600, 2200, 3200, 4500, 6400)
MOST_PAIRS = 1000
_PER_DRAW = 10  # observers who are shown the same draw of the pairs


@dataclass(frozen=True)
class PowerPlan:
    subjects: int
    trials: int  # for each subject
    weber: float = 0.25  # of the number user, on the log definition
    lapse: float = 0.05
    simulations: int = 200


def quick_plan(pairs: pd.DataFrame, seed: int) -> Tables:
    """For the report of a pair set: one subject sees each pair once, or 400 of them. Few simulations keep it quick."""
    if not (pairs["count_a"] != pairs["count_b"]).any():
        return {}
    return plan_tables(
        pairs, PowerPlan(subjects=1, trials=min(len(pairs), 400), simulations=40), seed, whole_curve=False
    )


def plan_experiment(pairs: pd.DataFrame, options: FitOptions) -> Tables:
    """For `analyze --task plan`. By default, one subject sees each pair once."""
    if (pairs["count_a"] == pairs["count_b"]).all():
        raise InputError("Both sides of every pair have the same number, so there is nothing to plan. Add other pairs.")
    lapse = PowerPlan.lapse if options.lapse is None else options.lapse
    plan = PowerPlan(options.subjects or 1, options.trials or len(pairs), options.weber, lapse, options.simulations)
    return plan_tables(pairs, plan, options.seed)


def plan_tables(pairs: pd.DataFrame, plan: PowerPlan, seed: int, whole_curve: bool = True) -> Tables:
    """The tables `plan` (one row), `power` (a row for each level and kind of user) and `power_curve`."""
    simulation = _Simulation(pairs, plan, seed)
    users = list(simulation.signals)
    if set(MAIN_CUES) & set(users):
        users = [name for name in users if name == NUMBER or name in MAIN_CUES]
    levels = {"subject": plan.trials}
    if plan.subjects > 1:
        levels["group"] = plan.trials * plan.subjects
    rows = []
    for level, trials in levels.items():
        for user in users:
            runs = plan.simulations if user == NUMBER else math.ceil(plan.simulations / 2)
            verdicts = Counter(simulation.verdicts(user, trials, runs))
            rows.append(
                (
                    level,
                    trials,
                    user,
                    runs,
                    verdicts[user] / runs,
                    *wilson(verdicts[user], runs),
                    verdicts[NUMBER] / runs,
                )
            )
    power = pd.DataFrame(
        rows, columns=["level", "trials", "user", "simulations", "named", "low", "high", "called_number"]
    )
    curve = pd.DataFrame(simulation.curve(whole_curve), columns=["trials", "power"]).astype(
        {"trials": int, "power": float}
    )
    needed = float(curve.loc[curve["power"] >= WANTED_POWER, "trials"].min())
    summary = vars(plan) | {
        "pairs": len(pairs),
        "cues": ", ".join(simulation.names[1:]),
        "own_variance": simulation.unique_variance,
    }
    summary |= {"is_identifiable": simulation.is_identifiable, "trials_needed": needed}
    return {"plan": pd.DataFrame([summary]), "power": power, "power_curve": curve}


class _Simulation:
    def __init__(self, pairs: pd.DataFrame, plan: PowerPlan, seed: int) -> None:
        self._plan, self._random = plan, np.random.default_rng(seed)
        ratios = log_ratios(pairs.iloc[self._random.permutation(len(pairs))[:MOST_PAIRS]])
        # Sides are counterbalanced, as in any experiment.
        self._values = ratios.to_numpy() * self._random.choice([-1, 1], (len(ratios), 1))
        self.names: Sequence[str] = list(ratios)
        whole = Predictors(self._values, self.names, np.ones(len(ratios)), has_bias=False)
        self.unique_variance = whole.joint_variance if whole.has_cues else 0.0
        self.is_identifiable = whole.has_cues and not whole.twins_of_number
        # A cue user is as consistent on its cue as the number user is on number.
        number = self._values[:, 0]
        typical = math.sqrt(np.mean(np.minimum(number**2, math.log(10) ** 2)))
        self.signals = {name: column * typical / (math.sqrt(2) * plan.weber) for name, column in whole.columns.items()}
        self.signals[NUMBER] = number / (math.sqrt(2) * plan.weber)

    def verdicts(self, user: str, trials: int, runs: int) -> Iterator[str]:
        """Trials are spread evenly over the pairs, and the remainder goes to a random few."""
        chances = (1 - self._plan.lapse) * special.ndtr(self.signals[user]) + self._plan.lapse / 2
        each, rest = divmod(trials, len(chances))
        for run in range(runs):
            if run == 0 or (rest and run % _PER_DRAW == 0):
                shown = each + (self._random.permutation(len(chances)) < rest)
                rows = np.flatnonzero(shown)
                totals = shown[rows].astype(float)
                judge = Judge(self._values[rows], self.names, totals, bias=True)
            yield judge.decide(self._random.binomial(shown[rows], chances[rows]).astype(float)).verdict

    def curve(self, whole: bool) -> Iterator[tuple[int, float]]:
        """How often a number user is called one, by trials. Unless `whole`, only the first step that is enough."""
        runs = self._plan.simulations
        if not self.is_identifiable:
            return
        for trials in TRIAL_STEPS:
            misses = 0
            for verdict in self.verdicts(NUMBER, trials, runs):
                misses += verdict != NUMBER
                if not whole and misses > runs - WANTED_POWER * runs:
                    break
            else:
                yield trials, (runs - misses) / runs
                if not whole or misses <= 0.01 * runs:
                    return
