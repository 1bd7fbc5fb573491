"""Simulated neurons whose rule is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerosity.analysis.units.tuning import fit_scales
from numerosity.results.tables import where
from numerosity.studies.zhou2022.analysis import Responses, curve_effects, decoding, describe_preferences

NUMBERS = np.arange(1, 6)


def samples(rule, per_number=30, seed=0):
    """`rule(number, ink)` gives the mean spike counts of (images, units)."""
    rng, labels = np.random.default_rng(seed), np.tile(np.arange(5), per_number)
    inks = (20 * NUMBERS[labels] + rng.uniform(0, 40, len(labels)) for _ in range(2))
    return [Responses(1.0 * rng.poisson(rule(NUMBERS[labels, None], ink[:, None])), labels, ink) for ink in inks]


def describe(pair):
    tables = describe_preferences(*pair, NUMBERS, np.random.default_rng(0))
    return tables, tables["reliability"].iloc[0], tables["effects"].set_index("images")


def test_log_gaussian_tuning_is_recovered_and_holds_on_fresh_images():
    preferred = np.repeat(NUMBERS, [80, 20, 20, 20, 60])
    pair = samples(lambda n, ink: 60 * np.exp(-0.5 * (np.log2(n / preferred) / 0.4) ** 2))
    tables, reliability, effects = describe(pair)
    assert where(tables["preferences"], images="same")["share"].tolist() == [0.4, 0.1, 0.1, 0.1, 0.3]
    assert reliability["same_preference"] == 1
    assert reliability["chance_preference"] == pytest.approx(0.28)
    assert reliability["own_split_half"] > 0.99
    assert where(tables["tuning_fits"], scale="log2")["sigma"].tolist() == pytest.approx([0.4] * 10, abs=0.04)
    fresh = effects.loc["held-out"]
    assert fresh["peaks"] == 1
    assert fresh["distance"] < 0 < min(fresh["size"], fresh["log_gain"], fresh["width_linear"])
    assert decoding(*pair)["from_units"].item() == 1


def test_noise_looks_tuned_only_on_the_images_that_chose_the_preferences():
    _, reliability, effects = describe(samples(lambda n, ink: np.full((len(n), 4000), 2.0)))
    assert effects.loc["same", "peaks"] == 1
    assert effects.loc["held-out", "peaks"] <= 0.6
    assert reliability["same_preference"] == pytest.approx(reliability["chance_preference"], abs=0.02)
    assert reliability["selective_share"] == pytest.approx(0.01, abs=0.005)
    assert abs(reliability["split_half"]) < 0.03


def test_ties_favour_no_number_and_silent_neurons_have_no_preference():
    tables, reliability, _ = describe(samples(lambda n, ink: np.full((len(n), 8000), 0.02)))
    assert reliability["active_share"] == pytest.approx(1 - np.exp(-0.02 * 150), abs=0.01)
    assert reliability["tied_share"] > 0.3
    assert tables["preferences"]["share"].tolist() == pytest.approx([0.2] * 10, abs=0.02)


def test_neurons_that_follow_ink_share_one_curve_and_lose_it_at_equal_ink():
    pair = samples(lambda n, ink: ink * np.linspace(0.05, 0.2, 1000))
    _, reliability, _ = describe(pair)
    assert reliability["split_half"] > 0.95
    assert abs(reliability["own_split_half"]) < 0.1
    assert decoding(*pair)["rho_ink"].item() > 0.99
    _, adjusted, _ = describe([sample.at_equal_ink() for sample in pair])
    assert abs(adjusted["split_half"]) < 0.1


def test_equal_ink_keeps_an_effect_of_number_that_ink_does_not_explain():
    first, _ = samples(lambda n, ink: np.ones((len(n), 1)))
    rates = (0.3 * first.ink + 0.01 * first.ink**2 + 7 * (first.labels == 1))[:, None]
    adjusted = Responses(rates, first.labels, first.ink).at_equal_ink().rates[:, 0]
    assert adjusted - adjusted[0] == pytest.approx(7 * (first.labels == 1), abs=1e-5)


@given(st.lists(st.integers(0, 50), min_size=3, max_size=8, unique=True), st.floats(0.001, 0.02))
def test_the_distance_slope_of_triangular_curves_is_their_slope(numbers, slope):
    numbers = np.sort(numbers)
    effects = curve_effects(numbers, 1 - slope * np.abs(numbers - numbers[:, None]))
    assert effects["peaks"] == 1
    assert effects["distance"] == pytest.approx(-slope)


def test_with_a_zero_the_log_scale_starts_at_one():
    digits = np.arange(10)
    x = np.log2(digits + 1)
    fits = where(fit_scales(digits, np.exp(-0.5 * ((x - x[:, None]) / 0.5) ** 2)), scale="log2")
    # At 0 only one flank is seen, which leaves centre and width loose.
    assert fits["centre"].tolist()[1:] == pytest.approx(x[1:].tolist(), abs=0.01)
    assert fits["sigma"].tolist()[1:] == pytest.approx([0.5] * 9, abs=0.01)
