"""Ren's experiment: record a random map's behaviour, learn a map from it, and compare the two."""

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


def random_map(size: int, density: float, number: int, *more: Any) -> Floats:
    """A random sparse map without self-loops, seeded by all of the arguments.

    Ren's eq. 8 gives the count of edges. Their absolute weights are uniform from 0.05 to 1.
    """
    rng = Random.seeded("map", size, float(density), number, *more)
    places = np.flatnonzero(~np.eye(size, dtype=bool))
    count = max(1, round(density * len(places)))
    strengths = 1 - (1 - EDGE_THRESHOLD) * rng.uniforms(count).astype(np.float64)
    weights = np.zeros((size, size))
    weights.flat[places[rng.permutation(len(places))[:count]]] = np.where(
        rng.uniforms(count) < 0.5, -strengths, strengths
    )
    return weights


def true_weights(size: int, density: float, number: int, order: int, bias: bool) -> Floats:
    """A random map for each lag, and a bias that is uniform within ±1, as (feature, target)."""
    rows = [random_map(size, density, number)]
    rows += [random_map(size, density, number, lag) for lag in range(2, order + 1)]
    if bias:
        rows.append(2 * Random.seeded("bias", rows[0]).uniforms(size).astype(np.float64) - 1)
    return np.vstack(rows)


def simulate(
    weights: Floats, inference: Inference, starts: Trajectories, steps: int
) -> Trajectories:
    """`starts` and the `steps` states that follow them, with the same bits on every CPU."""
    order, count, size = starts.shape
    states, constant = list(starts), np.ones((count, len(weights) - order * size))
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

    The map and its starts depend on neither the noise nor the prior, so those pair up.
    """
    inference = Inference(model["rule"], model["transfer"], model["steepness"])
    order = model["order"]
    truth = true_weights(map_size, density, map, order, model["bias"])

    def from_random_starts(rng: Random) -> Trajectories:
        uniform = rng.uniforms(order * starts * map_size).astype(np.float64)
        first = inference.floor + (1 - inference.floor) * uniform.reshape(order, starts, map_size)
        return simulate(truth, inference, first, steps)

    def observe(part: str) -> Trajectories:
        rng = Random.seeded(part, truth)
        states = from_random_starts(rng)
        if records == "steady":
            states = _steady_states(truth, inference, states[-order:])
        return states + noise * rng.normals(states.size).reshape(states.shape)

    observed = observe("train")
    (inputs, targets), test = _transitions(observed, order), _transitions(observe("test"), order)
    knowledge = _prior_knowledge(prior, truth, expert_noise)
    problem = transition_problem(inputs, targets, test=test, **model, **knowledge)
    fresh = from_random_starts(Random.seeded("fresh", truth))
    return map_case(
        problem,
        arrays=map_arrays("true_", truth, order),
        hidden={"truth": truth, "observed": observed, "fresh": fresh, "prior": prior},
    )


def score_recovery(case: Case, run: Outputs) -> Outputs:
    """How near the learned map is to the true one, in its weights, behaviour and edges."""
    problem, truth, weights = case.task.problem, case.hidden["truth"], feature_weights(run)

    def residuals(states: Trajectories) -> Trajectories:
        """The learned map's states, simulated from the same starts, less the given ones."""
        order = problem.order
        simulated = simulate(weights, problem.inference, states[:order], len(states) - order)
        return (simulated - states)[order:]

    differences = (weights - truth)[np.eye(len(truth), problem.n_concepts) == 0]
    scores = {
        "model_error": float(np.sum(differences**2) / truth.size),  # eq. 9
        "weight_error": float(np.mean(np.abs(differences))),
        "data_error": float(np.mean(residuals(case.hidden["observed"]) ** 2)),
        "free_run_error": float(np.mean(np.abs(residuals(case.hidden["fresh"])))),
    }
    if case.hidden["prior"] != "none":  # the learner was told the edges
        return scores
    edges, found = (edge_strengths(split_weights(one, problem.order)) for one in (truth, weights))
    return scores | {"ss_mean": ss_mean(edges, found)} | ranking_scores(edges, edge_strengths(run))


def _transitions(states: Trajectories, order: int) -> tuple[Floats, Floats]:
    """Trajectories as inputs (the earlier states, latest first) and targets, start by start."""
    by_start, size = states.transpose(1, 0, 2), states.shape[2]
    earlier = [by_start[:, order - lag : len(states) - lag] for lag in range(1, order + 1)]
    inputs = np.concatenate(earlier, axis=2)
    return inputs.reshape(-1, order * size), by_start[:, order:].reshape(-1, size)


def _prior_knowledge(prior: str, truth: Floats, expert_noise: float) -> dict[str, Any]:
    """The bounds and the start that a learner is given."""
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
    """Simulate until the states settle, and give the last transition of each start that did."""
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
