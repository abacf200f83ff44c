"""Runs that are scored and checked together get the answers that each would get alone."""

from importlib import import_module

import numpy as np
import pytest

import fcmlab
from fcmlab.kernels.arithmetic.algebra import regress
from fcmlab.kernels.arithmetic.products import matmul
from fcmlab.kernels.inference import Inference
from fcmlab.kernels.jit import threads
from fcmlab.kernels.read_out import ReadOut
from fcmlab.kernels.transitions import predict
from fcmlab.kinds.map_task import MapTask, split_weights
from fcmlab.kinds.registry import KINDS, built_in_kind
from fcmlab.kinds.series.kind import SeriesStudy
from fcmlab.kinds.task import unstack
from fcmlab.study.storage.blocks import BLOCK_VALUES
from fcmlab.study.storage.run_batches import run_batches


def random_runs(problem, count):
    """The stacked outputs of runs that ended on random weights."""
    runs = []
    shape = count, *problem.lower.shape
    for weights in np.random.default_rng(0).uniform(problem.lower, problem.upper, shape):
        train, test = problem.errors(weights)
        errors = {"train_error": train, "test_error": test}
        runs.append(split_weights(weights, problem.order) | errors)
    return {name: np.array([run[name] for run in runs]) for name in runs[0]}


def series_case(study):
    return study.case(dataset="synth3", map_size=4, dimensionality=2)


@pytest.mark.parametrize("rule", ["kosko", "modified", "rescaled"])
@pytest.mark.parametrize(
    ("concepts", "features", "covariates", "n_train", "n_test", "transfer"),
    [
        (1, 1, 1, 3, 1, "sigmoid"),
        (4, 4, 3, 32, 32, "tanh"),
        (5, 11, 3, 65, 30, "sigmoid"),
        (27, 27, 4, 301, 97, "sigmoid"),
        (70, 141, 2, 50, 200, "tanh"),
    ],
)
def test_the_read_out_has_the_bits_of_its_three_steps(
    rule, concepts, features, covariates, n_train, n_test, transfer
):
    rng, inference = np.random.default_rng(concepts), Inference(rule, transfer, 2.0)
    inputs = rng.uniform(size=(n_train + n_test, features))
    others, targets = rng.normal(size=(len(inputs), covariates)), rng.normal(size=len(inputs))
    maps = rng.uniform(-1, 1, (3, features, concepts))
    maps[1] = 0  # its predictions are collinear under Kosko's rule
    found = ReadOut(inputs, others, targets, n_train, inference, 0.01).test_residuals(maps)

    for weights, residuals in zip(maps, found, strict=True):
        design = np.hstack([predict(inputs, weights, inference), others])
        train, test = design[:n_train], design[n_train:]
        stepwise = matmul(test, regress(train, targets[:n_train], 0.01))
        np.testing.assert_array_equal(residuals, stepwise - targets[n_train:])
        gram = train.T @ train + 0.01 * np.eye(train.shape[1])
        by_numpy = test @ np.linalg.solve(gram, train.T @ targets[:n_train])
        np.testing.assert_allclose(residuals, by_numpy - targets[n_train:], atol=1e-4)


def test_the_read_out_refuses_weights_of_another_shape():
    read_out = ReadOut(np.ones((9, 3)), np.ones((9, 1)), np.ones(9), 6, Inference(), 0.1)
    for shape in ((1, 4, 3), (1, 3, 4)):
        with pytest.raises(ValueError, match="do not fit"):
            read_out.test_residuals(np.zeros(shape))


def test_series_runs_score_alike_together_on_threads_and_alone(monkeypatch):
    study = SeriesStudy(datasets=["synth3"], order=2, bias=True)
    case = series_case(study)
    runs = random_runs(case.problem, 7)
    alone = [study.score(case, run) for run in unstack(runs)]
    assert len({scores["test_rmse"] for scores in alone}) == 7
    assert study.score_many(case, runs) == alone
    monkeypatch.setattr(threads, "WORTH_THREADS", 0)
    monkeypatch.setattr(threads, "granted_cores", lambda: 3)
    assert study.score_many(case, runs) == alone


@pytest.mark.parametrize(
    "model",
    [{}, {"loss": "absolute", "rule": "rescaled", "order": 2, "bias": True}, {"free_run": 3}],
)
def test_each_fault_is_laid_on_its_own_run(model):
    task = series_case(SeriesStudy(datasets=["synth3"], **model)).task
    runs = random_runs(task.problem, 200)
    runs["train_error"][3] *= 1 + 1e-6
    runs["test_error"][199] = np.nan
    runs.get("lagged_weights", runs["weights"])[100] = 1.5
    faults = task.faults_of_many(runs)
    assert [position for position, found in enumerate(faults) if found] == [3, 100, 199]
    assert faults[3] == ["train_error is not that of the stored weights"]
    assert faults[199] == ["test_error is not that of the stored weights"]
    assert faults[100][0] == "weights lie outside their bounds"
    assert faults == [task.faults(run) for run in unstack(runs)]


def test_a_subclass_that_overrides_the_method_for_one_run_is_heeded():
    class WithLargest(SeriesStudy):
        def score(self, case, run):
            return super().score(case, run) | {"largest": run["weights"].max()}

    class Strict(MapTask):
        def faults(self, run):
            return [*super().faults(run), "too plain"]

    study = WithLargest(datasets=["synth3"])
    case = series_case(study)
    runs = random_runs(case.problem, 2)
    largest = [scores["largest"] for scores in study.score_many(case, runs)]
    assert largest == runs["weights"].max(axis=(1, 2)).tolist()
    assert Strict(case.problem).faults_of_many(runs) == [["too plain"]] * 2


def test_a_problem_without_test_data_is_checked_on_its_training_error():
    task = MapTask(fcmlab.transition_problem([[0.0, 1.0]], [[0.5, 0.25]], "kosko"))
    runs = {"weights": np.zeros((2, 2, 2)), "train_error": np.array([0.25**2 / 2, 0.0])}
    assert task.faults_of_many(runs) == [[], ["train_error is not that of the stored weights"]]


@pytest.mark.parametrize("runs_per_batch", [1, 3, 10, 100])
def test_batches_hold_each_finished_run_once(runs_per_batch):
    finished = np.random.default_rng(0).uniform(size=(4, 5)) < 0.6
    finished[2] = False
    numbers = np.arange(20.0).reshape(4, 5)
    layout = {"number": {}, "absent": {"value": BLOCK_VALUES // runs_per_batch}}

    def read(name, part):
        return numbers[part] if name == "number" else None

    batches = list(run_batches(finished, layout, read))
    assert [cell for batch in batches for cell in batch.cells] == np.argwhere(finished).tolist()
    for cells, outputs in batches:
        assert outputs["number"].tolist() == [5 * algorithm + seed for algorithm, seed in cells]
        assert 0 < outputs["absent"].size <= BLOCK_VALUES and np.isnan(outputs["absent"]).all()


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_says_truly_whether_it_has_tables(name):
    figures = import_module(f"fcmlab.kinds.{name}.figures")
    assert built_in_kind(name).has_tables == hasattr(figures, "tables")
