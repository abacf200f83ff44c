"""What each quantity and axis of a study is called, and how its values compare."""

from dataclasses import dataclass
from math import inf, nan
from typing import Any


@dataclass(frozen=True)
class Measure:
    label: str
    worst: float = inf
    """What a failed run scores; NaN where no value is worse than another."""
    resolution: float = 0.0
    """Differences below this are beyond a float32 search, and count as ties."""

    @property
    def sign(self) -> int:
        """The factor that makes lower better."""
        return -1 if self.worst <= 0 else 1


LINEAR, SQUARED = 1e-6, 1e-12

MEASURES = {
    "train_error": Measure("training error", resolution=LINEAR),
    "test_error": Measure("test error", resolution=LINEAR),
    "test_rmse": Measure("test RMSE in original units"),
    "model_error": Measure("model error", resolution=SQUARED),
    "weight_error": Measure("weight error", resolution=LINEAR),
    "data_error": Measure("data error", resolution=SQUARED),
    "free_run_error": Measure("free-run error", resolution=LINEAR),
    "ss_mean": Measure("SS mean", worst=0),
    "auroc": Measure("AUROC", worst=0),
    "aupr": Measure("AUPR", worst=0),
    "inside": Measure("inside the ranges", worst=0),
    "gap": Measure("gap to best known", resolution=LINEAR),
    "train_skill": Measure("training skill over the mean", worst=-inf),
    "test_skill": Measure("test skill over the mean", worst=-inf),
    "persistence_skill": Measure("test skill over persistence", worst=-inf),
    "forecast_skill": Measure("RMSE skill over the naive forecast", worst=-inf),
    "test_to_train": Measure("test ÷ training error"),
    "saturation": Measure("share of weights on a bound", worst=nan),
    "weight_spread": Measure("spread of weights over seeds", worst=nan),
    "evaluations": Measure("evaluations"),
    "cpu_seconds": Measure("CPU seconds"),
    "evaluations_to_target": Measure("evaluations to the target"),
    "seconds_to_target": Measure("CPU seconds to the target"),
}

RANKED = ("train_error", "test_error", "model_error", "free_run_error", "auroc", "aupr")
COMPARED_BY_CONDITION = ("train_error", "model_error", "auroc")

# Each skill is 1 - error / baseline.
SKILLS = {
    "train_skill": ("train_error", "mean_train_error"),
    "test_skill": ("test_error", "mean_test_error"),
    "persistence_skill": ("test_error", "persistence_test_error"),
    "forecast_skill": ("test_rmse", "naive_rmse"),
}
IN_OWN_UNITS = ("test_rmse",)  # no median over data sets has a meaning

# Axes whose labels only number repeats, and so are no condition of the experiment.
REPEATS = ("map", "seed")


def axis_name(axis: str) -> str:
    return "data set" if axis == "dataset" else axis.replace("_", " ")


def point_name(point: dict[str, Any]) -> str:
    """Such as "synth3, map size 4": algorithms and data sets need no introduction."""
    return ", ".join(
        str(label) if axis in ("algorithm", "dataset") else f"{axis_name(axis)} {label}"
        for axis, label in point.items()
    )
