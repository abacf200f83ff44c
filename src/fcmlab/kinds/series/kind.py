"""The study-file keys and the measures of a study that learns maps of single series."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field

from fcmlab.datasets.sources import SeriesSource
from fcmlab.encoding.options import MAX_DIMENSIONALITY, Embedding, Membership
from fcmlab.errors import prefix_errors
from fcmlab.kinds.descriptions import Fact, Measure
from fcmlab.kinds.map_kind import MapKind, MapSize
from fcmlab.kinds.protocol import Case, DataSource, Labels, source_named
from fcmlab.kinds.task import Outputs, Stacked
from fcmlab.validation import Fraction


class SeriesStudy(MapKind):
    """Learn maps whose concepts are fuzzy clusters of one series."""

    about: ClassVar[str] = (
        "Each series is turned into concepts by fuzzy clustering, so that every moment belongs to "
        "each concept to some degree. A map is learned that predicts the next degrees from the "
        "current ones. It is fitted on the first part of the series and tested on the rest. "
        "The design is that of Cisłak, Homenda and Jastrzębska, “A Study on Fuzzy Cognitive Map "
        "Optimization Using Metaheuristics”."
    )
    has_tables: ClassVar[bool] = False
    scoring_kernels: ClassVar[tuple[str, ...]] = ("fcmlab.kernels.read_out",)

    datasets: Labels[SeriesSource]
    map_sizes: Labels[MapSize] = Field([4, 12, 27])
    dimensionalities: Labels[Annotated[int, Field(ge=1, le=MAX_DIMENSIONALITY)]] = Field([2, 3])
    embedding: Embedding = "differences"
    membership: Membership = "fcm"
    train_share: Fraction = 0.7
    concept_seed: Annotated[int, Field(ge=0)] = 0

    def axes(self) -> dict[str, list[Any]]:
        """The data set, the map's size and the dimensionality, then the axes of `MapKind`."""
        return {
            "dataset": [source.name for source in self.datasets],
            "map_size": self.map_sizes,
            "dimensionality": self.dimensionalities,
            **super().axes(),
        }

    def sources(self) -> Sequence[DataSource]:
        """The study's `datasets`."""
        return self.datasets

    def case(self, **point: Any) -> Case:
        """Load one series, cluster it into `map_size` concepts, and build its case."""
        from fcmlab.kinds.series.cases import series_case

        source = source_named(point["dataset"], self.datasets)
        keys = {"embedding", "membership", "train_share", "concept_seed"}
        settings = self.model_dump(include=keys) | self.model(**point)
        with prefix_errors(f"data set {source.name!r}"):
            return series_case(source.load(), point["map_size"], point["dimensionality"], settings)

    def measures(self) -> dict[str, Measure]:
        """Describe the measures of `MapKind`, and `test_rmse` in the series' own units."""
        definition = "The root mean squared error of one-step forecasts of the test part."
        rmse = Measure("test RMSE in original units", definition, own_units=True)
        return super().measures() | {"test_rmse": rmse}

    def facts(self) -> dict[str, Fact]:
        """Describe the baselines of `MapKind`, and the RMSE of repeating the last value."""
        definition = "The test RMSE of repeating the last value."
        naive = Fact("the naive forecast", definition, "test_rmse", "forecast_skill")
        return super().facts() | {"naive_rmse": naive}

    def score(self, case: Case, run: Outputs) -> Outputs:
        """A run's `test_rmse`: the error of its one-step forecasts, in the series' own units."""
        from fcmlab.kinds.series.cases import forecast_rmse

        return {"test_rmse": forecast_rmse(case, run)}

    def score_many(self, case: Case, runs: Stacked) -> list[Outputs]:
        """The `score` of each run, found for all at once unless a subclass overrides `score`."""
        from fcmlab.kinds.series.cases import forecast_rmses

        if type(self).score is not SeriesStudy.score:  # a subclass has measures of its own
            return super().score_many(case, runs)
        return [{"test_rmse": rmse} for rmse in forecast_rmses(case, runs).tolist()]
