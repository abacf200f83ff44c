"""An entry of a study's `algorithms` as something to run: a variant, a sweep or a chain."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fcmlab.errors import InputError, at, unknown
from fcmlab.fingerprints import digest, source_digest
from fcmlab.learners import registry
from fcmlab.learners.link import Link, function_of
from fcmlab.learners.parameters import RESERVED, check_variants, parameters_of, sweep, variant_name
from fcmlab.learners.plugins import Plugin, installed, is_reference
from fcmlab.problems.offers import MEANINGS

if TYPE_CHECKING:
    from fcmlab.problems.problem import Problem

SHARED_CODE = ("fcmlab.learners.learning", "fcmlab.problems.losses", "fcmlab.kernels.steady")
"""What shapes the result of every run, whatever the learner."""
Entry = str | Callable[..., Any] | dict[str, Any]
"""An algorithm as a user gives it: a name, a function, or a mapping as in a study file."""
Variant = tuple[dict[str, Any], tuple[Link, ...]]  # the swept values, and the links with them


@dataclass(frozen=True, eq=False)
class Algorithm:
    """A named learner with its parameters, or a chain of them.

    Each link starts from the result of the one before, within one budget.
    """

    name: str
    links: tuple[Link, ...]

    @property
    def entry(self) -> dict[str, Any]:
        """What a study file would say, with every parameter spelled out."""
        entries = [link.entry for link in self.links]
        plain = len(entries) == 1 and "share" not in entries[0]
        return {"name": self.name} | (entries[0] if plain else {"chain": entries})

    @property
    def summary(self) -> str:
        parts = (link.listing.summary if link.listing else link.use for link in self.links)
        return ", followed by ".join(parts)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset(need for link in self.links for need in link.needs)

    @property
    def portable(self) -> bool:
        """Whether its results have the same bits on every CPU."""
        return all(link.listing and not link.listing.library for link in self.links)

    @cached_property
    def digest(self) -> str:
        runner = [source_digest(module) for module in SHARED_CODE]
        return digest(runner, [link.digest for link in self.links])

    def check(self, offers: frozenset[str]) -> None:
        """Refuse a problem that lacks what a link needs, such as a gradient."""
        if lacking := sorted(self.needs - offers):
            needs = " and the ".join(MEANINGS.get(need, need) for need in lacking)
            others = sorted({registry.default_for(offers), "de"})
            raise InputError(
                f"{self.name} needs the {needs}, which this problem does not have; "
                f"use a learner such as {' or '.join(others)}"
            )

    def cost(self, problem: "Problem", evaluations: int) -> float:
        """Rough seconds per run, for planning."""
        effort = max(link.listing.effort if link.listing else 2.0 for link in self.links)
        return 3e-4 + effort * evaluations * problem.cost


def resolve(entry: Any, folder: Path) -> list[Algorithm]:
    """The algorithms that one entry stands for. A user's files are looked for in `folder`."""
    entry = as_mapping(entry)
    if "share" in entry:
        raise InputError("only a link of a `chain` has a share; remove it", ("share",))
    variants = _variants(entry, Path(folder))
    name = str(entry.get("name") or default_name(entry))
    return [Algorithm(variant_name(name, swept), links) for swept, links in variants]


def is_foreign(entry: Any) -> bool:
    """Whether resolving `entry` would run code from outside fcmlab."""
    entry = as_mapping(entry)
    if "chain" in entry:
        return any(map(is_foreign, entry["chain"]))
    return _use(entry) not in registry.BUILT_IN


def as_mapping(entry: Any) -> dict[str, Any]:
    """An entry in its long form: `de` is short for `{use: de}`."""
    if isinstance(entry, str) or callable(entry):
        return {"use": entry}
    if not isinstance(entry, dict) or not entry.keys() & {"name", "use", "chain"}:
        raise InputError("give an algorithm's name, or a mapping such as {use: de, delta: 0.5}")
    return entry


def named_links(entry: Any) -> list[tuple[str, dict[str, Any]]]:
    """Each learner of an entry, in order: its name, and the mapping that holds its parameters."""
    entry = as_mapping(entry)
    if "chain" in entry:
        return [named for link in entry["chain"] for named in named_links(link)]
    if parts := registry.HYBRIDS.get(_use(entry)):
        return [(part, entry.get(part, {})) for part in parts]
    return [(default_name(entry), entry)]


def _use(entry: dict[str, Any]) -> Any:
    """What an entry names. Built-in names match in any letter case."""
    use = entry.get("use", entry.get("name"))
    if callable(use):
        return use
    return str(use).lower() if str(use).lower() in registry.BUILT_IN else str(use)


def default_name(entry: dict[str, Any]) -> str:
    """The name of an entry that gives none: its function's, or its links' joined by +."""
    if "chain" in entry:
        return "+".join(default_name(as_mapping(link)) for link in entry["chain"])
    use = _use(entry)
    name = getattr(use, "__name__", str(use)).removesuffix(".py")
    return re.split("[:/]", name)[-1]


def _variants(entry: dict[str, Any], folder: Path) -> list[Variant]:
    """One variant for each combination of the entry's swept values."""
    given = {key: value for key, value in entry.items() if key not in RESERVED}
    use, links = _use(entry), entry.get("chain")
    if "chain" in entry:
        for key in entry:
            if key not in ("name", "chain"):
                raise unknown("key of a chain", key, ["name", "chain"], (key,))
        if not isinstance(links, list) or not links:
            raise InputError("a chain is a list of learners, such as [nhl, de]", ("chain",))
        return _chained({("chain", i): link for i, link in enumerate(links)}, folder)
    if use in registry.HYBRIDS:
        parts = registry.HYBRIDS[use]
        for key, value in given.items():
            if key not in parts or not isinstance(value, dict):
                example = f"{parts[1]}: {{{key}: ...}}"
                raise InputError(f"parameters go under {' or '.join(parts)}, as {example}", (key,))
        return _chained({(part,): given.get(part, {}) | {"use": part} for part in parts}, folder)

    with at(*(["use"] if "use" in entry else [])):
        learner = _learner(use, folder)
        function = function_of(learner)
        if isinstance(learner, str):
            model, needs = registry.parameters(use), registry.LEARNERS[use].needs
        else:
            model, needs = parameters_of(function), getattr(function, "needs", ())
    share = entry.get("share")
    if share is not None and not (isinstance(share, int | float) and 0 < share <= 1):
        raise InputError(f"a share is above 0 and at most 1; got {share!r}", ("share",))

    variants: list[Variant] = []
    for swept, parameters in sweep(model, given):
        wanted = {*needs, "columns"} if parameters.get("per_column") else needs
        variants.append((swept, (Link(learner, parameters, frozenset(wanted), share),)))
    return variants


def _chained(entries: dict[Any, Any], folder: Path) -> list[Variant]:
    """The variants of a chain. `entries` has its links, by their place in the study file."""
    choices = []
    for place, entry in entries.items():
        with at(*place):
            entry = as_mapping(entry)
            variants, name = _variants(entry, folder), default_name(entry)
        choices.append(
            [({f"{name}.{k}": v for k, v in swept.items()}, links) for swept, links in variants]
        )
    check_variants(choices)
    return [
        (
            {key: value for swept, _ in chosen for key, value in swept.items()},
            tuple(link for _, links in chosen for link in links),
        )
        for chosen in product(*choices)
    ]


def _learner(use: Any, folder: Path) -> Any:
    """A built-in learner's name, a function, or a user's learner as a `Plugin`."""
    if callable(use) or use in registry.LEARNERS:
        return use
    if not is_reference(use) and use not in installed():
        raise unknown("algorithm", use, [*registry.BUILT_IN, *installed()])
    return Plugin.find(use, folder)
