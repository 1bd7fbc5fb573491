"""The user's own Python files that a model file imports, at any depth. Installed libraries are left out."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from numerosity.runs.jobs import file_digest

# Even as working copies, these are no part of a model, and have thousands of files.
_LIBRARIES = ("numerosity", "torch", "torchvision", "timm", "transformers")


def imported_files(file: Path) -> dict[str, Path]:
    """Each file by its module's name. They are found in the source, so an import inside a function counts too."""
    folders = [file.resolve().parent, *_users_folders()]
    files: dict[str, Path] = {}
    unread = [(file, "")]
    while unread:
        for name in _imported_names(*unread.pop()):
            if name in files:
                continue
            source = _source_of(name, folders)
            if source:
                files[name] = source
                package = name if source.name == "__init__.py" else name.rpartition(".")[0]
                unread.append((source, package))
    return files


def code_digest(file: Path) -> str:
    """Changes when the file does, or one that it imports."""
    digests = [f"{name} {file_digest(source)}" for name, source in sorted(imported_files(file).items())]
    return hashlib.sha256("\n".join([file_digest(file), *digests]).encode()).hexdigest()[:24]


def _users_folders() -> list[Path]:
    """The folders on Python's path, without the standard library and those that packages were installed in."""
    standard_library = Path(sysconfig.get_path("stdlib")).resolve()
    folders = []
    for entry in sys.path:
        folder = Path(entry).resolve()
        if not folder.is_relative_to(standard_library) and not any(folder.glob("*.dist-info")):
            folders.append(folder)
    return folders


def _imported_names(source: Path, package: str) -> Iterator[str]:
    """Every dotted name that may be a module, with the packages above it."""
    try:
        tree = ast.parse(source.read_bytes())
    except (SyntaxError, ValueError):
        return  # if the file is really imported, that reports it
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            start = []
        elif isinstance(node, ast.ImportFrom):
            start = node.module.split(".") if node.module else []
            if node.level:
                parents = package.split(".")
                start = parents[: len(parents) + 1 - node.level] + start
        else:
            continue
        for alias in node.names:
            parts = start + alias.name.split(".")
            for length in range(1, len(parts) + 1):
                yield ".".join(parts[:length])


def _source_of(name: str, folders: list[Path]) -> Path | None:
    parts = name.split(".")
    if parts[0] in _LIBRARIES or not all(part.isidentifier() for part in parts):
        return None
    for folder in folders:
        stem = folder.joinpath(*parts)
        for source in (stem / "__init__.py", stem.with_suffix(".py")):
            if source.is_file():
                return source
    return None
