"""A linear estimate of number from responses."""

from collections.abc import Callable

import numpy as np
import pandas as pd

_PENALTY = 0.1  # for each feature. It is fixed, so that nothing is tuned


def decoder(training: np.ndarray, counts: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A ridge regression of log count on the standardised columns, as a function that gives the estimated log.

    It minimises |log(count) − Xw − b|² + 0.1·features·|w|² (Hoerl and Kennard 1970).
    """
    from sklearn.linear_model import Ridge  # slow to import

    mean, sd = training.mean(axis=0, dtype=float), training.std(axis=0, dtype=float)
    sd[sd <= 1e-6 * np.abs(mean)] = np.inf  # a constant column then standardises to 0
    model = Ridge(_PENALTY * training.shape[1], solver="cholesky").fit((training - mean) / sd, np.log(counts))
    return lambda features: model.predict((features - mean) / sd)


def rank_agreement(estimates: np.ndarray, counts: np.ndarray) -> float:
    """Spearman's rho. An estimate that never changes agrees with nothing, so it gets 0."""
    rho = pd.DataFrame({"estimate": estimates, "count": counts}).corr("spearman").iloc[0, 1]
    return float(np.nan_to_num(rho))
