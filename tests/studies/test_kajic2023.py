"""The rules of Kajić and Nematzadeh (2023), on made-up tables that agree with the paper or do not."""

from itertools import combinations, product

import pandas as pd
import pytest

from numerosity.analysis.choices.transfer import ALL_OR_NONE, FLAT, INVERTED, S_SHAPED
from numerosity.studies.kajic2023 import claims as kajic2023

CIRCUMFERENCE, HARDEST = "constant-circumference", "constant-circumference-contour"
TYPES = ["vary-size", "constant-size", "constant-area", "constant-area-contour", CIRCUMFERENCE, HARDEST]
PAPER_ERRORS = {"ResNet-50": 2.5, "ViT-B": 16.7, "Swin-T": 1.2, "MLP": 23.1}  # per cent, the means of its table 1


def on_trained_type(model, trained_on, agrees):
    if agrees:
        return {"error": PAPER_ERRORS[model] + (3 if trained_on == HARDEST else 0), "shape": S_SHAPED}
    return {"error": 60 - PAPER_ERRORS[model] - (3 if trained_on == HARDEST else 0), "shape": FLAT}


def shape_on_new_type(trained_on, tested_on, agrees):
    if not agrees:
        return FLAT if trained_on == "vary-size" else S_SHAPED
    if trained_on == "vary-size":
        return S_SHAPED
    if trained_on == CIRCUMFERENCE:
        return INVERTED if tested_on == "vary-size" else ALL_OR_NONE
    return FLAT


def tables(agrees):
    rows = []
    for model, tested_on in product(PAPER_ERRORS, TYPES):
        is_ordered = (model == "Swin-T") == agrees
        shared = {"model": model, "tested_on": tested_on, "start": "scratch", "split": "each", "seen": False}
        shared["order"] = 0.8 if is_ordered else 0.1
        for trained_on in TYPES:
            row = shared | {"trained_on": trained_on}
            if trained_on == tested_on:
                rows.append(row | {"seen": True} | on_trained_type(model, trained_on, agrees))
                continue
            rows.append(row | {"error": 40, "shape": shape_on_new_type(trained_on, tested_on, agrees)})
            rows += [row | {"start": start, "error": 20 if agrees else 38} for start in ("fine-tuned", "frozen")]
        left_out = {"error": 40, "shape": S_SHAPED} if agrees else {"error": 10, "shape": FLAT}
        rows.append(shared | {"split": "leave-one-out", "trained_on": "the others"} | left_out)
    tukey = pd.DataFrame(combinations(range(1, 8), 2), columns=["first", "second"])
    # Pairs that straddle 4 belong to neither group. They differ, so that counting them shows.
    is_large, is_small = tukey["first"] >= 4, tukey["second"] <= 4
    is_alike = (is_large | (tukey["second"] == 2)) if agrees else is_small
    tukey["p"] = is_alike.map({True: 0.5, False: 0.001})
    best_cue = "area" if agrees else "edge_length"
    return {
        "transfer": pd.DataFrame(rows).assign(networks=1, converged=1, error_few=0, error_many=0),
        "tukey": tukey.assign(start="scratch", model="Swin-T"),
        "inversions": pd.DataFrame({"start": ["scratch"], "trained_on": CIRCUMFERENCE, "best": best_cue}),
    }


def statuses(tables):
    return kajic2023.conclude(tables)["claims"].set_index("claim")["status"]


@pytest.mark.parametrize(("agrees", "status"), [(True, "holds"), (False, "differs")])
def test_every_rule_in_both_directions(agrees, status):
    by_claim = statuses(tables(agrees))
    assert len(by_claim) == 20 and by_claim[by_claim != status].to_dict() == {}


def test_tukeys_claim_leaves_out_the_pairs_that_straddle_four():
    claims = kajic2023.conclude(tables(True))["claims"].set_index("claim")
    assert claims["ours"].filter(like="Tukey").item() == pytest.approx(100 * (6 / 6 - 1 / 6))


def test_no_type_is_best_or_worst_when_all_transfer_alike():
    made_up = tables(True)
    made_up["transfer"]["shape"] = FLAT
    assert statuses(made_up).filter(regex="transfers (best|worst)").tolist() == ["differs"] * 2
