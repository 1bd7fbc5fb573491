"""Show a stimulus set to a recordable observer, batch by batch, and pick examples of it for the report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from numerosity.designs.stimulus_set import StimulusSet
from numerosity.observers.protocol import Recordable, require_finite
from numerosity.runs.progress import advance
from numerosity.tasks.protocol import Example, Examples

_EXAMPLE_NUMEROSITIES = [0, 2, 4, 6, 9, -1]  # places among a set's numerosities
_MEASURED_REPEATS = 10


@dataclass(frozen=True)
class Batch:
    """Responses by layer, with each image's index in the set, and its numerosity and set as indices."""

    responses: Mapping[str, np.ndarray]
    indices: np.ndarray
    numerosity: np.ndarray
    in_set: np.ndarray
    repeat: np.ndarray


def show(observer: Recordable, stimuli: StimulusSet, step: str, repeats: range | None = None) -> Iterator[Batch]:
    """Images of one cell come together, so that their sums are updated while still in the cache."""
    order = np.lexsort((stimuli.sets, stimuli.counts))
    if repeats is not None:
        order = order[(stimuli.repeats[order] >= repeats.start) & (stimuli.repeats[order] < repeats.stop)]
    numerosities = np.unique(stimuli.counts)
    size = observer.batch_size
    for chunk in stimuli.chunks(order, multiple=size):
        images = stimuli.render(chunk)
        for start in range(0, len(images), size):
            responses = observer.record(images[start : start + size])
            for name, values in responses.items():
                require_finite(name, values)
            indices = chunk[start : start + size]
            numerosity = np.searchsorted(numerosities, stimuli.counts[indices])
            yield Batch(responses, indices, numerosity, stimuli.sets[indices], stimuli.repeats[indices])
            advance(step, len(indices))


def examples_of(task: str, stimuli: StimulusSet) -> Examples:
    """A few images of each set, and the cues of the first ten of each set and numerosity."""
    set_names = np.array(stimuli.set_names)[stimuli.sets]
    numerosities = np.unique(stimuli.counts)[_EXAMPLE_NUMEROSITIES]
    chosen = np.flatnonzero((stimuli.repeats == 0) & np.isin(stimuli.counts, numerosities))
    images = []
    for index, image in zip(chosen, stimuli.render(chosen), strict=True):
        set_name, count = set_names[index], stimuli.counts[index]
        images.append(Example(task, stimuli.sets[index], set_name, str(count), f"{set_name}-{count}", image))
    measured = np.flatnonzero(stimuli.repeats < _MEASURED_REPEATS)
    return Examples(images, {"stimulus_cues": stimuli.cues(measured).assign(task=task, set=set_names[measured])})
