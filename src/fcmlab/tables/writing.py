"""Writing tables as CSV, as workbooks and for the terminal. Text never becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from fcmlab.errors import unknown_word_error
from fcmlab.tables.names import make_unique

Cells = Iterable[Sequence[str | float]]
SEPARATORS = {".csv": ",", ".tsv": "\t"}
TABLES = (*SEPARATORS, ".xlsx")
_FORMULA = r"'*[=+\-@\t\r]"


def table_bytes(tables: Mapping[str, Cells], suffix: str) -> bytes:
    """The content of a .csv, .tsv or .xlsx file, as `suffix` says, in which no text is a formula.

    A workbook has a sheet for each of the named `tables`; CSV and TSV hold only the first.
    """
    if suffix.lower() not in TABLES:
        raise unknown_word_error("table format", suffix, TABLES)
    if suffix.lower() == ".xlsx":
        return _workbook_bytes(tables)
    first = next(iter(tables.values()))
    rows = (
        [escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in first
    )
    return csv_bytes(rows, SEPARATORS[suffix.lower()])


def csv_bytes(rows: Cells, separator: str = ",") -> bytes:
    """The content of a CSV file. The caller must have put its text through `escape_formula`.

    If it is not all ASCII, it is UTF-8 with a byte-order mark, which Excel needs.
    """
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().encode("utf-8-sig" if not text.getvalue().isascii() else "ascii")


def _workbook_bytes(tables: Mapping[str, Cells]) -> bytes:
    """The content of an .xlsx file with a sheet for each table.

    A sheet's title is the table's key, shortened and cleaned as Excel requires. NaN is left empty.
    """
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def to_cell(value: str | float) -> object:
        """The value to append to a sheet, with an explicit type where openpyxl would guess badly.

        openpyxl takes `=A` for a formula, and drops a number's 17th digit.
        """
        if value == "" or value != value:  # empty or NaN
            return None
        if not isinstance(value, str) and float(f"{value:.16g}") == value:
            return value
        cell = WriteOnlyCell(sheet, str(value))
        cell.data_type = "s" if isinstance(value, str) else "n"
        return cell

    book, file = Workbook(write_only=True), io.BytesIO()
    titles = make_unique(re.sub(r"[][:*?/\\]|^'|'$", "_", title[:26]) for title in tables)
    for title, table in zip(titles, tables.values(), strict=True):
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        for row in table:
            sheet.append([to_cell(value) for value in row])
    book.save(file)
    return file.getvalue()


def escape_formula(text: str) -> str:
    """`text` with a leading apostrophe if a spreadsheet would otherwise run it as a formula.

    Text such as `'=A` gets one more apostrophe too, so that `unescape_formula` can restore it.
    """
    return f"'{text}" if re.match(_FORMULA, text) else text


def unescape_formula(cell: str) -> str:
    """`cell` without the apostrophe that `escape_formula` added, if it added one."""
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


def format_table(rows: Cells) -> str:
    """The rows as text for a terminal, with the first column aligned left and the rest right.

    Floats have four decimals, and NaN is a dash.
    """
    from tabulate import tabulate

    def to_text(cell: str | float) -> str:
        return f"{cell:z.4f}".replace("nan", "-") if isinstance(cell, float) else str(cell)

    texts = [list(map(to_text, row)) for row in rows]
    alignment = ["left", *["right"] * (len(texts[0]) - 1)]
    return tabulate(texts, tablefmt="plain", colalign=alignment, disable_numparse=True)
