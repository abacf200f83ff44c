"""Draw a report's figures, on several cores."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from fcmlab.plotting.figure_spec import Drawing, FigureSpec
from fcmlab.plotting.figures import Styles, draw_figure
from fcmlab.plotting.saving import figure_bytes
from fcmlab.plotting.style import COLUMN_WIDTH, house_style
from fcmlab.plotting.svg import compact

Result = TypeVar("Result")
_jobs: Sequence[Callable[[], object]] = ()  # of a worker process


@house_style()
def figure_files(
    spec: FigureSpec, styles: Styles, width: float, titled: bool, formats: Sequence[str]
) -> dict[str, bytes]:
    """The figure in each format."""
    figure = draw_figure(spec, styles, width, titled)
    if engine := figure.get_layout_engine():  # lay it out once, for all formats
        engine.execute(figure)
        figure.set_layout_engine(None)
    files = {suffix: figure_bytes(figure, f".{suffix}", crop=False) for suffix in formats}
    if "svg" in files:
        files["svg"] = compact(files["svg"], spec.heading).encode()
    return files


def panel_svg(spec: FigureSpec, drawing: Drawing) -> dict[str, bytes]:
    """One drawing on its own, for the page, which sets the panels as the screen allows."""
    alone = replace(spec, panels=[replace(drawing, title="")])
    return figure_files(alone, {}, COLUMN_WIDTH, titled=False, formats=["svg"])


@contextmanager
def in_parallel(jobs: Sequence[Callable[[], Result]], cores: int) -> Iterator[Iterator[Result]]:
    """The results of the jobs, in order, which are worked on while the block runs.

    The workers are forked, so that they import nothing again and a job may be any function.
    """
    if cores == 1 or len(jobs) < 2:
        yield (job() for job in jobs)
        return
    fork = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(cores, len(jobs)), fork, _receive, (jobs,))
    try:
        yield pool.map(_do, range(len(jobs)))  # type: ignore[arg-type]
    finally:
        pool.shutdown(cancel_futures=True)


def _receive(jobs: Sequence[Callable[[], object]]) -> None:
    global _jobs
    _jobs = jobs


def _do(position: int) -> object:
    return _jobs[position]()
