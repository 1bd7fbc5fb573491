"""Many trainings: every model, start, training set, grid point and seed is a job of its own."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from numerosity.designs.schema import Design
from numerosity.errors import InputError, require_choice
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.runs.jobs import file_digest
from numerosity.runs.work import Attachments, Job
from numerosity.tasks.training import SPLITS
from numerosity.tasks.training.job import train_and_judge
from numerosity.tasks.training.job_stimuli import JobStimuli
from numerosity.tasks.training.trials import TaskSettings

ANCHORS = ("few", "many")
MAX_JOBS = 10_000
MAX_TRIALS = 20_000_000


@dataclass(frozen=True)
class Arm:
    """One model from one start."""

    label: str
    model: dict[str, Any]  # packed for a job, with its size
    attachments: Attachments
    start: str
    optimizer: OptimizerSettings | None  # only a torch network has one
    seeds: Mapping[str, int]  # for each split that is run
    notes: tuple[str, ...] = ()  # what was chosen in opening the model, such as one of a checkpoint's sets of weights
    shows_changes: bool = True  # whether `model` would differ if what stands behind its name did

    def settings(self) -> dict[str, Any]:
        settings = {"model": self.label, "start": self.start, "network": self.model}
        optimizer = self.optimizer.model_dump() if self.optimizer else {}
        return settings | {"seeds": self.seeds, "notes": self.notes} | optimizer


@dataclass(frozen=True)
class TrainingJob(Job):
    labels: dict[str, Any] = field(default_factory=dict)  # the first columns of its rows in the run's tables

    @property
    def stimuli(self) -> JobStimuli:
        return JobStimuli(self.settings, self.attachments)


@dataclass(frozen=True)
class Sweep:
    arms: Sequence[Arm]
    on: Mapping[str, Design]
    test: Mapping[str, Design]
    task: TaskSettings
    test_images: int
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    map_of: str | None = None  # the test set whose embeddings are mapped; by default the first
    keep_weights: bool = False

    def __post_init__(self) -> None:
        for name, values in self.grid.items():
            require_choice("grid setting", name, [*ANCHORS, "images", *OptimizerSettings.model_fields])
            if not isinstance(values, list | tuple) or not values:
                raise InputError(f"The grid needs a list of values for {name}, not {values!r}.")
        observers = 0
        for arm in self.arms:
            for split, seeds in arm.seeds.items():
                require_choice("split", split, SPLITS)
                if split == "leave-one-out" and len(self.on) < 2:
                    raise InputError("Leaving one out needs two training sets or more. Add to --on.")
                observers += seeds * len(self._training_sets(split))
        jobs = observers * math.prod(map(len, self.grid.values()))
        if jobs > MAX_JOBS:
            raise InputError(f"That is {jobs:,} trainings; the limit is {MAX_JOBS:,}. Use fewer seeds or grid values.")
        trials = jobs * len(self.test) * len(self.numerosities) * self.test_images
        if trials > MAX_TRIALS:
            raise InputError(f"That is {trials:,} test trials; the limit is {MAX_TRIALS:,}. Lower test_images.")

    @cached_property
    def numerosities(self) -> list[int]:
        """Those of the test sets, which are the same for every point of the grid."""
        return sorted({number for point in self._grid_points for number in self._task_at(point).numerosities})

    def settings(self) -> dict[str, Any]:
        arms = [arm.settings() for arm in self.arms]
        return self._shared_settings | {"arms": arms, "teaching": self.task.model_dump(), "grid": self.grid}

    def jobs(self, seed: int) -> list[TrainingJob]:
        """First seeds come first, so that an unfinished run already has some of each kind."""
        jobs: list[TrainingJob] = []
        for arm in self.arms:
            for split in arm.seeds:
                for trained_on, point in product(self._training_sets(split), self._grid_points):
                    jobs += self._jobs_of_each_seed(arm, split, trained_on, point, seed)
        return sorted(jobs, key=lambda job: job.labels["instance"])

    def _jobs_of_each_seed(
        self, arm: Arm, split: str, trained_on: str, point: Mapping[str, Any], seed: int
    ) -> Iterator[TrainingJob]:
        optimizer = None
        if arm.optimizer:
            changes = {name: value for name, value in point.items() if name in OptimizerSettings.model_fields}
            optimizer = OptimizerSettings.given(arm.optimizer.model_dump() | changes)
        shared = self._shared_settings
        settings = shared | {
            "network": arm.model,
            "start": arm.start,
            "on": {name: shared["on"][name] for name in self._training_sets(split)[trained_on]},
            "teaching": self._task_at(point).model_dump(),
            "training": optimizer.model_dump() if optimizer and arm.start != "frozen" else None,
            "seed": seed,
        }
        # Anchors change the question, so they are set side by side. The rest of the grid competes.
        anchors = "".join(f", {name} {point[name]}" for name in ANCHORS if name in point)
        tried = ", ".join(f"{name}={value}" for name, value in point.items() if name not in ANCHORS)
        labels = {"model": arm.label, "start": arm.start, "split": split, "trained_on": trained_on + anchors}
        for instance in range(arm.seeds[split]):
            subject = f"{arm.label} / {arm.start} / {trained_on}{anchors} / {instance}"
            yield TrainingJob(
                name=f"{subject} ({tried})" if tried else subject,
                function=train_and_judge,
                settings=settings | {"instance": instance, "map_of": shared["map_of"] if instance == 0 else None},
                attachments={**arm.attachments, **self._pictures},
                size=optimizer.steps if optimizer else 1,
                labels={"subject": subject, **labels, "instance": instance, "tried": tried},
            )

    @cached_property
    def _pictures(self) -> dict[str, Path]:
        files = [Path(design.picture) for design in (*self.on.values(), *self.test.values()) if design.picture]
        return {file_digest(file): file for file in files}

    @cached_property
    def _shared_settings(self) -> dict[str, Any]:
        return {
            "on": {name: _design_keys(design) for name, design in self.on.items()},
            "test": {name: _design_keys(design) for name, design in self.test.items()},
            "numerosities": self.numerosities,
            "test_images": self.test_images,
            "map_of": self.map_of or next(iter(self.test)),
            "keep_weights": self.keep_weights,
        }

    @cached_property
    def _grid_points(self) -> list[dict[str, Any]]:
        # A value may be a list, which cannot be put in a set.
        distinct = [{repr(value): value for value in values}.values() for values in self.grid.values()]
        return [dict(zip(self.grid, point, strict=True)) for point in product(*distinct)]

    def _task_at(self, point: Mapping[str, Any]) -> TaskSettings:
        changes = {name: value for name, value in point.items() if name in TaskSettings.model_fields}
        return TaskSettings.given(self.task.model_dump() | changes)

    def _training_sets(self, split: str) -> dict[str, list[str]]:
        """The sets that each observer is trained on, by the name that the tables give them."""
        if split == "each":
            return {name: [name] for name in self.on}
        if split == "together":
            return {"all sets": list(self.on)}
        return {f"all but {name}": [other for other in self.on if other != name] for name in self.on}


def _design_keys(design: Design) -> dict[str, Any]:
    keys = design.model_dump(mode="json", exclude_unset=True, exclude_none=True, exclude={"description"})
    if design.picture:
        keys["picture"] = file_digest(Path(design.picture))
    return keys
