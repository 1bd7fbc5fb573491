"""The papers' constraints, checked with SciPy on the geometry and on the pixels."""

import numpy as np
import pytest
from scipy import ndimage, spatial
from skimage.measure import find_contours

from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet


def pieces(ink):
    """Any ink at all joins two items, even at a corner."""
    return ndimage.label(ink > 0, np.ones((3, 3)))[1]


def geometry(stimuli, name):
    ((_, displays, _),) = stimuli.displays(np.flatnonzero(stimuli.sets == stimuli.set_names.index(name)))
    return displays


def centres(displays, index):
    items = displays.items_of(index)
    return np.c_[items["x"], items["y"]]


@pytest.fixture(scope="module")
def nasr():
    return StimulusSet(read_design("nasr2019", per_numerosity=8), seed=3)


@pytest.fixture(scope="module")
def zhou():
    return StimulusSet(read_design("zhou2021", per_numerosity=20), seed=3)


@pytest.mark.parametrize("side", [48, 224, 384])
def test_items_never_touch_at_any_size(side):
    stimuli = StimulusSet(read_design("nasr2019", per_numerosity=4), side=side)
    images = stimuli.render()
    assert images.shape[1:] == (side, side)
    assert [pieces(image) for image in images] == list(stimuli.counts)


def test_standard_dots_have_radius_7_within_a_tenth(nasr):
    radii = geometry(nasr, "standard").items["radius"]
    assert radii.mean() == pytest.approx(7, abs=0.06)
    assert radii.std() == pytest.approx(0.7, abs=0.05)


def test_equal_area_and_density(nasr):
    own = np.flatnonzero(nasr.sets == 1)
    ink = nasr.render(own).sum(axis=(1, 2)) / 255
    assert ink == pytest.approx(1200, rel=0.001)
    assert abs(np.polyfit(nasr.counts[own], ink / 1200, 1)[0] * 30) < 1e-4
    displays = geometry(nasr, "area-density")
    for index in np.flatnonzero(nasr.counts[own] > 1):
        assert 90 <= spatial.distance.pdist(centres(displays, index)).mean() <= 100


def test_mixed_shapes_have_an_equal_hull_above_four(nasr):
    assert len(np.unique(geometry(nasr, "shape-hull").items["shape"])) == 4
    for image in nasr.render(np.flatnonzero((nasr.sets == 2) & (nasr.counts > 4))):
        assert spatial.ConvexHull(np.vstack(find_contours(image, 127))).volume == pytest.approx(24000, rel=0.02)


def test_connectedness_dots(zhou):
    plain, discovery = geometry(zhou, "zero-connected"), geometry(zhou, "discovery")
    assert not np.isin(plain.items["x"], discovery.items["x"]).any()
    for name in ("two-connected", "pins"):
        assert np.array_equal(geometry(zhou, name).items, plain.items)
    for displays in (plain, discovery):
        assert (displays.items["radius"] == 6).all()
        assert displays.lines.size == 0
        for index in range(len(displays)):
            assert spatial.distance.pdist(centres(displays, index)).min() >= 12 + 18


def test_connectedness_lines(zhou):
    joined, pins = geometry(zhou, "two-connected"), geometry(zhou, "pins")
    lengths = [np.linalg.norm(own.lines[..., 2:] - own.lines[..., :2], axis=-1) for own in (joined, pins)]
    assert lengths[0].shape == (len(joined), 2)
    assert 18 <= (lengths[0] - 12).min() < (lengths[0] - 12).max() <= 86
    assert lengths[1] - 6 == pytest.approx(lengths[0] - 12)
    assert joined.line_width == 2


def test_connectedness_pixels(zhou):
    ink = 255 - zhou.render()
    assert ink.sum() == ink[:, 8:-8, 8:-8].sum()
    # A line that crossed a dot or the other line would merge more pieces.
    expected = zhou.counts - 2 * (zhou.sets == zhou.set_names.index("two-connected"))
    assert [pieces(image) for image in ink] == list(expected)
    totals = ink.sum(axis=(1, 2)) / 255
    assert totals[zhou.sets == 2] == pytest.approx(totals[zhou.sets == 3], abs=3)


@pytest.mark.parametrize("preset", ["nasr2019", "zhou2021"])
def test_an_image_depends_only_on_the_seed_and_its_index(preset, monkeypatch):
    stimuli = StimulusSet(read_design(preset, per_numerosity=40), seed=5)
    monkeypatch.setenv("NUMEROSITY_THREADS", "3")
    images = stimuli.render()
    monkeypatch.setenv("NUMEROSITY_THREADS", "1")
    assert np.array_equal(images, stimuli.render())
    assert np.array_equal(images[[700, 3, 41]], stimuli.render([700, 3, 41]))
    fewer = StimulusSet(read_design(preset, per_numerosity=2), seed=5).render()
    assert np.array_equal(images[: len(fewer)], fewer)
    for other in ({"seed": 6}, {"seed": 5, "sample": "held-out"}):
        assert not np.array_equal(images[:1], StimulusSet(stimuli.design, **other).render([0]))
