"""The choices in training a network. Importing this is instant, since the signature of `train` needs it."""

from typing import Literal, get_args

Start = Literal["scratch", "fine-tuned", "frozen"]
STARTS: tuple[Start, ...] = get_args(Start)
Optimizer = Literal["adam", "adamw", "sgd"]
Schedule = Literal["constant", "cosine"]
