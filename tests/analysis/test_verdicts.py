import numpy as np
import pytest
from scipy import stats

from fcmlab.analysis.tables import Analysis
from fcmlab.errors import InputError
from fcmlab.study.config.claims import Claim
from fcmlab.validation import validated

A_LIKE_B = {"of": {"algorithm": "a"}, "against": {"algorithm": "b"}}
A_BEATS_B = A_LIKE_B | {"below": 1}
HALFWAY = {"of": {"evaluations": 100}, "against": {"evaluations": 20_000}}


def judged(results):
    return Analysis(results).verdicts[0]


@pytest.fixture
def claiming(invent):
    return lambda test, **grid: invent(claims=[{"says": "so", **test}], **grid)


@pytest.mark.parametrize(
    ("test", "verdict", "parts"),
    [
        (A_BEATS_B, "supported", 1),
        (A_BEATS_B | {"below": 0.9}, "contradicted", 1),
        (A_BEATS_B | {"below": 1 / 1.05}, "inconclusive", 1),
        (A_BEATS_B | {"of": {"algorithm": ["a", "c"]}}, "contradicted", 2),
        (A_BEATS_B | {"for_each": ["map_size"]}, "supported", 2),
        (A_BEATS_B | {"for_each": ["dataset"]}, "inconclusive", 3),
        (A_BEATS_B | {"measure": "cpu_seconds"}, "contradicted", 1),
        (A_BEATS_B | {"measure": "evaluations_to_target"}, "supported", 1),
        ({"of": {"map_size": 12}, "against": {"map_size": 4}, "below": 1}, "supported", 3),
        ({"spread_over": "algorithm", "below": 1.2}, "supported", 1),
        ({"spread_over": "seed", "below": 1.001}, "contradicted", 3),
        ({"spread_over": "algorithm", "above": 100, "holds_for": "some"}, "contradicted", 1),
        ({"spread_over": "algorithm", "above": 1.1025, "holds_for": "some"}, "supported", 1),
        ({"spread_over": "algorithm", "above": 1.1025, "holds_for": "every"}, "contradicted", 1),
        ({"correlated_with": "cpu_seconds", "below": 0}, "supported", 1),
        ({"measure": "gap", "where": {"algorithm": "a"}, "below": 0.04}, "supported", 1),
        (HALFWAY | {"below": 1.01}, "contradicted", 3),
        (A_BEATS_B | {"against": {"algorithm": "others"}}, "supported", 2),
        (A_LIKE_B | {"within": 0.1}, "supported", 1),
        (A_LIKE_B | {"within": 0.05}, "inconclusive", 1),
        (A_LIKE_B | {"within": 0.01}, "contradicted", 1),
        (A_LIKE_B | {"within": 0.01, "around": 1 / 1.05}, "supported", 1),
        (A_LIKE_B | {"within": 0.01, "measure": "evaluations"}, "supported", 1),
        ({"measure": "saturation", "within": 0.01, "around": 0.05}, "supported", 3),
        ({"measure": "saturation", "within": 0.01, "holds_for": "some"}, "contradicted", 3),
    ],
)
def test_verdicts_on_known_results(claiming, test, verdict, parts):
    found = judged(claiming(test))
    assert (found.verdict, len(found.parts)) == (verdict, parts)


def test_the_evidence_is_the_signed_rank_test_of_the_log_ratios(claiming):
    results = claiming(A_BEATS_B | {"below": 0.955})
    medians = results.runs["train_error"].median("seed")
    ratios = (medians.sel(algorithm="a") / medians.sel(algorithm="b")).values.ravel()
    part = judged(results).parts.iloc[0]
    assert part["p"] == pytest.approx(stats.wilcoxon(np.log(ratios / 0.955)).pvalue)
    assert (part["median"], part["holds_on"]) == (np.median(ratios), np.sum(ratios < 0.955))


def test_equivalence_is_the_larger_p_of_two_one_sided_tests(claiming):
    results = claiming(A_LIKE_B | {"within": 0.056})
    medians = results.runs["train_error"].median("seed")
    logs = np.log(medians.sel(algorithm="a") / medians.sel(algorithm="b")).values.ravel()
    above = stats.wilcoxon(logs + np.log(1.056), alternative="greater").pvalue
    below = stats.wilcoxon(logs - np.log(1.056), alternative="less").pvalue
    assert judged(results).parts["p"][0] == pytest.approx(max(above, below))
    assert above > below


def test_a_claim_against_zero_gets_the_signed_rank_test_and_not_the_sign_test(claiming):
    results = claiming({"measure": "saturation", "above": 0}, algorithms="a", seeds=1)
    numbers = np.array([-1.0, -2, -3, *range(4, 13)])
    results.runs["saturation"][:] = numbers.reshape(results.runs["saturation"].shape)
    found = judged(results)
    assert found.parts["p"][0] == pytest.approx(stats.wilcoxon(numbers).pvalue)
    assert found.verdict == "supported" and stats.binomtest(9, 12).pvalue > 0.05


def test_a_trace_is_read_at_the_nearest_checkpoint_which_is_named(claiming):
    results = claiming(HALFWAY | {"where": {"algorithm": "a"}, "above": 1})
    trace = results.runs["trace"].sel(algorithm="a").median("seed")
    early = trace.sel(checkpoint=100, method="nearest")
    part = judged(results).parts.iloc[0]
    assert part["part"] == f"a: evaluations {int(early['checkpoint'])} ÷ evaluations 20000"
    assert part["median"] == pytest.approx(np.median(early / trace.sel(checkpoint=20_000)))


def test_an_unpooled_axis_splits_a_claim(claiming):
    parts = judged(claiming(A_BEATS_B, unpooled="dimensionality")).parts
    assert parts["part"].tolist() == ["dimensionality 2: a ÷ b", "dimensionality 3: a ÷ b"]


@pytest.mark.parametrize(
    ("test", "grid", "note"),
    [
        (A_BEATS_B, {"dataset": ["x"], "seeds": 50}, "too few problems"),
        (A_BEATS_B | {"measure": "auroc"}, {}, "does not measure"),
        (A_BEATS_B | {"measure": "evaluations"}, {}, "ties throughout"),
        ({"spread_over": "seed", "below": 1.05}, {"seeds": 1}, "too few labels of seed"),
        (HALFWAY | {"against": {"evaluations": 10**6}, "below": 2}, {}, "beyond the budget"),
        ({"measure": "inside", "above": 0.5, "holds_for": "every"}, {}, "does not measure"),
    ],
)
def test_what_cannot_be_tested_is_inconclusive_and_says_why(claiming, test, grid, note):
    found = judged(claiming(test, **grid))
    assert found.verdict == "inconclusive"
    assert note in found.parts["note"][0] and np.isnan(found.parts["p"][0])


def test_an_algorithms_untuned_twin_is_not_among_its_others():
    claim = validated(Claim, A_BEATS_B | {"says": "so", "against": {"algorithm": "others"}})
    everyone = {"algorithm": ["a", "b", "a (default)", "b (default)"]}
    assert claim.denominators(everyone) == {"algorithm": ["b", "b (default)"]}


def test_a_rivals_crash_supports_nothing(claiming, fail):
    results = claiming(A_BEATS_B | {"against": {"algorithm": ["b", "c"]}})
    fail(results, algorithm="b", dataset="x")
    found = judged(results)
    assert found.verdict == "inconclusive"
    assert found.parts["note"].tolist() == ["20 of its runs failed", ""]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({}, "one threshold"),
        ({"below": 1, "within": 0.1}, "one threshold"),
        ({"below": 1, "around": 0.1}, "centre of `within`"),
        ({"of": {"algorithm": "de"}, "against": {"algorithm": "others"}, "below": 1}, "no others"),
        ({"of": {"algorithm": "de"}, "below": 1}, "same axes"),
        ({"where": {"algorithm": "dee"}, "below": 1}, "where.algorithm: .* did you mean 'de'"),
        ({"where": {"mapsize": 4}, "below": 1}, "did you mean 'map_size'"),
        ({"where": {"map_size": 5}, "below": 1}, "unknown map_size 5"),
        ({"where": {"evaluations": "all"}, "below": 1}, "whole number"),
        ({"spread_over": "seeds", "below": 1}, "did you mean 'seed'"),
        ({"measure": "test_eror", "below": 1}, "did you mean 'test_error'"),
        ({"measure": "test_error", **HALFWAY, "below": 1}, "only train_error"),
        ({"spread_over": "seed", "correlated_with": "gap", "below": 1}, "only one of"),
        ({"spread_over": "seed", "for_each": ["seed"], "below": 1}, "seed is compared"),
    ],
)
def test_a_faulty_claim_is_refused_before_any_run(test, message):
    axes = {"map_size": [4], "algorithm": ["de"], "seed": [0]}
    with pytest.raises(InputError, match=message):
        validated(Claim, {"says": "so", **test}).check(axes, ["train_error", "test_error"])
