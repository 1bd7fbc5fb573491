"""A few thousand numbers for each image and layer: what a readout sees of an observer's responses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from numerosity.kernels import kernel
from numerosity.observers.protocol import Layer, Recordable, require_finite
from numerosity.runs.progress import advance
from numerosity.tasks.scorecard.stimuli import Shown

MOST_FEATURES = 2048
RANDOM_ABLATIONS = 3


@dataclass(frozen=True)
class Features:
    whole: np.ndarray  # (images, features)
    parts: np.ndarray  # the share of that which comes from the selective units, and from as many random ones


def record_features(
    observer: Recordable, shown: Shown, step: str, selective: Mapping[str, np.ndarray], seed: int
) -> dict[str, Features]:
    """`selective` has, for the layers that are to be ablated, their selective units."""
    plans = {layer.name: _plan(layer, selective.get(layer.name), seed) for layer in observer.layers}
    sums = {
        name: np.zeros((len(groups), len(shown), groups[0][1].max() + 1), np.float32) for name, groups in plans.items()
    }
    for start in range(0, len(shown), observer.batch_size):
        indices = np.arange(start, min(start + observer.batch_size, len(shown)))
        for name, responses in observer.record(shown.render(indices, observer.size)).items():
            for totals, (columns, features) in zip(sums[name], plans[name], strict=True):
                _add(responses, columns, features, totals[start : start + len(indices)])
            require_finite(name, sums[name][0, indices])
        advance(step, len(indices))
    return {name: Features(own[0], own[1:]) for name, own in sums.items()}


def _plan(layer: Layer, selective: np.ndarray | None, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For all units, and for each group of them, their columns and the feature that each is added to."""
    random, axis = np.random.default_rng(seed), layer.channel_axis
    # Drawn by unit, since the order of the columns depends on the machine.
    by_unit = np.argsort(layer.recorded)
    features = layer.recorded if axis is None else np.unravel_index(layer.recorded, layer.shape)[axis]
    kept = np.sort(random.permutation(np.unique(features))[:MOST_FEATURES])
    by_unit = by_unit[np.isin(features[by_unit], kept)]
    groups = [by_unit]
    if selective is not None and len(chosen := by_unit[np.isin(layer.recorded[by_unit], selective)]):
        groups += [chosen, *(random.choice(by_unit, len(chosen), replace=False) for _ in range(RANDOM_ABLATIONS))]
    return [(columns, np.searchsorted(kept, features[columns])) for columns in map(np.sort, groups)]


@kernel
def _add(responses: np.ndarray, columns: np.ndarray, features: np.ndarray, totals: np.ndarray) -> None:
    for image in range(len(totals)):
        row, sums = responses[image], totals[image]
        for at in range(len(columns)):
            sums[features[at]] += row[columns[at]]
