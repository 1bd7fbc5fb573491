"""Rerun maboudi2021: train and test simulated bees on its cards, and vary what the paper leaves open."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numerosity.analysis.mixed import compare_models, fit_mixed
from numerosity.analysis.ranks import against_chance, between_conditions
from numerosity.choices import Scale
from numerosity.designs.samples import sample_pictures
from numerosity.results.claims import claims_table
from numerosity.results.cues import MEASURED_COLUMNS
from numerosity.results.tables import Tables, labelled, stacked, where
from numerosity.runs.progress import advance
from numerosity.runs.work import Conclusion, Outcomes, Step, StepContext, Work
from numerosity.studies.maboudi2021 import paper
from numerosity.studies.maboudi2021.cards import Deck, card_tables, draw_deck, experiments
from numerosity.tasks.conditioning import Conditioned, Conditioning, Experiment, condition
from numerosity.tasks.conditioning.cards import band_of
from numerosity.tasks.conditioning.contact_sheets import CardSheet, joined_sheets
from numerosity.tasks.conditioning.tables import criterion_table, score_table, training_table, trial_table

_FIXED_EFFECTS = {"without rule": "1", "with rule": "rule"}  # of each mixed model


class _BeeGroup(NamedTuple):
    figure: str
    rule: str
    bees: Conditioned


def work(scale: Scale, seed: int, settings: Mapping[str, Any], show_progress: bool) -> Work:
    """A step for each deck of cards runs every variation on it. The first deck also gives the figures."""
    size = paper.SIZES[scale]
    bee = Conditioning.given({"bees": size.bees, "learning_rate": paper.LEARNING_RATE, **settings})
    figure_2_bees = bee.bees if "bees" in settings else size.figure_2_bees
    rerun = _Rerun(scale, seed, bee, band_of(bee), figure_2_bees)
    run_settings = {
        "study": {"name": "maboudi2021", "reference": paper.REFERENCE, "choices": paper.CHOICES},
        "scale": scale,
        "seed": seed,
        "bee": bee.model_dump(),
        "figure_2_bees": figure_2_bees,
        "card_sets": size.card_sets,
    }
    steps = [
        Step(f"cards-{number}", partial(rerun.sensitivity, number), size=1 + len(size.variations))
        for number in range(size.card_sets)
    ]
    return Work("replicate", "maboudi2021", run_settings, rerun.conclude, steps)


@dataclass
class _Rerun:
    scale: Scale
    seed: int
    bee: Conditioning
    band: tuple[float, float]  # the bee's, in cycles per image
    figure_2_bees: int  # for each rule

    @cached_property
    def first_deck(self) -> Deck:
        return draw_deck(self.seed, 0, paper.SIZES[self.scale].pixels)

    def sensitivity(self, deck_number: int, context: StepContext) -> Tables:
        """Every test of every figure on one deck, as run and with each variation of the settings."""
        size = paper.SIZES[self.scale]
        deck = draw_deck(self.seed, deck_number, size.pixels) if deck_number else self.first_deck
        by_figure = experiments(deck.cards)
        parts = []
        for changes in ({}, *size.variations):
            variation = ", ".join(f"{name} = {value}" for name, value in changes.items()) or "as run"
            groups = self._condition_groups(deck, deck_number, by_figure, self.bee.model_copy(update=changes))
            tests = _tests_table(groups).assign(card_set=deck_number)
            parts.append(labelled({"sensitivity": tests}, variation=variation))
            advance("Varying the bee's settings", 1)
        return stacked(parts)

    def conclude(self, outcomes: Outcomes) -> Conclusion:
        deck = self.first_deck
        sheet = joined_sheets({name: CardSheet(*sample_pictures(stimuli)) for name, stimuli in deck.stimuli.items()})
        results = card_tables(deck, self.band) | self._bee_tables() | outcomes.tables()
        tables = {
            "claims": claims_table(paper.claims(results)),
            **results,
            "real_bees": paper.REAL_BEES,
            "samples": sheet.table,
        }
        facts = {"model": "simulated bees", "cue": self.bee.cue, "scale": self.scale, "seed": self.seed}
        return Conclusion(tables, facts, summary_tables=["claims"], pictures=sheet.pictures)

    def _condition_groups(
        self, deck: Deck, deck_number: int, by_figure: Mapping[str, list[Experiment]], bee: Conditioning
    ) -> list[_BeeGroup]:
        """Each variation gets the same random numbers, so that it differs from the others only in its settings."""
        cards = deck.cards_in_band(band_of(bee))
        random = np.random.default_rng([self.seed, deck_number])
        groups = []
        for figure, versions in by_figure.items():
            settings = bee.model_copy(update={"bees": self.figure_2_bees}) if figure == "2b" else bee
            for rule in paper.PROTOCOLS[figure].rules:
                groups.append(_BeeGroup(figure, rule, condition(versions, cards, rule, settings, random)))
        return groups

    def _bee_tables(self) -> Tables:
        """Figures 2 and 3."""
        deck = self.first_deck
        groups = self._condition_groups(deck, 0, experiments(deck.cards), self.bee)
        cards = deck.cards_in_band(self.band)[list(MEASURED_COLUMNS)]
        random = np.random.default_rng([self.seed, 0, 1])  # for the side that each card is shown on
        parts = []
        for figure, rule, bees in groups:
            parts.append(labelled({"scores": score_table(bees, rule)}, figure=figure))
            if figure == "2b":
                parts.append({"training": training_table(bees, rule), "trials": trial_table(bees, rule, cards, random)})
        tables = stacked(parts)
        by_distance = where(tables["scores"], figure="3e").groupby("test")["chance"]
        tables["tests"] = _tests_table(groups)
        tables["distance"] = pd.DataFrame([between_conditions([scores.to_numpy() for _, scores in by_distance])])
        tables["criterion"] = criterion_table(tables["training"], self.bee)
        return tables | stacked(_mixed_models(where(tables["scores"], figure="2b")))


def _tests_table(groups: Sequence[_BeeGroup]) -> pd.DataFrame:
    """Figure 2 counts choices and pools the rules, as for the real bees. Figure 3 reads the decision neuron."""
    scores_by_test: dict[tuple[str, str, str], list[float]] = {}
    for figure, rule, bees in groups:
        for name, test in bees.tests.items():
            if figure == "2b":
                scores_by_test.setdefault((figure, "both", name), []).extend(test.followed.mean(axis=1))
            else:
                scores_by_test.setdefault((figure, rule, name), []).extend(test.mean_chance)
    tests = pd.DataFrame(
        {"figure": figure, "rule": rule, "test": name, "bees": len(scores), **against_chance(np.array(scores))}
        for (figure, rule, name), scores in scores_by_test.items()
    )
    return tests.assign(as_published=paper.as_published(tests))


def _mixed_models(scores: pd.DataFrame) -> Iterator[Tables]:
    """For each test, binomial models of following the rule, with a random intercept for each bee."""
    for test, rows in scores.groupby("test", sort=False):
        fits = [
            fit_mixed(rows, f"cbind(followed, choices - followed) ~ {terms} + (1 | subject)")
            for terms in _FIXED_EFFECTS.values()
        ]
        notes = [" ".join(fit.notes) for fit in fits]
        yield labelled({"models": compare_models(fits).assign(model=list(_FIXED_EFFECTS), notes=notes)}, test=test)
        for model, fit in zip(_FIXED_EFFECTS, fits, strict=True):
            yield labelled({"coefficients": fit.coefficients}, test=test, model=model)
