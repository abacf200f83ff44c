"""A learner from a library that asks and tells."""

import numpy as np
from cmaes import SepCMA


def ask_tell(objective, rng, sigma: float = 0.3):
    size = objective.size
    middle = np.resize((objective.lower + objective.upper) / 2, max(size, 2))  # it needs two
    search = SepCMA(middle.astype(float), sigma, seed=int(rng.integers(2**31)))

    while not search.should_stop():  # the objective ends the run when the budget is spent
        batch = np.array([search.ask() for _ in range(search.population_size)])
        search.tell(list(zip(batch, objective(batch[:, :size]), strict=True)))
