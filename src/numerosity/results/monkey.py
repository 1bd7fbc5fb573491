"""Number neurons in monkeys. The figures are in `results.published`."""

from numerosity.results import published

CREDIT = published.MONKEY_CREDIT
PREFERRED = published.MONKEY_PREFERRED
SHARE = published.MONKEY_SHARE
SIGMA_LINEAR = published.MONKEY_SIGMA_LINEAR
