"""Read and write a map as a labelled matrix: a row for each source, a column for each target."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches

import numpy as np

from fcmlab.dtypes import Floats
from fcmlab.errors import InputError, prefix_errors
from fcmlab.maps.base import BaseMap, check_concept_count, check_order, feature_names
from fcmlab.maps.formats.inference_metadata import METADATA_PATTERN, Metadata, metadata_text
from fcmlab.maps.formats.words import DASHES, SOURCE_TARGET_WORDS, WeightParser
from fcmlab.tables.names import Names, clean_name, comparison_key, quote_names
from fcmlab.tables.spellings import to_number

Lines = dict[int, dict[int, str]]
"""The cells of a table that are not blank, by line number and then by column."""

TITLE_LINES = 30  # a header is looked for in so many lines at the top
_SUMMARY_TITLE = (
    r"(grand |row |column )?(totals?|sum|all|mean|average|centrality|(in|out)?.?degree)"
)
_warn = logging.getLogger("fcmlab").warning


@dataclass(frozen=True)
class Matrix:
    """One way to read a table as a matrix: the targets by column, and the sources by line."""

    lines: Lines
    parser: WeightParser
    header: int
    """The number of the line that names the targets."""
    label_column: int
    """The number of the column that names the sources."""
    targets: dict[int, str]
    """The targets' names, by column number."""
    matches: int
    """How many of the targets' names are also found among the sources."""

    @property
    def sources(self) -> dict[int, str]:
        """The label of each line below the header, by line number."""
        below = ((line, cells) for line, cells in self.lines.items() if line > self.header)
        return {line: cells.get(self.label_column, "") for line, cells in below}

    @property
    def is_certain(self) -> bool:
        """Whether row and column labels match so well that the table cannot be an edge list."""
        if to_number(self.lines[self.header].get(self.label_column, "")) is not None:
            return False
        if self.matches > 2:
            return True
        cells = (self.lines[line].get(c, "") for line in self.sources for c in self.targets)
        return 0 < self.matches == len(self.targets) and None not in map(self.parser.find, cells)

    @property
    def is_plausible(self) -> bool:
        """Whether rows and columns share a label that is no number, or share most labels.

        One shared number could be a weight that happens to stand in both places.
        """
        sources = {*map(comparison_key, self.sources.values())}
        named = any(
            to_number(t) is None and comparison_key(t) in sources for t in self.targets.values()
        )
        return named or 2 * self.matches > len(self.targets)

    def read(self, heading: str) -> BaseMap:
        """The map, with its concepts in the order of the columns, then of any further rows.

        The rows are the sources, unless the corner cell says that they are the targets. `heading`
        is the text of the table's first lines, which may hold fcmlab's metadata.
        """
        targets = self._targets_without_remarks()
        check_concept_count(len(targets))
        columns = [clean_name(label) for label in targets.values()]
        label, count = Counter(columns).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} columns are called {label!r}; give each its own name")
        metadata = Metadata.from_text(heading)
        order = max(metadata.order, self._highest_lag(columns))
        check_order(order, len(columns))
        features = feature_names(columns, order)
        matrix = self._with_dashes_interpreted(targets)
        rows = matrix._read_rows(features, targets)
        known = set(features)
        unmatched = [name for name in rows if name not in known]
        drivers = _concepts_of_rows(unmatched, order)
        concepts = columns + drivers
        check_concept_count(len(concepts))
        check_order(order, len(concepts))
        _check_unmatched(rows, columns, unmatched)
        if drivers:
            _warn("note: found no column for %s, and took that for no edges", quote_names(drivers))
        features = feature_names(concepts, order)
        if drivers != unmatched:  # the drivers' lagged rows have features to match only now
            rows = matrix._read_rows(features, targets)
        weights = np.zeros((len(features), len(concepts)))
        for feature, name in enumerate(features):
            weights[feature, : len(columns)] = rows.pop(name, 0)
        lagged = weights[:-1].reshape(-1, len(concepts), len(concepts))
        if _is_summary(concepts[-1]) and _ends_in_sums(lagged[0], heading):
            raise InputError(f"{concepts[-1]!r} holds sums, not weights; remove its row and column")
        corner = self.lines[self.header].get(self.label_column, "")
        if _rows_are_targets(corner):
            _warn("note: took the rows for the targets, as the corner cell says %r", corner)
            lagged = lagged.transpose(0, 2, 1)
        return BaseMap(lagged, concepts, metadata.inference, bias=weights[-1])

    def _highest_lag(self, concepts: list[str]) -> int:
        """The highest lag in row labels such as `rain (lag 2)`, or 1 if there are none.

        A label that is itself one of the `concepts` does not count.
        """
        labels = set(self.sources.values()) - set(concepts)
        matches = [re.search(r" \(lag (\d{1,9})\)$", label) for label in labels]
        return max([1, *(int(match[1]) for match in matches if match)])

    def _read_rows(self, features: list[str], targets: dict[int, str]) -> dict[str, list[float]]:
        """Each row's weights for the `targets`, by the row's label as `features` spells it.

        A row that matches no feature keeps its own label. It is left out as a remark if it holds no
        edge or starts with `#`, and otherwise refused if its label is blank or like `Total`.
        """
        names = Names(features)
        rows: dict[str, list[float]] = {}
        for line, label in self.sources.items():
            cells = self.lines[line]
            position = names.find(label)
            name = clean_name(label) if position is None else features[position]
            with prefix_errors(f"line {line}"):
                if name in rows:
                    raise InputError(f"{label!r} has a second row; keep one")
                if position is None:
                    has_edge = any(self.parser.find(cells.get(column, "")) for column in targets)
                    if label.startswith("#") or not has_edge:
                        continue
                    if not name or _is_summary(name):
                        raise InputError(f"row {label!r} has no column; rename or remove it")
                rows[name] = self._read_row(cells, label, targets)
        return rows

    def _with_dashes_interpreted(self, targets: dict[int, str]) -> "Matrix":
        """This matrix, set to read a lone dash as a blank or as -1, whichever suits its cells.

        Dashes all along the diagonal are always blanks.
        """
        sources, lines = self.sources, self.lines
        if not any(cell in DASHES for line in sources for cell in lines[line].values()):
            return self
        columns = {comparison_key(name): column for column, name in targets.items()}
        diagonal = [
            (line, columns[comparison_key(name)])
            for line, name in sources.items()
            if comparison_key(name) in columns
        ]
        if len(diagonal) > 1 and all(
            lines[line].get(column) in DASHES for line, column in diagonal
        ):
            lines = lines | {line: lines[line] | {column: ""} for line, column in diagonal}
        cells = {lines[line].get(column, "") for line in sources for column in targets}
        return replace(self, lines=lines, parser=self.parser.adapted_to(cells))

    def _read_row(self, cells: dict[int, str], source: str, targets: dict[int, str]) -> list[float]:
        """One line's weight for each of the `targets`, with 0 for a blank.

        A weight in an unnamed column right of the labels is refused. `source` is a name for
        messages.
        """
        for column in cells.keys() - targets:
            if column > self.label_column and self.parser.find(cells[column]) is not None:
                raise InputError(
                    f"{cells[column]!r} stands in a column without a name; name the column, "
                    "or look for a separator too many"
                )
        return [self.parser.weight(cells.get(c, ""), source, name) for c, name in targets.items()]

    def _targets_without_remarks(self) -> dict[int, str]:
        """`targets` without the columns that match no row and hold only text that is no weight."""
        sources = self.sources
        labels = set(map(comparison_key, sources.values()))
        rows = [self.lines[line] for line in sources]
        return {
            column: title
            for column, title in self.targets.items()
            if comparison_key(title) in labels
            or not self.parser.are_remarks([row[column] for row in rows if column in row])
        }


def _is_summary(label: str) -> bool:
    """Whether a label, such as `Total` or `Outdegree`, suggests a summary and not a concept."""
    return re.fullmatch(_SUMMARY_TITLE, comparison_key(label)) is not None


def _concepts_of_rows(labels: list[str], order: int) -> list[str]:
    """The concepts that row labels name: `rain` and `rain (lag 2)` both name `rain`."""
    lags = tuple(f" (lag {lag})" for lag in range(2, order + 1))
    plain = [label for label in labels if not label.endswith(lags)]
    names = Names(plain)
    only_lagged: dict[str, str] = {}
    for label in labels:
        name = label.rpartition(" (lag ")[0]
        if label.endswith(lags) and names.find(name) is None:
            only_lagged.setdefault(comparison_key(name), name)
    return [*plain, *only_lagged.values()]


def _check_unmatched(rows: dict[str, list[float]], columns: list[str], extra: list[str]) -> None:
    """Refuse a row or column without its partner if it is a likely mistake; warn of such columns.

    `extra` are the labels of the `rows` that match no column. A table may omit rows and columns
    that would be empty. An unmatched label is refused if it is nearly another's or names a summary,
    if one of its weights lies beyond ±1, or if the table keeps other empty rows or columns.
    """
    lacking = [name for name in columns if name not in rows]
    weights = np.array([*rows.values()]).reshape(-1, len(columns))
    for name in extra:
        same_digits = [
            other for other in lacking if re.sub(r"\D", "", other) == re.sub(r"\D", "", name)
        ]
        near = get_close_matches(name, same_digits, n=1, cutoff=0.8)
        if near or np.abs(rows[name]).max() > 1:
            hint = f" (did you mean {near[0]!r}?)" if near else ""
            raise InputError(f"row {name!r} has no column; rename or remove it{hint}")
    if extra and lacking and not (weights.any(axis=0).all() and weights.any(axis=1).all()):
        raise InputError(
            f"row {extra[0]!r} has no column, and column {lacking[0]!r} no row; give each "
            "concept both, under one name"
        )
    for name in lacking:
        too_large = np.abs(weights[:, columns.index(name)]).max(initial=0) > 1
        has_empty_rows = not weights.any(axis=1).all()
        if too_large or has_empty_rows or _is_summary(name):
            raise InputError(
                f"column {name!r} has no row; add one, even if empty, or remove the column"
            )
    if lacking:
        _warn("note: found no row for %s, and took that for no edges", quote_names(lacking))


def _rows_are_targets(corner: str) -> bool:
    """Whether a corner cell says that the rows are the targets, as in `to/from`.

    Other examples are `target \\ source`, `columns: cause` and `influenced by`.
    """
    corner = comparison_key(METADATA_PATTERN.sub("", corner))
    acts = r"(influenc|affect|caus|impact|driv)"
    if re.search(rf"^(rows? )?(is |are )?{acts}en?d? by|\bcol(umn)?s? {acts}\w* (on )?row", corner):
        return True
    words = [word.removesuffix("s") for word in re.findall(r"[^\W_]+|[↓\\]", corner)]
    means_target = {"source": False, "target": True}
    for source, target in SOURCE_TARGET_WORDS:
        if {source, target} <= set(words) or len(words) <= 2:
            means_target |= {source: False, target: True}
    places = [place for place, word in enumerate(words) if word in means_target]
    if not places or words in (["effect"], ["response"]):
        return False
    for place, word in enumerate(words):
        if word in ("row", "↓", "column", "col"):
            nearest = min(places, key=lambda other: abs(other - place))
            is_target = means_target[words[nearest]]
            return is_target if word in ("row", "↓") else not is_target
    first_is_target = means_target[words[places[0]]]
    describes_columns = words[0] == "\\"  # as in `\ target`
    return not first_is_target if describes_columns else first_is_target


def _ends_in_sums(weights: Floats, heading: str) -> bool:
    """Whether the last row sums the others or their absolute values, ignoring the last column.

    It is False for a row of zeros, and if `heading`, the text of the table's first lines, shows
    that fcmlab wrote the file.
    """
    inner, last = weights[:-1, :-1], weights[-1, :-1]
    return (
        not METADATA_PATTERN.search(heading)
        and bool(last.any())
        and any(np.allclose(w.sum(0), last) for w in (inner, np.abs(inner)))
    )


def labelled_rows(fuzzy_map: BaseMap) -> dict[str, list[float]]:
    """Each row of the map's `feature_weights`, by its label from `feature_names`."""
    names = feature_names([*fuzzy_map.concepts], fuzzy_map.order)
    if len(set(names)) < len(names):
        raise InputError("a concept is named like another's lag; rename it, or write an edge list")
    return dict(zip(names, fuzzy_map.feature_weights.tolist(), strict=False))


def matrix_rows(fuzzy_map: BaseMap) -> list[list[str | float]]:
    """The header and rows of a map's matrix, for writing. The corner cell holds the metadata."""
    corner = f"source \\ target ({metadata_text(fuzzy_map)})"
    rows: list[list[str | float]] = [[corner, *fuzzy_map.concepts]]
    for name, weights in labelled_rows(fuzzy_map).items():
        rows.append([name, *weights])
    return rows
