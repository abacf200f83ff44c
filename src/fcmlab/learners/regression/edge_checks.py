"""Diagnostics on the residuals of a pilot fit, with which `sparse_bayes` adjusts its model.

Residuals are (sample, target), have the `Controls` regressed out, and have variance 1. A run is one
unbroken recording, and `follows` is as in `Transitions`: False where a run starts.
"""

import numpy as np

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.kernels.arithmetic.algebra import regress
from fcmlab.learners.regression.edge_model import Controls

SHORTEST_RUNS, LONGEST_PERTURBATION = 8, 200  # in steps, for a perturbation to be looked for
MOST_RUNS = 500  # in which to look for a perturbation, as each run would add an input
EVIDENCE = 4.0  # standard deviations above chance, for a perturbation to be accepted
BLOCK = 20  # steps; `variance_inflation` cuts a longer run into several clusters
# Extra variance, as a value's noise enters two neighbouring samples, which residuals do not show.
SHARED_NOISE = 0.25


def could_show_perturbation(follows: Flags) -> bool:
    """Whether the runs are long enough, and of a suitable number, to look for a perturbation."""
    n_runs = np.count_nonzero(~follows)
    return bool(2 <= n_runs <= MOST_RUNS and len(follows) >= SHORTEST_RUNS * n_runs)


def detect_perturbation(residuals: Floats, controls: Controls, follows: Flags) -> Integers | None:
    """Detect a period at the start of all runs in which each run shifts some targets' means.

    The period's length is the one with the highest χ² statistic of such a shift, averaged over runs
    and targets. Returns each sample's run number, or -1 for a sample after the period; or None if
    chance explains the shifts.
    """
    runs, steps = _runs_and_steps(follows)
    n_runs = runs[-1] + 1
    n_targets = residuals.shape[1]
    shifts = np.zeros((n_runs, n_targets))
    overlaps = [np.zeros_like(shifts) for _ in controls.basis]
    counts = np.zeros((n_runs, 1))
    scores = []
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


def estimate_delay(residuals: Floats, effects: Floats, earlier_effects: Floats) -> float:
    """Estimate the fraction, up to a half, of the sources' effects that arrives one step late.

    `effects` are the pilot's fitted values, and `earlier_effects` those of one step before. The
    response is regressed on both. The pilot was fitted to the latest signals and so favours them,
    which about halves the fraction found; it is therefore doubled.
    """
    both = np.column_stack([effects.ravel(), earlier_effects.ravel()])
    prompt, late = regress(both, (residuals + effects).ravel())
    return float(min(2 * late / (prompt + late), 0.5)) if prompt > 0 and late > 0 else 0.0


def variance_inflation(residuals: Floats, sources: Floats, follows: Flags) -> float:
    """By what factor correlated or unequal noise inflates the variance of an edge's estimate.

    This is the cluster-robust variance of Σ source × residual over the usual variance, averaged
    over the edges and at least 1, then raised by up to the fraction `SHARED_NOISE`. A cluster is at
    most `BLOCK` consecutive steps of one run. `sources` are (sample, input), with variance 1.
    """
    _, steps = _runs_and_steps(follows)
    clusters = np.cumsum(steps % BLOCK == 0)
    total = 0.0
    for gap in range(min(BLOCK, steps.max() + 1)):
        first = np.flatnonzero(clusters[: len(clusters) - gap] == clusters[gap:])
        products = (sources[first] * sources[first + gap]).mean(axis=1)
        products *= (residuals[first] * residuals[first + gap]).mean(axis=1)
        total += products.sum() * (2 if gap else 1)
    return float(max(total / len(clusters), 1.0) * (1 + SHARED_NOISE * follows.mean()))


def _runs_and_steps(follows: Flags) -> tuple[Integers, Integers]:
    """For each sample, the number of its recorded run and its step within that run."""
    runs = np.cumsum(~follows) - 1
    return runs, np.arange(len(runs)) - np.flatnonzero(~follows)[runs]
