"""A report as data, and its one offline HTML file."""

import base64
import hashlib
import io
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from matplotlib.figure import Figure

from numerosity.report.style import style
from numerosity.results.cues import CUE_WORDS
from numerosity.threads import ignoring_warnings

Finding = tuple[str, str]
"""A sentence, and the evidence for it."""


@dataclass(frozen=True)
class Chart:
    name: str  # of its files
    caption: str
    draw: Callable[[], Figure]


Part: TypeAlias = str | Chart | pd.DataFrame
"""A paragraph, a figure or a table."""


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]  # in reading order


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    answer: Sequence[Finding]
    sections: Sequence[Section]
    sortable: bool = False  # its tables, by a click on a heading
    opening: Chart | None = None  # a picture above the answer

    @property
    def charts(self) -> dict[str, Chart]:
        parts = [*(part for section in self.sections for part in section.parts), self.opening]
        return {part.name: part for part in parts if isinstance(part, Chart)}


def to_html(page: Page, figures: Path | None = None) -> str:
    """The page with its figures inside. They are also saved as SVG and PNG in the folder `figures`, if given."""
    images = {name: _encode(chart, figures) for name, chart in page.charts.items()}
    # The page's policy lets this one script run, and no other.
    script = template("sort.js").render() if page.sortable else ""
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return template("report.html").render(page=page, images=images, script=script, script_hash=script_hash)


def template(name: str) -> Template:
    environment = Environment(loader=PackageLoader("numerosity.report"), autoescape=True, undefined=StrictUndefined)
    environment.filters["cell"] = cell
    environment.tests["table"] = lambda part: isinstance(part, pd.DataFrame)
    return environment.get_template(name)


def _encode(chart: Chart, folder: Path | None) -> str:
    svg = io.BytesIO()
    # The browser draws the SVG's text in its own fonts, so a letter that Matplotlib's font lacks does no harm.
    with style(), ignoring_warnings(UserWarning, "Glyph .* missing"):
        figure = chart.draw()
        # Lay the figure out once, where each save would draw it twice to do so.
        engine = figure.get_layout_engine()
        if engine:
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", metadata={"Date": None})
        if folder:
            folder.mkdir(exist_ok=True)
            (folder / f"{chart.name}.svg").write_bytes(svg.getvalue())
            figure.savefig(folder / f"{chart.name}.png", pil_kwargs={"compress_level": 3})
    return base64.b64encode(svg.getvalue()).decode()


def cell(value: Any) -> str:
    """A table's value as a person would write it."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float):
        if math.isnan(value):
            return "–"
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
    return str(value)


def percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{100 * share:.1f}%"


def cue_words(cues: Iterable[str]) -> str:
    """Names as a sentence lists them. They need not be in the table of cues, since a user's column may be a cue."""
    return listing([CUE_WORDS.get(cue, cue.replace("_", " ")) for cue in dict.fromkeys(cues)])


def sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def titled(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its columns' names as headings, and without the text columns that are empty."""
    empty = [name for name in table if len(table) and (table[name].astype(str) == "").all()]
    table = table.drop(columns=empty)
    for name in table:
        if str(name).startswith("rho"):  # correlations always have two decimals
            table[name] = table[name].map("{:.2f}".format).replace("nan", "–")
    return table.rename(columns=lambda name: sentence(name.replace("_", " ")))


def listing(words: Sequence[str]) -> str:
    words = list(words)
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"
