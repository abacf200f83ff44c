"""Choosing the terms of a column's autoregression: its lags, its seasonal lags and its level."""

from itertools import product

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.forecast.autoregression import MAX_CYCLES, MAX_LAGS, Form, Samples, cross_products
from fcmlab.forecast.windows import Column

MAX_CHOSEN_LAGS = 100  # covers the weeks of a year, and the quarter hours of a day
LEVEL_PENALTY = 8.2  # the square of 2.86, the 5% critical value of the Dickey-Fuller test
ROWS_PER_LAG = 6
MIN_SEASONAL_ROWS = 9  # rows with a whole season before them, for seasonal lags to be tried
MAX_FLAT_STRETCH = 24  # equal values in a row that count as samples


def choose_form(column: Column, season: int | None, logarithmic: bool = False) -> Form:
    """The form of autoregression with the lowest Hannan-Quinn criterion on this column.

    The level term pays the higher `LEVEL_PENALTY`, which acts like a Dickey-Fuller test at 5%, but
    also admits explosive growth. Seasonal lags are tried if there is a `season`.
    """
    depth = max_window_depth(column)
    lags = min(max_lags(column), depth)
    max_cycles = usable_cycles(column, season) if season else 0
    if season and max_cycles and depth < season + 2:  # seasonal lags will leave few samples
        lags = min(lags, max(1, len(column.origins(season + 2)) // ROWS_PER_LAG - 2))
    widest = Form(lags=lags, season=season or 0, cycles=max_cycles, logarithmic=logarithmic)
    table = Samples.of(column, widest).table(widest.terms)
    products = cross_products(table)
    n_samples = max(effective_sample_size(table[:, -1]), 2)
    position = {term: place for place, term in enumerate(widest.terms)}

    last_value = Form(lags=1, constant=False, level=False, logarithmic=logarithmic)
    criteria = {last_value: n_samples * np.log(products[-1, -1])}
    for level, cycles in product((False, True), range(max_cycles + 1)):
        form = widest.model_copy(update={"level": level, "cycles": cycles})
        kept = [position[term] for term in form.terms] + [-1]
        form, criterion = _with_best_lags(form, products[np.ix_(kept, kept)], n_samples)
        criteria[form] = criterion
    return min(criteria, key=lambda form: criteria[form])


def max_window_depth(column: Column) -> int:
    """The longest window that 70% of the origins can fill with known values, up to `MAX_LAGS`."""
    depths = column.known_lengths[column.known_lengths > 1] - 1
    return int(np.clip(np.quantile(depths, 0.3), 1, MAX_LAGS))


def max_lags(column: Column) -> int:
    """The most consecutive lags to try, from 1 to `MAX_CHOSEN_LAGS`.

    There is one for every `ROWS_PER_LAG` steps at which the value changes.
    """
    n_changes = int(np.count_nonzero(np.abs(np.diff(column.values)) > 0))
    return max(1, min(MAX_CHOSEN_LAGS, n_changes // ROWS_PER_LAG))


def usable_cycles(column: Column, season: int) -> int:
    """The number of earlier seasons that fit into `max_window_depth`, up to `MAX_CYCLES`.

    If none fits, the result is still 1 when enough origins, a third at least, have a whole season
    of known values before them.
    """
    needed = max(MIN_SEASONAL_ROWS, len(column.origins(1)) // 3)
    fewest = 1 if len(column.origins(season + 2)) >= needed and season + 2 <= MAX_LAGS else 0
    return int(np.clip((max_window_depth(column) - 2) // season, fewest, MAX_CYCLES))


def effective_sample_size(changes: Floats) -> int:
    """The number of `changes`, counting at most `MAX_FLAT_STRETCH` - 1 zeros in a row."""
    stretch_lengths = np.diff(np.flatnonzero(changes), prepend=-1, append=len(changes))
    return int(np.minimum(stretch_lengths, MAX_FLAT_STRETCH).sum()) - 1


def _with_best_lags(form: Form, products: Floats, n_samples: int) -> tuple[Form, float]:
    """Cut `form` to its best number of consecutive lags. Returns that form and its criterion.

    The criterion is Hannan-Quinn's, and lower is better. `products` are the `cross_products` of the
    form's terms and the one-step change.
    """
    terms = form.terms
    fewest = len(form.model_copy(update={"lags": 1}).terms)
    # The last row of the Cholesky factor gives the sum of squares that each further term explains.
    explained = np.linalg.cholesky(products)[-1] ** 2
    unexplained = np.maximum(np.cumsum(explained[::-1])[::-1], 1e-10 * products[-1, -1])
    sizes = np.arange(fewest, len(terms) + 1)
    penalty = max(2 * np.log(np.log(n_samples + 2)), 2.0)
    criteria = n_samples * np.log(unexplained[sizes]) + penalty * sizes
    if form.level:
        criteria += LEVEL_PENALTY - penalty
    size = sizes[criteria.argmin()]
    lags = terms[size - 1] if size > fewest else 1
    return form.model_copy(update={"lags": lags}), float(criteria.min())
