"""Recorded steps of a system, and their float64 error with the same bits on every CPU."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.kernels.algebra import table
from fcmlab.kernels.compiling import Matrix, Table, Vector, compiled, jitable
from fcmlab.kernels.elementary import exp
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.structs import Struct


@dataclass(frozen=True, eq=False)
class Transitions:
    """States and the states that followed them, each (sample, concept)."""

    inputs: Table
    targets: Table

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, samples: slice) -> "Transitions":
        return Transitions(self.inputs[samples], self.targets[samples])

    def error(self, weights: Table, inference: Inference, loss: Loss) -> float:
        rule = rule_of(inference)
        total = _summed_error(self.inputs, self.targets, table(weights), rule, loss == "absolute")
        return total / self.targets.size


class Rule(Struct):
    """An inference as compiled code takes it."""

    rescaled: bool
    memory: float
    steepness: float
    floor: float


def rule_of(inference: Inference, memory: bool = True) -> Rule:
    return Rule.of(
        rescaled=inference.rule == "rescaled",
        memory=inference.memory * memory,
        steepness=inference.steepness,
        floor=inference.floor,
    )


def predict(states: ArrayLike, weights: ArrayLike, inference: Inference) -> Matrix:
    """The state after each of `states`."""
    states = table(states)
    rows = states.reshape(-1, states.shape[-1])
    return _predict(rows, table(weights), rule_of(inference)).reshape(states.shape)


@jitable
def signal(value: float, rule: Rule) -> float:
    return 2 * value - 1 if rule.rescaled else value


@jitable
def activation(net: float, own: float, rule: Rule) -> float:
    """A concept's next value from its net input and its own. tanh(u) is 2 sigmoid(2u) - 1."""
    span = 1 - rule.floor
    net += rule.memory * signal(own, rule)
    return rule.floor + span / (1 + exp(-span * rule.steepness * net))


@jitable
def step(state: Vector, weights: Table, rule: Rule, following: Vector) -> None:
    """Write the state that follows `state`."""
    for t in range(len(following)):
        following[t] = 0.0
    for s in range(len(state)):
        sent = signal(state[s], rule)
        for t in range(len(following)):
            following[t] += sent * weights[s, t]
    for t in range(len(following)):
        following[t] = activation(following[t], state[t], rule)


@compiled
def _predict(states: Table, weights: Table, rule: Rule) -> Matrix:
    following = np.empty(states.shape)
    for n in range(len(states)):
        step(states[n], weights, rule, following[n])
    return following


@compiled
def _summed_error(
    inputs: Table, targets: Table, weights: Table, rule: Rule, absolute: bool
) -> float:
    following, sums = np.empty(len(weights)), np.zeros(len(weights))
    for n in range(len(inputs)):
        step(inputs[n], weights, rule, following)
        for t in range(len(sums)):
            miss = following[t] - targets[n, t]
            sums[t] += abs(miss) if absolute else miss * miss
    total = 0.0
    for t in range(len(sums)):
        total += sums[t]
    return total
