"""Descriptions of a study's measures, facts and axes, which `results.nc` keeps as attributes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from fcmlab.errors import check_choice

Direction = Literal["lower", "higher", "none"]


@dataclass(frozen=True)
class Description:
    """A label for tables and figures, and a sentence that defines the thing."""

    label: str
    definition: str = ""

    def attributes(self) -> dict[str, Any]:
        """The fields as NetCDF attributes, with True as 1.

        `axes` is left out, and so is any field that is None, False or an empty string.
        """
        stored = {}
        for name, value in vars(self).items():
            if value is True:
                stored[name] = 1
            elif name != "axes" and value is not None and value is not False and value != "":
                stored[name] = value
        return stored

    @classmethod
    def from_attributes(cls, attributes: Mapping[Any, Any], **known: Any) -> Self:
        """Rebuild a description from stored `attributes`; `known` gives fields missing there."""
        for field in fields(cls):
            if field.name not in attributes:
                continue
            value = attributes[field.name]
            if isinstance(field.default, bool):
                known[field.name] = bool(value)
            else:
                known[field.name] = str(value) if isinstance(value, str) else float(value)
        return cls(**known)


@dataclass(frozen=True)
class Measure(Description):
    """A number that every run of a study gets.

    Parameters
    ----------
    label : str
        Its name in tables and figures.
    definition : str
        A sentence for the report's list of terms.
    direction : {"lower", "higher", "none"}, default "lower"
        Which values are better.
    resolution : float, default 0
        Smaller differences count as ties.
    worst : float, optional
        What a failed run scores. By default, infinitely bad.
    ranked : bool, default False
        Whether the report ranks and tests the algorithms by it.
    own_units : bool, default False
        Whether it is in each data set's units, so that no median over data sets has a meaning.
    chance : float, optional
        What guessing scores.
    timing : bool, default False
        Whether it is a time, which no rerun reproduces.
    axes : tuple of str
        Those of the kind's `run_axes` along which the measure varies, such as ``("horizon",)``.

    Examples
    --------
    >>> Measure("AUROC", direction="higher", worst=0.0, chance=0.5, ranked=True).label
    'AUROC'
    """

    direction: Direction = "lower"
    resolution: float = 0.0
    worst: float | None = None
    ranked: bool = False
    own_units: bool = False
    chance: float | None = None
    timing: bool = False
    axes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choice("direction", self.direction, Direction)

    @property
    def failure_value(self) -> float:
        """What a failed run scores: `worst`, or else ±infinity, or NaN without a direction."""
        if self.worst is not None:
            return self.worst
        return {"lower": math.inf, "higher": -math.inf, "none": math.nan}[self.direction]


@dataclass(frozen=True)
class Fact(Description):
    """A number that belongs to a problem, whatever is run on it.

    Parameters
    ----------
    label, definition, axes
        As for `Measure`.
    baseline_of : str, optional
        The name of the measure whose baseline this is: its value without any learning.
    skill : str, optional
        A name for 1 - measure / baseline, if the report is to give that.

    Examples
    --------
    >>> Fact("the naive forecast", baseline_of="test_rmse").baseline_of
    'test_rmse'
    """

    baseline_of: str = ""
    skill: str = ""
    axes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Axis(Description):
    """An axis of a study's grid.

    Parameters
    ----------
    label, definition : str
        As for `Measure`.
    repeat : bool, default False
        Whether its labels only number repeats, as seeds do.
    unpooled : bool, default False
        Whether each of its labels gets rankings of its own.

    Examples
    --------
    >>> Axis("random map", repeat=True).attributes()
    {'label': 'random map', 'repeat': 1}
    """

    repeat: bool = False
    unpooled: bool = False


CPU_SECONDS = Measure("CPU seconds", "The CPU time of a run, without compiling.", timing=True)
USUAL_AXES = {"dataset": Axis("data set"), "seed": Axis("seed", repeat=True)}
