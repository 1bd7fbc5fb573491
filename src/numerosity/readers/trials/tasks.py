"""For each kind of task: whether a table's columns suit it, and how to read its trials."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from numerosity.readers import cells
from numerosity.readers.trials import choices, scores
from numerosity.readers.trials.images import image_columns
from numerosity.readers.trials.order import trial_order
from numerosity.readers.trials.outliers import read_counts, read_estimates
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.stimuli import PAIRED, SINGLE, read_stimuli
from numerosity.readers.trials.styles import style_contrasts
from numerosity.readers.trials.subjects import joined_labels, read_ids, read_subjects
from numerosity.readers.trials.words import (
    AMOUNT_WORDS,
    code_as_given,
    code_from_vocabulary,
    decode,
    keep_decoded,
    unclear_words,
    words_of,
)
from numerosity.results.trial_table import STYLE_PREFIX, TrialTable


@dataclass(frozen=True)
class Reading:
    rows: Rows
    by: list[str] = field(default_factory=list)  # the columns whose values are analysed apart
    show_progress: bool = False


def _has(rows: Rows, *roles: str) -> bool:
    return all(rows.candidates(role, rows.is_numeric if "count" in role else bool) for role in roles)


def _shows_single_arrays(rows: Rows) -> bool:
    return _has(rows, "count") or bool(image_columns(rows))


def suits_neurons(rows: Rows) -> bool:
    return _has(rows, "neuron", "spikes") and not _has(rows, "choice", "count_a")


def suits_comparison(rows: Rows) -> bool:
    role_sets = (["count_a"], ["count_b"], ["small", "large"], ["file_a", "file_b"])
    return any(_has(rows, *roles) for roles in role_sets) or rows.options.panels == 2


def suits_estimation(rows: Rows) -> bool:
    if not _shows_single_arrays(rows):
        return False
    if _has(rows, "estimate"):
        return True
    if not _has(rows, "choice") or rows.options.responses:
        return False
    is_trial = rows.is_filled((rows.candidates("count", rows.is_numeric) or image_columns(rows))[0])
    responses = words_of(rows, rows.candidates("choice")[0])[is_trial].dropna().unique()
    numbers = {word for word in responses if cells.is_number(word)}
    # Two keys and a code for a timeout are no estimates.
    return len(numbers - {"-1", "99"}) > 2 and not numbers <= {"-1", "0", "1", "2", "9", "99"}


def suits_bisection(rows: Rows) -> bool:
    has_answers = _has(rows, "choice") or _has(rows, "chose_many")
    return _shows_single_arrays(rows) and (has_answers or not _has(rows, "correct"))


def suits_scores(rows: Rows) -> bool:
    return _has(rows, "correct") or bool(rows.options.criterion)


def read_comparisons(reading: Reading) -> TrialTable:
    rows = reading.rows
    table, cues = read_stimuli(rows, PAIRED, reading.show_progress)
    table = _with_subjects(reading, table)
    table = table.assign(wants_less=choices.wants_less(rows)).loc[rows.table.index]
    table = table.astype({"wants_less": bool})
    responses = choices.read_choices(rows, table)
    styles = {STYLE_PREFIX + name: contrast for name, contrast in style_contrasts(rows).items()}
    table = _with_responses(rows, table.loc[responses.index].assign(**styles), responses)
    return TrialTable(_as_choices(table, ["a", "b"]), cues)


def read_pairs(reading: Reading) -> TrialTable:
    return TrialTable(*read_stimuli(reading.rows, PAIRED, reading.show_progress))


def read_bisections(reading: Reading) -> TrialTable:
    rows = reading.rows
    table, cues = read_stimuli(rows, SINGLE, reading.show_progress)
    table = _with_subjects(reading, table)
    tally_name = rows.find("chose_many")
    if tally_name:
        responses = scores.read_tallies(rows, tally_name)
    else:
        name = rows.need("choice")
        words = words_of(rows, name)
        code = code_as_given(rows, ("few", "many")) or code_from_vocabulary(words, AMOUNT_WORDS)
        if not code:
            raise unclear_words(rows, name, words, ("few", "many"))
        responses = scores.with_frequencies(rows, keep_decoded(rows, name, words, decode(words, code)))
    return TrialTable(_as_choices(_with_responses(rows, table, responses), ["few", "many"]), cues)


def read_estimations(reading: Reading) -> TrialTable:
    rows = reading.rows
    table, cues = read_stimuli(rows, SINGLE, reading.show_progress)
    table = _with_subjects(reading, table)
    name = rows.find("estimate") or rows.find("choice") or rows.need("estimate")
    labels = [rows.labels(column) for column in reading.by]
    if "subject" in table:
        labels.append(table["subject"])
    observers = joined_labels(labels).cat.codes if labels else pd.Series(0, table.index)
    estimates = read_estimates(rows, name, table["count"], observers)
    return TrialTable(table.loc[estimates.index].assign(estimate=estimates), cues)


def read_scored_trials(reading: Reading) -> TrialTable:
    rows = reading.rows
    table = _with_subjects(reading, rows.table[[]])
    table = _with_responses(rows, table, scores.read_scores(rows))
    if not _has(rows, "count"):
        rows.notes.append(
            "Only accuracy could be worked out, since no columns are known as count_a and count_b. "
            f"{rows.columns_sentence} For Weber fractions and a verdict, give --column count_a=NAME "
            "--column count_b=NAME."
        )
    return TrialTable(table.rename(columns={"yes": "correct"}))


def read_spike_counts(reading: Reading) -> TrialTable:
    rows = reading.rows
    spikes_name, set_name = rows.need("spikes", rows.is_numeric), rows.find("set")
    counts = read_counts(rows, rows.need("count", rows.is_numeric))
    table = pd.DataFrame({"count": counts, "spikes": rows.numbers(spikes_name)})
    table["set"] = rows.labels(set_name) if set_name else "one set"
    rows.drop(table.isna().any(axis=1) | (table["set"] == ""), "no count, set or spikes")
    neurons = read_ids(rows, "neuron")
    # Each animal's, or each file's, units are often numbered from 1.
    subject_name = rows.find("subject")
    animals = rows.labels(subject_name) if subject_name else rows.file_stems
    if animals is not None and (animals.groupby(neurons, observed=True).nunique() > 1).any():
        neurons = joined_labels([animals, neurons])
        rows.notes.append("Neurons of one name in different animals or files are taken to be different neurons.")
    rows.drop(neurons == "", "no neuron")
    return TrialTable(table.assign(subject=neurons).loc[rows.table.index])


def _with_subjects(reading: Reading, table: pd.DataFrame) -> pd.DataFrame:
    subjects = read_subjects(reading.rows, reading.by)
    table = table.loc[reading.rows.table.index]
    return table if subjects is None else table.assign(subject=subjects)


def _with_responses(rows: Rows, table: pd.DataFrame, responses: pd.DataFrame) -> pd.DataFrame:
    """Adds `yes`, 0 or 1. A row that sums several trials becomes a row for each response, with its `trials`."""
    table = table.loc[responses.index]
    if (responses["trials"] == 1).all():
        table = table.assign(yes=responses["yes"].astype(int))
        return table.loc[trial_order(rows, table.get("subject"))] if rows.options.criterion else table
    said_yes = table.assign(yes=1, trials=responses["yes"])
    said_no = table.assign(yes=0, trials=responses["trials"] - responses["yes"])
    both = pd.concat([said_yes, said_no])
    return both[both["trials"] > 0].sort_index(kind="stable")


def _as_choices(table: pd.DataFrame, answers: list[str]) -> pd.DataFrame:
    choice = pd.Categorical.from_codes(np.asarray(table["yes"]), answers)
    return table.drop(columns="yes").assign(choice=choice)
