"""One learner with its parameters: a whole algorithm, or one link of a chain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

from fcmlab.fingerprints import digest, source_digest
from fcmlab.learners import registry
from fcmlab.learners.lookup import Code, Lookup
from fcmlab.learners.plugins import ENTRY_POINTS, Plugin

LOOKUP = Lookup("algorithm", registry.BUILT_IN, registry.function_of, ENTRY_POINTS)


@cache
def _version(library: str) -> str | None:
    """A library's installed version, or None if it is not installed."""
    return next((found.version for found in metadata.distributions(name=library)), None)


@dataclass(frozen=True, eq=False)
class Link:
    """A learner, its parameters, and what it needs of a problem."""

    learner: Code
    parameters: dict[str, Any]
    needs: frozenset[str]
    share: float | None = None
    """The largest fraction of the budget that it may use."""

    @property
    def built_in(self) -> registry.BuiltInLearner | None:
        """The learner's record in the registry, or None for a user's own learner."""
        return registry.LEARNERS[self.learner] if isinstance(self.learner, str) else None

    @property
    def function(self) -> Callable[..., Any]:
        """The learner's function, which is imported if need be."""
        return LOOKUP.function_of(self.learner)

    @property
    def use(self) -> str:
        """The text that names the learner in a study file; for a Python function, its `repr`."""
        if isinstance(self.learner, str):
            return self.learner
        return self.learner.use if isinstance(self.learner, Plugin) else repr(self.learner)

    @property
    def entry(self) -> dict[str, Any]:
        """The mapping that a study file would have for this link, with every parameter."""
        entry = {"use": self.use, **self.parameters}
        if self.share:
            entry["share"] = self.share
        return entry

    @property
    def digest(self) -> str:
        """A hash of the learner's source, parameters, share and libraries' versions.

        The learner must be built in or a `Plugin`: a function passed in Python has no digest.
        """
        libraries = ["numpy", "numba", "llvmlite"]
        if isinstance(self.learner, str):
            source = source_digest(registry.module_of(self.learner))
            if wrapped := registry.LEARNERS[self.learner].library:
                libraries.append(wrapped)
        else:
            assert isinstance(self.learner, Plugin), "a study names its learners"
            source = self.learner.digest
        return digest(source, self.parameters, self.share, [_version(name) for name in libraries])
