"""Choose the images that stand for a stimulus set in its report."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from PIL import Image

from numerosity.designs.measured import file_names
from numerosity.designs.pairs import IntermixedSet, PairSet
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.results.spacing import spaced

_IN_A_ROW = 6
_SMALL_SET = 12  # a set of up to this many images is shown whole
_MOST_RATIOS = 6
_MOST_SETS = 9
_LONGER_SIDE = 320  # px


def sample_pictures(stimuli: StimulusSet) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The table and the shrunken images that the report's contact sheet is drawn from."""
    chosen = [(row, label, index) for row, (label, indices) in enumerate(_rows(stimuli)) for index in indices]
    table = pd.DataFrame(chosen, columns=["row", "set", "picture"])
    indices = table["picture"].to_numpy()
    pictures = {}
    for name, index in zip(file_names(stimuli, indices), indices, strict=True):
        image = Image.fromarray(stimuli.render([index])[0])
        image.thumbnail((_LONGER_SIDE, _LONGER_SIDE), Image.Resampling.BOX)
        pictures[name] = np.asarray(image)
    return table.assign(picture=list(pictures), title=[_title(stimuli, index) for index in indices]), pictures


def _rows(stimuli: StimulusSet) -> Iterator[tuple[str, np.ndarray]]:
    """Each row's label and images."""
    if isinstance(stimuli, PairSet):
        images_in_a_pair = 1 if isinstance(stimuli, IntermixedSet) else 2
        pairs_in_a_row = _IN_A_ROW // images_in_a_pair
        for ratio in spaced(np.unique(stimuli.pairs.ratio), _MOST_RATIOS):
            pairs = np.flatnonzero(stimuli.pairs.ratio == ratio)
            in_first_repeat = (stimuli.pairs.repeat[pairs] == 0).sum()
            pairs = spaced(pairs[: max(pairs_in_a_row, in_first_repeat)], pairs_in_a_row)
            yield f"ratio {ratio:g}", (pairs[:, None] * images_in_a_pair + np.arange(images_in_a_pair)).ravel()
    elif len(stimuli) <= _SMALL_SET:
        for first in range(0, len(stimuli), _IN_A_ROW):
            yield "", np.arange(first, min(first + _IN_A_ROW, len(stimuli)))
    else:
        rows_for_a_set = 3 if len(stimuli.set_names) == 1 else 1
        for index in spaced(np.arange(len(stimuli.set_names)), _MOST_SETS):
            for repeat in range(rows_for_a_set):
                images = np.flatnonzero((stimuli.sets == index) & (stimuli.repeats == repeat))
                yield stimuli.set_names[index], spaced(images, _IN_A_ROW)


def _title(stimuli: StimulusSet, index: int) -> str:
    count = stimuli.counts[index]
    if isinstance(stimuli, IntermixedSet):
        in_a = stimuli.pairs.take(np.array([index])).counts[0, 0]
        return f"{in_a} and {count - in_a}"
    if isinstance(stimuli, PairSet):
        return f"{'ab'[index % 2]}: {count}"
    if len(stimuli) <= _SMALL_SET:
        return f"{stimuli.set_names[stimuli.sets[index]]} {count}".strip()
    return str(count)
