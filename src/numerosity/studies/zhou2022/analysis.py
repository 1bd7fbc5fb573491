"""Every unit's preferred number, with no test of selectivity (Zhou et al. 2022), and how much of it is noise."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from numerosity.analysis.readout import read_out
from numerosity.analysis.units.anova import anova
from numerosity.analysis.units.gaussian import unit_range
from numerosity.analysis.units.moments import CellMoments
from numerosity.analysis.units.tuning import Selection, fit_scales, held_out_curves, select, width_table
from numerosity.results.tables import Tables, labelled, stacked

ALPHA = 0.01
_TIE = 1e-9  # far below one spike in a mean, and far above its rounding


@dataclass(frozen=True)
class Responses:
    """One sample of images."""

    rates: np.ndarray  # (images, units) float64
    labels: np.ndarray  # each image's index among the numbers
    ink: np.ndarray  # px²

    def shuffled(self, rng: np.random.Generator) -> "Responses":
        return replace(self, labels=rng.permutation(self.labels))

    def at_equal_ink(self) -> "Responses":
        """The rates to expect at the mean ink, by a quadratic fitted within labels (analysis of covariance)."""
        ink = (self.ink - self.ink.mean()) / (self.ink.std() or 1)
        powers = pd.DataFrame({1: ink, 2: ink**2})
        within = (powers - powers.groupby(self.labels).transform("mean")).to_numpy().round(9)
        slopes = np.linalg.pinv(within) @ self.rates
        return replace(self, rates=self.rates - (powers - powers.mean()).to_numpy() @ slopes)

    def moments(self) -> CellMoments:
        moments = CellMoments(self.labels.max() + 1, 1, self.rates.shape[1])
        moments.add(self.rates, self.labels)
        return moments


def describe_preferences(first: Responses, second: Responses, numbers: np.ndarray, rng: np.random.Generator) -> Tables:
    """The first sample decides the preferences. Rows with `images` "same" describe it, and "held-out" the second."""
    first_moments, second_moments = first.moments(), second.moments()
    selection = _all_that_vary(first_moments, rng)
    second_selection = _all_that_vary(second_moments, rng)
    held_out = second_moments.curves(selection.units)
    same_tables = _sample_tables(first, selection.pooled(selection.curves), _shares(selection), numbers)
    held_out_tables = _sample_tables(second, selection.pooled(held_out), _shares(second_selection), numbers)

    held_out_preferred = _peaks(held_out, rng)
    units = pd.DataFrame(
        {
            "unit": selection.units,
            "preferred_numerosity": numbers[selection.preferred],
            "held_out_preferred_numerosity": numbers[held_out_preferred],
            "rate": selection.curves.mean(axis=0),
        }
    )
    is_selective = anova(first_moments).selective(ALPHA)
    is_selective_again = anova(second_moments).selective(ALPHA)
    peaks_per_unit = (selection.curves > selection.curves.max(axis=0) - _TIE).sum(axis=0)
    reliability = {
        "rate": first.rates.mean(),
        "active_share": selection.share,
        "tied_share": pd.Series(peaks_per_unit > 1).mean(),
        "selective_share": is_selective.mean(),
        "confirmed_share": (is_selective & is_selective_again).mean(),
    } | _agreement(selection, held_out, held_out_preferred)
    return stacked([labelled(same_tables, images="same"), labelled(held_out_tables, images="held-out")]) | {
        "reliability": pd.DataFrame([reliability]),
        "tuning_curves": held_out_curves(selection, held_out, numbers),
        "units": units,
    }


def _sample_tables(sample: Responses, curves: np.ndarray, shares: np.ndarray, numbers: np.ndarray) -> Tables:
    """From one sample's (preferred, number) mean curves, and the share of units that prefer each number."""
    scaled = unit_range(curves)
    fits = fit_scales(numbers, scaled)
    by_number = pd.DataFrame({"rate": sample.rates.mean(axis=1), "ink": sample.ink}).groupby(sample.labels).mean()
    return {
        "effects": pd.DataFrame([curve_effects(numbers, scaled) | _fit_effects(fits)]),
        "preferences": pd.DataFrame({"number": numbers, "share": shares}).join(by_number),
        "tuning_fits": fits,
    }


def _agreement(selection: Selection, held_out: np.ndarray, held_out_preferred: np.ndarray) -> dict[str, float]:
    """How well the units' preferences and curves in the first sample agree with those in the second."""
    held_out_shares = np.bincount(held_out_preferred, minlength=len(held_out)) / max(len(held_out_preferred), 1)
    return {
        "same_preference": pd.Series(selection.preferred == held_out_preferred).mean(),
        # What two samples would agree on if each drew its preferences at random from its own shares.
        "chance_preference": _shares(selection) @ held_out_shares,
        "split_half": _mean_correlation(selection.curves, held_out),
        "own_split_half": _mean_correlation(_residual_curves(selection.curves), _residual_curves(held_out)),
    }


def decoding(first: Responses, second: Responses) -> pd.DataFrame:
    """How often a readout fitted on the first sample names the second's labels, and how closely firing follows ink."""
    training, test = _decoding_features(first), _decoding_features(second)
    row = {name: np.mean(read_out(training[name], first.labels, test[name]) == second.labels) for name in training}
    images = pd.DataFrame({"ink": second.ink, "rate": second.rates.mean(axis=1)})
    return pd.DataFrame([row | {"chance": 1 / (first.labels.max() + 1), "rho_ink": images.corr("spearman").iloc[0, 1]}])


def _decoding_features(sample: Responses) -> dict[str, np.ndarray]:
    return {
        "from_units": sample.rates,
        "from_total": sample.rates.mean(axis=1, keepdims=True),
        "from_ink": sample.ink[:, None],
    }


def curve_effects(numbers: np.ndarray, curves: np.ndarray) -> dict[str, float]:
    """Effects in (preferred, number) curves that run from 0 to 1. Slopes are for each unit of number.

    `peaks` is the share of numbers with a curve that peaks there. `distance` is the slope of the response on distance
    from the preferred number, within curves and without the peak, which choosing the maximum puts there anyway.
    `size` is the slope on preferred number of the response to the neighbouring numbers.
    """
    preferred = np.flatnonzero(~np.isnan(curves).any(axis=1))
    effects = {"peaks": np.sum(curves[preferred].argmax(axis=1) == preferred) / len(numbers)}
    if len(preferred) < 3:
        return effects | {"distance": np.nan, "size": np.nan}
    steps = np.abs(np.arange(len(numbers)) - preferred[:, None])
    off_peak = steps > 0
    distances = np.abs(numbers - numbers[preferred, None])[off_peak].reshape(len(preferred), -1)
    responses = curves[preferred][off_peak].reshape(len(preferred), -1)
    neighbours = curves[preferred].mean(axis=1, where=steps == 1)
    return effects | {"distance": _slope(distances, responses), "size": _slope(numbers[preferred], neighbours)}


def _slope(x: np.ndarray, y: np.ndarray) -> float:
    """One least-squares slope for all rows, each with its own intercept: Σxy / Σx², with x centred in each row."""
    x = x - x.mean(axis=-1, keepdims=True)
    return float((x * y).sum() / (x * x).sum())


def _fit_effects(fits: pd.DataFrame) -> dict[str, float]:
    """Each scale's mean R² and slope of σ, and the gain in R² as the scale is compressed from linear to log."""
    widths = width_table(fits)
    names, r_squared = ("linear", "sqrt", "cbrt", "log"), widths["mean_r_squared"].to_numpy()
    return (
        {f"r_squared_{name}": value for name, value in zip(names, r_squared, strict=True)}
        | {f"width_{name}": value for name, value in zip(names, widths["slope"], strict=True)}
        | {"log_gain": r_squared[-1] - r_squared[0], "least_gain": np.diff(r_squared).min()}
    )


def _all_that_vary(moments: CellMoments, rng: np.random.Generator) -> Selection:
    selection = select(moments, alpha=1.0)
    return replace(selection, preferred=_peaks(selection.curves, rng))


def _peaks(curves: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spike counts often tie, and a plain argmax would give every tie to the smallest number."""
    return (curves + _TIE * rng.random(curves.shape)).argmax(axis=0)


def _shares(selection: Selection) -> np.ndarray:
    return selection.group_sizes() / (len(selection.units) or np.nan)


def _residual_curves(curves: np.ndarray) -> np.ndarray:
    """Each unit's curve, less the curve of the whole population scaled to that unit's mean."""
    return curves - np.outer(curves.sum(axis=1), curves.sum(axis=0)) / (curves.sum() or np.nan)


def _mean_correlation(a: np.ndarray, b: np.ndarray) -> float:
    """The mean of Pearson's r between matching columns, over those that vary in both."""
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    norms = np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0)
    varies = np.minimum(*norms) > _TIE
    return pd.Series((a * b).sum(axis=0)[varies] / (norms[0] * norms[1])[varies]).mean()
