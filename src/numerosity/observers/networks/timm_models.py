"""Models from timm, and the preprocessing that they were trained with."""

from dataclasses import replace
from typing import Any

from torch import nn

from numerosity.errors import InputError, suggestion
from numerosity.observers.networks.fetching import fetching
from numerosity.observers.networks.preprocessing import Preprocessing, measure


def load(name: str, pretrained: bool, size: int | None) -> nn.Module:
    import timm

    known = sorted({*timm.list_models(), *timm.list_pretrained()})
    if name not in known:
        raise InputError(f"timm has no model {name!r}.{suggestion(name, known)} See timm.list_pretrained().")
    config = timm.get_pretrained_cfg(name)
    if pretrained and not (config and config.has_weights):
        raise InputError(f"timm has no pretrained weights for {name}. Add --weights FILE or --untrained.")
    options = {}
    if size and config and config.fixed_input_size:
        options["img_size"] = size
    with fetching(f"timm:{name}"):
        return timm.create_model(name, pretrained=pretrained, **options)


def is_from_timm(module: nn.Module) -> bool:
    return bool(getattr(module, "pretrained_cfg", None))


def preprocessing_of(model: Any) -> Preprocessing:
    from timm.data import create_transform, resolve_data_config

    config = resolve_data_config(model.pretrained_cfg)
    preprocessing = measure(create_transform(**config), type(model).__name__)
    # A transformer that was built for another size keeps the configuration of the usual one.
    built_for = getattr(getattr(model, "patch_embed", None), "img_size", None)
    if not built_for:
        return preprocessing
    return replace(preprocessing, size=built_for if isinstance(built_for, int) else built_for[-1])
