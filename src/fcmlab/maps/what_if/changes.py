"""`WhatIf`: the changes that one set of clamps makes, and the edges that they depend on."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, whole_number
from fcmlab.maps.alignment import edge_labels
from fcmlab.maps.simulation.fixed_points import has_one_fixed_point, level_derivatives
from fcmlab.maps.simulation.inputs import Clamp, clamp_array
from fcmlab.maps.what_if.experiment import Experiment, start_note
from fcmlab.maps.wording import describe_clamp, semicolon_list
from fcmlab.tables.names import Names

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class WhatIf:
    """The answer of `FuzzyMap.what_if`.

    Attributes
    ----------
    clamp : dict
        The concepts that are held, and their values.
    table : DataFrame
        By concept: its `baseline` and `scenario` levels and their `change`. If the map knows its
        uncertainty, the interval from `low` to `high` and the `sign_probability` follow.
        `rules_same` and `rules_reversed` count the rows of `by_rule` with the same and with the
        opposite sign.
    by_rule : DataFrame
        The changes under each rule, at several steepnesses.
    intervals : str
        Where the intervals come from; empty if there are none.
    notes : list of str
        What a reader of the numbers should know.
    """

    def __init__(self, experiment: Experiment, clamp: Clamp) -> None:
        """Run all the simulations, with and without `clamp`, and fill in the attributes."""
        self._experiment = experiment
        fuzzy_map = experiment.map
        held = clamp_array(fuzzy_map, clamp)
        self.clamp = {
            fuzzy_map.concepts[each]: float(held[each]) for each in np.flatnonzero(~np.isnan(held))
        }
        if not self.clamp:
            raise InputError("a what-if needs at least one concept to hold at a value")
        self._clamps = np.array([np.full_like(held, np.nan), held])  # the baseline, the scenario
        self._ends = experiment.simulate(self._clamps)
        baseline, scenario = self._ends.levels[0]
        change = scenario - baseline
        columns: dict[str, np.ndarray] = {
            "baseline": baseline,
            "scenario": scenario,
            "change": change,
        }
        samples = None
        if experiment.has_intervals:
            samples = experiment.on_resamples(self._clamps, _change_from_baseline)
            columns |= experiment.interval_columns(change, samples)
        alternatives = experiment.under_each_inference(self._clamps, _change_from_baseline)
        concepts = pd.Index(fuzzy_map.concepts, name="concept")
        self.table = pd.DataFrame(columns | experiment.rule_columns(change, alternatives), concepts)
        rules = [(each.rule, each.steepness) for each in experiment.inferences]
        index = pd.MultiIndex.from_tuples(rules, names=["rule", "steepness"])
        self.by_rule = pd.DataFrame(alternatives, index, concepts)
        self.intervals = experiment.interval_source
        self.notes = [
            *experiment.convergence_notes(self._ends.periods, samples),
            *experiment.saturation_notes(baseline),
            *self._sign_notes(),
            start_note(all(has_one_fixed_point(fuzzy_map, row) for row in self._clamps)),
        ]

    def __repr__(self) -> str:
        return "\n".join([f"What if {describe_clamp(self.clamp)}", repr(self.table), *self.notes])

    @property
    def change(self) -> pd.Series:
        """Each concept's level with the clamps, minus its level without."""
        return self.table["change"]

    @property
    def affected(self) -> pd.DataFrame:
        """The rows of `table` for the free concepts whose change, or its interval, is not 0.

        The largest absolute change comes first.
        """
        free = self.table.drop(index=list(self.clamp))
        signs = self._experiment.signs(free.filter(["change", "low", "high"]).to_numpy())
        changed = free.iloc[np.flatnonzero(signs.any(axis=1))]
        return changed.sort_values("change", key=np.abs, ascending=False, kind="stable")

    @property
    def has_derivatives(self) -> bool:
        """Whether the transfer is smooth and both simulations end in fixed points."""
        return self._experiment.map.inference.is_smooth and bool((self._ends.periods == 1).all())

    def sensitivities(self, concept: str) -> pd.DataFrame:
        """The derivative of a concept's change by each weight, over (source, target).

        Raises an InputError unless `has_derivatives` is true.
        """
        fuzzy_map = self._experiment.map
        position = Names(fuzzy_map.concepts).position(concept)
        if not self.has_derivatives:
            raise InputError("sensitivities need fixed points, and the transfer sigmoid or tanh")
        baseline, scenario = (
            level_derivatives(fuzzy_map, level, clamps, position)
            for level, clamps in zip(self._ends.levels[0], self._clamps, strict=True)
        )
        labels = self.table.index
        return pd.DataFrame(scenario - baseline, labels.rename("source"), labels.rename("target"))

    def hinges(self, concept: str, count: int = 5) -> pd.DataFrame:
        """The edges on which a concept's change depends most.

        Parameters
        ----------
        concept : str
        count : int
            The most edges to give. They are ranked by their sensitivity, times their weight or its
            standard deviation, whichever is larger.

        Returns
        -------
        DataFrame
            Each edge's `source`, `target`, `weight`, `sd` (if the map knows its uncertainty) and
            `sensitivity`, and `change_without`, the concept's change once the edge is removed.
        """
        if (count := whole_number("count", count)) < 0:
            raise InputError(f"count cannot be negative; got {count}")
        experiment = self._experiment
        fuzzy_map = experiment.map
        weights = fuzzy_map.stacked_weights
        derivatives = np.tile(self.sensitivities(concept).to_numpy(), (fuzzy_map.order, 1))
        deviations = np.zeros_like(weights)
        if experiment.has_intervals:
            squares = sum(((each - weights) ** 2).sum(0) for each in experiment.sample_weights())
            deviations = np.sqrt(squares / experiment.resamples)
        influence = np.abs(derivatives) * np.maximum(np.abs(weights), deviations)[:-1]
        largest = np.argsort(-influence, axis=None, kind="stable")[:count]
        largest = largest[experiment.signs(influence.flat[largest]) > 0]
        rows, targets = np.unravel_index(largest, influence.shape)
        position = Names(fuzzy_map.concepts).position(concept)
        changes_without = []
        for edge in zip(rows, targets, strict=True):
            pruned = weights.copy()
            pruned[edge] = 0
            changes = _change_from_baseline(experiment.simulate(self._clamps, pruned[None]).levels)
            changes_without.append(changes[0, position])
        return pd.DataFrame(
            {
                **edge_labels(fuzzy_map.concepts, rows, targets),
                "weight": weights[rows, targets],
                **({"sd": deviations[rows, targets]} if experiment.has_intervals else {}),
                "sensitivity": derivatives[rows, targets],
                "change_without": changes_without,
            }
        )

    def draw(self, count: int = 20) -> "Figure":
        """A bar chart of the first `count` changes in `affected`, with their intervals if any."""
        from fcmlab.maps.drawing.charts import what_if_chart

        return what_if_chart(self.affected, self.clamp, self.intervals, count)

    def _sign_notes(self) -> list[str]:
        """Sentences on which changes have an interval that reaches 0, or reverse under a rule."""
        affected = self.affected
        if affected.empty:
            return ["No other concept changes."] if self._ends.periods.all() else []
        notes = []
        if "low" in affected:
            signs = self._experiment.signs(affected[["low", "high"]].to_numpy())
            unsure = affected.index[signs.prod(axis=1) <= 0].tolist()
            if unsure:
                notes.append(
                    f"The interval reaches 0 for {len(unsure)} of the {len(affected)} concepts "
                    f"that change: {semicolon_list(unsure)}."
                )
        tried = self._experiment.inferences_phrase
        reversing = semicolon_list(affected.index[affected["rules_reversed"] > 0].tolist())
        if reversing:
            notes.append(f"Under some of {tried}, the change reverses for: {reversing}.")
        else:
            notes.append(f"No change reverses under any of {tried}.")
        return notes


def _change_from_baseline(levels: Floats) -> Floats:
    """Scenario minus baseline, over (map, concept), from levels over (map, clamp, concept).

    Clamp 0 is the baseline, and clamp 1 the scenario.
    """
    return levels[:, 1] - levels[:, 0]
