"""The one exception that users are meant to read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, get_args

Place = tuple[str | int, ...]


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
        return InputError(self.message, (*place, *self.place))


def unknown(what: str, word: object, known: Iterable[str], place: Place = ()) -> InputError:
    """The error for a misspelt word, with the nearest valid one."""
    known = list(known)
    nearest = get_close_matches(str(word).lower(), known, n=1, cutoff=0.4)
    hint = f"did you mean {nearest[0]!r}? " if nearest else ""
    return InputError(f"unknown {what} {word!r}; {hint}Valid: {', '.join(known) or 'none'}", place)


def check_choice(what: str, word: object, choices: Any) -> None:
    """Refuse a word that the `Literal` type `choices` does not hold."""
    if word not in get_args(choices):
        raise unknown(what, word, get_args(choices))


@contextmanager
def at(*place: str | int) -> Iterator[None]:
    """An `InputError` in the block lies under these keys of the settings."""
    try:
        yield
    except InputError as error:
        raise error.within(*place) from None


@contextmanager
def about(subject: object) -> Iterator[None]:
    """An `InputError` in the block starts by naming `subject`, such as a file or a line."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None
