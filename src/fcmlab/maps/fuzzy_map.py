"""A fuzzy cognitive map, whether learned or drawn by an expert.

Methods import pandas, networkx and matplotlib when called, so that this module needs only NumPy.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.errors import InputError
from fcmlab.kernels.inference import Inference, Rule, Transfer
from fcmlab.maps.measures import Measures, measure
from fcmlab.maps.simulation import (
    STEPS,
    TOLERANCE,
    Clamp,
    Endings,
    Scenario,
    Simulation,
    Simulator,
    Start,
)
from fcmlab.tables.limits import MAX_CONCEPTS, check_count
from fcmlab.tables.names import tidy

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

USUAL_INFERENCE = Inference("modified")


def check_size(concepts: int) -> None:
    if not concepts:
        raise InputError("a map needs at least one concept")
    check_count(concepts, MAX_CONCEPTS, "concepts")


class FuzzyMap:
    """Named concepts, `weights[source, target]` between them, and the rule that steps a state."""

    def __init__(
        self,
        weights: Any,
        concepts: Iterable[object] | None = None,
        inference: Inference = USUAL_INFERENCE,
    ) -> None:
        if hasattr(weights, "columns"):
            raise InputError("use FuzzyMap.from_pandas for a frame; it matches rows by label")
        try:
            self.weights = np.array(weights, dtype=np.float64, ndmin=2)
        except (TypeError, ValueError) as fault:
            raise InputError(f"the weights must be a square of numbers: {fault}") from None
        size = len(self.weights)
        check_size(size)
        names = (f"C{n + 1}" for n in range(size)) if concepts is None else concepts
        self.concepts = tuple(map(tidy, names))
        self.inference = inference
        if self.weights.shape != (len(self.concepts),) * 2:
            raise InputError(
                f"{len(self.concepts)} concepts need a square of as many rows of weights; "
                f"got shape {self.weights.shape}"
            )
        if not np.isfinite(self.weights).all():
            raise InputError("every weight must be a finite number; write 0 for no edge")
        name, count = Counter(self.concepts).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} concepts are called {name!r}; give each its own name")
        if "" in self.concepts:
            raise InputError(f"concept {self.concepts.index('') + 1} has no name; give it one")

    def __repr__(self) -> str:
        edges = np.count_nonzero(self.weights)
        return f"<FuzzyMap of {len(self.concepts)} concepts and {edges} edges, {self.inference}>"

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, FuzzyMap)
            and (self.concepts, self.inference) == (other.concepts, other.inference)
            and np.array_equal(self.weights, other.weights)
        )

    def using(
        self,
        rule: Rule | None = None,
        transfer: Transfer | None = None,
        steepness: float | None = None,
    ) -> "FuzzyMap":
        """The same weights under another inference; what is not given stays."""
        given: dict[str, Any] = {"rule": rule, "transfer": transfer, "steepness": steepness}
        changes = {key: value for key, value in given.items() if value is not None}
        return FuzzyMap(self.weights, self.concepts, replace(self.inference, **changes))

    def simulate(
        self,
        start: Start = None,
        clamp: Clamp = None,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
    ) -> Simulation:
        """Step until no concept moves by more than `tolerance`, or the states repeat.

        `start` is one value for all concepts (1 by default), a vector, or values by name (the
        others start at 0). `clamp` holds concepts at the given values throughout.
        """
        return Simulator(self, clamp, steps, tolerance).run(start)

    def simulate_many(
        self,
        starts: int | ArrayLike,
        clamp: Clamp = None,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
        seed: int = 0,
    ) -> Endings:
        """Simulate from each row of a table, or from that number of uniformly random starts."""
        return Simulator(self, clamp, steps, tolerance).run_many(starts, seed)

    def scenario(
        self, clamp: Clamp, start: Start = None, steps: int = STEPS, tolerance: float = TOLERANCE
    ) -> Scenario:
        """What changes if some concepts are held at the given values."""
        return Scenario(*(self.simulate(start, held, steps, tolerance) for held in (None, clamp)))

    def measures(self) -> Measures:
        return measure(self.weights)

    def draw(self, heat_map: bool = False, edges: int | None = None) -> "Figure":
        """A figure of the graph with its strongest `edges`, or of the heat map."""
        from fcmlab.maps.drawing import picture

        return picture(self, heat_map, edges)

    def write(self, path: Path | str, edge_list: bool = False, overwrite: bool = False) -> None:
        """Save as .csv, .tsv or .xlsx (a matrix, or an edge list), .mmp or .graphml."""
        from fcmlab.maps.files import write_maps

        write_maps({Path(path).stem: self}, path, edge_list, overwrite)

    def to_pandas(self) -> "pd.DataFrame":
        from fcmlab.maps.formats.tables import to_pandas

        return to_pandas(self)

    @staticmethod
    def from_pandas(frame: "pd.DataFrame", words: Mapping[str, float] | None = None) -> "FuzzyMap":
        """From a matrix whose rows are the sources, or from columns source, target and weight."""
        from fcmlab.maps.formats.tables import from_pandas
        from fcmlab.maps.formats.words import Scale

        return from_pandas(frame, Scale(words))

    def to_networkx(self) -> Any:
        from fcmlab.maps.formats.graphs import to_networkx

        return to_networkx(self)

    @staticmethod
    def from_networkx(graph: Any, words: Mapping[str, float] | None = None) -> "FuzzyMap":
        from fcmlab.maps.formats.graphs import from_networkx
        from fcmlab.maps.formats.words import Scale

        return from_networkx(graph, Scale(words))
