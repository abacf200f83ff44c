"""Finding the columns of a sheet that give the time, and the time of each row."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError
from fcmlab.tables.options import ReadOptions
from fcmlab.tables.sheets.numerals import to_floats
from fcmlab.tables.sheets.sheet import Sheet
from fcmlab.tables.times.dates import is_clock, to_clock, to_dates, with_offsets
from fcmlab.tables.times.parts import TimeParts

_PART_NAMES = {
    "year": "year|yr|yyyy|jahr|año|année|annee",
    "quarter": "quarter|qtr",
    "month": "month|mon|mo|mnth|monat|mes|mois",
    "week": "week",
    "day": "day|dy|tag|jour|día",
    "yearday": "doy|dayofyear",
    "hour": "hour|hr",
    "minute": "minute",
    "second": "second",
}
_DATE_NAME = r"date|datetime|timestamp|datum|fecha|ds|unixtime|yyyymm(dd)?"
_TIME_NAME = (
    rf"{_DATE_NAME}|t|ts|time(s|ms|sec|min|h|step|point|period|index)?|zeit|step|period|epoch|index"
)
_ROW_NUMBER_NAME = r"unnamed\d*|id|no|nr|n|row|rownames|obs|trial|sample|instant|index"


@dataclass(frozen=True)
class RowTimes:
    """The time of each row, which is None if the sheet gives none, and the columns used."""

    times: "pd.Index[Any] | None"
    columns: frozenset[int]
    """The columns that tell the time or number the rows, and so are no variables."""


def find_times(sheet: Sheet, options: ReadOptions, taken: set[int]) -> RowTimes:
    """Find the time of each row of a sheet, and the columns that are therefore no variables.

    The columns `taken` for values or runs are passed over, unless the option `time` names them.
    """
    return _TimeFinder(sheet, options, taken).find()


class _TimeFinder:
    """Looks for a sheet's times among its `candidates` columns.

    These are the columns that the option `time` names, in which case `user_chose` is true, or else
    all that are not `taken`.
    """

    def __init__(self, sheet: Sheet, options: ReadOptions, taken: set[int]) -> None:
        self.sheet = sheet
        self.options = options
        self.taken = taken
        self.user_chose = options.time not in (None, ("none",))
        self.candidates = [i for i in range(len(sheet.columns)) if i not in taken]
        if self.user_chose:
            self.candidates = [sheet.find(column) for column in options.time or ()]
        without_codes = options.model_copy(update={"missing": None})  # they apply to values alone
        self.numbers = cache(lambda column: to_floats(sheet, column, without_codes))

    def find(self) -> RowTimes:
        """The rows' times: from dates, or else a year with its parts, or else plain numbers.

        If the user chose no column of any sort, a lone column of numbers is the series, not a time.
        """
        sheet = self.sheet
        numeric = [i for i in self.candidates if sheet.kinds[i] == "number"]
        if not self.user_chose and not self.taken and len(numeric) == 1:
            self.candidates.remove(numeric.pop())  # whatever its name, it is the series
        parts = self._parts_by_name()
        if not parts and (self.user_chose or sheet.header is None):
            parts = self._parts_by_content()
        numeric_times = [i for i in numeric if self._is_numeric_time(i)]
        excluded = {*parts.values(), *numeric_times, *self._row_number_columns()}
        if self.options.time == ("none",):
            return RowTimes(None, frozenset(excluded))
        times = self._times_from_dates(parts)
        if times is None and "year" in parts and len(parts) > 1:
            times = self._add_time_of_day(TimeParts(sheet, parts, self.numbers).dates(), parts)
        if times is None:
            times = self._times_from_numbers(numeric_times, parts)
        if times is None and self.user_chose:
            raise InputError(f"found no times in {sheet.quote_columns(self.candidates)}", ("time",))
        if self.user_chose:
            excluded.update(self.candidates)
        return RowTimes(times, frozenset(excluded))

    def _row_number_columns(self) -> list[int]:
        """The columns of distinct whole numbers that are named like `id`, or first and untitled.

        Empty if the sheet has no header, or only one column of numbers.
        """
        sheet = self.sheet
        if sheet.header is None or sheet.kinds.count("number") < 2:
            return []
        columns = []
        for i, word in enumerate(sheet.words):
            named = re.fullmatch(_ROW_NUMBER_NAME, word) if word else i == 0
            if named and sheet.kinds[i] == "number" and i not in self.taken:
                values = self.numbers(i)
                if not (values % 1).any() and pd.Index(values).is_unique:
                    columns.append(i)
        return columns

    def _parts_by_name(self) -> dict[str, int]:
        """The column of each part of a time, such as `year` or `month`, going by the titles."""
        sheet = self.sheet
        parts = {}
        for i in reversed(self.candidates):  # so that the first of two columns wins
            for part, names in _PART_NAMES.items():
                kinds = ("number", "text") if part == "month" else ("number",)
                if sheet.kinds[i] in kinds and re.fullmatch(names, sheet.words[i]):
                    parts[part] = i
        if "year" not in parts:
            return parts
        for i in self.candidates:  # cells such as Q1 or M01, which may be titled `period`
            for part in ("quarter", "month", "week"):
                coded = [re.fullmatch(rf"(?i){part[0]}\d\d?", cell) for cell in sheet.samples[i]]
                named = re.fullmatch(f"period|{_PART_NAMES[part]}", sheet.words[i])
                if named and coded and all(coded):
                    parts[part] = i
        return parts

    def _parts_by_content(self) -> dict[str, int]:
        """The leading columns whose values fit `year`, `month`, `day` and `hour`, by these names.

        It stops at the first part by which the rows mostly rise or fall, and is empty if none does.
        """
        ranges = {"year": (1000, 2999), "month": (1, 12), "day": (1, 31), "hour": (0, 24)}
        columns = self.candidates
        if not (self.user_chose or self.taken):
            columns = columns[:-1]  # one must be left for the values
        parts = {}
        for (part, (low, high)), i in zip(ranges.items(), columns, strict=False):
            if self.sheet.kinds[i] != "number":
                break
            values = self.numbers(i)
            if (values % 1).any() or values.min() < low or values.max() > high:
                break
            parts[part] = i
            key = sum(self.numbers(j) * 100.0**-k for k, j in enumerate(parts.values()))
            if np.mean(np.diff(key) > 0) > 0.9 or np.mean(np.diff(key) < 0) > 0.9:
                return parts
        return {}

    def _is_numeric_time(self, column: int) -> bool:
        """Whether a column of numbers is a time by itself, such as a step or elapsed seconds.

        It is if the user chose it or its name means a date. Otherwise it must have a name such as
        `time`, or be first in a table without a header, and mostly move one way or in even steps.
        """
        sheet = self.sheet
        word = sheet.words[column]
        if self.user_chose or re.fullmatch(_DATE_NAME, word):
            return True
        if not (re.fullmatch(_TIME_NAME, word) or (sheet.header is None and column == 0)):
            return False
        values = self.numbers(column)
        steps = np.diff(values)
        if sheet.header is None:
            return len(steps) > 3 and _are_mostly_equal(steps) and bool(np.median(steps) > 0)
        moves = steps[steps != 0]
        if word == "t":  # it may be a temperature, whose whole degrees are evenly spaced too
            rising = sheet.names[column] == "t" and len(moves) > 0 and bool((moves > 0).all())
            return rising or _are_mostly_equal(steps) or _are_mostly_equal(np.diff(np.sort(values)))
        steady = len(moves) > 0 and max(np.mean(moves > 0), np.mean(moves < 0)) > 0.75
        return bool(steady) or _are_mostly_equal(np.diff(np.unique(values)))

    def _times_from_dates(self, parts: dict[str, int]) -> "pd.Index[Any] | None":
        """The times from a column of dates, or in seconds from one of clock times; or None.

        Dates without a time of day take it from another column, if there is one. `parts` has the
        column of each part of a time, such as `hour`.
        """
        sheet = self.sheet
        clocks = self._clock_columns()
        found = self._find_dates(parts, clocks)
        if found is None:
            return self._seconds_from_clock(clocks[0]) if clocks and "year" not in parts else None
        column, times = found
        first = times[:1000].dropna()
        if (first == first.normalize()).all():
            times = self._add_time_of_day(times, parts)
        return times.rename(sheet.names[column] if sheet.header else None)

    def _clock_columns(self) -> list[int]:
        """The candidates that hold times of day or durations."""
        sheet = self.sheet
        return [i for i in self.candidates if sheet.kinds[i] == "time" and is_clock(sheet, i)]

    def _find_dates(
        self, parts: dict[str, int], clocks: list[int]
    ) -> tuple[int, pd.DatetimeIndex] | None:
        """The column that gives the dates, and the dates parsed; None if no column does.

        Of several columns, the one with the most distinct dates is taken. Dates written as numbers
        are the last resort.
        """
        sheet = self.sheet
        dates = [i for i in self.candidates if sheet.kinds[i] == "time" and i not in clocks]
        if not (clocks or "hour" in parts or self.user_chose):
            # One date throughout is the date of an export.
            dates = [i for i in dates if not _is_constant(sheet.columns[i])]
        if not dates:
            # Dates in an unknown spelling must raise an error, since the rows may be out of order.
            named = [
                i
                for i in self.candidates
                if self.user_chose or re.fullmatch(_DATE_NAME, sheet.words[i])
            ]
            if "%" not in (self.options.dates or ""):
                named = [i for i in named if sheet.kinds[i] == "text" and i not in parts.values()]
            dates = named[:1]
        if dates:
            column = max(dates, key=lambda i: len(sheet.columns[i][:1000].unique()))
            if len(dates) > 1:
                sheet.notes.append(f"took the times from {sheet.quote_columns([column])}")
            return column, to_dates(sheet, column, self.options.dates)
        for column in self.candidates:
            if sheet.kinds[column] == "number":
                times = self._dates_from_numbers(column)
                if times is not None:
                    return column, times
        return None

    def _seconds_from_clock(self, column: int) -> "pd.Index[Any]":
        """A column of clock times or durations in seconds.

        A clock that goes back by over 12 hours has passed midnight, and a day is added from then
        on. Times with offsets from UTC are given in the last one's offset.
        """
        clock, offsets = to_clock(self.sheet, column)
        seconds = np.asarray(clock.total_seconds())
        if not pa.types.is_duration(self.sheet.columns[column].type):
            seconds = seconds + 86400 * np.cumsum(np.diff(seconds, prepend=0) < -43200)
        if offsets is not None:
            seconds = seconds - 60 * (offsets - offsets[clock.notna()][-1])
        return _number_index(seconds, self.sheet.names[column])

    def _add_time_of_day(self, days: pd.DatetimeIndex, parts: dict[str, int]) -> pd.DatetimeIndex:
        """`days` plus a column of clock times, or else any hour, minute and second in `parts`."""
        if clocks := self._clock_columns():
            clock, offsets = to_clock(self.sheet, clocks[0])
            return with_offsets((days + clock).as_unit("us"), offsets)
        return TimeParts(self.sheet, parts, self.numbers).add_time_of_day(days)

    def _dates_from_numbers(self, column: int) -> pd.DatetimeIndex | None:
        """Dates written as numbers: 20240131, 202401, a spreadsheet's days, or Unix time.

        None if the column's name or the range of its values fits none of these.
        """
        word = self.sheet.words[column]
        dated = re.fullmatch(_DATE_NAME, word)
        if not (dated or word in ("time", "month", "day", "ts", "epoch") or self.user_chose):
            return None
        values = self.numbers(column)
        low, high = np.nanmin(values), np.nanmax(values)
        for digits, form in ((6, "%Y%m"), (8, "%Y%m%d"), (10, "%Y%m%d%H"), (12, "%Y%m%d%H%M")):
            # The first two digits must be those of a year from 1700 to 2199.
            if 17 <= low / 10 ** (digits - 2) <= high / 10 ** (digits - 2) < 22:
                with suppress(ValueError, TypeError):
                    text = pd.Index(values).astype("Int64").astype("string")
                    return pd.to_datetime(text, format=form).as_unit("us")
        spreadsheet = word in ("date", "datetime", "datum", "fecha", "timestamp", "month", "day")
        if spreadsheet and 1e4 < low <= high < 7e4:
            seconds = np.round((values - 25569) * 86400)  # 25569 is 1970-01-01 in a spreadsheet
            return pd.DatetimeIndex(seconds.astype("M8[s]")).as_unit("us")
        for per_second in (1, 1e3, 1e6, 1e9):
            if 3e8 < low / per_second <= high / per_second < 4e9:  # from 1979 to 2096
                return pd.DatetimeIndex(np.round(values * (1e6 / per_second)).astype("M8[us]"))
        return None

    def _times_from_numbers(
        self, numeric_times: list[int], parts: dict[str, int]
    ) -> "pd.Index[Any] | None":
        """The times from the first of the `numeric_times` columns, or a lone part such as a year.

        A column named `index` is the last choice. A lone month or hour that repeats is a season,
        not a time. None if no column serves.
        """
        sheet = self.sheet
        if len(parts) == 1:
            [(part, column)] = parts.items()
            if sheet.kinds[column] == "number":
                times = pd.Index(self.numbers(column))
                if part == "year" or times.is_unique or times.max() > 366:
                    numeric_times = [*numeric_times, column]
        if not numeric_times:
            return None
        column = min(numeric_times, key=lambda i: sheet.words[i] == "index")
        return _number_index(self.numbers(column), sheet.names[column] if sheet.header else None)


def _is_constant(cells: pa.ChunkedArray) -> bool:
    """Whether there are three or more cells, and all are the same."""
    return len(cells) > 2 and len(cells[:1000].unique()) == 1 == len(cells.unique())


def _number_index(times: Floats, name: str | None) -> "pd.Index[Any]":
    """An index of numbers, which are integers if all are whole."""
    whole = not (times % 1).any() and np.abs(times).max() < 2**53
    index: pd.Index[Any] = pd.Index(times.astype(np.int64) if whole else times, name=name)
    return index


def _are_mostly_equal(steps: Floats) -> bool:
    """Whether three quarters of the steps are within 3% of their median, which is not zero."""
    if len(steps) < 2 or not (usual := np.median(steps)):
        return False
    return bool(np.mean(np.abs(steps - usual) <= 0.03 * abs(usual)) >= 0.75)
