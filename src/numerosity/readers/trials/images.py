"""Measure the counts and cues of the images that a table of trials names."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from numerosity.errors import InputError
from numerosity.readers.file_index import FileIndex
from numerosity.readers.trials.rows import Rows
from numerosity.results.cues import MEASURED_COLUMNS
from numerosity.runs.progress import progress
from numerosity.wording import some

if TYPE_CHECKING:
    from numerosity.cues.measure_folder import Survey


def image_columns(rows: Rows) -> list[str]:
    """The columns of image files: two, one or none."""

    def holds_images(name: str) -> bool:
        texts = rows.labels(name).cat.categories
        return bool(rows.options.images or texts.str.contains(r"(?i)\.(?:png|jpe?g|bmp|tiff?|gif|webp)$").any())

    names = [rows.find(role, holds_images) for role in ("file_a", "file_b")]
    if not all(names):
        names = [rows.find("file", holds_images)]
    return [name for name in names if name]


def measured_cues(rows: Rows, endings: tuple[str, ...], show_progress: bool) -> pd.DataFrame | None:
    """`count` and every cue, with each of the endings. None if the images are not beside the table."""
    file_columns = [rows.labels(name, ignore_case=False) for name in image_columns(rows)]
    names = sorted({name for column in file_columns for name in column.cat.categories} - {""})
    located = _in_given_folder(rows, names) if rows.options.images else _beside_table(rows, names)
    if located is None:
        return None
    folder, files = located
    survey = _measure(folder, files, rows.options.panels, show_progress)
    images = survey.images()
    arrays = [images[images["panel"] == panel] for panel in "ab"[: rows.options.panels]]
    names_one_image = len(file_columns) == 1 or file_columns[0].astype(object).equals(file_columns[1].astype(object))
    if len(endings) == 2 and len(arrays) == 1 and names_one_image:
        colours = survey.colours()
        if len(colours) < 2 * len(files) or colours["colour"].nunique() != 2:
            raise InputError("Each row names one image for two arrays. If they lie side by side, give --panels 2.")
        arrays = [array for _, array in colours.groupby("colour")]
    sides = []
    for side, ending in enumerate(endings):
        file_column, array = file_columns[side % len(file_columns)], arrays[side % len(arrays)]
        by_name = array[list(MEASURED_COLUMNS)].set_axis(names).reindex(file_column.cat.categories)
        sides.append(by_name.iloc[file_column.cat.codes].set_axis(file_column.index).add_suffix(ending))
    rows.notes.append(f"The cues were measured from {len(files):,} images.")
    return pd.concat(sides, axis=1)


def _measure(folder: Path, files: list[str], panels: int, show_progress: bool) -> "Survey":
    # Imported here, since most tables name no images.
    from numerosity.cues.measure_folder import Survey
    from numerosity.cues.spectrum import DEFAULT_BAND

    with progress(len(files), show_progress and len(files) > 500):
        survey = Survey(folder, files, panels, DEFAULT_BAND, None, band_is_absolute=False)
    unmeasured = survey.left_out | survey.doubtful
    if unmeasured:
        place, reason = next(iter(unmeasured.items()))
        raise InputError(
            f"{folder / files[place]} cannot be measured: {reason}. Replace it, or drop its rows with --where."
        )
    return survey


def _in_given_folder(rows: Rows, names: list[str]) -> tuple[Path, list[str]]:
    from numerosity.cues.image_files import find_images

    if not names:
        raise InputError(f"--images needs a column of file names. {rows.columns_sentence} Give --column file=NAME.")
    folder = Path(str(rows.options.images)).expanduser()
    index = FileIndex(find_images(folder))
    missing = [name for name in names if index.find(name) < 0]
    if missing:
        raise InputError(f"{folder} has no image, or several, for {some(missing, 3)}. Give the folder with them all.")
    return folder, [index.files[index.find(name)] for name in names]


def _beside_table(rows: Rows, names: list[str]) -> tuple[Path, list[str]] | None:
    if not names:
        return None
    files = [name.replace("\\", "/") for name in names]
    if rows.folder:
        # PsychoPy saves its data one folder below the experiment.
        for folder in (rows.folder, rows.folder / "images", rows.folder.parent):
            if all((folder / file).is_file() for file in files):
                return folder, files
    rows.notes.append("The images that the table names are not all beside it. To measure them, give --images DIR.")
    return None
