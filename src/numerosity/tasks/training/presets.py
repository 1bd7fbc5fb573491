"""Models, designs and settings that were chosen together."""

from typing import Any

from numerosity.choices import Scale
from numerosity.errors import require_choice

_PRESETS: dict[str, dict[str, Any]] = {
    # Chosen on random-looks-validation alone. docs/train.md has what it then scored on kajic2023.
    "transfer": {
        "model": "timm:resnet18.a1_in1k", "on": "random-looks", "test": "kajic2023",
        "start": "scratch", "split": "together", "size": 64, "keep_weights": True,
        "optimizer": "adamw", "learning_rate": 2e-3, "l2": 0.05, "batch_size": 32, "schedule": "cosine",
        "stop_early": False, "compile": False, "steps": 2000, "images": 1000, "test_images": 100, "seeds": 3,
    },
}  # fmt: skip
_AMOUNTS = ("steps", "images", "test_images", "seeds")  # which a smoke test keeps small


def preset_options(name: str, scale: Scale) -> dict[str, Any]:
    require_choice("preset", name, _PRESETS)
    if scale == "smoke":
        return {option: value for option, value in _PRESETS[name].items() if option not in _AMOUNTS}
    return dict(_PRESETS[name])
