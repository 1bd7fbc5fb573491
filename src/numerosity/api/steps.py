"""Run the steps that a folder does not hold yet, under one progress bar."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from numerosity.results.tables import Tables, stacked
from numerosity.runs.folder import RunFolder
from numerosity.runs.progress import advance, progress
from numerosity.tasks.plan import Step  # to be replaced by runs.work.Step


@contextmanager
def tables_of(
    steps: Sequence[Step], folder: RunFolder | None, show_progress: bool, saved: dict[str, Tables] | None = None
) -> Iterator[Tables]:
    """The steps' tables, stacked. The bar stays open while the caller writes the report.

    `saved` is filled with each step's tables, for the later steps to read.
    """
    saved = {} if saved is None else saved
    saved |= {step.name: tables for step in steps if folder and (tables := folder.saved_step(step.name))}
    todo = [step for step in steps if step.name not in saved]
    with progress(1 + sum(step.images for step in todo), show_progress):
        for step in todo:
            saved[step.name] = step.run()
            gc.collect(1)  # a network is few objects but much memory, which the collector does not see
            if folder:
                folder.save_step(step.name, saved[step.name])
        advance("Writing the report", 0)
        yield stacked(saved[step.name] for step in steps)
