"""The verdict on each subject of a table of choices, and on their pool."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from numerosity.analysis.judge import CHANCE, MIXTURE, UNKNOWN, Judge, SubjectParts, Verdict
from numerosity.analysis.predictors import NUMBER
from numerosity.analysis.trials import POOLED, Tally, has_sides, log_ratios, repeats, subject_rows
from numerosity.results.tables import Tables


def verdict(
    responses: np.ndarray | pd.Series, predictors: pd.DataFrame, totals: np.ndarray | None = None, bias: bool = True
) -> Verdict:
    """Judge one observer.

    Args:
        responses: True or 1 for each trial on which `b`, or `many`, was chosen. With `totals`, how often it was.
        predictors: `count` and the cues, as natural logs: of the ratio b/a, or of a single image's value. NaN is an
            undefined cue, and an infinite value comes from a zero.
        totals: How many trials each row stands for.
        bias: Whether the observer may favour one answer.
    """
    totals = np.ones(len(predictors)) if totals is None else np.array(totals, dtype=float)
    judge = Judge(predictors.to_numpy(dtype=float), list(predictors), totals, bias)
    return judge.verdict(np.array(responses, dtype=float))


def comparison_verdicts(trials: pd.DataFrame, cues: Sequence[str] | None = None) -> Tables:
    """The tables `verdicts` and `evidence`, for each subject and `all`. By default every `_a`, `_b` pair is a cue."""
    fewest = trials[["count_a", "count_b"]].min(axis=1)
    return _verdict_tables(trials, trials["choice"] == "b", log_ratios(trials, cues), fewest, has_sides(trials))


def bisection_verdicts(trials: pd.DataFrame, cues: Sequence[str]) -> Tables:
    """The same for `few` and `many` answers to single images."""
    with np.errstate(divide="ignore"):
        logs = np.log(trials[["count", *cues]].astype(float))
    return _verdict_tables(trials, trials["choice"] == "many", logs, trials["count"], bias=True)


def no_verdicts(subjects: Sequence[str]) -> Tables:
    return {
        "verdicts": pd.DataFrame({"subject": subjects, "verdict": UNKNOWN, "reason": "no counts or cues were read"})
    }


def _verdict_tables(
    trials: pd.DataFrame, is_chosen: pd.Series, predictors: pd.DataFrame, fewest_items: pd.Series, bias: bool
) -> Tables:
    weights = repeats(trials)
    design = np.column_stack([predictors.to_numpy(dtype=float), fewest_items > 1])
    successes = is_chosen.to_numpy(dtype=float) * weights
    tally, names = Tally(design, successes, weights), list(predictors)
    subjects = subject_rows(trials)
    verdicts = {name: _judged(tally, rows, names, bias) for name, rows in subjects}
    subject_of_row = np.zeros(len(trials), dtype=int)
    for number, (_, rows) in enumerate(subjects):
        subject_of_row[rows] = number
    by_subject = (subject_of_row, successes, weights) if len(subjects) > 1 else None
    pool = _judged(tally, np.arange(len(trials)), names, bias, by_subject)
    verdicts[POOLED] = _in_light_of_subjects(pool, list(verdicts.values()))
    records = [{"subject": subject, **asdict(result)} for subject, result in verdicts.items()]
    evidence = [(record["subject"], *lead) for record in records for lead in record.pop("evidence").items()]
    return {
        "verdicts": pd.DataFrame(records),
        "evidence": pd.DataFrame(evidence, columns=["subject", "predictor", "bic_lead"]).astype({"bic_lead": float}),
    }


def _judged(
    tally: Tally, rows: np.ndarray, names: list[str], bias: bool, by_subject: tuple[np.ndarray, ...] | None = None
) -> Verdict:
    """`by_subject` has each row's subject, successes and trials."""
    values, successes, totals = tally.of(rows)
    values, should_have_cues = values[:, :-1], values[:, -1] > 0
    is_used, is_known = _recorded(values, should_have_cues)
    judge = Judge(values[is_used][:, is_known], np.array(names)[is_known].tolist(), totals[is_used], bias)
    parts: SubjectParts | None = None
    if by_subject is not None:
        place = tally.places(rows)
        subject, subject_successes, subject_totals = (column[is_used[place]] for column in by_subject)
        parts = (np.cumsum(is_used) - 1)[place[is_used[place]]], subject, subject_successes, subject_totals
    return judge.verdict(successes[is_used], parts)


def _in_light_of_subjects(pool: Verdict, subjects: list[Verdict]) -> Verdict:
    """Subjects who follow area and subjects who follow item area would pool into something like a number user."""
    cue_users = [subject.verdict for subject in subjects if subject.verdict not in (NUMBER, CHANCE, UNKNOWN)]
    if pool.verdict in (NUMBER, UNKNOWN) and len(subjects) > 1 and len(cue_users) > len(subjects) / 2:
        return replace(pool, verdict=MIXTURE, reason="the pool looks like number, but most subjects follow a cue")
    return pool


def _recorded(values: np.ndarray, should_have_cues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns to judge. Filling in a cue that exists but was not recorded would favour number."""
    is_missing = np.isnan(values)
    is_known = ~is_missing.all(axis=0)
    is_used = ~(is_missing[:, is_known].any(axis=1) & should_have_cues)
    if is_used.any():
        return is_used, is_known
    return np.ones(len(values), dtype=bool), np.arange(len(is_known)) == 0
