"""Tables as CSV, as workbooks and for the terminal. Text in a cell never becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from fcmlab.errors import unknown
from fcmlab.tables.names import distinct

Cells = Iterable[Sequence[str | float]]
SEPARATORS = {".csv": ",", ".tsv": "\t"}
TABLES = (*SEPARATORS, ".xlsx")
_FORMULA = r"'*[=+\-@\t\r]"


def table_bytes(tables: Mapping[str, Cells], suffix: str) -> bytes:
    """A workbook of the tables, or a text file of the first."""
    if suffix.lower() not in TABLES:
        raise unknown("table format", suffix, TABLES)
    if suffix.lower() == ".xlsx":
        return _as_workbook(tables)
    first = next(iter(tables.values()))
    rows = ([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in first)
    return csv_bytes(rows, SEPARATORS[suffix.lower()])


def csv_bytes(rows: Cells, separator: str = ",") -> bytes:
    """A text file of rows whose text is already `guarded`.

    It gets a byte-order mark if it has letters outside ASCII, which Excel needs.
    """
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode("utf-8-sig" if not text.getvalue().isascii() else "ascii")


def _as_workbook(tables: Mapping[str, Cells]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def typed(value: str | float) -> object:
        """Left to itself, openpyxl takes `=A` for a formula and drops a number's 17th digit."""
        if value == "" or value != value:
            return None
        if not isinstance(value, str) and float(f"{value:.16g}") == value:
            return value
        cell = WriteOnlyCell(sheet, str(value))
        cell.data_type = "s" if isinstance(value, str) else "n"
        return cell

    book, file = Workbook(write_only=True), io.BytesIO()
    titles = distinct(re.sub(r"[][:*?/\\]|^'|'$", "_", title[:26]) for title in tables)
    for title, table in zip(titles, tables.values(), strict=True):
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        for row in table:
            sheet.append([typed(value) for value in row])
    book.save(file)
    return file.getvalue()


def guarded(text: str) -> str:
    """`text` for a CSV cell, such that no spreadsheet runs it as a formula."""
    return f"'{text}" if re.match(_FORMULA, text) else text


def unguarded(cell: str) -> str:
    """The inverse of `guarded`."""
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def aligned(rows: Cells) -> str:
    """A table for the terminal: names on the left, numbers on the right, a dash for NaN."""
    from tabulate import tabulate

    texts = [
        [f"{c:z.4f}".replace("nan", "-") if isinstance(c, float) else str(c) for c in row]
        for row in rows
    ]
    alignment = ["left", *["right"] * (len(texts[0]) - 1)]
    return tabulate(texts, tablefmt="plain", colalign=alignment, disable_numparse=True)
