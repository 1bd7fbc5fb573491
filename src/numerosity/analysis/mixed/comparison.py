"""Compare mixed models by AICc and BIC."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from numerosity.analysis.mixed.fit import MixedFit, fit_mixed
from numerosity.analysis.trials import POOLED
from numerosity.errors import InputError
from numerosity.results.tables import Tables, labelled, stacked


def compare_models(fits: Sequence[MixedFit]) -> pd.DataFrame:
    """Compare models of the same choices by their information criteria.

    Args:
        fits: Results of `fit_mixed`, with one response and the same rows.

    Returns:
        One row a model, in the order given, with `formula`, `parameters`, `rows`, `log_likelihood`, `aic`, `aicc`,
        `bic` and `singular`. `delta_aicc` is the distance Δ from the best AICc, and `weight` is the Akaike weight,
        exp(−Δ/2) / Σ exp(−Δ/2) (Burnham and Anderson 2002). `bayes_factor` is the evidence for a model over the
        first one, exp((BIC_first − BIC) / 2) (Wagenmakers 2007).

    Raises:
        InputError: If the models were fitted to different rows or responses.

    Example:
        >>> import pandas as pd
        >>> bees = pd.DataFrame({"bee": list("aabbccdd"), "ratio": [1, 2] * 4, "right": [9, 16, 6, 14, 13, 19, 8, 17]})
        >>> fits = [fit_mixed(bees, f"cbind(right, 20 - right) ~ {terms} + (1 | bee)") for terms in ("1", "ratio")]
        >>> compare_models(fits)["weight"].round(1).tolist()
        [0.0, 1.0]
    """
    if len({(fit.rows, fit.choices, fit.successes) for fit in fits}) > 1:
        sizes = "; ".join(f"{fit.formula} uses {fit.rows:,} rows" for fit in fits)
        raise InputError(
            f"Models can be compared only on the same responses and rows ({sizes}). "
            "Give them one response, and leave out the rows where any of their columns is empty."
        )
    columns = ["formula", "parameters", "rows", "log_likelihood", "aic", "aicc", "bic", "singular"]
    table = pd.DataFrame([[getattr(fit, name) for name in columns] for fit in fits], columns=columns)
    delta = table["aicc"] - table["aicc"].min()
    with np.errstate(over="ignore"):
        bayes_factor = np.exp((table["bic"].iloc[0] - table["bic"]) / 2)
    relative_likelihood = np.exp(-delta / 2)
    return table.assign(
        delta_aicc=delta, weight=relative_likelihood / relative_likelihood.sum(), bayes_factor=bayes_factor
    )


def formula_tables(table: pd.DataFrame, formulas: Sequence[str], link: str, quadrature: int) -> Tables:
    """For `analyze`: `coefficients` and `random_effects` of each formula, and their comparison in `models`."""
    fits = [fit_mixed(table, formula, link, quadrature) for formula in formulas]
    models = compare_models(fits).assign(
        choices=fits[0].choices, successes=fits[0].successes, notes=[" ".join(fit.notes) for fit in fits]
    )
    parts = []
    for fit in fits:
        coefficients = fit.coefficients.assign(subject=POOLED, note="", fit=fit.formula)
        random_effects = labelled({"random_effects": fit.random_effects}, formula=fit.formula)
        parts.append({"coefficients": coefficients} | random_effects)
    return stacked(parts) | {"models": models}
