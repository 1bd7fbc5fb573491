"""What a task's module in this package provides. It has the task's name."""

from collections.abc import Iterable
from importlib import import_module
from pkgutil import iter_modules
from typing import Protocol, cast

from numerosity.errors import require_choice
from numerosity.report import probe
from numerosity.report.page import Chart, Finding, Section
from numerosity.results.run import Run

STIMULI_ORDER = 30
"""The `ORDER` of the section that shows every task's stimuli."""


class TaskReport(Protocol):
    """It may also have `opening(run)`, for a chart above the answer."""

    ORDER: int  # a lower one puts the task's findings, sections and methods earlier

    def findings(self, run: Run) -> Iterable[Finding]: ...

    def sections(self, run: Run) -> Iterable[Section]: ...

    def stimulus_charts(self, run: Run) -> Iterable[Chart]:
        """Its figures in the section on the stimuli."""

    def methods(self, run: Run) -> list[str]:
        """Its sentences of the methods paragraph."""


def task_reports(run: Run) -> list[TaskReport]:
    """Of the tasks that ran, in the order in which they ran."""
    modules = [module.name for module in iter_modules(probe.__path__)]
    for name in run.settings["tasks"]:
        require_choice("task", name, modules)
    return [cast(TaskReport, import_module(f"{probe.__name__}.{name}")) for name in run.settings["tasks"]]
