"""Binomial mixed models from an lme4-style formula, and their comparison by AICc and BIC."""

from numerosity.analysis.mixed.comparison import compare_models, formula_tables
from numerosity.analysis.mixed.fit import MixedFit, fit_mixed

__all__ = ["MixedFit", "compare_models", "fit_mixed", "formula_tables"]
