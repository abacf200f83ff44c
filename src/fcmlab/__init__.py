"""Learn fuzzy cognitive maps, and compare the algorithms that learn them.

Each public name loads its module on first use, so that importing the package is instant.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "Forecaster": "forecast.forecaster",
    "FuzzyMap": "maps.fuzzy_map",
    "InputError": "errors",
    "check_learner": "learners.conformance",
    "combine_maps": "maps.combining",
    "control_problem": "problems.control",
    "learn": "learners.learning",
    "measured_problem": "problems.measured",
    "open_results": "study.results",
    "read_map": "maps.files",
    "read_maps": "maps.files",
    "read_series": "data.reading",
    "read_table": "data.reading",
    "series_problem": "problems.series",
    "transition_problem": "problems.transitions",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fcmlab' has no attribute {name!r}")
    return getattr(import_module(f"fcmlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
