"""Rerun maboudi2021: measure the cards, then train and test simulated bees on them."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.confounds import cue_trends
from numerosity.analysis.mixed import compare_models, fit_mixed
from numerosity.analysis.ranks import against_chance, between_conditions
from numerosity.api.result import Result, load
from numerosity.cues.measure import cue_table, measure_one
from numerosity.cues.measure_folder import LOWER_LIMITS
from numerosity.cues.spectrum import DEFAULT_BAND, in_band
from numerosity.designs.building import build
from numerosity.designs.load import read_design
from numerosity.designs.samples import sample_pictures
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.results.claims import claims_table
from numerosity.results.cues import MAIN_CUES, MEASURED_COLUMNS
from numerosity.results.run import Run
from numerosity.results.tables import Tables, labelled, stacked, where
from numerosity.runs.folder import run_folder
from numerosity.runs.format import plain
from numerosity.runs.out import Out
from numerosity.runs.progress import advance
from numerosity.runs.progress import progress as progress_bar
from numerosity.studies.maboudi2021 import paper
from numerosity.tasks.conditioning import (
    Conditioned,
    Conditioning,
    Experiment,
    condition,
    criterion_table,
    score_table,
    training_table,
    trial_table,
)
from numerosity.tasks.conditioning.cards import band_of, joined_samples
from numerosity.threads import over_ranges

_MODELS = {"without rule": "1", "with rule": "rule"}


@dataclass(frozen=True)
class _Deck:
    """One draw of all the study's cards. The `set` of a card is its shape, or the control test that it is for."""

    stimuli: dict[str, StimulusSet]
    cards: pd.DataFrame
    spectra: np.ndarray  # (cards, frequencies)

    def seen(self, band: tuple[float, float]) -> pd.DataFrame:
        return self.cards.assign(spatial_frequency=[in_band(radial, band) for radial in self.spectra])


def rerun(study: str, scale: str, seed: int, out: Out | None, progress: bool, **options: Any) -> Result:
    size = paper.SIZES[scale]
    bee = Conditioning.given({"bees": size.bees, "learning_rate": paper.LEARNING_RATE} | options)
    few = bee.bees if "bees" in options else size.real_protocol_bees
    band_of(bee)
    described = {"name": study, "reference": paper.REFERENCE, "choices": paper.CHOICES}
    settings = plain(
        {"study": described, "scale": scale, "seed": seed, "bee": bee.model_dump(), "figure_2_bees": few}
        | {"card_sets": size.card_sets}
    )
    with run_folder(out, "replicate", settings) if out is not None else nullcontext() as folder:
        if folder and folder.is_finished:
            return load(folder.path)
        with progress_bar(size.card_sets * (len(size.variations) + 1) + 1, progress and scale != "smoke"):
            first, steps = _deck(seed, 0, size.pixels), []
            for number in range(size.card_sets):
                if not (step := folder and folder.saved_step(f"cards-{number}")):
                    deck = _deck(seed, number, size.pixels) if number else first
                    step = {"sensitivity": _sensitivity(deck, bee, few, size, (seed, number)).assign(card_set=number)}
                    if folder:
                        folder.save_step(f"cards-{number}", step)
                steps.append(step)
            advance("Writing the report", 0)
            samples, pictures = joined_samples({name: sample_pictures(own) for name, own in first.stimuli.items()})
            tables = _card_tables(first, bee) | _bee_tables(first, bee, few, (seed, 0)) | stacked(steps)
            tables = (
                {"claims": claims_table(paper.claims(tables))}
                | tables
                | {"real_bees": paper.REAL_BEES, "samples": samples}
            )
            facts = {"model": "simulated bees", "cue": bee.cue, "scale": scale, "seed": seed}
            result = Result(Result.concluded(Run("replicate", settings, tables, pictures), facts, ("claims",)))
            if folder:
                result.save_in(folder)
    return result


def _deck(seed: int, number: int, pixels: int | None) -> _Deck:
    """The first deck of a seed has the cards that `generate` gives for it."""
    presets = {"cards": "maboudi2021"} | paper.CONTROLS
    stimuli = {name: build(read_design(own), seed, str(number or ""), pixels) for name, own in presets.items()}
    maps = np.concatenate([own.ink() for own in stimuli.values()])
    parts = over_ranges(lambda a, b: [measure_one(ink, DEFAULT_BAND) for ink in maps[a:b]], len(maps), grain=4)
    raw, spectra = (np.array(column) for column in zip(*(card for part in parts for card in part), strict=True))
    sets = [own.set_names[index] or name for name, own in stimuli.items() for index in own.sets]
    return _Deck(stimuli, cue_table(raw).assign(set=sets), spectra)


def _control_pairs(cards: pd.DataFrame, name: str) -> np.ndarray:
    """The card with more of the cues comes first, so that to follow the rule is to go against them."""
    pairs = np.flatnonzero(cards["set"] == name).reshape(-1, 2)
    pairs = np.take_along_axis(pairs, np.argsort(-cards["edge_length"].to_numpy()[pairs]), axis=1)
    cues = cards[list(paper.CONTROL_CUES)].to_numpy()
    return pairs[(cues[pairs[:, 0]] > cues[pairs[:, 1]]).all(axis=1)]


def _experiments(cards: pd.DataFrame) -> dict[str, list[Experiment]]:
    """For each figure, a version for each shape that can be the new one."""
    counts, sets = cards["count"].to_numpy(), cards["set"].to_numpy()

    def pairs(wanted: paper.Counts, shapes: list[str]) -> np.ndarray:
        usable = np.isin(sets, [*shapes, "blank"])
        return np.vstack([np.argwhere(np.outer(usable & (counts == a), usable & (counts == b))) for a, b in wanted])

    controls = {name: _control_pairs(cards, name) for name in paper.CONTROLS}
    return {
        figure: [
            Experiment(
                pairs(protocol.training, [shape for shape in paper.SHAPES if shape != new]),
                {name: pairs(own, [new]) if own else controls[name] for name, own in protocol.tests.items()},
            )
            for new in paper.SHAPES
        ]
        for figure, protocol in paper.PROTOCOLS.items()
    }


def _conditioned(
    deck: _Deck, experiments: dict[str, list[Experiment]], bee: Conditioning, few: int, seeds: tuple[int, int]
) -> Iterator[tuple[str, str, Conditioned]]:
    """Each variation gets the same random numbers, so that it differs from the others only in its settings."""
    cards, random = deck.seen(band_of(bee)), np.random.default_rng(seeds)
    for figure, versions in experiments.items():
        own = bee.model_copy(update={"bees": few}) if figure == "2b" else bee
        for rule in paper.PROTOCOLS[figure].rules:
            yield figure, rule, condition(versions, cards, rule, own, random)


def _tests(groups: list[tuple[str, str, Conditioned]]) -> pd.DataFrame:
    """Figure 2 counts choices and pools the rules, as for the real bees. Figure 3 reads the decision neuron."""
    scores: dict[tuple[str, str, str], list[float]] = {}
    for figure, rule, found in groups:
        for name, own in found.tests.items():
            pool, shares = ("both", own.followed.mean(axis=1)) if figure == "2b" else (rule, own.mean_chance)
            scores.setdefault((figure, pool, name), []).extend(shares)
    tests = pd.DataFrame(
        {"figure": figure, "rule": rule, "test": name, "bees": len(own)} | against_chance(np.array(own))
        for (figure, rule, name), own in scores.items()
    )
    return tests.assign(as_published=paper.as_published(tests))


def _sensitivity(deck: _Deck, bee: Conditioning, few: int, size: paper.Size, seeds: tuple[int, int]) -> pd.DataFrame:
    experiments, parts = _experiments(deck.cards), []
    for changes in ({}, *size.variations):
        name = ", ".join(f"{key} = {value}" for key, value in changes.items()) or "as run"
        groups = list(_conditioned(deck, experiments, bee.model_copy(update=changes), few, seeds))
        parts.append(labelled({"tests": _tests(groups)}, variation=name))
        advance("Varying the bee's settings", 1)
    return stacked(parts)["tests"]


def _card_tables(deck: _Deck, bee: Conditioning) -> Tables:
    """Figure 1f–j."""
    cards = deck.seen(band_of(bee))
    is_main = ~cards["set"].isin(list(paper.CONTROLS))
    main, spectra = cards[is_main], deck.spectra[is_main]
    by_limit = pd.DataFrame(
        {str(limit): [in_band(radial, (limit, np.inf)) for radial in spectra] for limit in LOWER_LIMITS}
    )
    bands = cue_trends(by_limit.assign(count=main["count"]), list(by_limit))
    power = pd.DataFrame(spectra).groupby(main["count"]).mean().rename_axis(columns="frequency").stack()
    return {
        "cards": cards[["set", *MEASURED_COLUMNS]],
        "trends": cue_trends(main, [*MAIN_CUES, "spatial_frequency_full"]),
        "bands": bands[["rho", "rho_low", "rho_high"]].assign(lower_limit=LOWER_LIMITS),
        "spectra": power.reset_index(name="power").astype({"frequency": int}),
    }


def _bee_tables(deck: _Deck, bee: Conditioning, few: int, seeds: tuple[int, int]) -> Tables:
    """Figures 2 and 3."""
    groups = list(_conditioned(deck, _experiments(deck.cards), bee, few, seeds))
    cards, random = deck.seen(band_of(bee))[list(MEASURED_COLUMNS)], np.random.default_rng([*seeds, 1])
    tables = stacked(labelled({"scores": score_table(found, rule)}, figure=figure) for figure, rule, found in groups)
    tables |= stacked(
        {"training": training_table(found, rule), "trials": trial_table(found, rule, cards, random)}
        for figure, rule, found in groups
        if figure == "2b"
    )
    by_distance = where(tables["scores"], figure="3e").groupby("test")["chance"]
    tables |= {
        "tests": _tests(groups),
        "distance": pd.DataFrame([between_conditions([own.to_numpy() for _, own in by_distance])]),
        "criterion": criterion_table(tables["training"], bee),
    }
    return tables | stacked(_mixed_models(where(tables["scores"], figure="2b")))


def _mixed_models(scores: pd.DataFrame) -> Iterator[Tables]:
    for test, own in scores.groupby("test", sort=False):
        fits = [
            fit_mixed(own, f"cbind(followed, choices - followed) ~ {terms} + (1 | subject)")
            for terms in _MODELS.values()
        ]
        notes = [" ".join(fit.notes) for fit in fits]
        yield labelled({"models": compare_models(fits).assign(model=list(_MODELS), notes=notes)}, test=test)
        for model, fit in zip(_MODELS, fits, strict=True):
            yield labelled({"coefficients": fit.coefficients}, test=test, model=model)
