import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from numerosity.analysis.choices.learning import Criterion, criterion_summary, learning_curve, trials_to_criterion
from numerosity.analysis.mixed import compare_models, fit_mixed
from numerosity.errors import InputError


@pytest.fixture(scope="module")
def dogs(outside_data):
    dogs = pd.read_csv(outside_data / "choices" / "dogs.csv").query("study == 'Current study'")
    dogs = dogs[dogs.groupby("dog_id")["block"].transform("max") >= 10]
    dogs = dogs[dogs.groupby(["dog_id", "session", "block"])["trial"].transform("size") == 11]
    return dogs[dogs["pair"] != "1:6"]


@pytest.fixture(scope="module")
def choices():
    random = np.random.default_rng(0)
    bee, x = np.repeat(np.arange(12), 40), random.uniform(1, 4, 480)
    chance = expit(random.normal(0, 0.8, 12)[bee] + np.log2(x) - 0.5)
    rule = np.where(bee % 2, "more", "less")
    return pd.DataFrame({"bee": bee, "x": x, "rule": rule, "correct": (random.random(480) < chance).astype(int)})


def agrees_with_lme4(table, reference):
    fit = fit_mixed(table, reference["formula"], quadrature=reference["nAGQ"])
    ours = fit.coefficients.set_index("term")
    assert ours["estimate"].to_dict() == pytest.approx(reference["fixef"], abs=1e-3)
    assert ours["se"].to_dict() == pytest.approx(reference["se"], abs=1e-3)
    assert fit.random_effects["sd"].item() == pytest.approx(reference["re_sd"], abs=1e-3)
    assert fit.log_likelihood == pytest.approx(reference.get("logLik_full", reference["logLik"]), abs=1e-3)
    assert (fit.rows, fit.singular) == (reference["nobs"], reference["singular"])
    assert any("Singular" in note for note in fit.notes) == reference["singular"]
    if "BIC" in reference:
        assert (fit.aic, fit.bic) == pytest.approx((reference["AIC"], reference["BIC"]), abs=1e-3)


def test_fits_of_real_bees_and_dogs_match_lme4(outside_data, dogs):
    bees = pd.read_csv(outside_data / "choices" / "honeybees.csv")
    for reference in json.loads((outside_data / "reference" / "lme4-real.json").read_text())["fits"]:
        agrees_with_lme4(
            bees[bees["Test"] == int(reference["id"][-1])] if "howard" in reference["id"] else dogs, reference
        )


def test_fits_of_counts_match_lme4(outside_data):
    for reference in json.loads((outside_data / "reference" / "lme4-simulated.json").read_text())["fits"]:
        table = pd.read_csv(outside_data / "choices" / reference["file"], dtype={"period": "category"})
        agrees_with_lme4(table[table["test"] == reference["subset"]] if reference["subset"] else table, reference)


def test_published_dog_values_come_out(dogs):
    models = compare_models([fit_mixed(dogs, f"choice ~ {x} + (1|dog_id)") for x in ("1", "diff", "ratio")])
    assert round(100 * dogs["choice"].mean(), 1) == 78.4
    assert list(models["bayes_factor"].round(1)) == pytest.approx([1, 2531.3, 15.9], abs=0.11)
    assert models["weight"].idxmax() == 1


def test_reused_ids_are_pointed_out_and_can_be_nested(outside_data):
    bees = pd.read_csv(outside_data / "choices" / "honeybees.csv")
    assert "(1 | Ieven:Bee)" in fit_mixed(bees, "Choice ~ Ieven + (1|Bee)").notes[0]
    nested = fit_mixed(bees, "Choice ~ Ieven + (1 | Ieven:Bee)")
    assert nested.random_effects["levels"].item() == 26 and not nested.notes
    bees = bees.rename(columns={"Ieven": "Group"})
    with pytest.raises(InputError, match=r"\(1 \| Group:Bee\)"):
        fit_mixed(bees, "Choice ~ 1 + (1|Bee)")
    assert fit_mixed(bees, "Choice ~ 1 + (1|same(Bee))").random_effects["levels"].item() == 13


def test_counts_and_single_choices_give_one_answer(choices):
    counts = choices.groupby(["bee", "rule"])["correct"].agg(["sum", "size"]).reset_index()
    long, short = (
        fit_mixed(choices, "correct ~ rule + (1|bee)"),
        fit_mixed(counts, "cbind(sum, size - sum) ~ rule + (1|bee)"),
    )
    pd.testing.assert_frame_equal(long.coefficients, short.coefficients)
    assert short.aicc == pytest.approx(short.aic + 2 * 3 * 4 / (12 - 3 - 1))
    with pytest.raises(InputError, match="same responses and rows"):
        compare_models([long, short])


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_without_random_effects_it_is_the_ordinary_model(choices, link):
    from statsmodels.api import GLM, families

    design = np.c_[np.ones(480), np.log2(choices["x"] / 2), choices["rule"] == "more"]
    family = families.Binomial({"logit": families.links.Logit, "probit": families.links.Probit}[link]())
    theirs = GLM(choices["correct"], design, family, offset=choices["x"] ** 2 / 10).fit()
    ours = fit_mixed(choices, "correct ~ offset(x^2 / 10) + log2(x / 2) + rule", link)
    assert list(ours.coefficients["term"]) == ["(Intercept)", "log2(x / 2)", "rulemore"]
    assert np.allclose(ours.coefficients[["estimate", "se"]], np.c_[theirs.params, theirs.bse], atol=1e-4)


@given(st.text(min_size=1, max_size=12).filter(lambda name: "`" not in name and name.strip()))
def test_a_column_may_have_any_name(choices, name):
    plain = fit_mixed(choices, "correct ~ x + (1|bee)").coefficients
    odd = fit_mixed(
        choices.rename(columns={"x": name, "bee": "Bee ID"}), f"Correct ~ `{name}` + (1 | Bee ID)"
    ).coefficients
    assert odd["term"][1] == name and np.allclose(odd["estimate"], plain["estimate"])


@given(
    st.lists(
        st.sampled_from([*"~+-*/:|()^,` 01.", "x", "rule", "bee", "log(", "cbind(", "(1|bee)", "(x|bee)"]), max_size=7
    )
)
def test_any_formula_fits_or_is_refused_clearly(choices, parts):
    try:
        assert fit_mixed(choices, "correct ~ " + "".join(parts)).choices == 480
    except InputError as error:
        assert "v0_" not in str(error)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("correct ~ rules + (1|bee)", "Did you mean 'rule'"),
        ("correct ~ print(x)", "Unknown function 'print'"),
        ("x ~ rule", "must be 0 or 1"),
        ("cbind(x, bee) ~ rule", "whole counts"),
        ("correct ~ log(bee)", "no finite value where bee is 0"),
        ("correct ~ log(rule)", "needs numbers"),
        ("correct ~ x + (x || bee)", "random effects as"),
        ("correct ~ typed", "also '2,5'"),
        ("correct ~ cased", "both '[mM]ore' and '[mM]ore'"),
        ("correct + x", "one ~"),
        ("correct ~ I(0 * x)", "the same in every row"),
        ("correct ~ cbind(x, bee)", "before the ~"),
    ],
)
def test_mistakes_are_named(choices, formula, message):
    table = choices.assign(typed=["2,5", *choices["x"][1:].astype(str)], cased=["More", *choices["rule"][1:]])
    with pytest.raises(InputError, match=message):
        fit_mixed(table, formula)


@pytest.mark.parametrize(
    ("correct", "cause"),
    [
        (lambda t: 1, "every choice is a success"),
        (lambda t: t["correct"].where(t["rule"] == "less", 1), "rulemore can predict"),
        (lambda t: t["x"] > 2, "x.* can predict"),
        (lambda t: t["bee"] % 3 > 0, "each bee has only"),
    ],
)
def test_perfect_scores_give_a_reason_and_no_numbers(choices, correct, cause):
    fit = fit_mixed(choices.assign(correct=correct), "correct ~ x + rule + (1|bee)")
    assert fit.coefficients["estimate"].isna().all() and np.isnan(fit.aicc)
    assert pd.Series(fit.notes).str.contains(cause).any()


def test_a_column_can_be_both_a_number_and_a_group(choices):
    fit = fit_mixed(choices, "correct ~ bee + (1|bee)")
    assert list(fit.coefficients["term"]) == ["(Intercept)", "bee"]
    assert fit.random_effects[["group", "levels"]].to_numpy().tolist() == [["bee", 12]]


def test_one_perfect_subject_words_and_empty_cells_are_no_obstacle(choices):
    table = choices.assign(correct=np.where((choices["bee"] == 0) | choices["correct"], "correct", "incorrect"))
    fit = fit_mixed(table.assign(x=table["x"].mask(table.index < 3)), "correct ~ log2(x) + (log2(x) | bee)")
    slope = fit.coefficients.iloc[1]
    assert 0 < slope["low"] < 1 < slope["high"]
    assert fit.rows == 477 and any("3 of 480" in note for note in fit.notes)


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(1, 12), st.integers(0, 25))
def test_trials_to_criterion_match_counting_by_hand(correct, window, least):
    ends = [n for n in range(max(window, least), len(correct) + 1) if 5 * sum(correct[n - window : n]) >= 4 * window]
    reached = trials_to_criterion(
        pd.DataFrame({"subject": "a", "correct": correct}), Criterion(window=window, least=least)
    )
    assert reached["trials_to_criterion"].fillna(0).item() == (ends[0] if ends else 0)


def test_guessers_meet_the_criterion_as_often_as_arithmetic_says():
    table = pd.DataFrame({"subject": np.repeat(["a", "b"], 20), "correct": [0] * 10 + [1] * 10 + [0, 1] * 10})
    summary = criterion_summary(trials_to_criterion(table)).set_index("term")["estimate"]
    assert list(summary) == pytest.approx([20, 0.5, (45 + 10 + 1) / 1024], abs=0.015)
    assert list(learning_curve(table)["correct"]) == [0.25, 0.75]
