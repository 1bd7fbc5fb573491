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
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.training_settings import Training
from numerosity.observers.serialize import pack
from numerosity.runs.jobs import file_digest
from numerosity.runs.work import Attachments, Job
from numerosity.tasks.training.job import train_and_test
from numerosity.tasks.training.trials import Teaching

SPLITS = ("each", "leave-one-out", "together")
ANCHORS = ("few", "many")
MAX_JOBS = 10_000
MAX_TRIALS = 20_000_000


@dataclass(frozen=True)
class Arm:
    """One model from one start."""

    label: str
    network: NetworkSettings  # with its size
    start: str
    training: Training
    seeds: Mapping[str, int]  # for each split that is run
    fingerprint: str = ""
    notes: tuple[str, ...] = ()  # what was chosen in opening the model, such as one of a checkpoint's sets of weights

    def packed(self) -> tuple[dict[str, Any], Attachments]:
        settings, attachments = pack(self.network)
        if self.fingerprint:
            settings["fingerprint"] = self.fingerprint
        return settings, attachments


@dataclass(frozen=True)
class Sweep:
    arms: Sequence[Arm]
    on: Mapping[str, Design]
    test: Mapping[str, Design]
    teaching: Teaching
    test_images: int
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    map_of: str | None = None  # the test set whose embeddings are mapped; by default the first
    keep_weights: bool = False

    def __post_init__(self) -> None:
        for name, values in self.grid.items():
            require_choice("grid setting", name, [*ANCHORS, "images", *Training.model_fields])
            if not isinstance(values, list | tuple) or not values:
                raise InputError(f"The grid needs a list of values for {name}, not {values!r}.")
        for split in (split for arm in self.arms for split in arm.seeds):
            require_choice("split", split, SPLITS)
            if split == "leave-one-out" and len(self.on) < 2:
                raise InputError("Leaving one out needs two training sets or more. Add to --on.")
        networks = sum(seeds * len(self._splits(split)) for arm in self.arms for split, seeds in arm.seeds.items())
        jobs = networks * math.prod(map(len, self.grid.values()))
        if jobs > MAX_JOBS:
            raise InputError(f"That is {jobs:,} trainings; the limit is {MAX_JOBS:,}. Use fewer seeds or grid values.")
        trials = jobs * len(self.test) * len(self.numerosities) * self.test_images
        if trials > MAX_TRIALS:
            raise InputError(f"That is {trials:,} test trials; the limit is {MAX_TRIALS:,}. Lower test_images.")

    @cached_property
    def numerosities(self) -> list[int]:
        """Those of the test sets, which are the same for every point of the grid."""
        return sorted({number for point in self._points for number in self._teaching(point).numerosities})

    def settings(self) -> dict[str, Any]:
        arms = [
            {"model": arm.label, "start": arm.start, "network": arm.packed()[0], "seeds": arm.seeds, "notes": arm.notes}
            | arm.training.model_dump()
            for arm in self.arms
        ]
        return self._shared | {"arms": arms, "teaching": self.teaching.model_dump(), "grid": self.grid}

    def jobs(self, seed: int) -> list[tuple[dict[str, Any], Job]]:
        """Each job with its labels. First seeds come first, so that an unfinished run already has some of each."""
        return sorted(self._jobs(seed), key=lambda entry: entry[0]["instance"])

    def _jobs(self, seed: int) -> Iterator[tuple[dict[str, Any], Job]]:
        shared = self._shared
        picture_files = [Path(design.picture) for design in self._designs if design.picture]
        pictures = {file_digest(file): file for file in picture_files}
        for arm in self.arms:
            network, attachments = arm.packed()
            runs = [
                (split, trained_on, names, seeds)
                for split, seeds in arm.seeds.items()
                for trained_on, names in self._splits(split).items()
            ]
            for (split, trained_on, names, seeds), point in product(runs, self._points):
                changes = {name: value for name, value in point.items() if name in Training.model_fields}
                training = Training.given(arm.training.model_dump() | changes)
                # Anchors change the question, so they are set side by side. The rest of the grid competes.
                anchors = "".join(f", {name} {point[name]}" for name in ANCHORS if name in point)
                tried = ", ".join(f"{name}={value}" for name, value in point.items() if name not in ANCHORS)
                labels = {"model": arm.label, "start": arm.start, "split": split, "trained_on": trained_on + anchors}
                for instance in range(seeds):
                    settings = shared | {
                        "network": network,
                        "start": arm.start,
                        "on": {name: shared["on"][name] for name in names},
                        "teaching": self._teaching(point).model_dump(),
                        "training": None if arm.start == "frozen" else training.model_dump(),
                        "seed": seed,
                        "instance": instance,
                        "map_of": None if instance else shared["map_of"],
                    }
                    subject = f"{arm.label} / {arm.start} / {trained_on}{anchors} / {instance}"
                    name = f"{subject} ({tried})" if tried else subject
                    job = Job(name, train_and_test, settings, {**attachments, **pictures}, training.steps)
                    yield {"subject": subject, **labels, "instance": instance, "tried": tried}, job

    @property
    def _designs(self) -> list[Design]:
        return [*self.on.values(), *self.test.values()]

    @cached_property
    def _shared(self) -> dict[str, Any]:
        return {
            "on": {name: _keys(design) for name, design in self.on.items()},
            "test": {name: _keys(design) for name, design in self.test.items()},
            "numerosities": self.numerosities,
            "test_images": self.test_images,
            "map_of": self.map_of or next(iter(self.test)),
            "keep_weights": self.keep_weights,
        }

    @cached_property
    def _points(self) -> list[dict[str, Any]]:
        distinct = [{repr(value): value for value in values}.values() for values in self.grid.values()]
        return [dict(zip(self.grid, point, strict=True)) for point in product(*distinct)]

    def _teaching(self, point: Mapping[str, Any]) -> Teaching:
        changes = {name: value for name, value in point.items() if name in Teaching.model_fields}
        return Teaching.given(self.teaching.model_dump() | changes)

    def _splits(self, split: str) -> dict[str, list[str]]:
        """The sets that each network is trained on, by the name that the tables give them."""
        if split == "each":
            return {name: [name] for name in self.on}
        if split == "together":
            return {"all sets": list(self.on)}
        return {f"all but {name}": [other for other in self.on if other != name] for name in self.on}


def _keys(design: Design) -> dict[str, Any]:
    keys = design.model_dump(mode="json", exclude_unset=True, exclude_none=True, exclude={"description"})
    return keys | ({"picture": file_digest(Path(design.picture))} if design.picture else {})
