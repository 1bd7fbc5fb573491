"""The cues that a table states, and those that follow from them. Only a known cue, or one that is named, is a cue."""

import re

import numpy as np
import pandas as pd

from numerosity.errors import InputError, require_choice
from numerosity.readers.columns import ROLES, bare_key, column_key
from numerosity.readers.trials.images import image_columns
from numerosity.readers.trials.outliers import read_cue
from numerosity.readers.trials.paired_columns import column_pairs, snake_case
from numerosity.readers.trials.rows import Rows
from numerosity.results.cues import CUES
from numerosity.wording import some

CueColumns = dict[str, tuple[str, ...]]
"""For each cue its column, or its two columns in a comparison."""

_KNOWN = {key: cue.name for cue in CUES for key in (column_key(cue.name), *cue.aliases)} | {"fieldarea": "field_area"}
# Lengths that stand for an area: the cue that each implies, and the radius for each unit of it.
_LENGTHS = {
    "radius": ("item_area", 1.0),
    "diameter": ("item_area", 0.5),
    "field_radius": ("field_area", 1.0),
    "field_diameter": ("field_area", 0.5),
}
_OF_ITEMS = r"(mean|average|avg)?(dots?|items?|elements?|circles?|dis[ck]s?)?"
_OF_FIELD = r"(field|array|cloud|patch|aperture|envelope)"
_LENGTH_NAMES = {
    "radius": rf"{_OF_ITEMS}(radius|radii|rad)(mean|avg)?|dotr",
    "diameter": rf"{_OF_ITEMS}(diameters?|diam|dia)(mean|avg)?",
    "field_radius": rf"{_OF_FIELD}(radius|rad)",
    "field_diameter": rf"{_OF_FIELD}(diameter|diam)",
}
_UNIT = r"(px|pix|pixels?|mm|cm|deg|dva)2?$"


def known_cue(name: str) -> str | None:
    key = re.sub(_UNIT, "", column_key(name))
    for length, pattern in _LENGTH_NAMES.items():
        if re.fullmatch(pattern, key):
            return length
    return _KNOWN.get(key)


def stated_cues(rows: Rows, counts: pd.DataFrame | None, endings: tuple[str, ...]) -> pd.DataFrame:
    """Columns named `CUE`, or `CUE_a` and `CUE_b`. `endings` is ("",) or ("_a", "_b")."""
    available = _numeric_columns(rows, is_paired=len(endings) == 2)
    given = _given_columns(rows, endings)
    found = _known_columns(rows, available, endings, already_given=set(given))
    found = {cue: names for cue, names in (found | given).items() if names}
    if rows.options.cues is not None:
        found = _wanted_columns(rows, found, available, endings)
    elif len(endings) == 2:
        _note_unknown_pairs(rows, [stem for stem, names in available.items() if names not in found.values()])
    table = pd.DataFrame(index=rows.table.index)
    for cue, names in found.items():
        for ending, name in zip(endings, names, strict=True):
            rows.used[cue + ending] = name
            side_counts = pd.Series(np.nan, table.index) if counts is None else counts[f"count{ending}"]
            table[cue + ending] = read_cue(rows, name, side_counts)
    return table


def _cue_name(name: str) -> str:
    return known_cue(name) or snake_case(name)


def _numeric_columns(rows: Rows, is_paired: bool) -> CueColumns:
    """By their names without a side. Of single columns, only those with a cue's name are looked at."""
    if is_paired:
        columns: CueColumns = {}
        for pair in column_pairs(rows):
            stem = pair.stem if pair.stem not in columns else f"{pair.stem}_"  # area_left and area_1 are both kept
            columns[stem] = (pair.a, pair.b)
    else:
        columns = {name: (name,) for name in rows.unused_columns() if known_cue(bare_key(name))}
    return {stem: names for stem, names in columns.items() if all(map(rows.is_numeric, names))}


def _given_columns(rows: Rows, endings: tuple[str, ...]) -> CueColumns:
    """The cues of `--column`. One that is given no name has no columns."""
    given = {role: name for role, name in rows.options.column.items() if role not in ROLES}
    is_paired, found = len(endings) == 2, {}
    for role in given:
        if is_paired != role.endswith(("_a", "_b")):
            require_choice("--column role", role, [*ROLES, *(f"CUE{ending}" for ending in endings)])
        cue = role[:-2] if is_paired else role
        roles = [cue + ending for ending in endings if given[cue + ending]]
        found[_cue_name(cue)] = tuple(rows.named(given[role], f"--column {role}") for role in roles)
    return found


def _known_columns(rows: Rows, available: CueColumns, endings: tuple[str, ...], already_given: set[str]) -> CueColumns:
    found: CueColumns = {}
    for stem, names in available.items():
        cue = known_cue(bare_key(stem))
        if stem == "size" and "spacing" in available:  # DeWind's pair of names. Alone, it could be any measure
            cue = "size"
        if cue is None or cue in already_given:
            continue
        earlier = found.setdefault(cue, names)
        if not all(rows.table[first].equals(rows.table[second]) for first, second in zip(earlier, names, strict=True)):
            option = " ".join(f"--column {cue}{ending}=NAME" for ending in endings)
            raise InputError(f"Both {earlier[0]} and {names[0]} could be the cue {cue}. Give {option}.")
    return found


def _wanted_columns(rows: Rows, found: CueColumns, available: CueColumns, endings: tuple[str, ...]) -> CueColumns:
    """The cues of `--cues`, which may name any numeric column, or any pair of them."""
    wanted = {_cue_name(name): name for name in rows.options.cues or ()}
    choices = {_cue_name(stem): names for stem, names in available.items()} | found
    if not found and not wanted.keys() & choices.keys() and image_columns(rows):
        return {}  # they are to be measured
    for cue, name in wanted.items():
        if cue not in choices and len(endings) == 1:
            choices[cue] = (rows.named(name, "--cues"),)
        require_choice("cue", cue, choices)
    return {cue: names for cue, names in choices.items() if cue in wanted}


def _note_unknown_pairs(rows: Rows, stems: list[str]) -> None:
    if stems:
        rows.notes.append(
            f"Not taken as cues, since their names are not known: {some(stems)}. To weigh one, name it with --cues."
        )


def with_implied_cues(cues: pd.DataFrame, counts: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Add the cues that follow from the others and the counts, so that following one is not taken for number."""
    sides = {}
    for count_name in counts:
        ending = count_name.removeprefix("count")
        sides[ending] = pd.DataFrame(
            {name.removesuffix(ending): cues[name] for name in cues if name.endswith(ending)}, cues.index
        )
    if all(_has_dewinds_names(side, counts[f"count{ending}"]) for ending, side in sides.items()):
        notes.append("Size and spacing are taken to be DeWind's.")
        names = {"size": "dewind_size", "spacing": "dewind_spacing"}
        sides = {ending: side.rename(columns=names) for ending, side in sides.items()}
    completed = [_complete_side(side, counts[f"count{ending}"]).add_suffix(ending) for ending, side in sides.items()]
    return pd.concat(completed, axis=1)


def _complete_side(cues: pd.DataFrame, count: pd.Series) -> pd.DataFrame:
    cues = cues.copy()
    for length, (area, radius_per_unit) in _LENGTHS.items():
        if length in cues:
            implied = np.pi * (radius_per_unit * cues.pop(length)) ** 2
            # With uneven items, a stated total says more than their mean radius does.
            if area not in cues and not (area == "item_area" and "area" in cues):
                cues[area] = implied
    if "area" not in cues and "item_area" in cues:
        cues["area"] = cues["item_area"] * count
    elif "area" not in cues and "dewind_size" in cues:
        cues["area"] = np.sqrt(cues["dewind_size"] * count)
    if "item_area" not in cues and "area" in cues:
        cues["item_area"] = cues["area"] / count.where(count > 0)
    if "dewind_spacing" in cues and "field_area" not in cues and "convex_hull" not in cues:
        cues["field_area"] = np.sqrt(cues["dewind_spacing"] * count)
    return cues


def _has_dewinds_names(cues: pd.DataFrame, count: pd.Series) -> bool:
    """Together, size and spacing are DeWind's, unless the table's area shows that size is something else."""
    if "size" not in cues or "spacing" not in cues or "dewind_size" in cues or "dewind_spacing" in cues:
        return False
    if "area" not in cues:
        return True
    scale = (cues["size"] * count / cues["area"] ** 2).dropna()  # constant for DeWind's size = area² / count
    return bool(scale.max() < 1.1 * scale.min())
