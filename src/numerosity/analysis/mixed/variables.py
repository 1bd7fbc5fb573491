"""Work out one variable of a formula, be it a column or a call such as `log2(b / a)`.

Python's parser reads the arithmetic, but only the operations listed here are done: no user's text is run as code.
"""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from numerosity.errors import InputError, require_choice

EXAMPLE = "correct ~ ratio + (1 | subject)"
NAME_PATTERN = r"`[^`]+`|[^\s`~+\-*/:|()^,][^`~+\-*/:|()^,]*"
_NUMBER = r"\d+\.?\d*|\.\d+"
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Pow: operator.pow, ast.USub: operator.neg,
}  # fmt: skip
_NUMBER_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log, "log2": np.log2, "log10": np.log10, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs,
    "I": operator.pos, "offset": operator.pos, "scale": lambda values: (values - values.mean()) / values.std(),
}  # fmt: skip
_LABEL_FUNCTIONS = ("factor", "as.factor", "same")


@dataclass(frozen=True)
class Variable:
    label: str  # as the formula spells it
    values: pd.Series  # floats, or categories
    columns: tuple[str, ...]  # of the table, which it was worked out from


def read_variables(text: str, table: pd.DataFrame) -> list[Variable]:
    """One variable, or the two of a `cbind`."""
    expression = _Expression(text, table)
    tree = expression.parse()
    with np.errstate(all="ignore"):
        if isinstance(tree, ast.Call) and expression.names[:1] == ["cbind"] and len(tree.args) == 2:
            results = [expression.evaluate_number(argument) for argument in tree.args]
        else:
            results = [expression.evaluate(tree)]
    if not all(isinstance(values, pd.Series) for values in results):
        raise expression.unreadable()
    label = expression.columns[0] if isinstance(tree, ast.Name) else text.replace("`", "")
    for values in results:
        _require_finite(values, label, table[expression.columns])
    return [Variable(label, values, tuple(expression.columns)) for values in results]


class _Expression:
    """The text of one variable. Its names are parsed as n0, n1 and so on, so that they may hold any character."""

    def __init__(self, text: str, table: pd.DataFrame) -> None:
        self.text = text
        self.table = table
        self.names: list[str] = []  # of columns and functions, in the order of the text
        self.columns: list[str] = []  # that have been read so far

    def parse(self) -> ast.expr:
        source = re.sub(NAME_PATTERN, self._stand_in, self.text).replace("^", "**")
        try:
            return ast.parse(source, mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            raise self.unreadable() from None

    def evaluate(self, node: ast.expr) -> Any:
        """A number, or a column of numbers or of labels."""
        match node:
            case ast.Constant(value=float() | int() as constant):
                return np.float64(constant)
            case ast.Name(id=stand_in):
                column = _find_column(self._name_of(stand_in), self.table)
                self.columns.append(column)
                return _numbers_or_labels(self.table[column], column)
            case ast.BinOp(left, operation, right) if type(operation) in _ARITHMETIC:
                return _ARITHMETIC[type(operation)](self.evaluate_number(left), self.evaluate_number(right))
            case ast.UnaryOp(ast.USub(), operand):
                return -self.evaluate_number(operand)
            case ast.Call(ast.Name(id=stand_in), [argument], []):
                function = self._name_of(stand_in)
                require_choice("function", function, [*_NUMBER_FUNCTIONS, *_LABEL_FUNCTIONS])
                if function in _NUMBER_FUNCTIONS:
                    return _NUMBER_FUNCTIONS[function](self.evaluate_number(argument))
                values = self.evaluate(argument)
                if isinstance(values, pd.Series):
                    return labels(values, self.text)
        raise self.unreadable()

    def evaluate_number(self, node: ast.expr) -> Any:
        """The same, where labels will not do. As in R, FALSE and TRUE are 0 and 1."""
        values = self.evaluate(node)
        if not isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
            return values
        levels = values.cat.categories
        if set(levels) <= {"FALSE", "TRUE"}:
            return values.map({"FALSE": 0.0, "TRUE": 1.0}).astype(float)
        word = next((level for level in levels if not re.fullmatch(rf"-?({_NUMBER})", str(level))), "")
        raise InputError(f"{self.text} needs numbers, but {self.columns[-1]} holds {word or 'labels'!r}.")

    def unreadable(self) -> InputError:
        return InputError(
            f"{self.text!r} in the formula cannot be read. Put odd column names in `backticks`: {EXAMPLE}"
        )

    def _stand_in(self, match: re.Match[str]) -> str:
        if re.fullmatch(_NUMBER, match[0].strip()):
            return match[0]
        self.names.append(match[0].strip().strip("`"))
        return f"n{len(self.names) - 1}"

    def _name_of(self, stand_in: str) -> str:
        return self.names[int(stand_in[1:])]


def _require_finite(values: pd.Series, label: str, inputs: pd.DataFrame) -> None:
    """An empty cell gives a missing value, but a term such as log(0) is a mistake."""
    if values.dtype != float:
        return
    is_undefined = np.isinf(values) | (values.isna() & inputs.notna().all(axis=1))
    if not is_undefined.any():
        return
    cells = inputs.loc[is_undefined].iloc[0]
    if all(str(cell).strip() for cell in cells):
        where = " and ".join(f"{name} is {cell}" for name, cell in dict(cells.items()).items())
        raise InputError(f"{label} has no finite value where {where}. Leave those rows out, or change the term.")


def labels(values: pd.Series, name: str) -> pd.Series:
    """A column as categories in R's order: as declared, or by number, or else by the alphabet."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    codes, unique_values = pd.factorize(values)
    words = [f"{value:.15g}" if isinstance(value, float) else str(value).strip() for value in unique_values]
    words = [word.upper() if word.casefold() in ("true", "false") else word for word in words]
    levels = sorted(set(words) - {""}, key=str.casefold)
    for first, second in pairwise(levels):
        if first.casefold() == second.casefold():
            raise InputError(f"{name} holds both {first!r} and {second!r}. Spell them alike, or further apart.")
    if all(re.fullmatch(rf"-?({_NUMBER})", word) for word in levels):
        levels.sort(key=float)
    # A missing value has the code -1, which picks the last entry and so stays missing.
    level_codes = np.append(pd.Index(levels, dtype=object).get_indexer(words), -1)
    return pd.Series(pd.Categorical.from_codes(level_codes[codes], levels), index=values.index)


def _find_column(name: str, table: pd.DataFrame) -> str:
    """The exact name, or else the one that differs only in case or outer spaces."""
    matches = [column for column in table.columns if column == name]
    if not matches:
        matches = [column for column in table.columns if str(column).strip().casefold() == name.strip().casefold()]
    if len(matches) > 1:
        raise InputError(f"The table has {len(matches)} columns called {name!r}. Give each its own name.")
    if not matches:
        require_choice("column", name, map(str, table.columns))
    return matches[0]


def _numbers_or_labels(values: pd.Series, name: str) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        return values.astype(float)
    words = labels(values, name)
    numbers = pd.to_numeric(words.cat.categories.astype(object), errors="coerce").to_numpy(dtype=float)
    if np.isnan(numbers).any():
        return words
    return pd.Series(np.append(numbers, np.nan)[words.cat.codes], index=values.index)
