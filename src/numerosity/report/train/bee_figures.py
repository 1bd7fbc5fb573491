"""How simulated bees learn and choose. Every figure says on its face that they are simulated."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from numerosity.report.style import BLUE, GREY, ORANGE, SKY, legend_above, panels, short
from numerosity.results.tables import where

_RULES = {"more": BLUE, "less": SKY}


def against_real_bees(scores: pd.DataFrame, real: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, height=3)
    figure.set_figwidth(7.5)
    _bars(axes, scores.assign(score=scores["followed"] / scores["choices"]))
    for rule, offset in (("more", -0.07), ("less", 0.33)):
        own = where(real, rule=rule)
        axes.errorbar(
            np.arange(len(own)) + offset, own["percent"], own["se"], fmt="D", color=ORANGE, ecolor="black",
            markeredgecolor="black", markersize=6, label="Real bees, as published", zorder=4,
        )  # fmt: skip
    legend_above(figure)
    return figure


def panels_of_figure_3(scores: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 2, height=2.6, sharey=True)
    figure.set_figwidth(9)
    for axes, (name, own) in zip(grid.flat, scores.groupby("figure"), strict=True):
        _bars(axes, own.assign(score=own["chance"]))
        axes.set_title(name, loc="left", weight="bold")
    legend_above(figure)
    return figure


def scores_by_test(scores: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, height=3)
    figure.set_figwidth(min(10, 3 + 1.3 * scores["test"].nunique()))
    _bars(axes, scores.assign(score=scores["followed"] / scores["choices"]))
    legend_above(figure)
    return figure


def _bars(axes: Axes, scores: pd.DataFrame) -> None:
    """Means with their standard errors, and a point for each bee."""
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
            color=_RULES[rule],
            label=f"Simulated bees, rule “{rule}”",
        )
        for centre, (_, own) in zip(x, by_test, strict=True):
            spread = np.linspace(-0.35, 0.15, len(own)) * width
            axes.plot(
                centre + spread, own, "o", color="black", alpha=0.35, markersize=2, markeredgewidth=0, clip_on=False
            )
    axes.axhline(50, color=GREY, linestyle=":")
    axes.set_xticks(range(len(tests)), [textwrap.fill(short(test, 60), 20) for test in tests])
    axes.set(ylim=(0, 100), ylabel="Choices by the rule (%)")


def learning(training: pd.DataFrame, scores: pd.DataFrame) -> Figure:
    figure, ((curve, reached),) = panels(1, 2, height=2.4)
    figure.set_figwidth(8)
    for rule, own in training.groupby("rule", sort=False):
        ends = own.groupby("subject")["trial"].max()
        # Only while every bee is still training, since those that go on are the worse ones.
        early, block = own[own["trial"] <= ends.min()], max(1, ends.min() // 5)
        share = 100 * early.groupby((-(-early["trial"] // block) * block).clip(upper=ends.min()))["correct"].mean()
        curve.plot(share, color=_RULES[rule], marker="o", label=f"Simulated bees, rule “{rule}”")
        met = np.sort(where(scores, rule=rule).drop_duplicates("subject")["trials_to_criterion"].dropna())
        steps = 100 * np.append(np.arange(len(met) + 1), len(met)) / len(ends)
        reached.step([0, *met, 1.05 * training["trial"].max()], steps, where="post", color=_RULES[rule])
    curve.axhline(50, color=GREY, linestyle=":")
    curve.xaxis.get_major_locator().set_params(integer=True)
    curve.set(xlabel="Training choices", ylabel="Correct (%)", xlim=(0, None), ylim=(0, 103))
    reached.set(xlabel="Training choices", ylabel="Bees at the criterion (%)", ylim=(0, 103))
    legend_above(figure)
    return figure


def score_grid(shares: pd.DataFrame, marked: pd.DataFrame) -> Figure:
    """Rows and columns are those of `shares`. Cells that are `marked` are written in bold."""
    figure, ((axes,),) = panels(1, 1, height=1.3 + 0.24 * len(shares))
    figure.set_figwidth(min(10, 4.5 + 0.7 * shares.shape[1]))
    image = axes.imshow(100 * shares, cmap="PuOr", vmin=0, vmax=100, aspect="auto", interpolation="none")
    for (row, column), share in np.ndenumerate(shares.to_numpy()):
        look = {
            "color": "white" if abs(share - 0.5) > 0.27 else "black",
            "weight": "bold" if marked.iat[row, column] else "normal",
        }
        axes.text(
            column,
            row,
            f"{100 * share:.0f}{'*' * bool(marked.iat[row, column])}",
            ha="center",
            va="center",
            size=7.5,
            **look,
        )
    axes.set_xticks(range(shares.shape[1]), [short(name, 40) for name in shares.columns], rotation=40, ha="right")
    axes.set_yticks(range(len(shares)), [name.replace("_", " ") for name in shares.index])
    figure.colorbar(image, ax=axes, label="Simulated bees' choices by the rule (%)")
    return figure
