"""Rerun kajic2023: the paper's models on its six stimulus types."""

from typing import Any

from numerosity.api.result import Result
from numerosity.errors import require_choice
from numerosity.observers.networks.training_settings import Training
from numerosity.runs.out import Out
from numerosity.studies.kajic2023 import paper
from numerosity.tasks.training.settings import SIZES, Names, SweepSettings, named_sets
from numerosity.tasks.training.sweep import Arm, Sweep
from numerosity.tasks.training.trials import Teaching
from numerosity.tasks.training.work import Estimate, estimate, run_sweep


class _Settings(SweepSettings):
    model: Names | None = None


def rerun(study: str, scale: str, seed: int, out: Out | None, progress: bool, **options: Any) -> Result | Estimate:
    settings, plan = _Settings.at(scale, options), paper.PLANS[scale]
    given = {name: value for name, value in settings.part(Training).items() if options.get(name) is not None}
    by_case = {name.lower(): name for name in paper.MODELS}
    labels = [by_case.get(name.lower(), name) for name in settings.model or dict.fromkeys(name for name, _ in plan)]
    arms = []
    for label in labels:
        require_choice("model of this study", label, paper.MODELS)
        model, optimiser = paper.MODELS[label]
        own = settings.part(Training) | optimiser | (paper.CPU_STEPS.get(label, {}) if scale == "cpu" else {}) | given
        for start in settings.start or [start for name, start in plan if name == label] or ["scratch"]:
            planned = plan.get((label, start), {"each": 1})
            most = max(planned.values())
            seeds = {split: settings.seeds or planned.get(split, most) for split in settings.split or planned}
            if label != "MLP" or start == "scratch" or len(labels) == 1:
                arms.append(
                    Arm(label, settings.network(model, start, SIZES[scale] or 224), start, Training.given(own), seeds)
                )
    sets, teaching = named_sets([study]), Teaching(**settings.part(Teaching))
    sweep = Sweep(arms, sets, sets, teaching, settings.test_images, settings.grid, paper.MAPPED, settings.keep_weights)
    if settings.dry_run:
        return estimate(sweep, seed, settings.scheduler, progress)
    described = {
        "study": {"name": study, "reference": paper.REFERENCE, "choices": paper.CHOICES},
        "scale": scale,
        "seed": seed,
    }
    return run_sweep("replicate", described, sweep, out, settings.scheduler, progress, paper.conclude)
