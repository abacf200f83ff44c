"""A problem: an inference rule, a loss, and a lower and an upper bound for every weight."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError, check_choice
from fcmlab.fingerprints import digest
from fcmlab.kernels.arithmetic.algebra import table
from fcmlab.kernels.inference import Inference, Loss, SmoothTransfer
from fcmlab.kernels.jit.calling import Kernel
from fcmlab.kernels.jit.compiling import Matrix, Table, Vector32, off_the_clock
from fcmlab.kernels.one_step import one_step_kernel
from fcmlab.kernels.samples import Samples
from fcmlab.kernels.steady import Goal
from fcmlab.kernels.transitions import Transitions, predict
from fcmlab.problems.ledger import Ledger
from fcmlab.problems.objective import Objective
from fcmlab.problems.offers import ONE_STEP, STEADY
from fcmlab.problems.space import Space


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Problem:
    """Holds `train` transitions, or for control a `goal`. Matrices are [source, target]."""

    inference: Inference
    lower: Table
    upper: Table
    concepts: tuple[str, ...]
    loss: Loss = "squared"
    start: Table | None = None
    train: Transitions | None = None
    test: Transitions | None = None
    goal: Goal | None = None

    def __post_init__(self) -> None:
        check_choice("loss", self.loss, Loss)
        if self.inference.transfer not in get_args(SmoothTransfer):
            raise InputError(
                f"a {self.inference.transfer} map cannot be learned; use sigmoid or tanh"
            )
        if not len(self.space.lower):
            raise InputError(
                "every weight is pinned, so there is nothing to learn; widen the bounds"
            )

    def __repr__(self) -> str:
        data = f"{len(self.train)} training transitions" if self.train else "a steady-state goal"
        return f"<Problem: {self.size} concepts, {data}>"

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def size(self) -> int:
        return len(self.lower)

    @property
    def offers(self) -> frozenset[str]:
        return STEADY if self.goal else ONE_STEP

    @property
    def cost(self) -> float:
        """Rough seconds per evaluation, for planning."""
        edges = np.count_nonzero(self.upper > self.lower)
        if self.train is None:
            return float(1e-6 + 2e-8 * self.size * (self.size + 20))
        return float(2e-7 + 1e-9 * edges + 1.2e-11 * len(self.train) * (edges + 16 * self.size))

    @cached_property
    def digest(self) -> str:
        """Of all that a learner can see, and so of neither names nor test data."""
        rule = self.inference.rule, self.inference.transfer, float(self.inference.steepness)
        return digest(rule, self.loss, self.lower, self.upper, self.start, vars(self._data))

    def predict(self, states: ArrayLike, weights: ArrayLike) -> Matrix:
        return predict(states, weights, self.inference)

    def errors(self, weights: ArrayLike) -> tuple[float, float]:
        """The training and the test error in float64; NaN without test data."""
        weights = table(weights)
        if self.goal:
            return self.goal.error(weights, self.inference), np.nan
        train, test = (
            part.error(weights, self.inference, self.loss) if part else np.nan
            for part in (self.train, self.test)
        )
        return train, test

    def plain_errors(self, weights: ArrayLike) -> tuple[float, float]:
        """The same as `errors` from the formula in NumPy, sharing no code with it."""
        weights = table(weights)
        if self.goal:
            return self.goal.plain_error(weights, self.inference), np.nan
        train, test = (
            self.loss_of(self.inference.step(part.inputs, weights) - part.targets)
            if part
            else np.nan
            for part in (self.train, self.test)
        )
        return train, test

    def loss_of(self, misses: Matrix) -> float:
        return float(np.mean(np.abs(misses) if self.loss == "absolute" else misses * misses))

    def objective(self, ledger: Ledger, limit: int, start: Vector32 | None) -> Objective:
        facts = {"inference": self.inference, "train": self._data}
        return Objective.over(self.space, self._kernel, ledger, limit, start, **facts)

    @cached_property
    def space(self) -> Space:
        return Space(self.lower, self.upper, self.inference.memory)

    @property
    def _data(self) -> Transitions | Goal | None:
        return self.goal or self.train

    @cached_property
    def _kernel(self) -> Kernel:
        with off_the_clock():  # done once for all the runs on this problem
            if self.goal:
                return self.goal.kernel(self.inference)
            assert self.train is not None
            reach = np.maximum(np.abs(self.lower), np.abs(self.upper))
            return one_step_kernel(Samples.pack(self.train, self.inference, self.loss, reach))
