"""Teach observers on some stimulus sets, and test them on others. Importing these choices is instant."""

from typing import Literal, get_args

TrainingTask = Literal["bisection", "comparison"]
Split = Literal["each", "leave-one-out", "together"]
SPLITS: tuple[Split, ...] = get_args(Split)
TrainingPreset = Literal["transfer"]
