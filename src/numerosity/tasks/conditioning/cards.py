"""A user's stimuli as measured cards and their pairs: from a folder, a table, a design or a preset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from numerosity.analysis.confounds import any_pairs
from numerosity.cues.measure_folder import Survey
from numerosity.cues.spectrum import parse_band
from numerosity.designs.building import build
from numerosity.designs.load import DesignLike, preset_names, read_design
from numerosity.designs.measured import measured_tables
from numerosity.designs.samples import sample_pictures
from numerosity.errors import InputError, suggestion
from numerosity.readers.cards import CardFiles, CardOptions, ListedPairs, read_card_files
from numerosity.readers.colour_labels import labels_of_colours
from numerosity.readers.tables import TABLE_ENDINGS
from numerosity.results.cues import MEASURED_COLUMNS, ZOOM_POWER
from numerosity.runs.progress import progress
from numerosity.tasks.audit.checks import check_counts
from numerosity.tasks.audit.samples import overlays
from numerosity.tasks.conditioning import Conditioning
from numerosity.tasks.conditioning.contact_sheets import CardSheet
from numerosity.wording import some

_COLUMNS = ["file", *MEASURED_COLUMNS]
_IMAGES_FOR_A_PROGRESS_BAR = 500


@dataclass(frozen=True)
class CardSet:
    name: str
    cards: pd.DataFrame  # file, the cues, and the image's width in pixels
    pairs: np.ndarray  # (pairs, 2) rows of `cards`
    pairing: str  # in words
    sheet: CardSheet
    problems: tuple[str, ...] = ()


class _PairedCards(NamedTuple):
    cards: pd.DataFrame
    pairs: np.ndarray
    pairing: str


def band_of(settings: Conditioning) -> tuple[float, float]:
    """In cycles per image."""
    if settings.band.endswith("cpd"):
        raise InputError("The bee's band is in cycles per image. Multiply each end by the images' width in degrees.")
    try:
        return parse_band(settings.band, None, "px")
    except InputError:
        raise InputError(
            f"The setting band cannot be {settings.band!r}. Give LOW-HIGH, at least a cycle wide, as in 2-30 or 2-."
        ) from None


def read_card_sets(
    sources: Sequence[DesignLike], options: CardOptions, band: tuple[float, float], seed: int, show_progress: bool
) -> list[CardSet]:
    """A source that is named twice is measured once. No two that differ share a name."""
    card_sets: list[CardSet] = []
    for place, source in enumerate(sources):
        if source in sources[:place]:
            card_sets.append(card_sets[sources.index(source)])
            continue
        card_set = _read_source(source, options, band, seed, show_progress)
        if not len(card_set.pairs):
            raise InputError(f"{source} has no two images with different counts, and no table of pairs. Add either.")
        if any(earlier.name == card_set.name for earlier in card_sets):
            card_set = replace(card_set, name=f"{card_set.name} ({place + 1})")
        card_sets.append(card_set)
    return card_sets


def at_one_width(cards: pd.DataFrame) -> pd.DataFrame:
    """The cues that the cards would have if all were as wide as the first."""
    zoom = cards["width"].iloc[0] / cards["width"]
    return cards.assign(**{cue: cards[cue] * zoom**power for cue, power in ZOOM_POWER.items()})


def _read_source(
    source: DesignLike, options: CardOptions, band: tuple[float, float], seed: int, show_progress: bool
) -> CardSet:
    if not isinstance(source, str | Path):
        return _from_design(source, "design", band, seed)
    path = Path(source).expanduser()
    if path.is_dir() or path.suffix.lower() in TABLE_ENDINGS:
        return _from_files(path, options, band, seed, show_progress)
    if path.is_file():
        return _from_design(path, path.stem, band, seed)
    if str(source) in preset_names():
        return _from_design(source, path.stem, band, seed)
    raise InputError(
        f"{source} is no folder, table, design file or preset.{suggestion(str(source), preset_names())} "
        f"The presets are: {', '.join(preset_names())}."
    )


def _from_design(source: DesignLike, name: str, band: tuple[float, float], seed: int) -> CardSet:
    """These are the images that `generate` gives, whatever the seed of the bees."""
    design = read_design(source)
    stimuli = build(design, design.seed)
    tables = measured_tables(stimuli, band=band)
    if "pairs" in tables:
        sides = [
            tables["pairs"][[f"{column}_{side}" for column in _COLUMNS]].set_axis(_COLUMNS, axis=1) for side in "ab"
        ]
        cards = pd.concat(sides, ignore_index=True)
        pairs, pairing = np.arange(len(cards)).reshape(2, -1).T, "the design's pairs"
    else:
        cards, pairs, pairing = _any_two(tables["stimuli"][_COLUMNS], seed)
    return CardSet(name, cards.assign(width=stimuli.width), pairs, pairing, CardSheet(*sample_pictures(stimuli)))


def _from_files(path: Path, options: CardOptions, band: tuple[float, float], seed: int, show_progress: bool) -> CardSet:
    source = read_card_files(path, options)
    survey = _measure(source, options.panels, band, show_progress)
    measured = survey.images()
    labels = source.labels(measured)
    checked = check_counts(survey, measured, labels)
    images = _chosen_images(checked.images, source)
    listed = source.listed_pairs
    colours = survey.colours()
    is_unlabelled = images["label"].isna().all()
    most_have_two_colours = len(colours) > len(images)

    problems: list[str] = []
    if options.panels == 2:
        paired = _PairedCards(images, _row_by_row(images), "the two panels of each image")
    elif listed and not listed.are_within_images:
        paired = _listed(images, listed)
        problems += _problems_of_list(listed, len(paired.pairs), is_unlabelled)
    elif most_have_two_colours and (listed or is_unlabelled):
        colours = _with_labels(colours, labels_of_colours(colours, labels.by_colour if labels else {}))
        paired = _PairedCards(colours, _row_by_row(colours), "the two colours of each image")
    else:
        paired = _any_two(images, seed)

    _refuse_doubtful_counts(survey, paired.cards, checked.images)
    if survey.left_out:
        problems.append(f"{len(survey.left_out):,} files could not be measured.")
    differing = paired.cards.loc[paired.cards["count"] != paired.cards["measured_count"], "file"].nunique()
    if differing:
        problems.append(
            f"In {differing:,} images the stated count, which decides the reward, differs from that in the pixels."
        )
    cards = paired.cards[[*_COLUMNS, "width"]].reset_index(drop=True)
    sheet = CardSheet(*overlays(survey, checked.images.reset_index(drop=True), checked.problems))
    return CardSet(path.resolve().name, cards, paired.pairs, paired.pairing, sheet, tuple(problems))


def _measure(source: CardFiles, panels: int, band: tuple[float, float], show_progress: bool) -> Survey:
    files = source.files
    with progress(len(files), show_progress and len(files) > _IMAGES_FOR_A_PROGRESS_BAR):
        survey = Survey(source.folder, files, panels, band, None, False)
    if len(survey.left_out) == len(files):
        raise InputError(f"None of the {len(files):,} images can be measured. {files[0]}: {survey.left_out[0]}.")
    return survey


def _chosen_images(images: pd.DataFrame, source: CardFiles) -> pd.DataFrame:
    """With their labels. The counts in a table of pairs override any other."""
    labels = images["label"]
    if source.listed_pairs:
        labels = images["file"].map(source.listed_pairs.counts).astype(float).fillna(labels)
    images = _with_labels(images, labels.to_numpy())
    if source.only_labelled:
        return images[labels.notna().groupby(level=0).transform("all")]
    return images


def _with_labels(cards: pd.DataFrame, labels: np.ndarray) -> pd.DataFrame:
    """`count` becomes the stated count where there is one."""
    counts = np.where(np.isnan(labels), cards["count"], labels).astype(int)
    return cards.assign(label=labels, measured_count=cards["count"], count=counts)


def _refuse_doubtful_counts(survey: Survey, cards: pd.DataFrame, checked_images: pd.DataFrame) -> None:
    """The count decides the reward, so a wrong one would teach the bees the wrong thing."""
    # An image of two colours is no longer doubtful once a stated total has confirmed its count.
    in_doubt = checked_images.index[checked_images["doubtful"]]
    doubtful_files = cards.index[cards["label"].isna()].intersection(in_doubt)
    if doubtful_files.empty:
        return
    first, *others = doubtful_files
    message = f"The count of {survey.folder / survey.files[first]} is in doubt: {survey.doubtful[first]}."
    if others:
        message += f" Also in doubt: {some(survey.files[place] for place in others)}."
    raise InputError(
        f"{message} The count decides the reward, so remove the image, or state its count in a table: as `count` "
        "beside `file`, as `count_a` and `count_b` for a pair, or for each colour, as in `count_blue`."
    )


def _any_two(images: pd.DataFrame, seed: int) -> _PairedCards:
    pairs = any_pairs(images["count"].to_numpy(), np.random.default_rng(seed))
    return _PairedCards(images, pairs, "any two images with different counts")


def _row_by_row(cards: pd.DataFrame) -> np.ndarray:
    """Rows 0 and 1 are a pair, then rows 2 and 3, and so on."""
    return np.arange(len(cards)).reshape(-1, 2)


def _listed(images: pd.DataFrame, listed: ListedPairs) -> _PairedCards:
    """Only the pairs with two measured images, and only the images in those."""
    rows = images.index.get_indexer(listed.files.ravel()).reshape(-1, 2)
    used_rows, pairs = np.unique(rows[(rows >= 0).all(axis=1)], return_inverse=True)
    return _PairedCards(images.iloc[used_rows], pairs.reshape(-1, 2), "the listed pairs")


def _problems_of_list(listed: ListedPairs, usable_pairs: int, is_unlabelled: bool) -> Iterator[str]:
    lost = len(listed.files) - usable_pairs
    if lost:
        yield f"{lost:,} listed pairs lack a readable image, and are left out."
    if is_unlabelled and listed.has_other_columns:
        yield (
            f"{listed.table_name} has no count_a and count_b, so counts are from the pixels. To use its own, add "
            "--set column=count_a=NAME,count_b=NAME."
        )
