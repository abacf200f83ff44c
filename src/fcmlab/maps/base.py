"""`BaseMap`, the data of a map without the methods of `FuzzyMap`.

File formats, simulation and drawing work on a `BaseMap`, so that `FuzzyMap` can import them.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference, Rule, Transfer
from fcmlab.tables.limits import MAX_CELLS, MAX_CONCEPTS, check_count
from fcmlab.tables.names import clean_name

DEFAULT_INFERENCE = Inference("modified")


def check_concept_count(concepts: int) -> None:
    """Refuse a map with no concepts, or with more than `MAX_CONCEPTS`."""
    if not concepts:
        raise InputError("a map needs at least one concept")
    check_count(concepts, MAX_CONCEPTS, "concepts")


def check_order(order: int, concepts: int) -> None:
    """Refuse an `order` (number of lags) that gives so many `concepts` over `MAX_CELLS` weights."""
    check_count(order * concepts**2, MAX_CELLS, "weights", "use fewer lags")


def feature_names(concepts: Sequence[str], order: int) -> list[str]:
    """A label for each row of `stacked_weights`, such as `rain`, `rain (lag 2)` and `(bias)`."""
    lagged = [f"{name} (lag {lag})" for lag in range(2, order + 1) for name in concepts]
    bias = "(bias)"
    while bias in concepts:
        bias = f"({bias})"
    return [*concepts, *lagged, bias]


class Uncertainty(Protocol):
    """A distribution of a map's weights, from which what-ifs take their intervals."""

    @property
    def description(self) -> str:
        """Where the samples come from, in words that complete "intervals from ..."."""

    def sample(self, count: int, random: np.random.Generator) -> Floats:
        """Draw `count` sets of `stacked_weights`, over (sample, feature, target)."""

    def tail_probability(self, confidence: float) -> float:
        """The fraction of the samples that an interval at `confidence` leaves out on each side."""


class BaseMap:
    """Named concepts, the weights between them, and an inference rule. See `FuzzyMap`."""

    concepts: tuple[str, ...]
    lagged_weights: Floats
    """Over (lag, source, target); the first lag acts from the latest state."""
    bias: Floats
    """A constant input to each concept."""
    inference: Inference
    positions: dict[str, tuple[float, float]]
    """Where the author placed each concept, with y growing downward; empty if unknown."""
    scenarios: dict[str, dict[str, float]]
    """The clamps of each scenario that was saved with the map, by the scenario's name."""
    uncertainty: Uncertainty | None = None
    """Set by `combine_maps` and `with_ranges`. No file keeps it."""

    def __init__(
        self,
        weights: ArrayLike,
        concepts: Iterable[object] | None = None,
        inference: Inference = DEFAULT_INFERENCE,
        *,
        bias: ArrayLike | None = None,
        positions: Mapping[str, tuple[float, float]] | None = None,
        scenarios: Mapping[str, Mapping[str, float]] | None = None,
    ) -> None:
        if hasattr(weights, "columns"):
            raise InputError("use FuzzyMap.from_pandas for a frame; it matches rows by label")
        self.lagged_weights = _finite_array(
            weights, "the weights must be a square of numbers", ndmin=3
        )
        size = self.lagged_weights.shape[1]
        check_concept_count(size)
        numbered = (f"C{number + 1}" for number in range(size))
        self.concepts = _checked_names(numbered if concepts is None else concepts)
        if self.lagged_weights.shape[1:] != (len(self.concepts),) * 2 or not self.order:
            raise InputError(
                f"{len(self.concepts)} concepts need a square of as many rows of weights, "
                f"or one such square for each lag; got shape {np.shape(weights)}"
            )
        self.bias = (
            np.zeros(size) if bias is None else _finite_array(bias, "the bias must be numbers")
        )
        if self.bias.shape != (size,):
            raise InputError(f"the bias needs {size} values; got shape {self.bias.shape}")
        self.inference = inference
        self.positions = dict(positions or {})
        self.scenarios = {name: dict(clamp) for name, clamp in (scenarios or {}).items()}

    @classmethod
    def from_features(
        cls,
        matrix: ArrayLike,
        concepts: Iterable[object] | None = None,
        inference: Inference = DEFAULT_INFERENCE,
        *,
        order: int | None = None,
    ) -> Self:
        """Build a map from weights over (feature, target), the layout of problems and learners.

        The rows are the concepts at lag 1, then at lag 2 and so on, and last the bias, if there is
        one. Only a map of one concept needs `order`, to tell a bias from a further lag.
        """
        rows = _finite_array(matrix, "the weights must be a table of numbers", ndmin=2)
        size = rows.shape[-1]
        check_concept_count(size)
        lagged_rows = (order or len(rows) // size) * size
        if rows.ndim != 2 or len(rows) - lagged_rows not in (0, 1):
            raise InputError(
                f"{size} concepts need {size} rows of weights for each lag, and one more for a "
                f"bias; got shape {rows.shape}"
            )
        bias = rows[-1] if len(rows) > lagged_rows else None
        return cls(rows[:lagged_rows].reshape(-1, size, size), concepts, inference, bias=bias)

    @classmethod
    def of(cls, other: "BaseMap", inference: Inference | None = None) -> Self:
        """A copy of `other` as an instance of this class, under `inference` if that is given."""
        copy = cls(
            other.lagged_weights,
            other.concepts,
            inference or other.inference,
            bias=other.bias,
            positions=other.positions,
            scenarios=other.scenarios,
        )
        copy.uncertainty = other.uncertainty
        return copy

    @property
    def weights(self) -> Floats:
        """The weights of the first lag, over (source, target)."""
        return np.asarray(self.lagged_weights[0])

    @weights.setter
    def weights(self, weights: ArrayLike) -> None:
        self.lagged_weights[0] = weights

    @property
    def order(self) -> int:
        """How many earlier states act on the next."""
        return len(self.lagged_weights)

    @property
    def stacked_weights(self) -> Floats:
        """The weights over (feature, target): each lag's rows, then always a row of biases."""
        return np.vstack([*self.lagged_weights, self.bias])

    @property
    def feature_weights(self) -> Floats:
        """`stacked_weights`, but without the bias's row if every bias is 0."""
        return self.stacked_weights if self.bias.any() else self.stacked_weights[:-1]

    def using(
        self,
        rule: Rule | None = None,
        transfer: Transfer | None = None,
        steepness: float | None = None,
    ) -> Self:
        """A copy of the map with another rule, transfer or steepness. None keeps a setting."""
        given: dict[str, Any] = {"rule": rule, "transfer": transfer, "steepness": steepness}
        changes = {key: value for key, value in given.items() if value is not None}
        return self.of(self, replace(self.inference, **changes))

    def __repr__(self) -> str:
        edges = np.count_nonzero(self.lagged_weights.any(axis=0))
        size = f"{len(self.concepts)} concepts and {edges} edges"
        return f"<{type(self).__name__} of {size}, {self.inference}>"

    def __eq__(self, other: object) -> bool:
        """Compare concepts, weights, bias and inference, but not positions or scenarios."""
        return (
            isinstance(other, BaseMap)
            and (self.concepts, self.inference) == (other.concepts, other.inference)
            and np.array_equal(self.lagged_weights, other.lagged_weights)
            and np.array_equal(self.bias, other.bias)
        )


def _finite_array(given: ArrayLike, requirement: str, ndmin: int = 0) -> Floats:
    """`given` as a new float64 array of at least `ndmin` axes. NaN and infinity are refused.

    `requirement` starts the error message for input that is not numbers.
    """
    try:
        values = np.array(given, dtype=np.float64, ndmin=ndmin, order="C")
    except (TypeError, ValueError) as fault:
        raise InputError(f"{requirement}: {fault}") from None
    if not np.isfinite(values).all():
        raise InputError("every weight must be a finite number; write 0 for no edge")
    return values


def _checked_names(given: Iterable[object]) -> tuple[str, ...]:
    """The concepts' names with their spacing tidied. A blank or repeated name is refused."""
    names = tuple(map(clean_name, given))
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} concepts are called {name!r}; give each its own name")
    if "" in names:
        raise InputError(f"concept {names.index('') + 1} has no name; give it one")
    return names
