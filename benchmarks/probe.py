"""The tuning task beside the usual script (float32 hooks, then SciPy), and beside a bare forward pass.

python benchmarks/probe.py [TIMM_NAME ...]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import timm
import torch
from scipy import stats
from timing import command, seconds

import numerosity
from numerosity.observers.networks.load import Model
from numerosity.observers.networks.settings import NetworkSettings
from numerosity.tasks.tuning import Tuning

LAYERS = ["layer1", "layer2", "layer3", "layer4", "global_pool"]
SMALL, LARGE = 20, 50  # images a cell


def usual_script(name: str, samples: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Each unit's preferred numerosity by index on the first sample, or -1. It is handed its images for free."""
    model = timm.create_model(name, pretrained=True).eval()
    mean, std = (torch.tensor(model.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
    kept: dict[str, list[np.ndarray]] = {layer: [] for layer in LAYERS}
    for layer, batches in kept.items():
        model.get_submodule(layer).register_forward_hook(
            lambda _, __, out, batches=batches: batches.append(out.flatten(1).numpy().copy())
        )
    preferences: dict[str, np.ndarray] = {}
    for images in samples:
        with torch.no_grad():
            for batch in torch.from_numpy(images).split(32):
                model((batch[:, None] / 255 - mean) / std)
        for layer, batches in kept.items():
            blocks = (
                np.concatenate([part[:, at : at + 8192] for part in batches])
                for at in range(0, batches[0].shape[1], 8192)
            )
            preferences.setdefault(
                layer, np.concatenate([two_way(block.reshape(-1, 3, 16, block.shape[1])) for block in blocks])
            )
            batches.clear()
    return preferences


def two_way(responses: np.ndarray) -> np.ndarray:
    repeats, cells = len(responses), responses.mean(axis=0, dtype=np.float64)
    centred = cells - cells.mean(axis=(0, 1))
    number, by_set = centred.mean(axis=0), centred.mean(axis=1)
    squares = (3 * (number**2).sum(0), 16 * (by_set**2).sum(0), ((centred - number - by_set[:, None]) ** 2).sum((0, 1)))
    error = responses.var(axis=0, ddof=1).mean(axis=(0, 1))
    with np.errstate(all="ignore"):
        p = [
            stats.f.sf(repeats * square / df / error, df, 48 * (repeats - 1))
            for square, df in zip(squares, (15, 2, 30), strict=True)
        ]
    return np.where((p[0] < 0.01) & (p[1] > 0.01) & (p[2] > 0.01), number.argmax(axis=0), -1)


def bare_rate(name: str, like_ours: bool) -> float:
    """Images a second with nothing recorded: at our precision and batch size, or all in bfloat16 at its best."""
    network = Model(NetworkSettings(f"timm:{name}", device="cpu")).network()
    module = (
        network.module if like_ours else timm.create_model(name).eval().bfloat16().to(memory_format=torch.channels_last)
    )
    rates = []
    for size in (network.batch_size,) if like_ours else (4, 8, 16):
        images, batch = (
            np.zeros((size, 224, 224), np.uint8),
            torch.randn(size, 224, 224, 3).bfloat16().permute(0, 3, 1, 2),
        )
        with torch.no_grad():
            step = (lambda x=images: network._forward(x, lambda *_: None)) if like_ours else (lambda x=batch: module(x))
            rates.append(96 / seconds(lambda step=step, size=size: [step() for _ in range(96 // size)], 3))
    return max(rates)


def compare(name: str) -> None:
    def ours(per_cell: int) -> tuple[numerosity.Result, float]:
        start = time.perf_counter()
        result = numerosity.probe(
            f"timm:{name}", tasks="tuning", per_cell=per_cell, twin=False, device="cpu", progress=False
        )
        return result, time.perf_counter() - start

    ours(2)  # so that neither side pays for imports or a cold disk
    result, small = ours(SMALL)
    samples = [Tuning(SMALL).stimuli(0, sample).render() for sample in ("selection", "held-out")]
    start = time.perf_counter()
    preferences = usual_script(name, samples)
    usual = time.perf_counter() - start
    pairs = [
        (preferences[layer][units["unit"]], units["preferred_numerosity"].to_numpy() // 2)
        for layer, units in result.units.groupby("layer")
    ]
    theirs, our_preferences = np.concatenate(pairs, axis=1)
    share = np.mean(np.concatenate([*preferences.values()]) >= 0), len(our_preferences) / result.layers["units"].sum()
    print(f"{name}, {96 * SMALL:,} images: {small:.1f} s; usual script {usual:.1f} s; {usual / small:.2f}x")
    agreement = np.mean((theirs == our_preferences)[theirs >= 0])
    print(f"same preference {agreement:.1%}; selective {share[1]:.2%} against {share[0]:.2%}")
    large, bare = ours(LARGE)[1], [96 * LARGE / bare_rate(name, like_ours) for like_ours in (True, False)]
    print(f"  {96 * LARGE:,} images: {large:.1f} s; bare pass {bare[0]:.1f} s ({large / bare[0]:.2f}x), ", end="")
    print(f"all in bfloat16 {bare[1]:.1f} s ({large / bare[1]:.2f}x)")
    with tempfile.TemporaryDirectory() as folder:
        options = ("--tasks", "tuning", "--no-twin", "--per-cell", SMALL, "--device", "cpu", "--out", Path(folder))
        print(
            f"  command line with report, {96 * SMALL:,} images: {command('probe', f'timm:{name}', *options)[0]:.1f} s"
        )


if __name__ == "__main__":
    for model in sys.argv[1:] or ["resnet18.a1_in1k", "resnet50.a1_in1k"]:
        compare(model)
