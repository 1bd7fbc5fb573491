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

_SHOWN, _SIDE, _COLUMNS = 12, 480, 4


def overlays(survey: Survey, cues: pd.DataFrame, problems: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """Each kind of problem and of thing set aside is shown, and then a spread of the counts."""
    odd = [*problems.groupby("problem").head(2)["file"], *cues.groupby("set_aside")["file"].first()]
    counts = cues.groupby("file", sort=False)["count"]
    odd = [file for file in dict.fromkeys(odd) if file in counts.groups][: _SHOWN - 4]
    rest = cues.loc[~cues["file"].isin(odd)].sort_values("count", kind="stable")["file"].unique()
    files = [*odd, *spaced(np.array(rest), _SHOWN - len(odd))]
    pictures = {f"overlay-{place}": _overlay(survey, file) for place, file in enumerate(files)}
    titles = [f"{short(file, 24)}\n{' and '.join(map(str, counts.get_group(file)))}" for file in files]
    rows = np.arange(len(files)) // _COLUMNS
    return pd.DataFrame({"row": rows, "set": "", "title": titles, "picture": list(pictures)}), pictures


def _overlay(survey: Survey, file: str) -> np.ndarray:
    pixels, is_lossy = read_pixels(survey.folder / file)
    ink = segment(pixels, is_lossy, survey.constant_marks).ink
    points, starts = trace((ink / 255).astype(np.float32))
    scale = _SIDE / max(pixels.shape[:2])
    size = (max(round(pixels.shape[1] * scale), 1), max(round(pixels.shape[0] * scale), 1))
    shown = to_image(pixels).resize(size, Image.Resampling.BILINEAR).convert("RGBA")
    picture = Image.alpha_composite(Image.new("RGBA", size, "#b0b0b0"), shown).convert("RGB")
    pen = ImageDraw.Draw(picture)
    for start, stop in pairwise(starts):
        contour = points[start:stop] * scale - 0.5
        pen.line(np.vstack([contour, contour[:1]]).ravel().tolist(), "#ff00d0", 3)
    return np.asarray(picture)
