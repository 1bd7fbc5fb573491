"""Give a model the weights in a file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn

from numerosity.errors import InputError, first_line

_NESTED = ("state_dict", "model_state_dict", "model", "net")


@dataclass(frozen=True)
class LoadedWeights:
    missing: set[str]  # the model's tensors that the file lacks
    clashes: dict[str, str]  # those that it contradicts, with the reason
    choice: str | None = None  # a sentence on which set was taken, if the file holds several


def load_weights(module: nn.Module, path: Path, without: str | None = None) -> LoadedWeights:
    """Load the tensors that fit.

    `without` names a part that was taken out of the module, and that the file may hold in any shape.
    """
    own = module.state_dict()
    given = {
        key: value for key, value in _without_prefix(_read(path), own).items() if not key.startswith(f"{without}.")
    }
    fitting = {key: value for key, value in given.items() if key in own and value.shape == own[key].shape}
    clashes = {
        key: f"{key} is {tuple(value.shape)} in the file and {tuple(own[key].shape)} in the model"
        for key, value in given.items()
        if key in own and key not in fitting
    }
    # A tensor that the model has no place for means that this part was built differently.
    for key in sorted(given.keys() - own.keys()):
        if not key.endswith(("num_batches_tracked", "relative_position_index", "attn_mask", "position_ids")):
            part = key.split(".")[0] + "."
            reason = f"the file has {key}, which the model lacks"
            clashes |= {name: reason for name in own if name.startswith(part) and name not in clashes}
    if not fitting:
        detail = next(iter(clashes.values()), f"the file has {next(iter(given))}, the model {next(iter(own), 'none')}")
        raise InputError(f"{path} does not fit this model: {detail}. Name the model that it was saved from.")
    module.load_state_dict(fitting, strict=False)
    return LoadedWeights(own.keys() - fitting.keys(), clashes)


def _read(path: Path) -> Mapping[str, torch.Tensor]:
    if not path.is_file():
        raise InputError(f"There is no weights file {path}.")
    is_safetensors = path.suffix.lower() == ".safetensors"
    if not is_safetensors and torch.__version__ < "2.6":
        raise InputError(f"torch before 2.6 cannot read {path} safely. Upgrade it, or use a .safetensors file.")
    try:
        content = load_file(path) if is_safetensors else torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise InputError(
            f"{path} is not a file of plain tensors ({first_line(error).split('. ')[0]}). Pickled objects are never "
            "loaded: save model.state_dict() with safetensors or torch.save."
        ) from error
    for key in _NESTED:
        if isinstance(content, Mapping) and isinstance(content.get(key), Mapping):
            content = content[key]
    pairs = content.items() if isinstance(content, Mapping) else ()
    tensors = {str(key): value for key, value in pairs if isinstance(value, torch.Tensor)}
    if not tensors:
        raise InputError(f"{path} holds no state dict, at the top or under {', '.join(_NESTED)}. Save one alone.")
    return tensors


def _without_prefix(given: Mapping[str, torch.Tensor], own: Mapping[str, torch.Tensor]) -> Mapping[str, torch.Tensor]:
    """Drop the prefix that a wrapper added when saving, such as `module.` or `model.`."""
    matches = Counter(
        key[:cut]
        for key in given
        for cut in (0, *(at + 1 for at, letter in enumerate(key) if letter == "."))
        if key[cut:] in own
    )
    best = [prefix for prefix, count in matches.items() if count == max(matches.values())]
    if not best or "" in best:
        return given
    if len(best) > 1:
        raise InputError(
            f"The weights file holds several copies of the model ({', '.join(best[:4])}). Save the one to probe alone."
        )
    return {key.removeprefix(best[0]): value for key, value in given.items() if key.startswith(best[0])}
