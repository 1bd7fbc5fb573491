"""Time `analyze`: a psychometric fit beside psignifit's, and tables of up to a million trials. Check the verdict.

Run as `python benchmarks/analyze.py`. Needs `pip install psignifit`.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psignifit
from scipy.special import ndtr
from timing import command, process, seconds

import numerosity
from numerosity.analysis.choices.bisection import fit_psychometric
from numerosity.analysis.choices.power import quick_plan
from numerosity.results.cues import MAIN_CUES

COUNTS = np.array([10, 13, 16, 20, 25, 32, 40])
TRIALS_EACH = 1000


def psychometric() -> None:
    totals = np.full(len(COUNTS), 40)
    many = np.random.default_rng(0).binomial(totals, 0.96 * ndtr(np.log2(COUNTS / 20) / 0.5) + 0.02)
    data = np.column_stack([np.log2(COUNTS), many, totals])
    # psignifit is given the same model: a normal curve, with equal asymptotes and no overdispersion.
    models = {
        "estimated": (None, {"experiment_type": "equal asymptote", "fixed_parameters": {"eta": 0}}),
        "zero": (0, {"experiment_type": "yes/no", "fixed_parameters": {"eta": 0, "lambda": 0, "gamma": 0}}),
        "psignifit's default": (None, {"experiment_type": "yes/no"}),
    }
    print("| Lapse rate | Ours (ms) | psignifit (ms) | Ratio | Our point | psignifit's |\n|---|---|---|---|---|---|")
    for name, (lapse, options) in models.items():
        ours, results = fit_psychometric(COUNTS, many, totals, lapse), []
        own = seconds(partial(fit_psychometric, COUNTS, many, totals, lapse), 101)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fit = partial(psignifit.psignifit, data, sigmoid="norm", **options)
            peer = seconds(lambda fit=fit, results=results: results.append(fit()), 3 if len(options) > 1 else 1)
        point, ends = results[0].parameter_estimate["threshold"], results[0].confidence_intervals["threshold"]["0.95"]
        print(
            f"| {name} | {1e3 * own:.2f} | {1e3 * peer:,.0f} | {peer / own:,.0f}× | {ours.bisection_point:.1f} "
            f"({ours.bisection_point_low:.1f} to {ours.bisection_point_high:.1f}) | "
            f"{2**point:.1f} ({2 ** ends[0]:.1f} to {2 ** ends[1]:.1f}) |"
        )


def trials_of(pairs: pd.DataFrame, count: int) -> pd.DataFrame:
    """Number users on the seven main cues, with 1,000 trials each."""
    random = np.random.default_rng(0)
    table = pairs[[f"{cue}_{side}" for cue in ("count", *MAIN_CUES) for side in "ab"]].round(5)
    table = table.iloc[random.integers(len(pairs), size=count)].reset_index(drop=True)
    chances = 0.96 * ndtr(np.log(table["count_b"] / table["count_a"]) / 0.35) + 0.02
    return table.assign(subject=table.index // TRIALS_EACH, choice=np.where(random.random(count) < chances, "b", "a"))


def tables(pairs: pd.DataFrame, folder: Path) -> None:
    numerosity.analyze(trials_of(pairs, 1000))
    print("\n| Trials | Python (s) | µs a trial | Command, with report (s) | Peak memory (MB) |\n|---|---|---|---|---|")
    for count in (1000, 10_000, 100_000, 1_000_000):
        table = trials_of(pairs, count)
        table.to_csv(folder / "trials.csv", index=False)
        inside = seconds(partial(numerosity.analyze, table))
        wall, memory = command("analyze", folder / "trials.csv", "--out", folder / str(count))
        print(f"| {count:,} | {inside:.2f} | {1e6 * inside / count:.0f} | {wall:.1f} | {memory:,.0f} |")
    print(f"\nImporting psignifit alone takes {process('-c', 'import psignifit')[0]:.1f} s.")


def planning(pairs: pd.DataFrame) -> None:
    quick, full = partial(quick_plan, pairs, 0), partial(numerosity.analyze, pairs, subjects=12, trials=200)
    print(f"A plan for balanced-pairs takes {seconds(quick, 3):.2f} s in a report, and {seconds(full):.1f} s in full.")


if __name__ == "__main__":
    psychometric()
    balanced = numerosity.generate("balanced-pairs").pairs
    with tempfile.TemporaryDirectory() as scratch:
        tables(balanced, Path(scratch))
    planning(balanced)
