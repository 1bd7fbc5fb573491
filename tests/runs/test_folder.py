import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numerosity.errors import InputError
from numerosity.results.run import Run
from numerosity.runs.environment import environment
from numerosity.runs.folder import run_folder
from numerosity.runs.format import read_run, read_tables, write_run, write_tables
from numerosity.runs.out import FirstFree

TABLES = {"layers": pd.DataFrame({"layer": ["0", "NA"], "share": [0.1, np.nan], "holds": [True, False]})}


def finish(out, seed=0):
    with run_folder(out, "probe", {"seed": seed}) as folder:
        if not folder.is_finished:
            folder.finish(lambda path: write_run(path, Run("probe", {"seed": seed}, TABLES, environment=environment())))
        return folder.path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


WORDS = st.text("=+-@'\",a1. \n\r\té", max_size=5)


@settings(max_examples=150)
@given(st.lists(WORDS, min_size=1), WORDS | st.just("self"), st.none() | st.floats(allow_infinity=False))
def test_tables_come_back_as_written_and_hold_no_formula(tmp_path, words, header, number):
    table = pd.DataFrame({header: words} if number is None else {header: words, "number": number})
    back = read_tables(tmp_path, write_tables(tmp_path, {"t": table}))["t"]
    pd.testing.assert_frame_equal(back, table, check_exact=True)
    with (tmp_path / "t.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert len(rows) == 1 + len(words)
    for cell, *_ in rows:
        assert not cell.startswith(("=", "+", "-", "@", "\t", "\r")) or np.isfinite(float(cell))


def test_a_header_that_was_stored_without_its_apostrophe_is_still_read(tmp_path):
    (tmp_path / "t.csv").write_text("=1+1,'a\n3,4\n")
    table = read_tables(tmp_path, {"t": {"=1+1": "int64", "'a": "int64"}})["t"]
    assert table.to_dict("list") == {"=1+1": [3], "'a": [4]}


def test_other_work_is_never_touched(tmp_path):
    finish(tmp_path / "run")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "layers.csv").write_text("mine")
    before = contents(tmp_path)
    for out, message in (("run", "another run"), ("notes", "other files"), ("notes/layers.csv", "is a file")):
        with pytest.raises(InputError, match=message):
            finish(tmp_path / out, seed=1)
    assert finish(tmp_path / "run") == tmp_path / "run"
    assert contents(tmp_path) == before
    assert finish(FirstFree(tmp_path / "run"), seed=1) == tmp_path / "run-2"
    pd.testing.assert_frame_equal(read_run(tmp_path / "run").tables["layers"], TABLES["layers"])


def test_a_folder_in_use_is_refused(tmp_path):
    with run_folder(tmp_path, "probe", {"seed": 0}), pytest.raises(InputError, match="in use"):
        finish(tmp_path)


def test_a_file_that_appears_during_a_run_is_kept(tmp_path):
    with run_folder(tmp_path, "probe", {"seed": 0}) as folder:
        (tmp_path / "layers.csv").write_text("mine")
        with pytest.raises(InputError, match="other files"):
            folder.finish(lambda path: write_tables(path, TABLES))
    assert (tmp_path / "layers.csv").read_text() == "mine"


def test_saved_steps_serve_only_the_same_run(tmp_path):
    with pytest.raises(KeyboardInterrupt), run_folder(tmp_path, "probe", {"seed": 0}) as folder:
        folder.save_part("first", Run("step", {}, TABLES))
        raise KeyboardInterrupt
    with pytest.raises(InputError, match="no finished run"):
        read_run(tmp_path)
    with pytest.raises(InputError, match="unfinished run with other settings"):
        finish(tmp_path, seed=1)
    with run_folder(tmp_path, "probe", {"seed": 0}) as folder:
        pd.testing.assert_frame_equal(folder.saved_part("first").tables["layers"], TABLES["layers"])
    finish(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"layers.csv", "summary.json", "run.json"}


def test_a_run_that_fails_at_once_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), run_folder(tmp_path / "new", "probe", {}):
        raise ZeroDivisionError
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"), [({"format_version": 99}, "Upgrade"), ({"tables": {"../layers": {}}}, "damaged")]
)
def test_records_that_cannot_be_trusted_are_refused(tmp_path, change, message):
    record = finish(tmp_path) / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_run(tmp_path)
