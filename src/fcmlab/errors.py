"""`InputError`, the one exception that users are meant to read, and helpers that raise it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from numbers import Real
from types import ModuleType
from typing import Any, get_args

Place = tuple[str | int, ...]
"""The keys and list positions that lead to one value in nested settings."""


class InputError(ValueError):
    """Bad input. The message names the cause and the remedy; commands print it without a trace.

    `place` leads to the fault through nested settings, such as `("algorithms", 2, "delta")`.
    """

    def __init__(self, message: str, place: Place = ()) -> None:
        super().__init__(message, place)
        self.message, self.place = message, place

    def __str__(self) -> str:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.place)
        return f"{path.removeprefix('.')}: {self.message}" if path else self.message

    def within(self, *place: str | int) -> "InputError":
        """A copy of this error, with these keys put in front of its `place`."""
        return InputError(self.message, (*place, *self.place))


def unknown_word_error(
    what: str, word: object, known: Iterable[str], place: Place = ()
) -> InputError:
    """Build the error for a `word` that is not among the `known`, suggesting the nearest.

    `what` says what kind of word it is, as in "unknown rule 'kosco'". The caller raises the error.
    """
    known = list(known)
    nearest = get_close_matches(str(word).lower(), known, n=1, cutoff=0.4)
    hint = f"did you mean {nearest[0]!r}? " if nearest else ""
    return InputError(f"unknown {what} {word!r}; {hint}Valid: {', '.join(known) or 'none'}", place)


def check_choice(what: str, word: object, choices: Any) -> None:
    """Refuse a `word` that the `Literal` type `choices` lacks; `what` names it in the error."""
    if word not in get_args(choices):
        raise unknown_word_error(what, word, get_args(choices))


def whole_number(what: str, value: object) -> int:
    """`value` as an int; 1e4 or 4.0 is accepted, and 4.5 is refused. `what` names it in errors."""
    if not isinstance(value, Real) or value % 1 != 0:
        raise InputError(f"{what} must be a whole number; got {value!r:.80}")
    return int(value)  # type: ignore[call-overload, no-any-return]


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional `module`. If it is missing, the error says to install fcmlab's `extra`."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        remedy = f'run `pip install ".[{extra}]"` in the checkout of fcmlab'
        raise InputError(f"this needs {error.name}, from the extra {extra!r}; {remedy}") from None


@contextmanager
def errors_under_keys(*place: str | int) -> Iterator[None]:
    """Put these keys in front of the `place` of any `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise error.within(*place) from None


@contextmanager
def prefix_errors(subject: object) -> Iterator[None]:
    """Start the message of any `InputError` in the block with `subject`, such as a file.

    The error's `place` becomes part of the message, after `subject`.
    """
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
