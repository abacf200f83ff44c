"""What each compiled search costs beyond its evaluations, on 2,000 samples and one core.

An evaluation alone is a fresh candidate scored by the objective in a compiled loop, with no
shortcut. Each cell is the search's time per evaluation over that (best of 3), so shortcuts can
take it under 1. The last rows are a Python learner's time per call beyond the compiled call's.
"""

import numba
import numpy as np

import fcmlab
from benchmarks.bench import fastest, one_core
from fcmlab.datasets.synthetic import synth10
from fcmlab.problems.tracker import Tracker
from fcmlab.problems.user_objective import UserObjective

SEARCHES = [
    "abc",
    "de",
    "ga",
    "hs",
    "ihs",
    "pso",
    "pso_informed",
    "random",
    "egda",
    "sa",
    "rcga",
    "es",
    "bbbc",
    "de_split",
    "shade",
]
CALLS = 5000


@numba.njit
def score_all(objective, candidates, calls):
    """Score the two `candidates` in turn, `calls` times in all, in a compiled loop."""
    for k in range(calls):
        objective.score(candidates[k % 2], np.inf)


def measure():
    """Yield a row for the bare evaluation, one for each search, and one for a call from Python."""
    one_core()
    sizes, alone, overhead, problems = (4, 12, 27), {}, {}, {}
    for size in sizes:
        problem = fcmlab.series_problem(synth10()[:2003], size, 3, train_share=1.0)
        objective = problem.objective(Tracker.start(size * size, 10**9), 10**9, None)
        pair = np.random.default_rng(0).uniform(-1, 1, (2, size * size))

        def score_compiled(objective=objective, pair=pair):
            score_all(objective, pair.astype(np.float32), CALLS)

        def score_from_python(objective=objective, pair=pair):
            users_objective = UserObjective(objective)
            for candidate in list(pair) * (CALLS // 2):
                users_objective(candidate)

        problems[size], alone[size] = problem, fastest(score_compiled, 6)[0] / CALLS
        overhead[size] = fastest(score_from_python, 6)[0] / CALLS - alone[size]

    def row(label, value):
        """A row with `value(size)` for each map size."""
        return {"learner": label} | {f"{size} concepts": value(size) for size in sizes}

    def relative_time(name, size):
        """The search's time per evaluation, over that of an evaluation alone."""
        fits = [fcmlab.learn(problems[size], name) for _ in range(3)]
        return min(fit.cpu_seconds / fit.evaluations for fit in fits) / alone[size]

    yield row("an evaluation alone, µs", lambda size: alone[size] * 1e6)
    for name in SEARCHES:
        yield row(name, lambda size, name=name: relative_time(name, size))
    yield row("a call from Python, extra µs", lambda size: overhead[size] * 1e6)
