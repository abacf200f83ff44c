"""The linear baseline: an autoregression that predicts the change from the latest value.

Its inputs are called terms, and are numbered. Term 0 is a constant, term 1 is the level (the latest
value), and term 1 + k is the value k steps back minus the latest. A regression without term 1 sees
only differences, so it has a unit root and follows any trend.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from fcmlab.dtypes import Floats, Integers
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.windows import Column
from fcmlab.validation import Positive, Settings

MAX_LAGS = 400
MAX_CYCLES = 6  # earlier seasons that an autoregression may look back to


class Form(Settings):
    """Which terms an autoregression has. With the constant and the level, it is AR(lags)."""

    lags: Annotated[int, Field(ge=1, le=MAX_LAGS)]
    constant: bool = True
    level: bool = True
    season: NonNegativeInt = 0
    """The number of steps in a season, or 0 for none."""
    cycles: Annotated[int, Field(ge=0, le=MAX_CYCLES)] = 0
    """The number of earlier seasons that give it seasonal lags.

    Each gives three: the step that is forecast, as it was in that season, and the two steps before.
    """
    logarithmic: bool = False
    """Whether it models the logarithms of the values."""

    @property
    def terms(self) -> list[int]:
        """The terms' numbers, in the order: constant, level, seasonal lags, other lags."""
        terms = []
        if self.constant:
            terms.append(0)
        if self.level:
            terms.append(1)
        for cycle in range(1, self.cycles + 1):
            terms += range(cycle * self.season, cycle * self.season + 3)
        terms += range(2, self.lags + 1)
        return list(dict.fromkeys(terms))  # without repeats

    @property
    def depth(self) -> int:
        """The length of the window that its terms are computed from."""
        return max([1, *self.terms])

    def __str__(self) -> str:
        """The model's name for a reader, such as "AR(3) of the changes in logarithms"."""
        if self.level:
            name = f"AR({self.lags})"
        elif self.lags > 1:
            name = f"AR({self.lags - 1}) of the changes"
        elif self.cycles:
            name = "AR of the changes"
        else:
            name = "last value plus drift" if self.constant else "last value"
        if self.logarithmic and self.terms:
            name += " in logarithms"
        return f"{name} with seasonal lags ({self.season} steps)" if self.cycles else name


class Scale(Settings):
    """How a column's values are transformed and scaled for the regressions.

    The centre and the unit map the transformed values to [-1, 1], so that their squares cannot
    overflow.
    """

    centre: float
    unit: Positive
    knee: Positive | None = None
    """If given, a value x becomes arcsinh(x / knee), which is logarithmic well above the knee."""

    @classmethod
    def of(cls, column: Column, logarithmic: bool = False) -> Self:
        """The scale that maps the column's range to [-1, 1], after arcsinh if `logarithmic`."""
        extremes = np.array([np.nanmin(column.values), np.nanmax(column.values)])
        knee = knee_of(column.values) if logarithmic else None
        low, high = np.arcsinh(extremes / knee) if knee else extremes
        return cls(centre=low / 2 + high / 2, unit=high / 2 - low / 2 or 1.0, knee=knee)

    def compress(self, values: Floats) -> Floats:
        """arcsinh(values / knee), like a logarithm but defined at 0; without a knee, `values`."""
        return np.arcsinh(values / self.knee) if self.knee else values

    def expand(self, compressed: Floats) -> Floats:
        """The inverse of `compress`."""
        if not self.knee:
            return compressed
        return np.asarray(self.knee * np.sinh(np.clip(compressed, -300, 300)))

    def terms(self, windows: Floats, terms: list[int]) -> Floats:
        """The scaled values of the numbered `terms`, as (origin, term).

        `windows` is (origin, lag), and has been through `compress`.
        """
        return self.terms_in_place(windows.take(_lags_of(terms), axis=1), windows[:, :1], terms)

    def terms_in_place(self, lagged: Floats, latest: Floats, terms: list[int]) -> Floats:
        """Overwrite `lagged` with the values of the numbered `terms`, and return it.

        `lagged` is (origin, term), and holds the compressed value at each term's lag. `latest` is
        (origin, 1), and holds each origin's own compressed value.
        """
        numbers = np.array(terms, np.int64)
        lagged -= latest
        lagged[:, numbers == 1] = latest - self.centre
        lagged /= self.unit
        lagged[:, numbers == 0] = 1.0
        return lagged


class Autoregression(Settings):
    """A fitted linear baseline."""

    form: Form
    coefficients: Array
    """One for each of the form's terms."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        """Require one coefficient for each term."""
        if self.coefficients.shape != (len(self.form.terms),):
            raise ValueError("its arrays do not fit each other")
        return self

    @classmethod
    def solve(cls, form: Form, products: Floats) -> Self:
        """Fit by least squares, from the `cross_products` of a `Samples.table`."""
        return cls(form=form, coefficients=np.linalg.solve(products[:-1, :-1], products[:-1, -1]))

    def _by_term(self) -> Floats:
        """The coefficients indexed by term number, with 0 for the terms that the form lacks."""
        coefficients = np.zeros(self.form.depth + 1)
        coefficients[self.form.terms] = self.coefficients
        return coefficients

    def lag_coefficients(self) -> Floats:
        """The textbook AR coefficients, that of the latest value first, without the constant."""
        _, level, *earlier = self._by_term()
        return np.array([1 + level - sum(earlier), *earlier])

    def multistep_coefficients(self, steps: int) -> Floats:
        """Coefficients, as (term number, step), that give the change from the origin to each step.

        They come from iterating the one-step model on its own forecasts. There is a row for every
        term number up to the form's depth, whether or not the form has that term.
        """
        by_term = self._by_term()
        lags = self.lag_coefficients()
        depth = self.form.depth
        # Each row is a value minus the origin's, as a sum of terms; the oldest value comes first.
        values = np.zeros((depth + steps, depth + 1))
        values[np.arange(depth - 1), np.arange(depth, 1, -1)] = 1.0
        used = np.flatnonzero(lags)  # between the seasonal lags, most coefficients are 0
        coefficients = lags[used][::-1]
        rows = depth - 1 - used[::-1]
        for step in range(steps):
            values[depth + step] = coefficients @ values[rows + step]
            values[depth + step, :2] += by_term[:2]
        return np.ascontiguousarray(values[depth:].T)

    def error_variances(self, steps: int) -> Floats:
        """The variance of the forecast error at each step, as a multiple of that at step 1."""
        lags = self.lag_coefficients()[::-1].copy()
        depth = self.form.depth
        responses = np.zeros(depth - 1 + steps)  # the impulse response to a single error
        responses[depth - 1] = 1.0
        for step in range(1, steps):
            responses[depth - 1 + step] = lags @ responses[step - 1 : depth - 1 + step]
        return np.cumsum(responses[depth - 1 :] ** 2)


@dataclass(frozen=True, eq=False)
class Samples:
    """The training samples of a regression on one column, one for each usable origin."""

    column: Column
    """The column, with its values compressed by `scale`."""
    origins: Integers
    latest: Floats
    """(origin, 1): each origin's compressed value."""
    changes: Floats
    """(origin, step): the targets. Each is a change from `latest` in the scale's unit, or NaN."""
    scale: Scale

    @classmethod
    def of(cls, column: Column, form: Form, steps: int = 1) -> Self:
        """A sample for every origin whose window for `form`, and whose next value, are known.

        The targets of each sample are the changes 1 to `steps` steps ahead.
        """
        scale = Scale.of(column, form.logarithmic)
        origins = column.origins(form.depth)
        compressed = Column(scale.compress(column.values), column.run)
        latest = compressed.values[origins, None]
        changes = (compressed.following(origins, steps) - latest) / scale.unit
        return cls(compressed, origins, latest, changes, scale)

    def __getitem__(self, part: slice) -> Self:
        """The samples in `part`, without copying them."""
        return replace(
            self, origins=self.origins[part], latest=self.latest[part], changes=self.changes[part]
        )

    def forecasts(self, errors: Floats) -> Floats:
        """The forecasts, in the column's units, whose residuals from `changes` are `errors`.

        Both are (origin, step). A forecast is NaN where the actual value is unknown.
        """
        return self.scale.expand(self.latest + self.scale.unit * (self.changes - errors))

    def terms(self, terms: list[int]) -> Floats:
        """The values of the numbered `terms`, as (origin, term); NaN where a lag is missing."""
        lagged = self.column.at_lags(self.origins, _lags_of(terms))
        return self.scale.terms_in_place(lagged, self.latest, terms)

    def table(self, terms: list[int]) -> Floats:
        """The values of `terms` as (origin, term), with the one-step change as a last column."""
        table = self.terms([*terms, 0])  # a spare column, which saves copying the others
        table[:, -1] = self.changes[:, 0]
        return table


def _lags_of(terms: list[int]) -> Integers:
    """The lag that each numbered term is computed from; 0 for the constant and the level."""
    return np.maximum(np.array(terms, np.int64) - 1, 0)


def knee_of(values: Floats) -> float:
    """The `Scale.knee` for these values: a tenth of the smallest absolute value.

    If the values touch or cross 0, it is the 10% quantile of the nonzero absolute values.
    """
    sizes = np.abs(values[np.abs(values) > 0])
    return float(np.quantile(sizes, 0.1) if reaches_zero(values) else sizes.min() / 10)


def reaches_zero(values: Floats) -> bool:
    """Whether the values touch or cross 0."""
    return bool(np.nanmin(values) <= 0 <= np.nanmax(values))


def cross_products(table: Floats) -> Floats:
    """The Gram matrix `table.T @ table`, with a tiny ridge in case columns are collinear."""
    products = table.T @ table
    return np.asarray(products + np.diag(1e-13 * products.diagonal() + 1e-20))
