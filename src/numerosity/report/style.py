"""One style for every figure. The colours are Okabe and Ito's, and viridis: both are safe for colour blindness."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from numerosity.results.spacing import spaced

BLUE, ORANGE, GREEN, RED, SKY, PINK, GREY = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#8C8C8C",
)  # fmt: skip
SERIES = (BLUE, RED, SKY, GREEN, ORANGE, PINK, GREY)
MARKERS = ("o", "s", "^", "D", "v", "P")
MOST_COLUMNS = 7

_SETTINGS: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "text.parse_math": False,  # a layer's name stays text
    "text.usetex": False,
    "svg.fonttype": "none",  # editable in a drawing program
    "svg.hashsalt": "numerosity",
    "savefig.dpi": 200,
    "savefig.facecolor": "white",
}
_DRAWING = threading.RLock()  # Matplotlib has one set of settings for the whole process


@contextmanager
def style(changes: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Draw with Matplotlib's defaults, our settings and `changes`, and then put the caller's settings back.

    It is needed both while a figure is built and while it is saved. Threads take turns.
    """
    with _DRAWING, matplotlib.style.context(["default", {**_SETTINGS, **(changes or {})}]):
        yield


def panels(rows: int, columns: int, height: float = 2.0, **shared: Any) -> tuple[Figure, np.ndarray]:
    """A figure with a (rows, columns) grid of axes. `height` is a row's, in inches."""
    figure = Figure(figsize=(min(10, 2.2 + 2.0 * columns), 0.7 + rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared)


def some_of(layers: Iterable[str]) -> list[str]:
    """As many layers as fit side by side."""
    return spaced(np.array([*dict.fromkeys(layers)]), MOST_COLUMNS).tolist()


def short(name: str, most: int = 20) -> str:
    """The end of a long name, which is where layers and files differ."""
    if len(name) <= most:
        return name
    return "…" + name[-(most - 1) :]


def log_axis(axes: Axes, ticks: Sequence[int]) -> None:
    axes.set_xscale("log")
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def legend_above(figure: Figure, columns: int = 4) -> None:
    """One legend for all the panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if entries:
        figure.legend(entries.values(), entries.keys(), loc="outside upper center", ncols=columns)
