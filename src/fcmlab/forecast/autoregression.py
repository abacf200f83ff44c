"""The linear baseline: an autoregression of the next change on the terms of a window.

Term 0 is a constant, term 1 is the level, and term 1 + k is the value k steps back less the latest.
So a regression without term 1 has a unit root, and follows any trend.
"""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from fcmlab.dtypes import Floats, Integers
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.windows import Column
from fcmlab.validation import Positive, Settings

MAX_LAGS = 400
LONGEST_CHOSEN = 100  # covers the weeks of a year, and the quarter hours of a day
MOST_CYCLES = 6
LEVEL_PENALTY = 8.2  # the square of 2.86, the 5% critical value of the Dickey-Fuller test
ROWS_PER_LAG = 6
FEWEST_SEASONAL_ROWS = 9  # with a whole season before them, for seasonal lags to be tried
LONGEST_FLAT = 24  # equal values in a row that count as evidence


class Form(Settings):
    """Which terms an autoregression has. With the constant and the level it is AR(lags)."""

    lags: Annotated[int, Field(ge=1, le=MAX_LAGS)]
    constant: bool = True
    level: bool = True
    season: NonNegativeInt = 0
    cycles: Annotated[int, Field(ge=0, le=MOST_CYCLES)] = 0
    """In how many earlier seasons it also sees the step that it forecasts, and the two before."""
    logarithmic: bool = False
    """Whether it models the logarithms of the values."""

    @property
    def terms(self) -> list[int]:
        """Without repeats, and with the consecutive lags last."""
        terms = [term for term, used in enumerate((self.constant, self.level)) if used]
        for cycle in range(1, self.cycles + 1):
            terms += range(cycle * self.season, cycle * self.season + 3)
        return list(dict.fromkeys([*terms, *range(2, self.lags + 1)]))

    @property
    def depth(self) -> int:
        """The length of the window that it needs."""
        return max([1, *self.terms])

    def __str__(self) -> str:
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
    """How a column's values become terms. The centre and the unit keep their squares in range."""

    centre: float
    unit: Positive
    knee: Positive | None = None
    """If given, values well above it are replaced by their logarithms."""

    @classmethod
    def of(cls, column: Column, logarithmic: bool = False) -> Self:
        extremes = np.array([np.nanmin(column.values), np.nanmax(column.values)])
        knee = knee_of(column.values) if logarithmic else None
        low, high = np.arcsinh(extremes / knee) if knee else extremes
        return cls(centre=low / 2 + high / 2, unit=high / 2 - low / 2 or 1.0, knee=knee)

    def compress(self, values: Floats) -> Floats:
        """The values as the regressions see them. arcsinh is a logarithm that also takes 0."""
        return np.arcsinh(values / self.knee) if self.knee else values

    def expand(self, compressed: Floats) -> Floats:
        """The inverse of `compress`."""
        if not self.knee:
            return compressed
        return np.asarray(self.knee * np.sinh(np.clip(compressed, -300, 300)))

    def terms(self, windows: Floats, terms: list[int]) -> Floats:
        """(window, term), from compressed windows."""
        wanted = np.array(terms, np.int64)
        table = windows[:, np.maximum(wanted - 1, 0)] - windows[:, :1]
        table[:, wanted == 1] = windows[:, :1] - self.centre
        table /= self.unit
        table[:, wanted == 0] = 1.0
        return np.asarray(table)


class Autoregression(Settings):
    """A fitted linear baseline."""

    form: Form
    coefficients: Array
    """One for each of the form's terms."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.coefficients.shape != (len(self.form.terms),):
            raise ValueError("its arrays do not fit each other")
        return self

    @classmethod
    def solve(cls, form: Form, products: Floats) -> Self:
        """Least squares, from the `cross_products` of the form's terms and the next change."""
        return cls(form=form, coefficients=np.linalg.solve(products[:-1, :-1], products[:-1, -1]))

    def _by_term(self) -> Floats:
        """A coefficient for every term up to the depth; 0 for those that the form lacks."""
        coefficients = np.zeros(self.form.depth + 1)
        coefficients[self.form.terms] = self.coefficients
        return coefficients

    def lag_coefficients(self) -> Floats:
        """The usual coefficients, of the latest value and of each before it."""
        _, level, *earlier = self._by_term()
        return np.array([1 + level - sum(earlier), *earlier])

    def ahead(self, steps: int) -> Floats:
        """(term, step): the coefficients of every term for the change up to each step.

        Each step feeds on the forecasts before it.
        """
        by_term, lags, depth = self._by_term(), self.lag_coefficients(), self.form.depth
        # Each row is a value less the origin's, as a sum of terms; the oldest value comes first.
        values = np.zeros((depth + steps, depth + 1))
        values[np.arange(depth - 1), np.arange(depth, 1, -1)] = 1.0
        for step in range(steps):
            values[depth + step] = lags[::-1] @ values[step : depth + step]
            values[depth + step, :2] += by_term[:2]
        return np.ascontiguousarray(values[depth:].T)

    def error_variances(self, steps: int) -> Floats:
        """The variance of the error at each step, if that at one step is 1."""
        lags, depth = self.lag_coefficients()[::-1].copy(), self.form.depth
        responses = np.zeros(depth - 1 + steps)  # to a single error
        responses[depth - 1] = 1.0
        for step in range(1, steps):
            responses[depth - 1 + step] = lags @ responses[step - 1 : depth - 1 + step]
        return np.cumsum(responses[depth - 1 :] ** 2)


@dataclass(frozen=True, eq=False)
class Samples:
    """The origins of one column that a regression learns from."""

    origins: Integers
    windows: Floats
    """(origin, lag), compressed."""
    changes: Floats
    """(origin, step): from the origin's value, in the scale's unit; NaN where unknown."""
    scale: Scale

    @classmethod
    def of(cls, column: Column, form: Form, depth: int = 1, steps: int = 1) -> Self:
        """Every origin that suits the form, with windows of at least `depth` that may hold NaN."""
        scale, origins = Scale.of(column, form.logarithmic), column.origins(form.depth)
        column = Column(scale.compress(column.values), column.run)
        windows = column.windows(origins, max(depth, form.depth))
        changes = (column.following(origins, steps) - windows[:, :1]) / scale.unit
        return cls(origins, windows, changes, scale)

    def forecasts(self, errors: Floats) -> Floats:
        """(origin, step): the forecasts that have these errors in the changes."""
        return self.scale.expand(self.windows[:, :1] + self.scale.unit * (self.changes - errors))

    def terms(self, terms: list[int]) -> Floats:
        """(origin, term)"""
        return self.scale.terms(self.windows, terms)

    def table(self, terms: list[int]) -> Floats:
        """The terms, and last the next change."""
        return np.column_stack([self.terms(terms), self.changes[:, 0]])


def knee_of(values: Floats) -> float:
    """The size above which logarithms suit: below all values, or a small one if they reach 0."""
    sizes = np.abs(values[np.abs(values) > 0])
    return float(np.quantile(sizes, 0.1) if reaches_zero(values) else sizes.min() / 10)


def reaches_zero(values: Floats) -> bool:
    """Whether the values touch or cross 0."""
    return bool(np.nanmin(values) <= 0 <= np.nanmax(values))


def cross_products(table: Floats) -> Floats:
    """tableᵀ table. A trace of ridge settles terms that are collinear, as on a straight line."""
    products = table.T @ table
    return np.asarray(products + np.diag(1e-13 * products.diagonal() + 1e-20))


def longest_window(column: Column) -> int:
    """The longest window that leaves most rows clear of holes and of the start."""
    before = column.lengths[column.lengths > 1] - 1
    return int(np.clip(np.quantile(before, 0.3), 1, MAX_LAGS))


def cycles_in_reach(column: Column, season: int) -> int:
    """How many earlier seasons a window may hold. A short series gives up most rows for one."""
    needed = max(FEWEST_SEASONAL_ROWS, len(column.origins(1)) // 3)
    fewest = 1 if len(column.origins(season + 2)) >= needed and season + 2 <= MAX_LAGS else 0
    return int(np.clip((longest_window(column) - 2) // season, fewest, MOST_CYCLES))


def count_outside_flat_parts(changes: Floats) -> int:
    """The number of changes, with each long stretch of zeros cut short."""
    moves = np.flatnonzero(changes)
    return int(np.minimum(np.diff(moves, prepend=-1, append=len(changes)), LONGEST_FLAT).sum()) - 1


def most_lags(column: Column) -> int:
    """As many consecutive lags as the column can tell apart. Flat parts tell nothing."""
    moves = int(np.count_nonzero(np.abs(np.diff(column.values)) > 0))
    return max(1, min(LONGEST_CHOSEN, moves // ROWS_PER_LAG))


def choose_form(column: Column, season: int | None, logarithmic: bool = False) -> Form:
    """The best form by the Hannan-Quinn criterion.

    The level is left out unless a Dickey-Fuller test rejects a unit root.
    """
    reach = longest_window(column)
    lags = min(most_lags(column), reach)
    most_cycles = cycles_in_reach(column, season) if season else 0
    if season and most_cycles and reach < season + 2:
        lags = min(lags, max(1, len(column.origins(season + 2)) // ROWS_PER_LAG - 2))
    widest = Form(lags=lags, season=season or 0, cycles=most_cycles, logarithmic=logarithmic)
    table = Samples.of(column, widest).table(widest.terms)
    products, count = cross_products(table), max(count_outside_flat_parts(table[:, -1]), 2)
    position = {term: place for place, term in enumerate(widest.terms)}

    last_value = Form(lags=1, constant=False, level=False, logarithmic=logarithmic)
    costs = {last_value: count * np.log(products[-1, -1])}
    for level, cycles in product((False, True), range(most_cycles + 1)):
        form = widest.model_copy(update={"level": level, "cycles": cycles})
        kept = [*(position[term] for term in form.terms), -1]
        form, cost = _with_best_lags(form, products[np.ix_(kept, kept)], count)
        costs[form] = cost
    return min(costs, key=lambda form: costs[form])


def _with_best_lags(form: Form, products: Floats, count: int) -> tuple[Form, float]:
    """The form cut to its best number of lags, and its criterion over `count` samples."""
    terms, fewest = form.terms, len(form.model_copy(update={"lags": 1}).terms)
    # The last row of the Cholesky factor tells what each further term explains.
    explained = np.linalg.cholesky(products)[-1] ** 2
    unexplained = np.maximum(np.cumsum(explained[::-1])[::-1], 1e-10 * products[-1, -1])
    sizes = np.arange(fewest, len(terms) + 1)
    penalty = max(2 * np.log(np.log(count + 2)), 2.0)
    costs = count * np.log(unexplained[sizes]) + penalty * sizes
    if form.level:
        costs += LEVEL_PENALTY - penalty
    size = sizes[costs.argmin()]
    lags = terms[size - 1] if size > fewest else 1
    return form.model_copy(update={"lags": lags}), float(costs.min())
