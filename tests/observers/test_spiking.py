import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from numerosity.errors import InputError
from numerosity.observers import spiking
from numerosity.observers.spiking import SpikingNetwork, SpikingSettings
from numerosity.tasks.tuning import Tuning


def network(seed=0, **settings):
    return SpikingNetwork(SpikingSettings.given(settings), seed)


def speckles(count, size, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.integers(256, size=(count, size, size)) * (rng.random((count, size, size)) < 0.3)).astype(np.uint8)


@pytest.mark.parametrize("connections", ["redrawn", "fixed"])
def test_responses_depend_on_neither_threads_nor_batches_nor_order(connections, monkeypatch):
    images, observer = speckles(24, 28), network(connections=connections, duration=400)
    monkeypatch.setenv("NUMEROSITY_THREADS", "1")
    together = observer.record(images)
    monkeypatch.setenv("NUMEROSITY_THREADS", "3")
    backwards = network(connections=connections, duration=400).record(images[::-1])
    for name, rates in together.items():
        assert rates.any(axis=1).all()
        assert np.array_equal(rates, backwards[name][::-1])
        assert np.array_equal(rates[5:6], observer.record(images[5:6])[name])


def test_a_new_seed_or_trial_brings_new_noise_but_only_the_seed_changes_fixed_weights():
    image, redrawn, fixed = speckles(1, 12)[0], network(size=12), network(size=12, connections="fixed")
    for other, trial in ((redrawn, 1), (network(1, size=12), 0)):
        assert not np.array_equal(redrawn.impulses(image), other.impulses(image, trial))
        assert abs(np.corrcoef(redrawn.weights(image).ravel(), other.weights(image, trial).ravel())[0, 1]) < 0.03
    assert np.array_equal(fixed.weights(image), fixed.weights(255 - image, 1))
    assert not np.array_equal(fixed.weights(), network(1, size=12).weights())


def test_weights_are_independent_and_gaussian_with_the_stated_variance():
    weights = network().weights()
    assert stats.kstest(weights.ravel(), "norm", (0.5, math.sqrt(0.1))).pvalue > 0.001
    for a, b in ((weights[1:], weights[:-1]), (weights[:, 1:], weights[:, :-1]), (weights[:, 3:], weights[:, :-3])):
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 0.005


def test_impulses_are_bernoulli():
    image = np.array([[0, 1], [128, 255]], np.uint8)
    impulses = network(size=2, duration=100_000).impulses(image)
    assert not impulses[:, 0].any()
    for sent, grey in zip(impulses.T[1:], (1, 128, 255), strict=True):
        for train in (sent, sent[1:][sent[:-1]], sent[impulses[:, 3 if grey < 255 else 2]]):
            assert stats.binomtest(int(train.sum()), len(train), 0.2 * grey / 255).pvalue > 0.001
    assert network(size=2, impulse_probability=1).impulses(image)[:, 3].all()


def test_a_steadily_driven_neuron_fires_at_the_times_that_its_equation_gives():
    # Without synaptic memory, v − rest = (1 − d^n) / (1 − d) after n steps of 1 mV, and the threshold is 13 mV up.
    observer = network(size=2, impulse_probability=1, current_tau=1e-3, inhibition=0)
    decay = math.exp(-1 / 100)
    climb = math.ceil(math.log(1 - 13 * (1 - decay)) / math.log(decay))
    times = np.flatnonzero(observer.spikes(np.full((2, 2), 255, np.uint8))["input"][:, 0])
    assert times[0] == climb - 1
    assert set(np.diff(times)) == {climb + 4}


@given(st.integers(2, 9), st.integers(0, 8), st.sampled_from([0, 0.1, 1]), st.integers(0, 99))
def test_spike_times_add_up_to_the_rates_and_respect_darkness_and_refractory_time(size, refractory, inhibition, seed):
    image = speckles(1, size, seed)
    observer = network(seed, size=size, refractory=refractory, inhibition=inhibition, duration=250, weight_mean=4)
    spikes, rates = observer.spikes(image[0]), observer.record(image)
    assert not spikes["input"][:, image.ravel() == 0].any()
    for name, fired in spikes.items():
        assert np.array_equal(4 * fired.sum(axis=0), rates[name][0])
        assert all(np.diff(np.flatnonzero(train)).min(initial=99) >= refractory for train in fired.T)


@pytest.mark.parametrize("connections", ["redrawn", "fixed"])
def test_a_grid_too_large_to_hold_its_weights_gives_the_same_spikes(connections, monkeypatch):
    images, observer = speckles(3, 16), network(size=16, connections=connections)
    expected = observer.record(images)["output"]
    monkeypatch.setattr(spiking, "MAX_MATRIX_SIZE", 6)  # room for 5 of the 256 rows
    assert expected.any()
    assert np.array_equal(observer.record(images)["output"], expected)


def test_it_can_sit_the_shared_tuning_task():
    tuning = Tuning(2, shuffled=False).run(network(size=96, duration=60), 0, {})["tuning"].set_index("layer")
    assert tuning["units"].to_dict() == {"input": 96**2, "output": 96**2}
    assert tuning.loc["output", "silent_share"] < 1


def test_stdp_strengthens_the_synapses_of_the_pixels_that_were_lit_and_leaves_the_original_alone():
    image = np.zeros((12, 12), np.uint8)
    image[:4] = 255
    naive = network(size=12, connections="fixed")
    before = naive.weights()
    change = naive.after_stdp(np.stack([image] * 5), np.arange(5)).weights() - before
    assert change[:48].mean() > 0.001
    assert change[48:].max() <= 1e-6
    assert np.abs(change.mean(axis=0)).max() < 1e-3
    assert np.array_equal(naive.weights(), before)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": -70}, "must lie above rest"),
        ({"size": 1000}, "size cannot be 1000"),
        ({"size": 256, "duration": 5000}, "at most 4,096 ms"),
        ({"weight_bounds": (1, 0)}, "lower of the weight_bounds"),
        ({"inhibiton": 0}, "Did you mean 'inhibition'"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        network(**settings)


def test_images_of_another_size_or_type_are_refused():
    for images in (speckles(1, 20), speckles(1, 28) / 255):
        with pytest.raises(InputError, match="uint8 images of 28×28 px"):
            network().record(images)
