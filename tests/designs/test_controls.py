"""Random designs, measured in the pixels with SciPy and scikit-image."""

import re

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage, spatial
from skimage.measure import find_contours

from numerosity import InputError, generate
from numerosity.designs.load import preset_names

SHAPES = ["circle", "square", "diamond", "triangle", "ellipse", "star"]


def independent(image):
    labels, count = ndimage.label(image > 0, np.ones((3, 3)))
    cues = {"count": count, "area": image.sum() / 255}
    if count > 1:
        contours = find_contours(image, 127.5)
        centres = np.array(ndimage.center_of_mass(image, labels, range(1, count + 1)))
        cues |= {
            "edge_length": sum(np.hypot(*np.diff(contour, axis=0).T).sum() for contour in contours),
            "convex_hull": spatial.ConvexHull(np.vstack(contours)).volume,
            "spacing": spatial.KDTree(centres).query(centres, 2)[0][:, 1].mean(),
            "item_area": cues["area"] / count,
        }
        cues["density"] = cues["area"] / cues["convex_hull"]
    return cues


@given(
    look=st.fixed_dictionaries(
        {
            "numerosities": st.lists(st.integers(5, 30), min_size=1, max_size=3, unique=True),
            "shape": st.lists(st.sampled_from(SHAPES), min_size=1, max_size=3, unique=True),
            "field": st.sampled_from(["square", "round"]),
            "rotation": st.sampled_from(["random", 0, 30]),
            "size_variation": st.sampled_from([0, 0.1]),
        }
    ),
    hold=st.fixed_dictionaries(
        {},
        optional={
            "area": st.floats(3000, 7000),
            "convex_hull": st.floats(45_000, 70_000),
            "spacing": st.floats(45, 55),
        },
    ),
    seed=st.integers(0, 99),
)
def test_random_designs_hold_in_the_pixels(look, hold, seed):
    if "area" not in hold:
        look["radius"] = 8
    if look["shape"] == ["circle"]:
        del look["rotation"]
    try:
        stimuli = generate(look | {"size": 400, "per_numerosity": 2, "hold": hold}, seed)
    except InputError:
        assume(False)
    for image, count in zip(stimuli.render(), stimuli.counts, strict=True):
        cues = independent(image)
        assert cues["count"] == count
        assert image.sum() == image[3:-3, 3:-3].sum()
        for cue, value in hold.items():
            assert cues[cue] == pytest.approx(value, rel=0.02 if cue == "convex_hull" else 0.005)


@pytest.mark.parametrize(
    "hold",
    [
        {"area": 2000, "convex_hull": 20_000},
        {"edge_length": 900},
        {"area": 4000, "edge_length": 660, "convex_hull": 22_000},
        {"item_area": 80, "density": 0.1},
        {"area": 2000, "density": 0.1, "spacing": 28},
    ],
)
def test_held_cues_have_no_trend_in_number(hold):
    stimuli = generate({"numerosities": [9, 14, 20, 26], "per_numerosity": 10, "hold": hold})
    measured = [independent(image) for image in stimuli.render()]
    for cue, value in hold.items():
        error = np.array([cues[cue] for cues in measured]) / value - 1
        assert np.abs(error).max() < (0.005 if "area" in cue else 0.02)
        assert abs(np.polyfit(stimuli.counts, error, 1)[0]) * (26 - 9) < 0.01
    assert stimuli.controls["error"].max() < 0.02


def test_ranged_cues_stay_inside_and_varied_ones_ignore_number():
    design = {"numerosities": [5, 10, 20], "per_numerosity": 100, "size": 300}
    table = generate(design | {"vary": {"area": [1000, 4000]}, "range": {"convex_hull": [20_000, 30_000]}}).stimuli
    assert table["convex_hull"].between(19_900, 30_100).all()
    assert table["area"].between(999, 4001).all()
    assert table["area"].max() / table["area"].min() > 3.5
    assert abs(table["area"].corr(table["count"])) < 0.15


def test_zero_to_500_items_in_a_round_field():
    stimuli = generate(
        {"numerosities": [0, 1, 500], "per_numerosity": 1, "size": 600, "field": "round", "hold": {"area": 30_000}}
    )
    images = stimuli.render()
    assert [independent(image)["count"] for image in images] == [0, 1, 500]
    assert np.hypot(*(np.argwhere(images.any(axis=0)) - 299.5).T).max() < 298


def test_the_dewind_grid_is_orthogonal():
    table = generate("dewind2015", per_numerosity=1).stimuli
    logs = np.log(table[["count", "dewind_size", "dewind_spacing"]])
    assert np.abs(logs.corr().to_numpy() - np.eye(3)).max() < 0.01
    assert sorted(set(table["dewind_size"].round(-4))) == [200e3, 400e3, 800e3]


def test_mixed_polarity_and_outlines():
    design = {"numerosities": 6, "foreground": ["black", "white"], "background": "#808080", "outline": 2}
    image = generate(design | {"hold": {"area": 900}}).render(0)[0].astype(int)
    dark, light = np.maximum(128 - image, 0) / 128, np.maximum(image - 128, 0) / 127
    assert [dark.sum(), light.sum()] == pytest.approx([450, 450], rel=0.005)
    assert ndimage.label(image == 128)[1] == 1 + 6


def test_letter_case_does_not_matter():
    shouted = generate({"Numerosities": np.arange(3, 5), "SHAPE": "Star", "Hold": {"Area": 900}})
    assert np.array_equal(
        shouted.render(), generate({"numerosities": [3, 4], "shape": "star", "hold": {"area": 900}}).render()
    )


def test_lengths_in_degrees():
    design = {"numerosities": 1, "units": "deg", "dpi": 96, "viewing_distance_cm": 57.29, "size": 10, "radius": 1}
    image = generate(design).render(0)[0]  # at this distance a degree is a centimetre
    assert image.shape == (378, 378)
    assert image.sum() / 255 == pytest.approx(np.pi * (96 / 2.54) ** 2, rel=0.002)


@pytest.mark.parametrize("paper", [(0, 0, 0, 0), "white"])
def test_a_picture_keeps_its_colours_and_its_hole(tmp_path, paper):
    picture = Image.new("RGBA", (300, 200), paper)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((20, 20, 150, 180), "red"), pen.rectangle((150, 20, 280, 180), "blue")
    pen.ellipse((110, 60, 190, 140), paper)
    picture.save(tmp_path / "item.png")
    design = {"numerosities": 3, "picture": str(tmp_path / "item.png"), "hold": {"area": 6000}}
    image = generate(design).render(0)[0].astype(int)
    assert image.sum() / 255 == pytest.approx(6000, rel=0.005)
    assert image[..., 0].sum() == pytest.approx(image[..., 2].sum(), rel=0.05)
    assert [ndimage.label(mask)[1] for mask in (image.any(axis=2), ~image.any(axis=2))] == [3, 4]
    assert ndimage.center_of_mass(image[..., 0])[1] < ndimage.center_of_mass(image[..., 2])[1]
    pen.rectangle((140, 0, 160, 200), paper)
    picture.save(tmp_path / "split.png")
    with pytest.raises(InputError, match="2 separate pieces"):
        generate(design | {"picture": str(tmp_path / "split.png")})


@pytest.mark.parametrize(
    "name", [name for name in preset_names() if not name.startswith(("balanced", "challenge", "zhou2021"))]
)
def test_presets_keep_their_counts_and_controls(name):
    stimuli = generate(name, per_numerosity=2)
    assert (stimuli.stimuli["measured_count"] == stimuli.counts).all()
    assert (stimuli.controls["error"] < 0.02).all()


def test_an_impossible_design_names_its_conflict_and_ranges_that_work():
    design = {"numerosities": [5, 40], "hold": {"area": 20_000, "convex_hull": 20_000}, "range": {"spacing": [1, 200]}}
    with pytest.raises(InputError, match=r"40 items with hold\.area = 20000 and hold\.convex_hull = 20000,") as refusal:
        generate(design)
    ranges = re.findall(r"(\w+) from (\d+) to (\d+)", str(refusal.value))
    assert [cue for cue, *_ in ranges] == ["area", "convex_hull"]
    for cue, *ends in ranges:
        for end in map(float, ends):
            stimuli = generate(design | {"hold": design["hold"] | {cue: end}})
            assert independent(stimuli.render()[-1])[cue] == pytest.approx(end, rel=0.02)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"per_numerosty": 3}, "Did you mean 'per_numerosity'"),
        ({"hold": {"convexhull": 3}}, "Did you mean 'convex_hull'"),
        ({"pairs": {"ratio": 2}}, "Did you mean 'ratios'"),
        ({"sets": {"a": {"radus": 3}}}, "sets.a.radus"),
        ({"numerosities": [501]}, "less than or equal to 500"),
        ({"per_numerosity": 1_500_000}, "the limit is 2,000,000"),
        ({"size": 10_000}, "4 to 8192 px"),
        ({"gap": 1}, "touch in the pixels"),
        ({"radius": 1}, "radius from"),
        ({"radius": float("nan")}, "finite"),
        ({"foreground": "black"}, "invisible"),
        ({"units": "cm", "size": 6}, "dpi"),
        ({"hold": {"area": 900}, "vary": {"area": [1, 2]}}, "keep one"),
        ({"hold": {"area": 900, "item_area": 90}}, "numerosities such as 10"),
        ({"hold": {"area": 900}, "lines": {"width": 2, "length": [10, 50]}}, "lines would change the area"),
    ],
)
def test_bad_designs_name_the_cause(keys, message):
    with pytest.raises(InputError, match=message):
        generate({"numerosities": [5, 10]} | keys)
