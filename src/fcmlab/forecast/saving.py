"""The saved model: one JSON file, which holds numbers and names but never code."""

import json
from pathlib import Path

from fcmlab.errors import InputError
from fcmlab.files import save
from fcmlab.forecast.fitted import Fitted
from fcmlab.forecast.version_1 import migrate
from fcmlab.tables.limits import MAX_DOCUMENT_BYTES, check_file
from fcmlab.validation import validated

FORMAT, VERSION = "fcmlab forecaster", 2
_OPENING = json.dumps({"format": FORMAT})[:-1].encode()


def model_bytes(fitted: Fitted) -> bytes:
    """The content of the model's file."""
    content = {"format": FORMAT, "version": VERSION} | fitted.model_dump()
    return json.dumps(content, default=_name_of).encode()


def write_model(fitted: Fitted, path: Path, overwrite: bool) -> None:
    """An earlier model at `path` is replaced, and any other file only on request."""
    save(model_bytes(fitted), path, overwrite or _is_model(path))


def read_model(path: Path) -> Fitted:
    """A model of this or an earlier format version."""
    check_file(path, MAX_DOCUMENT_BYTES)
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise InputError(f"{path} is not a whole fcmlab model; `fcmlab fit` writes one")
    if (version := content.pop("version", None)) not in (1, VERSION):
        raise InputError(f"{path} has format version {version}, not {VERSION}; upgrade fcmlab")
    try:
        fitted = validated(Fitted, migrate(content) if version == 1 else content)
        if fitted.tail.last:
            fitted.tail.last.following(1)
        return fitted
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise InputError(f"{path} is damaged ({error}); fit the model again") from None


def _is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def _name_of(algorithm: object) -> str:
    """A user's own learner is recorded by name alone."""
    return str(getattr(algorithm, "__name__", getattr(algorithm, "name", "own")))
