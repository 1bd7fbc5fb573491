"""From each subject's estimates to the population's, in the table `group`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numerosity.analysis.binomial import Probit, probit_curve
from numerosity.analysis.estimates import Estimate, Z, fieller, t_quantile
from numerosity.analysis.trials import POOLED

MEAN_OF_SUBJECTS, HIERARCHICAL = "mean of subjects", "hierarchical fit"
_FEWEST_STABLE_TRIALS = 100  # with fewer, a subject's own slope comes out too steep on average
_MOST_UNEVEN_ERRORS = 5


@dataclass(frozen=True)
class GroupEstimate:
    term: str
    mean: float
    sd: float  # between subjects
    subjects: int
    low: float
    high: float
    method: str = HIERARCHICAL


def group_table(coefficients: pd.DataFrame, fitted: Iterable[GroupEstimate] = ()) -> pd.DataFrame:
    """A row for each term: the estimate in `fitted`, or else the subjects' mean with Student's 95% interval.

    A pooled fit takes its trials as independent, so its interval is about these subjects. These are about the
    population that they came from.
    """
    by_term = {estimate.term: estimate for estimate in fitted}
    rows = []
    of_subjects = coefficients[coefficients["subject"] != POOLED]
    all_values, all_errors = of_subjects["estimate"].to_numpy(), of_subjects["se"].to_numpy()
    for term, places in of_subjects.groupby("term", sort=False).indices.items():
        values, errors = (column[places][np.isfinite(column[places])] for column in (all_values, all_errors))
        if term in by_term:
            rows.append(by_term.pop(term))
        elif len(values) > 1:
            mean, sd = values.mean(), values.std(ddof=1)
            # A few subjects can agree by chance more closely than their own errors allow.
            typical_margin = Z * np.median(errors) if len(errors) else 0
            margin = max(t_quantile(len(values) - 1) * sd, typical_margin) / math.sqrt(len(values))
            rows.append(GroupEstimate(term, mean, sd, len(values), mean - margin, mean + margin, MEAN_OF_SUBJECTS))
    types = dict.fromkeys(("mean", "sd", "low", "high"), float) | {"subjects": int}
    columns = list(GroupEstimate.__annotations__)
    return pd.DataFrame([vars(row) for row in (*rows, *by_term.values())], columns=columns).astype(types)


def are_stable(fits: Sequence[Probit]) -> bool:
    """Whether the plain mean of these subjects' weights can be trusted: none rests on few trials, or is near a step."""
    if any(fit.is_separated for fit in fits) or len({len(fit.weights) for fit in fits}) > 1:
        return False
    errors = np.array([fit.errors for fit in fits])
    has_enough_trials = np.median([fit.totals.sum() for fit in fits]) >= _FEWEST_STABLE_TRIALS
    return bool(has_enough_trials and (errors <= _MOST_UNEVEN_ERRORS * np.median(errors, axis=0)).all())


@dataclass(frozen=True)
class PopulationWeights:
    mean: np.ndarray
    covariance: np.ndarray  # of that mean
    sd: np.ndarray  # between subjects
    subject_weights: np.ndarray  # (subjects, terms), each drawn toward the mean as far as its data are weak

    @property
    def subjects(self) -> int:
        return len(self.subject_weights)

    def weight(self, term: str, place: int) -> GroupEstimate:
        mean, margin = self.mean[place], t_quantile(self.subjects - 1) * math.sqrt(self.covariance[place, place])
        return GroupEstimate(term, mean, self.sd[place], self.subjects, mean - margin, mean + margin)

    def ratio(self, top: int, bottom: int) -> np.ndarray:
        """One mean weight over another, and the ends of its interval."""
        places = [top, bottom]
        return fieller(self.mean[places], self.covariance[np.ix_(places, places)], t_quantile(self.subjects - 1))

    def estimate(self, estimate: Estimate) -> GroupEstimate:
        """Something worked out from the mean weights."""
        return GroupEstimate(estimate.term, estimate.estimate, math.nan, self.subjects, estimate.low, estimate.high)


def population_weights(subjects: Sequence[tuple[np.ndarray, ...]], lapse: float) -> PopulationWeights:
    """A probit regression whose weights vary between subjects, each by a normal distribution of its own.

    Each subject comes as (predictors, successes, totals). The fit is penalised quasi-likelihood (Breslow and Clayton
    1993): a subject's log likelihood is taken as quadratic around its weights, and those and the distribution are
    updated in turn. A subject with a perfect score or with no effect counts like any other.
    """
    predictors, successes, totals = (np.concatenate(parts) for parts in zip(*subjects, strict=True))
    sizes = [len(subject[-1]) for subject in subjects]
    starts, terms = np.cumsum([0, *sizes[:-1]]), predictors.shape[1]
    typical_value = np.sqrt(totals @ predictors**2 / totals.sum()).clip(1e-9)
    weights, variances = np.zeros((len(subjects), terms)), (0.5 / typical_value) ** 2
    for _ in range(25):
        linear = np.einsum("rt,rt->r", predictors, np.repeat(weights, sizes, axis=0))
        p_yes, p_no, p_by_linear = probit_curve(linear, lapse)
        leverage = p_by_linear / (p_yes * p_no)
        gradient = np.add.reduceat(predictors * (leverage * (successes - totals * p_yes))[:, None], starts)
        weighted = predictors * (totals * leverage * p_by_linear)[:, None]
        information = np.stack([np.add.reduceat(weighted * column[:, None], starts) for column in predictors.T], axis=1)
        population = _fit_normal(information, gradient + _times(information, weights), variances)
        step = population.subject_weights - weights
        step_in_probits = np.abs(step * typical_value).max(axis=1, keepdims=True)
        weights, variances = weights + step / np.maximum(step_in_probits, 1), population.sd**2
        if step_in_probits.max() < 2e-3:
            break
    return population


def _fit_normal(information: np.ndarray, evidence: np.ndarray, variances: np.ndarray) -> PopulationWeights:
    """For subjects whose log likelihood is evidence·w − w·information·w / 2. The variances take a few REML steps."""
    count, identity = len(evidence), np.eye(len(variances))
    for _ in range(3):
        discount = np.linalg.inv(identity + information * variances)  # for what a subject has of its own
        precision = discount @ information
        covariance = np.linalg.inv(precision.sum(axis=0) + 1e-9 * identity)
        mean = covariance @ _times(discount, evidence).sum(axis=0)
        residual = _times(discount, evidence - information @ mean)
        expected_square = np.einsum("sii->i", precision - precision @ covariance @ precision)
        subject_weights = mean + variances * residual
        variances = variances * (((residual**2).sum(axis=0) + 1e-12) / (expected_square + 1e-12)).clip(0.25, 4)
        variances = variances.clip(1e-8, 1e4)
    # The spread that was seen between subjects, where that gives the wider interval.
    sandwich = covariance @ (residual.T @ residual) @ covariance * count / (count - 1)
    widening = np.sqrt(np.maximum(sandwich.diagonal() / covariance.diagonal(), 1))
    return PopulationWeights(mean, covariance * np.outer(widening, widening), np.sqrt(variances), subject_weights)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("sij,sj->si", matrices, vectors)
