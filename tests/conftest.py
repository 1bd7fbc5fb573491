import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

TINY_MODEL = """
from torch import nn

def make():
    return nn.Sequential(
        nn.Conv2d(3, 6, 8, stride=8), nn.ReLU(inplace=True),
        nn.Conv2d(6, 8, 5, stride=3), nn.ReLU(inplace=True),
        nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(32, 24), nn.ReLU(inplace=True), nn.Linear(24, 5),
    )
"""


def missing(what):
    """Skip a test on a contributor's machine. In CI, where a skip would go unseen, fail it."""
    if os.environ.get("CI"):
        pytest.fail(f"{what}, and CI needs it", pytrace=False)
    pytest.skip(what)


@pytest.fixture(scope="session")
def npm():
    return shutil.which("npm") or missing("npm is not on the PATH")


@pytest.fixture(scope="session")
def outside_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        missing("the outside reference data is not beside the checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tiny.py"
    path.write_text(TINY_MODEL)
    return f"{path}:make"


@pytest.fixture
def command(tmp_path):
    def run(*arguments, before="", without=(), **environment):
        # SciPy takes an entry of None in sys.modules for the library itself, so the search for it is what fails.
        before += f"""
import importlib.machinery
search = importlib.machinery.PathFinder.find_spec
importlib.machinery.PathFinder.find_spec = lambda name, *rest: None if name in {without!r} else search(name, *rest)"""
        code = f"{before}\nfrom numerosity.cli.main import main\nmain()"
        return subprocess.run(
            [sys.executable, "-c", code, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )

    return run


@pytest.fixture
def browser_page():
    """A Chromium page that can reach nothing but local files. `page.problems` lists its errors and requests."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        missing("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        page.problems = []
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.route(
            lambda url: url.startswith("http"),
            lambda route: (page.problems.append(route.request.url), route.abort()),
        )
        yield page
        browser.close()
