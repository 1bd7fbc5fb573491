"""Is it number, or something that varies with number?

Each function is imported when it is first used, so that importing the package is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from numerosity.errors import InputError
from numerosity.version import __version__

if TYPE_CHECKING:
    from numerosity.api.analyze import analyze
    from numerosity.api.audit import audit
    from numerosity.api.compare import compare
    from numerosity.api.generate import Stimuli, generate
    from numerosity.api.probe import layers, probe
    from numerosity.api.replicate import replicate
    from numerosity.api.result import Result, load
    from numerosity.api.train import train

__all__ = [
    "InputError",
    "Result",
    "Stimuli",
    "__version__",
    "analyze",
    "audit",
    "compare",
    "generate",
    "layers",
    "load",
    "probe",
    "replicate",
    "train",
]
_MODULES = {"Result": "result", "load": "result", "Stimuli": "generate", "layers": "probe"}
"""Where in `api` a name is, unless in the module of that name."""


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'numerosity' has no attribute {name!r}")
    return getattr(import_module(f"numerosity.api.{_MODULES.get(name, name)}"), name)


def __dir__() -> list[str]:
    return __all__
