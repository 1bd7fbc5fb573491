import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]


@pytest.mark.parametrize(
    ("system", "machine", "has_wheel"),
    [
        ("linux", "x86_64", True),
        ("darwin", "arm64", True),
        ("win32", "AMD64", True),
        ("linux", "aarch64", False),
        ("darwin", "x86_64", False),
        ("win32", "ARM64", False),
    ],
)
def test_glmm_is_required_only_where_it_has_a_wheel(system, machine, has_wheel):
    platform = {"sys_platform": system, "platform_machine": machine}
    requirements = map(Requirement, PROJECT["dependencies"])
    required = {entry.name for entry in requirements if not entry.marker or entry.marker.evaluate(platform)}
    assert ("glmm" in required) == has_wheel
