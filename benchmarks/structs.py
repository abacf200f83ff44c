"""fcmlab's `Struct` beside numba's `structref`, as the state of a small objective.

A call clips 16 weights, copies them and sums four terms, through six array fields: the bookkeeping
of one evaluation of a four-concept map. A `structref` counts a reference for each field that it
reads, and cannot be compiled without that counting.
"""

import time

import numba
import numpy as np
from numba import types
from numba.experimental import structref

from benchmarks.bench import fastest, one_core
from fcmlab.kernels.jit.compiling import Vector, jitable, without_refcounts
from fcmlab.kernels.jit.structs import Struct

CALLS = 1_000_000


class Ours(Struct):
    """The state as fcmlab's `Struct`."""

    lower: Vector
    upper: Vector
    matrix: Vector
    terms: Vector
    last: Vector
    used: Vector


@structref.register
class TheirType(types.StructRef):
    """The numba type of `Theirs`."""

    pass


class Theirs(structref.StructRefProxy):
    """The same state as a `structref`."""

    pass


FIELDS = list(Ours.__annotations__)
structref.define_proxy(Theirs, TheirType, FIELDS)


def compile_loop(decorator):
    """A compiled loop of calls to a mock objective, which is compiled with `decorator`."""

    @decorator
    def score(state, x):
        """Imitate the bookkeeping of one evaluation of `x`."""
        if state.used[0] > 1e18:
            return np.inf
        lower, upper, error = state.lower, state.upper, 0.0
        for j in range(len(x)):
            x[j] = min(max(x[j], lower[j]), upper[j])
        for j in range(len(x)):
            if x[j] != state.last[j]:
                state.matrix[j] = x[j]
        for t in range(4):
            error += state.terms[t]
        state.used[0] += 1
        return error

    @numba.njit
    def loop(state, x, calls):
        for call in range(calls):
            x[call % 16] += score(state, x) + 1e-9

    return loop


def measure():
    """Yield a row for each of the two designs."""
    one_core()
    numba.njit(lambda: 0)()  # so that neither pays for numba's start
    fields, x = {name: np.zeros(16) for name in FIELDS}, np.zeros(16)
    designs = {
        "Struct": (lambda: Ours.of(**fields), without_refcounts),
        "structref": (lambda: Theirs(*fields.values()), jitable),
    }
    for name, (build, decorator) in designs.items():
        start = time.perf_counter()
        state, loop = build(), compile_loop(decorator)
        first = time.perf_counter() - start
        loop(state, x, 1)
        seconds, _ = fastest(lambda loop=loop, state=state: loop(state, x, CALLS), 5)
        yield {
            "state": name,
            "ns a call": 1e9 * seconds / CALLS,
            "ms to build the first": 1e3 * first,
        }
