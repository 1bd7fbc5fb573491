"""The paper's figures 2 and 3, with simulated bees."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from numerosity.report.style import ORANGE, legend_above, panels
from numerosity.report.train.bee_figures import draw_scores
from numerosity.results.tables import where

_BESIDE_THE_POINTS = {"more": -0.07, "less": 0.33}  # where real bees are drawn, from the centre of a test's bars


def figure_2(scores: pd.DataFrame, real_bees: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, height=3)
    figure.set_figwidth(7.5)
    draw_scores(axes, scores.assign(score=scores["followed"] / scores["choices"]))
    for rule, offset in _BESIDE_THE_POINTS.items():
        real = where(real_bees, rule=rule)
        axes.errorbar(
            np.arange(len(real)) + offset, real["percent"], real["se"], fmt="D", color=ORANGE, ecolor="black",
            markeredgecolor="black", markersize=6, label="Real bees, as published", zorder=4,
        )  # fmt: skip
    legend_above(figure)
    return figure


def figure_3(scores: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 2, height=2.6, sharey=True)
    figure.set_figwidth(9)
    for axes, (panel, rows) in zip(grid.flat, scores.groupby("figure"), strict=True):
        draw_scores(axes, rows.assign(score=rows["chance"]))
        axes.set_title(panel, loc="left", weight="bold")
    legend_above(figure)
    return figure
