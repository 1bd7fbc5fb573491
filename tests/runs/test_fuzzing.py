"""Damaged files give a result or an InputError, and never anything else."""

import io
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import numerosity
from numerosity.analysis.mixed.formula import read_formula
from numerosity.designs.load import preset_text

PIECES = [b"", b",", b";", b"\t", b"\n", b"\r", b'"', b"'", b"\0", b"\xff", b"-", b".", b"0", b"1e999", b"nan", b"inf"]
PIECES += [b"=", b"[", b"]", b"{", b"}", b"null", b"true", b"a", b" ", b"(", b"|", b"-1", "é".encode()]
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), st.sampled_from(PIECES)), min_size=1, max_size=4)
RANDOM = np.random.default_rng(0)
TRIALS = pd.DataFrame(
    {"subject": [1, 2] * 8, "count_a": RANDOM.integers(1, 9, 16), "count_b": RANDOM.integers(1, 9, 16)}
    | {"area_a": RANDOM.integers(9, 99, 16), "area_b": RANDOM.integers(9, 99, 16), "choice": ["a", "b", "b", "a"] * 4}
)


def damaged(content, edits):
    for where, length, piece in edits:
        start = int(where * len(content))
        content = content[:start] + piece + content[start + length :]
    return content


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("trials.csv", TRIALS.to_csv(index=False).encode()),
        ("trials.json", TRIALS.to_json(orient="records").encode()),
        ("trials.xlsx", written(lambda buffer: TRIALS.to_excel(buffer, index=False))),
    ],
    ids=["csv", "json", "xlsx"],
)
@given(edits=EDITS)
def test_tables(tmp_path, name, content, edits):
    (tmp_path / name).write_bytes(damaged(content, edits))
    with suppress(numerosity.InputError):
        assert "all" in set(numerosity.analyze(tmp_path / name, progress=False).coefficients["subject"])


@pytest.mark.parametrize("preset", ["kajic2023", "maboudi2021-opposite", "zhou2021"])
@given(edits=EDITS)
def test_designs(tmp_path, preset, edits):
    (tmp_path / "design.toml").write_bytes(damaged(preset_text(preset).encode(), edits))
    with suppress(numerosity.InputError):
        assert len(numerosity.generate(tmp_path / "design.toml").render(0)) == 1


@settings(max_examples=300)
@given(edits=EDITS)
def test_formulas(edits):
    table = pd.DataFrame(dict.fromkeys(["correct", "total", "rule", "ratio", "group", "bee"], (1, 2)))
    text = damaged(b"cbind(correct, total - correct) ~ rule * log(ratio) + (1 + ratio|group/bee)", edits)
    with suppress(numerosity.InputError):
        assert read_formula(text.decode(errors="replace"), table)


@settings(max_examples=10)
@pytest.mark.parametrize("kind", ["png", "jpeg", "bmp", "gif"])
@given(edits=EDITS)
def test_images(tmp_path, kind, edits):
    for index, image in enumerate(
        numerosity.generate({"numerosities": [2, 3], "per_numerosity": 1, "size": 64}).render()
    ):
        content = written(lambda buffer, image=image: Image.fromarray(image).save(buffer, kind))
        (tmp_path / f"{'ab'[index]}.{kind}").write_bytes(damaged(content, edits) if index else content)
    assert numerosity.audit(tmp_path, progress=False).cues["count"].iloc[0] == 2


@given(name=st.sampled_from(["run.json", "summary.json", "layers.csv"]), edits=EDITS)
def test_run_folders(tmp_path, name, edits):
    folder = shutil.copytree(Path(__file__).parent / "format-1" / "probe", tmp_path / "run", dirs_exist_ok=True)
    (folder / name).write_bytes(damaged((folder / name).read_bytes(), edits))
    with suppress(numerosity.InputError):
        assert isinstance(numerosity.load(folder).tables, dict)
