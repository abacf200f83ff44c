"""Arrange the analysis for the templates of `index.html` and `README.md`, and fill them.

A *scope* is a set of problems that statistics may pool; most studies have just one. A *finding* is
a sentence in the summary at the top of the page.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from fcmlab.analysis import statistics
from fcmlab.analysis.tables import TITLES_AND_CAPTIONS, Analysis
from fcmlab.analysis.verdicts import CONTRADICTED, Verdict, named_algorithms
from fcmlab.kinds.figures import medians
from fcmlab.kinds.figures.scores import LARGEST_SMALL_MAP, Scores
from fcmlab.plotting import wording
from fcmlab.plotting.figure_spec import FigureSpec
from fcmlab.report import findings
from fcmlab.report.figures.convergence import EXCESS, excess_definition
from fcmlab.report.figures.ranks import ranking_tabs

MOST_FAILURES = 200  # failed runs that the page shows

TabTree = dict[str, Any]
"""A tree of tabs: `items` to show at this level, and in `tabs` a further tree for each label."""


def _tab_tree(items: Iterable[tuple[Iterable[str], Any]]) -> TabTree:
    """Nest the items of (tab labels, item) pairs under their tabs, skipping empty labels."""
    root: TabTree = {"items": [], "tabs": {}}
    for tabs, item in items:
        node = root
        for label in filter(None, tabs):
            node = node["tabs"].setdefault(label, {"items": [], "tabs": {}})
        node["items"].append(item)
    return root


def template_variables(
    analysis: Analysis, figures: Mapping[str, FigureSpec], provenance: Mapping[str, Any]
) -> dict[str, Any]:
    """The variables of the templates, apart from those that need the figures to be drawn."""
    scores, results, tables = analysis.scores, analysis.results, analysis.tables

    def section(name: str) -> list[tuple[tuple[str, ...], Any]]:
        """The tabs and the name of each figure in one section of the page."""
        return [(spec.tabs, key) for key, spec in figures.items() if spec.section == name]

    rankings = [((*ranking_tabs(one), f"{one.group.size} maps"), one) for one in analysis.rankings]
    return {
        "name": results.name,
        "description": results.study.get("description"),
        "about": results.runs.attrs.get("about"),
        "extent": findings.describe_size(analysis),
        "terms": dict(_definitions(scores)),
        "scores": scores,
        "warnings": list(findings.failure_warnings(analysis)),
        "overall": [
            *((sentence, "") for sentence in findings.study_findings(analysis)),
            *(_headlines(figures, "") if len(scores.scopes) > 1 else ()),
        ],
        "findings": {
            scope.name: _linked_findings(analysis, scope, figures) for scope in scores.scopes
        },
        "verdicts": analysis.verdicts,
        "related": [
            _related_figure_link(verdict, figures, scores) for verdict in analysis.verdicts
        ],
        "rankings": analysis.rankings,
        "figures": figures,
        "tab_trees": {name: _tab_tree(section(name)) for name in ("figures", "maps", "tuning")}
        | {
            "ranking": _tab_tree([*section("ranking"), *rankings]),
            "medians": _median_tables(analysis),
        },
        "tables": tables,
        "own_tables": [name for name in tables if name not in TITLES_AND_CAPTIONS],
        "failures": tables["failures"].data if "failures" in tables else pd.DataFrame(),
        "settings": {k: v for k, v in results.study.items() if k not in ("algorithms", "claims")},
        "entries": {name: results.algorithms[name] for name in scores.algorithms},
        "lacks_kind": analysis.kind is None,
        "provenance": provenance,
        "has_own_files": bool(provenance.get("code"))
        or any(file.get("own") for source in provenance["data"] for file in source["files"]),
        "caveats": _claims_by_caveat(analysis.verdicts),
    }


def _linked_findings(
    analysis: Analysis, scope: Scores, figures: Mapping[str, FigureSpec]
) -> list[tuple[str, str]]:
    """A pair for each finding about a scope: its sentence, and the name of its figure or "".

    The list is empty if every run of the scope failed.
    """
    if scope.runs["failed"].all():
        return []
    sentences = [(sentence, "") for sentence in findings.scope_findings(analysis, scope)]
    return sentences + _headlines(figures, scope.name)


def _headlines(figures: Mapping[str, FigureSpec], scope: str) -> list[tuple[str, str]]:
    """The title, as a sentence, and the name of each figure of the scope that is a `headline`."""
    chosen = {name: spec for name, spec in figures.items() if spec.headline and spec.scope == scope}
    return [(f"{spec.title}.", name) for name, spec in chosen.items()]


def _claims_by_caveat(verdicts: Iterable[Verdict]) -> dict[str, list[int]]:
    """For each caveat, the numbers (from 1) of the contradicted claims that state it."""
    caveats: dict[str, list[int]] = {}
    for position, one in enumerate(verdicts, 1):
        if one.verdict == CONTRADICTED and one.claim.caveat:
            caveats.setdefault(one.claim.caveat, []).append(position)
    return caveats


def _definitions(scores: Scores) -> Iterator[tuple[str, str]]:
    """The label and the definition of each measure, baseline and axis that has one."""
    measures = (scores.measures[name] for name in scores.usable_measures)
    for described in (*measures, *scores.facts.values(), *scores.axes.values()):
        if described.definition:
            yield described.label, described.definition
    if "trace" in scores.runs:
        yield EXCESS, wording.capitalized(excess_definition(scores))


def _related_figure_link(
    verdict: Verdict, figures: Mapping[str, FigureSpec], scores: Scores
) -> tuple[str, str] | None:
    """The address and the text of a link to a figure of the claim's measure; None if there is none.

    It is the first in the section `figures`, with the algorithms that the claim names selected.
    """
    claim = verdict.claim
    query = urlencode([("algorithm", name) for name in named_algorithms(claim, scores)])
    for name, spec in figures.items():
        if spec.section == "figures" and claim.measure in spec.measures:
            return f"#figure-{name}?{query}", spec.tabs[0].lower()
    return None


def _median_tables(analysis: Analysis) -> TabTree:
    """The tables of medians over all problems, in tabs by group of measures and then by scope.

    The groups are "Ranked", "Skills" and "Others". A table maps each measure's label, and then each
    algorithm, to its row of the analysis's table `summary`.
    """
    if "summary" not in analysis.tables:
        return _tab_tree([])
    scores, summary = analysis.scores, analysis.tables["summary"].data
    tables: dict[tuple[str, str], dict[str, Any]] = {}
    of_all_sizes = summary[summary["size"] == "all"]
    for (name, scope), rows in of_all_sizes.groupby(["measure", "scope"], sort=False):
        if name in scores.ranked_measures:
            topic = "Ranked"
        elif name in scores.skill_measures:
            topic = "Skills"
        else:
            topic = "Others"
        columns = tables.setdefault((topic, str(scope)), {})
        by_algorithm = rows.set_index("algorithm").reindex(scores.algorithms)
        columns[scores.measures[str(name)].label] = by_algorithm.to_dict("index")
    return _tab_tree(sorted(tables.items(), key=lambda item: item[0][0] != "Ranked"))


def _setting_text(value: Any) -> str:
    """A value of a study file or manifest as one line of text, in YAML's flow style."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_setting_text(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_setting_text, value)) + "]"
    return value if isinstance(value, str) else json.dumps(value)


def render(name: str, variables: Mapping[str, Any]) -> bytes:
    """The bytes of the page `name`, such as "index.html", from its template and these variables.

    Values are escaped as HTML in an HTML page, and as Markdown in any other.
    """
    html = name.endswith(".html")
    templates = Environment(
        loader=PackageLoader("fcmlab.report"),
        autoescape=html,
        finalize=None if html else _escape_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "number": wording.number,
        "counted": wording.counted,
        "capitalized": wording.capitalized,
        "describe_claim": findings.describe_claim,
        "setting": _setting_text,
    }
    templates.globals |= {
        "ALPHA": medians.ALPHA,
        "MIN_SAMPLE": medians.MIN_SAMPLE,
        "PRECISION": medians.PRECISION,
        "MAX_EXACT": statistics.MAX_EXACT,
        "LARGEST_SMALL_MAP": LARGEST_SMALL_MAP,
        "MOST_FAILURES": MOST_FAILURES,
    }
    return templates.get_template(f"{name}.jinja").render(variables).encode()


def _escape_markdown(value: object) -> str:
    """The value on one line, with a backslash before whatever Markdown would take for markup.

    Underscores and hyphens inside words are not markup, and are left alone.
    """
    marks = r"[\\`*\[\]<>$|~&#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )"
    text = re.sub(marks, r"\\\g<0>", " ".join(str(value).split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)  # or it would start a numbered list
