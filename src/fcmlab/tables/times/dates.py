"""Parsing a sheet's columns of dates and of times of day.

pandas parses each distinct date once, by formats that are listed here. Its own
`guess_datetime_format` finds none for two-digit years, `Jan 2024`, `01/2024` or quarters.
"""

import re
from contextlib import suppress
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.errors import InputError, unknown_word_error
from fcmlab.tables.options import IGNORE_TIMES, format_option
from fcmlab.tables.sheets.sheet import (
    Sheet,
    factorize,
    is_text,
    strip_and_null_missing,
    strip_padding,
)
from fcmlab.tables.spellings import CLOCK

Timestamps = NDArray[np.datetime64]

_ORDERS = {"day-first": "%d-%m-%Y", "month-first": "%m-%d-%Y", "year-first": "%Y-%m-%d"}
_ISO_FORMATS = ["%Y-%m-%d", "%Y-%m"]
_FORMATS_WITH_LETTERS = ["%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%b-%Y", "%Y-%b", "%G-w%V-%u"]
# Replacements that rewrite any date as its parts between hyphens, so that a few formats read all.
_NORMALIZING = [
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)", ""),  # a weekday, or 1st
    (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),  # 20240131
    (r"^(\d{4})m", r"\1-"),  # 2024M01
    (r"([a-z]{3})[a-z]*", r"-\1-"),  # a month's name
    (r"[^a-z0-9]+", "-"),
    (r"^-|-$", ""),
    # A quarter or a half-year becomes its first month, and a week its Monday.
    (r"^(q[1-4])-?(\d{4})$", r"\2\1"),
    *[(f"-?q{quarter}$", f"-{3 * quarter - 2}") for quarter in (1, 2, 3, 4)],
    *[(f"-?[sh]{half}$", f"-{6 * half - 5}") for half in (1, 2)],
    (r"-?w(\d\d)$", r"-w\1-1"),
]
_CLOCK_PARTS = (
    r"^(?P<hour>\d{1,2})[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-6]\d(?:[.,]\d+)?))? ?"
    r"(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)
_LAST_TWO_DIGIT_YEAR = 2039


def is_clock(sheet: Sheet, column: int) -> bool:
    """Whether a column holds times of day or durations, without dates."""
    cells = sheet.columns[column]
    if not is_text(cells):
        return bool(pa.types.is_time(cells.type) or pa.types.is_duration(cells.type))
    dotted = r"|\d\d?\.\d\d\.\d\d" if sheet.words[column] in ("time", "hour") else ""
    sample = sheet.samples[column]
    return 2 * sum(bool(re.fullmatch(CLOCK + dotted, c, re.I)) for c in sample) > len(sample)


def to_clock(sheet: Sheet, column: int) -> tuple[pd.TimedeltaIndex, Integers | None]:
    """A column of times of day as times since midnight, or of durations as they are.

    Each row's offset from UTC in minutes is returned too, or None if no cell has one. A missing
    cell is NaT, and an unreadable one is an error.
    """
    cells = sheet.columns[column]
    if pa.types.is_duration(cells.type):
        return pd.TimedeltaIndex(cells.to_numpy()), None
    cells = strip_and_null_missing(cells.cast(pa.string()))
    clock, offsets = _parse_clocks(cells)
    _check_all_parsed(sheet, column, cells, np.isnat(clock))
    return pd.TimedeltaIndex(clock), offsets


def with_offsets(local: pd.DatetimeIndex, offsets: Integers | None) -> pd.DatetimeIndex:
    """The `local` times, each `offsets` minutes ahead of UTC, in the offset of the last known one.

    Without `offsets`, they are returned as they are.
    """
    if offsets is None or not len(known := offsets[local.notna()]):
        return local
    instants = pd.DatetimeIndex(local.tz_localize(None) - offsets.astype("m8[m]"), tz="UTC")
    return instants.tz_convert(timezone(timedelta(minutes=int(known[-1]))))


def to_dates(sheet: Sheet, column: int, order: str | None) -> pd.DatetimeIndex:
    """A column of dates, with or without times of day; NaT where a cell is missing.

    `order` is `day-first` or the like, a `strptime` format, or None to infer it. Text with offsets
    from UTC is converted to the last row's offset, or to UTC if a format is given.
    """
    cells = sheet.columns[column]
    if pa.types.is_temporal(cells.type):
        return pd.DatetimeIndex(cells.to_pandas(date_as_object=False)).as_unit("us")
    if order and "%" in order:
        return _parse_with_user_format(sheet, column, order)
    if order and order not in _ORDERS:
        raise unknown_word_error("date order", order, _ORDERS, ("dates",))
    cells = cells if is_text(cells) else cells.cast(pa.string())
    with suppress(pa.ArrowInvalid):
        return pd.DatetimeIndex(_parse_iso(cells, zone=None), copy=False)
    cells = strip_and_null_missing(cells)
    with suppress(pa.ArrowInvalid):
        instants = _parse_iso(cells, zone="UTC")
        last = pd.Timestamp(cells.drop_null()[-1].as_py())
        return pd.DatetimeIndex(instants, tz="UTC").tz_convert(last.tz)
    days, clocks = _split_date_and_clock(cells)
    clock, offsets = _parse_clocks(clocks)
    stamps = _parse_days(sheet, column, days, order)
    stamps += clock
    _check_all_parsed(sheet, column, cells, np.isnat(stamps))
    return with_offsets(pd.DatetimeIndex(stamps, copy=False), offsets)


def _parse_iso(cells: pa.ChunkedArray, zone: str | None) -> Timestamps:
    """Parse ISO 8601 times: with offsets if `zone` is `UTC`, and without if it is None.

    Any other text raises `ArrowInvalid`.
    """
    cells[:100].cast(pa.timestamp("us", zone))  # Arrow is slow to fail on many cells
    return np.asarray(cells.cast(pa.timestamp("us", zone)).to_numpy())


def _split_date_and_clock(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Two columns of text: each cell's date, and its time of day, which is `0:00` if absent."""
    days, clocks = zip(*map(_split_chunk, cells.chunks), strict=True)
    return pa.chunked_array(days), pa.chunked_array(clocks)


def _split_chunk(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """As `_split_date_and_clock`, for one chunk, so that the temporary copies stay small."""
    midnight, blank = pa.scalar("0:00", cells.type), pa.scalar(" ", cells.type)
    timed = pc.match_substring(cells, ":")
    if not pc.any(timed).as_py():
        return cells, pa.repeat(midnight, len(cells))
    if not pc.all(timed).as_py():
        cells = pc.if_else(timed, cells, pc.binary_join_element_wise(cells, midnight, blank))
    if pc.all(pc.match_substring_regex(cells, r" \d\d?:[\d:.]+$")).as_py():
        halves = pc.split_pattern(cells, " ", max_splits=1, reverse=True)  # ten times as fast
        return pc.list_element(halves, 0), pc.list_element(halves, 1)
    parts = pc.extract_regex(cells, r"^(?P<day>.*?)[Tt ,_]+(?P<clock>\d\d?:.*)$")
    return pc.struct_field(parts, "day"), pc.struct_field(parts, "clock")


def _factorize_lower_case(cells: pa.ChunkedArray) -> tuple["pd.Series[str]", NDArray[np.int32]]:
    """The distinct cells, then put in lower case, and each row's position among them.

    A null counts as empty text.
    """
    distinct, positions = factorize(cells.fill_null(""))
    return pc.utf8_lower(distinct).to_pandas(), positions


def _parse_clocks(cells: pa.ChunkedArray) -> tuple[NDArray[np.timedelta64], Integers | None]:
    """Each cell's time since midnight, or NaT; and its offset from UTC in minutes.

    A cell without an offset has 0, and the offsets are None if no cell has one.
    """
    texts, rows = _factorize_lower_case(cells)
    parts = pc.extract_regex(pa.array(texts, pa.string()), _CLOCK_PARTS)

    def number(name: str) -> Floats:
        """The named part of each distinct time: 0 if it is left out, NaN if the time is invalid."""
        digits = pc.replace_substring(pc.struct_field(parts, name), ",", ".")
        digits = pc.utf8_lpad(digits, 1, "0")
        return np.asarray(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))

    half = pc.struct_field(parts, "half").fill_null("").to_pandas()  # a for a.m., p for p.m.
    zones = pc.struct_field(parts, "zone").fill_null("").to_pandas()
    hour = number("hour")
    hour = np.select([half == "a", half == "p"], [hour % 12, hour % 12 + 12], hour)
    seconds = 3600 * hour + 60 * number("minute") + number("second")
    clock = np.round(seconds * 1e6).astype("m8[us]")[rows]
    if (zones == "").all():
        return clock, None
    minutes = {zone: _utc_offset_minutes(zone) for zone in zones.unique()}
    return clock, zones.map(minutes).to_numpy(np.int64)[rows]


def _utc_offset_minutes(zone: str) -> int:
    """The minutes by which a zone such as `+05:30` is ahead of UTC."""
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (-1 if zone.startswith("-") else 1) * (60 * int(digits[:2]) + int(digits[2:]))


def _parse_days(sheet: Sheet, column: int, cells: pa.ChunkedArray, order: str | None) -> Timestamps:
    """Parse `cells`, the dates of `column` without their times of day; NaT where that fails.

    Without an `order` of day, month and year, the order that parses the most dates is taken. A tie
    goes to the only order that gives even steps; failing that, dates that differ are an error.
    """
    texts, rows = _factorize_lower_case(cells)
    readings = _best_readings(texts, order)
    if len(readings) > 1:
        unevenness = {name: _unevenness(days) for name, days in readings.items()}
        plausible = [name for name in readings if unevenness[name] < 20]
        if len(plausible) == 1 and unevenness[plausible[0]] < 5:
            sheet.notes.append(f"read the dates as {plausible[0]}, as only that gives even steps")
            return readings[plausible[0]][rows]
    (name, days), *rivals = readings.items()
    for rival, rival_days in rivals:
        differs = ((days != rival_days) & ~np.isnat(days))[rows]
        if differs.any():
            choices = f"{format_option('dates', name)} or {format_option('dates', rival)}"
            raise sheet.fault(
                int(differs.argmax()), column, f"is an ambiguous date; give {choices}"
            )
    return days[rows]


def _best_readings(texts: "pd.Series[str]", order: str | None) -> dict[str, Timestamps]:
    """The `texts` as dates, by the name of each order, such as `day-first`, that parses the most.

    Only `order` is tried if it is given, and only `day-first` for dates such as `1.2.2024`.
    `year-first` loses a tie if it spreads the dates over a longer time than another order does.
    """
    if order is None and texts.str.contains(r"^\d\d?\. ?\d\d?\. ?\d{4}").any():
        order = "day-first"  # nobody writes the month first with points
    for pattern, replacement in _NORMALIZING:
        texts = texts.str.replace(pattern, replacement, regex=True)
    has_letters = bool(texts.str.contains("[a-z]").any())
    unambiguous = [*_ISO_FORMATS, *_FORMATS_WITH_LETTERS, "%m-%Y"] if has_letters else _ISO_FORMATS
    certain = _parse_with_formats(texts, unambiguous)
    readings = {
        name: np.where(np.isnat(certain), _parse_with_formats(texts, formats), certain)
        for name, formats in _formats_by_order(order, has_letters).items()
    }
    failures = {name: np.count_nonzero(np.isnat(days)) for name, days in readings.items()}
    fewest = min(failures.values())
    best = {name: days for name, days in readings.items() if failures[name] == fewest}
    if len(best) > 1 and "year-first" in best and fewest < len(texts):
        spans = {name: np.nanmax(days) - np.nanmin(days) for name, days in best.items()}
        if spans["year-first"] > min(spans.values()):
            del best["year-first"]  # it would take the days of a month for years
    return best


def _unevenness(days: Timestamps) -> float:
    """The longest span between consecutive distinct days, divided by the shortest."""
    steps = np.diff(np.unique(days[~np.isnat(days)]))
    return float(steps.max() / steps.min()) if len(steps) else 1.0


def _formats_by_order(order: str | None, has_letters: bool) -> dict[str, list[str]]:
    """For each order of day, month and year that is possible, the formats of ambiguous dates.

    `order` is the one to use, if known. Dates that name their months (`has_letters`) get one set of
    formats, under `day-first`, unless `order` is `year-first`.
    """
    if has_letters and order != "year-first":
        return {"day-first": ["%d-%b-%y", "%b-%d-%y", "%b-%y"]}
    formats = {
        name: [form, form.replace("Y", "y"), "%m-%Y", "%y-%b-%d"] for name, form in _ORDERS.items()
    }
    return {order: formats[order]} if order else formats


def _parse_with_formats(texts: "pd.Series[str]", formats: list[str]) -> Timestamps:
    """Parse each text by the first of the `strptime` formats that fits it; NaT if none does.

    Two-digit years are 1940 to 2039, and it is an error if both 39 and 40 occur.
    """
    days = np.full(len(texts), "NaT", "M8[us]")
    for form in formats:
        unread = np.isnat(days)
        read = pd.DatetimeIndex(pd.to_datetime(texts[unread], format=form, errors="coerce"))
        if "%y" in form:
            read = read.where(read.year <= _LAST_TWO_DIGIT_YEAR, read - pd.DateOffset(years=100))
            if {_LAST_TWO_DIGIT_YEAR, _LAST_TWO_DIGIT_YEAR - 99} <= set(read.year):
                raise InputError("two-digit years run from 39 to 40; write them with four digits")
        days[unread] = read.to_numpy("M8[us]")
    return days


def _parse_with_user_format(sheet: Sheet, column: int, form: str) -> pd.DatetimeIndex:
    """Parse a column by the user's `strptime` format, in UTC if the format has an offset.

    A missing cell is NaT. Any other cell that does not fit the format is an error.
    """
    cells = strip_padding(sheet.columns[column].cast(pa.string()))
    try:
        dates = pd.to_datetime(cells.to_pandas(), format=form, errors="coerce", utc="%z" in form)
    except (ValueError, re.error) as error:
        raise InputError(str(error), ("dates",)) from None
    _check_all_parsed(sheet, column, strip_and_null_missing(cells), dates.isna().to_numpy())
    return pd.DatetimeIndex(dates).as_unit("us")


def _check_all_parsed(sheet: Sheet, column: int, cells: pa.ChunkedArray, unread: Flags) -> None:
    """Raise an error for the first of a column's `cells` that is `unread` but not missing."""
    wrong = unread & cells.is_valid().to_numpy()
    if wrong.any():
        raise sheet.fault(
            int(wrong.argmax()),
            column,
            f"is not a time like the others; correct it, give a format such as "
            f"{format_option('dates', '%d/%m/%Y')}, or {IGNORE_TIMES}",
        )
