"""Ren's experiment: record a random map's behaviour, learn a map from it, and compare the two."""

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.inference import Inference
from fcmlab.kernels.jit.compiling import Matrix
from fcmlab.kernels.steady import STEPS, TOLERANCE
from fcmlab.kernels.transitions import predict
from fcmlab.kinds.case import SQUARE, Case, baselines
from fcmlab.kinds.edge_scores import EDGE, off_diagonal, ranking_scores, ss_mean
from fcmlab.kinds.registry import Prior, RecoveryStudy
from fcmlab.problems.priors import signs_of
from fcmlab.problems.transitions import transition_problem

Runs = Floats  # (step, start, concept)


def random_map(size: int, density: float, number: int) -> Matrix:
    """Ren's eq. 8 gives the count of edges. Their magnitudes are uniform from 0.05 to 1."""
    rng = Random.seeded("map", size, float(density), number)
    places = np.flatnonzero(~np.eye(size, dtype=bool))
    count = max(1, round(density * len(places)))
    magnitudes = 1 - (1 - EDGE) * rng.uniforms(count).astype(np.float64)
    weights = np.zeros((size, size))
    weights.flat[places[rng.permutation(len(places))[:count]]] = np.where(
        rng.uniforms(count) < 0.5, -magnitudes, magnitudes
    )
    return weights


def free_runs(weights: Matrix, inference: Inference, starts: Matrix, steps: int) -> Runs:
    states = [starts]
    for _ in range(steps):
        states.append(predict(states[-1], weights, inference))
    return np.array(states)


class RecoveryCase(Case):
    def measure(self, weights: Matrix, refit_weights: Matrix | None = None) -> dict[str, float]:
        truth = self.arrays["true_weights"][1]
        observed, fresh = self.hidden["observed"], self.hidden["fresh"]
        misses = off_diagonal(weights - truth)
        # With a prior the learner is told the edges, so finding them is no feat.
        edges = truth if self.hidden["blind"] else np.zeros_like(truth)
        return {
            "model_error": float(np.sum(misses**2) / truth.size),  # eq. 9
            "weight_error": float(np.mean(np.abs(misses))),
            "data_error": float(np.mean(self._strays(weights, observed) ** 2)),
            "free_run_error": float(np.mean(np.abs(self._strays(weights, fresh)))),
            "ss_mean": ss_mean(edges, weights),
            **ranking_scores(edges, weights),
        }

    def _strays(self, weights: Matrix, runs: Runs) -> Runs:
        """How far the map's own runs, from the same starts, are from `runs`."""
        return (free_runs(weights, self.problem.inference, runs[0], len(runs) - 1) - runs)[1:]


def recovery_case(
    study: RecoveryStudy, map_size: int, density: float, noise: float, prior: Prior, map: int
) -> Case:
    """The map and its starts depend on neither the noise nor the prior, so those pair up."""
    inference = Inference(study.rule, study.transfer, study.steepness)
    truth = random_map(map_size, density, map)

    def runs_from(rng: Random) -> Runs:
        shares = rng.uniforms(study.starts * map_size).astype(np.float64).reshape(-1, map_size)
        starts = inference.floor + (1 - inference.floor) * shares
        return free_runs(truth, inference, starts, study.steps)

    def observe(part: str) -> Runs:
        rng = Random.seeded(part, truth)
        runs = runs_from(rng)
        if study.records == "steady":
            runs = _steady(truth, inference, runs[-1])
        return runs + noise * rng.normals(runs.size).reshape(runs.shape)

    def pairs(runs: Runs) -> tuple[Matrix, Matrix]:
        by_start = runs.transpose(1, 0, 2)
        return by_start[:, :-1].reshape(-1, map_size), by_start[:, 1:].reshape(-1, map_size)

    lower, upper, start = np.full_like(truth, -1), np.full_like(truth, 1), None
    if prior == "structure":
        lower, upper = lower * (truth != 0), upper * (truth != 0)
    elif prior == "expert":
        lower, upper = signs_of(truth)
        slips = Random.seeded("expert", truth).normals(truth.size).reshape(truth.shape)
        guess = np.clip(np.abs(truth) + study.expert_noise * slips, EDGE, 1)
        start = np.sign(truth) * guess

    observed = observe("train")
    problem = transition_problem(
        *pairs(observed),
        **study.learning(),
        lower=lower,
        upper=upper,
        start=start,
        test=pairs(observe("test")),
    )
    fresh = runs_from(Random.seeded("fresh", truth))
    return RecoveryCase(
        problem=problem,
        facts=baselines(problem),
        arrays={"true_weights": (SQUARE, truth)},
        hidden={"observed": observed, "fresh": fresh, "blind": np.array(prior == "none")},
    )


def _steady(weights: Matrix, inference: Inference, states: Matrix) -> Runs:
    """Each steady state, twice over. Starts that never settle are left out."""
    for _ in range(STEPS):
        before, states = states, predict(states, weights, inference)
        settled = np.abs(states - before).max(axis=1) <= TOLERANCE
        if settled.all():
            break
    if not settled.any():
        remedy = "lower the steepness, or use `records: transient`"
        raise InputError(f"the random map reaches no steady state in {STEPS} steps; {remedy}")
    return np.array([before[settled], states[settled]])
