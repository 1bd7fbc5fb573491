"""Where true-size cards lie on a sheet of paper."""

from dataclasses import dataclass

import numpy as np

from numerosity.designs.stimulus_set import StimulusSet
from numerosity.errors import InputError

PAPERS = {"a4": (21.0, 29.7), "a3": (29.7, 42.0), "letter": (21.59, 27.94)}
DEFAULT_PAPER = "a4"
MAX_CARDS = 2000
MARGIN, _GUTTER, _FOOT = 1.0, 0.5, 0.8  # cm


@dataclass(frozen=True)
class Sheet:
    """Where the cards lie on a page. All lengths are in centimetres."""

    paper: tuple[float, float]
    card: np.ndarray  # width and height
    corners: np.ndarray  # top left of each card
    pixel: float  # the side of one


def lay_out(stimuli: StimulusSet, paper: str) -> Sheet:
    design = stimuli.design
    if not design.dpi:
        raise InputError('Cards need a physical size. Give the design a dpi, or units = "cm" and a dpi.')
    if len(stimuli) > MAX_CARDS:
        raise InputError(f"A PDF holds at most {MAX_CARDS:,} cards, not {len(stimuli):,}. Leave pdf out of --formats.")
    pixel = 2.54 / design.dpi
    card = np.resize(design.size, 2) * stimuli.recipes[0].scale * pixel
    room = np.array(PAPERS[paper]) - 2 * MARGIN - (0, _FOOT)
    columns, rows = ((room + _GUTTER + 1e-9) // (card + _GUTTER)).astype(int)
    if columns == 0 or rows == 0:
        raise InputError(
            f"A card of {card[0]:.1f} × {card[1]:.1f} cm does not fit on {paper} paper. "
            "Use --paper a3 or a smaller size, or leave pdf out of --formats."
        )
    places = np.array([(column, row) for row in range(rows) for column in range(columns)])
    return Sheet(PAPERS[paper], card, MARGIN + places * (card + _GUTTER), pixel)
