"""The verdict on a trained network."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.choices.scorecard import require_transfer
from numerosity.analysis.choices.transfer import LEAST_RISE
from numerosity.analysis.readout import read_out
from numerosity.analysis.verdict import NUMBER, UNKNOWN, Verdict, log_ratios, verdict
from numerosity.results.cues import FILTER_CUES, JOINT_CUES, MAIN_CUES
from numerosity.tasks.training.job import Lessons

_SHOWN = ["verdict", "best", "direction", "rivals", "cue", "number_weight", "cue_weight", "reason"]


def judge(trials: pd.DataFrame) -> Verdict:
    return verdict(trials["response"], _logs(trials))


def network_verdict(trials: pd.DataFrame, lessons: Lessons) -> dict[str, Any]:
    """A network can be a mixture of cues tuned to its own sets, so it is judged on the others."""
    new = trials[~trials["seen"]]
    found = judge(new if len(new) else trials)
    if found.verdict == NUMBER and new.empty:
        found = replace(found, verdict=UNKNOWN, reason="it looks like number, but was tested on no new set")
    elif found.verdict == NUMBER:
        scored = new[new["side"] != 0]
        answers = (scored["side"] > 0).to_numpy()
        correct = scored["response"].to_numpy() == answers
        found = require_transfer(found, correct, _read_out_cues(lessons, scored) == answers)[0]
        # Where the cues do not transfer at all, they are too easily beaten.
        if correct.mean() < (1 + LEAST_RISE) / 2:
            found = replace(found, verdict=UNKNOWN, reason="it follows number, but errs too often on new sets")
    return {name: value for name, value in asdict(found).items() if name in _SHOWN}


def _logs(trials: pd.DataFrame) -> pd.DataFrame:
    cues = [*MAIN_CUES, *FILTER_CUES]
    with np.errstate(divide="ignore"):
        return np.log(trials[["count", *cues]].astype(float)) if "count" in trials else log_ratios(trials, cues)


def _read_out_cues(lessons: Lessons, asked: pd.DataFrame) -> np.ndarray:
    """The responses of the shared readout, fitted on the joint cues of the network's training sets."""
    taught = pd.concat([part.table() for part in lessons.training_trials("baseline", lessons.few_images())])
    answers = (
        taught["count"].isin(lessons.teaching.many) if "count" in taught else taught["count_b"] > taught["count_a"]
    )
    features = [np.nan_to_num(_logs(own)[list(JOINT_CUES)].to_numpy(), posinf=0, neginf=0) for own in (taught, asked)]
    return read_out(features[0], answers.to_numpy(), features[1])
