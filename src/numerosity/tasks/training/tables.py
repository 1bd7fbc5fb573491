"""From the finished jobs of a sweep to its tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from numerosity.analysis.choices.transfer import GROUP, transfer_tables
from numerosity.results.run import Run
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.tasks.training.bisection_tables import bisection_tables
from numerosity.tasks.training.job_stimuli import JobStimuli
from numerosity.tasks.training.sweep import TrainingJob
from numerosity.tasks.training.trials import BASELINE_ONLY_CUES, WORDS

_MOST_SAMPLE_SETS, _MOST_SAMPLES_OF_A_SET = 12, 8


class FinishedJob(NamedTuple):
    job: TrainingJob
    run: Run


def choose_grid_points(finished: Sequence[FinishedJob]) -> tuple[list[FinishedJob], pd.DataFrame]:
    """The jobs of the point that does best on the validation images, for each model, start and training set.

    The table has every point.
    """
    networks = pd.concat([run.tables["networks"].assign(**job.labels) for job, run in finished], ignore_index=True)
    grid = networks.groupby([*GROUP, "tried"], sort=False, as_index=False).agg(
        networks=("instance", "size"),
        validation_error=("validation_error", "mean"),
        validation_loss=("validation_loss", "mean"),
    )
    # A point with failed seeds must not win on those that are left.
    ranked = grid.sort_values(
        ["networks", "validation_error", "validation_loss"], ascending=[False, True, True], kind="stable"
    )
    grid["chosen"] = grid.index.isin(ranked.drop_duplicates(GROUP).index)
    are_chosen = networks.merge(grid[[*GROUP, "tried", "chosen"]], how="left")["chosen"]
    return [job for job, is_chosen in zip(finished, are_chosen, strict=True) if is_chosen], grid


def training_tables(finished: Sequence[FinishedJob], seed: int) -> Tables:
    tables = stacked(labelled(run.tables, **job.labels) for job, run in finished)
    del tables["responses"]
    verdicts, orders = tables.pop("verdicts"), tables.pop("order")
    trials = pd.concat(
        [job.stimuli.test_trials(run.tables["responses"]).assign(**job.labels) for job, run in finished],
        ignore_index=True,
    )
    tables |= transfer_tables(trials, [*GROUP, "tested_on", "seen"], seed)
    converged = tables["networks"].groupby(GROUP, as_index=False)["converged"].sum()
    mean_order = orders.groupby([*GROUP, "tested_on"], as_index=False)["order"].mean()
    tables["transfer"] = tables["transfer"].merge(converged).merge(mean_order)
    tables["verdicts"] = verdicts.drop(columns="instance")
    stimuli = finished[0].job.stimuli
    if stimuli.task.task == "bisection":
        tables |= bisection_tables(trials, tables["transfer"], stimuli)
    tables["trials"] = _trials_in_words(trials, stimuli.task.task)
    return {name: table.drop(columns="tried", errors="ignore") for name, table in tables.items()}


def sample_images(stimuli: JobStimuli) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    """The first test image of each numerosity in each set, and the table that lays them out."""
    rows, pictures = [], {}
    for row, name in enumerate(list(stimuli.settings["test"])[:_MOST_SAMPLE_SETS]):
        test_set = stimuli.test_set(name).stimuli
        _, first_of_each = np.unique(test_set.counts, return_index=True)
        shown = first_of_each[:_MOST_SAMPLES_OF_A_SET]
        for count, image in zip(test_set.counts[shown], test_set.render(shown), strict=True):
            pictures[f"{row}-{count}"] = image
            rows.append((row, name, str(count), f"{row}-{count}"))
    return pd.DataFrame(rows, columns=["row", "set", "title", "picture"]), pictures


def _trials_in_words(trials: pd.DataFrame, task: str) -> pd.DataFrame:
    """As `analyze` reads them. A trial without a right answer has an empty `answer`."""
    low_word, high_word = WORDS[task]
    answers = np.array([low_word, "", high_word], dtype=object)[trials["side"] + 1]
    choices = np.array([low_word, high_word], dtype=object)[trials["response"].to_numpy(dtype=int)]
    baseline_columns = [cue + side for cue in BASELINE_ONLY_CUES for side in ("", "_a", "_b")]
    working_columns = ["response", "side", "level", "split", "instance", "seen", *baseline_columns]
    trials = trials.drop(columns=working_columns, errors="ignore").assign(answer=answers, choice=choices)
    first = ["subject", "model", "start", "trained_on", "tested_on", "choice", "answer"]
    return trials[[*first, *trials.columns.drop(first)]]
