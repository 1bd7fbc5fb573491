"""Make a command's options from its function's signature and docstring, so that each is written once."""

import inspect
import re
import tomllib
from collections.abc import Callable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from typer import Argument, Option

from numerosity.api.parameters import OnCommandLine
from numerosity.errors import InputError, names_in

SETTINGS = "settings"
"""The parameter that `--set NAME=VALUE` fills."""


def command_parameters(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    """The function's parameters, as Typer needs them. The first is the command's argument, and the rest are options."""
    descriptions = _descriptions(function)
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        description = descriptions[parameter.name]
        if parameter.kind is parameter.VAR_KEYWORD:
            option = Option("--set", metavar="NAME=VALUE", help=f"{description} Repeat it.")
            yield keyword(SETTINGS, Annotated[list[str] | None, option], None)
        else:
            yield _typed_in_terminal(parameter, description, is_argument=place == 0)


def keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def summary(function: Callable[..., Any]) -> str:
    return _plain_text((inspect.getdoc(function) or "").partition("\n")[0])


def assignments(texts: list[str], as_lists: bool = False) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is read as in TOML, where a list needs no brackets, and is otherwise text."""
    values = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"{text!r} has no value. Write it as NAME=VALUE.")
        try:
            entries = tomllib.loads(f"value = [{value}]")["value"]
        except tomllib.TOMLDecodeError:
            entries = names_in(value) if as_lists else [value]
        values[name.replace("-", "_")] = entries if as_lists or len(entries) != 1 else entries[0]
    return values


def _typed_in_terminal(parameter: inspect.Parameter, description: str, is_argument: bool) -> inspect.Parameter:
    """Anything but a flag or a number is text. The function checks the choices, so that its message is the same."""
    members = list(_members(parameter.annotation))
    marker = next((member for member in members if isinstance(member, OnCommandLine)), None)
    choices = [choice for member in members if get_origin(member) is Literal for choice in get_args(member)]
    types = [member for member in members if member is not NoneType and not isinstance(member, OnCommandLine)]
    value_type: Any = types[0] if types in ([bool], [int], [float]) else str
    placeholder = marker.placeholder if marker else "|".join(map(str, choices)) or None
    if choices and all(isinstance(choice, int) for choice in choices):
        value_type = int
    default = parameter.default
    if (marker and marker.repeats) or parameter.kind is parameter.VAR_POSITIONAL:
        value_type = list[str]
        if default is not parameter.empty:
            description += f" [default: {default}]" if default else ""
            default = None
    if is_argument:
        typer_info = Argument(metavar=placeholder, help=description)
    elif value_type is bool and default is False:
        typer_info = Option(f"--{parameter.name.replace('_', '-')}", help=description)
    else:
        typer_info = Option(metavar=placeholder, help=description)
    if default is None:
        value_type |= None
    return keyword(parameter.name, Annotated[value_type, typer_info], default)


def _members(annotation: Any) -> Iterator[Any]:
    """The alternatives of a union, and the markers of `Annotated`."""
    if get_origin(annotation) in (Annotated, Union, UnionType):
        for member in get_args(annotation):
            yield from _members(member)
    else:
        yield annotation


def _descriptions(function: Callable[..., Any]) -> dict[str, str]:
    """From the `Args:` section of the docstring."""
    section = (inspect.getdoc(function) or "").partition("Args:\n")[2].partition("\n\n")[0]
    entries = re.findall(r"^    \**(\w+): (.*(?:\n        .*)*)", section, re.MULTILINE)
    return {name: _plain_text(text) for name, text in entries}


def _plain_text(text: str) -> str:
    return " ".join(text.replace("`", "").split())
