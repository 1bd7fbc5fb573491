"""`replicate`: hand a study's name and options to the code that reruns it."""

from importlib import import_module
from typing import Any

from numerosity.api.result import Result
from numerosity.choices import SCALES
from numerosity.errors import require_choice, require_seed
from numerosity.runs.out import Out

# Each module has `rerun(study, scale, seed, out, progress, **options)`. Only the one that is needed is imported,
# since the bee and the spiking network work without torch.
_RERUNS = {
    "kajic2023": "bisection_study",
    "zhou2021": "network_study",
    "zhou2022": "spiking_study",
    "maboudi2021": "bee_study",
    "nasr2019": "network_study",
    "kim2021": "network_study",
}


def replicate(
    study: str, *, scale: str = "cpu", seed: int = 0, out: Out | None = None, progress: bool = True, **options: Any
) -> Result:
    """Rerun a paper. `result.claims` has each claim beside our figure.

    Args:
        study: `kajic2023`, `zhou2021`, `zhou2022`, `maboudi2021`, `nasr2019` or `kim2021`.
        scale: `smoke` (seconds, no real answer), `cpu` (a real answer on a laptop) or `paper` (the published size).
        seed: Decides everything that is random.
        out: A new or empty folder for the tables and the report. The same call resumes a run that was stopped.
        progress: Show a progress bar.
        **options: The study's own settings, which docs/replications.md lists. For `zhou2021`, `nasr2019` and
            `kim2021`, `model` replaces the paper's network, and the others are those of `probe`.
    """
    require_choice("study", study, _RERUNS)
    require_choice("scale", scale, SCALES)
    rerun = import_module(f"numerosity.api.{_RERUNS[study]}").rerun
    return rerun(study, scale, require_seed(seed), out, progress, **options)
