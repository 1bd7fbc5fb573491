"""Which styles of display, such as connected dots, bias the choices in a comparison."""

import numpy as np
import pandas as pd
from scipy import special

from numerosity.analysis.binomial import fit_probit
from numerosity.analysis.trials import Tally, has_sides, repeats
from numerosity.results.trial_table import STYLE_PREFIX

_ALPHA = 1e-4  # so strict that a column without an effect hardly ever changes a result
_MOST_CORRELATED = 0.8


def biasing_styles(trials: pd.DataFrame) -> pd.DataFrame:
    """The `style:NAME` columns that clearly sway the choices, by a likelihood-ratio test beside number.

    One that nearly gives the correct answer, or the response, is no style.
    """
    names = [name for name in trials if str(name).startswith(STYLE_PREFIX)]
    if not names or not has_sides(trials):
        return trials[[]]
    a, b = (trials[f"count_{side}"].to_numpy(dtype=float) for side in "ab")
    difference, totals = (b - a) / np.hypot(a, b).clip(1), repeats(trials)
    chose_b = (trials["choice"] == "b").to_numpy(dtype=float)
    biasing: list[str] = []
    for name in names:
        contrast = trials[name].to_numpy(dtype=float)
        others = [np.sign(difference), chose_b, *(trials[other].to_numpy() for other in biasing)]
        if contrast.std() < 0.1 or any(_nearly_equal(contrast, other) for other in others):
            continue
        design = np.column_stack([difference, np.ones(len(trials)), contrast])
        fit = fit_probit(*Tally(design, chose_b * totals, totals).of(np.arange(len(trials))), lapse=None)
        if 2 * special.ndtr(-fit.root_lr(fit.predictors[:, :2], 0, fit.weights[:2])) < _ALPHA:
            biasing.append(name)
    return trials[biasing]


def _nearly_equal(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.ptp(second) > 0 and abs(np.corrcoef(first, second)[0, 1]) > _MOST_CORRELATED)
