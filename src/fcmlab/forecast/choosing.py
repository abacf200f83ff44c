"""Model selection for a forecaster: each column's season and baseline, and a series' concepts."""

from collections.abc import Callable
from functools import cache

import numpy as np
from pydantic import PositiveInt

from fcmlab.dtypes import Floats
from fcmlab.encoding.splits import root_mean_square
from fcmlab.errors import InputError
from fcmlab.forecast.autoregression import Form, knee_of, reaches_zero
from fcmlab.forecast.concepts import ConceptLayout, normalized_squares
from fcmlab.forecast.cross_validation import (
    CrossValidatedBaseline,
    FoldFits,
    threads_for_regression,
)
from fcmlab.forecast.lag_selection import choose_form, max_lags, max_window_depth
from fcmlab.forecast.parameters import MAX_DIRECT_STEPS, Parameters
from fcmlab.forecast.read_out import LocalInputs, fit_read_out
from fcmlab.forecast.season import find_season, interpolate_short_holes
from fcmlab.forecast.windows import Column
from fcmlab.kernels.jit.threads import parallel_map
from fcmlab.tables.recording import Recording
from fcmlab.validation import Settings

MAP_SIZES = (4, 8, 16, 27)
DIMENSIONALITIES = (2, 3, 4)
SPACINGS = (1, 3, 6, 12)
LOCAL_LAGS = 4  # the latest values that each concept's linear model sees, at most
TRANSITIONS_PER_CONCEPT = 25
MIN_GAIN = 0.005  # the fraction of the squared error that a more complex layout must save
CHOOSING_ROWS = 8000  # layouts are compared on the latest origins, up to so many
WIDE_RANGE = 1.5  # the ratio of highest to lowest value from which logarithms are tried
WIDE_GROWTH = 100.0  # the same for the trend of a series that reaches 0
COMPARED_STEPS = 12  # the steps ahead over which a model in logarithms is compared with a plain one


class Choice(Settings):
    """The result of model selection: all that is decided before the coefficients are fitted."""

    layout: ConceptLayout | None
    """None for a table, whose concepts are its columns."""
    seasons: tuple[PositiveInt | None, ...]
    """For each column, the number of steps in its season, or None."""
    forms: tuple[Form, ...]
    """For each column, the terms of its baseline."""


def choose(grid: Recording, parameters: Parameters) -> Choice:
    """Choose each column's season and baseline, and for a single series the concepts' layout.

    Whatever `parameters` fixes is kept.
    """
    return with_layout(choose_baselines(grid, parameters), grid, parameters)


def choose_baselines(grid: Recording, parameters: Parameters) -> Choice:
    """The first part of `choose`: each column's season and baseline, with no layout yet."""
    columns = Column.all_of(grid)
    seasons = [parameters.season or find_season(column.longest_run) for column in columns]
    seasons = [None if season == 1 else season for season in seasons]
    columns = list(map(interpolate_short_holes, columns, seasons))
    forms = [
        Form(lags=parameters.lags) if parameters.lags else _choose_baseline(column, season)
        for column, season in zip(columns, seasons, strict=True)
    ]
    for column, form in zip(columns, forms, strict=True):
        if len(column.origins(form.depth)) < len(form.terms) + 2:
            raise InputError(f"too few rows have {form.depth} rows before them; use fewer lags")
    return Choice(layout=None, seasons=seasons, forms=forms)


def with_layout(
    choice: Choice, grid: Recording, parameters: Parameters, layout: ConceptLayout | None = None
) -> Choice:
    """`choice` with the given `layout`. Without one, a layout is chosen for a single series."""
    if len(grid.columns) == 1 and layout is None:
        column = interpolate_short_holes(Column.all_of(grid)[0], choice.seasons[0])
        layout = _choose_layout(column, choice.forms[0], parameters)
    return choice.model_copy(update={"layout": layout})


def local_inputs(layout: ConceptLayout | None, form: Form, horizon: int) -> LocalInputs:
    """The inputs of each concept's linear model in the read-out.

    For a series, they are a constant, the latest values, the values that make up a point of the
    layout, and the baseline's forecasts for step 1 and for the horizon. For a table, whose `layout`
    is None, the constant is the only input.
    """
    if layout is None:
        return LocalInputs(terms=[0])
    in_points = (layout.coordinates.lags + 1).tolist()
    terms = sorted({*range(min(LOCAL_LAGS, form.lags) + 1), *in_points})
    return LocalInputs(terms=terms, steps=sorted({0, horizon - 1}))


def _choose_baseline(column: Column, season: int | None) -> Form:
    """Choose a form for the values or for their logarithms, whichever cross-validates better.

    Logarithms are tried only if the values pass `_may_suit_logarithms`.
    """
    plain = choose_form(column, season)
    trend = _exponential_trend(column.values)
    if not _may_suit_logarithms(column.values, trend):
        return plain
    logarithmic = choose_form(column, season, logarithmic=True)
    steps = _steps_to_compare(column, COMPARED_STEPS)
    origins = column.origins(max(plain.depth, logarithmic.depth))
    actual = column.following(origins, steps)

    def relative_rmse(form: Form) -> Floats:
        """Each step's out-of-fold RMSE, of errors divided by the trend so all rows count alike."""
        fits = FoldFits.of(column, form, steps)
        forecasts = fits.out_of_fold_forecasts()
        common = np.isin(fits.samples.origins, origins)
        return root_mean_square((forecasts[common] - actual) / trend[origins, None])

    plain_rmse = relative_rmse(plain)
    logarithmic_rmse = relative_rmse(logarithmic)
    # Later steps have fewer independent errors, and so count for less.
    with np.errstate(divide="ignore", invalid="ignore"):
        evidence = np.nansum(np.log(plain_rmse / logarithmic_rmse) / np.arange(1, steps + 1))
    return logarithmic if evidence > 0 else plain


def _steps_to_compare(column: Column, wanted: int) -> int:
    """`wanted`, cut to a quarter of the column's longest stretch without a hole; at least 1."""
    return max(1, min(wanted, int(column.known_lengths.max()) // 4))


def _may_suit_logarithms(values: Floats, trend: Floats) -> bool:
    """Whether the values span a range wide enough to try a model in logarithms.

    Values that touch or cross 0 qualify only if they change gradually, and `trend`, which is their
    `_exponential_trend`, grows or decays by more than a factor of `WIDE_GROWTH`.
    """
    sizes = np.abs(values[np.abs(values) > 0])
    if not reaches_zero(values):
        return bool(sizes.max() > WIDE_RANGE * sizes.min())
    halvings = np.floor(np.log2(sizes.max()) - np.log2(sizes))
    is_gradual = np.isin(np.arange(5), halvings).all()  # unlike a jump to a new level
    return bool(is_gradual and trend.max() > WIDE_GROWTH * trend.min())


def _exponential_trend(values: Floats) -> Floats:
    """The exponential curve fitted to the absolute values, evaluated at each row."""
    rows = np.arange(len(values))
    known = ~np.isnan(values)
    logarithms = np.log(np.maximum(np.abs(values[known]), knee_of(values)))
    return np.asarray(np.exp(np.polyval(np.polyfit(rows[known], logarithms, 1), rows)))


def _choose_layout(column: Column, form: Form, parameters: Parameters) -> ConceptLayout:
    """Choose a series' spacing, dimensionality and map size, one after the other.

    Each gets the smallest value whose score is within `MIN_GAIN` of the best. A value that
    `parameters` gives is kept.
    """
    transitions = len(column.origins(1))
    reach = min(max_window_depth(column), max_lags(column))
    distinct = len(np.unique(column.values[~np.isnan(column.values)]))
    most = max(2, min(transitions // TRANSITIONS_PER_CONCEPT, distinct))
    options = {
        "spacing": [spacing for spacing in SPACINGS if 2 * spacing < reach] or [1],
        "dimensionality": [count for count in DIMENSIONALITIES if count <= reach] or [1],
        "map_size": [size for size in MAP_SIZES if size <= most] or [most],
    }
    for name in options:
        if given := getattr(parameters, name):
            options[name] = [given]
    # The search starts from the second dimensionality and size, where spacings show their worth.
    layout = ConceptLayout(**{name: values[:2][-1] for name, values in options.items()})

    first_origin = column.origins(form.depth)[-CHOOSING_ROWS:][0]
    recent = slice(first_origin + 1 - form.depth, None)
    column = Column(column.values[recent], column.run[recent])
    score = _layout_scorer(column, form, parameters.horizon)
    threads = threads_for_regression(len(column.values), max_lags(column))
    for name, values in options.items():
        layouts = [layout.model_copy(update={name: value}) for value in values]
        layout = layouts[0]
        if len(layouts) > 1:
            lowest = min(parallel_map(score, layouts, threads))
            layout = next(each for each in layouts if score(each) <= lowest * (1 + MIN_GAIN))
    return layout


def _layout_scorer(column: Column, form: Form, horizon: int) -> Callable[[ConceptLayout], float]:
    """Return a cached function that scores a layout by cross-validation; lower is better.

    The score is the corrected forecasts' squared error divided by the baseline's, averaged over the
    steps. The present memberships serve as the gates, so that no map has to be learned.
    """
    steps = _steps_to_compare(column, min(horizon, MAX_DIRECT_STEPS))
    baseline = CrossValidatedBaseline.fit(column, form, steps)
    baseline_squares = (baseline.errors**2).sum(axis=0) + 1e-20

    @cache
    def score(layout: ConceptLayout) -> float:
        """The layout's relative squared error; infinite if the series has too few points for it."""
        try:
            _, states = layout.encode(column)
        except InputError:  # too few distinct points; training reports it if no layout has enough
            return np.inf
        gates = normalized_squares(states[baseline.samples.origins])
        _, errors = fit_read_out(baseline, gates, local_inputs(layout, form, steps))
        return float(np.mean(((errors**2).sum(axis=0) + 1e-20) / baseline_squares))

    return score
