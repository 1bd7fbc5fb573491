"""What a user's FILE.py:NAME makes. Importing this needs no torch."""

import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from numerosity.errors import InputError, first_line, suggestion
from numerosity.observers.imported_files import imported_files
from numerosity.runs.jobs import file_digest
from numerosity.threads import PROCESS_STATE

# The file and digest that each of the user's modules had when a model file last imported it.
_IMPORTED: dict[str, tuple[Path, str]] = {}


def is_file(model: Any) -> bool:
    return isinstance(model, str) and model.rpartition(":")[0].lower().endswith(".py")


def file_of(model: str) -> Path:
    return Path(model.rpartition(":")[0])


def is_module(target: Any) -> bool:
    return "torch" in sys.modules and isinstance(target, sys.modules["torch"].nn.Module)


def name_of(model: Any) -> str:
    """A file's folder is left out, since it may name the user."""
    if not isinstance(model, str):
        return getattr(model, "__name__", type(model).__name__)
    if is_file(model):
        return f"{file_of(model).name}:{model.rpartition(':')[2]}"
    return model


def made_by(model: str) -> Any:
    """A class, or a function without arguments, is called. Anything else is taken as it is."""
    path, name = file_of(model), model.rpartition(":")[2]
    if not path.is_file():
        raise InputError(f"There is no file {path}. Give the model as FILE.py:FUNCTION.")
    with PROCESS_STATE, _importing_beside(path):
        try:
            namespace = _run_file(path)
            target = getattr(namespace, name, None)
            is_maker = callable(target) and not is_module(target) and not takes_a_question(target)
            made = target() if is_maker else target  # type: ignore[misc]
        except Exception as error:
            raise InputError(
                f"{model} failed ({first_line(error)}). It must take no arguments and return an nn.Module or an "
                "observer, or take an image and a prompt."
            ) from error
    if target is None:
        raise InputError(f"{path} defines no {name!r}.{suggestion(name, vars(namespace))}")
    return made


def takes_a_question(target: Any) -> bool:
    """Whether it is a function of an image and a prompt."""
    if not callable(target) or inspect.isclass(target) or is_module(target):
        return False
    required = [
        parameter
        for parameter in inspect.signature(target).parameters.values()
        if parameter.default is parameter.empty and parameter.kind < parameter.VAR_POSITIONAL
    ]
    return len(required) == 2


def _run_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"_numerosity_model_{path.stem}", path)
    assert spec and spec.loader
    namespace = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(namespace)
    return namespace


@contextmanager
def _importing_beside(path: Path) -> Iterator[None]:
    """As when the file is run: it can import its neighbours, and gets them as they now are on the disk."""
    _forget_changed_modules(path)
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    # Python takes cached bytecode for current if the source has kept its size and was saved in the same second.
    wrote_no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_no_bytecode
        sys.path.remove(folder)
        _IMPORTED.update(_imports_of(path))  # only now, since the file may have added to sys.path


def _forget_changed_modules(path: Path) -> None:
    """A notebook or a worker outlives an edit, and two models may each have a `layers.py` of their own."""
    imports = _imports_of(path)
    known = imports.keys() & _IMPORTED.keys()
    if any(imports[name] != _IMPORTED[name] for name in known):
        # Those that did not change may hold on to names from one that did.
        for name in known:
            sys.modules.pop(name, None)
        importlib.invalidate_caches()


def _imports_of(path: Path) -> dict[str, tuple[Path, str]]:
    return {name: (source, file_digest(source)) for name, source in imported_files(path).items()}
