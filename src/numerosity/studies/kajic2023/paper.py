"""Kajic and Nematzadeh (2023): vision encoders learn few and many, but the skill seldom transfers."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from numerosity.analysis.choices.transfer import ALL_OR_NONE, INVERTED, S_SHAPED
from numerosity.results.claims import Claim, claims_table
from numerosity.results.tables import Tables, where

REFERENCE = "Kajić and Nematzadeh (2023), Evaluating visual number discrimination in deep neural networks"
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "ResNet-50": ("timm:resnet50.a1_in1k", {"optimizer": "sgd", "learning_rate": 1e-2}),
    "ViT-B": ("timm:vit_base_patch16_224.augreg2_in21k_ft_in1k", {"learning_rate": 5e-4}),
    "Swin-T": ("timm:swin_tiny_patch4_window7_224.ms_in1k", {"learning_rate": 5e-5}),
    "MLP": ("mlp", {"learning_rate": 1e-4}),
}
# The seeds for each split, by scale, model and start.
PLANS: dict[str, dict[tuple[str, str], dict[str, int]]] = {
    "smoke": {("MLP", "scratch"): {"each": 2, "leave-one-out": 1}},
    "cpu": {
        ("Swin-T", "scratch"): {"each": 3, "leave-one-out": 1},
        ("ResNet-50", "scratch"): {"each": 1},
        ("MLP", "scratch"): {"each": 3, "leave-one-out": 1},
        ("Swin-T", "fine-tuned"): {"each": 1},
        ("Swin-T", "frozen"): {"each": 1},
        ("ViT-B", "scratch"): {"each": 1},
    },
    "paper": {(model, "scratch"): {"each": 10, "leave-one-out": 10} for model in MODELS},
}
CPU_STEPS = {"ResNet-50": {"steps": 1000}, "ViT-B": {"steps": 300}, "MLP": {"steps": 2000}}  # five minutes at most
MAPPED = "constant-size"
CHOICES = (
    "The paper gives no constant area, circumference or stroke. Ours are those of four circles of radius 20, and 2 px.",
    "In vary-size, radii that do not fit together are drawn again, so larger numbers get smaller circles.",
    "The L2 weight is 0.0001 and SGD has no momentum; the paper gives neither. Networks start as timm starts them.",
    "The MLP has the stated two layers of 256 units. At 224 px that is 38.6 million weights, not the stated 0.13.",
    "Each seed has its own training images. Of the paper's 1,100 test images we take 700 as test and 400 as "
    "validation images.",
    "The paper classes curves by eye. We use the rule in the Methods.",
)
_CIRCUMFERENCE, _HARDEST = "constant-circumference", "constant-circumference-contour"
# Table 1: per cent error on few and on many, for ResNet-50, ViT-B, Swin-T and the MLP.
_TABLE_1 = {
    "vary-size": ((3.0, 11.8, 0.2, 17.4), (3.6, 11.9, 0.6, 7.8)),
    "constant-size": ((0.0, 35.5, 0.0, 32.1), (0.0, 0.3, 0.1, 5.0)),
    "constant-area": ((1.1, 33.0, 0.0, 7.5), (0.8, 7.2, 0.1, 2.8)),
    "constant-area-contour": ((0.4, 8.0, 0.0, 63.2), (1.5, 12.8, 0.3, 10.1)),
    _CIRCUMFERENCE: ((0.6, 0.4, 0.0, 3.5), (0.0, 3.5, 0.0, 51.8)),
    _HARDEST: ((8.7, 40.8, 0.7, 31.1), (9.9, 35.0, 12.8, 44.6)),
}
_BEST = ["ResNet-50", "Swin-T"]


def conclude(tables: Tables) -> Tables:
    """The claims, and our table 1 beside the paper's."""
    published = pd.DataFrame(
        (model, name, few, many, (few + many) / 2)
        for name, errors in _TABLE_1.items()
        for model, few, many in zip(MODELS, *errors, strict=True)
    ).set_axis(["model", "trained_on", "paper_few", "paper_many", "paper_error"], axis=1)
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
    for model, published in zip(MODELS, np.mean([*_TABLE_1.values()], axis=(0, 1)), strict=True):
        claim = f"{model}'s anchor error over the six types (per cent)"
        yield Claim(claim, f"{published:.1f}", "within 5 points", means[model], abs(means[model] - published) <= 5)
    lead = means[["ViT-B", "MLP"]].min(skipna=False) - means[_BEST].max(skipna=False)
    yield Claim(
        "ResNet-50 and Swin-T both err less than ViT-B and the MLP (points)", "14.2", "positive", lead, lead > 0
    )
    worst = table.groupby("model")["error"].transform("max")
    share = (where(table, trained_on=_HARDEST)["error"].eq(worst) & worst.gt(0)).groupby(table["model"]).any().mean()
    claim = "Contours of constant circumference are the hardest type (share of models)"
    yield Claim(claim, "all four", "every model", share, share == 1)
    share = _share(table, S_SHAPED)
    claim = "Curves on the trained type are S-shaped (per cent)"
    yield Claim(claim, "83 (20 of 24)", "more than half", share, share > 50)


def _transfer_claims(new: pd.DataFrame, tables: Tables) -> Iterator[Claim]:
    single, left_out = where(new, split="each"), where(new, split="leave-one-out")
    share = _share(single, S_SHAPED)
    yield Claim(
        "Transfer mostly fails (per cent of curves on new types that are S-shaped)",
        "poor",
        "under half",
        share,
        share < 50,
    )
    by_type = single.groupby("trained_on")["shape"].agg(lambda shapes: 100 * (shapes == S_SHAPED).mean())
    extremes = (("vary-size", "best", "better", by_type.max()), (_CIRCUMFERENCE, "worst", "worse", by_type.min()))
    for name, superlative, comparative, extreme in extremes:
        ours = by_type.get(name, math.nan)
        yield Claim(
            f"Training on {name} transfers {superlative} (per cent S-shaped)",
            superlative,
            f"no type does {comparative}",
            ours,
            ours == extreme and by_type.nunique() > 1,
        )
    on_circumference = where(single, trained_on=_CIRCUMFERENCE)
    for shape in (INVERTED, ALL_OR_NONE):
        share = (on_circumference["shape"] == shape).groupby(on_circumference["model"]).any().mean()
        claim = f"Training on constant circumference gives {shape} curves (share of models)"
        yield Claim(claim, "all four", "more than half", share, share > 0.5)
    inverted = tables.get("inversions", pd.DataFrame(columns=["start", "trained_on", "best"]))
    share = 100 * (where(inverted, start="scratch", trained_on=_CIRCUMFERENCE)["best"] == "area").mean()
    claim = "Those inverted curves come from white area (per cent where it predicts best)"
    yield Claim(claim, "a conjecture", "more than half", share, share > 50)
    gain = _share(left_out, S_SHAPED) - _share(single[single["model"].isin(left_out["model"])], S_SHAPED)
    yield Claim(
        "Training on five types gives more S-shaped curves on a new one (points)", "more", "positive", gain, gain > 0
    )
    error = where(left_out, tested_on=_HARDEST)["error"].min()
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
        pairs = where(tables["tukey"], start="scratch").query("model in @_BEST")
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


def _share(table: pd.DataFrame, shape: str) -> float:
    return 100 * (table["shape"] == shape).mean()
