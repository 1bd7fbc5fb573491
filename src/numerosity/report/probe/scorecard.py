"""The scorecard's part of a probe's report: its findings, its sections and its methods."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numerosity.report.numbers import overturn_text
from numerosity.report.page import Chart, Finding, Section, cell, cue_words, listing
from numerosity.report.probe import scorecard_figures as figures
from numerosity.report.probe.stimuli import examples_chart
from numerosity.results import published
from numerosity.results.run import Run
from numerosity.results.tables import Tables, where

ORDER = 20
HEADINGS = {
    "overturn": "Overturn ratio",
    "verdict": "Verdict",
    "accuracy": "Pairs right (%)",
    "unparsed": "Unread answers (%)",
    "weber_fraction": "Weber fraction",
    "dewind_number": "DeWind number",
    "dewind_size": "DeWind size",
    "dewind_spacing": "DeWind spacing",
    "bisection_error": "Bisection error (%)",
    "s_shaped_families": "S-shaped, of 4",
    "naming_exact": "Named exactly (%)",
    "naming_unparsed": "Unread names (%)",
    "decoding": "Decoding rho",
}
_SUBJECTS = {"model": "Model", "untrained": "Untrained twin", "cues": "Joint cues"}
_MOST_UNREAD_SHOWN = 10
_MOST_LETTERS_SHOWN = 80
_Parts = list[str | Chart | pd.DataFrame]


def headed(scores: pd.DataFrame, others: dict[str, str]) -> pd.DataFrame:
    """The columns of `others` and of HEADINGS that have something to say."""
    headings = others | HEADINGS
    table = scores.filter([*headings]).dropna(axis=1, how="all")
    table = table.drop(columns=[name for name in table if "unparsed" in name and not (table[name] > 0).any()])
    if "verdict" in table:
        table["verdict"] = table["verdict"].fillna("").str.replace("_", " ")
    if "overturn" in table:
        table["overturn"] = [overturn_text(row) for _, row in scores.iterrows()]
    return table.round(2).rename(columns=headings)


def findings(run: Run) -> Iterator[Finding]:
    scores = run.tables["scorecard"].set_index("subject")
    model = scores.loc["model"]
    if "verdict" in scores and "overturn" not in scores:  # a run of 0.2.0
        yield f"Verdict by the former rule: {cue_words([model['verdict']])}.", "Probe again for an overturn ratio."
    if "accuracy" in scores:
        yield _comparison_finding(scores)
    if "bisection_error" in scores and pd.notna(model["bisection_error"]):
        yield (
            f"Few and many transfer to {model['s_shaped_families']:.0f} of 4 new families.",
            f"The error on the anchors is {model['bisection_error']:.1f}%, against "
            f"{scores.loc['cues', 'bisection_error']:.1f}% for the joint cues.",
        )
    if "naming_exact" in scores:
        yield _naming_finding(scores)


def _comparison_finding(scores: pd.DataFrame) -> Finding:
    model = scores.loc["model"]
    if model["unparsed"] == 100:
        return "Its comparisons have no score.", "None of its answers could be read as a side."
    baselines = []
    if "untrained" in scores.index:
        baselines.append(f"{scores.loc['untrained', 'accuracy']:.1f}% for its untrained twin")
    baselines.append(f"{scores.loc['cues', 'accuracy']:.1f}% for a readout of the joint cues")
    return (
        f"It gets {model['accuracy']:.1f}% of balanced pairs right, in families that were not taught.",
        f"The 95% interval is {model['accuracy_low']:.1f} to {model['accuracy_high']:.1f}, against "
        f"{listing(baselines)}.{_unread_note(model['unparsed'])}",
    )


def _naming_finding(scores: pd.DataFrame) -> Finding:
    model = scores.loc["model"]
    if model["naming_unparsed"] == 100:
        return "Its naming has no score.", "None of its answers could be read as a number."
    return (
        f"It names {model['naming_exact']:.1f}% of the numbers from 1 to 18 exactly.",
        f"The joint cues give {scores.loc['cues', 'naming_exact']:.1f}%.{_unread_note(model['naming_unparsed'])}",
    )


def _unread_note(percent: float) -> str:
    if not percent:
        return ""
    return f" {percent:.1f}% of its answers could not be read, and are left out."


def stimulus_charts(run: Run) -> Iterator[Chart]:
    caption = "The scorecard's families. Each is tested by a readout that was fitted on the others."
    yield examples_chart(run, "scorecard", caption)


def sections(run: Run) -> Iterator[Section]:
    tables = run.tables
    scores = tables["scorecard"]
    table = headed(scores.set_index("subject"), {"layer": "Layer that answers"}).map(cell).replace("nan", "–")
    parts: _Parts = [table.rename(_SUBJECTS).T.rename_axis("").reset_index()]
    if "by_ratio" in tables:
        low, high = published.ADULT_WEBER
        caption = (
            f"Comparison, with 95% intervals. The band spans Weber fractions of {low} to {high}; the studies of young "
            f"adults in {published.ADULT_SOURCE} reach past both ends. {published.ANIMALS}"
        )
        parts.append(
            Chart("comparison", caption, partial(figures.comparison, tables["by_ratio"], list(scores["subject"])))
        )
    if "trials" in tables:
        trials = tables["trials"]
        right = 100 * trials[trials["choice"] != ""].groupby(["subject", "family"], sort=False)["correct"].mean()
        by_family = right.unstack().add_prefix("New ").rename(_SUBJECTS).rename_axis("Pairs right (%)")
        parts.append(by_family.reset_index())
    parts += charts(tables, list(scores["subject"]))
    yield Section("Scorecard", parts)
    answers = _answers_in_words(tables)
    if len(answers):
        yield Section("Prompts", ["The prompts took turns, each on images of its own.", _by_prompt(answers)])
        if not answers["is_read"].all():
            yield _unread_section(answers[~answers["is_read"]])
    if "decoding" in tables and (tables["decoding"]["subject"] == "model").any():
        yield _decoding_section(tables["decoding"])


def _decoding_section(decoding: pd.DataFrame) -> Section:
    caption = "How well a linear estimate ranks the numbers, in a family that it was not fitted on."
    parts: _Parts = [Chart("decoding", caption, partial(figures.decoding, decoding))]
    headings = {
        "rho": "Rho",
        "without_selective": "Without selective units",
        "without_random": "Without as many random units",
    }
    ablated = where(decoding, subject="model").groupby("layer", sort=False)[list(headings)].mean().dropna()
    if len(ablated):
        parts.append("Ablation: units are held at their mean, and their layer's readout is not fitted again.")
        parts.append(ablated.rename(columns=headings).rename_axis("Layer").reset_index())
    return Section("Decoding", parts)


def charts(tables: Tables, subjects: list[str]) -> Iterator[Chart]:
    if "bisection_curves" in tables:
        caption = "Bisection: taught 1 and 2 as few, and 6 and 7 as many, on the other families."
        yield Chart("bisection", caption, partial(figures.bisection, tables["bisection_curves"], subjects))
    if "by_count" in tables:
        yield Chart(
            "naming", "Naming. The thin grey curve is the truth.", partial(figures.naming, tables["by_count"], subjects)
        )


def _answers_in_words(tables: Tables) -> pd.DataFrame:
    """A row for each question that the model was asked. It is empty for other kinds of observer."""
    answers = []
    if "prompt" in tables.get("trials", ()):
        trials = where(tables["trials"], subject="model")
        answers.append(trials.assign(task="comparison", is_read=trials["choice"] != "", is_right=trials["correct"]))
    if "prompt" in tables.get("naming", ()):
        naming = where(tables["naming"], subject="model")
        is_right = naming["estimate"] == naming["count"]
        answers.append(naming.assign(task="naming", is_read=naming["estimate"].notna(), is_right=is_right))
    if not answers:
        return pd.DataFrame()
    return pd.concat([table[["task", "prompt", "said", "is_read", "is_right"]] for table in answers], ignore_index=True)


def _by_prompt(answers: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for prompt, asked in answers.groupby("prompt", sort=False):
        commonest = asked["said"].value_counts()
        rows.append(
            {
                "Prompt": prompt,
                "Asked": len(asked),
                "Unread": int((~asked["is_read"]).sum()),
                "Right (%)": 100 * asked.loc[asked["is_read"], "is_right"].mean(),
                "Commonest answer": f"{_ending(commonest.index[0])} ({commonest.iloc[0]})",
            }
        )
    return pd.DataFrame(rows)


def _unread_section(unread: pd.DataFrame) -> Section:
    counts = unread.assign(said=unread["said"].map(_ending)).value_counts(["task", "said"]).head(_MOST_UNREAD_SHOWN)
    table = counts.rename_axis(["Task", "End of the answer"]).reset_index(name="Times")
    note = (
        "Answers that were not clearly a side or a number are in no score. These are the commonest, of "
        f"{len(unread):,} in all. The column “said” of trials.csv and naming.csv holds each one whole."
    )
    return Section("Unread answers", [note, table])


def _ending(answer: str) -> str:
    """A long reply has its answer at the end, after its reasoning."""
    text = " ".join(answer.split())
    if len(text) > _MOST_LETTERS_SHOWN:
        return "…" + text[-_MOST_LETTERS_SHOWN:]
    return text or "(empty)"


def methods(run: Run) -> list[str]:
    task = run.settings["tasks"]["scorecard"]
    how = {
        "recordable": "Each layer was summed over its places, and cut to at most 2,048 features. A ridge regression "
        "on log number gave decoding and naming. The layer that decoded best made the choices, through a logistic "
        "regression. Each readout was fitted on the images of the other families.",
        "trainable": "The observer was taught anew for each family, on the images of the other families.",
        "askable": "The observer was asked in words, with a pair shown as two panels of one image. Its final "
        "answer was read, after any reasoning. Answers that were not clear were counted and left out.",
    }
    sentences = [
        "The scorecard used four families of images: pointed shapes, outlines, dark on light, and smaller items.",
        how[task["kind"]],
    ]
    if "comparison" in task["parts"]:
        sentences.append(
            f"Comparison had {task['pairs']:,} pairs of 5 to 18 items, balanced on each cue before it got its family's "
            "style. The Weber fraction is w in Φ(ln(large / small) / (√2·w) + bias)."
        )
    return sentences
