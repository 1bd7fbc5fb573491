"""A few thousand numbers for each image and layer: what a readout sees of an observer's responses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from numerosity.kernels import kernel
from numerosity.observers.protocol import Layer, Recordable, require_finite
from numerosity.runs.progress import advance

MOST_FEATURES = 2048
RANDOM_ABLATIONS = 3


@dataclass(frozen=True)
class Features:
    whole: np.ndarray  # (images, features)
    parts: np.ndarray  # the share of that which comes from the selective units, and from as many random ones


@dataclass(frozen=True)
class _UnitGroup:
    columns: np.ndarray  # of a layer's responses
    features: np.ndarray  # the feature that each column is added to


class Images(Protocol):
    def __len__(self) -> int: ...

    def render(self, indices: np.ndarray, size: int) -> np.ndarray: ...


class FeatureRecorder:
    """`selective` has, for the layers that are to be ablated, their selective units."""

    def __init__(self, observer: Recordable, selective: Mapping[str, np.ndarray], seed: int) -> None:
        self._observer = observer
        self._groups = {layer.name: _unit_groups(layer, selective.get(layer.name), seed) for layer in observer.layers}

    def record(self, images: Images, step: str) -> dict[str, Features]:
        observer, sums = self._observer, {}
        for name, layer_groups in self._groups.items():
            width = layer_groups[0].features.max() + 1
            sums[name] = np.zeros((len(layer_groups), len(images), width), np.float32)
        for start in range(0, len(images), observer.batch_size):
            indices = np.arange(start, min(start + observer.batch_size, len(images)))
            for name, responses in observer.record(images.render(indices, observer.size)).items():
                for totals, group in zip(sums[name], self._groups[name], strict=True):
                    _add(responses, group.columns, group.features, totals[start : start + len(indices)])
                require_finite(name, sums[name][0, indices])
            advance(step, len(indices))
        return {name: Features(whole=layer_sums[0], parts=layer_sums[1:]) for name, layer_sums in sums.items()}


def _unit_groups(layer: Layer, selective: np.ndarray | None, seed: int) -> list[_UnitGroup]:
    """All the units that are read out. Then, if any of them is selective, those, and random groups of as many."""
    random = np.random.default_rng(seed)
    if layer.channel_axis is None:
        channels = layer.recorded
    else:
        channels = np.unravel_index(layer.recorded, layer.shape)[layer.channel_axis]
    kept_channels = np.sort(random.permutation(np.unique(channels))[:MOST_FEATURES])
    # Drawn by unit, since the order of the columns depends on the machine.
    by_unit = np.argsort(layer.recorded)
    kept_columns = by_unit[np.isin(channels[by_unit], kept_channels)]
    groups = [kept_columns]
    if selective is not None:
        selective_columns = kept_columns[np.isin(layer.recorded[kept_columns], selective)]
        size = len(selective_columns)
        if size:
            groups.append(selective_columns)
            groups += [random.choice(kept_columns, size, replace=False) for _ in range(RANDOM_ABLATIONS)]
    return [_UnitGroup(columns, np.searchsorted(kept_channels, channels[columns])) for columns in map(np.sort, groups)]


@kernel
def _add(responses: np.ndarray, columns: np.ndarray, features: np.ndarray, totals: np.ndarray) -> None:
    for image in range(len(totals)):
        row, sums = responses[image], totals[image]
        for at in range(len(columns)):
            sums[features[at]] += row[columns[at]]
