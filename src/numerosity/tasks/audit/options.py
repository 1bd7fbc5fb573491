"""The options of an audit, checked and in the units that the measurements use."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from numerosity.cues.spectrum import parse_band
from numerosity.errors import InputError, require_choice, require_seed
from numerosity.readers.colour_labels import COLOUR_ROLES

_COLUMN_ROLES = ("count", "count_a", "count_b", "file_a", "file_b", *COLOUR_ROLES)


@dataclass(frozen=True)
class AuditOptions:
    counts: str  # where the intended counts are
    pairs: str | Path | None
    panels: int
    columns: dict[str, str]  # the tables' name for each role
    width: float | None  # the images' true width
    unit: str  # of that width, and so of every length
    band_text: str  # as the user wrote it
    band: tuple[float, float]  # in cycles per image
    seed: int


def audit_options(
    counts: str | Path,
    pairs: str | Path | None,
    panels: int,
    column: Mapping[str, str] | str | Sequence[str] | None,
    width: str | None,
    band: str | None,
    seed: int,
) -> AuditOptions:
    """The arguments are those of `audit`."""
    if panels not in (1, 2):
        raise InputError(f"--panels must be 1 or 2, not {panels}.")
    if pairs and panels == 2:
        raise InputError("With --panels 2 each image is a pair already. Leave out --pairs.")
    true_width, unit = _parse_width(width)
    return AuditOptions(
        counts=str(counts),
        pairs=pairs,
        panels=panels,
        columns=parse_columns(column),
        width=true_width,
        unit=unit,
        band_text=band or "2-",
        band=parse_band(band, true_width, unit),
        seed=require_seed(seed),
    )


def parse_columns(column: Mapping[str, str] | str | Sequence[str] | None) -> dict[str, str]:
    """From a dict, or from one or more texts of the form ROLE=NAME. A name may hold commas."""
    if isinstance(column, Mapping):
        columns = dict(column)
    else:
        columns = {}
        if isinstance(column, str):
            column = [column] if column else []
        for text in column or ():
            role, _, name = text.partition("=")
            columns[role] = name
    for role in columns:
        require_choice("--column role", role, _COLUMN_ROLES)
    return columns


def _parse_width(width: str | None) -> tuple[float | None, str]:
    if width is None:
        return None, "px"
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(cm|deg)", width.lower())
    if not match or float(match[1]) == 0:
        raise InputError(f"--width {width!r} is not understood. Give the images' true width, as in 6cm or 12deg.")
    return float(match[1]), match[2]
