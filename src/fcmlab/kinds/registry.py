"""Finding a kind of study by name: a built-in one, or a class of the user's."""

from importlib import import_module
from pathlib import Path

from fcmlab.errors import InputError, unknown_word_error
from fcmlab.kinds.protocol import Kind
from fcmlab.learners.plugins import Plugin, is_reference

KINDS = {
    "series": "fcmlab.kinds.series.kind:SeriesStudy",
    "recovery": "fcmlab.kinds.recovery.kind:RecoveryStudy",
    "measured": "fcmlab.kinds.measured.kind:MeasuredStudy",
    "control": "fcmlab.kinds.control.kind:ControlStudy",
    "forecast": "fcmlab.kinds.forecast.kind:ForecastStudy",
}


def built_in_kind(name: str) -> type[Kind] | None:
    """The built-in kind of that name, if there is one. No user's code is run."""
    if name not in KINDS:
        return None
    module, _, attribute = KINDS[name].partition(":")
    found: type[Kind] = getattr(import_module(module), attribute)
    return found


def find_kind(name: str, folder: Path) -> tuple[type[Kind], Plugin | None]:
    """The class that `kind:` names, with its `Plugin` if it is the user's, or else None.

    A user's `file.py:Class` is looked for in `folder`, and is imported.
    """
    if built_in := built_in_kind(name):
        return built_in, None
    if not is_reference(name):
        raise unknown_word_error("kind", name, KINDS)
    plugin = Plugin.find(name, folder)
    found = plugin.load()
    if not (isinstance(found, type) and issubclass(found, Kind)):
        raise InputError(f"{name} is not a kind of study; derive it from fcmlab.MapKind or Kind")
    return found, plugin
