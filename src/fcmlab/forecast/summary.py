"""The results of a forecaster's holdout test, as sentences and as tables for the user."""

from typing import Any

import numpy as np

from fcmlab.encoding.splits import root_mean_square
from fcmlab.forecast.containers import align_with_history
from fcmlab.forecast.fitted import Fitted
from fcmlab.forecast.holdout import FIXED_FORM, SIGNIFICANCE_LEVEL, Holdout, Verdict

Rows = list[list[Any]]
"""A table as a list of rows, of which the first is the header."""


def model_name(fitted: Fitted, column: int) -> str:
    """A phrase for the model that forecasts a column, such as "the map of 8 concepts"."""
    if fitted.uses_map[column]:
        return f"the map of {len(fitted.model.concepts.names)} concepts"
    return f"the linear baseline, {fitted.choice.forms[column]}"


def summarize(fitted: Fitted) -> str:
    """A few sentences on how the map did in the test, and whether forecasts use it."""
    source = "the map" if any(fitted.uses_map) else "the baseline"
    was_asked = fitted.parameters.use_map is not None
    if not fitted.verdicts:
        reason = "; as asked," if was_asked else ", so"
        return (
            f"The history is too short or too flat to test the map{reason} forecasts use {source}."
        )
    verdict = fitted.verdicts[0]
    span = "One step ahead" if verdict.steps == 1 else f"Over steps 1 to {verdict.steps}"
    if len(fitted.labels) > 1:
        return f"As asked, forecasts use {source}." if was_asked else _summarize_table(fitted, span)
    found = (
        f"{span}, the map's test error was {abs(verdict.gain):.1%} "
        f"{'below' if verdict.gain > 0 else 'above'} that of the linear baseline"
    )
    if was_asked:
        return f"{found}; as asked, forecasts use {source}."
    return f"{found}. {_conclusion(verdict)}."


def _conclusion(verdict: Verdict) -> str:
    """The sentence, without its full stop, that says whether a single series uses the map and why.

    Forecasts also use the map on a verdict that is only `promising`; the sentence then says that
    the gain is not significant.
    """
    level = f"{SIGNIFICANCE_LEVEL:.0%}"
    if verdict.significant:
        return f"That is significant at {level}, so forecasts use the map"
    if verdict.gain <= 0:
        return "It adds nothing, so forecasts use the baseline"
    rival = " to a read-out without concepts" if verdict.beats_baseline else ""
    if verdict.promising:
        return (
            f"What it adds{rival} is not significant at {level}. Still, forecasts use the map, "
            f"as its error at step 1 was {verdict.first_gain:.1%} below the baseline's"
        )
    return f"It adds nothing significant at {level}{rival}, so forecasts use the baseline"


def _summarize_table(fitted: Fitted, span: str) -> str:
    """The sentence that says which of a table's columns use the map.

    It opens with `span`, a phrase for the tested steps such as "One step ahead".
    """
    winners = [name for name, used in zip(fitted.names, fitted.uses_map, strict=True) if used]
    if not winners:
        return (
            f"{span}, the map added nothing beyond chance, so forecasts use the linear baselines."
        )
    others = "; the other columns use their baselines" if len(winners) < len(fitted.names) else ""
    return (
        f"{span}, the map beat the linear baseline for {', '.join(winners)}, significantly at "
        f"{SIGNIFICANCE_LEVEL:.0%} over all columns{others}."
    )


def notes_on_newer_data(fitted: Fitted, values: Any) -> list[str]:
    """Warnings for a forecast that continues from `values`.

    They tell of a column outside the map's range, and of values that end before the history does.
    """
    later = align_with_history(fitted, values)
    last = fitted.tail.last
    notes = [
        f"{name!r} has left the range that the map learned, so the baseline stands in"
        for name in fitted.after(later).columns_outside_range()
    ]
    times = last.times_of(later) if last else None
    if last and times is not None and last.steps_to(times[-1:])[0] < 0:
        notes.append("these data end before the model's history does; the forecast starts there")
    return notes


def error_rows(fitted: Fitted, holdout: Holdout | None, coverage: float) -> Rows:
    """A table with a row for each column and step: each method's test RMSE, then the coverage.

    The last cell is the fraction of test values inside the intervals meant to hold `coverage`. The
    method `forecast` repeats `map` or `linear`, whichever the column uses. Without a holdout test,
    the table is a header alone.
    """
    if holdout is None:
        return [["column", "step", "naive", "linear", "map", "forecast", "coverage"]]
    errors = {method: holdout.rmse(method) for method in holdout.forecasts}
    errors["forecast"] = root_mean_square(
        holdout.chosen_forecasts(fitted.uses_map) - holdout.actual
    )
    errors["coverage"] = holdout.empirical_coverage(fitted.uses_map, coverage)
    table = np.stack(list(errors.values()), axis=-1).tolist()
    rows: Rows = [["column", "step", *errors]]
    for name, steps in zip(fitted.names, table, strict=True):
        rows += [[name, step, *row] for step, row in enumerate(steps, 1)]
    return rows


def comparison_of_methods(holdout: Holdout) -> Rows:
    """For one series, a table of each method's test RMSE at the first and the last step.

    The last cell of a row is the method's `Holdout.relative_rmse` over all steps, as text.
    """
    choice = holdout.choice
    steps = sorted({1, holdout.steps})
    assert choice.layout is not None
    labels = {
        "naive": "naive (the last value)",
        "seasonal naive": f"seasonal naive ({choice.seasons[0]} steps back)",
        "linear": "linear baseline",
        "no concepts": "read-out without concepts",
        "map": f"map of {choice.layout.map_size} concepts",
    }
    overall = f"steps 1 to {holdout.steps}, against the baseline" if steps[1:] else "against it"
    rows: Rows = [["method", *(f"step {step}" for step in steps), overall]]
    for method in holdout.forecasts:
        errors = holdout.rmse(method)[0, np.array(steps) - 1].tolist()
        relative = f"{holdout.relative_rmse(method)[0]:.3f}"
        rows.append([labels.get(method, method), *errors, relative])
    return rows


def comparison_of_columns(fitted: Fitted, errors: Rows) -> Rows:
    """A table of each column's main test errors and coverage, at the first and the last step.

    `errors` is the result of `error_rows`. A column's first row also gives the map's gain over all
    steps, and the model that the column uses.
    """
    header, *body = errors
    hidden = (str(FIXED_FORM), "no concepts", "forecast", "coverage")
    shown = [place for place, name in enumerate(header) if name not in hidden]
    steps = fitted.verdicts[0].steps
    rows: Rows = [[*(header[place] for place in shown), "interval held", "map's gain", "uses"]]
    for k, (verdict, uses_map) in enumerate(zip(fitted.verdicts, fitted.uses_map, strict=True)):
        outcome = [f"{verdict.gain:+.1%}", "map" if uses_map else "linear"]
        for step in sorted({0, steps - 1}):
            row = body[k * steps + step]
            cells = [*(row[place] for place in shown), f"{row[-1]:.0%}"]
            rows.append(cells + (["", ""] if step else outcome))
    return rows
