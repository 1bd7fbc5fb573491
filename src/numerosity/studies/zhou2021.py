"""Zhou et al. (2021): in AlexNet's late layers, dots joined by lines count as fewer."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from numerosity.analysis.units.connectedness import LEAST_CORRELATION, MOST_ERROR, PLAIN
from numerosity.analysis.units.tuning import width_slope
from numerosity.report.probe import page as probe_report
from numerosity.results.claims import Claim
from numerosity.results.tables import Tables, where
from numerosity.studies.recorded_network import RecordedStudy
from numerosity.tasks.connectedness import Connectedness
from numerosity.tasks.plan import TaskPlan

SHARES = {"Conv1": 51.6, "Conv2": 71.3, "Conv3": 60.6, "Conv4": 52.4, "Conv5": 32.3, "FC1": 66.4, "FC2": 20.6}
UNRELIABLE = ("Conv1", "Conv2")
NO_SHIFT = ("Conv3", "Conv4")
SHIFTS = {"Conv5": 0.69, "FC1": 1.40, "FC2": 2.10}


def claims(tables: Tables) -> Iterator[Claim]:
    checks = where(tables["connectedness_checks"], network="model", chosen_on=PLAIN).set_index("layer")
    for layer, share in SHARES.items():
        ours = 100 * checks["selective_share"].get(layer, math.nan)
        yield Claim(
            f"{layer}: per cent of units selective",
            str(share),
            "within 5 points",
            ours,
            abs(ours - share) <= 5,
        )
    criteria = f"r >= {LEAST_CORRELATION} and error <= {MOST_ERROR:g}"
    for layer in SHARES:
        should_pass = layer not in UNRELIABLE
        if should_pass:
            verb, paper, rule = "hold", "similar", criteria
        else:
            verb, paper, rule = "do not hold", "very different", f"not both {criteria}"
        yield Claim(
            f"{layer}: preferences {verb} on new images (mean error, dots)",
            paper,
            rule,
            checks["mean_error"].get(layer, math.nan),
            checks["passes"].get(layer) == should_pass,
        )
    yield from _fc2(
        where(tables["connectedness_preferences"], network="model", layer="FC2", chosen_on=PLAIN, set=PLAIN)
    )
    yield from _shifts(where(tables["connectedness"], network="model"))


def _fc2(groups: pd.DataFrame) -> Iterator[Claim]:
    units = groups.set_index("preferred_numerosity")["units"]
    ends = units.reindex([5, 18], fill_value=0)
    yield Claim(
        "FC2: preferences cover 5 to 18, most at the ends (per cent at 5 or 18)",
        "most at the ends",
        "all 14 occur, and 5 and 18 are each above the mean",
        100 * ends.sum() / units.sum() if len(units) else math.nan,
        len(units) == 14 and ends.min() > units.mean(),
    )
    linear = width_slope(groups["preferred_numerosity"], groups["sigma_linear"])
    yield Claim(
        "FC2: tuning width grows with preference on a linear scale (slope)",
        "0.11",
        "positive with p < .05",
        linear["slope"],
        linear["slope"] > 0 and linear["p"] < 0.05,
        (linear["slope_low"], linear["slope_high"]),
    )
    logarithmic = width_slope(groups["preferred_numerosity"], groups["sigma_log2"])
    yield Claim(
        "FC2: tuning width is constant on a log2 scale (slope)",
        "0.005",
        "p > .05",
        logarithmic["slope"],
        logarithmic["p"] > 0.05,
        (logarithmic["slope_low"], logarithmic["slope_high"]),
    )


def _shifts(shifts: pd.DataFrame) -> Iterator[Claim]:
    def read(layer: str, contrast: str) -> pd.Series:
        """All NaN for a layer that was not run."""
        return where(shifts, contrast=contrast).set_index("layer").reindex([layer]).iloc[0]

    def claim(row: pd.Series, text: str, paper: str, rule: str, holds: bool, column: str = "shift") -> Claim:
        interval = (row["low"], row["high"]) if column == "shift" else (math.nan, math.nan)
        return Claim(f"{row.name}: {text}", paper, rule, row[column], holds if row["passes"] else None, interval)

    plain = "against zero-connected"
    for layer in NO_SHIFT:
        row = read(layer, plain)
        yield claim(row, "joining dots causes no shift (dots)", "none", "paired t, p > .05", not row["p"] <= 0.05)
    for layer, shift in SHIFTS.items():
        for contrast, control, paper, d in (
            (plain, "plain dots", f"{shift:.2f}", 1.3),
            ("against pins", "pins", "fewer", 1.69),
        ):
            row = read(layer, contrast)
            holds = row["shift"] > 0 and row["p"] < 0.01
            yield claim(
                row,
                f"joined dots count as fewer than {control} (dots)",
                paper,
                "positive, paired t, p < .01",
                holds,
            )
            yield claim(
                row,
                f"Cohen's d against {control}",
                f"above {d}",
                f"above {d}",
                row["cohens_d"] > d,
                "cohens_d",
            )
        row = read(layer, plain)
        yield claim(
            row,
            "the size of the shift (dots)",
            f"{shift:.2f}",
            "within 25%",
            abs(row["shift"] / shift - 1) <= 0.25,
        )
        row = read(layer, "reverse")
        holds = row["shift"] < 0 and row["p"] < 0.01
        yield claim(row, "the reverse test overestimates (dots)", "proposed", "negative, paired t, p < .01", holds)
    late = where(shifts, contrast=plain, passes=True).set_index("layer")["shift"].reindex(list(SHIFTS)).dropna()
    steps = np.diff(late)
    yield Claim(
        "The shift grows from Conv5 to FC2 (smallest step, dots)",
        "0.70",
        "every step between the layers that were run is positive",
        steps.min() if len(steps) else math.nan,
        bool((steps > 0).all()),
    )


def _plan(images: int) -> TaskPlan:
    task = Connectedness(discovery=images, test=images)
    return TaskPlan((task,), twin=(task,))


STUDY = RecordedStudy(
    name="zhou2021",
    reference="Zhou et al. (2021), Numerosity representation in a deep convolutional neural network",
    model="torchvision:alexnet",
    layers=(),
    untrained=False,
    plans={"smoke": _plan(3), "cpu": _plan(100), "paper": _plan(1000)},
    claims=claims,
    choices=(
        "The paper's main text does not give the selection test. We use a one-way ANOVA at p < .01, after the ReLU.",
        "The estimated preference is the centre of a Gaussian on log2 n, kept between 5 and 18.",
        "The 18 px between dots and the 18 to 86 px of a line are measured from the dots' edges.",
        "Each pin has the length of the line that it replaces, and starts at one of that line's dots.",
        "The reverse test chooses its units on the discovery displays with two pairs of dots joined.",
        "A shift is judged only in a layer whose preferences hold on new images.",
    ),
)
work = STUDY.work
page = probe_report.page
