import numpy as np
import pytest

from numerosity import InputError
from numerosity.designs.load import read_design
from numerosity.tasks.training import trials
from numerosity.tasks.training.job import train_and_judge

GREY = {"numerosities": [2, 3]}


@pytest.mark.parametrize(
    "sets",
    [
        [GREY],
        [GREY, GREY | {"foreground": "red"}],
        [GREY | {"pairs": {"larger": [3, 4]}}],
        [GREY | {"pairs": {"ratios": [2, 3], "cues": {"area": ["equal", "congruent"]}}}],
    ],
)
def test_the_limit_counts_the_bytes_that_a_lesson_takes(sets, monkeypatch):
    designs = [read_design(keys) for keys in sets]
    parts = [trials.draw_trials(design, "comparison", [1, 2, 5], 2, 0, "", 64) for design in designs]
    images = trials.lesson_from(parts, many=[5]).images
    assert np.array_equal(np.atleast_3d(images[0])[..., 0], parts[0].stimuli.render([0])[0])
    monkeypatch.setattr(trials, "MAX_BYTES_AT_ONCE", images.nbytes)
    trials.require_images_fit(designs, 3, 2, 64)
    monkeypatch.setattr(trials, "MAX_BYTES_AT_ONCE", images.nbytes - 1)
    with pytest.raises(InputError, match="the limit is 8 GB"):
        trials.require_images_fit(designs, 3, 2, 64)


def test_a_test_set_past_the_limit_stops_a_job_before_it_opens_its_network():
    settings = {"teaching": {}, "on": {"dots": GREY}, "test": {"dots": GREY}, "network": {"size": 224}}
    with pytest.raises(InputError, match="200,000 images of 224 px"):
        train_and_judge(settings | {"numerosities": [2, 3], "test_images": 100_000}, {}, None)
