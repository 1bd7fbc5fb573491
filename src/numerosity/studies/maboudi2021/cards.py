"""The study's cards: drawn anew, measured, and paired for each figure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from numerosity.analysis.confounds import cue_trends
from numerosity.cues.measure import cue_table, measure_one
from numerosity.cues.measure_folder import LOWER_LIMITS
from numerosity.cues.spectrum import DEFAULT_BAND, in_band
from numerosity.designs.building import build
from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.results.cues import MAIN_CUES, MEASURED_COLUMNS
from numerosity.results.tables import Tables
from numerosity.studies.maboudi2021 import paper
from numerosity.tasks.conditioning import CONTROLS, PAPER_CARDS, Experiment
from numerosity.threads import over_ranges


@dataclass(frozen=True)
class Deck:
    """One draw of all the study's cards. The `set` of a card is its shape, or the control test that it is for."""

    stimuli: dict[str, StimulusSet]
    cards: pd.DataFrame
    spectra: np.ndarray  # (cards, frequencies)

    def cards_in_band(self, band: tuple[float, float]) -> pd.DataFrame:
        """The cards, with spatial frequency taken over this band (cycles per image)."""
        return self.cards.assign(spatial_frequency=[in_band(spectrum, band) for spectrum in self.spectra])


def draw_deck(seed: int, number: int, pixels: int | None) -> Deck:
    """Deck number 0 has the cards that `generate` gives for the seed."""
    stream = str(number) if number else ""
    presets = {"cards": PAPER_CARDS} | CONTROLS
    stimuli = {name: build(read_design(preset), seed, stream, pixels) for name, preset in presets.items()}
    ink_maps = np.concatenate([stimulus_set.ink() for stimulus_set in stimuli.values()])

    def measure_range(start: int, stop: int) -> list[tuple[np.ndarray, np.ndarray]]:
        return [measure_one(ink, DEFAULT_BAND) for ink in ink_maps[start:stop]]

    measured = [card for part in over_ranges(measure_range, len(ink_maps), grain=4) for card in part]
    cues, spectra = zip(*measured, strict=True)
    sets = []
    for name, stimulus_set in stimuli.items():
        sets += [stimulus_set.set_names[index] or name for index in stimulus_set.sets]
    return Deck(stimuli, cue_table(np.array(cues)).assign(set=sets), np.array(spectra))


def experiments(cards: pd.DataFrame) -> dict[str, list[Experiment]]:
    """For each figure, a version for each shape that can be the new one in its tests."""
    control_pairs = {name: _control_pairs(cards, name) for name in CONTROLS}
    by_figure: dict[str, list[Experiment]] = {figure: [] for figure in paper.PROTOCOLS}
    for figure, protocol in paper.PROTOCOLS.items():
        for new_shape in paper.SHAPES:
            training_shapes = [shape for shape in paper.SHAPES if shape != new_shape]
            tests = {
                name: control_pairs[name] if counts is None else _pairs(cards, counts, [new_shape])
                for name, counts in protocol.tests.items()
            }
            by_figure[figure].append(Experiment(_pairs(cards, protocol.training, training_shapes), tests))
    return by_figure


def _pairs(cards: pd.DataFrame, wanted: paper.CountPairs, shapes: list[str]) -> np.ndarray:
    """Every pair of cards of these shapes that has one of the wanted pairs of counts."""
    counts = cards["count"].to_numpy()
    is_usable = np.isin(cards["set"].to_numpy(), [*shapes, "blank"])
    pairs = []
    for fewer, more in wanted:
        pairs.append(np.argwhere(np.outer(is_usable & (counts == fewer), is_usable & (counts == more))))
    return np.vstack(pairs)


def _control_pairs(cards: pd.DataFrame, name: str) -> np.ndarray:
    """The card with more of the cues comes first, so that to follow the rule is to go against them."""
    pairs = np.flatnonzero(cards["set"] == name).reshape(-1, 2)
    pairs = np.take_along_axis(pairs, np.argsort(-cards["edge_length"].to_numpy()[pairs]), axis=1)
    cues = cards[list(paper.CONTROL_CUES)].to_numpy()
    first_has_more_of_all = (cues[pairs[:, 0]] > cues[pairs[:, 1]]).all(axis=1)
    return pairs[first_has_more_of_all]


def card_tables(deck: Deck, band: tuple[float, float]) -> Tables:
    """Figure 1f–j."""
    cards = deck.cards_in_band(band)
    is_main = ~cards["set"].isin(list(CONTROLS))
    main_cards, spectra = cards[is_main], deck.spectra[is_main]
    by_lower_limit = pd.DataFrame(
        {str(limit): [in_band(spectrum, (limit, np.inf)) for spectrum in spectra] for limit in LOWER_LIMITS}
    )
    bands = cue_trends(by_lower_limit.assign(count=main_cards["count"]), list(by_lower_limit))
    power = pd.DataFrame(spectra).groupby(main_cards["count"]).mean().rename_axis(columns="frequency").stack()
    return {
        "cards": cards[["set", *MEASURED_COLUMNS]],
        "trends": cue_trends(main_cards, [*MAIN_CUES, "spatial_frequency_full"]),
        "bands": bands[["rho", "rho_low", "rho_high"]].assign(lower_limit=LOWER_LIMITS),
        "spectra": power.reset_index(name="power").astype({"frequency": int}),
    }
