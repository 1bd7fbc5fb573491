"""True-size sheets of cards, with cut marks, as a PDF."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path as Curve
from matplotlib.transforms import Affine2D

from numerosity.designs.card_layout import MARGIN, Sheet
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.report.style import style
from numerosity.stimuli.vector import Mark, hex_colour, marks

_SETTINGS = {"font.size": 6, "pdf.fonttype": 42}  # 42 embeds the font as TrueType


def write_cards(path: Path, stimuli: StimulusSet, sheet: Sheet, names: Sequence[str]) -> None:
    with style(_SETTINGS), PdfPages(path, metadata={"CreationDate": None}) as pdf:
        for first in range(0, len(stimuli), len(sheet.corners)):
            figure = Figure(figsize=(sheet.paper[0] / 2.54, sheet.paper[1] / 2.54))
            axes = figure.add_axes((0, 0, 1, 1))
            indices = np.arange(first, min(first + len(sheet.corners), len(stimuli)))
            _draw_cards(axes, stimuli, indices, sheet)
            _draw_guides(axes, sheet, names[first : first + len(indices)])
            axes.set(xlim=(0, sheet.paper[0]), ylim=(sheet.paper[1], 0))
            axes.set_axis_off()
            pdf.savefig(figure)


def _draw_cards(axes: Axes, stimuli: StimulusSet, indices: np.ndarray, sheet: Sheet) -> None:
    # Whole pixels rarely make up the card exactly, so the image is centred on it.
    extent = np.array([stimuli.width, stimuli.height]) * sheet.pixel
    origins = sheet.corners + (sheet.card - extent) / 2
    curves, colours = [], []
    for places, displays, _ in stimuli.displays(indices):
        for row, place in enumerate(places):
            curves.append(Curve(Curve.unit_rectangle().vertices * sheet.card + sheet.corners[place], closed=True))
            colours.append(hex_colour(displays.background))
            if stimuli.design.picture:  # pictures are laid on as pixels, below
                continue
            to_page = Affine2D().scale(sheet.pixel).translate(*origins[place])
            for mark in marks(displays, row):
                curves.append(_curve(mark).transformed(to_page))
                colours.append(mark.colour)
    axes.add_collection(PathCollection(curves, facecolors=colours, linewidths=0, transform=axes.transData, zorder=0))
    if stimuli.design.picture:
        for image, (x, y) in zip(stimuli.render(indices), origins, strict=False):
            edges = (x, x + extent[0], y + extent[1], y)
            axes.imshow(image, extent=edges, interpolation="none", aspect="auto", zorder=1)


def _curve(mark: Mark) -> Curve:
    """A second disc or polygon is a hole, so it has to wind the other way."""
    parts = []
    for (x, y, radius), winding in zip(mark.discs, (1, -1), strict=False):
        parts.append(Curve.unit_circle().transformed(Affine2D().scale(radius, radius * winding).translate(x, y)))
    for ring, winding in zip(mark.polygons, (1, -1), strict=False):
        closed_ring = np.vstack([ring, ring[:1]])
        parts.append(Curve(closed_ring[::winding], closed=True))
    return Curve.make_compound_path(*parts)


def _draw_guides(axes: Axes, sheet: Sheet, names: Sequence[str]) -> None:
    """Everything here lies outside the cards, so none of it is left once they are cut out."""
    lines: list[Any] = []
    for name, corner in zip(names, sheet.corners, strict=False):
        for side in np.array([(0, 0), (0, 1), (1, 0), (1, 1)]):
            point = corner + side * sheet.card
            lines += [(point + 0.06 * outward, point + 0.25 * outward) for outward in np.diag(2 * side - 1)]
        axes.text(corner[0] + sheet.card[0] / 2, corner[1] + sheet.card[1] + 0.12, name, ha="center", va="top", size=5)
    left, foot = MARGIN, sheet.paper[1] - MARGIN
    lines += [
        np.array([(left, foot), (left + 5, foot)]),
        *(np.array([(left + cm, foot - 0.15), (left + cm, foot)]) for cm in range(6)),
    ]
    axes.text(left + 5.3, foot, "5 cm. Print at 100% (actual size), and measure this bar.")
    axes.add_collection(LineCollection(lines, colors="black", linewidths=0.3))
