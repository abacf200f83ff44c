"""The built-in forecasting methods, and how an entry of a study's `algorithms` becomes a method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, NamedTuple, cast

from fcmlab.errors import InputError, errors_under_keys, import_extra
from fcmlab.fingerprints import digest, source_digest
from fcmlab.learners import algorithm as learners
from fcmlab.learners.lookup import Code, Lookup, at_use
from fcmlab.learners.parameters import parameters_of, sweep, variant_name
from fcmlab.learners.plugins import Plugin, reachable_digest


class BuiltInMethod(NamedTuple):
    """What is known of a built-in method without importing it."""

    module: str
    """The module of this package that defines a function of the method's name."""
    summary: str
    seconds: float
    """A rough time to fit, for planning."""
    library: str = "numpy"
    """The library whose version enters the method's digest, beside NumPy's and SciPy's."""


METHODS = {
    "forecaster": BuiltInMethod("gated", "Forecaster: local linear models, gated by a map", 1),
    "defuzzified_map": BuiltInMethod("maps", "a map of fuzzy clusters alone, defuzzified", 0.1),
    "wavelet_map": BuiltInMethod(
        "maps", "a high-order map on Haar levels, after Yang and Liu", 0.5
    ),
    "naive": BuiltInMethod("naive", "the last value", 0.01),
    "seasonal_naive": BuiltInMethod("naive", "the value one season earlier", 0.01),
    "autoregression": BuiltInMethod("gated", "Forecaster's linear baseline", 0.2),
    "ets": BuiltInMethod("statistical", "exponential smoothing, chosen by AICc", 1, "statsmodels"),
    "arima": BuiltInMethod("statistical", "seasonal ARIMA, chosen by AICc", 8, "statsmodels"),
    "theta": BuiltInMethod("statistical", "the Theta method", 0.1, "statsmodels"),
    "boosted_trees": BuiltInMethod("trees", "gradient-boosted trees on lags", 3, "scikit-learn"),
}


def _import_method(name: str) -> Callable[..., Any]:
    """Import the function of a built-in method."""
    module = import_module(f"{__package__}.{METHODS[name].module}")
    return cast(Callable[..., Any], getattr(module, name))


LOOKUP = Lookup("forecasting method", METHODS, _import_method, "fcmlab.forecasters")


@dataclass(frozen=True, eq=False)
class ForecastMethod:
    """A forecasting method with values for its parameters, ready to run in a study."""

    name: str
    use: Code
    parameters: dict[str, Any]
    learner: learners.Algorithm | None = None
    """The learner that the parameter `algorithm` names, if the entry gave one."""
    portable = False  # nearly all go through BLAS

    @property
    def built_in(self) -> BuiltInMethod | None:
        """The method's entry in `METHODS`, or None for a user's own method."""
        return METHODS[self.use] if isinstance(self.use, str) else None

    @property
    def function(self) -> partial[Any]:
        """The method's function with its parameters bound, to be called with (training, rng)."""
        learner = {"algorithm": self.learner} if self.learner else {}
        return partial(LOOKUP.function_of(self.use), **self.parameters | learner)

    @property
    def entry(self) -> dict[str, Any]:
        """The method as an entry of a study's `algorithms`, with every parameter spelled out."""
        use = self.use.use if isinstance(self.use, Plugin) else self.use
        learner = {"algorithm": self.learner.entry} if self.learner else {}
        return {"name": self.name, "use": use} | self.parameters | learner

    @property
    def summary(self) -> str:
        """A line for reports: a built-in method's description, or else the entry's `use`."""
        return self.built_in.summary if self.built_in else str(self.entry["use"])

    @property
    def learns_map(self) -> bool:
        """Whether the method takes a learner of maps, as a parameter called `algorithm`."""
        return "algorithm" in self.parameters

    @property
    def uses_seed(self) -> bool:
        """Whether it may draw random numbers. A built-in method does only if it learns a map."""
        return not self.built_in or self.learns_map

    @cached_property
    def digest(self) -> str:
        """A hash of the method's source, library versions and parameters, for cache keys."""
        if self.built_in:
            libraries = "numpy", "scipy", self.built_in.library
            if self.learns_map:
                # `source_digest` would miss the default learner, which is imported by name, and
                # the code in `maps` that runs the learned map.
                module = reachable_digest()
            else:
                module = source_digest(f"{__package__}.{self.built_in.module}")
            source = digest(self.use, module, [metadata.version(name) for name in libraries])
        else:
            assert isinstance(self.use, Plugin), "a study names its methods"
            source = self.use.digest
        return digest(source, self.parameters, self.learner and self.learner.digest)


def resolve(entry: Any, folder: Path) -> list[ForecastMethod]:
    """The methods that an entry of `algorithms` stands for: one for each combination of a sweep.

    A user's files are looked for in `folder`.
    """
    entry = learners.as_mapping(entry)
    with at_use(entry):
        use = LOOKUP.find(entry, folder)
        if use == "boosted_trees":  # a missing extra is reported before any run starts
            import_extra("sklearn", "rivals")
        model = parameters_of(LOOKUP.function_of(use))
    given = {key: value for key, value in entry.items() if key not in ("name", "use")}
    name = entry.get("name") or learners.default_name(entry)
    methods = []
    for swept, parameters in sweep(model, given):
        learner = None
        if parameters.get("algorithm") is not None:
            learner = _single_learner(parameters["algorithm"], folder)
            parameters["algorithm"] = None  # the resolved learner stands for it
        methods.append(ForecastMethod(variant_name(name, swept), use, parameters, learner))
    return methods


def is_foreign(entry: Any) -> bool:
    """Whether resolving `entry` would run code from outside fcmlab."""
    entry = learners.as_mapping(entry)
    learner = entry.get("algorithm")
    swept = learner if isinstance(learner, list) else [learner]
    has_foreign_learner = any(learners.is_foreign(each) for each in swept if each)
    return LOOKUP.use_of(entry) not in METHODS or has_foreign_learner


def _single_learner(entry: Any, folder: Path) -> learners.Algorithm:
    """Resolve a method's `algorithm` to one learner; an `InputError` if it stands for several."""
    with errors_under_keys("algorithm"):
        learner, *others = learners.resolve(entry, folder)
        if others:
            raise InputError("to compare learners, make `algorithm` itself a list of them")
    return learner
