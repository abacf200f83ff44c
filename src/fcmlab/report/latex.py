"""Tables as LaTeX for `booktabs` and `longtable`, laid out for an article of one or two columns."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import ceil

import pandas as pd

TEXT_WIDTH = 345  # points, in the class `article`
PADDING = 3  # points on either side of a column
WIDEST_TEXT, WIDEST_LABELS = 130, 200  # points, of a column of text and of all repeated columns
MOST_LINES = 42  # of a table that floats; a longer one runs over pages
MOST_FLOATS = 12  # in a row, as LaTeX can hold back only so many
SETTINGS = rf"\footnotesize\sloppy\setlength{{\tabcolsep}}{{{PADDING}pt}}"
FLOAT = r"""\begin{table*}
\centering%s
\caption{%s}\medskip
%s\end{table*}
"""
# longtable refuses a page of two columns.
LONG = r"""\ifdim\columnwidth<\textwidth\onecolumn\let\fcmlabcolumns\twocolumn
\else\let\fcmlabcolumns\relax\fi
{%s\setlength{\LTcapwidth}{\linewidth}
%s}\fcmlabcolumns\relax
"""
SIGNS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[*"},  # at the start of a row they would join the \\
    **{mark: f"${mark}$" for mark in "<>|"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"−": "$-$", "∞": r"$\infty$", "≈": r"$\approx$", "÷": r"$\div$", "×": r"$\times$"},
    **{"±": r"$\pm$", "≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$", "–": "--", "—": "---"},
    **{"…": r"\dots{}", "²": "$^2$", "’": "'", '"': "''", "ς": r"$\varsigma$", "ο": "o"},
    **{letter: letter for letter in "łŁøØßæÆœŒ"},
}
ACCENTS = set("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327")


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    mark: str = ""
    """Set as a superscript."""
    below: str = ""
    """A second line, in smaller type."""

    @property
    def width(self) -> float:
        return max(
            _width(self.text + self.mark) * (1.16 if self.bold else 1), 0.92 * _width(self.below)
        )


def escaped(text: str) -> str:
    """Text that pdfLaTeX prints as it is. A letter that it has no font for becomes its number."""
    return "".join(map(_letter, " ".join(unicodedata.normalize("NFC", text).split())))


def _letter(letter: str) -> str:
    if letter in SIGNS or " " <= letter <= "~":
        return SIGNS.get(letter, letter)
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha():
        return letter if letter < "\u0180" and ACCENTS.issuperset(accents) else base
    if greek := re.fullmatch(r"GREEK SMALL LETTER (\w+)", unicodedata.name(base, "")):
        return SIGNS.get(base, f"$\\{greek[1].lower().replace('lamda', 'lambda')}$")
    return f"U+{ord(letter):04X}"


def _width(text: str) -> float:
    """At least the points that the text takes in Computer Modern at footnote size."""
    return sum(
        4.3 if letter in "0123456789aceos"
        else 3.4 if letter in " .,:;()ijlrtf-'"
        else 8.8 if letter in "MW%∞→"
        else 7.1 if letter in "mw+−=≈÷<>&#@" or (letter.isascii() and letter.isupper())
        else 4.9 if letter.isascii()
        else 38 if _letter(letter).startswith("U+")
        else 8.8
        for letter in text
    )  # fmt: skip


def fitted_tables(
    cells: pd.DataFrame, labels: int, caption: str, texts: Sequence[str] = ()
) -> list[str]:
    """A table of `Cell`s, whose first `labels` columns name the rows.

    Those and the columns `texts` are set flush left, and wrapped. Columns that do not fit beside
    the others go on in a further table, which repeats the labels.
    """
    names, widths = [str(name) for name in cells.columns], []
    for position, name in enumerate(names):
        needed = max(cell.width for cell in cells.iloc[:, position])
        longest_word = max(map(_width, name.split()), default=0)
        widths.append(min(WIDEST_TEXT, max(needed, min(longest_word, 60))))
    spare = WIDEST_LABELS - 2 * PADDING * labels
    while sum(widths[:labels]) > max(spare, 15 * labels):
        widths[widths.index(max(widths[:labels]))] -= 1

    left = [position < labels or name in texts for position, name in enumerate(names)]
    tables = []
    for part, columns in enumerate(_fitting(widths, labels)):
        lines = [[Cell(name) for name in names], *cells.itertuples(index=False)]
        rows = [[_set(row[n], widths[n], left[n]) for n in columns] for row in lines]
        height = sum(max(_lines(row[n], widths[n]) for n in columns) for row in lines)
        text = escaped(f"{caption.partition('. ')[0]} (continued)." if part else caption)
        table = pd.DataFrame(rows[1:], columns=rows[0]).style.hide(axis="index")
        alignment = "".join("l" if left[n] else "r" for n in columns)
        if height <= MOST_LINES:
            body = table.to_latex(column_format=alignment, hrules=True)
            tables.append(FLOAT % (SETTINGS, text, body))
            continue
        body = table.to_latex(
            column_format=alignment, hrules=True, environment="longtable", caption=text
        )
        # pandas ends each page with a line that may be wider than the table.
        body = re.sub(r"\\multicolumn.*Continued on next page.*\n\\midrule\n", "", body)
        tables.append(LONG % (SETTINGS, body))
    return tables


def one_file(tables: Iterable[str]) -> bytes:
    """The tables one after another, with a new page wherever many floats have gathered."""
    breaks = cycle([*[""] * (MOST_FLOATS - 1), "\\clearpage\n"])
    return "\n".join(table + end for table, end in zip(tables, breaks, strict=False)).encode()


def _lines(cell: Cell, width: float) -> int:
    """How many lines the cell takes in its column, with some to spare for ragged ends."""
    return ceil(1.2 * cell.width / width) if cell.width > width else 1 + bool(cell.below)


def _fitting(widths: list[float], labels: int) -> Iterator[list[int]]:
    """The positions of the columns of each table, with as many as fit across the page."""
    columns = list(range(labels))
    for position in range(labels, len(widths)):
        used = sum(widths[n] + 2 * PADDING for n in (*columns, position))
        if used > TEXT_WIDTH and len(columns) > labels:
            yield columns
            columns = list(range(labels))
        columns.append(position)
    yield columns


def _set(cell: Cell, width: float, left: bool) -> str:
    """The LaTeX of a cell, as a paragraph if it is wider than its column."""
    text = escaped(cell.text)
    if cell.width > width:
        text = " ".join(_breakable(word, width) for word in cell.text.split())
        return rf"\parbox[t]{{{width:.0f}pt}}{{\ragged{'right' if left else 'left'} {text}\strut}}"
    if cell.bold:
        text = rf"\textbf{{\boldmath {text}}}"
    if cell.mark:
        text += rf"\textsuperscript{{{escaped(cell.mark)}}}"
    if cell.below:
        lines = rf"{text}\\\scriptsize {escaped(cell.below)}"
        return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{lines}\end{{tabular}}"
    return text


def _breakable(word: str, width: float) -> str:
    """A word that is wider than its column may break after any few letters."""
    if _width(word) <= width:
        return escaped(word)
    letters = max(1, int(width / max(map(_width, word))))
    return r"\allowbreak{}".join(map(escaped, textwrap.wrap(word, letters)))
