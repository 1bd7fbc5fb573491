"""The rules of Zhou et al. (2021), on made-up tables that agree with the paper or do not."""

import numpy as np
import pandas as pd
import pytest

from numerosity.analysis.units.connectedness import PLAIN
from numerosity.results.claims import claims_table
from numerosity.studies import zhou2021

LAYERS = ["Conv1", "Conv2", "Conv3", "Conv4", "Conv5", "FC1", "FC2"]


def tables(agrees):
    checks = pd.DataFrame(
        {
            "layer": LAYERS,
            "selective_share": [0.5, 0.7, 0.6, 0.5, 0.3, 0.65, 0.2] if agrees else [0.9, 0.1] * 3 + [0.9],
            "mean_error": 1.0,
            "passes": [not agrees] * 2 + [agrees] * 5,
        }
    )
    numerosities = np.arange(5, 19)
    rising, flat = 0.1 * numerosities, 1 + 0.1 * np.abs(numerosities - 11.5)
    at_ends = 50 if agrees else 2
    preferences = pd.DataFrame(
        {
            "preferred_numerosity": numerosities,
            "units": [at_ends, *[10] * 12, at_ends],
            "sigma_linear": rising if agrees else -rising,
            "sigma_log2": flat if agrees else rising,
        }
    )
    sign = 1 if agrees else -1
    shifts = [("Conv3", "against zero-connected", 0.1, 0.5 if agrees else 0.001)]
    shifts.append(("Conv4", *shifts[0][1:]))
    for layer, shift in (("Conv5", 0.7), ("FC1", 1.4), ("FC2", 2.1)):
        for contrast, direction in (("against zero-connected", 1), ("against pins", 1), ("reverse", -1)):
            shifts.append((layer, contrast, sign * direction * shift, 0.001))
    connectedness = pd.DataFrame(shifts, columns=["layer", "contrast", "shift", "p"])
    return {
        "connectedness_checks": checks.assign(network="model", chosen_on=PLAIN),
        "connectedness_preferences": preferences.assign(network="model", layer="FC2", chosen_on=PLAIN, set=PLAIN),
        "connectedness": connectedness.assign(network="model", passes=True, cohens_d=2 * sign, low=-3, high=3),
    }


def statuses(tables):
    return claims_table(zhou2021.claims(tables)).set_index("claim")["status"]


@pytest.mark.parametrize(("agrees", "status"), [(True, "holds"), (False, "differs")])
def test_every_rule_in_both_directions(agrees, status):
    found = statuses(tables(agrees))
    assert len(found) == 38 and found[found != status].to_dict() == {}


def test_a_shift_in_the_right_direction_must_also_be_significant():
    made_up = tables(True)
    made_up["connectedness"]["p"] = 0.03
    found = statuses(made_up).filter(regex="count as fewer|reverse test|no shift")
    assert found.tolist() == ["differs"] * 11


def test_no_shift_is_judged_in_a_layer_whose_preferences_do_not_hold():
    made_up = tables(True)
    made_up["connectedness"]["passes"] = False
    assert set(statuses(made_up).filter(regex="shift|fewer|Cohen|reverse")) == {"not run"}
