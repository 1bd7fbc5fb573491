"""Observers whose rule is known, sitting the real tasks on the real images."""

import numpy as np
import pytest
from scipy import ndimage

from numerosity.analysis.units.layers import layer_table
from numerosity.observers.protocol import Layer
from numerosity.results.tables import labelled, stacked, where
from numerosity.tasks.connectedness import Connectedness
from numerosity.tasks.tuning import Tuning
from numerosity.tasks.unit_readout import NON_SELECTIVE, SELECTIVE, UnitReadout

NUMEROSITIES = np.array([1, *range(2, 31, 2)])


class Simulated:
    size, batch_size = 112, 50

    def __init__(self, seed=0, **rules):
        """Each rule gives a layer's mean responses, from an image's count of objects and its ink."""
        self.rules, self.random = rules, np.random.default_rng(seed)
        sizes = {name: len(rule(1, 1)) for name, rule in rules.items()}
        self.layers = [Layer(name, (size,), np.arange(size)) for name, size in sizes.items()]

    def record(self, images):
        inks = np.abs(images.astype(int) - images[:, :1, :1]) / 255
        seen = [(ndimage.label(ink > 0, np.ones((3, 3)))[1], ink.sum()) for ink in inks]
        means = {name: np.array([rule(*image) for image in seen]) for name, rule in self.rules.items()}
        return {name: mean + self.random.normal(0, 0.2, mean.shape) for name, mean in means.items()}


def tuned(value, preferred, sigma):
    return np.exp(-0.5 * (np.log2(value / preferred) / sigma) ** 2)


PLANTED = np.repeat(NUMEROSITIES, 20)


@pytest.fixture(scope="module")
def tuning():
    observer = Simulated(
        planted=lambda n, ink: np.r_[4 * tuned(n, PLANTED, 0.4), np.zeros(680)],
        noise=lambda n, ink: np.zeros(20_000),
        area=lambda n, ink: np.full(200, ink / 100),
    )
    return Tuning(20).run(observer, seed=1, earlier={})


def test_planted_units_are_recovered(tuning):
    units = where(tuning["units"], layer="planted")
    found = units[units["unit"] < len(PLANTED)]
    assert len(found) > 0.95 * len(PLANTED)
    assert (found["preferred_numerosity"] == PLANTED[found["unit"]]).mean() > 0.98
    assert len(units) - len(found) < 18
    fits = where(tuning["tuning_fits"], layer="planted", labels="true", scale="log2").iloc[2:]
    assert 2 ** fits["centre"].to_numpy() == pytest.approx(NUMEROSITIES[2:], rel=0.02)
    assert fits["sigma"].to_numpy() == pytest.approx(0.4, rel=0.05)
    widths = where(tuning["tuning_widths"], layer="planted", labels="true").set_index("scale")
    assert widths["mean_r_squared"].idxmax() == "log2"
    assert widths.loc["linear", "slope_low"] > 0
    # Away from the ends, a Gaussian of σ on log2 n is about σ·ln 2·n wide on n.
    linear = where(tuning["tuning_fits"], layer="planted", labels="true", scale="linear").iloc[3:9]
    assert linear["sigma"].to_numpy() == pytest.approx(0.4 * np.log(2) * NUMEROSITIES[3:9], rel=0.1)


def test_noise_gives_the_nominal_rate_and_flat_held_out_curves(tuning):
    for row in where(tuning["tuning"], layer="noise").itertuples():
        assert row.selective_share == pytest.approx(0.01 * 0.99**2, abs=0.0025)
        assert not row.has_selective_units
    curves = where(tuning["tuning_curves"], layer="noise", labels="true")
    at_peak = curves["numerosity"] == curves["preferred_numerosity"]
    assert curves.loc[at_peak, "selection_scaled"].mean() == pytest.approx(1)
    assert curves.loc[at_peak, "kept"].mean() == pytest.approx(curves.loc[~at_peak, "kept"].mean(), abs=0.1)


def test_area_units_and_shuffled_labels_are_not_selective(tuning):
    rows = tuning["tuning"].set_index(["layer", "labels"])
    assert rows.loc[("area", "true"), "number_effect_share"] == 1
    assert rows.loc[("area", "true"), "selective_share"] == 0
    assert list(rows.index[rows["has_selective_units"]]) == [("planted", "true")]


def test_the_sample_size_curve_is_what_a_smaller_run_finds():
    def run(per_cell):
        observer = Simulated(layer=lambda n, ink: np.full(300, n / 200))
        return where(Tuning(per_cell).run(observer, 0, {})["sample_size"], labels="true")["selective_share"].tolist()

    assert run(7)[:2] == run(4)


def test_the_twin_is_compared_layer_by_layer(tuning):
    swapped = {
        name: table.replace({"layer": {"planted": "noise", "noise": "planted"}}) for name, table in tuning.items()
    }
    both = stacked([labelled(tuning, network="model", instance=0), labelled(swapped, network="untrained", instance=0)])
    table = layer_table(both, {"planted": 1000, "noise": 20_000, "area": 200})
    assert list(table["against_untrained"]) == ["more", "fewer", "none in either"]


def test_connectedness_tells_object_counters_from_dot_counters():
    preferred, dot = np.repeat(np.arange(5, 19), 10), np.pi * 9
    observer = Simulated(
        objects=lambda n, ink: 5 * tuned(n, preferred, 0.25),
        # Lines add the same ink to joined dots and to pins.
        ink=lambda n, ink: 5 * tuned(ink / dot, preferred, 0.25),
        rising=lambda n, ink: np.linspace(-1, 1, 2000) * n / 40,
    )
    rows = Connectedness(20, 12).run(observer, seed=0, earlier={})["connectedness"].set_index(["layer", "contrast"])
    assert list(rows["passes"]) == [True] * 6 + [False] * 3
    # Two dots fewer, except that the groups for 17 and 18 can move only 1 and 0 within the range.
    for contrast in ("against zero-connected", "against pins"):
        row = rows.loc[("objects", contrast)]
        assert row["shift"] == pytest.approx((12 * 2 + 1) / 14, abs=0.1)
        assert row["low"] < row["shift"] < row["high"]
        assert row["cohens_d"] > 2
    assert rows.loc[("objects", "reverse"), "shift"] < -1.5
    assert rows.loc[("ink", "against zero-connected"), "high"] < -1
    assert rows.loc[("ink", "against pins"), "shift"] == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("kind", ["comparison", "matching"])
def test_only_a_readout_of_tuned_units_solves_the_task(kind):
    def layer(n, ink):
        # The second half tell the equal-area set from the others, and know nothing of number.
        return np.r_[2 * tuned(n, PLANTED[::4], 0.4), np.full(80, abs(ink - 300) < 0.3)]

    trials = UnitReadout(Tuning(6), kind, per_cell=6, pairs=1000, units=64).run(Simulated(layer=layer), 0, {})["trials"]
    scores = trials.groupby("subject")["correct"].mean()
    assert scores[SELECTIVE] > 0.85
    assert scores[NON_SELECTIVE] == pytest.approx(0.5, abs=0.06)
    assert (trials["count_a"] == trials["count_b"]).mean() == (0.5 if kind == "matching" else 0)
