"""Tell practice, training and test trials apart. Practice is left out, and other phases are analysed apart."""

import re
from collections.abc import Iterator

import pandas as pd

from numerosity.analysis.trials import ONE_PER_INDIVIDUAL
from numerosity.readers.columns import bare_key, column_key, role_ranks, words_in
from numerosity.readers.trials.rows import Rows
from numerosity.readers.trials.words import flag_values

_PRACTICE = r"practi[cs]e|pract?|warmup|[uü]e?bung|pratique|pr[aá]ctica|oefen(ing)?|demo|tutorial|familiari[sz]ation"
_TRAINING = r"(pre|re)?train(ing)?|acquisition|learning|habituation|shaping|conditioning|baseline"
_TESTING = r"(pre|post)?test(ing)?|probe|transfer|generali[sz]ation|reversal|extinction"
_FILLER = r"(trials?|blocks?|proc|list|phase|loop|run|session|stage|\d)*"
_NEGATIONS = {"no", "non", "not", "post", "after"}
_PART_WORDS = {"phase", "stage", "block", "type", "task", "part", "procedure", "running", "session", "section", "mode"}
_MOST_PHASES = 12
_MOST_LABELS = 200
_FILE_NAMES = "the file names"


def drop_practice(rows: Rows) -> None:
    if rows.options.column.get("phase") == "":
        return
    for source, is_practice in list(_practice_marks(rows)):
        is_practice = is_practice.loc[rows.table.index]
        if not _is_handled_by_user(rows, source) and not is_practice.all():
            rows.drop(is_practice, f"practice, by {source}")


def phase_column(rows: Rows, subjects: pd.Series | None) -> str | None:
    """The column whose values are phases that must not be pooled. It is added if only loops or files show them."""
    given = rows.options.column.get("phase")
    if given == "" or rows.options.by == []:
        return None
    names = [rows.named(given, "--column phase")] if given else _columns_of_phases(rows, subjects)
    if names:
        if any(_is_handled_by_user(rows, name) for name in names) or rows.labels(names[0]).nunique() < 2:
            return None
        return names[0]
    phases = _phases_from_loops_or_files(rows)
    if phases is None or "phase" in rows.table:
        return None
    rows.table = rows.table.assign(phase=phases)
    return "phase"


def _is_handled_by_user(rows: Rows, name: str) -> bool:
    by_keys = {column_key(text) for text in rows.options.by or ()}
    return name in rows.filtered or bool({column_key(name), bare_key(name)} & (by_keys | rows.formula_keys))


def _is_label(pattern: str, text: str) -> bool:
    """Whether the text says this and no more, as `Practice 2` and `PracProc` do."""
    return bool(re.fullmatch(rf"(is)?({pattern}){_FILLER}", column_key(text)))


def _mentions(pattern: str, text: str) -> bool:
    words = words_in(text)
    is_mentioned = _is_label(pattern, text) or any(re.fullmatch(pattern, word) for word in words)
    return is_mentioned and not _NEGATIONS & set(words)


def _text_columns(rows: Rows, most_labels: int) -> list[str]:
    """Those that could hold the names of phases. A subject or a group may be called anything."""
    return [
        name
        for name in rows.table
        if rows.table[name].dtype.kind not in "biuf"
        and bare_key(name) not in ONE_PER_INDIVIDUAL
        and "subject" not in role_ranks(name)
        and name != rows.options.column.get("subject")
        and rows.has_few_values(name, most_labels)
    ]


def _loops(rows: Rows) -> dict[str, str]:
    """PsychoPy's loops, each with a column that is filled while it runs."""
    matches = (re.fullmatch(r"(.+)\.this(N|TrialN|RepN|Index)", name) for name in rows.table)
    return {match[1]: match[0] for match in matches if match}


def _practice_marks(rows: Rows) -> Iterator[tuple[str, pd.Series]]:
    """Each column that marks practice, and the rows that it marks."""
    for name in _text_columns(rows, _MOST_LABELS):
        is_about_parts = bool(_PART_WORDS & set(words_in(name))) or name == rows.options.column.get("phase")
        says_so = _mentions if is_about_parts else _is_label
        labels = [label for label in rows.table[name].dropna().unique() if says_so(_PRACTICE, str(label)[:100])]
        if labels:
            yield name, rows.table[name].isin(labels)
    for name in rows.table:
        if _is_label(_PRACTICE, name):
            flags = flag_values(rows, name)
            is_filled = pd.Series(rows.is_filled(name), rows.table.index)
            is_flag = flags[is_filled].notna().all()
            yield name, (flags == 1) if is_flag else is_filled  # or a counter of the practice trials
    for loop, name in _loops(rows).items():
        if _mentions(_PRACTICE, loop):
            yield name, pd.Series(rows.is_filled(name), rows.table.index)
    for name in rows.table:
        if "choice" in role_ranks(name) and _mentions(_PRACTICE, name):
            yield name, pd.Series(rows.is_filled(name), rows.table.index)
    stems = rows.file_stems
    if stems is not None:
        yield _FILE_NAMES, stems.isin([stem for stem in stems.cat.categories if _mentions(_PRACTICE, stem)])


def _columns_of_phases(rows: Rows, subjects: pd.Series | None) -> list[str]:
    """By the column's name, by labels such as training and probe, or as a flag such as is_probe."""
    either = f"{_TRAINING}|{_TESTING}"
    names = [name for name in rows.table if "phase" in role_ranks(name) and rows.has_few_values(name, _MOST_PHASES)]
    for name in _text_columns(rows, _MOST_PHASES):
        labels = [str(label)[:100] for label in rows.table[name].dropna().unique()]
        has_training = any(_is_label(_TRAINING, label) for label in labels)
        has_probes = any(_is_label("probe|transfer", label) for label in labels)
        if has_training or has_probes:
            names.append(name)
    for name in rows.table:
        is_flag_name = re.fullmatch(rf"is({either}){_FILLER}|(probe|training)(trial)?", bare_key(name))
        if is_flag_name and rows.has_few_values(name, 2) and flag_values(rows, name).notna().any():
            names.append(name)
    names = [name for name in dict.fromkeys(names) if name not in rows.used.values()]
    return [name for name in names if _changes_within_a_subject(rows, name, subjects) or name in rows.filtered]


def _changes_within_a_subject(rows: Rows, name: str, subjects: pd.Series | None) -> bool:
    """What never does, such as a stage of development, describes the subjects. Files may hold one phase each."""
    labels = rows.labels(name)
    if subjects is None or "subject" not in rows.used or bare_key(name) == "phase":
        return bool(labels.nunique() > 1)
    return bool((labels.groupby(subjects.loc[labels.index], observed=True).nunique() > 1).any())


def _phases_from_loops_or_files(rows: Rows) -> pd.Series | None:
    is_training = pd.Series(False, rows.table.index)
    for loop, name in _loops(rows).items():
        if _mentions(_TRAINING, loop):
            is_training |= rows.is_filled(name)
    stems = rows.file_stems
    if stems is not None:
        is_training |= stems.isin([stem for stem in stems.cat.categories if _mentions(_TRAINING, stem)])
    if is_training.nunique() < 2:
        return None
    return is_training.map({True: "training", False: "test"})
