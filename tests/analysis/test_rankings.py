import numpy as np
import pytest
import scikit_posthocs
import xarray as xr
from scipy import stats

from fcmlab.analysis.problem_table import problem_table
from fcmlab.analysis.tables import Analysis
from fcmlab.kinds.edge_scores import RANKING_MEASURES


def test_blocks_are_problems_and_the_tests_are_those_of_peers(invent):
    results = invent("abcd", dataset=list("uvwxyz"))
    errors = results.runs["train_error"]
    errors *= np.random.default_rng(1).lognormal(0, 0.2, errors.shape)
    medians = errors.median("seed").values.reshape(24, 4)
    ranking = Analysis(results).ranking("train_error", "")

    assert ranking.problems == 24
    assert ranking.friedman.p == pytest.approx(stats.friedmanchisquare(*medians.T).pvalue)
    mean_ranks = stats.rankdata(medians, axis=1).mean(0)
    assert ranking.order.sort_values("algorithm")["mean_rank"].tolist() == pytest.approx(mean_ranks)
    peer = scikit_posthocs.posthoc_wilcoxon(np.log(medians).T, method="exact", p_adjust="holm")
    for pair in ranking.pairs.itertuples():
        cell = "abcd".index(pair.algorithm), "abcd".index(pair.against)
        assert pair.p_holm == pytest.approx(peer.iloc[cell])


def test_small_and_large_maps_are_ranked_apart_and_conditions_show_the_turn(invent):
    results = invent("ab", dataset=list("wxyz"))
    results.runs["train_error"].loc[{"algorithm": "b", "map_size": 12}] /= 2
    analysis = Analysis(results)
    firsts = [analysis.ranking("train_error", "", s).tied_at(0) for s in ("small", "large")]
    assert firsts == [["a"], ["b"]]
    table = analysis.tables["conditions"].data.query("measure == 'train_error'")
    table = table.set_index("condition")
    assert table.loc["map size 4", ["wins", "effect", "p_holm"]].tolist() == [8, 1, 2 * 2 / 2**8]
    assert table.loc["map size 12", ["losses", "effect"]].tolist() == [8, -1]
    assert np.isnan(table.loc["w", "p_holm"])


def test_no_rank_is_pooled_over_an_unpooled_axis(invent):
    table = Analysis(invent(unpooled="dimensionality")).tables["ranking"].data
    assert set(table["scope"]) == {"dimensionality 2", "dimensionality 3"}
    assert table["problems"].max() == 6


def test_a_higher_score_ranks_first_and_only_where_it_is_measured(invent):
    results = invent()
    results.runs["auroc"] = (results.runs["saturation"] * 0 + results.runs["gap"]).where(
        results.runs["dataset"] != "z"
    )
    results.runs["auroc"].attrs = RANKING_MEASURES["auroc"].attributes()
    ranking = Analysis(results).ranking("auroc", "")
    assert (ranking.order["algorithm"].tolist(), ranking.problems) == (["c", "b", "a"], 8)
    assert (ranking.pairs["wins"] == 8).all()


@pytest.mark.parametrize(
    ("grid", "reason", "has_friedman"),
    [
        ({"algorithms": "a"}, "one algorithm", False),
        ({"dataset": ["x"]}, "Too few problems for a test: 4", False),
        ({"algorithms": "abcdefghijklmno"}, "to test 105 pairs: 12, where 13", True),
    ],
)
def test_a_meaningless_test_is_left_out_with_the_reason(invent, grid, reason, has_friedman):
    ranking = Analysis(invent(**grid)).ranking("train_error", "")
    assert reason in ranking.note
    assert not ranking.is_tested and not ranking.cliques
    assert (ranking.friedman is not None) == has_friedman


def test_differences_in_the_last_float32_bits_are_ties_throughout(invent):
    results = invent()
    jitter = xr.DataArray(1 + 3e-7 * np.arange(3), dims="algorithm")
    results.runs["train_error"][:] = results.runs["train_error"].isel(algorithm=[0]).values
    results.runs["train_error"][:] = results.runs["train_error"] * jitter
    ranking = Analysis(results).ranking("train_error", "")
    assert "tie on every problem" in ranking.note
    assert (ranking.order["mean_rank"] == 2).all() and (ranking.pairs["ties"] == 12).all()


def test_failed_runs_count_as_the_worst_everywhere(invent, fail):
    results = invent()
    fail(results, algorithm="a", seed=[0, 1, 2])
    analysis = Analysis(results)
    last = analysis.ranking("train_error", "").order.iloc[-1]
    assert last[["algorithm", "mean_rank", "failed_runs"]].tolist() == ["a", 3, 36]
    summary = analysis.tables["summary"].data.query("size == 'all' and algorithm == 'a'")
    medians = summary.set_index("measure")["median"]
    for measure, worst in ("gap", np.inf), ("cpu_seconds", np.inf), ("test_skill", -np.inf):
        assert medians[measure] == worst
    assert medians["saturation"] == pytest.approx(0.05, rel=0.1)
    assert analysis.tables["targets"].data.iloc[0, -1] <= 2 / 5
    assert len(analysis.tables["failures"].data) == 36


def test_a_problem_on_which_every_run_failed_stays_a_block(invent, fail):
    results = invent()
    fail(results, dataset="x")
    ranking = Analysis(results).ranking("train_error", "")
    assert ranking.problems == 12
    assert ranking.pairs.iloc[0][["wins", "ties"]].tolist() == [8, 4]


def test_one_against_each_rival_is_corrected_over_that_family_alone(invent):
    results = invent("abcde", dataset=["x", "y"])
    tables = {name: table.data for name, table in Analysis(results).tables.items()}
    own = tables["rivals"].query("measure == 'train_error' and algorithm == 'c'")
    assert own["against"].tolist() == list("abde") and own["wins"].tolist() == [0, 0, 8, 8]
    assert own["p_holm"].tolist() == [4 * 2 / 2**8] * 4
    assert tables["pairwise"]["p_holm"].isna().all()  # ten pairs need more problems


def test_times_from_different_machines_are_never_compared(invent):
    slower = {"of": {"algorithm": "a"}, "against": {"algorithm": "others"}, "above": 1}
    results = invent(claims=[{"says": "so", "measure": "cpu_seconds", **slower}])
    results.runs["machine"] = "algorithm", ["old", "old", "new"]
    analysis = Analysis(results)
    assert "cpu_seconds" not in {*analysis.tables["summary"].data["measure"]}
    assert "cpu_seconds" not in analysis.tables["medians"].data
    parts = analysis.verdicts[0].parts
    assert parts["verdict"].tolist() == ["supported", "inconclusive"]
    assert "different machines" in parts["note"][1]
    assert "cpu_seconds" in Analysis(results, algorithms=["a", "b"]).tables["medians"].data


def test_a_problems_marks_are_the_rank_sum_test_with_holms_correction(invent):
    results = invent("abc", 10, dataset=["x"])
    errors = results.runs["train_error"]
    errors *= np.random.default_rng(3).lognormal(0, 0.04, errors.shape)
    table = problem_table(Analysis(results).scores, "train_error", against="b")
    for values, (_, row) in zip(
        errors.data.reshape(4, 3, 10), table.groupby("problem"), strict=True
    ):
        p = np.array([stats.mannwhitneyu(values[n], values[1]).pvalue for n in (0, 2)])
        differs = (p < 0.05) & (p.min() < 0.025)
        marks = np.where(differs, ["+", "−"], "≈").tolist()
        assert row["mark"].data[0].tolist() == [marks[0], "", marks[1]]
        assert row["best"].data[0].argmax() == np.median(values, axis=1).argmin()
    assert {*table["mark"].data.flat} == {"", "+", "−", "≈"}
    few = problem_table(Analysis(invent(seeds=3)).scores, "train_error", against="b")
    assert {*few["mark"].data.flat} == {""}
