"""The linear step from a window, and from what the map expects, to the next change of value."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from fcmlab.dtypes import Floats, Integers
from fcmlab.forecast.arrays import Array
from fcmlab.forecast.windows import Windows, origins
from fcmlab.validation import Settings

MAX_LAGS = 400
LONGEST_CHOSEN = 100  # covers the weeks of a year, and the quarter hours of a day
LEVEL_PRICE = 8.2  # the square of 2.86, the 5% critical value of Dickey and Fuller's test
ROWS_PER_LAG = 6
FITTED_ROWS = 100_000  # the latest; more would not move so few coefficients


class Form(Settings):
    """An autoregression of the change on a constant, the level, and the changes before it.

    With the level it is the usual AR(lags). Without, it has a unit root and follows any trend.
    """

    lags: Annotated[int, Field(ge=1, le=MAX_LAGS)]
    constant: bool = True
    level: bool = True

    @property
    def terms(self) -> list[int]:
        return [0] * self.constant + [1] * self.level + list(range(2, self.lags + 1))

    def __str__(self) -> str:
        if self.level:
            return f"AR({self.lags})"
        if self.lags > 1:
            return f"AR({self.lags - 1}) of the changes"
        return "last value plus drift" if self.constant else "last value"


class ReadOut(Settings):
    forms: tuple[Form, ...]
    linear: Array
    """(term, column): the constant, then factors for the level and for each earlier change."""
    mapped: Array | None = None
    """(feature, column): factors for what the map expects."""

    @property
    def lags(self) -> Integers:
        return np.array([form.lags for form in self.forms])

    def changes(self, windows: Windows, predicted: Floats | None = None) -> Floats:
        """(window, column), summed in a fixed order so that no window affects another's bits."""
        values = windows.values
        total = self.linear[0] + self.linear[1] * values[0]
        for lag, factors in enumerate(self.linear[2:]):
            total += factors * (values[lag] - values[lag + 1])
        if self.mapped is not None and predicted is not None:
            for factors, feature in zip(self.mapped, predicted, strict=True):
                total += factors * feature
        return np.asarray(total)


@dataclass(frozen=True, eq=False)
class Regression:
    """The cross products of one column's terms, the map's features and, last, the next change."""

    products: Floats
    lags: int
    centre: float
    unit: float

    @classmethod
    def of(cls, series: Floats, ends: Integers, lags: int, features: Floats | None = None) -> Self:
        centre = float(series[ends].mean())
        steps = np.diff(series[ends[0] - lags + 1 : ends[-1] + 2])
        at = ends - ends[0] + lags - 1
        unit = float(np.abs(steps[at]).max()) or 1.0
        steps /= unit
        terms = [np.ones(len(ends)), (series[ends] - centre) / unit]
        terms += [steps[at - lag] for lag in range(1, lags)]
        rows = np.array([*terms, *(() if features is None else features), steps[at]])
        products = rows @ rows.T
        # A trace of ridge settles terms that are collinear, as on a straight line.
        return cls(products + np.diag(1e-12 * products.diagonal() + 1e-20), lags, centre, unit)

    def best_form(self) -> Form:
        """By Hannan and Quinn's criterion. The level must also pass Dickey and Fuller's test."""
        count = self.products[0, 0]
        price = max(2 * np.log(np.log(count + 2)), 2.0)
        scores = {Form(lags=1, constant=False, level=False): count * np.log(self.products[-1, -1])}
        for level in (False, True):
            kept = [*Form(lags=self.lags, level=level).terms, -1]
            last = np.linalg.cholesky(self.products[np.ix_(kept, kept)])[-1]
            left = np.cumsum(last[::-1] ** 2)[::-1][1 + level :]  # unexplained, by lags
            left = np.maximum(left, 1e-9 * self.products[-1, -1])
            costs = count * np.log(left) + price * np.arange(1, self.lags + 1) + LEVEL_PRICE * level
            scores[Form(lags=int(costs.argmin()) + 1, level=level)] = costs.min()
        return min(scores, key=lambda form: scores[form])

    def solve(self, form: Form, ridge: float = 0.0) -> tuple[Floats, Floats]:
        """The factors for the terms and for the features, in the series' own units.

        `ridge` holds back the features alone, so that a large one leaves the plain autoregression.
        """
        features = list(range(self.lags + 1, len(self.products) - 1))
        kept = form.terms + features
        penalty = np.diag([0.0] * len(form.terms) + [ridge] * len(features))
        factors = np.zeros(len(self.products) - 1)
        factors[kept] = np.linalg.solve(
            self.products[np.ix_(kept, kept)] + penalty, self.products[kept, -1]
        )
        factors[0] = factors[0] * self.unit - factors[1] * self.centre
        return factors[: self.lags + 1], factors[self.lags + 1 :] * self.unit


def longest_lags(lengths: Integers) -> int:
    """As many lags as the series can tell apart, and as leave most rows clear of holes."""
    reach = lengths[lengths > 1] - 1
    return int(max(1, min(LONGEST_CHOSEN, len(reach) // ROWS_PER_LAG, np.quantile(reach, 0.3))))


def choose_forms(values: Floats, lengths: Integers, lags: int) -> tuple[Form, ...]:
    """For each column, the best form with at most `lags`."""
    forms = []
    for series in values.T:
        moves = int(np.count_nonzero(np.diff(series[-FITTED_ROWS:])))  # flat parts tell nothing
        most = max(1, min(lags, moves // ROWS_PER_LAG))
        forms.append(Regression.of(series, origins(lengths, most)[-FITTED_ROWS:], most).best_form())
    return tuple(forms)


def fit_linear(values: Floats, lengths: Integers, forms: tuple[Form, ...]) -> ReadOut:
    factors = np.zeros((max(form.lags for form in forms) + 1, len(forms)))
    for column, form in enumerate(forms):
        ends = origins(lengths, form.lags)[-FITTED_ROWS:]
        regression = Regression.of(values[:, column], ends, form.lags)
        factors[: form.lags + 1, column] = regression.solve(form)[0]
    return ReadOut(forms=forms, linear=factors)


def fit_mapped(
    values: Floats, ends: Integers, forms: tuple[Form, ...], predicted: Floats, ridges: list[float]
) -> list[ReadOut]:
    """A read-out for each of `ridges`, from what the map expects after each of `ends`."""
    linear = np.zeros((len(ridges), max(form.lags for form in forms) + 1, len(forms)))
    mapped = np.zeros((len(ridges), len(predicted), len(forms)))
    for column, form in enumerate(forms):
        regression = Regression.of(values[:, column], ends, form.lags, predicted[:, :, column])
        for i, ridge in enumerate(ridges):
            linear[i, : form.lags + 1, column], mapped[i, :, column] = regression.solve(form, ridge)
    return [ReadOut(forms=forms, linear=a, mapped=b) for a, b in zip(linear, mapped, strict=True)]
