"""Find the keys of a design that have no effect, which nearly always means that something else was meant.

A key may always spell out its default. A limit that happens never to bind, such as a wide range, is not unused.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from numerosity.designs.schema import CONTROL_TABLES, SIZE_CUES, Design, Pairs

_REQUIRED = ("numerosities", "lines.width", "lines.length")  # at the top, even if every set has its own


def unused_keys(design: Design, sets: Mapping[str, list[Design]]) -> Iterator[tuple[str, str]]:
    """Each unused key, with the reason. `sets` has, for each set's name, a design for each cell of the grid."""
    yield from _unused_in_any_set(design, sets)
    reasons = {name: dict(_unused_in_one_set(cells[0])) for name, cells in sets.items()}
    replaced = {name: _dotted(design.sets.get(name, {})) for name in sets}

    for name, keys in replaced.items():
        for key in keys:
            if key in reasons[name]:
                yield f"sets.{name}.{key}", reasons[name][key]
        for cue in design.grid:
            if f"hold.{cue}" in keys:
                yield f"sets.{name}.hold.{cue}", f"[grid] sets {cue}"

    # A key at the top is used if any set that inherits it has a use for it.
    for key in _dotted(design.model_dump(exclude_defaults=True, exclude={"sets"})):
        inheriting = [name for name in sets if key not in replaced[name]]
        as_in_a_set = key.replace("grid.", "hold.")
        if not inheriting and key not in _REQUIRED:
            yield key, "every set replaces it"
        elif inheriting and all(as_in_a_set in reasons[name] for name in inheriting):
            yield key, reasons[inheriting[0]][as_in_a_set]


def _dotted(keys: Mapping[str, Any]) -> list[str]:
    """The names of the keys, with those inside a table written as `table.key`."""
    names = []
    for key, value in keys.items():
        if isinstance(value, Mapping):
            names += [f"{key}.{inner}" for inner in value]
        else:
            names.append(key)
    return names


def _unused_in_any_set(design: Design, sets: Mapping[str, list[Design]]) -> Iterator[tuple[str, str]]:
    if "experiment" in design.model_fields_set and not design.pairs:
        yield "[experiment]", "the browser experiment compares pairs, and there is no [pairs]"
    if design.viewing_distance_cm and design.units != "deg":
        yield "viewing_distance_cm", f'lengths are in {design.units}, and it only serves units = "deg"'
    if design.pairs and design.pairs.cue_ratio != Pairs.model_fields["cue_ratio"].default:
        relations = {relation for relations in design.pairs.cues.values() for relation in relations}
        if relations <= {"equal"}:
            yield "pairs.cue_ratio", "no cue in [pairs.cues] is congruent or incongruent"

    # A set without a label goes by its name, so a label may also be another set's name.
    labels = [cell.positions or name for name, cells in sets.items() for cell in cells]
    for name, cells in sets.items():
        label = cells[0].positions
        if label and labels.count(label) == 1:
            key = f"sets.{name}.positions" if "positions" in design.sets.get(name, {}) else "positions"
            yield key, f"no other set has the label {label!r}"


def _unused_in_one_set(design: Design) -> Iterator[tuple[str, str]]:
    yield from _unused_looks(design)
    yield from _unused_controls(design)


def _unused_looks(design: Design) -> Iterator[tuple[str, str]]:
    if design.size_as_filled and not design.outline:
        yield "size_as_filled", "the items have no outline"
    if design.mix_shapes == "images" and len(set(design.shape)) == 1:
        yield "mix_shapes", "there is only one shape"
    is_circular = set(design.shape) == {"circle"} and design.elongation == 1 and not design.picture
    if design.rotation not in (0, "random") and is_circular:
        yield "rotation", "circles look the same at any angle"
    if design.clumping and design.groups >= design.most_items:
        yield "clumping", "no group has a second item to put beside its first"

    # Several radii still set the items' proportions when a control rescales them. A single one is lost.
    if design.radius and len(set(design.radius)) == 1:
        fewest = min((count for count in design.numerosities if count), default=1)
        for cue in SIZE_CUES:
            is_exact = cue in design.hold or cue in design.vary
            if is_exact and design.first_controlled(cue) <= fewest:
                yield "radius", f"the control of {cue} decides the items' size"


def _unused_controls(design: Design) -> Iterator[tuple[str, str]]:
    most = design.most_items
    for table in CONTROL_TABLES:
        for cue in getattr(design, table):
            first = design.first_controlled(cue)
            if first > most:
                yield f"{table}.{cue}", f"it applies from {first} items, and no image has more than {most}"
    for cue, first in design.control_from.items():
        if cue not in design.controlled:
            yield f"control_from.{cue}", f"{cue} is not in [hold], [range], [vary] or [grid]"
        elif first > most:
            yield f"control_from.{cue}", f"no image has more than {most} items, so {cue} is never controlled"
    if design.hull_corners and design.hull_corners > most:
        yield "hull_corners", f"each corner takes an item, and no image has more than {most}"
