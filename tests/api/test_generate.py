import io
import pickle
import subprocess
import sys
from typing import get_args

import numpy as np
import pandas as pd
import pypdfium2
import pytest
from PIL import Image
from scipy import ndimage

import numerosity
from numerosity.designs.card_layout import PAPERS

SHAPES = {
    "numerosities": [0, 4, 9],
    "per_numerosity": 2,
    "size": [240, 160],
    "radius": 13,
    "rotation": "random",
    "shape": ["circle", "star", "ellipse", "triangle"],
    "foreground": ["red", "#00ff80"],
    "background": "navy",
    "dpi": 96,
    "sets": {
        "filled": {},
        "outlined": {"outline": 2},
        "joined": {"numerosities": 5, "shape": "circle", "lines": {"width": 2, "length": [10, 90]}},
    },
}
PAIRS = {
    "description": "<script>alert(1)</script>",
    "numerosities": [4, 6],
    "per_numerosity": 2,
    "pairs": {"ratios": [1.5, 2]},
    "experiment": {"fixation_ms": 20, "display_ms": 0},
}


STORED = ["nasr2019", "zhou2022", "dewind2015", "maboudi2021-opposite"]
STORED_CENTRES = [121.181, 108.441, 14.874, 10.515, 204.535, 220.739, 337.367, 367.424]


def pixels(file):
    with Image.open(file) as image:
        return np.asarray(image)


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return numerosity.generate(SHAPES, 7, out=tmp_path_factory.mktemp("shapes"), formats="svg,pdf")


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return numerosity.generate(PAIRS, out=tmp_path_factory.mktemp("pairs"))


def test_saved_images_tables_and_design_agree(shapes):
    table, geometry = (pd.read_csv(shapes.folder / name) for name in ("stimuli.csv", "geometry.csv"))
    assert list(table.columns[:3]) == ["file", "count", "area"]
    assert np.array_equal([pixels(shapes.folder / file) for file in table["file"]], shapes.render())
    assert np.array_equal(numerosity.generate(shapes.folder / "design.toml").render(), shapes.render())
    filled = table.query("set == 'filled' and count > 0").set_index("file")
    areas = (np.pi * geometry["radius"] ** 2).groupby(geometry["file"]).sum()
    assert filled["area"].to_numpy() == pytest.approx(areas[filled.index].to_numpy(), rel=0.001)
    assert len(pd.read_csv(shapes.folder / "lines.csv")) == 4
    assert all(name.isidentifier() for name in pd.read_csv(shapes.folder / "conditions.csv"))


def test_a_loaded_set_is_saved_again_with_its_images(shapes, tmp_path):
    copy = numerosity.load(shapes.folder).save(tmp_path)
    assert {path.relative_to(copy) for path in copy.rglob("*")} == {
        path.relative_to(shapes.folder) for path in shapes.folder.rglob("*")
    }


def test_svg_looks_like_png(shapes, browser_page):
    browser_page.set_viewport_size({"width": 240, "height": 160})
    for svg, image in zip(sorted((shapes.folder / "svg").iterdir()), shapes.render(), strict=True):
        browser_page.goto(svg.as_uri())
        difference = np.abs(pixels(io.BytesIO(browser_page.screenshot()))[..., :3] - image.astype(int))
        assert difference.max() < 90
        assert difference.mean() < 0.3


def test_pdf_looks_like_png(shapes):
    page = pypdfium2.PdfDocument(shapes.folder / "cards.pdf")[0].render(scale=4 * 96 / 72).to_pil().convert("RGB")
    for place, image in enumerate(shapes.render(slice(8))):
        left, top = (
            4 * 96 / 2.54 * (1 + at * (side + 0.5)) for at, side in ((place % 2, 6.35), (place // 2, 6.35 / 1.5))
        )
        card = np.asarray(page.resize((240, 160), Image.Resampling.BOX, (left, top, left + 960, top + 640)))
        assert np.abs(card - image.astype(int))[2:-2, 2:-2].mean() < 1


def test_a_6_cm_card_measures_6_cm(tmp_path):
    design = {"numerosities": 3, "per_numerosity": 13, "units": "cm", "dpi": 100, "size": 6, "background": "grey"}
    numerosity.generate(design | {"foreground": "black", "hold": {"area": 5}}, out=tmp_path)
    document = pypdfium2.PdfDocument(tmp_path / "cards.pdf")
    assert len(document) == 2
    page = np.asarray(document[0].render(scale=100 * 2.54 / 72).to_pil().convert("L"))  # 100 px to the centimetre
    labels, _ = ndimage.label(ndimage.binary_opening(page < 200, np.ones((5, 5))))
    cards = [page[box] for box in ndimage.find_objects(labels) if page[box].size > 10_000]
    assert len(cards) == 12
    for card in cards:
        assert card.shape == pytest.approx((600, 600), abs=1)
        assert (card < 64).sum() == pytest.approx(5e4, rel=0.01)


def test_a_picture_travels_with_its_design(tmp_path):
    Image.fromarray(np.pad(np.full((30, 50), 200, np.uint8), 5)).save(tmp_path / "my item.png")
    (tmp_path / "a.toml").write_text('numerosities = 3\nper_numerosity = 1\ndpi = 100\npicture = "my item.png"')
    images = numerosity.generate(tmp_path / "a.toml", out=tmp_path / "out", formats="svg,pdf").render()
    (tmp_path / "my item.png").unlink()
    assert images.max() == 200
    assert np.array_equal(numerosity.generate(tmp_path / "out" / "design.toml").render(), images)
    assert str(tmp_path) not in (tmp_path / "out" / "run.json").read_text()


def test_the_answer_gives_each_cues_score(pairs):
    assert pairs.cue_scores["area"].tolist() == [1, 1, 1]
    assert "area 100%" in " ".join(pairs.summary["answer"])


def test_the_report_shows_the_images_and_keeps_text_as_text(pairs, browser_page):
    browser_page.goto((pairs.folder / "report.html").as_uri())
    assert browser_page.inner_text("h1") == PAIRS["description"]
    assert browser_page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 2
    assert "which side has more" in browser_page.inner_text("#answer")
    assert browser_page.problems == []


@pytest.fixture(scope="module")
def jspsych(pairs, npm, tmp_path_factory):
    """The very releases that the page names, from npm."""
    folder = tmp_path_factory.mktemp("jspsych")
    addresses = (pairs.folder / "experiment.html").read_text().split("https://unpkg.com/")[1:]
    packages = {address.split("/dist/")[0].split("/css/")[0] for address in addresses}
    subprocess.run(
        [npm, "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", folder, *packages], check=True
    )
    return folder / "node_modules"


def test_the_browser_experiment_saves_a_comparison_table(pairs, jspsych, browser_page, tmp_path):
    def serve(route):
        package, _, rest = route.request.url.removeprefix("https://unpkg.com/").rpartition("@")
        route.fulfill(path=jspsych / package / rest.split("/", 1)[1], headers={"Access-Control-Allow-Origin": "*"})

    page = browser_page
    page.route("https://unpkg.com/**", serve)
    page.goto((pairs.folder / "experiment.html").as_uri() + "?subject==p%2001")
    page.get_by_text("space bar to start").wait_for()
    page.keyboard.press(" ")
    pressed = {}
    with page.expect_download() as download:
        for trial in range(8):
            page.wait_for_function(
                "seen => document.images.length == 2 && !seen.includes(document.images[0].getAttribute('src'))",
                arg=[*pressed],
            )
            left, right = page.locator("img").all()
            assert left.bounding_box()["x"] < right.bounding_box()["x"]
            assert left.bounding_box()["width"] == 224
            pressed[left.get_attribute("src")] = "ab"[trial % 3 == 0]
            page.keyboard.press("fj"[trial % 3 == 0])
    data = pd.read_csv(download.value.path())
    assert dict(zip(data["file_a"], data["choice"], strict=True)) == pressed
    assert set(data["subject"]) == {"p01"}
    columns = ["count_a", "count_b", "area_a", "convex_hull_b"]
    expected = pairs.pairs.set_index("file_a").loc[data["file_a"], columns]
    assert data[columns].to_numpy() == pytest.approx(expected.to_numpy())
    assert list(data["correct"]) == list((data["choice"] == "b") == (data["count_b"] > data["count_a"]))
    assert page.problems == []
    download.value.save_as(tmp_path / download.value.suggested_filename)
    analysis = numerosity.analyze(tmp_path)
    assert analysis.verdicts["subject"].tolist() == ["p01", "all"]
    assert analysis.coefficients.query("term == 'accuracy'")["estimate"].tolist() == [100 * data["correct"].mean()] * 2
    assert analysis.dropped.empty and "convex_hull" in analysis.summary["cues"]


def test_the_dataset_gives_the_same_images(shapes, pairs):
    import torch

    dataset = pickle.loads(pickle.dumps(shapes.dataset()))  # as a spawned worker gets it
    images, counts = next(iter(torch.utils.data.DataLoader(dataset, batch_size=5)))
    assert np.array_equal((images * 255).round().permute(0, 2, 3, 1), shapes.render(slice(5)))
    assert counts.tolist() == shapes.counts[:5].tolist()
    both, counts = pairs.dataset()[1]
    assert np.array_equal((both[:, 0] * 255).round(), pairs.render([2, 3]))
    assert counts.tolist() == pairs.pairs.loc[1, ["count_a", "count_b"]].tolist()


def test_rendering_waits_for_no_table_figure_or_network_library():
    code = "import sys, numerosity; numerosity.generate({'numerosities': 5}).render(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in loaded
    assert not {"pandas", "matplotlib", "torch", "sklearn"} & set(loaded)


def test_stored_designs_keep_their_images():
    """Users keep design files in place of images, so the same design and seed must go on giving the same ones."""
    centres = [ndimage.center_of_mass(numerosity.generate(design, 1).render(3)[0]) for design in STORED]
    assert np.ravel(centres) == pytest.approx(STORED_CENTRES, abs=0.01)


def test_the_declared_tables_and_papers_are_the_real_ones(pairs):
    assert set(numerosity.Stimuli.__annotations__) == set(pairs.tables)
    papers, _ = get_args(numerosity.generate.__annotations__["paper"])
    assert set(get_args(papers)) == set(PAPERS)


def test_cards_that_do_not_fit_are_refused_only_if_they_were_asked_for():
    design = {"numerosities": 3, "per_numerosity": 1, "units": "cm", "dpi": 10, "size": 50}
    assert numerosity.generate(design).run.settings["formats"] == ["png"]
    for request in ({"formats": "pdf"}, {"paper": "a3"}):
        with pytest.raises(numerosity.InputError, match="does not fit"):
            numerosity.generate(design, **request)
    with pytest.raises(numerosity.InputError, match="has no effect"):
        numerosity.generate(design, formats="svg", paper="a3")


@pytest.mark.parametrize(("seed", "line"), [(None, "seed = 0"), (7, "seed = 7")])
def test_the_design_states_its_seed(seed, line):
    assert line in numerosity.generate({"numerosities": 3}, seed).design.splitlines()
