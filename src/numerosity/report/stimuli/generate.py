"""The report of `generate`: what the set controls, and what it does not."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from numerosity.report.analyze.plan import plan_findings, plan_sections
from numerosity.report.page import Chart, Finding, Page, Part, Section, cue_words, listing, percent, sentence, titled
from numerosity.report.stimuli.figures import contact_sheet, cues_against_number, main_cues_in
from numerosity.results.run import Run
from numerosity.results.tables import Tables

STRONG_RHO = 0.3
NEAR_CHANCE = 0.03  # a score this close to 50% gives nothing away
OFTEN_REDRAWN = 0.05  # the share of a set's displays from which the report says so


def page(run: Run) -> Page:
    design, tables = run.settings["design"], run.tables
    facts = [f"{len(tables['stimuli']):,} images of {'×'.join(map(str, run.settings['pixels']))} px"]
    if design["units"] != "px":
        facts.append(f"{' × '.join(f'{side:g}' for side in design['size'])} {design['units']} at {design['dpi']:g} dpi")
    return Page(
        title=design["description"] or "Stimuli",
        subtitle=" · ".join([*facts, f"seed {design['seed']}"]),
        answer=list(_findings(run)),
        sections=list(_sections(run)),
    )


def _findings(run: Run) -> Iterator[Finding]:
    stimuli, controls = run.tables["stimuli"], run.tables["controls"]
    yield _count_finding(stimuli, run.settings["design"])
    if len(controls):
        yield _control_finding(stimuli, controls)
    trends = run.tables["trends"].dropna(subset="rho")
    if "pairs" in run.tables:
        yield from _pair_findings(run.tables["cue_scores"].set_index("ratio"))
        yield from plan_findings(run.tables)
    elif len(trends):
        yield _trend_finding(trends)
    yield from _redrawing_findings(stimuli)


def _count_finding(stimuli: pd.DataFrame, design: dict[str, Any]) -> Finding:
    miscounted = (stimuli["measured_count"] != stimuli["count"]).sum()
    if not miscounted:
        return "Every image shows its intended count.", "Items were counted in the pixels, and none touch."
    has_lines = design["lines"] or any("lines" in set_keys for set_keys in design["sets"].values())
    cause = "Dots joined by a line are one object." if has_lines else "Parts thinner than a pixel break up."
    return f"In {miscounted:,} images the objects in the pixels differ from the count.", f"{cause} See measured_count."


def _control_finding(stimuli: pd.DataFrame, controls: pd.DataFrame) -> Finding:
    errors = controls.groupby("cue", sort=False)["error"].max()
    largest_errors = ", ".join(f"{cue_words([cue])} {100 * error:.2g}%" for cue, error in errors.items())
    evidence = f"The largest error in any image: {largest_errors}."
    fewest_items = stimuli[stimuli["count"] > 0].groupby("set")["count"].min()
    partial_controls = controls[controls["from_count"] > controls["set"].map(fewest_items)]
    for cue, first in partial_controls.groupby("cue")["from_count"].max().items():
        evidence += f" {sentence(cue_words([cue]))} is controlled only from {first} items."
    return f"The pixels keep {cue_words(errors.index)} within {100 * errors.max():.2g}% of the design.", evidence


def _trend_finding(trends: pd.DataFrame) -> Finding:
    set_count = trends["set"].nunique()
    strong = trends[trends["rho"].abs() >= STRONG_RHO]
    # Sets in which the cue rises count against those in which it falls.
    sets_agreeing = np.sign(strong["rho"]).groupby(strong["cue"], sort=False).sum().abs()
    following = sets_agreeing.index[sets_agreeing == set_count]
    scope = " in every set" if set_count > 1 else ""
    evidence = (
        f"That is, with Spearman's rho of {STRONG_RHO} or more in one direction. No design removes every "
        "combination of cues: area divided by item area is always the count."
    )
    if following.empty:
        return f"No single cue follows number{scope}.", evidence
    verb = "changes" if len(following) == 1 else "change"
    return sentence(f"{cue_words(following)} still {verb} with number{scope}."), evidence


def _redrawing_findings(stimuli: pd.DataFrame) -> Iterator[Finding]:
    redrawn = (stimuli["tries"] > 1).groupby(stimuli["set"], sort=False).mean()
    often = redrawn[redrawn > OFTEN_REDRAWN]
    if often.empty:
        return
    share = f"Up to {often.max():.0%}" if len(often) > 1 else f"{often.max():.0%}"
    where = f" in {listing(often.index[:5])}" if often.index[0] else ""  # a design's only set has no name
    yield (
        f"{share} of the displays{where} had to be drawn more than once.",
        "Sizes and layouts that fit easily are therefore more common than chance would make them. The figures show "
        "what came out.",
    )


def _pair_findings(scores: pd.DataFrame) -> Iterator[Finding]:
    scores = scores[main_cues_in(scores)].dropna()
    if scores.empty:
        yield "Both sides of each pair have the same number.", "Any preference is for something else."
        return
    informative = scores.columns[((scores - 0.5).abs() > NEAR_CHANCE + 1e-9).any()]
    overall = ", ".join(f"{cue_words([cue])} {scores.loc['all', cue]:.0%}" for cue in scores)
    evidence = f"Picking the side with more of a cue scores: {overall}. A mix of cues may still recover number."
    if informative.empty:
        yield "No single cue tells which side has more, at any ratio.", evidence
    else:
        verb = "gives" if len(informative) == 1 else "give"
        yield sentence(f"{cue_words(informative)} {verb} away which side has more."), evidence


def _sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    cues = main_cues_in(tables["stimuli"])
    sheet = partial(contact_sheet, tables["samples"], run.pictures)
    yield Section("Images", [Chart("contact_sheet", "Some of the images, each with its count above it.", sheet)])
    if "pairs" in tables and tables["cue_scores"][cues].notna().any(axis=None):
        scores = tables["cue_scores"]
        table = scores[["ratio", "pairs"]].join(scores[cues].map(percent))
        intro = "What “pick the side with more of this cue” scores. Chance is 50%, and 0% is as useful as 100%."
        yield Section("Pairs", [intro, titled(table)])
    yield from plan_sections(tables)
    yield _cue_section(tables, cues)
    if len(tables["controls"]):
        yield _control_section(tables["controls"], run.settings["design"]["units"])
    yield Section("Files", [_files(run)])


def _cue_section(tables: Tables, cues: list[str]) -> Section:
    measured = _sides_as_sets(tables["pairs"]) if "pairs" in tables else tables["stimuli"]
    caption = "Each cue against number, measured from the pixels. Lines are means, and bands span all images."
    parts: list[Part] = [Chart("cues", caption, partial(cues_against_number, measured, cues))]
    trends = tables["trends"]
    if "pairs" not in tables and trends["rho"].notna().any():
        rho = trends.pivot(index="set", columns="cue", values="rho").reindex(trends["set"].unique())
        parts.append("Spearman's rho with number. A dash is a cue that does not vary.")
        parts.append(titled(rho[cues].round(2).reset_index()))
    return Section("Cues", parts)


def _sides_as_sets(pairs: pd.DataFrame) -> pd.DataFrame:
    """A row for each side of each pair, with the side in the column `set`."""
    sides = {}
    for side in "ab":
        columns = {name: name.removesuffix(f"_{side}") for name in pairs if name.endswith(f"_{side}")}
        sides[f"side {side}"] = pairs[list(columns)].rename(columns=columns)
    return pd.concat(sides, names=["set"]).reset_index()


def _control_section(controls: pd.DataFrame, unit: str) -> Section:
    headings = {"asked_low": "asked from", "asked_high": "to", "low": "measured from", "high": "up to"}
    table = controls.assign(error=controls["error"].map("{:.2%}".format)).rename(columns=headings)
    return Section("Controls", [f"In {unit}, their squares, or no unit, as the cue requires.", titled(table)])


def _files(run: Run) -> pd.DataFrame:
    has_pairs, formats = "pairs" in run.tables, run.settings["formats"]
    files = [
        ("images/", "The PNG images.", True),
        ("svg/", "The same images as vectors.", "svg" in formats),
        ("cards.pdf", "True-size cards with cut marks. Print at 100%.", "pdf" in formats),
        ("stimuli.csv", "Each image's cues, in pixels.", True),
        ("pairs.csv", "Each pair's two sides.", has_pairs),
        ("geometry.csv", "Each item's position, size and shape.", True),
        ("conditions.csv", "A conditions file for a PsychoPy loop.", True),
        ("experiment.html", "A jsPsych comparison experiment. Open it in a browser.", has_pairs),
        ("design.toml", "Makes all of this again: numerosity generate design.toml", True),
    ]
    return pd.DataFrame([(name, what) for name, what, exists in files if exists], columns=["File", "What it is"])
