"""An entry of a study's `algorithms` as something to run: a variant, a sweep or a chain."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_origin

from fcmlab.errors import InputError, at, unknown
from fcmlab.fingerprints import digest, source_digest
from fcmlab.learners import registry
from fcmlab.learners.link import Stage, function_of
from fcmlab.learners.parameters import RESERVED, parameters_of
from fcmlab.learners.plugins import Plugin, installed, is_reference
from fcmlab.problems.offers import MEANINGS
from fcmlab.tables.limits import check_count
from fcmlab.validation import validated

if TYPE_CHECKING:
    from fcmlab.problems.problem import Problem

MAX_VARIANTS = 1_000
SHARED_CODE = ("fcmlab.learners.learning", "fcmlab.problems.losses", "fcmlab.kernels.steady")
"""What shapes the result of every run, whatever the learner."""
Variant = tuple[dict[str, Any], tuple[Stage, ...]]  # the swept values, and the stages with them


@dataclass(frozen=True, eq=False)
class Algorithm:
    """Each stage starts from the result of the one before, within one budget."""

    name: str
    stages: tuple[Stage, ...]

    @property
    def entry(self) -> dict[str, Any]:
        """What a study file would say, with every parameter spelled out."""
        links = [stage.entry for stage in self.stages]
        plain = len(links) == 1 and "share" not in links[0]
        return {"name": self.name} | (links[0] if plain else {"chain": links})

    @property
    def summary(self) -> str:
        parts = (stage.listing.summary if stage.listing else stage.use for stage in self.stages)
        return ", followed by ".join(parts)

    @property
    def needs(self) -> frozenset[str]:
        return frozenset(need for stage in self.stages for need in stage.needs)

    @property
    def portable(self) -> bool:
        """Whether its results have the same bits on every CPU."""
        return all(stage.listing and not stage.listing.library for stage in self.stages)

    @cached_property
    def digest(self) -> str:
        runner = [source_digest(module) for module in SHARED_CODE]
        return digest(runner, [stage.digest for stage in self.stages])

    def check(self, offers: frozenset[str]) -> None:
        if lacking := sorted(self.needs - offers):
            needs = " and the ".join(MEANINGS.get(need, need) for need in lacking)
            others = sorted({registry.default_for(offers), "de"})
            raise InputError(
                f"{self.name} needs the {needs}, which this problem does not have; "
                f"use a learner such as {' or '.join(others)}"
            )

    def cost(self, problem: "Problem", evaluations: int) -> float:
        """Rough seconds per run, for planning."""
        effort = max(stage.listing.effort if stage.listing else 2.0 for stage in self.stages)
        return 3e-4 + effort * evaluations * problem.cost


def resolve(entry: Any, folder: Path) -> list[Algorithm]:
    """The algorithms that one entry stands for. A user's files are looked for in `folder`."""
    entry = _as_mapping(entry)
    if "share" in entry:
        raise InputError("only a link of a `chain` has a share; remove it", ("share",))
    variants = _variants(entry, Path(folder))
    name = str(entry.get("name") or _default_name(entry))
    labels = (", ".join(f"{key}={value}" for key, value in swept.items()) for swept, _ in variants)
    return [
        Algorithm(f"{name}({label})" if label else name, stages)
        for label, (_, stages) in zip(labels, variants, strict=True)
    ]


def is_foreign(entry: Any) -> bool:
    """Whether resolving `entry` would run code from outside fcmlab."""
    entry = _as_mapping(entry)
    if "chain" in entry:
        return any(map(is_foreign, entry["chain"]))
    return _use(entry) not in registry.BUILT_IN


def _as_mapping(entry: Any) -> dict[str, Any]:
    if isinstance(entry, str) or callable(entry):
        return {"use": entry}
    if not isinstance(entry, dict) or not entry.keys() & {"name", "use", "chain"}:
        raise InputError("give an algorithm's name, or a mapping such as {use: de, delta: 0.5}")
    return entry


def _use(entry: dict[str, Any]) -> Any:
    use = entry.get("use", entry.get("name"))
    if callable(use):
        return use
    return str(use).lower() if str(use).lower() in registry.BUILT_IN else str(use)


def _default_name(entry: dict[str, Any]) -> str:
    if "chain" in entry:
        return "+".join(_default_name(_as_mapping(link)) for link in entry["chain"])
    use = _use(entry)
    name = getattr(use, "__name__", str(use)).removesuffix(".py")
    return re.split("[:/]", name)[-1]


def _variants(entry: dict[str, Any], folder: Path) -> list[Variant]:
    given = {key: value for key, value in entry.items() if key not in RESERVED}
    use, links = _use(entry), entry.get("chain")
    if "chain" in entry:
        for key in entry.keys() - {"name", "chain"}:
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

    with at(*entry.keys() & {"use"}):
        learner = _learner(use, folder)
        function = function_of(learner)
        model = registry.parameters(use) if isinstance(learner, str) else parameters_of(function)
    needs = (
        registry.LEARNERS[use].needs if isinstance(learner, str) else getattr(function, "needs", ())
    )
    share = entry.get("share")
    if share is not None and not (isinstance(share, int | float) and 0 < share <= 1):
        raise InputError(f"a share is above 0 and at most 1; got {share!r}", ("share",))

    fields = model.model_fields
    for key in given.keys() - fields.keys():
        raise unknown("parameter", key, fields, (key,))
    sweeps = {key: value for key, value in given.items() if _sweeps(value, fields[key].annotation)}
    _check_variants(sweeps.values())
    variants: list[Variant] = []
    for values in product(*sweeps.values()):
        swept = dict(zip(sweeps, values, strict=True))
        parameters = dict(validated(model, given | swept))
        wanted = {*needs, "columns"} if parameters.get("per_column") else needs
        variants.append((swept, (Stage(learner, parameters, frozenset(wanted), share),)))
    return variants


def _chained(links: dict[Any, Any], folder: Path) -> list[Variant]:
    choices = []
    for place, link in links.items():
        with at(*place):
            link = _as_mapping(link)
            variants, name = _variants(link, folder), _default_name(link)
        choices.append(
            [({f"{name}.{k}": v for k, v in swept.items()}, stages) for swept, stages in variants]
        )
    _check_variants(choices)
    return [
        (
            {key: value for swept, _ in chosen for key, value in swept.items()},
            tuple(stage for _, stages in chosen for stage in stages),
        )
        for chosen in product(*choices)
    ]


def _learner(use: Any, folder: Path) -> Any:
    if callable(use) or use in registry.LEARNERS:
        return use
    if not is_reference(use) and use not in installed():
        raise unknown("algorithm", use, [*registry.BUILT_IN, *installed()])
    return Plugin.find(use, folder)


def _sweeps(value: Any, annotation: Any) -> bool:
    """A list is a sweep. For a parameter that takes a list, a list of lists is."""
    kinds = {get_origin(kind) or kind for kind in (annotation, *get_args(annotation))}
    if not isinstance(value, list):
        return False
    return any(isinstance(item, list) for item in value) if kinds & {list, tuple} else True


def _check_variants(choices: Any) -> None:
    count = prod(map(len, choices))
    if not count:
        raise InputError("a list of values to sweep is empty; give at least one")
    check_count(count, MAX_VARIANTS, "variants", "sweep fewer values")
