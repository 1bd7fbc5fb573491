"""What each trial showed: its counts and cues, from the table's columns or from the images that it names."""

import pandas as pd

from numerosity.errors import require_choice
from numerosity.readers.trials.choices import large_is_b
from numerosity.readers.trials.cues import stated_cues, with_implied_cues
from numerosity.readers.trials.images import image_columns, measured_cues
from numerosity.readers.trials.outliers import read_counts
from numerosity.readers.trials.rows import Rows

SINGLE, PAIRED = ("",), ("_a", "_b")
"""The endings of the columns, for one array a trial and for two."""


def read_stimuli(rows: Rows, endings: tuple[str, ...], show_progress: bool) -> tuple[pd.DataFrame, list[str]]:
    """The counts and cues of the rows that show something, and the cues' names."""
    counts = _stated_counts(rows, endings)
    if counts is not None:
        rows.drop(counts.isna().any(axis=1), "no count, so not a trial")
        counts = counts.loc[rows.table.index]
    cues = rows.table[[]] if rows.options.images else stated_cues(rows, counts, endings)
    if counts is None:
        for name in image_columns(rows):
            rows.drop(~rows.is_filled(name), "no image, so not a trial")
    if counts is None or (cues.columns.empty and rows.options.cues != []):
        measured = measured_cues(rows, endings, show_progress)
        if measured is not None:
            counts, cues = _with_measured(rows, counts, measured, endings)
    if counts is None:
        rows.need(f"count{endings[0]}", rows.is_numeric)  # stops, and says how to name it
    assert counts is not None
    cues = with_implied_cues(cues.loc[rows.table.index], counts, rows.notes)
    return counts.join(cues), _cue_names(cues, endings)


def _cue_names(cues: pd.DataFrame, endings: tuple[str, ...]) -> list[str]:
    return [name.removesuffix(endings[0]) for name in cues if name.endswith(endings[0])]


def _stated_counts(rows: Rows, endings: tuple[str, ...]) -> pd.DataFrame | None:
    roles = [f"count{ending}" for ending in endings]
    if any(rows.find(role, rows.is_numeric) for role in roles):
        return pd.DataFrame({role: read_counts(rows, rows.need(role, rows.is_numeric)) for role in roles})
    if endings == SINGLE or not (rows.find("small", rows.is_numeric) and rows.find("large", rows.is_numeric)):
        return None
    counts = pd.DataFrame({role: read_counts(rows, rows.used[role]) for role in ("small", "large")})
    rows.refuse(counts["small"] > counts["large"], rows.used["small"], f"a number up to {rows.used['large']}")
    is_on_b = large_is_b(rows)
    small, large = (counts.loc[is_on_b.index, role] for role in ("small", "large"))
    return pd.DataFrame({"count_a": small.where(is_on_b, large), "count_b": large.where(is_on_b, small)})


def _with_measured(
    rows: Rows, counts: pd.DataFrame | None, measured: pd.DataFrame, endings: tuple[str, ...]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    count_names = [f"count{ending}" for ending in endings]
    if counts is None:
        counts = measured[count_names]
    if endings == PAIRED:
        # Two colours in one image come in the order of their names, which need not be that of the table.
        swapped = measured.rename(columns=lambda name: name[:-1] + ("a" if name.endswith("b") else "b"))
        measured = max(measured, swapped, key=lambda table: (table[count_names] == counts).all(axis=1).sum())
    disagrees = ((measured[count_names] != counts) & measured[count_names].notna()).any(axis=1)
    if disagrees.any():
        rows.notes.append(
            f"In {disagrees.sum():,} rows the table's count, which is used, is not that in the pixels. Try audit."
        )
    available = _cue_names(measured.drop(columns=count_names), endings)
    for cue in rows.options.cues or ():
        require_choice("cue", cue, available)
    return counts, measured[[cue + ending for cue in rows.options.cues or available for ending in endings]]
