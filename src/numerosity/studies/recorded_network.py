"""The work of a study that records a network as it is, with the tasks of `probe`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from numerosity.choices import Scale
from numerosity.errors import InputError
from numerosity.observers.loaded import LoadedObserver
from numerosity.observers.registry import open_network
from numerosity.results.claims import Claim, claims_table
from numerosity.results.tables import Tables
from numerosity.runs.work import Conclusion, Outcomes, Work
from numerosity.tasks.plan import TaskPlan
from numerosity.tasks.probe import plan_work


@dataclass(frozen=True)
class RecordedStudy:
    name: str
    reference: str
    model: str
    layers: tuple[str, ...]  # for that model; empty for its defaults
    untrained: bool
    plans: Mapping[Scale, TaskPlan]
    claims: Callable[[Tables], Iterable[Claim]]
    choices: tuple[str, ...]  # where we chose, or differ from the paper

    def work(self, scale: Scale, seed: int, settings: Mapping[str, Any], show_progress: bool) -> Work:
        """Among the `settings`, `model` replaces the paper's network. The others are a network's, as in `probe`."""
        network = self._open(settings, seed)
        probing = plan_work(network, self.plans[scale], scale, seed)

        def conclude(outcomes: Outcomes) -> Conclusion:
            conclusion = probing.conclude(outcomes)
            about = network.about
            ran_on = f"{about['name']} ({about['weights_file'] or about['weights']})"
            claims = claims_table(self.claims(conclusion.tables)).assign(model=ran_on)
            return replace(
                conclusion,
                tables={"claims": claims} | conclusion.tables,
                summary_tables=["claims", *conclusion.summary_tables],
            )

        study = {"name": self.name, "reference": self.reference, "choices": self.choices}
        recorded = {"study": study} | probing.settings
        return replace(probing, command="replicate", kind=self.name, settings=recorded, conclude=conclude)

    def _open(self, settings: Mapping[str, Any], seed: int) -> LoadedObserver:
        options = {name: value for name, value in settings.items() if value is not None}
        model = options.pop("model", self.model)
        if self.untrained:
            if options.get("weights"):
                raise InputError(
                    f"{self.name} is about untrained networks, so it takes no --weights. Use `probe` for those."
                )
            options["untrained"] = True
        if model == self.model and not options.get("layers"):
            options["layers"] = self.layers
        return open_network(model, options, seed)
