"""A problem: an inference rule, a loss, and a lower and an upper bound for every weight."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError, check_choice
from fcmlab.fingerprints import digest
from fcmlab.kernels.arithmetic.algebra import as_float64
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.jit.calling import Kernel
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix, Vector32, untimed
from fcmlab.kernels.transitions import predict
from fcmlab.problems.objective import Objective
from fcmlab.problems.space import Space, check_weights
from fcmlab.problems.tracker import Tracker


class Criterion(Protocol):
    """What weights are judged on: recorded `Transitions`, or the `Goal` of a control problem."""

    order: int
    bias: bool
    free_run: int
    capabilities: frozenset[str]
    """What a learner can use beyond the error, as names from `capabilities.MEANINGS`."""
    content: dict[str, Any]
    """All its data that a learner can see, by name, for the problem's digest."""

    def error(self, weights: ConstMatrix, inference: Inference, loss: Loss) -> float:
        """The error of the weights in float64, with the same bits on every CPU."""

    def plain_error(self, weights: ConstMatrix, inference: Inference, loss: Loss) -> float:
        """`error` from the plain formula in NumPy, as a check on the compiled code."""

    def kernel(self, inference: Inference, loss: Loss, max_weights: ConstMatrix) -> Kernel:
        """The compiled error that searches call. `max_weights` holds each weight's largest size."""

    def cost(self, n_free: int) -> float:
        """Rough seconds per call of the kernel, for a map with `n_free` weights to learn."""


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Problem:
    """What there is to learn. `series_problem` and its like build one, and `learn` solves it.

    Weights and their bounds are (feature, target) matrices. The features are the concepts one step
    back, then two steps back and so on to `order`, and last, with `bias`, a constant 1.

    Attributes
    ----------
    inference : Inference
        The rule, the transfer and its steepness.
    lower, upper : array of shape (n_features, n_concepts)
        The bounds of each weight. Equal bounds pin it.
    concepts : tuple of str
    loss : {"squared", "absolute"}
    start : array of shape (n_features, n_concepts), or None
        The weights that learners start from.
    train, test : Transitions
        `test` may be None. For a control problem, `train` is its goal.

    Examples
    --------
    >>> import fcmlab
    >>> problem = fcmlab.transition_problem([[0.0, 1.0]], [[0.5, 0.5]], "kosko", bias=True)
    >>> problem.n_features, problem.n_concepts
    (3, 2)
    >>> problem.errors(np.zeros((3, 2)))
    (0.0, nan)
    """

    inference: Inference
    lower: ConstMatrix
    upper: ConstMatrix
    concepts: tuple[str, ...]
    loss: Loss = "squared"
    start: ConstMatrix | None = None
    train: Any  # a Criterion
    test: Any = None

    def __post_init__(self) -> None:
        check_choice("loss", self.loss, Loss)
        if not self.inference.is_smooth:
            raise InputError(
                f"a {self.inference.transfer} map cannot be learned; use sigmoid or tanh"
            )
        for matrix in (self.lower, self.upper, self.start):
            if matrix is not None:
                check_weights(matrix, (self.n_features, self.n_concepts))
        self._freeze()
        if not len(self.space.lower):
            raise InputError(
                "every weight is pinned, so there is nothing to learn; widen the bounds"
            )

    def __repr__(self) -> str:
        return f"<Problem: {self.n_concepts} concepts, trained on {self.train}>"

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone, without cached properties, as a kernel cannot be pickled."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore the fields, and make the unpickled matrices read-only again."""
        vars(self).update(state)
        self._freeze()

    @property
    def n_concepts(self) -> int:
        return len(self.concepts)

    @property
    def n_features(self) -> int:
        """The number of rows of the weights: `order` × `n_concepts`, and one more with `bias`."""
        return self.order * self.n_concepts + int(self.bias)

    @property
    def order(self) -> int:
        """How many earlier states the next one depends on."""
        return self._criterion.order

    @property
    def bias(self) -> bool:
        """Whether each concept has a constant term."""
        return self._criterion.bias

    @property
    def free_run(self) -> int:
        """Over how many steps of the map's own predictions the error is taken."""
        return self._criterion.free_run

    @property
    def capabilities(self) -> frozenset[str]:
        """What a learner can use beyond the error, such as "gradient" or "transitions"."""
        return self._criterion.capabilities

    @property
    def cost(self) -> float:
        """Rough seconds per evaluation, for planning."""
        return self._criterion.cost(len(self.space.lower))

    @cached_property
    def digest(self) -> str:
        """A hash of all that a learner can see, which leaves out names and test data."""
        rule = self.inference.rule, self.inference.transfer, float(self.inference.steepness)
        return digest(rule, self.loss, self.lower, self.upper, self.start, self._criterion.content)

    def predict(self, states: ArrayLike, weights: ArrayLike) -> Matrix:
        """The next state for each row of `states`, under (feature, target) `weights`.

        `states` has the columns of `train.inputs`. The constant column of a bias may be left out.
        """
        states = as_float64(states)
        if self.bias and states.shape[-1] == self.n_features - 1:
            states = np.insert(states, states.shape[-1], 1.0, axis=-1)
        return predict(states, self._check_shape(weights), self.inference)

    def errors(self, weights: ArrayLike) -> tuple[float, float]:
        """The training and the test error of (feature, target) `weights`, in float64.

        The test error is NaN without test data.
        """
        model = self._check_shape(weights), self.inference, self.loss
        return self._criterion.error(*model), self.test.error(*model) if self.test else np.nan

    def plain_errors(self, weights: ArrayLike) -> tuple[float, float]:
        """The same as `errors` from the formula in NumPy, as a check on the compiled code."""
        model = self._check_shape(weights), self.inference, self.loss
        test_error = self.test.plain_error(*model) if self.test else np.nan
        return self._criterion.plain_error(*model), test_error

    def objective(self, tracker: Tracker, limit: int, start: Vector32 | None) -> Objective:
        """The objective for one learner, which may run until `tracker` counts `limit` evaluations.

        `start` is the candidate that the learner should start from, if any.
        """

        return Objective.build(
            self.space, self._kernel, tracker, limit, start, self.inference, self.train
        )

    @cached_property
    def space(self) -> Space:
        """The conversion between weight matrices and candidates, which hold the free weights."""
        return Space(self.lower, self.upper, self.inference.memory)

    @property
    def _criterion(self) -> Criterion:
        """`train`, with its type made known to the type checker."""
        return self.train  # type: ignore[no-any-return]

    @cached_property
    def _kernel(self) -> Kernel:
        """The compiled training error, with the data packed for it."""
        with untimed():  # done once for all the runs on this problem
            max_weights = np.maximum(np.abs(self.lower), np.abs(self.upper))
            return self._criterion.kernel(self.inference, self.loss, max_weights)

    def _freeze(self) -> None:
        """Make the matrices read-only, as runs share them."""
        for matrix in (self.lower, self.upper, self.start):
            if matrix is not None:
                matrix.flags.writeable = False

    def _check_shape(self, weights: ArrayLike) -> ConstMatrix:
        """`weights` as a float64 matrix, refused unless its shape is (n_features, n_concepts)."""
        check_weights(weights, self.lower.shape)
        return as_float64(weights)
