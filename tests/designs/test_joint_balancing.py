"""Jointly balanced pairs keep their promise in the finished images."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from numerosity import InputError
from numerosity.cues.measure import measure
from numerosity.designs.building import build
from numerosity.designs.load import read_design
from numerosity.results.cues import CUE_NAMES, JOINT_CUES


def small_set(preset, balanced, **keys):
    pairs = {"ratios": 1.1, "balanced": balanced, "intermixed": "colours" in preset}
    design = read_design(preset, **{"numerosities": 10, "per_numerosity": 60, "pairs": pairs} | keys)
    return build(design, seed=7, side=224)


def log_differences(stimuli):
    """Of each cue, for the side with more less the other."""
    images = stimuli.render()
    if stimuli.in_colour:
        images = np.moveaxis(images[..., :2], 3, 1).reshape(-1, 224, 224)
    cues = measure(np.ascontiguousarray(images))
    assert cues["count"].tolist() == stimuli.pairs.counts.ravel().tolist()
    return np.log(cues).diff()[1::2].mul(np.where(stimuli.pairs.b_is_large, 1, -1), axis=0)


@pytest.mark.parametrize(
    ("preset", "keys"),
    [("challenge-pairs", {}), ("challenge-pairs-colours", {"foreground": ["red", "lime"], "background": "black"})],
)
def test_no_cue_and_no_fitted_mix_tells_the_sides_apart(preset, keys):
    def fitted_probability(differences):
        """That a mix, fitted to these very pairs, gives to the right side."""
        values = differences[list(JOINT_CUES)].to_numpy()
        model = LogisticRegression(C=100, max_iter=2000).fit(np.vstack([values, -values]), [1] * 60 + [0] * 60)
        return model.predict_proba(values)[:, 1].mean()

    balanced = log_differences(small_set(preset, "jointly", **keys))
    assert (balanced[list(CUE_NAMES)] > 0).mean().between(0.45, 0.55).all()
    assert fitted_probability(balanced) < 0.53
    assert fitted_probability(log_differences(small_set(preset, False, **keys))) > 0.56


def test_pairs_that_cannot_be_balanced_are_refused():
    keys = {"numerosities": 4, "size": 64, "radius": 3, "pairs": {"ratios": 2, "balanced": "jointly"}}
    with pytest.raises(InputError, match=r"At ratio 2, .* still scores .* Use smaller ratios"):
        build(read_design(keys), seed=0)


def test_a_misspelt_kind_of_balance_names_its_key():
    with pytest.raises(InputError, match=r"'pairs\.balanced'"):
        read_design({"numerosities": 4, "pairs": {"ratios": 2, "balanced": "joint"}})
