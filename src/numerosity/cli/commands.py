"""Each command calls the Python function of its name, and prints the answer."""

import inspect
import sys
import textwrap
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import numerosity
from numerosity.cli.options import SETTINGS, assignments, command_parameters, keyword, summary
from numerosity.errors import InputError
from numerosity.runs.out import FirstFree, file_name

Arguments = dict[str, Any]


def all_commands() -> list[Callable[..., None]]:
    fail_above = Option(metavar="PERCENT", min=0, max=100, help="Exit with 1 if a single cue scores more.")
    unused_seed = Option(help="Has no effect: nothing here is random.")
    return [
        _command(numerosity.probe),
        _command(numerosity.train, _train),
        _command(numerosity.replicate),
        _command(numerosity.compare, _compare, [keyword("seed", Annotated[int, unused_seed], 0)]),
        _command(numerosity.layers, _layers),
        _command(numerosity.generate),
        presets,
        _command(numerosity.audit, _audit, [keyword("fail_above", Annotated[float | None, fail_above], None)]),
        _command(numerosity.analyze),
    ]


def presets(name: Annotated[str | None, Argument(help="Print this preset as a TOML file to edit.")] = None) -> None:
    """List the ready-made designs, or print one."""
    from numerosity.designs.load import preset_names, preset_text

    if name:
        print(preset_text(name), end="")
        return
    for preset in preset_names():
        print(f"{preset:22}{tomllib.loads(preset_text(preset))['description']}")


def _command(
    function: Callable[..., Any],
    run: Callable[[Arguments], None] | None = None,
    extra_options: Sequence[inspect.Parameter] = (),
) -> Callable[..., None]:
    """`run` replaces the plain call, for a command that does more than its function."""
    parameters = [*command_parameters(function), *extra_options]

    def command(**typed: Any) -> None:
        arguments = _python_arguments(parameters, typed)
        if "out" in typed and "out" not in arguments:
            arguments["out"] = _default_folder(function, arguments)
        if run:
            run(arguments)
        else:
            _announce(function(**arguments))

    command.__name__, command.__doc__ = function.__name__, summary(function)
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _python_arguments(parameters: Sequence[inspect.Parameter], typed: Arguments) -> Arguments:
    """Those that are not at their defaults, with the ones of `--set` among them. A list of one is that one."""
    defaults = {parameter.name: parameter.default for parameter in parameters}
    arguments = {name: value for name, value in typed.items() if value != defaults[name] and value != []}
    settings = assignments(arguments.pop(SETTINGS, []))
    if "grid" in arguments:
        arguments["grid"] = assignments(arguments["grid"], as_lists=True)
    arguments = _with_expanded_weights(arguments)
    for name, value in arguments.items():
        if isinstance(value, list) and len(value) == 1:
            arguments[name] = value[0]
    return arguments | settings


def _with_expanded_weights(arguments: Arguments) -> Arguments:
    """A shell turns `--weights ck/*.pt` into one value for the option, and further files that look like models."""
    if "weights" not in arguments or not isinstance(arguments.get("model"), list):
        return arguments
    from numerosity.observers.networks.weight_files import checkpoints_in, in_natural_order, is_checkpoint

    further = [name for name in arguments["model"] if is_checkpoint(name)]
    if not further:
        return arguments
    first = arguments["weights"] if isinstance(arguments["weights"], list) else [arguments["weights"]]
    changed = arguments | {"weights": in_natural_order(checkpoints_in([*first, *further]))}
    changed["model"] = [name for name in arguments["model"] if name not in further]
    if not changed["model"]:
        del changed["model"]
    return changed


def _default_folder(function: Callable[..., Any], arguments: Arguments) -> FirstFree:
    """A new one in runs/, named after the command and its argument."""
    first = next(iter(inspect.signature(function).parameters.values()))
    words = [function.__name__]
    if first.kind is not first.VAR_POSITIONAL:
        given = arguments.get(first.name, arguments.get("preset", first.default))
        path = Path(str(given[0] if isinstance(given, list) else given))
        words.append(path.stem if path.is_file() else path.resolve().name)
    return FirstFree(Path("runs", file_name("-".join(words))[:100]))


def _announce(result: Any) -> None:
    """Print a result's answer, or a dry run's estimate. Failed jobs end the command with status 1."""
    if not isinstance(result, numerosity.Result):
        print(result)
        return
    for finding in result.summary["answer"]:
        print(textwrap.fill(finding, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False))
    assert result.folder
    print(f"\nReport: {result.folder.resolve() / 'report.html'}")
    if result.summary.get("failures"):
        raise Exit(1)


def _train(arguments: Arguments) -> None:
    if isinstance(arguments.get("weights"), list):
        raise InputError(f"--weights names {len(arguments['weights'])} checkpoints, but `train` takes one. Name one.")
    _announce(numerosity.train(**arguments))


def _compare(arguments: Arguments) -> None:
    arguments.pop("seed", None)
    _announce(numerosity.compare(arguments.pop("runs"), **arguments))


def _layers(arguments: Arguments) -> None:
    table = numerosity.layers(**arguments)
    print(table.assign(default=table["default"].map({True: "*", False: ""})).to_string(index=False))


def _audit(arguments: Arguments) -> None:
    limit = arguments.pop("fail_above", None)
    result = numerosity.audit(**arguments)
    _announce(result)
    score = result.summary["best_score"]
    if limit is None or (score is not None and 100 * score <= limit + 1e-9):
        return
    reason = "no two images differ in number for certain"
    if score is not None:
        reason = f"{result.summary['best_cue']} scores {score:.1%}"
    print(f"Failed --fail-above {limit:g}: {reason}.", file=sys.stderr)
    raise Exit(1)
