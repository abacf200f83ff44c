"""Dates and times of day, from text. Each distinct date and each time of day is parsed once."""

import re
from contextlib import suppress
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fcmlab.dtypes import Flags, Floats, Integers
from fcmlab.errors import InputError, unknown
from fcmlab.tables.options import IGNORE_TIMES, option
from fcmlab.tables.sheets.sheet import PADDING, Sheet, is_text, trimmed
from fcmlab.tables.spellings import CLOCK

Stamps = NDArray[np.datetime64]

_ORDERS = {"day-first": "%d-%m-%Y", "month-first": "%m-%d-%Y", "year-first": "%Y-%m-%d"}
_UNAMBIGUOUS = ["%Y-%m-%d", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%Y-%m", "%m-%Y", "%b-%Y", "%Y-%b"]
_TIDYING = [
    (r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)", ""),
    (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),
    (r"^(\d{4})m", r"\1-"),
    (r"([a-z]{3})[a-z]*", r"-\1-"),
    (r"[^a-z0-9]+", "-"),
    (r"^-|-$", ""),
    (r"^(q[1-4])-?(\d{4})$", r"\2\1"),
    *[(f"-?q{quarter}$", f"-{3 * quarter - 2}") for quarter in (1, 2, 3, 4)],
    *[(f"-?[sh]{half}$", f"-{6 * half - 5}") for half in (1, 2)],
    (r"-?w(\d\d)$", r"-w\1-1"),
]
_CLOCK_PARTS = (
    r"^(?P<hour>\d{1,2})[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-6]\d(?:[.,]\d+)?))? ?"
    r"(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$"
)
_LAST_SHORT_YEAR = 2039


def is_clock(sheet: Sheet, column: int) -> bool:
    """Whether a column holds times of day alone."""
    if not is_text(cells := sheet.columns[column]):
        return bool(pa.types.is_time(cells.type) or pa.types.is_duration(cells.type))
    dotted = r"|\d\d?\.\d\d\.\d\d" if sheet.words[column] in ("time", "hour") else ""
    sample = sheet.samples[column]
    return 2 * sum(bool(re.fullmatch(CLOCK + dotted, c, re.I)) for c in sample) > len(sample)


def to_clock(sheet: Sheet, column: int) -> pd.TimedeltaIndex:
    """A column of times of day, as times since midnight."""
    cells = sheet.columns[column]
    if pa.types.is_duration(cells.type):
        return pd.TimedeltaIndex(cells.to_numpy())
    cells = trimmed(cells.cast(pa.string()))
    clock, _ = _clocks(cells)
    _check_read(sheet, column, cells, np.isnat(clock))
    return pd.TimedeltaIndex(clock)


def to_dates(sheet: Sheet, column: int, order: str | None) -> pd.DatetimeIndex:
    """NaT where the cell is empty. `order` is the option `dates`."""
    cells = sheet.columns[column]
    if pa.types.is_temporal(cells.type):
        return pd.DatetimeIndex(cells.to_pandas(date_as_object=False)).as_unit("us")
    if order and "%" in order:
        return _by_format(sheet, column, order)
    if order and order not in _ORDERS:
        raise unknown("date order", order, _ORDERS, ("dates",))
    cells = cells if is_text(cells) else cells.cast(pa.string())
    with suppress(pa.ArrowInvalid):
        return pd.DatetimeIndex(cells.cast(pa.timestamp("us")).to_numpy(), copy=False)
    cells = trimmed(cells)
    with suppress(pa.ArrowInvalid):
        instants = cells.cast(pa.timestamp("us", "UTC")).to_numpy()
        last = pd.Timestamp(cells.drop_null()[-1].as_py())
        return pd.DatetimeIndex(instants, tz="UTC").tz_convert(last.tz)
    days, clocks = _split(cells)
    clock, offsets = _clocks(clocks)
    stamps = _days(sheet, column, days, order) + clock
    _check_read(sheet, column, cells, np.isnat(stamps))
    if offsets is None:
        return pd.DatetimeIndex(stamps, copy=False)
    zone = timezone(timedelta(minutes=int(offsets[-1])))
    return pd.DatetimeIndex(stamps - offsets.astype("m8[m]"), tz="UTC").tz_convert(zone)


def _split(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Each cell's date, and its time of day, which is midnight if it has none."""
    timed = pc.match_substring(cells, ":")
    if not pc.any(timed).as_py():
        return cells, pa.chunked_array([pa.repeat("0:00", len(cells))])
    if not pc.all(timed).as_py():
        text = [pa.scalar(part, cells.type) for part in ("0:00", " ")]
        cells = pc.if_else(timed, cells, pc.binary_join_element_wise(cells, *text))
    if pc.all(pc.match_substring_regex(cells, r" \d\d?:[\d:.]+$")).as_py():
        halves = pc.split_pattern(cells, " ", max_splits=1, reverse=True)  # ten times as fast
        return pc.list_element(halves, 0), pc.list_element(halves, 1)
    parts = pc.extract_regex(cells, r"^(?P<day>.*?)[Tt ,_]+(?P<clock>\d\d?:.*)$")
    return pc.struct_field(parts, "day"), pc.struct_field(parts, "clock")


def _distinct(cells: pa.ChunkedArray) -> tuple["pd.Series[str]", NDArray[np.int32]]:
    """The distinct cells in lower case, and which of them each row holds."""
    cells = cells.fill_null("")
    distinct = pc.unique(cells)
    return pc.utf8_lower(distinct).to_pandas(), pc.index_in(cells, distinct).to_numpy()


def _clocks(cells: pa.ChunkedArray) -> tuple[NDArray[np.timedelta64], Integers | None]:
    """Times since midnight, and offsets from UTC in minutes if any are given."""
    texts, rows = _distinct(cells)
    parts = pc.extract_regex(pa.array(texts, pa.string()), _CLOCK_PARTS)

    def number(name: str) -> Floats:
        digits = pc.replace_substring(pc.struct_field(parts, name), ",", ".")
        digits = pc.utf8_lpad(digits, 1, "0")
        return np.asarray(digits.cast(pa.float64()).to_numpy(zero_copy_only=False))

    half, zones = (
        pc.struct_field(parts, key).fill_null("").to_pandas() for key in ("half", "zone")
    )
    hour = np.where(half == "", number("hour"), number("hour") % 12 + 12 * (half == "p"))
    seconds = 3600 * hour + 60 * number("minute") + number("second")
    clock = np.round(seconds * 1e6).astype("m8[us]")[rows]
    if (zones == "").all():
        return clock, None
    minutes = {zone: _offset(zone) for zone in zones.unique()}
    return clock, zones.map(minutes).to_numpy(np.int64)[rows]


def _offset(zone: str) -> int:
    """The minutes by which a zone such as `+05:30` is ahead of UTC."""
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (-1 if zone.startswith("-") else 1) * (60 * int(digits[:2]) + int(digits[2:]))


def _days(sheet: Sheet, column: int, cells: pa.ChunkedArray, order: str | None) -> Stamps:
    """By the one order of day, month and year that reads the most dates."""
    texts, rows = _distinct(cells)
    if order is None and texts.str.contains(r"^\d\d?\. ?\d\d?\. ?\d{4}").any():
        order = "day-first"  # nobody writes the month first with points
    for pattern, tidy in _TIDYING:
        texts = texts.str.replace(pattern, tidy, regex=True)
    named = texts.str.contains("[a-z]").any()
    certain = _by_formats(texts, [*_UNAMBIGUOUS, "%G-w%V-%u"] if named else _UNAMBIGUOUS[::4])
    readings = {
        name: np.where(np.isnat(certain), _by_formats(texts, formats), certain)
        for name, formats in _candidates(order, bool(named)).items()
    }
    unread = {name: np.count_nonzero(np.isnat(days)) for name, days in readings.items()}
    best = {name: days for name, days in readings.items() if unread[name] == min(unread.values())}
    if len(best) > 1 and "year-first" in best and min(unread.values()) < len(texts):
        spans = {name: np.nanmax(days) - np.nanmin(days) for name, days in best.items()}
        if spans["year-first"] > min(spans.values()):
            del best["year-first"]  # it would take the days of a month for years
    unevenness = {name: _unevenness(days) for name, days in best.items() if len(best) > 1}
    plausible = [name for name in unevenness if unevenness[name] < 20]
    if len(plausible) == 1 and unevenness[name := plausible[0]] < 5:
        sheet.notes.append(f"read the dates as {name}, as only that gives even steps")
        return best[name][rows]
    (name, days), *rivals = best.items()
    for rival, other in rivals:
        if (differs := ((days != other) & ~np.isnat(days))[rows]).any():
            choices = f"{option('dates', name)} or {option('dates', rival)}"
            raise sheet.fault(
                int(differs.argmax()), column, f"is an ambiguous date; give {choices}"
            )
    return days[rows]


def _unevenness(days: Stamps) -> float:
    """The longest step between the days over the shortest."""
    steps = np.diff(np.unique(days[~np.isnat(days)]))
    return float(steps.max() / steps.min()) if len(steps) else 1.0


def _candidates(order: str | None, named: bool) -> dict[str, list[str]]:
    """The formats to try for dates that are not unambiguous, by order."""
    if named and order != "year-first":
        return {"day-first": ["%d-%b-%y", "%b-%d-%y", "%b-%y"]}
    formats = {
        name: [form, form.replace("Y", "y"), "%m-%Y", "%y-%b-%d"] for name, form in _ORDERS.items()
    }
    return {order: formats[order]} if order else formats


def _by_formats(texts: "pd.Series[str]", formats: list[str]) -> Stamps:
    """Each text by the first format that reads it, or NaT."""
    days = np.full(len(texts), "NaT", "M8[us]")
    for form in formats:
        unread = np.isnat(days)
        read = pd.DatetimeIndex(pd.to_datetime(texts[unread], format=form, errors="coerce"))
        if "%y" in form:
            read = read.where(read.year <= _LAST_SHORT_YEAR, read - pd.DateOffset(years=100))
            if {_LAST_SHORT_YEAR, _LAST_SHORT_YEAR - 99} <= set(read.year):
                raise InputError("two-digit years run from 39 to 40; write them with four digits")
        days[unread] = read.to_numpy("M8[us]")
    return days


def _by_format(sheet: Sheet, column: int, form: str) -> pd.DatetimeIndex:
    """A column's dates by the user's own format."""
    cells = pc.utf8_trim(sheet.columns[column].cast(pa.string()), PADDING)
    try:
        dates = pd.to_datetime(cells.to_pandas(), format=form, errors="coerce", utc="%z" in form)
    except (ValueError, re.error) as error:
        raise InputError(str(error), ("dates",)) from None
    _check_read(sheet, column, trimmed(cells), dates.isna().to_numpy())
    return pd.DatetimeIndex(dates).as_unit("us")


def _check_read(sheet: Sheet, column: int, cells: pa.ChunkedArray, unread: Flags) -> None:
    """Stop at the first cell that is filled but was not read."""
    if (wrong := unread & cells.is_valid().to_numpy()).any():
        raise sheet.fault(
            int(wrong.argmax()),
            column,
            f"is not a time like the others; correct it, give a format such as "
            f"{option('dates', '%d/%m/%Y')}, or {IGNORE_TIMES}",
        )
