"""A user's stimuli as measured cards and their pairs: from a folder, a table, a design or a preset."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from numerosity.analysis.confounds import any_pairs
from numerosity.api.audit import audit, parse_band, parse_columns
from numerosity.cues.image_files import find_images
from numerosity.designs.building import build
from numerosity.designs.load import DesignLike, preset_names, read_design
from numerosity.designs.measured import measured_tables
from numerosity.designs.samples import sample_pictures
from numerosity.errors import InputError, names_in, require_choice, suggestion
from numerosity.readers.columns import column_key
from numerosity.readers.image_labels import FileIndex, stated_pairs
from numerosity.readers.image_table import read_image_table
from numerosity.readers.tables import TABLE_ENDINGS as ENDINGS
from numerosity.results.cues import LENGTH_POWER, MEASURED_COLUMNS
from numerosity.results.spacing import spaced
from numerosity.settings import Settings
from numerosity.tasks.conditioning import Conditioning

Samples = tuple[pd.DataFrame, dict[str, np.ndarray]]
# Power grows with the number of pixels. The amplitude of sharp edges falls as f^-1.5, and its mean as 1/√width.
_WIDTH_POWER = LENGTH_POWER | {"spatial_frequency": 2, "spatial_frequency_full": 2, "spectral_amplitude": -0.5}


class Reading(Settings):
    """How to read folders. `counts`, `panels` and `column` are as for `audit`."""

    counts: str | Path = "auto"
    panels: Literal[1, 2] = 1
    column: str | list[str] | dict[str, str] = ""
    equally_wide: bool = True  # images of different sizes are shown at one width, not pixel for pixel


@dataclass(frozen=True)
class CardSet:
    name: str
    cards: pd.DataFrame  # file, the cues, and the image's width in pixels
    pairs: np.ndarray  # (pairs, 2) rows of `cards`
    pairing: str  # in words
    samples: Samples
    problems: tuple[str, ...] = ()


def band_of(settings: Conditioning) -> tuple[float, float]:
    if settings.band.endswith("cpd"):
        raise InputError("The bee's band is in cycles per image. Multiply each end by the images' width in degrees.")
    with _as_settings():
        return parse_band(settings.band, None, "px")


def read_card_sets(
    sources: Sequence[DesignLike], reading: Reading, settings: Conditioning, seed: int, progress: bool
) -> list[CardSet]:
    """A source that is named twice is measured once. No two that differ share a name."""
    band, found = band_of(settings), list[CardSet]()
    for place, source in enumerate(sources):
        if source in sources[:place]:
            found.append(found[sources.index(source)])
            continue
        path = Path(source).expanduser() if isinstance(source, str | Path) else None
        if path and (path.is_dir() or path.suffix.lower() in ENDINGS):
            with _as_settings():
                own = _from_files(path, reading, settings.band, seed, progress)
        elif path and not path.is_file() and str(source) not in preset_names():
            raise InputError(
                f"{source} is no folder, table, design file or preset.{suggestion(str(source), preset_names())} "
                f"The presets are: {', '.join(preset_names())}."
            )
        else:
            own = _from_design(path if path and path.is_file() else source, path.stem if path else "design", band, seed)
        if not len(own.pairs):
            raise InputError(f"{source} has no two images with different counts, and no table of pairs. Add either.")
        found.append(replace(own, name=f"{own.name} ({place + 1})") if own.name in [one.name for one in found] else own)
    return found


def at_one_width(cards: pd.DataFrame) -> pd.DataFrame:
    """The cues that the cards would have if all were as wide as the first."""
    zoom = cards["width"].iloc[0] / cards["width"]
    return cards.assign(**{cue: cards[cue] * zoom**power for cue, power in _WIDTH_POWER.items()})


def joined_samples(parts: Mapping[str, Samples], one_row_each: bool = False) -> Samples:
    """One contact sheet from several. A source with a single row has its name beside it."""
    tables, pictures = [], dict[str, np.ndarray]()
    for place, (name, (table, own)) in enumerate(parts.items()):
        if one_row_each:
            is_paired = table["title"].iloc[0].startswith("a: ")
            rows = np.arange(len(table))
            table = table.iloc[rows[:6] if is_paired else spaced(rows, 6)].assign(row=0)
        if table["row"].nunique() == 1:
            table = table.assign(set=name.replace("/", "/ "))
        pictures |= {f"{place}-{key}": own[key] for key in table["picture"]}
        tables.append(table.assign(row=f"{place}-" + table["row"].astype(str), picture=f"{place}-" + table["picture"]))
    return pd.concat(tables, ignore_index=True), pictures


@contextmanager
def _as_settings() -> Iterator[None]:
    """The options that `audit` names in its messages are settings here."""
    try:
        yield
    except InputError as error:
        message = str(error).replace("=NAME --column ", "=NAME,").replace(", 2- or 0.5-8cpd", " or 2-")
        raise InputError(re.sub(r"--(counts|column|panels|band)\b ?", r"--set \1=", message)) from None


def _any_two(images: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, np.ndarray, str]:
    pairs = any_pairs(images["count"].to_numpy(), np.random.default_rng(seed))
    return images, pairs, "any two images with different counts"


def _from_design(source: DesignLike, name: str, band: tuple[float, float], seed: int) -> CardSet:
    """These are the images that `generate` gives, whatever the seed of the bees."""
    design, names = read_design(source), ["file", *MEASURED_COLUMNS]
    stimuli = build(design, design.seed)
    tables = measured_tables(stimuli, band=band)
    if "pairs" in tables:
        sides = [tables["pairs"][[f"{own}_{side}" for own in names]].set_axis(names, axis=1) for side in "ab"]
        cards = pd.concat(sides, ignore_index=True)
        pairs, pairing = np.arange(len(cards)).reshape(2, -1).T, "the design's pairs"
    else:
        cards, pairs, pairing = _any_two(tables["stimuli"][names], seed)
    return CardSet(name, cards.assign(width=stimuli.width), pairs, pairing, sample_pictures(stimuli))


def _from_files(path: Path, reading: Reading, band: str, seed: int, progress: bool) -> CardSet:
    """A table stands for the images that it names, which lie in its folder or below."""
    columns = parse_columns(names_in(reading.column) if isinstance(reading.column, str) else reading.column)
    folder = path if path.is_dir() else path.parent
    index = FileIndex(find_images(folder))
    of_counts = not path.is_dir() and (reading.panels == 2 or read_image_table(path, index)[1].shape[1] == 1)
    own_tables = [own for own in sorted(folder.iterdir()) if own.name.lower() in [f"pairs{end}" for end in ENDINGS]]
    table = next(iter(own_tables), None) if path.is_dir() else path
    listed = stated_pairs(folder, index, table, columns) if table and not of_counts and reading.panels == 1 else None
    # An image that is paired with itself holds both sides, in two colours.
    has_pairs = listed is not None and bool((listed[:, 0] != listed[:, 1]).any())
    stated = _counts_in_pairs(table, index, listed, columns) if table and listed is not None and has_pairs else {}
    result = audit(
        folder,
        counts=path if of_counts else reading.counts,
        panels=reading.panels,
        column={
            role: name for role, name in columns.items() if role == "count" or (reading.panels == 2 and "count" in role)
        },
        band=band,
        seed=seed,
        progress=progress,
    )
    images, colours = result.tables["cues"], result.tables.get("colours", pd.DataFrame())
    labels = images["file"].map(stated).astype(float).fillna(images["label"])
    images = images.assign(label=labels, seen=images["count"], count=labels.fillna(images["count"]).astype(int))
    images = images[labels.notna().groupby(images["file"]).transform("all")] if of_counts else images

    problems = []
    if reading.panels == 2:
        cards, pairs, pairing = images, np.arange(len(images)).reshape(-1, 2), "the two panels of each image"
    elif listed is not None and has_pairs:
        rows = pd.Index(images["file"]).get_indexer(np.append(index.files, "")[listed.ravel()]).reshape(-1, 2)
        if lost := (rows < 0).any(axis=1).sum():
            problems.append(f"{lost:,} listed pairs lack a readable image, and are left out.")
        if table and not stated and labels.isna().all() and read_image_table(table, index)[0].shape[1] > 2:
            problems.append(
                f"{table.name} has no count_a and count_b, so counts are from the pixels. To use its own, add "
                "--set column=count_a=NAME,count_b=NAME."
            )
        used, pairs = np.unique(rows[(rows >= 0).all(axis=1)], return_inverse=True)
        images = cards = images.iloc[used]
        pairs, pairing = pairs.reshape(-1, 2), "the listed pairs"
    elif len(colours) > len(images) and (listed is not None or labels.isna().all()):
        cards, pairs, pairing = colours, np.arange(len(colours)).reshape(-1, 2), "the two colours of each image"
    else:
        cards, pairs, pairing = _any_two(images, seed)
    widths = images.drop_duplicates("file").set_index("file")["width"]
    return CardSet(
        path.resolve().name,
        cards[["file", *MEASURED_COLUMNS]].assign(width=cards["file"].map(widths)).reset_index(drop=True),
        pairs,
        pairing,
        (result.tables["samples"], result.run.pictures),
        (*problems, *_problems(images, result.summary["left_out"])),
    )


def _counts_in_pairs(path: Path, index: FileIndex, listed: np.ndarray, columns: Mapping[str, str]) -> dict[str, float]:
    """Each file's intended count, if the table of pairs has `count_a` and `count_b`."""
    table, found = read_image_table(path, index)
    keys, counts = [column_key(name) for name in table.columns], dict[str, float]()
    for files, role in zip(listed.T, ("count_a", "count_b"), strict=True):
        if (key := column_key(columns.get(role, role))) not in keys:
            if role in columns:
                require_choice("column", columns[role], table.columns)
            continue
        named = next(own for _, own in found.items() if np.array_equal(own[own >= 0], files[files >= 0]))
        cells = table.iloc[:, keys.index(key)][named >= 0]
        cells = cells[cells != ""]
        for row, value in pd.to_numeric(cells.str.replace(",", "."), errors="coerce").items():
            if not (value >= 0 and value % 1 == 0):
                raise InputError(f"{path}, row {row}: the count {cells[row]!r} is not a whole number. Correct it.")
            if counts.setdefault(file := index.files[named[row]], value) != value:
                raise InputError(f"{path}, row {row}: {file} already has another count. Keep one.")
    return counts


def _problems(images: pd.DataFrame, left_out: int) -> Iterator[str]:
    if left_out:
        yield f"{left_out:,} files could not be measured."
    if wrong := (images["count"] != images["seen"]).sum():
        yield f"In {wrong:,} images the stated count, which decides the reward, differs from that in the pixels."
    if touching := (images["label"].isna() & (images["touching"] > 0)).sum():
        yield f"In {touching:,} images without a stated count, items may touch and be counted as one."
