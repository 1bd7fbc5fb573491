"""The choices that several layers share. Importing this is instant, since the public functions' signatures need it."""

from typing import Literal, get_args

Scale = Literal["smoke", "cpu", "paper"]
SCALES: tuple[Scale, ...] = get_args(Scale)
Precision = Literal["auto", "fp32", "bf16"]
Link = Literal["logit", "probit", "cloglog"]
