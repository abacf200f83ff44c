"""The built-in forecasting methods by name, and an entry of `algorithms` as something to run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module, metadata
from pathlib import Path
from typing import Any, NamedTuple, cast

from fcmlab.errors import InputError, at, import_extra, unknown
from fcmlab.fingerprints import digest, source_digest
from fcmlab.learners import algorithm as learners
from fcmlab.learners.parameters import parameters_of, sweep, variant_name
from fcmlab.learners.plugins import Plugin, installed, is_reference, reachable_digest

ENTRY_POINTS = "fcmlab.forecasters"


class Listing(NamedTuple):
    """What is known of a built-in method without importing it."""

    module: str
    summary: str
    seconds: float
    """A rough time to fit, for planning."""
    library: str = "numpy"


METHODS = {
    "forecaster": Listing("gated", "Forecaster: local linear models, gated by a map", 1),
    "defuzzified_map": Listing("maps", "a map of fuzzy clusters alone, defuzzified", 0.1),
    "wavelet_map": Listing("maps", "a high-order map on Haar levels, after Yang and Liu", 0.5),
    "naive": Listing("naive", "the last value", 0.01),
    "seasonal_naive": Listing("naive", "the value one season earlier", 0.01),
    "autoregression": Listing("gated", "Forecaster's linear baseline", 0.2),
    "ets": Listing("statistical", "exponential smoothing, chosen by AICc", 1, "statsmodels"),
    "arima": Listing("statistical", "seasonal ARIMA, chosen by AICc", 8, "statsmodels"),
    "theta": Listing("statistical", "the Theta method", 0.1, "statsmodels"),
    "boosted_trees": Listing("trees", "gradient-boosted trees on lags", 3, "scikit-learn"),
}


@dataclass(frozen=True, eq=False)
class Method:
    """A forecasting method with its parameters. One called `algorithm` names a map's learner."""

    name: str
    use: str | Plugin | Callable[..., Any]
    parameters: dict[str, Any]
    learner: learners.Algorithm | None = None
    portable = False  # nearly all go through BLAS

    @property
    def listing(self) -> Listing | None:
        return METHODS[self.use] if isinstance(self.use, str) else None

    @property
    def function(self) -> partial[Any]:
        learner = {"algorithm": self.learner} if self.learner else {}
        return partial(_function_of(self.use), **self.parameters | learner)

    @property
    def entry(self) -> dict[str, Any]:
        use = self.use.use if isinstance(self.use, Plugin) else self.use
        learner = {"algorithm": self.learner.entry} if self.learner else {}
        return {"name": self.name, "use": use} | self.parameters | learner

    @property
    def summary(self) -> str:
        return self.listing.summary if self.listing else str(self.entry["use"])

    @property
    def learns_map(self) -> bool:
        return "algorithm" in self.parameters

    @property
    def uses_seed(self) -> bool:
        """Of the built-in methods, only those that learn a map draw random numbers."""
        return not self.listing or self.learns_map

    @cached_property
    def digest(self) -> str:
        if self.listing:
            libraries = "numpy", "scipy", self.listing.library
            module = source_digest(f"{__package__}.{self.listing.module}")
            if self.learns_map:  # no import leads to its default learner, nor is `maps` followed
                module = reachable_digest()
            source = digest(self.use, module, [metadata.version(name) for name in libraries])
        else:
            assert isinstance(self.use, Plugin), "a study names its methods"
            source = self.use.digest
        return digest(source, self.parameters, self.learner and self.learner.digest)


def resolve(entry: Any, folder: Path) -> list[Method]:
    """The methods that one entry stands for. A user's files are looked for in `folder`."""
    entry = learners.as_mapping(entry)
    with at(*entry.keys() & {"use"}):
        use = _find(_use_of(entry), folder)
        model = parameters_of(_function_of(use))
    given = {key: value for key, value in entry.items() if key not in ("name", "use")}
    name = entry.get("name") or learners.default_name(entry)
    methods = []
    for swept, parameters in sweep(model, given):
        learner = None
        if parameters.get("algorithm") is not None:
            learner = _learner(parameters["algorithm"], folder)
            parameters["algorithm"] = None  # the resolved learner stands for it
        methods.append(Method(variant_name(name, swept), use, parameters, learner))
    return methods


def is_foreign(entry: Any) -> bool:
    """Whether resolving `entry` would run code from outside fcmlab."""
    entry = learners.as_mapping(entry)
    learner = entry.get("algorithm")
    named = learner if isinstance(learner, list) else [learner]
    return _use_of(entry) not in METHODS or any(map(learners.is_foreign, filter(None, named)))


def _learner(entry: Any, folder: Path) -> learners.Algorithm:
    """The one learner that a method's parameter `algorithm` names."""
    with at("algorithm"):
        learner, *others = learners.resolve(entry, folder)
        if others:
            raise InputError("to compare learners, make `algorithm` itself a list of them")
    return learner


def _use_of(entry: dict[str, Any]) -> Any:
    """What an entry names. Built-in names match in any letter case."""
    use = entry.get("use", entry.get("name"))
    return str(use).lower() if str(use).lower() in METHODS else use


def _find(use: Any, folder: Path) -> Any:
    """A built-in method's name, a function, or a user's method as a `Plugin`."""
    if use == "boosted_trees":
        import_extra("sklearn", "rivals")
    if callable(use) or use in METHODS:
        return use
    declared = installed(ENTRY_POINTS)
    if not is_reference(str(use)) and use not in declared:
        raise unknown("forecasting method", use, [*METHODS, *declared])
    return Plugin.find(declared.get(use, use), folder)


def _function_of(use: str | Plugin | Callable[..., Any]) -> Callable[..., Any]:
    if isinstance(use, str):
        module = import_module(f"{__package__}.{METHODS[use].module}")
        return cast(Callable[..., Any], getattr(module, use))
    return use.load() if isinstance(use, Plugin) else use
