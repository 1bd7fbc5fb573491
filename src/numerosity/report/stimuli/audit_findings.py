"""The answer of an audit, in sentences."""

from collections.abc import Iterator

import pandas as pd

from numerosity.report.analyze.plan import plan_findings
from numerosity.report.page import Finding, cue_words, listing, sentence
from numerosity.report.stimuli.figures import main_cues_in
from numerosity.results.run import Run
from numerosity.wording import some

_MOST_NAMED = 5  # files in one sentence


def audit_findings(run: Run) -> list[Finding]:
    return [*_confounds(run), *plan_findings(run.tables), *_exclusions(run), _labels(run), *_notes(run)]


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
        trends = run.tables["trends"].set_index("cue")
        yield _trends(trends.loc[main_cues_in(trends.index)])
        for _, row in scores.iterrows():
            yield _score(row)


def _trends(trends: pd.DataFrame) -> Finding:
    excludes_zero = (trends["rho_low"] > 0) | (trends["rho_high"] < 0)
    varying = trends[excludes_zero].sort_values("rho", key=abs, ascending=False)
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


def _score(scores: pd.Series) -> Finding:
    """`scores` is one comparison's row."""
    main_cues = main_cues_in(scores.index)
    rule = _rule(scores, scores["best_cue"])
    if scores["best_cue"] not in main_cues:
        best_main_cue = (scores[main_cues].astype(float) - 0.5).abs().idxmax()
        rule += f" or, of the main cues, {_rule(scores, best_main_cue)}"
    headline = (
        f"Comparing {scores['comparison']}, an observer blind to number scores {scores['best_score']:.0%} with one cue"
    )
    about_mix = "There are too few pairs to fit a mix."
    if pd.notna(scores["mix_score"]):
        headline += f", and {scores['mix_score']:.0%} with a mix"
        about_mix = "The mix is cross-validated."
    return f"{headline}.", f"It picks the side with {rule}, on {scores['pairs']:,} pairs. {about_mix} Chance is 50%."


def _rule(scores: pd.Series, cue: str) -> str:
    """The better way to use a cue, as in `less density (80%)`."""
    if scores[cue] >= 0.5:
        return f"more {cue_words([cue])} ({scores[cue]:.0%})"
    return f"less {cue_words([cue])} ({1 - scores[cue]:.0%})"


def _exclusions(run: Run) -> Iterator[Finding]:
    cues, problems, summary = run.tables["cues"], run.tables["problems"], run.summary
    if summary["left_out"]:
        names = problems.loc[problems["problem"] == "left out", "file"]
        yield f"{len(names):,} of the files could not be measured.", f"Left out: {some(names, _MOST_NAMED)}."
    if summary.get("doubtful"):
        names = cues.loc[cues["doubtful"], "file"].drop_duplicates()
        yield (
            f"The count is in doubt in {len(names):,} of the {summary['images']:,} images.",
            f"Left out of the analysis: {some(names, _MOST_NAMED)}. The reasons are under Problems. A label that "
            "agrees with the count brings an image back.",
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
    if "doubtful" not in cues:  # saved by a release that analysed images with touching items
        words = {"touching": "touching items"} | words
    flagged = []
    for problem, text in words.items():
        if problem in files_with:
            verb = "has" if files_with[problem] == 1 else "have"
            flagged.append(f"{files_with[problem]:,} {verb} {text}")
    if flagged:
        yield f"Of the images, {listing(flagged)}.", "They are listed under Problems, and are not left out for that."
    if "overlapping" in cues and cues["overlapping"].any():
        yield (
            f"Dots overlap or are joined in {cues.loc[cues['overlapping'] > 0, 'file'].nunique():,} of the images.",
            "Each dot is counted. Area and edge length are those of the ink that shows.",
        )
    kinds_set_aside = cues.drop_duplicates("file")["set_aside"].str.split(", ").explode()
    aside = kinds_set_aside[kinds_set_aside != ""].value_counts()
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
