"""The report of `probe`, and of the studies that use its tasks. Each task that ran adds its part."""

from collections.abc import Iterator, Sequence

from numerosity.report.notices import claims_section, notices
from numerosity.report.page import Finding, Page, Section, listing
from numerosity.report.probe.methods import is_network, methods, model_notes, normalisation_phrase, weights_phrase
from numerosity.report.probe.protocol import STIMULI_ORDER, TaskReport, task_reports
from numerosity.results.run import Run


def page(run: Run) -> Page:
    study = run.settings.get("study")
    reports = sorted(task_reports(run), key=lambda report: report.ORDER)
    return Page(
        title=f"Replication of {study['name']}" if study else f"Number sense in {run.settings['model']['name']}",
        subtitle=_subtitle(run),
        answer=list(_findings(run, reports)),
        sections=list(_sections(run, reports)),
        opening=next((report.opening(run) for report in reports if hasattr(report, "opening")), None),
    )


def _subtitle(run: Run) -> str:
    settings, model = run.settings, run.settings["model"]
    facts = []
    if "study" in settings:
        facts += [settings["study"]["reference"], model["name"]]
    if is_network(model):
        facts.append(weights_phrase(model))
    facts.append(f"{settings['scale']} scale, {run.summary['images']:,} images of {model['size']} px")
    if is_network(model):
        facts.append(f"input {normalisation_phrase(model)}")
    facts.append(f"seed {settings['seed']}")
    return " · ".join(facts)


def _findings(run: Run, reports: Sequence[TaskReport]) -> Iterator[Finding]:
    yield from notices(run)
    for report in reports:
        yield from report.findings(run)
    model = run.settings["model"]
    left_out = model["layers_without_weights"]
    if left_out:
        verb = "was" if len(left_out) == 1 else "were"
        yield f"{listing(left_out)} {verb} left out.", "The weights do not reach that far."
    if "verdict" not in run.summary:
        yield (
            "None of this shows that the model uses number itself.",
            "In these stimuli, edge length and other cues still change with number, and a unit may follow those.",
        )
    notes = model_notes(model)
    if notes:
        yield "How the model was read.", " ".join(notes)


def _sections(run: Run, reports: Sequence[TaskReport]) -> Iterator[Section]:
    if "claims" in run.tables:
        yield claims_section(run)
    for report in reports:
        if report.ORDER < STIMULI_ORDER:
            yield from report.sections(run)
    yield Section("Stimuli", [chart for report in task_reports(run) for chart in report.stimulus_charts(run)])
    for report in reports:
        if report.ORDER >= STIMULI_ORDER:
            yield from report.sections(run)
    yield Section("Methods", [methods(run, reports)])
