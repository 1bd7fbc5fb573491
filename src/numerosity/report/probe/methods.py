"""A methods paragraph for a paper, written from the settings that were really used."""

from collections.abc import Sequence
from typing import Any

from numerosity.report.page import listing
from numerosity.report.probe.protocol import TaskReport
from numerosity.results.run import Run

_RANDOM = "He-normal weights, zero biases and neutral normalisation layers"


def weights_phrase(model: dict[str, Any]) -> str:
    return {
        "pretrained": "pretrained weights",
        "untrained": "random weights",
        "file": f"weights from {model['weights_file']}",
        "as given": "its weights as given",
    }[model["weights"]]


def normalisation_phrase(model: dict[str, Any]) -> str:
    return f"mean {', '.join(map(str, model['mean']))} and SD {', '.join(map(str, model['std']))}"


def model_notes(model: dict[str, Any]) -> list[str]:
    """Sentences on which weights were taken, and on what was changed, assumed or left out to read the model."""
    notes = list(model.get("notes", ()))
    if model.get("weights_choice"):
        notes.insert(0, model["weights_choice"])
    return notes


def is_network(model: dict[str, Any]) -> bool:
    return "mean" in model


def methods(run: Run, reports: Sequence[TaskReport]) -> str:
    settings = run.settings
    sentences = _model(run)
    for report in reports:
        sentences += report.methods(run)
    if settings["twin_tasks"]:
        sentences.append(
            f"An untrained copy of the network ({_RANDOM}) saw the same {listing(settings['twin_tasks'])} images."
        )
    return " ".join(sentences)


def _model(run: Run) -> list[str]:
    settings = run.settings
    model = settings["model"]
    version = f"using numerosity {run.environment['versions']['numerosity']}"
    zoom = "" if model["size"] == 224 else " (lengths below are at 224 px, and were scaled)"
    drawn = f"Displays were rendered at {model['size']} × {model['size']} px{zoom} with exact pixel coverage"
    if not is_network(model):
        return [f"We tested {model['name']}, {version} (seed {settings['seed']}).", f"{drawn}."]
    weights = weights_phrase(model)
    if model["weights"] == "untrained":
        weights += f" ({_RANDOM}; {settings['instances']} draw(s))"
    precision = "float32" if model["precision"] == "fp32" else "mixed bfloat16 and float32"
    return [
        f"We recorded {listing(model['layers'])} of {model['name']} with {weights}, "
        f"{version} (seed {settings['seed']}, {precision}).",
        f"{drawn}, were not cropped, and were scaled to 0–1 and normalised with {normalisation_phrase(model)}.",
        *model_notes(model),
    ]
