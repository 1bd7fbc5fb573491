"""`audit`: measure anyone's images, and find what gives number away."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from numerosity.api.parameters import Names, OnCommandLine, OutFolder
from numerosity.api.result import Result

if TYPE_CHECKING:
    from pandas import DataFrame


class AuditResult(Result):
    """The tables of `audit`. docs/audit.md describes each, and says when it is there."""

    cues: "DataFrame"
    trends: "DataFrame"
    scores: "DataFrame"
    problems: "DataFrame"
    inseparable: "DataFrame"
    spectra: "DataFrame"
    bands: "DataFrame"
    samples: "DataFrame"
    colours: "DataFrame"
    pairs: "DataFrame"
    plan: "DataFrame"
    power: "DataFrame"
    power_curve: "DataFrame"


def audit(
    folder: str | Path,
    *,
    out: OutFolder = None,
    counts: Annotated[str | Path, OnCommandLine("auto|TABLE|names|folders|none|REGEX")] = "auto",
    pairs: Annotated[str | Path | None, OnCommandLine("TABLE")] = None,
    panels: Literal[1, 2] = 1,
    column: Annotated[Mapping[str, str] | Names | None, OnCommandLine("ROLE=NAME", repeats=True)] = None,
    width: Annotated[str | None, OnCommandLine("6cm|12deg")] = None,
    band: Annotated[str | None, OnCommandLine("2-|2-30|0.5-8cpd")] = None,
    seed: int = 0,
    progress: bool = True,
) -> AuditResult:
    r"""Measure a folder of images, and find the cues that give number away.

    Args:
        folder: Searched for images, with its subfolders.
        out: A new or empty folder for the tables and the report.
        counts: Where the intended counts are: in a table, the files' or folders' names, or a pattern such as `n(\d+)`.
        pairs: A table of the study's pairs, with two columns of file names.
        panels: How many arrays each image holds. Two lie side by side, or one above the other.
        column: A table's name for `count`, `count_a`, `count_b`, `file_a`, `file_b`, or a colour's count such as
            `count_blue`, as in `count=N`.
        width: The images' true width. Lengths are then given in that unit.
        band: The band of `spatial_frequency`, in cycles per image, or with `cpd` in cycles per degree.
        seed: Decides the folds of the cross-validation and, in large sets, the sample of pairs.
        progress: Show a progress bar while many images are measured.

    Returns:
        Each image's `cues`, their `trends` with number, what a number-blind observer `scores`, and the `problems`.

    Example:
        >>> import numerosity
        >>> folder = numerosity.generate({"numerosities": [2, 4, 8], "per_numerosity": 1}).save("dots")
        >>> numerosity.audit(folder).cues["count"].tolist()
        [2, 4, 8]
    """
    from numerosity.api.execute import execute
    from numerosity.tasks.audit.options import audit_options
    from numerosity.tasks.audit.work import audit_work

    options = audit_options(counts, pairs, panels, column, width, band, seed)
    return execute(audit_work(Path(folder).expanduser(), options, progress), AuditResult, out, progress)
