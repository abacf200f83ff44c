"""The study file: the keys that all kinds share, and the whole of it validated."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from fcmlab.errors import InputError, at, unknown
from fcmlab.kinds.protocol import Kind
from fcmlab.kinds.registry import KINDS
from fcmlab.learners.algorithm import Algorithm, resolve
from fcmlab.learners.registry import default_for
from fcmlab.study.config.claims import Claim
from fcmlab.study.config.document import Document
from fcmlab.tables.limits import check_count
from fcmlab.validation import Count, Positive, Settings, validated

MAX_RUNS = 2_000_000
MAX_PROBLEMS = 20_000
DEFAULT_KIND = "series"
Seed = Annotated[int, Field(ge=0, lt=2**63)]


class Design(Settings):
    """The keys of a study of any kind."""

    name: str
    """Names the folder of results. By default, the file's name."""
    description: str = ""
    """A few sentences for the report."""
    algorithms: Annotated[list[Any], Field(min_length=1)] | None = None
    """Names, variants, sweeps, chains or your own functions. By default, the kind's own."""
    seeds: list[Seed] = Field([0], min_length=1)
    """A count n, for 0 to n - 1, or a list."""
    evaluations: Count = 20_000
    """The budget of every run."""
    time_limit: Annotated[Positive, Field(le=1e8)] | None = None
    """Seconds after which a run fails. By default an hour, or 100 times its estimate if more."""
    claims: list[Claim] = Field([])
    """Hypotheses for the report to test."""

    @field_validator("name", mode="before")
    @classmethod
    def _names_a_folder(cls, name: Any) -> str:
        plain = isinstance(name, str | int | float) and len(str(name).encode()) <= 200
        if not plain or not re.fullmatch(r"[^./\\\0-\x1f][^/\\\0-\x1f]*", str(name)):
            raise InputError("this names a folder: use short text with no slash or leading dot")
        return str(name)

    @field_validator("algorithms", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, str | dict) else given

    @field_validator("seeds", mode="before", json_schema_input_type=Count | list[Seed])
    @classmethod
    def _counted(cls, given: Any) -> Any:
        if isinstance(given, list):
            return given
        if not re.fullmatch(r"0*[1-9]\d*(\.0)?", str(given)):
            raise InputError(
                f"give a count such as 10, or a list such as [3, 7]; got {given!r:.80}"
            )
        check_count(count := int(str(given).removesuffix(".0")), MAX_RUNS, "seeds", "use fewer")
        return list(range(count))


@dataclass(frozen=True)
class Study:
    """A valid study. Its paths and local modules were looked for in `folder`."""

    design: Design
    kind: Kind
    algorithms: list[Algorithm]
    folder: Path

    @property
    def axes(self) -> dict[str, list[Any]]:
        names = [algorithm.name for algorithm in self.algorithms]
        return {**self.kind.axes(), "algorithm": names, "seed": self.design.seeds}


def load_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    """The study in a file, in which `overrides` replace whole keys."""
    document = Document(path)
    with document.placing():
        given = {"name": path.stem, **document.values, **(overrides or {})}
        return parse_study(given, path.absolute().parent)


def parse_study(given: Mapping[str, Any], folder: Path) -> Study:
    kind_name = str(given.get("kind", DEFAULT_KIND))
    if kind_name not in KINDS:
        raise unknown("kind", kind_name, KINDS, ("kind",))
    keys = [*Design.model_fields, *KINDS[kind_name].model_fields]
    for key in given:
        if key not in keys:
            raise unknown("key", key, keys, (str(key),))
    shared = {key: value for key, value in given.items() if key in Design.model_fields}
    design = validated(Design, shared)
    own = {key: value for key, value in given.items() if key not in shared}
    kind = validated(KINDS[kind_name], own, folder=folder)
    problems = math.prod(map(len, kind.axes().values()))
    check_count(problems, MAX_PROBLEMS, "problems", "split the study")

    algorithms: list[Algorithm] = []
    for index, entry in enumerate(design.algorithms or [default_for(kind.offers)]):
        with at("algorithms", index):
            for algorithm in resolve(entry, folder):
                algorithm.check(kind.offers)
                if any(algorithm.name == other.name for other in algorithms):
                    raise InputError(f"{algorithm.name!r} is repeated; give each its own `name`")
                algorithms.append(algorithm)
        runs = problems * len(algorithms) * len(design.seeds)
        check_count(runs, MAX_RUNS, "runs", "use fewer seeds, or split the study")

    study = Study(design, kind, algorithms, folder)
    for axis, labels in study.axes.items():
        for label, count in Counter(labels).most_common(1):
            if count > 1:
                place = tuple(key for key in given if key.startswith(axis[:-1]))[:1]
                raise InputError(f"the {axis} {label!r} is repeated; list each once", place)
    for index, claim in enumerate(design.claims):
        with at("claims", index):
            claim.check(study.axes)
    return study
