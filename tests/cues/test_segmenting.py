"""Kinds of image that labs save, each drawn here with a known count and area."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import ndimage

from numerosity import generate
from numerosity.cues.blobs import BLOB, find_runs
from numerosity.cues.image_files import read_pixels
from numerosity.cues.measure_folder import Survey
from numerosity.cues.segment import segment

DOTS = [(90, 80, 14), (200, 70, 9), (120, 190, 18), (215, 200, 11), (60, 150, 7)]
AREA = sum(np.pi * radius**2 for *_, radius in DOTS)


def measured(image, kind="PNG", **options):
    with tempfile.TemporaryDirectory() as folder:
        image.save(Path(folder, "image"), kind, **options)
        segmented = segment(*read_pixels(Path(folder, "image")))
        return Survey(Path(folder), ["image"], 1, (2, np.inf), None, band_is_absolute=False).images().iloc[0], segmented


def drawn(background, colours, under=None, over=None, dots=DOTS, mode="RGB"):
    """300 px, drawn 8 times as large and averaged down. `under` and `over` draw at that large size."""
    image = Image.new(mode, (2400, 2400), background)
    pen = ImageDraw.Draw(image)
    under and under(pen)
    for index, (x, y, r) in enumerate(8 * np.array(dots).reshape(-1, 3)):
        pen.ellipse((x - r, y - r, x + r - 1, y + r - 1), colours[index % len(colours)])
    over and over(pen)
    return image.resize((300, 300), Image.Resampling.BOX)


def cross(colour):
    return lambda pen: (pen.line((0, 0, 2400, 2400), colour, 16), pen.line((0, 2400, 2400, 0), colour, 16))


def plus(pen):
    pen.line((1120, 1200, 1280, 1200), "white", 16), pen.line((1200, 1120, 1200, 1280), "white", 16)


KINDS = {
    "faint": (drawn("#808080", ["#909090"]), []),
    "two greys": (drawn("black", ["white", "#505050"]), []),
    "five colours": (drawn("#808080", ["red", "blue", "white", "black", "lime"]), []),
    "equal luminance": (drawn("#008000", ["#fa0000"]), []),
    "white on transparent": (drawn((0, 0, 0, 0), ["white"], mode="RGBA"), []),
    "lines over dots": (drawn("#808080", ["black"], over=cross("red")), ["fixation lines"]),
    "lines of the dots' colour": (drawn("white", ["black"], under=cross("black")), ["fixation lines"]),
    "fixation cross": (drawn("black", ["white"], over=plus), ["fixation mark"]),
    "fixation dot": (
        drawn("black", ["white"], over=lambda pen: pen.circle((1200, 1200), 24, "red")),
        ["fixation mark"],
    ),
    "inset frame": (
        drawn("white", ["black"], lambda pen: pen.rectangle((200, 200, 2200, 2200), None, "black", 40)),
        ["frame"],
    ),
    "aperture": (drawn("white", ["black"], lambda pen: pen.circle((1200, 1200), 1100, None, "black", 24)), ["frame"]),
    "grey disc": (drawn("black", ["black"], lambda pen: pen.circle((1200, 1200), 1100, "#999999")), ["field"]),
    "small disc": (drawn("black", ["white"], lambda pen: pen.circle((1200, 1150), 940, "#666666")), ["field"]),
    "disc on transparent": (
        drawn((0, 0, 0, 0), ["black"], lambda pen: pen.circle((1200, 1200), 1100, "white"), mode="RGBA"),
        ["field"],
    ),
    "letterbox": (drawn("black", ["blue"], lambda pen: pen.rectangle((0, 300, 2400, 2100), "white")), ["field"]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_count_and_area_in_each_kind_of_image(kind):
    image, aside = KINDS[kind]
    cues, segmented = measured(image)
    assert (cues["count"], segmented.set_aside) == (5, aside)
    assert cues["area"] == pytest.approx(AREA, rel=0.03 if "lines" in kind else 0.01)


@pytest.mark.parametrize("quality", [50, 75, 95])
@pytest.mark.parametrize("kind", ["two greys", "five colours", "equal luminance", "grey disc", "inset frame"])
def test_jpeg(kind, quality):
    cues, _ = measured(KINDS[kind][0], "JPEG", quality=quality)
    assert cues["count"] == 5
    assert cues["area"] == pytest.approx(AREA, rel=0.03)


def test_sensor_noise_and_12_bits():
    grey = np.asarray(drawn("#c0c0c0", ["#202020"]).convert("L"))
    noisy = grey + np.random.default_rng(0).normal(0, 4, grey.shape)
    for image in (Image.fromarray(noisy.astype(np.uint8)), Image.fromarray(grey.astype(np.uint16) * 16)):
        cues, _ = measured(image, "TIFF")
        assert (cues["count"], cues["area"]) == (5, pytest.approx(AREA, rel=0.02))


def test_large_items_and_blank_cards_are_not_taken_for_each_other():
    def frame(pen):
        pen.rectangle((0, 0, 2399, 2399), None, "black", 32)

    assert measured(drawn("white", ["black"], frame, dots=[]))[0]["count"] == 0
    assert measured(drawn("white", ["black"], dots=[(150, 150, 135)]))[0]["count"] == 1
    assert (
        measured(drawn("white", [], lambda pen: pen.circle((1200, 1200), 900, None, "black", 16), dots=[]))[0]["count"]
        == 1
    )


def test_two_arrays_in_two_circles():
    for fill, line in (("grey", None), (None, "black")):

        def circles(pen, fill=fill, line=line):
            pen.circle((600, 1200), 400, fill, line, 16), pen.circle((1800, 1200), 400, fill, line, 16)

        assert (
            measured(drawn("white", ["red"], circles, dots=[(70, 150, 9), (220, 130, 9), (230, 170, 9)]))[0]["count"]
            == 3
        )


def test_enlarged_pixels_are_not_items():
    assert measured(KINDS["five colours"][0].resize((900, 900), Image.Resampling.NEAREST))[0]["count"] == 5


def test_a_shaded_background_is_refused():
    for depth in (1, 2):
        with pytest.raises(ValueError, match="not one colour"):
            measured(Image.fromarray(np.asarray(Image.linear_gradient("L")) // depth))


def test_overlapping_dots_are_counted_and_clipped_ones_flagged():
    cues, _ = measured(drawn("white", ["black"], dots=[(100, 100, 15), (127, 100, 15), (5, 200, 15), (200, 15, 15)]))
    assert (cues["count"], cues["overlapping"], cues["touching"], cues["clipped"]) == (4, 2, 0, 1)
    assert cues["spacing"] == pytest.approx(np.mean([27, 27, np.hypot(95, 100), np.hypot(73, 85)]), rel=0.01)


@pytest.mark.parametrize("radius", [4, 10, 30])
def test_edges_without_antialiasing_are_not_overstated(radius):
    y, x = np.mgrid[:100, :300]
    ink = sum(np.hypot(x - cx, y - cy) < radius for cx, cy in ((50.3, 50.1), (150.8, 49.4), (250.5, 50.6)))
    assert measured(Image.fromarray(ink > 0))[0]["edge_length"] == pytest.approx(6 * np.pi * radius, rel=0.02)


@given(
    st.sampled_from(["circle", "square", "diamond", "triangle", "ellipse", "star"]),
    st.sampled_from([("black", "white"), ("white", ["red", "navy"]), ("#808080", ["black", "white"])]),
    st.sampled_from([0, 2]),
    st.integers(1, 9),
    st.floats(9, 18),
)
def test_generated_shapes_measure_as_they_were_drawn(shape, colours, outline, count, radius):
    design = {"numerosities": count, "per_numerosity": 1, "shape": shape, "radius": radius, "outline": outline}
    stimuli = generate(design | {"background": colours[0], "foreground": colours[1], "rotation": "random"})
    cues, segmented = measured(Image.fromarray(stimuli.render()[0]))
    assert (cues["count"], cues["touching"], cues["clipped"], segmented.set_aside) == (count, 0, 0, [])
    for cue in ("area", "edge_length", "convex_hull"):
        assert cues[cue] == pytest.approx(stimuli.stimuli[cue][0], rel=0.005)


@given(st.integers(0, 999), st.floats(0.05, 0.7))
def test_labelling_matches_scipy(seed, density):
    mask = np.random.default_rng(seed).random((23, 31)) < density
    labels = np.zeros(mask.shape, dtype=int)
    for run in find_runs(mask.astype(np.uint8), 0):
        labels[run[0], run[1] : run[2]] = run[BLOB] + 1
    assert np.array_equal(labels, ndimage.label(mask, np.ones((3, 3)))[0])
