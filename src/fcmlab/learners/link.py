"""One learner with its parameters: a whole algorithm, or one link of a chain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from typing import Any

from fcmlab.fingerprints import digest, source_digest
from fcmlab.learners import registry
from fcmlab.learners.plugins import Plugin


@cache
def _version(library: str) -> str | None:
    """A library's version; None for a missing extra, which its learner reports when it runs."""
    return next((found.version for found in metadata.distributions(name=library)), None)


@dataclass(frozen=True, eq=False)
class Link:
    """A learner, its parameters, and what it needs of a problem."""

    learner: str | Plugin | Callable[..., Any]
    parameters: dict[str, Any]
    needs: frozenset[str]
    share: float | None = None
    """The largest fraction of the budget that it may use."""

    @property
    def listing(self) -> registry.Listing | None:
        return registry.LEARNERS[self.learner] if isinstance(self.learner, str) else None

    @property
    def function(self) -> Callable[..., Any]:
        return function_of(self.learner)

    @property
    def use(self) -> str:
        if isinstance(self.learner, str):
            return self.learner
        return self.learner.use if isinstance(self.learner, Plugin) else repr(self.learner)

    @property
    def entry(self) -> dict[str, Any]:
        return {"use": self.use, **self.parameters} | ({"share": self.share} if self.share else {})

    @property
    def digest(self) -> str:
        libraries = ["numpy", "numba", "llvmlite"]
        if isinstance(self.learner, str):
            source = source_digest(registry.module_of(self.learner))
            libraries += filter(None, [registry.LEARNERS[self.learner].library])
        else:
            assert isinstance(self.learner, Plugin), "a study names its learners"
            source = self.learner.digest
        return digest(source, self.parameters, self.share, [_version(name) for name in libraries])


def function_of(learner: str | Plugin | Callable[..., Any]) -> Callable[..., Any]:
    """The function behind a built-in name or a plug-in."""
    if isinstance(learner, str):
        return registry.function_of(learner)
    return learner.load() if isinstance(learner, Plugin) else learner
