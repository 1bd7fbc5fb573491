"""Why some data have no finite fit."""

import re

import numpy as np
import pandas as pd

from numerosity.analysis.mixed.formula import STAND_IN, Formula

_ROWS_AT_ONCE = 200


def separation_note(design: np.ndarray, cells: pd.DataFrame, terms: list[str]) -> str:
    """Why no finite estimates exist, or "" if they do.

    The data are separated if some direction b of the coefficients has x·b ≥ 0 at every success and x·b ≤ 0 at every
    failure, and not 0 throughout (Albert and Anderson 1984). A linear programme looks for b (Konis 2007).
    """
    from scipy.linalg import null_space

    has_success, has_failure = cells["yes"].to_numpy() > 0, cells["no"].to_numpy() > 0
    if not (has_success.any() and has_failure.any()):
        outcome = "success" if has_success.any() else "failure"
        return (
            f"No estimates: every choice is a {outcome}, so the log odds are infinite. "
            "Report the count itself, with an exact binomial interval."
        )
    design = design / np.abs(design).max(axis=0).clip(min=1e-300)
    # Such a direction must leave alone every row that has both outcomes.
    free_directions = null_space(design[has_success & has_failure].T @ design[has_success & has_failure], rcond=1e-12)
    signed_design = (
        np.vstack([design[has_success & ~has_failure], -design[has_failure & ~has_success]]) @ free_directions
    )
    if not signed_design.size:
        return ""
    direction, margins = _separating_direction(signed_design)
    if margins.max() < 1e-5:
        return ""
    separating_terms = [
        term for term, weight in zip(terms, free_directions @ direction, strict=True) if abs(weight) > 1e-6
    ]
    return (
        f"No estimates: {', '.join(separating_terms)} can predict some choices without error (separation, as when "
        "one condition has a perfect score), so the log odds are infinite. Leave that term or condition out, and "
        "report its count."
    )


def _separating_direction(signed_design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The direction with the largest mean margin and no negative one, and each row's margin.

    The linear programme takes on only the rows that contradict its last answer, so it stays small.
    """
    from scipy.optimize import linprog

    active = np.zeros(len(signed_design), dtype=bool)
    active[:: max(1, len(signed_design) // _ROWS_AT_ONCE)] = True
    while True:
        direction = linprog(
            -signed_design.mean(axis=0), -signed_design[active], np.zeros(active.sum()), bounds=(-1, 1)
        ).x
        margins = signed_design @ direction
        violated = np.flatnonzero(~active & (margins < -1e-7))
        if not len(violated):
            return direction, margins
        worst_first = violated[np.argsort(margins[violated])]
        active[worst_first[:_ROWS_AT_ONCE]] = True


def failure_note(model: Formula, cells: pd.DataFrame, converged: bool) -> str:
    """Why the random effects cannot be estimated or the fit failed, or "" if all is well."""
    for _, grouping in model.random:
        totals = cells.groupby(re.findall(STAND_IN, grouping), observed=True)[["yes", "no"]].sum()
        if (totals.min(axis=1) == 0).all():
            return (
                f"No estimates: each {model.spelled(grouping)} has only successes or only failures, so the spread "
                "between them cannot be estimated. Take that random effect out of the formula."
            )
    return "" if converged else "No estimates: the fit did not converge. Try fewer terms or simpler random effects."
