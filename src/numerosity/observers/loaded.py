"""An observer that is ready to use, with the facts that a run records about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numerosity.observers.language.cache import CachedAsker
from numerosity.settings import Settings

Options = Mapping[str, Any]


@dataclass(frozen=True)
class LoadedObserver:
    observer: Any
    about: dict[str, Any]  # what run.json records as `model`
    untrained_copy: Callable[[int], Any] | None = None  # the same network with the i-th draw of random weights
    # Whether `about` would differ if the model did. Nothing tells what a function calls, or what a learner reads.
    shows_changes: bool = True

    def with_checkpoints(self, checkpoints: Path | None) -> Any:
        """The observer. If it answers in words and has no cache, it keeps its answers in that folder."""
        if checkpoints and isinstance(self.observer, CachedAsker) and not self.observer.cache:
            self.observer.cache = checkpoints / "answers.sqlite"
        return self.observer


def known_by_settings(observer: Any, name: str, settings: Settings) -> LoadedObserver:
    return LoadedObserver(observer, observer_facts(observer, name) | {"settings": settings.model_dump(mode="json")})


def observer_facts(observer: Any, name: str) -> dict[str, Any]:
    """The facts that a network's record has too."""
    return {
        "name": name,
        "weights": "none",
        "weights_file": None,
        "layers": [layer.name for layer in getattr(observer, "layers", ())],
        "layers_without_weights": [],
        "size": observer.size,
    }
