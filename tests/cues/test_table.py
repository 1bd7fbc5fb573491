"""The one table of cues agrees with what is measured, and with the manual."""

import re
from pathlib import Path

import pytest

import numerosity
from numerosity.cues.measure import measure
from numerosity.report.stimuli.figures import cue_label
from numerosity.results.cues import CUE_NAMES, CUES_FROM_COUNT, FILTER_CUES, MAIN_CUES, ZOOM_POWER

MANUAL = (Path(__file__).parents[2] / "docs" / "cues.md").read_text(encoding="utf-8")


def test_each_cue_grows_with_the_image_by_its_stated_power():
    stimuli = numerosity.generate({"numerosities": 6, "per_numerosity": 1, "size": 200, "radius": 12})
    small, large = (measure(stimuli.render(scale=scale)).iloc[0] for scale in (1, 2))
    for cue in CUE_NAMES:
        assert large[cue] / small[cue] == pytest.approx(2 ** ZOOM_POWER.get(cue, 0), rel=0.1), cue


def test_the_manual_defines_every_cue():
    first_cells = re.findall(r"^\| (`.*?) \|", MANUAL, re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == {"count", *CUE_NAMES}


@pytest.mark.parametrize(("group", "cues"), [("main", MAIN_CUES), ("filter", FILTER_CUES), ("joint", CUES_FROM_COUNT)])
def test_the_manual_lists_each_group(group, cues):
    (cell,) = re.findall(rf"^\| {group} cues \| (.*?) \|", MANUAL, re.MULTILINE)
    assert tuple(re.findall(r"`(\w+)`", cell)) == cues


def test_a_label_has_the_unit_of_its_cue():
    labels = [cue_label(cue, "cm") for cue in ("spacing", "convex_hull", "dewind_size", "density", "spatial_frequency")]
    assert labels == ["Spacing (cm)", "Convex hull (cm²)", "DeWind's size (cm⁴)", "Density", "Spatial frequency"]
