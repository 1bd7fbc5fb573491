"""The paper's models, trained and tested on its six stimulus types."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from numerosity.choices import Scale
from numerosity.errors import require_choice
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.observers.serialize import pack
from numerosity.runs.work import Work
from numerosity.studies.kajic2023 import paper
from numerosity.studies.kajic2023.claims import conclude
from numerosity.tasks.training.settings import IMAGE_SIZES, NameList, SweepSettings, named_sets
from numerosity.tasks.training.sweep import Arm, Sweep
from numerosity.tasks.training.sweep_work import sweep_work
from numerosity.tasks.training.trials import TaskSettings

_NAME = "kajic2023"  # of the study, and of the design that holds its stimulus types


class Kajic2023Settings(SweepSettings):
    model: NameList | None = None


def work(scale: Scale, seed: int, settings: Mapping[str, Any], show_progress: bool) -> Work:
    checked = Kajic2023Settings.at(scale, settings)
    given_optimizer = {
        name: settings[name] for name in OptimizerSettings.model_fields if settings.get(name) is not None
    }
    types = named_sets([_NAME])
    sweep = Sweep(
        list(_arms(checked, given_optimizer, scale)),
        on=types,
        test=types,
        task=TaskSettings(**checked.values_for(TaskSettings)),
        test_images=checked.test_images,
        grid=checked.grid,
        map_of=paper.MAPPED,
        keep_weights=checked.keep_weights,
    )
    study = {"name": _NAME, "reference": paper.REFERENCE, "choices": paper.CHOICES}
    run_settings = {"study": study, "scale": scale, "seed": seed}
    return sweep_work("replicate", _NAME, run_settings, sweep, checked.scheduler, conclude)


def _arms(settings: Kajic2023Settings, given_optimizer: Mapping[str, Any], scale: Scale) -> Iterator[Arm]:
    """The scale's plan, as far as the user's settings leave it."""
    plan = paper.PLANS[scale]
    labels = _model_labels(settings.model or [label for label, _ in plan])
    for label in labels:
        model, papers_optimizer = paper.MODELS[label]
        optimizer = settings.values_for(OptimizerSettings) | papers_optimizer
        if scale == "cpu":
            optimizer |= paper.CPU_STEPS.get(label, {})
        optimizer |= given_optimizer
        planned_starts = [start for planned_label, start in plan if planned_label == label]
        for start in settings.start or planned_starts or ["scratch"]:
            if label == "MLP" and start != "scratch" and len(labels) > 1:
                continue  # it has no pretrained weights, and the start is meant for the other models
            planned_seeds = plan.get((label, start), {"each": 1})
            most_seeds = max(planned_seeds.values())
            splits = settings.split or planned_seeds
            seeds = {split: settings.seeds or planned_seeds.get(split, most_seeds) for split in splits}
            packed, attachments = pack(settings.network(model, start, IMAGE_SIZES[scale] or paper.IMAGE_SIZE))
            yield Arm(label, packed, attachments, start, OptimizerSettings.given(optimizer), seeds)


def _model_labels(names: Sequence[str]) -> list[str]:
    """The paper's spelling of each, once."""
    by_lower_case = {label.lower(): label for label in paper.MODELS}
    labels = list(dict.fromkeys(by_lower_case.get(name.lower(), name) for name in names))
    for label in labels:
        require_choice("model of this study", label, paper.MODELS)
    return labels
