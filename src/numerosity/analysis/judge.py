"""Was it number, or a cue? The rule for choices that were already collected, which docs/analyze.md states."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from numerosity.analysis.estimates import fieller
from numerosity.analysis.likelihood import maximize_likelihood
from numerosity.analysis.opposition import Cells, Failure
from numerosity.analysis.predictors import LEAST_UNIQUE_VARIANCE, NUMBER, Predictors
from numerosity.analysis.switching import Switching
from numerosity.results.cues import MAIN_CUES

CHANCE, MIXTURE, UNKNOWN = "chance", "mixture", "not identifiable"
ALPHA = 0.01
LEAST_TRIALS = 10  # for the lack of any effect to be called chance
CLEAR_LEAD = 6.0
"""The difference in BIC from which one predictor counts as better than another."""
_CLEAR_SWITCHING_Z = 4.0  # high, since the second cue is the best of many
_KNOWN_VARIANCE = 1e6  # degrees of freedom at which Student's t is the normal distribution

SubjectParts = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""For each subject's part in each row of a pool: the row's place, the subject's number, successes and trials."""


@dataclass(frozen=True)
class Verdict:
    verdict: str  # number, a cue's name, mixture, chance or not identifiable
    reason: str
    trials: int
    best: str = ""  # the best single predictor, whatever the verdict
    direction: str = ""  # more or less: what is chosen, of the best predictor
    rivals: str = ""  # the predictors that fit nearly as well
    p_number: float = math.nan  # the largest p, one-sided, that number adds to a set of cues. NaN if not needed
    own_variance: float = math.nan  # the share of number's variance that the joint cues leave
    cue: str = ""  # the cue that matters most: the best single one or, beside number, the one that adds most
    number_weight: float = math.nan  # logits for each standard deviation, with number and that cue in one model
    cue_weight: float = math.nan
    cue_z: float = math.nan  # the signed root of the likelihood ratio, for adding that cue to number
    overturn: float = math.nan  # the ratio of counts that the design's largest difference in that cue reverses
    overturn_low: float = math.nan
    overturn_high: float = math.nan
    not_ruled_out: str = ""  # what no data on this design could tell from number
    evidence: dict[str, float] = field(default_factory=dict)  # each predictor's lead in BIC over guessing


@dataclass(frozen=True)
class _Fit:
    log_likelihood: float
    weights: np.ndarray
    predicted: np.ndarray  # each row's chance of a success


class Judge:
    """A design, prepared once for any number of observers. `values` are (rows, names), as for `Predictors`.

    Every fit is a logistic regression. A predictor's gain is twice its log likelihood over that of guessing.
    """

    def __init__(self, values: np.ndarray, names: Sequence[str], totals: np.ndarray, bias: bool) -> None:
        self.predictors = Predictors(values, names, totals, bias)
        self._values, self._totals, self._offset = values, totals, np.zeros(len(values))
        self._single_designs = {name: self.predictors.design([name]) for name in self.predictors.columns}

    def verdict(self, successes: np.ndarray, subjects: SubjectParts | None = None) -> Verdict:
        """The decision, with the weights of number and of the cue that matters most, and the overturn ratio."""
        decision = self.decide(successes, subjects)
        if not decision.cue or NUMBER not in self.predictors.columns:
            return decision
        number_alone = self._fit(self._single_designs[NUMBER], successes)
        swaying_cue = _best_cue(self._added_gains(NUMBER, number_alone, successes))
        cue = swaying_cue if decision.best == NUMBER and swaying_cue else decision.cue
        decision = replace(decision, cue=cue, not_ruled_out=self._not_ruled_out)
        if swaying_cue and decision.best:
            ratio, low, high = self._overturn(swaying_cue, successes)
            decision = replace(decision, overturn=ratio, overturn_low=low, overturn_high=high)
        if cue in self.predictors.twins_of_number:
            return decision
        both = self._fit(self.predictors.design([NUMBER, cue]), successes)
        if both.log_likelihood > -1e-3:  # they predict every choice, and so have no finite weights
            return decision
        z = math.copysign(math.sqrt(2 * max(both.log_likelihood - number_alone.log_likelihood, 0)), both.weights[1])
        return replace(decision, number_weight=float(both.weights[0]), cue_weight=float(both.weights[1]), cue_z=z)

    def decide(self, successes: np.ndarray, subjects: SubjectParts | None = None) -> Verdict:
        """The verdict alone, which is all that simulations need."""
        trials = self._totals.sum()
        guessing = self._fit(self.predictors.bias, successes)
        fits = {name: self._fit(design, successes) for name, design in self._single_designs.items()}
        gains = {name: round(2 * (fit.log_likelihood - guessing.log_likelihood), 4) for name, fit in fits.items()}
        cue = _best_cue(gains)
        best = NUMBER if NUMBER in gains and gains[NUMBER] >= max(gains.values()) else cue
        bic_penalty = math.log(max(trials, 1))
        evidence = {name: gain - bic_penalty for name, gain in gains.items()}
        undecided = Verdict(
            UNKNOWN, "", round(trials), own_variance=self.predictors.joint_variance, cue=cue, evidence=evidence
        )
        if not gains:
            return replace(undecided, reason="neither number nor a cue varies")
        dispersion, df = self._dispersion(fits[best], best, successes)
        gains = {name: gain / dispersion for name, gain in gains.items()}
        # With a dozen cues to choose from, BIC alone would name one for every sixth guesser.
        if max(gains.values()) <= max(bic_penalty, special.stdtrit(df, 0.025 / len(gains)) ** 2):
            if trials < LEAST_TRIALS:
                return replace(undecided, reason="there are too few trials")
            return replace(undecided, verdict=CHANCE, reason="nothing predicts the choices")
        nearly_best = [name for name in gains if name != best and gains[name] > gains[best] - CLEAR_LEAD]
        undecided = replace(
            undecided,
            best=best,
            direction="more" if fits[best].weights[0] > 0 else "less",
            rivals=", ".join(sorted(nearly_best, key=lambda name: -gains[name])),
        )
        if not self.predictors.has_cues:
            return replace(undecided, reason="the choices follow number, but no cue was measured")
        if best != NUMBER and NUMBER not in nearly_best:
            return self._name_the_cue(undecided, fits[best], dispersion, successes)
        if self.predictors.twins_of_number:
            twin = self.predictors.twins_of_number[0].replace("_", " ")
            return replace(undecided, reason=f"{twin} and number never part in this design")
        failure = self._worst_cell(successes, guessing, fits[NUMBER], dispersion, df, subjects)
        if failure and failure.is_clear:
            reason = f"the choices stop following number where the larger number has {failure.cell}"
            return replace(undecided, verdict=MIXTURE, reason=reason)
        if best != NUMBER:
            return replace(undecided, reason="number and a cue fit about equally well")
        if failure:
            return replace(undecided, reason=f"too few choices follow number where the larger has {failure.cell}")
        decision = self._weigh_against_rival_sets(undecided, fits[NUMBER], dispersion, df, successes)
        if decision.verdict != NUMBER or not self.predictors.cues:
            return decision
        cues = self._switching.cues
        p = float(special.stdtr(df, -self._switching.z(successes, cues, [*cues, NUMBER]) / math.sqrt(dispersion)))
        if p >= ALPHA / 10:  # stricter, since number comes with several curves
            reason = "switching between cues, from trial to trial or subject to subject, would give these choices too"
            return replace(undecided, reason=reason, p_number=p)
        return replace(decision, p_number=max(p, decision.p_number))

    def _fit(self, design: np.ndarray, successes: np.ndarray) -> _Fit:
        parameters = np.zeros(design.shape[1] + 1)
        log_likelihood = maximize_likelihood(design, self._offset, successes, self._totals, parameters, 0.0, False)
        return _Fit(log_likelihood, parameters[:-1], special.expit(design @ parameters[:-1]))

    @cached_property
    def _displays(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's display, where a pair is the same with its sides swapped, and ±1 for which way round it is."""
        values = np.nan_to_num(self._values, posinf=1e3, neginf=-1e3).round(9)
        first_difference = values[np.arange(len(values)), (values != 0).argmax(axis=1)]
        orientation = np.where(first_difference < 0, -1.0, 1.0)
        keys = (values * orientation[:, None]) @ np.sqrt(np.arange(2, values.shape[1] + 2) + math.pi)
        return pd.factorize(keys.round(9))[0], orientation

    def _dispersion(self, fit: _Fit, name: str, successes: np.ndarray) -> tuple[float, float]:
        """Repeats of a display are not independent, since a subject may just like it.

        Returns Pearson's χ² over its degrees of freedom, among the displays, and those degrees of freedom. The model
        is the best single predictor with the one that adds most to it. Gains are divided by the first figure.
        """
        display, orientation = self._displays
        displays = display.max() + 1
        if self._totals.sum() < 1.5 * displays:
            return 1.0, _KNOWN_VARIANCE
        added = self._added_gains(name, fit, successes)
        if added and displays > 8:
            fit = self._fit(self.predictors.design([name, max(added, key=added.__getitem__)]), successes)
        predicted = fit.predicted.clip(0.02, 0.98)  # so that a lapse on an easy display is no sign of a liking
        residuals = np.bincount(display, orientation * (successes - self._totals * fit.predicted))
        variances = np.bincount(display, self._totals * predicted * (1 - predicted))
        df = max(displays - len(fit.weights) + self.predictors.bias.shape[1], 1)
        dispersion = float((residuals**2 / variances).sum() / df)
        # Where the displays differ no more than by chance, the binomial variance is known, and not estimated.
        if special.chdtrc(df, dispersion * df) > 0.2:
            return max(dispersion, 1.0), _KNOWN_VARIANCE
        return dispersion, df

    def _added_gains(self, name: str, fit: _Fit, successes: np.ndarray) -> dict[str, float]:
        """What each other predictor would add to this one, by Rao's score test, which needs no further fit."""
        others = [other for other in self.predictors.columns if other != name]
        if not others:
            return {}
        design, columns = self._single_designs[name], self.predictors.design(others)[:, : len(others)]
        variance = self._totals * fit.predicted * (1 - fit.predicted) + 1e-12
        weighted = design * variance[:, None]
        remainders = columns - design @ np.linalg.lstsq(weighted.T @ design, weighted.T @ columns, rcond=None)[0]
        information = variance @ remainders**2
        gains = ((successes - self._totals * fit.predicted) @ remainders) ** 2 / (information + 1e-9)
        is_distinct = information > LEAST_UNIQUE_VARIANCE / 3 * variance.sum()
        return {other: float(gain) for other, gain, kept in zip(others, gains, is_distinct, strict=True) if kept}

    def _name_the_cue(self, verdict: Verdict, fit: _Fit, dispersion: float, successes: np.ndarray) -> Verdict:
        """A second cue makes it a mixture if it clearly adds more than number would, and has a real part."""
        added = self._added_gains(verdict.best, fit, successes)
        second = _best_cue(added)
        if second and (added[second] - added.get(NUMBER, 0)) / dispersion > CLEAR_LEAD + math.log(verdict.trials):
            weights = self._fit(self.predictors.design([verdict.best, second]), successes).weights
            if abs(weights[1]) > abs(weights[0]) / 3:
                cues = f"{verdict.best} and {second}".replace("_", " ")
                return replace(verdict, verdict=MIXTURE, reason=f"{cues} predict the choices together")
        if verdict.best in self._switching.cues and len(self._switching.cues) > 1:
            one_cue, every_cue = [verdict.best, NUMBER], [*self._switching.cues, NUMBER]
            if self._switching.z(successes, one_cue, every_cue, fit.predicted) > _CLEAR_SWITCHING_Z:
                return replace(verdict, verdict=MIXTURE, reason="the choices follow now one cue and now another")
        return replace(verdict, verdict=verdict.best, reason="this cue is the best single predictor")

    @cached_property
    def _cells(self) -> Cells:
        return Cells(self.predictors)

    @cached_property
    def _switching(self) -> Switching:
        return Switching(self.predictors)

    def _worst_cell(
        self,
        successes: np.ndarray,
        guessing: _Fit,
        number_alone: _Fit,
        dispersion: float,
        df: float,
        subjects: SubjectParts | None,
    ) -> Failure | None:
        by_guessing = self._totals * guessing.predicted
        parts = None
        if subjects is not None:
            row, subject, subject_successes, subject_totals = subjects
            parts = row, subject, subject_successes - subject_totals * guessing.predicted[row]
        return self._cells.worst(
            excess=successes - by_guessing,
            expected_excess=self._totals * number_alone.predicted - by_guessing,
            variance=dispersion * by_guessing * (1 - guessing.predicted),
            critical_z=-special.stdtrit(df, 1.5 * ALPHA),
            subjects=parts,
        )

    @cached_property
    def _rival_designs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each set of rivals, its design without number and with it."""
        designs = [self.predictors.spanning_design(rivals) for rivals in self.predictors.rival_sets]
        return [(design, np.column_stack([self.predictors.columns[NUMBER], design])) for design in designs]

    def _weigh_against_rival_sets(
        self, verdict: Verdict, number_alone: _Fit, dispersion: float, df: float, successes: np.ndarray
    ) -> Verdict:
        """One-sided likelihood-ratio tests: beside each set, number must act in the direction that it does alone."""
        largest_p = 0.0
        for without_number, with_number in self._rival_designs:
            cues_alone, both = self._fit(without_number, successes), self._fit(with_number, successes)
            gain = 2 * max(both.log_likelihood - cues_alone.log_likelihood, 0) / dispersion
            z = np.sign(both.weights[0] * number_alone.weights[0]) * math.sqrt(gain)
            largest_p = max(largest_p, float(special.stdtr(df, -z)))
            if largest_p < ALPHA:
                continue
            lead = 2 * (cues_alone.log_likelihood - number_alone.log_likelihood) / dispersion
            extra_terms = max(len(cues_alone.weights) - len(number_alone.weights), 1)
            if lead > special.chdtri(extra_terms, ALPHA / 10):
                reason = "the cues together predict the choices better than number, which adds nothing to them"
                return replace(verdict, verdict=MIXTURE, reason=reason, p_number=largest_p)
            reason = "number is the best single predictor, but adds too little to the cues together"
            return replace(verdict, reason=reason, p_number=largest_p)
        reason = "number is the best single predictor, adds to the cues together, and holds where they oppose it"
        return replace(verdict, verdict=NUMBER, reason=reason, p_number=largest_p)

    def _overturn(self, cue: str, successes: np.ndarray) -> tuple[float, float, float]:
        """exp(|cue's weight|·its largest value / number's weight), with Fieller's interval.

        The cue is first freed of its regression on number, so that equivalent cues give one ratio.
        """
        number, column = self.predictors.columns[NUMBER], self.predictors.columns[cue]
        appearance = column - number * (number * column @ self._totals) / self._totals.sum()
        design = np.column_stack([appearance, number, self.predictors.bias])
        fit = self._fit(design, successes)
        if fit.log_likelihood > -1e-3:
            return math.nan, math.nan, math.nan
        information = design.T @ (design * (self._totals * fit.predicted * (1 - fit.predicted))[:, None])
        ratio = fieller(np.abs(fit.weights[:2]), np.abs(np.linalg.pinv(information)[:2, :2]))
        log_ratios = np.nan_to_num(ratio, nan=np.inf) * np.abs(appearance).max() * self.predictors.sd[NUMBER]
        with np.errstate(over="ignore"):
            estimate, low, high = np.exp(log_ratios.clip(0))
        return estimate, low if np.isfinite(low) else math.nan, high

    @cached_property
    def _not_ruled_out(self) -> str:
        predictors, unruled = self.predictors, []
        if predictors.joint_variance < LEAST_UNIQUE_VARIANCE and not predictors.twins_of_number:
            is_from_edges = {"area", "edge_length"} <= set(predictors.joint) and (
                predictors.unique_variance(["area", "edge_length"]) < LEAST_UNIQUE_VARIANCE
            )
            unruled.append(
                "edge length squared over area, which for equal items of one shape is the count"
                if is_from_edges
                else "the one mixture of the cues that equals the count on these displays"
            )
        families = {"the items' size": ("area",), "how far the items spread": ("convex_hull", "field_area", "spacing")}
        for family, cues in families.items():
            if not set(cues) & set(predictors.recorded):
                unruled.append(f"{family}, which was not recorded")
        return "; ".join(unruled)


def _best_cue(gains: dict[str, float]) -> str:
    """Several filter cues are near copies of a main cue, so one is named only if it clearly beats them all.

    Of cues that are equally good, as area and item area are beside number, the first in the table of cues is named.
    """
    order = {name: place for place, name in enumerate(MAIN_CUES)}
    gains = {name: gain for name, gain in gains.items() if name != NUMBER}
    if gains.keys() & order.keys():
        gains = {name: gain - (0.01 * order[name] if name in order else CLEAR_LEAD) for name, gain in gains.items()}
    return max(gains, key=gains.__getitem__, default="")
