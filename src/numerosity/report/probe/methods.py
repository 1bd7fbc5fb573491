"""A methods paragraph for a paper, written from the settings that were really used."""

from typing import Any

from numerosity.report.page import listing
from numerosity.report.probe import scorecard as scorecard_page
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


def methods(run: Run) -> str:
    settings = run.settings
    tasks = settings["tasks"]
    sentences = _model(run)
    if "scorecard" in tasks:
        sentences += scorecard_page.methods(tasks["scorecard"])
    tuning = tasks.get("tuning") or tasks.get("choices", {}).get("tuning")
    if tuning:
        sentences += _tuning(tuning)
        layers = run.tables["layers"]
        if (layers["units_tested"] < layers["units"]).any():
            sentences.append("In the largest layers a random sample of the units was tested.")
    if choices := tasks.get("choices"):
        sentences.append(
            f"For the {choices['kind']} task, a logistic readout of up to {choices['units']:,} selective units of the "
            f"last layer was trained on {choices['pairs']:,} pairs and tested on as many pairs of new images."
        )
    if connectedness := tasks.get("connectedness"):
        sentences += _connectedness(connectedness)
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


def _tuning(task: dict[str, Any]) -> list[str]:
    alpha = task["alpha"]
    return [
        "Following Nasr et al. (2019), white items on black showed 1, 2, 4, …, 30 in three sets: dots of radius 7 px "
        "± 10%; dots of equal total area (1,200 px²) and mean distance (90–100 px); and mixed shapes with an equal "
        "convex hull above four items.",
        f"A unit was number-selective if a two-way ANOVA on {task['per_cell']} images for each numerosity and set "
        f"showed an effect of number (p < {alpha}) and neither an effect of set nor an interaction (p > {alpha}); "
        "silent units stayed in the denominator.",
        "Its preferred numerosity was the one with the largest mean response.",
        "Tuning curves were averaged by preference on an independent sample of the same size, scaled to 0–1, and "
        "fitted with Gaussians on n, √n, ∛n and log₂n.",
        "The analysis was repeated with shuffled labels.",
    ]


def _connectedness(task: dict[str, Any]) -> list[str]:
    return [
        "Following Zhou et al. (2021), black 12 px dots on white showed 5 to 18.",
        f"Units were chosen by a one-way ANOVA (p < {task['alpha']}) on {task['discovery']:,} displays for each "
        f"numerosity, and tested on {task['test']:,} new ones, each shown plain, with two pairs of dots joined by "
        "lines, and with lines of the same lengths that hung from one dot.",
        "The preference of each group of units was estimated as the centre of a Gaussian on log₂n.",
        "Shifts are mean differences between these estimates, with 95% bootstrap intervals over displays, and were "
        "read only in layers whose estimates matched the discovered preferences (r ≥ 0.8, mean error ≤ 2 dots).",
        "A reverse test chose the units on joined displays.",
    ]
