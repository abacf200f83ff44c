"""Loading a study file: the keys that all kinds of study share, and the checks on the whole."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from fcmlab.errors import InputError, errors_under_keys, unknown_word_error
from fcmlab.kinds.protocol import Kind
from fcmlab.kinds.registry import find_kind
from fcmlab.kinds.task import Method
from fcmlab.learners.plugins import Plugin
from fcmlab.study.config.claims import Claim
from fcmlab.study.config.document import Document
from fcmlab.study.config.extending import Parent
from fcmlab.study.config.paths import map_paths
from fcmlab.study.config.tune import Tune
from fcmlab.tables.limits import check_count
from fcmlab.validation import Count, Positive, Settings, validated

MAX_RUNS = 2_000_000
MAX_PROBLEMS = 20_000
DEFAULT_KIND = "series"
Seed = Annotated[int, Field(ge=0, lt=2**63)]


class Design(Settings):
    """The keys of a study file that every kind of study has."""

    name: str
    """Names the folder of results. By default, the file's name."""
    description: str = ""
    """A few sentences for the report."""
    algorithms: Annotated[list[Any], Field(min_length=1)] | None = None
    """Names, variants, sweeps, chains or your own functions. By default, the kind's own."""
    seeds: list[Seed] = Field([0], min_length=1)
    """A list of seeds, or a count n for the seeds 0 to n - 1."""
    evaluations: Count = 20_000
    """The budget of every run: how many candidates it may score."""
    time_limit: Annotated[Positive, Field(le=1e8)] | None = None
    """Seconds after which a run fails. By default an hour, or 100 times its estimate if more."""
    claims: list[Claim] = Field([])
    """Hypotheses for the report to test."""
    extends: str | None = None
    """A folder of results or an archive, whose problems, seeds, budget and runs are taken over."""
    tune: Tune | None = None
    """Choose the algorithms' parameters first, on other problems."""

    @field_validator("name", mode="before")
    @classmethod
    def _check_folder_name(cls, name: Any) -> str:
        """The name as text. Refuses one that cannot safely be the name of a folder."""
        plain = isinstance(name, str | int | float) and len(str(name).encode()) <= 200
        if not plain or not re.fullmatch(r"[^./\\\0-\x1f][^/\\\0-\x1f]*", str(name)):
            raise InputError("this names a folder: use short text with no slash or leading dot")
        return str(name)

    @field_validator("algorithms", mode="before")
    @classmethod
    def _wrap_single_entry(cls, given: Any) -> Any:
        """Let a single entry stand for a list of one."""
        return [given] if isinstance(given, str | dict) else given

    @field_validator("seeds", mode="before", json_schema_input_type=Count | list[Seed])
    @classmethod
    def _seeds_from_count(cls, given: Any) -> Any:
        """Expand a count n to the seeds 0 to n - 1. A list stays as it is."""
        if isinstance(given, list):
            return given
        if not re.fullmatch(r"0*[1-9]\d*(\.0)?", str(given)):
            raise InputError(
                f"give a count such as 10, or a list such as [3, 7]; got {given!r:.80}"
            )
        count = int(str(given).removesuffix(".0"))
        check_count(count, MAX_RUNS, "seeds", "use fewer")
        return list(range(count))


@dataclass(frozen=True)
class Study:
    """A validated study file."""

    design: Design
    """The shared keys, with the entries of `algorithms` and the ranges of `tune` spelled out."""
    kind: Kind
    """The kind of study, which holds the values of its own keys."""
    algorithms: list[Method]
    """The algorithms whose runs are to be computed, which leaves out inherited ones."""
    folder: Path
    """Where relative paths start, and where the user's modules are looked for."""
    kind_name: str
    """The value of `kind:`, which is a built-in name or `file.py:Class`."""
    kind_source: Plugin | None = None
    """The code of a kind that is not built in."""
    parent: Parent | None = None
    """The finished study that this one extends."""
    file: Path | None = None
    """The study file, if the study was loaded from one."""

    @property
    def inherited(self) -> list[str]:
        """The names of the algorithms whose runs come from the study that this one extends."""
        return self.parent.algorithms if self.parent else []

    @property
    def kinds(self) -> list[Kind]:
        """The `Kind` of the study's own problems and then, if it is tuned, that of the tuning's."""
        return [self.kind, self.for_tuning().kind] if self.design.tune else [self.kind]

    @property
    def axes(self) -> dict[str, list[Any]]:
        """The labels of each axis of the runs: the problems' axes, then algorithm and seed."""
        names = self.inherited + [algorithm.name for algorithm in self.algorithms]
        return {**self.kind.axes(), "algorithm": names, "seed": self.design.seeds}

    def with_entries(self, entries: Iterable[Any]) -> "Study":
        """A copy whose `algorithms` are built from `entries`, given as in a study file.

        `design.algorithms` is left as it is.
        """
        methods: list[Method] = []
        for entry in entries:
            methods += self.kind.methods(entry, self.folder)
        return replace(self, algorithms=methods)

    def for_tuning(self) -> "Study":
        """A copy with the problems and seeds of `tune:`, and no algorithms, claims or parent."""
        tune = self.design.tune
        assert tune is not None
        with errors_under_keys("tune", "problems"):
            given = self.kind.model_dump(exclude_none=True) | tune.problems
            kind = validated(type(self.kind), given, folder=self.folder)
        seeds = list(range(tune.seeds))
        design = self.design.model_copy(update={"seeds": seeds, "tune": None, "claims": []})
        return replace(self, design=design, kind=kind, algorithms=[], parent=None)


def load_study(path: Path, overrides: Mapping[str, Any] | None = None) -> Study:
    """Read and validate a study file. `overrides` replace whole top-level keys of the file."""
    document = Document(path)
    with document.locating_errors():
        given = {"name": path.stem, **document.values, **(overrides or {})}
        return replace(parse_study(given, path.absolute().parent), file=path.absolute())


def parse_study(given: Mapping[str, Any], folder: Path) -> Study:
    """The study that a study file's keys describe, validated. Relative paths start at `folder`."""
    if "extends" in given:
        study = _parse_extension(given, folder)
    else:
        study = parse_without_algorithms(given, folder)
    study = _resolve_algorithms(study, must_tune="tune" in given)
    _refuse_repeated_labels(study, given)
    axes = study.axes | study.kind.run_axes(study.design.evaluations)
    if study.design.tune:
        _refuse_shared_data(study.kind, study.for_tuning().kind)
        axes["algorithm"] += study.design.tune.default_names().values()
    problems = math.prod(map(len, study.kind.axes().values()))
    runs = problems * len(axes["algorithm"]) * len(axes["seed"])
    check_count(runs, MAX_RUNS, "runs", "use fewer seeds, or split the study")
    for index, claim in enumerate(study.design.claims):
        with errors_under_keys("claims", index):
            claim.check(axes, study.kind.measures())
    return study


def parse_without_algorithms(given: Mapping[str, Any], folder: Path) -> Study:
    """Validate only the shared keys and the kind's, so that no learner is imported.

    Unlike `parse_study`, this leaves `Study.algorithms` empty, does not follow `extends`, and does
    not check the claims or `tune:` against the study.
    """
    name = str(given.get("kind", DEFAULT_KIND))
    with errors_under_keys("kind"):
        kind_class, source = find_kind(name, folder)
    keys = [*Design.model_fields, "kind", *kind_class.model_fields]
    for key in given:
        if key not in keys:
            raise unknown_word_error("key", key, keys, (str(key),))
    design = validated(Design, {key: given[key] for key in given if key in Design.model_fields})
    own = {key: given[key] for key in given if key in kind_class.model_fields}
    kind = validated(kind_class, own, folder=folder)
    problems = math.prod(map(len, kind.axes().values()))
    check_count(problems, MAX_PROBLEMS, "problems", "split the study")
    return Study(design, kind, [], folder, source.use if source else name, source)


def _parse_extension(given: Mapping[str, Any], folder: Path) -> Study:
    """Like `parse_without_algorithms`, for a file with `extends`, which gets its parent's keys.

    The file may repeat the kind, the kind's keys, the seeds and the budget, but not change them. It
    may give its own `time_limit` and `tune:`, and must list the algorithms to add.
    """
    with errors_under_keys("extends"):
        parent = Parent.find(given["extends"], folder)
        inherited = parent.settings(given)
        original = parse_without_algorithms({"name": "parent", **inherited}, folder)
        tune = {} if "tune" in given else {"tune": parent.tuning()}
    remedy = "differs from that of the extended study, whose runs must stay comparable; remove it"
    if given.get("kind", inherited["kind"]) != inherited["kind"]:
        raise InputError(f"this {remedy}", ("kind",))
    study = parse_without_algorithms({**inherited, **tune, **given}, folder)
    ours, theirs = _comparable_settings(study), _comparable_settings(original)
    for key in ours:
        if ours[key] != theirs[key]:
            raise InputError(f"this {remedy}", (key,))
    if not study.design.algorithms:
        raise InputError("list the algorithms to add to the extended study", ("algorithms",))
    return replace(study, parent=parent)


def _comparable_settings(study: Study) -> dict[str, Any]:
    """The kind's keys, the seeds and the budget, with each path cut to its file name."""
    of_kind = map_paths(study.kind.model_dump(mode="json"), lambda path: Path(path).name)
    return {**of_kind, **study.design.model_dump(include={"seeds", "evaluations"})}


def _resolve_algorithms(study: Study, must_tune: bool) -> Study:
    """A copy of `study` with a `Method` for each algorithm, and the ranges of `tune:` filled in.

    If there is a `tune:` but no algorithm has a range, that is an error with `must_tune`, and
    otherwise `tune:` is dropped.
    """
    kind = study.kind
    methods = []
    fixed: dict[str, set[str]] = {}  # the parameters that each algorithm's entry sets
    for index, entry in enumerate(study.design.algorithms or [kind.default_method()]):
        with errors_under_keys("algorithms", index):
            for method in kind.methods(entry, study.folder):
                if method.name in fixed or method.name in study.inherited:
                    where = "repeated" if method.name in fixed else "in the extended study already"
                    raise InputError(f"{method.name!r} is {where}; give each its own `name`")
                fixed[method.name] = set(kind.parameters(entry) if isinstance(entry, dict) else ())
                methods.append(method)
    if tune := study.design.tune:
        with errors_under_keys("tune"):
            tune = tune.spelled_out(kind, methods, fixed, study.folder)
        if not any(tune.ranges.values()):
            if must_tune:
                raise InputError("no algorithm has a range to tune; give `ranges`", ("tune",))
            tune = None
    entries = [method.entry for method in methods]
    design = study.design.model_copy(update={"algorithms": entries, "tune": tune})
    return replace(study, design=design, algorithms=methods)


def _refuse_repeated_labels(study: Study, given: Mapping[str, Any]) -> None:
    """Refuse an axis that has a label twice. `given`, the file's keys, locates the error."""
    for axis, labels in study.axes.items():
        if repeated := [label for label, count in Counter(labels).items() if count > 1]:
            # The key of an axis is its plural, such as `densities` for `density`.
            keys = [key for key in given if key.startswith(axis[:-1])]
            message = f"the {axis} {repeated[0]!r} is repeated; list each once"
            raise InputError(message, tuple(keys[:1]))


def _refuse_shared_data(scored: Kind, tuning: Kind) -> None:
    """Refuse any data that the problems of `tuning` share with the study's own, of `scored`."""
    scored_data = scored.data_identities()
    for identity, name in tuning.data_identities().items():
        if identity in scored_data:
            remedy = "tune on problems that it does not"
            raise InputError(f"the study scores {name} too; {remedy}", ("tune", "problems"))
