"""The peers. Each is a function of a problem that returns a job, and the job makes one whole run
and returns its final error. A `plain` form scores by the textbook formula. The others
are the fastest forms that we found.
"""

import random
from array import array
from functools import partial

import numpy as np

from benchmarks.bench import BUDGET

POPULATION = 100
GENERATIONS = BUDGET // POPULATION - 1


def folded(problem):
    """float32 and concept-major, with the sigmoid as a tanh, which saves passes over the data."""
    inputs = np.ascontiguousarray(problem.train.inputs.T * 2.5, np.float32)
    return inputs, np.ascontiguousarray(2 * problem.train.targets.T - 1, np.float32)


def plain_error(problem, xp, precision=np.float32):
    inputs = xp.asarray(problem.train.inputs, precision)
    targets = xp.asarray(problem.train.targets, precision)

    def error(x):
        weights = x.astype(precision).reshape(problem.n_concepts, problem.n_concepts)
        return xp.mean((1 / (1 + xp.exp(-5 * (inputs @ weights))) - targets) ** 2)

    return error


def numpy_error(problem):
    inputs, targets = folded(problem)
    misses, shape = np.empty_like(inputs), (problem.n_concepts, problem.n_concepts)

    def error(x):
        np.dot(x.astype(np.float32).reshape(shape), inputs, out=misses)
        np.tanh(misses, out=misses)
        np.subtract(misses, targets, out=misses)
        return float(np.vdot(misses, misses)) / (4 * misses.size)

    return error


def scipy_de(problem):
    from scipy.optimize import differential_evolution

    error, size = numpy_error(problem), problem.n_concepts**2
    settings = {"mutation": 0.25, "recombination": 0.5, "tol": 0, "atol": -1, "polish": False}

    def job():
        return differential_evolution(
            lambda columns: [error(x) for x in columns.T],
            [(-1, 1)] * size,
            strategy="rand1bin",
            maxiter=GENERATIONS,
            init=np.random.default_rng(0).uniform(-1, 1, (POPULATION, size)),
            updating="deferred",
            vectorized=True,
            rng=0,
            **settings,
        ).fun

    return job


def deap_de(problem, plain=None):
    """DEAP has no DE of its own. This is the loop of its example, vectorised with NumPy."""
    from deap import base, tools

    error = plain_error(problem, np, plain) if plain else numpy_error(problem)
    size = problem.n_concepts**2
    fitness = type("Fitness", (base.Fitness,), {"weights": (-1.0,)})
    toolbox = base.Toolbox()
    toolbox.register("select", tools.selRandom, k=3)

    class Individual(np.ndarray):
        pass

    def scored(x):
        individual = x.view(Individual)
        individual.fitness = fitness((error(x),))
        return individual

    def job():
        random.seed(0)
        rng = np.random.default_rng(0)
        population = [scored(x) for x in rng.uniform(-1, 1, (POPULATION, size))]
        for _ in range(GENERATIONS):
            for k, agent in enumerate(population):
                a, b, c = map(np.asarray, toolbox.select(population))
                crossed = rng.random(size) < 0.5
                crossed[random.randrange(size)] = True
                trial = scored(np.where(crossed, a + 0.25 * (b - c), agent).clip(-1, 1))
                if trial.fitness > agent.fitness:
                    population[k] = trial
        return tools.selBest(population, 1)[0].fitness.values[0]

    return job


def deap_example(problem):
    """DE as DEAP's example has it, cloning and crossing gene by gene, on the float64 formula."""
    from deap import base, tools

    error, size = plain_error(problem, np, np.float64), problem.n_concepts**2
    fitness, toolbox = type("Fitness", (base.Fitness,), {"weights": (-1.0,)}), base.Toolbox()

    class Agent(array):
        def __deepcopy__(self, _):
            return Agent("d", self)

    def scored(agent):
        genes = np.frombuffer(agent)
        agent.fitness = fitness((error(genes.clip(-1, 1, out=genes)),))
        return agent

    def job():
        random.seed(0)
        starts = np.random.default_rng(0).uniform(-1, 1, (POPULATION, size))
        population = [scored(Agent("d", start)) for start in starts]
        for _ in range(GENERATIONS):
            for k, agent in enumerate(population):
                a, b, c = tools.selRandom(population, 3)
                trial, forced = toolbox.clone(agent), random.randrange(size)
                for i in range(size):
                    if i == forced or random.random() < 0.5:
                        trial[i] = a[i] + 0.25 * (b[i] - c[i])
                if scored(trial).fitness > agent.fitness:
                    population[k] = trial
        return tools.selBest(population, 1)[0].fitness.values[0]

    return job


def pygmo_run(name, problem):
    import pygmo

    error, size = numpy_error(problem), problem.n_concepts**2
    swarm = int(10 + 2 * problem.n_concepts)
    bins = max(1, BUDGET // (5 * 2 * size))

    class Fit:
        def fitness(self, x):
            return (error(x),)

        def get_bounds(self):
            return [-1] * size, [1] * size

    members, algorithm = {
        "de": (POPULATION, partial(pygmo.de, GENERATIONS, 0.25, 0.5, 7, 0, 0)),
        "pso_informed": (
            swarm,
            partial(pygmo.pso, BUDGET // swarm - 1, 0.721, 1.193, 1.193, 1.0, 1, 4, 3),
        ),
        "ga": (
            POPULATION,
            partial(pygmo.sga, GENERATIONS, 0.2, 1, 0.05, 1, 10, "single", "uniform"),
        ),
        "abc": (50, partial(pygmo.bee_colony, BUDGET // 101, 3)),
        "ihs": (POPULATION, partial(pygmo.ihs, BUDGET - POPULATION, 0.9, 0.1, 0.9, 1e-4, 0.75)),
        "sa": (1, partial(pygmo.simulated_annealing, 1e-3, 1e-8, 5, 2, bins, 0.5)),
    }[name]

    def job():
        population = pygmo.population(Fit(), members, seed=0)
        population = pygmo.algorithm(algorithm(seed=0)).evolve(population)
        job.evaluations = population.problem.get_fevals()
        return population.champion_f[0]

    return job


def evosax_run(name, problem, at_once, plain=False):
    """The whole run under one `jax.jit`, scoring a generation `at_once` or one by one."""
    import jax
    import jax.numpy as jnp
    import optax
    from evosax import algorithms

    inputs, targets = map(jnp.asarray, folded(problem))
    size = problem.n_concepts

    def tuned_error(x):
        return jnp.mean((jnp.tanh(x.reshape(size, size) @ inputs) - targets) ** 2) / 4

    error = plain_error(problem, jnp) if plain else tuned_error
    errors = jax.vmap(error) if at_once else partial(jax.lax.map, error)
    members = {"pso_informed": 10 + 2 * size, "sa": 1}.get(name, POPULATION)
    generations = BUDGET // members - 1
    shrinking = {"std_schedule": optax.exponential_decay(0.1, generations, 0.005)}
    strategy, options, changes = {
        "de": (
            algorithms.DifferentialEvolution,
            {},
            {"elitism": False, "crossover_rate": 0.5, "differential_weight": 0.25},
        ),
        "pso_informed": (algorithms.PSO, {}, {}),
        "ga": (algorithms.SimpleGA, shrinking, {"crossover_rate": 0.2}),
        "sa": (
            algorithms.SimulatedAnnealing,
            shrinking,
            {"temperature_init": 1e-4, "temperature_limit": 1e-9},
        ),
    }[name]
    search = strategy(members, jnp.zeros(size * size), **options)
    settings = search.default_params.replace(**changes)

    def generation(state, keys):
        x, state = search.ask(keys[0], state, settings)
        x = x.clip(-1, 1)
        return search.tell(keys[1], x, errors(x), state, settings)[0], None

    @jax.jit
    def run(key):
        keys = jax.random.split(key, (generations + 1, 2))
        x = jax.random.uniform(keys[0, 0], (members, size * size), minval=-1, maxval=1)
        first = (x[0],) if name == "sa" else (x, errors(x))
        state = search.init(keys[0, 1], *first, settings)
        return jax.lax.scan(generation, state, keys[1:])[0].best_fitness

    key = jax.random.key(0)
    ready = run.lower(key).compile()
    return lambda: float(ready(key))


def rivals(name):
    """By library, the forms in which it has the learner `name`."""
    forms = {"pygmo": [partial(pygmo_run, name)]}
    if name in ("de", "pso_informed", "ga", "sa"):
        forms["evosax"] = [partial(evosax_run, name, at_once=way) for way in (True, False)]
    if name == "de":
        forms |= {"SciPy": [scipy_de], "DEAP": [deap_de]}
        forms["evosax, plain"] = [partial(evosax_run, name, at_once=True, plain=True)]
        forms["DEAP, plain"] = [partial(deap_de, plain=np.float32)]
    return forms
