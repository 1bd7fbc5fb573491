"""Turn the options of `train` into its work: a sweep of trainings, or the bee's experiment."""

from collections.abc import Mapping, Sequence
from typing import Any

from numerosity.choices import Scale
from numerosity.designs.schema import Design
from numerosity.errors import InputError
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.observers.user_code import name_of
from numerosity.runs.work import Work
from numerosity.tasks.training.models import TrainSettings, is_network, network_arms, observer_arm
from numerosity.tasks.training.presets import preset_options
from numerosity.tasks.training.settings import named_sets
from numerosity.tasks.training.sweep import Arm, Sweep
from numerosity.tasks.training.sweep_work import sweep_work
from numerosity.tasks.training.trials import TaskSettings

_NETWORK_OPTIONS = (
    *OptimizerSettings.model_fields, "weights", "untrained", "keep_weights", "normalize", "precision", "device"
)  # fmt: skip


def training_work(scale: Scale, seed: int, given: Mapping[str, Any], show_progress: bool) -> Work:
    """`given` has the arguments of `train` that the user gave."""
    options = dict(given)
    if "preset" in options:
        options = preset_options(options.pop("preset"), scale) | options
    if "model" not in options:
        raise InputError("Name a model to train, such as mlp or timm:resnet18, or give --preset transfer.")
    model = options.pop("model")
    on, test = _as_list(options.pop("on", [])), _as_list(options.pop("test", []))
    if isinstance(model, str) and model == "bee":
        from numerosity.tasks.conditioning.users_cards import bee_work

        return bee_work(on, test, scale, seed, options, show_progress)

    models = _as_list(model)
    are_networks = [is_network(model) for model in models]
    observer_options = {}
    if not all(are_networks):
        observer_options = {name: options.pop(name) for name in list(options) if name not in TrainSettings.model_fields}
        if "size" in given:
            observer_options["size"] = given["size"]
    training_sets = named_sets(on or ["kajic2023"])
    settings = TrainSettings.at(scale, _task_defaults(training_sets, options) | options)
    _require_consistent_weights(settings, len(models))
    arms: list[Arm] = []
    for model, is_torch_network in zip(models, are_networks, strict=True):
        if is_torch_network:
            arms += network_arms(model, settings, scale)
        else:
            arms.append(observer_arm(model, observer_options, settings.seeds_by_split(scale)))
    if not arms or len({(arm.label, arm.start) for arm in arms}) < len(arms):
        raise InputError("Give one or more models, with different names.")
    if not any(are_networks):
        _refuse_network_options(name_of(models[0]), arms, settings, given)
    sweep = Sweep(
        arms,
        training_sets,
        _test_sets(test, training_sets),
        TaskSettings(**settings.values_for(TaskSettings)),
        settings.test_images,
        settings.grid,
        keep_weights=settings.keep_weights,
    )
    return sweep_work("train", "train", {"scale": scale, "seed": seed}, sweep, settings.scheduler)


def _as_list(one_or_more: Any) -> list[Any]:
    return list(one_or_more) if isinstance(one_or_more, list | tuple) else [one_or_more]


def _task_defaults(training_sets: Mapping[str, Design], options: Mapping[str, Any]) -> dict[str, Any]:
    """The ends of the designs' numerosities are the anchors, two at each end if there are six or more."""
    defaults: dict[str, Any] = {}
    if any(design.pairs for design in training_sets.values()):
        defaults["task"] = "comparison"
    numbers = sorted({number for design in training_sets.values() for number in design.numerosities})
    if len(numbers) < 2:
        return defaults
    at_each_end = 2 if len(numbers) >= 6 else 1
    anchors = TaskSettings.given(
        {"few": options.get("few", numbers[:at_each_end]), "many": options.get("many", numbers[-at_each_end:])}
    )
    probes = [number for number in numbers if max(anchors.few) < number < min(anchors.many)]
    return defaults | {"few": anchors.few, "many": anchors.many, "probes": probes}


def _test_sets(sources: Sequence[Any], training_sets: Mapping[str, Design]) -> dict[str, Design]:
    """A test set that shares only its name with a training set is renamed."""
    test_sets = {}
    for name, design in (named_sets(sources) or training_sets).items():
        is_namesake = name in training_sets and training_sets[name] != design
        test_sets[f"{name} (test)" if is_namesake else name] = design
    return test_sets


def _require_consistent_weights(settings: TrainSettings, model_count: int) -> None:
    if settings.untrained and (settings.weights or settings.start not in (None, ["scratch"])):
        raise InputError("--untrained means --start scratch, which takes no --weights. Give one of them.")
    if settings.weights and (model_count > 1 or settings.start == ["scratch"]):
        raise InputError("--weights is for one model, which is then fine-tuned or frozen.")


def _refuse_network_options(name: str, arms: Sequence[Arm], settings: TrainSettings, given: Mapping[str, Any]) -> None:
    """Where no model is a network they would do nothing, while the user believed that they did."""
    unused = [option for option in _NETWORK_OPTIONS if option in given or option in settings.grid]
    if "start" in given and set(settings.start or ()) != {arm.start for arm in arms}:
        unused.append("start")
    if unused:
        option = unused[0].replace("_", "-")
        raise InputError(f"--{option} is for torch networks, and would change nothing for {name}. Leave it out.")
