"""The `tune:` of a study file: how the algorithms' parameters are chosen before the study."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, model_validator

from fcmlab.errors import InputError, errors_under_keys, unknown_word_error
from fcmlab.kinds.protocol import Kind
from fcmlab.kinds.task import Method
from fcmlab.learners.parameters import Range
from fcmlab.validation import Count, Settings


def untuned_name(name: object) -> str:
    """The name under which a tuned algorithm also runs with its untuned parameters."""
    return f"{name} (default)"


class Span(Settings):
    """The values to try for one parameter: `[low, high]`, or a mapping."""

    low: float
    high: float
    log: bool = False
    """Whether to sample evenly in the logarithm."""
    whole: bool | None = None
    """Whether only whole numbers are tried. By default, if the parameter is an integer."""

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, given: Any) -> Any:
        """Let `[low, high]` stand for a mapping with those two keys."""
        if isinstance(given, list) and len(given) == 2:
            return {"low": given[0], "high": given[1]}
        return given

    @model_validator(mode="after")
    def _check_ends(self) -> "Span":
        """Refuse ends that make no range, such as ones out of order."""
        Range(self.low, self.high, self.log)
        if self.whole and math.ceil(self.low) > self.high:
            raise InputError("no whole number lies in this range; widen it")
        return self


class Tune(Settings):
    """Choose each algorithm's parameters before the study, with the same effort for all."""

    problems: Annotated[dict[str, Any], Field(min_length=1)]
    """Keys that replace the study's own, to make problems that the study does not score."""
    trials: Annotated[int, Field(ge=2, le=1_000)] = 24
    """How many settings each algorithm tries, counting its untuned one."""
    seeds: Annotated[Count, Field(le=1_000)] = 1
    """How many runs each trial gets on each problem."""
    measure: str | None = None
    """What the trials are judged by. By default, the kind's first ranked measure."""
    ranges: dict[str, dict[str, Span]] = Field(default_factory=dict)
    """The values to try, by algorithm and parameter, in place of all its declared ranges."""
    defaults: bool = True
    """Whether the study also runs each tuned algorithm untuned, as `NAME (default)`."""

    def default_names(self) -> dict[str, str]:
        """The name of each tuned algorithm's untuned copy, by name; empty if `defaults` is off."""
        tuned = [name for name, spans in self.ranges.items() if spans and self.defaults]
        return {name: untuned_name(name) for name in tuned}

    def spelled_out(
        self, kind: Kind, methods: Sequence[Method], fixed: Mapping[str, set[str]], folder: Path
    ) -> "Tune":
        """A copy with the measure, and the ranges of each of `methods`, filled in and checked.

        An algorithm that `ranges` does not name gets the ranges that it declares, except for the
        parameters in `fixed[name]`, which are those that its entry in the study file sets.
        """
        for name in self.ranges:
            if name not in fixed:
                raise unknown_word_error("algorithm", name, fixed, ("ranges", name))
        ranges: dict[str, dict[str, Span]] = {}
        for method in methods:
            declared = {
                parameter: Span(low=ends.low, high=ends.high, log=ends.log)
                for parameter, ends in kind.ranges(method).items()
                if parameter not in fixed[method.name]
            }
            ranges[method.name] = {}
            for parameter, span in self.ranges.get(method.name, declared).items():
                with errors_under_keys("ranges", method.name, parameter):
                    ranges[method.name][parameter] = _checked_span(
                        span, parameter, method, kind, folder
                    )
        return self.model_copy(update={"measure": self._choose_measure(kind), "ranges": ranges})

    def _choose_measure(self, kind: Kind) -> str:
        """The name of the measure that trials are judged by: the given one, or else the default."""
        measures = kind.measures()
        usable = [name for name, one in measures.items() if one.direction != "none"]
        usable = [name for name in usable if not measures[name].timing]  # no rerun repeats a time
        ranked = [name for name in usable if measures[name].ranked]
        chosen = self.measure or (ranked or usable)[0]
        if chosen not in usable:
            raise unknown_word_error("measure to tune by", chosen, usable, ("measure",))
        return chosen


def _checked_span(span: Span, parameter: str, method: Method, kind: Kind, folder: Path) -> Span:
    """A copy of `span` with `whole` filled in. Refuses ends that the parameter does not allow."""
    values = kind.parameters(method.entry)
    if parameter not in values:
        raise unknown_word_error("parameter", parameter, values)

    def check_allowed(value: float) -> None:
        """Raise an InputError if the algorithm refuses this value of the parameter."""
        try:
            kind.methods(kind.with_parameters(method.entry, {parameter: value}), folder)
        except InputError as error:
            raise InputError(error.message) from None

    check_allowed(span.low)
    check_allowed(span.high)
    if span.whole is not None or span.low % 1 or span.high % 1:
        return span.model_copy(update={"whole": bool(span.whole)})
    try:
        check_allowed(span.low + 0.5)
    except InputError:
        return span.model_copy(update={"whole": True})
    # A parameter without an annotation takes any number, so its value must tell.
    is_count = isinstance(values[parameter], int) and span.high - span.low > 1
    return span.model_copy(update={"whole": is_count})
