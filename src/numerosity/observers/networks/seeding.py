"""Make the noise in a model's forward pass follow a seed."""

import random
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from numerosity.threads import PROCESS_STATE


@contextmanager
def seeded(seed: int, device: torch.device, model: nn.Module | None = None) -> Iterator[None]:
    """Seed the global generators of torch, NumPy and Python, and put them back as they were afterwards.

    The generators that the parts of `model` hold are seeded too.
    """
    with PROCESS_STATE, torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        python_state = random.getstate()
        numpy_state = np.random.get_state()  # noqa: NPY002 (a model may draw from the global generator)
        mps_state = torch.mps.get_rng_state() if device.type == "mps" else None
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.default_generators[device.index].manual_seed(seed)
        if device.type == "mps":
            torch.mps.manual_seed(seed)
        if model is not None:
            _seed_held_generators(model, seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
            if mps_state is not None:
                torch.mps.set_rng_state(mps_state)


def _seed_held_generators(model: nn.Module, seed: int) -> None:
    for index, part in enumerate(model.modules()):
        for value in vars(part).values():
            if isinstance(value, torch.Generator):
                value.manual_seed(seed + index)
            elif isinstance(value, np.random.Generator):
                value.bit_generator.state = type(value.bit_generator)(seed + index).state


def seed_for(images: np.ndarray, seed: int) -> int:
    """Noise that comes from the pixels is the same whether or not a run was stopped and resumed."""
    return zlib.crc32(images[0].tobytes() + images[len(images) // 2].tobytes(), seed % 2**32)
