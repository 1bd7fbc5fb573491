"""Check an observer that a user wrote, and give it what it may leave out."""

import hashlib
from typing import Any

import numpy as np

from numerosity.designs.load import read_design
from numerosity.designs.stimulus_set import StimulusSet
from numerosity.errors import InputError, first_line
from numerosity.observers.ideal import FunctionObserver
from numerosity.observers.protocol import kind_of


def checked_observer(observer: Any, name: str) -> Any:
    """It gets the usual size if it has none. A recordable one's layers are read from its response to blank images."""
    size = getattr(observer, "size", 224)
    if not isinstance(size, int) or not 48 <= size <= 1024:
        raise InputError(f"The size of {name} must be from 48 to 1024 pixels, not {size!r}.")
    if kind_of(observer) == "trainable":
        observer.size = size
        return observer

    def record(images: np.ndarray) -> dict[str, np.ndarray]:
        try:
            layers = {str(layer): np.asarray(rows, dtype=np.float32) for layer, rows in observer.record(images).items()}
        except Exception as error:
            raise InputError(f"{name}.record failed ({first_line(error)}). It must return a dict of arrays.") from error
        if not layers or any(rows.shape[:1] != images.shape[:1] or not rows.size for rows in layers.values()):
            raise InputError(f"{name}.record must return, for each layer, an array with a row for each image.")
        return layers

    def record_flat(images: np.ndarray) -> dict[str, np.ndarray]:
        return {layer: rows.reshape(len(rows), -1) for layer, rows in record(images).items()}

    blank_responses = record(np.zeros((2, size, size), np.uint8))
    shapes = {layer: rows.shape[1:] or (1,) for layer, rows in blank_responses.items()}
    return FunctionObserver(size, shapes, record_flat)


def response_digest(observer: Any) -> str:
    """A recordable observer may load weights or settings from anywhere, and those show only in its responses."""
    design = read_design({"numerosities": [2, 4, 8, 12], "per_numerosity": 2})
    digest = hashlib.sha256()
    for responses in observer.record(StimulusSet(design, side=observer.size).render()).values():
        digest.update(responses.tobytes())
    return digest.hexdigest()
