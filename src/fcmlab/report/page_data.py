"""What the page's script draws and lists: figures and long tables, as compressed JSON."""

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
from fcmlab.report.paper import heading

INFINITY = 1e308  # JSON has none
# The tables that the page shows in other ways.
NOT_LISTED = ("ranking", "friedman", "pairwise", "summary", "claims", "evidence", "failures")


def page_data(
    analysis: Analysis,
    figures: Mapping[str, FigureSpec],
    styles: Styles,
    pictures: Mapping[tuple[str, int], str],
) -> str:
    """JSON, deflated and in base 64. `pictures` has the SVG of each drawing of each figure."""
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
        "headings": {column: heading(column, scores) for column in sorted(columns)},
        "ranked": scores.ranked,
        "measured": [name for name in scores.measured if name not in scores.skills],
        "tables": {name: _columns(table, 4) for name, table in tables.items()},
        "figures": {
            name: [
                _panel(spec, panel, pictures.get((name, n))) for n, panel in enumerate(spec.panels)
            ]
            for name, spec in figures.items()
        },
    }
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return b64encode(zlib.compress(text.encode(), 9)).decode()


def _panel(spec: FigureSpec, panel: Plot | Drawing, picture: str | None) -> dict[str, Any]:
    if isinstance(panel, Drawing):
        return {"title": panel.title, "svg": picture, "data": _columns(panel.data, 4)}
    digits = 4 if panel.mark == "curves" else 5  # few algorithms may be chosen that differ little
    fields = {
        name: _columns(value, digits) if isinstance(value, pd.DataFrame) else value
        for name, value in vars(panel).items()
    }
    return fields | {"has_rows": panel.has_rows, "value": panel.value, "floor": spec.floor(panel)}


def _columns(table: pd.DataFrame, digits: int) -> list[tuple[str, list[Any]]]:
    """The name and the values of each column, with numbers rounded to so many digits."""

    def plain(value: Any) -> Any:
        if not isinstance(value, float):
            return value if isinstance(value, int | None) else str(value)
        return None if isnan(value) else max(-INFINITY, min(float(f"{value:.{digits}g}"), INFINITY))

    return [(str(name), [plain(value) for value in table[name].tolist()]) for name in table]
