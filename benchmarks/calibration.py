"""The challenge on observers whose rule is known: python benchmarks/calibration.py RESULTS.csv [SEEDS]

Each run is added to RESULTS.csv, so the same command resumes. It ends by printing what that file holds.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from filter_observers import FILTERS, Pooling

from numerosity.observers.ideal import cues_in
from numerosity.observers.registry import open_observer
from numerosity.results.cues import CUE_NAMES
from numerosity.tasks.challenge import BUDGETS, Challenge

SIZE = 112


class BiasedCounter:
    """It counts with a noise of 0.15, and sees `bias` times as many items in one look."""

    size = SIZE

    def __init__(self, look, bias, seed):
        self._look, self._bias, self._random = look, bias, np.random.default_rng(seed)

    def record(self, images):
        cues = cues_in(images)
        looks = {"dark": images[:, 0, 0] > 127, "hollow": cues["enclosed_area"] > 1.05 * cues["area"]}
        counts = cues["count"] * np.where(looks[self._look], self._bias, 1)
        return {"count": (counts * self._random.lognormal(0, 0.15, len(images))).to_numpy()[:, None]}


def observers(seed):
    """For each name, the model and its options."""
    models = {f"counter, noise {noise}": ("counter", {"size": SIZE, "noise": noise}) for noise in (0, 0.1, 0.2, 0.3)}
    for look in ("dark", "hollow"):
        models |= {f"bias {bias}, {look}": (BiasedCounter(look, bias, seed), {}) for bias in (1.1, 1.3, 2)}
    models |= {name: (name, {"size": SIZE}) for name in (*(f"cue:{cue}" for cue in (*CUE_NAMES, "joint")), "pixels")}
    return models | {features.__name__: (Pooling(features), {}) for features in FILTERS}


def summary(runs):
    runs = runs.assign(
        number=runs["verdict"] == "number",
        covers_1=(runs["overturn_low"] <= 1) & (runs["overturn_high"] >= 1),
        named="cue:" + runs["verdict"] == runs["observer"],
    )
    return runs.groupby("observer", sort=False).agg(
        runs=("seed", "size"),
        number=("number", "sum"),
        covers_1=("covers_1", "sum"),
        named=("named", "sum"),
        least=("overturn", "min"),
        greatest=("overturn", "max"),
        usual_verdict=("verdict", lambda verdicts: verdicts.mode()[0]),
    )


if __name__ == "__main__":
    results, seeds = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 20
    done = set(pd.read_csv(results)[["observer", "seed"]].itertuples(False, None)) if results.exists() else set()
    task = Challenge("recordable", BUDGETS["cpu"], count_layer=None)
    for seed in range(seeds):
        for name, (model, options) in observers(seed).items():
            if (name, seed) not in done:
                row = task.run(open_observer(model, options, seed).observer, seed, {})["challenge"]
                row.assign(observer=name, seed=seed).to_csv(results, mode="a", header=not results.exists(), index=False)
    print(summary(pd.read_csv(results)).round(2).to_string())
