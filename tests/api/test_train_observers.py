"""`train` on observers other than torch networks, whose rules are known."""

import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy.stats import norm

import numerosity
from numerosity import InputError

SIZE, CIRCUMFERENCE = "kajic2023:constant-size", "kajic2023:constant-circumference"
QUICK = {"on": SIZE, "scale": "smoke", "progress": False}
USERS_FILE = """
import numpy as np

def ink(images):
    return images.reshape(len(images), -1).sum(axis=1, dtype=float)

class InkMeter:
    size = 64

    def record(self, images):
        return {"blind": np.zeros(len(images)), "ink": np.log1p(ink(images))}

class InkThreshold:
    size = 64

    def learn(self, lesson, validation):
        assert not hasattr(self, "threshold")
        amounts = ink(lesson.images)[lesson.shown[:, 0]]
        self.threshold = (amounts[lesson.answers].mean() + amounts[~lesson.answers].mean()) / 2

    def answer(self, lesson):
        return (ink(lesson.images)[lesson.shown[:, 0]] > self.threshold,)
"""
USERS_CLASSES = {}
exec(USERS_FILE, USERS_CLASSES)


def shapes(result):
    return result.transfer["shape"].tolist()


def test_an_exact_counter_transfers_and_is_called_number():
    result = numerosity.train("counter", test="kajic2023", noise=0, size=96, images=20, test_images=30, **QUICK)
    assert result.transfer["error"].max() == 0 and result.verdicts["verdict"].item() == "number"


def test_a_noisy_counter_errs_as_its_weber_fraction_predicts():
    options = {"few": 3, "many": 4, "probes": [], "images": 200, "test_images": 200}
    result = numerosity.train("counter", noise=0.3, size=64, **options, **QUICK)
    expected = 100 * norm.cdf(-np.log(4 / 3) / 2 / 0.3)
    assert result.transfer["error"].item() == pytest.approx(expected, abs=7)  # three standard errors


def test_observers_of_area_invert_where_geometry_says():
    result = numerosity.train(["cue:area", "pixels"], test=[SIZE, CIRCUMFERENCE], size=48, images=40, **QUICK)
    curves = result.transfer.set_index(["model", "tested_on"])["shape"]
    assert curves["cue:area"].to_dict() == {"constant-size": "S-shaped", "constant-circumference": "inverted"}
    assert curves["pixels", "constant-size"] == "S-shaped" != curves["pixels", "constant-circumference"]


def test_a_counter_picks_the_larger_of_a_pair():
    trials = numerosity.train("counter", task="comparison", noise=0, size=64, **QUICK).trials
    assert ((trials["choice"] == "b") == (trials["count_b"] > trials["count_a"])).all()


@pytest.mark.parametrize("name", ["InkMeter", "InkThreshold"])
@pytest.mark.parametrize("from_file", [False, True])
def test_a_users_observer_is_trained_anew_for_each_seed(name, from_file, tmp_path):
    (tmp_path / "ink.py").write_text(USERS_FILE)
    model = f"{tmp_path / 'ink.py'}:{name}" if from_file else USERS_CLASSES[name]()
    result = numerosity.train(model, test=[SIZE, CIRCUMFERENCE], seeds=2, **QUICK)
    assert len(result.networks) == 2 and result.networks["converged"].all()
    assert shapes(result)[0] == "S-shaped" != shapes(result)[1]
    assert "number" not in set(result.verdicts["verdict"])
    assert from_file or not vars(model)


def test_a_learners_run_is_not_reused_since_it_may_read_anything(tmp_path):
    (tmp_path / "ink.py").write_text(USERS_FILE)
    numerosity.train(f"{tmp_path / 'ink.py'}:InkThreshold", out=tmp_path / "run", **QUICK)
    with pytest.raises(InputError, match="nothing shows whether"):
        numerosity.train(f"{tmp_path / 'ink.py'}:InkThreshold", out=tmp_path / "run", **QUICK)


def test_the_counter_and_the_spiking_network_are_trained_without_torch():
    script = f"""
import sys, numerosity
counter = numerosity.train("counter", size=64, noise=0, **{QUICK})
assert counter.transfer["error"].item() == 0
assert numerosity.train("counter", size=64, dry_run=True, **{QUICK}).jobs == 1
# No current reaches the output layer, so every image gets the same answer.
silent = numerosity.train("spiking", size=48, duration=20, weight_mean=0, weight_variance=0, **{QUICK})
assert silent.transfer["shape"].item() == "all-or-none"
# Without inhibition, spikes grow with the white area.
driven = numerosity.train("spiking", size=48, duration=100, inhibition=0, **{QUICK})
assert driven.transfer["shape"].item() == "S-shaped"
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


class Mumbler:
    size = 48

    def learn(self, lesson, validation):
        pass

    def answer(self, lesson):
        return (np.full(len(lesson.shown), 0.3),)


def locked_learner():
    learner = Mumbler()
    learner.lock = threading.Lock()
    return learner


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (lambda image, prompt: "3", {}, "only asked in words"),
        ("vlm:any/model", {}, "only asked in words"),
        ("counter", {"steps": 5}, "--steps is for torch networks"),
        ("counter", {"start": "scratch"}, "--start is for torch networks"),
        ("counter", {"grid": {"learning_rate": [0.1, 1]}}, "--learning-rate is for torch networks"),
        ("counter", {"nois": 1}, "Did you mean 'noise'"),
        ("mlp", {"noise": 1}, "Unknown setting 'noise'"),
        (Mumbler(), {}, "true or false in each trial"),
        (locked_learner(), {}, "cannot be copied"),
    ],
)
def test_what_cannot_be_trained_is_refused(model, options, words):
    with pytest.raises(InputError, match=words):
        numerosity.train(model, **options, **QUICK)
