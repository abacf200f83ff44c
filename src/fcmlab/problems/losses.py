"""Recorded transitions, and the error of a map on them: over one step, or over a free run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from fcmlab.dtypes import Flags, Integers
from fcmlab.errors import InputError
from fcmlab.kernels.derivatives import one_step_gradient
from fcmlab.kernels.free_run import FreeRuns, free_run_kernel
from fcmlab.kernels.inference import Inference, Loss
from fcmlab.kernels.jit.calling import Kernel
from fcmlab.kernels.jit.compiling import ConstMatrix, Matrix
from fcmlab.kernels.one_step import one_step_kernel
from fcmlab.kernels.samples import BLOCK, Samples
from fcmlab.kernels.transitions import predict
from fcmlab.problems.capabilities import transition_capabilities

PIECE = 2**15  # residuals that are held in memory at once

Step = Callable[[ConstMatrix], Matrix]  # from features to the next states


@dataclass(frozen=True, eq=False)
class Transitions:
    """Recorded states with what came before each. The arrays are read-only.

    Attributes
    ----------
    inputs : array of shape (sample, feature)
        The state one step back, then two steps back and so on, and last a 1 if there is a `bias`.
    targets : array of shape (sample, concept)
        The state that followed.
    follows : array of bool, shape (sample,)
        Whether a sample is the step right after the sample before it, in the same recording.
    order : int
        How many earlier states the inputs hold.
    bias : bool
    free_run : int
        From each sample the map runs on its own predictions for so many steps, or until the
        recording breaks off. The error is the mean over all those predictions.
    perturbed : array of int, shape (sample,), or None
        The number of the recording whose perturbation acts on the step, or -1 if none does.
    """

    inputs: ConstMatrix
    targets: ConstMatrix
    follows: Flags
    order: int = 1
    bias: bool = False
    free_run: int = 1
    perturbed: Integers | None = None

    def __post_init__(self) -> None:
        count, n_concepts = self.targets.shape
        expected = (count, self.order * n_concepts + int(self.bias)), (count,)
        if (self.inputs.shape, self.follows.shape) != expected:
            raise InputError(f"the inputs must have shape {expected[0]}; got {self.inputs.shape}")
        for array in (self.inputs, self.targets, self.follows, self.perturbed):
            if array is not None:
                array.flags.writeable = False  # runs share it

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Copies are built through `__init__`, and so are read-only too."""
        return Transitions, tuple(getattr(self, field.name) for field in fields(self))

    def __len__(self) -> int:
        return len(self.inputs)

    def __str__(self) -> str:
        return f"{len(self)} transitions"

    @property
    def capabilities(self) -> frozenset[str]:
        """What a learner can use beyond the error, as names from `capabilities.MEANINGS`."""
        return transition_capabilities(self.free_run)

    @property
    def content(self) -> dict[str, Any]:
        """The arrays, by name, that enter the problem's digest.

        The digest seeds a run. `lengths` and `perturbed` are left out unless they are in use, so
        that they do not affect the seeds of other problems.
        """
        content: dict[str, Any] = {"inputs": self.inputs, "targets": self.targets}
        if self.free_run > 1:
            content["lengths"] = self.lengths
        if self.perturbed is not None:
            content["perturbed"] = self.perturbed
        return content

    @property
    def lengths(self) -> Integers:
        """The steps in the free run from each sample: `free_run`, or fewer before a break."""
        samples = np.arange(len(self))
        breaks = np.append(np.flatnonzero(~self.follows), len(self))
        next_break = breaks[np.searchsorted(breaks, samples, side="right")]
        lengths: Integers = np.minimum(next_break - samples, min(self.free_run, len(self)))
        return lengths

    def cost(self, n_free: int) -> float:
        """Rough seconds per call of the kernel, for a map with `n_free` weights to learn."""
        steps, n_concepts = int(self.lengths.sum()), int(self.targets.shape[1])
        return 2e-7 + 1e-9 * n_free + 1.2e-11 * steps * (n_free + 16 * n_concepts)

    def kernel(self, inference: Inference, loss: Loss, max_weights: ConstMatrix) -> Kernel:
        """The `Kernel` that searches call, which computes the error in float32.

        `max_weights[feature, target]` is the largest absolute value that each weight can take.
        """
        if self.free_run > 1:
            records = self.inputs, self.targets, self.lengths
            return free_run_kernel(FreeRuns.pack(*records, self.bias, inference, loss))
        samples = Samples.pack(self.inputs, self.targets, inference, loss, max_weights)
        return one_step_kernel(samples, one_step_gradient)

    def error(self, weights: ConstMatrix, inference: Inference, loss: Loss) -> float:
        """The mean loss of (feature, target) `weights` in float64, the same on every CPU."""
        return self._mean_loss(partial(predict, weights=weights, inference=inference), loss)

    def plain_error(self, weights: ConstMatrix, inference: Inference, loss: Loss) -> float:
        """`error` from the plain formula in NumPy, as a check on the compiled code."""
        return self._mean_loss(partial(inference.step, weights=weights), loss)

    def baseline_errors(self, mean: Any, loss: Loss) -> dict[str, float]:
        """The errors of two predictors, by name: "mean" and "persistence".

        The first always predicts the state `mean`, and the second predicts no change.
        """
        n_concepts = self.targets.shape[1]
        return {
            "mean": self._mean_loss(lambda rows: np.tile(mean, (len(rows), 1)), loss),
            "persistence": self._mean_loss(lambda rows: rows[:, :n_concepts], loss),
        }

    def _mean_loss(self, step: Step, loss: Loss) -> float:
        """The mean loss over all predictions and concepts, when `step` makes the predictions."""
        loss_of = np.abs if loss == "absolute" else np.square
        total, count = 0.0, 0
        for residuals in self._residuals(step):
            total += loss_of(residuals, out=residuals).sum()
            count += residuals.size
        return float(total / count)

    def _residuals(self, step: Step) -> Iterator[Matrix]:
        """Yield predicted minus recorded states, for each step of the free run from each sample.

        Each array is (sample, concept), and covers one step of a limited number of samples.
        """
        n_concepts = self.targets.shape[1]
        n_lagged = self.order * n_concepts
        rows = max(PIECE // n_concepts, BLOCK)
        for first in range(0, len(self), rows):
            features = self.inputs[first : first + rows]
            predicted = step(features)
            yield predicted - self.targets[first : first + rows]

            samples = np.arange(first, first + len(features))
            for _ in range(self.free_run - 1):
                samples = samples + 1
                active = self.follows.take(samples, mode="clip") & (samples < len(self))
                if not active.any():
                    break
                older, constant = features[:, : n_lagged - n_concepts], features[:, n_lagged:]
                features, samples = np.hstack([predicted, older, constant])[active], samples[active]
                predicted = step(features)
                yield predicted - self.targets[samples]
