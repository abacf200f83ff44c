"""The `claims:` of a study file: hypotheses that the report tests against the results.

A claim computes one number for each problem, such as the ratio of two algorithms' errors, and says
that it lies below, above or near a threshold.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from fcmlab.errors import InputError, Place, unknown_word_error
from fcmlab.study.config.tune import untuned_name
from fcmlab.validation import Positive, Settings

Label = bool | int | float | str
Selection = dict[str, Annotated[list[Label], Field(min_length=1)]]  # labels, by axis

# Not an axis of the grid: selecting on it reads the trace of the training error.
TRACE_AXIS = "evaluations"
# Measures that are read from the trace, with their labels.
TRACE_MEASURES = {
    "evaluations_to_target": "evaluations to the target",
    "seconds_to_target": "CPU seconds to the target",
}
OTHERS = "others"  # in `against`: every label that `of` does not name


class Claim(Settings):
    """One entry of `claims:`. It is judged from the results, so editing it repeats no run."""

    says: Annotated[str, Field(min_length=1)]
    """The claim in words."""
    source: str = ""
    """Who makes it."""
    caveat: str = ""
    """Which choices of this study could decide the verdict."""
    measure: str = "train_error"
    """The measure that the claim is about."""
    where: Selection = Field(default_factory=dict)
    """The labels to keep on each axis; all of them by default."""
    for_each: list[str] = Field(default_factory=list)
    """Axes whose labels are tested one by one. Algorithms always are."""
    of: Selection = Field(default_factory=dict)
    """To compare by a ratio: the labels, by axis, whose values are the numerators."""
    against: Selection = Field(default_factory=dict)
    """The labels, on the same axes, whose values are the denominators. Every pair is tested.

    The word `others` stands for every label but those in `of` and their `(default)` versions.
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
    """On which problems the claim holds. `most` is tested by signed ranks, the others by counts."""

    @field_validator("where", "of", "against", mode="before")
    @classmethod
    def _wrap_single_labels(cls, given: Any) -> Any:
        """Let a single label stand for a list of one."""
        if not isinstance(given, dict):
            return given
        return {axis: item if isinstance(item, list) else [item] for axis, item in given.items()}

    @model_validator(mode="after")
    def _check_consistent(self) -> Self:
        """Refuse keys that contradict each other, and a claim without exactly one threshold."""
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
        """The axes that the claim's ratio, spread or correlation is taken across; else empty."""
        if self.correlated_with:
            return [self.correlated_over]
        return [self.spread_over] if self.spread_over else list(self.of)

    @property
    def measures(self) -> list[str]:
        """The names of the one or two measures that the claim reads."""
        return [self.measure, self.correlated_with] if self.correlated_with else [self.measure]

    @property
    def is_ratio(self) -> bool:
        """Whether the claim's number is a ratio, as with `of` or `spread_over`."""
        return bool(self.of or self.spread_over)

    @property
    def limits(self) -> list[tuple[float, int]]:
        """One pair (threshold, side), or two for `within`.

        The side is 1 if the claim's number should lie above the threshold, and -1 if below.
        """
        if self.within is None:
            given = (self.above, 1), (self.below, -1)
            return [(limit, side) for limit, side in given if limit is not None]
        if self.is_ratio:
            centre = self.around or 1.0
            return [(centre / (1 + self.within), 1), (centre * (1 + self.within), -1)]
        centre = self.around or 0.0
        return [(centre - self.within, 1), (centre + self.within, -1)]

    def denominators(self, axes: Mapping[str, Sequence[Any]]) -> dict[str, list[Any]]:
        """The labels of `against` by axis, with a lone word `others` replaced by labels in `axes`.

        The others are all labels but those in `of` and their untuned versions, `NAME (default)`. It
        is an InputError if that leaves none.
        """
        found = dict(self.against)
        for axis, labels in self.against.items():
            if labels == [OTHERS] and axis in axes and OTHERS not in axes[axis]:
                excluded = [*self.of[axis], *map(untuned_name, self.of[axis])]
                found[axis] = [label for label in axes[axis] if label not in excluded]
                if not found[axis]:
                    message = f"`of` names every {axis}, so there are no others; add a rival"
                    raise InputError(message, ("against", axis))
        return found

    def check(self, axes: Mapping[str, Sequence[Any]], measures: Collection[str]) -> None:
        """Refuse a measure, an axis or a label that the study does not have."""
        traced = "train_error" in measures
        known = [*measures, "gap", *TRACE_MEASURES] if traced else measures
        for key in ("measure", "correlated_with"):
            if getattr(self, key) not in (None, *known):
                raise unknown_word_error("measure", getattr(self, key), known, (key,))
        selectable = [*axes, TRACE_AXIS] if traced else list(axes)
        selections = {"where": self.where, "of": self.of, "against": self.denominators(axes)}
        for key, selection in selections.items():
            for axis, labels in selection.items():
                if axis not in selectable:
                    raise unknown_word_error("axis", axis, selectable, (key, axis))
                _check_labels(axis, labels, axes, (key, axis))
        for key in ("spread_over", "correlated_over"):
            if getattr(self, key) not in (None, *axes):
                raise unknown_word_error("axis", getattr(self, key), axes, (key,))
        for axis in self.for_each:
            if axis not in axes:
                raise unknown_word_error("axis", axis, axes, ("for_each",))


def _check_labels(
    axis: str, labels: list[Label], axes: Mapping[str, Sequence[Any]], place: Place
) -> None:
    """Refuse a label that is repeated, or that the axis does not have.

    `TRACE_AXIS` takes any whole number from 1. `place` locates the error in the study file.
    """
    if len(set(labels)) < len(labels):
        raise InputError("a label is listed twice; remove one", place)
    for label in labels:
        if axis == TRACE_AXIS:
            if type(label) is not int or label < 1:
                raise InputError(f"give a whole number of evaluations; got {label!r}", place)
        elif label not in axes[axis]:
            raise unknown_word_error(axis, label, map(str, axes[axis]), place)
