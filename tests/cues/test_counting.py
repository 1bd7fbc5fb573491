"""Folders of awkward images with known counts: each count is right, or the image is named as doubtful."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from numerosity import generate
from numerosity.cues.image_files import read_pixels
from numerosity.cues.measure_folder import Survey

ZOOM = 4
COUNTS = (1, 3, 5, 8, 12, 16)
PAINTS = [("black", "white"), ("white", "black"), ("#808080", "white"), ("#808080", "black"), ("#c8c8c8", "#1030a0")]


class Canvas:
    """Drawn at four times the size and averaged down. The seed decides the size, the radius and the colours."""

    def __init__(self, seed, count):
        random = np.random.default_rng(seed)
        self.size, self.count = int(random.integers(240, 400)), count
        self.radius = random.uniform(0.02, 0.04) * self.size
        self.background, self.colour = PAINTS[seed % len(PAINTS)]
        self.seed, self.random = seed, np.random.default_rng([seed, count])
        self.clear(self.background)

    def clear(self, background):
        self.large = Image.new("RGB", (ZOOM * self.size,) * 2, background)
        self.pen = ImageDraw.Draw(self.large)

    def places(self, count=None, apart=2.6, taken=(), top=0):
        places, margin = list(taken), 2.2 * self.radius
        while len(places) < len(taken) + (self.count if count is None else count):
            place = self.random.uniform([margin, margin + top], self.size - margin)
            if all(np.hypot(*(place - other)) > apart * self.radius for other in places):
                places.append(place)
        return places[len(taken) :]

    def dot(self, place, colour=None, scale=1):
        self.pen.circle(tuple(ZOOM * np.asarray(place)), ZOOM * scale * self.radius, colour or self.colour)

    def dots(self, colours=(None,), **options):
        for index, place in enumerate(self.places(**options)):
            self.dot(place, colours[index % len(colours)])
        return self.image()

    def direction(self):
        angle = self.random.uniform(0, 2 * np.pi)
        return np.array([np.cos(angle), np.sin(angle)])

    def image(self):
        return self.large.reduce(ZOOM)


def coloured(canvas):
    looks = [
        ("#808080", "blue", "yellow"),
        ("white", "red", "lime"),
        ("black", "red", "blue"),
        ("green", "red", "white"),
    ]
    background, *colours = looks[canvas.seed % 4]
    canvas.clear(background)
    return canvas.dots(colours)


def faint_beside_strong(canvas):
    looks = [("#dcdcdc", "black", "white"), ("#808080", "white", "#909090", "#b4b4b4"), ("black", "white", "#181818")]
    background, *colours = looks[canvas.seed % 3]
    canvas.clear(background)
    return canvas.dots(colours)


def overlapping(canvas):
    joined = min(canvas.count - 1, 1 + canvas.seed % 2)
    middle = np.full(2, canvas.size * canvas.random.uniform(0.3, 0.45))
    direction = canvas.direction()
    for side in (0, 1, -1)[: joined + 1]:
        canvas.dot(middle + side * direction * canvas.random.uniform(1.1, 1.9) * canvas.radius)
    taken = [middle + side * 2 * canvas.radius * direction for side in (0, 1, -1)]
    return canvas.dots(count=canvas.count - joined - 1, taken=taken)


def card(canvas, turn=0.0, grain=0.0):
    face = canvas.dots().convert("RGBA").rotate(turn, Image.Resampling.BICUBIC, expand=True)
    width, height = (face.width * canvas.random.uniform(1.03, 1.9, 2)).astype(int)
    wood = 1 + grain * np.sin(np.arange(height)[:, None] / 5 + 3 * np.sin(np.arange(width) / 40))
    desk = Image.fromarray((wood[..., None] * [120, 80, 45]).astype(np.uint8))
    corner = canvas.random.uniform(0, [width - face.width, height - face.height]).astype(int)
    desk.paste(face, tuple(corner), face)
    return desk


def photograph(canvas):
    pixels = np.asarray(card(canvas, canvas.random.uniform(-8, 8), grain=0.4 * (canvas.seed % 2)))
    light = np.linspace(0.92, 0.86, pixels.shape[1])[:, None]
    return Image.fromarray((12 + pixels * light + canvas.random.normal(0, 3, pixels.shape)).clip(0, 255).astype("u1"))


def dithered(canvas):
    looks = [("#78828c", "white", "P"), ("white", "#707070", "1"), ("#b0b0b0", "black", "1"), ("#f0e8e0", "navy", "P")]
    background, colour, mode = looks[canvas.seed % 4]
    canvas.clear(background)
    return canvas.dots([colour]).convert(mode)


def fixation_dot(canvas):
    middle = np.full(2, canvas.size / 2)
    canvas.dot(middle, scale=(0.4, 1)[canvas.seed % 2])
    return canvas.dots(taken=[middle])


def close_dots_on_a_line(canvas):
    colour = (canvas.colour, "red")[canvas.seed % 2]
    across = np.array([[1.0, 1.0], [0.0, 1.0], [1.0, 0.0]][canvas.seed % 3])
    middle = np.full(2, canvas.size / 2)
    for direction in (across, across[::-1] * [1, -1]):
        ends = ZOOM * (middle + np.outer([-1, 1], direction) * canvas.size)
        canvas.pen.line(ends.ravel().tolist(), colour, 2 * ZOOM)
    step = across / np.hypot(*across) * (2 * canvas.radius + canvas.random.uniform(1.5, 4))
    taken = [middle + (1 + index) * step for index in range(min(canvas.count, 3))]
    for place in taken:
        canvas.dot(place)
    return canvas.dots(count=canvas.count - len(taken), taken=taken)


def screenshot(canvas):
    words = ["How many dots? Press F or J", f"Trial {canvas.count} of 120", "WHICH HAS MORE?", "Ready, set: go!"]
    font = ImageFont.load_default(ZOOM * (11 + 3 * (canvas.seed % 5)))
    canvas.pen.text((ZOOM * 12, ZOOM * 6), words[canvas.seed % 4], canvas.colour, font)
    return canvas.dots(top=36)


def gabors(canvas):
    y, x = np.mgrid[: canvas.size, : canvas.size]
    sigma, signal = 0.6 * canvas.radius, np.zeros(x.shape)
    period = max(4, sigma * (1, 1.5, 2.2)[canvas.seed % 3])
    for left, top in canvas.places(apart=3.2):
        across, down = canvas.direction()
        wave = np.cos(2 * np.pi * ((x - left) * across + (y - top) * down) / period + canvas.random.uniform(0, 7))
        signal += wave * np.exp(-((x - left) ** 2 + (y - top) ** 2) / (2 * sigma**2))
    return Image.fromarray((128 + (120, 50)[canvas.seed % 2] * signal).clip(0, 255).round().astype(np.uint8))


def bullseyes(canvas):
    canvas.radius = max(canvas.radius, 10)
    between = (canvas.background, "red")[canvas.seed % 2]
    for place in canvas.places():
        for scale, colour in ((1, None), (0.7, between), (0.35, None)):
            canvas.dot(place, colour, scale)
    return canvas.image()


KINDS = [
    (coloured, "jpg"), (faint_beside_strong, "png"), (faint_beside_strong, "jpg"), (overlapping, "png"),
    (overlapping, "jpg"), (card, "png"), (photograph, "jpg"), (dithered, "gif"), (fixation_dot, "png"),
    (fixation_dot, "jpg"), (close_dots_on_a_line, "png"), (screenshot, "png"), (screenshot, "jpg"), (gabors, "png"),
    (gabors, "jpg"), (bullseyes, "png"),
]  # fmt: skip


def surveyed(folder, images, ending="png", **options):
    files = [f"{index}.{ending}" for index in range(len(images))]
    for file, image in zip(files, images, strict=True):
        image.save(folder / file, **options)
    return Survey(folder, files, 1, (2, np.inf), None, band_is_absolute=False)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("draw", "ending"), KINDS)
def test_each_kind_is_counted_rightly(tmp_path, draw, ending, seed):
    survey = surveyed(tmp_path, [draw(Canvas(seed, count)) for count in COUNTS], ending)
    assert (survey.left_out, survey.doubtful) == ({}, {})
    assert tuple(survey.images()["count"]) == COUNTS


def test_overlapping_dots_of_two_colours_count_once_in_each(tmp_path):
    canvas = Canvas(2, 0)
    for place, colour in (((60, 60), "blue"), ((60 + 1.4 * canvas.radius, 62), "yellow"), ((150, 150), "blue")):
        canvas.dot(place, colour)
    survey = surveyed(tmp_path, [canvas.image()])
    assert (list(survey.images()["count"]), survey.doubtful) == ([3], {})
    assert survey.colours().set_index("colour")["count"].to_dict() == {"blue": 2, "yellow": 1}


def overlapping_squares(canvas):
    for x, y in ((40, 40), (52, 49), (120, 40), (40, 120), (120, 120), (180, 180)):
        canvas.pen.regular_polygon((ZOOM * x, ZOOM * y, ZOOM * 14), 4, fill=canvas.colour)


def face(canvas):
    canvas.pen.circle((400, 400), 80, None, canvas.colour, 8)
    canvas.dot((93, 95), scale=0.3), canvas.dot((107, 95), scale=0.3)


def loose_line(canvas):
    canvas.dots(count=5, top=80)
    canvas.pen.line((100, 100, 300, 160), canvas.colour, 8)


@pytest.mark.parametrize(
    ("draw", "problem"), [(overlapping_squares, "touching"), (face, "several parts"), (loose_line, "lines")]
)
def test_what_cannot_be_counted_is_doubtful_for_the_true_reason(tmp_path, draw, problem):
    canvas = Canvas(0, 0)
    draw(canvas)
    survey = surveyed(tmp_path, [Canvas(0, 4).dots(), canvas.image()])
    assert {index: list(doubts) for index, doubts in survey.doubts.items()} == {1: [problem]}


def test_an_empty_card_among_cards_is_not_taken_for_one_item(tmp_path):
    survey = surveyed(tmp_path, [card(Canvas(0, count)) for count in (3, 0, 5)])
    assert {index: list(doubts) for index, doubts in survey.doubts.items()} == {1: ["blank card"]}


def test_the_middle_pip_of_dice_is_no_fixation_dot(tmp_path):
    pips = [(0, 0), (-1, -1), (1, 1), (-1, 1), (1, -1), (-1, 0), (1, 0), (0, -1), (0, 1)]
    counts, images = [1, 3, 5, 7, 9], []
    for count in counts:
        canvas = Canvas(0, count)
        for pip in pips[:count]:
            canvas.dot(canvas.size / 2 + 50 * np.array(pip))
        images.append(canvas.image())
    assert list(surveyed(tmp_path, images).images()["count"]) == counts


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_its_tag_says(tmp_path, orientation):
    stored = np.random.default_rng(0).integers(0, 256, (30, 20), dtype=np.uint8)
    Image.fromarray(stored).save(tmp_path / "turned.tif", tiffinfo={274: orientation})
    upright = [
        stored, stored[:, ::-1], stored[::-1, ::-1], stored[::-1],
        stored.T, np.rot90(stored, -1), stored[::-1, ::-1].T, np.rot90(stored),
    ]  # fmt: skip
    assert np.array_equal(read_pixels(tmp_path / "turned.tif")[0][..., 0], upright[orientation - 1])


@pytest.mark.parametrize("preset", ["random-looks", "kajic2023", "two-colours", "zhou2021", "zhou2022"])
def test_presets_raise_no_doubt_and_have_nothing_set_aside(tmp_path, preset):
    stimuli = generate(preset, per_numerosity=2)
    survey = surveyed(tmp_path, [Image.fromarray(image) for image in stimuli.render()], compress_level=1)
    images = survey.images()
    assert (survey.doubtful, set(images["set_aside"])) == ({}, {""})
    assert list(images["count"]) == list(stimuli.counts)
