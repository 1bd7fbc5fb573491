"""What verdict do observers with a known rule get? Each goes through `probe`, at its default scale.

python benchmarks/calibration.py [SEEDS]
"""

import hashlib
import sys

import pandas as pd

import numerosity
from numerosity.observers import ideal
from numerosity.results.cues import MEASURED_COLUMNS

MODELS = ["counter", *(f"cue:{cue}" for cue in MEASURED_COLUMNS[1:]), "cue:joint", "pixels"]
measure, measured = ideal.cues_in, {}


def measure_once(images):
    """All observers of a seed see the same images, and measuring them is most of the time."""
    key = hashlib.sha256(images).digest()
    if key not in measured:
        measured[key] = measure(images)
    return measured[key]


if __name__ == "__main__":
    ideal.cues_in = measure_once
    rows = []
    for seed in range(int(sys.argv[1]) if sys.argv[1:] else 20):
        measured.clear()
        for model in MODELS:
            verdict = numerosity.probe(model, tasks="comparison", seed=seed, progress=False).summary["verdict"]
            rows.append((model, verdict))
        print(seed, [row for row in rows[-len(MODELS) :] if row[1] == "number"], file=sys.stderr, flush=True)
    table = pd.DataFrame(rows, columns=["observer", "verdict"])
    for model, runs in table.groupby("observer", sort=False):
        print(f"{model}: " + ", ".join(f"{name} {count}" for name, count in runs["verdict"].value_counts().items()))
