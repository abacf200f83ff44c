"""A hypothesis in a study file: a figure per problem, and the side of a threshold it lies on."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from fcmlab.errors import InputError, Place, unknown
from fcmlab.validation import Settings

Label = int | float | str
Selection = dict[str, Annotated[list[Label], Field(min_length=1)]]
Claimable = Literal[
    "train_error",
    "test_error",
    "gap",
    "saturation",
    "evaluations",
    "cpu_seconds",
    "evaluations_to_target",
    "seconds_to_target",
    "test_rmse",
    "model_error",
    "weight_error",
    "data_error",
    "free_run_error",
    "ss_mean",
    "auroc",
    "aupr",
    "inside",
]

# Not an axis of the grid: selecting on it reads the trace of the training error.
TRACE_AXIS = "evaluations"


class Claim(Settings):
    """One entry of `claims:`. It is judged from the results, and is in no run's key."""

    says: Annotated[str, Field(min_length=1)]
    """The claim in words."""
    source: str = ""
    """Who makes it."""
    caveat: str = ""
    """Which choices of this study could decide the verdict."""
    measure: Claimable = "train_error"
    """What is compared."""
    where: Selection = Field(default_factory=dict)
    """The labels to keep on each axis; all of them by default."""
    for_each: list[str] = Field(default_factory=list)
    """Axes whose labels are tested one by one. Algorithms always are."""
    of: Selection = Field(default_factory=dict)
    """The numerators of a ratio."""
    against: Selection = Field(default_factory=dict)
    """The denominators, on the same axes. Each is tested with each numerator."""
    spread_over: str | None = None
    """Take the ratio of the highest to the lowest value along this axis."""
    correlated_with: Claimable | None = None
    """Take Spearman's correlation with this measure."""
    correlated_over: str = "algorithm"
    """The axis along which the two measures are correlated."""
    below: float | None = None
    """The claim is that the figure lies below this threshold."""
    above: float | None = None
    """The claim is that the figure lies above this threshold."""
    holds_for: Literal["most", "some", "every"] = "most"
    """`most` problems is a signed-rank test; `some` and `every` problem are counted."""

    @field_validator("where", "of", "against", mode="before")
    @classmethod
    def _as_lists(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {axis: one if isinstance(one, list) else [one] for axis, one in given.items()}

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        if (self.below is None) == (self.above is None):
            raise InputError("give one threshold, as `below` or as `above`")
        if self.of.keys() != self.against.keys():
            raise InputError("`of` and `against` must name the same axes")
        if sum(map(bool, (self.of, self.spread_over, self.correlated_with))) > 1:
            raise InputError("give only one of `of`, `spread_over` and `correlated_with`")
        if TRACE_AXIS in self.where | self.of and self.measure != "train_error":
            raise InputError(f"only train_error can be read at a number of {TRACE_AXIS}")
        if self.of and self.of == self.against:
            raise InputError("`of` and `against` are the same; change one")
        for axis in self.compared_axes:
            if axis in self.for_each or (axis in self.where and axis in self.of):
                raise InputError(f"{axis} is compared; take it out of `where` and `for_each`")
        return self

    @property
    def compared_axes(self) -> list[str]:
        """The axes that the figure is computed across."""
        if self.correlated_with:
            return [self.correlated_over]
        return [self.spread_over] if self.spread_over else list(self.of)

    @property
    def threshold(self) -> float:
        return self.below if self.below is not None else self.above or 0.0

    def check(self, axes: Mapping[str, Sequence[Any]]) -> None:
        """Refuse an axis or a label that the study does not have."""
        for key in ("where", "of", "against"):
            for axis, labels in getattr(self, key).items():
                _check_labels(axis, labels, axes, (key, axis))
        for key in ("spread_over", "correlated_over"):
            if getattr(self, key) not in (None, *axes):
                raise unknown("axis", getattr(self, key), axes, (key,))
        for axis in self.for_each:
            if axis not in axes:
                raise unknown("axis", axis, axes, ("for_each",))


def _check_labels(
    axis: str, labels: list[Label], axes: Mapping[str, Sequence[Any]], place: Place
) -> None:
    if axis != TRACE_AXIS and axis not in axes:
        raise unknown("axis", axis, [*axes, TRACE_AXIS], place)
    if len(set(labels)) < len(labels):
        raise InputError("a label is listed twice; remove one", place)
    for label in labels:
        if axis == TRACE_AXIS:
            if not isinstance(label, int) or label < 1:
                raise InputError(f"give a whole number of evaluations; got {label!r}", place)
        elif label not in axes[axis]:
            raise unknown(axis, label, map(str, axes[axis]), place)
