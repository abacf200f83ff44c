"""A fuzzy cognitive map, whether learned or drawn by an expert.

Methods import pandas, networkx and matplotlib when called, so that this module needs only NumPy.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.maps.base import BaseMap
from fcmlab.maps.measures import Measures, measure
from fcmlab.maps.simulation import fixed_points, simulator
from fcmlab.maps.simulation.dynamics import STEPS, TOLERANCE, Stopping
from fcmlab.maps.simulation.inputs import Clamp, Start, clamp_array
from fcmlab.maps.simulation.results import Endings, Scenario, Simulation

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class FuzzyMap(BaseMap):
    """Named concepts, weighted edges between them, and the rule that gives the next state.

    Parameters
    ----------
    weights : array of shape (source, target) or (lag, source, target)
    concepts : list of str, default C1, C2, ...
    inference : Inference, default the rule "modified" with a sigmoid of steepness 1
    bias : array of shape (concept,), optional
        A constant input to each concept.
    positions : dict, optional
        Where to draw each concept, as (x, y) with y growing downward.
    scenarios : dict, optional
        Clamps by a name, which any method takes in place of the clamp itself.

    Examples
    --------
    >>> farm = FuzzyMap([[0, 0.8], [0, 0]], ["Rain", "Crop"])
    >>> print(farm.scenario({"Rain": 1}).change["Crop"].round(3))
    0.049
    """

    def simulate(
        self,
        start: Start = None,
        clamp: Clamp = None,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
    ) -> Simulation:
        """Step until the map settles or its states repeat.

        Parameters
        ----------
        start : float, array or dict, default 1
            One value for all concepts, a vector, or values by name (the others start at 0).
        clamp : dict or str, optional
            Concepts to hold at the given values throughout, or the name of a saved scenario.
        steps : int
            Give up after so many.
        tolerance : float
            The map has settled when no concept moves by more than this in a step.

        Returns
        -------
        Simulation
        """
        return simulator.simulate(self, start, clamp, Stopping(steps, tolerance))

    def simulate_many(
        self,
        starts: int | ArrayLike,
        clamp: Clamp = None,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
        seed: int = 0,
    ) -> Endings:
        """Simulate from many starts at once.

        Parameters
        ----------
        starts : int or table of shape (start, concept)
            A number of uniformly random starts, or the starts themselves.
        clamp, steps, tolerance
            As for `simulate`.
        seed : int
            Of the random starts.

        Returns
        -------
        Endings
        """
        return simulator.simulate_many(self, starts, clamp, Stopping(steps, tolerance), seed)

    def free_run(self, starts: Start, steps: int, clamp: Clamp = None) -> Floats:
        """Take exactly so many steps, whether or not the map settles.

        Parameters
        ----------
        starts : array of shape (concept,), (start, concept) or (start, lag, concept)
            With several lags, the latest state comes first.
        steps : int
        clamp : dict or str, optional

        Returns
        -------
        array of shape (steps + 1, concept) or (start, steps + 1, concept)
        """
        return simulator.free_run(self, starts, steps, clamp)

    def scenario(
        self, clamp: Clamp, start: Start = None, steps: int = STEPS, tolerance: float = TOLERANCE
    ) -> Scenario:
        """Simulate with and without the clamps. The parameters are those of `simulate`."""
        baseline = self.simulate(start, None, steps, tolerance)
        return Scenario(baseline, self.simulate(start, clamp, steps, tolerance))

    def has_one_fixed_point(self, clamp: Clamp = None) -> bool:
        """Whether all starts are proved to end in one fixed point; False means "not proved"."""
        return fixed_points.has_one_fixed_point(self, clamp_array(self, clamp))

    def measures(self) -> Measures:
        """Density, degrees, centrality and roles."""
        return measure(self)

    def draw(self, heat_map: bool = False, edges: int | None = None) -> "Figure":
        """A figure of the graph with its strongest `edges`, or of the heat map."""
        from fcmlab.maps.drawing import picture

        return picture(self, heat_map, edges)

    def write(self, path: Path | str, edge_list: bool = False, overwrite: bool = False) -> None:
        """Save in the format that the suffix names; a table is a matrix or an `edge_list`."""
        from fcmlab.maps.formats.writing import write_maps

        write_maps({Path(path).stem: self}, path, edge_list, overwrite)

    def to_pandas(self) -> "pd.DataFrame":
        """The weights, with a row for each source and a column for each target."""
        from fcmlab.maps.formats.tables import to_pandas

        return to_pandas(self)

    @staticmethod
    def from_pandas(frame: "pd.DataFrame", words: Mapping[str, float] | None = None) -> "FuzzyMap":
        """From a matrix whose rows are the sources, or from columns source, target and weight."""
        from fcmlab.maps.formats.tables import from_pandas
        from fcmlab.maps.formats.words import Scale

        return FuzzyMap.of(from_pandas(frame, Scale(words)))

    def to_networkx(self) -> Any:
        """A directed graph whose edges have a `weight`."""
        from fcmlab.maps.formats.graphs import to_networkx

        return to_networkx(self)

    @staticmethod
    def from_networkx(graph: Any, words: Mapping[str, float] | None = None) -> "FuzzyMap":
        """From a directed graph; `words` gives numbers for weights that are words."""
        from fcmlab.maps.formats.graphs import from_networkx
        from fcmlab.maps.formats.words import Scale

        return FuzzyMap.of(from_networkx(graph, Scale(words)))
