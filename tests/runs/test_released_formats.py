"""format-1/ holds runs that earlier releases wrote, without their reports and figures. Never rewrite them.

The folders are from release 0.1.0. The zip files in 0.2.0/ are from that release, at smoke scale.
"""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import numerosity

STORED = Path(__file__).parent / "format-1"
KINDS = {
    "probe": "probe",
    "generate": "generate",
    "audit": "audit",
    "0.2.0/generate.zip": "generate",
    "0.2.0/audit.zip": "audit",
    "0.2.0/analyze.zip": "analyze",
    "0.2.0/probe.zip": "probe",
    "0.2.0/probe-many.zip": "compare",
    "0.2.0/compare.zip": "compare",
    "0.2.0/train.zip": "train",
    "0.2.0/train-bee.zip": "train-bee",
    "0.2.0/nasr2019.zip": "nasr2019",
    "0.2.0/kajic2023.zip": "kajic2023",
    "0.2.0/maboudi2021.zip": "maboudi2021",
    "0.2.0/zhou2022.zip": "zhou2022",
}


def unpacked(name, folder):
    if not name.endswith(".zip"):
        return STORED / name
    shutil.unpack_archive(STORED / name, folder)
    return folder


@pytest.fixture(scope="module", params=KINDS)
def saved_again(request, tmp_path_factory):
    """A stored run's name and folder, and its result after that was saved elsewhere."""
    stored = unpacked(request.param, tmp_path_factory.mktemp("stored"))
    result = numerosity.load(stored)
    result.save(tmp_path_factory.mktemp("copy"))
    return request.param, stored, result


def test_a_stored_run_opens_whole_and_its_figures_are_redrawn(saved_again):
    name, stored, result = saved_again
    assert result.run.kind == KINDS[name]
    assert result.summary == json.loads((stored / "summary.json").read_text(encoding="utf-8"))
    for file in [*stored.glob("*.csv"), *stored.glob("images/*")]:
        assert (result.folder / file.relative_to(stored)).read_bytes() == file.read_bytes(), file.name
    assert set(result.run.pictures) == {file.stem for file in stored.glob("samples/*")}
    assert {file.stem for file in result.folder.glob("figures/*.svg")} == set(result.figures) != set()


def test_the_redrawn_report_shows_every_figure(saved_again, browser_page):
    _, _, result = saved_again
    browser_page.goto((result.folder / "report.html").as_uri())
    drawn = browser_page.evaluate(
        "[...document.querySelectorAll('figure img')].filter(image => image.naturalWidth).length"
    )
    assert drawn == len(result.figures)
    assert browser_page.inner_text("#answer").strip()
    assert browser_page.problems == []


def test_each_model_of_a_stored_probe_of_several_opens(tmp_path):
    folder = unpacked("0.2.0/probe-many.zip", tmp_path)
    for model in ("1-counter", "2-cue-area"):
        assert numerosity.load(folder / model).run.kind == "probe"
    compared = numerosity.compare(folder / "1-counter", folder / "2-cue-area")
    assert len(compared.comparison) == len(numerosity.load(folder).comparison)


@pytest.mark.parametrize("name", ["generate", "0.2.0/generate.zip"])
def test_a_stored_design_gives_its_stored_images(name, tmp_path):
    folder = unpacked(name, tmp_path)
    stored = numerosity.load(folder).stimuli["file"]
    for file, image in zip(stored, numerosity.generate(folder / "design.toml").render(), strict=True):
        with Image.open(folder / file) as saved:
            assert saved.tobytes() == image.tobytes()


@pytest.mark.parametrize("lost", ["generate/images/pair0001_b.png", "probe/units.csv"])
def test_a_stored_run_that_has_lost_a_file_is_refused(lost, tmp_path):
    command, _, name = lost.partition("/")
    folder = shutil.copytree(STORED / command, tmp_path / command)
    (folder / name).unlink()
    with pytest.raises(numerosity.InputError, match=f"lacks {name}"):
        numerosity.load(folder)


def test_a_stored_probe_can_be_compared():
    assert len(numerosity.compare(STORED / "probe", STORED / "probe").comparison) == 4
