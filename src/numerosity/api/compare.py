"""`compare`: runs side by side, if they took the same test."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from numerosity.api.parameters import OnCommandLine, OutFolder
from numerosity.api.result import Result
from numerosity.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

RunOrFolder = str | Path | Result


class ComparisonResult(Result):
    """The tables of `compare`. Only `comparison` is always there: the others need a run with such curves."""

    comparison: "DataFrame"
    by_ratio: "DataFrame"
    bisection_curves: "DataFrame"
    by_count: "DataFrame"
    shares: "DataFrame"
    curves: "DataFrame"


def compare(
    *runs: Annotated[RunOrFolder | Sequence[RunOrFolder], OnCommandLine("DIR...")],
    out: OutFolder = None,
    progress: bool = True,
) -> ComparisonResult:
    """Set runs of `probe`, or runs of `train`, side by side.

    Args:
        runs: Their folders, or in Python their results. They must share their scale, their seed and their stimuli.
        out: A new or empty folder for the table and the report.
        progress: Accepted as by every command, though a comparison is too quick for a progress bar.

    Returns:
        The table `comparison`, with a row for each observer, and the curves of all of them.

    Example:
        >>> import numerosity
        >>> quick = {"tasks": "bisection", "scale": "smoke", "size": 64, "progress": False}
        >>> runs = [numerosity.probe(model, **quick) for model in ("counter", "cue:area")]
        >>> numerosity.compare(runs).comparison["subject"].tolist()
        ['counter', 'cues', 'cue:area']
    """
    from numerosity.api.execute import execute
    from numerosity.runs.format import read_run
    from numerosity.tasks.compare import COMPARED_TABLES, MAX_RUNS, compare_work

    sources: list[RunOrFolder] = []
    for given in runs:
        sources += [given] if isinstance(given, RunOrFolder) else given
    if not 2 <= len(sources) <= MAX_RUNS:
        raise InputError(f"Give from 2 to {MAX_RUNS} runs to compare, not {len(sources)}.")
    results = []
    for source in sources:
        if isinstance(source, Result):
            results.append(source)
        else:
            folder = Path(source).expanduser()
            results.append(Result(read_run(folder, COMPARED_TABLES), folder))
    folder_names = [result.folder.resolve().name if result.folder else None for result in results]
    return execute(compare_work([result.run for result in results], folder_names), ComparisonResult, out, progress)
