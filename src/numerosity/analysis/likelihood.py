"""Maximise the likelihood of a binomial regression with lapses, in compiled code.

P(success) = (1 − lapse)·F(offset + predictors @ weights) + lapse/2, where F is the normal or the logistic distribution.
`parameters` always holds the weights and then the lapse rate.
"""

import math

import numpy as np

from numerosity.kernels import kernel

MOST_LAPSE = 0.5
LAPSE_PRIOR = 9.0  # Beta(1, 10) on lapse/2. Without it, a few trials are fitted best by a step and many lapses.
ESTIMATE_LAPSE = -1.0


@kernel
def maximize_likelihood(
    predictors: np.ndarray,
    offset: np.ndarray,
    successes: np.ndarray,
    totals: np.ndarray,
    parameters: np.ndarray,
    lapse: float,
    is_probit: bool,
) -> float:
    """Move `parameters` to the maximum by damped Newton steps, and return the log likelihood there.

    `lapse` is a fixed rate, or ESTIMATE_LAPSE. Under separation the likelihood converges, although the weights do not.
    """
    size, lapse_is_free = len(parameters), lapse < 0
    if not lapse_is_free:
        parameters[-1] = lapse
    gradient, information = np.zeros(size), np.zeros((size, size))
    next_gradient, next_information = np.zeros(size), np.zeros((size, size))
    proposal = np.zeros(size)
    best = _log_likelihood(
        predictors, offset, successes, totals, parameters, lapse_is_free, is_probit, gradient, information
    )
    damping = 0.0
    for _ in range(300):
        is_at_floor = parameters[-1] <= 0 and gradient[-1] <= 0
        is_at_ceiling = parameters[-1] >= MOST_LAPSE and gradient[-1] >= 0
        free_terms = size if lapse_is_free and not is_at_floor and not is_at_ceiling else size - 1
        newton_decrement = _newton_step(information, gradient, free_terms, damping, proposal)
        if 0 <= newton_decrement < 1e-8:
            break
        reached = -np.inf
        if newton_decrement > 0:
            for term in range(size):
                proposal[term] += parameters[term]
            if lapse_is_free:
                proposal[-1] = min(max(proposal[-1], 0.0), MOST_LAPSE)
            reached = _log_likelihood(
                predictors,
                offset,
                successes,
                totals,
                proposal,
                lapse_is_free,
                is_probit,
                next_gradient,
                next_information,
            )
        if reached >= best:
            best, damping = reached, damping / 10
            gradient, next_gradient = next_gradient, gradient
            information, next_information = next_information, information
            for term in range(size):
                parameters[term] = proposal[term]
        else:
            damping = max(10 * damping, 1e-2)
    return best


@kernel(fastmath={"contract"})
def _log_likelihood(
    predictors: np.ndarray,
    offset: np.ndarray,
    successes: np.ndarray,
    totals: np.ndarray,
    parameters: np.ndarray,
    lapse_is_free: bool,
    is_probit: bool,
    gradient: np.ndarray,
    information: np.ndarray,
) -> float:
    """Without binomial coefficients, and with the log prior of a free lapse rate.

    Also fills `gradient`, and the lower triangle of `information` with minus the Hessian.
    """
    terms, lapse, total = predictors.shape[1], parameters[-1], 0.0
    gradient[:], information[:] = 0, 0
    for row in range(len(totals)):
        linear = offset[row]
        for term in range(terms):
            linear += predictors[row, term] * parameters[term]
        # Working on the likelier answer and the rarer one keeps the far tail exact.
        if is_probit:
            distance = min(abs(linear), 30.0)
            tail = math.erfc(distance / math.sqrt(2)) / 2
            density = math.exp(-distance * distance / 2) / math.sqrt(2 * math.pi)
            log_density_slope = -distance
        else:
            odds = math.exp(-min(abs(linear), 600.0))
            tail = odds / (1 + odds)
            density, log_density_slope = tail * (1 - tail), 2 * tail - 1
        sign = 1.0 if linear >= 0 else -1.0
        likely_count = successes[row] if linear >= 0 else totals[row] - successes[row]
        rare_count, p_rare = totals[row] - likely_count, (1 - lapse) * tail + lapse / 2
        # The derivatives of the likelier answer's probability, and then of this row's log likelihood.
        p_by_linear, p_by_lapse = (1 - lapse) * density, tail - 0.5
        by_linear = by_linear_twice = by_lapse = by_lapse_twice = by_both = 0.0
        for count, inverse_p in ((likely_count, 1 / (1 - p_rare)), (rare_count, -1 / p_rare)):
            if count:
                total -= count * math.log(abs(inverse_p))
                by_linear += count * p_by_linear * inverse_p
                by_linear_twice += count * p_by_linear * inverse_p * (p_by_linear * inverse_p - log_density_slope)
                if lapse_is_free:
                    by_lapse += count * p_by_lapse * inverse_p
                    by_lapse_twice += count * (p_by_lapse * inverse_p) ** 2
                    by_both += count * inverse_p * (p_by_linear * inverse_p * p_by_lapse + density)
        for term in range(terms):
            value = predictors[row, term]
            gradient[term] += sign * by_linear * value
            information[terms, term] += sign * by_both * value
            for other in range(term + 1):
                information[term, other] += by_linear_twice * value * predictors[row, other]
        gradient[terms] += by_lapse
        information[terms, terms] += by_lapse_twice
    if lapse_is_free:
        total += LAPSE_PRIOR * math.log(1 - lapse / 2)
        gradient[terms] -= LAPSE_PRIOR / (2 - lapse)
        information[terms, terms] += LAPSE_PRIOR / (2 - lapse) ** 2
    return total


@kernel
def _newton_step(information: np.ndarray, gradient: np.ndarray, size: int, damping: float, step: np.ndarray) -> float:
    """Solve for the first `size` terms of `step` by Cholesky's method.

    Returns gradient·step, or −1 if the damped information is not positive definite.
    """
    factor, newton_decrement = np.zeros((size, size)), 0.0
    step[:] = 0
    for row in range(size):
        for column in range(row + 1):
            remainder = information[row, column]
            for inner in range(column):
                remainder -= factor[row, inner] * factor[column, inner]
            if column < row:
                factor[row, column] = remainder / factor[column, column]
                continue
            remainder += (damping + 1e-12) * (abs(information[row, row]) + 1e-3)
            if not remainder > 0:
                return -1.0
            factor[row, row] = math.sqrt(remainder)
        remainder = gradient[row]
        for inner in range(row):
            remainder -= factor[row, inner] * step[inner]
        step[row] = remainder / factor[row, row]
        newton_decrement += step[row] ** 2
    for row in range(size - 1, -1, -1):
        for inner in range(row + 1, size):
            step[row] -= factor[inner, row] * step[inner]
        step[row] /= factor[row, row]
    return newton_decrement
