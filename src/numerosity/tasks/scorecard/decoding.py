"""Decoding and naming: a linear estimate of log number from a layer, in a family that it was not fitted on."""

import numpy as np
import pandas as pd

from numerosity.analysis.decoding import decoder, rank_agreement
from numerosity.results.tables import Tables, stacked
from numerosity.tasks.scorecard.features import Features
from numerosity.tasks.scorecard.stimuli import FAMILIES, FamilyImages

_LARGEST_NAMED = 1000


def decode(features: Features, singles: FamilyImages) -> Tables:
    """The tables `decoding`, with a row for each family, and `naming`, with one for each image."""
    return stacked(_decode_family(features, singles, family) for family in FAMILIES)


def _decode_family(features: Features, singles: FamilyImages, family: str) -> Tables:
    is_training, is_test = singles.training_mask(family), singles.family == family
    estimate_log_count = decoder(features.whole[is_training], singles.counts[is_training])
    counts, test_features = singles.counts[is_test], features.whole[is_test]
    log_estimates = estimate_log_count(test_features)

    def rho_without(part: np.ndarray) -> float:
        """The ablated units are held at their mean, and the readout is not fitted again."""
        remaining = test_features - part[is_test] + part[is_training].mean(axis=0)
        return rank_agreement(estimate_log_count(remaining), counts)

    row = {
        "family": family,
        "rho": rank_agreement(log_estimates, counts),
        "without_selective": np.nan,
        "without_random": np.nan,
    }
    if len(features.parts):
        selective, *random_groups = features.parts
        row["without_selective"] = rho_without(selective)
        row["without_random"] = np.mean([rho_without(group) for group in random_groups])
    named = np.exp(log_estimates.clip(max=np.log(_LARGEST_NAMED))).round()
    return {
        "decoding": pd.DataFrame([row]),
        "naming": pd.DataFrame({"family": family, "count": counts, "estimate": named}),
    }
