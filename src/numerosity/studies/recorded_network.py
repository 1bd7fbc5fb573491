"""Rerun a study that records a network as it is: zhou2021, nasr2019 or kim2021."""

from importlib import import_module
from typing import Any

from numerosity.api.result import Result
from numerosity.errors import InputError
from numerosity.observers.registry import open_network
from numerosity.results.claims import claims_table
from numerosity.results.tables import Tables
from numerosity.runs.out import Out
from numerosity.studies.recorded_study import Study
from numerosity.tasks.probe import run_plan


def rerun(study: str, scale: str, seed: int, out: Out | None, progress: bool, **options: Any) -> Result:
    paper: Study = import_module(f"numerosity.studies.{study}").STUDY
    if paper.untrained and options.get("weights"):
        raise InputError(f"{study} is about untrained networks, so it takes no --weights. Use `probe` for those.")
    model = paper.model if options.get("model") is None else options["model"]
    options |= {
        "model": model,
        "layers": options.get("layers") or (paper.layers if model == paper.model else None),
        "untrained": options.get("untrained") or paper.untrained,
    }
    network = open_network(options.pop("model"), options, seed)

    def conclude(tables: Tables, about: dict[str, Any]) -> Tables:
        ran_on = f"{about['name']} ({about['weights_file'] or about['weights']})"
        return {"claims": claims_table(paper.claims(tables)).assign(model=ran_on)}

    described = {"name": study, "reference": paper.reference, "choices": paper.choices}
    settings = {"study": described, "scale": scale, "seed": seed}
    return run_plan("replicate", settings, network, paper.plans[scale], out, progress, conclude)
