import pickle
import shutil

import pytest

from benchmarks.reporting import invented_provenance
from fcmlab.analysis.tables import write_tables
from fcmlab.report.rendering import write_report
from fcmlab.study.config.study_file import parse_study
from fcmlab.study.execution.gathering import gather
from fcmlab.study.execution.performing import perform
from fcmlab.study.execution.preparing import prepare


def run_here(settings, folder, failing=()):
    """A real study's results without a cluster, in which some algorithms fail."""
    study = parse_study({"name": "trial", **settings}, folder)
    plan = prepare(study, folder / "problems", cores=1)
    cases = [pickle.loads(problem.file.read_bytes()) for problem in plan.problems]
    records, failures = [], {}
    for run in plan.runs():
        algorithm = None if run.algorithm is None else study.algorithms[run.algorithm]
        if algorithm and algorithm.name in failing:
            failures[run.key.hex()] = "ValueError: <b>no</b> good"
        else:
            record = perform(cases[run.problem], algorithm, run.seed, plan.evaluations, "here")
            records.append((run.key, record.pack()))
    return gather(plan, records, failures)[0]


@pytest.fixture
def real_results(tmp_path):
    return lambda settings, **how: run_here(settings, tmp_path, **how)


@pytest.fixture(scope="session")
def render(tmp_path_factory):
    def folder_of(results):
        folder = tmp_path_factory.mktemp("report")
        write_tables(results, folder)
        write_report(results, invented_provenance(results), folder)
        return folder

    return folder_of


@pytest.fixture
def browse():
    """Opens a page, and checks afterwards that it neither complained nor asked for anything."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    complaints, requests, opened = [], [], []
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program) as app,
    ):

        def visit(file):
            page = app.new_page(offline=True)
            page.on("console", lambda message: complaints.append(message.text))
            page.on("pageerror", complaints.append)
            page.on("request", lambda request: requests.append(request.url))
            opened.append(file.as_uri())
            page.goto(opened[-1])
            page.wait_for_function("!document.querySelector('[data-svg]')")
            return page

        yield visit
    assert complaints == []
    assert requests == opened
