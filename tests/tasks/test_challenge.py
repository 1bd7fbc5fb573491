"""The search for counterexamples, on observers whose rule is known."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage

import numerosity
from numerosity import InputError
from numerosity.tasks.challenge import BUDGETS

CHALLENGE = {"tasks": "challenge", "progress": False}


def count(image):
    pixels = np.asarray(image)
    return ndimage.label(pixels != pixels[0, 0], np.ones((3, 3)))[1]


class DarkItemsSeemMore:
    size = 64

    def __init__(self, bias):
        self.bias, self.images_seen = bias, 0

    def record(self, images):
        self.images_seen += len(images)
        counts = np.array([count(image) for image in images]) * np.where(images[:, 0, 0] > 127, self.bias, 1)
        noise = np.array([np.random.default_rng([*image.sum(axis=0)]).normal(0, 0.05) for image in images])
        return {"count": (counts * np.exp(noise))[:, None]}


class GrownInk:
    """It finds no items."""

    size = 64

    def record(self, images):
        distances = [ndimage.distance_transform_edt(image == image[0, 0]) for image in images]
        return {"areas": np.array([[(distance <= reach).sum() for reach in range(6)] for distance in distances], float)}


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    folder = tmp_path_factory.mktemp("challenge") / "run"
    numerosity.probe(DarkItemsSeemMore(1.5), out=folder, **CHALLENGE)
    return folder


def test_a_planted_bias_is_recovered_and_its_cause_is_named(biased):
    result = numerosity.load(biased)
    assert result.summary["overturn"] == pytest.approx(1.5, rel=0.05)
    assert result.summary["verdict"] == "mixture"
    cause = result.challenge_looks.query("subject == 'model'").nlargest(1, "share").iloc[0]
    assert cause["seems_more"] == "dark items on light" and cause["share"] > 0.5
    assert "dark items on light" in (biased / "report.html").read_text(encoding="utf-8")


def test_each_saved_pair_shows_its_counts_and_fools_the_observer(biased, tmp_path):
    numerosity.load(biased).save(tmp_path / "copy")
    folder = tmp_path / "copy" / "counterexamples"
    pairs = pd.read_csv(folder / "pairs.csv")
    assert len(pairs) == 20 and set(pairs["correct_side"]) == {"a", "b"}
    for pair in pairs.itertuples():
        images = np.array([Image.open(folder / name) for name in (pair.file_a, pair.file_b)])
        assert [count(image) for image in images] == [pair.count_a, pair.count_b]
        chosen = "ab"[DarkItemsSeemMore(1.5).record(images)["count"].argmax()]
        assert chosen == pair.chosen_by_observer != pair.correct_side


def test_a_noisy_counter_is_number():
    summary = numerosity.probe("counter", noise=0.3, size=64, **CHALLENGE).summary
    assert summary["verdict"] == "number" and summary["overturn"] == pytest.approx(1, abs=0.1)


def test_a_mix_of_grown_areas_is_not_number_and_ranks_below_a_small_bias(biased):
    grown = numerosity.probe(GrownInk(), **CHALLENGE)
    assert grown.summary["verdict"] == "mixture" and grown.summary["overturn_low"] > 1.5
    ratios = numerosity.compare(grown, biased, progress=False).comparison["overturn"]
    assert ratios.is_monotonic_increasing and ratios.iloc[0] == pytest.approx(1.5, rel=0.05)


def test_the_search_keeps_to_its_budget():
    observer = DarkItemsSeemMore(1)
    result = numerosity.probe(observer, scale="smoke", **CHALLENGE)
    images_that_check_an_observer = 20
    assert 0 <= observer.images_seen - result.challenge["images"].iloc[0] <= images_that_check_an_observer
    assert BUDGETS["cpu"].images <= 2500


@pytest.mark.parametrize("first_count", [None, 0, 1])
def test_a_networks_own_count_takes_the_place_of_a_readout(first_count):
    class Counting:
        """A readout would take `exact`, and miss the bias of `output`."""

        size = 64

        def record(self, images):
            exact = np.array([[count(image)] for image in images], float)
            output = exact * np.where(images[:, :1, 0] > 127, 1.3, 1)
            if first_count is not None:
                output = -((np.arange(first_count, 40) - output) ** 2)
            return {"exact": exact, "output": output}

    result = numerosity.probe(Counting(), count_layer="output", scale="smoke", **CHALLENGE)
    assert result.summary["overturn"] == pytest.approx(1.3, rel=0.06)


def test_a_count_layer_must_exist():
    with pytest.raises(InputError, match="head"):
        numerosity.probe("counter", count_layer="head", scale="smoke", **CHALLENGE)


@pytest.mark.parametrize(("bias", "verdict"), [(1, "number"), (2, "mixture")])
def test_an_observer_that_is_asked_in_words_gets_the_same_search(bias, verdict):
    def ask(image, prompt):
        grey = np.asarray(image.convert("L"))
        return str(count(grey) * (bias if grey[0, 0] > 127 else 1))

    summary = numerosity.probe(ask, scale="smoke", **CHALLENGE).summary
    assert summary["verdict"] == verdict and summary["overturn_low"] <= bias <= summary["overturn_high"]


def test_an_observer_that_answers_only_for_some_looks_is_not_number():
    def ask(image, prompt):
        grey = np.asarray(image.convert("L"))
        return str(count(grey)) if grey[0, 0] < 127 and count(grey) < 15 else "I cannot tell."

    result = numerosity.probe(ask, scale="smoke", **CHALLENGE)
    assert result.summary["verdict"] == "not identifiable" and result.challenge["unread"].iloc[0] > 50
