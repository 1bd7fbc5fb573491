"""How often `analyze` calls simulated subjects `number`: python benchmarks/verdicts.py [RUNS_A_CELL]"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr

import numerosity
from numerosity.analysis.trials import log_ratios
from numerosity.analysis.verdict import comparison_verdicts
from numerosity.results.cues import JOINT_CUES, MAIN_CUES


def plain_dots(random, trials):
    """Equal circles, whose size and field vary freely. The table has area and hull."""
    small = random.integers(8, 17, trials)
    counts = random.permuted([small, (small * random.choice([1.15, 1.25, 1.5, 2], trials)).round()], axis=0)
    table = {}
    for side, count in zip("ab", counts, strict=True):
        area = np.sqrt(count) * random.lognormal(0, 0.4, trials)
        table |= {f"count_{side}": count, f"area_{side}": area, f"convex_hull_{side}": random.lognormal(0, 0.3, trials)}
    return pd.DataFrame(table)


def signals(table):
    """The log ratio of number, and of each cue at the same root mean square."""
    ratios = log_ratios(table)
    if "edge_length" not in ratios:
        area, number = ratios["area"], ratios["count"]
        ratios = ratios.assign(
            edge_length=(area + number) / 2, item_area=area - number, density=area - ratios["convex_hull"]
        )
    return ratios * np.sqrt((ratios["count"] ** 2).mean() / (ratios**2).mean())


def chances(kind, ratios, random):
    """The chance of choosing b on each trial, and whose trial it is."""
    subject, weber = np.zeros(len(ratios), int), random.uniform(0.1, 0.35)
    main = [cue for cue in MAIN_CUES if cue in ratios]
    toward_number = ratios * np.sign(ratios.T @ ratios["count"] + 1e-9)
    if kind.startswith("number"):
        signal, weber = ratios["count"], float(kind.split()[-1])
    elif kind == "mild bias":
        signal, weber = ratios["count"] + 0.2 * random.choice([-1, 1]) * ratios[random.choice(main)], 0.25
    elif kind == "one cue":
        signal = toward_number[random.choice(ratios.columns[1:])]
    elif kind == "two cues":  # weighted to be as like number as they can be, unless that is the count itself
        twos = [ratios[list(two)] for two in combinations([cue for cue in JOINT_CUES if cue in ratios], 2)]
        while True:
            two = twos[random.integers(len(twos))]
            signal = two @ (np.linalg.pinv(two) @ ratios["count"])
            if np.corrcoef(signal, ratios["count"])[0, 1] < 0.99:
                break
        signal = signal * ratios["count"].std() / signal.std()
    else:  # more area or smaller items, and in half of the runs a third cue too
        cues = ["area", "item_area", *random.choice(main, random.integers(2))]
        shares = random.dirichlet([8] * len(cues))
        if kind == "pool":
            subject = np.arange(len(ratios)) % 20
            followed = random.choice(len(cues), 20, p=shares)[subject]
        else:
            followed = random.choice(len(cues), len(ratios), p=shares)
        signal = (toward_number.assign(item_area=-ratios["item_area"])[cues]).to_numpy()[
            np.arange(len(ratios)), followed
        ]
    return 0.02 + 0.96 * ndtr(np.asarray(signal) / (np.sqrt(2) * weber)), subject


def verdicts(design, kind, trials, runs, random):
    for _ in range(runs):
        table = design(trials)
        p_b, subject = chances(kind, signals(table), random)
        table = table.assign(subject=subject, choice=np.where(random.random(trials) < p_b, "b", "a"))
        yield comparison_verdicts(table if kind == "pool" else table.drop(columns="subject"))["verdicts"][
            "verdict"
        ].iloc[-1]


if __name__ == "__main__":
    runs, random = int(sys.argv[1]) if sys.argv[1:] else 300, np.random.default_rng(2027)
    balanced = numerosity.generate("balanced-pairs").pairs
    designs = {
        "balanced-pairs": lambda trials: balanced.iloc[np.resize(random.permutation(400), trials)].reset_index(
            drop=True
        ),
        "plain dots": lambda trials: plain_dots(random, trials),
    }
    kinds = ("number, w 0.15", "number, w 0.35", "mild bias", "one cue", "two cues", "switcher", "pool")
    for name, design in designs.items():
        print(f"\n{name}: per cent called number, at 100, 400 and 2,000 trials; and the verdicts at 400")
        for kind in kinds:
            called = {trials: pd.Series(verdicts(design, kind, trials, runs, random)) for trials in (100, 400, 2000)}
            shares = " ".join(f"{100 * (given == 'number').mean():6.1f}" for given in called.values())
            print(f"{kind:16}{shares}   {called[400].value_counts()[:4].to_dict()}", flush=True)
