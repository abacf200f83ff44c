"""Simulating 10,000 starts of a 40-concept map, beside FCMpy and a plain NumPy loop over starts.

The map has random weights on 30% of its edges, the modified rule and a sigmoid. Every side stops a
start when no concept moves by more than 0.001 (FCMpy's default) or 1e-6 (ours), and must end in the
same states to 1e-9. Times are CPU seconds on one core, the best of three. The peers take one start
at a time, so they are timed on the first 200 and scaled to 10,000.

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

import numpy as np
from threadpoolctl import threadpool_limits

from fcmlab.dtypes import Floats
from fcmlab.maps.fuzzy_map import FuzzyMap
from fcmlab.maps.simulation.dynamics import STEPS

CONCEPTS, STARTS, PEER_STARTS = 40, 10_000, 200


def ours(fuzzy_map: FuzzyMap, starts: Floats, tolerance: float) -> Floats:
    return fuzzy_map.simulate_many(starts, tolerance=tolerance).states


def numpy_loop(fuzzy_map: FuzzyMap, starts: Floats, tolerance: float) -> Floats:
    ends = []
    for state in starts:
        for _ in range(STEPS):
            before, state = state, 1 / (1 + np.exp(-(state + state @ fuzzy_map.weights)))
            if np.abs(state - before).max() <= tolerance:
                break
        ends.append(state)
    return np.array(ends)


def fcmpy(fuzzy_map: FuzzyMap, starts: Floats, tolerance: float) -> Floats:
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


def timed(run: Callable[[], Floats]) -> tuple[float, Floats]:
    seconds = []
    for _ in range(3):
        with threadpool_limits(1):
            begun = time.process_time()
            ends = run()
            seconds.append(time.process_time() - begun)
    return min(seconds), ends


def measure() -> Iterator[dict[str, str | float]]:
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
