"""The rules of Zhou et al. (2022), on made-up tables that agree with the paper or do not."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from numerosity.results.tables import stacked
from numerosity.studies.zhou2022.claims import claim_tables
from numerosity.studies.zhou2022.conditions import EQUAL_INK, MAIN, NO_INHIBITION, SHUFFLED

NUMBERS = {"dots": range(1, 6), "digits": range(10)}
# Per cent of the neurons that prefer each number, by the stimuli and whether they agree with the paper.
SHARES = {
    ("dots", True): [18, 22, 10, 21, 29],
    ("dots", False): [5, 20, 50, 20, 5],
    ("digits", True): [23, 8, 4, 5, 7, 30, 9, 6, 5, 3],
    ("digits", False): [10, 2, 25, 24, 0, 4, 6, 7, 8, 14],
}


def one_run(stimuli, condition, run, agrees):
    sign = 1 if agrees else -1
    has_effects = sign if stimuli == "dots" else -sign
    jitter = 0.01 * (run - 1)
    effects = {
        "distance": -has_effects,
        "size": has_effects,
        "log_gain": sign,
        "least_gain": sign,
        "width_linear": sign,
    }
    effects |= {f"width_{scale}": 0 if agrees else slope for scale, slope in (("sqrt", 1), ("cbrt", -1), ("log", 1))}
    effects = {name: value + jitter for name, value in effects.items()} | {"peaks": 1.0 if agrees else 0.4}
    shares = np.array(SHARES[stimuli, agrees]) / 100
    if condition == NO_INHIBITION:
        shares = np.eye(len(shares))[0] if agrees else np.linspace(0.5, 1.5, len(shares)) / len(shares)
    # Ink follows the shares in every run, or goes with them in one run and against them in the next.
    ink = shares * (-1) ** run if agrees else shares
    preferences = pd.DataFrame({"number": NUMBERS[stimuli], "share": shares, "ink": ink})
    tables = {
        "effects": pd.DataFrame([effects | {"images": images} for images in ("same", "held-out")]),
        "preferences": pd.concat(preferences.assign(images=images) for images in ("same", "held-out")),
        "reliability": pd.DataFrame({"same_preference": [0.3 + 0.2 * sign + jitter], "chance_preference": 0.3}),
        "decoding": pd.DataFrame({"from_units": [0.5 + 0.2 * sign + jitter], "from_ink": 0.5}),
    }
    return {name: table.assign(stimuli=stimuli, condition=condition, run=run) for name, table in tables.items()}


def conclude(agreeing):
    """`agreeing` names the conditions in which the results are the paper's. Inhibition helps if the main one does."""
    cells = product(NUMBERS, (MAIN, SHUFFLED, EQUAL_INK, NO_INHIBITION), range(3))
    runs = (
        one_run(stimuli, condition, run, (MAIN if condition == NO_INHIBITION else condition) in agreeing)
        for stimuli, condition, run in cells
    )
    return claim_tables(stacked(runs))


@pytest.mark.parametrize(
    ("agreeing", "status", "survives"), [({MAIN, EQUAL_INK}, "holds", "yes"), (set(), "differs", "not reproduced")]
)
def test_every_rule_in_both_directions(agreeing, status, survives):
    tables = conclude(agreeing)
    by_claim = tables["claims"].set_index("claim")["status"]
    assert len(by_claim) == 31 and by_claim[by_claim != status].to_dict() == {}
    assert set(tables["survival"]["survives"]) == {survives}


@pytest.mark.parametrize(
    ("agreeing", "reason"),
    [({MAIN}, "lost at equal ink"), ({MAIN, SHUFFLED, EQUAL_INK}, "shuffled labels give it too")],
)
def test_a_control_overturns_a_claim(agreeing, reason):
    survival = conclude(agreeing)["survival"]
    assert set(zip(survival["survives"], survival["reason"], strict=True)) == {("no", reason)}
