"""Recognising numbers, times and missing values in one cell of text, however they are spelled."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

Decimal = Literal[".", ","]
NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_PLAIN_NUMBER = re.compile(r"-?[0-9]+\.?[0-9]*")
_SPACES = " \u00a0\u202f\u2009"
# Replacements, valid in `re` and RE2 alike, that turn these into plain numbers: a typographic
# minus, a currency sign, a negative in brackets, a trailing minus, and Fortran's exponent.
RESPELLINGS = [
    ("[−–]", "-"),
    (f"^'|[$€£¥][{_SPACES}]?|[{_SPACES}][$€£¥]$", ""),
    (r"^\(([0-9][0-9., ]*)\)$", r"-\1"),
    (r"^([0-9][0-9., ]*)-$", r"-\1"),
    (r"([0-9])[dD]([+-][0-9]+)$", r"\1e\2"),
]
FLAG = r" +(?:b?c?d?e?f?i?p?r?s?u?|[nzPER])$| *(?:\([a-zA-Z]{1,2}\)|\[[a-zA-Z]\]|[*†]+)$"
"""What statistics offices put after a value: `98.9 p` is provisional, and `98.9 e` an estimate."""
_MONTHS = "january february march april may june july august september october november december"
TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|mean|average|avg|count|min|max)\b")
Kind = Literal["empty", "missing", "number", "time", "text"]

MISSING = (
    r"(?i)^(?:|[-+]?nan|na|n/a|n\.a\.|nat|<na>|null|none|nil|missing|[-–—?.*…]+|:(?: [a-z]{1,3})?"
    r"|#n/a|#nv|#div/0!|#value!|#ref!|#num!|#null!|#name\?)$"
)
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATES = [
    r"\d{1,4}[-/]\d{1,2}[-/]\d{1,4}|\d{1,4}\. ?\d{1,2}\. ?\d{1,4}\.?",
    r"\d{4}[-/m]\d{1,2}|\d{1,2}[-/]\d{4}|\d{4}年\d{1,2}月(?:\d{1,2}日)?",
    r"\d{4}[- ]?(?:q[1-4]|[sh][12]|w\d\d)|q[1-4][-/ ]?\d{4}",
    rf"(?:\d{{1,2}}(?:st|nd|rd|th|\.)?[-/ ]?)?{_MONTH}[-/ ]?\d{{2,4}}",
    rf"{_MONTH}[-/ ]\d{{1,2}}(?:st|nd|rd|th)?,?[-/ ]\d{{2,4}}|\d{{4}}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?",
]
_TIME = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:{'|'.join(_DATES)})(?:[t ,_]+{CLOCK})?|(?:\d{{8}}[t ])?{CLOCK}", re.I
)
# A damaged number belongs to the data, where it is reported; it must never pass for a header.
_DAMAGED_NUMBER = re.compile(
    r"(?:(?:approx|about|ca|est)?\W{1,3})?\d[\d.,]*\W{0,3}"
    r"|-?\d+[.,]\d+ ?\D{1,4}|[-+]?inf(?:inity)?",
    re.I,
)


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    """Classify a cell's text. A malformed number such as `?0.2` or `inf` counts as a number."""
    if not cell:
        return "empty"
    if len(cell) > 400:
        return "text"
    if _PLAIN_NUMBER.fullmatch(cell):
        return "number"
    if re.match(MISSING, cell):
        return "missing"
    if _TIME.fullmatch(cell):
        return "time"
    if _DAMAGED_NUMBER.fullmatch(cell) or to_number(re.sub(FLAG, "", cell)) is not None:
        return "number"
    return "text"


def month_number(cell: str) -> int | None:
    """The month, from 1, whose English name is or starts with `cell` (3+ letters); or None."""
    word = cell.strip().lower().removesuffix(".")
    if len(word) >= 3:
        for number, name in enumerate(_MONTHS.split(), 1):
            if name.startswith(word):
                return number
    return None


def thousands_patterns(decimal: Decimal) -> tuple[str, str]:
    """Two regular expressions: for a number with thousands separators, and for one separator.

    Both are for numbers whose decimal mark is `decimal`.
    """
    point, mark = (r"\.", f"[,{_SPACES}'’]") if decimal == "." else (",", f"[.{_SPACES}'’]")
    return f"^[+-]?[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+(?:{point}[0-9]*)?$", mark


def to_number(cell: str, decimal: Decimal | None = None) -> float | None:
    """The finite number in `cell`, or None. Thousands marks and `RESPELLINGS` are understood.

    Without `decimal`, the last point or comma is the decimal mark. So `1,234` is then 1.234, as
    suits a weight; the reader of series decides for a whole file.
    """
    cell = cell.strip()
    if decimal is None:
        decimal = "," if cell.rfind(",") > cell.rfind(".") else "."
    if decimal == "," or not re.fullmatch(NUMBER, cell):
        if re.search("[０-９]", cell):  # full-width digits
            cell = unicodedata.normalize("NFKC", cell)
        for pattern, plain in RESPELLINGS:
            cell = re.sub(pattern, plain, cell)
        grouped, mark = thousands_patterns(decimal)
        if re.match(grouped, cell):
            cell = re.sub(mark, "", cell)
        if decimal == ",":
            cell = cell.replace(".", "?").replace(",", ".")  # a stray point makes it no number
    return float(cell) if re.fullmatch(NUMBER, cell) and abs(float(cell)) < float("inf") else None
