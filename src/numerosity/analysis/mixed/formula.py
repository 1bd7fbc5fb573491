"""Read an lme4-style formula against a table.

Each variable gets a plain stand-in name (`v0_`, `v1_` and so on), so that columns may be called anything.
"""

import re
from dataclasses import dataclass

import pandas as pd

from numerosity.analysis.mixed.variables import EXAMPLE, NAME_PATTERN, Variable, labels, read_variables
from numerosity.errors import InputError

MAX_CHARACTERS = 2000
STAND_IN = r"v\d+_"
_RANDOM_TERM = r"\+?\(([^()|]*)\|([^()|]*)\)"  # (effects|grouping)


@dataclass(frozen=True)
class Formula:
    text: str
    successes: Variable
    failures: Variable | None  # only for counts: cbind(successes, failures)
    fixed: str  # in stand-in names
    random: tuple[tuple[str, str], ...]  # (effects, grouping), in stand-in names
    variables: dict[str, Variable]  # by stand-in name

    def spelled(self, term: str) -> str:
        """A term in the user's names. Level 2 of factor `v0_` is `v0_2`, and becomes label and level, as in R."""

        def spell(match: re.Match[str]) -> str:
            variable = self.variables[match[1]]
            if not match[2]:
                return variable.label
            return variable.label + str(variable.values.cat.categories[int(match[2])])

        return re.sub(r"(v\d+_)(\d*)", spell, term)


def read_formula(text: str, table: pd.DataFrame) -> Formula:
    response, right_side = _split_sides(text)
    terms, variables = _with_stand_ins(right_side, table)
    fixed = re.sub(_RANDOM_TERM, "", terms).lstrip("+") or "1"
    random_terms = re.findall(_RANDOM_TERM, terms)
    if "|" in fixed or not terms:
        raise InputError(f"The formula {text!r} needs terms after the ~, with random effects as (1 | id) or (x | id).")
    predictors = re.findall(STAND_IN, " ".join([fixed, *(effects for effects, _ in random_terms)]))
    for name in predictors:
        _refuse_stray_text(variables[name])

    def as_group(match: re.Match[str]) -> str:
        """IDs are labels, and 07 is not 7. A column that is also a predictor keeps its numbers for that."""
        name = match[0]
        variable = variables[name]
        if name in predictors:
            name = name.replace("v", "v9999")  # a second stand-in, which no other variable has
        is_plain_column = variable.label == variable.columns[0]
        ids = table[variable.label] if is_plain_column else variable.values
        variables[name] = Variable(variable.label, labels(ids, variable.label), variable.columns)
        return name

    random = tuple((effects, re.sub(STAND_IN, as_group, grouping)) for effects, grouping in random_terms)
    successes, *failures = read_variables(response, table)
    return Formula(text, successes, failures[0] if failures else None, fixed, random, variables)


def _split_sides(text: str) -> tuple[str, str]:
    """What stands before the ~, and what stands after it."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"The formula has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    # Names in backticks may hold ~ or brackets, so they are masked at the same length.
    masked = re.sub(r"`[^`]+`", lambda name: "_" * len(name[0]), text)
    if masked.count("~") != 1 or masked.count("(") != masked.count(")") or "`" in masked:
        raise InputError(f"The formula {text!r} needs one ~, and brackets and `backticks` in pairs. Try: {EXAMPLE}")
    tilde = masked.index("~")
    return text[:tilde].strip(), text[tilde + 1 :]


def _with_stand_ins(text: str, table: pd.DataFrame) -> tuple[str, dict[str, Variable]]:
    """The right side of a formula in stand-in names and without spaces, and the variable of each name."""
    variables: dict[str, Variable] = {}
    stand_ins: dict[str, str] = {}  # by label
    parts = []
    position = 0
    while position < len(text):
        name = re.compile(NAME_PATTERN).match(text, position)
        if name is None or name[0].strip() in ("0", "1"):
            parts.append(text[position])
            position += 1
            continue
        end = name.end()
        if text.startswith("(", end):
            end = _end_of_brackets(text, end)
        variable, *failures = read_variables(text[position:end].strip(), table)
        if failures:
            raise InputError(f"{variable.label} gives the response, and belongs before the ~.")
        stand_in = stand_ins.setdefault(variable.label, f"v{len(variables)}_")
        variables[stand_in] = variable
        parts.append(f"offset({stand_in})" if variable.label.startswith("offset(") else stand_in)
        position = end
    return re.sub(r"\s", "", "".join(parts)), variables


def _refuse_stray_text(variable: Variable) -> None:
    """One stray word would turn a column of numbers into a factor, and the model into another."""
    if variable.label == variable.columns[0] and isinstance(variable.values.dtype, pd.CategoricalDtype):
        counts = variable.values.value_counts()
        is_word = pd.to_numeric(counts.index.astype(object), errors="coerce").isna()
        if 0 < counts[is_word].sum() < counts.sum() / 2:
            raise InputError(
                f"{variable.label} holds numbers, but also {counts.index[is_word][0]!r}. Correct or empty such cells, "
                f"or write factor({variable.label}) if its values are labels."
            )


def _end_of_brackets(text: str, opening: int) -> int:
    """Where the bracket that opens here has been closed."""
    depth = 0
    for token in re.finditer(r"`[^`]+`|[()]", text[opening:]):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return opening + token.end()
    return len(text)
