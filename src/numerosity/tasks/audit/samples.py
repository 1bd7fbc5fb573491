"""Pictures that let a user check what an audit took for items."""

from itertools import pairwise

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from numerosity.cues.contours import trace
from numerosity.cues.image_files import read_pixels, to_image
from numerosity.cues.measure_folder import Survey
from numerosity.cues.segment import segment
from numerosity.report.style import short
from numerosity.results.spacing import spaced

_MOST_PICTURES = 12
_MOST_UNUSUAL = 8  # of those
_PICTURES_IN_A_ROW = 4
_LONGER_SIDE = 480  # px
_BEHIND_TRANSPARENCY = "#b0b0b0"
_OUTLINE_COLOUR = "#ff00d0"


def overlays(survey: Survey, cues: pd.DataFrame, problems: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Each kind of problem and of thing set aside is shown, and then a spread of the counts."""
    counts = cues.groupby("file", sort=False)["count"]
    candidates = [*problems.groupby("problem").head(2)["file"], *cues.groupby("set_aside")["file"].first()]
    unusual = [file for file in dict.fromkeys(candidates) if file in counts.groups][:_MOST_UNUSUAL]
    others = cues.loc[~cues["file"].isin(unusual)].sort_values("count", kind="stable")["file"].unique()
    files = [*unusual, *spaced(np.array(others), _MOST_PICTURES - len(unusual))]
    pictures = {f"overlay-{place}": _overlay(survey, file) for place, file in enumerate(files)}
    titles = [f"{short(file, 24)}\n{' and '.join(map(str, counts.get_group(file)))}" for file in files]
    rows = np.arange(len(files)) // _PICTURES_IN_A_ROW
    return pd.DataFrame({"row": rows, "set": "", "title": titles, "picture": list(pictures)}), pictures


def _overlay(survey: Survey, file: str) -> np.ndarray:
    """The image, with a line around everything that was taken for an item."""
    pixels, is_lossy = read_pixels(survey.folder / file)
    ink = segment(pixels, is_lossy, survey.constant_marks).ink
    points, starts = trace((ink / 255).astype(np.float32))
    scale = _LONGER_SIDE / max(pixels.shape[:2])
    size = (max(round(pixels.shape[1] * scale), 1), max(round(pixels.shape[0] * scale), 1))
    resized = to_image(pixels).resize(size, Image.Resampling.BILINEAR).convert("RGBA")
    picture = Image.alpha_composite(Image.new("RGBA", size, _BEHIND_TRANSPARENCY), resized).convert("RGB")
    pen = ImageDraw.Draw(picture)
    for start, stop in pairwise(starts):
        contour = points[start:stop] * scale - 0.5  # Pillow puts a pixel's centre at whole numbers
        pen.line(np.vstack([contour, contour[:1]]).ravel().tolist(), _OUTLINE_COLOUR, width=3)
    return np.asarray(picture)
