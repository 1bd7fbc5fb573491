"""How simulated bees learn and choose. Every figure says on its face that they are simulated."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numerosity.report.style import BLUE, GREY, SKY, legend_above, panels, short
from numerosity.results.tables import where

_RULE_COLOURS = {"more": BLUE, "less": SKY}


def scores_by_test(scores: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, height=3)
    figure.set_figwidth(min(10, 3 + 1.3 * scores["test"].nunique()))
    draw_scores(axes, scores.assign(score=scores["followed"] / scores["choices"]))
    legend_above(figure)
    return figure


def draw_scores(axes: Axes, scores: pd.DataFrame) -> None:
    """Bars of the mean `score` in each test, with their standard errors and a point for each bee."""
    tests, rules = list(scores["test"].unique()), list(scores["rule"].unique())
    width = 0.8 / len(rules)
    for place, rule in enumerate(rules):
        by_test = (100 * where(scores, rule=rule)["score"]).groupby(scores["test"], sort=False)
        x = np.arange(len(tests)) + width * (place - (len(rules) - 1) / 2)
        axes.bar(
            x,
            by_test.mean(),
            width * 0.92,
            yerr=by_test.sem(),
            color=_RULE_COLOURS[rule],
            label=f"Simulated bees, rule “{rule}”",
        )
        for centre, (_, percents) in zip(x, by_test, strict=True):
            points = centre + np.linspace(-0.35, 0.15, len(percents)) * width
            axes.plot(points, percents, "o", color="black", alpha=0.35, markersize=2, markeredgewidth=0, clip_on=False)
    axes.axhline(50, color=GREY, linestyle=":")
    axes.set_xticks(range(len(tests)), [textwrap.fill(short(test, 60), 20) for test in tests])
    axes.set(ylim=(0, 100), ylabel="Choices by the rule (%)")


def learning(training: pd.DataFrame, scores: pd.DataFrame) -> Figure:
    figure, ((curve, reached),) = panels(1, 2, height=2.4)
    figure.set_figwidth(8)
    for rule, choices in training.groupby("rule", sort=False):
        colour = _RULE_COLOURS[rule]
        curve.plot(_percent_by_block(choices), color=colour, marker="o", label=f"Simulated bees, rule “{rule}”")
        bees = where(scores, rule=rule).drop_duplicates("subject")
        met_at = np.sort(bees["trials_to_criterion"].dropna())
        bees_done = np.append(np.arange(len(met_at) + 1), len(met_at))  # the line runs on level to the right edge
        reached.step(
            [0, *met_at, 1.05 * training["trial"].max()], 100 * bees_done / len(bees), where="post", color=colour
        )
    curve.axhline(50, color=GREY, linestyle=":")
    curve.xaxis.get_major_locator().set_params(integer=True)
    curve.set(xlabel="Training choices", ylabel="Correct (%)", xlim=(0, None), ylim=(0, 103))
    reached.set(xlabel="Training choices", ylabel="Bees at the criterion (%)", ylim=(0, 103))
    legend_above(figure)
    return figure


def _percent_by_block(choices: pd.DataFrame) -> pd.Series:
    """Percent correct in about five blocks, by each block's last trial.

    It ends where the first bee stops training, since those that go on are the worse ones.
    """
    last_trial = choices.groupby("subject")["trial"].max().min()
    early = choices[choices["trial"] <= last_trial]
    block_size = max(1, last_trial // 5)
    block_ends = (np.ceil(early["trial"] / block_size) * block_size).clip(upper=last_trial)
    return 100 * early.groupby(block_ends)["correct"].mean()


def score_grid(shares: pd.DataFrame, marked: pd.DataFrame) -> Figure:
    """Rows and columns are those of `shares`. Cells that are `marked` are written in bold, with a star."""
    figure, ((axes,),) = panels(1, 1, height=1.3 + 0.24 * len(shares))
    figure.set_figwidth(min(10, 4.5 + 0.7 * shares.shape[1]))
    image = axes.imshow(100 * shares, cmap="PuOr", vmin=0, vmax=100, aspect="auto", interpolation="none")
    for (row, column), share in np.ndenumerate(shares.to_numpy()):
        text, weight = f"{100 * share:.0f}", "normal"
        if marked.iat[row, column]:
            text, weight = f"{text}*", "bold"
        is_dark_cell = abs(share - 0.5) > 0.27
        colour = "white" if is_dark_cell else "black"
        axes.text(column, row, text, ha="center", va="center", size=7.5, color=colour, weight=weight)
    axes.set_xticks(range(shares.shape[1]), [short(name, 40) for name in shares.columns], rotation=40, ha="right")
    axes.set_yticks(range(len(shares)), [name.replace("_", " ") for name in shares.index])
    figure.colorbar(image, ax=axes, label="Simulated bees' choices by the rule (%)")
    return figure
