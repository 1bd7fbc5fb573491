"""What a task of `probe` provides. A new one is a subclass, a row of `plan.TASKS`, and a module of `report/probe`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from numerosity.choices import Scale
from numerosity.observers.protocol import ObserverKind
from numerosity.results.tables import Tables, labelled
from numerosity.runs.work import Conclusion, Step, StepContext


@dataclass(frozen=True)
class TaskRequest:
    """What decides a task's sizes."""

    kind: ObserverKind
    scale: Scale
    parts: tuple[str, ...]  # those of the task's `parts_for` that the user wants
    per_cell: int | None  # the user's number of images for each numerosity and set, in place of the scale's
    count_layer: str | None  # the layer whose own output is a count, if the user named one


@dataclass(frozen=True)
class Subject:
    """Who takes a task: the `model`, its `untrained` twin, or the baseline readout of the `cues`."""

    name: str
    instance: int  # which draw of random weights
    # Makes the observer, given the run's folder for checkpoints if it has one. The baseline has no observer.
    open: Callable[[Path | None], Any] | None = None


@dataclass(frozen=True)
class Example:
    """One image of the report's contact sheet."""

    task: str
    row: int
    set: str
    title: str
    picture: str  # the name of its file
    image: np.ndarray


@dataclass(frozen=True)
class Examples:
    images: list[Example] = field(default_factory=list)
    tables: Tables = field(default_factory=dict)  # such as the cues of a sample of the images


class Task(ABC):
    """A subclass is a frozen dataclass, whose fields are its sizes. run.json records them under its `name`."""

    name: ClassVar[str]
    supports: ClassVar[tuple[ObserverKind, ...]]
    subject_column: ClassVar[str] = "subject"  # the column of its tables that says who took it
    has_baseline: ClassVar[bool] = False  # whether a readout of the joint cues takes it too, through `run_on_cues`

    @classmethod
    def parts_for(cls, kind: ObserverKind) -> tuple[str, ...]:
        """The names by which `--tasks` asks for it, or for a part of it, with this kind of observer."""
        return (cls.name,) if kind in cls.supports else ()

    @classmethod
    def requested_parts(cls, kind: ObserverKind, names: Sequence[str]) -> tuple[str, ...]:
        """Those of its parts that these names of `--tasks` call for."""
        return tuple(part for part in cls.parts_for(kind) if part in names)

    @classmethod
    def sized_for(cls, request: TaskRequest) -> Self:
        """The task at the request's scale. A task that only studies use, with sizes of their own, needs none."""
        raise NotImplementedError

    def twin_takes_it(self, scale: Scale) -> bool:
        return True

    @property
    @abstractmethod
    def images(self) -> int:
        """How many images one observer is shown. `run` reports as many to the progress bar."""

    @abstractmethod
    def run(self, observer: Any, seed: int, earlier: Tables) -> Tables:
        """`earlier` has the tables of the tasks that this same observer has already taken."""

    def run_on_cues(self, seed: int, earlier: Tables) -> Tables:
        """The same tables for the baseline, if the task has one."""
        raise NotImplementedError

    def step(self, subject: Subject, seed: int) -> Step:
        """One subject's turn, which is saved when it ends."""
        suffix = f"-{subject.name}-{subject.instance}"

        def run(context: StepContext) -> Tables:
            earlier: Tables = {}
            for step_name, step_tables in context.earlier.items():
                if step_name.endswith(suffix):
                    earlier |= step_tables
            if subject.open:
                tables = self.run(subject.open(context.checkpoints), seed, earlier)
            else:
                tables = self.run_on_cues(seed, earlier)
            return labelled(tables, **{self.subject_column: subject.name}, instance=subject.instance)

        return Step(self.name + suffix, run, self.images if subject.open else 0)

    def conclude(self, tables: Tables, seed: int) -> Conclusion:
        """What follows from every subject's tables, among which are those that the tasks before it concluded.

        Its tables and facts replace any of the same name, so it can add columns to a table, or give the `verdict`.
        """
        return Conclusion({}, {})

    def examples(self, seed: int, side: int) -> Examples:
        """Some of the very images that were shown, `side` pixels wide."""
        return Examples()
