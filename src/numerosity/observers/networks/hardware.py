"""Choose the device, and whether it is worth computing in bfloat16 there."""

import torch
from llvmlite import binding

from numerosity.errors import InputError, first_line


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = _best_device()
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except Exception as error:
        raise InputError(f"The device {name!r} is not usable ({first_line(error)}). Try --device auto.") from error


def _best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        return "mps"
    return "cpu"


def has_fast_bf16(device: torch.device) -> bool:
    """torch's own tests also say yes where bfloat16 is emulated, which is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(binding.get_host_cpu_features().get("avx512bf16"))


def describe(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type


def batch_size_for(device: torch.device, widest: int) -> int:
    """A CPU is fastest while a batch's responses in the `widest` layer stay in its cache."""
    numbers = 3_200_000 if device.type == "cpu" else 32_000_000
    return min(max(round(numbers / widest), 4), 64)
