"""The linear readout that turns recorded responses into choices."""

import numpy as np


def read_out(training: np.ndarray, answers: np.ndarray, test: np.ndarray, total_c: float = 10) -> np.ndarray:
    """Answers for the rows of `test`, from a logistic regression on the standardised columns of `training`.

    scikit-learn's C, the inverse of the L2 penalty, is `total_c` over the number of units. So nothing is tuned, and a
    wide layer is no freer than a narrow one.
    """
    from sklearn.linear_model import LogisticRegression  # slow to import, and most runs never get here

    model = LogisticRegression(C=total_c / training.shape[1], max_iter=1000)
    mean, sd = training.mean(axis=0), training.std(axis=0)
    sd[sd == 0] = np.inf
    return model.fit((training - mean) / sd, answers).predict((test - mean) / sd)
