"""`audit`: measure anyone's images, and find what gives number away."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd

from numerosity.api.result import Result, load
from numerosity.cues.image_files import find_images
from numerosity.cues.measure_folder import Survey
from numerosity.cues.spectrum import DEFAULT_BAND
from numerosity.errors import InputError, require_choice, require_seed
from numerosity.readers.colour_labels import COLOUR_ROLES
from numerosity.readers.image_labels import FileIndex, Labels, labels_in_names, stated_labels, stated_pairs
from numerosity.results.run import Run
from numerosity.runs.folder import run_folder
from numerosity.runs.format import plain
from numerosity.runs.out import Out
from numerosity.runs.progress import progress as progress_bar
from numerosity.tasks.audit.checks import check_counts
from numerosity.tasks.audit.samples import overlays
from numerosity.tasks.audit.tables import audit_facts, audit_tables

_NUMBER = r"(\d+(?:\.\d+)?)"


def audit(
    folder: str | Path,
    *,
    out: Out | None = None,
    counts: str | Path = "auto",
    pairs: str | Path | None = None,
    panels: int = 1,
    column: Mapping[str, str] | Sequence[str] | None = None,
    width: str | None = None,
    band: str | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Result:
    """Measure every image under `folder`, and score the cues as a number-blind observer would use them.

    Args:
        folder: Searched with its subfolders.
        out: A new or empty folder for the tables and the report. Without it, nothing is written.
        counts: Where the intended counts are: `auto`, a table, `names`, `folders`, `none`, or a regular expression.
        pairs: A table with two columns of file names: the study's own pairs.
        panels: 2 if each image holds two arrays, side by side or one above the other.
        column: The tables' own names for `count`, `count_a`, `count_b`, `file_a` and `file_b`, and for the count
            of a colour, such as `count_blue`.
        width: The images' true width, such as `6cm` or `12deg`. Lengths are then given in that unit.
        band: Of `spatial_frequency`: `2-` or `2-30` in cycles per image, or `0.5-8cpd` with a width in degrees.
        seed: Decides the folds and, in large sets, the sample of pairs.
        progress: Show a progress bar.
    """
    folder, counts, seed = Path(folder).expanduser(), str(counts), require_seed(seed)
    if panels not in (1, 2):
        raise InputError(f"--panels must be 1 or 2, not {panels}.")
    if pairs and panels == 2:
        raise InputError("With --panels 2 each image is a pair already. Leave out --pairs.")
    size, unit = _parse_width(width)
    limits, columns = parse_band(band, size, unit), parse_columns(column)
    files = find_images(folder)
    index = FileIndex(files)
    labels = stated_labels(folder, index, counts, panels, columns)
    listed_pairs = stated_pairs(folder, index, pairs, columns) if panels == 1 else None
    settings = plain(
        {"seed": seed, "folder": folder.resolve().name, "counts": Path(counts).name if labels else counts}
        | {"panels": panels, "width": size, "unit": unit, "band": band or "2-"}
        | {"fingerprint": _fingerprint(folder, files, labels, listed_pairs)}
    )

    with run_folder(out, "audit", settings) if out is not None else nullcontext() as claimed:
        if claimed and claimed.is_finished:
            return load(claimed.path)
        with progress_bar(len(files), progress and len(files) > 500):
            survey = Survey(folder, files, panels, limits, size, band_is_absolute=bool(band and band.endswith("cpd")))
        if len(survey.left_out) == len(files):
            raise InputError(f"None of the {len(files):,} images can be measured. {files[0]}: {survey.left_out[0]}.")
        images = survey.images()
        if not labels and counts != "none":
            labels = _named_labels(files, images, counts)
        checked = check_counts(survey, images, labels)
        tables = audit_tables(survey, checked, listed_pairs, seed)
        tables["samples"], pictures = overlays(survey, tables["cues"], tables["problems"])
        facts = audit_facts(survey, checked, tables, labels, listed_pairs)
        result = Result(Result.concluded(Run("audit", settings, tables, pictures), facts, ("trends", "scores")))
        if claimed:
            result.save_in(claimed)
    return result


def _named_labels(files: Sequence[str], images: pd.DataFrame, counts: str) -> Labels | None:
    """Labels from the names of the files that were measured, with NaN for the others."""
    seen = images["count"].groupby(level=0).agg(list)
    named = labels_in_names([files[index] for index in seen.index], np.array(seen.tolist()), counts)
    if named is None:
        return None
    return Labels(pd.DataFrame(named.counts, seen.index).reindex(range(len(files))).to_numpy(), named.source)


def _fingerprint(folder: Path, files: Sequence[str], labels: Labels | None, pairs: np.ndarray | None) -> str:
    """Changes when an image or a table does, so that an old result is never taken for the new one."""
    digest = hashlib.sha256()
    if labels:
        for counts in (labels.counts, *labels.by_colour.values()):
            digest.update(counts.tobytes())
    if pairs is not None:
        digest.update(pairs.tobytes())
    for file in files:
        version = None
        if (folder / file).exists():  # a link may be broken
            status = (folder / file).stat()
            version = (status.st_size, status.st_mtime_ns)
        digest.update(repr((file, version)).encode())
    return digest.hexdigest()[:16]


def _parse_width(width: str | None) -> tuple[float | None, str]:
    if width is None:
        return None, "px"
    match = re.fullmatch(rf"{_NUMBER} *(cm|deg)", width.lower())
    if not match or not float(match[1]):
        raise InputError(f"--width {width!r} is not understood. Give the images' true width, as in 6cm or 12deg.")
    return float(match[1]), match[2]


def parse_band(band: str | None, width: float | None, unit: str) -> tuple[float, float]:
    """In cycles per image."""
    if band is None:
        return DEFAULT_BAND
    problem = f"--band {band!r} is not a band at least a cycle wide. Give LOW-HIGH, as in 2-30, 2- or 0.5-8cpd."
    match = re.fullmatch(rf"{_NUMBER}-{_NUMBER}?(cpd)?", band)
    if not match:
        raise InputError(problem)
    low, high = float(match[1]), float(match[2] or "inf")
    if match[3]:
        if unit != "deg" or not width:
            raise InputError("A band in cycles per degree needs the images' width in degrees, as in --width 12deg.")
        low, high = low * width, high * width
    if math.ceil(low) + 1 > high:
        raise InputError(problem)
    return low, high


def parse_columns(column: Mapping[str, str] | Sequence[str] | None) -> dict[str, str]:
    if isinstance(column, Mapping):
        given = dict(column)
    else:
        given = {role: name for role, _, name in (text.partition("=") for text in column or ())}
    for role in given:
        require_choice("--column role", role, ("count", "count_a", "count_b", "file_a", "file_b", *COLOUR_ROLES))
    return given
