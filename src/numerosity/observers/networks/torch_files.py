"""Read the tensors in a file from torch.save, without importing or calling anything that the file names.

torch.load(weights_only=True) refuses a whole file for one unknown object, and training scripts save their
arguments and configuration beside the weights. Here each such object becomes an empty placeholder.
The two layouts are those of `_save` and `_legacy_save` in torch/serialization.py.
"""

import io
import pickle
import zipfile
from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import IO, Any

import torch

_STORAGE_TYPES = {
    "DoubleStorage": torch.float64, "FloatStorage": torch.float32, "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16, "LongStorage": torch.int64, "IntStorage": torch.int32,
    "ShortStorage": torch.int16, "CharStorage": torch.int8, "ByteStorage": torch.uint8, "BoolStorage": torch.bool,
    "ComplexDoubleStorage": torch.complex128, "ComplexFloatStorage": torch.complex64,
    "UntypedStorage": torch.uint8, "QInt8Storage": torch.int8, "QUInt8Storage": torch.uint8,
    "QInt32Storage": torch.int32,
}  # fmt: skip
_LEGACY_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C


class _Placeholder(dict[Any, Any]):
    """Stands for any class, function or object. It keeps the entries of a dictionary and ignores all else."""

    __hash__ = object.__hash__  # type: ignore[assignment]  # it may be a key, as the member of an enum can

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__()

    def __call__(self, *arguments: Any) -> "_Placeholder":
        return _Placeholder()

    def _ignore(self, value: Any) -> None:
        pass

    __setstate__ = append = extend = add = _ignore


def _tensor(storage: torch.Tensor, offset: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: Any) -> Any:
    return storage.as_strided(shape, strides, offset)  # which refuses to reach outside the storage


def _parameter(tensor: torch.Tensor, *_: Any) -> torch.Tensor:
    return tensor


def _tensor_with_attributes(rebuild: Any, _subclass: Any, arguments: tuple[Any, ...], _attributes: Any) -> Any:
    return rebuild(*arguments)


_REBUILDERS: dict[str, Any] = {
    "torch._utils._rebuild_tensor": _tensor,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": _parameter,
    "torch._utils._rebuild_parameter_with_state": _parameter,
    "torch._tensor._rebuild_from_type_v2": _tensor_with_attributes,
    "collections.OrderedDict": OrderedDict,
}


class _DataReader(pickle.Unpickler):
    """A pickle can reach code only through `find_class`, and this one never looks a name up outside this file."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")  # for the strings of Python 2
        self.storages: dict[str, torch.Tensor] = {}  # still empty: their numbers follow the pickle

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" in _REBUILDERS:
            return partial(_REBUILDERS[f"{module}.{name}"])  # a new object, since a pickle can set its attributes
        if module in ("torch", "torch.cuda", "torch.storage") and name in _STORAGE_TYPES:
            return _STORAGE_TYPES[name]
        return _Placeholder

    def persistent_load(self, saved: Any) -> Any:
        if saved[0] != "storage":
            return _Placeholder
        _, dtype, key, _device, length, *_ = saved
        if key not in self.storages:
            self.storages[key] = torch.empty(length, dtype=dtype)
        return self.storages[key]


def read_torch_file(path: Path) -> Any:
    """What was saved, with only its containers, numbers, strings and tensors. A damaged file raises any error."""
    with path.open("rb") as file:
        is_archive = file.read(4) == b"PK\x03\x04"
        file.seek(0)
        return _read_archive(file) if is_archive else _read_legacy(file)


def _read_archive(file: IO[bytes]) -> Any:
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        root = names[0].partition("/")[0]
        if f"{root}/constants.pkl" in names:
            raise ValueError("it is a TorchScript program")
        if f"{root}/byteorder" in names and archive.read(f"{root}/byteorder") != b"little":
            raise ValueError("it was saved on a big-endian machine")
        reader = _DataReader(io.BytesIO(archive.read(f"{root}/data.pkl")))
        content = reader.load()
        for key, storage in reader.storages.items():
            with archive.open(f"{root}/data/{key}") as numbers:
                _fill(storage, numbers)
    return content


def _read_legacy(file: IO[bytes]) -> Any:
    """The layout before torch 1.6: five pickles in a row, and then the storages."""
    if _DataReader(file).load() != _LEGACY_MAGIC_NUMBER:
        raise ValueError("it was not written by torch.save")
    for _header in ("version", "system"):
        _DataReader(file).load()
    reader = _DataReader(file)
    content = reader.load()
    keys = _DataReader(file).load()
    if set(keys) != reader.storages.keys():
        raise ValueError("it lacks some of its tensors")
    for key in keys:
        file.read(8)  # the storage's length, which the pickle has already given
        _fill(reader.storages[key], file)
    return content


def _fill(storage: torch.Tensor, file: Any) -> None:
    if storage.numel() and file.readinto(storage.view(torch.uint8).numpy()) != storage.nbytes:
        raise ValueError("it is cut short")
