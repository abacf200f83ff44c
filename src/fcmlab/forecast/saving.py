"""The saved model: one JSON file, which holds numbers and names but never code."""

import json
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from fcmlab.errors import InputError
from fcmlab.files import save
from fcmlab.forecast.history_tail import Ending
from fcmlab.forecast.model import Model
from fcmlab.forecast.training import Choice, Plan
from fcmlab.tables.limits import MAX_DOCUMENT_BYTES, check_file
from fcmlab.validation import Settings, validated

FORMAT, VERSION = "fcmlab forecaster", 1
_OPENING = json.dumps({"format": FORMAT})[:-1].encode()


class Fitted(Settings):
    """Everything that a fitted `Forecaster` knows."""

    container: Literal["vector", "matrix", "series", "frame"]
    """What the history came in, and so what forecasts come in."""
    labels: tuple[str | int | None, ...]
    plan: Plan
    choice: Choice
    model: Model
    ending: Ending

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        width = len(self.model.uses_map)
        if self.ending.rows.shape[1:] != (width,) or len(self.labels) != width:
            raise ValueError("its arrays do not fit each other")
        return self

    def encode(self) -> bytes:
        content = {"format": FORMAT, "version": VERSION} | self.model_dump()
        return json.dumps(content, default=_name_of).encode()

    def write(self, path: Path, overwrite: bool) -> None:
        """An earlier model at `path` is replaced, and any other file only on request."""
        save(self.encode(), path, overwrite or is_model(path))


def read_fitted(path: Path) -> Fitted:
    check_file(path, MAX_DOCUMENT_BYTES)
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise InputError(f"{path} is not a whole fcmlab model; `fcmlab fit` writes one")
    if (version := content.pop("version", None)) != VERSION:
        raise InputError(f"{path} has format version {version}, not {VERSION}; upgrade fcmlab")
    try:
        fitted = validated(Fitted, content)
        if fitted.ending.last:
            fitted.ending.last.following(1)
        return fitted
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise InputError(f"{path} is damaged ({error}); fit the model again") from None


def is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def _name_of(algorithm: object) -> str:
    """A user's own learner is recorded by name alone."""
    return str(getattr(algorithm, "__name__", getattr(algorithm, "name", "own")))
