"""The table of built-in learners, and how each is imported from its name.

The learner `de` of the family `evolutionary` is the function `de` in `evolutionary/de.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, cast

from pydantic import create_model

from fcmlab.learners.parameters import parameters_of
from fcmlab.validation import Settings


@dataclass(frozen=True)
class BuiltInLearner:
    """What is known of a built-in learner without importing it."""

    summary: str
    needs: tuple[str, ...] = ()
    """What a problem must offer for the learner to run on it, such as "gradient"."""
    library: str | None = None
    """The outside library that it wraps. Its bits may then differ between CPUs."""
    effort: float = 1.0
    """Roughly its run time, as a multiple of the time to evaluate a whole budget of candidates."""
    base: str | None = None
    """The learner of which it is a variant, with `preset` parameters."""
    preset: dict[str, Any] = field(default_factory=dict)
    revision: int = 1
    """Rises when its results change on purpose, so that `verify` does not rerun older ones."""


NEEDS_TRANSITIONS = ("transitions",)
LEARNERS = {
    "abc": BuiltInLearner("artificial bee colony", effort=0.2),
    "de": BuiltInLearner("differential evolution, rand/1/bin"),
    "ga": BuiltInLearner("genetic algorithm with two-point crossover and an elite", effort=0.7),
    "hs": BuiltInLearner("harmony search"),
    "ihs": BuiltInLearner("improved harmony search"),
    "pso": BuiltInLearner("particle swarm without neighbours"),
    "pso_informed": BuiltInLearner("standard particle swarm of 2007"),
    "lbfgsb": BuiltInLearner("SciPy's L-BFGS-B", library="scipy", effort=0.3),
    "random": BuiltInLearner("uniform sampling"),
    "nhl": BuiltInLearner("nonlinear Hebbian learning", effort=0.2),
    "ahl": BuiltInLearner("active Hebbian learning", effort=0.5),
    "dhl": BuiltInLearner("differential Hebbian learning", NEEDS_TRANSITIONS, effort=0.01),
    "egda": BuiltInLearner("extended great deluge"),
    "sa": BuiltInLearner("simulated annealing"),
    "rcga": BuiltInLearner("real-coded genetic algorithm"),
    "es": BuiltInLearner("evolution strategy with self-adapted steps"),
    "bbbc": BuiltInLearner("Big Bang-Big Crunch", revision=2),
    "gauss_newton": BuiltInLearner(
        "Levenberg-Marquardt per target concept", ("columns", "gradient"), effort=0.01, revision=2
    ),
    "quasi_newton": BuiltInLearner("limited-memory BFGS within bounds", ("gradient",), effort=0.1),
    "sqp": BuiltInLearner("sequential quadratic programming", ("least change",), effort=0.05),
    "least_squares": BuiltInLearner(
        "regression on the inverse transfer", NEEDS_TRANSITIONS, effort=0.002, revision=2
    ),
    "lasso": BuiltInLearner(
        "sparse regression on the inverse transfer", NEEDS_TRANSITIONS, effort=0.02, revision=2
    ),
    "sparse_bayes": BuiltInLearner(
        "Bayesian regression with a spike-and-slab prior", NEEDS_TRANSITIONS, effort=0.5
    ),
    "forest": BuiltInLearner(
        "random forests, after dynGENIE3", NEEDS_TRANSITIONS, "scikit-learn", effort=20.0
    ),
    "de_split": BuiltInLearner(
        "de with selection per column", base="de", preset={"per_column": True}
    ),
    "shade": BuiltInLearner("success-history based adaptive differential evolution", revision=2),
    "cmaes": BuiltInLearner("CMA-ES, separable at large sizes", library="cmaes", effort=4.0),
}
FAMILIES = {
    "evolutionary": ("de", "ga", "rcga", "es", "shade", "cmaes", "hs", "ihs"),
    "swarm": ("abc", "pso", "pso_informed", "bbbc"),
    "local": ("sa", "egda", "lbfgsb", "quasi_newton", "sqp", "random"),
    "hebbian": ("nhl", "ahl", "dhl"),
    "regression": ("gauss_newton", "least_squares", "lasso", "sparse_bayes", "forest"),
}
"""The learners' modules, by the subpackage that holds them."""
HYBRIDS = {f"nhl_{search}": ("nhl", search) for search in ("egda", "de", "rcga")}
"""The built-in chains: for each name, the learners that run one after the other."""
BUILT_IN = {name: learner.summary for name, learner in LEARNERS.items()} | {
    name: " followed by ".join(chain) for name, chain in HYBRIDS.items()
}
"""The summary of every built-in learner and chain, by name."""


def default_for(capabilities: frozenset[str]) -> str:
    """The name of the default learner for a problem with these capabilities."""
    if "least change" in capabilities:
        return "sqp"
    if "gradient" not in capabilities:
        return "de"
    return "gauss_newton" if "columns" in capabilities else "quasi_newton"


def module_of(name: str) -> str:
    """The full name of the module that defines a built-in learner."""
    module = LEARNERS[name].base or name
    family = next(family for family, modules in FAMILIES.items() if module in modules)
    return f"fcmlab.learners.{family}.{module}"


def compiled_code_of(name: str) -> str:
    """What to compile in advance for a built-in learner, as a module or `module:function`."""
    if name == "gauss_newton":
        return "fcmlab.learners.regression.descent:Descent.find_proposals"
    return module_of(name)


def function_of(name: str) -> Callable[..., Any]:
    """Import and return the function of a built-in learner."""
    module = module_of(name)
    return cast(Callable[..., Any], getattr(import_module(module), module.rpartition(".")[2]))


def parameters(name: str) -> type[Settings]:
    """The pydantic model that validates a built-in algorithm's parameters.

    For a built-in chain such as `nhl_de`, each learner's parameters are under that learner's name.
    """
    fields: dict[str, Any]
    if name in HYBRIDS:
        fields = {part: (parameters(part) | None, None) for part in HYBRIDS[name]}
        return create_model(name, __base__=Settings, **fields)
    model = parameters_of(function_of(name))
    fields = {key: (type(value), value) for key, value in LEARNERS[name].preset.items()}
    return create_model(name, __base__=model, **fields) if fields else model
