"""Every look shows its count, and each feature changes the pixels in the way that its words say."""

import numpy as np
import pytest
from scipy import ndimage

from numerosity import InputError
from numerosity.cues.segment import segment
from numerosity.designs.building import build
from numerosity.designs.load import read_design
from numerosity.designs.looks import FEATURES, design_of, draw_looks
from numerosity.observers.ideal import cues_in

NAMES = [feature.name for feature in FEATURES]


def look_with(**values):
    plain = dict.fromkeys(NAMES, 0.0) | {"item_size": 0.5, "field": 1, "contrast": 1}
    return np.array(list((plain | values).values()))


def random_looks_and_corners(number, seed):
    random = np.random.default_rng(seed)
    looks = random.random((number, len(FEATURES)))
    looks[::2] = looks[::2].round()
    counts = random.integers(4, 25, number)
    counts[::3] = 24
    return looks, counts


def pieces(image, share=0.5):
    contrast = np.abs(image.astype(int) - image[0, 0])
    return ndimage.label(contrast > share * contrast.max(), np.ones((3, 3)))


@pytest.mark.parametrize(("size", "number"), [(48, 300), (64, 300), (112, 300), (224, 200), (1024, 6)])
def test_the_pieces_of_ink_number_the_count(size, number):
    looks, counts = random_looks_and_corners(number, seed=size)
    images = draw_looks(looks, counts, size, seed=0)
    for share in (0, 0.5):
        assert [pieces(image, share)[1] for image in images] == counts.tolist()
    borders = np.hstack([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]])
    assert (borders == images[:, :1, 0]).all()


@pytest.mark.parametrize("size", [48, 64, 112, 224])
def test_the_ideal_counter_counts_them_even_at_the_lowest_contrast(size):
    looks, counts = random_looks_and_corners(120, seed=size + 1)
    looks[:60, NAMES.index("contrast")] = 0
    images = draw_looks(looks, counts, size, seed=1)
    miscounted = images[cues_in(images)["count"] != counts]
    # Now and then, small outlines line up by chance and `segment` takes them for a word. No other error is allowed.
    assert [segment(image[..., None]).set_aside for image in miscounted] in ([], [["text"]])


@pytest.mark.parametrize("shape", [0.7, 1])
def test_long_pointed_items_keep_their_tips(shape):
    images = draw_looks([look_with(shape=shape, elongation=1, unevenness=0.7)] * 40, [24] * 40, 224, seed=0)
    assert (cues_in(images)["count"] == 24).all()


def test_the_seed_decides_the_images():
    looks, counts = random_looks_and_corners(6, seed=0)
    first, again, other = (draw_looks(looks, counts, 64, seed) for seed in ([1, 2], [1, 2], [1, 3]))
    assert np.array_equal(first, again)
    assert (first != other).any(axis=(1, 2)).all()


def test_item_size_does_not_depend_on_the_count():
    few, many = draw_looks([look_with(item_size=1, field=0)] * 2, [4, 24], 112, seed=0)
    assert few.sum() / 4 == pytest.approx(many.sum() / 24, rel=0.01)


@pytest.mark.parametrize(
    ("feature", "cue", "direction"),
    [
        ("item_size", "area", 1),
        ("giant", "edge_length", -1),
        ("field", "convex_hull", 1),
        ("clumping", "spacing", -1),
        ("groups", "spacing", -1),
        ("regularity", "spacing", 1),
        ("outline", "density", -1),
    ],
)
def test_a_feature_moves_its_cue(feature, cue, direction):
    def typical(value):
        cues = cues_in(draw_looks([look_with(**{feature: value})] * 20, [12] * 20, 112, seed=0))
        if cue == "edge_length":  # for its area, which the giant changes too
            return (cues[cue] ** 2 / cues["area"]).median()
        return cues[cue].median()

    assert (typical(1) / typical(0)) ** direction > 1.15


@pytest.mark.parametrize("size", [48, 224])
def test_the_design_of_a_look_draws_the_same_kind_of_image(size):
    for look in random_looks_and_corners(10, seed=2)[0]:
        design = read_design(design_of(look, size), numerosities=24, per_numerosity=12)
        from_design, direct = build(design, seed=0).render(), draw_looks([look] * 12, [24] * 12, size, seed=0)
        assert [pieces(image)[1] for image in from_design] == [24] * 12
        assert from_design[0, 0, 0] == direct[0, 0, 0]
        ink = [np.abs(images.astype(int) - images[0, 0, 0]).sum() for images in (from_design, direct)]
        assert ink[0] == pytest.approx(ink[1], rel=0.35)


@pytest.mark.parametrize(
    ("look", "count", "size"),
    [(look_with(field=np.nan), 4, 64), (look_with()[1:], 4, 64), (look_with(), 25, 64), (look_with(), 4, 47)],
)
def test_bad_input_is_refused(look, count, size):
    with pytest.raises(InputError):
        draw_looks([look], [count], size, seed=0)
