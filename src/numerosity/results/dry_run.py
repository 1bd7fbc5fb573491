"""What a dry run returns. Importing this is instant, since the public functions' signatures name it."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class DryRun:
    """How many trainings a command would run, and for how long. `table` has a row for each model and start."""

    table: "DataFrame"

    @property
    def jobs(self) -> int:
        return int(self.table["jobs"].sum())

    @property
    def seconds(self) -> float:
        """On one worker, if no training stops early."""
        return float(self.table["seconds"].sum())

    def __repr__(self) -> str:
        rounded = self.table.assign(seconds=self.table["seconds"].round())
        rows = rounded.to_string(index=False, float_format="{:.5g}".format)
        total = timedelta(seconds=round(self.seconds))
        return f"{rows}\n\n{self.jobs:,} jobs. On one worker, and if none stops early, they take about {total}."
