"""Write a stimulus set's images, its geometry, and the files that run a study with it."""

import base64
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from numerosity.designs.card_layout import lay_out
from numerosity.designs.experiment import browser_experiment, psychopy_conditions
from numerosity.designs.load import to_toml
from numerosity.designs.measured import file_names, measured_tables
from numerosity.designs.pairs import IntermixedSet
from numerosity.designs.stimulus_set import Placed, StimulusSet
from numerosity.results.tables import Tables
from numerosity.runs.format import write_tables
from numerosity.stimuli.raster import draw
from numerosity.stimuli.vector import hex_colour, to_svg
from numerosity.threads import over_ranges


def write_stimuli(folder: Path, stimuli: StimulusSet, formats: Collection[str], paper: str) -> Tables:
    """Images are written a few at a time and not kept. Returns the tables measured on the way."""
    design = stimuli.design
    (folder / "images").mkdir()
    if "svg" in formats:
        (folder / "svg").mkdir()

    def receive(chunk: np.ndarray, groups: list[Placed]) -> None:
        names = file_names(stimuli, chunk)
        _write_images(folder, stimuli, names, groups)
        for name, table in _geometry(stimuli, chunk, names, groups).items():
            path = folder / f"{name}.csv"
            table.to_csv(path, mode="a", header=not path.exists(), index=False, lineterminator="\n")
        if "svg" in formats:
            _write_svgs(folder, stimuli, names, groups)

    tables = measured_tables(stimuli, receive)
    write_tables(folder, {"conditions": psychopy_conditions(tables)})
    if design.pairs:
        (folder / "experiment.html").write_text(_experiment_page(stimuli, tables["pairs"]), encoding="utf-8")
    if "pdf" in formats:
        from numerosity.designs.cards import write_cards  # Matplotlib's PDF backend is slow to import

        names = file_names(stimuli, np.arange(len(stimuli)))
        write_cards(folder / "cards.pdf", stimuli, lay_out(stimuli, paper), names)
    if design.picture:
        copy = shutil.copyfile(design.picture, folder / f"picture{Path(design.picture).suffix}")
        design = design.model_copy(update={"picture": copy.name})
    (folder / "design.toml").write_text(to_toml(design), encoding="utf-8")
    return tables


def _experiment_page(stimuli: StimulusSet, pairs: pd.DataFrame) -> str:
    recipe = stimuli.recipes[0]
    colours = None
    if isinstance(stimuli, IntermixedSet):
        colours = [hex_colour(colour) for colour in recipe.palette]
    size, background = (stimuli.width, stimuli.height), hex_colour(recipe.background)
    return browser_experiment(pairs, size, background, colours, **stimuli.design.experiment.model_dump())


def _write_images(folder: Path, stimuli: StimulusSet, names: list[str], groups: list[Placed]) -> None:
    images = stimuli.blank(len(names), stimuli.in_colour)
    for places, displays, _ in groups:
        draw(displays, images, places)
    options: dict[str, Any] = {"dpi": (stimuli.design.dpi,) * 2} if stimuli.design.dpi else {}

    def work(start: int, stop: int) -> None:
        for name, image in zip(names[start:stop], images[start:stop], strict=True):
            Image.fromarray(image).save(folder / "images" / f"{name}.png", compress_level=1, **options)

    over_ranges(work, len(names), grain=4)


def _write_svgs(folder: Path, stimuli: StimulusSet, names: list[str], groups: list[Placed]) -> None:
    for places, displays, _ in groups:
        for row, place in enumerate(places):
            png = None
            if stimuli.design.picture:
                png = base64.b64encode((folder / "images" / f"{names[place]}.png").read_bytes()).decode()
            svg = to_svg(displays, row, stimuli.design.dpi, png)
            (folder / "svg" / f"{names[place]}.svg").write_text(svg, encoding="utf-8")


def _geometry(stimuli: StimulusSet, chunk: np.ndarray, names: list[str], groups: list[Placed]) -> Tables:
    """A row for each item and for each line, in pixels from the top left corner, in the order of the images."""
    files = np.array([f"images/{name}.png" for name in names], dtype=object)
    item_tables, line_tables = [], []
    for places, displays, _ in groups:
        items, design = displays.items, stimuli.recipes[stimuli.sets[chunk[places[0]]]].design
        shape_names = np.array(["picture"] if design.picture else design.shape, dtype=object)
        colour_names = np.array([hex_colour(colour) for colour in displays.palette], dtype=object)
        columns = {
            "file": files[np.repeat(places, np.diff(displays.starts))],
            **{name: items[name].round(4) for name in ("x", "y", "radius")},
            "rotation": np.degrees(items["angle"]).round(3),
            "shape": shape_names[items["shape"]],
            "colour": colour_names[items["colour"]],
            "outline": np.full(len(items), round(displays.stroke, 4)),
        }
        item_tables.append(pd.DataFrame(columns))
        ends = pd.DataFrame(displays.lines.reshape(-1, 4).round(4), columns=["x0", "y0", "x1", "y1"])
        ends.insert(0, "file", files[np.repeat(places, displays.lines.shape[1])])
        line_tables.append(ends.assign(width=round(displays.line_width, 4)))
    parts = {"geometry": item_tables}
    if any(recipe.lines for recipe in stimuli.recipes):
        parts["lines"] = line_tables
    return {name: pd.concat(tables).sort_values("file", kind="stable") for name, tables in parts.items()}
