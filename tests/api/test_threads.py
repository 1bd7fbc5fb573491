"""Callers' threads share Matplotlib's settings and the warning filters with ours."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor, wait

import matplotlib as mpl
import pytest

import numerosity
from numerosity.threads import ignoring_warnings

CARDS = {"numerosities": [2, 3], "per_numerosity": 1, "units": "cm", "dpi": 50, "size": 6}
WATCHED = ("font.size", "svg.fonttype", "pdf.fonttype", "text.parse_math", "axes.spines.top")


def results(folder):
    """Every file but run.json, which has the time."""
    files = [file for file in folder.rglob("*") if file.is_file() and file.name != "run.json"]
    return {file.relative_to(folder): file.read_bytes() for file in files}


def test_two_threads_write_what_one_does_and_leave_the_callers_settings_as_they_were(tmp_path):
    numerosity.generate(CARDS, out=tmp_path / "alone")
    callers = {"font.size": 23.0, "axes.facecolor": "red", "text.usetex": True, "savefig.bbox": "tight"}
    with mpl.rc_context(callers), ThreadPoolExecutor(2) as pool:
        before = {key: mpl.rcParams[key] for key in (*WATCHED, *callers)}
        calls = [pool.submit(numerosity.generate, CARDS, out=tmp_path / name) for name in "ab"]
        wait(calls)
        assert {key: mpl.rcParams[key] for key in before} == before
    for call in calls:
        assert results(call.result().folder) == results(tmp_path / "alone")


def test_two_threads_probe_a_network_as_one_does(tiny_model):
    def tuning(seed):
        return numerosity.probe(tiny_model, scale="smoke", tasks="tuning", seed=seed, progress=False).tuning

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(tuning, range(2)))
    assert all(table.equals(tuning(seed)) for seed, table in enumerate(together))


def test_threads_may_make_the_first_calls_of_a_process():
    code = """
from concurrent.futures import ThreadPoolExecutor
import sys, numerosity
sys.setswitchinterval(1e-4)
def areas(seed):
    return numerosity.generate({"numerosities": [3, 5], "per_numerosity": 2}, seed).stimuli["convex_hull"].tolist()
with ThreadPoolExecutor(4) as pool:
    assert list(pool.map(areas, range(4))) == list(map(areas, range(4)))
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_overlapping_blocks_each_hide_their_warning_and_leave_no_filter():
    before = list(warnings.filters)
    first, second = ignoring_warnings(UserWarning, "first"), ignoring_warnings(UserWarning, "second")
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)  # out of order, as two threads would
    warnings.warn("second", stacklevel=1)
    with pytest.raises(UserWarning):
        warnings.warn("first", stacklevel=1)
    second.__exit__(None, None, None)
    assert warnings.filters == before
