"""Whole runs of 20,000 evaluations beside the peers': one core, float32, compilation excluded.

Each cell is the seconds (best of 3; once if over 1.5 s) and, in brackets, the final training error.
A peer's time is that of its fastest form, scaled to 20,000 evaluations where it cannot stop there
exactly. Problems have dimensionality 3; `walk` is a random walk of 6,000 steps on which nothing was
tuned. The lead is the fastest peer's time over fcmlab's.
"""

from functools import partial
from itertools import product
from statistics import geometric_mean

import numpy as np

import fcmlab
from benchmarks.bench import BUDGET, DATASETS, fastest, one_core, problem_of
from benchmarks.rivals import deap_de, deap_example, rivals

NAMED = ("evosax", "DEAP", "evosax, plain", "DEAP, plain")


def timed(job):
    seconds, error = fastest(job, 1)
    if seconds < 1.5:
        seconds = min(seconds, fastest(job, 2)[0])
    return seconds * BUDGET / getattr(job, "evaluations", BUDGET), error


def race(name, label, problem):
    fcmlab.learn(problem, name, evaluations=200)
    runs = {"fcmlab": timed(lambda: fcmlab.learn(problem, name).train_error)}
    for library, forms in sorted(rivals(name).items(), key=lambda item: item[0].lower()):
        runs[library] = min(timed(form(problem)) for form in forms)
    ratios = {library: seconds / runs["fcmlab"][0] for library, (seconds, _) in runs.items()}
    cells = {library: f"{seconds:.3f} ({error:.4f})" for library, (seconds, error) in runs.items()}
    lead = min(ratio for library, ratio in ratios.items() if library != "fcmlab")
    row = {"learner": name, "series": label, "concepts": problem.n_concepts}
    return row | cells | {"lead": lead}, ratios


def deap_by_default():
    """DEAP as a user would first write it: the textbook formula, in NumPy's own float64."""
    for size in (4, 12, 27):
        problem = problem_of("synth10", size)
        ours, _ = fastest(partial(fcmlab.learn, problem, "de"))
        forms = {"its example": deap_example(problem), "vectorised": deap_de(problem, np.float64)}
        leads = {f"lead over {name}": timed(job)[0] / ours for name, job in forms.items()}
        yield {"concepts": size, "fcmlab": ours} | leads


def measure():
    one_core()
    races = []
    for dataset, size in product(DATASETS, (4, 12, 27)):
        races.append(race("de", dataset, problem_of(dataset, size)))
        yield races[-1][0]
    walk = np.random.default_rng(1).normal(size=6000).cumsum()
    for size in (7, 19):
        yield race("de", "walk", fcmlab.series_problem(walk, size, 3))[0]

    columns = {"the fastest peer": [row["lead"] for row, _ in races]}
    columns |= {name: [ratios[name] for _, ratios in races] for name in NAMED}
    for name, leads in columns.items():
        yield {"de against": name, "geometric mean": geometric_mean(leads), "least": min(leads)}

    yield from deap_by_default()
    for name, size in product(("pso_informed", "ga", "sa", "abc", "ihs"), (4, 12, 27)):
        yield race(name, "synth10", problem_of("synth10", size))[0]
