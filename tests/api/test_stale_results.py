"""Earlier work is reused only if its model is known to be the same and its files are all there."""

import shutil
import sys
from pathlib import Path

import pytest

import numerosity
from numerosity import InputError
from numerosity.runs.out import FirstFree

QUICK = {"scale": "smoke", "progress": False}
CLIENT = """
import os

def ask(image, prompt):
    with open("requests", "a") as log:
        log.write("x")
    if str(os.path.getsize("requests")) == os.environ.get("FAIL_AT"):
        raise ConnectionError("the service is down")
    return os.environ["ENDPOINT"]
"""
NETWORK = """
import os
from torch import nn
from my_parts.blocks import Gain

def make():
    return nn.Sequential(nn.Conv2d(3, 4, 8, 8), Gain(), nn.ReLU(), nn.Flatten(), nn.Linear(144, 2))
"""
BLOCKS = """
import os
from torch import nn
from . import constants

class Gain(nn.Module):
    def forward(self, features):
        return features * constants.GAIN * float(os.environ["GAIN"])
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ENDPOINT", "left")
    monkeypatch.setenv("GAIN", "1")
    Path("my_parts").mkdir()
    files = {"client.py": CLIENT, "net.py": NETWORK, "requests": "", "my_parts/__init__.py": ""}
    files |= {"my_parts/blocks.py": BLOCKS, "my_parts/constants.py": "GAIN = 1\nRARELY_USED = 1\n"}
    for name, text in files.items():
        Path(name).write_text(text)
    # Drawing is most of a small run's time, and is tested elsewhere.
    monkeypatch.setattr("numerosity.report.page.to_html", lambda *_: "<p>A report</p>")
    yield
    for name in [name for name in sys.modules if name.startswith("my_parts")]:
        del sys.modules[name]


def ask(model="client.py:ask", **options):
    return numerosity.probe(model, tasks="comparison", size=128, **QUICK, **options)


def requests():
    return len(Path("requests").read_text())


@pytest.mark.parametrize("model", ["client.py:ask", ["client.py:ask", "counter"]], ids=["one", "several"])
def test_a_function_is_asked_again_or_its_folder_is_refused(model, monkeypatch):
    first = ask(model, out="run")
    asked = requests()
    assert ask(model, out="run", resume=True).summary == first.summary and requests() == asked
    monkeypatch.setenv("ENDPOINT", "right")
    with pytest.raises(InputError, match="may have changed"):
        ask(model, out="run")
    assert ask(model, out=FirstFree(Path("run"))).folder == Path("run-2") and requests() == 2 * asked


def test_a_new_result_is_not_saved_as_the_old_one(monkeypatch):
    first = ask(out="run")
    assert first.save("run") == numerosity.load("run").save("run") == Path("run")
    monkeypatch.setenv("ENDPOINT", "no idea")
    with pytest.raises(InputError, match="another result"):
        ask().save("run")


def test_a_stopped_function_resumes_only_when_its_user_vouches_for_it(monkeypatch):
    monkeypatch.setenv("FAIL_AT", "11")
    with pytest.raises(InputError, match=r"service is down.*--resume"):
        ask(out="run")
    with pytest.raises(InputError, match="add --resume"):
        ask(out="run")
    resumed = ask(out="run", resume=True)
    in_two_parts = requests()
    assert ask().trials.equals(resumed.trials)
    assert in_two_parts == 1 + (requests() - in_two_parts)  # only the request that failed was sent twice


def test_a_cache_holds_only_while_the_imported_code_is_unchanged():
    Path("client.py").write_text("from my_parts import constants\n" + CLIENT)
    ask(cache="answers")
    asked = requests()
    ask(cache="answers")
    assert requests() == asked
    Path("my_parts/constants.py").write_text("GAIN = 2\n")
    ask(cache="answers")
    assert requests() == 2 * asked


RUNS = {
    "probe": lambda: numerosity.probe("net.py:make", tasks="tuning", twin=False, size=48, out="run", **QUICK),
    "several": lambda: numerosity.probe(["net.py:make"], tasks="tuning", twin=False, size=48, out="run", **QUICK),
    "replicate": lambda: numerosity.replicate("nasr2019", model="net.py:make", size=48, out="run", **QUICK),
    "train": lambda: numerosity.train("net.py:make", on="kajic2023:constant-size", start="frozen", out="run", **QUICK),
}


def assert_changes_are_refused(run, monkeypatch):
    constants = Path("my_parts/constants.py")
    original = constants.read_text()
    constants.write_text(original.replace("RARELY_USED = 1", "RARELY_USED = 2"))
    with pytest.raises(InputError, match="never overwritten"):
        run()
    constants.write_text(original)
    monkeypatch.setenv("GAIN", "2")
    with pytest.raises(InputError, match="never overwritten"):
        run()
    monkeypatch.setenv("GAIN", "1")


@pytest.mark.parametrize("kind", RUNS)
def test_a_network_whose_imports_or_behaviour_changed_is_not_the_same_run(kind, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(numerosity.Result, "save_in", stop)
        with pytest.raises(KeyboardInterrupt):
            RUNS[kind]()
    assert_changes_are_refused(RUNS[kind], monkeypatch)
    finished = RUNS[kind]()
    assert_changes_are_refused(RUNS[kind], monkeypatch)
    assert RUNS[kind]().run.environment == finished.run.environment


def test_an_edited_or_other_neighbour_is_imported_afresh():
    from numerosity.observers.user_code import made_by

    Path("gain.py").write_text("from my_parts.constants import GAIN\n")
    assert made_by("gain.py:GAIN") == 1
    shutil.copytree(".", "other")
    Path("my_parts/constants.py").write_text("GAIN = 2\nRARELY_USED = 1\n")
    assert made_by("gain.py:GAIN") == 2
    assert made_by("other/gain.py:GAIN") == 1


def test_no_lost_file_goes_unnoticed():
    def run():
        return numerosity.probe("pixels", tasks="tuning", size=48, out="run", **QUICK)

    whole = run()
    names = [path.relative_to("run") for path in Path("run").glob("*.*") if path.name != "run.json"]
    for name in [*names, next(Path("run/samples").iterdir()).relative_to("run")]:
        Path("run", name).rename("aside")
        with pytest.raises(InputError, match=f"lacks {name.as_posix()}"):
            run()
        if name == Path("report.html"):
            assert numerosity.load("run").save("redrawn").joinpath(name).exists()
        else:
            for use in (numerosity.load, lambda folder: numerosity.compare(folder, whole)):
                with pytest.raises(InputError, match=f"lacks {name.as_posix()}"):
                    use("run")
        Path("aside").rename(Path("run", name))
    lines = Path("run/tuning.csv").read_text().splitlines(keepends=True)
    Path("run/tuning.csv").write_text("".join(lines[:-1]))
    with pytest.raises(InputError, match=r"tuning\.csv has \d+ rows"):
        run()


def test_stimuli_that_have_lost_an_image_are_not_given_as_whole():
    design = {"numerosities": [2, 3], "per_numerosity": 2, "size": 64}
    next(numerosity.generate(design, out="run").folder.glob("images/*")).unlink()
    for use in (numerosity.load, lambda folder: numerosity.generate(design, out=folder)):
        with pytest.raises(InputError, match="lacks images/"):
            use("run")
