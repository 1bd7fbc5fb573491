"""The words in a column of responses, and the two answers that they stand for."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from numerosity.analysis.trials import score_code
from numerosity.errors import InputError, require_choice
from numerosity.readers.cells import MISSING
from numerosity.readers.columns import SIDES, column_key
from numerosity.readers.trials.rows import Rows
from numerosity.wording import some

Code = dict[str, int]
"""0 for each word that means the first answer (a, few, incorrect), and 1 for the second."""
WordPairs = Sequence[tuple[str, str]]

SIDE_WORDS = (
    *(pair for pair in SIDES if pair != ("1", "2")),
    ("arrowleft", "arrowright"), ("leftarrow", "rightarrow"), ("up", "down"), ("arrowup", "arrowdown"),
)  # fmt: skip
AMOUNT_WORDS = (
    ("few", "many"), ("small", "large"), ("smaller", "larger"), ("less", "more"), ("fewer", "more"), ("low", "high"),
    ("lessthan", "morethan"),
)  # fmt: skip
_NO_RESPONSE = re.compile(
    r"time[ds]?out|no(resp(onse)?|answer|choice|key)|nr|omi(ssion|t|tted)|abort(ed)?|(too)?(late|slow)|missed|"
    r"skip(ped)?|refus(ed|al)|balk(ed)?|-9+|9{3,}"
)
_MEANINGS = ("a", "b", "few", "many", "incorrect", "correct")


def as_word(text: str) -> str:
    """PsychoPy writes a key as ['left'], and a key may be a punctuation mark."""
    text = re.sub(r"^\['(.+)'\]$", r"\1", text)
    if re.fullmatch(r"-\d+|\d+[.,]\d+", text):
        return text
    return column_key(text) or text


def words_of(rows: Rows, name: str) -> pd.Series:
    """Categories, with NaN where the cell is empty or says that no response came."""
    labels, given_keys = rows.labels(name), {as_word(key) for key in rows.options.responses}
    words: list[str | None] = []
    for text in labels.cat.categories:
        word = as_word(text)
        is_missing = text.lower() in MISSING or _NO_RESPONSE.fullmatch(word)
        words.append(None if is_missing and word not in given_keys else word)
    places, distinct_words = pd.factorize(np.array(words, dtype=object))
    return pd.Series(pd.Categorical.from_codes(places[labels.cat.codes], distinct_words), index=labels.index)


def code_from_vocabulary(words: pd.Series, pairs: WordPairs) -> Code | None:
    """The code of the pairs of words that occur, if those are most of the responses.

    `a` and `l` are both words for the left side, but together they are two keys. So a single letter counts only
    beside its partner, or where it is the only response.
    """
    times_used = words.value_counts()
    present = set(times_used.index[times_used > 0])
    code: Code = {}
    for first, second in pairs:
        if {first, second} <= present or present <= {first, second}:
            code = {first: 0, second: 1} | code
    if not code:
        return None
    for pair in pairs:
        code = {word: meaning for meaning, word in enumerate(pair) if word in present and len(word) > 2} | code
    is_most = times_used[times_used.index.isin(list(code))].sum() > times_used.sum() / 2
    return code if is_most else None


def code_of_scores(words: pd.Series) -> Code | None:
    times_used = words.value_counts()
    return score_code(times_used[times_used > 0].to_dict())


def code_as_given(rows: Rows, meanings: tuple[str, str]) -> Code | None:
    """The part of `--responses` that has these two meanings."""
    given = {as_word(key): meaning.lower() for key, meaning in rows.options.responses.items()}
    for meaning in given.values():
        require_choice("meaning in --responses", meaning, _MEANINGS)
    return {key: meanings.index(meaning) for key, meaning in given.items() if meaning in meanings} or None


def decode(words: pd.Series, code: Code) -> pd.Series:
    """0 or 1, and NaN for any other word."""
    meanings = np.array([*map(code.get, words.cat.categories), None], dtype=float)
    return pd.Series(meanings[words.cat.codes], words.index)


def flag_values(rows: Rows, name: str) -> pd.Series:
    """1 for yes or true, 0 for no or false, and NaN for anything else."""
    code = dict.fromkeys(("0", "false", "no", "n", "f"), 0) | dict.fromkeys(("1", "true", "yes", "y", "t"), 1)
    return decode(words_of(rows, name), code)


def keep_decoded(rows: Rows, name: str, words: pd.Series, decoded: pd.Series) -> pd.Series:
    """Drop and count the rows with no response, or with one that could not be decoded. Returns the others' values."""
    rows.drop(words.isna(), "no response")
    undecoded_words = words[decoded.isna()].dropna().unique()
    rows.drop(decoded.isna(), f"{name} holds another response ({some(undecoded_words, 4)})")
    return decoded.loc[rows.table.index]


def unclear_words(rows: Rows, name: str, words: pd.Series, meanings: tuple[str, str]) -> InputError:
    commonest = words.value_counts().index
    first, second, *_ = [*sorted(commonest[:2]), "KEY", "KEY"]
    remedy = f"Give --responses {first}={meanings[0]},{second}={meanings[1]} or the reverse"
    if meanings[0] == "a" and {first, second} <= {"0", "1", "KEY"}:
        remedy += f", or --column correct={name} if they are scores"
    return InputError(
        f"The column {name} of {rows.name} holds {some(commonest)}, and nothing says what they mean. {remedy}."
    )
