"""The paper's claims, each judged by its method and then under every control."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numerosity.analysis.estimates import mean_interval
from numerosity.results.claims import Claim, claims_table
from numerosity.results.tables import Tables, where
from numerosity.studies.zhou2022.conditions import EQUAL_INK, MAIN, NO_INHIBITION, SHUFFLED
from numerosity.studies.zhou2022.paper import PAPER_SHARES


class _Requirement(NamedTuple):
    words: str
    is_met: Callable[[float, float, float], bool]  # by a mean over the runs, and the ends of its interval


_POSITIVE = _Requirement("interval above 0", lambda mean, low, high: low > 0)
_NEGATIVE = _Requirement("interval below 0", lambda mean, low, high: high < 0)
_NOT_POSITIVE = _Requirement("interval not above 0", lambda mean, low, high: not low > 0)
_NOT_NEGATIVE = _Requirement("interval not below 0", lambda mean, low, high: not high < 0)
_ZERO = _Requirement("interval includes 0", lambda mean, low, high: low <= 0 <= high)
_MOST = _Requirement("at least 80", lambda mean, low, high: mean >= 80)
_HALF = _Requirement("above 50", lambda mean, low, high: mean > 50)
_ALL = _Requirement("100 in every run", lambda mean, low, high: mean == 100)


@dataclass(frozen=True)
class ClaimRule:
    claim: str
    paper: str
    measure: str  # a column of `_measures`
    requirement: _Requirement
    is_about_curves: bool = True

    def not_run(self, stimuli: str) -> Claim:
        return Claim(f"{stimuli.capitalize()}: {self.claim}", self.paper, self.requirement.words)

    def applied(self, stimuli: str, runs: pd.DataFrame) -> Claim:
        mean, interval = mean_interval(runs[self.measure])
        has_interval = runs[self.measure].count() > 1
        holds = self.requirement.is_met(mean, *interval) if has_interval else None
        return replace(self.not_run(stimuli), ours=mean, holds=holds, interval=interval)


def _share_rules(stimuli: str) -> Iterator[ClaimRule]:
    for number, share in PAPER_SHARES[stimuli]:
        yield ClaimRule(
            f"share of neurons that prefer {number} (%)",
            f"{share:.2f}",
            f"share_{number}",
            _near(share),
            is_about_curves=False,
        )


def _near(share: float) -> _Requirement:
    return _Requirement("within 5 points", lambda mean, low, high: abs(mean - share) <= 5)


_PEAKS = ClaimRule("each number has a curve that peaks there (%)", "all", "peaks", _MOST)
_FIT = (
    ClaimRule("Gaussians fit better on a log scale (gain in R²)", "better", "log_gain", _POSITIVE),
    ClaimRule(
        "the fit improves at each step from linear to log (least gain in R²)", "improves", "least_gain", _POSITIVE
    ),
)
_ENDS = "are commoner at both ends than in the middle (points)"
RULES = {
    "dots": (
        _PEAKS,
        ClaimRule("distance effect (slope beside the peak)", "present", "distance", _NEGATIVE),
        ClaimRule("size effect (slope of the response to neighbours)", "present", "size", _POSITIVE),
        *_share_rules("dots"),
        ClaimRule(f"preferences {_ENDS}", "yes", "ends", _POSITIVE, is_about_curves=False),
        *_FIT,
        ClaimRule("width grows with preference on a linear scale (slope)", "grows", "width_linear", _POSITIVE),
        *(
            ClaimRule(f"width is constant on a {scale} scale (slope)", "nearly constant", f"width_{name}", _ZERO)
            for name, scale in (("sqrt", "square-root"), ("cbrt", "cube-root"), ("log", "log"))
        ),
    ),
    "digits": (
        _PEAKS,
        ClaimRule("no distance effect (slope beside the peak)", "absent", "distance", _NOT_NEGATIVE),
        ClaimRule("no size effect (slope of the response to neighbours)", "absent", "size", _NOT_POSITIVE),
        ClaimRule("numbers that some neuron prefers (%)", "all", "covered", _ALL, is_about_curves=False),
        *_share_rules("digits"),
        ClaimRule("share of neurons that prefer 0 or 5 (%)", "52.42", "zero_or_five", _HALF, is_about_curves=False),
        ClaimRule(f"from 0 to 5, preferences {_ENDS}", "yes", "ends_to_five", _POSITIVE, is_about_curves=False),
        ClaimRule(f"over all numbers, preferences {_ENDS}", "no", "ends", _NOT_POSITIVE, is_about_curves=False),
        *_FIT,
    ),
}


def claim_tables(tables: Tables) -> Tables:
    """`claims` by the paper's method, `controls` with each claim in every condition, and `survival`."""
    claims, controls, survival = [], [], []
    for stimuli, rules in RULES.items():
        cells = dict(iter(_measures(tables, stimuli).groupby(["condition", "images"], sort=False)))
        if not cells:
            claims += [rule.not_run(stimuli) for rule in rules]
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
    ClaimRule("neurons keep their preference on fresh images (points above chance)", "not tested", "kept", _POSITIVE),
    ClaimRule(
        "neurons keep their preference at equal ink (points above chance)", "not tested", "kept_at_equal_ink", _POSITIVE
    ),
    ClaimRule("inhibition spreads the preferences (points off the commonest)", "not tested", "spread", _POSITIVE),
    ClaimRule("the neurons give the number better than ink alone does (points)", "not tested", "beyond_ink", _POSITIVE),
    ClaimRule("preference does not follow ink (rho over the numbers)", "not tested", "follows_ink", _ZERO),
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
