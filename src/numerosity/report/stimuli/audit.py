"""The report of `audit`: what gives number away in someone's images, and what is wrong with them."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.analyze.plan import plan_findings, plan_sections
from numerosity.report.page import Chart, Finding, Page, Section, cue_words, listing, percent, sentence, titled
from numerosity.report.stimuli import figures as stimulus_figures
from numerosity.results.run import Run

CUES = tuple(stimulus_figures.CUE_LABELS)
MOST_LISTED = 200


def page(run: Run) -> Page:
    counts, settings = _analysed(run)["count"], run.settings
    facts = [f"{run.summary['images']:,} images"]
    if len(counts):
        facts.append(f"{counts.min()} to {counts.max()} items")
    if settings["width"]:
        facts.append(f"{settings['width']:g} {settings['unit']} wide")
    answer = [*_confounds(run), *plan_findings(run.tables), *_exclusions(run), _labels(run), *_notes(run)]
    return Page(f"Audit of {settings['folder']}", " · ".join(facts), answer, list(_sections(run)))


def _analysed(run: Run) -> pd.DataFrame:
    """The images whose counts are sure. In a run folder without that column, all were analysed."""
    cues = run.tables["cues"]
    return cues[~cues["doubtful"]] if "doubtful" in cues else cues


def _confounds(run: Run) -> Iterator[Finding]:
    scores = run.tables["scores"]
    if scores.empty and run.summary.get("doubtful"):
        yield (
            "Too few images can be counted with certainty to compare them.",
            "Check the overlays below. If their counts are right, confirm them with --counts.",
        )
    elif scores.empty:
        yield "All images show the same number.", "So nothing can vary with it. Check the overlays below."
    else:
        yield _trends(run.tables["trends"].set_index("cue").loc[list(CUES)])
        for _, row in scores.iterrows():
            yield _score(row)


def _trends(trends: pd.DataFrame) -> Finding:
    varying = trends[trends["rho_low"] * trends["rho_high"] > 0].sort_values("rho", key=abs, ascending=False)
    rest = trends.index.difference(varying.index, sort=False)
    headline, details = "No cue reliably varies with number.", []
    if len(varying):
        verb = "varies" if len(varying) == 1 else "vary"
        headline = sentence(f"{cue_words(varying.index)} {verb} with number.")
        evidence = [
            f"{cue_words([cue])} {row['rho']:+.2f} ({row['rho_low']:.2f} to {row['rho_high']:.2f})"
            for cue, row in varying.iterrows()
        ]
        details.append(f"Spearman's rho, with 95% intervals: {'; '.join(evidence)}.")
    if len(rest):
        details.append(f"No trend is shown for {cue_words(rest)}.")
    return headline, " ".join(details)


def _score(row: pd.Series) -> Finding:
    cues = [row["best_cue"]]
    if row["best_cue"] not in CUES:
        cues.append((row[list(CUES)].astype(float) - 0.5).abs().idxmax())
    rules = [
        f"{'more' if row[cue] >= 0.5 else 'less'} {cue_words([cue])} ({max(row[cue], 1 - row[cue]):.0%})"
        for cue in cues
    ]
    mix, about_mix = "", "There are too few pairs to fit a mix."
    if pd.notna(row["mix_score"]):
        mix, about_mix = f", and {row['mix_score']:.0%} with a mix", "The mix is cross-validated."
    return (
        f"Comparing {row['comparison']}, an observer blind to number scores {row['best_score']:.0%} with one cue{mix}.",
        f"It picks the side with {' or, of the main cues, '.join(rules)}, on {row['pairs']:,} pairs. {about_mix} "
        "Chance is 50%.",
    )


def _first_few(names: pd.Series) -> str:
    return ", ".join(names[:5]) + (", …" if len(names) > 5 else "")


def _exclusions(run: Run) -> Iterator[Finding]:
    cues, problems, summary = run.tables["cues"], run.tables["problems"], run.summary
    if summary["left_out"]:
        names = problems.loc[problems["problem"] == "left out", "file"]
        yield f"{len(names):,} of the files could not be measured.", f"Left out: {_first_few(names)}."
    if summary.get("doubtful"):
        names = cues.loc[cues["doubtful"], "file"].drop_duplicates()
        yield (
            f"The count is in doubt in {len(names):,} of the {summary['images']:,} images.",
            f"Left out of the analysis: {_first_few(names)}. The reasons are under Problems. A label that agrees "
            "with the count brings an image back.",
        )
    if summary["pairs_without_images"]:
        yield (
            f"{summary['pairs_without_images']:,} listed pairs were not scored.",
            "One of their images is missing, unreadable or of doubtful count.",
        )


def _labels(run: Run) -> Finding:
    cues, problems, summary = run.tables["cues"], run.tables["problems"], run.summary
    if not summary["labels_from"]:
        return (
            "No intended counts were checked.",
            "Give them with --counts. The analysis uses the counts in the pixels.",
        )
    labelled = summary.get("labelled", cues.loc[cues["label"].notna(), "file"].nunique())
    wrong = problems.loc[problems["problem"] == "wrong label", "file"].nunique()
    if wrong:
        headline = f"{wrong:,} of {labelled:,} labels disagree with the pixels."
    elif labelled:
        headline = f"All {labelled:,} labels agree with the pixels."
    else:
        headline = "No label could be checked."
    if summary.get("doubtful") and labelled:
        headline = headline.removesuffix(".") + ", where the count is sure."
    return headline, f"Labels are from {summary['labels_from']}. The analysis uses the counts in the pixels."


def _notes(run: Run) -> Iterator[Finding]:
    cues = run.tables["cues"]
    files_with = run.tables["problems"].groupby("problem")["file"].nunique()
    words = {"clipped": "clipped items", "duplicate": "the same pixels as another"}
    if "doubtful" not in cues:
        words = {"touching": "touching items"} | words
    flagged = [
        f"{files_with[kind]:,} {'has' if files_with[kind] == 1 else 'have'} {text}"
        for kind, text in words.items()
        if kind in files_with
    ]
    if flagged:
        yield f"Of the images, {listing(flagged)}.", "They are listed under Problems, and are not left out for that."
    if "overlapping" in cues and cues["overlapping"].any():
        yield (
            f"Dots overlap or are joined in {cues.loc[cues['overlapping'] > 0, 'file'].nunique():,} of the images.",
            "Each dot is counted. Area and edge length are those of the ink that shows.",
        )
    aside = cues.drop_duplicates("file")["set_aside"].str.split(", ").explode().value_counts().drop("", errors="ignore")
    if len(aside):
        detail = f"Of the images: {listing([f'{kind} in {count:,}' for kind, count in aside.items()])}."
        if "divider" in aside and run.settings["panels"] == 1:
            detail += " If a divider separates two arrays, add --panels 2."
        yield "Some marks were set aside, and are not counted as items.", detail
    if len(cues.drop_duplicates(["width", "height"])) > 1 and not run.settings["width"]:
        yield (
            "The images differ in size.",
            "Cues are in each image's own pixels. If all are shown equally wide, give --width.",
        )


def _sections(run: Run) -> Iterator[Section]:
    tables, cues, problems = run.tables, _analysed(run), run.tables["problems"]
    caption = "Pink marks what was taken for items, and their count is above. The rest was set aside."
    yield Section(
        "What was measured",
        [Chart("overlays", caption, partial(stimulus_figures.contact_sheet, tables["samples"], run.pictures))],
    )
    parts: list[str | Chart | pd.DataFrame]
    if len(problems):
        parts = [titled(problems[:MOST_LISTED])]
        if len(problems) > MOST_LISTED:
            parts.append(f"These are the first {MOST_LISTED} of {len(problems):,}. problems.csv has them all.")
        yield Section("Problems", parts)
    if cues.empty:
        return
    draw = partial(stimulus_figures.cues_against_number, cues, CUES, run.settings["unit"])
    parts = [Chart("cues", "Each cue against number. Lines are means, and bands span all images.", draw)]
    scores = tables["scores"].set_index("comparison")
    if len(scores):
        table = tables["trends"][["cue", "rho", "rho_low", "rho_high"]].copy()
        for name, row in scores.iterrows():
            table[f"score on {name}"] = row.reindex(table["cue"]).astype(float).map(percent).to_numpy()
        parts += [
            titled(table.assign(cue=table["cue"].str.replace("_", " "))),
            "Rho leaves blanks out, and is a dash for a cue that does not vary. A score is that of picking the side "
            "with more of the cue, so 0% is as useful as 100%.",
        ]
    yield Section("Cues", parts)
    if "colours" in tables and tables["colours"]["file"].isin(cues["file"]).any():
        colours = tables["colours"][tables["colours"]["file"].isin(cues["file"])].rename(columns={"colour": "set"})
        draw = partial(stimulus_figures.cues_against_number, colours, CUES, run.settings["unit"])
        yield Section("Colours", [Chart("colours", "Each colour of the two-colour images, measured by itself.", draw)])
    if tables["bands"]["rho"].notna().any():
        yield _spectra(run)
    yield from plan_sections(tables)
    if len(scores):
        yield _limits(run)


def _spectra(run: Run) -> Section:
    bands, rho = run.tables["bands"], run.tables["trends"].set_index("cue")["rho"].fillna(0)
    flips = (bands["rho_low"] > 0).any() and (bands["rho_high"] < 0).any()
    return Section(
        "Spatial frequency",
        [
            f"Rho with number is {rho['spatial_frequency']:+.2f} {_band_words(run.settings['band'])} and "
            f"{rho['spatial_frequency_full']:+.2f} over the whole spectrum. "
            + (
                "Its sign depends on the band, so any claim about it must say which."
                if flips
                else "No band reverses its sign."
            ),
            Chart(
                "spectra",
                "Left: radially averaged power spectra. Right: how the area under them follows number, as the lowest "
                "frequencies are left out.",
                partial(stimulus_figures.spectra, run.tables["spectra"], bands),
            ),
        ],
    )


def _band_words(band: str) -> str:
    low, high = band.removesuffix("cpd").split("-")
    limits = f"{low} to {high}" if high else low
    unit = "degree" if band.endswith("cpd") else "image"
    return f"from {limits} cycles per {unit}"


def _limits(run: Run) -> Section:
    alike = run.tables["inseparable"].replace("count", "number")
    parts: list[str | Chart | pd.DataFrame] = [
        "No two of number and the main cues rise and fall together (rho of 0.9 or more)."
    ]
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
