"""`sparse_bayes` against its rivals on invented systems, on one core. DREAM plays no part.

Scores are means over the systems of a kind; see `benchmarks/networks.py`. `lasso` ranks by absolute
weight. "Near 0.9" is the fraction of true edges among those given a probability from 0.8 to 0.97.
"""

import time

import numpy as np

import fcmlab
from benchmarks.bench import one_core
from benchmarks.networks import gene_network, noisy_map
from fcmlab.maps.edge_ranking import off_diagonal, ranking_scores

GENES = {  # how many, and the genes, edges, runs, hubs and whether they are kicked
    "10 genes": (40, 10, 14, 5, False, True),
    "10 genes, hubs": (20, 10, 14, 5, True, True),
    "100 genes": (2, 100, 200, 10, False, True),
    "100 genes, hubs": (2, 100, 200, 10, True, True),
    "100 genes, hubs, released": (2, 100, 250, 46, True, False),
}
MAPS = {  # how many, and the concepts, density, runs, steps, noise, rule and steepness
    "map of 20, noise 0.05": (10, 20, 0.2, 30, 5, 0.05),
    "map of 40, noise 0.1": (5, 40, 0.1, 50, 5, 0.1),
    "map of 30, single steps": (8, 30, 0.15, 200, 1, 0.1),
    "steep map of 20": (10, 20, 0.2, 30, 5, 0.05, "kosko", 5.0),
}


def gene_problem(rng, *design):
    """A random gene network and its centred problem. `design` is passed to `gene_network`."""
    network, table = gene_network(rng, *design)
    centred = {"scaling": "mean", "transfer": "tanh", "steepness": 1}
    return network, fcmlab.measured_problem(table, train_share=1, **centred)


def edge_strengths(problem, name):
    """Learn with `name`, and return its edge probabilities, or else its absolute weights."""
    fit = fcmlab.learn(problem, name)
    return np.abs(fit.weights) if fit.probabilities is None else fit.probabilities


def format_scores(truths, found):
    """The mean AUROC and AUPR of the edge strengths `found` against `truths`, as a text."""
    pairs = [list(ranking_scores(*pair).values()) for pair in zip(truths, found, strict=True)]
    return "{:.2f} / {:.2f}".format(*np.mean(pairs, axis=0))


def measure():
    """Yield a row of scores for each kind of system, and then rows of times on large ones."""
    one_core()
    rng = np.random.default_rng(1)
    for label, (count, *design) in (GENES | MAPS).items():
        make = gene_problem if label in GENES else noisy_map
        truths, problems = zip(*(make(rng, *design) for _ in range(count)), strict=True)
        found = [edge_strengths(problem, "sparse_bayes") for problem in problems]
        exists, probabilities = (np.hstack([*map(off_diagonal, part)]) for part in (truths, found))
        yield {
            "system": label,
            "sparse_bayes, AUROC / AUPR": format_scores(truths, found),
            "lasso": format_scores(
                truths, [edge_strengths(problem, "lasso") for problem in problems]
            ),
            "near 0.9": float(np.mean(exists[(probabilities > 0.8) & (probabilities < 0.97)] != 0)),
        }

    for name in ("sparse_bayes", "forest"):
        network, problem = gene_problem(np.random.default_rng(2), 100, 200, 10, True)
        yield timing_row(name, network, problem)
    yield timing_row("sparse_bayes", *noisy_map(rng, 1000, 0.003, 200, 5, 0.02))


def timing_row(name, truth, problem):
    """A row with the CPU time and the scores of the learner `name` on one problem."""
    start = time.process_time()
    found = edge_strengths(problem, name)
    row = {"learner": name, "concepts": problem.n_concepts, "samples": len(problem.train)}
    return row | {
        "seconds": time.process_time() - start,
        "AUROC / AUPR": format_scores([truth], [found]),
    }
