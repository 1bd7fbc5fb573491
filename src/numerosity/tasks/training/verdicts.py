"""The verdict on a trained observer. It is reached inside the job, where the observer can still be asked."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from numerosity.analysis.judge import CHANCE, MIXTURE, UNKNOWN, Verdict
from numerosity.analysis.trials import log_ratios
from numerosity.analysis.verdict import verdict
from numerosity.designs.looks import MOST_ITEMS
from numerosity.observers.protocol import Trainable
from numerosity.results.tables import Tables
from numerosity.tasks.challenge.estimators import Comparisons, Estimator, FewOrMany
from numerosity.tasks.challenge.measure import RATIO_COLUMNS, Counts, challenge_tables
from numerosity.tasks.challenge.search import Budget
from numerosity.tasks.training.job_stimuli import JobStimuli
from numerosity.tasks.training.trials import REPORTED_CUES

_PREDICTOR_COLUMNS = ("best", "direction", "rivals", "cue", "number_weight", "cue_weight")


def judge_trained_observer(learner: Trainable, stimuli: JobStimuli, trials: pd.DataFrame) -> Tables:
    """The table `verdicts`, of one row. `trials` are those of `JobStimuli.test_trials`, as `learner` answered them.

    The challenge decides. The trials on sets that were not trained on add what predicts the answers there, and give a
    cue's name to a failure that the challenge could not explain.
    """
    held_out = trials[~trials["seen"]]
    on_test_sets = verdict_on(held_out if len(held_out) else trials)
    row = _challenge(learner, stimuli)
    if row["verdict"] in (MIXTURE, CHANCE) and on_test_sets.verdict in REPORTED_CUES:
        row |= {"verdict": on_test_sets.verdict, "reason": "this cue best predicts its answers on the test sets"}
    elif row["verdict"] == CHANCE and on_test_sets.verdict == MIXTURE:
        row |= {"verdict": MIXTURE, "reason": "several cues predict its answers on the test sets"}
    elif row["verdict"] == CHANCE and on_test_sets.best:
        row |= {"verdict": UNKNOWN, "reason": "its answers follow the test sets, but not the count in other looks"}
    row |= {name: value for name, value in asdict(on_test_sets).items() if name in _PREDICTOR_COLUMNS}
    return {"verdicts": pd.DataFrame([row])}


def _challenge(learner: Trainable, stimuli: JobStimuli) -> dict[str, object]:
    """Through its answers, at the counts where they should change: between the anchors, or over all it compared."""
    task = stimuli.task
    estimator: Estimator
    if task.task == "bisection":
        estimator, least, most = FewOrMany(learner, stimuli.size), max(task.few), min(task.many)
    else:
        estimator, least, most = Comparisons(learner, stimuli.size), min(task.taught), max(task.taught)
    counts = range(max(least, 1), most + 1)
    if most > MOST_ITEMS and (task.task == "bisection" or counts.start >= MOST_ITEMS):
        reason = f"the challenge draws at most {MOST_ITEMS} items, which is too few for this task"
        return dict.fromkeys(RATIO_COLUMNS, np.nan) | {"verdict": UNKNOWN, "reason": reason}
    counts = range(counts.start, min(counts.stop, MOST_ITEMS + 1))
    unit = int(np.clip(stimuli.settings["test_images"], 10, 100))
    budget = Budget(random=5 * unit, rounds=5, per_round=2 * (unit // 3), fresh=4 * unit)
    tables = challenge_tables(estimator, Counts(counts, counts), budget, stimuli.settings["seed"])
    return tables["challenge"].iloc[0][[*RATIO_COLUMNS, "verdict", "reason"]].to_dict()


def verdict_on(trials: pd.DataFrame) -> Verdict:
    """What best predicts the responses in these trials."""
    return verdict(trials["response"], _log_predictors(trials, REPORTED_CUES))


def _log_predictors(trials: pd.DataFrame, cues: Sequence[str]) -> pd.DataFrame:
    """The log of the count and of each cue or, for pairs, of their ratios."""
    with np.errstate(divide="ignore"):
        if "count" in trials:
            return np.log(trials[["count", *cues]].astype(float))
        return log_ratios(trials, list(cues))
