"""Each search's lead over its fastest peer, on series and sizes on which nothing was tuned.

Whole runs of 20,000 evaluations on one core, in float32, compilation excluded; the least CPU
time of two.
The peers are evosax, in the faster of its two forms, and pygmo; `peers` shows that SciPy and DEAP
are slower. `ceiling` is the lead that a search would have if it did nothing but the FMAs of the
matrix product, at the core's measured peak rate.
"""

import time
import timeit
from functools import partial
from statistics import geometric_mean

import numpy as np

import fcmlab
from benchmarks.bench import BUDGET, one_core
from benchmarks.kernel import fma_rate
from benchmarks.rivals import rivals

PEERS = ("evosax", "pygmo")
SEARCHES = {"de": 3.0, "pso_informed": 2.5, "ga": 2.5, "sa": 2.5, "ihs": 2.5}  # with their targets


def problems():
    rng = np.random.default_rng(7)
    seasons = np.sin(np.arange(2000) / 2) + np.sin(np.arange(2000) / 9) + rng.normal(0, 0.3, 2000)
    yield "seasonal", fcmlab.series_problem(seasons, 5, 2)
    yield "skewed noise", fcmlab.series_problem(rng.gamma(2, size=400), 9, 2)
    yield "walk", fcmlab.series_problem(rng.normal(size=1500).cumsum(), 15, 3)
    yield "seasonal", fcmlab.series_problem(seasons, 24, 4)


def seconds(job):
    least = min(timeit.repeat(job, timer=time.process_time, repeat=2, number=1))
    return least * BUDGET / getattr(job, "evaluations", BUDGET)


def measure():
    one_core()
    rate, leads = fma_rate(), {name: [] for name in SEARCHES}
    for label, problem in problems():
        product = BUDGET * len(problem.train) * problem.n_concepts**2 / rate
        for name in SEARCHES:
            fcmlab.learn(problem, name, evaluations=200)
            ours, forms = seconds(partial(fcmlab.learn, problem, name)), rivals(name)
            theirs, peer = min(
                (seconds(form(problem)), peer) for peer in PEERS for form in forms.get(peer, ())
            )
            leads[name].append(theirs / ours)
            row = {"learner": name, "series": label, "samples": len(problem.train)}
            row |= {"concepts": problem.n_concepts, "fcmlab": ours, "peer": f"{peer} {theirs:.3f}"}
            yield row | {"lead": theirs / ours, "ceiling": theirs / product}
    for name, target in SEARCHES.items():
        summary = {"geometric mean": geometric_mean(leads[name]), "least": min(leads[name])}
        yield {"learner": name} | summary | {"target for the least": target}
