"""Tukey's honestly significant difference between the means of several groups."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import optimize, special


def tukey_hsd(table: pd.DataFrame, value: str = "share", by: str = "count", alpha: float = 0.05) -> pd.DataFrame:
    """A row for each pair of levels of `by`: `first, second, difference, low, high, p, differs`.

    The table has one row for each subject and level. Unequal groups get Kramer's correction. Without a second
    subject there is no error term, and the result has no rows.

    q = |difference| / √(MSE/2 · (1/n₁ + 1/n₂)) is referred to the studentized range, with df = rows − levels
    (Tukey 1953; Kramer 1956). The difference and its 1 − alpha interval are in the units of `value`.
    """
    groups = table.dropna(subset=value).groupby(by)[value]
    means, sizes = groups.mean(), groups.size().to_numpy()
    df = int(sizes.sum()) - len(sizes)
    levels_compared = len(sizes) if df > 0 else 0
    first, second = np.triu_indices(levels_compared, 1)
    difference = means.to_numpy()[second] - means.to_numpy()[first]
    p = margin = np.zeros(0)
    if len(first):
        mean_square_error = (groups.var(ddof=0) @ sizes) / df
        se = np.sqrt(mean_square_error / 2 * (1 / sizes[first] + 1 / sizes[second]))
        upper_tail = _studentized_range(len(sizes), df)
        # Where all subjects agree exactly, any difference is certain, and no difference is none.
        p = upper_tail(np.abs(difference.round(12)) / np.maximum(se, 1e-30))
        critical_q = optimize.brentq(lambda q: upper_tail(np.array([q]))[0] - alpha, 0, 1e6)
        margin = se * critical_q
    return pd.DataFrame(
        {"first": means.index[first], "second": means.index[second], "difference": difference}
        | {"low": difference - margin, "high": difference + margin, "p": p, "differs": p < alpha}
    )


def _studentized_range(groups: int, df: int) -> Callable[[np.ndarray], np.ndarray]:
    """Its upper tail, to 1e-5. SciPy integrates each value afresh, which takes a second for seven groups.

    The range R of k standard normal values has P(R ≤ r) = k·∫ φ(z)·(Φ(z) − Φ(z − r))^(k − 1) dz. The tail at q is the
    mean of P(R > q·s) over the estimated standard deviation s, where df·s² is chi-squared. Both are sums on grids.
    """
    ranges, z = np.linspace(0, 14, 1401), np.linspace(-8, 8, 81)
    normal_weights = np.exp(-(z**2) / 2)
    others_in_range = (special.ndtr(z) - special.ndtr(z - ranges[:, None])) ** (groups - 1)
    range_tail = np.clip(1 - others_in_range @ normal_weights * groups / normal_weights.sum(), 0, 1)
    lowest, highest = np.log(special.chdtri(df, np.array([1 - 1e-9, 1e-9])) / df) / 2
    log_sd = np.linspace(lowest, highest, 400)
    sd_weights = np.exp(df * (log_sd - np.expm1(2 * log_sd) / 2))

    def upper_tail(q: np.ndarray) -> np.ndarray:
        return np.interp(q[:, None] * np.exp(log_sd), ranges, range_tail, right=0) @ sd_weights / sd_weights.sum()

    return upper_tail
