"""Which of two arrays each subject chose: from side words, keys, the number chosen, or scores."""

import numpy as np
import pandas as pd

from numerosity.errors import InputError
from numerosity.readers.columns import SIDES, words_in
from numerosity.readers.trials import scores
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.words import (
    AMOUNT_WORDS,
    SIDE_WORDS,
    Code,
    code_as_given,
    code_from_vocabulary,
    code_of_scores,
    decode,
    keep_decoded,
    unclear_words,
    words_of,
)
from numerosity.wording import some

_NEARLY_ALL = 0.95  # of the rows, so that a few slips do not hide what a column is
_FEWEST_ROWS = 10  # from which a column that equals the correct side is no coincidence


def wants_less(rows: Rows) -> pd.Series:
    """Where the subject was to pick the smaller number."""

    def rule_code(name: str) -> Code | None:
        return code_from_vocabulary(words_of(rows, name), AMOUNT_WORDS)

    name = None if rows.options.rule else rows.find("rule", lambda name: bool(rule_code(name)))
    if name is None:
        return pd.Series(rows.options.rule == "less", index=rows.table.index)
    words, code = words_of(rows, name), rule_code(name)
    if not code:
        raise InputError(f"The column {name} needs more or less in each row, but holds {some(words.unique())}.")
    wants_more = decode(words, code)
    rows.drop(wants_more.isna(), f"{name} is neither more nor less")
    return wants_more.loc[rows.table.index] == 0


def large_is_b(rows: Rows) -> pd.Series:
    """For a table of `small` and `large`. Where no column gives their sides, `small` stands for side a."""
    name = rows.find("large_side")
    if name is None:
        rows.used["sides"] = "not stated, so a is the smaller"
        return pd.Series(True, index=rows.table.index)
    words = words_of(rows, name)
    code = code_as_given(rows, ("a", "b")) or code_from_vocabulary(words, SIDE_WORDS)
    if not code:
        raise unclear_words(rows, name, words, ("a", "b"))
    side = decode(words, code)
    rows.drop(side.isna(), f"{name} names no side")
    return side.loc[rows.table.index] == 1


def read_choices(rows: Rows, trials: pd.DataFrame) -> pd.DataFrame:
    """`yes`: how many of each row's `trials` went to side b. `trials` has both counts and `wants_less`."""
    tally_name = rows.find("chose_b")
    if tally_name:
        return scores.read_tallies(rows, tally_name)
    # 1 where b is the correct side, 0 where a is, and NaN for equal numbers.
    correct_side = ((trials["count_b"] > trials["count_a"]) != trials["wants_less"]).astype(float)
    correct_side = correct_side.where(trials["count_a"] != trials["count_b"])
    given = rows.options.column
    asked_for_scores = bool(code_as_given(rows, scores.SCORE_MEANINGS)) or (
        "correct" in given and "choice" not in given
    )
    asked_for_scores &= given.get("correct") != ""
    score_name = None if asked_for_scores else _score_column(rows, correct_side)
    choice_name = None if asked_for_scores else rows.find("choice")
    if choice_name:
        chose_b = _decode_choices(rows, choice_name, score_name, trials, correct_side)
        if chose_b is not None:
            return scores.with_frequencies(rows, chose_b)
    elif not asked_for_scores and not score_name:
        raise _no_responses(rows)
    rows.drop(correct_side.isna(), "equal numbers, so the score does not say which side was chosen")
    scored = scores.read_scores(rows)
    b_is_correct = correct_side.loc[scored.index] == 1
    return scored.assign(yes=scored["yes"].where(b_is_correct, scored["trials"] - scored["yes"]))


def side_code(rows: Rows, words: pd.Series) -> Code | None:
    """Which word is which side. The count columns' own names come first: `blue` goes with `n_blue`."""
    if "sides" in rows.used:
        return code_from_vocabulary(words, AMOUNT_WORDS)
    names = [rows.used.get(f"count_{side}") or rows.used.get(f"file_{side}", "") for side in "ab"]
    a_words, b_words = (set(words_in(name)) for name in names)
    pairs = [(a, b) for a in sorted(a_words - b_words) for b in sorted(b_words - a_words)]
    a_is_right = any(pair[::-1] in pairs for pair in SIDES)
    for pair in SIDE_WORDS:
        pairs.append((pair[1], pair[0]) if a_is_right and pair != ("a", "b") else pair)
    return code_from_vocabulary(words, pairs)


def _score_column(rows: Rows, correct_side: pd.Series) -> str | None:
    """The column of scores. One that is called so but holds the correct side gets that role instead."""
    names = rows.candidates("correct")
    if len(names) == 1 and "correct" not in rows.options.column:
        words = words_of(rows, names[0])
        if scores.holds_side_words(rows, names[0]) or _code_of_correct_side(words, correct_side):
            rows.used["correct_response"] = names[0]
            return None
    return names[0] if names else None


def _code_of_correct_side(words: pd.Series, correct_side: pd.Series) -> Code | None:
    """If one word nearly always stands where a is correct, and another where b is."""
    is_known = words.notna() & correct_side.notna()
    if is_known.sum() < _FEWEST_ROWS or len(words.cat.categories) > 4:
        return None
    code = {}
    for side in (0, 1):
        shares = words[is_known & (correct_side == side)].value_counts(normalize=True)
        if not shares.iloc[0] >= 0.99:
            return None
        code[shares.index[0]] = side
    return code if len(code) == 2 else None


def _no_responses(rows: Rows) -> InputError:
    name = rows.used.get("correct_response")
    if name is None:
        return InputError(
            f"{rows.name} has no column of responses. {rows.columns_sentence} Give --column choice=NAME or "
            "--column correct=NAME. To plan an experiment with these pairs, give --task plan."
        )
    error = scores.side_is_no_score(rows, name)
    if code_of_scores(words_of(rows, name)):
        return InputError(f"{error} If they are scores, and one side was always chosen, give --column correct={name}.")
    return error


def _decode_choices(
    rows: Rows, name: str, score_name: str | None, trials: pd.DataFrame, correct_side: pd.Series
) -> pd.Series | None:
    """1 for b and 0 for a, in the rows that are left. None if only the scores can say which side was chosen."""
    words = words_of(rows, name)
    code = code_as_given(rows, ("a", "b")) or side_code(rows, words)
    if not code:
        chose_b = _side_of_number_chosen(words, trials)
        if chose_b is not None:
            rows.drop(correct_side.isna(), "equal numbers, so the number chosen does not say which side it was")
            return keep_decoded(rows, name, words, chose_b)
    is_correct = _scores(rows, score_name, words)
    if not code and is_correct is not None:
        keys = _response_keys(rows, name, words, is_correct)
        code = _code_from_scores(words, keys, is_correct, correct_side)
        if not code:  # the keys change their sides, as between subjects
            rows.drop(correct_side.isna(), "equal numbers, so the score does not say which side was chosen")
            chose_b = (is_correct == correct_side).astype(float).where(words.isin(keys) & is_correct.notna())
            return keep_decoded(rows, name, words, chose_b)
    if not code:
        if score_name:
            return None
        if not (code_of_scores(words) and any(len(word) > 3 for word in words.cat.categories)):
            raise unclear_words(rows, name, words, ("a", "b"))
        rows.used["correct"] = rows.used.pop("choice")
        return None
    chose_b = decode(words, code)
    if is_correct is not None and "choice" not in rows.options.column:
        _refuse_answer_key(rows, name, chose_b, is_correct, correct_side)
    rows.used["responses"] = ", ".join(f"{word} is {'ab'[side]}" for word, side in code.items())
    return keep_decoded(rows, name, words, chose_b)


def _side_of_number_chosen(words: pd.Series, trials: pd.DataFrame) -> pd.Series | None:
    numbers = pd.to_numeric(words.cat.categories.astype(object), errors="coerce").to_numpy(dtype=float)
    chosen = pd.Series(np.append(numbers, np.nan)[words.cat.codes], words.index)
    is_shown = (chosen == trials["count_a"]) | (chosen == trials["count_b"])
    could_be_keys = set(chosen[is_shown]) <= {0, 1, 2}
    if could_be_keys or is_shown.sum() < 0.9 * (chosen > 0).sum():
        return None
    return (chosen == trials["count_b"]).astype(float).where(is_shown)


def _scores(rows: Rows, score_name: str | None, words: pd.Series) -> pd.Series | None:
    """1 or 0 for each row: from a column of scores, or from one that holds the correct key."""
    if score_name:
        score_words = words_of(rows, score_name)
        code = code_of_scores(score_words)
        return decode(score_words, code) if code else None
    for name in rows.candidates("correct_response")[:1]:
        correct_keys = words_of(rows, name)
        if set(correct_keys.cat.categories) <= set(words.cat.categories):
            return (words.astype(object) == correct_keys.astype(object)).astype(float).where(correct_keys.notna())
    return None


def _response_keys(rows: Rows, name: str, words: pd.Series, is_correct: pd.Series) -> list[str]:
    """The words that are answers. One that is never scored correct marks a timeout or a stray key."""
    sometimes_correct = list(words[is_correct == 1].dropna().unique())
    if len(sometimes_correct) >= 2:
        return sometimes_correct
    every_word = list(words.dropna().unique())
    if len(every_word) > 2:  # one side is always the correct one, so its rival looks like a timeout
        raise unclear_words(rows, name, words, ("a", "b"))
    return every_word


def _code_from_scores(words: pd.Series, keys: list[str], is_correct: pd.Series, correct_side: pd.Series) -> Code | None:
    """If the scores give away each key's side."""
    is_known = words.isin(keys) & is_correct.notna() & correct_side.notna()
    share_to_b = (is_correct == correct_side)[is_known].groupby(words[is_known], observed=True).mean()
    if len(share_to_b) == len(keys) and ((share_to_b >= _NEARLY_ALL) | (share_to_b <= 1 - _NEARLY_ALL)).all():
        return share_to_b.round().astype(int).to_dict()
    return None


def _refuse_answer_key(
    rows: Rows, name: str, chose_b: pd.Series, is_correct: pd.Series, correct_side: pd.Series
) -> None:
    """A column called `answer` may hold the correct answer, which would make every subject perfect."""
    is_known = chose_b.notna() & correct_side.notna() & is_correct.notna()
    is_always_right = (chose_b == correct_side)[is_known].all()
    if is_known.sum() >= _FEWEST_ROWS and is_always_right and is_correct[is_known].mean() < _NEARLY_ALL:
        raise InputError(
            f"The column {name} of {rows.name} is always the correct side, although the scores show errors. Give "
            f"--column correct=NAME to use the scores, or --column choice={name} if it does hold the responses."
        )
