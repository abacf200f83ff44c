"""The analysis arranged as the page and the README show it."""

import json
from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from fcmlab.analysis.measures import MEASURES, SKILLS, axis_name
from fcmlab.analysis.ranking import Ranking
from fcmlab.analysis.statistics import ALPHA
from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.figure_spec import Print
from fcmlab.report import findings
from fcmlab.report.wording import counted, listed, number, opening

MOST_FAILURES = 200
TOPICS = {
    "Against baselines": ("gap", *SKILLS, "test_to_train"),
    "Weights and cost": ("saturation", "weight_spread", "evaluations", "cpu_seconds"),
}

# Items to show, then tabs: by label, the deck behind each.
Deck = dict[str, Any]


def deck(items: Iterable[tuple[Iterable[str], Any]]) -> Deck:
    """Items nested under their tabs, in order of first appearance."""
    root: Deck = {"items": [], "tabs": {}}
    for tabs, item in items:
        node = root
        for label in filter(None, tabs):
            node = node["tabs"].setdefault(label, {"items": [], "tabs": {}})
        node["items"].append(item)
    return root


def contents(analysis: Analysis, prints: list[Print]) -> dict[str, Any]:
    """What the templates are filled with."""
    scores, study = analysis.scores, analysis.scores.results.study
    headlines = [one for one in prints if one.plate.headline]
    in_section = {
        section: [(one.plate.tabs, one) for one in prints if one.plate.section == section]
        for section in ("ranking", "figures", "maps")
    }
    by_size = [
        ((*findings.ranking_tabs(one), f"{one.group.size} maps"), one) for one in analysis.rankings
    ]
    failures = analysis.tables.get("failures")
    return {
        "name": scores.runs.attrs["name"],
        "description": study.get("description"),
        "extent": _extent(analysis),
        "algorithms": scores.algorithms,
        "overall": list(findings.overall(analysis)),
        "findings": {
            scope.name: [
                *findings.of_scope(analysis, scope),
                *(f"{one.plate.title}." for one in headlines if one.plate.group == scope.name),
            ]
            for scope in scores.scopes
        },
        "verdicts": analysis.verdicts,
        "rankings": analysis.rankings,
        "ranking_deck": deck([*in_section["ranking"], *by_size]),
        "figure_deck": deck(in_section["figures"]),
        "map_deck": deck(in_section["maps"]),
        "summary_deck": _summaries(analysis),
        "conditions": _conditions(analysis),
        "prints": prints,
        "tables": list(analysis.tables),
        "failed": int(scores.failed.sum()),
        "failures": None if failures is None else failures.head(MOST_FAILURES),
        "settings": {key: study[key] for key in study if key not in ("algorithms", "claims")},
        "entries": dict(zip(scores.algorithms, study["algorithms"], strict=True)),
    }


def _extent(analysis: Analysis) -> str:
    scores = analysis.scores
    problems, algorithms, seeds = scores.failed.shape
    axes = listed((axis_name(axis) for axis in scores.axes if scores.labels[axis][1:]), 9)
    return (
        f"{counted(algorithms, 'algorithm')} on {counted(problems, 'problem')}"
        f"{f' (by {axes})' * bool(axes)}, with {counted(seeds, 'seed')} and a budget of "
        f"{counted(int(scores.runs.attrs['budget']), 'evaluation')}: "
        f"{counted(scores.failed.size, 'run')}."
    )


def _summaries(analysis: Analysis) -> Deck:
    """The cells of tables of algorithms by measures."""
    tables: dict[tuple[str, str], dict[str, Any]] = {}
    for scope, name in product(analysis.scores.scopes, analysis.scores.measured):
        summary = analysis.summary(name, scope.scope)[["median", "low", "high"]]
        if summary["median"].notna().any():
            topic = next((topic for topic in TOPICS if name in TOPICS[topic]), "Accuracy")
            columns = tables.setdefault((topic, scope.name), {})
            columns[MEASURES[name].label] = summary.to_numpy(float).tolist()
    return deck(tables.items())


def _conditions(analysis: Analysis) -> dict[str, Any] | None:
    """The comparisons by condition, for the page's script: rows by the positions of a pair."""
    if (table := analysis.tables.get("conditions")) is None:
        return None
    position = {name: n for n, name in enumerate(analysis.scores.algorithms)}
    labels: dict[tuple[str, str], int] = {}
    pairs: dict[str, list[Any]] = {}
    for row in table.to_dict("records"):
        family = ", ".join(filter(None, (opening(MEASURES[row["measure"]].label), row["scope"])))
        label = labels.setdefault((family, row["condition"]), len(labels))
        pairs.setdefault(f"{position[row['algorithm']]} {position[row['against']]}", []).append(
            [
                *(label, row["wins"], row["ties"], row["losses"]),
                *(round(row["effect"], 2), number(row["p_holm"]), int(row["p_holm"] < ALPHA)),
            ]
        )
    return {"labels": list(labels), "pairs": pairs}


def pair_matrix(ranking: Ranking) -> list[list[dict[str, Any]]]:
    """Row i holds the comparisons of algorithm i with each better ranked one, from its side."""
    rows: list[list[dict[str, Any]]] = [[] for _ in range(len(ranking.order))]
    later = np.triu_indices(len(rows), 1)[1]
    for row, pair in zip(later, ranking.pairs.to_dict("records"), strict=True):
        rows[row].append({"effect": pair["effect"], "p": pair["p_holm"]})
    return rows


def setting(value: Any) -> str:
    """A value of a study file or manifest, on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {setting(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(setting, value)) + "]"
    return value if isinstance(value, str) else json.dumps(value)
