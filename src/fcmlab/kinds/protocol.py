"""`Kind`, the base class of every kind of study, and `Case`, one problem of such a study.

The runner, the audit and the report use a kind only through these two classes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Protocol, TypeVar

from numpy.typing import NDArray
from pydantic import Field

from fcmlab.errors import InputError
from fcmlab.files import checksum
from fcmlab.kinds.descriptions import USUAL_AXES, Axis, Fact, Measure
from fcmlab.kinds.task import Layout, Method, Outputs, Stacked, unstack
from fcmlab.tables.limits import check_file
from fcmlab.validation import Settings

if TYPE_CHECKING:
    from fcmlab.kinds.figures.scores import Scores
    from fcmlab.learners.parameters import Range
    from fcmlab.learners.plugins import Plugin
    from fcmlab.plotting.figure_spec import FigureSpec, TableSpec

Item = TypeVar("Item")
Labels = Annotated[list[Item], Field(min_length=1)]
"""A key of a study file that lists the labels of an axis."""


class DataSource(Protocol):
    """An entry of a study file that stands for data, such as one of `datasets`."""

    @property
    def name(self) -> str:
        """The source's label, as on the `dataset` axis."""

    @property
    def credit(self) -> str:
        """Where the data come from, in words for the report."""

    def files(self) -> list[Path]:
        """The source's files, whose checksums go into the manifest."""


Named = TypeVar("Named", bound=DataSource)


def source_named(name: str, sources: Sequence[Named]) -> Named:
    """The source that a label of the `dataset` axis stands for."""
    return next(source for source in sources if source.name == name)


@dataclass(frozen=True, eq=False, kw_only=True)
class Case:
    """One point of a study's grid: the task to run, and what is known about it besides.

    Parameters
    ----------
    task : Task
        All that a run sees.
    facts : dict of float
        Numbers to store for the problem, such as baselines.
    arrays : dict of (dimensions, array)
        Arrays of numbers or text to store for the problem, such as a true map.
    hidden : dict
        Whatever else `Kind.score` needs. It is never published, and no run sees it.
    scored_arrays : dict
        The dimensions of any arrays, such as curves, that `Kind.score` gives besides measures.
    notes : tuple of str
        Remarks about the data, for the log.

    Examples
    --------
    >>> from fcmlab import Task
    >>> Case(task=Task(), facts={"length": 200}).facts
    {'length': 200}
    """

    task: Any
    facts: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, tuple[tuple[str, ...], NDArray[Any]]] = field(default_factory=dict)
    hidden: dict[str, Any] = field(default_factory=dict)
    scored_arrays: Layout = field(default_factory=dict)
    notes: tuple[str, ...] = ()


class Kind(Settings):
    """A kind of study. Its fields are its keys in a study file.

    A subclass gives the grid (`axes`), builds the problem at each point (`case`), says what an
    entry of `algorithms` means (`methods`), and scores each finished run (`measures`, `score`).
    Kinds that learn maps start from `MapKind`, which does most of this.

    Examples
    --------
    >>> class Lengths(Kind):
    ...     lengths: list[int] = [10, 100]
    ...
    ...     def axes(self):
    ...         return {"length": self.lengths}
    >>> Lengths(lengths=[5]).axes()
    {'length': [5]}
    """

    about: ClassVar[str] = ""
    """Two or three sentences for the opening of the report."""
    axis_descriptions: ClassVar[dict[str, Axis]] = {}
    """Labels and definitions for the report, for the axes that need more than their names."""
    stores_data: ClassVar[bool] = False
    """Whether the results hold the data's own values, so that archiving needs `--include-data`."""
    has_tables: ClassVar[bool] = True
    """False if its `figures.py` has no `tables`, which spares `verify` the import of matplotlib."""
    scoring_kernels: ClassVar[tuple[str, ...]] = ()
    """The modules of compiled code that `score` calls, which are compiled on idle cores."""
    version_1_keys: ClassVar[dict[str, Any]] = {}
    """Keys that results of format 1 lack, with the values that describe what those studies did."""

    def axes(self) -> dict[str, list[Any]]:
        """The labels of each axis of the grid of problems."""
        raise NotImplementedError

    def run_axes(self, evaluations: int) -> dict[str, list[Any]]:
        """The labels of the axes that lie within one run, such as `horizon`, on this budget."""
        return {}

    def case(self, **point: Any) -> Case:
        """Build the case at `point`, which has one label for each of `axes`."""
        raise NotImplementedError

    def sources(self) -> Sequence[DataSource]:
        """The study's sources of data, whose credits and checksums go into the manifest."""
        return []

    def data_identities(self) -> dict[Any, str]:
        """Identify the data that the study uses, as {hashable identity: description for messages}.

        Tuning compares identities to refuse tuning problems that share data with the study. By
        default each of `datasets` is identified by its file's content and column, or else by name.
        """
        identities = {}
        for source in getattr(self, "datasets", ()):
            identity = source.name
            if path := getattr(source, "path", None):
                check_file(path)
                identity = checksum(path), str(getattr(source, "column", None))
            identities[identity] = f"the data set {source.name!r}"
        return identities

    def attributes(self, case: Case) -> dict[str, Any]:
        """Further attributes for `results.nc`, given the first case."""
        return {}

    def measures(self) -> dict[str, Measure]:
        """The description of every measure by name, whether a run outputs it or `score` does."""
        raise NotImplementedError

    def facts(self) -> dict[str, Fact]:
        """The description of each number in `Case.facts`, by name."""
        return {}

    def score(self, case: Case, run: Outputs) -> Outputs:
        """Compute the measures of one finished run, by name, from the outputs that it left.

        Stored runs do not depend on this code, so editing it does not make them run again.
        """
        return {}

    def score_many(self, case: Case, runs: Stacked) -> list[Outputs]:
        """The `score` of each of several runs. Override it only to score them faster together."""
        return [self.score(case, run) for run in unstack(runs)]

    def default_method(self) -> Any:
        """The entry of `algorithms` for a study that lists none. By default that is an error."""
        raise InputError("this kind has no default; list what to run", ("algorithms",))

    def methods(self, entry: Any, folder: Path) -> Sequence[Method]:
        """The methods that one entry of `algorithms` stands for; a sweep gives several.

        A user's files are looked for in `folder`.
        """
        raise NotImplementedError

    @classmethod
    def is_foreign(cls, entry: Any) -> bool:
        """Whether `methods` would import code from outside fcmlab for this entry."""
        return False

    def plugins(self, method: Any) -> list["Plugin"]:
        """The user's code behind a method, for the manifest and for archives."""
        return []

    def revision(self, method: Any) -> int:
        """A number that rises when a release changes a method's results on purpose.

        With None for the method, it is the revision of the search for the best known error.
        """
        return 1

    def ranges(self, method: Any) -> dict[str, "Range"]:
        """The ranges that a method declares for tuning, by parameter."""
        return {}

    def parameters(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        """The values of the parameters in an entry, by the names that `ranges` uses."""
        return {key: value for key, value in entry.items() if key not in ("name", "use")}

    def with_parameters(self, entry: Mapping[str, Any], values: Mapping[str, Any]) -> Any:
        """A copy of a method's `entry`, with `values` in place of some of its `parameters`."""
        return {**entry, **values}

    @classmethod
    def describe_axis(cls, axis: str) -> Axis:
        """An axis's description: the kind's own, the usual one, or else one made from its name."""
        return (USUAL_AXES | cls.axis_descriptions).get(axis, Axis(axis.replace("_", " ")))

    @classmethod
    def figures(cls, scores: "Scores") -> Iterable["FigureSpec"]:
        """The kind's own figures; by default, from `figures()` in its package's `figures.py`."""
        return _from_figures_module(cls, "figures", scores)

    @classmethod
    def tables(cls, scores: "Scores") -> Iterable["TableSpec"]:
        """The kind's own tables; by default, from `tables()` in its package's `figures.py`."""
        return _from_figures_module(cls, "tables", scores) if cls.has_tables else []


def _from_figures_module(kind: type[Kind], function: str, scores: "Scores") -> list[Any]:
    """Call the named function in the module `figures` of a kind's package, and list its items.

    The list is empty if there is no such function. The module is imported this late because only
    the report needs matplotlib.
    """
    package = kind.__module__.rpartition(".")[0]
    if not package or not find_spec(f"{package}.figures"):
        return []
    make = getattr(import_module(f"{package}.figures"), function, None)
    return list(make(scores)) if make else []
