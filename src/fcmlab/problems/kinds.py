"""The keys of each study kind. Validation is quick, as the code that builds a case loads late."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from fcmlab.data.limits import MAX_CONCEPTS, MAX_VALUES, check_count, check_file
from fcmlab.data.sources import SeriesSource, TableSource
from fcmlab.errors import InputError, unknown
from fcmlab.kernels.inference import Loss, Rule
from fcmlab.problems.kind import STEADY, Kind, Source
from fcmlab.validation import Count, NonNegative, Positive, Settings, Share

if TYPE_CHECKING:
    from fcmlab.data.recording import Recording
    from fcmlab.problems.case import Case

MAX_DIMENSIONALITY = 100

Item = TypeVar("Item")
Named = TypeVar("Named", bound=Source)
Axis = Annotated[list[Item], Field(min_length=1)]
MapSize = Annotated[int, Field(ge=2, le=MAX_CONCEPTS)]
Embedding = Literal["differences", "lags"]
Membership = Literal["fcm", "gaussian"]
Scaling = Literal["range", "mean"]
Prior = Literal["none", "structure", "expert"]


def _beside_study(path: Path, info: ValidationInfo) -> Path:
    return (Path((info.context or {}).get("folder", "")) / path.expanduser()).absolute()


File = Annotated[Path, AfterValidator(_beside_study)]


class SeriesStudy(Kind):
    kind: Literal["series"] = "series"
    datasets: Axis[SeriesSource]
    map_sizes: Axis[MapSize] = Field([4, 12, 27])
    dimensionalities: Axis[Annotated[int, Field(ge=1, le=MAX_DIMENSIONALITY)]] = Field([2, 3])
    embedding: Embedding = "differences"
    membership: Membership = "fcm"
    train_share: Share = 0.7
    concept_seed: Annotated[int, Field(ge=0)] = 0
    loss: Loss = "squared"

    def axes(self) -> dict[str, list[Any]]:
        names = [source.name for source in self.datasets]
        return {
            "dataset": names,
            "map_size": self.map_sizes,
            "dimensionality": self.dimensionalities,
        }

    def sources(self) -> Sequence[Source]:
        return self.datasets

    def case(self, **point: Any) -> "Case":
        from fcmlab.problems.series import series_case

        source = _named(self.datasets, point.pop("dataset"))
        recording = _load(source, tuple(file.stat() for file in source.files()))
        keys = {"embedding", "membership", "train_share", "concept_seed"}
        with _about(source):
            return series_case(
                recording, **point, **self.model_dump(include=keys), **self.learning()
            )


class RecoveryStudy(Kind):
    unpooled: ClassVar[tuple[str, ...]] = ("prior",)

    kind: Literal["recovery"] = "recovery"
    map_sizes: Axis[MapSize] = Field([5, 10, 20])
    densities: Axis[Annotated[float, Field(gt=0, le=1)]] = Field([0.4])
    noises: Axis[Annotated[float, Field(ge=0, le=1)]] = Field([0.0])
    """Standard deviations of the noise on the observed states."""
    priors: Axis[Prior] = Field(["none"])
    maps: Annotated[int, Field(ge=1, le=100_000)] | Axis[Annotated[int, Field(ge=0)]] = 3
    """How many random maps, or their numbers."""
    records: Literal["transient", "steady"] = "transient"
    starts: Count = 100
    steps: Count = 5
    expert_noise: NonNegative = 0.2
    """The standard deviation of the expert's first guess about each true weight."""
    rule: Rule = "modified"
    steepness: Positive = 1.0
    loss: Loss = "squared"

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        values = self.starts * self.steps * max(self.map_sizes)
        check_count(values, MAX_VALUES, "recorded values", "use fewer starts or steps")
        return self

    def axes(self) -> dict[str, list[Any]]:
        return {
            "map_size": self.map_sizes,
            "density": self.densities,
            "noise": self.noises,
            "prior": self.priors,
            "map": list(range(self.maps)) if isinstance(self.maps, int) else self.maps,
        }

    def case(self, **point: Any) -> "Case":
        from fcmlab.problems.recovery import recovery_case

        return recovery_case(self, **point)


class MapFile(Settings):
    """A map that is read from a file."""

    path: File
    sheet: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, given: Any) -> Any:
        return {"path": given} if isinstance(given, str) else given

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def credit(self) -> str:
        return f"the file {self.path.name}"

    def files(self) -> list[Path]:
        check_file(self.path)
        return [self.path]


class MeasuredStudy(Kind):
    kind: Literal["measured"] = "measured"
    datasets: Axis[TableSource]
    expert: MapFile | None = None
    """A map over the same columns, which gives the edges, their signs and the start."""
    scaling: Scaling = "range"
    train_share: Share = 0.7
    loss: Loss = "squared"

    def axes(self) -> dict[str, list[Any]]:
        return {"dataset": [source.name for source in self.datasets]}

    def sources(self) -> Sequence[Source]:
        return [*self.datasets, self.expert] if self.expert else self.datasets

    def case(self, **point: Any) -> "Case":
        from fcmlab.maps.files import read_map
        from fcmlab.problems.measured import measured_case

        source = _named(self.datasets, point["dataset"])
        recording, network = source.load(), source.network_file()
        expert = read_map(self.expert.path, self.expert.sheet) if self.expert else None
        with _about(source):
            truth = read_map(network) if network else None
            return measured_case(
                recording,
                truth,
                self.train_share,
                scaling=self.scaling,
                expert=expert,
                **self.learning(),
            )


class ControlSource(Settings):
    """The built-in `tank`, or an expert's map with a start state and target ranges."""

    name: str
    path: File | None = None
    sheet: str | None = None
    start: dict[str, float] | list[float] | None = None
    ranges: dict[str, tuple[float, float]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("path"), str):
            return {"name": Path(given["path"]).stem} | given
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.path is None and self.name != "tank":
            raise unknown("data set", self.name, ["tank"])
        for key in ("start", "ranges"):
            if self.path and getattr(self, key) is None:
                raise InputError("a map of your own needs this key; add it", (key,))
        return self

    @property
    def credit(self) -> str:
        tank = "Ren's tank (after Parsopoulos et al.), with the numbers of FCMpy's examples"
        return f"the file {self.path.name}" if self.path else tank

    def files(self) -> list[Path]:
        return MapFile(path=self.path).files() if self.path else []


class ControlStudy(Kind):
    offers: ClassVar[frozenset[str]] = STEADY
    default_learner: ClassVar[str] = "de"

    kind: Literal["control"] = "control"
    datasets: Axis[ControlSource]
    least_weight: Annotated[float, Field(ge=0, lt=1)] = 0.01
    """The least magnitude that an edge may be tuned to."""
    rule: Rule = "modified"
    steepness: Positive = 1.0

    def axes(self) -> dict[str, list[Any]]:
        return {"dataset": [source.name for source in self.datasets]}

    def sources(self) -> Sequence[Source]:
        return self.datasets

    def case(self, **point: Any) -> "Case":
        from fcmlab.maps.files import read_map
        from fcmlab.problems.control import control_case, control_problem, tank

        source = _named(self.datasets, point["dataset"])
        expert, start, ranges = tank()
        with _about(source):
            problem = control_problem(
                read_map(source.path, source.sheet) if source.path else expert,
                start if source.start is None else source.start,
                ranges if source.ranges is None else source.ranges,
                least_weight=self.least_weight,
                **self.learning(),
            )
        return control_case(problem)


KINDS: dict[str, type[Kind]] = {
    "series": SeriesStudy,
    "recovery": RecoveryStudy,
    "measured": MeasuredStudy,
    "control": ControlStudy,
}


def _named(sources: Sequence[Named], name: str) -> Named:
    return next(source for source in sources if source.name == name)


def _load(source: SeriesSource, stats: tuple[Any, ...]) -> "Recording":
    """The last series stays loaded until its file changes, since many cases in a row share it."""
    stamps = tuple((stat.st_mtime_ns, stat.st_size) for stat in stats)
    return _load_once(source.model_dump_json(exclude_none=True), stamps)


@lru_cache(maxsize=1)
def _load_once(source: str, stamps: object) -> "Recording":
    return SeriesSource.model_validate_json(source).load()


@contextmanager
def _about(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"data set {source.name!r}: {error}") from None
