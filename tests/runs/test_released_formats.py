"""format-1/ holds runs that release 0.1.0 wrote, without their reports and figures. Never rewrite them."""

import shutil
from pathlib import Path

import pytest

import numerosity

STORED = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("command", ["probe", "generate", "audit"])
def test_a_stored_run_opens_whole_and_its_report_is_redrawn(command, tmp_path, browser_page):
    result = numerosity.load(STORED / command)
    copy = result.save(tmp_path / "copy")
    for file in (STORED / command).rglob("*.csv"):
        assert (copy / file.name).read_bytes() == file.read_bytes()
    browser_page.goto((copy / "report.html").as_uri())
    assert browser_page.locator("figure").count() == len(result.figures) > 0 and not browser_page.problems


def test_a_stored_design_gives_its_stored_images():
    from PIL import Image

    stored = numerosity.load(STORED / "generate").stimuli["file"]
    for file, image in zip(stored, numerosity.generate(STORED / "generate" / "design.toml").render(), strict=True):
        with Image.open(STORED / "generate" / file) as saved:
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
