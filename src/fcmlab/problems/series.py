"""Problems from one series, whose concepts are fuzzy clusters of its points.

The method is that of Cisłak, Homenda and Jastrzębska, section 4.
"""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.encoding.clusters import Clusters
from fcmlab.encoding.embedding import Coordinates
from fcmlab.encoding.encoders import SeriesEncoder
from fcmlab.encoding.options import Embedding, Membership
from fcmlab.encoding.splits import training_count
from fcmlab.errors import InputError, whole_number
from fcmlab.kernels.inference import Inference, Loss, Rule, SmoothTransfer
from fcmlab.kernels.jit.compiling import Integers, Matrix
from fcmlab.problems.lags import Lags
from fcmlab.problems.priors import prior
from fcmlab.problems.transitions import TransitionProblem
from fcmlab.tables.limits import MAX_CONCEPTS, MAX_VALUES, check_count
from fcmlab.tables.recording import Recording, as_recording

MAX_STATES = 1_000_000_000  # values × concepts, which is 8 GB of memberships


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SeriesProblem(TransitionProblem):
    """A problem whose concepts are clusters of the `points` of a series."""

    encoder: SeriesEncoder
    points: Matrix
    origins: Integers
    """The point that each transition starts from: the training ones, then the test ones."""

    @property
    def clusters(self) -> Clusters:
        """The fuzzy clusters of the training points, one for each concept."""
        return self.encoder.clusters


def series_problem(
    values: ArrayLike | Recording,
    map_size: int,
    dimensionality: int = 2,
    *,
    embedding: Embedding = "differences",
    spacing: int = 1,
    membership: Membership = "fcm",
    train_share: float = 0.7,
    concept_seed: int = 0,
    rule: Rule = "kosko",
    transfer: SmoothTransfer = "sigmoid",
    steepness: float = 5.0,
    loss: Loss = "squared",
    order: int = 1,
    bias: bool = False,
    free_run: int = 1,
) -> SeriesProblem:
    """Build the problem of predicting one series, with fuzzy clusters of its points as concepts.

    A point is a few neighbouring values, and its memberships in the clusters are the map's state.

    Parameters
    ----------
    values : array, list or pandas Series
        One series. NaN is a hole, which no transition crosses.
    map_size : int
        The number of concepts.
    dimensionality : int
        How many values make up a point.
    embedding : {"differences", "lags"}
        Whether a point holds a value and its differences, or a value and those before it.
    spacing : int
        How many steps apart the values of a point lie.
    membership : {"fcm", "gaussian"}
        How a point's distances from the centres become its memberships.
    train_share : float
        The fraction of the values, from the first, for training. Only those are clustered.
    concept_seed : int
        The seed of the clustering.
    rule, transfer, steepness
        As in `Inference`.
    loss : {"squared", "absolute"}
    order : int
        How many earlier states the next one depends on. Lags never cross a hole or join two runs.
    bias : bool
        Whether each concept has a constant term.
    free_run : int
        Over how many steps of the map's own predictions the error is taken.

    Returns
    -------
    Problem

    Examples
    --------
    >>> problem = series_problem(np.sin(np.arange(100) / 3), map_size=4, order=2, bias=True)
    >>> problem.train.inputs.shape, problem.train.targets.shape
    ((67, 9), (67, 4))
    """
    inference = Inference(rule, transfer, steepness)
    lags = Lags.checked(order, bias, free_run)
    recording = as_recording(values)
    map_size = whole_number("map_size", map_size)
    dimensionality = whole_number("dimensionality", dimensionality)
    coordinates = Coordinates(dimensionality, embedding, whole_number("spacing", spacing))
    _check_size(recording, map_size, dimensionality)
    cut = training_count(len(recording.values), train_share)
    points, rows = coordinates.embed(recording.values[:, 0], recording.stretch)
    n_training = int(np.count_nonzero(rows < cut))
    train, test = lags.split(recording.stretch[rows], n_training)
    if len(train) < map_size or (train_share < 1 and not len(test)):
        raise InputError(
            f"the series is too short: its {len(recording.values)} values give {len(train)} "
            f"training and {len(test)} test transitions at dimensionality {dimensionality} and "
            f"order {lags.order}, for {map_size} concepts; use a longer series or a smaller map"
        )
    if np.ptp(recording.values[:cut]) == 0:
        constant = f"the series is constant ({recording.values[0, 0]:g}) in its training part"
        raise InputError(f"{constant}, so there is nothing to learn; check the column")

    encoder = SeriesEncoder.fit(
        points[:n_training], coordinates, map_size, concept_seed, membership
    )
    if encoder.clusters.halvings:
        logging.getLogger(__name__).warning(
            "note: with fuzzifier 2, c-means collapses on these points, so the concepts use %g",
            encoder.clusters.fuzzifier,
        )
    states = encoder.transform(points)
    return SeriesProblem(
        inference=inference,
        loss=loss,
        concepts=encoder.concepts,
        train=lags.transitions_from(states, train),
        test=lags.transitions_from(states, test) or None,
        encoder=encoder,
        points=points,
        origins=np.concatenate([train, test]),
        **prior(map_size, inference, order=lags.order, bias=lags.bias),
    )


def _check_size(recording: Recording, map_size: int, dimensionality: int) -> None:
    """Refuse several columns, fewer than two concepts, and sizes beyond the limits."""
    length, columns = recording.values.shape
    if columns != 1:
        raise InputError(f"a series is one column of values; got {columns}. Choose one")
    if map_size < 2:
        raise InputError("map_size must be at least 2")
    check_count(length, MAX_VALUES, "values")
    check_count(map_size, MAX_CONCEPTS, "concepts", "use a smaller map")
    states = length * max(map_size, dimensionality)
    check_count(states, MAX_STATES, "memberships", "use a smaller map or a part of the series")
