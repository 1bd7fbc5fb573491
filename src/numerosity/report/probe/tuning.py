"""The tuning task's part of a probe's report."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from numerosity.report.page import Chart, Finding, Section, listing, percent
from numerosity.report.probe import tuning_figures
from numerosity.report.probe.stimuli import examples_chart
from numerosity.report.stimuli.figures import cues_against_number
from numerosity.results.run import Run
from numerosity.results.tables import where

ORDER = 40
_CUES_SHOWN = ("area", "edge_length", "convex_hull", "spatial_frequency")
_AGAINST_TWIN = {"more": "more", "similar": "neither clearly more nor fewer", "fewer": "fewer"}


def findings(run: Run) -> Iterator[Finding]:
    layers = run.tables["layers"].set_index("layer")
    yield _selective_finding(layers)
    if "against_untrained" in layers:
        yield twin_finding(layers, where(run.tables["tuning"], network="untrained", labels="true"))
    if layers["has_selective_units"].any():
        yield _curves_finding(layers[layers["has_selective_units"]])


def _span(shares: pd.Series) -> str:
    lowest, highest = percent(shares.min()), percent(shares.max())
    return lowest if lowest == highest else f"{lowest} to {highest}"


def _selective_finding(layers: pd.DataFrame) -> Finding:
    selective = layers[layers["has_selective_units"]]
    if selective.empty:
        return (
            "No layer holds number-selective units.",
            f"{_span(layers['selective_share'])} of units pass the test, but too few of them pass again on fresh "
            "images.",
        )
    evidence = (
        f"{_span(selective['selective_share'])} of the units there pass the test, against "
        f"{_span(selective['shuffled_share'])} with shuffled labels, and {_span(selective['confirmation_rate'])} of "
        "those pass again on fresh images."
    )
    others = layers.index.difference(selective.index, sort=False)
    if len(others):
        evidence += f" In {listing(others)}, too few pass again."
    return f"Number-selective units are found in {listing(selective.index)}.", evidence


def twin_finding(layers: pd.DataFrame, twin_tuning: pd.DataFrame) -> Finding:
    """Shares are ranked only where both networks' units pass again. Elsewhere the larger share may be noise."""
    in_model = layers["has_selective_units"]
    in_twin = twin_tuning.set_index("layer")["has_selective_units"].reindex(layers.index, fill_value=False)
    rankings = []
    for outcome, words in _AGAINST_TWIN.items():
        names = layers.index[in_model & in_twin & (layers["against_untrained"] == outcome)]
        if len(names):
            rankings.append(f"{words} in {listing(names)}")
    sentences = []
    if rankings:
        sentences.append(f"Against an untrained copy, it has {'; '.join(rankings)}.")
    only_model, only_twin = layers.index[in_model & ~in_twin], layers.index[in_twin & ~in_model]
    if len(only_model):
        sentences.append(f"In {listing(only_model)}, its units pass again, and too few of an untrained copy's do.")
    if len(only_twin):
        sentences.append(f"In {listing(only_twin)}, an untrained copy's units pass again, and too few of its do.")
    shares = [
        f"{layer} {percent(row['selective_share'])} against {percent(row['untrained_share'])}"
        for layer, row in layers.iterrows()
    ]
    return (
        " ".join(sentences) or "Nor does an untrained copy.",
        f"Units that pass the first test, in the model against one draw of random weights: {'; '.join(shares)}.",
    )


def _curves_finding(selective_layers: pd.DataFrame) -> Finding:
    layer, row = selective_layers.index[-1], selective_layers.iloc[-1]
    if row["width_grows"]:
        words = "widens with preferred number, as Weber's law predicts"
    else:
        words = "does not reliably widen with preferred number"
    return (
        f"In {layer}, the deepest layer with such units, tuning {words}.",
        f"{percent(row['peaked_share'])} of the units are in groups whose curve has a peak; the rest mostly rise or "
        f"fall with number. {percent(row['same_preference'])} keep exactly the same preference on fresh images. "
        f"Gaussians fit best on a {row['best_scale']} scale.",
    )


def stimulus_charts(run: Run) -> Iterator[Chart]:
    yield examples_chart(run, "tuning", "The three sets of the tuning task, with each image's numerosity above it.")
    cues = where(run.tables["stimulus_cues"], task="tuning")
    caption = "Cues measured from the pixels. A flat line is a cue that this set controls."
    yield Chart("cues", caption, partial(cues_against_number, cues, _CUES_SHOWN))


def sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    layers = tables["layers"]
    shares = {
        "selective_share": "Selective",
        "held_out_share": "On fresh images",
        "confirmed_share": "On both",
        "untrained_share": "Untrained twin",
        "shuffled_share": "Shuffled labels",
        "silent_share": "Silent",
    }
    table = pd.DataFrame(
        {"Layer": layers["layer"], "Units": layers["units"]}
        | {title: layers[column].map(percent) for column, title in shares.items() if column in layers}
        | {"Partial η²": layers["held_out_eta_squared"]}
    )
    yield Section(
        "Selective units",
        [
            Chart(
                "shares",
                "Pale bars: units with an effect of number, and none of set or interaction. Solid bars: those that "
                "pass again on fresh images.",
                partial(tuning_figures.shares, tables),
            ),
            table,
            "Partial η² is the median effect of number in the selective units, on fresh images. Silent units never "
            "vary.",
            Chart(
                "sample_size",
                "The test asks for two effects to be non-significant, so the share depends on how many images are "
                "shown. Compare shares only at the same sample size.",
                partial(tuning_figures.sample_size, tables),
            ),
        ],
    )
    yield Section(
        "Tuning",
        [
            Chart(
                "tuning_curves",
                "Mean responses of the units with each preference, on fresh images. 0 and 1 are the lowest and highest "
                "response on the images that chose the units, so tuning that was only noise comes out flat.",
                partial(tuning_figures.curves, tables),
            ),
            Chart(
                "preferences",
                "Which numerosities the selective units prefer.",
                partial(tuning_figures.preferences, tables),
            ),
            Chart(
                "widths",
                "Gaussian fits to the curves on fresh images. By Weber's law, σ grows in the top row, is constant in "
                "the middle row, and compressed scales fit best. Lines leave the frame where a curve is almost flat.",
                partial(tuning_figures.widths, tables),
            ),
        ],
    )


def methods(run: Run) -> list[str]:
    return tuning_methods(run.settings["tasks"]["tuning"], run.tables["layers"])


def tuning_methods(task: dict[str, Any], layers: pd.DataFrame) -> list[str]:
    alpha = task["alpha"]
    sentences = [
        "Following Nasr et al. (2019), white items on black showed 1, 2, 4, …, 30 in three sets: dots of radius 7 px "
        "± 10%; dots of equal total area (1,200 px²) and mean distance (90–100 px); and mixed shapes with an equal "
        "convex hull above four items.",
        f"A unit was number-selective if a two-way ANOVA on {task['per_cell']} images for each numerosity and set "
        f"showed an effect of number (p < {alpha}) and neither an effect of set nor an interaction (p > {alpha}); "
        "silent units stayed in the denominator.",
        "Its preferred numerosity was the one with the largest mean response.",
        "Tuning curves were averaged by preference on an independent sample of the same size, scaled to 0–1, and "
        "fitted with Gaussians on n, √n, ∛n and log₂n.",
        "The analysis was repeated with shuffled labels.",
    ]
    if (layers["units_tested"] < layers["units"]).any():
        sentences.append("In the largest layers a random sample of the units was tested.")
    return sentences
