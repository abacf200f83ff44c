"""`tune:` in a study file: the trials that each algorithm gets, its ranges and the problems."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, model_validator

from fcmlab.errors import InputError, at, unknown
from fcmlab.kinds.protocol import Kind
from fcmlab.kinds.task import Method
from fcmlab.learners.parameters import Range
from fcmlab.validation import Count, Settings


class Span(Settings):
    """The values to try for one parameter: `[low, high]`, or a mapping."""

    low: float
    high: float
    log: bool = False
    """Whether to sample evenly in the logarithm."""
    whole: bool | None = None
    """Whether only whole numbers are tried. By default, if the parameter is one."""

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, given: Any) -> Any:
        if isinstance(given, list) and len(given) == 2:
            return {"low": given[0], "high": given[1]}
        return given

    @model_validator(mode="after")
    def _ordered(self) -> "Span":
        Range(self.low, self.high, self.log)  # raises if the ends are out of order
        return self


class Tune(Settings):
    """Choose each algorithm's parameters before the study, with the same effort for all."""

    problems: Annotated[dict[str, Any], Field(min_length=1)]
    """Keys that replace the study's own, to make problems that the study does not score."""
    trials: Annotated[int, Field(ge=2, le=1_000)] = 24
    """The settings that each algorithm tries, counting the one that it starts with."""
    seeds: Annotated[Count, Field(le=1_000)] = 1
    """The runs of each trial on each problem."""
    measure: str | None = None
    """What the trials are judged by. By default, the kind's first ranked measure."""
    ranges: dict[str, dict[str, Span]] = Field(default_factory=dict)
    """By algorithm, then by parameter. They replace all that the algorithm declares."""
    defaults: bool = True
    """Whether the study also runs each tuned algorithm untuned, as `NAME (default)`."""

    def default_names(self) -> dict[str, str]:
        """For each tuned algorithm, the name under which the study also runs it untuned."""
        tuned = [name for name, spans in self.ranges.items() if spans and self.defaults]
        return {name: f"{name} (default)" for name in tuned}

    def spelled_out(
        self, kind: Kind, methods: Sequence[Method], fixed: Mapping[str, set[str]], folder: Path
    ) -> "Tune":
        """With the measure and all ranges filled in and checked.

        `fixed` has, for each algorithm, the parameters that its entry sets, which are not tuned.
        """
        for name in self.ranges:
            if name not in fixed:
                raise unknown("algorithm", name, fixed, ("ranges", name))
        ranges: dict[str, dict[str, Span]] = {}
        for method in methods:
            declared = {
                parameter: Span(low=ends.low, high=ends.high, log=ends.log)
                for parameter, ends in kind.ranges(method).items()
                if parameter not in fixed[method.name]
            }
            ranges[method.name] = {}
            for parameter, span in self.ranges.get(method.name, declared).items():
                with at("ranges", method.name, parameter):
                    ranges[method.name][parameter] = _checked(span, parameter, method, kind, folder)
        return self.model_copy(update={"measure": self._measure(kind), "ranges": ranges})

    def _measure(self, kind: Kind) -> str:
        """The name of the measure that trials are judged by."""
        measures = kind.measures()
        usable = [name for name, one in measures.items() if one.direction != "none"]
        usable = [name for name in usable if not measures[name].timing]  # no rerun repeats a time
        ranked = [name for name in usable if measures[name].ranked]
        chosen = self.measure or (ranked or usable)[0]
        if chosen not in usable:
            raise unknown("measure to tune by", chosen, usable, ("measure",))
        return chosen


def _checked(span: Span, parameter: str, method: Method, kind: Kind, folder: Path) -> Span:
    """Refuse ends that the parameter does not allow, and find whether it is a whole number."""
    values = kind.parameters(method.entry)
    if parameter not in values:
        raise unknown("parameter", parameter, values)

    def check_allowed(value: float) -> None:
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
    counts = isinstance(values[parameter], int) and span.high - span.low > 1  # if not annotated
    return span.model_copy(update={"whole": counts})
