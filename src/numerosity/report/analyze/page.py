"""The frame of the report of `analyze`: the verdict, the analysis's own parts, and how the table was read."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from numerosity.report.analyze.comparison import bias_findings
from numerosity.report.analyze.learning import learning_finding, learning_section
from numerosity.report.analyze.mixed import model_findings, model_section
from numerosity.report.analyze.terms import Part, Terms, first_rows, key_columns, pooled, side_by_side
from numerosity.report.analyze.verdict import verdict_finding, verdict_section
from numerosity.report.numbers import verdict_tally
from numerosity.report.page import Finding, Page, Section, cue_words, listing, sentence, titled
from numerosity.results.run import Run
from numerosity.results.tables import where

_MOST_STATED_CONDITIONS, _MOST_STATED_REASONS = 6, 8


def page(run: Run) -> Page:
    task = run.summary["task"]
    analysis = import_module(f"numerosity.report.analyze.{task}") if task else None
    title = f"Analysis of {run.settings['table']}"
    return Page(title, _subtitle(run), list(_findings(run, analysis)), list(_sections(run, analysis)))


def _subtitle(run: Run) -> str:
    task, trials, subjects = (run.summary[name] for name in ("task", "trials", "subjects"))
    if not task:
        return "mixed models"
    if task == "plan":
        return f"plan · {trials:,} pairs"
    who = "neuron" if task == "neurons" else "subject"
    return f"{task} · {trials:,} trials · {subjects:,} {who if subjects == 1 else who + 's'}"


def _findings(run: Run, analysis: ModuleType | None) -> Iterator[Finding]:
    tables = run.tables
    if analysis and hasattr(analysis, "overall_findings"):
        yield from analysis.overall_findings(run)
    elif run.summary["by"]:
        yield from _condition_findings(run, analysis)
    elif analysis:
        terms = Terms(tables)
        if "evidence" in tables:
            yield verdict_finding(run)
        yield from analysis.findings(terms, run)
        if "criterion" in tables:
            yield learning_finding(terms, run)
    if "models" in tables:
        yield from model_findings(tables)
    yield from _data_findings(run)


def _condition_findings(run: Run, analysis: ModuleType | None) -> Iterator[Finding]:
    verdicts, has_verdicts = pooled(run.tables["verdicts"]), "evidence" in run.tables
    tally = f"Verdicts on all trials: {verdict_tally(verdicts['verdict'])}. " if has_verdicts else ""
    yield (
        f"{len(verdicts):,} conditions were analysed apart, by {listing(run.summary['by'])}.",
        f"{tally}The report has each one's estimates.",
    )
    if analysis is None or len(verdicts) > _MOST_STATED_CONDITIONS:
        return
    for condition, verdict in zip(verdicts["condition"], verdicts["verdict"], strict=True):
        terms = Terms(run.tables, condition=condition)
        facts = [f"verdict: {cue_words([verdict])}"] if has_verdicts else []
        facts += [f"{name} {terms.stated(term)}" for term, name in analysis.KEY_TERMS.items() if terms.has(term)]
        sentences = [f"{sentence(fact)}." for fact in facts] + [headline for headline, _ in bias_findings(terms)]
        if "criterion" in run.tables:
            sentences.append(learning_finding(terms, run, condition=condition)[0])
        subjects = len(where(run.tables["verdicts"], condition=condition)) - 1
        yield f"{condition}, mean of {subjects:,} subjects:" if subjects > 1 else f"{condition}:", " ".join(sentences)


def _data_findings(run: Run) -> Iterator[Finding]:
    dropped = run.tables["dropped"]
    if len(dropped):
        reasons = "; ".join(f"{row.rows:,} for {row.reason}" for row in dropped[:_MOST_STATED_REASONS].itertuples())
        yield f"{dropped['rows'].sum():,} of {run.summary['rows']:,} rows were dropped.", f"{reasons}."
    if run.summary["rule_is_less"]:
        yield (
            f"On {run.summary['rule_is_less']:.0%} of the rows the rule was to pick the smaller number.",
            "Accuracy and weights are counted toward the rule.",
        )
    if run.summary["notes"]:
        yield "How the table was read:", " ".join(run.summary["notes"])


def _sections(run: Run, analysis: ModuleType | None) -> Iterator[Section]:
    tables = run.tables
    if analysis:
        yield from analysis.sections(run)
    if "evidence" in tables:
        yield verdict_section(tables)
    if "learning_curve" in tables:
        yield learning_section(run)
    if "models" in tables:
        yield model_section(tables, run.settings["link"])
    terms = getattr(analysis, "SUBJECT_TERMS", getattr(analysis, "KEY_TERMS", {}))
    subjects = tables["coefficients"][tables["coefficients"]["subject"] != "all"]
    parts = side_by_side(
        subjects, key_columns(subjects, "subject"), terms | {"trials_to_criterion": "Trials to criterion"}
    )
    if parts:
        yield Section("Subjects", parts)
    yield _data_section(run)


def _data_section(run: Run) -> Section:
    dropped, columns = run.tables["dropped"], run.tables["columns"]
    parts: list[Part] = [f"{run.summary['rows']:,} rows were read, and {dropped['rows'].sum():,} dropped."]
    if len(dropped):
        parts += first_rows(dropped, "dropped")
    if "set_aside" in run.tables:
        parts += ["These cells were set aside:", *first_rows(run.tables["set_aside"], "set_aside")]
    is_as_named = columns["role"] == columns["column"]
    if is_as_named.any():
        parts.append(f"Columns used as named: {', '.join(columns.loc[is_as_named, 'role'])}.")
    if not is_as_named.all():
        parts.append(titled(columns[~is_as_named].rename(columns={"column": "taken from"})))
    return Section("Data", parts)
