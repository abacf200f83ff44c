"""Writing and reading a forecaster as one JSON file, which holds numbers and names but no code."""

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
    """The model as JSON, starting with the format's name and version."""
    content = {"format": FORMAT, "version": VERSION} | fitted.model_dump()
    return json.dumps(content, default=_name_of).encode()


def write_model(fitted: Fitted, path: Path, overwrite: bool) -> None:
    """Save the model. An earlier model at `path` is replaced; other files need `overwrite`."""
    save(model_bytes(fitted), path, overwrite or _is_model(path))


def read_model(path: Path) -> Fitted:
    """Read a model of this or an earlier format version. Any other file is an `InputError`."""
    check_file(path, MAX_DOCUMENT_BYTES)
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise InputError(f"{path} is not a whole fcmlab model; `fcmlab fit` writes one")
    version = content.pop("version", None)
    if version not in (1, VERSION):
        raise InputError(f"{path} has format version {version}, not {VERSION}; upgrade fcmlab")
    try:
        fitted = validated(Fitted, migrate(content) if version == 1 else content)
        if fitted.tail.last:
            fitted.tail.last.following(1)  # raises if the saved time is damaged
        return fitted
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise InputError(f"{path} is damaged ({error}); fit the model again") from None


def _is_model(path: Path) -> bool:
    """Whether `path` is a file that starts as a saved model does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING


def _name_of(algorithm: object) -> str:
    """The name that is saved in place of a user's own learner, which JSON cannot hold."""
    return str(getattr(algorithm, "__name__", getattr(algorithm, "name", "own")))
