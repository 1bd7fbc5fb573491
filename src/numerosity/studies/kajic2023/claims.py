"""The claims of Kajić and Nematzadeh (2023), each with the rule that tests it."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from numerosity.analysis.choices.transfer import ALL_OR_NONE, INVERTED, S_SHAPED
from numerosity.results.claims import Claim, claims_table
from numerosity.results.tables import Tables, where
from numerosity.studies.kajic2023.paper import CIRCUMFERENCE, HARDEST, MODELS, TABLE_1

_BEST_MODELS = ["ResNet-50", "Swin-T"]


def conclude(tables: Tables) -> Tables:
    """The claims, and our table 1 beside the paper's."""
    rows = []
    for name, (few_errors, many_errors) in TABLE_1.items():
        for model, few, many in zip(MODELS, few_errors, many_errors, strict=True):
            rows.append((model, name, few, many, (few + many) / 2))
    published = pd.DataFrame(rows, columns=["model", "trained_on", "paper_few", "paper_many", "paper_error"])
    scratch = where(tables["transfer"], start="scratch")
    columns = ["model", "trained_on", "networks", "converged", "error_few", "error_many", "error", "shape"]
    table_1 = where(scratch, split="each", seen=True)[columns].merge(published)
    claims = [
        *_learning_claims(table_1),
        *_transfer_claims(where(scratch, seen=False), tables),
        *_embedding_claims(tables),
        *_pretraining_claims(tables),
    ]
    return {"claims": claims_table(claims), "table_1": table_1}


def _learning_claims(table: pd.DataFrame) -> Iterator[Claim]:
    means = table.groupby("model")["error"].mean().reindex(MODELS)
    for model, published in zip(MODELS, np.mean([*TABLE_1.values()], axis=(0, 1)), strict=True):
        claim = f"{model}'s anchor error over the six types (per cent)"
        yield Claim(claim, f"{published:.1f}", "within 5 points", means[model], abs(means[model] - published) <= 5)
    lead = means[["ViT-B", "MLP"]].min(skipna=False) - means[_BEST_MODELS].max(skipna=False)
    yield Claim(
        "ResNet-50 and Swin-T both err less than ViT-B and the MLP (points)", "14.2", "positive", lead, lead > 0
    )
    worst = table.groupby("model")["error"].transform("max")
    is_hardest_type = (table["trained_on"] == HARDEST) & (table["error"] == worst) & (worst > 0)
    share = is_hardest_type.groupby(table["model"]).any().mean()
    claim = "Contours of constant circumference are the hardest type (share of models)"
    yield Claim(claim, "all four", "every model", share, share == 1)
    share = _percent_with_shape(table, S_SHAPED)
    claim = "Curves on the trained type are S-shaped (per cent)"
    yield Claim(claim, "83 (20 of 24)", "more than half", share, share > 50)


def _transfer_claims(new: pd.DataFrame, tables: Tables) -> Iterator[Claim]:
    """`new` has the rows of `transfer` whose test set was not trained on."""
    single, left_out = where(new, split="each"), where(new, split="leave-one-out")
    share = _percent_with_shape(single, S_SHAPED)
    yield Claim(
        "Transfer mostly fails (per cent of curves on new types that are S-shaped)",
        "poor",
        "under half",
        share,
        share < 50,
    )
    by_type = single.groupby("trained_on")["shape"].agg(lambda shapes: 100 * (shapes == S_SHAPED).mean())
    extremes = (("vary-size", "best", "better", by_type.max()), (CIRCUMFERENCE, "worst", "worse", by_type.min()))
    for name, superlative, comparative, extreme in extremes:
        ours = by_type.get(name, math.nan)
        yield Claim(
            f"Training on {name} transfers {superlative} (per cent S-shaped)",
            superlative,
            f"no type does {comparative}",
            ours,
            ours == extreme and by_type.nunique() > 1,
        )
    on_circumference = where(single, trained_on=CIRCUMFERENCE)
    for shape in (INVERTED, ALL_OR_NONE):
        share = (on_circumference["shape"] == shape).groupby(on_circumference["model"]).any().mean()
        claim = f"Training on constant circumference gives {shape} curves (share of models)"
        yield Claim(claim, "all four", "more than half", share, share > 0.5)
    inverted = tables.get("inversions", pd.DataFrame(columns=["start", "trained_on", "best"]))
    share = 100 * (where(inverted, start="scratch", trained_on=CIRCUMFERENCE)["best"] == "area").mean()
    claim = "Those inverted curves come from white area (per cent where it predicts best)"
    yield Claim(claim, "a conjecture", "more than half", share, share > 50)
    single_of_same_models = single[single["model"].isin(left_out["model"])]
    gain = _percent_with_shape(left_out, S_SHAPED) - _percent_with_shape(single_of_same_models, S_SHAPED)
    yield Claim(
        "Training on five types gives more S-shaped curves on a new one (points)", "more", "positive", gain, gain > 0
    )
    error = where(left_out, tested_on=HARDEST)["error"].min()
    claim = "Even then, contours of constant circumference fail (per cent error of the best model)"
    yield Claim(claim, "fail", "over 25", error, error > 25)


def _embedding_claims(tables: Tables) -> Iterator[Claim]:
    single = where(tables["transfer"], split="each")
    order = where(single, start="scratch").groupby("model")["order"].mean().reindex(MODELS)
    yield Claim(
        "Swin-T's embeddings are ordered by number (rho)",
        "ordered",
        "above 0.3",
        order["Swin-T"],
        order["Swin-T"] > 0.3,
    )
    lead = order["Swin-T"] - order["ResNet-50"]
    yield Claim("They are more ordered than ResNet-50's (rho)", "more", "positive", lead, lead > 0)
    lead = math.nan
    if "tukey" in tables:
        pairs = where(tables["tukey"], start="scratch")
        pairs = pairs[pairs["model"].isin(_BEST_MODELS)]
        alike = pairs["p"] >= 0.05
        lead = 100 * (alike[pairs["first"] >= 4].mean() - alike[pairs["second"] <= 4].mean())
    claim = "Pairs from 4 up are more often alike by Tukey's HSD than pairs up to 4 (points)"
    yield Claim(claim, "more often", "positive", lead, lead > 0)


def _pretraining_claims(tables: Tables) -> Iterator[Claim]:
    errors = (
        where(tables["transfer"], split="each", seen=False)
        .pivot_table("error", "model", "start")
        .reindex(columns=["scratch", "fine-tuned", "frozen"])
    )
    for start in ("fine-tuned", "frozen"):
        gain = (errors["scratch"] - errors[start]).mean()
        claim = f"Pretraining lowers the error on new types, {start} (points)"
        yield Claim(claim, "an open question", "by more than 5", gain, gain > 5)


def _percent_with_shape(table: pd.DataFrame, shape: str) -> float:
    return 100 * (table["shape"] == shape).mean()
