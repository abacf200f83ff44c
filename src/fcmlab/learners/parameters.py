"""A learner's parameters are its arguments after the objective and the random generator."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, get_type_hints

from pydantic import Field, create_model

from fcmlab.errors import InputError
from fcmlab.validation import Settings

PopulationSize = Annotated[int, Field(ge=4, le=10_000)]
RESERVED = ("name", "use", "chain", "share")  # keys of an entry in a study file


@cache
def parameters_of(learner: Callable[..., Any]) -> type[Settings]:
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
