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
        """Read a bare string as `{"name": string}`, and let `name` default to the file's stem."""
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
        """Where the map comes from, for the report: the file's name, or the tank's source."""
        tank = "Ren's tank (after Parsopoulos et al.), with the numbers of FCMpy's examples"
        return f"the file {self.path.name}" if self.path else tank

    def files(self) -> list[Path]:
        """The map's file, checked to be readable; an empty list for the built-in tank."""
        return MapFile(path=self.path).files() if self.path else []


class ControlStudy(LearnerKind):
    """Tune an expert's map until chosen concepts settle within their ranges."""

    about: ClassVar[str] = (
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
        """What these problems offer a learner: "least change" if that is on, or else nothing."""
        return LEAST_CHANGE if self.least_change else RANGES_ONLY

    def axes(self) -> dict[str, list[Any]]:
        """The only axis, `dataset`, with a label for each expert's map."""
        return {"dataset": [source.name for source in self.datasets]}

    def sources(self) -> Sequence[DataSource]:
        """The experts' maps that `datasets` lists."""
        return self.datasets

    def case(self, **point: Any) -> Case:
        """The control problem of the map that `point["dataset"]` names."""
        from fcmlab.kinds.control.cases import control_case

        source = source_named(point["dataset"], self.datasets)
        settings = self.model_dump(exclude={"datasets"}, exclude_none=True)
        with prefix_errors(f"data set {source.name!r}"):
            return control_case(source.path, source.sheet, source.start, source.ranges, **settings)

    def measures(self) -> dict[str, Measure]:
        """`train_error` as `least_change` defines it, `inside`, and the base class's measures."""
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
        """`start_error`, the error of the expert's own map, as the baseline of `train_error`."""
        definition = "The error of the expert's map before tuning."
        return {"start_error": Fact("the untouched map", definition, baseline_of="train_error")}

    def score(self, case: Case, run: Outputs) -> Outputs:
        """`inside`: 1 if the run's map settles with every concept in its range, and otherwise 0."""
        problem = case.task.problem
        goal = problem.train
        state = goal.steady_state(run["weights"], problem.inference)
        return {"inside": float(((goal.low <= state) & (state <= goal.high)).all())}
