"""Tables as LaTeX for `booktabs` and `longtable`, laid out for an article of one or two columns."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil

import pandas as pd

TEXT_WIDTH = 345  # points, in the class `article`
PADDING = 3  # points on either side of a column
WIDEST_TEXT, WIDEST_LABELS = 130, 200  # points, of a column of text and of all repeated columns
MOST_LINES = 42  # of a table that floats; a longer one runs over pages
MOST_FLOATS = 12  # in a row, as LaTeX can hold back only so many
SETTINGS = rf"\footnotesize\sloppy\setlength{{\tabcolsep}}{{{PADDING}pt}}"
FLOAT_TEMPLATE = r"""\begin{table*}
\centering%s
\caption{%s}\medskip
%s\end{table*}
"""
# longtable refuses a page of two columns.
LONGTABLE_TEMPLATE = r"""\ifdim\columnwidth<\textwidth\onecolumn\let\fcmlabcolumns\twocolumn
\else\let\fcmlabcolumns\relax\fi
{%s\setlength{\LTcapwidth}{\linewidth}
%s}\fcmlabcolumns\relax
"""
LATEX_OF_SIGN = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[*"},  # at the start of a row they would join the \\
    **{mark: f"${mark}$" for mark in "<>|"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"−": "$-$", "∞": r"$\infty$", "≈": r"$\approx$", "÷": r"$\div$", "×": r"$\times$"},
    **{"±": r"$\pm$", "≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$", "–": "--", "—": "---"},
    **{"…": r"\dots{}", "²": "$^2$", "’": "'", '"': "''", "ς": r"$\varsigma$", "ο": "o"},
    **{letter: letter for letter in "łŁøØßæÆœŒ"},
}
# The combining accents that pdfLaTeX can set.
ACCENTS = set("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")


@dataclass(frozen=True)
class Cell:
    """One cell of a table, in plain text that is not yet escaped."""

    text: str
    bold: bool = False
    mark: str = ""
    """Set as a superscript."""
    below: str = ""
    """A second line, in smaller type."""

    @property
    def width(self) -> float:
        """An estimate of the cell's width in points, if its text is not wrapped."""
        return max(
            _text_width(self.text + self.mark) * (1.16 if self.bold else 1),
            0.92 * _text_width(self.below),
        )


def escape(text: str) -> str:
    """LaTeX that prints the text literally, on one line.

    A letter that pdfLaTeX has no font for becomes its code point, such as U+96E8.
    """
    return "".join(map(_escape_letter, " ".join(unicodedata.normalize("NFC", text).split())))


def _escape_letter(letter: str) -> str:
    """The LaTeX for one character. A Latin letter loses any accents that cannot be set."""
    if letter in LATEX_OF_SIGN or " " <= letter <= "~":
        return LATEX_OF_SIGN.get(letter, letter)
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha():
        return letter if letter < "\u0180" and ACCENTS.issuperset(accents) else base
    if greek := re.fullmatch(r"GREEK SMALL LETTER (\w+)", unicodedata.name(base, "")):
        return LATEX_OF_SIGN.get(base, f"$\\{greek[1].lower().replace('lamda', 'lambda')}$")
    return f"U+{ord(letter):04X}"


def _text_width(text: str) -> float:
    """An upper bound on the text's width in points, in Computer Modern at footnote size."""
    return sum(map(_letter_width, text))


@cache
def _letter_width(letter: str) -> float:
    """An upper bound on one character's width in points, once it is escaped."""
    if letter in "0123456789aceos":
        return 4.3
    if letter in " .,:;()ijlrtf-'":
        return 3.4
    if letter in "MW%∞→":
        return 8.8
    if letter in "mw+−=≈÷<>&#@" or (letter.isascii() and letter.isupper()):
        return 7.1
    if letter.isascii():
        return 4.9
    return 38 if _escape_letter(letter).startswith("U+") else 8.8


def tables_to_fit_page(
    cells: pd.DataFrame, label_count: int, caption: str, text_columns: Sequence[str] = ()
) -> list[str]:
    """The LaTeX of a table of `Cell`s, split by columns into as many tables as the page needs.

    The first `label_count` columns name the rows, and each table repeats them. They and the
    `text_columns` are set flush left.
    """
    names = [str(name) for name in cells.columns]
    widths = _column_widths(cells, label_count)
    lines = [[Cell(name) for name in names], *cells.itertuples(index=False)]
    left = [position < label_count or name in text_columns for position, name in enumerate(names)]
    tables = []
    for part, columns in enumerate(_split_columns(widths, label_count)):
        rows = [[_cell_latex(row[n], widths[n], left[n]) for n in columns] for row in lines]
        height = sum(max(_line_count(row[n], widths[n]) for n in columns) for row in lines)
        text = escape(f"{caption.partition('. ')[0]} (continued)." if part else caption)
        table = pd.DataFrame(rows[1:], columns=rows[0]).style.hide(axis="index")
        alignment = "".join("l" if left[n] else "r" for n in columns)
        if height <= MOST_LINES:
            body = table.to_latex(column_format=alignment, hrules=True)
            tables.append(FLOAT_TEMPLATE % (SETTINGS, text, body))
            continue
        body = table.to_latex(
            column_format=alignment, hrules=True, environment="longtable", caption=text
        )
        # pandas ends each page with a line that may be wider than the table.
        body = re.sub(r"\\multicolumn.*Continued on next page.*\n\\midrule\n", "", body)
        tables.append(LONGTABLE_TEMPLATE % (SETTINGS, body))
    return tables


def _column_widths(cells: pd.DataFrame, label_count: int) -> list[float]:
    """Each column's width in points, with the label columns narrowed to fit `WIDEST_LABELS`."""
    widths = []
    for name, column in cells.items():
        needed = max(cell.width for cell in column)
        longest_word = max(map(_text_width, str(name).split()), default=0)
        widths.append(min(WIDEST_TEXT, max(needed, min(longest_word, 60))))
    spare = WIDEST_LABELS - 2 * PADDING * label_count
    while sum(widths[:label_count]) > max(spare, 15 * label_count):
        widths[widths.index(max(widths[:label_count]))] -= 1
    return widths


def join_tables(tables: Iterable[str]) -> bytes:
    """A file of the LaTeX tables, with a new page after every `MOST_FLOATS` of them."""
    parts = []
    for count, table in enumerate(tables, 1):
        parts.append(table + "\\clearpage\n" if count % MOST_FLOATS == 0 else table)
    return "\n".join(parts).encode()


def _line_count(cell: Cell, width: float) -> int:
    """An estimate of how many lines the cell takes in a column that is `width` points wide."""
    if cell.width > width:
        return ceil(1.2 * cell.width / width)
    return 2 if cell.below else 1


def _split_columns(widths: list[float], label_count: int) -> Iterator[list[int]]:
    """The positions of each table's columns: the label columns, and as many others as fit."""
    columns = list(range(label_count))
    for position in range(label_count, len(widths)):
        used = sum(widths[n] + 2 * PADDING for n in (*columns, position))
        if used > TEXT_WIDTH and len(columns) > label_count:
            yield columns
            columns = list(range(label_count))
        columns.append(position)
    yield columns


def _cell_latex(cell: Cell, width: float, left: bool) -> str:
    """The LaTeX of a cell, in a column that is `width` points wide.

    A wider cell is wrapped, flush left if `left` or else right, and loses `bold`, `mark` and
    `below`.
    """
    text = escape(cell.text)
    if cell.width > width:
        text = " ".join(_escape_with_breaks(word, width) for word in cell.text.split())
        return rf"\parbox[t]{{{width:.0f}pt}}{{\ragged{'right' if left else 'left'} {text}\strut}}"
    if cell.bold:
        text = rf"\textbf{{\boldmath {text}}}"
    if cell.mark:
        text += rf"\textsuperscript{{{escape(cell.mark)}}}"
    if cell.below:
        lines = rf"{text}\\\scriptsize {escape(cell.below)}"
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}"
    return text


def _escape_with_breaks(word: str, width: float) -> str:
    """The escaped word, with places to break it if it is wider than `width` points."""
    if _text_width(word) <= width:
        return escape(word)
    letters = max(1, int(width / max(map(_text_width, word))))
    return r"\allowbreak{}".join(map(escape, textwrap.wrap(word, letters)))
