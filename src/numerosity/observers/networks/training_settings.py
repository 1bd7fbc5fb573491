"""How a network is trained. Importing this needs no torch."""

import math

from pydantic import Field

from numerosity.observers.networks.training_choices import Optimizer, Schedule
from numerosity.settings import Settings

CONVERGED = 0.02  # the most error on the training images of a network that counts as converged


class OptimizerSettings(Settings):
    optimizer: Optimizer = "adam"
    learning_rate: float = Field(1e-4, gt=0)
    momentum: float = Field(0, ge=0, lt=1)  # of SGD
    l2: float = Field(1e-4, ge=0)  # added to the gradient as l2 × weight; for AdamW, its weight decay
    batch_size: int = Field(16, ge=2, le=4096)
    steps: int = Field(5000, ge=1, le=10_000_000)
    schedule: Schedule = "constant"
    stop_early: bool = False
    compile: bool | None = None  # by default, on a GPU for 2,000 steps or more

    def rate_at(self, step: int) -> float:
        """The learning rate at a step, counted from 0.

        The cosine schedule is rate × (1 + cos(π step / steps)) / 2 (Loshchilov and Hutter 2017), with a linear warm-up
        over the first twentieth of the steps.
        """
        if self.schedule == "constant":
            return self.learning_rate
        warm_up = min(1, 20 * (step + 1) / self.steps)
        return self.learning_rate * warm_up * (1 + math.cos(math.pi * step / self.steps)) / 2
