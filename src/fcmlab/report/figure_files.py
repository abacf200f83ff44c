"""Draw a report's figures as the bytes of files, on several cores."""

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
from fcmlab.plotting.svg import minify_svg

Result = TypeVar("Result")
_jobs: Sequence[Callable[[], object]] = ()  # set in each worker process by `_store_jobs`


@house_style()
def figure_files(
    spec: FigureSpec, styles: Styles, width: float, titled: bool, formats: Sequence[str]
) -> dict[str, bytes]:
    """Draw the figure as `draw_figure` does, and return its bytes by format, such as "svg"."""
    figure = draw_figure(spec, styles, width, titled)
    if engine := figure.get_layout_engine():  # lay it out once, for all formats
        engine.execute(figure)
        figure.set_layout_engine(None)
    files = {suffix: figure_bytes(figure, f".{suffix}", crop=False) for suffix in formats}
    if "svg" in files:
        files["svg"] = minify_svg(files["svg"], spec.heading).encode()
    return files


def panel_svg(spec: FigureSpec, drawing: Drawing) -> dict[str, bytes]:
    """One panel of a figure as `{"svg": bytes}`, without titles, for the page to lay out itself."""
    alone = replace(spec, panels=[replace(drawing, title="")])
    return figure_files(alone, {}, COLUMN_WIDTH, titled=False, formats=["svg"])


@contextmanager
def in_parallel(jobs: Sequence[Callable[[], Result]], cores: int) -> Iterator[Iterator[Result]]:
    """Start the jobs on `cores` processes, and give the `with` block their results in order.

    The workers are forked, so that they import nothing again and a job may be any function. On one
    core, each job runs when its result is asked for.
    """
    if cores == 1 or len(jobs) < 2:
        yield (job() for job in jobs)
        return
    fork = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(cores, len(jobs)), fork, _store_jobs, (jobs,))
    try:
        yield pool.map(_run_job, range(len(jobs)))  # type: ignore[arg-type]
    finally:
        pool.shutdown(cancel_futures=True)


def _store_jobs(jobs: Sequence[Callable[[], object]]) -> None:
    """Keep the jobs in a new worker, which inherits them by the fork and so needs no pickle."""
    global _jobs
    _jobs = jobs


def _run_job(position: int) -> object:
    """In a worker, call the job at that position of the stored jobs, and return its result."""
    return _jobs[position]()
