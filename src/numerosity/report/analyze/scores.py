"""Per cent correct."""

from collections.abc import Iterator
from functools import partial

from numerosity.report.analyze.figures import term_figure
from numerosity.report.analyze.terms import Terms, estimates_table
from numerosity.report.page import Chart, Finding, Section
from numerosity.results.run import Run

GLOSSARY = {"accuracy": ("Correct (%)", "The share of choices that were correct")}
KEY_TERMS = {"accuracy": "Correct (%)"}


def findings(terms: Terms, run: Run) -> Iterator[Finding]:
    if terms.has("accuracy"):
        yield f"{terms.stated('accuracy', '%')} of the choices were correct.", terms.whose("accuracy", "%")


def sections(run: Run) -> Iterator[Section]:
    draw = partial(term_figure, run.tables, ["accuracy"], [""], "Correct (%)", 50)
    chart = Chart("accuracy", "Accuracy, with its 95% interval.", draw)
    yield Section("Scores", [chart, *estimates_table(run.tables, GLOSSARY, KEY_TERMS)])
