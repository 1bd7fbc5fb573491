import json
import os
import pickle
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

import numerosity

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
MODEL = """
import os
import pickle
import re
from torch import nn

class Fragile(nn.ReLU):
    def forward(self, features):
        if self.training and os.environ.get("BREAK") == str(len(features)):
            raise RuntimeError("a loose wire")
        return super().forward(features)

def make():
    return nn.Sequential(nn.Conv2d(3, 4, 8, 8), Fragile(), nn.Dropout(0.1), nn.Flatten(), nn.Linear(144, 2))
"""
SWEEP = ["train", "net.py:make", "--untrained", "--scale", "smoke", "--steps", "250", "--no-progress", "--out"]


def start(folder, *arguments):
    command = [sys.executable, "-m", *arguments]
    return subprocess.Popen(command, cwd=folder, env=ONE_THREAD, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def documented_worker_options():
    manual = (Path(__file__).parents[2] / "docs" / "train.md").read_text(encoding="utf-8")
    (options,) = set(re.findall(r"dask worker \S+ (.*?) &", manual))
    return options.split()


def saved(run):
    return list(run.glob(".unfinished/steps/*"))


def tables(run):
    return {file.name: file.read_bytes() for file in run.glob("*.csv")}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with a model, and the result of an unbroken local run."""
    folder = tmp_path_factory.mktemp("sweep")
    (folder / "net.py").write_text(MODEL)
    assert start(folder, "numerosity", *SWEEP, "whole").wait() == 0
    assert len(tables(folder / "whole")) > 5
    return folder


def test_a_killed_run_resumes_without_redoing_jobs(home):
    with start(home, "numerosity", *SWEEP, "killed") as first:
        wait_for(lambda: len(saved(home / "killed")) >= 2)
        first.kill()
    records = [json.loads((job / "run.json").read_text()) for job in saved(home / "killed")]
    assert len(records) < 6 and not (home / "killed" / "run.json").exists()
    for job, record in zip(saved(home / "killed"), records, strict=True):
        (job / "run.json").write_text(json.dumps(record | {"seconds": -1}))
    assert start(home, "numerosity", *SWEEP, "killed").wait() == 0
    assert tables(home / "killed") == tables(home / "whole")
    times = numerosity.load(home / "killed").run.environment["jobs"]
    assert sum(job["seconds"] == -1 for job in times.values()) == len(records)


def test_dask_gives_the_same_tables_though_a_worker_is_killed(home, tmp_path):
    note, local = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    with ExitStack() as stack:

        def launch(folder, *arguments):
            process = stack.enter_context(start(folder, *arguments))
            stack.callback(process.kill)
            return process

        launch(
            tmp_path,
            "dask",
            "scheduler",
            *local,
            "--port",
            "0",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            note,
        )
        wait_for(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        # The workers' folder has no net.py.
        options = [*local, *documented_worker_options(), "--local-directory", tmp_path]
        workers = [launch(tmp_path, "dask", "worker", address, *options) for _ in range(2)]
        with Client(address, set_as_default=False) as inspector:
            inspector.wait_for_workers(2, timeout=180)
            for worker in inspector.scheduler_info()["workers"].values():
                # A nanny would give its worker one thread for torch, whatever the environment says.
                assert not worker["memory_limit"] and not worker["nanny"]
        client = launch(home, "numerosity", *SWEEP, "dask", "--scheduler", address)
        wait_for(lambda: saved(home / "dask") or client.poll() is not None)
        workers[0].kill()
        assert len(saved(home / "dask")) < 6
        assert client.wait(180) == 0
    assert tables(home / "dask") == tables(home / "whole")


@pytest.mark.parametrize("name", ["saved", "saved/model-00002-of-00002.safetensors"])
def test_shards_and_the_chosen_set_travel_to_a_worker(tmp_path, name):
    from numerosity.observers.networks.weight_files import files_of, split_key
    from numerosity.observers.serialize import pack_model, unpack_model
    from numerosity.runs.cluster import _packed, _unpacked

    shards = {"a": "model-00001-of-00002.safetensors", "b": "model-00002-of-00002.safetensors"}
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    for content, shard in shards.items():
        (tmp_path / "saved" / shard).write_text(content)
    settings, attachments = pack_model("mlp", tmp_path / f"{name}:teacher")
    sent = pickle.loads(pickle.dumps({digest: _packed(value) for digest, value in attachments.items()}))
    arrived = {digest: _unpacked(value, tmp_path / "worker") for digest, value in sent.items()}
    path, key = split_key(unpack_model(settings, arrived)["weights"])
    assert path.is_relative_to(tmp_path / "worker") and key == "teacher"
    assert [file.read_text() for file in files_of(path)[1:]] == ["a", "b"]


def test_a_failed_job_is_reported_and_only_it_is_run_again(home, tmp_path, monkeypatch):
    def run():
        options = {"on": "kajic2023:constant-size", "grid": {"batch_size": [5, 6]}, "scale": "smoke", "progress": False}
        return numerosity.train(f"{home / 'net.py'}:make", out=tmp_path / "run", **options)

    monkeypatch.setenv("BREAK", "5")
    first = run()
    assert [failure["reason"] for failure in first.summary["failures"]] == ["RuntimeError: a loose wire."]
    assert "incomplete: 1 of 2 jobs failed" in first.summary["answer"][0]
    assert numerosity.load(tmp_path / "run").grid["tried"].tolist() == ["batch_size=6"]
    monkeypatch.setenv("BREAK", "6")
    second = run()
    assert not second.summary["failures"] and len(numerosity.load(tmp_path / "run").grid) == 2
    assert not (tmp_path / "run" / ".unfinished").exists()
