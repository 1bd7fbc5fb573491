"""What any kind of report says before its results: failed jobs, a smoke test, and a paper's claims."""

from collections.abc import Iterator

from numerosity.report.page import Finding, Section, titled
from numerosity.results.run import Run


def notices(run: Run) -> Iterator[Finding]:
    failures = run.summary.get("failures")
    if failures:
        yield (
            f"This run is incomplete: {len(failures)} of {run.summary['jobs']} jobs failed.",
            f"The first was {failures[0]['job']}: {failures[0]['reason']} The same command runs them again.",
        )
    if run.settings.get("scale") == "smoke":
        yield "This is a smoke test, not an answer.", "It is too small to find anything. Use --scale cpu."
    notes_by_model = {arm["model"]: arm["notes"] for arm in run.settings.get("arms", ()) if arm.get("notes")}
    for model, notes in notes_by_model.items():
        yield f"How {model} was read.", " ".join(notes)
    if "claims" in run.tables:
        tally = run.tables["claims"]["status"].value_counts()
        holds, differs, not_run = (tally.get(status, 0) for status in ("holds", "differs", "not run"))
        yield (
            f"{holds} of the {holds + differs} claims that this run could test hold.",
            f"{differs} {'differs' if differs == 1 else 'differ'} from the paper, and {not_run} could not be tested. "
            "The table below gives each one's rule.",
        )


def claims_section(run: Run) -> Section:
    claims = run.tables["claims"].drop(columns="model", errors="ignore")
    tested_first = claims.sort_values("status", key=lambda status: status == "not run", kind="stable")
    choices = "Where we chose, or differ from the paper: " + " ".join(run.settings["study"]["choices"])
    return Section("Claims", [titled(tested_first), choices])
