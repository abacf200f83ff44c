"""Let several commands share a group of options, which is declared once as a dataclass."""

from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a Typer command have parameters that are dataclasses of options, which may be nested.

    Typer sees each field as an option of its own, and the command receives the filled dataclass.
    """

    @wraps(command)
    def flat_command(**values: Any) -> None:
        """Run the command with the values of all its options, by name."""
        _call_with_groups(command, values)

    flat_command.__signature__ = Signature(list(_flat_parameters(command)))  # type: ignore[attr-defined]
    return flat_command


def _flat_parameters(function: Any) -> Iterator[Parameter]:
    """The parameters of a function or a dataclass, with each group replaced by its fields."""
    for parameter in signature(function).parameters.values():
        if is_dataclass(parameter.annotation):
            yield from _flat_parameters(parameter.annotation)
        else:
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _call_with_groups(function: Any, values: dict[str, Any]) -> Any:
    """Call a function or a dataclass with its arguments from the flat `values`, by name.

    A parameter that is a dataclass of options is first built from the same `values`.
    """
    arguments = {}
    for name, parameter in signature(function).parameters.items():
        if is_dataclass(parameter.annotation):
            arguments[name] = _call_with_groups(parameter.annotation, values)
        else:
            arguments[name] = values[name]
    return function(**arguments)
