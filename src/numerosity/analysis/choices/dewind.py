"""DeWind et al. (2015): P(b) = (1 − lapse)·Φ(bias + Σ weight·log₂(b/a)) + lapse/2, for number, size and spacing.

Size is area × item area, and spacing is field area² / count. The weights are in probits for each doubling.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from numerosity.analysis.binomial import Probit, fit_probit
from numerosity.analysis.choices.group import GroupEstimate, are_stable, population_weights
from numerosity.analysis.choices.weber import STEP_NOTE, Fitted, group_weber_fraction, lapse_estimates, reciprocal
from numerosity.analysis.confounds import SAME
from numerosity.analysis.estimates import Estimate
from numerosity.analysis.trials import POOLED, Tally, has_sides, log_ratios, repeats, subjects_and_pool

_ORDER = ("bias", "number", "size", "spacing")


def dewind_regression(trials: pd.DataFrame, cues: Sequence[str], styles: pd.DataFrame, lapse: float | None) -> Fitted:
    """The styles that bias the choices are fitted too, so that they do not flatten the other weights."""
    design = _design(trials, cues).join(styles.reset_index(drop=True))
    terms, is_defined = list(design), np.isfinite(design).all(axis=1).to_numpy()
    totals = repeats(trials)
    tally = Tally(design.to_numpy(dtype=float), (trials["choice"] == "b").to_numpy() * totals, totals)
    fitted, tallies, fits = Fitted(), [], []
    for subject, rows in subjects_and_pool(trials):
        defined_rows = rows[is_defined[rows]]
        if not len(defined_rows):
            continue
        predictors, chose_b, shown = tally.of(defined_rows)
        kept = independent_columns(predictors)
        estimates = {term: Estimate(term, note="does not vary apart from the other terms") for term in terms}
        if not kept:
            fitted.estimates[subject] = _in_order(estimates)
            continue
        shows_a_curve = len(shown) > len(kept) + 1
        fit = fit_probit(predictors[:, kept], chose_b, shown, lapse if shows_a_curve else lapse or 0)
        kept_terms = [terms[place] for place in kept]
        estimates |= _weights(fit, kept_terms, lacking=len(rows) - len(defined_rows))
        fitted.estimates[subject] = [*_in_order(estimates), *lapse_estimates("lapse", fit)]
        if "number" in kept_terms:
            fitted.estimates[subject].append(_weber_fraction(fit, estimates["number"]))
        if subject != POOLED:
            tallies.append((predictors, chose_b, shown))
            fits.append(fit)
        elif len(fits) > 1:
            tallies = [(predictors[:, kept], chose_b, shown) for predictors, chose_b, shown in tallies]
            fitted.group = list(_group_estimates(tallies, fits, kept_terms, fit.fixed_lapse))
    return fitted


def independent_columns(predictors: np.ndarray) -> list[int]:
    """The columns that vary apart from those before them, and by more than the error of measuring."""
    products = predictors.T @ predictors / len(predictors)
    kept: list[int] = []
    for column in range(len(products)):
        shared = products[column, kept]
        residual_variance = products[column, column] - shared @ np.linalg.solve(products[np.ix_(kept, kept)], shared)
        if residual_variance > (4 * SAME) ** 2:
            kept.append(column)
    return kept


def _design(trials: pd.DataFrame, cues: Sequence[str]) -> pd.DataFrame:
    """The log₂ ratios. The hull stands in for a missing field area."""
    ratios = log_ratios(trials, cues) / math.log(2)
    number = ratios["count"]
    design = pd.DataFrame({"number": number})
    if "dewind_size" in ratios:
        design["size"] = ratios["dewind_size"]
    elif "area" in ratios:
        design["size"] = ratios["area"] + ratios.get("item_area", ratios["area"] - number)
    field = ratios.get("field_area", ratios.get("convex_hull"))
    if "dewind_spacing" in ratios:
        design["spacing"] = ratios["dewind_spacing"]
    elif field is not None:
        design["spacing"] = 2 * field - number
    if has_sides(trials):
        design["bias"] = 1.0
    return design


def _weights(fit: Probit, terms: list[str], lacking: int) -> dict[str, Estimate]:
    note = f"without {lacking:,} rows that lack a logarithm" if lacking else ""
    estimates = {}
    for place, term in enumerate(terms):
        low, high = fit.interval(place)
        if fit.is_separated:
            estimates[term] = Estimate(term, low=low, high=high, note=STEP_NOTE)
        else:
            estimates[term] = Estimate(term, fit.weights[place], fit.errors[place], low, high, note)
    return estimates


def _in_order(estimates: dict[str, Estimate]) -> list[Estimate]:
    return [estimates[term] for term in _ORDER if term in estimates]


def _weber_fraction(fit: Probit, number: Estimate) -> Estimate:
    weber = reciprocal("weber_dewind", fit, (number.low, number.high), math.sqrt(2))
    if fit.is_separated and len(fit.weights) > 2:
        # The step may be along size or spacing, and then says nothing about acuity.
        return weber._replace(estimate=math.nan)
    return weber


def _group_estimates(
    tallies: Sequence[tuple[np.ndarray, ...]], fits: Sequence[Probit], terms: list[str], lapse: float | None
) -> Iterator[GroupEstimate]:
    weights = population_weights(tallies, float(np.mean([fit.lapse for fit in fits])))
    if not are_stable(fits):
        yield from (weights.weight(term, place) for place, term in enumerate(terms) if term in _ORDER)
    if "number" in terms:
        bias = terms.index("bias") if "bias" in terms else None
        in_units_of_w = [(predictors / math.sqrt(2), *counts) for predictors, *counts in tallies]
        yield group_weber_fraction("weber_dewind", in_units_of_w, weights, bias, lapse)[0]
