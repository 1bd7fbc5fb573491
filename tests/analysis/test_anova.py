import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.anova import anova_lm

from numerosity.analysis.units.anova import anova
from numerosity.analysis.units.moments import CellMoments
from numerosity.analysis.units.tuning import select
from numerosity.errors import InputError


def simulate(seed, levels, sets, offset=0.0, batch=7):
    """Unequal cells, in random order, fed in batches."""
    random = np.random.default_rng(seed)
    cells = random.permutation(np.repeat(np.arange(levels * sets), random.integers(2, 9, levels * sets)))
    number, in_set = np.divmod(cells, sets)
    responses = offset + random.normal(size=(len(cells), 3)) + 0.4 * number[:, None]
    moments = CellMoments(levels, sets, 3)
    for start in range(0, len(cells), batch):
        moments.add(*(values[start : start + batch] for values in (responses, number, in_set)))
    return responses, number, in_set, moments


@given(st.integers(0, 999), st.integers(2, 14), st.sampled_from([0.0, 1e6]), st.integers(1, 50))
def test_one_way_matches_scipy(seed, levels, offset, batch):
    responses, number, _, moments = simulate(seed, levels, 1, offset, batch)
    expected = stats.f_oneway(*(responses[number == level] - offset for level in range(levels)))
    assert anova(moments).number.f == pytest.approx(expected.statistic, rel=1e-6)
    assert anova(moments).number.p == pytest.approx(expected.pvalue, rel=1e-6)


@given(st.integers(0, 999), st.integers(2, 8), st.integers(2, 4))
def test_two_way_matches_statsmodels_type_3(seed, levels, sets):
    responses, number, in_set, moments = simulate(seed, levels, sets)
    data = pd.DataFrame({"y": responses[:, 0], "n": number, "s": in_set})
    expected = anova_lm(smf.ols("y ~ C(n, Sum) * C(s, Sum)", data).fit(), typ=3)
    result = anova(moments)
    for row, effect in enumerate((result.number, result.set, result.interaction), start=1):
        assert effect.f[0] == pytest.approx(expected["F"].iloc[row], rel=1e-6)
        assert effect.p[0] == pytest.approx(expected["PR(>F)"].iloc[row], rel=1e-6)
        assert np.array_equal(effect.significant(0.2), effect.p < 0.2)
        squares = expected["sum_sq"].iloc[[row, -1]]
        assert effect.partial_eta_squared[0] == pytest.approx(squares.iloc[0] / squares.sum(), rel=1e-6)


def test_chick_neurons_match_r(outside_data):
    spikes = pd.read_csv(outside_data / "neurons" / "chick-spike-counts.csv").query("included == 1")
    reference = pd.read_csv(outside_data / "reference" / "chick-anova.csv").set_index("neuron")
    assert len(reference) == 53
    for neuron, row in reference.iterrows():
        trials_of_neuron = spikes[spikes["neuron"] == neuron]
        moments = CellMoments(5, trials_of_neuron["control"].nunique(), 1)
        moments.add(
            trials_of_neuron[["spikes_stim"]].to_numpy(),
            trials_of_neuron["numerosity"].to_numpy() - 1,
            pd.factorize(trials_of_neuron["control"])[0],
        )
        result = anova(moments)
        ours = [result.number.f[0], result.number.p[0], result.set.p[0], result.interaction.p[0]]
        assert ours == pytest.approx(list(row[["F_number", "p_number", "p_control", "p_interaction"]]), rel=1e-6)
        assert list(select(moments, 0.01).preferred + 1) == [row["preferred"]]


def test_constant_units_are_silent_and_noiseless_ones_selective():
    number, in_set = np.divmod(np.arange(48) % 12, 3)
    one = np.float32(0.7)
    rounding = np.where(number == 1, np.nextafter(one, np.float32(1)), one)
    responses = np.stack([np.zeros(48), np.full(48, one), rounding, one * (number == 2)], axis=1).astype("f4")
    moments = CellMoments(4, 3, 4)
    moments.add(responses, number, in_set)
    selection = select(moments, 0.01)
    assert (list(selection.units), list(selection.preferred), selection.silent, selection.share) == (
        [3],
        [2],
        3,
        0.25,
    )


def test_an_empty_cell_is_refused():
    moments = CellMoments(3, 1, 1)
    moments.add(np.ones((4, 1)), np.array([0, 0, 1, 1]))
    with pytest.raises(InputError, match="every cell"):
        anova(moments)
