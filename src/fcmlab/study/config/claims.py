"""A hypothesis in a study file: a number for each problem, and where that number lies."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from fcmlab.errors import InputError, Place, unknown
from fcmlab.validation import Positive, Settings

Label = bool | int | float | str
Selection = dict[str, Annotated[list[Label], Field(min_length=1)]]

# Not an axis of the grid: selecting on it reads the trace of the training error.
TRACE_AXIS = "evaluations"
# Measures that are read from the trace, with their labels.
EFFORTS = {
    "evaluations_to_target": "evaluations to the target",
    "seconds_to_target": "CPU seconds to the target",
}
OTHERS = "others"  # in `against`: every label that `of` does not name


class Claim(Settings):
    """One entry of `claims:`. It is judged from the results, and is in no run's key."""

    says: Annotated[str, Field(min_length=1)]
    """The claim in words."""
    source: str = ""
    """Who makes it."""
    caveat: str = ""
    """Which choices of this study could decide the verdict."""
    measure: str = "train_error"
    """What is compared."""
    where: Selection = Field(default_factory=dict)
    """The labels to keep on each axis; all of them by default."""
    for_each: list[str] = Field(default_factory=list)
    """Axes whose labels are tested one by one. Algorithms always are."""
    of: Selection = Field(default_factory=dict)
    """The numerators of a ratio."""
    against: Selection = Field(default_factory=dict)
    """The denominators, on the same axes. Each is tested with each numerator.

    The word `others` stands for every label that `of` does not name.
    """
    spread_over: str | None = None
    """Take the ratio of the highest to the lowest value along this axis."""
    correlated_with: str | None = None
    """Take Spearman's correlation with this measure."""
    correlated_over: str = "algorithm"
    """The axis along which the two measures are correlated."""
    below: float | None = None
    """The claim is that the number lies below this threshold."""
    above: float | None = None
    """The claim is that the number lies above this threshold."""
    within: Positive | None = None
    """The claim is of equivalence: a ratio is within this fraction of 1, either way round, and
    any other number within this distance of `around`."""
    around: float | None = None
    """The centre of `within`, if it is not 1 for a ratio or 0 for any other number."""
    holds_for: Literal["most", "some", "every"] = "most"
    """`most` problems is a signed-rank test; `some` and `every` problem are counted."""

    @field_validator("where", "of", "against", mode="before")
    @classmethod
    def _as_lists(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {axis: one if isinstance(one, list) else [one] for axis, one in given.items()}

    @model_validator(mode="after")
    def _check_consistent(self) -> Self:
        if [self.below, self.above, self.within].count(None) != 2:
            raise InputError("give one threshold, as `below`, `above` or `within`")
        if self.around is not None and self.within is None:
            raise InputError("`around` is the centre of `within`; give that too")
        if self.around is not None and self.is_ratio and self.around <= 0:
            raise InputError("a ratio is positive; give `around` a value above 0")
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
        """The axes that the number is computed across."""
        if self.correlated_with:
            return [self.correlated_over]
        return [self.spread_over] if self.spread_over else list(self.of)

    @property
    def measures(self) -> list[str]:
        return [self.measure, self.correlated_with] if self.correlated_with else [self.measure]

    @property
    def is_ratio(self) -> bool:
        return bool(self.of or self.spread_over)

    @property
    def limits(self) -> list[tuple[float, int]]:
        """Each threshold, with 1 if the number is claimed to lie above it, and -1 if below."""
        if self.within is None:
            given = (self.above, 1), (self.below, -1)
            return [(limit, side) for limit, side in given if limit is not None]
        if self.is_ratio:
            centre = self.around or 1.0
            return [(centre / (1 + self.within), 1), (centre * (1 + self.within), -1)]
        centre = self.around or 0.0
        return [(centre - self.within, 1), (centre + self.within, -1)]

    def denominators(self, axes: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
        """`against`, with the labels that the word `others` stands for: no untuned twin of `of`."""
        found = dict(self.against)
        for axis, labels in self.against.items():
            if labels == [OTHERS] and axis in axes and OTHERS not in axes[axis]:
                own = [*self.of[axis], *(f"{label} (default)" for label in self.of[axis])]
                found[axis] = [label for label in axes[axis] if label not in own]
                if not found[axis]:
                    message = f"`of` names every {axis}, so there are no others; add a rival"
                    raise InputError(message, ("against", axis))
        return found

    def check(self, axes: Mapping[str, Sequence[Any]], measures: Collection[str]) -> None:
        """Refuse a measure, an axis or a label that the study does not have."""
        traced = "train_error" in measures
        known = [*measures, "gap", *EFFORTS] if traced else measures
        for key in ("measure", "correlated_with"):
            if getattr(self, key) not in (None, *known):
                raise unknown("measure", getattr(self, key), known, (key,))
        selections = {"where": self.where, "of": self.of, "against": self.denominators(axes)}
        for key, selection in selections.items():
            for axis, labels in selection.items():
                if axis not in axes and not (traced and axis == TRACE_AXIS):
                    raise unknown(
                        "axis", axis, [*axes, TRACE_AXIS] if traced else axes, (key, axis)
                    )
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
    """Refuse a label that is repeated, or that the axis does not have."""
    if len(set(labels)) < len(labels):
        raise InputError("a label is listed twice; remove one", place)
    for label in labels:
        if axis == TRACE_AXIS:
            if type(label) is not int or label < 1:
                raise InputError(f"give a whole number of evaluations; got {label!r}", place)
        elif label not in axes[axis]:
            raise unknown(axis, label, map(str, axes[axis]), place)
