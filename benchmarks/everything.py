"""Every command and its function, small and ten times as large, beside its peer or a plain baseline.

    pip install cogstim psignifit
    python benchmarks/everything.py [COMMAND ...]

Cold is the first use after installing, with nothing compiled. It is timed on the small input, since compiling does not
depend on the size. The function and its peer write no files; the command also writes its tables and its report.
"""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from timing import command, seconds

import numerosity


class Case(NamedTuple):
    words: str
    arguments: list
    options: dict
    peer: Callable[[], object] | None


def generate(folder, times):
    from stimuli import cogstim

    (design := folder / "dots.toml").write_text(f"numerosities = 18\nradius = 6\nper_numerosity = {500 * times}")
    return Case(
        f"{500 * times:,} images; CogStim", [design], {}, lambda: [cogstim(224, 18, 6) for _ in range(500 * times)]
    )


def audit(folder, times):
    from audit import plain_cues, write

    (images := folder / "images").mkdir()
    write(images, [224, 224], 200 * times, "L")
    return Case(f"{200 * times:,} images; scikit-image", [images], {}, lambda: [*map(plain_cues, images.iterdir())])


def analyze(folder, times):
    import psignifit

    counts = np.tile(np.repeat([10, 13, 16, 20, 25, 32, 40], 40), 10 * times)
    many = np.random.default_rng(0).normal(np.log2(counts / 20), 0.5) > 0
    table = pd.DataFrame(
        {"subject": np.arange(len(counts)) // 280, "count": counts, "choice": np.where(many, "many", "few")}
    )
    table.to_csv(folder / "trials.csv", index=False)

    def peer():
        cells = pd.Series(many).groupby([table["subject"], np.log2(counts)]).agg(["sum", "size"])
        for _, subject_cells in cells.groupby("subject"):
            data = subject_cells.droplevel(0).reset_index().to_numpy(dtype=float)
            psignifit.psignifit(data, experiment_type="equal asymptote", fixed_parameters={"eta": 0})

    return Case(f"{10 * times} subjects; psignifit", [folder / "trials.csv"], {}, peer)


def probe(folder, times):
    from probe import usual_script

    from numerosity.tasks.tuning import Tuning

    samples = [Tuning(2 * times).stimuli(0, name).render() for name in ("selection", "held-out")]
    options = {"tasks": "tuning", "per_cell": 2 * times, "twin": False}
    peer = partial(usual_script, "resnet18.a1_in1k", samples)
    return Case(f"ResNet-18, {192 * times:,} images; hooks", ["timm:resnet18.a1_in1k"], options, peer)


def train(folder, times):
    import timm
    import torch

    def peer():
        model = timm.create_model("swin_tiny_patch4_window7_224", img_size=64, num_classes=2)
        optimizer, images = torch.optim.Adam(model.parameters(), 1e-4, weight_decay=1e-4), torch.rand(16, 3, 64, 64)
        for _ in range(10 * times):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images), torch.arange(16) % 2).backward()
            optimizer.step()
        with torch.no_grad():  # as many test, training and validation images as ours
            for _ in range(1550 // 50):
                model.eval()(torch.rand(50, 3, 64, 64))

    options = {"untrained": True, "on": "kajic2023:constant-size", "steps": 10 * times, "stop_early": False}
    return Case(f"Swin-T, {10 * times} steps; plain loop", ["timm:swin_tiny_patch4_window7_224"], options, peer)


def replicate(folder, times):
    return Case(f"zhou2022 smoke, {200 * times:,} ms", ["zhou2022"], {"scale": "smoke", "duration": 200 * times}, None)


def compare(folder, times):
    run = numerosity.probe(
        "counter", tasks="comparison,naming", scale="smoke", out=folder / "run", progress=False
    ).folder
    tables = [*run.glob("*.csv")] * 2 * times
    return Case(f"{2 * times} runs; pandas reading them", [run] * 2 * times, {}, lambda: [*map(pd.read_csv, tables)])


def flags(options):
    return [
        word
        for name, value in options.items()
        for word in ("--set", f"{name}={str(value).replace('True', 'true').replace('False', 'false')}")
    ]


def in_python(name, case):
    quiet = {} if name == "compare" else {"progress": False}
    result = getattr(numerosity, name)(*case.arguments, **case.options, **quiet)
    return result.render() if name == "generate" else result


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(
        "| Command | Input; peer | Cold (s) | Warm (s) | Peak (MB) | Python (s) | Peer (s) | Ratio |",
        "|---" * 8 + "|",
        sep="\n",
    )
    for make in (generate, audit, analyze, probe, train, replicate, compare):
        for times in (1, 10) if (name := make.__name__) in (sys.argv[1:] or [name]) else ():
            with tempfile.TemporaryDirectory() as scratch:
                case = make(Path(scratch), times)
                run, cold = partial(command, name, *case.arguments, *flags(case.options), "--out"), ""
                if times == 1:
                    os.environ["NUMBA_CACHE_DIR"] = f"{scratch}/kernels"
                    cold = f"{run(f'{scratch}/cold')[0]:.1f}"
                    del os.environ["NUMBA_CACHE_DIR"]
                    in_python(name, case)
                warm, peak = run(f"{scratch}/warm")
                repeats = 1 if name in ("probe", "train") else 3
                ours = seconds(partial(in_python, name, case), repeats)
                theirs = case.peer and seconds(case.peer, repeats if name in ("generate", "compare") else 1)
                beside = f"{theirs:.3g} | {theirs / ours:.1f}×" if theirs else " | "
                print(
                    f"| `{name}` | {case.words} | {cold} | {warm:.1f} | {peak:,.0f} | {ours:.3g} | {beside} |",
                    flush=True,
                )
