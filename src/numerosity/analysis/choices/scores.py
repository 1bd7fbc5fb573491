"""Per cent correct, where a table says nothing of what was shown."""

import pandas as pd

from numerosity.analysis.choices.group import group_table
from numerosity.analysis.estimates import estimates_table, percent_correct
from numerosity.analysis.trials import repeats, subjects_and_pool
from numerosity.analysis.verdict import no_verdicts
from numerosity.results.tables import Tables


def score_tables(trials: pd.DataFrame) -> Tables:
    """From `subject` and `correct`."""
    totals = repeats(trials)
    correct = trials["correct"].to_numpy() * totals
    coefficients = estimates_table(
        (subject, "scores", percent_correct(correct[rows].sum(), totals[rows].sum()))
        for subject, rows in subjects_and_pool(trials)
    )
    tables = {"coefficients": coefficients, "group": group_table(coefficients)}
    return tables | no_verdicts(list(coefficients["subject"]))
