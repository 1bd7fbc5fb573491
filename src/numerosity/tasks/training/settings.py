"""The settings that `train` and `replicate kajic2023` share, and their values at each scale."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from numerosity.choices import Scale
from numerosity.designs.load import DesignLike, read_design, sets_of
from numerosity.designs.schema import Design
from numerosity.errors import InputError, names_in, require_choice
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.observers.networks.training_choices import STARTS
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.settings import Settings
from numerosity.tasks.training.trials import TaskSettings

NameList = Annotated[list[str], BeforeValidator(names_in), Field(min_length=1)]
_BY_SCALE: dict[Scale, dict[str, Any]] = {
    "smoke": {"steps": 20, "images": 8, "test_images": 6},
    "cpu": {"steps": 600, "stop_early": True, "test_images": 50},
    "paper": {"steps": 5000, "test_images": 100},
}
IMAGE_SIZES: dict[Scale, int | None] = {"smoke": 48, "cpu": 64, "paper": None}  # None is the network's own


class SweepSettings(TaskSettings, OptimizerSettings):
    start: NameList | None = None
    split: NameList | None = None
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
    def at(cls, scale: Scale, options: Mapping[str, Any]) -> Self:
        """An option of None is one that was left out."""
        settings = cls.given(_BY_SCALE[scale] | {name: value for name, value in options.items() if value is not None})
        for start in settings.start or ():
            require_choice("start", start, STARTS)
        return settings

    def values_for(self, base: type[Settings]) -> dict[str, Any]:
        """The settings that one of the base classes declares."""
        return {name: getattr(self, name) for name in base.model_fields}

    def network(self, model: Any, start: str, size: int | None, weights: str | Path | None = None) -> NetworkSettings:
        """`size` is the one to take if the user gave none."""
        is_from_scratch = start == "scratch"
        return NetworkSettings(
            model,
            weights=None if is_from_scratch else weights,
            untrained=is_from_scratch,
            size=self.size or size,
            normalize=self.normalize,
            precision=self.precision,
            device=self.device,
        )


def named_sets(sources: Sequence[DesignLike]) -> dict[str, Design]:
    """The sets of some designs. A design without sets is named after its file, and `DESIGN:SET` picks one set."""
    sets: dict[str, Design] = {}
    for place, source in enumerate(sources, 1):
        picked = None
        if isinstance(source, str) and ":" in source and not Path(source).exists():
            source, _, picked = source.rpartition(":")
        source_sets = sets_of(read_design(source))
        if picked is not None:
            require_choice("set", picked, source_sets)
            source_sets = {picked: source_sets[picked]}
        source_name = Path(source).stem if isinstance(source, str | Path) else f"design-{place}"
        for set_name, design in source_sets.items():
            name = set_name or source_name
            if name in sets and sets[name] != design:
                raise InputError(f"Two different sets are named {name!r}. Rename one of them.")
            sets[name] = design
    return sets
