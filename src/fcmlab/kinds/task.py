"""The two things that a run of any kind is made of: a `Task`, and a `Method` to apply to it."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Layout = dict[str, dict[str, int]]
"""For each named array, the name and length of each dimension. A number has none."""
Outputs = dict[str, Any]
"""The numbers and float arrays of one run, by name."""
Stacked = dict[str, NDArray[Any]]
"""The outputs of several runs, by name. The first axis of each array goes over the runs."""


def stack_one(run: Outputs) -> Stacked:
    """The outputs of one run, each with a first axis of length 1."""
    return {name: np.asarray(value)[None] for name, value in run.items()}


def unstack(runs: Stacked) -> Iterator[Outputs]:
    """A copy of the outputs of each run in turn."""
    for values in zip(*runs.values(), strict=True):
        yield {name: value.copy() for name, value in zip(runs, values, strict=True)}


class Method(Protocol):
    """One label of the `algorithm` axis: a learner of maps, a forecaster, or whatever else runs."""

    @property
    def name(self) -> str:
        """The method's label on the `algorithm` axis."""

    @property
    def entry(self) -> dict[str, Any]:
        """What a study file would say, with the name and every parameter spelled out."""

    @property
    def summary(self) -> str:
        """What the method does, in a line for the report."""

    @property
    def digest(self) -> str:
        """A hash of its parameters, source and libraries."""

    @property
    def portable(self) -> bool:
        """Whether its results have the same bits on every CPU."""


class Task:
    """The part of a case that is sent to the workers. Each run applies one method to it.

    A run's key covers `digest` and the source of the module that defines the subclass, with all
    that it imports, and a run whose key changes is repeated. So keep the code of measures out of
    that module. A kind that learns maps needs no subclass: it uses `MapTask`.

    Examples
    --------
    >>> class Guess(Task):
    ...     digest = "a digest of the data"
    ...
    ...     def outputs(self, evaluations):
    ...         return {"guess": {}}
    ...
    ...     def run(self, method, seed, evaluations):
    ...         return {"guess": method(seed)}
    >>> Guess().run(float, 3, 100)
    {'guess': 3.0}
    """

    @property
    def digest(self) -> str:
        """A hash of all the data and settings that a run can depend on."""
        raise NotImplementedError

    @property
    def group(self) -> str:
        """The group of `results.nc` that holds this task's arrays, padded to the longest there."""
        return "arrays"

    def outputs(self, evaluations: int) -> Layout:
        """The name and dimensions of each number and array that a run on this budget may leave."""
        raise NotImplementedError

    def run(self, method: Any, seed: int, evaluations: int) -> Outputs:
        """Apply `method`, and return its outputs by name. Omitted `outputs` are stored as NaN."""
        raise NotImplementedError

    def cost(self, method: Any, evaluations: int) -> float:
        """Rough seconds for one run of `method` on this budget, for scheduling."""
        return 0.1

    def uses_seed(self, method: Any) -> bool:
        """Whether the method draws random numbers. If not, one run stands for all the seeds."""
        return True

    def faults(self, run: Outputs) -> list[str]:
        """A message for each fault in a run's stored outputs that shows without a rerun."""
        return []

    def faults_of_many(self, runs: Stacked) -> list[list[str]]:
        """The `faults` of each of several runs. Override it only to check them faster together."""
        return [self.faults(run) for run in unstack(runs)]

    def search_plan(self) -> tuple[str, float] | None:
        """The digest and rough seconds of `search`; None if no best known error is searched for."""
        return None

    def search(self) -> float:
        """Search thoroughly for the best known error: the lowest `train_error` to be found."""
        raise NotImplementedError
