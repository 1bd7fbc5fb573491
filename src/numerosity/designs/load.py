"""Turn a preset's name, a TOML file or a dict into a checked design."""

import json
import math
import threading
import tomllib
from collections import Counter
from collections.abc import Mapping
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any, get_args

import tomlkit
from pydantic import ValidationError

from numerosity.designs.schema import Cue, Design, Section
from numerosity.designs.unused import unused_keys
from numerosity.errors import InputError, suggestion

MAX_FILE_BYTES = 1_000_000
MAX_SETS = 1000
WHOLE_DESIGN_KEYS = {
    "size",
    "units",
    "dpi",
    "viewing_distance_cm",
    "seed",
    "picture",
    "pairs",
    "experiment",
    "sets",
    "grid",
}
_PRESETS = files("numerosity.designs") / "presets"
_UNION_MEMBERS = ("float", "bool")
_VALIDATING = threading.Lock()  # pydantic builds the validator on first use, which two threads must not do at once

DesignLike = str | Path | Mapping[str, Any] | Design


def preset_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in _PRESETS.iterdir() if file.name.endswith(".toml"))


def preset_text(name: str) -> str:
    if name not in preset_names():
        raise InputError(
            f"{name!r} is neither a file nor a preset.{suggestion(name, preset_names())} "
            f"The presets are: {', '.join(preset_names())}."
        )
    return (_PRESETS / f"{name}.toml").read_text(encoding="utf-8")


def read_design(source: DesignLike, **changes: Any) -> Design:
    """The design that `source` names or holds, with the keys in `changes` replaced.

    A key that has no effect is refused in a dict or a file. A preset, or a design that was read before, may be
    changed in ways that leave some of its keys unused.
    """
    if isinstance(source, Design):
        return design_from(source.model_dump(exclude_unset=True) | changes)
    if isinstance(source, Mapping):
        design = design_from(_lower_case(source) | changes)
        _refuse_unused_keys(design)
        return design
    path = Path(source)
    if not path.is_file():
        return design_from(_lower_case(tomllib.loads(preset_text(str(source)))) | changes)

    keys = _lower_case(_read_file(path))
    if isinstance(keys.get("picture"), str):
        keys["picture"] = str(path.parent / keys["picture"])
    design = design_from(keys | changes)
    if not _is_as_a_run_stored_it(path, keys):
        _refuse_unused_keys(design)
    return design


def design_from(keys: Mapping[str, Any], prefix: str = "") -> Design:
    """Check the types and limits of these keys. In a message, `prefix` says where in the design they stand."""
    try:
        with _VALIDATING:
            return Design.model_validate(keys)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, which would only distract.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] == "missing")
        raise InputError(_explain(problems[0], prefix)) from None


def sets_of(design: Design) -> dict[str, Design]:
    """Each set as a design of its own. A design without sets is one set with an empty name."""
    return {label: cell for cells in _grid_cells(design).values() for label, cell in cells.items()}


def to_toml(design: Design) -> str:
    return tomlkit.dumps(design.model_dump(mode="json", exclude_unset=True, exclude_none=True))


def _grid_cells(design: Design) -> dict[str, dict[str, Design]]:
    """For each of the [sets], a design for each combination of the grid's levels: a single one without a grid."""
    if max(len(design.sets), 1) * math.prod(map(len, design.grid.values())) > MAX_SETS:
        raise InputError(f"The design has more than {MAX_SETS:,} sets. Use fewer levels in [grid].")
    shared = design.model_dump(exclude_unset=True, exclude={"sets", "grid"})
    cells: dict[str, dict[str, Design]] = {}
    for name, replacements in (design.sets or {"": {}}).items():
        keys = _replaced(shared, replacements, name)
        cells[name] = {}
        for levels in product(*(enumerate(values, 1) for values in design.grid.values())):
            label_parts = [name] if name else []
            cell_keys = dict(keys)
            for cue, (level_number, value) in zip(design.grid, levels, strict=True):
                label_parts.append(f"{cue}{level_number}")
                cell_keys["hold"] = cell_keys.get("hold", {}) | {cue: value}
            cells[name]["-".join(label_parts)] = design_from(cell_keys, f"sets.{name}." if name else "")
    return cells


def _replaced(shared: Mapping[str, Any], replacements: Mapping[str, Any], name: str) -> dict[str, Any]:
    """A set's keys. Its tables add to the shared ones, and its other keys replace theirs."""
    keys = dict(shared)
    for key, value in replacements.items():
        if key in WHOLE_DESIGN_KEYS:
            raise InputError(f"sets.{name}.{key}: all sets share this key. Move it to the top of the design.")
        if isinstance(value, dict) and isinstance(shared.get(key), dict):
            keys[key] = shared[key] | value
        else:
            keys[key] = value
    return keys


def _refuse_unused_keys(design: Design) -> None:
    sets = {name: list(cells.values()) for name, cells in _grid_cells(design).items()}
    unused = next(unused_keys(design, sets), None)
    if unused:
        key, reason = unused
        raise InputError(f"In the design, {key} has no effect: {reason}. Change that, or remove {key}.")


def _is_as_a_run_stored_it(path: Path, keys: Mapping[str, Any]) -> bool:
    """Whether this is a run folder's own design, unedited. It is a record, and must go on making the same images."""
    try:
        if path.name == "controls.toml":
            summary = json.loads((path.parent / "summary.json").read_bytes())
            return bool(tomllib.loads(summary["control_design"]) == keys)
        if path.name == "design.toml":
            stored = json.loads((path.parent / "run.json").read_bytes())["settings"]["design"]
            in_file = design_from(keys).model_dump(mode="json", exclude={"picture"})  # run.json has its digest
            return all(stored[key] == value for key, value in in_file.items())
    except (OSError, ValueError, KeyError, TypeError):
        pass  # it has the name, but lies in no run folder
    return False


def _lower_case(value: Any) -> Any:
    """Keys and words in any letter case mean the same. Free text and paths are kept as they are."""
    if isinstance(value, Mapping):
        keys = [str(key).lower() for key in value]
        repeated = [key for key, times in Counter(keys).items() if times > 1]
        if repeated:
            raise InputError(f"The design has the key {repeated[0]!r} twice, in different letter case. Keep one.")
        entries = zip(keys, value.values(), strict=True)
        return {key: part if key in ("description", "picture") else _lower_case(part) for key, part in entries}
    if isinstance(value, list | tuple):
        return type(value)(map(_lower_case, value))
    return value.lower() if isinstance(value, str) else value


def _read_file(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than 1 MB, the limit for a design file. Is it the right file?")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from error


def _explain(problem: Mapping[str, Any], prefix: str) -> str:
    """One of pydantic's errors, in the design's own terms."""
    # The location also names list positions and the members of a union, which mean nothing to the user.
    path = [part for part in problem["loc"] if isinstance(part, str) and "[" not in part and part not in _UNION_MEMBERS]
    where = prefix + ".".join(path)
    if problem["type"] == "extra_forbidden":
        return _explain_unknown_key(str(problem["loc"][-1]), where)
    if problem["type"] == "missing":
        return f"The design needs a value for {where!r}."
    reason = problem["msg"].removeprefix("Value error, ")
    if isinstance(problem["input"], dict) and problem["type"] == "value_error":
        if prefix:
            return f"Bad design in {prefix.removesuffix('.')}: {reason}."
        return f"Bad design: {reason}."
    hint = ""
    if problem["type"] == "literal_error":
        choices = problem["ctx"]["expected"].split("'")[1::2]
        hint = suggestion(str(problem["input"]), choices)
        if problem["input"] in list(Design.model_fields):
            hint = " Plain keys go above the first [table]."
    return f"Bad {where!r} in the design ({problem['input']!r:.80}): {reason[0].lower()}{reason[1:]}.{hint}"


def _explain_unknown_key(key: str, where: str) -> str:
    if key in get_args(Cue):
        return f"Unknown key {where!r} in the design. A cue belongs under [hold], [range] or [vary]."
    known = {name for section in Section.__subclasses__() for name in section.model_fields}
    if key in known:
        return f"The key {key!r} is in the wrong place ({where}). Plain keys go above the first [table]."
    return f"Unknown key {where!r} in the design.{suggestion(key, known)}"
