"""The rules of MaBouDi et al. (2021), on made-up tables that agree with the paper or do not."""

import pandas as pd
import pytest

from numerosity.results.claims import claims_table
from numerosity.studies.maboudi2021 import paper as maboudi2021


def tables(agrees):
    sign = 1 if agrees else -1
    trends = pd.DataFrame(
        {
            "cue": ["area", "edge_length", "convex_hull", "spatial_frequency", "spatial_frequency_full"],
            "rho": [0, 0.9, 0.5, 0.9, 0.9] if agrees else [0, 0.7, 0.9, 0.7, -0.9],
        }
    )
    tests = pd.DataFrame(
        [(figure, test) for figure, protocol in maboudi2021.PROTOCOLS.items() for test in protocol.tests],
        columns=["figure", "test"],
    ).assign(z=4 * sign, p=0.001)
    tests = tests.assign(mean=sign * tests.index, as_published=maboudi2021.as_published)
    real_tests = ["learning", "equal/incongruent", "incongruent/opposite"]
    coefficients = pd.DataFrame({"test": real_tests, "estimate": [0.7 * sign, -0.6 * sign, -0.6 * sign]})
    models = [(test, "without rule", 100) for test in real_tests]
    models += [(test, "with rule", aicc) for test, aicc in zip(real_tests, (102, 102, 100 + 2 * sign), strict=True)]
    return {
        "trends": trends.assign(low=10, high=10.05 if agrees else 10.5, rho_low=-1, rho_high=1),
        "scores": tests[["figure", "test"]].assign(chance=0.7, trials_to_criterion=41 if agrees else 60),
        "coefficients": coefficients.assign(
            model="without rule", low=coefficients["estimate"] - 0.2, high=coefficients["estimate"] + 0.2
        ),
        "models": pd.DataFrame(models, columns=["test", "model", "aicc"]),
        "tests": tests,
        "distance": pd.DataFrame({"chi2": [100.0], "p": 0.001}),
    }


def statuses(tables):
    return claims_table(maboudi2021.claims(tables)).set_index("claim")["status"]


@pytest.mark.parametrize(("agrees", "status"), [(True, "holds"), (False, "differs")])
def test_every_rule_in_both_directions(agrees, status):
    by_claim = statuses(tables(agrees))
    assert len(by_claim) == 19 and by_claim[by_claim != status].to_dict() == {}


@pytest.mark.parametrize(
    ("table", "change", "claims", "count"),
    [
        ("scores", {"trials_to_criterion": 20}, "reach the criterion", 1),
        ("coefficients", {"low": -1, "high": 1}, "log odds", 3),
        ("distance", {"p": 0.2}, "Kruskal", 1),
    ],
)
def test_one_change_overturns_only_its_own_claims(table, change, claims, count):
    made_up = tables(True)
    by_claim = statuses(made_up | {table: made_up[table].assign(**change)})
    differing = by_claim.index[by_claim == "differs"]
    assert len(differing) == count and differing.str.contains(claims).all()


def test_bees_are_expected_above_chance_only_in_the_learning_test():
    claims = statuses(tables(True)).filter(like="log odds").index
    assert ["above chance" in claim for claim in claims] == ["learning" in claim for claim in claims]


def test_a_published_result_is_significant_and_below_chance_only_in_the_controls():
    tests = pd.DataFrame(
        {"test": ["learning"] * 3 + ["equal/incongruent"] * 3, "z": [3, -3, 1, -3, 3, -1], "p": [0.01, 0.01, 0.3] * 2}
    )
    assert maboudi2021.as_published(tests).tolist() == [True, False, False] * 2
