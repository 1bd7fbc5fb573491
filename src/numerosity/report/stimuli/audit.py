"""The report of `audit`: what gives number away in someone's images, and what is wrong with them."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.analyze.plan import plan_sections
from numerosity.report.page import Chart, Page, Part, Section, cue_words, percent, titled
from numerosity.report.stimuli.audit_findings import audit_findings
from numerosity.report.stimuli.figures import contact_sheet, cues_against_number, main_cues_in, spectra
from numerosity.results.run import Run

MOST_LISTED = 200


def page(run: Run) -> Page:
    counts, settings = _analysed(run)["count"], run.settings
    facts = [f"{run.summary['images']:,} images"]
    if len(counts):
        facts.append(f"{counts.min()} to {counts.max()} items")
    if settings["width"]:
        facts.append(f"{settings['width']:g} {settings['unit']} wide")
    answer = audit_findings(run)
    return Page(f"Audit of {settings['folder']}", " · ".join(facts), answer, list(_sections(run)))


def _analysed(run: Run) -> pd.DataFrame:
    """The images whose counts are sure. In a run folder without that column, all were analysed."""
    cues = run.tables["cues"]
    return cues[~cues["doubtful"]] if "doubtful" in cues else cues


def _sections(run: Run) -> Iterator[Section]:
    tables, images = run.tables, _analysed(run)
    caption = "Pink marks what was taken for items, and their count is above. The rest was set aside."
    overlays = Chart("overlays", caption, partial(contact_sheet, tables["samples"], run.pictures))
    yield Section("What was measured", [overlays])
    if len(tables["problems"]):
        yield _problems(tables["problems"])
    if images.empty:
        return
    yield _cues(run, images)
    if "colours" in tables:
        colours = tables["colours"][tables["colours"]["file"].isin(images["file"])].rename(columns={"colour": "set"})
        if len(colours):
            draw = partial(cues_against_number, colours, main_cues_in(colours), run.settings["unit"])
            caption = "Each colour of the two-colour images, measured by itself."
            yield Section("Colours", [Chart("colours", caption, draw)])
    if tables["bands"]["rho"].notna().any():
        yield _spectra(run)
    yield from plan_sections(tables)
    if len(tables["scores"]):
        yield _limits(run)


def _problems(problems: pd.DataFrame) -> Section:
    parts: list[Part] = [titled(problems[:MOST_LISTED])]
    if len(problems) > MOST_LISTED:
        parts.append(f"These are the first {MOST_LISTED} of {len(problems):,}. problems.csv has them all.")
    return Section("Problems", parts)


def _cues(run: Run, images: pd.DataFrame) -> Section:
    draw = partial(cues_against_number, images, main_cues_in(images), run.settings["unit"])
    parts: list[Part] = [Chart("cues", "Each cue against number. Lines are means, and bands span all images.", draw)]
    scores = run.tables["scores"].set_index("comparison")
    if len(scores):
        table = run.tables["trends"][["cue", "rho", "rho_low", "rho_high"]].copy()
        for comparison, row in scores.iterrows():
            table[f"score on {comparison}"] = row.reindex(table["cue"]).astype(float).map(percent).to_numpy()
        table["cue"] = [cue_words([cue]) for cue in table["cue"]]
        parts += [
            titled(table),
            "Rho leaves blanks out, and is a dash for a cue that does not vary. A score is that of picking the side "
            "with more of the cue, so 0% is as useful as 100%.",
        ]
    return Section("Cues", parts)


def _spectra(run: Run) -> Section:
    bands, rho = run.tables["bands"], run.tables["trends"].set_index("cue")["rho"].fillna(0)
    text = (
        f"Rho with number is {rho['spatial_frequency']:+.2f} {_band_words(run.settings['band'])} and "
        f"{rho['spatial_frequency_full']:+.2f} over the whole spectrum. "
    )
    if (bands["rho_low"] > 0).any() and (bands["rho_high"] < 0).any():
        text += "Its sign depends on the band, so any claim about it must say which."
    else:
        text += "No band reverses its sign."
    caption = (
        "Left: radially averaged power spectra. Right: how the area under them follows number, as the lowest "
        "frequencies are left out."
    )
    return Section(
        "Spatial frequency", [text, Chart("spectra", caption, partial(spectra, run.tables["spectra"], bands))]
    )


def _band_words(band: str) -> str:
    low, high = band.removesuffix("cpd").split("-")
    limits = f"{low} to {high}" if high else low
    unit = "degree" if band.endswith("cpd") else "image"
    return f"from {limits} cycles per {unit}"


def _limits(run: Run) -> Section:
    alike = run.tables["inseparable"].replace("count", "number")
    parts: list[Part] = ["No two of number and the main cues rise and fall together (rho of 0.9 or more)."]
    if len(alike):
        parts = [
            "Across these images, each of these pairs has a rank correlation of 0.9 or more. Choices that follow one "
            "will also seem to follow the other.",
            titled(alike.replace("_", " ", regex=True)),
        ]
    parts.append(
        "No set rules out every mixture of cues. Illusory contour, the shape that the items outline, is not measured."
    )
    if run.summary["control_design"]:
        parts.append(
            "controls.toml is a design for dots of the same size of image, colours and numbers, with area or edge "
            "length held, and the hull too where that fits. Make them with: numerosity generate controls.toml"
        )
    return Section("What this set cannot tell apart", parts)
