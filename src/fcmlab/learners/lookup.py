"""Finding the code that an entry of `algorithms` names, for learners and forecasting methods."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fcmlab.errors import errors_under_keys, unknown_word_error
from fcmlab.learners.plugins import Plugin, installed, is_reference

Code = str | Plugin | Callable[..., Any]
"""A built-in name, a user's code found by its name or path, or a function given in Python."""


@dataclass(frozen=True)
class Lookup:
    """The places where one sort of function is looked for, such as the learners."""

    noun: str
    """What an error message calls such a function."""
    built_in: Collection[str]
    """The built-in names, in lower case."""
    import_built_in: Callable[[str], Callable[..., Any]]
    """Imports the function of a built-in name."""
    entry_point_group: str
    """The group in which installed packages declare their own."""

    def use_of(self, entry: dict[str, Any]) -> Any:
        """The function or the text under the entry's `use`, or else under its `name`.

        A built-in name may be in any letter case, and is returned in lower case.
        """
        use = entry.get("use", entry.get("name"))
        if callable(use):
            return use
        text = str(use)
        return text.lower() if text.lower() in self.built_in else text

    def find(self, entry: dict[str, Any], folder: Path) -> Code:
        """Find the code that an entry names, without running it. Paths start from `folder`."""
        use: Code = self.use_of(entry)
        if not isinstance(use, str) or use in self.built_in:
            return use
        if is_reference(use):
            return Plugin.find(use, folder)
        declared = installed(self.entry_point_group)
        if use not in declared:
            raise unknown_word_error(self.noun, use, [*self.built_in, *declared])
        return replace(Plugin.find(declared[use], folder), use=use)

    def function_of(self, code: Code) -> Callable[..., Any]:
        """The function that `code` stands for, which is imported if need be."""
        if isinstance(code, str):
            return self.import_built_in(code)
        return code.load() if isinstance(code, Plugin) else code


def at_use(entry: dict[str, Any]) -> AbstractContextManager[None]:
    """A context in which an `InputError` is made to point to the key `use`, if `entry` has it."""
    return errors_under_keys("use") if "use" in entry else errors_under_keys()
