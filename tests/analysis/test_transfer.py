import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA

from numerosity.analysis import embedding
from numerosity.analysis.choices.transfer import shape_of, transfer_tables


def shape(shares):
    shares = np.array(shares)
    return shape_of(shares, shares[:2].mean(), shares[-2:].mean())


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ([0, 0, 0.2, 0.7, 0.95, 1, 1], "S-shaped"),
        ([0, 0, 0, 1, 1, 1, 1], "S-shaped"),
        ([1, 1, 0.9, 0.5, 0.1, 0, 0], "inverted"),
        ([1, 1, 1, 0.95, 1, 1, 0.9], "all-or-none"),
        ([0, 0, 0, 0, 0, 0.1, 0], "all-or-none"),
        ([0.4, 0.45, 0.5, 0.5, 0.55, 0.6, 0.6], "flat"),
        ([0, 0, 1, 0, 1, 1, 1], "flat"),
    ],
)
def test_shapes(shares, expected):
    assert shape(shares) == expected


@given(st.lists(st.integers(0, 16), min_size=7, max_size=7))
def test_swapping_the_answers_inverts_an_s_shaped_curve(counts):
    shares = np.sort(counts) / 16
    swapped = {"S-shaped": "inverted"}.get(shape(shares), shape(shares))
    assert shape(1 - shares) == swapped


def test_errors_and_intervals_recover_a_known_observer():
    random, truth = np.random.default_rng(0), np.array([0.1, 0.2, 0.5, 0.7, 0.9])
    index = pd.MultiIndex.from_product(
        [range(40), range(8), range(5), range(50)], names=["tested_on", "instance", "level", "image"]
    )
    trials = index.to_frame(index=False)
    trials = trials.assign(response=random.random(len(trials)) < truth[trials["level"]])
    tables = transfer_tables(trials.assign(side=np.array([-1, -1, 0, 1, 1])[trials["level"]]), ["tested_on"], 0)
    assert tables["transfer"][["error_few", "error_many"]].mean().tolist() == pytest.approx([15, 20], abs=1)
    curves = tables["curves"]
    assert ((curves["low"] <= truth[curves["level"]]) & (truth[curves["level"]] <= curves["high"])).mean() > 0.93
    assert (curves["high"] - curves["low"]).max() < 0.2


def test_order_needs_clusters_in_the_right_order():
    random, counts = np.random.default_rng(0), np.tile(np.arange(7), 20)
    noise, direction = random.normal(size=(140, 300)), random.normal(size=300)

    def order(places):
        return embedding.order(embedding.principal_components(noise + np.outer(places, direction)), counts)

    assert order(counts) > 0.95
    assert abs(order(0 * counts)) < 0.1
    assert order(np.array([3, 0, 6, 2, 5, 1, 4])[counts]) < 0.4
    assert np.isnan(embedding.order(np.zeros((140, 2)), counts))


def test_principal_components_equal_scikit_learns():
    features = np.random.default_rng(0).normal(size=(70, 90))
    expected = PCA(50, svd_solver="full").fit_transform(features)
    np.testing.assert_allclose(abs(embedding.principal_components(features)), abs(expected), atol=1e-8)
