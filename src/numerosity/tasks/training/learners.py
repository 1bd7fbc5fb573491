"""Make a job's observer trainable: a network under a new head, a fixed observer under a readout, or a learner."""

import copy
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from numerosity.designs.stimulus_set import MAX_BYTES_AT_ONCE
from numerosity.errors import InputError, first_line
from numerosity.observers.frozen import FrozenLearner
from numerosity.observers.networks.training_settings import OptimizerSettings
from numerosity.observers.protocol import Lesson, Recordable, Trainable, kind_of, require_finite
from numerosity.observers.registry import open_observer
from numerosity.observers.serialize import unpack, unpack_model
from numerosity.observers.weight_seed import weight_seed
from numerosity.runs.work import Attachments

OBSERVER_OPTIONS = "observer_options"
"""The key of a packed model that only an observer other than a torch network has."""


def open_learner(
    settings: Mapping[str, Any], attachments: Attachments, checkpoint: Path | None
) -> tuple[Trainable, dict[str, Any]]:
    """A new learner for the job with these settings, and where it computes."""
    seed = weight_seed(settings["seed"], settings["instance"])
    packed = settings["network"]
    if OBSERVER_OPTIONS not in packed:
        return _network_learner(settings, attachments, seed, checkpoint)
    model = unpack_model(packed, attachments)["model"]
    observer = open_observer(copy_if_trainable(model), packed[OBSERVER_OPTIONS], seed).observer
    if kind_of(observer) == "trainable":
        return _CheckedLearner(observer, packed["model"]), {}
    return FrozenLearner(partial(_last_layer, observer)), {}


def copy_if_trainable(model: Any) -> Any:
    """No job may start from what another has learnt, or change the user's object."""
    if kind_of(model) != "trainable":
        return model
    try:
        return copy.deepcopy(model)
    except Exception as error:
        raise InputError(
            f"Each training needs its own copy of {type(model).__name__}, which cannot be copied "
            f"({first_line(error)}). Give it as FILE.py:NAME, so that each training makes a new one."
        ) from error


def _network_learner(
    settings: Mapping[str, Any], attachments: Attachments, seed: int, checkpoint: Path | None
) -> tuple[Trainable, dict[str, Any]]:
    import torch  # the other observers work without it

    from numerosity.observers.networks import hardware
    from numerosity.observers.networks.encoder import Encoder
    from numerosity.observers.networks.trainer import NetworkLearner

    encoder = Encoder(unpack(settings["network"], attachments), seed)
    environment = {
        "device": hardware.describe(encoder.device),
        "threads": torch.get_num_threads(),
        "precision": "bf16" if encoder.bf16 else "fp32",
    }
    if settings["start"] == "frozen":
        return FrozenLearner(encoder.embed), environment
    return NetworkLearner(encoder, OptimizerSettings(**settings["training"]), seed, checkpoint), environment


def _last_layer(observer: Recordable, images: np.ndarray) -> np.ndarray:
    """The (images, units) responses."""
    layer = observer.layers[-1]
    shape = (len(images), len(layer.recorded))
    size = shape[0] * shape[1] * np.dtype(np.float32).itemsize
    if size > MAX_BYTES_AT_ONCE:
        raise InputError(
            f"The responses of {layer.name} to {len(images):,} images would fill {size / 2**30:,.1f} GB; the limit is "
            "8 GB. Lower --images, --test-images or --size."
        )
    responses = np.empty(shape, np.float32)
    for start in range(0, len(images), observer.batch_size):
        batch = slice(start, start + observer.batch_size)
        responses[batch] = observer.record(images[batch])[layer.name]
    require_finite(layer.name, responses)
    return responses


class _CheckedLearner:
    """A user's learner is asked for no more than docs/observers.md promises: `learn`, and responses from `answer`."""

    def __init__(self, observer: Any, name: str) -> None:
        self._observer, self._name = observer, name
        self.history: list[dict[str, Any]] = []

    def learn(self, lesson: Lesson, validation: Lesson) -> None:
        self._observer.learn(lesson, validation)

    def answer(self, lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
        returned = self._observer.answer(lesson)
        is_tuple = isinstance(returned, tuple | list) and len(returned) > 0
        if not is_tuple or np.shape(returned[0]) != lesson.answers.shape or not np.isin(returned[0], (0, 1)).all():
            raise InputError(
                f"{self._name}.answer must return a tuple whose first entry is true or false in each trial."
            )
        embeddings = np.asarray(returned[1] if len(returned) > 1 else None)
        has_embeddings = embeddings.dtype.kind in "biuf" and embeddings.shape[:1] == lesson.images.shape[:1]
        if not has_embeddings or not np.isfinite(embeddings).all():
            embeddings = np.zeros(len(lesson.images))  # equal embeddings get no order and no map
        return np.asarray(returned[0], dtype=bool), embeddings.reshape(len(lesson.images), -1)

    def weights(self) -> None:
        return None
