"""The figures and long tables that the report page's script shows, as compressed JSON."""

import json
import zlib
from base64 import b64encode
from collections.abc import Mapping
from math import isnan
from typing import Any

import pandas as pd

from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.figure_spec import Drawing, FigureSpec, Plot
from fcmlab.plotting.figures import MOST_BANDS, REFERENCE_DASHES, Styles
from fcmlab.plotting.style import GREY, GRID, INK
from fcmlab.report.paper import column_heading

INFINITY = 1e308  # JSON has none
# The tables that the page shows in other ways.
NOT_LISTED = ("ranking", "friedman", "pairwise", "summary", "claims", "evidence", "failures")


def page_data(
    analysis: Analysis,
    figures: Mapping[str, FigureSpec],
    styles: Styles,
    pictures: Mapping[tuple[str, int], str],
) -> str:
    """The data for the page's script, as JSON that is deflated and then encoded in base 64.

    `pictures` has the SVG of each `Drawing`, by its figure's name and its position in the figure.
    """
    scores = analysis.scores
    tables = {name: table.data for name, table in analysis.tables.items() if name not in NOT_LISTED}
    points: Any = tables["medians"][list(scores.axes)].to_dict("records")
    tables["medians"] = tables["medians"].assign(problem=list(map(scores.describe, points)))
    columns = {str(column) for table in tables.values() for column in table}
    data = {
        "algorithms": [{"name": name, **vars(style)} for name, style in styles.items()],
        "style": {
            "ink": INK,
            "grey": GREY,
            "grid": GRID,
            "dashes": REFERENCE_DASHES,
            "bands": MOST_BANDS,
        },
        "headings": {column: column_heading(column, scores) for column in sorted(columns)},
        "ranked": scores.ranked_measures,
        "measured": [name for name in scores.usable_measures if name not in scores.skill_measures],
        "tables": {name: _table_json(table, 4) for name, table in tables.items()},
        "figures": {
            name: [
                _panel_json(spec, panel, pictures.get((name, n)))
                for n, panel in enumerate(spec.panels)
            ]
            for name, spec in figures.items()
        },
    }
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return b64encode(zlib.compress(text.encode(), 9)).decode()


def _panel_json(spec: FigureSpec, panel: Plot | Drawing, picture: str | None) -> dict[str, Any]:
    """A panel as JSON values: a plot's fields, or a drawing's SVG `picture` and table."""
    if isinstance(panel, Drawing):
        return {"title": panel.title, "svg": picture, "data": _table_json(panel.data, 4)}
    digits = 4 if panel.mark == "curves" else 5  # few algorithms may be chosen that differ little
    fields = {
        name: _table_json(value, digits) if isinstance(value, pd.DataFrame) else value
        for name, value in vars(panel).items()
    }
    return fields | {"has_rows": panel.has_rows, "value": panel.value, "floor": spec.floor(panel)}


def _table_json(table: pd.DataFrame, digits: int) -> list[tuple[str, list[Any]]]:
    """The name and the JSON values of each column, with floats at `digits` significant digits."""

    def json_value(value: Any) -> Any:
        """NaN becomes None, infinity ±`INFINITY`, and what is neither a number nor None, text."""
        if not isinstance(value, float):
            return value if isinstance(value, int | None) else str(value)
        if isnan(value):
            return None
        return max(-INFINITY, min(float(f"{value:.{digits}g}"), INFINITY))

    return [(str(name), [json_value(value) for value in table[name].tolist()]) for name in table]
