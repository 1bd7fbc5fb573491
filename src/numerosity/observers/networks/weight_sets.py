"""Find the copies of a model in a checkpoint, and choose one.

A set is known by the prefix of its tensors' names, such as `state_dict_ema.` or `teacher.backbone.`.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import nn

from numerosity.errors import InputError

Tensors = Mapping[str, torch.Tensor]

# The set that a library takes, the sets that it passes over, and the reason to give. The sources are
# timm.models.load_state_dict, --checkpoint_key in DINO's evaluation scripts, and Lightning's load_from_checkpoint.
_CONVENTIONS = (
    (r"(state_dict_ema|model_ema)\.", r"(state_dict|model)\.", "timm's loader prefers the moving average"),
    (r"(model\.)?teacher\.(module\.)?backbone\.", r"(model\.)?student\.", "DINO evaluates its teacher"),
    (r"state_dict\.", r"(current_model_state|callbacks)\.", "it is the one that Lightning restores"),
)


def choose_set(saved: Tensors, module: nn.Module, file: str, key: str | None) -> tuple[str, str | None]:
    """The prefix of the set to load, and a sentence on the choice if there was one to make."""
    fitting = _fitting_by_prefix(saved, module.state_dict())
    prefixes = _copies_of_model(fitting, module)
    if key:
        prefix = _named_set(key, fitting, module, file)
        return prefix, f"The weights are the set {_name(prefix)} in {file}, as asked."
    if not prefixes:
        return "", None
    if all(_are_equal(saved, fitting, prefixes[0], other) for other in prefixes[1:]):
        return prefixes[0], None
    for taken, passed_over, reason in _CONVENTIONS:
        chosen = [prefix for prefix in prefixes if re.match(taken, prefix)]
        others = [prefix for prefix in prefixes if prefix not in chosen]
        if len(chosen) == 1 and all(re.match(passed_over, prefix) for prefix in others):
            return chosen[0], (
                f"{file} holds {len(prefixes)} sets of weights. {_name(chosen[0])} was used, because {reason}; "
                f"--weights {file}:{_name(others[0])} takes another."
            )
    raise _several_sets(file, prefixes)


def _fitting_by_prefix(saved: Tensors, expected: Tensors) -> dict[str, set[str]]:
    """For each prefix, the model's tensors that the file has under it, in the right shape."""
    fitting = defaultdict(set)
    for saved_name, tensor in saved.items():
        starts = [0, *(dot.end() for dot in re.finditer(r"\.", saved_name))]
        for start in starts:
            prefix, name = saved_name[:start], saved_name[start:]
            if name in expected and tensor.shape == expected[name].shape:
                fitting[prefix].add(name)
    return dict(fitting)


def _copies_of_model(fitting: Mapping[str, set[str]], module: nn.Module) -> list[str]:
    """The prefix that fits best, followed by those of other copies of the same model.

    A copy may lack the head or the buffers. A part that only looks alike, as a text tower does, lacks the first layer.
    """
    if not fitting:
        return []
    best, *others = sorted(fitting, key=lambda prefix: (-len(fitting[prefix]), len(prefix)))
    parameters = [name for name, _ in module.named_parameters() if name in fitting[best]] or sorted(fitting[best])
    used_by_best = {best + name for name in fitting[best]}
    copies = [best]
    for prefix in others:
        shared = fitting[prefix].intersection(parameters)
        is_part_of_best = any(prefix + name in used_by_best for name in shared)
        if parameters[0] in shared and 2 * len(shared) >= len(parameters) and not is_part_of_best:
            copies.append(prefix)
    return copies


def _named_set(key: str, fitting: Mapping[str, set[str]], module: nn.Module, file: str) -> str:
    """`key` is a set's whole name, or any of its parts that tell it from the others."""
    exact = [prefix for prefix in fitting if _name(prefix) == key]
    copies = _copies_of_model(fitting, module)
    if exact and exact[0] in copies:
        return exact[0]
    named = _copies_of_model({prefix: names for prefix, names in fitting.items() if f".{key}." in f".{prefix}"}, module)
    if len(named) > 1:
        raise _several_sets(file, named)
    if not named:
        advice = f"Choose from: {_listed(copies)}." if copies else "Name the model that it was saved from."
        raise InputError(f"{file} has no set of weights named {key!r} that fits this model. {advice}")
    return named[0]


def _are_equal(saved: Tensors, fitting: Mapping[str, set[str]], first: str, second: str) -> bool:
    return all(torch.equal(saved[first + name], saved[second + name]) for name in fitting[first] & fitting[second])


def _several_sets(file: str, prefixes: Sequence[str]) -> InputError:
    return InputError(
        f"{file} holds {len(prefixes)} sets of weights that fit this model: {_listed(prefixes)}. "
        f"Choose one, as in --weights {file}:{_name(prefixes[0])}"
    )


def _listed(prefixes: Sequence[str]) -> str:
    return ", ".join(_name(prefix) for prefix in prefixes)


def _name(prefix: str) -> str:
    return prefix.removesuffix(".") or "top-level"
