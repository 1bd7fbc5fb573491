"""Give a model the weights in a checkpoint."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import nn

from numerosity.errors import InputError, first_line
from numerosity.observers.networks.torch_files import read_torch_file
from numerosity.observers.networks.weight_files import INDEX, files_of, split_key
from numerosity.observers.networks.weight_sets import Tensors, choose_set
from numerosity.threads import PROCESS_STATE

# Counters and index tables, which some releases of a library save and others compute.
_NOT_WEIGHTS = ("num_batches_tracked", "relative_position_index", "attn_mask", "position_ids")


@dataclass(frozen=True)
class LoadedWeights:
    missing: set[str]  # the model's tensors that the file lacks
    clashes: dict[str, str]  # those that it contradicts, with the reason
    choice: str | None = None  # a sentence on which set was taken, if the file holds several


def load_weights(module: nn.Module, path: Path, without: str | None = None) -> LoadedWeights:
    """Load the tensors that fit. `path` is a file or a folder from save_pretrained, and may end in `:KEY`.

    `without` names a part that was taken out of the module, and that the file may hold in any shape.
    """
    path, key = split_key(path)
    saved = _read(path)
    prefix, choice = choose_set(saved, module, path.name, key)
    given = _under(prefix, saved)
    given = _with_current_names(given, module)
    if without:
        given = {name: tensor for name, tensor in given.items() if not name.startswith(f"{without}.")}
    expected = module.state_dict()
    fitting = {name: given[name] for name in expected if name in given and given[name].shape == expected[name].shape}
    if not fitting:
        raise InputError(
            f"{path} does not fit this model: {_first_difference(saved, expected)}. "
            "Name the model that it was saved from."
        )
    module.load_state_dict(fitting, strict=False)
    return LoadedWeights(expected.keys() - fitting.keys(), _clashes(given, expected), choice)


def _read(path: Path) -> Tensors:
    """Every tensor of a checkpoint, named by the keys that lead to it, joined with dots."""
    tensors: dict[str, torch.Tensor] = {}
    for file in files_of(path):
        if file.name.endswith(INDEX):
            continue
        try:
            content = load_file(file) if file.suffix.lower() == ".safetensors" else read_torch_file(file)
            tensors.update(_named_tensors(content, "", set()))
        except Exception as error:
            raise InputError(
                f"{file} is not a readable checkpoint ({first_line(error)}). "
                "Save model.state_dict() with safetensors or torch.save."
            ) from error
    if not tensors:
        raise InputError(
            f"{path} holds no state dict of plain tensors. Pickled objects, such as a whole model, are never loaded: "
            "save model.state_dict() with safetensors or torch.save."
        )
    return tensors


def _named_tensors(content: Any, name: str, visited: set[int]) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(content, torch.Tensor):
        yield name, content
    # A pickle can hold a container many times over, or within itself.
    elif isinstance(content, Mapping | list | tuple) and id(content) not in visited:
        visited.add(id(content))
        entries = content.items() if isinstance(content, Mapping) else enumerate(content)
        for key, entry in entries:
            yield from _named_tensors(entry, f"{name}.{key}" if name else str(key), visited)


def _under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _with_current_names(given: Tensors, module: nn.Module) -> Tensors:
    """transformers renames, splits and joins tensors as it loads them, so its files need its own loader."""
    expected = module.state_dict().keys()
    if expected <= given.keys() or given.keys() <= expected:
        return given
    for name, part in module.named_modules():
        if any(base.__name__ == "PreTrainedModel" for base in type(part).__mro__):
            prefix = f"{name}." if name else ""
            # The file may come from the user's wrapper, or from the model inside it.
            converted = _converted_by_transformers(part, _under(prefix, given) or given)
            outside = {key: tensor for key, tensor in given.items() if not key.startswith(prefix)}
            return outside | {prefix + key: tensor for key, tensor in converted.items()}
    return given


def _converted_by_transformers(model: Any, given: Tensors) -> Tensors:
    """Tensors that fit get the model's names. Those that do not stay as they are, so that they count as clashes."""
    try:
        with PROCESS_STATE, _quiet_transformers(), torch.random.fork_rng(devices=[]):
            loaded, report = type(model).from_pretrained(
                None,
                config=copy.deepcopy(model.config),
                state_dict=dict(given),
                torch_dtype=torch.float32,
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
    except Exception as error:
        raise InputError(
            f"transformers could not load these weights into {type(model).__name__} ({first_line(error)}). "
            "Name the model that they were saved from."
        ) from error
    converted = {name: tensor for name, tensor in loaded.state_dict().items() if name not in report["missing_keys"]}
    for mismatch in report["mismatched_keys"]:
        # Late releases of transformers 4 give only the name.
        name, saved_shape = (mismatch, (0,)) if isinstance(mismatch, str) else mismatch[:2]
        converted[name] = torch.empty(saved_shape, device="meta")
    for name in report["unexpected_keys"]:
        converted[name] = torch.empty(0, device="meta")
    return converted


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Its report of what did not fit would repeat ours."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def _clashes(given: Tensors, expected: Tensors) -> dict[str, str]:
    clashes = {}
    for name, tensor in given.items():
        if name in expected and tensor.shape != expected[name].shape:
            clashes[name] = _shapes_differ(name, tensor, expected[name])
    # A tensor that the model has no place for means that this part was built differently.
    for extra in sorted(given.keys() - expected.keys()):
        if extra.endswith(_NOT_WEIGHTS):
            continue
        part = _part_holding(extra, expected)
        for name in expected:
            if name.startswith(part):
                clashes.setdefault(name, f"the file has {extra}, which the model lacks")
    return clashes


def _part_holding(name: str, expected: Tensors) -> str:
    """The prefix of the model's main part in which a tensor lies. A wrapper around the whole model is no part."""
    owners = name.split(".")[:-1] or [name]
    part = ""
    for owner in owners:
        part += f"{owner}."
        if not all(other.startswith(part) for other in expected):
            break
    return part


def _first_difference(saved: Tensors, expected: Tensors) -> str:
    for name, tensor in expected.items():
        for saved_name in saved:
            if f".{saved_name}".endswith(f".{name}"):
                return _shapes_differ(name, saved[saved_name], tensor)
    return f"the file has {next(iter(saved))}, the model {next(iter(expected), 'no weights')}"


def _shapes_differ(name: str, saved: torch.Tensor, expected: torch.Tensor) -> str:
    return f"{name} is {tuple(saved.shape)} in the file and {tuple(expected.shape)} in the model"
