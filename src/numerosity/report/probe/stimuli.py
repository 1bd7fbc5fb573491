"""The contact sheet of a task's example images."""

from functools import partial

from numerosity.report.page import Chart
from numerosity.report.stimuli.figures import contact_sheet
from numerosity.results.run import Run
from numerosity.results.tables import where


def examples_chart(run: Run, task: str, caption: str) -> Chart:
    samples = where(run.tables["samples"], task=task)
    return Chart(f"stimuli_{task}", caption, partial(contact_sheet, samples, run.pictures))
