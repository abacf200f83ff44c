"""The study-file keys and the measures of a study that learns known random maps back."""

from itertools import product
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from fcmlab.kernels.inference import Rule
from fcmlab.kinds.descriptions import Axis, Measure
from fcmlab.kinds.edge_scores import EDGE_THRESHOLD, RANKING_MEASURES
from fcmlab.kinds.map_kind import RESOLUTION, SQUARED_RESOLUTION, MapKind, MapSize
from fcmlab.kinds.protocol import Case, Labels
from fcmlab.kinds.task import Outputs
from fcmlab.tables.limits import MAX_VALUES, check_count
from fcmlab.validation import Count, NonNegative, Positive

MEASURES = {
    "model_error": Measure(
        "model error",
        "The squared differences between the learned and the true weights, without self-loops, "
        "summed and divided by the number of weights.",
        resolution=SQUARED_RESOLUTION,
        ranked=True,
    ),
    "weight_error": Measure(
        "weight error",
        "The mean absolute difference between the learned and the true weights, without "
        "self-loops.",
        resolution=RESOLUTION,
    ),
    "data_error": Measure(
        "data error",
        "The mean squared error of the learned map, simulated from the training starts, against "
        "the records.",
        resolution=SQUARED_RESOLUTION,
    ),
    "free_run_error": Measure(
        "free-run error",
        "The mean absolute difference between the learned and the true map, both simulated from "
        "fresh starts.",
        resolution=RESOLUTION,
        ranked=True,
    ),
    "ss_mean": Measure(
        "SS mean",
        "The harmonic mean of sensitivity and specificity, where a weight beyond "
        f"±{EDGE_THRESHOLD} counts as an edge.",
        direction="higher",
        worst=0.0,
    ),
}


class RecoveryStudy(MapKind):
    """Learn a random map back from records of its behaviour."""

    about: ClassVar[str] = (
        "A random map is simulated from random starts, and each algorithm learns a map from those "
        "records. The learned weights are then compared with the true ones. The design is that of "
        "Ren, “Learning Fuzzy Cognitive Maps by a Hybrid Method Using Nonlinear Hebbian Learning "
        "and Extended Great Deluge Algorithm”."
    )
    has_tables: ClassVar[bool] = False
    axis_descriptions: ClassVar[dict[str, Axis]] = MapKind.axis_descriptions | {
        "prior": Axis("prior", "What the learner is told about the true map.", unpooled=True),
        "map": Axis("map", "The number of the random map.", repeat=True),
    }

    map_sizes: Labels[MapSize] = Field([5, 10, 20])
    densities: Labels[Annotated[float, Field(gt=0, le=1)]] = Field([0.4])
    """The fractions of the possible edges that the random maps have."""
    noises: Labels[Annotated[float, Field(ge=0, le=1)]] = Field([0.0])
    """Standard deviations of the noise on the observed states."""
    priors: Labels[Literal["none", "structure", "expert"]] = Field(["none"])
    """What a learner is told: nothing, which edges exist, or also their signs and a guess."""
    maps: Annotated[int, Field(ge=1, le=100_000)] | Labels[Annotated[int, Field(ge=0)]] = 3
    """How many random maps, or their numbers."""
    records: Literal["transient", "steady"] = "transient"
    """Whether to record every step from each start, or only the state in which it settles."""
    starts: Count = 100
    """From how many random states the map is simulated, for training and again for testing."""
    steps: Count = 5
    """How many steps are simulated from each start."""
    expert_noise: NonNegative = 0.2
    """The standard deviation of the expert's first guess about each true weight."""
    rule: Rule = "modified"
    steepness: Positive = 1.0

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        """Refuse a study whose largest problem would record too many values."""
        values = self.starts * self.steps * max(self.map_sizes)
        check_count(values, MAX_VALUES, "recorded values", "use fewer starts or steps")
        return self

    def axes(self) -> dict[str, list[Any]]:
        """Size, density, noise, prior and the random map's number, then the axes of `MapKind`."""
        return {
            "map_size": self.map_sizes,
            "density": self.densities,
            "noise": self.noises,
            "prior": self.priors,
            "map": list(range(self.maps)) if isinstance(self.maps, int) else self.maps,
            **super().axes(),
        }

    def data_identities(self) -> dict[Any, str]:
        """One identity for each random map, whatever the noise and the prior."""
        return {
            (size, density, number): f"map {number} of {size} concepts and density {density}"
            for size, density, number in product(self.map_sizes, self.densities, self.axes()["map"])
        }

    def case(self, **point: Any) -> Case:
        """Draw the point's random map, simulate it, and build the case of learning it back."""
        from fcmlab.kinds.recovery.cases import recovery_case

        keys = {"records", "starts", "steps", "expert_noise"}
        own = {axis: point[axis] for axis in ("map_size", "density", "noise", "prior", "map")}
        return recovery_case(self.model(**point), **own, **self.model_dump(include=keys))

    def measures(self) -> dict[str, Measure]:
        """Describe the measures of `MapKind`, and those that compare with the true map."""
        return super().measures() | MEASURES | RANKING_MEASURES

    def score(self, case: Case, run: Outputs) -> Outputs:
        """Compare a run's map with the true one, as `score_recovery` does."""
        from fcmlab.kinds.recovery.cases import score_recovery

        return score_recovery(case, run)
