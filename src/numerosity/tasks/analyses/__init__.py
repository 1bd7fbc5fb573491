"""The one table of what `analyze` can do. Importing it is instant.

Each name is a module here that defines `ANALYSIS`, and a module of `report/analyze`.
"""

from typing import Literal, get_args

AnalysisName = Literal["neurons", "comparison", "estimation", "bisection", "scores", "plan"]
ANALYSES: tuple[AnalysisName, ...] = get_args(AnalysisName)
"""Unless the user names one, the first that suits the table is taken."""
