"""The paper's protocols, figures and claims, and what we chose where it is silent."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd

from numerosity.analysis.estimates import mean_interval
from numerosity.results.claims import Claim
from numerosity.results.tables import Tables, where
from numerosity.tasks.conditioning import CONTROLS, RULES

REFERENCE = "MaBouDi et al. (2021), Non-numerical strategies used by bees to solve numerical cognition tasks"
SHAPES = ("circle", "square", "diamond")
CONTROL_CUES = ("edge_length", "convex_hull", "spatial_frequency")
ALPHA = 0.05
LEARNING_RATE = 1e-3
"""Fixed before the study was run, and kept although bees learn better at the model's default."""

CountPairs = Collection[tuple[int, int]]


@dataclass(frozen=True)
class FigureProtocol:
    """Bees train on two of the shapes, and are tested on the third. A test without counts is one of `CONTROLS`."""

    rules: tuple[str, ...]
    training: CountPairs
    tests: Mapping[str, CountPairs | None]


def _pairs_among(least: int, most: int) -> list[tuple[int, int]]:
    return list(combinations(range(least, most + 1), 2))


_ONE_TO_FOUR = _pairs_among(1, 4)
PROTOCOLS = {
    "2b": FigureProtocol(RULES, _ONE_TO_FOUR, {"learning": _ONE_TO_FOUR} | dict.fromkeys(CONTROLS)),
    "3b": FigureProtocol(
        RULES,
        _ONE_TO_FOUR,
        {"conflict, 0 v 1–4": [(0, n) for n in range(1, 5)], "transfer, 1–4 v 5": [(n, 5) for n in range(1, 5)]},
    ),
    "3c": FigureProtocol(
        ("less",),
        _pairs_among(2, 5),
        {"learning": _pairs_among(2, 5), "conflict, 0 v 2": [(0, 2)], "transfer, 0 v 1": [(0, 1)]},
    ),
    "3d": FigureProtocol(
        RULES,
        [pair for pair in _ONE_TO_FOUR if pair != (2, 3)],
        {"learning, 2 v 3": [(2, 3)], "conflict, 0 v 1": [(0, 1)]},
    ),
    "3e": FigureProtocol(("less",), _pairs_among(0, 6), {f"0 v {n}": [(0, n)] for n in range(1, 7)}),
}

VARIATIONS: tuple[dict[str, Any], ...] = (
    *({"learning_rate": rate} for rate in (1e-5, 1e-4, 3e-4, 1e-2)),
    *({"noise": noise} for noise in (0, 30, 100)),
    *({"first_weight": mean} for mean in (0, 0.1)),
    {"first_weight_sd": 0.05},
    {"first_weight": 0.5, "first_weight_sd": 0.29},  # the mean and spread of weights drawn evenly from 0 to 1
    *({"temperature": temperature} for temperature in (1, 30)),
    {"least_trials": 200, "most_trials": 200},
    *({"band": f"{lowest}-"} for lowest in (0, 1, 4, 16)),
    *({"cue": cue} for cue in ("edge_length", "convex_hull", "item_area", "area")),
)


@dataclass(frozen=True)
class StudySize:
    figure_2_bees: int = 10  # for each rule, as there were real bees
    bees: int = 50  # for each rule, in figure 3
    card_sets: int = 20  # on which each variation is run
    variations: tuple[dict[str, Any], ...] = VARIATIONS
    pixels: int | None = None  # across a card; by default 300 dpi


SIZES = {
    "smoke": StudySize(figure_2_bees=6, bees=6, card_sets=1, variations=(VARIATIONS[0], {"band": "0-"}), pixels=236),
    "cpu": StudySize(card_sets=3),
    "paper": StudySize(),
}

REAL_BEES = pd.DataFrame(
    {
        "test": ["learning", *CONTROLS] * 3,
        "rule": [rule for rule in ("both", *RULES) for _ in range(3)],
        "percent": [71.3, 32.5, 36.7, 70.3, 30.7, 35.1, 72.4, 34.2, 38.2],
        "se": [3.3, 2.6, 1.8, 4.7, 4.2, 2.4, 4.8, 3.4, 2.8],
    }
).join(pd.DataFrame({"log_odds": [0.75, -0.64, -0.55], "low": [0.47, -0.89, -0.79], "high": [1.03, -0.39, -0.30]}))
"""The paper's figure 2b: 20 real honeybees, 10 for each rule."""

_PAPER_RHO = (  # the panel of figure 1, its cue, and that cue's rank correlation with number
    ("1g: edge length", "edge_length", 0.93),
    ("1h: convex hull", "convex_hull", 0.44),
    ("1j: spatial frequency in the chosen band", "spatial_frequency", 0.92),
    ("1j: spatial frequency over the whole spectrum", "spatial_frequency_full", 0.92),
)
_PAPER_Z = {
    ("3b", "conflict, 0 v 1–4"): "z > 6.22", ("3b", "transfer, 1–4 v 5"): "z > 7.99",
    ("3c", "learning"): "z = 3.89", ("3c", "conflict, 0 v 2"): "z = 3.23", ("3c", "transfer, 0 v 1"): "z = 2.40",
    ("3d", "learning, 2 v 3"): "z > 5.27", ("3d", "conflict, 0 v 1"): "z > 5.51",
}  # fmt: skip

CHOICES = (
    "The cards are regenerated from their description: one blank, and 32 each of circles, squares and diamonds, "
    "with 10 cm² of black. Control pairs are kept if one card has more edge, hull and spatial frequency.",
    "Spatial frequency starts at 2 cycles per image by default. The paper says that it used all frequencies, and the "
    "default was chosen in the knowledge that its result needs the lowest left out. Both are reported.",
    "The paper gives no learning rate, noise, first weights or rule for choosing. The cue is scaled so that zero is 0 "
    "and the largest card is 6. The chance of a choice is a logistic function of the difference in the decision "
    "neuron's rate.",
    "Figure 2 is of real bees, and the paper did not run its model on it. Simulated bees have no country, so the "
    "mixed models differ only in the rule.",
    "In figure 3, bees train to figure 2's criterion, and a bee's score is its mean chance of following the rule, "
    "to a tenth of a percent, so that bees with no preference count as ties. The "
    "pairs of each test are our reading of the caption, and panel d is a reconstruction: 2 against 3 is kept out of "
    "training. The paper's z values above 6.15 cannot come from 50 bees, so directions are compared, not sizes.",
    "Howard et al.'s real bees scored 73.8% in the learning test of panel c, 56.2% (not significant) on 0 against 2, "
    "and 63.0% on 0 against 1.",
    "Illusory contour has no measure, and is not tested.",
)


def as_published(tests: pd.DataFrame) -> pd.Series:
    """Whether each row of a table of tests is significant in the paper's direction: below chance in the controls."""
    is_below_chance = tests["z"] < 0
    is_control = tests["test"].isin(list(CONTROLS))
    return (tests["p"] < ALPHA) & (is_below_chance == is_control)


def claims(tables: Tables) -> Iterator[Claim]:
    yield from _card_claims(tables)
    yield from _real_bee_claims(tables)
    yield from _model_claims(tables)


def _card_claims(tables: Tables) -> Iterator[Claim]:
    trends = tables["trends"].set_index("cue")
    spread = 100 * (trends.loc["area", "high"] / trends.loc["area", "low"] - 1)
    yield Claim("1f: area is constant (% from least to most)", "constant", "under 1%", spread, spread < 1)
    for name, cue, paper_rho in _PAPER_RHO:
        rho, low, high = trends.loc[cue, ["rho", "rho_low", "rho_high"]]
        yield Claim(
            f"{name} rises with number (rho)",
            f"{paper_rho}",
            "within 0.1 of the paper's",
            rho,
            abs(rho - paper_rho) <= 0.1,
            (low, high),
        )


def _real_bee_claims(tables: Tables) -> Iterator[Claim]:
    scores = where(tables["scores"], figure="2b")
    mean, interval = mean_interval(where(scores, test="learning")["trials_to_criterion"])
    yield Claim(
        "2: simulated bees reach the criterion as fast as real ones (choices)",
        "real bees: 41 ± 8",
        "33 to 49",
        mean,
        33 <= mean <= 49,
        interval,
    )
    for real in where(REAL_BEES, rule="both").itertuples():
        ours = where(tables["coefficients"], test=real.test, model="without rule").iloc[0]
        side = "above" if real.log_odds > 0 else "below"
        yield Claim(
            f"2b: in the {real.test} test, simulated bees are {side} chance (log odds)",
            f"real bees: {real.log_odds} ({real.low} to {real.high})",
            "the mixed model's 95% interval lies on that side of 0",
            ours["estimate"],
            ours["low"] > 0 if real.log_odds > 0 else ours["high"] < 0,
            (ours["low"], ours["high"]),
        )
    aicc = tables["models"].pivot(index="test", columns="model", values="aicc")
    lead = (aicc["with rule"] - aicc["without rule"]).min(skipna=False)
    yield Claim(
        "2b: the rule makes no difference to simulated bees (least lead in AICc)",
        "real bees: none",
        "in each test the model without it has the lower AICc",
        lead,
        lead > 0,
    )


def _model_claims(tables: Tables) -> Iterator[Claim]:
    tests = tables["tests"]
    rule = "Wilcoxon p < .05 above chance, for each rule"
    for (figure, test), paper_z in _PAPER_Z.items():
        mean, interval = mean_interval(100 * where(tables["scores"], figure=figure, test=test)["chance"])
        holds = where(tests, figure=figure, test=test)["as_published"].all()
        yield Claim(
            f"{figure}: simulated bees follow the rule in the test “{test}” (%)", paper_z, rule, mean, holds, interval
        )
    zero = where(tests, figure="3e")
    yield Claim(
        "3e: simulated bees take a blank for less than each of 1 to 6 (least z)",
        "z > 2.24",
        "Wilcoxon p < .05 above chance, for each pair",
        zero["z"].min(),
        zero["as_published"].all(),
    )
    distance = tables["distance"].iloc[0]
    yield Claim(
        "3e: that is easier the more the other card has (Kruskal–Wallis χ²)",
        "183.94",
        "p < .05, and 0 v 6 scores above 0 v 1",
        distance["chi2"],
        distance["p"] < ALPHA and zero["mean"].iloc[-1] > zero["mean"].iloc[0],
    )
