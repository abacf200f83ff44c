"""What the residuals of a pilot fit say about the model of `sparse_bayes`.

Residuals are (sample, target), free of the controls, and have variance 1.
"""

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.kernels.arithmetic.algebra import regress
from fcmlab.learners.regression.edge_model import Controls

SHORTEST_RUNS, LONGEST_PERTURBATION = 8, 200  # in steps, for a perturbation to be looked for
MOST_RUNS = 500  # as each would add an input
EVIDENCE = 4.0  # standard deviations above chance
BLOCK = 20  # a longer run counts as several, for `variance_inflation`
SHARED_NOISE = 0.25  # a value's noise is in two neighbouring samples, which residuals do not show


def could_show_perturbation(follows: Flags) -> bool:
    """Whether there are several runs, long enough and not too many, to look for one in."""
    n_runs = np.count_nonzero(~follows)
    return bool(2 <= n_runs <= MOST_RUNS and len(follows) >= SHORTEST_RUNS * n_runs)


def hidden_perturbation(residuals: Floats, controls: Controls, follows: Flags) -> Integers | None:
    """Find whether the runs begin with a period in which each pushes some targets its own way.

    For each length, take the mean χ² of a shift over that period, across runs and targets. The
    result is as `Transitions.perturbed` for the best length, or None if chance explains it.
    """
    runs, steps = _runs_and_steps(follows)
    n_runs, n_targets = runs[-1] + 1, residuals.shape[1]
    shifts = np.zeros((n_runs, n_targets))
    overlaps = [np.zeros_like(shifts) for _ in controls.basis]
    counts, scores = np.zeros((n_runs, 1)), []
    for step in range(min(steps.max() + 1, LONGEST_PERTURBATION)):
        rows = np.flatnonzero(steps == step)
        counts[runs[rows]] += 1
        shifts[runs[rows]] += residuals[rows]
        variances = counts * (1 - counts / len(runs))
        for overlap, unit in zip(overlaps, controls.basis, strict=True):
            overlap[runs[rows]] += unit[rows]
            variances = variances - overlap * overlap
        scores.append((shifts * shifts / np.maximum(variances, 0.1)).mean())
    if max(scores) < 1 + EVIDENCE * np.sqrt(2 / shifts.size):
        return None
    return np.where(steps <= np.argmax(scores), runs, -1)


def delay(residuals: Floats, effects: Floats, earlier_effects: Floats) -> float:
    """The fraction, up to a half, of the sources' effects that comes from one step earlier.

    The pilot's coefficients were fitted to the latest signals and so favour them, which about
    halves the fraction that a regression on both finds.
    """
    both = np.column_stack([effects.ravel(), earlier_effects.ravel()])
    prompt, late = regress(both, (residuals + effects).ravel())
    return float(min(2 * late / (prompt + late), 0.5)) if prompt > 0 and late > 0 else 0.0


def variance_inflation(residuals: Floats, sources: Floats, follows: Flags) -> float:
    """By what factor the evidence varies more than independent noise of one size would make it.

    This is the cluster-robust variance of Σ source × residual over its usual one, in the mean over
    the edges. The clusters are runs. `SHARED_NOISE` comes on top. `sources` have variance 1.
    """
    _, steps = _runs_and_steps(follows)
    clusters = np.cumsum(steps % BLOCK == 0)
    total = 0.0
    for gap in range(min(BLOCK, steps.max() + 1)):
        first = np.flatnonzero(clusters[: len(clusters) - gap] == clusters[gap:])
        alike = (sources[first] * sources[first + gap]).mean(axis=1)
        alike *= (residuals[first] * residuals[first + gap]).mean(axis=1)
        total += alike.sum() * (2 if gap else 1)
    return float(max(total / len(clusters), 1.0) * (1 + SHARED_NOISE * follows.mean()))


def _runs_and_steps(follows: Flags) -> tuple[Integers, Integers]:
    """For each sample, the number of its recorded run and its step within that run."""
    runs = np.cumsum(~follows) - 1
    return runs, np.arange(len(runs)) - np.flatnonzero(~follows)[runs]
