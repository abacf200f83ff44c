"""The analysis arranged as the page and the README show it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from fcmlab.analysis import statistics
from fcmlab.analysis.tables import TITLES_AND_CAPTIONS, Analysis
from fcmlab.analysis.verdicts import CONTRADICTED, Verdict
from fcmlab.kinds.figures import medians
from fcmlab.kinds.figures.scores import LARGEST_SMALL_MAP, Scores
from fcmlab.plotting import wording
from fcmlab.plotting.figure_spec import FigureSpec
from fcmlab.report import findings
from fcmlab.report.figures.convergence import EXCESS, excess_definition
from fcmlab.report.figures.ranks import ranking_tabs

MOST_FAILURES = 200

Deck = dict[str, Any]
"""The `items` to show, then the `tabs`: by label, the deck behind each."""


def deck(items: Iterable[tuple[Iterable[str], Any]]) -> Deck:
    """Items nested under their tabs, in order of first appearance."""
    root: Deck = {"items": [], "tabs": {}}
    for tabs, item in items:
        node = root
        for label in filter(None, tabs):
            node = node["tabs"].setdefault(label, {"items": [], "tabs": {}})
        node["items"].append(item)
    return root


def contents(
    analysis: Analysis, figures: Mapping[str, FigureSpec], provenance: Mapping[str, Any]
) -> dict[str, Any]:
    """What the templates are filled with."""
    scores, results, tables = analysis.scores, analysis.results, analysis.tables

    def section(name: str) -> list[tuple[tuple[str, ...], Any]]:
        return [(spec.tabs, key) for key, spec in figures.items() if spec.section == name]

    rankings = [((*ranking_tabs(one), f"{one.group.size} maps"), one) for one in analysis.rankings]
    return {
        "name": results.name,
        "description": results.study.get("description"),
        "about": results.runs.attrs.get("about"),
        "extent": findings.extent(analysis),
        "terms": dict(_terms(scores)),
        "scores": scores,
        "warnings": list(findings.warnings(analysis)),
        "overall": [
            *((sentence, "") for sentence in findings.overall(analysis)),
            *(_headlines(figures, "") if scores.scopes[1:] else ()),
        ],
        "findings": {scope.name: _findings(analysis, scope, figures) for scope in scores.scopes},
        "verdicts": analysis.verdicts,
        "related": [_related_view(verdict, figures, scores) for verdict in analysis.verdicts],
        "rankings": analysis.rankings,
        "figures": figures,
        "decks": {name: deck(section(name)) for name in ("figures", "maps", "tuning")}
        | {"ranking": deck([*section("ranking"), *rankings]), "medians": _medians(analysis)},
        "tables": tables,
        "own_tables": [name for name in tables if name not in TITLES_AND_CAPTIONS],
        "failures": tables["failures"].data if "failures" in tables else pd.DataFrame(),
        "settings": {k: v for k, v in results.study.items() if k not in ("algorithms", "claims")},
        "entries": {name: results.algorithms[name] for name in scores.algorithms},
        "lacks_kind": analysis.kind is None,
        "provenance": provenance,
        "has_own_files": bool(provenance.get("code"))
        or any(file.get("own") for source in provenance["data"] for file in source["files"]),
        "caveats": _caveats(analysis.verdicts),
    }


def _findings(
    analysis: Analysis, scope: Scores, figures: Mapping[str, FigureSpec]
) -> list[tuple[str, str]]:
    """Each sentence about a scope, with the name of the figure that it is the title of, if any."""
    if scope.runs["failed"].all():
        return []
    sentences = [(sentence, "") for sentence in findings.of_scope(analysis, scope)]
    return sentences + _headlines(figures, scope.name)


def _headlines(figures: Mapping[str, FigureSpec], scope: str) -> list[tuple[str, str]]:
    """The title and the name of each figure of a scope that belongs among the findings."""
    chosen = {name: spec for name, spec in figures.items() if spec.headline and spec.scope == scope}
    return [(f"{spec.title}.", name) for name, spec in chosen.items()]


def _caveats(verdicts: Iterable[Verdict]) -> dict[str, list[int]]:
    """Each caveat of a contradicted claim, with the numbers of the claims that share it."""
    caveats: dict[str, list[int]] = {}
    for position, one in enumerate(verdicts, 1):
        if one.verdict == CONTRADICTED and one.claim.caveat:
            caveats.setdefault(one.claim.caveat, []).append(position)
    return caveats


def _terms(scores: Scores) -> Iterator[tuple[str, str]]:
    """The label and the definition of each measure, baseline and axis that has one."""
    measures = (scores.measures[name] for name in scores.measured)
    for described in (*measures, *scores.facts.values(), *scores.axes.values()):
        if described.definition:
            yield described.label, described.definition
    if "trace" in scores.runs:
        yield EXCESS, wording.capitalized(excess_definition(scores))


def _related_view(
    verdict: Verdict, figures: Mapping[str, FigureSpec], scores: Scores
) -> tuple[str, str] | None:
    """The address and the name of a figure of the claim's measure, with its algorithms chosen."""
    claim = verdict.claim
    selections = (claim.where, claim.of, claim.denominators({"algorithm": scores.algorithms}))
    named = [name for selection in selections for name in selection.get("algorithm", ())]
    query = urlencode([("algorithm", name) for name in dict.fromkeys(named)])
    for name, spec in figures.items():
        if spec.section == "figures" and claim.measure in spec.measures:
            return f"#figure-{name}?{query}", spec.tabs[0].lower()
    return None


def _medians(analysis: Analysis) -> Deck:
    """Tables of algorithms by measures: for each measure's label, its rows by algorithm."""
    if "summary" not in analysis.tables:
        return deck([])
    scores, summary = analysis.scores, analysis.tables["summary"].data
    tables: dict[tuple[str, str], dict[str, Any]] = {}
    of_all_sizes = summary[summary["size"] == "all"]
    for (name, scope), rows in of_all_sizes.groupby(["measure", "scope"], sort=False):
        topic = (
            "Ranked" if name in scores.ranked else "Skills" if name in scores.skills else "Others"
        )
        columns = tables.setdefault((topic, str(scope)), {})
        by_algorithm = rows.set_index("algorithm").reindex(scores.algorithms)
        columns[scores.measures[str(name)].label] = by_algorithm.to_dict("index")
    return deck(sorted(tables.items(), key=lambda item: item[0][0] != "Ranked"))


def _setting(value: Any) -> str:
    """A value of a study file or manifest, on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_setting(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_setting, value)) + "]"
    return value if isinstance(value, str) else json.dumps(value)


def render(name: str, contents: Mapping[str, Any]) -> bytes:
    """Fill a template. Whatever it prints is escaped, as HTML or as Markdown."""
    html = name.endswith(".html")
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
        "capitalized": wording.capitalized,
        "claim_test": findings.claim_test,
        "setting": _setting,
    }
    templates.globals |= {
        "ALPHA": medians.ALPHA,
        "MIN_SAMPLE": medians.MIN_SAMPLE,
        "PRECISION": medians.PRECISION,
        "MAX_EXACT": statistics.MAX_EXACT,
        "LARGEST_SMALL_MAP": LARGEST_SMALL_MAP,
        "MOST_FAILURES": MOST_FAILURES,
    }
    return templates.get_template(f"{name}.jinja").render(contents).encode()


def _markdown(value: object) -> str:
    """Text that stays text. An underscore inside a word, or a hyphen, has no power there."""
    marks = r"[\\`*\[\]<>$|~&#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?= )"
    text = re.sub(marks, r"\\\g<0>", " ".join(str(value).split()))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)  # or it would start a numbered list
