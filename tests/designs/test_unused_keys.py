import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from numerosity import InputError, generate
from numerosity.designs.building import build
from numerosity.designs.controls import control_design
from numerosity.designs.load import design_from, preset_names, preset_text, read_design, to_toml

DOTS = {"numerosities": [3, 4], "per_numerosity": 1}
PAIRS = {"ratios": 2}


@pytest.mark.parametrize(
    ("keys", "name", "cure"),
    [
        ({"experiment": {"display_ms": 750}}, "[experiment]", {"pairs": PAIRS}),
        ({"viewing_distance_cm": 57}, "viewing_distance_cm", {"units": "deg", "dpi": 96, "size": 9}),
        ({"size_as_filled": True}, "size_as_filled", {"outline": 2}),
        ({"mix_shapes": "images"}, "mix_shapes", {"shape": ["star", "circle"]}),
        ({"rotation": 30}, "rotation", {"sets": {"a": {}, "b": {"shape": "star"}}}),
        ({"rotation": 30}, "rotation", {"elongation": 2}),
        ({"clumping": 0.5, "groups": 4}, "clumping", {"groups": 2}),
        ({"radius": 9, "hold": {"area": 900}}, "radius", {"radius": [5, 9]}),
        ({"radius": 9, "grid": {"area": [700, 900]}}, "radius", {"control_from": {"area": 4}}),
        ({"control_from": {"area": 4}}, "control_from.area", {"grid": {"area": [900]}}),
        ({"hold": {"area": 900}, "control_from": {"area": 8}}, "hold.area", {"pairs": PAIRS}),
        ({"numerosities": 1, "vary": {"spacing": [20, 30]}}, "vary.spacing", {"numerosities": [1, 2]}),
        ({"numerosities": 1, "grid": {"spacing": [20, 30]}}, "grid.spacing", {"numerosities": 2}),
        ({"hold": {"convex_hull": 9000}, "hull_corners": 5}, "hull_corners", {"hull_corners": 4}),
        (
            {"pairs": PAIRS | {"cue_ratio": 1.5, "cues": {"area": "equal"}}},
            "pairs.cue_ratio",
            {"pairs": PAIRS | {"cue_ratio": 1.5, "cues": {"area": ["equal", "congruent"]}}},
        ),
        ({"positions": "test"}, "positions", {"sets": {"a": {}, "b": {}}}),
        (
            {"sets": {"a": {"positions": "test"}, "b": {"positions": "tset"}}},
            "sets.a.positions",
            {"sets": {"a": {}, "b": {"positions": "a"}}},
        ),
        ({"shape": "star", "sets": {"a": {"shape": "square"}}}, "shape", {"sets": {"a": {"shape": "square"}, "b": {}}}),
        ({"sets": {"a": {}, "b": {"size_as_filled": True}}}, "sets.b.size_as_filled", {"outline": 2}),
        ({"grid": {"area": [900]}, "sets": {"a": {"hold": {"area": 500}}}}, "sets.a.hold.area", {"grid": {}}),
    ],
)
def test_a_key_is_refused_until_it_has_an_effect(keys, name, cure):
    with pytest.raises(InputError) as refusal:
        generate(DOTS | keys)
    assert f" {name} has no effect" in str(refusal.value)
    assert read_design(DOTS | keys | cure)


def test_defaults_may_be_spelt_out():
    defaults = {"rotation": 0, "mix_shapes": "items", "size_as_filled": False, "pairs": PAIRS | {"cue_ratio": [1.1, 2]}}
    assert np.array_equal(generate(DOTS | defaults).render(), generate(DOTS | {"pairs": PAIRS}).render())


@pytest.mark.parametrize("name", preset_names())
def test_a_copy_of_a_preset_is_accepted(name):
    assert read_design(tomllib.loads(preset_text(name))) == read_design(name)


@pytest.mark.parametrize("counts", [[1, 2], [2, 9]])
def test_the_design_that_audit_offers_is_accepted(counts):
    text = control_design(counts, [200, 200], {}, {"area": 900, "edge_length": 300, "convex_hull": 9000})
    assert read_design(tomllib.loads(text)).sets


def test_a_stored_design_keeps_its_unused_keys_until_it_is_edited(tmp_path):
    design = design_from(DOTS | {"seed": 3, "radius": 9, "hold": {"area": 900}, "experiment": {"display_ms": 0}})
    (tmp_path / "run.json").write_text(json.dumps({"settings": {"design": design.model_dump(mode="json")}}))
    (tmp_path / "design.toml").write_text(to_toml(design))
    again = generate(tmp_path / "design.toml", out=tmp_path / "again")
    assert np.array_equal(again.render(), build(design, 3).render())
    assert len(generate(tmp_path / "again" / "design.toml", seed=1, per_numerosity=2)) == 4

    (tmp_path / "design.toml").write_text("rotation = 30\n" + to_toml(design))
    with pytest.raises(InputError, match="has no effect"):
        generate(tmp_path / "design.toml")


def test_the_controls_of_a_stored_audit_are_accepted(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "runs" / "format-1" / "audit", tmp_path / "audit")
    text = "numerosities = 2\n[control_from]\nconvex_hull = 3\n"  # as offered for images of one and two items
    (folder / "controls.toml").write_text(text)
    with pytest.raises(InputError, match="has no effect"):
        read_design(folder / "controls.toml")
    (folder / "summary.json").write_text(json.dumps({"control_design": text}))
    assert read_design(folder / "controls.toml").numerosities == [2]


@pytest.mark.parametrize(
    ("design", "arguments", "message"),
    [
        (DOTS, {"paper": "letter"}, "paper letter has no effect"),
        ("maboudi2021", {"paper": "a3", "formats": "svg"}, "paper a3 has no effect"),
        ("maboudi2021", {"paper": "a5"}, "Unknown paper"),
        (DOTS | {"units": "cm", "dpi": 30, "size": 40}, {"paper": "a3"}, "does not fit on a3"),
        ({"numerosities": 3, "sets": {"a": {"per_numerosity": 2}}}, {"per_numerosity": 5}, "every set replaces it"),
    ],
)
def test_an_argument_without_effect_is_refused(design, arguments, message):
    with pytest.raises(InputError, match=message):
        generate(design, **arguments)
