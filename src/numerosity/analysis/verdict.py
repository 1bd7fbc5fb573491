"""Was it number, or a cue? docs/analyze.md states the rule."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from numerosity.analysis.confounds import SAME
from numerosity.analysis.likelihood import maximize_likelihood
from numerosity.analysis.trials import POOLED, Tally, has_sides, log_ratios, repeats, subjects_and_pool
from numerosity.results.cues import CUES_FROM_COUNT, MAIN_CUES
from numerosity.results.tables import Tables

NUMBER, CHANCE, UNKNOWN = "number", "chance", "not identifiable"
ALPHA = 0.01
LEAST_TRIALS = 10  # for the lack of any effect to be called chance
LEAST_UNIQUE_VARIANCE = 0.01
"""Less than this share of number's variance is no more than the error of measuring the cues."""
CLEAR_LEAD = 6.0
"""The difference in BIC from which one predictor counts as better than another."""


@dataclass(frozen=True)
class Verdict:
    verdict: str  # number, a cue's name, chance or not identifiable
    reason: str
    trials: int
    best: str  # the best single predictor, whatever the verdict
    direction: str  # more or less: what is chosen, of the best predictor
    rivals: str  # the predictors that fit nearly as well
    p_number: float  # that number adds to the joint cues, one-sided. NaN where the verdict did not need it
    own_variance: float  # the share of number's variance that the joint cues leave
    cue: str  # the cue that matters most: the best single one or, where number is better, the one that adds most to it
    evidence: dict[str, float]  # each predictor's lead in BIC over guessing
    number_weight: float = math.nan  # logits for each standard deviation, with number and that cue in one model
    cue_weight: float = math.nan
    cue_z: float = math.nan  # the signed root of the likelihood ratio, for adding that cue to number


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
    tally = Tally(design, is_chosen.to_numpy(dtype=float) * weights, weights)
    records: list[dict] = []
    for subject, rows in subjects_and_pool(trials):
        values, successes, totals = tally.of(rows)
        values, should_have_cues = values[:, :-1], values[:, -1] > 0
        is_used, is_known = _recorded(values, should_have_cues)
        judge = Judge(values[is_used][:, is_known], list(predictors.columns[is_known]), totals[is_used], bias)
        result = judge.verdict(successes[is_used])
        if subject == POOLED and result.verdict == NUMBER:
            # Subjects who follow area and subjects who follow item area would pool into a number user.
            cue_users = sum(record["verdict"] not in (NUMBER, CHANCE, UNKNOWN) for record in records)
            if cue_users > len(records) / 2:
                reason = "the pool looks like number, but most subjects follow a cue"
                result = replace(result, verdict=UNKNOWN, reason=reason)
        records.append({"subject": subject, **asdict(result)})
    evidence = [(record["subject"], *lead) for record in records for lead in record.pop("evidence").items()]
    return {
        "verdicts": pd.DataFrame(records),
        "evidence": pd.DataFrame(evidence, columns=["subject", "predictor", "bic_lead"]).astype({"bic_lead": float}),
    }


def _recorded(values: np.ndarray, should_have_cues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns to judge. Filling in a cue that exists but was not recorded would favour number."""
    is_missing = np.isnan(values)
    is_known = ~is_missing.all(axis=0)
    is_used = ~(is_missing[:, is_known].any(axis=1) & should_have_cues)
    if is_used.any():
        return is_used, is_known
    return np.ones(len(values), dtype=bool), np.arange(len(is_known)) == 0


class Judge:
    """A design, prepared once for any number of observers. `values` are (rows, names), as for `verdict`.

    Every fit is a logistic regression. A predictor's gain is twice its log likelihood over that of guessing.
    """

    def __init__(self, values: np.ndarray, names: Sequence[str], totals: np.ndarray, bias: bool) -> None:
        self._totals, self._has_cues = totals, len(names) > 1
        self._bias, self._offset = np.ones((len(values), int(bias))), np.zeros(len(values))
        logs = {NUMBER if name == "count" else name: column for name, column in zip(names, values.T, strict=True)}
        standardised = {name: _standardised(column, totals, bias) for name, column in logs.items()}
        self.columns = {name: column for name, column in standardised.items() if column is not None}
        """The predictors that vary, in standard deviations."""
        self.joint = [name for name in self.columns if name not in (NUMBER, *_cues_from_count(logs))]
        self._is_measured = np.isfinite([logs[name] for name in (NUMBER, *self.joint)]).all(axis=0)
        self._single_designs = {name: np.column_stack([column, self._bias]) for name, column in self.columns.items()}

    @cached_property
    def unique_variance(self) -> float:
        """The share of number's variance that the joint cues leave.

        Stand-ins for undefined cues would give number a variance of its own, so their rows are left out.
        """
        if NUMBER not in self.columns:
            return 0.0
        rows = self._is_measured if self._is_measured.sum() > 2 * len(self.joint) + 2 else slice(None)
        number, cues = self.columns[NUMBER][rows], self._joint_design[rows]
        weights, _, rank, _ = np.linalg.lstsq(cues, number, rcond=1e-7)
        residual_variance = ((number - cues @ weights) ** 2).sum() / max(len(number) - rank, 1)
        return float(min(residual_variance, 1.0))

    def verdict(self, successes: np.ndarray) -> Verdict:
        """The decision, with the weights of number and of the cue that matters most."""
        decision = self.decide(successes)
        if not decision.cue or NUMBER not in self.columns:
            return decision
        number_alone, weights = self._fit(self._single_designs[NUMBER], successes)
        cue = decision.cue
        if decision.best == NUMBER:
            cue = self._cue_that_adds_most(weights, successes) or cue
        number, other = self.columns[NUMBER], self.columns[cue]
        if 1 - (number * other @ self._totals / self._totals.sum()) ** 2 < LEAST_UNIQUE_VARIANCE:
            return decision
        both, weights = self._fit(np.column_stack([number, other, self._bias]), successes)
        if both > -1e-3:  # they predict every choice, and so have no finite weights
            return replace(decision, cue=cue)
        z = math.copysign(math.sqrt(2 * max(both - number_alone, 0)), weights[1])
        return replace(decision, cue=cue, number_weight=float(weights[0]), cue_weight=float(weights[1]), cue_z=z)

    def decide(self, successes: np.ndarray) -> Verdict:
        """The verdict without the weights, which simulations do not need."""
        trials = self._totals.sum()
        guessing = self._fit(self._bias, successes)[0]
        fits = {name: self._fit(design, successes) for name, design in self._single_designs.items()}
        gains = {name: round(2 * (log_likelihood - guessing), 4) for name, (log_likelihood, _) in fits.items()}
        slopes = {name: weights[0] for name, (_, weights) in fits.items()}
        cue = _best_cue(gains)
        best_cue_gain = max((gain for name, gain in gains.items() if name != NUMBER), default=0.0)
        number_lead = gains.get(NUMBER, -math.inf) - best_cue_gain
        best = NUMBER if NUMBER in gains and (number_lead >= 0 or not cue) else cue
        nearly_best = sorted(
            (name for name in gains if gains[name] > gains[best] - CLEAR_LEAD), key=lambda name: -gains[name]
        )
        bic_penalty = math.log(max(trials, 1))
        is_identifiable = self.unique_variance >= LEAST_UNIQUE_VARIANCE
        # The joint test says nothing about the cues outside it. Where area is held, item area is number's mirror.
        number_leads = best == NUMBER and all(name in (NUMBER, *self.joint) for name in nearly_best)
        p = math.nan
        if number_leads and gains[NUMBER] > bic_penalty and is_identifiable and self._has_cues:
            p = self._p_that_number_adds(successes, slopes[NUMBER])
        # With a dozen cues to choose from, BIC alone would name one for every sixth guesser.
        gain_by_chance = max(bic_penalty, special.chdtri(1, 0.05 / max(len(gains), 1)))
        has_effect = max(gains.values(), default=0) > gain_by_chance
        if p < ALPHA:
            answer, reason = NUMBER, "number is the best single predictor, and adds to the joint cues"
        elif not has_effect and trials < LEAST_TRIALS:
            answer, reason = UNKNOWN, "there are too few trials"
        elif not gains:
            answer, reason = UNKNOWN, "neither number nor a cue varies"
        elif not has_effect:
            answer, reason = CHANCE, "nothing predicts the choices"
        elif not self._has_cues:
            answer, reason = UNKNOWN, "the choices follow number, but no cue was measured"
        elif NUMBER in gains and not is_identifiable:
            answer, reason = UNKNOWN, "the joint cues leave number no variance of its own"
        elif number_leads:
            answer, reason = UNKNOWN, "number is the best single predictor, but adds too little to the joint cues"
        elif number_lead > -CLEAR_LEAD:
            answer, reason = UNKNOWN, "number and a cue fit about equally well"
        else:
            answer, reason = cue, "this cue is the best single predictor"
        evidence = {name: gain - bic_penalty for name, gain in gains.items()}
        decision = Verdict(answer, reason, round(trials), "", "", "", p, self.unique_variance, cue, evidence)
        if not has_effect and answer != NUMBER:
            return decision
        rivals = ", ".join(name for name in nearly_best if name != best)
        return replace(decision, best=best, direction="more" if slopes[best] > 0 else "less", rivals=rivals)

    @cached_property
    def _joint_design(self) -> np.ndarray:
        """Uncorrelated mixtures that span the joint cues and the bias, since cues often repeat each other."""
        cues = np.column_stack([*(self.columns[name] for name in self.joint), self._bias])
        variances, axes = np.linalg.eigh(cues.T @ cues / len(cues))
        return cues @ (axes[:, variances > 1e-9] / np.sqrt(variances[variances > 1e-9]))

    def _fit(self, design: np.ndarray, successes: np.ndarray) -> tuple[float, np.ndarray]:
        """The log likelihood and the weights."""
        parameters = np.zeros(design.shape[1] + 1)
        log_likelihood = maximize_likelihood(design, self._offset, successes, self._totals, parameters, 0.0, False)
        return log_likelihood, parameters[:-1]

    def _p_that_number_adds(self, successes: np.ndarray, slope_alone: float) -> float:
        """A one-sided likelihood-ratio test: beside the joint cues, number must act in the direction it does alone."""
        cues_alone = self._fit(self._joint_design, successes)[0]
        with_number, weights = self._fit(np.column_stack([self.columns[NUMBER], self._joint_design]), successes)
        z = np.sign(weights[0] * slope_alone) * math.sqrt(2 * max(with_number - cues_alone, 0))
        return float(special.ndtr(-z))

    def _cue_that_adds_most(self, number_weights: np.ndarray, successes: np.ndarray) -> str:
        """By Rao's score test, which needs no further fit."""
        design = self._single_designs[NUMBER]
        names = [name for name in self.columns if name != NUMBER]
        cues = np.column_stack([self.columns[name] for name in names])
        predicted = special.expit(design @ number_weights)
        variance = self._totals * predicted * (1 - predicted) + 1e-12
        weighted = design * variance[:, None]
        # What number leaves of each cue.
        cues = cues - design @ np.linalg.lstsq(weighted.T @ design, weighted.T @ cues, rcond=None)[0]
        information = variance @ cues**2
        gains = ((successes - self._totals * predicted) @ cues) ** 2 / (information + 1e-9)
        is_distinct = information > LEAST_UNIQUE_VARIANCE * variance.sum()
        # Beside number, area and item area add the same. Papers speak of area.
        by_name = {
            name: round(gain, 4) for name, gain, distinct in zip(names, gains, is_distinct, strict=True) if distinct
        }
        return _best_cue({name: gain + (0.01 if name in self.joint else 0) for name, gain in by_name.items()})


def _best_cue(gains: dict[str, float]) -> str:
    """Several filter cues are near copies of a main cue, so one is named only if it clearly beats them all."""
    gains = {name: gain for name, gain in gains.items() if name != NUMBER}
    if gains.keys() & set(MAIN_CUES):
        gains = {name: gain if name in MAIN_CUES else gain - CLEAR_LEAD for name, gain in gains.items()}
    return max(gains, key=gains.__getitem__, default="")


def _cues_from_count(logs: dict[str, np.ndarray]) -> list[str]:
    """Some labs define density as count over hull, which makes it one of these too."""
    if "density" in logs and "convex_hull" in logs:
        rows = np.isfinite([logs["density"], logs["convex_hull"], logs[NUMBER]]).all(axis=0)
        if rows.any() and np.std(logs["density"][rows] + logs["convex_hull"][rows] - logs[NUMBER][rows]) < SAME:
            return [*CUES_FROM_COUNT, "density"]
    return list(CUES_FROM_COUNT)


def _standardised(column: np.ndarray, totals: np.ndarray, is_centred: bool) -> np.ndarray | None:
    """In standard deviations, or None if it does not vary.

    An undefined value favours neither answer, and a zero lies one doubling beyond every other value.
    """
    is_finite = np.isfinite(column)
    if not is_finite.all():
        finite = column[is_finite] if is_finite.any() else np.zeros(1)
        middle = float(np.mean(finite)) if is_centred else 0.0
        low, high = min(finite.min(), middle) - math.log(2), max(finite.max(), middle) + math.log(2)
        column = np.nan_to_num(column, nan=middle, neginf=low, posinf=high)
    if is_centred:
        column = column - column @ totals / totals.sum()
    sd = math.sqrt(column**2 @ totals / totals.sum())
    return column / sd if sd > SAME else None
