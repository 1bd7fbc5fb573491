import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, spatial

from numerosity.cues.measure import measure
from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet

PERIMETER = {  # at area π
    "circle": 2 * np.pi,
    "square": 4 * np.sqrt(np.pi),
    "diamond": 4 * np.sqrt(np.pi),
    "triangle": 6 * np.sqrt(np.pi / np.sqrt(3)),
    "ellipse": 9.688448 / np.sqrt(2),
}


def one(**design):
    stimuli = StimulusSet(read_design({"per_numerosity": 1} | design))
    ((_, displays, _),) = stimuli.displays()
    return stimuli.ink(), displays.items


@given(st.sampled_from(list(PERIMETER)), st.integers(1, 12), st.floats(5, 12))
def test_cues_match_the_geometry(shape, count, radius):
    ink, _ = one(numerosities=count, shape=shape, radius=radius, rotation="random")
    cues = measure(ink).iloc[0]
    assert cues["count"] == count
    assert cues["area"] == pytest.approx(count * np.pi * radius**2, rel=0.001)
    assert cues["item_area"] == pytest.approx(np.pi * radius**2, rel=0.001)
    assert cues["edge_length"] == pytest.approx(count * PERIMETER[shape] * radius, rel=0.02)


@given(st.integers(3, 40), st.floats(3, 7))
def test_hull_and_distances_of_dots(count, radius):
    ink, items = one(numerosities=count, radius=radius)
    cues, centres = measure(ink).iloc[0], np.c_[items["x"], items["y"]]
    hull = spatial.ConvexHull(centres)
    steiner = hull.volume + hull.area * radius + np.pi * radius**2
    assert cues["convex_hull"] == pytest.approx(steiner, rel=0.005)
    assert cues["density"] == pytest.approx(count * np.pi * radius**2 / steiner, rel=0.005)
    assert cues["spacing"] == pytest.approx(spatial.KDTree(centres).query(centres, 2)[0][:, 1].mean(), abs=0.05)
    assert cues["mean_distance"] == pytest.approx(spatial.distance.pdist(centres).mean(), abs=0.05)
    assert cues["bounding_box"] == pytest.approx(np.prod(np.ptp(centres, axis=0) + 2 * radius), rel=0.01)


def test_an_outline_has_two_edges_and_encloses_its_hole():
    cues = measure(one(numerosities=4, radius=15, outline=3)[0]).iloc[0]
    assert cues["count"] == 4
    assert cues["edge_length"] == pytest.approx(4 * 2 * np.pi * (15 + 12), rel=0.005)
    assert cues["enclosed_area"] == pytest.approx(4 * np.pi * 15**2, rel=0.005)


def test_blank_and_full_images():
    blank, full = (
        row for _, row in measure(np.stack([np.zeros((20, 30)), np.full((20, 30), 255)]).astype("u1")).iterrows()
    )
    assert (blank.drop(["spacing", "mean_distance"]) == 0).all()
    assert (full["count"], full["area"]) == (1, 600)
    assert full["edge_length"] == pytest.approx(100, rel=0.02)


@pytest.mark.parametrize("size", [[224, 224], [201, 120]])
def test_spectral_cues_match_a_direct_calculation(size):
    maps, _ = one(numerosities=9, size=size, radius=6)
    ink, cues, (width, height) = maps[0] / 255, measure(maps).iloc[0], size
    power = np.abs(np.fft.fft2(ink)) ** 2 / ink.size
    ring = np.rint(width * np.hypot(*np.meshgrid(np.fft.fftfreq(width), np.fft.fftfreq(height))))
    radial = np.array([power[ring == k].mean() for k in range(width // 2 + 1)])
    assert cues["spatial_frequency"] == pytest.approx((radial[2:-1] + radial[3:]).sum() / 2, rel=1e-4)
    assert cues["spatial_frequency_full"] == pytest.approx((radial[:-1] + radial[1:]).sum() / 2, rel=1e-4)
    fine, coarse = (ndimage.gaussian_filter(ink, width / part, mode="wrap") for part in (112, 28))
    assert cues["contrast_fine"] == pytest.approx(fine.std(), rel=1e-3)
    assert cues["contrast_coarse"] == pytest.approx(coarse.std(), rel=1e-3)
    assert cues["difference_of_gaussians"] == pytest.approx((fine - coarse).std(), rel=1e-3)
    assert cues["total_variation"] == pytest.approx(sum(np.abs(np.diff(ink, axis=axis)).sum() for axis in (0, 1)))


@given(st.integers(0, 999), st.floats(0.05, 0.95))
def test_any_pattern_is_counted_as_scipy_counts_it(seed, density):
    ink = np.random.default_rng(seed).random((17, 22)) < density
    assert measure(255 * ink[None].astype(np.uint8))["count"][0] == ndimage.label(ink, np.ones((3, 3)))[1]
