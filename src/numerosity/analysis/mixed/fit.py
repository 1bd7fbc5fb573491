"""Fit one binomial mixed model, with the package glmm."""

import re
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr

from numerosity.analysis.estimates import Z
from numerosity.analysis.mixed.diagnostics import failure_note, separation_note
from numerosity.analysis.mixed.formula import Formula, read_formula
from numerosity.analysis.mixed.rows import check_reused_ids, complete_rows
from numerosity.analysis.mixed.variables import EXAMPLE
from numerosity.errors import InputError, require_choice
from numerosity.threads import ignoring_warnings


@dataclass(frozen=True)
class MixedFit:
    formula: str
    coefficients: pd.DataFrame  # term, estimate, se, low, high (95%, Wald), z, p; on the scale of the link
    random_effects: pd.DataFrame  # group, term, sd, levels
    log_likelihood: float  # NaN where there is no finite fit
    parameters: int
    rows: int  # the sample size of AICc and BIC, as in lme4: counts have fewer rows than their choices
    choices: int
    successes: int
    singular: bool = False
    notes: tuple[str, ...] = ()  # sentences that a report should show beside the fit

    @property
    def aic(self) -> float:
        """2k − 2·log L, for k parameters (Akaike 1974)."""
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def aicc(self) -> float:
        """AIC + 2k(k + 1) / (n − k − 1), for n rows (Hurvich and Tsai 1989)."""
        spare_df = self.rows - self.parameters - 1
        return self.aic + 2 * self.parameters * (self.parameters + 1) / spare_df if spare_df > 0 else np.nan

    @property
    def bic(self) -> float:
        """k·log n − 2·log L (Schwarz 1978)."""
        return float(self.parameters * np.log(self.rows) - 2 * self.log_likelihood)


def fit_mixed(table: pd.DataFrame, formula: str, link: str = "logit", quadrature: int = 1) -> MixedFit:
    """Fit a binomial mixed model by maximum likelihood, as lme4's glmer does (Bates et al. 2015).

    The model is link(P(success)) = Xβ + Zu, with normally distributed random effects u.

    Args:
        table: One row a choice, or one row a count of choices.
        formula: Such as `correct ~ rule + (1 | bee)`, or `cbind(correct, total - correct) ~ rule + (1 | bee)`.
            It may use + * : and 0 or -1, (1 | id), (x | id), (1 | group:id), (1 | group/id), `backticks`, and log,
            log2, log10, exp, sqrt, abs, scale, factor, offset and I() with arithmetic. (1 | same(id)) states that
            an ID names one individual throughout.
        link: `logit`, `probit` or `cloglog`.
        quadrature: lme4's nAGQ, an odd number from 1 to 25. 1 is the Laplace approximation.

    Returns:
        The fit, with `coefficients` and `random_effects` on the scale of the link (log odds for `logit`). Terms are
        named as in R: `(Intercept)`, `ratio`, `rulemore`. Data that have no finite fit, such as perfect scores,
        give NaN estimates, and one of the `notes` says why.

    Raises:
        InputError: If the formula does not suit the table.

    Example:
        >>> import pandas as pd
        >>> bees = pd.DataFrame({"bee": list("abcdef"), "correct": [9, 18, 12, 19, 11, 16], "total": 20})
        >>> fit = fit_mixed(bees, "cbind(correct, total - correct) ~ 1 + (1 | bee)")
        >>> fit.coefficients["estimate"].round(1).tolist()
        [1.1]
    """
    if find_spec("glmm") is None:
        raise InputError(
            "Mixed models need the package glmm, which has no wheel for this computer. To build it, install Rust and "
            'run, in your copy of numerosity: pip install ".[mixed]"'
        )
    require_choice("link", link, ("logit", "probit", "cloglog"))
    if quadrature not in range(1, 26, 2):
        raise InputError(f"The quadrature must have an odd number of points from 1 to 25, not {quadrature!r}.")
    table = table.reset_index(drop=True)
    model = read_formula(formula, table)
    rows, notes = complete_rows(model, table)
    notes += check_reused_ids(model, table.loc[rows.index])
    # Rows with the same predictors are added up, so the fit's time hardly grows with the number of trials.
    cell_keys = list(model.variables) if model.variables else np.zeros(len(rows))
    cells = rows.groupby(cell_keys, observed=True)[["yes", "no"]].sum().reset_index()
    if not model.random:
        cells = _split_by_outcome(cells)
    fit, design, terms = _run_glmm(model, cells, link, quadrature)
    result = MixedFit(
        formula,
        _coefficients(terms, fit.beta, fit.se),
        _random_effects(model, fit),
        float(fit.loglik - _log_binomial_coefficients(cells) + _log_binomial_coefficients(rows)),
        parameters=int(fit.df),
        rows=len(rows),
        choices=int(rows["yes"].sum() + rows["no"].sum()),
        successes=int(rows["yes"].sum()),
        singular=bool(fit.singular),
    )
    failure = separation_note(design, cells, terms) or failure_note(model, cells, fit.converged)
    if failure:
        missing = np.full(len(terms), np.nan)
        return replace(
            result,
            coefficients=_coefficients(terms, missing, missing),
            random_effects=result.random_effects.iloc[:0],
            log_likelihood=np.nan,
            singular=False,
            notes=(*notes, failure),
        )
    return replace(result, notes=(*notes, *_warnings(model, fit, terms)))


def _run_glmm(model: Formula, cells: pd.DataFrame, link: str, quadrature: int) -> tuple[Any, np.ndarray, list[str]]:
    """glmm's fit, the design matrix of the fixed effects, and the names of its columns."""
    import glmm

    data = {name: _for_glmm(cells[name]) for name in model.variables} | {"yes": cells["yes"], "no": cells["no"]}
    without_offsets = re.sub(r"\+?offset\(\w+\)", "", model.fixed).lstrip("+") or "1"
    right_side = "+".join([model.fixed, *(f"({effects}|{grouping})" for effects, grouping in model.random)])
    with ignoring_warnings(glmm.DiagnosticWarning):  # `_warnings` reads them from the fit
        try:
            design, names = glmm.model_matrix(data, f"~{without_offsets}")
            fit = glmm.fit(data, f"cbind(yes,no)~{right_side}", "binomial", link=link, nagq=quadrature)
        except (ValueError, NotImplementedError) as error:
            reason = re.sub(r" at position \d+", "", model.spelled(str(error))).rstrip(".")
            raise InputError(f"The formula {model.text!r} cannot be fitted: {reason}. A valid one: {EXAMPLE}") from None
    return fit, design, [model.spelled(name) for name in names]


def _random_effects(model: Formula, fit: Any) -> pd.DataFrame:
    """The standard deviation of each random effect, on the scale of the link."""
    rows = []
    if fit.converged:
        for index, (group, terms) in enumerate(fit.re_groups):
            deviations = fit.stddev_corr(index)[0]
            for term, sd in zip(terms, deviations, strict=True):
                rows.append((model.spelled(group), model.spelled(term), sd, int(fit.ranef_levels[index])))
    return pd.DataFrame(rows, columns=["group", "term", "sd", "levels"]).astype({"sd": float, "levels": int})


def _warnings(model: Formula, fit: Any, terms: list[str]) -> list[str]:
    notes = []
    if fit.singular:
        notes.append(
            "Singular fit: a random effect has a variance of zero, or a correlation of ±1, so the data "
            "cannot support it. The fixed effects are those of the simpler model."
        )
    if fit.aliased.any():
        aliased = ", ".join(np.array(terms)[fit.aliased])
        notes.append(f"Not estimated, because other terms already determine them: {aliased}.")
    for warning in fit.warnings:
        if warning["kind"] not in ("singular", "aliased"):
            notes.append(model.spelled(warning["message"]))
    return notes


def _for_glmm(values: pd.Series) -> pd.Series:
    """Levels go by their code, which `Formula.spelled` turns back into their words."""
    if values.dtype == float:
        return values
    codes = [str(code) for code in range(len(values.cat.categories))]
    return values.cat.rename_categories(codes).cat.remove_unused_categories()


def _split_by_outcome(cells: pd.DataFrame) -> pd.DataFrame:
    """A row for the successes and one for the failures. glmm takes a fit that leaves no residual to have failed."""
    both = pd.concat([cells.assign(no=0), cells.assign(yes=0)], ignore_index=True)
    return both[both["yes"] + both["no"] > 0].reset_index(drop=True)


def _log_binomial_coefficients(rows: pd.DataFrame) -> float:
    """The log binomial coefficients: all that the likelihood of counts has over that of their single choices."""
    return float((gammaln(rows["yes"] + rows["no"] + 1) - gammaln(rows["yes"] + 1) - gammaln(rows["no"] + 1)).sum())


def _coefficients(terms: list[str], estimate: np.ndarray, se: np.ndarray) -> pd.DataFrame:
    """Wald's 95% intervals, estimate ± 1.96·se, and two-sided tests of z = estimate / se."""
    table = pd.DataFrame({"term": terms, "estimate": estimate, "se": se})
    z = table["estimate"] / table["se"]
    return table.assign(low=estimate - Z * se, high=estimate + Z * se, z=z, p=2 * ndtr(-z.abs()))
