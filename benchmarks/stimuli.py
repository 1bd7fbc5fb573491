"""Stimulus speed beside CogStim and PyNSN.

    pip install cogstim
    python benchmarks/stimuli.py [PYTHON]

PYTHON is an interpreter that has PyNSN, which needs Python 3.13.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from cogstim.helpers.dots_core import DotsCore
from timing import command, process, seconds

import numerosity


def cogstim(side: int, count: int, radius: int) -> np.ndarray:
    dots = DotsCore(side, "white", None, "black", "L", radius, radius, 10_000)
    return np.asarray(dots.draw_points(dots.design_n_points(count, "colour_1")))


def rate(design: dict[str, object]) -> float:
    images = len(numerosity.generate(design).render())
    return images / seconds(lambda: numerosity.generate(design).render(), 5)


def against_cogstim(side: int, count: int, radius: int, images: int) -> None:
    design = {"numerosities": count, "per_numerosity": images, "size": side, "radius": radius}
    ours, theirs = rate(design), images / seconds(lambda: [cogstim(side, count, radius) for _ in range(images)], 3)
    samples = numerosity.generate(design).render(slice(50)), [cogstim(side, count, radius) for _ in range(50)]
    errors = [np.sum(image, dtype=float) / 255 / 50 / (count * np.pi * radius**2) - 1 for image in samples]
    print(
        f"{count} dots at {side} px, {images} images: {ours:,.0f}/s, ink {errors[0]:+.2%}; "
        f"CogStim {theirs:,.0f}/s, ink {errors[1]:+.2%}; {ours / theirs:.0f}x"
    )


def against_pynsn(python: str, side: int, area: int, hull: int, counts: list[int]) -> None:
    design = {"numerosities": counts, "per_numerosity": 200, "size": side, "hold": {"area": area, "convex_hull": hull}}
    script = Path(__file__).with_name("pynsn_peer.py")
    printed = subprocess.check_output([python, script, *map(str, [side, area, hull, 20, *counts])], text=True)
    ours, (theirs, error) = rate(design), map(float, printed.split()[-2:])
    print(
        f"area and hull held, {counts} at {side} px: {ours:,.0f}/s; "
        f"PyNSN {theirs:,.0f}/s, hull off by up to {error:.0%}; {ours / theirs:.0f}x"
    )


if __name__ == "__main__":
    for case in ((224, 18, 6, 100), (224, 18, 6, 5000), (800, 100, 10, 300)):
        against_cogstim(*case)
    for interpreter in sys.argv[1:2]:
        against_pynsn(interpreter, 224, 2000, 20_000, [5, 10, 20, 40])
        against_pynsn(interpreter, 600, 12_000, 150_000, [30, 60, 120])
    first = "import numerosity; numerosity.generate({'numerosities': [5, 10], 'hold': {'area': 2000}}).render()"
    print(f"first call in a new process: {min(process('-c', first)[0] for _ in range(3)):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        design = Path(folder, "design.toml")
        design.write_text("numerosities = [5, 10, 20, 40]\n[hold]\narea = 2000\nconvex_hull = 20000")
        for name, *arguments in (
            ("40 images", design, "--per-numerosity", 10),
            ("10,000 images", design, "--per-numerosity", 2500),
            ("100,000 images", design, "--per-numerosity", 25_000),
            ("balanced-pairs", "balanced-pairs"),
        ):
            print(
                "command line, {}: {:.1f} s, {:.0f} MB".format(
                    name, *command("generate", *arguments, "--out", Path(folder, name))
                )
            )
