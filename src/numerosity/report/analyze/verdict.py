"""Was it number, or a cue?"""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from numerosity.report.analyze.figures import wide_figure
from numerosity.report.analyze.terms import MOST_LISTED, Part, first_rows, key_columns, pooled
from numerosity.report.numbers import overturn_text, verdict_tally
from numerosity.report.page import Chart, Finding, Section, cue_words, sentence
from numerosity.report.style import BLUE, ORANGE, short
from numerosity.results.run import Run
from numerosity.results.tables import Tables

_CLEAR_Z = 3.3  # p < 0.001, since the cue was picked from many
_MOST_PREDICTORS = 25
_HEADLINES = {
    "number": "Number beats the cues measured",
    "chance": "The responses follow neither number nor a cue",
    "mixture": "The responses follow cues, but no single one",
    "not identifiable": "These data cannot say whether it was number",
}


def verdict_finding(run: Run) -> Finding:
    verdicts = run.tables["verdicts"]
    pool, subjects = pooled(verdicts).iloc[0], verdicts.loc[verdicts["subject"] != "all", "verdict"]
    headline = _HEADLINES.get(pool["verdict"], f"The responses follow {cue_words([pool['verdict']])}, not number")
    details = _details(pool, run)
    if len(subjects) > 1:
        alike = (subjects == pool["verdict"]).sum()
        if pool["verdict"] != "not identifiable":
            headline += f": in the group, and in {alike:,} of {len(subjects):,} subjects taken singly"
        elif not subjects.isin(["not identifiable", "chance"]).all():
            headline = f"No one verdict fits the {len(subjects):,} subjects: {verdict_tally(subjects)}"
        details.append(f"By subject: {verdict_tally(subjects)}.")
    if pool["verdict"] == "number" and abs(pool.get("cue_z", 0)) > _CLEAR_Z:
        headline += f". {sentence(cue_words([pool['cue']]))} also sways the choices (z = {pool['cue_z']:.1f})"
    return f"{headline}.", " ".join(details)


def _details(pool: pd.Series, run: Run) -> list[str]:
    cues = run.summary["cues"]
    details = [f"Verdict on all trials: {cue_words([pool['verdict']])}. {sentence(pool['reason'])}."]
    if pool["verdict"] == "not identifiable" and pool["best"] and cues:
        details.append(f"The best single predictor is {cue_words([pool['best']])}.")
    if pool["trials"] < run.summary["trials"]:
        details.append(f"It rests on the {pool['trials']:,} trials that have every cue.")
    if pool["rivals"]:
        details.append(f"Nearly as good: {cue_words(pool['rivals'].split(', '))}.")
    if pool["direction"] == "less":
        details.append(f"It is less {cue_words([pool['best']])} that is picked.")
    if pd.notna(pool["number_weight"]):
        details.append(
            f"The cue that matters most is {cue_words([pool['cue']])}: side by side, it weighs "
            f"{pool['cue_weight']:z.2f} and number {pool['number_weight']:z.2f} logits for each SD."
        )
    if pd.notna(pool.get("overturn")) and pool["verdict"] in ("number", "mixture"):
        details.append(f"Within this design, appearance reverses a ratio of counts of up to {overturn_text(pool)}.")
    if pool["verdict"] == "number" and pool.get("not_ruled_out"):
        details.append(f"These stimuli cannot rule out {pool['not_ruled_out']}.")
    details.append(f"Cues: {cue_words(cues)}." if cues else "Add cue columns, or name the images and give --images.")
    return details


def verdict_section(tables: Tables) -> Section:
    parts: list[Part] = [
        "The verdict is number only if number is the best single predictor, still predicts where cues point the other "
        "way, and adds both to the cues together and to switching between them. It holds against the cues that the "
        "table has or implies. The overturn ratio is the ratio of counts that the design's largest difference in the "
        "main cue reverses."
    ]
    if "by_count" in tables:
        parts.append("Each estimate counts as high or low, by the subject's median.")
    if "condition" not in tables["evidence"] and len(pooled(tables["evidence"])):
        caption = "How well each predictor alone explains all trials. A difference of 6 is clear."
        parts.append(Chart("evidence", caption, partial(_evidence_figure, tables["evidence"])))
    pool_first = tables["verdicts"].sort_values("subject", key=lambda names: names != "all", kind="stable")
    columns = key_columns(pool_first, "subject", "trials", "verdict", "reason", "number_weight", "cue", "cue_weight")
    table = pool_first[columns].copy()
    for name in ("verdict", "cue"):
        table[name] = [cue_words([cue]) for cue in table[name].fillna("")]
    for name in ("number_weight", "cue_weight"):
        table[name] = table[name].astype(float).round(2)
    if "overturn" in pool_first:
        table["overturn"] = pool_first[:MOST_LISTED].apply(overturn_text, axis=1)
    table = table.rename(columns={"cue": "main_cue"}).dropna(axis=1, how="all")
    return Section("Verdict", [*parts, *first_rows(table, "verdicts")])


def _evidence_figure(evidence: pd.DataFrame) -> Figure:
    leads = pooled(evidence).sort_values("bic_lead", ascending=False)[:_MOST_PREDICTORS]
    figure, (axes,) = wide_figure(1)
    figure.set_size_inches(6.5, 0.9 + 0.22 * len(leads))
    axes.barh(range(len(leads)), leads["bic_lead"], color=np.where(leads["predictor"] == "number", BLUE, ORANGE))
    axes.set_yticks(range(len(leads)), [short(sentence(cue_words([name])), 32) for name in leads["predictor"]])
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set(xlabel="Lead over guessing (BIC)", ylim=(len(leads) - 0.4, -0.6))
    return figure
