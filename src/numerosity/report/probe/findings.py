"""A probe's answer in plain words: each finding is a sentence, followed by its evidence."""

from collections.abc import Iterator

import pandas as pd

from numerosity.report.notices import notices
from numerosity.report.page import Finding, listing, percent
from numerosity.report.probe import scorecard as scorecard_page
from numerosity.results.run import Run
from numerosity.results.tables import where


def findings(run: Run) -> Iterator[Finding]:
    yield from notices(run)
    if "scorecard" in run.tables:
        yield from scorecard_page.findings(run.tables)
    layers = run.tables["layers"].set_index("layer")
    if "tuning" in run.tables:
        yield _selective(layers)
        if "against_untrained" in layers:
            yield _against_twin(layers)
        if layers["has_selective_units"].any():
            yield _tuning(layers[layers["has_selective_units"]])
    if "choices" in run.settings["tasks"] and len(trials := where(run.tables["trials"], network="model")):
        scores = trials.groupby("subject", sort=False)["correct"].mean()
        yield (
            f"A linear readout of the selective units gets {percent(scores.iloc[0])} of "
            f"{run.settings['tasks']['choices']['kind']} trials right.",
            "Chance is 50%."
            + "".join(f" A readout of {name} gets {percent(score)}." for name, score in scores.iloc[1:].items()),
        )
    if "connectedness" in run.tables:
        yield _connectedness(layers, where(run.tables["connectedness"], network="untrained"))
    if missing := run.settings["model"]["layers_without_weights"]:
        yield (
            f"{listing(missing)} {'was' if len(missing) == 1 else 'were'} left out.",
            "The weights do not reach that far.",
        )
    if "verdict" not in run.summary:
        yield (
            "None of this shows that the model uses number itself.",
            "In these stimuli, edge length and other cues still change with number, and a unit may follow those.",
        )


def _span(shares: pd.Series) -> str:
    return " to ".join(dict.fromkeys([percent(shares.min()), percent(shares.max())]))


def _selective(layers: pd.DataFrame) -> Finding:
    found = layers[layers["has_selective_units"]]
    if found.empty:
        return (
            "No layer holds number-selective units.",
            f"{_span(layers['selective_share'])} of units pass the test, but too few of them pass again on fresh "
            "images.",
        )
    rest = layers.index.difference(found.index, sort=False)
    return (
        f"Number-selective units are found in {listing(found.index)}.",
        f"{_span(found['selective_share'])} of the units there pass the test, against "
        f"{_span(found['shuffled_share'])} with shuffled labels, and {_span(found['confirmation_rate'])} of those pass "
        "again on fresh images." + (f" In {listing(rest)}, too few pass again." if len(rest) else ""),
    )


def _against_twin(layers: pd.DataFrame) -> Finding:
    groups = dict(list(layers.groupby("against_untrained")))
    words = {"more": "more", "similar": "about as many", "fewer": "fewer"}
    found = [f"{words[name]} in {listing(groups[name].index)}" for name in words if name in groups]
    headline = f"Against an untrained copy, it has {'; '.join(found)}." if found else "Nor does an untrained copy."
    parts = [
        f"{layer} {percent(row['selective_share'])} against {percent(row['untrained_share'])}"
        for layer, row in layers.iterrows()
    ]
    return headline, f"The model against one draw of random weights: {'; '.join(parts)}."


def _tuning(found: pd.DataFrame) -> Finding:
    layer, row = found.index[-1], found.iloc[-1]
    words = (
        "widens with preferred number, as Weber's law predicts"
        if row["width_grows"]
        else "does not reliably widen with preferred number"
    )
    return (
        f"In {layer}, the deepest layer with such units, tuning {words}.",
        f"{percent(row['peaked_share'])} of the units are in groups whose curve has a peak; the rest mostly rise or "
        f"fall with number. {percent(row['same_preference'])} keep exactly the same preference on fresh images. "
        f"Gaussians fit best on a {row['best_scale']} scale.",
    )


def _connectedness(layers: pd.DataFrame, twin: pd.DataFrame) -> Finding:
    readable = layers[layers["preferences_hold"]]
    if readable.empty:
        return (
            "Whether joined dots count as fewer cannot be told.",
            "In no layer do the preferred numerosities hold on new images, and a shift can only show where they do.",
        )
    fewer = readable[(readable["shift_low"] > 0) & (readable["shift_against_pins_low"] > 0)]
    headline = (
        f"Joining dots makes the model see fewer in {listing(fewer.index)}."
        if len(fewer)
        else "Joining dots does not make the model see fewer than both controls in any layer."
    )
    parts = [
        f"{layer} {row['shift']:+.2f} (95% interval {row['shift_low']:.2f} to {row['shift_high']:.2f}; "
        f"{row['shift_against_pins']:+.2f} against lines that join nothing)"
        for layer, row in readable.iterrows()
    ]
    evidence = f"With two pairs joined, units peak at this many more dots: {'; '.join(parts)}."
    evidence += " Counting objects would give up to +2."
    if len(rest := layers.index.difference(readable.index, sort=False)):
        evidence += f" In {listing(rest)}, preferences do not hold on new images, so no shift is read."
    if len(twin):
        shifted = twin[twin["passes"] & (twin["low"] > 0) & (twin["contrast"] != "reverse")]["layer"]
        evidence += f" An untrained copy sees fewer in {listing(shifted[shifted.duplicated()]) or 'no layer'}."
    return headline, evidence
