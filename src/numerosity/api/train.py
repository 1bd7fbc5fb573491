"""`train`: teach observers few and many, or which has more, and test what transfers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from numerosity.api.result import Result
from numerosity.choices import SCALES
from numerosity.designs.load import DesignLike
from numerosity.errors import InputError, require_choice, require_seed
from numerosity.runs.out import Out

if TYPE_CHECKING:
    from numerosity.tasks.training.work import Estimate

Designs = DesignLike | Sequence[DesignLike]
PRESETS: dict[str, dict[str, Any]] = {
    # Chosen on random-looks-validation alone. docs/train.md has what it then scored on kajic2023.
    "transfer": {
        "model": "timm:resnet18.a1_in1k", "on": "random-looks", "test": "kajic2023",
        "start": "scratch", "split": "together", "size": 64, "keep_weights": True,
        "optimizer": "adamw", "learning_rate": 2e-3, "l2": 0.05, "batch_size": 32, "schedule": "cosine",
        "stop_early": False, "compile": False, "steps": 2000, "images": 1000, "test_images": 100, "seeds": 3,
    },
}  # fmt: skip
_SIZES = ("steps", "images", "test_images", "seeds")  # which a smoke test keeps small


def train(
    model: Any = None,
    *,
    preset: str | None = None,
    on: Designs | None = None,
    test: Designs | None = None,
    scale: str = "cpu",
    seed: int = 0,
    out: Out | None = None,
    progress: bool = True,
    **settings: Any,
) -> "Result | Estimate":
    """Teach one or more models a task on some stimulus sets, and test them on others.

    Args:
        model: `mlp`, `bee`, any model that `probe` takes, or a list of networks. A module is copied, never changed.
        preset: `transfer`, a model, designs and settings chosen to transfer. Any other argument overrides it.
        on: Designs to train on: presets, files or dicts. Each of their sets is a training set, and `DESIGN:SET`
            picks one. By default, the six types of `kajic2023`.
        test: Designs to test on. By default, new images of the training sets.
        scale: `smoke` (seconds), `cpu` (64 px, stopping at convergence, one seed) or `paper` (the model's own size,
            5,000 steps, ten seeds).
        seed: Decides the images, the first weights and the order of the trials.
        out: A new or empty folder. The same call resumes a run that was stopped, and retries failed jobs.
        progress: Show a progress bar.
        **settings: `task`, `start`, `split`, `seeds`, `grid`, `scheduler`, `dry_run` and the others in docs/train.md.
            A dry run trains nothing, and returns the number of jobs and a measured time.
    """
    require_choice("scale", scale, SCALES)
    if preset is not None:
        require_choice("preset", preset, PRESETS)
        given = {name: value for name, value in {"model": model, "on": on, "test": test}.items() if value is not None}
        own = {name: value for name, value in PRESETS[preset].items() if scale != "smoke" or name not in _SIZES}
        return train(scale=scale, seed=seed, out=out, progress=progress, **own | given | settings)
    if model is None:
        raise InputError("Name a model to train, such as mlp or timm:resnet18, or give --preset transfer.")
    if isinstance(model, str) and model == "bee":
        from numerosity.tasks.conditioning.users_cards import train_bee

        return train_bee(_listed(on), _listed(test), scale, require_seed(seed), out, progress, **settings)
    from numerosity.tasks.training.models import train_networks

    models = list(model) if isinstance(model, list | tuple) else [model]
    return train_networks(models, _listed(on), _listed(test), scale, require_seed(seed), out, progress, settings)


def _listed(designs: Designs | None) -> list[Any]:
    return [] if designs is None else list(designs) if isinstance(designs, list | tuple) else [designs]
