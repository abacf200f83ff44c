"""Problems from a table of measurements: each column is a concept, scaled as in Ren's eq. 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.encoding.encoders import TableEncoder
from fcmlab.encoding.options import Scaling
from fcmlab.encoding.splits import training_rows
from fcmlab.errors import InputError, prefix_errors, whole_number
from fcmlab.kernels.inference import Inference, Loss, Rule, SmoothTransfer
from fcmlab.kernels.jit.compiling import Integers, Matrix
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.lags import Lags
from fcmlab.problems.priors import prior, sign_bounds
from fcmlab.problems.transitions import TransitionProblem
from fcmlab.tables.limits import MAX_CONCEPTS, check_count
from fcmlab.tables.names import Names
from fcmlab.tables.recording import Recording, as_recording


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class MeasuredProblem(TransitionProblem):
    """A problem whose concepts are the columns of a table."""

    encoder: TableEncoder

    @property
    def scale(self) -> tuple[Matrix, Matrix]:
        """(low, high): for each column, the measured values that become 0 (-1 under tanh) and 1."""
        return self.encoder.low, self.encoder.high


def measured_problem(
    values: ArrayLike | Recording,
    *,
    train_share: float = 0.7,
    scaling: Scaling = "range",
    rule: Rule = "kosko",
    transfer: SmoothTransfer = "sigmoid",
    steepness: float = 5.0,
    loss: Loss = "squared",
    order: int = 1,
    bias: bool = False,
    free_run: int = 1,
    expert: FuzzyMap | None = None,
    perturbed: int | None = None,
) -> MeasuredProblem:
    """Build the problem of predicting each row of a table from the rows before it.

    A table of several runs is split into training and test data by whole runs.

    Parameters
    ----------
    values : array or DataFrame of shape (row, concept), or what `read_table` returns
        Rows in time order. A row with NaN is a hole, which no transition crosses.
    train_share : float
        The fraction of the rows, or of the runs, for training.
    scaling : {"range", "mean", "none"}
        `range` maps each column's training range onto that of the states. `mean` puts its mean in
        the middle, so that under tanh no edge has to stand in for a resting level. `none` is for
        values that are states already.
    rule, transfer, steepness
        As in `Inference`.
    loss : {"squared", "absolute"}
    order : int
        How many earlier states the next one depends on. Lags never cross a hole or join two runs.
    bias : bool
        Whether each concept has a constant term.
    free_run : int
        Over how many steps of the map's own predictions the error is taken.
    expert : FuzzyMap, optional
        Gives the edges, their signs and the start.
    perturbed : int, optional
        For how many steps from its start each run is perturbed. `sparse_bayes` allows for it.

    Returns
    -------
    Problem

    Examples
    --------
    >>> table = np.random.default_rng(0).uniform(size=(20, 3))
    >>> measured_problem(table, scaling="none", bias=True, free_run=5)
    <Problem: 3 concepts, trained on 13 transitions>
    """
    inference = Inference(rule, transfer, steepness)
    lags = Lags.checked(order, bias, free_run)
    recording = as_recording(values)
    size = len(recording.columns)
    check_count(size, MAX_CONCEPTS, "concepts")
    cut = training_rows(recording.run, train_share)
    train, test = lags.split(recording.stretch, cut)
    if len(train) < 2 or (train_share < 1 and not len(test)):
        counts = f"{len(train)} training and {len(test)} test transitions at order {lags.order}"
        raise InputError(f"the table is too short: it gives {counts}; add rows")

    encoder = TableEncoder.fit(recording.values[:cut], recording.columns, scaling, inference.floor)
    states = encoder.transform(recording.values)
    known = _expert_prior(expert, recording.columns, lags) if expert else ()
    perturbations = _perturbed_runs(recording, perturbed) if perturbed else None
    return MeasuredProblem(
        inference=inference,
        loss=loss,
        concepts=recording.columns,
        train=lags.transitions_from(states, train, perturbations),
        test=lags.transitions_from(states, test, perturbations) or None,
        encoder=encoder,
        **prior(size, inference, *known, order=lags.order, bias=lags.bias),
    )


def weights_by_column(fuzzy_map: FuzzyMap, columns: tuple[str, ...], what: str) -> Matrix:
    """The map's first-lag weights as [source, target], in the order of a table's `columns`.

    A column that the map lacks has no edges, and a concept that is no column is dropped. Having
    both is an InputError, whose message names the map as `what`.
    """
    return _reindex(fuzzy_map, columns, what).weights


def _reindex(fuzzy_map: FuzzyMap, columns: tuple[str, ...], what: str) -> FuzzyMap:
    """A map of the same weights and bias, with its concepts reordered, cut or padded to `columns`.

    The inference is not copied. Raises an InputError unless one of the two sets of names contains
    the other; `what` names the map in that message.
    """
    names = Names(columns)
    size = len(columns)
    places = [names.find(concept) for concept in fuzzy_map.concepts]
    kept = [k for k, place in enumerate(places) if place is not None]
    if len(kept) < min(size, len(places)):
        with prefix_errors(what):  # raises the error that names the nearest column
            names.position(fuzzy_map.concepts[places.index(None)], "column")
    positions = np.array([places[k] for k in kept])
    weights, bias = np.zeros((fuzzy_map.order, size, size)), np.zeros(size)
    weights[:, positions[:, None], positions] = fuzzy_map.lagged_weights[:, kept][:, :, kept]
    bias[positions] = fuzzy_map.bias[kept]
    return FuzzyMap(weights, columns, bias=bias)


def _expert_prior(expert: FuzzyMap, columns: tuple[str, ...], lags: Lags) -> tuple[Matrix, ...]:
    """The lower bounds, upper bounds and start that an expert's map gives, as (feature, target).

    The bounds keep the map's edges and their signs, but a bias may take either sign. Lags beyond
    the expert's order get the bounds of its last lag, and start at 0.
    """
    expert = _reindex(expert, columns, "the expert's map")
    if expert.order > lags.order or (expert.bias.any() and not lags.bias):
        settings = f"order={expert.order}, bias={bool(expert.bias.any())}"
        raise InputError(f"the expert's map has more lags or a bias; give {settings}")
    given = list(expert.lagged_weights)
    further = lags.order - expert.order
    lower, upper = sign_bounds(np.vstack(given + [given[-1]] * further))
    start = np.vstack(given + [np.zeros_like(given[-1])] * further)
    if not lags.bias:
        return lower, upper, start
    max_bias = np.maximum(np.abs(expert.bias), 1.0)
    return (
        np.vstack([lower, -max_bias]),
        np.vstack([upper, max_bias]),
        np.vstack([start, expert.bias]),
    )


def _perturbed_runs(recording: Recording, steps: int) -> Integers:
    """For each row in the first `steps` steps of a run, the run's index from 0; else -1."""
    if whole_number("perturbed", steps) < 0:
        raise InputError(f"perturbed is a number of steps, and cannot be negative; got {steps}")
    _, runs = np.unique(recording.run, return_inverse=True)
    return np.where(recording.step < steps, runs, -1)
