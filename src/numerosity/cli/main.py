"""The `numerosity` command. Nothing heavy is imported until a command runs."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from numerosity.cli.commands import all_commands
from numerosity.errors import InputError
from numerosity.version import __version__

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in all_commands():
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"numerosity {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Is it number, or something that varies with number?"""


def main() -> None:
    # Imports make millions of objects that live to the end. Searching them for cycles, there and at exit, is waste.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no reason to fail
    try:
        app(prog_name="numerosity")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"Error: {error}. Free the disk or fix the path, and run the same command again.", file=sys.stderr)
        sys.exit(2)
