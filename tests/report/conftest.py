import pickle
import re
import shutil
import subprocess

import pytest

from benchmarks.reporting import invented_provenance
from fcmlab.analysis.tables import Analysis, write_tables
from fcmlab.report.rendering import write_report
from fcmlab.study.config.study_file import parse_study
from fcmlab.study.execution.gathering import gather
from fcmlab.study.execution.performing import perform
from fcmlab.study.execution.preparing import prepare
from fcmlab.study.execution.tuning import tune


def run_here(settings, folder, failing=()):
    """A real study's results without a cluster, in which some algorithms fail."""

    def compute(plan):
        cases = [pickle.loads(problem.file.read_bytes()) for problem in plan.problems]
        records, failures = [], {}
        for run in plan.runs():
            method = None if run.algorithm is None else pickle.loads(plan.algorithms[run.algorithm])
            if method and method.name in failing:
                failures[run.key.hex()] = "ValueError: <b>no</b> good"
            else:
                record = perform(cases[run.problem], method, run.seed, plan.evaluations, "here")
                records.append((run.key, record.pack()))
        return records, failures

    study = parse_study({"name": "trial", **settings}, folder)
    tuning = tune(study, folder / "trials", 1, compute) if "tune" in settings else None
    plan = prepare(study, folder / "problems", 1, tuning)
    return gather(plan, *compute(plan))[0]


@pytest.fixture
def real_results(tmp_path):
    return lambda settings, **how: run_here(settings, tmp_path, **how)


@pytest.fixture(scope="session")
def render(tmp_path_factory):
    def folder_of(results, cores=1):
        folder = tmp_path_factory.mktemp("report")
        write_tables(Analysis(results), folder)
        write_report(Analysis(results), invented_provenance(results), folder, cores=cores)
        return folder

    return folder_of


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=flags) as browser,
    ):
        yield browser


@pytest.fixture
def browse(chromium):
    """Opens a file, and checks afterwards that its page neither complained nor used the network."""
    complaints, requests, pages = [], [], []

    def visit(file, view="", width=1100):
        page = chromium.new_page(offline=True, viewport={"width": width, "height": 800})
        pages.append(page)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri() + view)
        page.wait_for_selector("body.ready")
        return page

    yield visit
    for page in pages:
        page.close()
    assert complaints == []
    assert all(url.startswith(("file:", "data:")) for url in requests)


@pytest.fixture
def typeset():
    """Compiles the LaTeX files in a plain article, which must have no overfull line."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def compile_all(folder, names, columns="onecolumn"):
        body = "".join(f"\\input{{{name}}}\\clearpage\n" for name in names)
        packages = r"\usepackage{booktabs,longtable,graphicx}"
        kind = rf"\documentclass[{columns}]{{article}}"
        document = rf"{kind}{packages}\begin{{document}}{body}\end{{document}}"
        (folder / "paper.tex").write_text(document)
        command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
        for _ in range(2):  # longtable learns its columns' widths in the first pass
            done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
            assert done.returncode == 0, done.stdout[-2000:]
        assert [
            line for line in done.stdout.splitlines() if re.search("Overfull|too large", line)
        ] == []

    return compile_all
