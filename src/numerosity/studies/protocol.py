"""What a paper's module, or its folder's `__init__`, provides."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Protocol, cast

from numerosity.choices import Scale
from numerosity.report.page import Page
from numerosity.results.run import Run
from numerosity.runs.work import Work
from numerosity.studies import StudyName


class Study(Protocol):
    def work(self, scale: Scale, seed: int, settings: Mapping[str, Any], show_progress: bool) -> Work:
        """The rerun, whose `kind` is the study's name. It refuses any of the user's `settings` that it lacks."""

    def page(self, run: Run) -> Page:
        """Its report."""


def study_named(name: StudyName) -> Study:
    """Only the study that is needed is imported, since the bee and the spiking network work without torch."""
    return cast(Study, import_module(f"numerosity.studies.{name}"))
