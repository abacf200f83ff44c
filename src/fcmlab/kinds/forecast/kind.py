"""`kind: forecast`: the keys of its study file, its measures, and how it finds its methods."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field

from fcmlab.datasets.sources import SeriesSource
from fcmlab.errors import prefix_errors
from fcmlab.forecast.methods import registry
from fcmlab.kinds.descriptions import CPU_SECONDS, Axis, Fact, Measure
from fcmlab.kinds.protocol import Case, DataSource, Kind, Labels, source_named
from fcmlab.kinds.task import Outputs
from fcmlab.learners.parameters import Range, ranges_of
from fcmlab.learners.plugins import Plugin
from fcmlab.tables.recording import as_recording_with_missing
from fcmlab.validation import Count, Fraction

MAX_HORIZON = 1000
USUAL_TRAIN_FRACTION = 0.7
Horizons = Annotated[
    Labels[Annotated[int, Field(ge=1, le=MAX_HORIZON)]],
    AfterValidator(lambda horizons: sorted(set(horizons))),
]


class ForecastStudy(Kind):
    """Compare forecasting methods on series, from rolling origins."""

    about: ClassVar[str] = (
        "Each method is fitted once, to the first part of a series. The later values then arrive "
        "one by one, and before each the method forecasts from all that it has seen. Fuzzy "
        "cognitive maps and their rivals are scored on the same forecasts, at each horizon."
    )
    stores_data: ClassVar[bool] = True
    axis_descriptions: ClassVar[dict[str, Axis]] = {
        "horizon": Axis("horizon", "How many steps ahead a forecast looks.", unpooled=True)
    }

    datasets: Labels[SeriesSource]
    horizons: Horizons = Field([1])
    """The steps ahead at which forecasts are scored."""
    train_share: Fraction | None = None
    """By default, the usual one of a built-in series, or else 0.7."""
    season: Count | None = None
    """The steps in a season, or 1 for none. By default, known or found in the training part."""
    coverage: Fraction = 0.9
    """The fraction of values that each interval is meant to hold."""
    store_values: bool = True
    """Whether the results hold the test values. If not, forecasts are stored as errors."""

    def axes(self) -> dict[str, list[Any]]:
        """The one axis of the grid, `dataset`."""
        return {"dataset": [source.name for source in self.datasets]}

    def run_axes(self, evaluations: int) -> dict[str, list[Any]]:
        """The `horizon` axis, as one run forecasts at every horizon."""
        return {"horizon": self.horizons}

    def sources(self) -> Sequence[DataSource]:
        """The study's `datasets`."""
        return self.datasets

    def attributes(self, case: Case) -> dict[str, Any]:
        """The intervals' intended coverage, as `nominal_coverage`."""
        return {"nominal_coverage": self.coverage}

    def case(self, **point: Any) -> Case:
        """Load one series, and split it into a training part and the values to forecast."""
        from fcmlab.kinds.forecast.cases import forecast_case

        source = source_named(point["dataset"], self.datasets)
        train_share = self.train_share or source.data_set.train_fraction or USUAL_TRAIN_FRACTION
        season = self.season or source.data_set.season
        with prefix_errors(f"data set {source.name!r}"):
            recording = as_recording_with_missing(source.values())
            return forecast_case(
                recording, train_share, self.horizons, season, self.coverage, self.store_values
            )

    def measures(self) -> dict[str, Measure]:
        """Describe the errors and the intervals' scores at each horizon, and the CPU time."""
        axes = ("horizon",)
        level = f"{100 * self.coverage:g}%"
        mase = "The mean absolute error, over that of the seasonal naive forecast in training."
        coverage = f"The fraction of values inside their {level} interval."
        score = (
            f"The mean width of the {level} interval, plus {2 / (1 - self.coverage):.3g} times the "
            "distance by which a value lies outside it, on the scale of MASE."
        )
        return {
            "mase": Measure("MASE", mase, ranked=True, axes=axes),
            "rmse": Measure("RMSE", "The root mean squared error.", own_units=True, axes=axes),
            "mae": Measure("MAE", "The mean absolute error.", own_units=True, axes=axes),
            "coverage": Measure("coverage", coverage, "none", worst=0.0, axes=axes),
            "interval_score": Measure("interval score", score, ranked=True, axes=axes),
            "cpu_seconds": CPU_SECONDS,
        }

    def facts(self) -> dict[str, Fact]:
        """Describe a series' season, its scale of MASE and its number of forecast origins."""
        return {
            "season": Fact("season", "The steps in a season, or 1 if there is none."),
            "mase_scale": Fact("scale of MASE", "The seasonal naive forecast's MAE in training."),
            "origins": Fact("origins", "The number of times at which forecasts are made."),
        }

    def score(self, case: Case, run: Outputs) -> Outputs:
        """A run's errors, coverage and interval score, each with a value for each horizon."""
        from fcmlab.kinds.forecast.cases import forecast_scores

        return forecast_scores(case, run)

    def default_method(self) -> str:
        """The name of the forecasting method that runs if the study lists none."""
        return "forecaster"

    def methods(self, entry: Any, folder: Path) -> Sequence[registry.ForecastMethod]:
        """The forecasting methods that an entry stands for: one for each variant of a sweep."""
        return registry.resolve(entry, folder)

    @classmethod
    def is_foreign(cls, entry: Any) -> bool:
        """Whether resolving the entry as a forecasting method would import a user's code."""
        return registry.is_foreign(entry)

    def plugins(self, method: registry.ForecastMethod) -> list[Plugin]:
        """The user's code among the method's own function and the learners of its map."""
        learners = [link.learner for link in method.learner.links] if method.learner else []
        return [code for code in (method.use, *learners) if isinstance(code, Plugin)]

    def ranges(self, method: registry.ForecastMethod) -> dict[str, Range]:
        """The tuning ranges of the method's own parameters, without those of its learner."""
        return ranges_of(method.function.func)
