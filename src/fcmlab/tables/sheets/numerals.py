"""Columns of cells as float64: decimal marks, missing values, and codes that hide among numbers.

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
from fcmlab.tables.options import ReadOptions, option
from fcmlab.tables.sheets.sheet import PADDING, Sheet, is_text, trimmed
from fcmlab.tables.spellings import FLAG, NUMBER, RESPELLINGS, Decimal, grouping

_PLAIN = f"^{NUMBER}$"
_EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_CODE = r"-?9{2,}(\.9+)?|-(1|9|[125]0{2,}|7{3,}|8{3,}|32768)|32767|65535|-?[\d.]+e\+[23]\d"


def to_floats(sheet: Sheet, column: int, options: ReadOptions) -> Floats:
    """A column's numbers, with NaN for each missing value. Any other cell is an error."""
    cells = sheet.columns[column]
    codes = [str(code).strip() for code in options.missing or ()]
    decimal = options.decimal or _decimal_mark(sheet, column)
    values = np.empty(len(cells))
    start = flagged = 0
    for batch in pa.table({"": cells}).to_batches(100_000):
        part = batch[0]
        if is_text(cells):
            part, flags = _parsed(part, decimal, codes)
            flagged += flags
        elif not pa.types.is_floating(part.type):
            part = part.cast(pa.string() if pa.types.is_decimal(part.type) else pa.float64(), False)
        values[start : start + len(part)] = part.cast(pa.float64()).to_numpy(zero_copy_only=False)
        start += len(part)
    if flagged:
        sheet.notes.append("read some values without the flag after them, such as p or *")
    for code in codes:
        if re.fullmatch(NUMBER, code := code.replace(",", ".")):
            single = pa.types.is_float32(cells.type)
            values[values == (np.float32(code) if single else float(code))] = np.nan
    if len(unreadable := np.flatnonzero(np.isinf(values))):
        found = sorted({str(cells[row].as_py()).strip()[:40] for row in unreadable[:50]})
        others = f", nor are {len(unreadable) - 1:,} later cell(s)" if len(unreadable) > 1 else ""
        remedy = f"correct it, or declare it missing with {option('missing', found[:5])}"
        raise sheet.fault(unreadable[0], column, f"is not a finite number{others}; {remedy}")
    return values


def check_for_codes(sheet: Sheet, column: int, values: Floats, options: ReadOptions) -> None:
    """Stop at an extreme value such as -200 that most likely stands for a missing one."""
    if "none" in (options.missing or ()):
        return
    for extreme in (np.nanmin(values), np.nanmax(values)):
        spelled = f"{extreme:.7g}"
        if re.fullmatch(_CODE, spelled) and _stands_apart(extreme, values):
            rows = np.flatnonzero(values == extreme)
            code = int(extreme) if re.fullmatch(r"-?\d+", spelled) else float(extreme)
            raise sheet.fault(
                rows[0],
                column,
                f"occurs {len(rows):,} time(s) and looks like a code for a missing value; give "
                f"{option('missing', code)} if it is, or {option('missing', 'none')} if it is real",
            )


def _stands_apart(code: float, values: Floats) -> bool:
    """Whether `code` lies so far from the other values that it is hardly a measurement."""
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


def _parsed(cells: pa.Array, decimal: Decimal, codes: list[str]) -> tuple[pa.Array, int]:
    """Floats, with infinity for what is unreadable, and how many had a flag.

    The cheapest reading that works is taken.
    """
    for code in codes:
        if not re.fullmatch(NUMBER, code):
            wildcard = ".*".join(map(re.escape, code.split("*")))
            cells = _unpadded(cells)
            cells = pc.if_else(pc.match_substring_regex(cells, f"^{wildcard}$"), None, cells)
    for tidy in (None, _unpadded, trimmed, partial(_ungrouped, decimal=decimal)):
        cells = tidy(cells) if tidy else cells
        with suppress(pa.ArrowInvalid):
            _with_decimal_point(cells[:100], decimal).cast(
                pa.float64()
            )  # Arrow is slow to fail on many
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
    cells = _with_decimal_point(_ungrouped(cells, decimal), decimal)
    cells = pc.if_else(pc.match_substring_regex(cells, _PLAIN), cells, "inf")
    return cells.cast(pa.float64()), flagged


def _unpadded(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim(cells, PADDING)


def _with_decimal_point(cells: pa.Array, decimal: Decimal) -> pa.Array:
    """The cells with a point for their decimal mark."""
    if decimal == ".":
        return cells
    return pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")


def _ungrouped(cells: pa.Array, decimal: Decimal) -> pa.Array:
    """The cells without marks between their thousands."""
    grouped, mark = grouping(decimal)
    bare = pc.replace_substring_regex(cells, mark, "")
    return pc.if_else(pc.match_substring_regex(cells, grouped), bare, cells)


def _decimal_mark(sheet: Sheet, column: int) -> Decimal:
    """From the column's own cells, or else from the rest of the file."""
    own = sheet.samples[column]
    if mark := _evident_mark(own):
        return mark
    others = [s for s, kind in zip(sheet.samples, sheet.kinds, strict=True) if kind == "number"]
    if mark := _evident_mark([cell for sample in others[:50] for cell in sample]):
        return mark
    either = [cell for cell in own if re.fullmatch(_EITHER, cell)]
    hundreds = any(re.fullmatch(r"[+-]?\d{3}", cell) for cell in own)
    commas = any("," in cell for cell in either)
    if sheet.separator == "," and (hundreds or not commas):
        return "."
    if commas or (either and hundreds and sheet.separator in (";", "\t")):
        row = pc.index(pc.utf8_trim(sheet.columns[column], PADDING), either[0]).as_py()
        choices = f"{option('decimal', ',')} or {option('decimal', '.')}"
        raise sheet.fault(row, column, f"may hold a decimal or a thousands mark; give {choices}")
    if not any("." in cell for cell in own) and is_text(cells := sheet.columns[column]):
        rare = cells.filter(pc.match_substring(cells, ","))[:100]  # among many whole numbers
        return _evident_mark([cell.strip(PADDING) for cell in rare.to_pylist()]) or "."
    return "."


def _evident_mark(cells: list[str]) -> Decimal | None:
    """The decimal mark of most cells that can be read in one way only, if any can."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        digits = re.sub(r"[^\d.,]", "", re.sub(r"(?<=[\d.,])[eE].*", "0000", cell))
        marks = re.findall("[.,]", digits)
        if marks and not re.fullmatch(_EITHER, digits):
            repeated = marks.count(marks[-1]) > 1
            other = "." if marks[-1] == "," else ","
            votes[other if repeated else marks[-1]] += 1  # a repeated mark groups thousands
    if votes[","] > votes["."]:
        return ","
    return "." if votes["."] else None
