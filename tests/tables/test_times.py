"""Dates, calendars, holes and runs."""

import numpy as np
import pandas as pd
import pytest

from fcmlab import InputError, read_series, read_table
from fcmlab.tables.recording import as_recording, as_recording_with_missing, recording_from_pandas

HOURS = pd.date_range("2004-03-10", periods=30, freq="7h")
MONTHS = pd.date_range("1965-01-01", periods=80, freq="MS")


def text(times, header="date"):
    return f"{header};x\n" + "".join(f"{time};{i}.5\n" for i, time in enumerate(times))


def series(times):
    return pd.Series(np.arange(len(times), dtype=float), times)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.%f",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%y %H:%M",
        "%y-%m-%d %H:%M",
        "%a, %d %b %Y %H:%M",
        "%B %d, %Y %I:%M%p",
        "%Y%m%d%H",
        "%d/%m/%Y;%H.%M.%S",
        "%Y-%m-%d;%H:%M",
    ],
)
def test_spellings_of_a_time(saved, form):
    path = saved(text(HOURS.strftime(form), "date;time" if ";" in form else "date"))
    options = {"dates": "year-first"} if form.startswith("%y") else {}
    assert read_series(path, **options).index.tolist() == HOURS.tolist()


@pytest.mark.parametrize("form", ["%Y-%m", "%b-%y", "%B %Y", "%m/%Y", "%Y%m", "%YM%m", "%Y %b"])
def test_spellings_of_a_month(saved, form):
    assert read_series(saved(text(MONTHS.strftime(form)))).index.tolist() == MONTHS.tolist()


def test_quarters_serials_and_unix_time(saved):
    for cells, times in [
        (MONTHS[::3].to_period("Q"), MONTHS[::3]),
        ((HOURS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), HOURS),
        ((HOURS - pd.Timestamp("1970-01-01")) // pd.Timedelta(seconds=1), HOURS),
    ]:
        assert read_series(saved(text(cells))).index.tolist() == times.tolist()


def test_offsets_order_the_hour_that_occurs_twice(saved):
    times = pd.date_range("2021-10-30", periods=60, freq="h", tz="Europe/Berlin")
    read = read_series(saved(text(times)))
    assert (read.index.tolist(), recording_from_pandas(read).notes) == (times.tolist(), ())


def test_an_ambiguous_order_is_asked_for(saved):
    path = saved(text(["01/01/2020", "01/02/2020", "01/03/2020"]))
    with pytest.raises(InputError, match=r"line 3.*--dates=day-first.*--dates=month-first"):
        read_series(path)
    assert read_series(path, dates="day-first").index[1] == pd.Timestamp("2020-02-01")
    assert read_series(path, dates="%m/%d/%Y").index[1] == pd.Timestamp("2020-01-02")


@pytest.mark.parametrize("cell", ["2020-02-30", "soon", ""])
def test_a_bad_time_names_its_line(saved, cell):
    path = saved(text(["2020-02-27", "2020-02-28", cell, "2020-03-01"]))
    with pytest.raises(InputError, match=r"line 4.*--time=none"):
        read_series(path)
    assert read_series(path, time="none").tolist() == [0.5, 1.5, 2.5, 3.5]


def office_hours():
    times = pd.date_range("2021-03-01", "2021-04-30", freq="h", tz="Europe/Berlin")
    return times[(times.day_of_week < 5) & (times.hour >= 9) & (times.hour < 17)]


CALENDARS = {
    "office hours": office_hours(),
    "weekdays": pd.bdate_range("2020-01-01", periods=60),
    "months": MONTHS,
    "month ends": pd.date_range("2020-01-01", periods=60, freq="ME"),
    "business month ends": pd.date_range("2019-01-01", periods=60, freq="BME"),
    "business month starts": pd.date_range("2019-01-01", periods=60, freq="BMS"),
    "business quarter ends": pd.date_range("2001-01-01", periods=60, freq="BQE"),
    "business year ends": pd.date_range("1960-01-01", periods=60, freq="BYE"),
    "third Fridays": pd.date_range("2019-01-01", periods=60, freq="WOM-3FRI"),
    "the 28th": MONTHS[:64] + pd.Timedelta(days=27),
    "the 1st and 15th": pd.date_range("2019-01-01", periods=60, freq="SMS"),
    "the 15th and last": pd.date_range("2019-01-01 09:30", periods=60, freq="SME"),
    "thrice a month": MONTHS.repeat(3) + pd.to_timedelta([0, 10, 20] * 80, "D"),
    "fortnights": pd.date_range("2019-01-01", periods=60, freq="14D"),
    "four weeks": pd.date_range("2019-01-01", periods=60, freq="28D"),
    "thirty days": pd.date_range("2019-01-01", periods=60, freq="30D"),
    "years": pd.date_range("1960-01-01", periods=60, freq="YS"),
    "summers": MONTHS[(MONTHS.month > 4) & (MONTHS.month < 10)],
    "days with summer time": pd.date_range("2021-02-10", periods=60, tz="Europe/Berlin"),
    "periods": MONTHS.to_period("M"),
    "durations": pd.timedelta_range(0, periods=40, freq="250ms"),
    "numbers": pd.Index(np.arange(40) * 0.25),
}


@pytest.mark.parametrize("times", CALENDARS.values(), ids=CALENDARS)
def test_closures_are_no_holes_but_a_lost_row_is(times):
    assert not as_recording(series(times)).stretch.any()
    recording = as_recording(series(times.delete(11)))
    assert np.flatnonzero(np.diff(recording.stretch)).tolist() == [10]
    assert "1 gap" in recording.notes[0]


@pytest.mark.parametrize("times", CALENDARS.values(), ids=CALENDARS)
def test_each_lost_row_is_a_nan_on_the_grid(times):
    lost = [14, 15, 16, 28]
    grid, rows = as_recording_with_missing(series(times).drop(times[lost])).on_grid()
    assert np.flatnonzero(np.isnan(grid.values)).tolist() == lost
    assert grid.values[rows, 0].tolist() == rows.tolist()


@pytest.mark.parametrize("lost", [1, 2**16 - 1, 2**16, 2**16 + 1, 2**17 + 8])
def test_one_lost_row_is_found_anywhere_in_a_long_series(lost):
    times = pd.date_range("2020-01-01", periods=2**17 + 10, freq="min").delete(lost)
    assert np.flatnonzero(as_recording_with_missing(series(times)).gaps).tolist() == [lost]


def test_midnight_may_be_left_out_anywhere_in_a_long_file(saved):
    hours = pd.date_range("2000-01-01", periods=60_000, freq="h")
    days = pd.date_range("1600-01-01", periods=70_000, unit="us")
    cells = [*days.strftime("%d/%m/%Y"), *hours.strftime("%d/%m/%Y %H:%M")]
    assert read_series(saved(text(cells))).index.equals(days.append(hours))


def test_a_repeated_time_keeps_its_last_known_values():
    table = pd.DataFrame({"a": [1, 2, 3, 4], "b": [5, 6, np.nan, 8]}, MONTHS[[0, 1, 1, 2]])
    assert as_recording_with_missing(table).on_grid()[0].values.tolist() == [[1, 5], [3, 6], [4, 8]]


def test_a_holiday_does_not_hide_business_month_ends():
    times = pd.date_range("2021-01-01", "2024-02-29", freq="BME").append(
        pd.DatetimeIndex(["2024-03-28"])
    )
    following = recording_from_pandas(series(times)).calendar.following(times[-1], 3)
    assert following.astype(str).tolist() == ["2024-04-30", "2024-05-31", "2024-06-28"]


@pytest.mark.parametrize("row", [0, 33, 79])
@pytest.mark.parametrize("years", [-18, -1, 1, 182])
@pytest.mark.parametrize("times", [MONTHS, pd.bdate_range("2020-01-01", periods=80)])
def test_a_mistyped_year_names_its_line(saved, times, row, years):
    cells = times.tolist()
    cells[row] += pd.DateOffset(years=years)
    with pytest.raises(InputError, match=f"line {row + 2}: .* mistyped"):
        read_series(saved(text(cells)))
    with pytest.raises(InputError, match=f"row {row + 1}, .* mistyped"):
        as_recording_with_missing(series(cells))


def test_a_row_that_was_added_late_is_no_slip(saved):
    times = MONTHS[[*range(20), *range(21, 50), 20, *range(50, 80)]]
    assert read_series(saved(text(times))).index.tolist() == MONTHS.tolist()


@pytest.mark.parametrize(("later", "count"), [("D", 20), ("B", 20), ("QS", 6), ("YS", 4)])
def test_a_change_of_frequency_stops_learning(saved, later, count):
    start = pd.Timestamp("1971-01-01")
    times = MONTHS[:72].append(pd.date_range(start, periods=count + 1, freq=later))
    path = saved(text(times))
    with pytest.raises(InputError, match=r"changes from 3\d days to .*--since=1971-01-01"):
        as_recording_with_missing(read_series(path))
    assert len(as_recording_with_missing(read_series(path, since="1971-01-01"))) == count + 1


def test_sparser_early_rows_are_told_and_not_learned_from():
    times = pd.date_range("1950-01-01", "1964-01-01", freq="YS").append(MONTHS)
    recording = as_recording(series(times))
    assert "from 365 days to 31 days at 1965-01-01" in recording.notes[0]
    assert np.count_nonzero(recording.follows_previous) == 79


@pytest.mark.parametrize("times", CALENDARS.values(), ids=CALENDARS)
def test_a_calendar_goes_on_as_it_began(times):
    calendar = recording_from_pandas(series(times[:-14])).calendar
    assert calendar.following(times[-15], 14).tolist() == times[-14:].tolist()


def test_missing_values_and_repeats_are_counted_and_never_filled(saved):
    days = [f"2020-01-{day:02}" for day in (1, 2, 3, 3, 4, 5, 6, 7, 8, 9)]
    recording = as_recording(read_series(saved(text(days).replace("6.5", ""))))
    assert recording.values[:, 0].tolist() == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 7.5, 8.5, 9.5]
    assert recording.stretch.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert "1 repeated time(s), 1 missing value(s)" in recording.notes[0]


def test_too_many_holes_name_the_column():
    table = pd.DataFrame({"full": np.arange(20.0), "sparse": [1, np.nan] * 10})
    with pytest.raises(InputError, match=r"holes remove 19 of 19.*in 'sparse' \(50%\):"):
        as_recording(table)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Time\tx\n\n0\t1\n50\t2\n100\t3\n\n0\t4\n50\t5\n\n0\t6\n50\t7\n", {}),
        ("Time,x\n0,1\n50,2\n100,3\n0,4\n50,5\n0,6\n50,7\n", {}),
        ("run,x\na,1\na,2\na,3\nb,4\nb,5\nc,6\nc,7\n", {}),
        ("site,t,x\nz,0,1\nb,0,4\nc,0,6\nz,1,2\nb,1,5\nc,1,7\nz,2,3\n", {"run": "site"}),
        ("x\n1\n2\n3\n\n4\n5\n\n6\n7\n", {"empty_rows": "runs"}),
    ],
)
def test_runs_stay_apart(saved, content, options):
    recording = as_recording(read_table(saved(content), **options))
    assert recording.values[:, 0].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert recording.run.tolist() == recording.stretch.tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert recording.step.tolist() == [0, 1, 2, 0, 1, 0, 1]


def test_interleaved_series_ask_for_their_run_column(saved):
    rows = "".join(f"2020-01-{day:02},{shop},{day}.5\n" for day in range(1, 9) for shop in "abc")
    with pytest.raises(InputError, match=r"'date' repeats.*--run"):
        as_recording(read_series(saved("date,shop,x\n" + rows)))


def test_without_times_an_empty_row_may_be_a_lost_value(saved):
    path = saved("x\n1\n2\n3\n\n4\n5\n")
    assert as_recording(read_series(path)).stretch.tolist() == [0, 0, 0, 1, 1]
    assert not as_recording(read_series(path, empty_rows="skip")).stretch.any()


@pytest.mark.parametrize("values", [[], [[1, 2], [3]], ["a"], [1, np.inf], 3, "a.csv", [np.nan]])
def test_bad_arrays(values):
    with pytest.raises(InputError):
        as_recording(values)


WEEKDAYS = pd.date_range("2019-12-20", "2021-01-20")


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("year;week;day", "%G;%V;%u"),
        ("year;week;day", "%G;W%V;%u"),
        ("year;month;week;day", "%G;%m;%V;%u"),
        ("year;week;day", "%Y;%V;%j"),
        ("year;month;week;day", "%Y;%m;%V;%d"),
        ("year;week;day;doy", "%Y;%V;%u;%j"),
    ],
)
def test_a_day_beside_a_week(saved, header, form):
    path = saved(text(WEEKDAYS.strftime(form), header))
    assert read_series(path).index.tolist() == WEEKDAYS.tolist()


@pytest.mark.parametrize(
    ("header", "form", "message"),
    [
        ("year;week;day", "%Y;%V;%d", "no day of the week"),
        ("year;week;day", "%Y;%V;%u", "no ISO week of its year"),
        ("year;month;week;day", "%G;6;%V;%u", "no ISO week of its month"),
    ],
)
def test_weeks_that_give_no_dates(saved, header, form, message):
    with pytest.raises(InputError, match=f"{message}.*--time=none"):
        read_series(saved(text(WEEKDAYS.strftime(form), header)))


@pytest.mark.parametrize(("header", "form"), [("date", "%Y-%m-%d"), ("year;month;day", "%Y;%m;%d")])
def test_offsets_in_a_column_of_clock_times(saved, header, form):
    times = pd.date_range("2021-10-30 00:30", periods=60, freq="h", tz="Europe/Berlin")
    cells = [f"{time:{form}};{time.isoformat()[11:]}" for time in times]
    apart = read_series(saved(text(cells, f"{header};time")))
    together = read_series(saved(text(times)))
    assert apart.index.astype(str).tolist() == together.index.astype(str).tolist()


def test_offsets_in_clock_times_without_dates(saved):
    cells = ["01:30+02:00", "02:30+02:00", "02:30+01:00", "03:30+01:00"]
    assert read_series(saved(text(cells, "time"))).index.tolist() == [1800, 5400, 9000, 12600]
