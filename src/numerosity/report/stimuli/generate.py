"""The report of `generate`: what the set controls, and what it does not."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from numerosity.report.analyze.plan import plan_findings, plan_sections
from numerosity.report.page import Chart, Finding, Page, Section, cue_words, listing, percent, sentence, titled
from numerosity.report.stimuli import figures as stimulus_figures
from numerosity.results.run import Run

CUES = tuple(stimulus_figures.CUE_LABELS)
STRONG_RHO, NEAR_CHANCE = 0.3, 0.03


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
    sets_agreeing = strong.groupby("cue", sort=False)["rho"].apply(lambda rho: abs(sum(rho > 0) - sum(rho < 0)))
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
    often = redrawn[redrawn > 0.05]
    if often.empty:
        return
    share = f"Up to {often.max():.0%}" if len(often) > 1 else f"{often.max():.0%}"
    where = f" in {listing(often.index[:5])}" if often.index[0] else ""
    yield (
        f"{share} of the displays{where} had to be drawn more than once.",
        "Sizes and layouts that fit easily are therefore more common than chance would make them. The figures show "
        "what came out.",
    )


def _pair_findings(scores: pd.DataFrame) -> Iterator[Finding]:
    scores = scores[list(CUES)].dropna()
    if scores.empty:
        yield "Both sides of each pair have the same number.", "Any preference is for something else."
        return
    informative = scores.columns[((scores - 0.5).abs() > NEAR_CHANCE + 1e-9).any()]
    overall = ", ".join(f"{cue_words([cue])} {scores.loc['all', cue]:.0%}" for cue in CUES)
    evidence = f"Picking the side with more of a cue scores: {overall}. Mixtures of cues can still recover number."
    if informative.empty:
        yield "No single cue tells which side has more, at any ratio.", evidence
    else:
        verb = "gives" if len(informative) == 1 else "give"
        yield sentence(f"{cue_words(informative)} {verb} away which side has more."), evidence


def _sections(run: Run) -> Iterator[Section]:
    tables, design = run.tables, run.settings["design"]
    sheet = partial(stimulus_figures.contact_sheet, tables["samples"], run.pictures)
    yield Section("Images", [Chart("contact_sheet", "Some of the images, each with its count above it.", sheet)])
    if "pairs" in tables and tables["cue_scores"][CUES[0]].notna().any():
        scores = tables["cue_scores"]
        table = scores[["ratio", "pairs"]].join(scores[list(CUES)].map(percent))
        intro = "What “pick the side with more of this cue” scores. Chance is 50%, and 0% is as useful as 100%."
        yield Section("Pairs", [intro, titled(table)])
    yield from plan_sections(tables)
    measured = tables["stimuli"]
    if "pairs" in tables:
        sides = [tables["pairs"].filter(regex=f"_{side}$").rename(columns=lambda name: name[:-2]) for side in "ab"]
        measured = pd.concat(sides, keys=["side a", "side b"], names=["set"]).reset_index()
    draw = partial(stimulus_figures.cues_against_number, measured, CUES)
    caption = "Each cue against number, measured from the pixels. Lines are means, and bands span all images."
    parts: list[str | Chart | pd.DataFrame] = [Chart("cues", caption, draw)]
    if "pairs" not in tables and tables["trends"]["rho"].notna().any():
        rho = tables["trends"].pivot(index="set", columns="cue", values="rho").reindex(tables["trends"]["set"].unique())
        parts += [
            "Spearman's rho with number. A dash is a cue that does not vary.",
            titled(rho[list(CUES)].round(2).reset_index()),
        ]
    yield Section("Cues", parts)
    controls = tables["controls"]
    if len(controls):
        names = {"asked_low": "asked from", "asked_high": "to", "low": "measured from", "high": "up to"}
        table = controls.assign(error=controls["error"].map("{:.2%}".format)).rename(columns=names)
        yield Section(
            "Controls", [f"In {design['units']}, their squares, or no unit, as the cue requires.", titled(table)]
        )
    yield Section("Files", [_files(run)])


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
