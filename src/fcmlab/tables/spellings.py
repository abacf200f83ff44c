"""The ways in which people spell a number or a month in a cell."""

import re
import unicodedata
from typing import Literal

Decimal = Literal[".", ","]
NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_SPACES = " \u00a0\u202f\u2009"
RESPELLINGS = [  # valid in `re` and RE2 alike
    ("[−–]", "-"),
    (f"^'|[$€£¥][{_SPACES}]?|[{_SPACES}][$€£¥]$", ""),
    (r"^\(([0-9][0-9., ]*)\)$", r"-\1"),
    (r"^([0-9][0-9., ]*)-$", r"-\1"),
    (r"([0-9])[dD]([+-][0-9]+)$", r"\1e\2"),
]
FLAG = r" +(?:b?c?d?e?f?i?p?r?s?u?|[nzPER])$| *(?:\([a-zA-Z]{1,2}\)|\[[a-zA-Z]\]|[*†]+)$"
"""What statistics offices put after a value: `98.9 p` is provisional, and `98.9 e` an estimate."""
_MONTHS = "january february march april may june july august september october november december"


def month_number(cell: str) -> int | None:
    """From an English name, whole or cut short."""
    word = cell.strip().lower().removesuffix(".")
    names = enumerate(_MONTHS.split(), 1) if len(word) >= 3 else ()
    return next((number for number, name in names if name.startswith(word)), None)


def grouping(decimal: Decimal) -> tuple[str, str]:
    """Patterns for a number with marks between its thousands, and for such a mark."""
    point, mark = (r"\.", f"[,{_SPACES}'’]") if decimal == "." else (",", f"[.{_SPACES}'’]")
    return f"^[+-]?[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+(?:{point}[0-9]*)?$", mark


def to_number(cell: str, decimal: Decimal | None = None) -> float | None:
    """The finite number in `cell`, or None. Without `decimal`, either mark is the decimal one.

    So `1,234` is then 1.234, as suits a weight; the reader of series decides for a whole file.
    """
    cell = cell.strip()
    if decimal is None:
        decimal = "," if cell.rfind(",") > cell.rfind(".") else "."
    if decimal == "," or not re.fullmatch(NUMBER, cell):
        cell = unicodedata.normalize("NFKC", cell) if re.search("[０-９]", cell) else cell
        for pattern, plain in RESPELLINGS:
            cell = re.sub(pattern, plain, cell)
        grouped, mark = grouping(decimal)
        cell = re.sub(mark, "", cell) if re.match(grouped, cell) else cell
        cell = cell.replace(".", "?").replace(",", ".") if decimal == "," else cell
    return float(cell) if re.fullmatch(NUMBER, cell) and abs(float(cell)) < float("inf") else None
