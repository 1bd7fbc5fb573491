"""The challenge: search for the displays on which an observer fails. Its overturn ratio decides the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from numerosity.observers.ideal import IdealSettings, cue_observer
from numerosity.observers.protocol import OBSERVER_KINDS, ObserverKind
from numerosity.results.tables import Tables, where
from numerosity.runs.work import Conclusion
from numerosity.tasks.challenge.counterexamples import counterexamples
from numerosity.tasks.challenge.estimators import CountOutput, Estimator, Naming, Readouts, TaughtComparisons
from numerosity.tasks.challenge.measure import RATIO_COLUMNS, Counts, challenge_tables
from numerosity.tasks.challenge.samples import standard_sample
from numerosity.tasks.challenge.search import Budget
from numerosity.tasks.protocol import Example, Examples, Task, TaskRequest

# The searched counts lie above the middle of the taught ones. A readout that is blind to some look answers with that
# middle, and must not pass for being right on average.
COUNTS = Counts(taught=(4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 21, 24), searched=(8, 9, 10, 12, 14, 16, 18, 20))
BUDGETS = {"smoke": Budget(130, 2, 24, 48), "cpu": Budget(1200, 9, 100, 400), "paper": Budget(1200, 36, 100, 1600)}
_BUDGETS_IN_WORDS = {"smoke": Budget(26, 1, 8, 32), "cpu": Budget(260, 4, 40, 160), "paper": Budget(1200, 9, 100, 400)}


@dataclass(frozen=True)
class Challenge(Task):
    kind: ObserverKind
    budget: Budget
    count_layer: str | None  # whose own output is the estimate, in place of a readout

    name = "challenge"
    supports = OBSERVER_KINDS
    has_baseline = True

    @classmethod
    def requested_parts(cls, kind: ObserverKind, names: Sequence[str]) -> tuple[str, ...]:
        """A score on pairs comes with a verdict, since cues alone can earn a high one."""
        return (cls.name,) if {cls.name, "comparison"} & set(names) else ()

    @classmethod
    def sized_for(cls, request: TaskRequest) -> Self:
        budgets = _BUDGETS_IN_WORDS if request.kind == "askable" else BUDGETS
        return cls(request.kind, budgets[request.scale], request.count_layer)

    @property
    def images(self) -> int:
        return self.budget.images

    def run(self, observer: Any, seed: int, earlier: Tables) -> Tables:
        return challenge_tables(self._estimator(observer), COUNTS, self.budget, seed)

    def run_on_cues(self, seed: int, earlier: Tables) -> Tables:
        return {name: table.copy() for name, table in _challenge_of_cues(self.budget, seed).items()}

    def conclude(self, tables: Tables, seed: int) -> Conclusion:
        """The ratio and the verdict lead the scorecard."""
        scores = tables["challenge"][["subject", *RATIO_COLUMNS, "verdict", "reason"]]
        scores = scores.merge(tables.get("scorecard", pd.DataFrame({"subject": scores["subject"]})), "left", "subject")
        of_model = {name: where(table, subject="model") for name, table in tables.items() if name.startswith(self.name)}
        facts = of_model["challenge"].iloc[0][[*RATIO_COLUMNS, "verdict"]].to_dict()
        found = counterexamples(of_model, seed)
        return replace(found, tables={"scorecard": scores} | found.tables, facts=facts, summary_tables=["scorecard"])

    def examples(self, seed: int, side: int) -> Examples:
        sample = standard_sample(self.budget.random, COUNTS.taught)
        images = sample.render(np.arange(18), side)
        return Examples(
            [
                Example(self.name, index // 6, "", str(sample.counts[index]), f"look-{index}", image)
                for index, image in enumerate(images)
            ]
        )

    def _estimator(self, observer: Any) -> Estimator:
        if self.kind == "askable":
            return Naming(observer)
        if self.kind == "trainable":
            return TaughtComparisons(observer)
        return CountOutput(observer, self.count_layer) if self.count_layer else Readouts(observer)


@lru_cache(maxsize=8)
def _challenge_of_cues(budget: Budget, seed: int) -> Tables:
    """The baseline is the same for every observer."""
    observer = cue_observer("joint", IdealSettings.given({}), seed)
    return challenge_tables(Readouts(observer), COUNTS, budget, seed)
