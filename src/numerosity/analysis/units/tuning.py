"""Number-selective units: choose them on one sample, and describe their tuning on another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from numerosity.analysis.estimates import t_quantile
from numerosity.analysis.units.anova import anova
from numerosity.analysis.units.gaussian import SCALES, fit_gaussians, unit_range
from numerosity.analysis.units.moments import CellMoments
from numerosity.results.tables import Tables

CONFIRMATION = 10
"""A layer holds selective units if they pass again on fresh images at least this many times as often as alpha."""
PEAKED = 0.8
"""A curve has a peak, and does not just rise or fall, if both its ends lie below this share of its range."""


@dataclass(frozen=True)
class Selection:
    """The selective units of one layer. Arrays have one entry for each of them."""

    tested: int
    silent: int
    number_effect: int  # units with an effect of number, whatever their other effects
    units: np.ndarray
    preferred: np.ndarray  # index of the numerosity with the largest mean response
    curves: np.ndarray  # (numerosities, units)
    effect_size: np.ndarray

    @property
    def share(self) -> float:
        return len(self.units) / self.tested

    def group_sizes(self) -> np.ndarray:
        return np.bincount(self.preferred, minlength=len(self.curves))

    def pooled(self, curves: np.ndarray) -> np.ndarray:
        """(preferred, numerosity): the mean curve of the units with each preference. NaN where there are none."""
        sums = np.stack([np.bincount(self.preferred, row, minlength=len(curves)) for row in curves], axis=1)
        return sums / np.where(self.group_sizes() > 0, self.group_sizes(), np.nan)[:, None]


def select(moments: CellMoments, alpha: float) -> Selection:
    """The units with an effect of number, and none of the set or the interaction (Nasr et al. 2019)."""
    result = anova(moments)
    units = np.flatnonzero(result.selective(alpha))
    curves = moments.curves(units)
    return Selection(
        tested=len(moments.within),
        silent=int(np.isnan(result.number.f).sum()),
        number_effect=int(result.number.significant(alpha).sum()),
        units=units,
        preferred=curves.argmax(axis=0),
        curves=curves,
        effect_size=result.number.partial_eta_squared[units],
    )


def describe_tuning(selection: Selection, held_out: CellMoments, numerosities: np.ndarray, alpha: float) -> Tables:
    """The tables `tuning` (one row), `units`, `tuning_curves`, `tuning_fits` and `tuning_widths`."""
    held_out_anova = anova(held_out)
    passes_again = held_out_anova.selective(alpha)
    unit_curves = held_out.curves(selection.units)
    units = pd.DataFrame(
        {
            "unit": selection.units,
            "preferred_numerosity": numerosities[selection.preferred],
            "held_out_preferred_numerosity": numerosities[unit_curves.argmax(axis=0)],
            "eta_squared": selection.effect_size,
            "held_out_eta_squared": np.nan_to_num(held_out_anova.number.partial_eta_squared[selection.units]),
            "confirmed": passes_again[selection.units],
        }
    )
    pooled_curves = selection.pooled(unit_curves)
    fits = fit_scales(numerosities, unit_range(pooled_curves))
    is_peaked = unit_range(pooled_curves)[:, [0, -1]].max(axis=1) < PEAKED
    confirmed, selected = int(units["confirmed"].sum()), len(units)
    summary = {
        "selective_units": selected,
        "selective_share": selection.share,
        "held_out_share": passes_again.mean(),
        "confirmed_share": confirmed / selection.tested,
        "confirmation_rate": units["confirmed"].mean(),
        "has_selective_units": _is_confirmed(confirmed, selected, alpha),
        "number_effect_share": selection.number_effect / selection.tested,
        "silent_share": selection.silent / selection.tested,
        "same_preference": (units["preferred_numerosity"] == units["held_out_preferred_numerosity"]).mean(),
        "end_preference": units["preferred_numerosity"].isin(numerosities[[0, -1]]).mean(),
        "peaked_share": pd.Series(is_peaked[selection.preferred]).mean(),
        "eta_squared": units["eta_squared"].dropna().median(),
        "held_out_eta_squared": units["held_out_eta_squared"].dropna().median(),
    }
    return {
        "tuning": pd.DataFrame([summary]),
        "units": units,
        "tuning_curves": held_out_curves(selection, unit_curves, numerosities),
        "tuning_fits": fits,
        "tuning_widths": width_table(fits),
    }


def _is_confirmed(confirmed: int, selected: int, alpha: float) -> bool:
    """Whether enough of the selected units pass again. By chance, their number would be Binomial(selected, alpha)."""
    p = stats.binom.sf(confirmed - 1, selected, alpha)
    least_rate = min(CONFIRMATION * alpha, 0.5)
    return bool(p < 0.001 and confirmed >= least_rate * selected)


def held_out_curves(selection: Selection, unit_curves: np.ndarray, numerosities: np.ndarray) -> pd.DataFrame:
    """The mean curve of each preference, from the chosen units' (numerosities, units) curves on fresh images."""
    on_selection, on_held_out = selection.pooled(selection.curves), selection.pooled(unit_curves)
    return curve_table(
        numerosities,
        selection.group_sizes(),
        response=on_held_out,
        scaled=unit_range(on_held_out),
        # On the range of the images that chose the units, a curve that was only noise stays flat.
        kept=unit_range(on_held_out, like=on_selection),
        selection_scaled=unit_range(on_selection),
    )


def curve_table(numerosities: np.ndarray, sizes: np.ndarray, **curves: np.ndarray) -> pd.DataFrame:
    """(preferred, numerosity) arrays as columns of a long table, without the preferences that no unit has."""
    count = len(numerosities)
    table = pd.DataFrame(
        {
            "preferred_numerosity": np.repeat(numerosities, count),
            "units": np.repeat(sizes, count),
            "numerosity": np.tile(numerosities, count),
        }
        | {name: values.ravel() for name, values in curves.items()}
    )
    return table[table["units"] > 0].reset_index(drop=True)


def fit_scales(numerosities: np.ndarray, curves: np.ndarray) -> pd.DataFrame:
    """A Gaussian for each preference's curve on each scale. If zero is a numerosity, the log scale is log₂(n + 1)."""
    parts = []
    for scale, transform in SCALES.items():
        offset = 1 if scale == "log2" and 0 in numerosities else 0
        fit = fit_gaussians(transform(numerosities + offset), curves)
        parts.append(pd.DataFrame({"scale": scale, "preferred_numerosity": numerosities} | vars(fit)))
    return pd.concat(parts).dropna().reset_index(drop=True)


def width_table(fits: pd.DataFrame) -> pd.DataFrame:
    """For each scale, the mean R² and how σ grows with preference."""
    rows = []
    for scale in SCALES:
        scale_fits = fits[fits["scale"] == scale]
        row = {"scale": scale, "curves": len(scale_fits), "mean_r_squared": scale_fits["r_squared"].mean()}
        rows.append(row | width_slope(scale_fits["preferred_numerosity"], scale_fits["sigma"]))
    return pd.DataFrame(rows)


def width_slope(preferred: pd.Series, sigma: pd.Series) -> dict[str, float]:
    """The least-squares slope of σ on preferred numerosity, with Pearson's `r` and the two-sided `p`.

    The 95% interval is slope ± t·se, with n − 2 degrees of freedom. The slope is in σ's units for each item.
    """
    preferred, sigma = preferred[sigma.notna()], sigma.dropna()
    if len(preferred) < 3 or sigma.nunique() < 2:
        return dict.fromkeys(("slope", "slope_low", "slope_high", "r", "p"), np.nan)
    line = stats.linregress(preferred, sigma)
    margin = t_quantile(len(preferred) - 2) * line.stderr
    return {
        "slope": line.slope,
        "slope_low": line.slope - margin,
        "slope_high": line.slope + margin,
        "r": line.rvalue,
        "p": line.pvalue,
    }
