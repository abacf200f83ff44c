"""A figure for each claim: the value that it tests on each problem, against its threshold."""

from collections.abc import Iterator

import pandas as pd

from fcmlab.analysis.tables import Analysis
from fcmlab.plotting.figure_spec import FigureSpec, Plot, reference_lines
from fcmlab.report.findings import describe_claim


def figures(analysis: Analysis) -> Iterator[FigureSpec]:
    """A figure for each claim that has a value on any problem, with a row for each comparison."""
    for position, verdict in enumerate(analysis.verdicts, 1):
        claim, x = verdict.claim, verdict.quantity
        if not verdict.parts["problems"].any():
            continue
        medians = verdict.parts[["part", "median", "low", "high"]].rename(columns={"median": x})
        problems = pd.concat(
            pd.DataFrame({"part": part, x: numbers}) for part, numbers in verdict.numbers.items()
        )
        limits = [limit for limit, _ in claim.limits]
        plot = Plot(
            medians,
            x,
            "part",
            x_scale="log" if claim.is_ratio and min(*limits, problems[x].min()) > 0 else "linear",
            mark="points",
            references=reference_lines(
                "threshold" if claim.within is None else "margin", x, *limits
            ),
            background=problems,
        )
        yield FigureSpec(
            (f"Claim {position}",),
            f"Claim {position} is {verdict.verdict}",
            f"The claim is that {describe_claim(verdict)}. Each grey stroke is a problem; dots are "
            "medians, with 95% bootstrap intervals. Infinite values are not drawn.",
            [plot],
            section="claims",
        )
