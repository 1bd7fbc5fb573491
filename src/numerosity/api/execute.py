"""The one executor: claim a folder, reuse or do the work, conclude it, and save it."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TypeVar

from numerosity.api.result import Result, page_of, read_saved_run
from numerosity.results.run import Run
from numerosity.runs.environment import environment
from numerosity.runs.folder import RunFolder, run_folder
from numerosity.runs.format import plain
from numerosity.runs.jobs import completing
from numerosity.runs.out import Out
from numerosity.runs.work import Conclusion, EarlierWork, Work

ResultT = TypeVar("ResultT", bound=Result)


def execute(work: Work, result_class: type[ResultT], out: Out | None, show_progress: bool) -> ResultT:
    """Without `out`, nothing is written."""
    settings = plain(work.settings)

    def objection(folder: RunFolder) -> str | None:
        earlier = EarlierWork(folder.path if folder.is_finished else None, lambda part: folder.saved_part(part.key))
        return work.objection(earlier) if work.objection else None

    with nullcontext() if out is None else run_folder(out, work.command, settings, objection) as folder:
        if folder and folder.is_finished:
            return result_class(read_saved_run(folder.path), folder.path)
        with completing(work.parts, folder, work.scheduler, show_progress) as outcomes:
            result = result_class(concluded(work.command, work.kind, settings, work.conclude(outcomes)))
            if folder:
                result.save_in(folder)
    return result


def concluded(command: str, kind: str, settings: dict[str, Any], conclusion: Conclusion) -> Run:
    """The run, with where and when it ran, and a summary that holds its report's answer."""
    run = Run(
        command,
        settings,
        conclusion.tables,
        conclusion.pictures,
        summary=conclusion.facts,
        environment=environment() | conclusion.environment,
        files=conclusion.files,
        kind=kind,
        children=conclusion.children,
    )
    answer = [" ".join(finding) for finding in page_of(run).answer]
    records = {name: run.tables[name].to_dict("records") for name in conclusion.summary_tables if name in run.tables}
    return replace(run, summary=plain(conclusion.facts | {"answer": answer} | records))
