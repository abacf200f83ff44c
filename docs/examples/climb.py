"""A hill climber that moves one weight at a time."""


def climb(objective, rng, step: float = 0.2):
    x = objective.start
    if x is None:
        x = rng.uniform(objective.lower, objective.upper)
    error = objective(x)

    while objective.remaining:
        trial = x.copy()
        trial[rng.integers(objective.size)] += rng.normal(0, step)
        trial = trial.clip(objective.lower, objective.upper)
        trial_error = objective(trial)
        if trial_error <= error:
            x, error = trial, trial_error
