"""The command that audits a folder of images."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import numerosity
from numerosity.cli.common import OutFolder, Progress, Seed, announce, with_folder


def audit(
    folder: Annotated[Path, Argument(help="Searched for images, with its subfolders.")],
    out: OutFolder = None,
    counts: Annotated[
        str, Option(metavar="auto|TABLE|names|folders|none|REGEX", help="Where the intended counts are.")
    ] = "auto",
    pairs: Annotated[Path | None, Option(metavar="TABLE", help="The study's pairs: two columns of file names.")] = None,
    panels: Annotated[int, Option(metavar="1|2", help="How many arrays each image holds.")] = 1,
    column: Annotated[list[str] | None, Option(metavar="ROLE=NAME", help="A table's own name, as in count=N.")] = None,
    width: Annotated[str | None, Option(metavar="6cm|12deg", help="The images' true width.")] = None,
    band: Annotated[str | None, Option(metavar="2-|2-30|0.5-8cpd", help="The band of spatial frequency.")] = None,
    fail_above: Annotated[
        float | None, Option(metavar="PERCENT", min=0, max=100, help="Exit with 1 if a single cue scores more.")
    ] = None,
    seed: Seed = 0,
    progress: Progress = True,
) -> None:
    """Measure a folder of images, and find the cues that give number away."""
    arguments = with_folder(locals(), "audit", folder.resolve().name)
    del arguments["fail_above"]
    result = numerosity.audit(**arguments)
    announce(result)
    score = result.summary["best_score"]
    if fail_above is None:
        return
    if score is None:
        reason = "no two images differ in number for certain"
    elif 100 * score > fail_above + 1e-9:
        reason = f"{result.summary['best_cue']} scores {score:.1%}"
    else:
        return
    print(f"Failed --fail-above {fail_above:g}: {reason}.", file=sys.stderr)
    raise Exit(1)
