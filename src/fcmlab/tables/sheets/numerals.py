"""Converting a sheet's columns to float64, whatever their decimal mark and missing values.

Every spelling is rewritten as plain text before one correctly rounded parser reads it, so all the
spellings of a number give the same bits.
"""

import re
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fcmlab.dtypes import Floats
from fcmlab.tables.options import ReadOptions, format_option
from fcmlab.tables.sheets.sheet import (
    PADDING,
    Sheet,
    is_text,
    strip_and_null_missing,
    strip_padding,
)
from fcmlab.tables.spellings import FLAG, NUMBER, RESPELLINGS, Decimal, thousands_patterns

_PLAIN = f"^{NUMBER}$"
_AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_MISSING_CODE = r"-?9{2,}(\.9+)?|-(1|9|[125]0{2,}|7{3,}|8{3,}|32768)|32767|65535|-?[\d.]+e\+[23]\d"


def to_floats(sheet: Sheet, column: int, options: ReadOptions, out: Floats | None = None) -> Floats:
    """A column's numbers, with NaN for missing values and for the codes in `options.missing`.

    Any other cell that is no finite number is an error. The result is `out`, if that is given.
    """
    cells = sheet.columns[column]
    codes = [str(code).strip() for code in options.missing or ()]
    decimal = options.decimal or _find_decimal_mark(sheet, column)
    values = np.empty(len(cells)) if out is None else out
    start = flagged = 0
    for batch in pa.table({"": cells}).to_batches(100_000):
        part = batch[0]
        if is_text(cells):
            part, flags = _parse_text(part, decimal, codes)
            flagged += flags
        elif pa.types.is_decimal(part.type):
            part = part.cast(pa.string())
        else:
            part = part.cast(pa.float64(), safe=False)
        values[start : start + len(part)] = part.cast(pa.float64()).to_numpy(zero_copy_only=False)
        start += len(part)
    if flagged:
        sheet.notes.append("read some values without the flag after them, such as p or *")
    for code in codes:
        code = code.replace(",", ".")
        if re.fullmatch(NUMBER, code):
            single = pa.types.is_float32(cells.type)
            values[values == (np.float32(code) if single else float(code))] = np.nan
    unreadable = np.flatnonzero(np.isinf(values))
    if len(unreadable):
        found = sorted({str(cells[row].as_py()).strip()[:40] for row in unreadable[:50]})
        others = f", nor are {len(unreadable) - 1:,} later cell(s)" if len(unreadable) > 1 else ""
        remedy = f"correct it, or declare it missing with {format_option('missing', found[:5])}"
        raise sheet.fault(unreadable[0], column, f"is not a finite number{others}; {remedy}")
    return values


def check_for_missing_codes(
    sheet: Sheet, column: int, values: Floats, options: ReadOptions
) -> None:
    """Raise an error if the least or greatest of `values` is an outlier such as -999 or 9999.

    `values` are the numbers of `column`. The option `missing=none` turns the check off.
    """
    if "none" in (options.missing or ()):
        return
    for extreme in (np.nanmin(values), np.nanmax(values)):
        spelled = f"{extreme:.7g}"
        if re.fullmatch(_MISSING_CODE, spelled) and _is_outlier(extreme, values):
            rows = np.flatnonzero(values == extreme)
            code = int(extreme) if re.fullmatch(r"-?\d+", spelled) else float(extreme)
            raise sheet.fault(
                rows[0],
                column,
                f"occurs {len(rows):,} time(s) and looks like a code for a missing value; give "
                f"{format_option('missing', code)} if it is, "
                f"or {format_option('missing', 'none')} if it is real",
            )


def _is_outlier(code: float, values: Floats) -> bool:
    """Whether `code` is so unlike the other values, in size or sign, as to be no measurement."""
    rest = values[(values != code) & ~np.isnan(values)]
    sample = rest[:: len(rest) // 100_000 + 1]
    if len(np.unique(sample)) < (6 if abs(code) < 10 else 2):
        return False
    low, high = np.quantile(sample, [0.01, 0.99])
    gap = np.abs(rest - code).min()
    if code < 0 <= rest.min():  # the only negative value
        repeated = np.count_nonzero(values == code) > 2
        if code <= -9 or (repeated and (high >= 50 or gap > 2 or (sample % 1).any())):
            return True
    return bool(gap > high - low)


def _parse_text(cells: pa.Array, decimal: Decimal, codes: list[str]) -> tuple[pa.Array, int]:
    """The cells as floats, and the number of cells that had a flag such as `p` after the value.

    A missing value, or a match of one of the non-numeric `codes`, becomes null, and an unreadable
    cell becomes infinity. A `%` that ends every cell is dropped, without dividing by 100.
    """
    for code in codes:
        if not re.fullmatch(NUMBER, code):
            wildcard = ".*".join(map(re.escape, code.split("*")))
            cells = strip_padding(cells)
            cells = pc.if_else(pc.match_substring_regex(cells, f"^{wildcard}$"), None, cells)
    ungroup = partial(_without_thousands_marks, decimal=decimal)
    for clean in (None, strip_padding, strip_and_null_missing, ungroup):
        cells = clean(cells) if clean else cells
        with suppress(pa.ArrowInvalid):
            # Arrow is slow to fail on many cells, so a few are tried first.
            _with_decimal_point(cells[:100], decimal).cast(pa.float64())
            return _with_decimal_point(cells, decimal).cast(pa.float64()), 0
    flagged = pc.sum(pc.match_substring_regex(cells, FLAG)).as_py() or 0
    cells = pc.replace_substring_regex(cells, FLAG, "") if flagged else cells
    wide = pc.match_substring_regex(cells, "[０-９]")
    if pc.any(wide).as_py():
        cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
    if pc.all(pc.ends_with(cells, "%")).as_py():
        cells = pc.utf8_rtrim(cells, "% \u00a0")
    for pattern, plain in RESPELLINGS:
        cells = pc.replace_substring_regex(cells, pattern, plain)
    cells = _with_decimal_point(_without_thousands_marks(cells, decimal), decimal)
    cells = pc.if_else(pc.match_substring_regex(cells, _PLAIN), cells, "inf")
    return cells.cast(pa.float64()), flagged


def _with_decimal_point(cells: pa.Array, decimal: Decimal) -> pa.Array:
    """The cells with their mark `decimal` turned into a point.

    If the mark is a comma, any point that was there becomes `?`, so that the cell fails to parse.
    """
    if decimal == ".":
        return cells
    return pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")


def _without_thousands_marks(cells: pa.Array, decimal: Decimal) -> pa.Array:
    """The cells without marks between their thousands."""
    grouped, mark = thousands_patterns(decimal)
    bare = pc.replace_substring_regex(cells, mark, "")
    return pc.if_else(pc.match_substring_regex(cells, grouped), bare, cells)


def _find_decimal_mark(sheet: Sheet, column: int) -> Decimal:
    """A column's decimal mark, judged by its own cells or else by the other columns of numbers.

    If these leave it open, `1.234` has a decimal point and `1,234` is an error, unless the file's
    separator and whole numbers of three digits in the column suggest otherwise.
    """
    cells, own = sheet.columns[column], sheet.samples[column]
    if mark := _unambiguous_mark(own):
        return mark
    others = [s for s, kind in zip(sheet.samples, sheet.kinds, strict=True) if kind == "number"]
    if mark := _unambiguous_mark([cell for sample in others[:50] for cell in sample]):
        return mark
    ambiguous = [cell for cell in own if re.fullmatch(_AMBIGUOUS, cell)]
    hundreds = any(re.fullmatch(r"[+-]?\d{3}", cell) for cell in own)
    commas = any("," in cell for cell in ambiguous)
    if sheet.separator == "," and (hundreds or not commas):
        return "."
    if commas or (ambiguous and hundreds and sheet.separator in (";", "\t")):
        row = pc.index(strip_padding(cells), ambiguous[0]).as_py()
        choices = f"{format_option('decimal', ',')} or {format_option('decimal', '.')}"
        raise sheet.fault(row, column, f"may hold a decimal or a thousands mark; give {choices}")
    if not any("." in cell for cell in own) and is_text(cells):
        rare = cells.filter(pc.match_substring(cells, ","))[:100]  # among many whole numbers
        return _unambiguous_mark([cell.strip(PADDING) for cell in rare.to_pylist()]) or "."
    return "."


def _unambiguous_mark(cells: list[str]) -> Decimal | None:
    """The commoner decimal mark in the cells, or None if no cell shows one.

    Cells such as `1,234`, whose mark may group thousands, do not count. A tie goes to the point.
    """
    votes = {".": 0, ",": 0}
    for cell in cells:
        digits = re.sub(r"[^\d.,]", "", re.sub(r"(?<=[\d.,])[eE].*", "0000", cell))
        marks = re.findall("[.,]", digits)
        if marks and not re.fullmatch(_AMBIGUOUS, digits):
            repeated = marks.count(marks[-1]) > 1
            other = "." if marks[-1] == "," else ","
            votes[other if repeated else marks[-1]] += 1  # a repeated mark groups thousands
    if votes[","] > votes["."]:
        return ","
    return "." if votes["."] else None
