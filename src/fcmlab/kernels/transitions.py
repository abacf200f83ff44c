"""Recorded steps of a system, and their float64 error with the same bits on every CPU."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.kernels.arithmetic.algebra import table
from fcmlab.kernels.arithmetic.elementary import exp, fused
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector, compiled, jitable
from fcmlab.kernels.jit.lanes import fma, load, store
from fcmlab.kernels.jit.structs import Struct

BLOCK = 64  # states that go through a loop side by side
PIECE = 2**15  # values whose errors are held at once


@dataclass(frozen=True, eq=False)
class Transitions:
    """States and the states that followed them, each (sample, concept)."""

    inputs: Table
    targets: Table

    def __post_init__(self) -> None:
        self.inputs.flags.writeable = self.targets.flags.writeable = False  # runs share them

    def __reduce__(self) -> tuple[type, tuple[Table, Table]]:
        return Transitions, (self.inputs, self.targets)

    def __len__(self) -> int:
        return len(self.inputs)

    def error(self, weights: Table, inference: Inference, loss: Loss) -> float:
        rule, rows, total = rule_of(inference), max(PIECE // len(weights), BLOCK), 0.0
        for first in range(0, len(self), rows):
            misses = _predict(self.inputs[first : first + rows], table(weights), rule)
            misses -= self.targets[first : first + rows]
            total += (np.abs if loss == "absolute" else np.square)(misses, out=misses).sum()
        return float(total / self.targets.size)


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
    """A concept's next value from its net input and own signal. tanh(u) is 2 sigmoid(2u) - 1."""
    span = 1 - rule.floor
    net += rule.memory * own
    return rule.floor + span / (1 + exp(-span * rule.steepness * net))


@jitable
def step(state: Vector, weights: Table, rule: Rule, following: Vector) -> None:
    """Write the state that follows `state`."""
    for t in range(len(following)):
        following[t] = 0.0
    for s in range(len(state)):
        sent = signal(state[s], rule)
        for t in range(len(following)):
            following[t] = fused(sent, weights[s, t], following[t])
    for t in range(len(following)):
        following[t] = activation(following[t], signal(state[t], rule), rule)


@compiled
def _predict(states: Table, weights: Table, rule: Rule) -> Matrix:
    """`step` for a block of states side by side, with the same operations in the same order."""
    concepts, predicted = len(weights), np.empty(states.shape)
    signals, nets = np.zeros(concepts * BLOCK), np.empty(concepts * BLOCK)
    for first in range(0, len(states), BLOCK):
        count = min(BLOCK, len(states) - first)
        for n in range(count):
            for s in range(concepts):
                signals[s * BLOCK + n] = signal(states[first + n, s], rule)
        for t in range(concepts):
            net = load(signals, 0, BLOCK) * weights[0, t]
            for s in range(1, concepts):
                net = fma(load(signals, s * BLOCK, BLOCK), weights[s, t], net)
            store(nets, t * BLOCK, net)
        for i in range(len(nets)):
            nets[i] = activation(nets[i], signals[i], rule)
        for n in range(count):
            for t in range(concepts):
                predicted[first + n, t] = nets[t * BLOCK + n]
    return predicted
