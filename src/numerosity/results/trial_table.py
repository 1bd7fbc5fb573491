"""A table of trials, as the readers hand it to the analyses."""

from dataclasses import dataclass, field

import pandas as pd

STYLE_PREFIX = "style:"
"""Of a column that is 1 where only b has a style of display, −1 where only a has, and otherwise 0."""


@dataclass(frozen=True)
class TrialTable:
    table: pd.DataFrame  # indexed like the rows it came from. A row of counts is two rows, with `trials`
    cues: list[str] = field(default_factory=list)
