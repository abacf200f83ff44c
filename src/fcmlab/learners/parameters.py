"""Validating and sweeping the parameters of a learner, by its function's annotations.

The parameters are the arguments after the first two: the objective (for a forecasting method, the
training part) and the random generator.
"""

import inspect
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from pydantic import Field, create_model

from fcmlab.errors import InputError, unknown_word_error
from fcmlab.tables.limits import check_count
from fcmlab.validation import Settings, validated


@dataclass(frozen=True)
class Range:
    """The values that `tune:` tries for a learner's parameter. It goes in the annotation.

    Parameters
    ----------
    low, high : float
        The ends of the range, both included. An `int` parameter gets whole numbers.
    log : bool, default False
        Whether to sample evenly in the logarithm.

    Examples
    --------
    >>> from typing import Annotated
    >>> def climb(objective, rng, step: Annotated[float, Range(0.01, 1, log=True)] = 0.2): ...
    >>> ranges_of(climb)
    {'step': Range(low=0.01, high=1, log=True)}
    """

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        """Refuse ends that are out of order, or not positive on a log scale."""
        if not self.low < self.high or (self.log and self.low <= 0):
            raise InputError(f"{self} needs low below high, and low above 0 with log=True")


PopulationSize = Annotated[int, Field(ge=4, le=10_000), Range(10, 200, log=True)]
MAX_VARIANTS = 1_000
RESERVED = ("name", "use", "chain", "share")  # keys of an entry in a study file


@cache
def parameters_of(learner: Callable[..., Any]) -> type[Settings]:
    """Build the pydantic model that validates the parameters of `learner` by their annotations."""
    arguments = list(inspect.signature(learner).parameters.values())
    if len(arguments) < 2:
        raise InputError("a learner takes the objective, a random generator, then its parameters")
    hints = get_type_hints(learner, include_extras=True)
    fields: dict[str, Any] = {}
    for argument in arguments[2:]:
        if argument.name in RESERVED:
            raise InputError(f"a learner's parameter cannot be called {argument.name!r}; rename it")
        if argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD):
            default = ... if argument.default is argument.empty else argument.default
            fields[argument.name] = hints.get(argument.name, Any), default
    return create_model(getattr(learner, "__name__", "learner"), __base__=Settings, **fields)


def ranges_of(learner: Callable[..., Any]) -> dict[str, Range]:
    """The tuning range of each parameter that declares one."""
    return {
        name: mark
        for name, field in parameters_of(learner).model_fields.items()
        for mark in field.metadata
        if isinstance(mark, Range)
    }


def sweep(
    model: type[Settings], given: dict[str, Any]
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Expand the lists among the `given` parameters into every combination of their values.

    Each combination is a pair: the swept values alone, and all the parameters as validated by
    `model`.
    """
    fields = model.model_fields
    for key in given:
        if key not in fields:
            raise unknown_word_error("parameter", key, fields, (key,))
    lists = {key: value for key, value in given.items() if _is_swept(value, fields[key].annotation)}
    check_variants(lists.values())
    combinations = (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))
    return [(swept, dict(validated(model, given | swept))) for swept in combinations]


def variant_name(name: str, swept: dict[str, Any]) -> str:
    """`name` followed by the swept values if there are any, such as `de(delta=0.5)`."""
    values = ", ".join(f"{key}={value}" for key, value in swept.items())
    return f"{name}({values})" if values else name


def check_variants(choices: Iterable[Sized]) -> None:
    """Raise an `InputError` if the lists in `choices` give no combination, or too many."""
    count = prod(map(len, choices))
    if not count:
        raise InputError("a list of values to sweep is empty; give at least one")
    check_count(count, MAX_VARIANTS, "variants", "sweep fewer values")


def _is_swept(value: Any, annotation: Any) -> bool:
    """Whether a value is a sweep: a list, or a list of lists if the parameter takes a list."""
    if not isinstance(value, list):
        return False
    types = {get_origin(option) or option for option in (annotation, *get_args(annotation))}
    if types & {list, tuple}:
        return any(isinstance(item, list) for item in value)
    return True
