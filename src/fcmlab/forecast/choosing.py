"""Choosing each column's season and baseline, and the concepts of a series."""

from collections.abc import Callable
from functools import cache

import numpy as np
from pydantic import PositiveInt

from fcmlab.dtypes import Floats
from fcmlab.encoding.splits import root_mean_square
from fcmlab.errors import InputError
from fcmlab.forecast.autoregression import (
    Form,
    choose_form,
    knee_of,
    longest_window,
    most_lags,
    reaches_zero,
)
from fcmlab.forecast.concepts import Layout, sharpened
from fcmlab.forecast.parameters import MOST_STEPS, Parameters
from fcmlab.forecast.read_out import Backtest, LocalInputs, fit_read_out
from fcmlab.forecast.season import bridged, find_season
from fcmlab.forecast.windows import Column
from fcmlab.tables.recording import Recording
from fcmlab.validation import Settings

MAP_SIZES = (4, 8, 16, 27)
DIMENSIONALITIES = (2, 3, 4)
SPACINGS = (1, 3, 6, 12)
LOCAL_LAGS = 4
TRANSITIONS_PER_CONCEPT = 25
LEAST_GAIN = 0.005  # of the squared error, for which a more complex layout is taken
CHOOSING_ROWS = 8000  # the latest
WIDE_RANGE = 1.5  # the ratio of highest to lowest value from which logarithms are tried
WIDE_GROWTH = 100.0  # the same for the trend of a series that reaches 0
COMPARED_STEPS = 12  # at which logarithms are compared with the values


class Choice(Settings):
    """What is decided before any coefficient is fitted."""

    layout: Layout | None
    """None for a table, whose concepts are its columns."""
    seasons: tuple[PositiveInt | None, ...]
    forms: tuple[Form, ...]


def choose(grid: Recording, parameters: Parameters, layout: Layout | None = None) -> Choice:
    """Choose each column's season and baseline, and a series' layout unless one is given."""
    columns = Column.all_of(grid)
    seasons = [parameters.season or find_season(column.longest_run) for column in columns]
    seasons = [None if season == 1 else season for season in seasons]
    columns = list(map(bridged, columns, seasons))
    forms = [
        Form(lags=parameters.lags) if parameters.lags else _choose_baseline(column, season)
        for column, season in zip(columns, seasons, strict=True)
    ]
    for column, form in zip(columns, forms, strict=True):
        if len(column.origins(form.depth)) < len(form.terms) + 2:
            raise InputError(f"too few rows have {form.depth} rows before them; use fewer lags")
    if len(columns) == 1 and layout is None:
        layout = _choose_layout(columns[0], forms[0], parameters)
    return Choice(layout=layout, seasons=seasons, forms=forms)


def local_inputs(layout: Layout | None, form: Form, horizon: int) -> LocalInputs:
    """The latest values, those of the concepts' points, and the baseline's first and last step.

    A table's column has a constant alone.
    """
    if layout is None:
        return LocalInputs(terms=[0])
    in_points = (layout.coordinates.lags + 1).tolist()
    terms = sorted({*range(min(LOCAL_LAGS, form.lags) + 1), *in_points})
    return LocalInputs(terms=terms, steps=sorted({0, horizon - 1}))


def _choose_baseline(column: Column, season: int | None) -> Form:
    """The best form for the values, or that for their logarithms if it forecasts them better."""
    plain = choose_form(column, season)
    trend = _trend_of_sizes(column.values)
    if not _may_suit_logarithms(column.values, trend):
        return plain
    logarithmic = choose_form(column, season, logarithmic=True)
    steps = max(1, min(COMPARED_STEPS, int(column.lengths.max()) // 4))
    origins, errors = column.origins(max(plain.depth, logarithmic.depth)), []
    actual = column.following(origins, steps)
    # Errors count in proportion to the trend, or else the highest years would decide alone.
    for form in (plain, logarithmic):
        backtest = Backtest.of(column, form, 1, steps)
        forecasts = backtest.samples.forecasts(backtest.errors)
        shared = np.isin(backtest.samples.origins, origins)
        errors.append(root_mean_square((forecasts[shared] - actual) / trend[origins, None]))
    # Later steps have fewer independent errors, and so count for less.
    with np.errstate(divide="ignore", invalid="ignore"):
        evidence = np.nansum(np.log(errors[0] / errors[1]) / np.arange(1, steps + 1))
    return logarithmic if evidence > 0 else plain


def _may_suit_logarithms(values: Floats, trend: Floats) -> bool:
    """Whether the values span a wide range. If they reach 0, they must grow or decay through it."""
    sizes = np.abs(values[np.abs(values) > 0])
    if not reaches_zero(values):
        return bool(sizes.max() > WIDE_RANGE * sizes.min())
    halvings = np.floor(np.log2(sizes.max()) - np.log2(sizes))
    is_gradual = np.isin(np.arange(5), halvings).all()  # unlike a jump to a new level
    return bool(is_gradual and trend.max() > WIDE_GROWTH * trend.min())


def _trend_of_sizes(values: Floats) -> Floats:
    """For each row, the exponential curve that best fits the absolute values."""
    rows, known = np.arange(len(values)), ~np.isnan(values)
    logarithms = np.log(np.maximum(np.abs(values[known]), knee_of(values)))
    return np.asarray(np.exp(np.polyval(np.polyfit(rows[known], logarithms, 1), rows)))


def _choose_layout(column: Column, form: Form, parameters: Parameters) -> Layout:
    """Search the spacing, the dimensionality and the map size in turn, simplest first.

    A layout is scored with its present memberships as the gates, so that only one map is learned.
    """
    transitions, reach = len(column.origins(1)), min(longest_window(column), most_lags(column))
    distinct = len(np.unique(column.values[~np.isnan(column.values)]))
    most = max(2, min(transitions // TRANSITIONS_PER_CONCEPT, distinct))
    options = {
        "spacing": [spacing for spacing in SPACINGS if 2 * spacing < reach] or [1],
        "dimensionality": [count for count in DIMENSIONALITIES if count <= reach] or [1],
        "map_size": [size for size in MAP_SIZES if size <= most] or [most],
    }
    options |= {name: [given] for name in options if (given := getattr(parameters, name))}
    # The search starts from the second dimensionality and size, where spacings show their worth.
    layout = Layout(**{name: values[:2][-1] for name, values in options.items()})

    recent = slice(column.origins(form.depth)[-CHOOSING_ROWS:][0] + 1 - form.depth, None)
    column = Column(column.values[recent], column.run[recent])
    score = _scorer(column, form, options, parameters.horizon)
    for name, values in options.items():
        layouts = [layout.model_copy(update={name: value}) for value in values]
        layout = layouts[0]
        if len(layouts) > 1:
            lowest = min(map(score, layouts))
            layout = next(each for each in layouts if score(each) <= lowest * (1 + LEAST_GAIN))
    return layout


def _scorer(
    column: Column, form: Form, options: dict[str, list[int]], horizon: int
) -> Callable[[Layout], float]:
    """A function that gives a layout's squared error over the baseline's, up to the horizon."""
    depth = (max(options["dimensionality"]) - 1) * max(options["spacing"]) + 1
    steps = max(1, min(horizon, MOST_STEPS, int(column.lengths.max()) // 4))
    backtest = Backtest.of(column, form, depth, steps)
    baseline = (backtest.errors**2).sum(axis=0) + 1e-20

    @cache
    def score(layout: Layout) -> float:
        try:
            _, states = layout.encode(column)
        except InputError:  # too few distinct points; `build` says so if no layout has enough
            return np.inf
        gates = sharpened(states[backtest.samples.origins])
        _, errors = fit_read_out(backtest, gates, local_inputs(layout, form, steps))
        return float(np.mean(((errors**2).sum(axis=0) + 1e-20) / baseline))

    return score
