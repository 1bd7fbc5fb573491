"""One row for each layer: the tasks' results side by side, with the untrained network and shuffled labels."""

import numpy as np
import pandas as pd

from numerosity.analysis.units.connectedness import PLAIN
from numerosity.results.tables import Tables, where

CLEAR_LEAD = 1.25
"""One network has more selective units than another if both its samples are this many times both of the other's."""
_SHARES = ["selective_share", "held_out_share"]
_SHIFT_COLUMNS = {"against zero-connected": "shift", "against pins": "shift_against_pins", "reverse": "reverse_shift"}
_DECODING_COLUMNS = {
    "rho": "decoding",
    "without_selective": "decoding_without_selective",
    "without_random": "decoding_without_random",
}


def layer_table(tables: Tables, units: dict[str, int]) -> pd.DataFrame:
    """Several draws of an untrained network are averaged. Without tuning, the share is the one-way ANOVA's."""
    table = pd.DataFrame({"units": pd.Series(units, dtype=int).rename_axis("layer")})
    if "tuning" in tables:
        table = table.join(_tuning(tables))
    if "connectedness" in tables:
        share_column = "one_way_share" if "tuning" in tables else "selective_share"
        checks = where(tables["connectedness_checks"], network="model", chosen_on=PLAIN).set_index("layer")
        table[share_column] = checks["selective_share"]
        table["preferences_hold"] = checks["passes"]
        for contrast, column in _SHIFT_COLUMNS.items():
            table = table.join(_shifts(tables, contrast, column))
    if "selective_share" not in table:
        table["selective_share"] = np.nan
    if "decoding" in tables:
        decoding = where(tables["decoding"], subject="model").groupby("layer")
        table = table.join(decoding[list(_DECODING_COLUMNS)].mean().rename(columns=_DECODING_COLUMNS))
    return table.reset_index()


def _shifts(tables: Tables, contrast: str, column: str) -> pd.DataFrame:
    """One contrast's shift and interval. They are NaN in a layer whose preferences did not pass the check."""
    shifts = where(tables["connectedness"], network="model", contrast=contrast).set_index("layer")
    checked = shifts[["shift", "low", "high"]].where(shifts["passes"], axis=0)
    return checked.set_axis([column, f"{column}_low", f"{column}_high"], axis=1)


def _tuning(tables: Tables) -> pd.DataFrame:
    table = _mean_tuning(tables, network="model", labels="true")
    table["has_selective_units"] = table["has_selective_units"] > 0.5  # in most of the draws
    table[["units_tested", "selective_units"]] = table[["units_tested", "selective_units"]].round().astype(int)
    table["shuffled_share"] = _mean_tuning(tables, network="model", labels="shuffled")["selective_share"]
    untrained = _mean_tuning(tables, network="untrained", labels="true")
    if len(untrained):
        untrained = untrained.reindex(table.index)
        table["untrained_share"] = untrained["selective_share"]
        table["against_untrained"] = _against_untrained(table, untrained)
    widths = where(tables["tuning_widths"], network="model", labels="true").dropna(subset="mean_r_squared")
    worst_fit_first = widths.groupby(["layer", "scale"])["mean_r_squared"].mean().sort_values().reset_index()
    best_scale = worst_fit_first.groupby("layer")["scale"].last().reindex(table.index, fill_value="")
    table["best_scale"] = best_scale.where(table["has_selective_units"], "")
    linear = where(widths, scale="linear").groupby("layer")
    table["width_slope"] = linear["slope"].mean()
    table["width_grows"] = linear["slope_low"].median().reindex(table.index) > 0
    return table[["selective_share", *table.columns.drop("selective_share")]]


def _mean_tuning(tables: Tables, network: str, labels: str) -> pd.DataFrame:
    """Each layer's row of `tuning`, averaged over the draws of the network."""
    rows = where(tables["tuning"], network=network, labels=labels)
    return rows.drop(columns=["network", "instance", "labels", "units"]).groupby("layer", sort=False).mean()


def _against_untrained(model: pd.DataFrame, untrained: pd.DataFrame) -> np.ndarray:
    """For each layer, whether the model has more selective units than the untrained network, or fewer."""
    in_model = model["has_selective_units"]
    in_untrained = untrained["has_selective_units"] > 0.5
    more = in_model & (~in_untrained | _leads_clearly(model, untrained))
    fewer = in_untrained & (~in_model | _leads_clearly(untrained, model))
    return np.select([more, fewer, in_model], ["more", "fewer", "similar"], "none in either")


def _leads_clearly(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    return first[_SHARES].min(axis=1) > CLEAR_LEAD * second[_SHARES].max(axis=1)
