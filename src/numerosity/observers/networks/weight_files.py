"""Which files a user means by `--weights`. Importing this needs no torch."""

import glob
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from numerosity.errors import InputError, first_line
from numerosity.readers.natural_order import natural_key
from numerosity.runs.format import read_json
from numerosity.runs.jobs import file_digest

INDEX = ".index.json"  # ends the name of the file that lists a checkpoint's shards
# What save_pretrained writes, in the order in which transformers looks for it.
_IN_A_FOLDER = ("model.safetensors", f"model.safetensors{INDEX}", "pytorch_model.bin", f"pytorch_model.bin{INDEX}")
_SHARD = re.compile(r"-\d+-of-\d+(?=\.\w+$)")


def split_key(weights: str | Path) -> tuple[Path, str | None]:
    """FILE:KEY as its two parts. A colon may also belong to a drive or to a file's own name."""
    whole = Path(weights).expanduser()
    file, _, key = str(whole).rpartition(":")
    if whole.exists() or not file or Path(key).name != key:
        return whole, None
    return Path(file), key


def with_key(path: Path, key: str | None) -> Path:
    return Path(f"{path}:{key}") if key else path


def checkpoints_in(weights: str | Path | Sequence[str | Path]) -> list[Path]:
    """One path for each checkpoint. Patterns are expanded, and the shards of one checkpoint count once."""
    given = [weights] if isinstance(weights, str | Path) else weights
    checkpoints = []
    for entry in given:
        path, key = split_key(entry)
        checkpoints += [with_key(_index_or_file(file), key) for file in _matching(path)]
    return list(dict.fromkeys(checkpoints))


def one_checkpoint(weights: str | Path) -> Path:
    checkpoints = checkpoints_in(weights)
    if len(checkpoints) > 1:
        raise InputError(f"{weights} matches {len(checkpoints)} checkpoints, but only `probe` takes several. Name one.")
    return checkpoints[0]


def is_checkpoint(argument: str) -> bool:
    """Whether an argument names weights on the disk, as opposed to a model."""
    path, _ = split_key(argument)
    if path.is_dir():
        return any((path / name).is_file() for name in _IN_A_FOLDER)
    return path.is_file() and path.suffix.lower() not in ("", ".py")


def in_natural_order(paths: Sequence[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: natural_key(str(path)))


def files_of(path: Path) -> list[Path]:
    """The files of one checkpoint: a single file, or an index followed by its shards."""
    if path.is_dir():
        saved = [path / name for name in _IN_A_FOLDER if (path / name).is_file()]
        if not saved:
            raise InputError(
                f"The folder {path} has no model.safetensors or pytorch_model.bin. Name a file in it, "
                f"or give a pattern such as {path / '*.pt'}."
            )
        path = saved[0]
    if not path.is_file():
        raise InputError(f"There is no weights file {path}.")
    path = _index_or_file(path)
    return [path, *_shards(path)] if path.name.endswith(INDEX) else [path]


def checkpoint_digest(path: Path) -> str:
    digests = [file_digest(file) for file in files_of(path)]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:24]


def _matching(path: Path) -> list[Path]:
    if path.exists() or not set(str(path)) & set("*?["):
        return [path]
    matches = [Path(match) for match in glob.glob(str(path), recursive=True)]  # noqa: PTH207 (it may be absolute)
    if not matches:
        raise InputError(f"No weights file matches {path}.")
    return in_natural_order(matches)


def _index_or_file(path: Path) -> Path:
    """A shard alone is only part of a model, so it stands for the index beside it."""
    index = path.parent / (_SHARD.sub("", path.name) + INDEX)
    return index if _SHARD.search(path.name) and index.is_file() else path


def _shards(index: Path) -> list[Path]:
    try:
        names = sorted({Path(name).name for name in read_json(index)["weight_map"].values()})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{index} is not an index of shards ({first_line(error)}). Save the model again.") from error
    missing = [name for name in names if not (index.parent / name).is_file()]
    if missing:
        raise InputError(f"{index} lists the shard {missing[0]}, which is not beside it. Copy the whole folder.")
    return [index.parent / name for name in names]
