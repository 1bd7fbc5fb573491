"""What a command has to do, described without doing it. Tasks and studies build a `Work`, and never see a folder."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from numerosity.results.run import Run
from numerosity.results.tables import Tables, stacked
from numerosity.runs.format import plain

Attachments = Mapping[str, Any]
"""Paths, `Files` and objects that a job needs beside its settings. The settings name each by its digest."""


@dataclass(frozen=True)
class Files:
    """Files that must stay in one folder, such as the shards of a checkpoint."""

    path: Path  # one of them, or their folder
    members: tuple[Path, ...]


@dataclass(frozen=True)
class Job:
    """A part of the work that can run on another machine, and that may fail while the others go on.

    `function(settings, attachments, checkpoint)` must be importable. It may keep its state in that last file.
    """

    name: str
    function: Callable[[dict[str, Any], Attachments, Path | None], Run]
    settings: dict[str, Any]  # all that decides the result
    attachments: Attachments = field(default_factory=dict)
    size: int = 1  # in the units that the function reports to the progress bar

    @cached_property
    def key(self) -> str:
        text = json.dumps([self.function.__name__, plain(self.settings)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:24]


@dataclass(frozen=True)
class StepContext:
    earlier: Mapping[str, Tables]  # the tables of the steps before this one, by their names
    checkpoints: Path | None  # a folder that outlives an interruption, if the run is being saved


@dataclass(frozen=True)
class Step:
    """A part of the work that runs in this process, after the steps before it. If it fails, the run stops."""

    name: str  # also of the folder that it is saved in
    run: Callable[[StepContext], Tables]
    size: int = 1  # in the units that it reports to the progress bar

    @property
    def key(self) -> str:
        return self.name


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True)
class Outcomes:
    """What came of each job or step, in their order."""

    parts: Sequence[Job | Step]
    results: Sequence[Run | Failure]

    @property
    def runs(self) -> dict[str, Run]:
        """Of the parts that succeeded, by name."""
        pairs = zip(self.parts, self.results, strict=True)
        return {part.name: result for part, result in pairs if isinstance(result, Run)}

    @property
    def failures(self) -> list[dict[str, str]]:
        pairs = zip(self.parts, self.results, strict=True)
        return [{"job": part.name, "reason": result.reason} for part, result in pairs if isinstance(result, Failure)]

    def tables(self) -> Tables:
        """The tables of the same name, one below the other."""
        return stacked(result.tables for result in self.results if isinstance(result, Run))


@dataclass(frozen=True)
class Conclusion:
    """What a run found."""

    tables: Tables
    facts: dict[str, Any]  # for summary.json. With `failures` among them, the same command retries those jobs
    summary_tables: Sequence[str] = ()  # the small tables that summary.json repeats
    pictures: dict[str, np.ndarray] = field(default_factory=dict)
    files: dict[str, bytes | Path] = field(default_factory=dict)
    environment: dict[str, Any] = field(default_factory=dict)  # what differs from run to run, such as times
    children: dict[str, Run] = field(default_factory=dict)  # whole runs, each saved in a folder of its name


@dataclass(frozen=True)
class EarlierWork:
    """What a folder with the same settings already holds."""

    finished_folder: Path | None
    saved: Callable[[Job | Step], Run | None]  # of an unfinished run


@dataclass(frozen=True)
class Work:
    command: str
    kind: str  # names the report's page, and the class of the result
    settings: dict[str, Any]  # all that decides the result, with `seed`
    conclude: Callable[[Outcomes], Conclusion]
    parts: Sequence[Job] | Sequence[Step] = ()  # each is saved when it ends, and is not run again
    scheduler: str | None = None  # the address of a Dask scheduler for the jobs
    objection: Callable[[EarlierWork], str | None] | None = None  # says why earlier work may not be reused
