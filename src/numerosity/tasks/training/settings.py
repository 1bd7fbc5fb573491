"""The settings that `train` and `replicate kajic2023` share, and their sizes at each scale."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from numerosity.designs.load import DesignLike, read_design, sets_of
from numerosity.designs.schema import Design
from numerosity.errors import InputError, names_in, require_choice
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.training_settings import STARTS, Training
from numerosity.settings import Settings
from numerosity.tasks.training.trials import Teaching

Names = Annotated[list[str], BeforeValidator(names_in), Field(min_length=1)]
BY_SCALE: dict[str, dict[str, Any]] = {
    "smoke": {"steps": 20, "images": 8, "test_images": 6},
    "cpu": {"steps": 600, "stop_early": True, "test_images": 50},
    "paper": {"steps": 5000, "test_images": 100},
}
SIZES = {"smoke": 48, "cpu": 64, "paper": None}


class SweepSettings(Teaching, Training):
    start: Names | None = None
    split: Names | None = None
    seeds: int | None = Field(None, ge=1)
    test_images: int = Field(ge=2, le=100_000)  # of each numerosity in each test set
    grid: dict[str, Any] = Field(default_factory=dict)
    keep_weights: bool = False
    size: int | None = None
    normalize: str | None = None
    precision: str = "auto"
    device: str = "auto"
    scheduler: str | None = None
    dry_run: bool = False

    @classmethod
    def at(cls, scale: str, options: Mapping[str, Any]) -> Self:
        """An option of None is one that was left out."""
        settings = cls.given(BY_SCALE[scale] | {name: value for name, value in options.items() if value is not None})
        for start in settings.start or ():
            require_choice("start", start, STARTS)
        return settings

    def part(self, kind: type[Settings]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in kind.model_fields}

    def network(self, model: Any, start: str, size: int | None, weights: str | Path | None = None) -> NetworkSettings:
        shared = {"normalize": self.normalize, "precision": self.precision, "device": self.device}
        is_new = start == "scratch"
        return NetworkSettings(model, None if is_new else weights, is_new, size=self.size or size, **shared)  # type: ignore[arg-type]


def named_sets(sources: Sequence[DesignLike]) -> dict[str, Design]:
    """The sets of some designs. A design without sets is named after its file, and `DESIGN:SET` picks one set."""
    sets: dict[str, Design] = {}
    for place, source in enumerate(sources, 1):
        picked = None
        if isinstance(source, str) and ":" in source and not Path(source).exists():
            source, _, picked = source.rpartition(":")
        own = sets_of(read_design(source))
        if picked is not None:
            require_choice("set", picked, own)
        for name, design in own.items():
            if picked in (None, name):
                name = name or (Path(source).stem if isinstance(source, str | Path) else f"design-{place}")
                if sets.setdefault(name, design) != design:
                    raise InputError(f"Two different sets are named {name!r}. Rename one of them.")
    return sets
