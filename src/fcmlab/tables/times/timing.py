"""Which columns of a sheet tell the time, and the time of each row."""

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
from fcmlab.tables.options import IGNORE_TIMES, ReadOptions
from fcmlab.tables.sheets.numerals import to_floats
from fcmlab.tables.sheets.sheet import Sheet
from fcmlab.tables.spellings import month_number
from fcmlab.tables.times.dates import is_clock, to_clock, to_dates

_PARTS = {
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
_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
_DATED = r"date|datetime|timestamp|datum|fecha|ds|unixtime|yyyymm(dd)?"
_COUNTED = (
    rf"{_DATED}|t|ts|time(s|ms|sec|min|h|step|point|period|index)?|zeit|step|period|epoch|index"
)
_LABELS = r"|unnamed\d*|id|no|nr|n|row|rownames|obs|trial|sample|instant|index"


@dataclass(frozen=True)
class Timing:
    """The time of each row, if the sheet tells it."""

    times: "pd.Index[Any] | None"
    columns: frozenset[int]
    """The columns that tell the time or number the rows, and so are no variables."""


def find_timing(sheet: Sheet, options: ReadOptions, taken: set[int]) -> Timing:
    """The times of the rows, from columns other than those `taken` for values or runs."""
    return _Finder(sheet, options, taken).timing()


class _Finder:
    """Tries each way of telling the time on the columns that are free for it."""

    def __init__(self, sheet: Sheet, options: ReadOptions, taken: set[int]) -> None:
        self.sheet, self.options, self.taken = sheet, options, taken
        self.told = options.time not in (None, ("none",))
        self.free = [i for i in range(len(sheet.columns)) if i not in taken]
        if self.told:
            self.free = [sheet.find(column) for column in options.time or ()]
        plain = options.model_copy(update={"missing": None})
        self.numbers = cache(lambda column: to_floats(sheet, column, plain))

    def timing(self) -> Timing:
        sheet = self.sheet
        numeric = [i for i in self.free if sheet.kinds[i] == "number"]
        if not self.told and not self.taken and len(numeric) == 1:
            self.free.remove(numeric.pop())  # whatever its name, it is the series
        parts = self._parts()
        counters = [i for i in numeric if self._is_counter(i)]
        idle = {*parts.values(), *counters, *self._labels()}
        if self.options.time == ("none",):
            return Timing(None, frozenset(idle))
        times = self._dated(parts)
        if times is None and "year" in parts and len(parts) > 1:
            times = self._assembled(parts)
        if times is None:
            times = self._counted(counters, parts)
        if times is None and self.told:
            raise InputError(f"found no times in {sheet.listed(self.free)}", ("time",))
        return Timing(times, frozenset(idle | set(self.free) if self.told else idle))

    def _labels(self) -> list[int]:
        """Columns that merely number the rows."""
        sheet = self.sheet
        if sheet.header is None or sheet.kinds.count("number") < 2:
            return []
        return [
            i
            for i, word in enumerate(sheet.words)
            if re.fullmatch(_LABELS, word) and sheet.kinds[i] == "number" and i not in self.taken
            if (word or i == 0) and not (self.numbers(i) % 1).any()
            if pd.Index(self.numbers(i)).is_unique
        ]

    def _parts(self) -> dict[str, int]:
        """The columns of year, month and the like: by name, or by content if there are no names."""
        sheet = self.sheet
        parts = {
            part: i
            for i in reversed(self.free)
            for part, words in _PARTS.items()
            if re.fullmatch(words, sheet.words[i])
            if sheet.kinds[i] == "number" or (part, sheet.kinds[i]) == ("month", "text")
        }
        for i in self.free if "year" in parts else ():  # such as Q1 or M01
            for part in ("quarter", "month", "week"):
                coded = [re.fullmatch(rf"(?i){part[0]}\d\d?", cell) for cell in sheet.samples[i]]
                if coded and all(coded) and re.fullmatch(f"period|{_PARTS[part]}", sheet.words[i]):
                    parts[part] = i
        if parts or not (self.told or sheet.header is None):
            return parts
        ranges = {"year": (1000, 2999), "month": (1, 12), "day": (1, 31), "hour": (0, 24)}
        columns = self.free if self.told or self.taken else self.free[:-1]
        for (part, (low, high)), i in zip(ranges.items(), columns, strict=False):
            if sheet.kinds[i] != "number":
                break
            values = self.numbers(i)
            if (values % 1).any() or values.min() < low or values.max() > high:
                break
            parts[part] = i
            key = sum(self.numbers(j) * 100.0**-k for k, j in enumerate(parts.values()))
            if np.mean(np.diff(key) > 0) > 0.9 or np.mean(np.diff(key) < 0) > 0.9:
                return parts  # no finer part is needed to tell the rows apart
        return {}

    def _is_counter(self, column: int) -> bool:
        """Whether a column of numbers tells the time by itself."""
        sheet = self.sheet
        word = sheet.words[column]
        if self.told or re.fullmatch(_DATED, word):
            return True
        if not (re.fullmatch(_COUNTED, word) or (sheet.header is None and column == 0)):
            return False
        values = self.numbers(column)
        steps = np.diff(values)
        if sheet.header is None:
            return len(steps) > 3 and _is_even(steps) and bool(np.median(steps) > 0)
        moves = steps[steps != 0]
        if word == "t":  # it may be a temperature, whose whole degrees are evenly spaced too
            rising = sheet.names[column] == "t" and len(moves) > 0 and bool((moves > 0).all())
            return rising or _is_even(steps) or _is_even(np.diff(np.sort(values)))
        steady = len(moves) > 0 and max(np.mean(moves > 0), np.mean(moves < 0)) > 0.75
        return bool(steady) or _is_even(np.diff(np.unique(values)))

    def _dated(self, parts: dict[str, int]) -> "pd.Index[Any] | None":
        """From a column of dates, with the time of day from another if it has none."""
        sheet = self.sheet
        timed = [i for i in self.free if sheet.kinds[i] == "time"]
        clocks = [i for i in timed if is_clock(sheet, i)]
        dates = [i for i in timed if i not in clocks]
        if not (clocks or "hour" in parts or self.told):  # one date throughout is that of an export
            dates = [i for i in dates if not _is_constant(sheet.columns[i])]
        # Dates in an unknown spelling are asked about, since the rows may be out of order.
        named = [i for i in self.free if self.told or re.fullmatch(_DATED, sheet.words[i])]
        texts = [i for i in named if sheet.kinds[i] == "text" and i not in parts.values()]
        dates = dates or (named if "%" in (self.options.dates or "") else texts)[:1]
        if dates:
            column = max(dates, key=lambda i: len(sheet.columns[i][:1000].unique()))
            if len(dates) > 1:
                sheet.notes.append(f"took the times from {sheet.listed([column])}")
            times = to_dates(sheet, column, self.options.dates)
        elif coded := [
            (i, days)
            for i in self.free
            if sheet.kinds[i] == "number" and (days := self._coded_dates(i)) is not None
        ]:
            column, times = coded[0]
        elif clocks and "year" not in parts:
            seconds = np.asarray(to_clock(sheet, clocks[0]).total_seconds())
            if not pa.types.is_duration(sheet.columns[clocks[0]].type):
                seconds = seconds + 86400 * np.cumsum(np.diff(seconds, prepend=0) < -43200)
            return _numbered(seconds, sheet.names[clocks[0]])
        else:
            return None
        if not (times[:1000].dropna() != times[:1000].dropna().normalize()).any():
            times = self._with_clock(times, parts)
        return times.rename(sheet.names[column] if sheet.header else None)

    def _with_clock(self, days: pd.DatetimeIndex, parts: dict[str, int]) -> pd.DatetimeIndex:
        """`days` plus the time of day, from a column of clock times or of hours."""
        sheet = self.sheet
        for i in self.free:
            if sheet.kinds[i] == "time" and is_clock(sheet, i):
                return (days + to_clock(sheet, i)).as_unit("us")
        for part, seconds in _SECONDS.items():
            if part in parts:
                days = days + np.round(1e6 * seconds * self.numbers(parts[part])).astype("m8[us]")
        return days

    def _coded_dates(self, column: int) -> pd.DatetimeIndex | None:
        """Dates written as numbers: 20240131, 202401, a spreadsheet's days, or Unix time."""
        word = self.sheet.words[column]
        dated = re.fullmatch(_DATED, word)
        if not (dated or word in ("time", "month", "day", "ts", "epoch") or self.told):
            return None
        values = self.numbers(column)
        low, high = np.nanmin(values), np.nanmax(values)
        for digits, form in ((6, "%Y%m"), (8, "%Y%m%d"), (10, "%Y%m%d%H"), (12, "%Y%m%d%H%M")):
            if 17 <= low / 10 ** (digits - 2) <= high / 10 ** (digits - 2) < 22:
                with suppress(ValueError, TypeError):
                    text = pd.Index(values).astype("Int64").astype("string")
                    return pd.to_datetime(text, format=form).as_unit("us")
        spreadsheet = word in ("date", "datetime", "datum", "fecha", "timestamp", "month", "day")
        if spreadsheet and 1e4 < low <= high < 7e4:
            seconds = np.round((values - 25569) * 86400)  # 25569 is 1970-01-01 in a spreadsheet
            return pd.DatetimeIndex(seconds.astype("M8[s]")).as_unit("us")
        for per_second in (1, 1e3, 1e6, 1e9):
            if 3e8 < low / per_second <= high / per_second < 4e9:
                return pd.DatetimeIndex(np.round(values * (1e6 / per_second)).astype("M8[us]"))
        return None

    def _assembled(self, parts: dict[str, int]) -> pd.DatetimeIndex:
        """Dates from columns of the year and its parts."""

        def part(name: str, highest: int) -> Floats:
            if name not in parts:
                return np.ones(len(self.sheet.lines))
            column = parts[name]
            text = self.sheet.kinds[column] == "text"
            values = self._named_numbers(column) if text else self.numbers(column)
            if (wrong := (values < 1) | (values > highest)).any():
                remedy = f"correct it, or {IGNORE_TIMES}"
                raise self.sheet.fault(int(wrong.argmax()), column, f"is no {name}; {remedy}")
            return values

        month = part("month", 12) if "month" in parts else 3 * part("quarter", 4) - 2
        day = part("day", 31 if "month" in parts else 366)
        if "day" not in parts and "yearday" in parts:
            month, day = np.ones_like(month), part("yearday", 366)
        elif "day" not in parts and "week" in parts:
            month, day = np.ones_like(month), 7 * part("week", 53) - 6
        months = (12 * (part("year", 9999) - 1970) + month - 1).astype("M8[M]")
        days = pd.DatetimeIndex(months.astype("M8[us]") + (day - 1).astype("m8[D]"), name="time")
        if "month" in parts and "day" in parts:  # there is no 30 February
            days = pd.DatetimeIndex(days.where(days.month == month))
        return self._with_clock(days, parts)

    def _named_numbers(self, column: int) -> Floats:
        """From cells such as `Mar`, `M03` or `Q1`, with 0 for any other."""
        cells = self.sheet.columns[column].to_pandas().str.strip().str[:3]
        numbers = {
            cell: int(cell[1:]) if cell[1:].isdecimal() else month_number(cell) or 0
            for cell in cells.dropna().unique()
        }
        return np.asarray(cells.map(numbers).fillna(0), np.float64)

    def _counted(self, counters: list[int], parts: dict[str, int]) -> "pd.Index[Any] | None":
        """From plain numbers. A lone month or hour that starts over is a season, not a time."""
        sheet = self.sheet
        if len(parts) == 1:
            [(part, column)] = parts.items()
            if sheet.kinds[column] == "number":
                times = pd.Index(self.numbers(column))
                if part == "year" or times.is_unique or times.max() > 366:
                    counters = [*counters, column]
        if not counters:
            return None
        column = min(counters, key=lambda i: sheet.words[i] == "index")
        return _numbered(self.numbers(column), sheet.names[column] if sheet.header else None)


def _is_constant(cells: pa.ChunkedArray) -> bool:
    return len(cells) > 2 and len(cells[:1000].unique()) == 1 == len(cells.unique())


def _numbered(times: Floats, name: str | None) -> "pd.Index[Any]":
    """An index of numbers, which are integers if all are whole."""
    whole = not (times % 1).any() and np.abs(times).max() < 2**53
    index: pd.Index[Any] = pd.Index(times.astype(np.int64) if whole else times, name=name)
    return index


def _is_even(steps: Floats) -> bool:
    """Whether most steps are the same, and not zero."""
    if len(steps) < 2 or not (usual := np.median(steps)):
        return False
    return bool(np.mean(np.abs(steps - usual) <= 0.03 * abs(usual)) >= 0.75)
