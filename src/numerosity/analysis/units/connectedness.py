"""Does joining dots move the units' preferred numerosities (Zhou et al. 2021)?

A unit that peaks at more dots once they are joined is seeing fewer. So a positive shift is underestimation.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from numerosity.analysis.units.gaussian import GaussianFit, fit_gaussians, unit_range
from numerosity.analysis.units.tuning import Selection, curve_table
from numerosity.kernels import kernel
from numerosity.results.tables import Tables, labelled, stacked

PLAIN, JOINED, PINS = SETS = ("zero-connected", "two-connected", "pins")
CONTRASTS = {
    # name: the set that chose the units, then the two sets whose estimates are subtracted
    "against zero-connected": (PLAIN, JOINED, PLAIN),
    "against pins": (PLAIN, JOINED, PINS),
    "reverse": (JOINED, PLAIN, JOINED),
}
LEAST_CORRELATION, MOST_ERROR, LEAST_GROUPS = 0.8, 2.0, 7
"""A layer passes if estimated and discovered preferences correlate this well, and differ by this many dots."""
BLOCKS = 50
RESAMPLES = 400


class GroupSums:
    """Responses summed over the units with each preference, kept apart for at most BLOCKS blocks of images."""

    def __init__(self, selection: Selection, repeats: int) -> None:
        self.selection = selection
        count = len(selection.curves)
        self.sums = np.zeros((min(repeats, BLOCKS), count, len(SETS), count))
        self.counts = np.zeros(self.sums.shape[:3])

    def add(self, responses: np.ndarray, numerosity: np.ndarray, in_set: np.ndarray, repeat: np.ndarray) -> None:
        cells = (repeat % len(self.sums), numerosity, in_set)
        pooled = _pool(responses, self.selection.units, self.selection.preferred, self.sums.shape[-1])
        np.add.at(self.sums, cells, pooled)
        np.add.at(self.counts, cells, 1)

    def curves(self, weights: np.ndarray) -> np.ndarray:
        """(samples, set, preferred, numerosity) mean responses, for (samples, block, numerosity) weights."""
        sums = np.einsum("kbn,bnsp->kspn", weights, self.sums, optimize=True)
        counts = np.einsum("kbn,bns->ksn", weights, self.counts)
        sizes = self.selection.group_sizes()
        return sums / counts[:, :, None] / np.where(sizes > 0, sizes, np.nan)[:, None]


@kernel
def _pool(responses: np.ndarray, units: np.ndarray, groups: np.ndarray, group_count: int) -> np.ndarray:
    """(images, groups): the responses summed over the units of each group."""
    pooled = np.zeros((group_count, len(responses)))
    for index, unit in enumerate(units):
        for image in range(len(responses)):
            pooled[groups[index], image] += responses[image, unit]
    return pooled.T


def describe_connectedness(sums: Mapping[str, GroupSums], numerosities: np.ndarray, seed: int) -> Tables:
    """The tables `connectedness`, `connectedness_checks`, `_preferences` and `_curves` for one layer.

    `sums` is keyed by the set that chose the units. Intervals resample the displays, with the three versions
    of a display kept together. They do not resample the choice of units.
    """
    weights = _bootstrap_weights(len(sums[PLAIN].sums), len(numerosities), seed)
    estimates, passes, parts = {}, {}, []
    for chosen_on, group_sums in sums.items():
        curves = group_sums.curves(weights)
        fit = fit_gaussians(np.log2(numerosities), unit_range(curves))
        estimates[chosen_on] = 2**fit.centre  # (sample, set, preference), in dots
        check = _check(numerosities, estimates[chosen_on][0, SETS.index(chosen_on)])
        passes[chosen_on] = check["passes"]
        checks = pd.DataFrame([{"selective_share": group_sums.selection.share} | check])
        parts.append(labelled({"connectedness_checks": checks}, chosen_on=chosen_on))
        for name, tables in _tables_by_set(numerosities, group_sums.selection.group_sizes(), curves[0], fit).items():
            parts.append(labelled(tables, chosen_on=chosen_on, set=name))
    shifts = []
    for name, (chosen_on, first, second) in CONTRASTS.items():
        differences = estimates[chosen_on][:, SETS.index(first)] - estimates[chosen_on][:, SETS.index(second)]
        shifts.append({"contrast": name, "passes": passes[chosen_on]} | _shift(differences))
    return {"connectedness": pd.DataFrame(shifts)} | stacked(parts)


def _bootstrap_weights(blocks: int, numerosities: int, seed: int) -> np.ndarray:
    """(samples, block, numerosity): how often each block is drawn. The first sample is the observed one."""
    draws = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), (RESAMPLES, numerosities))
    return np.concatenate([np.ones((1, blocks, numerosities)), draws.transpose(0, 2, 1)])


def _tables_by_set(
    numerosities: np.ndarray, sizes: np.ndarray, curves: np.ndarray, fit: GaussianFit
) -> dict[str, Tables]:
    """From the observed (set, preferred, numerosity) curves, and the fits on the log scale to all samples."""
    tables = {}
    for index, name in enumerate(SETS):
        scaled = unit_range(curves[index])
        preferences = pd.DataFrame(
            {
                "preferred_numerosity": numerosities,
                "units": sizes,
                "estimated": 2 ** fit.centre[0, index],
                "sigma_log2": fit.sigma[0, index],
                "sigma_linear": fit_gaussians(numerosities, scaled).sigma,
                "r_squared": fit.r_squared[0, index],
            }
        )
        tables[name] = {
            "connectedness_preferences": preferences[sizes > 0],
            "connectedness_curves": curve_table(numerosities, sizes, response=curves[index], scaled=scaled),
        }
    return tables


def _check(discovered: np.ndarray, estimated: np.ndarray) -> dict[str, float | bool]:
    """Units that only rise or fall are estimated at an end of the range, where no shift can show."""
    is_fitted = np.isfinite(estimated)
    discovered, estimated = discovered[is_fitted], estimated[is_fitted]
    correlation = np.corrcoef(discovered, estimated)[0, 1] if len(discovered) >= 3 and np.ptp(estimated) > 0 else np.nan
    error = np.abs(discovered - estimated).mean() if len(discovered) else np.nan
    passes = bool(len(discovered) >= LEAST_GROUPS and correlation >= LEAST_CORRELATION and error <= MOST_ERROR)
    return {"groups": len(discovered), "correlation": correlation, "mean_error": error, "passes": passes}


def _shift(differences: np.ndarray) -> dict[str, float]:
    """The mean shift in dots, with its 95% percentile bootstrap interval (Efron 1979).

    `differences` is (sample, preference), with the observed sample first. Cohen's d is mean / SD over the n
    preferences, and p is that of the two-sided paired t test, with t = d·√n.
    """
    differences = differences[:, np.isfinite(differences[0])]
    observed = differences[0]
    result = dict.fromkeys(("shift", "low", "high", "cohens_d", "p"), np.nan)
    if len(observed):
        low, high = np.quantile(np.nan_to_num(differences[1:]).mean(axis=1), [0.025, 0.975])
        result |= {"shift": observed.mean(), "low": low, "high": high}
    if len(observed) > 1 and observed.std() > 0:
        d = observed.mean() / observed.std(ddof=1)
        result |= {"cohens_d": d, "p": 2 * stats.t.sf(abs(d) * np.sqrt(len(observed)), len(observed) - 1)}
    return result
