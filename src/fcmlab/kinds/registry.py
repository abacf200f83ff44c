"""The keys of each study kind. Validation is quick, as the code that builds a case loads late."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import Field, model_validator

from fcmlab.datasets.sources import SeriesSource, TableSource
from fcmlab.encoding.options import MAX_DIMENSIONALITY, Embedding, Membership, Scaling
from fcmlab.errors import about
from fcmlab.kernels.inference import Loss, Rule
from fcmlab.kinds.map_sources import ControlSource, MapFile
from fcmlab.kinds.protocol import Kind, Source
from fcmlab.problems.offers import STEADY
from fcmlab.tables.limits import MAX_CONCEPTS, MAX_VALUES, check_count
from fcmlab.validation import Count, NonNegative, Positive, Share

if TYPE_CHECKING:
    from fcmlab.kinds.case import Case


Item = TypeVar("Item")
Named = TypeVar("Named", bound=Source)
Axis = Annotated[list[Item], Field(min_length=1)]
MapSize = Annotated[int, Field(ge=2, le=MAX_CONCEPTS)]
Prior = Literal["none", "structure", "expert"]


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
        from fcmlab.kinds.series.cases import series_case

        keys = {"embedding", "membership", "train_share", "concept_seed"}
        settings = self.model_dump(include=keys) | self.learning()
        with _data_set(self.datasets, point.pop("dataset")) as source:
            return series_case(source.load(), **point, **settings)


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
        from fcmlab.kinds.recovery.cases import recovery_case

        return recovery_case(self, **point)


class MeasuredStudy(Kind):
    kind: Literal["measured"] = "measured"
    datasets: Axis[TableSource]
    expert: MapFile | None = None
    """A map over the same columns, which gives the edges, their signs and the start."""
    store_networks: bool = True
    """Whether the results hold the true networks. If not, they hold each run's edge curves."""
    scaling: Scaling = "range"
    train_share: Share = 0.7
    loss: Loss = "squared"

    def axes(self) -> dict[str, list[Any]]:
        return {"dataset": [source.name for source in self.datasets]}

    def sources(self) -> Sequence[Source]:
        return [*self.datasets, self.expert] if self.expert else self.datasets

    def case(self, **point: Any) -> "Case":
        from fcmlab.kinds.measured.cases import measured_case
        from fcmlab.maps.files import read_map

        expert = read_map(self.expert.path, self.expert.sheet) if self.expert else None
        with _data_set(self.datasets, point["dataset"]) as source:
            recording, network = source.load(), source.network_file()
            truth = read_map(network) if network else None
            settings = self.model_dump(include={"train_share", "scaling"}) | self.learning()
            return measured_case(recording, truth, self.store_networks, expert=expert, **settings)


class ControlStudy(Kind):
    offers: ClassVar[frozenset[str]] = STEADY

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
        from fcmlab.kinds.control.cases import control_case
        from fcmlab.maps.files import read_map
        from fcmlab.problems.control import control_problem, tank

        expert, start, ranges = tank()
        with _data_set(self.datasets, point["dataset"]) as source:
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


@contextmanager
def _data_set(sources: Sequence[Named], name: str) -> Iterator[Named]:
    """The source of that name, which any error in the block then names."""
    with about(f"data set {name!r}"):
        yield next(source for source in sources if source.name == name)
