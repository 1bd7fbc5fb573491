"""MaBouDi et al. (2021): bees, and a model with no number in it, solve a number task by continuous cues."""

from numerosity.studies.maboudi2021.experiment import work
from numerosity.studies.maboudi2021.report import page

__all__ = ["page", "work"]
