"""A paper's claim beside our figure."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Claim:
    claim: str
    paper: str
    rule: str  # when the claim counts as holding
    ours: float = math.nan
    holds: bool | None = None  # None if the run could not test it
    interval: tuple[float, float] = (math.nan, math.nan)

    @property
    def status(self) -> str:
        if self.holds is None or math.isnan(self.ours):
            return "not run"
        return "holds" if self.holds else "differs"


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    rows = []
    for claim in claims:
        low, high = claim.interval
        rows.append(
            {
                "claim": claim.claim,
                "paper": claim.paper,
                "ours": float(claim.ours),
                "interval": "" if math.isnan(low) else f"[{low:.3g}, {high:.3g}]",
                "status": claim.status,
                "rule": claim.rule,
            }
        )
    return pd.DataFrame(rows)
