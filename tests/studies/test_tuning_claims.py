"""The rules of Nasr et al. (2019) and Kim et al. (2021), on made-up tables that agree with the papers or do not."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from numerosity.results import published
from numerosity.results.claims import claims_table
from numerosity.studies import kim2021, nasr2019
from numerosity.tasks.unit_readout import NON_SELECTIVE, SELECTIVE


def tuning_tables(agrees, networks):
    shares = np.array(published.MONKEY_SHARE)
    units = 1000 * (shares if agrees else shares.max() - shares)
    rising = {"slope": 0.3, "slope_low": 0.2, "slope_high": 0.4, "p": 0.001}
    flat = {"slope": 0.01, "slope_low": -0.1, "slope_high": 0.12, "p": 0.7}
    widths = [
        {"scale": "linear", "mean_r_squared": 0.7} | (rising if agrees else flat),
        {"scale": "log2", "mean_r_squared": 0.8 if agrees else 0.6} | (flat if agrees else rising),
    ]
    tables = {
        "tuning": pd.DataFrame({"selective_share": [0.1], "has_selective_units": agrees}),
        "tuning_curves": pd.DataFrame({"preferred_numerosity": published.MONKEY_PREFERRED, "units": units}),
        "tuning_widths": pd.DataFrame(widths),
    }
    return {
        name: pd.concat(
            table.assign(network="model", labels="true", layer="Conv5", instance=instance)
            for instance in range(networks)
        )
        for name, table in tables.items()
    }


def trials(subject, networks, chance_correct, chance_against_cues=None):
    """Each pair is shown in both orders, 20 times with its cues against number and 20 times with them for it."""
    rows = []
    for instance, small, distance, is_against, answer in product(range(networks), (2, 8), (1, 7), (True, False), "ab"):
        chance = chance_correct(small, distance)
        if is_against and chance_against_cues is not None:
            chance = chance_against_cues
        other = "b" if answer == "a" else "a"
        pair = {"instance": instance, "answer": answer, f"count_{answer}": small + distance, f"count_{other}": small}
        for cue in ("area", "item_area", "density"):
            pair |= {f"{cue}_{answer}": 1.0, f"{cue}_{other}": 2.0 if is_against else 0.5}
        rows += [pair | {"correct": repeat < 20 * chance} for repeat in range(20)]
    return pd.DataFrame(rows).assign(network="model", subject=subject)


def weber_like(small, distance):
    return 0.8 + 0.025 * (distance - small)


def backwards(small, distance):
    return 0.3 - 0.025 * (distance - small)


def statuses(study, tables):
    return claims_table(study.claims(tables)).set_index("claim")["status"]


@pytest.mark.parametrize(("study", "networks", "claims"), [(nasr2019, 1, 8), (kim2021, 3, 12)])
@pytest.mark.parametrize(("agrees", "status"), [(True, "holds"), (False, "differs")])
def test_every_rule_in_both_directions(study, networks, claims, agrees, status):
    choices = [
        trials(SELECTIVE, networks, weber_like if agrees else backwards),
        trials(NON_SELECTIVE, networks, lambda small, distance: 0.5),
    ]
    found = statuses(study, tuning_tables(agrees, networks) | {"trials": pd.concat(choices, ignore_index=True)})
    assert len(found) == claims and found[found != status].to_dict() == {}


def test_only_trials_with_a_cue_against_number_judge_that_cue():
    choices = [trials(subject, 3, weber_like, chance_against_cues=0.4) for subject in (SELECTIVE, NON_SELECTIVE)]
    found = statuses(kim2021, tuning_tables(True, 3) | {"trials": pd.concat(choices, ignore_index=True)})
    assert found.filter(like="points the other way").tolist() == ["differs"] * 3
    assert found.filter(like="support comparison").tolist() == ["holds"]


def test_a_mean_above_chance_is_not_enough():
    choices = trials(SELECTIVE, 1, lambda small, distance: 0.55 if small == 2 else 0.5)
    found = statuses(nasr2019, tuning_tables(True, 1) | {"trials": choices})
    assert found.filter(like="per cent correct").tolist() == ["differs"]
    assert found.filter(like="The task is").tolist() == ["differs"] * 2


def test_networks_that_disagree_widen_the_interval_however_many_trials_they_have():
    skills = [weber_like, weber_like, lambda small, distance: 0.5]
    choices = [trials(SELECTIVE, 1, skill).assign(instance=instance) for instance, skill in enumerate(skills)]
    found = statuses(nasr2019, tuning_tables(True, 3) | {"trials": pd.concat(choices, ignore_index=True)})
    assert found.filter(regex="per cent correct|The task is").tolist() == ["differs"] * 3
