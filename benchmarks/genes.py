"""Choose the penalties of the two DREAM4 studies on invented networks.

DREAM4's answers play no part. 150 random networks of 10 genes and 14 edges are simulated after the
challenge's description: mRNA and protein with Hill kinetics and noise, and 5 runs of 21 steps in
which a third of the genes are perturbed for the first half. The score is the mean AUROC.

The penalties in `config/dream4-centred.yaml` are the best on exactly these networks. Those of
`networks.gene_network` have weaker edges and other kinetics, and favour a smaller ridge.
"""

from itertools import product

import numpy as np

import fcmlab
from fcmlab.maps.edge_ranking import ranking_scores
from fcmlab.problems.measured import measured_problem
from fcmlab.tables.recording import Recording

GENES, EDGES, RUNS, STEPS, NETWORKS = 10, 14, 5, 21, 150
PENALTIES = (0.0, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1, 3e-1)
STUDIES = {"dream4": {}, "dream4-centred": {"scaling": "mean", "transfer": "tanh", "steepness": 1}}
GRIDS = {
    "gauss_newton": {"ridge": PENALTIES, "l1": PENALTIES[:5]},
    "least_squares": {"ridge": PENALTIES},
    "lasso": {"l1": (None, *PENALTIES[1:])},
}


def simulate(rng):
    """A random network as [source, target], and a recording of its genes' noisy mRNA levels."""
    network = np.zeros((GENES, GENES))
    places = rng.choice(np.flatnonzero(1 - np.eye(GENES)), EDGES, replace=False)
    network.flat[places] = rng.choice([-1, 1], EDGES) * rng.uniform(0.5, 1, EDGES)
    half, order = rng.uniform(0.1, 0.8, network.shape), rng.uniform(1, 4, network.shape)
    decay, protein_decay = np.log(2) / rng.uniform(10, 45, (2, GENES))
    basal = rng.uniform(0.3, 0.7, GENES) - network.sum(axis=0) / 2
    kicks = rng.uniform(-1, 1, (RUNS, GENES)) * (rng.uniform(size=(RUNS, GENES)) < 1 / 3)
    rna, protein, rows = np.full((RUNS, GENES), 0.5), np.full((RUNS, GENES), 0.5), []
    for time in range(-500, 50 * STEPS, 5):
        bound = 1 - 1 / (1 + (protein[:, :, None] / half) ** order)
        activation = (basal + (bound * network).sum(axis=1) + kicks * (0 <= time < 500)).clip(
            0.02, 1
        )
        jitter = 0.05 * np.sqrt(5 * decay * (activation + rna)) * rng.normal(size=rna.shape)
        if time >= 0 and time % 50 == 0:
            rows.append(rna * rng.lognormal(0, 0.075, rna.shape) + rng.normal(0, 0.025, rna.shape))
        rna = (rna + 5 * decay * (activation - rna) + jitter).clip(0)
        protein = protein + 5 * protein_decay * (rna - protein)
    run = np.repeat(np.arange(RUNS), STEPS)
    values = np.stack(rows, axis=1).reshape(-1, GENES).clip(0)
    return network, Recording(values, tuple(map(str, range(GENES))), run=run)


def mean_auroc(problems, name, settings):
    """The mean AUROC of the learner `name` with `settings`, over (true network, problem) pairs."""
    fits = ((truth, fcmlab.learn(problem, name, **settings)) for truth, problem in problems)
    return float(np.mean([ranking_scores(truth, fit.weights)["auroc"] for truth, fit in fits]))


def measure():
    """Yield each learner's default score, best score and best setting, for each study."""
    rng = np.random.default_rng(0)
    samples = [simulate(rng) for _ in range(NETWORKS)]
    for study, form in STUDIES.items():
        problems = [
            (truth, measured_problem(data, train_share=1, **form)) for truth, data in samples
        ]
        for name, grid in GRIDS.items():
            choices = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
            scores = [mean_auroc(problems, name, settings) for settings in choices]
            found = {
                "default": scores[0],
                "tuned": max(scores),
                "setting": choices[np.argmax(scores)],
            }
            yield {"study": study, "learner": name} | found
