"""The verdict on a trained observer. It is reached inside the job, where the observer can still be asked."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from numerosity.analysis.choices.scorecard import require_transfer
from numerosity.analysis.choices.transfer import LEAST_RISE
from numerosity.analysis.readout import read_out
from numerosity.analysis.verdict import NUMBER, UNKNOWN, Verdict, log_ratios, verdict
from numerosity.observers.protocol import Trainable
from numerosity.results.cues import JOINT_CUES
from numerosity.results.tables import Tables
from numerosity.tasks.training.job_stimuli import JobStimuli
from numerosity.tasks.training.trials import REPORTED_CUES

_COLUMNS = ("verdict", "best", "direction", "rivals", "cue", "number_weight", "cue_weight", "reason")


def judge_trained_observer(learner: Trainable, stimuli: JobStimuli, trials: pd.DataFrame) -> Tables:
    """The table `verdicts`, of one row. `trials` are those of `JobStimuli.test_trials`, as `learner` answered them.

    An observer can be a mixture of cues tuned to its training sets, so it is judged on the others.
    """
    held_out = trials[~trials["seen"]]
    judgement = verdict_on(held_out if len(held_out) else trials)
    if judgement.verdict == NUMBER and held_out.empty:
        judgement = replace(judgement, verdict=UNKNOWN, reason="it looks like number, but was tested on no new set")
    elif judgement.verdict == NUMBER:
        scored = held_out[held_out["side"] != 0]
        answers = (scored["side"] > 0).to_numpy()
        correct = scored["response"].to_numpy() == answers
        baseline_correct = _cue_baseline(stimuli, scored) == answers
        judgement = require_transfer(judgement, correct, baseline_correct)[0]
        # Where the cues do not transfer at all, they are too easily beaten.
        if correct.mean() < (1 + LEAST_RISE) / 2:
            judgement = replace(judgement, verdict=UNKNOWN, reason="it follows number, but errs too often on new sets")
    row = {name: value for name, value in asdict(judgement).items() if name in _COLUMNS}
    return {"verdicts": pd.DataFrame([row])}


def verdict_on(trials: pd.DataFrame) -> Verdict:
    """What best predicts the responses in these trials."""
    return verdict(trials["response"], _log_predictors(trials, REPORTED_CUES))


def _log_predictors(trials: pd.DataFrame, cues: Sequence[str]) -> pd.DataFrame:
    """The log of the count and of each cue or, for pairs, of their ratios."""
    with np.errstate(divide="ignore"):
        if "count" in trials:
            return np.log(trials[["count", *cues]].astype(float))
        return log_ratios(trials, list(cues))


def _cue_baseline(stimuli: JobStimuli, test_trials: pd.DataFrame) -> np.ndarray:
    """The responses of the shared readout, fitted on the joint cues of the observer's training sets."""
    training_sets = stimuli.training_sets("baseline", stimuli.checked_images)
    training_trials = pd.concat([training_set.table() for training_set in training_sets])
    if stimuli.task.task == "bisection":
        answers = training_trials["count"].isin(stimuli.task.many)
    else:
        answers = training_trials["count_b"] > training_trials["count_a"]
    return read_out(_joint_features(training_trials), answers.to_numpy(), _joint_features(test_trials))


def _joint_features(trials: pd.DataFrame) -> np.ndarray:
    logs = _log_predictors(trials, JOINT_CUES)[list(JOINT_CUES)]
    return np.nan_to_num(logs.to_numpy(), posinf=0, neginf=0)
