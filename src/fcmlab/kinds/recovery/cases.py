"""Building and scoring one problem of a recovery study, after Ren's experiment.

A random map is simulated, a map is learned from the recorded states, and the two are compared.
"""

from typing import Any

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.kernels.arithmetic.random import Random
from fcmlab.kernels.inference import Inference
from fcmlab.kernels.steady import STEPS, TOLERANCE
from fcmlab.kernels.transitions import predict
from fcmlab.kinds.edge_scores import EDGE_THRESHOLD, edge_strengths, ss_mean
from fcmlab.kinds.map_case import map_arrays, map_case
from fcmlab.kinds.map_task import feature_weights, split_weights
from fcmlab.kinds.protocol import Case
from fcmlab.kinds.task import Outputs
from fcmlab.maps.edge_ranking import ranking_scores
from fcmlab.problems.priors import sign_bounds
from fcmlab.problems.transitions import transition_problem

Trajectories = Floats  # (step, start, concept); the first `order` steps are the starts


def random_map(size: int, density: float, number: int, *more_seeds: Any) -> Floats:
    """The (source, target) weights of a random map without self-loops, seeded by all arguments.

    `density` is the fraction of possible edges that exist (Ren's eq. 8), and `number` tells apart
    maps of one size and density. Signs are random, and absolute weights uniform from 0.05 to 1.
    """
    rng = Random.seeded("map", size, float(density), number, *more_seeds)
    places = np.flatnonzero(~np.eye(size, dtype=bool))
    count = max(1, round(density * len(places)))
    strengths = 1 - (1 - EDGE_THRESHOLD) * rng.uniforms(count).astype(np.float64)
    negative = rng.uniforms(count) < 0.5
    edges = places[rng.permutation(len(places))[:count]]
    weights = np.zeros((size, size))
    weights.flat[edges] = np.where(negative, -strengths, strengths)
    return weights


def true_weights(size: int, density: float, number: int, order: int, bias: bool) -> Floats:
    """The (feature, target) weights to recover: a `random_map` for each lag, and any bias.

    The bias is uniform within ±1.
    """
    rows = [random_map(size, density, number)]
    rows += [random_map(size, density, number, lag) for lag in range(2, order + 1)]
    if bias:
        rows.append(2 * Random.seeded("bias", rows[0]).uniforms(size).astype(np.float64) - 1)
    return np.vstack(rows)


def simulate(
    weights: Floats, inference: Inference, starts: Trajectories, steps: int
) -> Trajectories:
    """Run the map for `steps` steps, and return `starts` followed by the new states.

    Both are (step, start, concept), and `starts` has one step for each lag of the (feature, target)
    `weights`. The result has the same bits on every CPU.
    """
    order, count, size = starts.shape
    states = list(starts)
    constant = np.ones((count, len(weights) - order * size))  # one column with a bias, else none
    for _ in range(steps):
        features = np.hstack([*reversed(states[-order:]), constant])
        states.append(predict(features, weights, inference))
    return np.array(states)


def recovery_case(
    model: dict[str, Any],
    *,
    map_size: int,
    density: float,
    noise: float,
    prior: str,
    map: int,
    records: str,
    starts: int,
    steps: int,
    expert_noise: float,
) -> Case:
    """Simulate a random map, and make the case of learning it back from noisy records.

    `model` is as from `MapKind.model`. The arguments from `map_size` to `map` (the random map's
    number) are a point of `RecoveryStudy.axes`, and the rest are that study's keys. The map and its
    starts depend on neither the noise nor the prior, so cases that differ only in those can be
    compared in pairs.
    """
    inference = Inference(model["rule"], model["transfer"], model["steepness"])
    order = model["order"]
    truth = true_weights(map_size, density, map, order, model["bias"])

    def simulate_from_random_starts(rng: Random) -> Trajectories:
        """The true map's states, without noise, from starts that `rng` draws uniformly."""
        uniform = rng.uniforms(order * starts * map_size).astype(np.float64)
        first = inference.floor + (1 - inference.floor) * uniform.reshape(order, starts, map_size)
        return simulate(truth, inference, first, steps)

    def record_states(part: str) -> Trajectories:
        """The noisy records of the "train" or the "test" part, each of which has its own seed."""
        rng = Random.seeded(part, truth)
        states = simulate_from_random_starts(rng)
        if records == "steady":
            states = _steady_states(truth, inference, states[-order:])
        return states + noise * rng.normals(states.size).reshape(states.shape)

    observed = record_states("train")
    inputs, targets = _inputs_and_targets(observed, order)
    test = _inputs_and_targets(record_states("test"), order)
    knowledge = _prior_knowledge(prior, truth, expert_noise)
    problem = transition_problem(inputs, targets, test=test, **model, **knowledge)
    fresh = simulate_from_random_starts(Random.seeded("fresh", truth))
    return map_case(
        problem,
        arrays=map_arrays("true_", truth, order),
        hidden={"truth": truth, "observed": observed, "fresh": fresh, "prior": prior},
    )


def score_recovery(case: Case, run: Outputs) -> Outputs:
    """A run's measures of how near its map is to the true one, in weights, behaviour and edges.

    The edges are scored only if the learner was given no prior.
    """
    problem = case.task.problem
    truth = case.hidden["truth"]
    weights = feature_weights(run)

    def residuals(states: Trajectories) -> Trajectories:
        """The learned map's states minus `states`, when simulated from the first of `states`.

        The starting steps are left out.
        """
        order = problem.order
        simulated = simulate(weights, problem.inference, states[:order], len(states) - order)
        return (simulated - states)[order:]

    is_self_loop = np.eye(len(truth), problem.n_concepts, dtype=bool)
    differences = (weights - truth)[~is_self_loop]
    scores = {
        "model_error": float(np.sum(differences**2) / truth.size),  # eq. 9
        "weight_error": float(np.mean(np.abs(differences))),
        "data_error": float(np.mean(residuals(case.hidden["observed"]) ** 2)),
        "free_run_error": float(np.mean(np.abs(residuals(case.hidden["fresh"])))),
    }
    if case.hidden["prior"] != "none":  # the learner was told the edges
        return scores
    edges = edge_strengths(split_weights(truth, problem.order))
    found = edge_strengths(split_weights(weights, problem.order))
    return scores | {"ss_mean": ss_mean(edges, found)} | ranking_scores(edges, edge_strengths(run))


def _inputs_and_targets(states: Trajectories, order: int) -> tuple[Floats, Floats]:
    """The transitions in `states`: inputs as (sample, feature), and targets as (sample, concept).

    An input holds the `order` earlier states, latest first. The samples of each start are adjacent.
    """
    by_start, size = states.transpose(1, 0, 2), states.shape[2]
    earlier = [by_start[:, order - lag : len(states) - lag] for lag in range(1, order + 1)]
    inputs = np.concatenate(earlier, axis=2)
    return inputs.reshape(-1, order * size), by_start[:, order:].reshape(-1, size)


def _prior_knowledge(prior: str, truth: Floats, expert_noise: float) -> dict[str, Any]:
    """What `prior` tells a learner, as any of the keywords `lower`, `upper` and `start`.

    "structure" tells which edges exist. "expert" also tells their signs, and a noisy guess of their
    weights.
    """
    if prior == "none":
        return {}
    if prior == "structure":
        upper = np.where(truth != 0, 1.0, 0.0)
        return {"lower": -upper, "upper": upper}
    lower, upper = sign_bounds(truth)
    errors = Random.seeded("expert", truth).normals(truth.size).reshape(truth.shape)
    guess = np.clip(np.abs(truth) + expert_noise * errors, EDGE_THRESHOLD, 1)
    return {"lower": lower, "upper": upper, "start": np.sign(truth) * guess}


def _steady_states(weights: Floats, inference: Inference, states: Trajectories) -> Trajectories:
    """Simulate on from `states` until they settle, and return the last `order` + 1 steps.

    `order` is the length of `states`. Starts that do not settle are dropped, and if none settles,
    an `InputError` is raised.
    """
    order = len(states)
    for _ in range(STEPS):
        states = simulate(weights, inference, states[-order:], 1)
        settled = np.abs(np.diff(states, axis=0)).max(axis=(0, 2)) <= TOLERANCE
        if settled.all():
            break
    if not settled.any():
        remedy = "lower the steepness, or use `records: transient`"
        raise InputError(f"the random map reaches no steady state in {STEPS} steps; {remedy}")
    return states[:, settled]
