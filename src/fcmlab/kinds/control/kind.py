"""The study-file keys and the measures of a control study, which adjusts an expert's map."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from fcmlab.errors import InputError, prefix_errors, unknown_word_error
from fcmlab.kernels.inference import Rule, SmoothTransfer
from fcmlab.kinds.descriptions import Fact, Measure
from fcmlab.kinds.map_file import MapFile
from fcmlab.kinds.map_kind import RESOLUTION, LearnerKind
from fcmlab.kinds.protocol import Case, DataSource, Labels, source_named
from fcmlab.kinds.task import Outputs
from fcmlab.problems.capabilities import LEAST_CHANGE, RANGES_ONLY
from fcmlab.validation import File, Positive, Settings


class ControlSource(Settings):
    """The built-in `tank`, or an expert's map with a start state and target ranges."""

    name: str
    path: File | None = None
    sheet: str | None = None
    start: dict[str, float] | list[float] | None = None
    ranges: dict[str, tuple[float, float]] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name_or_path(cls, given: Any) -> Any:
        """Let a name stand for a mapping, and a file's name stand for a missing `name`."""
        if isinstance(given, dict) and isinstance(given.get("path"), str):
            return {"name": Path(given["path"]).stem} | given
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_complete(self) -> Self:
        """Refuse an unknown built-in name, and a file without `start` and `ranges`."""
        if self.path is None and self.name != "tank":
            raise unknown_word_error("data set", self.name, ["tank"])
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


class ControlStudy(LearnerKind):
    """Tune an expert's map until chosen concepts settle within their ranges."""

    prefix_errors: ClassVar[str] = (
        "Each algorithm adjusts the weights of an expert's map until chosen concepts settle within "
        "target ranges. The map keeps its edges and their signs."
    )

    version_1_keys: ClassVar[dict[str, Any]] = {"least_change": False}

    datasets: Labels[ControlSource]
    least_change: bool = True
    """Among the maps that meet the ranges, prefer the one nearest to the expert's."""
    least_weight: Annotated[float, Field(ge=0, lt=1)] = 0.01
    """The smallest absolute weight that an edge may be tuned to."""
    rule: Rule | None = None
    """How a state becomes the next. By default, each map's own rule."""
    transfer: SmoothTransfer | None = None
    """The squashing function. By default, each map's own."""
    steepness: Positive | None = None
    """The factor on the transfer's input. By default, each map's own."""

    def capabilities(self) -> frozenset[str]:
        return LEAST_CHANGE if self.least_change else RANGES_ONLY

    def axes(self) -> dict[str, list[Any]]:
        return {"dataset": [source.name for source in self.datasets]}

    def sources(self) -> Sequence[DataSource]:
        return self.datasets

    def case(self, **point: Any) -> Case:
        from fcmlab.kinds.control.cases import control_case

        source = source_named(point["dataset"], self.datasets)
        settings = self.model_dump(exclude={"datasets"}, exclude_none=True)
        with prefix_errors(f"data set {source.name!r}"):
            return control_case(source.path, source.sheet, source.start, source.ranges, **settings)

    def measures(self) -> dict[str, Measure]:
        error = "The summed distance of the steady state outside the target ranges."
        if self.least_change:
            error = (
                "If the map settles inside the target ranges, the root mean square change of the "
                "expert's weights, which is below 1. Otherwise 1 plus the summed distance outside."
            )
        return {
            "train_error": Measure("training error", error, resolution=RESOLUTION, ranked=True),
            "inside": Measure(
                "inside the ranges",
                "1 if the map settles with every range met, and otherwise 0.",
                direction="higher",
                worst=0.0,
            ),
        } | super().measures()

    def facts(self) -> dict[str, Fact]:
        definition = "The error of the expert's map before tuning."
        return {"start_error": Fact("the untouched map", definition, baseline_of="train_error")}

    def score(self, case: Case, run: Outputs) -> Outputs:
        """`inside`: 1 if the run's map settles with every concept in its range, and otherwise 0."""
        problem = case.task.problem
        goal = problem.train
        state = goal.steady_state(run["weights"], problem.inference)
        return {"inside": float(((goal.low <= state) & (state <= goal.high)).all())}
