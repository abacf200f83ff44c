"""A fuzzy cognitive map, whether learned or drawn by an expert.

Methods import pandas, networkx and matplotlib when called, so that this module needs only NumPy.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from fcmlab.maps.base import BaseMap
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

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class FuzzyMap(BaseMap):
    """Named concepts, `weights[source, target]` between them, and the rule that steps a state."""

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
        from fcmlab.maps.formats.writing import write_maps

        write_maps({Path(path).stem: self}, path, edge_list, overwrite)

    def to_pandas(self) -> "pd.DataFrame":
        from fcmlab.maps.formats.tables import to_pandas

        return to_pandas(self)

    @staticmethod
    def from_pandas(frame: "pd.DataFrame", words: Mapping[str, float] | None = None) -> "FuzzyMap":
        """From a matrix whose rows are the sources, or from columns source, target and weight."""
        from fcmlab.maps.formats.tables import from_pandas
        from fcmlab.maps.formats.words import Scale

        return FuzzyMap.of(from_pandas(frame, Scale(words)))

    def to_networkx(self) -> Any:
        from fcmlab.maps.formats.graphs import to_networkx

        return to_networkx(self)

    @staticmethod
    def from_networkx(graph: Any, words: Mapping[str, float] | None = None) -> "FuzzyMap":
        from fcmlab.maps.formats.graphs import from_networkx
        from fcmlab.maps.formats.words import Scale

        return FuzzyMap.of(from_networkx(graph, Scale(words)))
