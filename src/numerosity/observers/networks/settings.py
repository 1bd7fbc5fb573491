"""How a user asks for a network. Importing this needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from numerosity.errors import InputError, names_in, require_choice
from numerosity.observers.user_code import is_file

_NEEDS = {"timm": "timm", "torchvision": "torchvision", "hf": "transformers"}
MLP = "mlp"
SIZES = range(48, 1025)  # below that, 30 items cannot be kept from touching


def require_packages(*packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise InputError(
                f"Networks need {package}, which is not installed. "
                'In your copy of numerosity, run: pip install ".[models]"'
            )


@dataclass(frozen=True)
class NetworkSettings:
    model: Any  # a name, or a torch.nn.Module
    weights: str | Path | None = None
    untrained: bool = False
    layers: str | Sequence[str] | None = None
    size: int | None = None
    normalize: str | None = None
    precision: str = "auto"
    device: str = "auto"
    batch_size: int | None = None

    def __post_init__(self) -> None:
        require_choice("precision", self.precision, ("auto", "fp32", "bf16"))
        if self.weights and self.untrained:
            raise InputError("--weights and --untrained contradict each other. Give one of them.")
        if self.size is not None and self.size not in SIZES:
            raise InputError(f"--size must be from {SIZES[0]} to {SIZES[-1]} pixels, not {self.size}.")
        if self.batch_size is not None and not 1 <= self.batch_size <= 1024:
            raise InputError(f"--batch-size must be from 1 to 1024, not {self.batch_size}.")
        require_packages("torch", "safetensors", _NEEDS.get(self._hub, "torch"))

    @property
    def _hub(self) -> str:
        return self.model.partition(":")[0] if isinstance(self.model, str) else ""

    @property
    def is_users_own(self) -> bool:
        return not isinstance(self.model, str) or is_file(self.model)

    @property
    def weights_kind(self) -> str:
        if self.untrained or (self.model == MLP and not self.weights):
            return "untrained"
        if self.weights:
            return "file"
        return "pretrained" if self._hub in _NEEDS else "as given"

    @property
    def name(self) -> str:
        return self.model if isinstance(self.model, str) else type(self.model).__name__

    @property
    def layer_names(self) -> list[str]:
        return names_in(self.layers or ())
