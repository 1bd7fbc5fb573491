"""Which has more? All the fits of a comparison task, for each subject, their pool and the population."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from numerosity.analysis.choices.dewind import dewind_regression
from numerosity.analysis.choices.effects import accuracy_effects, congruency_effects
from numerosity.analysis.choices.group import group_table
from numerosity.analysis.choices.styles import biasing_styles
from numerosity.analysis.choices.weber import weber_fractions
from numerosity.analysis.confounds import SAME
from numerosity.analysis.estimates import Estimate, estimates_table, wilson
from numerosity.analysis.trials import Tally, log_ratios, paired_cues, repeats, subjects_and_pool
from numerosity.analysis.verdict import comparison_verdicts
from numerosity.results.tables import Tables

MOST_LEVELS = 12


def comparison_tables(
    trials: pd.DataFrame, lapse: float | None = None, cues: Sequence[str] | None = None, fits_bias: bool = True
) -> Tables:
    """From `subject, choice, count_a, count_b` and cues: `coefficients`, `group`, `by_ratio` and `by_distance`.

    A `lapse` of None is estimated in each fit. By default every `_a`, `_b` pair of columns is a cue. Where a
    column `wants_less` says that the smaller number was to be picked, accuracy and weights count toward that rule.
    """
    cues = paired_cues(trials) if cues is None else cues
    as_if_more = _with_choice_of_more(trials)
    styles = biasing_styles(as_if_more) if fits_bias else trials[[]]
    weber_models = weber_fractions(as_if_more, styles, lapse, fits_bias)
    if "wants_less" in trials:
        styles = styles.mul(np.where(trials["wants_less"], -1, 1), axis=0)
    trials = _with_stimuli_traded(trials, cues)
    a, b = (trials[f"count_{side}"].to_numpy(dtype=float) for side in "ab")
    small, large, is_unequal = np.minimum(a, b), np.maximum(a, b), a != b
    totals = repeats(trials)
    correct = totals * ((trials["choice"] == "b").to_numpy() == (b > a))
    by_counts = Tally(np.column_stack([small, large]), correct, totals)
    cue_ratios = log_ratios(trials, cues)[list(cues)].to_numpy()
    congruency = np.where(np.abs(cue_ratios) > SAME, np.sign(cue_ratios) * np.sign(b - a)[:, None], 0).astype(np.int8)
    axes = {"ratio": _levels(small / np.maximum(large, 1), is_unequal), "distance": _levels(large - small, is_unequal)}
    models = [
        ("dewind", dewind_regression(trials, cues, styles, lapse)),
        *(("weber", fitted) for fitted in weber_models),
    ]

    estimates: list[tuple[str, str, Estimate]] = []
    points: dict[str, list[tuple]] = {name: [] for name in axes}
    for subject, rows in subjects_and_pool(trials):
        for name, fitted in models:
            estimates += [(subject, name, estimate) for estimate in fitted.estimates.get(subject, ())]
        rows = rows[is_unequal[rows]]
        if not len(rows):
            continue
        counts, right, shown = by_counts.of(rows)
        for estimate in accuracy_effects(counts[:, 0], counts[:, 1], right, shown):
            estimates.append((subject, "effects", estimate))
        for estimate in congruency_effects(cues, congruency[rows], axes["ratio"][0][rows], correct[rows], totals[rows]):
            estimates.append((subject, "congruency", estimate))
        for name, (level, values) in axes.items():
            right, shown = np.bincount(level[rows], correct[rows]), np.bincount(level[rows], totals[rows])
            points[name] += [(subject, values[at], int(shown[at]), int(right[at])) for at in np.flatnonzero(shown)]
    coefficients = estimates_table(estimates)
    group = group_table(coefficients, [estimate for _, fitted in models for estimate in fitted.group])
    curves = {f"by_{name}": _curve_table(name, rows) for name, rows in points.items()}
    return {"coefficients": coefficients, "group": group} | curves


def verdicts_by_rule(trials: pd.DataFrame, cues: Sequence[str]) -> Tables:
    """The verdicts, in which subjects who were to pick more and subjects who were to pick less can be pooled."""
    tables = comparison_verdicts(_with_stimuli_traded(trials, cues), cues)
    wants_less = trials["wants_less"].to_numpy()
    shares_less = [wants_less[rows].mean() for _, rows in subjects_and_pool(trials)]
    tables["verdicts"]["direction"] = list(map(_true_direction, tables["verdicts"]["direction"], shares_less))
    return tables


def _with_stimuli_traded(trials: pd.DataFrame, cues: Sequence[str]) -> pd.DataFrame:
    """Under the rule "less" the two stimuli trade places. A liking for one side stays what it was."""
    if "wants_less" not in trials or not trials["wants_less"].any():
        return trials
    partners = {f"{cue}_{side}": f"{cue}_{other}" for cue in ("count", *cues) for side, other in ("ab", "ba")}
    traded = {name: np.where(trials["wants_less"], trials[other], trials[name]) for name, other in partners.items()}
    return trials.assign(**traded)


def _with_choice_of_more(trials: pd.DataFrame) -> pd.DataFrame:
    """Under the rule "less", the side that was not chosen seemed to have more. A display's look stays what it was."""
    if "wants_less" not in trials or not trials["wants_less"].any():
        return trials
    return trials.assign(choice=np.where((trials["choice"] == "b") != trials["wants_less"], "b", "a"))


def _true_direction(direction: str, share_less: float) -> str:
    if share_less == 0 or not direction:
        return direction
    if share_less == 1:
        return "less" if direction == "more" else "more"
    return "as the rule" if direction == "more" else "against the rule"


def _levels(values: np.ndarray, is_used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's level and the levels' means. Many different values are put into bins of about equal size."""
    edges = np.unique(values[is_used])
    if len(edges) > MOST_LEVELS:
        edges = np.unique(np.quantile(values[is_used], np.arange(1, MOST_LEVELS + 1) / MOST_LEVELS, method="lower"))
    level = np.searchsorted(edges, values)
    return level, np.bincount(level[is_used], values[is_used]) / np.maximum(np.bincount(level[is_used]), 1)


def _curve_table(axis: str, points: list[tuple]) -> pd.DataFrame:
    table = pd.DataFrame(points, columns=["subject", axis, "trials", "correct"]).astype({"trials": int, "correct": int})
    low, high = wilson(table["correct"], table["trials"])
    return table.assign(share=table["correct"] / table["trials"], low=low, high=high)
