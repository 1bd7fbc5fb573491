"""Binomial mixed models from an lme4-style formula, and their comparison by AICc and BIC.

    fit = fit_mixed(table, "correct ~ rule + (1 | bee)")                          # one row a choice
    fit = fit_mixed(table, "cbind(correct, total - correct) ~ rule + (1 | bee)")  # counts
    fit.coefficients, fit.random_effects, fit.notes
    compare_models([fit, fit_mixed(table, "correct ~ 1 + (1 | bee)")])

A formula that does not suit the table raises InputError. Data that have no finite fit, such as perfect scores,
give NaN estimates and a note that says why.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr

from numerosity.analysis.estimates import Z
from numerosity.analysis.formula import EXAMPLE, Formula, Variable, read_formula
from numerosity.analysis.trials import POOLED, find_reused_ids, score_code
from numerosity.errors import InputError, require_choice
from numerosity.results.tables import Tables, labelled, stacked
from numerosity.threads import ignoring_warnings

MOST_LEVELS = 200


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
        return 2 * self.parameters - 2 * self.log_likelihood

    @property
    def aicc(self) -> float:
        spare = self.rows - self.parameters - 1
        return self.aic + 2 * self.parameters * (self.parameters + 1) / spare if spare > 0 else np.nan

    @property
    def bic(self) -> float:
        return float(self.parameters * np.log(self.rows) - 2 * self.log_likelihood)


def fit_mixed(table: pd.DataFrame, formula: str, link: str = "logit", quadrature: int = 1) -> MixedFit:
    """Fit by maximum likelihood. `quadrature` is lme4's nAGQ: 1 is the Laplace approximation.

    Terms are named as in R: `(Intercept)`, `ratio`, `rulemore`. The formula may use + * : and 0 or -1, (1 | id),
    (x | id), (1 | group:id), (1 | group/id), `backticks`, and log, log2, log10, exp, sqrt, abs, scale, factor,
    offset and I() with arithmetic. (1 | same(id)) states that an ID names one individual throughout.
    """
    if find_spec("glmm") is None:
        raise InputError(
            "Mixed models need the package glmm, which has no wheel for this computer. To build it, install Rust and "
            'run, in your copy of numerosity: pip install ".[mixed]"'
        )
    import glmm

    require_choice("link", link, ("logit", "probit", "cloglog"))
    if quadrature not in range(1, 26, 2):
        raise InputError(f"The quadrature must have an odd number of points from 1 to 25, not {quadrature!r}.")
    table = table.reset_index(drop=True)
    model = read_formula(formula, table)
    rows, notes = _complete_rows(model, table)
    notes += _reused_ids(model, table.loc[rows.index])
    # Rows with the same predictors are added up, so the fit's time hardly grows with the number of trials.
    cells = rows.groupby(list(model.variables) or np.zeros(len(rows)), observed=True)[["yes", "no"]].sum().reset_index()
    data = {name: _for_glmm(cells[name]) for name in model.variables} | {"yes": cells["yes"], "no": cells["no"]}
    with ignoring_warnings(glmm.DiagnosticWarning):  # they are read from the fit below
        try:
            design, names = glmm.model_matrix(
                data, "~" + (re.sub(r"\+?offset\(\w+\)", "", model.fixed).lstrip("+") or "1")
            )
            right = "+".join([model.fixed, *(f"({effects}|{grouping})" for effects, grouping in model.random)])
            fit = glmm.fit(data, f"cbind(yes,no)~{right}", "binomial", link=link, nagq=quadrature)
        except (ValueError, NotImplementedError) as error:
            reason = re.sub(r" at position \d+", "", model.spelled(str(error))).rstrip(".")
            raise InputError(f"The formula {formula!r} cannot be fitted: {reason}. A valid one: {EXAMPLE}") from None

    terms = [model.spelled(name) for name in names]
    spreads = [
        (model.spelled(group), model.spelled(term), sd, int(fit.ranef_levels[at]))
        for at, (group, own) in enumerate(fit.re_groups)
        for term, sd in zip(own, fit.stddev_corr(at)[0], strict=True)
    ] if fit.converged else []  # fmt: skip
    found = MixedFit(
        formula,
        _coefficients(terms, fit.beta, fit.se),
        pd.DataFrame(spreads, columns=["group", "term", "sd", "levels"]).astype({"sd": float, "levels": int}),
        float(fit.loglik - _log_orders(cells) + _log_orders(rows)),
        parameters=int(fit.df),
        rows=len(rows),
        choices=int(rows["yes"].sum() + rows["no"].sum()),
        successes=int(rows["yes"].sum()),
        singular=bool(fit.singular),
    )
    if failure := _separation(design, cells, terms) or _failure(model, cells, fit.converged):
        nothing = np.full(len(terms), np.nan)
        return replace(
            found,
            coefficients=_coefficients(terms, nothing, nothing),
            random_effects=found.random_effects.iloc[:0],
            log_likelihood=np.nan,
            singular=False,
            notes=(*notes, failure),
        )
    if found.singular:
        notes.append(
            "Singular fit: a random effect has a variance of zero, or a correlation of ±1, so the data "
            "cannot support it. The fixed effects are those of the simpler model."
        )
    if fit.aliased.any():
        aliased = ", ".join(np.array(terms)[fit.aliased])
        notes.append(f"Not estimated, because other terms already determine them: {aliased}.")
    notes += [model.spelled(own["message"]) for own in fit.warnings if own["kind"] not in ("singular", "aliased")]
    return replace(found, notes=tuple(notes))


def compare_models(fits: Sequence[MixedFit]) -> pd.DataFrame:
    """One row a model, in the order given.

    `delta_aicc` is the distance from the best AICc, and `weight` the Akaike weight. `bayes_factor` is the
    evidence for a model over the first one, from BIC: exp((BIC_first − BIC) / 2).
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
        evidence = np.exp((table["bic"].iloc[0] - table["bic"]) / 2)
    return table.assign(delta_aicc=delta, weight=np.exp(-delta / 2) / np.exp(-delta / 2).sum(), bayes_factor=evidence)


def formula_tables(table: pd.DataFrame, formulas: Sequence[str], link: str, quadrature: int) -> Tables:
    """For `analyze`: `coefficients` and `random_effects` of each formula, and their comparison in `models`."""
    fits = [fit_mixed(table, formula, link, quadrature) for formula in formulas]
    models = compare_models(fits).assign(
        choices=fits[0].choices, successes=fits[0].successes, notes=[" ".join(fit.notes) for fit in fits]
    )
    return stacked(
        {"coefficients": fit.coefficients.assign(subject=POOLED, note="", fit=fit.formula)}
        | labelled({"random_effects": fit.random_effects}, formula=fit.formula)
        for fit in fits
    ) | {"models": models}


def _outcome(variable: Variable) -> pd.Series:
    """1 for a success and 0 for a failure. Any other word among scores, such as `timeout`, is NaN."""
    values = variable.values
    if isinstance(values.dtype, pd.CategoricalDtype):
        times_used = {str(word).casefold(): count for word, count in values.value_counts().items() if count}
        code = score_code(times_used)
        if code:
            return values.astype(object).map(lambda word: code.get(str(word).casefold())).astype(float)
        if len(values.cat.categories) == 2:  # as in R, the second level is the success
            return values.cat.codes.where(values.notna()).astype(float)
    elif values.dropna().isin((0, 1)).all():
        return values
    seen = ", ".join(str(value) for value in values.dropna().unique()[:6])
    raise InputError(
        f"The response {variable.label} must be 0 or 1, or one of two words, but holds {seen}. "
        "For counts write cbind(correct, total - correct) ~ ..."
    )


def _complete_rows(model: Formula, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The stand-in variables with `yes` and `no`, for the rows that have them all."""
    notes = []
    if model.failures is None:
        yes = _outcome(model.successes)
        no = 1 - yes
        if model.successes.values.dtype != float and yes.any():
            success = model.successes.values[yes == 1].iloc[0]
            notes.append(f"The model is of the chance that {model.successes.label} is {success!r}.")
    else:
        yes, no = model.successes.values, model.failures.values
        if (wrong := (yes < 0) | (no < 0) | (yes % 1 > 0) | (no % 1 > 0)).any():
            raise InputError(
                f"{model.successes.label} needs whole counts of successes and failures, from 0 upwards, "
                f"but gives {yes[wrong].iloc[0]:g} and {no[wrong].iloc[0]:g}."
            )
    rows = pd.DataFrame({name: own.values for name, own in model.variables.items()} | {"yes": yes, "no": no}).dropna()
    rows = rows[rows["yes"] + rows["no"] > 0]
    if rows.empty:
        raise InputError(f"No row has a value in every column of the formula {model.text!r}.")
    if len(rows) < len(table):
        notes.append(
            f"{len(table) - len(rows):,} of {len(table):,} rows lack a choice or a predictor, and are left out."
        )
    for name in re.findall(r"v\d+_", model.fixed):
        levels = rows[name].nunique()
        if levels == 1 and f"offset({name})" not in model.fixed:
            raise InputError(f"{model.spelled(name)} is the same in every row. Take it out of the formula.")
        if rows[name].dtype != float and levels > MOST_LEVELS:
            raise InputError(
                f"A fixed factor may have {MOST_LEVELS} different labels, and {model.spelled(name)} has {levels:,}. "
                "Take it out of the formula, or check that the column holds what you expect."
            )
    return rows, notes


def _for_glmm(values: pd.Series) -> pd.Series:
    """Levels go by their place, which `Formula.spelled` turns back into their words."""
    if values.dtype == float:
        return values
    places = [str(place) for place in range(len(values.cat.categories))]
    return values.cat.rename_categories(places).cat.remove_unused_categories()


def _reused_ids(model: Formula, table: pd.DataFrame) -> list[str]:
    """Labs number the animals of each group from 1. A formula then takes several animals for one."""
    grouping = model.random[0][1] if len({grouping for _, grouping in model.random}) == 1 else ""
    if grouping not in model.variables or model.variables[grouping].label.startswith("same("):
        return []
    variable = model.variables[grouping]
    responses = {*model.successes.columns, *(model.failures.columns if model.failures else ())}
    reuse = find_reused_ids(variable.values[table.index].cat.codes.to_numpy(), table.drop(columns=list(responses)))
    if reuse.certain:
        raise InputError(
            f"The same {variable.label} occurs under more than one {reuse.certain[0]}. If these are different "
            f"individuals whose IDs were reused, write (1 | {reuse.certain[0]}:{variable.label}). If they are the "
            f"same, write (1 | same({variable.label}))."
        )
    if not reuse.possible:
        return []
    nested = " or ".join(f"(1 | {column}:{variable.label})" for column in reuse.possible)
    return [
        f"Each {variable.label} is taken to be one individual under all values of {', '.join(reuse.possible)}. "
        f"If IDs were reused for different individuals, write {nested}."
    ]


def _separation(design: np.ndarray, cells: pd.DataFrame, terms: list[str]) -> str:
    """Why no finite estimates exist, if some direction of the coefficients never lowers the likelihood."""
    from scipy.linalg import null_space
    from scipy.optimize import linprog

    yes, no = cells["yes"].to_numpy() > 0, cells["no"].to_numpy() > 0
    if not (yes.any() and no.any()):
        return (
            f"No estimates: every choice is a {'success' if yes.any() else 'failure'}, so the log odds are infinite. "
            "Report the count itself, with an exact binomial interval."
        )
    design = design / np.abs(design).max(axis=0).clip(min=1e-300)
    # Such a direction must leave alone every row that has both outcomes.
    free = null_space(design[yes & no].T @ design[yes & no], rcond=1e-12)
    signed = np.vstack([design[yes & ~no], -design[no & ~yes]]) @ free
    if not signed.size:
        return ""
    # The linear programme takes on only the rows that contradict its last answer, so it stays small.
    active = np.zeros(len(signed), dtype=bool)
    active[:: max(1, len(signed) // 200)] = True
    while True:
        direction = linprog(-signed.mean(axis=0), -signed[active], np.zeros(active.sum()), bounds=(-1, 1)).x
        margins = signed @ direction
        against = np.flatnonzero(~active & (margins < -1e-7))
        if not len(against):
            break
        active[against[np.argsort(margins[against])[:200]]] = True
    if margins.max() < 1e-5:
        return ""
    named = [term for term, weight in zip(terms, free @ direction, strict=True) if abs(weight) > 1e-6]
    return (
        f"No estimates: {', '.join(named)} can predict some choices without error (separation, as when one condition "
        "has a perfect score), so the log odds are infinite. Leave that term or condition out, and report its count."
    )


def _failure(model: Formula, cells: pd.DataFrame, converged: bool) -> str:
    for _, grouping in model.random:
        totals = cells.groupby(re.findall(r"v\d+_", grouping), observed=True)[["yes", "no"]].sum()
        if (totals.min(axis=1) == 0).all():
            return (
                f"No estimates: each {model.spelled(grouping)} has only successes or only failures, so the spread "
                "between them cannot be estimated. Take that random effect out of the formula."
            )
    return "" if converged else "No estimates: the fit did not converge. Try fewer terms or simpler random effects."


def _log_orders(rows: pd.DataFrame) -> float:
    """The log binomial coefficients: all that the likelihood of counts has over that of their single choices."""
    return float((gammaln(rows["yes"] + rows["no"] + 1) - gammaln(rows["yes"] + 1) - gammaln(rows["no"] + 1)).sum())


def _coefficients(terms: list[str], estimate: np.ndarray, se: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame({"term": terms, "estimate": estimate, "se": se})
    z = table["estimate"] / table["se"]
    return table.assign(low=estimate - Z * se, high=estimate + Z * se, z=z, p=2 * ndtr(-z.abs()))
