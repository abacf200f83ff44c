from itertools import product

import numpy as np
import pytest
import xarray as xr
from scipy import stats

from fcmlab.analysis import statistics
from fcmlab.kinds.figures import medians
from fcmlab.kinds.figures.holm import holm


def ranks(values, resolution=0.0):
    return statistics.ranks(xr.DataArray(values), f"dim_{values.ndim - 1}", resolution)


def median_interval(values):
    found = medians.median_interval(xr.DataArray(values), f"dim_{values.ndim - 1}")
    return tuple(part.to_numpy() for part in found.values())


def sample(seed, *shape):
    return np.random.default_rng(seed).normal(0.3, 1, shape)


@pytest.mark.parametrize("blocks", [6, 14, 40])
def test_signed_rank_is_scipys_exact_test(blocks):
    differences = sample(blocks, 5, blocks)
    p, effect = statistics.signed_rank(differences)
    expected = stats.wilcoxon(differences, axis=1, method="exact", alternative="greater")
    assert p == pytest.approx(stats.wilcoxon(differences, axis=1, method="exact").pvalue)
    assert effect == pytest.approx(4 * expected.statistic / (blocks * (blocks + 1)) - 1)


def test_signed_rank_with_ties_and_zeros_counts_every_change_of_sign():
    differences = np.array([0, 0, 1, 1, -1, 2, 2, 3, -0.5, 4])
    ranks = stats.rankdata(abs(differences))[2:]
    observed = abs(ranks @ np.sign(differences[2:]))
    sums = np.array(list(product((-1, 1), repeat=8))) @ ranks
    assert statistics.signed_rank(differences[None])[0] == np.mean(abs(sums) >= observed)


def test_signed_rank_on_many_blocks_is_pratts_approximation():
    differences = sample(1, 300).round(1)
    expected = stats.wilcoxon(differences, zero_method="pratt", method="asymptotic").pvalue
    assert statistics.signed_rank(differences[None])[0] == pytest.approx(expected, rel=1e-6)


def test_six_wins_are_the_fewest_that_can_be_significant():
    assert statistics.signed_rank(np.ones((1, 6))) == (2 / 64, 1)
    assert statistics.signed_rank(np.ones((1, 5)))[0] > statistics.ALPHA
    assert [statistics.blocks_needed(tests) for tests in (1, 2, 105)] == [6, 7, 13]


def test_friedman_with_ties_is_scipys():
    values = sample(2, 15, 4).round(0)
    result, expected = (
        statistics.friedman(ranks(values).data),
        stats.friedmanchisquare(*values.T),
    )
    assert (result.statistic, result.p) == pytest.approx((expected.statistic, expected.pvalue))


def test_kendalls_w_runs_from_discord_to_agreement():
    assert statistics.friedman(np.tile([1.0, 2, 3], (6, 1))).effect == 1
    assert statistics.friedman(np.array([[1.0, 2, 3], [3, 2, 1]])).effect == 0


def test_holm_steps_down_and_skips_what_was_not_tested():
    p = np.array([0.01, 0.04, np.nan, 0.03, 0.005, 0.6, 0.7])
    assert holm(p) == pytest.approx([0.05, 0.12, np.nan, 0.12, 0.03, 1, 1], nan_ok=True)


@pytest.mark.parametrize("count", [5, 11, 31])
def test_the_interval_is_that_of_many_resamples(count):
    values = sample(count, count)
    resamples = np.random.default_rng(0).choice(values, (200_000, count))
    expected = np.quantile(np.median(resamples, 1), (0.025, 0.975), method="inverted_cdf")
    assert median_interval(values) == (np.median(values), *expected)


def test_the_interval_of_an_even_sample_covers_the_true_median():
    _, low, high = median_interval(sample(3, 5000, 10))
    assert np.mean((low < 0.3) & (high > 0.3)) > 0.95


@pytest.mark.parametrize("values", [[1, 2, 2, 3], [2] * 10, [1, 2, 2, 3, np.nan]])
def test_four_values_have_no_interval_and_nor_have_equal_ones(values):
    np.testing.assert_equal(median_interval(np.array(values, float)), (2, np.nan, np.nan))


def test_errors_that_float32_cannot_tell_apart_share_a_rank():
    errors = np.array([0.1, np.inf, 0.1000001, 1e-30, 0.1001, 1e-14, np.inf])
    assert ranks(errors, 1e-12).data.tolist() == [3.5, 6.5, 3.5, 1.5, 5, 1.5, 6.5]


def test_contrasts_and_ratios_of_failures_and_zeros():
    a, b = np.array([3, np.inf, np.inf, 1, 0]), np.array([1, 1, np.inf, np.inf, 1e-13])
    assert statistics.relative_difference(a, b, 1e-12).tolist() == [0.5, 1, 0, -1, 0]
    assert medians.ratio(a, b, 1e-12).tolist() == [3, np.inf, 1, 0, 1]


def test_spearman_is_scipys():
    a, b = sample(4, 2, 9).round(0)
    found = float(statistics.spearman(ranks(a), ranks(b), "dim_0"))
    assert found == pytest.approx(stats.spearmanr(a, b).statistic)


def test_a_clique_holds_no_pair_that_differs():
    differ = np.zeros((5, 5), bool)
    differ[0, 2:] = differ[:4, 4] = True
    assert statistics.cliques(differ) == [(0, 1), (1, 3)]
