"""Subjects' scores against chance, and against each other, by their ranks."""

from collections.abc import Sequence

import numpy as np

_DECIMALS = 12  # a share and its mirror image, such as 0.3 and 0.7, must be equally far from a half


def against_chance(shares: np.ndarray) -> dict[str, float]:
    """The `mean` share and its `se`, with Wilcoxon's signed-rank `z` and two-sided `p` against a half.

    z = Σ sign·rank / √(Σ rank²), over the subjects who are not exactly at chance (Wilcoxon 1945). This is the normal
    approximation, with ties allowed for and no continuity correction. A positive z is above chance.
    """
    from scipy import stats  # slow to import

    differences = np.round(shares - 0.5, _DECIMALS)
    z = 0.0
    if differences.any():
        # Only the one-sided test keeps the sign of z.
        z = float(stats.wilcoxon(differences, alternative="greater", correction=False, method="approx").zstatistic)
    se = float(np.std(shares, ddof=1) / np.sqrt(len(shares)))
    return {"mean": float(np.mean(shares)), "se": se, "z": z, "p": float(2 * stats.norm.sf(abs(z)))}


def between_conditions(shares: Sequence[np.ndarray]) -> dict[str, float]:
    """Kruskal and Wallis's (1952) `chi2`, its `df` and `p`, from the subjects' shares in each condition.

    chi2 = (N − 1) · SS_between / SS_total of the N ranks, which allows for ties.
    """
    from scipy import stats  # slow to import

    conditions = [np.round(condition, _DECIMALS) for condition in shares]
    chi2, p = 0.0, 1.0
    if np.ptp(np.concatenate(conditions)) > 0:  # SciPy has no answer where all shares are equal
        chi2, p = stats.kruskal(*conditions)
    return {"chi2": float(chi2), "df": len(shares) - 1, "p": float(p)}
