"""Ranking the possible edges among a table's columns, and scoring them against a known map."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fcmlab.dtypes import Flags, Floats
from fcmlab.errors import InputError
from fcmlab.learners.algorithm import Entry
from fcmlab.learners.learning import learn
from fcmlab.maps.edge_ranking import off_diagonal, ranking_scores
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.problems.measured import measured_problem, weights_by_column
from fcmlab.problems.problem import Problem
from fcmlab.tables.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

LIKELY = 0.5  # from this probability on, an edge counts as found
MAX_WEIGHT = 100.0  # the bound on each weight; one held at ±1 would leave its work to other edges


def find_edges(
    table: ArrayLike | Recording | Problem,
    *,
    perturbed: int = 0,
    order: int = 1,
    algorithm: Entry = "sparse_bayes",
    seed: int = 0,
    **parameters: Any,
) -> "pd.DataFrame":
    """Rank the possible edges among the columns of a table by their probability.

    An edge means that the source helps to predict the target's next value, given the target's own
    past and all other columns. Self-loops are left out.

    Parameters
    ----------
    table : DataFrame or array of shape (time, concept), or Problem
        Several runs have an index of run and time, as `read_table` gives. A problem is taken as it
        is, with its rule, its bounds and its training data.
    perturbed : int
        The number of steps at the start of each run during which an unknown outside input acts on
        some concepts. If 0, `sparse_bayes` looks for such a period itself.
    order : int
        Over how many steps an edge may act.
    algorithm : str, function or dict
        A learner that gives probabilities, such as `sparse_bayes` or `forest`.
    seed : int
    **parameters
        Those of the algorithm.

    Returns
    -------
    DataFrame
        Columns `source`, `target`, `probability` and `weight`, with a row for each ordered pair,
        the likeliest first. The weight is the learned map's (for `sparse_bayes`, the posterior
        mean), summed over the lags. For a table, that is a tanh map of columns scaled to [-1, 1].

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=[*"ABC"])
    >>> table["C"] -= table["A"].shift(fill_value=0)
    >>> best = find_edges(table).iloc[0]
    >>> print(best.source, best.target, best.probability.round(2), np.sign(best.weight))
    A C 1.0 -1.0
    """
    import pandas as pd

    if not isinstance(table, Problem):
        model: dict[str, Any] = {"transfer": "tanh", "steepness": 1.0, "bias": True, "order": order}
        table = measured_problem(table, train_share=1.0, perturbed=perturbed, **model)
        table = replace(table, lower=table.lower * MAX_WEIGHT, upper=table.upper * MAX_WEIGHT)
    elif perturbed or order != 1:
        raise InputError("give `perturbed` and `order` where the problem is built, not with it")
    if table.n_concepts < 2:
        raise InputError("edges join the columns of a table; give at least two")
    fit = learn(table, algorithm, seed, **parameters)
    if fit.probabilities is None:
        raise InputError("this algorithm gives no edge probabilities; use sparse_bayes or forest")

    sources, targets = np.nonzero(~np.eye(table.n_concepts, dtype=bool))
    probabilities = off_diagonal(fit.probabilities)
    weights = off_diagonal(fit.map.lagged_weights.sum(axis=0))
    ranks = np.lexsort((-np.abs(weights), -probabilities))
    names = np.array(table.concepts, object)
    return pd.DataFrame(
        {
            "source": names[sources[ranks]],
            "target": names[targets[ranks]],
            "probability": probabilities[ranks],
            "weight": weights[ranks],
        }
    )


def score_edges(
    edges: "pd.DataFrame", truth: FuzzyMap | str | os.PathLike[str]
) -> dict[str, float]:
    """Score the result of `find_edges` against a known map.

    Parameters
    ----------
    edges : DataFrame
        As from `find_edges`. A pair that it lacks has probability 0.
    truth : FuzzyMap or path
        Its concepts are matched by name. A column that it lacks has no true edges.

    Returns
    -------
    dict
        `auroc` and `aupr` of the ranking, and `density`, which is the AUPR of guessing.
        `precision` and `recall` are those of the edges with a probability of at least 0.5.
        `sign_accuracy` is the fraction of the true edges whose weight has the right sign, and
        `found_sign_accuracy` that among those found. Both are NaN if all true weights are 1,
        which is how a network without signs is read.

    Examples
    --------
    >>> import pandas as pd
    >>> columns = ["source", "target", "probability", "weight"]
    >>> edges = pd.DataFrame([("A", "B", 0.9, -0.4), ("B", "A", 0.1, 0.0)], columns=columns)
    >>> scores = score_edges(edges, FuzzyMap([[0, -1], [0, 0]], ["A", "B"]))
    >>> scores["auroc"], scores["sign_accuracy"]
    (1.0, 1.0)
    """
    concepts, probabilities, weights = as_matrices(edges)
    true = true_weights(truth, concepts)
    exists = off_diagonal(true) != 0
    found = off_diagonal(probabilities) >= LIKELY
    agrees = off_diagonal(np.sign(weights) == np.sign(true))
    signed = has_signs(true)
    return ranking_scores(true, probabilities) | {
        "density": _fraction(exists),
        "precision": _fraction(exists[found]),
        "recall": _fraction(found[exists]),
        "sign_accuracy": _fraction(agrees[exists]) if signed else np.nan,
        "found_sign_accuracy": _fraction(agrees[exists & found]) if signed else np.nan,
    }


def as_matrices(edges: "pd.DataFrame") -> tuple[tuple[str, ...], Floats, Floats]:
    """Convert a table from `find_edges` to (concepts, probabilities, weights).

    The matrices are [source, target], with 0 for a pair that the table lacks. The concepts are in
    order of first appearance, among the sources and then among the targets.
    """
    import pandas as pd

    positions, names = pd.factorize(pd.concat([edges["source"], edges["target"]]))
    sources, targets = positions.reshape(2, -1)
    probabilities, weights = np.zeros((2, len(names), len(names)))
    probabilities[sources, targets] = edges["probability"]
    weights[sources, targets] = edges["weight"]
    return tuple(map(str, names)), probabilities, weights


def true_weights(truth: FuzzyMap | str | os.PathLike[str], concepts: tuple[str, ...]) -> Floats:
    """A known map's weights as [source, target] over `concepts`, each at its strongest lag.

    Concepts are matched by name, and one that the map lacks gets no edges.
    """
    if not isinstance(truth, FuzzyMap):
        from fcmlab.maps.files import read_map

        truth = read_map(os.fspath(truth))
    lag = np.abs(truth.lagged_weights).argmax(axis=0)[None]
    strongest = np.take_along_axis(truth.lagged_weights, lag, axis=0)[0]
    return weights_by_column(FuzzyMap(strongest, truth.concepts), concepts, "the true map")


def has_signs(true: Floats) -> bool:
    """Whether a known map's weights have signs. A matrix of only 0 and 1 just marks the edges."""
    return not np.isin(true, (0, 1)).all()


def _fraction(flags: Flags) -> float:
    """The fraction of the flags that are True, or NaN if there are none."""
    return float(np.mean(flags)) if len(flags) else np.nan
