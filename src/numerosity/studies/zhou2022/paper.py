"""Zhou et al. (2022): an untrained spiking network is tuned to dots, and tells digits apart."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from numerosity.analysis.estimates import mean_interval
from numerosity.observers.spiking import MAX_MATRIX_SIZE, SpikingSettings
from numerosity.results.claims import Claim, claims_table
from numerosity.results.tables import Tables, where
from numerosity.studies.zhou2022.conditions import EQUAL_INK, MAIN, NO_INHIBITION, SHUFFLED

REFERENCE = "Zhou et al. (2022), Recognition ability of untrained neural networks to symbolic numbers"
CHOICES = (
    "Our copy of the paper lacks the formula for inhibition. We reconstruct it as w = −A·exp(−R²/(2·range²)), with "
    "A = 1 and no self-connection.",
    "The weights' σ² = 0.1 is read as a variance, and each impulse adds 1 to its input neuron's current.",
    "The paper reports one run. We repeat it with new weights and images, and give 95% intervals over the runs.",
    "The paper does not say how many digits it showed.",
    "Ties for a neuron's preference are broken at random, and shares are of the neurons that fired.",
    "Curves are averaged by preference and then scaled from 0 to 1. Where 0 is a label, the log scale is log₂(n + 1).",
)
PAPER_SHARES = {"dots": ((1, 15.97), (5, 28.93)), "digits": ((0, 22.32), (5, 30.10))}  # number, % of the neurons
EQUAL_AREA = 75  # px², the mean of the paper's dot images
SWEEP_PER_NUMBER = 30
SCALES: dict[str, dict[str, Any]] = {
    "smoke": {"runs": 2, "per_numerosity": 4, "per_digit": 4, "stdp_images": 40}
    | {"sweep_strengths": (1, 3), "sweep_ranges": (0.5, 1)},
    "cpu": {},
    "paper": {"runs": 10, "per_digit": 100, "sweep_runs": 2},
}


class StudySettings(SpikingSettings):
    runs: int = Field(5, ge=2, le=1000)
    per_numerosity: int = Field(30, ge=2, le=10_000)  # in each of the two samples
    per_digit: int = Field(50, ge=2, le=10_000)
    digits: str | Path = "sample"  # or "download", "none" or a folder
    labels: str | Path = "auto"
    label_column: str | None = None
    stdp: bool = False
    stdp_images: int = Field(1000, ge=1, le=50_000)
    sweep_runs: int = Field(1, ge=0, le=1000)
    sweep_strengths: tuple[Annotated[float, Field(ge=0, le=1000)], ...] = Field(
        (0.1, 0.3, 1, 3), min_length=1, max_length=12
    )
    sweep_ranges: tuple[Annotated[float, Field(ge=0.001, le=1000)], ...] = Field(
        (0.1, 0.3, 1, 3), min_length=1, max_length=12
    )  # multiples of input_range and output_range

    @model_validator(mode="after")
    def _can_learn(self) -> Self:
        if self.stdp and self.size > MAX_MATRIX_SIZE:
            raise ValueError(f"STDP needs a size of at most {MAX_MATRIX_SIZE}")
        return self


Test = tuple[str, Callable[[float, float, float], bool]]
"""A rule in words, and the same rule on a mean and the ends of its interval."""
_POSITIVE: Test = ("interval above 0", lambda mean, low, high: low > 0)
_NEGATIVE: Test = ("interval below 0", lambda mean, low, high: high < 0)
_NOT_POSITIVE: Test = ("interval not above 0", lambda mean, low, high: not low > 0)
_NOT_NEGATIVE: Test = ("interval not below 0", lambda mean, low, high: not high < 0)
_ZERO: Test = ("interval includes 0", lambda mean, low, high: low <= 0 <= high)
_MOST: Test = ("at least 80", lambda mean, low, high: mean >= 80)
_HALF: Test = ("above 50", lambda mean, low, high: mean > 50)
_ALL: Test = ("100 in every run", lambda mean, low, high: mean == 100)


@dataclass(frozen=True)
class Rule:
    claim: str
    paper: str
    measure: str  # a column of `_measures`
    test: Test
    is_about_curves: bool = True

    def applied(self, stimuli: str, runs: pd.DataFrame) -> Claim:
        mean, interval = mean_interval(runs[self.measure])
        words, is_met = self.test
        # One run gives no interval.
        holds = is_met(mean, *interval) if runs[self.measure].count() > 1 else None
        return Claim(f"{stimuli.capitalize()}: {self.claim}", self.paper, words, mean, holds, interval)


def _share_rules(stimuli: str) -> Iterator[Rule]:
    for number, share in PAPER_SHARES[stimuli]:
        yield Rule(f"share of neurons that prefer {number} (%)", f"{share:.2f}", f"share_{number}", _near(share), False)


def _near(share: float) -> Test:
    return "within 5 points", lambda mean, low, high: abs(mean - share) <= 5


_PEAKS = Rule("each number has a curve that peaks there (%)", "all", "peaks", _MOST)
_FIT = (
    Rule("Gaussians fit better on a log scale (gain in R²)", "better", "log_gain", _POSITIVE),
    Rule("the fit improves at each step from linear to log (least gain in R²)", "improves", "least_gain", _POSITIVE),
)
_ENDS = "are commoner at both ends than in the middle (points)"
RULES = {
    "dots": (
        _PEAKS,
        Rule("distance effect (slope beside the peak)", "present", "distance", _NEGATIVE),
        Rule("size effect (slope of the response to neighbours)", "present", "size", _POSITIVE),
        *_share_rules("dots"),
        Rule(f"preferences {_ENDS}", "yes", "ends", _POSITIVE, False),
        *_FIT,
        Rule("width grows with preference on a linear scale (slope)", "grows", "width_linear", _POSITIVE),
        *(
            Rule(f"width is constant on a {scale} scale (slope)", "nearly constant", f"width_{name}", _ZERO)
            for name, scale in (("sqrt", "square-root"), ("cbrt", "cube-root"), ("log", "log"))
        ),
    ),
    "digits": (
        _PEAKS,
        Rule("no distance effect (slope beside the peak)", "absent", "distance", _NOT_NEGATIVE),
        Rule("no size effect (slope of the response to neighbours)", "absent", "size", _NOT_POSITIVE),
        Rule("numbers that some neuron prefers (%)", "all", "covered", _ALL, False),
        *_share_rules("digits"),
        Rule("share of neurons that prefer 0 or 5 (%)", "52.42", "zero_or_five", _HALF, False),
        Rule(f"from 0 to 5, preferences {_ENDS}", "yes", "ends_to_five", _POSITIVE, False),
        Rule(f"over all numbers, preferences {_ENDS}", "no", "ends", _NOT_POSITIVE, False),
        *_FIT,
    ),
}


def conclude(tables: Tables) -> Tables:
    """`claims` by the paper's method, `controls` with each claim in every condition, and `survival`."""
    claims, controls, survival = [], [], []
    for stimuli, rules in RULES.items():
        cells = dict(iter(_measures(tables, stimuli).groupby(["condition", "images"], sort=False)))
        if not cells:
            claims += [Claim(f"{stimuli.capitalize()}: {rule.claim}", rule.paper, rule.test[0]) for rule in rules]
            continue
        results = {cell: [rule.applied(stimuli, runs) for rule in rules] for cell, runs in cells.items()}
        claims += results[MAIN, "same"]
        for (condition, images), cell_claims in results.items():
            table = claims_table(cell_claims).drop(columns=["paper", "rule"])
            controls.append(table.assign(stimuli=stimuli, condition=condition, images=images))
        peaks_hold = bool(results[MAIN, "held-out"][rules.index(_PEAKS)].holds)
        for index, rule in enumerate(rules):
            holds = {cell: cell_claims[index].holds for cell, cell_claims in results.items()}
            # A claim about the shape of the curves means nothing unless they peak where they should.
            needs_peaks = rule.is_about_curves and rule is not _PEAKS
            survives, reason = _survival(holds, is_tuned=peaks_hold or not needs_peaks)
            survival.append((stimuli, results[MAIN, "same"][index].claim, survives, reason))
    outcomes = pd.DataFrame(survival, columns=["stimuli", "claim", "survives", "reason"])
    table = claims_table([*claims, *_control_claims(tables)])
    return {
        "claims": table.merge(outcomes[["claim", "survives"]], how="left").fillna({"survives": ""}),
        "survival": outcomes,
        "controls": pd.concat(controls, ignore_index=True),
    }


def _survival(holds: dict[Any, bool | None], is_tuned: bool) -> tuple[str, str]:
    """Whether a claim survives the controls, and if not, the first reason. `holds` is by condition and images."""
    if holds[MAIN, "same"] is None:
        return "not run", ""
    if not holds[MAIN, "same"]:
        return "not reproduced", ""
    if not holds[MAIN, "held-out"]:
        return "no", "lost on fresh images"
    if not is_tuned:
        return "no", "on fresh images the curves do not peak at their preferences"
    if holds[SHUFFLED, "held-out"]:
        return "no", "shuffled labels give it too"
    if not holds[EQUAL_INK, "held-out"]:
        return "no", "lost at equal ink"
    return "yes", ""


def _measures(tables: Tables, stimuli: str) -> pd.DataFrame:
    """A row for each condition, run and sample. What needs a label that the images lack is NaN."""
    keys = ["condition", "run", "images"]
    effects = where(tables["effects"], stimuli=stimuli).set_index(keys)
    if effects.empty:
        return effects
    shares = 100 * where(tables["preferences"], stimuli=stimuli).pivot(index=keys, columns="number", values="share")
    to_five = shares.reindex(columns=range(6))
    return effects.assign(
        peaks=100 * effects["peaks"],
        covered=100 * (shares > 0).mean(axis=1),
        zero_or_five=to_five[0] + to_five[5],
        ends=_ends_over_middle(shares),
        ends_to_five=_ends_over_middle(to_five),
    ).join(to_five.add_prefix("share_"))


def _ends_over_middle(shares: pd.DataFrame) -> pd.Series:
    """The rarer end, less the middle number (or the mean of the middle two)."""
    last = shares.shape[1] - 1
    middle = (shares.iloc[:, last // 2] + shares.iloc[:, (last + 1) // 2]) / 2
    return np.minimum(shares.iloc[:, 0], shares.iloc[:, last]) - middle


_CONTROLS = (
    Rule("neurons keep their preference on fresh images (points above chance)", "not tested", "kept", _POSITIVE),
    Rule(
        "neurons keep their preference at equal ink (points above chance)", "not tested", "kept_at_equal_ink", _POSITIVE
    ),
    Rule("inhibition spreads the preferences (points off the commonest)", "not tested", "spread", _POSITIVE),
    Rule("the neurons give the number better than ink alone does (points)", "not tested", "beyond_ink", _POSITIVE),
    Rule("preference does not follow ink (rho over the numbers)", "not tested", "follows_ink", _ZERO),
)


def _control_claims(tables: Tables) -> Iterator[Claim]:
    """What the paper's reading takes for granted."""
    for stimuli in tables["reliability"]["stimuli"].unique():
        reliability, decoding = (
            where(tables[name], stimuli=stimuli).set_index(["condition", "run"]) for name in ("reliability", "decoding")
        )
        shares = where(tables["preferences"], stimuli=stimuli, images="same").groupby(["condition", "run"])
        kept = 100 * (reliability["same_preference"] - reliability["chance_preference"])
        commonest = 100 * shares["share"].max()
        runs = pd.DataFrame(
            {
                "kept": kept[MAIN],
                "kept_at_equal_ink": kept[EQUAL_INK],
                "spread": commonest[NO_INHIBITION] - commonest[MAIN],
                "beyond_ink": 100 * (decoding["from_units"] - decoding["from_ink"])[MAIN],
                "follows_ink": shares[["share", "ink"]].corr("spearman")["ink"].xs("share", level=2)[MAIN],
            }
        )
        # The ink of the paper's dots is their number, so only digits can set the two apart.
        rules = _CONTROLS if stimuli == "digits" else _CONTROLS[:3]
        for rule in rules:
            yield rule.applied(stimuli, runs)
