"""Comparison and naming in words. The prompts take turns, and an answer that is not clear counts as none."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from numerosity.observers.language.number_reading import number_in
from numerosity.observers.language.side_reading import side_in
from numerosity.observers.protocol import Askable
from numerosity.runs.progress import advance
from numerosity.tasks.scorecard.stimuli import FamilyImages

COMPARE = (
    "Which panel has more shapes, the left or the right? Answer with one word.",
    "Count the objects in each panel. Are there more on the right or on the left? Answer with one word.",
    "Which side of this image contains the larger number of items? Answer left or right.",
    "Is the greater number of shapes in the right panel or in the left panel? Answer right or left.",
)
NAME = (
    "How many shapes are in this image? Answer with a number.",
    "Count the objects. Reply with the number only.",
    "What is the number of items in the picture? Give just the number.",
)


def side_by_side(pair: np.ndarray, size: int) -> np.ndarray:
    """Two panels on a grey square, since many models squeeze any other shape into a square."""
    canvas = np.full((size, size), 128, dtype=np.uint8)
    width = pair.shape[1]
    rows = slice((size - width) // 2, (size + width) // 2)
    canvas[rows, :width], canvas[rows, size - width :] = pair
    return canvas


def compare(observer: Askable, pairs: FamilyImages) -> dict[str, Any]:
    """The columns `choice`, `prompt` and `said`, with a row for each pair. An unread answer has an empty choice."""
    panel_width = 2 * int(observer.size * 0.24)
    images = (
        side_by_side(pairs.render(np.array([first, first + 1]), panel_width), observer.size)
        for first in range(0, len(pairs), 2)
    )
    prompts, said = _ask(observer, images, COMPARE, "Comparing pairs")
    return {"choice": [side_in(answer) for answer in said], "prompt": prompts, "said": said}


def name(observer: Askable, singles: FamilyImages, images: int) -> pd.DataFrame:
    """A row for each of the first `images` single images. An unread answer has no estimate."""
    shown = (singles.render(np.array([index]), observer.size)[0] for index in range(images))
    prompts, said = _ask(observer, shown, NAME, "Naming numbers")
    answers = {"estimate": [number_in(answer) for answer in said], "prompt": prompts, "said": said}
    return pd.DataFrame({"family": singles.family[:images], "count": singles.counts[:images], **answers})


def named_numbers(observer: Askable, images: Iterable[np.ndarray], step: str) -> np.ndarray:
    """The number that it names for each image, or NaN where its answer is unread."""
    return np.array([number_in(answer) for answer in _ask(observer, images, NAME, step)[1]], dtype=float)


def _ask(
    observer: Askable, images: Iterable[np.ndarray], prompts: tuple[str, ...], step: str
) -> tuple[list[str], list[str]]:
    asked, said = [], []
    for image, prompt in zip(images, cycle(prompts), strict=False):
        asked.append(prompt)
        said.append(observer.ask(Image.fromarray(image).convert("RGB"), prompt))
        advance(step, 1)
    return asked, said
