"""Simulating 10,000 starts of a 40-concept map, beside FCMpy and a plain NumPy loop over starts.

The map has random weights on 30% of its edges, the modified rule and a sigmoid. Every side stops a
start when no concept moves by more than 0.001 (FCMpy's default) or 1e-6 (ours), and must end in the
same states to 1e-9. Times are CPU seconds on one core, the best of three. The peers take one start
at a time, so they are timed on the first 200 and scaled to 10,000.

The second table ranks all levers on one goal for 13 invented participants, over 1,000 resamples
(100 at 200 concepts) and 12 inferences. The NumPy loop does the resamples alone, with all clamps of
one resample in a batch.

FCMpy's pinned dependencies have no wheels for Python 3.11, but its simulator runs on current ones.
Its rows appear after `pip install --no-deps fcmpy scikit-fuzzy tqdm`.
"""

import contextlib
import io
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fcmlab import FuzzyMap, combine_maps
from fcmlab.dtypes import Floats
from fcmlab.maps.simulation.dynamics import STEPS

CONCEPTS, STARTS, PEER_STARTS = 40, 10_000, 200


def ours(fuzzy_map: FuzzyMap, starts: Floats, tolerance: float) -> Floats:
    """The last state from each start, by fcmlab."""
    return fuzzy_map.simulate_many(starts, tolerance=tolerance).states


def numpy_loop(fuzzy_map: FuzzyMap, starts: Floats, tolerance: float) -> Floats:
    """The last state from each start, by a plain loop over the starts."""
    ends = []
    for state in starts:
        for _ in range(STEPS):
            before, state = state, 1 / (1 + np.exp(-(state + state @ fuzzy_map.weights)))
            if np.abs(state - before).max() <= tolerance:
                break
        ends.append(state)
    return np.array(ends)


def fcmpy(fuzzy_map: FuzzyMap, starts: Floats, tolerance: float) -> Floats:
    """The last state from each start, by FCMpy's simulator."""
    from fcmpy import FcmSimulator

    ends = []
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        for start in starts:
            run = FcmSimulator.simulate(
                initial_state=dict(zip(fuzzy_map.concepts, start, strict=True)),
                weight_matrix=fuzzy_map.weights,
                transfer="sigmoid",
                inference="mKosko",
                thresh=tolerance,
                iterations=STEPS,
                l=1,
            )
            ends.append(run.to_numpy()[-1])
    return np.array(ends)


def timed(run: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The least CPU seconds that `run()` takes on one thread, and its result."""
    seconds = []
    for _ in range(repeats):
        with threadpool_limits(1):
            begun = time.process_time()
            ends = run()
            seconds.append(time.process_time() - begun)
    return min(seconds), ends


def numpy_levers(weights: Floats, resamples: int) -> Floats:
    """The 90% interval of each concept's effect on the first, by a plain loop over resamples.

    `weights` is over (participant, source, target).
    """
    random = np.random.default_rng(0)
    size = weights.shape[1]
    rows = np.arange(2 * size)
    extremes = np.tile([1.0, 0.0], size)
    effects = []
    for _ in range(resamples):
        mean = weights[random.integers(len(weights), size=len(weights))].mean(axis=0)
        states = np.ones((2 * size, size))
        for _ in range(STEPS):
            before, states = states, 1 / (1 + np.exp(-(states + states @ mean)))
            states[rows, rows // 2] = extremes
            if np.abs(states - before).max() <= 1e-6:
                break
        effects.append(states[0::2, 0] - states[1::2, 0])
    return np.quantile(effects, [0.05, 0.95], axis=0)


def measure_levers() -> Iterator[dict[str, str | float]]:
    """Yield a row of timings for ranking the levers of a group's map, at each size."""
    for size, resamples in (40, 1000), (200, 100):
        random, shape = np.random.default_rng(0), (size, size)
        truth = (
            random.uniform(-1, 1, shape) * (random.random(shape) < 3 / size) * (1 - np.eye(size))
        )
        weights = truth * random.uniform(0, 1, (13, *shape))
        group = combine_maps(map(FuzzyMap, weights))
        group.levers("C1", ["C2"], resamples=1)  # imports pandas
        seconds, _ = timed(partial(group.levers, "C1", resamples=resamples), repeats=1)
        peer_seconds, _ = timed(partial(numpy_levers, weights, resamples), repeats=1)
        yield {"levers of": f"{size} concepts", "fcmlab s": seconds, "NumPy loop s": peer_seconds}


def measure() -> Iterator[dict[str, str | float]]:
    """Yield a row of timings for each peer and tolerance, and then the rows for levers."""
    random, shape = np.random.default_rng(0), (CONCEPTS, CONCEPTS)
    weights = random.uniform(-1, 1, shape) * (random.random(shape) < 0.3)
    np.fill_diagonal(weights, 0)
    fuzzy_map, starts = FuzzyMap(weights), random.random((STARTS, CONCEPTS))
    peers = ({"FCMpy": fcmpy} if find_spec("fcmpy") else {}) | {"NumPy loop": numpy_loop}
    for tolerance in (1e-3, 1e-6):
        seconds, ends = timed(partial(ours, fuzzy_map, starts, tolerance))
        for name, peer in peers.items():
            peer_seconds, theirs = timed(partial(peer, fuzzy_map, starts[:PEER_STARTS], tolerance))
            np.testing.assert_allclose(ends[:PEER_STARTS], theirs, rtol=0, atol=1e-9)
            peer_seconds *= STARTS / PEER_STARTS
            yield {
                "peer": name,
                "tolerance": f"{tolerance:g}",
                "fcmlab s": seconds,
                "peer s": peer_seconds,
                "times faster": peer_seconds / seconds,
                "largest difference": float(np.abs(ends[:PEER_STARTS] - theirs).max()),
            }
    yield from measure_levers()
