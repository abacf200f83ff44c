"""Turning an entry of a study's `algorithms` into `Algorithm` objects that can be run.

An entry names one learner, or a chain of learners. A parameter that is given as a list is swept:
the entry then stands for one variant for each combination of values.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fcmlab.errors import InputError, Place, errors_under_keys, unknown_word_error
from fcmlab.fingerprints import digest, source_digest
from fcmlab.learners import registry
from fcmlab.learners.link import LOOKUP, Link
from fcmlab.learners.lookup import at_use
from fcmlab.learners.parameters import RESERVED, check_variants, parameters_of, sweep, variant_name
from fcmlab.problems.capabilities import MEANINGS

if TYPE_CHECKING:
    from fcmlab.problems.problem import Problem

SHARED_CODE = ("fcmlab.learners.learning", "fcmlab.problems.losses", "fcmlab.kernels.steady")
"""The modules whose source affects the result of every run, whatever the learner."""
Entry = str | Callable[..., Any] | dict[str, Any]
"""An algorithm as a user gives it: a name, a function, or a mapping as in a study file."""
Variant = tuple[dict[str, Any], tuple[Link, ...]]
"""One combination of a sweep: the swept values by name, and the links that have those values."""


@dataclass(frozen=True, eq=False)
class Algorithm:
    """A named learner with its parameters, or a chain of them.

    Each link starts from the result of the one before, within one budget.
    """

    name: str
    links: tuple[Link, ...]

    @property
    def entry(self) -> dict[str, Any]:
        """The entry that a study file would have for it, with every parameter spelled out."""
        entries = [link.entry for link in self.links]
        plain = len(entries) == 1 and "share" not in entries[0]
        return {"name": self.name} | (entries[0] if plain else {"chain": entries})

    @property
    def summary(self) -> str:
        """A line that describes its learners, for reports."""
        parts = (link.built_in.summary if link.built_in else link.use for link in self.links)
        return ", followed by ".join(parts)

    @property
    def needs(self) -> frozenset[str]:
        """The capabilities that its links need of a problem, such as "gradient"."""
        return frozenset(need for link in self.links for need in link.needs)

    @property
    def portable(self) -> bool:
        """Whether its results have the same bits on every CPU; never assumed of a user's code."""
        return all(link.built_in and not link.built_in.library for link in self.links)

    @cached_property
    def digest(self) -> str:
        """A hash of its links and of the code that runs them, for the keys of its runs."""
        runner = [source_digest(module) for module in SHARED_CODE]
        return digest(runner, [link.digest for link in self.links])

    def check(self, capabilities: frozenset[str]) -> None:
        """Raise an `InputError` if a problem's `capabilities` lack something that a link needs."""
        if lacking := sorted(self.needs - capabilities):
            needs = " and the ".join(MEANINGS.get(need, need) for need in lacking)
            others = sorted({registry.default_for(capabilities), "de"})
            raise InputError(
                f"{self.name} needs the {needs}, which this problem does not have; "
                f"use a learner such as {' or '.join(others)}"
            )

    def cost(self, problem: "Problem", evaluations: int) -> float:
        """Rough seconds per run, for planning."""
        effort = max(link.built_in.effort if link.built_in else 2.0 for link in self.links)
        return 3e-4 + effort * evaluations * problem.cost


def resolve(entry: Any, folder: Path) -> list[Algorithm]:
    """The algorithms that an entry of `algorithms` stands for: one for each variant of a sweep.

    A user's files are looked for in `folder`.
    """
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
    return LOOKUP.use_of(entry) not in registry.BUILT_IN


def as_mapping(entry: Any) -> dict[str, Any]:
    """An entry in its long form: `de` is short for `{use: de}`."""
    if isinstance(entry, str) or callable(entry):
        return {"use": entry}
    if not isinstance(entry, dict) or not entry.keys() & {"name", "use", "chain"}:
        raise InputError("give an algorithm's name, or a mapping such as {use: de, delta: 0.5}")
    return entry


def named_links(entry: Any) -> list[tuple[str, dict[str, Any]]]:
    """List the learners of an entry in order, each as (learner's name, mapping of parameters).

    Nested and built-in chains are flattened. The mappings are the entry's own, and not copies.
    """
    entry = as_mapping(entry)
    if "chain" in entry:
        return [named for link in entry["chain"] for named in named_links(link)]
    if parts := registry.HYBRIDS.get(LOOKUP.use_of(entry)):
        return [(part, entry.get(part, {})) for part in parts]
    return [(default_name(entry), entry)]


def default_name(entry: dict[str, Any]) -> str:
    """The name for an entry without one: its function's name, or its links' names joined by +."""
    if "chain" in entry:
        return "+".join(default_name(as_mapping(link)) for link in entry["chain"])
    use = LOOKUP.use_of(entry)
    name = getattr(use, "__name__", str(use)).removesuffix(".py")
    return re.split("[:/]", name)[-1]


def _variants(entry: dict[str, Any], folder: Path) -> list[Variant]:
    """Validate an entry, and return (swept values, links) for each combination of its sweep."""
    if "chain" in entry:
        return _chain_variants(_links_of_chain(entry), folder)
    given = {key: value for key, value in entry.items() if key not in RESERVED}
    if parts := registry.HYBRIDS.get(LOOKUP.use_of(entry)):
        return _chain_variants(_links_of_hybrid(parts, given), folder)

    with at_use(entry):
        learner = LOOKUP.find(entry, folder)
        if isinstance(learner, str):
            model = registry.parameters(learner)
            needs = registry.LEARNERS[learner].needs
        else:
            function = LOOKUP.function_of(learner)
            model = parameters_of(function)
            needs = _declared_needs(function)
    share = entry.get("share")
    if share is not None and not (isinstance(share, int | float) and 0 < share <= 1):
        raise InputError(f"a share is above 0 and at most 1; got {share!r}", ("share",))

    variants: list[Variant] = []
    for swept, parameters in sweep(model, given):
        wanted = {*needs, "columns"} if parameters.get("per_column") else needs
        link = Link(learner, parameters, frozenset(wanted), share)
        variants.append((swept, (link,)))
    return variants


def _declared_needs(function: Any) -> tuple[str, ...]:
    """The capabilities that a user's learner names in its `needs`, which may be a single name."""
    needs = getattr(function, "needs", ())
    names = (needs,) if isinstance(needs, str) else tuple(needs)
    if unknown := sorted(set(names) - MEANINGS.keys()):
        raise unknown_word_error("need of a learner", unknown[0], MEANINGS)
    return names


def _links_of_chain(entry: dict[str, Any]) -> dict[Place, Any]:
    """Check an entry that has a `chain`, and return its links' entries keyed by ("chain", i)."""
    for key in entry:
        if key not in ("name", "chain"):
            raise unknown_word_error("key of a chain", key, ["name", "chain"], (key,))
    links = entry["chain"]
    if not isinstance(links, list) or not links:
        raise InputError("a chain is a list of learners, such as [nhl, de]", ("chain",))
    return {("chain", i): link for i, link in enumerate(links)}


def _links_of_hybrid(parts: tuple[str, ...], given: dict[str, Any]) -> dict[Place, Any]:
    """An entry for each learner in `parts`, a built-in chain such as `nhl_de`, keyed by (name,).

    `given` holds each learner's parameters under that learner's name.
    """
    for key, value in given.items():
        if key not in parts or not isinstance(value, dict):
            example = f"{parts[1]}: {{{key}: ...}}"
            raise InputError(f"parameters go under {' or '.join(parts)}, as {example}", (key,))
    return {(part,): given.get(part, {}) | {"use": part} for part in parts}


def _chain_variants(entries: dict[Place, Any], folder: Path) -> list[Variant]:
    """One variant of a chain for each combination of its links' variants.

    `entries` has the entry of each link, under the path of keys that error messages point to. A
    swept value is named after its link, as in `de.delta`, or `de2.delta` if that name is taken.
    """
    names = []
    variants_by_link = []
    for place, entry in entries.items():
        with errors_under_keys(*place):
            entry = as_mapping(entry)
            variants_by_link.append(_variants(entry, folder))
            names.append(default_name(entry))
    check_variants(variants_by_link)

    variants = []
    for combination in product(*variants_by_link):
        swept: dict[str, Any] = {}
        links: tuple[Link, ...] = ()
        for position, (own_swept, own_links) in enumerate(combination, 1):
            name = names[position - 1]
            if any(f"{name}.{key}" in swept for key in own_swept):
                name += str(position)
            swept |= {f"{name}.{key}": value for key, value in own_swept.items()}
            links += own_links
        variants.append((swept, links))
    return variants
