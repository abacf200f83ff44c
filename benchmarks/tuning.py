"""Choose the parameters of `config/recovery.yaml`, with the same effort for each learner.

Each gets 24 random settings, then 24 moves around its best so far. A setting's score is the
geometric mean of Ren's model error on 18 maps, numbered from 1,000, that no study uses.
"""

from itertools import product
from statistics import geometric_mean

import numpy as np

import fcmlab
from fcmlab.kinds.registry import RecoveryStudy

TRIALS = 24
STEPS = {"first_step": (1e-3, 1), "last_step": (1e-5, 1e-1)}
RANGES = {
    "nhl": {"rate": (1e-5, 1), "decay": (1e-5, 1), "passes": (1, 100), "recorded": None},
    "egda": STEPS | {"drain": (1e-2, 1)},
    "sa": STEPS | {"first_temperature": (1e-6, 1e-1), "last_temperature": (1e-9, 1e-3)},
}
PARTS = {"nhl": ["nhl"], "egda": ["egda"], "sa": ["sa"], "nhl_egda": ["nhl", "egda"]}


def cases():
    study = RecoveryStudy(loss="absolute", starts=100, steps=3)
    grid = product((5, 10, 40), (0.0, 0.1), ("none", "structure", "expert"))
    for k, (size, noise, prior) in enumerate(grid):
        point = {"map_size": size * (1 + (size == 10 and k % 2)), "density": (0.2, 0.4)[k % 2]}
        yield study.case(**point, noise=noise, prior=prior, map=1000 + k)


def entry_at(name, point):
    """`point` lies in the unit cube, which spans each range on a log scale."""
    shares, links = iter(point), {}
    for part in PARTS[name]:
        links[part] = {}
        for (key, ends), share in zip(RANGES[part].items(), shares, strict=False):
            if ends is None:
                links[part][key] = bool(share > 0.5)
            else:
                value = float(f"{ends[0] * (ends[1] / ends[0]) ** share:.2g}")
                links[part][key] = round(value) if key == "passes" else value
    return {"use": name} | links.get(name, links)


def measure():
    maps = list(cases())

    def score(entry):
        fits = ((case, fcmlab.learn(case.problem, entry)) for case in maps)
        return geometric_mean(case.measure(fit.weights)["model_error"] for case, fit in fits)

    for name, parts in PARTS.items():
        rng, best = np.random.default_rng(0), (np.inf, None)
        size = sum(len(RANGES[part]) for part in parts)
        for trial in range(2 * TRIALS):
            near = None if trial < TRIALS else rng.normal(best[1], 0.15).clip(0, 1)
            point = rng.uniform(size=size) if near is None else near
            best = min(best, (score(entry_at(name, point)), point), key=lambda pair: pair[0])
        yield {"default": score(name), "tuned": best[0], "setting": entry_at(name, best[1])}
