"""Write a study's report: `index.html`, `README.md` and `figures/`."""

import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from fcmlab.analysis import measures, statistics
from fcmlab.analysis.scores import LARGEST_SMALL_MAP
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.figure_spec import save
from fcmlab.plotting.panels import house_style
from fcmlab.report import page, wording
from fcmlab.report.figures import convergence, cost, learned_maps, profiles, ranks
from fcmlab.study.storage.results import Results


def write_report(results: Results, provenance: Mapping[str, Any], folder: Path) -> None:
    """The same results and provenance give the same bytes."""
    analysis, folder = Analysis(results), Path(folder)
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    kind = import_module(f"fcmlab.kinds.{results.runs.attrs['kind']}.figures")
    names: set[str] = set()
    subjects = (ranks, kind, convergence, cost, profiles, learned_maps)
    with house_style():
        prints = [
            save(plate, folder / "figures", names)
            for subject in subjects
            if not analysis.scores.failed.all()
            for plate in subject.plates(analysis)
        ]
    contents = page.contents(analysis, prints) | {"provenance": provenance}
    for name in ("index.html", "README.md"):
        text = _templates(html=name.endswith("html")).get_template(f"{name}.jinja").render(contents)
        (folder / name).write_text(text, encoding="utf-8", newline="")


def _templates(html: bool) -> Environment:
    """Whatever a template prints is escaped, as HTML or as Markdown."""
    templates = Environment(
        loader=PackageLoader("fcmlab.report"),
        autoescape=html,
        finalize=None if html else _markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "number": wording.number,
        "counted": wording.counted,
        "opening": wording.opening,
        "axis_name": measures.axis_name,
        "pair_matrix": page.pair_matrix,
        "setting": page.setting,
    }
    templates.globals |= {
        "measures": measures.MEASURES,
        "statistics": statistics,
        "largest_small_map": LARGEST_SMALL_MAP,
    }
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _markdown(value: object) -> str:
    """Text that stays text. An underscore inside a word, or a hyphen, has no power there."""
    marks = r"[\\`*\[\]<>$|~&#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )"
    text = re.sub(marks, r"\\\g<0>", " ".join(str(value).split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)  # or it would start a numbered list
