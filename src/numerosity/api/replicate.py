"""`replicate`: rerun a paper, and set each of its claims beside our figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from numerosity.api.parameters import Device, Layers, Model, Normalize, OnCommandLine, OutFolder, Pixels, Scheduler
from numerosity.api.result import Result
from numerosity.api.setting_keywords import ReplicateKeywords, given_options
from numerosity.choices import SCALES, Precision, Scale
from numerosity.errors import require_choice, require_seed
from numerosity.results.dry_run import DryRun
from numerosity.studies import STUDIES, StudyName

if TYPE_CHECKING:
    from pandas import DataFrame


class ReplicationResult(Result):
    """Every study has `claims`. docs/replications.md lists the other tables of each."""

    claims: "DataFrame"


def replicate(
    study: StudyName,
    *,
    model: Annotated[Model, OnCommandLine("MODEL")] = None,
    weights: Annotated[str | Path | None, OnCommandLine("FILE[:KEY]")] = None,
    untrained: bool = False,
    layers: Layers = None,
    scale: Scale = "cpu",
    seed: int = 0,
    out: OutFolder = None,
    size: Pixels = None,
    normalize: Normalize = None,
    precision: Precision = "auto",
    device: Device = "auto",
    batch_size: int | None = None,
    grid: Annotated[Mapping[str, Sequence[Any]] | None, OnCommandLine("NAME=A,B", repeats=True)] = None,
    scheduler: Scheduler = None,
    dry_run: bool = False,
    progress: bool = True,
    **settings: Unpack[ReplicateKeywords],
) -> ReplicationResult | DryRun:
    """Rerun a paper, and set each of its claims beside our figure.

    Args:
        study: The paper. Each refuses the options that it has no use for.
        model: For `zhou2021`, `nasr2019` and `kim2021`, a network in place of the paper's. For `kajic2023`, some of
            its four models.
        weights: A checkpoint to load into the network.
        untrained: Use random weights.
        layers: The layers to record. By default, the paper's.
        scale: `smoke` takes seconds and gives no real answer, `cpu` suits a laptop, and `paper` is the published size.
        seed: Decides everything that is random.
        out: A new or empty folder for the tables and the report. The same call resumes a run that was stopped.
        size: The width of the images.
        normalize: How pixels are scaled for the network. By default, as the model itself asks.
        precision: `auto` uses bfloat16 where it is fast and agrees with float32.
        device: Where to compute.
        batch_size: The images that a network sees at once.
        grid: For `kajic2023`, values to try for a setting. The best is chosen on validation images.
        scheduler: For `kajic2023`, a Dask scheduler whose workers run the jobs.
        dry_run: For `kajic2023`, count the jobs and time a few steps, and train nothing.
        progress: Show a progress bar.
        **settings: Any other setting of the study, such as `bees=20`. docs/replications.md lists them.

    Returns:
        The study's tables, with each claim beside our figure in `claims`. A dry run returns its count and time.

    Example:
        >>> import numerosity
        >>> result = numerosity.replicate("maboudi2021", scale="smoke", progress=False)
        >>> set(result.claims["status"]) <= {"holds", "differs", "not run"}
        True
    """
    given = given_options(replicate, locals())
    require_choice("study", study, STUDIES)
    require_choice("scale", scale, SCALES)
    from numerosity.api.execute import execute
    from numerosity.studies.protocol import study_named

    work = study_named(study).work(scale, require_seed(seed), given, progress)
    if dry_run:  # a study that trains nothing has refused it
        from numerosity.tasks.training.dry_run import time_jobs

        return time_jobs(work, progress)
    return execute(work, ReplicationResult, out, progress)
