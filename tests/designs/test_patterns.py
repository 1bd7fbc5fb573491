"""The keys for clumps, groups, grids, long items and a giant, checked against geometry."""

import re

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.cluster.hierarchy import fclusterdata
from scipy.spatial import KDTree

from numerosity import InputError
from numerosity.designs.building import build
from numerosity.designs.load import read_design
from numerosity.stimuli.vector import to_svg

DOTS = {"numerosities": 16, "per_numerosity": 10, "radius": 4}


def stimuli_with(**keys):
    return build(read_design(DOTS | keys), seed=0)


def centres(**keys):
    """(images, items, 2), from the pixels."""
    images = stimuli_with(**keys).render()
    return np.array([ndimage.center_of_mass(image, ndimage.label(image)[0], range(1, 17)) for image in images])


def nearest_distances(points):
    return np.array([KDTree(display).query(display, k=2)[0][:, 1] for display in points])


@pytest.mark.parametrize("field", ["square", "round"])
def test_full_regularity_is_a_grid(field):
    distances = nearest_distances(centres(regularity=1, field=field))
    assert distances.min() > 40
    assert np.ptp(distances) < 0.1


def test_full_clumping_gives_every_item_a_close_neighbour():
    distances = nearest_distances(centres(clumping=1))
    assert distances.min() > 10.95  # two radii and the gap
    assert distances.max() < 12.2


@pytest.mark.parametrize("groups", [2, 4])
def test_groups_are_separate_and_equal(groups):
    for display in centres(groups=groups, regularity=0.9):
        labels = fclusterdata(display, groups, criterion="maxclust", method="ward")
        assert np.bincount(labels)[1:].tolist() == [16 // groups] * groups


def test_a_pattern_keeps_to_a_round_field_and_to_a_held_area():
    keys = {"field": "round", "groups": 3, "clumping": 0.5, "radius": [3, 5], "hold": {"area": 5000}}
    images = stimuli_with(**keys).render()
    _, rows, columns = np.nonzero(images)
    assert np.hypot(rows - 111.5, columns - 111.5).max() < 110
    assert images.sum(axis=(1, 2)) / 255 == pytest.approx(5000, rel=0.005)


def test_there_is_one_giant():
    image = stimuli_with(giant=3).render()[0]
    areas = np.sort(ndimage.sum(image / 255, ndimage.label(image)[0], range(1, 17)))
    assert areas == pytest.approx([np.pi * 16] * 15 + [np.pi * 144], rel=0.01)


@pytest.mark.parametrize(("shape", "aspect"), [("circle", 3), ("square", 3), ("ellipse", 6)])
def test_elongation_keeps_the_area_and_shows_in_the_svg(shape, aspect):
    stimuli = stimuli_with(numerosities=1, radius=40, shape=shape, elongation=3)
    image = stimuli.render()[0]
    width, length = sorted(np.ptp(np.argwhere(image > 127), axis=0) + 1)
    assert length / width == pytest.approx(aspect, rel=0.05)
    assert image.sum() / 255 == pytest.approx(np.pi * 40**2, rel=0.002)

    path = re.search(r' d="([^"]+)"', to_svg(next(stimuli.displays())[1], 0))[1]
    from_svg = Image.new("1", (224, 224))
    ImageDraw.Draw(from_svg).polygon([float(number) for number in re.findall(r"[\d.]+", path)], fill=1)
    assert (np.asarray(from_svg) != (image > 127)).sum() < 0.08 * np.pi * 40**2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"clumping": 0.5, "hold": {"convex_hull": 9000}}, "would undo clumping"),
        ({"groups": 2, "pairs": {"ratios": 2, "cues": {"spacing": "equal"}}}, "would undo groups"),
        ({"regularity": 1, "pairs": {"ratios": 2, "balanced": True}}, "remove regularity"),
        ({"elongation": 2, "lines": {"width": 2, "length": [10, 20]}}, "filled circles only"),
        ({"clumping": 0.5, "radius": 40}, "What would work: radius from"),
    ],
)
def test_conflicts_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        stimuli_with(**keys)


def test_a_design_without_these_keys_is_stored_without_them():
    assert not {"elongation", "giant", "clumping", "groups", "regularity"} & set(read_design(DOTS).model_dump())
    assert read_design(DOTS | {"groups": 2}).model_dump()["groups"] == 2
