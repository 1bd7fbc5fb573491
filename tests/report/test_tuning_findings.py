import pandas as pd
import pytest

from numerosity.report.probe.tuning import twin_finding


@pytest.mark.parametrize(
    ("shares", "passes_again", "outcome", "expected"),
    [
        ((0.026, 0.041), (True, False), "more", "In top, its units pass again, and too few of an untrained copy's do."),
        (
            (0.041, 0.026),
            (False, True),
            "fewer",
            "In top, an untrained copy's units pass again, and too few of its do.",
        ),
        ((0.2, 0.05), (True, True), "more", "Against an untrained copy, it has more in top."),
        ((0.026, 0.041), (False, False), "none in either", "Nor does an untrained copy."),
    ],
)
def test_a_smaller_share_is_never_called_more(shares, passes_again, outcome, expected):
    model = {"selective_share": shares[0], "untrained_share": shares[1], "has_selective_units": passes_again[0]}
    layers = pd.DataFrame(model | {"against_untrained": outcome}, index=["top"])
    twin = pd.DataFrame({"layer": ["top"], "has_selective_units": passes_again[1]})
    assert twin_finding(layers, twin)[0] == expected
