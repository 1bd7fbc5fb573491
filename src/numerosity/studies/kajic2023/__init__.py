"""Kajić and Nematzadeh (2023): vision encoders learn few and many, but the skill seldom transfers."""

from numerosity.report.train.page import page
from numerosity.studies.kajic2023.experiment import work

__all__ = ["page", "work"]
