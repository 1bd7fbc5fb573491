"""Mixed models from a formula."""

from collections.abc import Iterator
from functools import partial

from numerosity.report.analyze.figures import term_figure
from numerosity.report.analyze.terms import Part, first_rows, interval_cells, key_columns
from numerosity.report.numbers import p_value, with_interval
from numerosity.report.page import Chart, Finding, Section
from numerosity.results.tables import Tables, where

_MOST_STATED, _MOST_DRAWN = 8, 30


def model_findings(tables: Tables) -> Iterator[Finding]:
    models = tables["models"]
    if "condition" in models:
        notes = models.loc[models["notes"] != "", "notes"]
        if len(notes):
            yield f"{len(notes):,} of {len(models):,} mixed models have a note.", notes.iloc[0]
        return
    ranked = models.dropna(subset="aicc").sort_values("aicc")
    best = (ranked if len(ranked) else models).iloc[0]
    if len(ranked) > 1:
        yield (
            f"By AICc the best of {len(models)} models is {best['formula']}.",
            f"Its Akaike weight is {best['weight']:.2f}, and the next is {ranked['delta_aicc'].iloc[1]:.1f} behind.",
        )
    estimates = where(tables["coefficients"], fit=best["formula"]).dropna(subset="estimate")[:_MOST_STATED]
    terms = [
        f"{row.term} {with_interval(row.estimate, row.low, row.high)}, p {p_value(row.p)}"
        for row in estimates.itertuples()
    ]
    detail = f"{'; '.join(terms)}. {best['notes']}" if terms else best["notes"]
    yield (
        f"{best['formula']} {'was' if terms else 'could not be'} fitted to {best['choices']:,} choices, "
        f"{best['successes'] / best['choices']:.1%} of them successes.",
        detail.strip(),
    )


def model_section(tables: Tables, link: str) -> Section:
    models = tables["models"]
    estimates = tables["coefficients"][tables["coefficients"]["fit"].isin(models["formula"])]
    criteria = {
        heading: models[column].map("{:.1f}".format).replace("nan", "–")
        for heading, column in (("AICc", "aicc"), ("ΔAICc", "delta_aicc"), ("BIC", "bic"))
    }
    comparison = models[key_columns(models, "formula", "parameters", "rows")].assign(
        **criteria, weight=models["weight"].round(3), bayes_factor=models["bayes_factor"]
    )
    table = estimates[key_columns(estimates, "fit", "term")].assign(
        estimate=interval_cells(estimates),
        SE=estimates["se"],
        z=estimates["z"],
        p=[p_value(p).removeprefix("= ") for p in estimates["p"]],
    )
    best = models.sort_values("aicc")["formula"].iloc[0]
    best_estimates = where(estimates, fit=best)
    terms = list(best_estimates["term"].unique()[:_MOST_DRAWN])
    draw = partial(term_figure, {"coefficients": best_estimates}, terms, terms, f"Estimate ({link})")
    parts: list[Part] = [
        f"Binomial models with a {link} link, by maximum likelihood. Bayes factors are from BIC, over the first.",
        *first_rows(comparison, "models"),
        *first_rows(table.rename(columns={"fit": "formula"}), "coefficients"),
        Chart("mixed_model", f"{best}, with Wald's 95% intervals.", draw),
    ]
    random_effects = tables["random_effects"]
    if len(random_effects):
        columns = key_columns(random_effects, "formula", "group", "term", "sd", "levels")
        parts += ["Random effects:", *first_rows(random_effects[columns], "random_effects")]
    noted = models[models["notes"] != ""][:_MOST_DRAWN]
    for *names, note in noted[key_columns(noted, "formula", "notes")].to_numpy():
        parts.append(f"{' / '.join(names)}: {note}")
    return Section("Mixed models", parts)
