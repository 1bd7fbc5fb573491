"""Models from transformers, and the preprocessing that they were trained with."""

import inspect
import json
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from numerosity.errors import InputError
from numerosity.observers.networks.fetching import fetching
from numerosity.observers.networks.preprocessing import USUAL_SIZE, Preprocessing, measure

_IMAGE_ARGUMENTS = ("pixel_values", "pixel_values_videos")


def load(name: str, pretrained: bool) -> tuple[nn.Module, set[str]]:
    """The model, and the tensors that its download did not supply."""
    import transformers

    transformers.utils.logging.disable_progress_bar()
    with fetching(f"hf:{name}"):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        loader = transformers.AutoModel
        if type(config) not in transformers.MODEL_MAPPING:
            # Captioners and the like exist only with their heads.
            if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
                raise InputError(
                    f"transformers has no plain model of the type {config.model_type!r}. "
                    "Build it in a file of your own, and give FILE.py:FUNCTION."
                )
            loader = transformers.AutoModelForImageTextToText
        if not pretrained:
            return loader.from_config(config, trust_remote_code=False), set()
        module, loading = loader.from_pretrained(
            name, trust_remote_code=False, use_safetensors=True, output_loading_info=True
        )
    # transformers 4 gives their names as the file would have them, under the prefix of a model with a head.
    missing = set(loading["missing_keys"])
    return module, missing | {key.removeprefix(f"{module.base_model_prefix}.") for key in missing}


def is_from_transformers(module: nn.Module) -> bool:
    """Also true of a user's subclass."""
    return any(
        kind.__name__ == "PreTrainedModel" and kind.__module__.startswith("transformers.")
        for kind in type(module).__mro__
    )


def has_two_towers(model: nn.Module) -> bool:
    return hasattr(model, "get_image_features")


def image_argument(model: nn.Module) -> str | None:
    arguments = inspect.signature(model.forward).parameters
    return next((name for name in _IMAGE_ARGUMENTS if name in arguments), None)


def run_on_pixels(argument: str, model: nn.Module, batch: torch.Tensor) -> Any:
    return model(**{argument: batch})


def run_encoder(model: Any, batch: torch.Tensor) -> Any:
    return model.encoder(batch)


def run_image_tower(model: Any, batch: torch.Tensor) -> Any:
    """The projected embedding, which transformers 4 returns bare, and 5 as the pooled output."""
    features = model.get_image_features(batch)
    return getattr(features, "pooler_output", features)


def configured_size(model: Any) -> int | None:
    return _configured(model, "crop_size", "image_size")


def configured_frames(model: Any) -> int | None:
    return _configured(model, "num_frames", "frames_per_clip")


def _configured(model: Any, *names: str) -> int | None:
    """The first of these whole-number settings that the model or its image tower has."""
    towers = [getattr(model.config, name, None) for name in ("vision_config", "encoder")]
    for config in (*towers, model.config):
        for name in names:
            value = getattr(config, name, None)
            if isinstance(value, list | tuple) and value:
                value = value[-1]
            if isinstance(value, int):
                return value
    return None


def preprocessing_of(model: Any) -> Preprocessing:
    """From the processor that was saved with the model."""
    name = model.name_or_path
    advice = "Save its image processor beside it, or give --size and --normalize."
    with fetching(f"the image processor of hf:{name}", advice):
        processor = _processor_in(name)
    return _measure(processor, model)


def default_preprocessing_of(model: Any) -> Preprocessing | None:
    """For a model that was built from a configuration: the default processor of its family, if there is one."""
    files = [kind.__module__ for kind in type(model).__mro__ if kind.__module__.startswith("transformers.models.")]
    # An image tower alone has a model type without a processor, so the family's folder is tried too.
    model_types = [model.config.model_type, *(file.split(".")[2] for file in files[:1])]
    for model_type in model_types:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "config.json").write_text(json.dumps({"model_type": model_type}))
            Path(folder, "preprocessor_config.json").write_text("{}")
            processor = None
            with suppress(InputError), fetching(model_type):
                processor = _processor_in(folder)
        if processor is not None:
            preprocessing = _measure(processor, model)
            return replace(preprocessing, size=configured_size(model) or preprocessing.size)
    return None


def _processor_in(name: str) -> Any:
    import transformers

    try:
        return transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError):
        # Recent video models have only a video processor.
        with suppress(OSError, ValueError, AttributeError):
            return transformers.AutoVideoProcessor.from_pretrained(name, trust_remote_code=False)
        raise


def _measure(processor: Any, model: Any) -> Preprocessing:
    def transform(image: Any) -> Any:
        prepared = processor([image], return_tensors="pt")
        argument = next((name for name in _IMAGE_ARGUMENTS if name in prepared), next(iter(prepared)))
        return prepared[argument][0]

    return measure(transform, type(model).__name__, configured_size(model) or USUAL_SIZE)
