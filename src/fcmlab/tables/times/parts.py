"""Times from columns that each hold one part of them, such as the year, the month or the hour."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fcmlab.dtypes import Floats
from fcmlab.tables.options import IGNORE_TIMES
from fcmlab.tables.sheets.sheet import Sheet
from fcmlab.tables.spellings import month_number

_SECONDS = {"hour": 3600, "minute": 60, "second": 1}


@dataclass(frozen=True)
class TimeParts:
    """The columns of a sheet that together give each row's time."""

    sheet: Sheet
    columns: dict[str, int]
    """The column of each part, under a name such as `year`, `yearday` or `hour`."""
    numbers: Callable[[int], Floats]
    """Reads a column as numbers."""

    def dates(self) -> pd.DatetimeIndex:
        """Each row's date, from the year and any of quarter, month, week and day.

        A value out of range is an error, and a date that does not exist, such as 30 February, is
        NaT.
        """
        parts = self.columns

        def part(name: str, highest: int) -> Floats:
            """Each row's value of one part, which must be from 1 to `highest`; 1 if absent."""
            if name not in parts:
                return np.ones(len(self.sheet.lines))
            column = parts[name]
            text = self.sheet.kinds[column] == "text"
            values = self._parse_month_or_period(column) if text else self.numbers(column)
            wrong = (values < 1) | (values > highest)
            if wrong.any():
                remedy = f"correct it, or {IGNORE_TIMES}"
                raise self.sheet.fault(int(wrong.argmax()), column, f"is no {name}; {remedy}")
            return values

        month = part("month", 12) if "month" in parts else 3 * part("quarter", 4) - 2
        day = part("day", 31 if "month" in parts else 366)
        if "yearday" in parts and not ("month" in parts and "day" in parts):
            month, day = np.ones_like(month), part("yearday", 366)
        elif "day" in parts and "week" in parts and self._day_is_within_week(month):
            return self._dates_from_weeks(part("year", 9999), part("week", 53), month)
        elif "day" not in parts and "week" in parts:
            month, day = np.ones_like(month), 7 * part("week", 53) - 6
        months = (12 * (part("year", 9999) - 1970) + month - 1).astype("M8[M]")
        days = pd.DatetimeIndex(months.astype("M8[us]") + (day - 1).astype("m8[D]"), name="time")
        if "month" in parts and "day" in parts:  # there is no 30 February
            days = pd.DatetimeIndex(days.where(days.month == month))
        return days

    def add_time_of_day(self, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """`days` plus each row's hour, minute and second, as far as these have columns."""
        for part, seconds in _SECONDS.items():
            if part in self.columns:
                values = self.numbers(self.columns[part])
                days = days + np.round(1e6 * seconds * values).astype("m8[us]")
        return days

    def _day_is_within_week(self, month: Floats) -> bool:
        """Whether the column `day` needs the column `week` to give a date.

        It does if one day of a year and `month` occurs in several weeks, or if there is no column
        of months and no day is over 7.
        """
        parts = self.columns
        day = self.numbers(parts["day"])
        if (day > (7 if "month" in parts else 31)).any():
            return False
        if "month" not in parts and not (day > 7).any():
            return True
        weeks = self.sheet.columns[parts["week"]].to_pandas()
        return bool(weeks.groupby([self.numbers(parts["year"]), month, day]).nunique().max() > 1)

    def _dates_from_weeks(self, year: Floats, week: Floats, month: Floats) -> pd.DatetimeIndex:
        """Dates from each row's ISO 8601 `year` and `week`, and its day, from 1 for Monday.

        It is an error if there is no such day or week, or if there is a column of months and the
        week lies outside the row's `month`.
        """
        parts = self.columns
        day = self.numbers(parts["day"])
        january_4 = (year - 1970).astype("M8[Y]") + np.timedelta64(3, "D")  # always in week 1
        first_monday = np.busday_offset(january_4, 0, "backward", weekmask="Mon")
        monday = pd.DatetimeIndex(first_monday + (7 * week - 7).astype("m8[D]")).as_unit("us")
        thursday, sunday = monday + pd.Timedelta(days=3), monday + pd.Timedelta(days=6)
        elsewhere = (monday.month != month) & (sunday.month != month) & monday.notna()
        for name, wrong, problem in [
            ("day", day > 7, "is no day of the week, from 1 to 7"),
            ("week", thursday.year > year, "is no ISO week of its year"),
            ("week", elsewhere & ("month" in parts), "is no ISO week of its month"),
        ]:
            if wrong.any():
                remedy = f"give a column of dates, or {IGNORE_TIMES}"
                raise self.sheet.fault(int(wrong.argmax()), parts[name], f"{problem}; {remedy}")
        return pd.DatetimeIndex(monday + (day - 1).astype("m8[D]"), name="time")

    def _parse_month_or_period(self, column: int) -> Floats:
        """The number in each cell such as `Mar`, `M03` or `Q1`, and 0 for any other cell."""
        cells = self.sheet.columns[column].to_pandas().str.strip().str[:3]
        numbers = {
            cell: int(cell[1:]) if cell[1:].isdecimal() else month_number(cell) or 0
            for cell in cells.dropna().unique()
        }
        return np.asarray(cells.map(numbers).fillna(0), np.float64)
