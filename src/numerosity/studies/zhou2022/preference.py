"""The preference task: show a spiking network two samples of labelled images, under each control."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from numerosity.designs.building import build
from numerosity.designs.schema import Design
from numerosity.observers.spiking import SpikingNetwork, SpikingSettings
from numerosity.results.tables import Tables, labelled, stacked, where
from numerosity.runs.progress import advance
from numerosity.studies.zhou2022.analysis import Responses, decoding, describe_preferences
from numerosity.studies.zhou2022.conditions import (
    AFTER_STDP,
    EQUAL_INK,
    FIXED,
    MAIN,
    NO_INHIBITION,
    RASTER_MS,
    SHUFFLED,
)


@dataclass(frozen=True)
class TwoSamples:
    """Two samples with no image in common. Each runs through the numbers in order, again and again."""

    images: np.ndarray  # (2, images, size, size) uint8
    numbers: np.ndarray

    @classmethod
    def rendered(cls, design: Design, size: int, seed: int) -> "TwoSamples":
        images = [build(design, seed, sample, size).render() for sample in ("selection", "held-out")]
        return cls(np.stack(images), np.array(design.numerosities))

    @classmethod
    def drawn(cls, images: np.ndarray, labels: np.ndarray, per_number: int, seed: int) -> "TwoSamples":
        rng, numbers = np.random.default_rng(seed), np.unique(labels)
        picks = [rng.choice(np.flatnonzero(labels == number), (2, per_number), replace=False) for number in numbers]
        return cls(images[np.stack(picks, axis=-1).reshape(2, -1)], numbers)

    def first(self, per_number: int) -> "TwoSamples":
        return TwoSamples(self.images[:, : per_number * len(self.numbers)], self.numbers)


@dataclass(frozen=True)
class Preference:
    """One network's run. Its conditions share their images, impulses and weights wherever they can."""

    settings: SpikingSettings
    seed: int
    samples: TwoSamples

    def controls(self, equal_area: TwoSamples | None, stdp_images: int) -> Tables:
        """Without `equal_area` images, ink is held by regression."""
        parts = []
        for condition, (first, second) in self._conditions(equal_area, stdp_images):
            tables = self._describe(first, second) | {"decoding": decoding(first, second)}
            parts.append(labelled(tables, condition=condition))
        return stacked(parts)

    def sweep(self, strengths: tuple[float, ...], range_factors: tuple[float, ...]) -> Tables:
        """A row for each strength of inhibition, with both its ranges multiplied by each factor."""
        rows = []
        for strength, factor in product(strengths, range_factors):
            ranges = {name: factor * getattr(self.settings, name) for name in ("input_range", "output_range")}
            tables = self._describe(*_respond(self._network(inhibition=strength, **ranges), self.samples))
            shares = where(tables["preferences"], images="same").set_index("number")["share"]
            rows.append(
                {"inhibition": strength, "range_factor": factor, **ranges}
                | tables["reliability"].iloc[0].to_dict()
                | {"commonest_share": shares.max(), **shares.add_prefix("share_")}
                | {"held_out_peaks": where(tables["effects"], images="held-out")["peaks"].item()}
            )
        return {"sweep": pd.DataFrame(rows)}

    def rasters(self, places: np.ndarray) -> Tables:
        """The spikes that these images of the first sample gave."""
        network, parts = self._network(), []
        for place in places:
            for layer, fired in network.spikes(self.samples.images[0, place], place).items():
                spikes = pd.DataFrame(np.argwhere(fired[:RASTER_MS]), columns=["ms", "neuron"])
                parts.append(labelled({"rasters": spikes}, number=self.samples.numbers[place], layer=layer))
        return stacked(parts)

    def _conditions(self, equal_area: TwoSamples | None, stdp_images: int) -> Iterator[tuple[str, list[Responses]]]:
        """Each condition's responses to the two samples."""
        rng = np.random.default_rng([self.seed, 1])
        network = self._network()
        fixed = self._network(connections="fixed")
        main = _respond(network, self.samples)
        yield MAIN, main
        yield SHUFFLED, [sample.shuffled(rng) for sample in main]
        if equal_area:
            yield EQUAL_INK, _respond(network, equal_area)
        else:
            yield EQUAL_INK, [sample.at_equal_ink() for sample in main]
        yield NO_INHIBITION, _respond(self._network(inhibition=0.0), self.samples)
        yield FIXED, _respond(fixed, self.samples)
        if stdp_images:
            # It learns from the first sample alone, so the second stays unseen.
            seen = self.samples.images[0]
            order = rng.permutation(np.arange(stdp_images) % len(seen))
            advance("Learning by STDP", 0)
            showings = 2 * len(seen) + np.arange(stdp_images)  # numbered on from those of the two samples
            learner = fixed.after_stdp(seen[order], showings)
            advance("Learning by STDP", stdp_images)
            yield AFTER_STDP, _respond(learner, self.samples)

    def _network(self, **changes: Any) -> SpikingNetwork:
        return SpikingNetwork(self.settings.model_copy(update=changes), self.seed)

    def _describe(self, first: Responses, second: Responses) -> Tables:
        return describe_preferences(first, second, self.samples.numbers, np.random.default_rng([self.seed, 2]))


def _respond(network: SpikingNetwork, samples: TwoSamples) -> list[Responses]:
    responses = []
    for sample, images in enumerate(samples.images):
        places = np.arange(len(images))
        showings = sample * len(images) + places  # a showing's number decides its random impulses
        rates = network.record(images, showings)["output"].astype(float)
        responses.append(Responses(rates, labels=places % len(samples.numbers), ink=images.sum(axis=(1, 2)) / 255))
        advance("Showing images", len(images))
    return responses
