"""Options and output that the commands share."""

import inspect
import textwrap
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from numerosity.errors import InputError, names_in

Seed = Annotated[int, Option(help="Decides everything that is random.")]
OutFolder = Annotated[Path | None, Option(metavar="DIR", help="A new or empty folder. Default: a new one in runs/.")]
Progress = Annotated[bool, Option(help="Show progress and the time left.")]
Weights = Annotated[
    Path | None,
    Option(
        metavar="FILE[:KEY]",
        help="A checkpoint, or a folder from save_pretrained. KEY picks one of its sets of weights.",
    ),
]
Untrained = Annotated[bool, Option("--untrained", help="Use random weights.")]
Scale = Annotated[str, Option(metavar="smoke|cpu|paper", help="Seconds, minutes, or the published sample sizes.")]
Normalize = Annotated[str | None, Option(metavar="imagenet|none|MEAN,STD", help="Default: the model's own, or none.")]
Precision = Annotated[
    str, Option(metavar="auto|fp32|bf16", help="auto uses bf16 where it is fast and agrees with fp32.")
]
Device = Annotated[str, Option(metavar="auto|cpu|cuda|mps", help="Where to compute.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler's workers.")]
DryRun = Annotated[bool, Option("--dry-run", help="Count the jobs and time a few steps, and train nothing.")]
Grid = Annotated[
    list[str] | None, Option(metavar="NAME=A,B", help="Try these values, and choose on validation images. Repeat it.")
]
Set = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any other setting, such as steps=500. Repeat it.")
]


def given(command: Callable[..., None], arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that are not at their defaults, with those of `--set` among them."""
    defaults = inspect.signature(command).parameters
    changed = {name: value for name, value in arguments.items() if value != defaults[name].default}
    settings = assignments(changed.pop("settings", None) or [])
    if "grid" in changed:
        changed["grid"] = assignments(changed["grid"], lists=True)
    return changed | settings


def single(arguments: dict[str, Any], *names: str) -> dict[str, Any]:
    """Those of these lists that have one entry become that entry."""
    lists = {name: arguments[name] for name in names if isinstance(arguments.get(name), list)}
    return arguments | {name: entries[0] for name, entries in lists.items() if len(entries) == 1}


def with_expanded_weights(arguments: dict[str, Any]) -> dict[str, Any]:
    """A shell turns `--weights ck/*.pt` into one value for the option, and further files that look like models."""
    if "weights" not in arguments or "model" not in arguments:
        return arguments
    from numerosity.observers.weight_files import checkpoints_in, in_natural_order, is_checkpoint

    further = [name for name in arguments["model"] if is_checkpoint(name)]
    if not further:
        return arguments
    first = arguments["weights"] if isinstance(arguments["weights"], list) else [arguments["weights"]]
    changed = arguments | {"weights": in_natural_order(checkpoints_in([*first, *further]))}
    changed["model"] = [name for name in arguments["model"] if name not in further]
    if not changed["model"]:
        del changed["model"]
    return changed


def assignments(texts: list[str], lists: bool = False) -> dict[str, Any]:
    """NAME=VALUE pairs. A value is read as in TOML, where a list needs no brackets, and is otherwise text."""
    values = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise InputError(f"{text!r} has no value. Write it as NAME=VALUE.")
        try:
            found = tomllib.loads(f"value = [{value}]")["value"]
        except tomllib.TOMLDecodeError:
            found = names_in(value) if lists else [value]
        values[name.replace("-", "_")] = found if lists or len(found) != 1 else found[0]
    return values


def with_folder(arguments: dict[str, Any], *words: str) -> dict[str, Any]:
    """A command's arguments for the function of the same name, with a folder named by `words` if none is given."""
    from numerosity.runs.folder import FirstFree, file_name

    name = file_name("-".join(words))[:100]
    return arguments | {"out": arguments.get("out") or FirstFree(Path("runs", name))}


def announce(result: Any) -> None:
    """Print a result's answer, or a dry run's estimate. Failed jobs end the command with status 1."""
    if not hasattr(result, "summary"):
        print(result)
        return
    for finding in result.summary["answer"]:
        print(textwrap.fill(finding, 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False))
    print(f"\nReport: {result.folder.resolve() / 'report.html'}")
    if result.summary.get("failures"):
        raise Exit(1)
