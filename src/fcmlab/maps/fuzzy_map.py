"""`FuzzyMap`, the public interface to a learned or an expert's fuzzy cognitive map.

The data are in `BaseMap`, and each method hands its work to another module of this package. The
methods import pandas, networkx and matplotlib when called, so that this module needs only NumPy.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from fcmlab.dtypes import Floats
from fcmlab.maps.base import BaseMap
from fcmlab.maps.measures import Measures, graph_measures
from fcmlab.maps.simulation import fixed_points, simulator
from fcmlab.maps.simulation.dynamics import STEPS, TOLERANCE, Stopping
from fcmlab.maps.simulation.inputs import Clamp, Start, clamp_array
from fcmlab.maps.simulation.results import Endings, Scenario, Simulation
from fcmlab.maps.what_if.experiment import CONFIDENCE, RESAMPLES, Experiment
from fcmlab.maps.what_if.ranges import weight_ranges

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.figure import Figure

    from fcmlab.maps.drawing.graph import GraphLayout
    from fcmlab.maps.what_if.changes import WhatIf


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
        Saved clamps by name. A method that takes a clamp also takes one of these names.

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
        """Step until the map settles, its states repeat, or the steps run out.

        Parameters
        ----------
        start : float, array or dict, default 1
            One value for all concepts, a vector, or values by name (the others start at 0).
        clamp : dict or str, optional
            Concepts to hold at the given values throughout, or the name of a saved scenario.
        steps : int
            The most steps to take.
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
        """Simulate from many starts at once, and return how each run ends.

        Parameters
        ----------
        starts : int or table of shape (start, concept)
            A number of uniformly random starts, or the starts themselves.
        clamp, steps, tolerance
            As for `simulate`.
        seed : int
            The seed of the random starts.

        Returns
        -------
        Endings
        """
        return simulator.simulate_many(self, starts, clamp, Stopping(steps, tolerance), seed)

    def free_run(self, starts: Start, steps: int, clamp: Clamp = None) -> Floats:
        """Return the start and the next `steps` states, whether or not the map settles.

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

    def with_ranges(
        self,
        lower: BaseMap | None = None,
        upper: BaseMap | None = None,
        *,
        spread: float | None = None,
    ) -> "FuzzyMap":
        """Copy the map and give each weight a range, from which what-ifs take their intervals.

        Parameters
        ----------
        lower, upper : FuzzyMap
            The bounds, matched by name. An edge that neither has keeps its weight.
        spread : float
            Instead of `lower` and `upper`: each weight other than 0 may vary by this much either
            way, but no further out than ±1.

        Returns
        -------
        FuzzyMap
        """
        ranged = FuzzyMap.of(self)
        ranged.uncertainty = weight_ranges(self, lower, upper, spread)
        return ranged

    def what_if(
        self,
        clamp: Clamp,
        start: Start = None,
        *,
        resamples: int = RESAMPLES,
        confidence: float = CONFIDENCE,
        seed: int = 0,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
    ) -> "WhatIf":
        """Find how far clamping some concepts moves the others, and how robust each change is.

        Each change is also tried under other inference rules. It gets an interval if the map is
        from `combine_maps` or `with_ranges`.

        Parameters
        ----------
        clamp, start, steps, tolerance
            As for `simulate`.
        resamples : int
            The number of maps that are drawn for the intervals; 0 for no intervals.
        confidence : float
            The confidence level of the intervals.
        seed : int
            The seed of the resamples.

        Returns
        -------
        WhatIf

        Examples
        --------
        >>> farm = FuzzyMap([[0, 0.8], [0, 0]], ["Rain", "Crop"]).with_ranges(spread=0.2)
        >>> farm.what_if({"Rain": 1}).table.loc["Crop", ["low", "high"]].round(2).tolist()
        [0.04, 0.05]
        """
        from fcmlab.maps.what_if.changes import WhatIf

        experiment = Experiment(self, start, resamples, confidence, seed, steps, tolerance)
        return WhatIf(experiment, clamp)

    def levers(
        self,
        goal: str,
        actionable: Iterable[str] | None = None,
        start: Start = None,
        *,
        resamples: int = RESAMPLES,
        confidence: float = CONFIDENCE,
        seed: int = 0,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
    ) -> "pd.DataFrame":
        """Rank the other concepts by their effect on a goal, the strongest first.

        Parameters
        ----------
        goal : str
        actionable : list of str, default all
            The concepts that can be acted on.
        start, resamples, confidence, seed, steps, tolerance
            As for `what_if`.

        Returns
        -------
        DataFrame
            By concept. `effect` is the goal's level with the concept held at the top of its range,
            less that with it held at the bottom. The columns of `WhatIf.table` say how sure it is.
            `best_probability` and `rules_best` say how often it is the strongest lever.
            `side_effect` sums its absolute effects on the other concepts, and `side_effects` names
            the largest. `attrs["notes"]` holds what a reader should know.

        Examples
        --------
        >>> farm = FuzzyMap([[0, 0, 0.8], [0, 0, -0.4], [0, 0, 0]], ["Rain", "Pests", "Crop"])
        >>> farm.levers("Crop")["effect"].round(2).to_dict()
        {'Rain': 0.21, 'Pests': -0.09}
        """
        from fcmlab.maps.what_if.levers import rank_levers

        experiment = Experiment(self, start, resamples, confidence, seed, steps, tolerance)
        return rank_levers(experiment, goal, actionable)

    def best_clamps(
        self,
        goals: Mapping[str, float],
        count: int = 3,
        actionable: Iterable[str] | None = None,
        start: Start = None,
        *,
        resamples: int = RESAMPLES,
        confidence: float = CONFIDENCE,
        seed: int = 0,
        steps: int = STEPS,
        tolerance: float = TOLERANCE,
    ) -> "pd.DataFrame":
        """Find the few concepts to hold at an end of their range that best serve several goals.

        This is a beam search, which may miss the best choice if there are very many.

        Parameters
        ----------
        goals : dict
            The importance of each goal: positive to raise it, negative to lower it.
        count : int
            The most concepts to hold.
        actionable, start, resamples, confidence, seed, steps, tolerance
            As for `levers`.

        Returns
        -------
        DataFrame
            A row for each number of clamps that scores higher than any smaller number. It has the
            best `clamp`, its `score` (the sum of the goals' changes, each times its importance)
            with an interval if the map has uncertainty, and the change in each goal.
        """
        from fcmlab.maps.what_if.levers import find_best_clamps

        experiment = Experiment(self, start, resamples, confidence, seed, steps, tolerance)
        return find_best_clamps(experiment, goals, count, actionable)

    def has_one_fixed_point(self, clamp: Clamp = None) -> bool:
        """Whether all starts are proved to end in one fixed point; False means "not proved"."""
        return fixed_points.has_one_fixed_point(self, clamp_array(self, clamp))

    def measures(self) -> Measures:
        """Compute the map's density, and each concept's degrees, centrality and role."""
        return graph_measures(self)

    def changes_from(self, other: BaseMap) -> "pd.DataFrame":
        """A row for each edge whose weight differs from that in `other`, largest change first.

        The column `before` has the weight in `other`, `after` this map's, and `change` the
        difference. Concepts match by name. Biases and differences up to 1e-6 are left out.
        """
        from fcmlab.maps.alignment import weight_changes

        return weight_changes(other, self)

    def draw(
        self,
        heat_map: bool = False,
        edges: int | None = None,
        layout: "GraphLayout | None" = None,
        weight_labels: bool = False,
    ) -> "Figure":
        """Draw the map as a graph, or as a heat map, on a new figure.

        `edges`, `layout` and `weight_labels` are as for `fcmlab.maps.drawing.draw_graph`.
        """
        from fcmlab.maps.drawing import graph_figure, heat_map_figure

        if heat_map:
            return heat_map_figure(self)
        return graph_figure(self, edges, layout, weight_labels)

    def write(self, path: Path | str, edge_list: bool = False, overwrite: bool = False) -> None:
        """Save the map in the format that the suffix names, such as .csv, .xlsx, .mmp or .graphml.

        A table is written as a matrix, unless `edge_list` is set. Only .mmp keeps the positions and
        the scenarios.
        """
        from fcmlab.maps.formats.writing import write_maps

        write_maps({Path(path).stem: self}, path, edge_list, overwrite)

    def to_pandas(self) -> "pd.DataFrame":
        """The weights, with a row for each source and a column for each target.

        Further lags and a bias add rows such as `rain (lag 2)` and `(bias)`. `attrs` has the
        inference.
        """
        from fcmlab.maps.formats.tables import to_pandas

        return to_pandas(self)

    @staticmethod
    def from_pandas(frame: "pd.DataFrame", words: Mapping[str, float] | None = None) -> "FuzzyMap":
        """Build a map from a matrix whose rows are the sources, or from an edge list.

        An edge list has the columns source, target and weight. `words` gives numbers for weights
        that are words.
        """
        from fcmlab.maps.formats.tables import from_pandas
        from fcmlab.maps.formats.words import WeightParser

        return FuzzyMap.of(from_pandas(frame, WeightParser(words)))

    def to_networkx(self) -> "nx.DiGraph":
        """The map as a directed graph whose edges have a `weight`.

        A map of several lags gives a `MultiDiGraph`, whose edges also have a `lag`.
        """
        from fcmlab.maps.formats.graphs import to_networkx

        return to_networkx(self)

    @staticmethod
    def from_networkx(graph: "nx.DiGraph", words: Mapping[str, float] | None = None) -> "FuzzyMap":
        """Build a map from a directed graph, in which an edge without a weight counts as 1.

        `words` gives numbers for weights that are words.
        """
        from fcmlab.maps.formats.graphs import from_networkx
        from fcmlab.maps.formats.words import WeightParser

        return FuzzyMap.of(from_networkx(graph, WeightParser(words)))
