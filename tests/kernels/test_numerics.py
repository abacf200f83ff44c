"""The portable arithmetic, against NumPy, SciPy and published values."""

import numba
import numpy as np
import pytest
from scipy import optimize, stats

from fcmlab.fingerprints import digest
from fcmlab.kernels.arithmetic.algebra import first_equal_rows, regress
from fcmlab.kernels.arithmetic.elementary import exp, log, sine
from fcmlab.kernels.arithmetic.products import matmul
from fcmlab.kernels.arithmetic.quadratic import minimise_columns
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.problems.checkpoints import checkpoints


@pytest.mark.parametrize(
    ("ours", "theirs", "values"),
    [
        (exp, np.exp, np.linspace(-700, 700, 20_001)),
        (log, np.log, np.geomspace(1e-300, 1e300, 20_000)),
        (log, np.log, np.linspace(0.5, 2, 1000)),
        (sine, np.sin, np.linspace(-np.pi / 2, np.pi / 2, 1000)),
    ],
)
def test_elementary_functions(ours, theirs, values):
    found = numba.njit(lambda xs: [ours(x) for x in xs])(values)
    np.testing.assert_allclose(found, theirs(values), rtol=2e-15)


def test_the_generator_is_splitmix64():
    rng = Random.of(counter=np.array([1234567], np.uint64))
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [rng.uniform() for _ in published] == [(word >> 11) / 2**53 for word in published]


def test_draws_have_their_distributions():
    rng = Random.seeded(0)
    uniforms, normals = rng.uniforms(200_001), rng.normals(200_000)
    assert stats.kstest(uniforms, "uniform").pvalue > 0.01
    assert stats.kstest(normals, "norm").pvalue > 0.01
    assert abs(np.corrcoef(uniforms[1:], uniforms[:-1])[0, 1]) < 0.01
    _, counts = np.unique([rng.permutation(4) for _ in range(4800)], axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.01


def test_linear_algebra_matches_numpy():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(50, 7)), rng.normal(size=(50, 3))
    np.testing.assert_allclose(matmul(a.T, b), a.T @ b, atol=1e-12)
    np.testing.assert_allclose(regress(a, b), np.linalg.lstsq(a, b)[0], atol=1e-9)
    collinear = np.column_stack([a, a[:, 0], np.zeros(50)])
    np.testing.assert_allclose(collinear @ regress(collinear, b), a @ regress(a, b), atol=1e-7)


def test_equal_rows_are_found():
    rows = np.random.default_rng(0).integers(-1, 2, (500, 3)) * np.resize([1.0, -1.0], (500, 1))
    expected = [(rows == row).all(axis=1).argmax() for row in rows]
    assert first_equal_rows(rows).tolist() == expected
    assert first_equal_rows(np.tile(rows, (50, 1))).tolist() == expected * 50  # several pieces
    assert first_equal_rows(np.unique(rows + 0.0, axis=0)).tolist() == list(range(27))


@pytest.mark.parametrize("samples", [5, 60])
@pytest.mark.parametrize("seed", range(5))
def test_bounded_quadratics_match_scipy(seed, samples):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(size=(samples, 12)), 3 * rng.normal(size=(samples, 1))
    lower, upper = -rng.uniform(size=(12, 1)), rng.uniform(size=(12, 1))
    x = minimise_columns(-a.T @ b, a.T @ a + 1e-10 * np.eye(12), 0 * lower, lower, upper, 0.0)
    best = optimize.lsq_linear(a, b[:, 0], (lower[:, 0], upper[:, 0]), method="bvls").cost
    assert np.sum((a @ x - b) ** 2) / 2 == pytest.approx(best, rel=1e-7, abs=1e-8)


@pytest.mark.parametrize("budget", [1, 2, 49, 20_000, 10**12])
def test_checkpoints_span_the_budget(budget):
    marks = checkpoints(budget)
    assert (marks[0], marks[-1]) == (1, budget)
    assert len(marks) <= 50
    assert (np.diff(marks) > 0).all()


def test_digests_tell_structure_apart():
    values = [("ab", "c"), ("a", "bc"), (["a"], "bc"), (1,), (1.0,), ("1",), (None,), ((),)]
    values += [(np.zeros((2, 3)),), (np.zeros((3, 2)),)]
    assert len({digest(*value) for value in values}) == len(values)
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": np.int64(1)})
