"""Columns that say whether, or how often, a response was given: scores, counts of trials, and frequencies.

Each function returns a row for each row that is left, in which `yes` of its `trials` had that response.
"""

import re

import pandas as pd

from numerosity.errors import InputError
from numerosity.readers.columns import bare_key, role_ranks
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.words import (
    SIDE_WORDS,
    Code,
    code_as_given,
    code_from_vocabulary,
    code_of_scores,
    decode,
    flag_values,
    keep_decoded,
    unclear_words,
    words_of,
)
from numerosity.wording import some

SCORE_MEANINGS = ("incorrect", "correct")
_FREQUENCY_NAMES = ("frequency", "freq", "count", "n", "trials", "ntrials", "total", "weight")
_TIMEOUT_NAMES = ("timeout", "timedout", "istimeout", "missed", "omission", "noresponse", "tooslow", "aborted")


def read_scores(rows: Rows) -> pd.DataFrame:
    """How many of each row's trials were correct."""
    given_code = code_as_given(rows, SCORE_MEANINGS)
    name = rows.find("correct") or rows.need("choice" if given_code else "correct")
    if not given_code and holds_side_words(rows, name):
        return _scores_from_correct_side(rows, name)
    scores = read_tallies(rows, name, given_code)
    if (scores["trials"] == 1).all():
        _drop_timeouts(rows, is_correct=scores["yes"] == 1)
    return scores.loc[rows.table.index]


def holds_side_words(rows: Rows, name: str) -> bool:
    words = words_of(rows, name)
    return not code_of_scores(words) and bool(code_from_vocabulary(words, SIDE_WORDS))


def side_is_no_score(rows: Rows, name: str) -> InputError:
    return InputError(
        f"The column {name} of {rows.name} holds the correct side ({some(words_of(rows, name).dropna().unique(), 4)}), "
        f"not whether the response was correct. {rows.columns_sentence} Name the responses with --column choice=NAME."
    )


def _scores_from_correct_side(rows: Rows, name: str) -> pd.DataFrame:
    choice_name = rows.find("choice")
    if not choice_name:
        raise side_is_no_score(rows, name)
    rows.used["correct_response"] = rows.used.pop("correct")
    chosen, wanted = words_of(rows, choice_name), words_of(rows, name)
    chosen_code = code_as_given(rows, ("a", "b")) or code_from_vocabulary(chosen, SIDE_WORDS)
    if not chosen_code:
        raise unclear_words(rows, choice_name, chosen, ("a", "b"))
    wanted_side = decode(wanted, code_from_vocabulary(wanted, SIDE_WORDS) or {})
    rows.drop(wanted_side.isna(), f"{name} names no side")
    chosen_side = keep_decoded(rows, choice_name, chosen, decode(chosen, chosen_code))
    return with_frequencies(rows, (chosen_side == wanted_side.loc[chosen_side.index]).astype(float))


def _drop_timeouts(rows: Rows, is_correct: pd.Series) -> None:
    """Programs score a trial without a response as an error. Other columns show which trials those were."""
    signs = [flag_values(rows, name) == 1 for name in rows.unused_columns() if bare_key(name) in _TIMEOUT_NAMES]
    for name in rows.candidates("choice")[:1]:
        words = words_of(rows, name)
        signs.append(words.isna())
        if words[is_correct].nunique() == 2:  # where only two keys are ever correct, these numbers are codes
            signs += [words == code for code in ("0", "-1", "9", "99")]
    for name in rows.candidates("rt", rows.is_numeric)[:1]:
        words = words_of(rows, name)
        signs.append(words.isna() | words.isin(["0", "-1"]))
    for is_unanswered in signs:
        # If such a trial was ever correct, or no other ever wrong, the column was just not always filled in.
        if not is_correct[is_unanswered].any() and not is_correct[~is_unanswered].all():
            rows.drop(is_unanswered, "no response")


def read_tallies(rows: Rows, name: str, code: Code | None = None) -> pd.DataFrame:
    """A column of yes and no, or of how many, or what share, of each row's trials were yes."""
    words = words_of(rows, name)
    other_numbers = [word for word in words.cat.categories if re.fullmatch(r"[\d.,]+", word) and word not in ("0", "1")]
    if not code and rows.is_numeric(name) and (other_numbers or rows.options.column.get("trials")):
        total_name = rows.find("trials", rows.is_numeric)
        if total_name:
            return _counts_of_trials(rows, name, total_name)
        if set(other_numbers) - {"9", "99"} or not code_of_scores(words):
            position = words.isin(other_numbers).idxmax()
            raise InputError(
                f"{rows.place(position)}: {name} holds {words[position]}, so it is not just 0 or 1. If each row sums "
                "several trials, give --column trials=NAME. If these are codes, give e.g. "
                "--responses 1=correct,2=incorrect."
            )
    code = code or code_of_scores(words)
    if not code:
        raise unclear_words(rows, name, words, SCORE_MEANINGS)
    return with_frequencies(rows, keep_decoded(rows, name, words, decode(words, code)))


def _counts_of_trials(rows: Rows, name: str, total_name: str) -> pd.DataFrame:
    yes = rows.require_amounts(rows.numbers(name), name)
    trials = rows.require_amounts(rows.numbers(total_name), total_name, whole=True)
    is_share = (yes % 1 > 0).any() and yes.max() <= 1
    if is_share:
        rounding = (yes * trials - (yes * trials).round()).abs()
        rows.refuse(rounding > 0.00501 * trials, name, f"a share of {total_name}")
        yes = (yes * trials).round()
    rows.refuse((yes > trials) | (yes % 1 > 0), name, f"a whole number up to {total_name}")
    rows.drop(yes.isna() | ~(trials > 0), "no response")
    return pd.DataFrame({"yes": yes, "trials": trials}).loc[rows.table.index]


def with_frequencies(rows: Rows, is_yes: pd.Series) -> pd.DataFrame:
    """One response a row, which a column may say was given several times."""
    trials = pd.Series(1.0, index=is_yes.index)
    if rows.options.column.get("trials"):
        name = rows.need("trials")
        trials = rows.require_amounts(rows.numbers(name), name, whole=True)
        rows.drop(~(trials > 0), "no trials")
    elif "trials" not in rows.options.column:
        _refuse_unnamed_frequencies(rows)
    return pd.DataFrame({"yes": is_yes * trials, "trials": trials}).loc[rows.table.index]


def _refuse_unnamed_frequencies(rows: Rows) -> None:
    """A table of how often each response occurred would otherwise pass for a few single trials."""
    if any({"trial", "rt"} & role_ranks(name).keys() for name in rows.table):
        return
    for name in rows.unused_columns():
        if bare_key(name) not in _FREQUENCY_NAMES:
            continue
        values = rows.labels(name).cat.categories
        could_be_frequencies = len(values) > 1 and all(text.isdecimal() or not text for text in values)
        if could_be_frequencies and not rows.table.drop(columns=name).duplicated().any():
            raise InputError(
                f"No two rows of {rows.name} are alike but for {name}, which may be how often each occurred. If so, "
                f"give --column trials={name}. If each row is one trial, give --column trials= with no name."
            )
