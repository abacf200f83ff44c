"""Find the levers of a goal: the concepts whose clamping moves it most, alone and together."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats, Integers
from fcmlab.errors import InputError, whole_number
from fcmlab.maps.simulation.fixed_points import has_one_fixed_point
from fcmlab.maps.what_if.experiment import Experiment, start_note
from fcmlab.maps.wording import semicolon_list
from fcmlab.tables.names import Names

SIDE_EFFECTS = 3
# Each round of the search for the best clamps simulates about this many values in a step.
SEARCH_VALUES = 1_000_000

Choice = frozenset[tuple[int, float]]
"""The positions of some concepts, each with the value at which it is held."""


def rank_levers(
    experiment: Experiment, goal: str, actionable: Iterable[str] | None
) -> pd.DataFrame:
    """Each actionable concept's effect on a goal, the strongest first. See `FuzzyMap.levers`.

    The effect is the goal's level with the concept held at the top of its range, minus the level
    with the concept held at the bottom. If `actionable` is None, every other concept is tried.
    """
    fuzzy_map = experiment.map
    target = Names(fuzzy_map.concepts).position(goal)
    levers = _lever_positions(experiment, actionable, [target])
    names = [fuzzy_map.concepts[lever] for lever in levers]
    choices = [frozenset({option}) for option in _extreme_clamps(experiment, levers)]
    clamps = _as_clamps(experiment, choices)

    def effects_on_goal(levels: Floats) -> Floats:
        """The goal's level with a lever at its top minus at its bottom, over (map, lever)."""
        return levels[:, 0::2, target] - levels[:, 1::2, target]

    held = experiment.simulate(clamps)
    effects = effects_on_goal(held.levels)[0]
    columns: dict[str, np.ndarray] = {"effect": effects}
    samples = None
    if experiment.has_intervals:
        samples = experiment.on_resamples(clamps, effects_on_goal)
        columns |= experiment.interval_columns(effects, samples)
        columns["best_probability"] = _is_strongest(experiment, samples).mean(axis=0)
    alternatives = experiment.under_each_inference(clamps, effects_on_goal)
    columns |= experiment.rule_columns(effects, alternatives)
    strongest = _is_strongest(experiment, alternatives)
    columns["rules_best"] = strongest.sum(axis=0)

    side_effects = held.levels[0, 0::2] - held.levels[0, 1::2]
    side_effects[:, target] = 0
    side_effects[np.arange(len(levers)), levers] = 0
    table = pd.DataFrame(columns, pd.Index(names, name="concept"))
    table["side_effect"] = np.abs(side_effects).sum(axis=1)
    table["side_effects"] = [_describe_largest(experiment, row) for row in side_effects]
    table = table.sort_values("effect", key=np.abs, ascending=False, kind="stable")
    no_clamp = _as_clamps(experiment, [frozenset()])
    notes = [
        *experiment.convergence_notes(held.periods, samples),
        *experiment.saturation_notes(experiment.simulate(no_clamp).levels[0, 0], target),
        _strongest_note(experiment, strongest, names),
        start_note(has_one_fixed_point(fuzzy_map, no_clamp[0], under_any_clamp=True)),
    ]
    goal = fuzzy_map.concepts[target]
    table.attrs.update(goal=goal, intervals=experiment.interval_source, notes=notes)
    return table


def find_best_clamps(
    experiment: Experiment,
    goals: Mapping[str, float],
    count: int,
    actionable: Iterable[str] | None,
) -> pd.DataFrame:
    """The best concepts to hold, for each number of them up to `count` that improves the score.

    See `FuzzyMap.best_clamps`. This is a beam search, which is exhaustive while the choices are
    few.
    """
    fuzzy_map = experiment.map
    count = whole_number("count", count)
    if not isinstance(goals, Mapping) or not goals or not np.isfinite([*goals.values()]).all():
        raise InputError("give the goals as numbers by name: positive to raise, negative to lower")
    if count < 1:
        raise InputError(f"count must be at least 1; got {count}")
    targets = Names(fuzzy_map.concepts).positions(goals)
    importance = np.array(list(goals.values()))
    levers = _lever_positions(experiment, actionable, targets)
    options = _extreme_clamps(experiment, levers)
    beam_width = max(1, SEARCH_VALUES // len(options) // len(fuzzy_map.concepts))

    def changes(levels: Floats) -> Floats:
        """The goals' changes from the first set of clamps, which is empty, to each later one."""
        return levels[:, 1:, targets] - levels[:, :1, targets]

    def scores(levels: Floats) -> Floats:
        """The sum of the goals' changes, each times its importance."""
        return np.asarray(changes(levels) @ importance)

    best: list[Choice] = [frozenset()]
    best_score = 0.0
    beam = best.copy()
    for _ in range(min(count, len(levers))):
        choices = _extend_choices(beam, options, fuzzy_map.inference.normalize)
        clamps = _as_clamps(experiment, [frozenset(), *choices])
        found = scores(experiment.simulate(clamps).levels)[0]
        order = np.argsort(-found, kind="stable")  # NaN comes last
        if experiment.signs(found[order[0]] - best_score) > 0:
            best.append(choices[order[0]])
            best_score = found[order[0]]
        beam = [choices[row] for row in order[:beam_width]]

    clamps = _as_clamps(experiment, best)
    levels = experiment.simulate(clamps).levels
    named = []
    for choice in best[1:]:
        named.append({fuzzy_map.concepts[lever]: value for lever, value in sorted(choice)})
    columns: dict[str, object] = {"clamp": named, "score": scores(levels)[0]}
    if experiment.has_intervals and named:
        samples = experiment.on_resamples(clamps, scores)
        columns |= experiment.interval_columns(scores(levels)[0], samples)
    for target, change in zip(targets, changes(levels)[0].T, strict=True):
        columns[f"change in {fuzzy_map.concepts[target]}"] = change
    return pd.DataFrame(columns, pd.Index(map(len, named), name="count"))


def _lever_positions(
    experiment: Experiment, actionable: Iterable[str] | None, goals: list[int]
) -> list[int]:
    """The positions of the `actionable` concepts (all, if None), leaving out the `goals`."""
    concepts = experiment.map.concepts
    given = [actionable] if isinstance(actionable, str) else actionable
    positions = Names(concepts).positions(concepts if given is None else given)
    levers = [position for position in positions if position not in goals]
    if not levers:
        raise InputError("there is no concept to act on but the goal; name others as actionable")
    return levers


def _extreme_clamps(experiment: Experiment, levers: list[int]) -> list[tuple[int, float]]:
    """Two (position, value) pairs for each lever: the top of its range, and then the bottom."""
    extremes = (1.0, experiment.map.inference.floor)
    return [(lever, value) for lever in levers for value in extremes]


def _as_clamps(experiment: Experiment, choices: list[Choice]) -> Floats:
    """The choices as clamps over (choice, concept), with NaN where a concept is free."""
    clamps = np.full((len(choices), len(experiment.map.concepts)), np.nan)
    for row, choice in zip(clamps, choices, strict=True):
        for position, value in choice:
            row[position] = value
    return clamps


def _extend_choices(
    beam: list[Choice], options: list[tuple[int, float]], sum_to_one: bool
) -> list[Choice]:
    """Every distinct choice that adds one of `options` to a choice in `beam`.

    With `sum_to_one`, a choice whose values sum to more than 1 is left out.
    """
    choices: dict[Choice, None] = {}
    for choice in beam:
        held = dict(choice)
        room = 1 - sum(held.values()) if sum_to_one else 1
        for lever, value in options:
            if lever not in held and value <= room:
                choices[choice | {(lever, value)}] = None
    return list(choices)


def _is_strongest(experiment: Experiment, effects: Floats) -> Integers:
    """1 at the largest absolute effect in each row (the first, in a tie), and 0 elsewhere.

    A row is all 0 if its effects are too small to have a sign.
    """
    sizes = np.where(experiment.signs(effects), np.abs(effects), 0)
    is_largest = np.arange(sizes.shape[1]) == sizes.argmax(axis=1)[:, None]
    return np.where(is_largest & (sizes > 0), 1, 0)


def _describe_largest(experiment: Experiment, changes: Floats) -> str:
    """Up to `SIDE_EFFECTS` of the largest changes in words, as in "Crop +0.120; Pests -0.050".

    `changes` is over the concepts. A change that rounds to 0.000 is left out.
    """
    largest = np.argsort(-np.abs(changes), kind="stable")[:SIDE_EFFECTS]
    visible = largest[np.abs(changes[largest]) >= 0.0005]
    return "; ".join(f"{experiment.map.concepts[each]} {changes[each]:+.3f}" for each in visible)


def _strongest_note(experiment: Experiment, strongest: Integers, names: list[str]) -> str:
    """A sentence on which lever is the strongest under which inference.

    `strongest` is the result of `_is_strongest` over (inference, lever), and `names` names the
    levers.
    """
    inferences = experiment.inferences
    winners = np.flatnonzero(strongest.any(axis=0))
    if not len(winners):
        return "No lever moves the goal."
    tried = experiment.inferences_phrase
    if len(winners) == 1:
        return f"No lever is stronger than {names[winners[0]]} under any of {tried}."
    cases = []
    for winner in winners[np.argsort(-strongest.sum(axis=0)[winners], kind="stable")]:
        steepnesses: dict[str, list[str]] = {}
        for row in np.flatnonzero(strongest[:, winner]):
            inference = inferences[row]
            steepnesses.setdefault(inference.rule, []).append(f"{inference.steepness:g}")
        where = ", ".join(f"{rule} at {'/'.join(each)}" for rule, each in steepnesses.items())
        cases.append(f"{names[winner]} ({where})")
    return f"The strongest lever differs among {tried}: {semicolon_list(cases)}."
